// Starts the page, and draws it again whenever the reader chooses something.
//
// audit.js or plan.js supplies `describePage`, whose result has:
//   entries             the lines of the list: {title, tag, keywords, tone, message, places, linksNodes, fixes, domain}
//   tagLabel, tags      the name and the choices of the menu that filters by tag
//   count, whenEmpty    the words for a number of entries, and for none
//   legend              what each look of a tile means
//   toneWithoutEntries  the look of a node that has no entry
//   factsOf, tally      the text of a tile: about its node, and about its matching entries among all of its entries
//   and, if it needs them, groupBy (a label), changeOf (what happens to a node) and drawOverview (goes above the rest)

const page = describePage();
const nodeMap = new NodeMap(page, pick);
const CONTROLS = ["filter", "rule", "group"];
const MOST_GAPS_IN_VIEW = 3;

function draw() {
  const matching = matchingEntries(page.entries);
  nodeMap.setMatching(matching);
  const found = matchingNodes((node) => nodeMap.describe(node));
  nodeMap.paint(found);
  nodeMap.reveal(places.get(view.node) ?? found[0]);
  drawNodeCards(nodeMap, found, pick);
  drawList(page, view.node ? matching.filter((entry) => entry.places.includes(view.node)) : matching, pick);
  for (const id of CONTROLS) if (byId(id).value !== view[id]) byId(id).value = view[id];
  for (const row of document.querySelectorAll("[data-domain]")) {
    row.setAttribute("aria-pressed", row.dataset.domain === view.domain);
  }
  byId("clear").setAttribute("aria-disabled", !isFiltered());
}

function change(choices) {
  Object.assign(view, choices);
  writeViewToAddress(page);
  byId("list-side").scrollTop = 0;
  byId("stale-link").hidden = true;
  draw();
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
  const gone = readViewFromAddress(page);
  byId("stale-link").hidden = !gone.length;
  byId("stale-link").textContent = `This page has no ${gone.join(" and no ")}, so that part of the link is ignored.`;
  draw();
  if (view.node) showTopOfList();
}

function drawHeader() {
  const when = data.readAt ? `read ${data.readAt}` : "undated";
  byId("source").append(element("strong", "", data.source), ` · ${when}`);
  document.title += ` · ${data.source}`;
  byId("summary").textContent = data.summary;
  const gaps = byId("gaps");
  gaps.hidden = !data.gaps.length;
  gaps.open = data.gaps.length <= MOST_GAPS_IN_VIEW;
  gaps.querySelector("summary").textContent = `Not everything could be read: ${counted(data.gaps.length, "gap")}`;
  gaps.querySelector("ul").append(...data.gaps.map((gap) => element("li", "", gap)));
  if (page.drawOverview) byId("overview").append(page.drawOverview(change));
}

function addControls() {
  const offer = (id, none, values) => byId(id).append(...["", ...values].map((value) => new Option(value || none, value)));
  byId("rule-label").textContent = page.tagLabel;
  offer("rule", "any", page.tags);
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
openLink();
