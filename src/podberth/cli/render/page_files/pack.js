// What the page of `plan --pack` adds to that of any plan: each node's load before and after, its pin, and the commands.

const COMMANDS_IN_VIEW = 4;

function withPack(page) {
  const { nodes: emptied, remaining, load, commands } = data.pack;
  const loadOf = new Map(load.map((each) => [each.node, each]));
  const ofNodes = [...emptied.map((name) => emptiedEntry(name, loadOf.get(name))), ...remaining.map(pinEntry)];
  const isSafe = (entry) => entry.tone === "info";
  const entries = [...page.entries.filter((entry) => !isSafe(entry)), ...ofNodes, ...page.entries.filter(isSafe)];
  return {
    ...page,
    entries,
    tagLabel: "Result",
    tags: [...new Set(entries.map((entry) => entry.tag))],
    legend: {
      ...page.legend,
      warn: "pinned, or an outcome is unknown",
      clean: "can be emptied",
      info: "stays, as the pods need its room",
    },
    factsOf: (node) => [changeOf(node), ...describeLoad(loadOf.get(node.name))],
    drawOnTile: (node) => loadOf.has(node.name) && drawLoad(loadOf.get(node.name)),
    tally: (matching) => tallyOutcomes(matching.map((entry) => entry.tag).filter((tag) => tag !== "Moves")),
    drawOverview: commands.length ? () => drawPackCommands(commands) : undefined,
  };
}

function nodeEntry(title, name, tag, tone, message, subjects = []) {
  return { title, tag, tone, message, keywords: "", subjects, places: [name], fixes: [] };
}

function emptiedEntry(name, { before, after }) {
  const leaving = before.pods - after.pods;
  const message = leaving ? `${name} is empty after ${counted(leaving, "move")}.` : `${name} has no pod to move.`;
  return nodeEntry("Nodes that can be emptied", name, "emptied", "clean", message);
}

function pinEntry({ node, reason, message, pod }) {
  const subjects = pod ? [`Pod/${pod.split("/")[1]}`] : [];
  return nodeEntry("Nodes that stay", node, reason, reason === "NoRoom" ? "info" : "warn", `${node}: ${message}`, subjects);
}

function describeLoad(load) {
  if (!load) return [];
  const both = (key, unit) => [...new Set([load.before[key], load.after[key]])].map((each) => number(each) + unit).join("\u00a0→\u00a0");
  return [`CPU\u00a0${both("cpu", "%")}`, `memory\u00a0${both("memory", "%")}`, `pods\u00a0${both("pods", "")}`];
}

// For CPU and for memory, a faint bar for now above a solid one for afterwards. The tile's text has the figures.
function drawLoad(load) {
  function drawBar(when, key) {
    const bar = element("span", `bar ${when}`);
    bar.style.width = `${Math.min(load[when][key], 100)}%`;
    return bar;
  }
  const drawPair = (key) => element("span", "track", drawBar("before", key), drawBar("after", key));
  const bars = element("span", "load", drawPair("cpu"), drawPair("memory"));
  bars.setAttribute("aria-hidden", true);
  return bars;
}

// They only work together, so they are copied as one.
function drawPackCommands(commands) {
  const summary = element("summary", "", `To empty them, run ${counted(commands.length, "command")}, one after another`);
  const card = element("details", "card pack-commands", summary, drawCommand(commands.join("\n")));
  card.open = commands.length <= COMMANDS_IN_VIEW;
  return card;
}
