// The ways to mend a finding: each in words, with its commands set apart to be copied.

// Entries with the same advice share it. Any other entry needs a fix of its own.
function adviceOf(entry) {
  return entry.fixes.map((fix) => fix.text).join("\n");
}

// The alternatives for entries with the same advice, each with the commands of all of them.
function drawFixes(entries) {
  return entries[0].fixes.map(({ text }, position) => {
    const commands = new Set(entries.flatMap((entry) => entry.fixes[position].commands));
    const prose = element("p", "", ...withCode(text[0].toUpperCase() + text.slice(1) + (commands.size ? ":" : ".")));
    const body = element("div", "", prose, ...[...commands].map(drawCommand));
    return element("div", "fix row", element("span", "fix-label", position ? "or" : "Fix"), body);
  });
}

// Words in backticks are names of fields.
function withCode(text) {
  return text.split("`").map((part, position) => (position % 2 ? element("code", "", part) : part));
}

function drawCommand(command) {
  const code = element("code", "", command);
  const copy = button("copy", "Copy", async () => {
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP may not write to the clipboard.
      getSelection().selectAllChildren(code);
      copy.textContent = "Selected";
    }
  });
  copy.setAttribute("aria-live", "polite");
  copy.addEventListener("blur", () => (copy.textContent = "Copy"));
  return element("div", "command", code, copy);
}
