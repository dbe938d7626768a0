// Which entries and nodes the filters let through. Every word must occur in something that the page shows of them.

// Each word comes as the forms that it may have in a text: as it is typed, and deploy/web also as deployment/web.
function filterWords() {
  return view.filter.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const [, spelling, name] = word.match(/^([a-z]+)[^/]*\/(.*)$/) ?? [];
    if (!Object.hasOwn(data.kindOfSpelling, spelling)) return [word];
    const kind = data.kindOfSpelling[spelling].toLowerCase();
    return [word, kind === "node" ? name : `${kind}/${name}`];
  });
}

function occursIn(text, word) {
  return word.some((form) => text.includes(form));
}

// The picked node is not applied here: it narrows the list, while the map goes on showing the other nodes' entries.
function matchingEntries(page) {
  const words = filterWords();
  let matching = page.entries.filter(
    (entry) => (!view.rule || entry.tag === view.rule) && (!view.domain || entry.domain === view.domain),
  );
  for (const word of words) {
    const found = placesWith(word, page);
    matching = matching.filter((entry) => occursIn(entryText(entry), word) || entry.places.some((name) => found.has(name)));
  }
  if (!words.length) return matching;
  const named = new Set(nodes.filter((node) => isNamed(node.name, words)).map((node) => node.name));
  const isOnNamedNode = (entry) => entry.places.some((name) => named.has(name));
  const hasAllWords = (entry) => words.every((word) => occursIn(entryText(entry), word));
  return sortedByRank(matching, (entry) => (isOnNamedNode(entry) ? 0 : hasAllWords(entry) ? 1 : 2));
}

// The names of the places whose entries all count as having this word. A word that entries have themselves must be a
// whole label, key or value: the namespace `logging` would otherwise find every node of GKE, by gke-logging-variant.
function placesWith(word, page) {
  const [typed] = word;
  const isOfEntries = !typed.includes("=") && page.entries.some((entry) => occursIn(entryText(entry), word));
  const inLabels = isOfEntries ? [`\n${typed}=`, `/${typed}=`, `=${typed}\n`, `\n${typed}\n`] : word;
  const hasWord = (place) => occursIn(placeText(place, page), word) || occursIn(labelText(place), inLabels);
  return new Set([...places.values()].filter(hasWord).map((place) => place.name));
}

// A node with exactly that name comes first, then those whose name has the words, then the rest.
function matchingNodes(page, describe) {
  const words = filterWords();
  if (!words.length) return [];
  const has = (node, word) =>
    occursIn(placeText(node, page), word) || occursIn(labelText(node), word) || occursIn(describe(node).toLowerCase(), word);
  const rank = (node) => (isNamed(node.name, words) ? 0 : words.every((word) => occursIn(node.name.toLowerCase(), word)) ? 1 : 2);
  return sortedByRank(nodes.filter((node) => words.every((word) => has(node, word))), rank);
}

// The rank is 0, 1 or 2, and is worked out once for each item.
function sortedByRank(items, rankOf) {
  const ranked = indexBy(items, (item) => [rankOf(item)]);
  return [0, 1, 2].flatMap((rank) => ranked.get(rank) ?? []);
}

function isNamed(name, words) {
  const node = places.get(name);
  node.searchNames ??= [name, shortNameOf.get(name).replace("…", "")].map((form) => form.toLowerCase());
  return words.some((word) => word.some((form) => node.searchNames.includes(form)));
}

function entryText(entry) {
  const { title, tag, keywords, message, subjects, fixes } = entry;
  entry.searchText ??= [title, tag, keywords, message, ...subjects, ...fixes.flatMap(fixTexts)]
    .join("\n")
    .replaceAll("`", "")
    .toLowerCase();
  return entry.searchText;
}

function fixTexts(fix) {
  return [fix.text, ...fix.commands];
}

// It is kept until the reader chooses another grouping or domain.
function placeText(place, page) {
  if (place.searchGroup !== view.group || place.searchDomain !== view.domain) {
    const names = isNode(place) ? [place.name, shortNameOf.get(place.name), page.changeOf?.(place)] : [place.title];
    place.searchText = [...names, groupOf(place, view.group), place.state].join("\n").toLowerCase();
    [place.searchGroup, place.searchDomain] = [view.group, view.domain];
  }
  return place.searchText;
}

function labelText(place) {
  place.labelText ??= ["", ...labelPairs(place), ...place.taints, ...(place.edits ?? []), ""].join("\n").toLowerCase();
  return place.labelText;
}
