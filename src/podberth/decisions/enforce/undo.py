"""The reasons to undo a surge before its deadline. No gate holds an undo."""

from msgspec.structs import replace

from podberth.decisions.enforce.moves import Move
from podberth.decisions.enforce.protections import marked_never, protection
from podberth.decisions.enforce.sources import candidate_for
from podberth.decisions.enforce.verdict import Conditions
from podberth.decisions.matching import match_policies
from podberth.model.objects import Pod
from podberth.model.verdicts import Rule
from podberth.scheduling.cluster import Cluster


def reason_to_stop(move: Move, old: Pod, cluster: Cluster, conditions: Conditions, now: float) -> str:
    """Why a surge should end although nothing went wrong with it; empty if it should go on."""
    if cluster.pause and cluster.pause.holds(now):
        return f"moves are {cluster.pause.describe()}"
    if conditions.dry_run or conditions.rate_limit:
        return "the operator is in a dry run" if conditions.dry_run else conditions.rate_limit
    as_before = _with_its_replica_set(old, move)
    if why := marked_never(as_before, cluster) or _deployment_changed(move, old, cluster):
        return why
    candidate = candidate_for(old, cluster, match_policies(as_before, cluster))
    if candidate is None:
        # A node that has vanished breaks no rule, but its pod is no longer worth keeping.
        vanished = old.node not in cluster.nodes.by_name and not old.finished
        return "" if vanished else "nothing calls for the move any more"
    if candidate.directive.dry_run:
        return f"policy {candidate.directive.policy} is a dry run"
    return protection(old, candidate.directive.protect, now)


def landed_wrong(move: Move, old: Pod | None, replacement: Pod, cluster: Cluster) -> str:
    """Why the node that the replacement got mends nothing; empty if it does, or if it has none yet.

    `old` is given for a surge, where the scheduler still counted it.
    """
    candidate = candidate_for(replacement, cluster) if replacement.node else None
    if candidate and (candidate.breaks_a_required_rule or (old and Rule.DRAIN in candidate.rules)):
        return f"its replacement {replacement.name} landed on {replacement.node}, where it {candidate}"
    return ""


def _with_its_replica_set(old: Pod, move: Move) -> Pod:
    """Policies and Never may name the ReplicaSet, which a handed-over pod no longer has among its owners."""
    replica_set = move.spec.controller
    return replace(old, traits=replace(old.traits, owners=(replica_set, *old.traits.owners))) if replica_set else old


def _deployment_changed(move: Move, old: Pod, cluster: Cluster) -> str:
    uid = old.traits.controller.uid if old.traits.controller else ""
    if uid in cluster.owners.gone:
        return "its Deployment was deleted"
    deployment = cluster.owners.controllers.get(uid)
    if deployment and deployment.template_digest != move.spec.template_digest:
        return f"the template of {deployment} changed"
    return f"{deployment} was scaled to zero" if deployment and deployment.replicas == 0 else ""
