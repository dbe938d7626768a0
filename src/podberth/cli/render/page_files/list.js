// The list: a card for each workload, with its entries. Only the first few are drawn until the reader asks for more.

const CARDS_AT_ONCE = 40;
const ALIKE_AT_FIRST = 4;
const NODE_LINKS_AT_FIRST = 6;

let drawAllCards = () => {};
let listed = {};

// Most keys of a name leave the list as it is, and it is costly to lay out.
function updateList(page, entries, whenNone, onPick) {
  const isSame =
    entries.length && listed.group === view.group && listed.entries.length === entries.length &&
    entries.every((entry, position) => entry === listed.entries[position]);
  listed = { entries, group: view.group };
  if (!isSame) drawList(page, entries, whenNone, onPick);
}

// The next update draws the list anew.
function forgetList() {
  listed = {};
}

// `whenNone` says why there is no entry to show.
function drawList(page, entries, whenNone, onPick) {
  const workloads = [...indexBy(entries, (entry) => [entry.title])];
  const [list, more] = [byId("list"), byId("more")];
  const drawnEntries = list.getElementsByClassName("entry");
  function recount() {
    byId("count").textContent = entries.length ? describeCount(page, drawnEntries.length, entries.length) : whenNone;
  }
  function drawNextCards(count) {
    const next = workloads.slice(list.children.length, list.children.length + count);
    const cards = next.map(([title, group]) => workloadCard(title, group, onPick, recount));
    for (const card of cards) list.append(card);
    more.hidden = list.children.length === workloads.length;
    more.textContent = `Show more (${number(workloads.length - list.children.length)} left)`;
    recount();
    return cards;
  }
  more.onclick = () => focusOn(drawNextCards(CARDS_AT_ONCE)[0]);
  drawAllCards = () => drawNextCards(Infinity);
  list.replaceChildren();
  drawNextCards(CARDS_AT_ONCE);
}

function describeCount(page, drawn, matching) {
  const total = page.entries.length;
  const rest = drawn < matching && matching < total ? ` The filters match ${number(matching)}.` : "";
  return `Showing ${number(drawn)} of ${page.count(total)}.${rest}`;
}

function workloadCard(title, entries, onPick, recount) {
  const sections = [...indexBy(entries, (entry) => [`${entry.tag} ${entry.keywords}`]).values()];
  const drawn = sections.map((alike) => alikeEntries(alike, onPick, recount));
  return element("article", "card", element("h2", "", title), ...drawn);
}

// Entries with the same cause. Each fix stands under the entries that it mends, so that "or" only joins alternatives.
function alikeEntries(alike, onPick, recount) {
  const groups = [...indexBy(alike, (entry) => [adviceOf(entry)]).values()];
  const [section, rowOf] = [element("div", "alike"), new Map()];
  function drawFixesOfRows() {
    for (const fix of section.querySelectorAll(".fix")) fix.remove();
    for (const group of groups) {
      const drawn = group.filter((entry) => rowOf.has(entry));
      if (drawn.length) rowOf.get(drawn.at(-1)).after(...drawFixes(drawn));
    }
  }
  function onMore() {
    drawFixesOfRows();
    recount();
  }
  const drawRow = (entry) => rowOf.set(entry, entryRow(entry, onPick)).get(entry);
  appendSome(section, groups.flat(), ALIKE_AT_FIRST, drawRow, { onMore });
  drawFixesOfRows();
  return section;
}

function entryRow(entry, onPick) {
  const body = element("div", "", element("p", "message", entry.message), entry.drawDetails?.());
  const names = (entry.linkedNodes ?? []).filter((name) => shortNameOf.has(name)).sort(naturalOrder);
  if (names.length) {
    const link = (name) => button("link", shortNameOf.get(name), () => onPick(name));
    body.append(appendSome(element("p", "node-links", "On"), names, NODE_LINKS_AT_FIRST, link));
  }
  return element("div", "entry row", element("span", `tag ${entry.tone}`, entry.tag), body);
}
