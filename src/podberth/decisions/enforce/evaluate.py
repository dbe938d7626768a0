"""Whether a candidate may move now, and how. The operator and every command ask here, and nowhere else."""

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions, Decision
from podberth.decisions.enforce.gates import GATES, Review
from podberth.decisions.enforce.moves import Moves
from podberth.model.moves import Method
from podberth.scheduling.cluster import Cluster


def evaluate(candidate: Candidate, cluster: Cluster, moves: Moves, conditions: Conditions, now: float) -> Decision:
    """The first gate that objects gives the hold."""
    review = Review(candidate, cluster, moves, conditions, now)
    for gate in GATES:
        if objection := gate.check(review):
            verdict = Decision(why=objection) if isinstance(objection, str) else objection
            return verdict._replace(hold=verdict.hold or gate.hold, wake=verdict.wake | gate.wake)
    route = review.route
    method, why = route.method or Method.EVICT, route.room.why
    if route.no_surge and cluster.owners.surging_workload(candidate.pod):
        why += f", but cannot start first: {route.no_surge}"
    return Decision(None, why, method, route.room.replacement, route.direction, no_surge=route.no_surge)
