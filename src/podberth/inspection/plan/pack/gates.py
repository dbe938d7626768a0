"""Whether the operator would carry out a request to move a pod, as its own gates have it."""

from typing import NamedTuple

from podberth.decisions.enforce.candidates import requested_candidate
from podberth.decisions.enforce.decision import Hold
from podberth.decisions.enforce.destination import Destination
from podberth.decisions.enforce.gates import GATES
from podberth.decisions.enforce.gates.review import Review
from podberth.decisions.enforce.requests import behind, why_out_of_reach
from podberth.decisions.enforce.route import Route, why_it_never_surges
from podberth.decisions.matching import match_policies
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.pod_fit import PodFit
from podberth.model.moves import Method, MoveRequest, Nodes, request_for
from podberth.model.objects import Pod
from podberth.scheduling.quota import admission_objection

# These say when the operator works, and nothing about which nodes a cluster needs.
_OF_THE_OPERATOR = (Hold.PAUSED, Hold.DRY_RUN, Hold.RATE_LIMITED, Hold.CANNOT_RECORD, Hold.WEBHOOK_UNAVAILABLE)
_GATES = [gate for gate in GATES if gate.hold not in _OF_THE_OPERATOR]


class Clearance(NamedTuple):
    reason: str = ""  # Empty if the pod may move.
    why: str = ""
    method: Method = Method.SURGE


def clear_given_room(pod: Pod, fit: PodFit, world: World) -> Clearance:
    """What holds the pod even if its replacement, which `fit` describes, has a node to go to."""
    cluster = world.cluster
    if why := why_out_of_reach(pod):
        return Clearance(Hold.PROTECTED, why)
    if request := cluster.moves.open_request(pod):
        return Clearance(Hold.MOVING, behind(request))
    review = _review(pod, None, world)
    never = why_it_never_surges(review.candidate, cluster, review.conditions)
    review.route = Route(Destination("", fit.pod), Method.EVICT if never else Method.SURGE, never)
    if (clearance := _pass_gates(review)).reason:
        return clearance
    if pod.running and not pod.ready:
        return Clearance("NotReady", "it is not Ready, so its move might never end")
    if objection := admission_objection(fit.pod, cluster, pod if never else None):
        return Clearance(Hold.REFUSED, f"its replacement could not be created: {objection}")
    return clearance


def clear_move_to(pod: Pod, node: str, world: World) -> Clearance:
    return _pass_gates(_review(pod, Nodes(name=node), world))


def _review(pod: Pod, to: Nodes | None, world: World) -> Review:
    cluster, enforcement = world.cluster, world.enforcement
    request = request_for(pod, MoveRequest(to, evict=True), f"{pod.name}-(request)", "", world.now)
    candidate = requested_candidate(pod, request, match_policies(pod, cluster), cluster)
    assert candidate
    return Review(candidate, cluster, enforcement.ledger, enforcement.conditions, world.now)


def _pass_gates(review: Review) -> Clearance:
    for gate in _GATES:
        if decision := gate.decide(review):
            return Clearance(decision.hold or gate.hold, decision.why)
    return Clearance(method=review.route.method or Method.EVICT)
