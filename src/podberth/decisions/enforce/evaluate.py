"""Whether a candidate may move now, and how. The operator and every command ask here, and nowhere else."""

from typing import NamedTuple

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions, Decision
from podberth.decisions.enforce.gates import gates_for
from podberth.decisions.enforce.gates.refusal import as_refused
from podberth.decisions.enforce.gates.review import Review
from podberth.decisions.enforce.ledger import Ledger
from podberth.model.moves import Method
from podberth.scheduling.cluster import Cluster


class Evaluation(NamedTuple):
    candidate: Candidate  # Of a pod's several, the one that the decision is about.
    decision: Decision


def evaluate(candidate: Candidate, cluster: Cluster, ledger: Ledger, conditions: Conditions, now: float) -> Evaluation:
    """Any of the pod's policies can move it. If none does, the one that comes furthest gives the hold."""
    tried = [(each, *_pass_gates(Review(each, cluster, ledger, conditions, now))) for each in candidate.with_others]
    chosen, _, decision = max(tried, key=lambda each: each[1])
    for _, _, other in tried if decision.hold else ():
        retry_at = min(filter(None, (decision.retry_at, other.retry_at)), default=None)
        decision = decision._replace(wake=decision.wake | other.wake, retry_at=retry_at)
    if decision.hold and candidate.request:  # Whoever asked waits to hear what holds their request.
        own = tried[0][2]
        if candidate.urgency.is_request:
            own = as_refused(Review(candidate, cluster, ledger, conditions, now), own)
        wake = decision.wake | own.wake
        return Evaluation(candidate, decision._replace(hold=own.hold, why=own.why, wake=wake, is_final=own.is_final))
    return Evaluation(chosen, decision)


def _pass_gates(review: Review) -> tuple[int, Decision]:
    """The first gate that objects gives the hold. Returns how many were passed, too."""
    gates = gates_for(review.candidate.urgency)
    for passed, gate in enumerate(gates):
        if decision := gate.decide(review):
            return passed, decision
    route = review.route
    method, why, new = route.method or Method.EVICT, route.destination.why, route.destination.replacement
    if route.no_surge and not why:
        why = f"its replacement cannot start first: {route.no_surge}"
    elif route.no_surge and review.cluster.owners.surging_workload(review.pod):
        why += f", but cannot start first: {route.no_surge}"
    return len(gates), Decision(None, why, method, new, route.direction, no_surge=route.no_surge)
