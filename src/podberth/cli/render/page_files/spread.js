// The audit page's second view: how many pods each workload has in each domain. main.js describes the fields.

const BARS_AT_FIRST = 8;
const MOVES_AT_FIRST = 8;
// Worst first.
const SPREAD_TONES = {
  Skewed: "warn",
  "Split is off": "warn",
  "Within limit": "info",
  "Split as wanted": "info",
  "Not judged": "info",
  "No constraint": "info",
};

function describeSpread() {
  const titleOf = (each) => [workloadTitle(each.namespace, each.workload)];
  const constraints = indexBy(data.spread, titleOf);
  const unbalanced = indexBy(data.findings.filter((finding) => finding.reason === "Unbalanced").sort(inFindingOrder), titleOf);
  const splits = indexBy(data.splits, (each) => [workloadTitle(each.namespace, `${each.kind}/${each.name}`)]);
  const tags = Object.keys(SPREAD_TONES);
  const entries = data.workloadPods.flatMap(({ namespace, workload, podsOnNodes, constrained }) => {
    const title = workloadTitle(namespace, workload);
    const shared = { title, subjects: [workload], places: placesOf(Object.keys(podsOnNodes), false), fixes: [] };
    // Kubernetes allows a pod one constraint for each pair of these.
    const alike = indexBy(constraints.get(title) ?? [], (each) => [`${each.topologyKey} ${each.whenUnsatisfiable}`]);
    const own = [...[...alike.values()].map(constrainedSpread), ...(splits.get(title) ?? []).map(splitOverPools)];
    if (!own.length) own.push(freeSpread(podsOnNodes, constrained));
    own.sort((a, b) => tags.indexOf(a.tag) - tags.indexOf(b.tag));
    // The moves mend the workload as a whole, so they stand once, beside its worst spread.
    own[0] = withMoves(own[0], unbalanced.get(title) ?? []);
    return own.map((spread) => ({ ...shared, ...spread, tone: SPREAD_TONES[spread.tag] }));
  });
  entries.sort((a, b) => tags.indexOf(a.tag) - tags.indexOf(b.tag) || naturalOrder(a.title, b.title));
  return {
    tab: "Spread",
    entries,
    tagLabel: "Spread",
    tags: tags.filter((tag) => entries.some((entry) => entry.tag === tag)),
    count: (total) => counted(total, "spread"),
    whenEmptyAt: () => "No listed workload runs here.",
    legend: { warn: "runs a workload that is beyond its maxSkew, or off its split", info: "runs other listed workloads", plain: "runs none" },
    toneWithoutEntries: () => "plain",
    factsOf: (node) => [describePods(node)],
    tally: (matching) => {
      const skewed = new Set(matching.filter((entry) => entry.tag === "Skewed").map((entry) => entry.title));
      return skewed.size ? `${number(skewed.size)}\u00a0skewed` : "";
    },
  };
}

// One constraint. It has several `parts` where the revisions of a rollout count different pods, or allow another skew.
function constrainedSpread(parts) {
  const [{ topologyKey, whenUnsatisfiable, maxSkew, skew }] = parts;
  const isSkewed = (part) => part.skew > part.maxSkew;
  const captionOf = (part) =>
    parts.length > 1 && `${part.controller.replace("/", " ")} has a skew of ${part.skew}, and maxSkew is ${part.maxSkew}.`;
  function drawPart(part) {
    const caption = captionOf(part) && element("p", "part", captionOf(part));
    const rest = part.otherEmptyDomains && element("small", "", `and ${counted(part.otherEmptyDomains, "more empty domain")}`);
    return element("div", "", caption, drawBars(Object.entries(part.domains), isSkewed(part) ? "warn" : "info"), rest);
  }
  const domains = parts.flatMap((part) => Object.keys(part.domains));
  const names = domains.map((domain) => `${domain} ${shortNameOf.get(domain) ?? ""}`);
  return {
    tag: parts.some(isSkewed) ? "Skewed" : "Within limit",
    keywords: [...names, ...parts.map(captionOf).filter(Boolean)].join(" "),
    message:
      parts.length > 1
        ? `The skew over ${topologyKey} is judged separately for each of its controllers (${whenUnsatisfiable}).`
        : `The skew over ${topologyKey} is ${skew}, and maxSkew is ${maxSkew} (${whenUnsatisfiable}).`,
    topologyKey,
    drawDetails: () => element("div", "", ...parts.map(drawPart)),
  };
}

function splitOverPools({ pools, outside, pending, obstacles, message }) {
  const isOff = pools.some((pool) => pool.actual !== pool.wanted);
  const others = [["in no pool", outside], ["Pending", pending]].filter(([, pods]) => pods);
  const counts = [...pools.map((pool) => [`${pool.name}, wants ${number(pool.wanted)}`, pool.actual]), ...others];
  return {
    tag: isOff ? "Split is off" : "Split as wanted",
    keywords: "pools",
    message: [`Of its pools, ${message}.`, ...obstacles.map((obstacle) => `It ${obstacle}.`)].join(" "),
    drawDetails: () => drawBars(counts, isOff ? "warn" : "info"),
  };
}

// `findings` are the workload's of the reason Unbalanced: its moves in their order, or why there is none.
function withMoves(spread, findings) {
  const moves = findings.filter((finding) => finding.move);
  const remarks = findings.filter((finding) => !finding.move).map((finding) => finding.message);
  if (moves.at(-1)?.move.moreFollow) remarks.push("More moves would follow.");
  if (!findings.length && spread.tag === "Skewed" && !data.balance) {
    remarks.push("`audit --balance` shows the moves that would mend it.");
  }
  if (!moves.length && !remarks.length) return spread;
  function drawDetails() {
    const list = element("ol", "moves");
    const drawMove = (finding) => element("li", "", describeMove(finding, spread.topologyKey ?? view.group));
    const side = appendSome(element("div", "", moves.length && list), moves, MOVES_AT_FIRST, drawMove, { into: list });
    side.append(...remarks.map((remark) => element("p", "faint", ...withCode(remark))));
    return element("div", "bars-and-moves", spread.drawDetails(), side);
  }
  const keywords = [spread.keywords, ...remarks, ...moves.map((finding) => `Pod/${finding.name} ${finding.move.to}`)].join(" ");
  return { ...spread, keywords, drawDetails };
}

function describeMove({ name, node, move }, key) {
  function where(nodeName) {
    const [short, domain] = [shortNameOf.get(nodeName) ?? nodeName, places.get(nodeName)?.labels[key]];
    return domain && domain !== nodeName ? `${domain} (${short})` : short;
  }
  if (move.to) return `${name} would move from ${where(node)} to ${where(move.to)}`;
  return `${name} should leave ${where(node)}, but no better node has room`;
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
