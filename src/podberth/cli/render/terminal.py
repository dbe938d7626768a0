"""Lines for a terminal. All text passes `printable`, so that no object can move the cursor or hide a line."""

import os
import shutil
import sys
import textwrap
from collections.abc import Sequence
from enum import StrEnum

from podberth.cli.errors import CLEAN, ERROR, FINDINGS

PARTIAL = "Partial answer. "
_MOST_ALIKE = 3
_MOST_GROUPS = 8


class Style(StrEnum):
    PLAIN = ""
    BOLD = "1"
    DIM = "2"
    BAD = "31"
    GOOD = "32"
    WARNING = "33"


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr)


def conclude(found: Sequence[object], gaps: Sequence[str]) -> int:
    """State the gaps, and return the exit status. Finding nothing in a part of the cluster must not pass for clean."""
    sys.stdout.flush()
    for gap in gaps:
        notice(f"partial answer: {gap}")
    return FINDINGS if found else ERROR if gaps else CLEAN


class Screen:
    """Wraps and colours only on a terminal, so that a pipe gets one plain line for each statement."""

    def __init__(self, *, wide: bool = False) -> None:
        self.most_alike = 2**31 if wide else _MOST_ALIKE
        self.most_groups = 2**31 if wide else _MOST_GROUPS
        terminal = sys.stdout.isatty()
        self._colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._width = shutil.get_terminal_size().columns if terminal else 0

    def line(self, text: str = "", style: Style = Style.PLAIN) -> None:
        self.entry("", Style.PLAIN, text, style)

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, Style.BOLD)

    def entry(self, label: str, label_style: Style, text: str, style: Style = Style.PLAIN) -> None:
        label, text = printable(label), printable(text)
        room = self._width - len(label)
        rows = textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False) if room >= 30 else []
        body = f"\n{' ' * len(label)}".join(rows or [text])
        print(self._styled(label, label_style) + self._styled(body, style))

    def command(self, indent: int, command: str) -> None:
        """A command has a line to itself and is never wrapped, so that it can be copied."""
        print(" " * indent + printable(command))

    def alike(self, label: str, style: Style, lines: Sequence[str], most: int = 0) -> None:
        """Shows the first few of these lines, and counts the rest."""
        most = most or self.most_alike
        for line in lines[:most]:
            self.entry(label, style, line)
        self.more(len(label), len(lines[most:]))

    def more(self, indent: int, left_out: int) -> None:
        if left_out:
            self.entry(" " * indent, Style.PLAIN, f"and {left_out} more; -o wide lists them", Style.DIM)

    def _styled(self, text: str, style: Style) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style and text else text
