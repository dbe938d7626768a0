"""A line on a terminal that says what a long read is at. Elsewhere, and for a short read, it is silent."""

import os
import sys
import threading
from typing import Self

from podberth.cli.render.terminal import printable

_QUIET_SECONDS = 0.5


class Progress:
    """Owns the thread that paints the line."""

    def __init__(self) -> None:
        self._text = ""
        self._done = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._painter.is_alive():
            self._painter.join()

    def show(self, text: str) -> None:
        self._text = text

    def _paint(self) -> None:
        painted = ""
        while not self._done.wait(_QUIET_SECONDS):
            # Only on a change, so that a credential plugin's prompt is not wiped.
            if painted != (painted := self._text):
                print(f"\r\x1b[K{printable(painted)[:70]} ... ", end="", file=sys.stderr, flush=True)
        if painted:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
