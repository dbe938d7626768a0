// Small tools that every part of the page uses. The script files are joined into one, so they share their names.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
// It sorts node-9 before node-10.
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const number = new Intl.NumberFormat("en").format;

// Text from the cluster only ever becomes a text node or an attribute, never markup. Empty children are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function button(className, text, onClick) {
  const made = element("button", className, text);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function joinFacts(...facts) {
  return facts.filter(Boolean).join(" · ");
}

// An item is listed under each of its keys.
function indexBy(items, keysOf) {
  const index = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!index.has(key)) index.set(key, []);
      index.get(key).push(item);
    }
  }
  return index;
}

// `workload` is written Kind/name. The title is the same as in the terminal.
function workloadTitle(namespace, workload) {
  return workload.replace("/", namespace ? ` ${namespace}/` : " ");
}

// A button that is used up takes the focus with it, so the focus goes to the first thing that the button brought.
function focusOn(item) {
  const target = item.matches("button") ? item : item.querySelector("th > button") ?? item;
  if (!target.matches("button")) target.tabIndex = -1;
  target.focus();
}

// For each button of `appendSome`: a function that draws at least so many of its items.
const drawersOfMore = new WeakMap();

// Shows the first few items, and a button that brings the next ones. `onMore` is called after it did.
// The items go `into` another element where the parent cannot hold them, as for the rows of a table.
function appendSome(parent, items, atFirst, drawItem, { onMore = () => {}, into = null } = {}) {
  const STEP = 100;
  let drawn = 0;
  const more = button("link more-items", "", () => focusOn(drawMore(drawn + STEP)[0]));
  function drawUpTo(end) {
    const next = items.slice(drawn, end).map(drawItem);
    if (into) into.append(...next);
    else more.before(...next);
    drawn += next.length;
    const rest = items.length - drawn;
    more.textContent = rest > STEP ? `Show ${STEP} more of ${number(rest)}` : `Show ${rest} more`;
    if (!rest) more.remove();
    return next;
  }
  function drawMore(end) {
    const next = drawUpTo(end);
    onMore();
    return next;
  }
  drawersOfMore.set(more, drawMore);
  parent.append(more);
  drawUpTo(atFirst);
  return parent;
}

// Does what the buttons of `appendSome` within this element would, until each list has so many items.
function drawAtLeast(count, within) {
  for (const more of within.querySelectorAll(".more-items")) drawersOfMore.get(more)(count);
}
