"""A pod that should move and has not started to: its delay, and what holds it."""

from dataclasses import dataclass, field

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Decision, Delay, Hold
from podberth.model.reasons import URGENCIES

_MAX_RETRY_SECONDS = 60.0
_MAX_OWNER_POLL_SECONDS = 60.0
_SURGE_REFUSAL_SECONDS = 300.0


@dataclass(slots=True)
class PendingMove:
    """Owns all that the operator remembers of one candidate. A restart forgets it, which only postpones the move."""

    uid: str
    reason: str = ""
    broken_since: dict[str, float] = field(default_factory=dict)
    movable_since: float | None = None  # None while something in the cluster stands in its way.
    waited_for_room: bool = False
    decision: Decision = field(default_factory=Decision)  # The latest.
    held_since: float = 0.0  # For the reason that the decision gives.
    told: dict[Hold, float] = field(default_factory=dict)  # When each reason last got an Event.
    refusals: int = 0
    unread_owner: str = ""
    _refusal: Decision | None = None
    _surge_refusal: tuple[float, str] = (0.0, "")

    def note(self, candidate: Candidate, now: float) -> None:
        """A rule that was mended starts its delay anew."""
        self.reason = str(candidate)
        rules = (rule for each in candidate.with_others for rule in each.rules)
        self.broken_since = {rule: self.broken_since.get(rule, now) for rule in rules}

    @property
    def rank(self) -> int:
        return min(URGENCIES[rule].rank for rule in self.broken_since)

    def delay(self, now: float, repaired_at: float) -> Delay:
        """While an outage is repaired node by node, each repair starts the delay anew for the pods still waiting."""
        since = now if self.movable_since is None else self.movable_since
        return Delay(
            self.broken_since, max(since, repaired_at) if self.waited_for_room else since, self.waited_for_room
        )

    def breach_age(self, now: float) -> float:
        """How long ago the newest of its broken rules was first seen."""
        return max(now - max(self.broken_since.values(), default=now), 0.0)

    def record(self, decision: Decision, now: float) -> None:
        if decision.restarts_delay:
            self.movable_since = None
        elif self.movable_since is None:
            self.movable_since = now
        if decision.hold != self.decision.hold:
            self.held_since = now
        self.waited_for_room |= decision.hold == Hold.NOWHERE_TO_GO
        self.decision = decision._replace(replacement=None, direction=None)

    def worth_telling_from(self, candidate: Candidate) -> float:
        """A rule that is mended within its delay gets no Event."""
        after = candidate.directive.after
        return min(since + after if URGENCIES[rule].delayed else since for rule, since in self.broken_since.items())

    def owner_poll_seconds(self, now: float) -> float:
        """A change to an owner wakes no pod, so a hold that it could end looks again, less often as it lasts."""
        return min(1 + (now - self.held_since) / 2, _MAX_OWNER_POLL_SECONDS)

    def pause_after_refusal(self) -> float:
        self.refusals += 1
        return min(2.0 ** min(self.refusals - 1, 10), _MAX_RETRY_SECONDS)

    def refuse(self, decision: Decision, until: float) -> None:
        """A budget's refusal ends when the budget changes. Any other is backed off, whatever else wakes the pod."""
        self._refusal = (
            decision._replace(retry_at=until) if decision.hold not in (None, Hold.DISRUPTION_BUDGET) else None
        )

    def refusal(self, now: float) -> Decision | None:
        return self._refusal if self._refusal and now < (self._refusal.retry_at or 0) else None

    def refuse_surge(self, why: str, now: float) -> None:
        self._surge_refusal = (now + _SURGE_REFUSAL_SECONDS, why)

    def surge_refusal(self, now: float) -> str:
        until, why = self._surge_refusal
        return why if now < until else ""
