// Starts the page, and draws it again whenever the reader chooses something.
//
// audit.js or plan.js supplies `describePages`. A page is one view of the answer, and has:
//   tab                 its name, if there are several
//   entries             the lines of the list: {title, tag, keywords, tone, message, subjects, places, fixes}, and
//                       where they apply, linkedNodes, domain, drawDetails and seenFrom (its tag and tone for some
//                       of its places). `subjects` are Kind/name, for the filter
//   tagLabel, tags      the name and the choices of the menu that filters by tag
//   count, whenEmpty    the words for a number of entries, and for none
//   whenEmptyAt         the words for places that have no entry
//   legend              what each look of a tile means
//   toneWithoutEntries  the look of a node that has no entry
//   factsOf, tally      the text of a tile: about its node, and about its matching entries among all of its entries
//   and, if it needs them, groupBy (a label), changeOf (what happens to a node), domains (that can be chosen),
//   drawOnTile (goes below a tile's text) and drawOverview (goes above the rest)

const pages = describePages();
const nodeMap = new NodeMap(pick);
const CONTROLS = ["filter", "rule", "group"];
const MOST_GAPS_IN_VIEW = 3;

let page = null;

function draw() {
  if (page !== pageOfTab(pages, view.tab)) turnToPage();
  const matching = matchingEntries(page);
  nodeMap.setMatching(page, matching);
  const found = matchingNodes(page, (node) => nodeMap.describe(node));
  nodeMap.paint(found);
  nodeMap.reveal(places.get(view.node) ?? found[0]);
  drawNodeCards(nodeMap, found, pick);
  const shown = view.node ? matching.filter((entry) => entry.places.includes(view.node)) : matching;
  updateList(page, shown, shown.length ? "" : whyNothingIsListed(found), pick);
  for (const id of CONTROLS) if (byId(id).value !== view[id]) byId(id).value = view[id];
  if (view.domain) drawAtLeast(page.domains.indexOf(view.domain) + 1, byId("overview"));
  for (const row of document.querySelectorAll("[data-domain]")) {
    row.setAttribute("aria-pressed", row.dataset.domain === view.domain);
  }
  byId("clear").setAttribute("aria-disabled", !isFiltered());
}

// A node or a domain that has no entry is good news, which must not read as if a filter hid something.
function whyNothingIsListed(foundNodes) {
  const chosen = view.node ? [places.get(view.node)] : foundNodes;
  const names = new Set(chosen.map((place) => place.name));
  const isChosen = (entry) =>
    (!view.domain || entry.domain === view.domain) && (!names.size || entry.places.some((name) => names.has(name)));
  if ((names.size || view.domain) && !page.entries.some(isChosen)) return page.whenEmptyAt(chosen);
  const total = page.entries.length;
  return total ? `The filters hide ${total === 1 ? "the" : "all"} ${page.count(total)}.` : page.whenEmpty;
}

function turnToPage() {
  page = pageOfTab(pages, view.tab);
  byId("rule-label").textContent = page.tagLabel;
  offer("rule", "any", page.tags);
  for (const tab of byId("tabs").children) tab.setAttribute("aria-pressed", tab.textContent === page.tab);
}

function offer(menu, none, values) {
  byId(menu).replaceChildren(...["", ...values].map((value) => new Option(value || none, value)));
}

function change(choices) {
  Object.assign(view, choices);
  draw();
  writeViewToAddress(page);
  byId("list-side").scrollTop = 0;
  byId("stale-link").hidden = true;
}

// Picking the same node again lets go of it.
function pick(name) {
  const cameFromLink = document.activeElement.matches(".link");
  change({ node: view.node === name ? "" : name });
  // The link that had the focus is gone with the old list.
  if (cameFromLink) byId("map").querySelector('[tabindex="0"]').focus({ preventScroll: true });
  if (view.node) showTopOfList();
}

function showTopOfList() {
  const { top } = byId("list-side").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("list-side").scrollIntoView();
}

function openLink() {
  const gone = readViewFromAddress(pages);
  byId("stale-link").hidden = !gone.length;
  byId("stale-link").textContent = `This page has no ${gone.join(" and no ")}, so that part of the link is ignored.`;
  draw();
  if (view.node) showTopOfList();
}

function drawHeader() {
  const when = data.readAt ? `read ${data.readAt}` : "undated";
  byId("source").append(element("strong", "", data.source), ` · ${when}`);
  document.title += ` · ${data.source}`;
  byId("question").textContent = data.question ?? "";
  byId("question").hidden = !data.question;
  byId("summary").textContent = data.summary;
  const gaps = byId("gaps");
  gaps.hidden = !data.gaps.length;
  gaps.open = data.gaps.length <= MOST_GAPS_IN_VIEW;
  gaps.querySelector("summary").textContent = `Not everything could be read: ${counted(data.gaps.length, "gap")}`;
  gaps.querySelector("ul").append(...data.gaps.map((gap) => element("li", "", gap)));
  byId("notes").append(...(data.notes ?? []).map((note) => element("p", "notice", `Note: ${note}.`)));
  byId("overview").append(...pages.flatMap((each) => each.drawOverview?.(change) ?? []));
}

function addControls() {
  byId("tabs").hidden = pages.length === 1;
  for (const { tab } of pages.length > 1 ? pages : []) {
    byId("tabs").append(button("", tab, () => change({ tab: tab === pages[0].tab ? "" : tab, rule: "" })));
  }
  offer("group", "nothing", labelKeys);
  // A new search starts from all nodes, or else the picked one would hide what it finds.
  byId("filter").addEventListener("input", (event) => change({ filter: event.target.value, node: "" }));
  byId("filter").addEventListener("keydown", (event) => {
    if (event.key === "Enter") document.querySelector(".found-node button")?.click();
  });
  for (const id of ["rule", "group"]) byId(id).addEventListener("change", () => change({ [id]: byId(id).value }));
  byId("clear").addEventListener("click", () => change(NO_FILTERS));
  addEventListener("keydown", (event) => event.key === "Escape" && change(NO_FILTERS));
  addEventListener("hashchange", openLink);
}

drawHeader();
addControls();
addPrinting(draw);
openLink();
