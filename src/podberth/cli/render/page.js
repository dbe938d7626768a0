"use strict";
// Text from the cluster only ever goes into textContent and attributes, never into markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const PAGE = 200;
const DENSE_FROM = 150;
const ZONE = "topology.kubernetes.io/zone";
// The address holds the view, so that a link to the page can point at one node or filter.
const view = new URLSearchParams(location.hash.slice(1));
let limit = PAGE;

function element(tag, className, text, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.textContent = text;
  made.append(...children);
  return made;
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function change(name, value) {
  view.set(name, value);
  history.replaceState(null, "", `#${view}`);
  limit = PAGE;
  draw();
}

function tile(node, findings, dense) {
  const facts = [counted(node.pods, "pod"), findings && counted(findings, "finding"), node.state].filter(Boolean);
  const button = element("button", `node${findings ? " bad" : ""}${node.state ? " off" : ""}`, "");
  if (!dense) button.append(element("span", "", node.name), element("small", "", facts.join(", ")));
  button.title = [node.name, facts.join(", "), ...node.taints].join("\n");
  button.dataset.node = node.name;
  button.setAttribute("aria-pressed", view.get("node") === node.name);
  return button;
}

function drawMap(findings) {
  const key = byId("group").value;
  const onNode = groupBy(findings, (finding) => finding.node);
  const count = (node) => onNode.get(node.name)?.length ?? 0;
  const dense = data.nodes.length >= DENSE_FROM;
  const title = (node) => (Object.hasOwn(node.labels, key) ? node.labels[key] || '""' : key ? "without this label" : "all nodes");
  const groups = [...groupBy(data.nodes, title)].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  const cards = groups.map(([name, nodes]) => {
    const total = nodes.reduce((sum, node) => sum + count(node), 0);
    const tally = element("small", "", `${counted(nodes.length, "node")}, ${counted(total, "finding")}`);
    const tiles = element("div", "tiles", "", ...nodes.map((node) => tile(node, count(node), dense)));
    return element("div", "card", "", element("h2", "", `${name} `, tally), tiles);
  });
  if (onNode.has("")) {
    cards.push(element("div", "card", "", element("h2", "", "on no node ", element("small", "", counted(onNode.get("").length, "finding")))));
  }
  byId("map").className = dense ? "dense" : "";
  byId("map").replaceChildren(...cards);
}

function drawFindings(findings) {
  const node = view.get("node");
  const chosen = node ? findings.filter((finding) => finding.node === node) : findings;
  const title = (finding) => finding.workload.replace("/", finding.namespace ? ` ${finding.namespace}/` : " ");
  const row = (finding) =>
    element("div", "finding", "", element("span", "rule", finding.rule), element("span", "message", finding.message), element("span", "fix", `Fix: ${finding.fix}`));
  const cards = [...groupBy(chosen.slice(0, limit), title)].map(([name, group]) => element("div", "card", "", element("h2", "", name), ...group.map(row)));
  byId("findings").replaceChildren(...cards);
  byId("shown").textContent = `${chosen.length} of ${counted(data.findings.length, "finding")}${node ? ` on ${node}; click it again for all` : ""}`;
  byId("more").hidden = chosen.length <= limit;
}

function draw() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const rule = byId("rule").value;
  const findings = data.findings.filter((finding) => {
    const text = `${finding.workload} ${finding.rule} ${finding.reason} ${finding.message}`.toLowerCase();
    return (!rule || finding.rule === rule) && words.every((word) => text.includes(word));
  });
  drawMap(findings);
  drawFindings(findings);
}

function offer(id, values, nothing) {
  byId(id).append(new Option(nothing, ""), ...[...new Set(values)].sort().map((value) => new Option(value, value)));
}

byId("summary").textContent = data.summary;
byId("gaps").append(...data.gaps.map((gap) => element("li", "", gap)));
const labelKeys = data.nodes.flatMap((node) => Object.keys(node.labels));
offer("group", labelKeys, "nothing");
offer("rule", data.findings.map((finding) => finding.rule), "any");
for (const [id, usual] of [["group", labelKeys.includes(ZONE) ? ZONE : ""], ["rule", ""], ["filter", ""]]) {
  byId(id).value = view.get(id) ?? usual;
  byId(id).addEventListener("input", () => change(id, byId(id).value));
}
byId("map").addEventListener("click", (event) => {
  const name = event.target.closest(".node")?.dataset.node;
  if (!name) return;
  change("node", view.get("node") === name ? "" : name);
  byId("map").querySelector(`[data-node="${CSS.escape(name)}"]`).focus();
});
byId("more").addEventListener("click", () => {
  limit += PAGE;
  draw();
});
draw();
