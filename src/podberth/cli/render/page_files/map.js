// The map: a card for each group of nodes, and a tile for each node. Filters repaint the tiles and never rebuild
// them, so that the focus and the scroll position stay.

const SQUARES_FROM = 150; // With so many nodes, a tile is a small square with no text.
const TONES_WORST_FIRST = ["bad", "warn", "clean", "info"];

class NodeMap {
  #page;
  #entriesAt;
  #matchingAt = new Map();
  #tiles = new Map();
  #painted = new Map(); // What each tile shows now. Of thousands, a key changes few.
  #facts = new Map();
  #factsDomain = null;
  #groups = [];
  #groupedBy = null;

  constructor(onPick) {
    const map = byId("map");
    map.classList.toggle("squares", nodes.length >= SQUARES_FROM);
    const onTile = (handle) => (event) => {
      const tile = event.target.closest(".tile");
      if (tile) handle(tile);
    };
    map.addEventListener("click", onTile((tile) => onPick(tile.dataset.node)));
    map.addEventListener("mouseover", onTile(showCaption));
    map.addEventListener("focusin", onTile(showCaption));
    addMapKeys(map);
  }

  // Must be called before `paint` and `describe`, whenever the view has changed.
  setMatching(page, entries) {
    if (page !== this.#page) {
      this.#page = page;
      this.#entriesAt = indexBy(page.entries, (entry) => entry.places);
      this.#groupedBy = null;
      this.#factsDomain = null;
    }
    if (this.#factsDomain !== view.domain) this.#facts.clear();
    this.#factsDomain = view.domain;
    this.#matchingAt = indexBy(entries, (entry) => entry.places);
  }

  paint(foundNodes) {
    if (this.#groupedBy !== view.group) this.#build();
    const found = new Set(foundNodes);
    for (const [place, tile] of this.#tiles) this.#paintTile(place, tile, found.has(place));
    for (const { members, tally } of this.#groups) {
      const size = isNode(members[0]) && counted(members.length, "node");
      const text = joinFacts(size, this.#page.tally(...this.#entriesOf(members)));
      if (tally.textContent !== text) tally.textContent = text;
    }
    this.#drawLegend();
  }

  // The colour of a tile. One whose entries are all filtered out must not pass for one that has none.
  toneOf(place) {
    if (!this.#entriesAt.has(place.name)) return place.ready === false ? "not-ready" : this.#page.toneWithoutEntries(place);
    const [matching] = this.#entriesOf([place]);
    return TONES_WORST_FIRST.find((tone) => matching.some((entry) => entry.tone === tone)) ?? "filtered-out";
  }

  describe(place) {
    const facts = this.#facts.get(place) ?? (isNode(place) ? joinFacts(place.state, ...this.#page.factsOf(place)) : "");
    this.#facts.set(place, facts);
    return this.#entriesAt.has(place.name) ? joinFacts(facts, this.#page.tally(...this.#entriesOf([place]))) : facts;
  }

  // Scrolls the map alone, not the page.
  reveal(place) {
    const tile = this.#tiles.get(place);
    if (!tile) return;
    const map = byId("map");
    const [box, frame] = [tile, map].map((each) => each.getBoundingClientRect());
    if (box.top < frame.top || box.bottom > frame.bottom) map.scrollTop += box.top - frame.top - frame.height / 3;
    makeTabStop(tile);
    showCaption(tile);
  }

  // The matching entries at these places, and all of them. An entry that is at several counts once, and a
  // matching one tells only of what it means for these places.
  #entriesOf(members) {
    const names = new Set(members.map((place) => place.name));
    const at = (index) => [...new Set(members.flatMap((place) => index.get(place.name) ?? []))];
    return [at(this.#matchingAt).map((entry) => entry.seenFrom?.(names) ?? entry), at(this.#entriesAt)];
  }

  #paintTile(place, tile, isFound) {
    const marks = [place.state && "out-of-service", this.#page.changeOf?.(place) && "changed", isFound && "found"];
    const looks = [this.toneOf(place), ...marks];
    const now = { look: looks.filter(Boolean).join(" "), facts: this.describe(place), isPicked: view.node === place.name };
    const before = this.#painted.get(place) ?? {};
    this.#painted.set(place, now);
    if (now.look !== before.look) tile.className = `tile ${now.look}`;
    if (now.isPicked !== before.isPicked) tile.setAttribute("aria-selected", now.isPicked);
    if (now.facts === before.facts) return;
    tile.querySelector("small")?.replaceChildren(now.facts);
    tile.title = joinFacts(place.title ?? place.name, groupOf(place, view.group), now.facts);
    tile.setAttribute("aria-label", tile.title);
  }

  #build() {
    this.#groupedBy = view.group;
    this.#tiles.clear();
    this.#painted.clear();
    const standIns = [PENDING, ELSEWHERE].filter((place) => this.#entriesAt.has(place.name));
    const lacksLabel = ([, members]) => !Object.hasOwn(members[0].labels, view.group);
    const groups = [...indexBy(nodes, (node) => [groupOf(node, view.group)])];
    groups.sort((a, b) => lacksLabel(a) - lacksLabel(b) || naturalOrder(a[0], b[0]));
    if (standIns.length) groups.unshift([groupOf(PENDING), standIns]);
    this.#groups = groups.map(([title, members]) => ({ title, members, tally: element("small", "") }));
    byId("map").replaceChildren(...this.#groups.map((group) => this.#card(group)));
    const [first] = this.#tiles.values();
    if (first) makeTabStop(first);
  }

  #card({ title, members, tally }) {
    const asSquares = isNode(members[0]) && nodes.length >= SQUARES_FROM;
    const tiles = element("div", asSquares ? "tiles small" : "tiles", ...members.map((place) => this.#tile(place, asSquares)));
    const card = element("div", "card", element("h2", "", title, " ", tally), tiles);
    card.setAttribute("role", "group");
    card.setAttribute("aria-label", title);
    return card;
  }

  #tile(place, asSquare) {
    const text = asSquare ? [] : [element("span", "", place.title ?? shortNameOf.get(place.name)), element("small", "")];
    const tile = element("div", "tile", ...text, !asSquare && this.#page.drawOnTile?.(place));
    tile.dataset.node = place.name;
    tile.tabIndex = -1;
    tile.setAttribute("role", "option");
    this.#tiles.set(place, tile);
    return tile;
  }

  // It explains only what is on the map now.
  #drawLegend() {
    const combinations = new Set([...this.#painted.values()].map((each) => each.look));
    const looks = new Set([...combinations].flatMap((look) => look.split(" ")));
    const meanings = {
      ...this.#page.legend,
      "filtered-out": "filtered out",
      "not-ready": "not ready",
      "out-of-service": "cordoned or not ready",
      found: "matches the filter",
    };
    const inUse = Object.entries(meanings).filter(([look]) => looks.has(look));
    byId("legend").replaceChildren(...inUse.map(([look, text]) => element("li", "", element("span", `key ${look}`), text)));
  }
}

// A square has no text of its own, so a line under the map names the tile that has the pointer or the focus.
function showCaption(tile) {
  byId("caption").textContent = tile.title;
}
