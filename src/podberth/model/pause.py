"""The pause of all moves, which is an annotation on podberth's own namespace.

No manifest declares the annotation, so no upgrade or sync takes it back, and unlike the Lease nobody deletes the
namespace to force an election. Every replica watches namespaces anyway.
"""

from typing import NamedTuple

import msgspec

from podberth.model import names
from podberth.model.wire import Timestamp, rfc3339, seconds


class Pause(NamedTuple):
    until: float | None = None
    """The Unix time at which it ends by itself, if it does."""
    unreadable: str = ""
    """The annotation's value, quoted, if it made no sense. Whoever wrote it wanted a stop, so it holds."""

    def holds(self, now: float) -> bool:
        return self.until is None or now < self.until

    def describe(self) -> str:
        """Completes "Moves are ..."."""
        if self.until is not None:
            return f"paused until {rfc3339(self.until)}"
        cause = f' ({names.PAUSED} is {self.unreadable}, which is not "true" or a time with a zone)'
        return "paused until `podberth resume`" + (cause if self.unreadable else "")

    @property
    def annotation(self) -> str:
        return "true" if self.until is None else rfc3339(self.until)


def parse_pause(annotation: str | None) -> Pause | None:
    if annotation is None or (word := annotation.strip().lower()) == "false":
        return None
    if word == "true":
        return Pause()
    try:
        until = msgspec.convert(annotation.strip(), Timestamp)
    except msgspec.ValidationError:
        until = None
    # Without a zone the time would be that of whichever machine reads it, and the last year may not fit UTC.
    if until and until.tzinfo and 1970 <= until.year < 9999:
        return Pause(seconds(until))
    return Pause(unreadable=f'"{annotation[:60]}"')
