// What the page of `audit` shows. main.js describes the fields.

function describePages() {
  return data.workloadPods.length ? [describeFindings(), describeSpread()] : [describeFindings()];
}

function describeFindings() {
  const findings = data.findings.sort(inFindingOrder);
  return {
    tab: "Findings",
    entries: findings.map((finding) => ({
      title: workloadTitle(finding.namespace, finding.workload),
      tag: finding.rule,
      keywords: finding.reason,
      tone: "bad",
      message: finding.message,
      subjects: [finding.workload, `${finding.kind}/${finding.name}`],
      places: placesOf(finding.nodes, finding.kind === "Pod" && !finding.node),
      linkedNodes: finding.kind === "Pod" ? [] : finding.nodes,
      fixes: finding.fixes,
    })),
    tagLabel: "Rule",
    tags: [...new Set(findings.map((finding) => finding.rule))].sort(),
    count: (total) => counted(total, "finding"),
    whenEmpty: data.wholeCluster ? "No findings." : "No findings in what was checked.",
    whenEmptyAt: noFindingsAt,
    legend: {
      bad: "has findings",
      clean: "checked and clean",
      "partly-checked": "partly checked, nothing found",
      plain: "not checked",
    },
    toneWithoutEntries: (node) => (node.fullyChecked ? "clean" : node.pods ? "partly-checked" : "plain"),
    factsOf: (node) => [describePods(node)],
    tally: tallyFindings,
  };
}

function inFindingOrder(a, b) {
  const byFields = (...names) => names.reduce((order, name) => order || naturalOrder(a[name], b[name]), 0);
  return byFields("namespace", "workload", "reason") || (a.move?.step ?? 0) - (b.move?.step ?? 0) || byFields("rule", "name");
}

function noFindingsAt(chosen) {
  if (chosen.every((place) => (isNode(place) ? place.fullyChecked : data.wholeCluster))) return "No findings here.";
  return chosen.some((place) => place.pods !== 0) ? "No findings in what was checked here." : "Nothing was checked here.";
}

// A node counts only the pods that this audit covered.
function describePods(node) {
  if (data.wholeCluster) return counted(node.pods, "pod");
  return node.pods ? `${counted(node.pods, "pod")} checked` : "no pod checked";
}

function tallyFindings(matching, all) {
  if (!all.length) return "";
  return (matching.length < all.length ? `${number(matching.length)} of ` : "") + counted(all.length, "finding");
}
