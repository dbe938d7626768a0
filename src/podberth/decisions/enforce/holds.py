"""The limits on holding someone else's eviction. The webhook and the leader both go by them, so neither need ask."""

import math

from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.enforce.move import as_replica
from podberth.decisions.enforce.protections import marked_never, why_opted_out
from podberth.decisions.matching import match_policies
from podberth.model.moves import Method, PodMove, PodMoveSpec
from podberth.model.objects import Pod
from podberth.model.pause import why_paused
from podberth.model.reasons import EVICTION_RULE
from podberth.model.units import parse_duration
from podberth.model.wire import seconds
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.spread import is_hard

TAKE_UP_SECONDS = 10.0
"""A leader that has said nothing about a Pending record by then is taken not to be working."""
LAST_CALL_SECONDS = 15.0
"""A surge outlasts its hold by this, so that an asker's next try keeps the replacement. Askers wait 10 s at most."""
PASS_SECONDS = 300.0
"""After a hold that ended badly, the pod's evictions pass for this long."""

# The taints that announce a node's end, each with the notice that its cloud gives.
_NOTICE_SECONDS = {
    "aws-node-termination-handler/spot-itn": 120.0,
    "cloud.google.com/impending-node-termination": 30.0,
}


def hold_ends_at(request: PodMove, pod: Pod, cluster: Cluster) -> float:
    """A taint has no date, so a node's notice counts from the first refusal. Its drain starts with the taint."""
    eviction, node = request.spec.eviction, cluster.nodes.by_name.get(pod.node)
    ends = [seconds(request.spec.deadline)]
    for taint in node.taints if node else ():
        if eviction and taint.key in _NOTICE_SECONDS:
            grace = pod.shared.grace_seconds if eviction.grace_period_seconds is None else eviction.grace_period_seconds
            ends.append(request.requested_at + _NOTICE_SECONDS[taint.key] - grace - LAST_CALL_SECONDS)
    return min(ends)


def must_begin_by(request: PodMove, pod: Pod, cluster: Cluster) -> float:
    """A record that was restored from a backup counts from its first start, so that it moves nothing again."""
    if request.spec.eviction or not (asked := request.spec.request):
        return hold_ends_at(request, pod, cluster)
    # Its age is in whole seconds.
    return min(request.created + 1, seconds(request.spec.started_at) or math.inf) + parse_duration(asked.timeout)


def held_evictions_of_workload(pod: Pod, cluster: Cluster) -> list[PodMoveSpec]:
    """Those that surge, or may yet."""
    workload = cluster.owners.workload(pod)
    held = (record.spec for record in cluster.moves.open(pod.namespace) if record.holds_eviction)
    return [spec for spec in held if spec.workload == workload and spec.method != Method.EVICT]


def leaves_several_domains(pod: Pod, cluster: Cluster) -> str:
    """The key of a hard spread of which a sibling's held eviction leaves another domain. Empty if there is none.

    The scheduler counts a pod in a surge twice. One direction makes up for that in one domain, but not in several, so
    there an eviction that passed could leave the spread beyond its maxSkew for good.
    """
    keys = [each.topology_key for each in pod.shared.placement.topology_spread_constraints if is_hard(each)]
    nodes = cluster.nodes
    origins = nodes.set_of(spec.from_node for spec in held_evictions_of_workload(pod, cluster)) if keys else 0
    return next((key for key in keys if origins & ~nodes.domain_of(pod.node, key)), "")


def why_hands_off(pod: Pod, held: PodMoveSpec | None, cluster: Cluster, now: float) -> str:
    """Why podberth must neither hold this pod's eviction nor carry it out; empty if it may."""
    if why := why_paused(cluster.pause, now):
        return why
    replica = as_replica(pod, held) if held else pod
    if why := why_opted_out(replica):
        return why
    # A shield rests on no policy.
    if held and held.rule == EVICTION_RULE and held.policy:
        matched = match_policies(replica, cluster)
        directive = directive_for(held.rule, replica, (*matched.policies, *matched.undecided))
        if directive is None or directive.dry_run:
            return f"no Active policy lists {held.rule} for it any more"
    # A surge that has begun goes on through an update, since its replacement is needed in any case.
    return marked_never(replica, cluster) or ("" if is_handed_over(pod) else cluster.owners.why_left_alone(pod))
