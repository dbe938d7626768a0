// What the page of `plan` shows. main.js describes the fields.

// Worst first.
const OUTCOME_TONES = { Stranded: "bad", Lost: "bad", Blocked: "bad", Unknown: "warn", Down: "bad", Moves: "info" };
const OUTCOMES = Object.keys(OUTCOME_TONES);

const changes = indexBy(data.nodes, (node) => [node.name]);
const domainOfNode = new Map(data.domains.flatMap((row) => row.nodes.map((name) => [name, row.label])));

function describePage() {
  const rows = data.domains.length ? data.domains : [{ label: "", workloads: data.workloads }];
  const outcomes = rows.flatMap((row) => row.workloads.map((workload) => outcomeEntry(workload, row.label)));
  outcomes.sort((a, b) => OUTCOMES.indexOf(a.tag) - OUTCOMES.indexOf(b.tag));
  const entries = [...outcomes, ...data.actions.map(actionEntry)];
  return {
    entries,
    tagLabel: data.actions.length ? "Outcome or action" : "Outcome",
    tags: [...new Set(entries.map((entry) => entry.tag))],
    count: (total) => counted(total, "result"),
    whenEmpty: data.gaps.length ? "Nothing is affected in what was read." : "Nothing is affected.",
    groupBy: data.domains[0]?.label.split("=")[0],
    legend: {
      bad: "a workload is stranded, lost, blocked or down",
      warn: "an outcome is unknown",
      info: "pods leave or arrive",
      plain: data.gaps.length ? "no effect in what was read" : "no effect",
      changed: "part of the change",
    },
    toneWithoutEntries: () => "plain",
    changeOf,
    factsOf: (node) => [changeOf(node), counted(node.pods, "pod")],
    tally: (matching) => tallyOutcomes(matching.map((entry) => entry.tag)),
    drawOverview: data.domains.length ? drawDomainTable : undefined,
  };
}

function outcomeEntry(workload, domain) {
  return {
    title: workloadTitle(workload.namespace, `${workload.kind}/${workload.name}`),
    tag: workload.outcome,
    keywords: "",
    tone: OUTCOME_TONES[workload.outcome],
    message: domain ? `Without ${domain}: ${workload.message}` : workload.message,
    places: placesOf(workload.nodes, false),
    linksNodes: Boolean(domain),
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
    places: placesOf([...new Set([action.node, action.to])], action.kind === "Pod" && !action.node),
    fixes: [],
  };
}

// Under --lose-each, a node is lost only in the row of its own domain.
function changeOf(node) {
  if (domainOfNode.has(node.name) && domainOfNode.get(node.name) === view.domain) return "lost";
  return changes.get(node.name)?.map(({ change }) => change).join(", ") ?? "";
}

function tallyOutcomes(tags) {
  const alike = indexBy(tags, (tag) => [tag]);
  const present = OUTCOMES.filter((outcome) => alike.has(outcome));
  return present.map((outcome) => `${number(alike.get(outcome).length)} ${outcome}`).join(", ");
}

// One row for each domain that is lost in turn. Choosing a row narrows the page to that outage.
function drawDomainTable(onChange) {
  const columns = OUTCOMES.filter((outcome) => data.domains.some((row) => countOutcome(row, outcome)));
  const head = element("tr", "", ...["If lost", "Nodes", ...columns].map((title) => element("th", "", title)));
  const rows = data.domains.toSorted((a, b) => naturalOrder(a.label, b.label)).map((row) => {
    const value = row.label.slice(row.label.indexOf("=") + 1) || '""';
    const choose = button("link", value, () => onChange({ domain: view.domain === row.label ? "" : row.label, node: "" }));
    choose.dataset.domain = row.label;
    const cells = columns.map((outcome) => {
      const count = countOutcome(row, outcome);
      return element("td", count ? `tag ${OUTCOME_TONES[outcome]}` : "faint", number(count));
    });
    return element("tr", "", element("th", "", choose), element("td", "", number(row.nodes.length)), ...cells);
  });
  return element("div", "card domains", element("table", "", element("thead", "", head), element("tbody", "", ...rows)));
}

function countOutcome(row, outcome) {
  return row.workloads.filter((workload) => workload.outcome === outcome).length;
}
