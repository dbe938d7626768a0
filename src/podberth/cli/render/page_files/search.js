// Which entries and nodes the filters let through. Every word must occur in something that the page shows of them.

function filterWords() {
  return view.filter.toLowerCase().split(/\s+/).filter(Boolean);
}

// The picked node is not applied here: it narrows the list, while the map goes on showing the other nodes' entries.
function matchingEntries(entries) {
  const words = filterWords();
  const hasWord = (entry, word) =>
    entryText(entry).includes(word) || entry.places.some((name) => placeText(places.get(name)).includes(word));
  const matching = entries.filter(
    (entry) =>
      (!view.rule || entry.tag === view.rule) &&
      (!view.domain || entry.domain === view.domain) &&
      words.every((word) => hasWord(entry, word)),
  );
  const isOnNamedNode = (entry) => entry.places.some((name) => isNamed(name, words));
  return words.length ? matching.sort((a, b) => isOnNamedNode(b) - isOnNamedNode(a)) : matching;
}

// A node with exactly that name comes first, then those whose name has the words, then the rest.
function matchingNodes(describe) {
  const words = filterWords();
  if (!words.length) return [];
  const hasWords = (text) => words.every((word) => text.includes(word));
  const allText = (node) => [placeText(node), describe(node), ...node.taints, ...labelPairs(node)].join("\n");
  const rank = (node) => (isNamed(node.name, words) ? 0 : hasWords(node.name.toLowerCase()) ? 1 : 2);
  return nodes.filter((node) => hasWords(allText(node).toLowerCase())).sort((a, b) => rank(a) - rank(b));
}

function isNamed(name, words) {
  return [name, shortNameOf.get(name)?.replace("…", "")].some((form) => words.includes(form?.toLowerCase()));
}

function entryText(entry) {
  entry.searchText ??= [entry.title, entry.tag, entry.keywords, entry.message, ...entry.fixes.flatMap(fixTexts)]
    .join("\n")
    .replaceAll("`", "")
    .toLowerCase();
  return entry.searchText;
}

function fixTexts(fix) {
  return [fix.text, ...fix.commands];
}

function placeText(place) {
  const names = isNode(place) ? [place.name, shortNameOf.get(place.name)] : [place.title];
  return [...names, groupOf(place, view.group), place.state].join("\n").toLowerCase();
}
