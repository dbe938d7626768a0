"""The pause of all moves, which is an annotation on podberth's own namespace.

No manifest declares the annotation, so no upgrade or sync takes it back, and unlike the Lease nobody deletes the
namespace to force an election. Every replica watches namespaces anyway.

Who paused and why is in a second annotation. Whoever ends a pause by hand leaves that behind, and the next pause may
have the same value. So the note counts only while the API server names `podberth pause` as the manager of both.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from podberth.model import names
from podberth.model.objects import PauseNote
from podberth.model.wire import ManagedFields, Timestamp, rfc3339, seconds

MANAGER = "podberth-pause"
LONGEST_REASON = 200  # It is repeated in the Event of every held pod.


class Pause(NamedTuple):
    until: float | None = None
    """The Unix time at which it ends by itself, if it does."""
    unreadable: str = ""
    """The annotation's value, quoted, if it made no sense. Whoever wrote it wanted a stop, so it holds."""
    note: PauseNote | None = None

    def holds(self, now: float) -> bool:
        return self.until is None or now < self.until

    def describe(self) -> str:
        """Completes "Moves are ..."."""
        end = "`podberth resume`" if self.until is None else rfc3339(self.until)
        fault = f'{names.PAUSED} is {self.unreadable}, which is not "true" or a time with a zone'
        detail = fault if self.unreadable else str(self.note or "")
        return f"paused until {end}" + (f" ({detail})" if detail else "")

    @property
    def annotation(self) -> str:
        return "true" if self.until is None else rfc3339(self.until)


def why_paused(pause: Pause | None, now: float) -> str:
    """Empty unless it holds."""
    return f"moves are {pause.describe()}" if pause and pause.holds(now) else ""


def parse_pause(annotation: str | None, note: PauseNote | None = None) -> Pause | None:
    if annotation is None or (word := annotation.strip().lower()) == "false":
        return None
    if word == "true":
        return Pause(note=note)
    try:
        until = msgspec.convert(annotation.strip(), Timestamp)
    except msgspec.ValidationError:
        until = None
    # Without a zone the time would be that of whichever machine reads it, and the last year may not fit UTC.
    if until and until.tzinfo and 1970 <= until.year < 9999:
        return Pause(seconds(until), note=note)
    return Pause(unreadable=f'"{annotation[:60]}"')


def current_note(annotation: str | None, managed: Iterable[ManagedFields]) -> PauseNote | None:
    """None if it cannot be read, or was written for another pause than the present one."""
    own = (each for each in managed if each.manager == MANAGER)
    if annotation and any(each.has_annotation(names.PAUSED) and each.has_annotation(names.PAUSE_NOTE) for each in own):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(annotation, type=PauseNote)
    return None
