// The map is one tab stop. Within it the arrow keys move, Page Up and Page Down change the group, and Enter picks.

function addMapKeys(map) {
  map.addEventListener("focusin", (event) => {
    if (event.target.matches(".tile")) makeTabStop(event.target);
  });
  map.addEventListener("keydown", (event) => {
    const tile = event.target.closest(".tile");
    if (!tile || event.altKey || event.ctrlKey || event.metaKey) return;
    const tiles = [...map.querySelectorAll(".tile")];
    const position = tiles.indexOf(tile);
    const card = tile.closest(".card");
    const actions = {
      ArrowLeft: () => tiles[position - 1]?.focus(),
      ArrowRight: () => tiles[position + 1]?.focus(),
      ArrowUp: () => nearestInNextRow(tile, tiles.slice(0, position).reverse())?.focus(),
      ArrowDown: () => nearestInNextRow(tile, tiles.slice(position + 1))?.focus(),
      PageUp: () => (card.previousElementSibling ?? card).querySelector(".tile").focus(),
      PageDown: () => card.nextElementSibling?.querySelector(".tile").focus(),
      Home: () => tiles[0].focus(),
      End: () => tiles.at(-1).focus(),
      Enter: () => tile.click(),
      " ": () => tile.click(),
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

function makeTabStop(tile) {
  byId("map").querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  tile.tabIndex = 0;
}

// `following` holds the other tiles in the direction of travel.
function nearestInNextRow(tile, following) {
  const rowTop = following.find((other) => other.offsetTop !== tile.offsetTop)?.offsetTop;
  const distance = (other) => Math.abs(other.offsetLeft - tile.offsetLeft);
  return following.filter((other) => other.offsetTop === rowTop).sort((a, b) => distance(a) - distance(b))[0];
}
