// The places on the map: every node, and two stand-ins for what has no node. No node's name holds a bracket.

const PENDING = { name: "(pending)", title: "Pending pods", labels: {}, taints: [] };
const ELSEWHERE = { name: "(other)", title: "Other objects", labels: {}, taints: [] };
const ZONE = "topology.kubernetes.io/zone";

const nodes = data.clusterNodes.sort((a, b) => naturalOrder(a.name, b.name));
const places = new Map([PENDING, ELSEWHERE, ...nodes].map((place) => [place.name, place]));
const labelKeys = [...new Set(nodes.flatMap((node) => Object.keys(node.labels)))].sort(naturalOrder);
const shortNameOf = shortNames(nodes.map((node) => node.name));

function isNode(place) {
  return place !== PENDING && place !== ELSEWHERE;
}

// The names of the places where something about these nodes is marked.
function placesOf(nodeNames, isPending) {
  const known = nodeNames.filter((name) => places.has(name));
  return known.length ? known : [isPending ? PENDING.name : ELSEWHERE.name];
}

// The heading that a place stands under when the nodes are grouped by this label.
function groupOf(place, key) {
  if (!isNode(place)) return "On no node";
  if (!key) return "All nodes";
  return Object.hasOwn(place.labels, key) ? place.labels[key] || '""' : "Without this label";
}

function labelPairs(node) {
  return Object.entries(node.labels).map(([key, value]) => `${key}=${value}`);
}
