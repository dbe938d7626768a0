// What the reader has chosen. The address holds it, so that a link can point at one node or filter.

const NO_FILTERS = { filter: "", rule: "", node: "", domain: "" };
const view = { ...NO_FILTERS, group: "", tab: "" };

// Returns what the link names although this page does not have it. Such a choice is ignored.
function readViewFromAddress(pages) {
  const asked = new URLSearchParams(location.hash.slice(1));
  const page = pageOfTab(pages, asked.get("tab"));
  const choices = {
    tab: { noun: "view", exists: (tab) => tab === page.tab },
    node: { noun: "node", exists: (name) => places.has(name) },
    rule: { noun: page.tagLabel.toLowerCase(), exists: (tag) => page.tags.includes(tag) },
    group: { noun: "node label", exists: (key) => labelKeys.includes(key) },
    domain: { noun: "domain", exists: (label) => page.domains?.includes(label) },
  };
  Object.assign(view, NO_FILTERS, { filter: asked.get("filter") ?? "", group: usualGroup(page), tab: "" });
  const gone = [];
  for (const [name, { noun, exists }] of Object.entries(choices)) {
    const value = asked.get(name);
    if (value === null) continue;
    if (value === "" || exists(value)) view[name] = value;
    else gone.push(`${noun} ${value}`);
  }
  return gone;
}

function writeViewToAddress(page) {
  const usual = { ...NO_FILTERS, group: usualGroup(page), tab: "" };
  const unusual = Object.entries(view).filter(([name, value]) => value !== usual[name]);
  history.replaceState(null, "", `#${new URLSearchParams(unusual)}`);
}

function pageOfTab(pages, tab) {
  return pages.find((page) => page.tab === tab) ?? pages[0];
}

function usualGroup(page) {
  return [page.groupBy, ZONE].find((key) => labelKeys.includes(key)) ?? "";
}

function isFiltered() {
  return Object.keys(NO_FILTERS).some((name) => view[name]);
}
