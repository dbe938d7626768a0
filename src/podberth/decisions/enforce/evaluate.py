"""Enforce: whether a pod that is in breach may be evicted now. Every protection that can hold it back is here."""

from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.breaches import Violation, as_seen_by, find_violation, seniority
from podberth.decisions.enforce.directives import Mode
from podberth.decisions.enforce.moves import Ledger
from podberth.decisions.matching import Matched, match_policies
from podberth.decisions.place.placement import Stage, as_placed, place, resubmitted
from podberth.model.objects import Pod
from podberth.model.verdicts import Exclusion, Rule, some
from podberth.scheduling.affinity import beside, pods_on
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, find_node, remaining, summarise, unchecked
from podberth.scheduling.pod_index import Query
from podberth.scheduling.volumes import attach_exclusions


class Hold(StrEnum):
    """Why a pod stays. These are the `reason` label of podberth_eviction_holds_total."""

    NOT_REPLACEABLE = "NotReplaceable"
    NOWHERE_TO_GO = "NowhereToGo"
    PACED = "Paced"
    BACKED_OFF = "BackedOff"
    PEER_GOES = "PeerGoes"
    WEBHOOK_UNAVAILABLE = "WebhookUnavailable"
    OWNER_UNREADABLE = "OwnerUnreadable"
    DISRUPTION_BUDGET = "DisruptionBudget"
    RATE_LIMITED = "RateLimited"
    REFUSED = "Refused"
    DRY_RUN = "DryRun"


class Verdict(NamedTuple):
    hold: Hold | None = None  # None means: evict.
    why: str = ""
    replacement: Pod | None = None  # On a node that it fits, if there is one.
    retry_at: float | None = None


def decide(
    pod: Pod, violation: Violation, cluster: Cluster, ledger: Ledger, now: float, *, webhook_up: bool
) -> Verdict:
    """For a pod whose delay has passed."""
    matched = as_seen_by(violation.directive, match_policies(pod, cluster))
    if matched.undecided:
        return Verdict(
            Hold.OWNER_UNREADABLE, f"its owners cannot be read, so policy {some(matched.undecided)} may apply"
        )
    careful = violation.directive.mode == Mode.IF_REPLACEABLE
    if careful and (obstacle := irreplaceable(pod, cluster)):
        return Verdict(Hold.NOT_REPLACEABLE, obstacle)
    for_policy = any(breach.rule == Rule.POLICY for breach in violation.breaches)
    if not webhook_up and (for_policy or (careful and matched.placing)):
        return Verdict(Hold.WEBHOOK_UNAVAILABLE, "the webhook is unavailable, so its replacement would not be placed")
    if workload := cluster.owners.workload(pod):
        name = f"{workload.kind} {workload.name}"
        if (until := ledger.backed_off_until(pod, workload.uid)) > now:
            return Verdict(
                Hold.BACKED_OFF, f"replacements in {name} keep breaking the rule, so it is backed off", None, until
            )
        if careful and (awaited := _awaited(workload.uid, pod, cluster, ledger)):
            return Verdict(Hold.PACED, f"{name} moves one pod at a time, and {awaited}")
    if peers := _peers_that_go_instead(pod, violation, cluster, ledger):
        return Verdict(Hold.PEER_GOES, f"only one side need go, and that is {some(peers)}")
    if not pod.traits.controller:
        return Verdict()
    verdict = find_room(pod, matched, cluster)
    return verdict if careful or not verdict.hold else Verdict()


def irreplaceable(pod: Pod, cluster: Cluster) -> str:
    """Why no move could be safe for this pod, wherever there is room; empty if one could."""
    controller = pod.traits.controller
    if controller is None:
        return "no controller would replace it"
    if controller.is_a("batch", "Job"):
        return "its Job would lose its work and a retry"
    unknowns = [*unchecked(pod, cluster), *(["provisioning a new ephemeral volume"] if pod.ephemeral_claims else [])]
    return f"podberth cannot tell where it would fit, as it does not model {some(unknowns)}" if unknowns else ""


def find_room(pod: Pod, matched: Matched, cluster: Cluster) -> Verdict:
    """Look for another node that the pod's replacement, as podberth would place it, could run on."""
    submitted = resubmitted(pod)
    outcome = place(submitted, matched.placing, cluster, Stage.AFRESH)
    if outcome.waits_for:
        return Verdict(Hold.NOWHERE_TO_GO, f"its replacement would have to wait: {outcome.waits_for}")
    replacement = as_placed(submitted, outcome)
    others = cluster.nodes.all & ~cluster.nodes.bit(pod.node)
    # The scheduler might try these, but the pod would not start there.
    unready = Exclusion(Rule.UNSCHEDULABLE, "is not ready", cluster.nodes.unready)
    futile = [*attach_exclusions(replacement, cluster), unready]
    node, exclusions = find_node(replacement, cluster, remaining(others, futile))
    if node and _drawn_by_leavers(replacement, cluster, cluster.nodes.bit(node), pod):
        leavers_only = _drawn_by_leavers(replacement, cluster, others, pod)
        futile.append(Exclusion(Rule.POD_AFFINITY, "has only terminating pods to run beside", leavers_only))
        node, exclusions = find_node(replacement, cluster, remaining(others, futile))
    if node:
        return Verdict(why=f"its replacement fits on {node}", replacement=replace(replacement, node=node))
    why = f"no other node fits ({summarise(exclusions + futile, others)})" if others else "there is no other node"
    return Verdict(Hold.NOWHERE_TO_GO, why)


def is_contested(node: str, cluster: Cluster) -> bool:
    """Whether a pod that is waiting for the scheduler fits on this node."""
    unsettled = (pod for namespace in cluster.pods.namespaces() for pod in cluster.pods.unsettled(namespace))
    waiting = (pod for pod in unsettled if not (pod.node or pod.gates or pod.terminating))
    distinct = {(id(pod.traits), pod.claims): pod for pod in waiting}  # One replica stands for all.
    return any(check_fit(pod, cluster, cluster.nodes.bit(node)).nodes for pod in distinct.values())


def _drawn_by_leavers(replacement: Pod, cluster: Cluster, among: int, absent: Pod) -> int:
    """Those of these nodes where its pod affinity is met by terminating pods alone. The scheduler counts them."""
    terms = replacement.traits.placement.affinity_terms
    if not terms:
        return 0
    query, nodes, nearby = Query(terms, replacement.namespace), cluster.nodes, 0
    for term in terms:
        nearby |= nodes.widen(among, term.topology_key)
    anchors = list(pods_on(cluster, query, nearby, absent))
    staying = nodes.set_of(anchor.node for anchor in anchors if not anchor.terminating)
    drawn = beside(cluster, terms, nodes.set_of(anchor.node for anchor in anchors))
    return among & drawn & ~beside(cluster, terms, staying)


def _awaited(workload: str, pod: Pod, cluster: Cluster, ledger: Ledger) -> str:
    """The ledger knows of a move at once; the pods show it after a restart or a change of leader too."""
    if move := ledger.move_in(workload, pod):
        return f"the replacement of {move.pod.name} is not Ready yet"
    # A StatefulSet may make no replacement while any of its pods is unready.
    ordered = pod.traits.controller is not None and pod.traits.controller.is_a("apps", "StatefulSet")
    for other in ledger.siblings.unsettled(pod.namespace, workload):
        if other.uid == pod.uid:
            continue
        if other.terminating:
            return f"{other.name} is still terminating"
        # A replacement is no older than the pods still to move. Unready pods in breach must not wait for each other.
        if (ordered or other.created >= pod.created) and (pod.ready or not find_violation(other, cluster)):
            return f"{other.name} is not Ready"
    return ""


def _peers_that_go_instead(pod: Pod, violation: Violation, cluster: Cluster, ledger: Ledger) -> list[Pod]:
    """The other pods whose leaving mends every breach, if each of them is the one that should go."""
    if not all(breach.peers for breach in violation.breaches):
        return []
    peers = list(dict.fromkeys(peer for breach in violation.breaches for peer in breach.peers))
    rehearsal = violation.directive.rehearsal
    return peers if all(p.uid in ledger.leaving or _goes_before(p, pod, cluster, rehearsal) for p in peers) else []


def _goes_before(peer: Pod, pod: Pod, cluster: Cluster, rehearsal: bool) -> bool:
    if seniority(peer) < seniority(pod):
        return False
    matched = match_policies(peer, cluster)
    violation = find_violation(peer, cluster, matched)
    if violation is None or matched.undecided or (violation.directive.rehearsal and not rehearsal):
        return False
    if violation.directive.mode == Mode.ALWAYS:
        return True
    if peer.ready and not pod.ready and cluster.owners.workload(peer) == cluster.owners.workload(pod):
        return False  # Pacing has it wait for this pod, so neither would ever go.
    return (
        not irreplaceable(peer, cluster) and not find_room(peer, as_seen_by(violation.directive, matched), cluster).hold
    )


def describe(pod: Pod, violation: Violation, verdict: Verdict) -> str:
    if verdict.hold:
        return f"{pod} stays {f'on {pod.node}' if pod.node else 'Pending'} although it {violation}: {verdict.why}."
    return f"{pod} is evicted{f' from {pod.node}' if pod.node else ''}: it {violation}" + (
        f"; {verdict.why}." if verdict.why else "."
    )
