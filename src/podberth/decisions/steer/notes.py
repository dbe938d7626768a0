"""The notes that Events and the commands report about a steered DaemonSet."""

from collections.abc import Iterator

from podberth.decisions.matching import steering_policies
from podberth.decisions.merge import with_node_affinity
from podberth.decisions.steer.choice import Choice, choose, exclusive_keys, is_daemon_of, labelled_nodes, would_strand
from podberth.decisions.steer.opt_in import OptIns, Steering, steering_under, with_runtime_class
from podberth.model.messages import Note, Rule, counted, some
from podberth.model.objects import DaemonSet, Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, summarise
from podberth.scheduling.node_index import NodeSet


def choice_notes(steering: Steering, choice: Choice, cluster: Cluster, *, dry_run: bool = False) -> Iterator[Note]:
    chosen = counted(choice.nodes.bit_count(), "node")
    if would_strand(steering.daemon_set, choice, cluster):
        why = summarise(choice.exclusions, cluster.nodes.all)
        hint = "; a pod affinity term looks into other namespaces only with namespaceSelector or namespaces"
        message = f"is not steered yet, as it would be left with no node ({why})"
        yield Note(
            Rule.STEERING, "SteeringHeld", message + (hint if steering.rules.affinity_terms else ""), warning=True
        )
    elif dry_run:
        yield Note(Rule.STEERING, "DryRun", f"is left alone in this dry run: it would be steered to {chosen}")
    else:
        yield Note(Rule.STEERING, "Steered", f"is steered to {chosen}")
    if choice.uncovered_domains:
        message = f"has no eligible node in {some(choice.uncovered_domains, 10)}"
        yield Note(Rule.STEERING, "NoEligibleNode", message, warning=True)
    yield from _missed_pod_notes(steering, cluster)
    yield from _pending_pod_notes(steering, cluster)


def dry_run_notes(daemon_set: DaemonSet, opt_ins: OptIns, cluster: Cluster) -> Iterator[Note]:
    """For a DaemonSet that is not steered: what its DryRun policies would do."""
    if policies := [policy for policy in steering_policies(daemon_set, cluster) if not policy.active]:
        steering = with_runtime_class(steering_under(daemon_set, policies, []), cluster)
        alone = opt_ins._replace(ignored={steering.key: frozenset({daemon_set.uid})})
        yield from choice_notes(steering, choose(steering, alone, cluster, {}, 0.0), cluster, dry_run=True)


def keyless_notes(steering: Steering, choice: Choice, cluster: Cluster) -> Iterator[Note]:
    for key in exclusive_keys(steering, cluster):
        if keyless := choice.nodes & ~cluster.nodes.by_key.get(key, 0):
            message = f"runs on every node that lacks the label {key}: {_named(keyless, cluster)}"
            yield Note(Rule.STEERING, "TopologyKeyMissing", message, warning=True)


def _missed_pod_notes(steering: Steering, cluster: Cluster) -> Iterator[Note]:
    """Pods of the steered template that still have the terms which the webhook takes out."""
    daemon_set = steering.daemon_set
    if not _has_terms(daemon_set.template):
        return
    missed = sorted(
        pod.name
        for pod in cluster.pods.select(daemon_set.namespace, daemon_set.selector)
        if _has_terms(pod) and steering.key in pod.shared.placement.node_selector
        if is_daemon_of(pod, daemon_set) and not (pod.terminating or pod.finished)
    )
    if missed:
        message = (
            f"has {counted(len(missed), 'pod')} that missed the webhook and kept required pod affinity or "
            f"anti-affinity, which can block other pods and rollouts; delete {some(missed)}"
        )
        yield Note(Rule.STEERING, "DaemonKeptAffinity", message, warning=True)


def _pending_pod_notes(steering: Steering, cluster: Cluster) -> Iterator[Note]:
    """Its pods that wait for a chosen node which cannot take them."""
    nodes = cluster.nodes
    for pod, targets in _pending(steering, cluster):
        blockers = []
        for held, holders in cluster.pods.terms_picking(pod):
            key = held.term.topology_key
            own = [holder for holder in holders if held.anti and is_daemon_of(holder, steering.daemon_set)]
            domains = nodes.widen(targets, key) if own else 0
            blockers += [holder.name for holder in own if nodes.bit(holder.node) & domains and not holder.terminating]
            targets &= ~nodes.widen(nodes.set_of(holder.node for holder in own), key)
        if blockers:
            # Deleting them is no way out: the scheduler takes up to five minutes to try the Pending pod again.
            message = (
                f"cannot surge past older pods that still have its anti-affinity ({some(sorted(set(blockers)))}); "
                "set maxSurge to 0 and maxUnavailable to 1 until this rollout has ended"
            )
            yield Note(Rule.POD_ANTI_AFFINITY, "RolloutBlocked", message, warning=True)
        anywhere = pod.with_placement(with_node_affinity(pod.shared.placement, None, ()))
        for exclusion in check_fit(anywhere, cluster, targets).exclusions:
            where = _named(exclusion.nodes, cluster)
            message = f"does not fit on {where}, where its label stays: the node {exclusion.message}"
            yield Note(exclusion.rule, "DaemonDoesNotFit", message, warning=True)


def _pending(steering: Steering, cluster: Cluster) -> list[tuple[Pod, NodeSet]]:
    """One unbound pod of each revision, with the chosen nodes that the pods of that revision wait for."""
    labelled = labelled_nodes(steering.key, cluster)
    revisions: dict[str | None, tuple[Pod, NodeSet]] = {}
    for pod in cluster.pods.unsettled(steering.daemon_set.namespace):
        if pod.node or pod.terminating or not is_daemon_of(pod, steering.daemon_set):
            continue
        if target := cluster.nodes.with_terms(pod.shared.placement.node_terms) & labelled:
            revision = pod.labels.get("controller-revision-hash")
            first, targets = revisions.get(revision, (pod, 0))
            revisions[revision] = first, targets | target
    return list(revisions.values())


def _has_terms(pod: Pod) -> bool:
    return bool(pod.shared.placement.affinity_terms or pod.shared.placement.anti_affinity_terms)


def _named(nodes: NodeSet, cluster: Cluster) -> str:
    return some(sorted(cluster.nodes.names(nodes)))
