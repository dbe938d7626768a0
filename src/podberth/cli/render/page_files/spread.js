// The audit page's second view: how many pods each workload has in each domain. main.js describes the fields.

const BARS_AT_FIRST = 8;
// Worst first.
const SPREAD_TONES = { Skewed: "warn", "Within limit": "info", "Not judged": "info", "No constraint": "info" };

function describeSpread() {
  const constraints = indexBy(data.spread, (spread) => [workloadTitle(spread.namespace, spread.workload)]);
  const entries = data.workloadPods.flatMap(({ namespace, workload, podsOnNodes, constrained }) => {
    const title = workloadTitle(namespace, workload);
    const shared = { title, places: placesOf(Object.keys(podsOnNodes), false), fixes: [] };
    const own = constraints.get(title)?.map(constrainedSpread) ?? [freeSpread(podsOnNodes, constrained)];
    return own.map((spread) => ({ ...shared, ...spread, tone: SPREAD_TONES[spread.tag] }));
  });
  const tags = Object.keys(SPREAD_TONES);
  entries.sort((a, b) => tags.indexOf(a.tag) - tags.indexOf(b.tag) || naturalOrder(a.title, b.title));
  return {
    tab: "Spread",
    entries,
    tagLabel: "Spread",
    tags: tags.filter((tag) => entries.some((entry) => entry.tag === tag)),
    count: (total) => counted(total, "spread"),
    legend: { warn: "runs a workload that is beyond its maxSkew", info: "runs other listed workloads", plain: "runs none" },
    toneWithoutEntries: () => "plain",
    factsOf: (node) => [describePods(node)],
    tally: (matching) => {
      const skewed = new Set(matching.filter((entry) => entry.tag === "Skewed").map((entry) => entry.title));
      return skewed.size ? `${number(skewed.size)}\u00a0skewed` : "";
    },
  };
}

function constrainedSpread({ topologyKey, whenUnsatisfiable, maxSkew, skew, domains, otherEmptyDomains }) {
  const rest = otherEmptyDomains && element("small", "", `and ${counted(otherEmptyDomains, "more empty domain")}`);
  return {
    tag: skew > maxSkew ? "Skewed" : "Within limit",
    keywords: Object.keys(domains).map((domain) => `${domain} ${shortNameOf.get(domain) ?? ""}`).join(" "),
    message: `The skew over ${topologyKey} is ${skew}, and maxSkew is ${maxSkew} (${whenUnsatisfiable}).`,
    drawDetails: () => element("div", "", drawBars(Object.entries(domains), skew > maxSkew ? "warn" : "info"), rest),
  };
}

// Without a constraint, or with one that podberth does not judge, a workload is shown by the groups of the map.
function freeSpread(podsOnNodes, constrained) {
  function drawDetails() {
    const groups = groupNames(view.group);
    const counts = new Map(groups.length <= BARS_AT_FIRST ? groups.map((group) => [group, 0]) : []);
    for (const [name, pods] of Object.entries(podsOnNodes)) {
      const group = view.group ? groupOf(places.get(name), view.group) : name;
      counts.set(group, (counts.get(group) ?? 0) + pods);
    }
    return drawBars([...counts], "info");
  }
  const pods = Object.values(podsOnNodes).reduce((sum, count) => sum + count, 0);
  const message = `It has ${counted(pods, "pod")} on ${counted(Object.keys(podsOnNodes).length, "node")}.`;
  return { tag: constrained ? "Not judged" : "No constraint", keywords: "", message, drawDetails };
}

function groupNames(key) {
  return key ? [...new Set(nodes.filter((node) => Object.hasOwn(node.labels, key)).map((node) => groupOf(node, key)))] : [];
}

// Few domains stand in the order of the map. Of many, the fullest come first.
function drawBars(counts, tone) {
  const byCount = counts.length > BARS_AT_FIRST;
  counts.sort((a, b) => (byCount && b[1] - a[1]) || naturalOrder(a[0], b[0]));
  const most = counts.reduce((highest, [, pods]) => Math.max(highest, pods), 1);
  return appendSome(element("div", `bars ${tone}`), counts, BARS_AT_FIRST, ([domain, pods]) => {
    const bar = element("span", "bar");
    bar.style.width = `${(100 * pods) / most}%`;
    const name = element("span", "", shortNameOf.get(domain) ?? (domain || '""'));
    return element("div", "bar-row", name, element("span", "pods", number(pods)), element("span", "track", bar));
  });
}
