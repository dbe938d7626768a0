// Above the list: the node that is picked, or else the nodes that the filter finds.

const FOUND_NODES_AT_FIRST = 4;
const EDITS_ON_A_TILE = 2; // Where a plan changes more of a node, its card lists all.

function drawNodeCards(map, foundNodes, onPick) {
  const picked = places.get(view.node);
  byId("picked-node").replaceChildren(picked ? pickedCard(picked, map, onPick) : "");
  byId("found-nodes").replaceChildren(foundNodes.length && !picked ? foundCard(foundNodes, map, onPick) : "");
}

function pickedCard(place, map, onPick) {
  const heading = element("h2", "", element("span", `key ${map.toneOf(place)}`), place.title ?? place.name);
  const unpick = button("link", "Show all nodes", () => onPick(place.name));
  const facts = element("p", "faint", joinFacts(groupOf(place, view.group), map.describe(place)));
  const card = element("div", "card picked", element("div", "heading-row", heading, unpick), facts);
  if (isNode(place)) {
    if (place.edits?.length > EDITS_ON_A_TILE) {
      card.append(element("ul", "edits", ...place.edits.map((edit) => element("li", "", edit))));
    }
    const pairs = [...place.taints.map((taint) => `taint ${taint}`), ...labelPairs(place)];
    const summary = element("summary", "", `${counted(pairs.length - place.taints.length, "label")}, ${counted(place.taints.length, "taint")}`);
    card.append(element("details", "", summary, element("ul", "labels", ...pairs.map((pair) => element("li", "", pair)))));
  }
  return card;
}

function foundCard(foundNodes, map, onPick) {
  const row = (node) =>
    element(
      "p",
      "found-node",
      element("span", `key ${map.toneOf(node)}`),
      button("link", node.name, () => onPick(node.name)),
      " ",
      element("small", "", joinFacts(groupOf(node, view.group), map.describe(node))),
    );
  const heading = element("h2", "", `${counted(foundNodes.length, "node")} found`);
  return appendSome(element("div", "card", heading), foundNodes, FOUND_NODES_AT_FIRST, row);
}
