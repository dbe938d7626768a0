"""The reasons to undo a surge before its deadline. No gate holds an undo."""

from collections.abc import Sequence

from msgspec.structs import replace

from podberth.decisions.enforce.balance.landing import best_to_remove, worsened_spread
from podberth.decisions.enforce.candidates import enforced_candidate
from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.directives import directive_for, requested_directive
from podberth.decisions.enforce.move import Move, as_replica, furthest
from podberth.decisions.enforce.protections import marked_never, protection, why_opted_out
from podberth.decisions.enforce.reasons import reason_for
from podberth.decisions.enforce.reasons.reason import Surge
from podberth.decisions.matching import match_policies
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.pause import why_paused
from podberth.scheduling.cluster import Cluster


def reason_to_stop(
    move: Move, old: Pod, newcomers: Sequence[Pod], cluster: Cluster, conditions: Conditions, now: float
) -> str:
    """Why a surge should end although nothing went wrong with it; empty if it should go on."""
    if why := why_paused(cluster.pause, now):
        return why
    if move.is_withdrawn:
        return "its PodMove was deleted"
    replica = as_replica(old, move.spec)
    if why := conditions.stopped or marked_never(replica, cluster) or _workload_changed(move, old, cluster):
        return why
    if old.shared.annotations.handed_over is None:
        return f"someone removed the annotation {names.HANDED_OVER}"
    matched, reason = match_policies(replica, cluster), reason_for(move.spec.rule)
    if asked := move.spec.request:
        protect = requested_directive(asked, replica, matched.policies).protect
        ended = "the pod has ended" if old.finished else ""
        return why_opted_out(old) or ended or protection(old, protect, now, cluster, is_request=True)
    candidate, directive = (
        enforced_candidate(old, cluster, matched),
        directive_for(move.spec.rule, old, matched.policies),
    )
    if candidate:
        directive = max(candidate.with_others, key=lambda each: move.spec.rule in each.rules).directive
    elif directive and directive.dry_run:
        return f"policy {directive.policy} is a dry run"
    surge = Surge(old, replica, newcomers, cluster, move.spec)
    if not (directive and (candidate or (reason and not old.finished and reason.still_applies(surge)))):
        # A node that has vanished breaks no rule, but its pod is no longer worth keeping.
        vanished = old.node not in cluster.nodes.by_name and not old.finished
        return "" if vanished else "nothing calls for the move any more"
    return protection(old, directive.protect, now, cluster)


def landed_wrong(move: Move, old: Pod | None, newcomers: Sequence[Pod], cluster: Cluster) -> str:
    """Why the node that the replacement got mends nothing; empty if it does, or if it has none yet.

    `old` is given for a surge, where the scheduler still counted it.
    """
    replacement = furthest(newcomers)
    candidate = enforced_candidate(replacement, cluster) if replacement and replacement.node else None
    if candidate and (old or candidate.urgency.is_fault):
        return f"its replacement {candidate.pod.name} landed on {candidate.pod.node}, where it {candidate}"
    bound = [pod for pod in newcomers if cluster.nodes.bit(pod.node)]
    if not (bound and cluster.nodes.bit(old.node if old else move.spec.from_node)):
        return ""
    # Once the old pod has gone, a replica on its node stands in for it.
    surged, old = old is not None, old or replace(bound[0], node=move.spec.from_node)
    surplus, reason = best_to_remove(old, bound, cluster), reason_for(move.spec.rule)
    if surged and (key := worsened_spread(old, surplus, cluster)):
        why = f"would leave the spread over {key} worse"
    else:
        surge = Surge(old, as_replica(old, move.spec), bound, cluster, move.spec)
        why = reason.landing_objection(surge) if reason else ""
    return why and f"its replacement {surplus.name} landed on {surplus.node}, which {why}"


def pod_to_remove(old: Pod, newcomers: Sequence[Pod], cluster: Cluster) -> Pod | None:
    """The pod that its ReplicaSet should drop when it gets the old one back. A scale-up leaves a choice."""
    bound = [pod for pod in newcomers if cluster.nodes.bit(pod.node)]
    misplaced = [pod for pod in bound if enforced_candidate(pod, cluster)]
    return best_to_remove(old, misplaced or bound, cluster) if bound else furthest(newcomers)


def _workload_changed(move: Move, old: Pod, cluster: Cluster) -> str:
    assert old.shared.controller
    if old.shared.controller.uid in cluster.owners.gone:
        return f"its {old.shared.controller.kind} was deleted"
    workload = cluster.owners.controllers.get(old.shared.controller.uid)
    if workload and workload.template_digest != move.spec.template_digest:
        return f"the template of {workload} changed"
    if workload and workload.replicas == 0:
        return f"{workload} was scaled to zero"
    return cluster.owners.why_left_alone(old)
