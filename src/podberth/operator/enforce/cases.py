"""The pods in breach, and when each is due: after its delay, and after the pause that follows a refusal."""

import time
from dataclasses import dataclass, field

from podberth.decisions.enforce.breaches import Violation
from podberth.decisions.enforce.evaluate import Hold
from podberth.model.verdicts import Rule

_MAX_RETRY_SECONDS = 30.0
_MAX_WATCHED_RETRY_SECONDS = 300.0
_SCHEDULER_RETRY_SECONDS = 12.0  # It backs off from a Pending pod for up to ten, and looks once a second.


@dataclass(slots=True)
class Case:
    uid: str
    since: dict[Rule, float] = field(default_factory=dict)
    told: dict[Hold, float] = field(default_factory=dict)
    refusals: int = 0
    not_before: float = 0.0
    budget_changed: bool = False  # Since its eviction was last asked for.
    webhook_awaited_since: float | None = None
    contested_since: float | None = None

    def note(self, violation: Violation) -> None:
        """A rule that was mended starts its delay anew."""
        now = time.monotonic()
        self.since = {breach.rule: self.since.get(breach.rule, now) for breach in violation.breaches}

    def seconds_until_due(self, violation: Violation) -> float:
        self.note(violation)
        return max(min(self.since.values()) + violation.directive.after, self.not_before) - time.monotonic()

    def gives_way(self) -> bool:
        """Whether a Pending pod that fits in the same room may still be about to take it."""
        now = time.monotonic()
        self.contested_since = self.contested_since or now
        return now - self.contested_since < _SCHEDULER_RETRY_SECONDS

    def put_off(self, at_least: float | None, *, watched: bool = False) -> float:
        """Returns the pause. It may grow longer if the obstacle is `watched`, since its end will cut that short."""
        longest = _MAX_WATCHED_RETRY_SECONDS if watched else _MAX_RETRY_SECONDS
        pause = max(min(2.0 ** min(self.refusals, 10), longest), at_least or 0)
        self.refusals, self.not_before = self.refusals + 1, time.monotonic() + pause
        return pause
