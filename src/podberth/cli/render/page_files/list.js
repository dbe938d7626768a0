// The list: a card for each workload, with its entries. Only the first few are drawn until the reader asks for more.

const CARDS_AT_ONCE = 40;
const ALIKE_AT_FIRST = 4;
const NODE_LINKS_AT_FIRST = 6;

function drawList(page, entries, onPick) {
  const workloads = [...indexBy(entries, (entry) => [entry.title])];
  const [list, more] = [byId("list"), byId("more")];
  const recount = () => drawCount(page, list.querySelectorAll(".entry").length, entries.length);
  function drawNextCards() {
    const next = workloads.slice(list.children.length, list.children.length + CARDS_AT_ONCE);
    list.append(...next.map(([title, group]) => workloadCard(page, title, group, onPick, recount)));
    more.hidden = list.children.length === workloads.length;
    more.textContent = `Show more (${counted(workloads.length - list.children.length, "workload")} left)`;
    recount();
  }
  more.onclick = drawNextCards;
  list.replaceChildren();
  drawNextCards();
}

function drawCount(page, drawn, matching) {
  const total = page.entries.length;
  let text = `Showing ${number(drawn)} of ${page.count(total)}.`;
  if (!total) text = page.whenEmpty;
  else if (!matching) text = `The filters hide ${total === 1 ? "the" : "all"} ${page.count(total)}.`;
  else if (drawn < matching && matching < total) text += ` The filters match ${number(matching)}.`;
  byId("count").textContent = text;
}

function workloadCard(page, title, entries, onPick, recount) {
  const sections = [...indexBy(entries, (entry) => [`${entry.tag} ${entry.keywords}`]).values()];
  const drawn = sections.map((alike) => alikeEntries(alike, onPick, recount));
  return element("article", "card", element("h2", "", title), ...drawn);
}

// Entries with the same cause, and then the fixes for those that are drawn.
function alikeEntries(entries, onPick, recount) {
  const [rows, fixes] = [element("div", ""), element("div", "")];
  const drawFixesOfRows = () => fixes.replaceChildren(...drawFixes(entries.slice(0, rows.querySelectorAll(".entry").length)));
  function onMore() {
    drawFixesOfRows();
    recount();
  }
  appendSome(rows, entries, ALIKE_AT_FIRST, (entry) => entryRow(entry, onPick), { onMore });
  drawFixesOfRows();
  return element("div", "alike", rows, fixes);
}

function entryRow(entry, onPick) {
  const body = element("div", "", element("p", "message", entry.message), entry.drawDetails?.());
  if (entry.linksNodes && isNode(places.get(entry.places[0]))) {
    const link = (name) => button("link", shortNameOf.get(name), () => onPick(name));
    const names = entry.places.toSorted(naturalOrder);
    body.append(appendSome(element("p", "node-links", "On"), names, NODE_LINKS_AT_FIRST, link));
  }
  return element("div", "entry row", element("span", `tag ${entry.tone}`, entry.tag), body);
}
