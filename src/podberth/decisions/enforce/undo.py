"""The reasons to undo a surge before its deadline. No gate holds an undo."""

from collections.abc import Sequence

from msgspec.structs import replace

from podberth.decisions.enforce.balance.landing import best_to_remove, could_improve, landing_objection
from podberth.decisions.enforce.balance.workload import balance_directive, model_of
from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.directives import Directive
from podberth.decisions.enforce.moves import Move, furthest
from podberth.decisions.enforce.protections import marked_never, protection
from podberth.decisions.enforce.sources import candidate_for
from podberth.decisions.matching import Matched, match_policies
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.model.policy import BALANCE_RULES
from podberth.scheduling.cluster import Cluster


def reason_to_stop(
    move: Move, old: Pod, newcomers: Sequence[Pod], cluster: Cluster, conditions: Conditions, now: float
) -> str:
    """Why a surge should end although nothing went wrong with it; empty if it should go on."""
    if cluster.pause and cluster.pause.holds(now):
        return f"moves are {cluster.pause.describe()}"
    if conditions.dry_run or conditions.rate_limit:
        return "the operator is in a dry run" if conditions.dry_run else conditions.rate_limit
    as_before = _with_its_replica_set(old, move)
    if why := marked_never(as_before, cluster) or _deployment_changed(move, old, cluster):
        return why
    matched = match_policies(as_before, cluster)
    candidate = candidate_for(old, cluster, matched)
    directive = candidate.directive if candidate else _still_unbalanced(move, old, newcomers, matched, cluster)
    if directive is None:
        # A node that has vanished breaks no rule, but its pod is no longer worth keeping.
        vanished = old.node not in cluster.nodes.by_name and not old.finished
        return "" if vanished else "nothing calls for the move any more"
    if directive.dry_run:
        return f"policy {directive.policy} is a dry run"
    return protection(old, directive.protect, now)


def landed_wrong(move: Move, old: Pod | None, newcomers: Sequence[Pod], cluster: Cluster) -> str:
    """Why the node that the replacement got mends nothing; empty if it does, or if it has none yet.

    `old` is given for a surge, where the scheduler still counted it.
    """
    replacement = furthest(newcomers)
    candidate = candidate_for(replacement, cluster) if replacement and replacement.node else None
    if candidate and (candidate.breaks_a_required_rule or (old and Rule.DRAIN in candidate.rules)):
        return f"its replacement {candidate.pod.name} landed on {candidate.pod.node}, where it {candidate}"
    return landing_objection(old, newcomers, move.spec.rule, cluster) if old else ""


def pod_to_remove(old: Pod, newcomers: Sequence[Pod], cluster: Cluster) -> Pod | None:
    """The pod that its ReplicaSet should drop when it gets the old one back. A scale-up leaves a choice."""
    bound = [pod for pod in newcomers if cluster.nodes.bit(pod.node)]
    misplaced = [pod for pod in bound if candidate_for(pod, cluster)]
    return best_to_remove(old, misplaced or bound, cluster) if bound else furthest(newcomers)


def _still_unbalanced(
    move: Move, old: Pod, newcomers: Sequence[Pod], matched: Matched, cluster: Cluster
) -> Directive | None:
    directive = balance_directive(old, matched) if move.spec.rule in BALANCE_RULES else None
    if directive is None or move.spec.rule not in directive.rules or old.finished:
        return None
    if any(pod.node for pod in newcomers):
        return directive  # The landing check judges from here on, so that a node that flaps causes a back-off.
    replica = replace(old, shared=replace(old.shared, controller=move.spec.controller))
    return directive if could_improve(old, model_of(replica, matched, cluster), directive.rules, cluster) else None


def _with_its_replica_set(old: Pod, move: Move) -> Pod:
    """Policies and Never may name the ReplicaSet, which a handed-over pod no longer has among its owners."""
    replica_set = move.spec.controller
    return replace(old, shared=replace(old.shared, owners=(replica_set, *old.shared.owners))) if replica_set else old


def _deployment_changed(move: Move, old: Pod, cluster: Cluster) -> str:
    uid = old.shared.controller.uid if old.shared.controller else ""
    if uid in cluster.owners.gone:
        return "its Deployment was deleted"
    deployment = cluster.owners.controllers.get(uid)
    if deployment and deployment.template_digest != move.spec.template_digest:
        return f"the template of {deployment} changed"
    return f"{deployment} was scaled to zero" if deployment and deployment.replicas == 0 else ""
