"""What every gate is shown."""

from dataclasses import dataclass
from functools import cached_property

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions, Decision
from podberth.decisions.enforce.history import History
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.reasons import reasons
from podberth.decisions.enforce.reasons.reason import Reason
from podberth.decisions.enforce.route import Route, find_route, why_it_never_surges
from podberth.decisions.enforce.waves import Wave
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster

Objection = str | Decision | None
"""A reason in words, or a decision that says more. Anything false lets the pod pass."""


@dataclass
class Review:
    """One evaluation. The route is costly, so it is found only once a gate asks for it."""

    candidate: Candidate
    cluster: Cluster
    ledger: Ledger
    conditions: Conditions
    now: float

    @property
    def pod(self) -> Pod:
        return self.candidate.pod

    @cached_property
    def route(self) -> Route:
        return find_route(self.candidate, self.cluster, self.ledger, self.conditions)

    @cached_property
    def would_surge(self) -> bool:
        """Whether it is a pod whose replacement starts first, at least once nothing is in the way."""
        if why_it_never_surges(self.candidate, self.cluster, self.conditions):
            return False
        return self.route.method != Method.EVICT

    @cached_property
    def history(self) -> History:
        return self.ledger.history(self.pod).holding(self.candidate.urgency)

    @cached_property
    def wave(self) -> Wave:
        return self.ledger.wave_for(self.pod, self.candidate.directive.after, self.now)

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return reasons(frozenset(self.candidate.rules))

    @property
    def needs_webhook(self) -> bool:
        return any(reason.needs_webhook for reason in self.reasons)
