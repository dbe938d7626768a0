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
      places: placesOf(finding.nodes, finding.kind === "Pod" && !finding.node),
      linksNodes: finding.kind !== "Pod",
      fixes: finding.fixes,
    })),
    tagLabel: "Rule",
    tags: [...new Set(findings.map((finding) => finding.rule))].sort(),
    count: (total) => counted(total, "finding"),
    whenEmpty: data.wholeCluster ? "No findings." : "No findings in what was checked.",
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
  const field = ["namespace", "workload", "reason", "rule", "name"].find((name) => a[name] !== b[name]);
  return field ? naturalOrder(a[field], b[field]) : 0;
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
