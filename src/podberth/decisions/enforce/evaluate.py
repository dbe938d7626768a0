"""Whether a candidate may move now, and how. The operator and every command ask here, and nowhere else."""

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions, Decision
from podberth.decisions.enforce.gates import GATES, Review
from podberth.decisions.enforce.ledger import Ledger
from podberth.model.moves import Method
from podberth.scheduling.cluster import Cluster


def evaluate(candidate: Candidate, cluster: Cluster, ledger: Ledger, conditions: Conditions, now: float) -> Decision:
    """The first gate that objects gives the hold."""
    review = Review(candidate, cluster, ledger, conditions, now)
    for gate in GATES:
        if objection := gate.check(review):
            decision = Decision(why=objection) if isinstance(objection, str) else objection
            return decision._replace(hold=decision.hold or gate.hold, wake=decision.wake | gate.wake)
    route = review.route
    method, why = route.method or Method.EVICT, route.destination.why
    if route.no_surge and cluster.owners.surging_workload(candidate.pod):
        why += f", but cannot start first: {route.no_surge}"
    return Decision(None, why, method, route.destination.replacement, route.direction, no_surge=route.no_surge)
