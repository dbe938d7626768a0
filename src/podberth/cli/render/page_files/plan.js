// What the page of `plan` shows. main.js describes the fields.

// Worst first.
const OUTCOME_TONES = { Stranded: "bad", Lost: "bad", Blocked: "bad", Unknown: "warn", Down: "bad", Moves: "info" };
const OUTCOMES = Object.keys(OUTCOME_TONES);
const DOMAINS_AT_FIRST = 6;
const EDITING_CHANGES = ["labelled", "tainted"];
// What an all-clear is limited to.
const LIMIT = (data.hasSelector ? " among the selected workloads" : "") + (data.gaps.length ? " in what was read" : "");

const changes = indexBy(data.nodes, (node) => [node.name]);
const domainOfNode = new Map(data.domains.flatMap((row) => row.nodes.map((name) => [name, row.label])));
const { domainRows, domainColumns } = sortDomains();

function describePages() {
  return [data.pack ? withPack(describeOutcomes()) : describeOutcomes()];
}

function describeOutcomes() {
  const rows = data.domains.length ? data.domains : [{ label: "", workloads: data.workloads }];
  const outcomes = rows.flatMap((row) => row.workloads.map((workload) => outcomeEntry(workload, row.label)));
  outcomes.sort((a, b) => OUTCOMES.indexOf(a.tag) - OUTCOMES.indexOf(b.tag));
  const entries = [...outcomes, ...data.actions.map(actionEntry)];
  return {
    entries,
    tagLabel: data.actions.length ? "Outcome or action" : "Outcome",
    tags: [...new Set(entries.map((entry) => entry.tag))],
    count: (total) => counted(total, "result"),
    whenEmpty: `Nothing is affected${LIMIT}.`,
    whenEmptyAt: (chosen) =>
      chosen.length && chosen.every(isUnchecked)
        ? "Not checked: no selected pod runs here."
        : `Nothing is affected here${LIMIT}.`,
    domains: domainRows.map((row) => row.label),
    groupBy: data.domains[0]?.label.split("=")[0],
    legend: {
      bad: "a pod is stranded, lost or blocked, or its workload is down",
      warn: "an outcome is unknown",
      info: "pods leave, arrive or are held",
      "partly-checked": `no effect${LIMIT}`,
      plain: data.hasSelector ? "not checked" : `no effect${LIMIT}`,
      changed: "part of the change",
    },
    toneWithoutEntries: (node) => (data.hasSelector && node.checked ? "partly-checked" : "plain"),
    changeOf,
    factsOf: (node) => [changeOf(node), describePods(node)],
    tally: (matching) => tallyOutcomes(matching.map((entry) => entry.tag)),
    drawOverview: data.domains.length ? drawDomainTable : undefined,
  };
}

function isUnchecked(place) {
  return data.hasSelector && place.checked === 0;
}

function describePods(node) {
  const pods = counted(node.pods, "pod");
  if (isUnchecked(node)) return `${pods}, not checked`;
  return node.checked < node.pods ? `${number(node.checked)} of ${pods} checked` : pods;
}

// A node whose own pods are not at fault lists the workload's outcome, but does not take its colour.
function outcomeEntry(workload, domain) {
  const outcomeOn = new Map(Object.entries(workload.outcomeOn).filter(([name]) => places.has(name)));
  const atFault = [...outcomeOn.keys()].filter((name) => outcomeOn.get(name));
  if (!atFault.length) outcomeOn.set(ELSEWHERE.name, workload.outcome);
  function seenFrom(names) {
    // A DaemonSet is on every node, and a tile must not walk them all.
    const shared = names.size === 1 ? [...names] : [...outcomeOn.keys()].filter((name) => names.has(name));
    const own = shared.map((name) => outcomeOn.get(name));
    const tag = OUTCOMES.find((outcome) => own.includes(outcome));
    return { tag, tone: OUTCOME_TONES[tag] ?? "info" };
  }
  return {
    title: workloadTitle(workload.namespace, `${workload.kind}/${workload.name}`),
    tag: workload.outcome,
    keywords: "",
    tone: OUTCOME_TONES[workload.outcome],
    message: domain ? `Without ${domain}: ${workload.message}` : workload.message,
    subjects: [`${workload.kind}/${workload.name}`],
    places: [...outcomeOn.keys()],
    seenFrom,
    linkedNodes: domain ? atFault : [],
    fixes: [],
    domain,
  };
}

function actionEntry(action) {
  return {
    title: workloadTitle(action.namespace, action.workload),
    tag: action.action,
    keywords: action.reason,
    tone: "info",
    message: action.message,
    subjects: [action.workload, `${action.kind}/${action.name}`],
    places: placesOf([...new Set([action.node, action.to])], action.kind === "Pod" && !action.node),
    fixes: [],
  };
}

// Under --lose-each, a node is lost only in the row of its own domain.
function changeOf(node) {
  if (domainOfNode.has(node.name) && domainOfNode.get(node.name) === view.domain) return "lost";
  if (!changes.has(node.name)) return "";
  const others = changes.get(node.name).map(({ change }) => change).filter((change) => !EDITING_CHANGES.includes(change));
  const rest = node.edits.length - EDITS_ON_A_TILE;
  const edits = [...node.edits.slice(0, EDITS_ON_A_TILE), ...(rest > 0 ? [counted(rest, "more change")] : [])];
  return [...others, ...edits].join(", ") || "stays as it is";
}

function tallyOutcomes(tags) {
  const alike = indexBy(tags, (tag) => [tag]);
  const present = OUTCOMES.filter((outcome) => alike.has(outcome));
  return present.map((outcome) => `${number(alike.get(outcome).length)}\u00a0${outcome}`).join(", ");
}

function countIn(row, outcome) {
  return row.byOutcome.get(outcome)?.length ?? 0;
}

// One row for each domain that is lost in turn, the worst first, and a column for each outcome that occurs.
function sortDomains() {
  const rows = data.domains.map((row) => ({ ...row, byOutcome: indexBy(row.workloads, (each) => [each.outcome]) }));
  const columns = OUTCOMES.filter((outcome) => rows.some((row) => countIn(row, outcome)));
  rows.sort((a, b) => {
    const telling = columns.find((outcome) => outcome !== "Moves" && countIn(a, outcome) !== countIn(b, outcome));
    return telling ? countIn(b, telling) - countIn(a, telling) : naturalOrder(a.label, b.label);
  });
  return { domainRows: rows, domainColumns: columns };
}

// Choosing a row narrows the page to that outage.
function drawDomainTable(onChange) {
  function drawRow(row) {
    const value = row.label.slice(row.label.indexOf("=") + 1) || '""';
    const toggle = () => onChange({ domain: view.domain === row.label ? "" : row.label, node: "" });
    const choose = button("link", shortNameOf.get(value) ?? value, toggle);
    choose.dataset.domain = row.label;
    choose.setAttribute("aria-pressed", view.domain === row.label);
    const cell = (outcome) =>
      element("td", countIn(row, outcome) ? `tag ${OUTCOME_TONES[outcome]}` : "faint", number(countIn(row, outcome)));
    return element("tr", "", element("th", "", choose), element("td", "", number(row.nodes.length)), ...domainColumns.map(cell));
  }
  const head = element("tr", "", ...["If lost", "Nodes", ...domainColumns].map((title) => element("th", "", title)));
  const body = element("tbody", "");
  const card = element("div", "card domains", element("table", "", element("thead", "", head), body));
  return appendSome(card, domainRows, DOMAINS_AT_FIRST, drawRow, { into: body });
}
