// What the page of `plan` shows. main.js describes the fields.

// Worst first.
const OUTCOME_TONES = { Stranded: "bad", Lost: "bad", Blocked: "bad", Unknown: "warn", Down: "bad", Moves: "info" };
const OUTCOMES = Object.keys(OUTCOME_TONES);
const DOMAINS_AT_FIRST = 6;

const changes = indexBy(data.nodes, (node) => [node.name]);
const domainOfNode = new Map(data.domains.flatMap((row) => row.nodes.map((name) => [name, row.label])));

function describePages() {
  return [describeOutcomes()];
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
    whenEmpty: data.gaps.length ? "Nothing is affected in what was read." : "Nothing is affected.",
    groupBy: data.domains[0]?.label.split("=")[0],
    legend: {
      bad: "a workload is stranded, lost, blocked or down",
      warn: "an outcome is unknown",
      info: "pods leave, arrive or are held",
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
  return present.map((outcome) => `${number(alike.get(outcome).length)}\u00a0${outcome}`).join(", ");
}

// One row for each domain that is lost in turn, the worst first. Choosing a row narrows the page to that outage.
function drawDomainTable(onChange) {
  const rows = data.domains.map((row) => ({ ...row, byOutcome: indexBy(row.workloads, (each) => [each.outcome]) }));
  const count = (row, outcome) => row.byOutcome.get(outcome)?.length ?? 0;
  const columns = OUTCOMES.filter((outcome) => rows.some((row) => count(row, outcome)));
  rows.sort((a, b) => {
    const telling = columns.find((outcome) => outcome !== "Moves" && count(a, outcome) !== count(b, outcome));
    return telling ? count(b, telling) - count(a, telling) : naturalOrder(a.label, b.label);
  });
  function drawRow(row) {
    const value = row.label.slice(row.label.indexOf("=") + 1) || '""';
    const toggle = () => onChange({ domain: view.domain === row.label ? "" : row.label, node: "" });
    const choose = button("link", shortNameOf.get(value) ?? value, toggle);
    choose.dataset.domain = row.label;
    choose.setAttribute("aria-pressed", view.domain === row.label);
    const cell = (outcome) =>
      element("td", count(row, outcome) ? `tag ${OUTCOME_TONES[outcome]}` : "faint", number(count(row, outcome)));
    return element("tr", "", element("th", "", choose), element("td", "", number(row.nodes.length)), ...columns.map(cell));
  }
  const head = element("tr", "", ...["If lost", "Nodes", ...columns].map((title) => element("th", "", title)));
  const body = element("tbody", "");
  const card = element("div", "card domains", element("table", "", element("thead", "", head), body));
  return appendSome(card, rows, DOMAINS_AT_FIRST, drawRow, { into: body });
}
