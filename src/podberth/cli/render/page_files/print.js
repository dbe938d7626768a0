// Paper has no buttons, so a print holds everything that the filters let through.

function addPrinting(drawAgain) {
  let opened = [];
  addEventListener("beforeprint", () => {
    drawAllCards();
    // An entry that is drawn now may bring a button of its own.
    while (document.querySelector(".more-items")) drawAtLeast(Infinity, document);
    opened = [...document.querySelectorAll("details:not([open])")];
    for (const details of opened) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of opened) details.open = false;
    forgetList();
    drawAgain();
  });
}
