"""What there is to say about a steered DaemonSet."""

from collections.abc import Iterator

from podberth.decisions.matching import steering_policies
from podberth.decisions.roster import Roster, Steering, steering_under
from podberth.decisions.steer import Choice, choose, is_daemon_of, labelled_nodes, would_strand
from podberth.model.objects import DaemonSet
from podberth.model.verdicts import Note, Rule, counted, some
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, summarise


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
    if choice.bare_domains:
        yield Note(
            Rule.STEERING, "NoEligibleNode", f"has no eligible node in {some(choice.bare_domains, 10)}", warning=True
        )
    yield from _pod_notes(steering, cluster)


def rehearsal_notes(daemon_set: DaemonSet, roster: Roster, cluster: Cluster) -> Iterator[Note]:
    """For a DaemonSet that is not steered: what its DryRun policies would do."""
    if policies := [policy for policy in steering_policies(daemon_set, cluster) if not policy.active]:
        steering = steering_under(daemon_set, policies, [])
        alone = roster._replace(ignored={steering.key: frozenset({daemon_set.uid})})
        yield from choice_notes(steering, choose(steering, alone, cluster, {}, 0.0), cluster, dry_run=True)


def _pod_notes(steering: Steering, cluster: Cluster) -> Iterator[Note]:
    """Its pods that wait for a chosen node which cannot take them."""
    labelled = labelled_nodes(steering.key, cluster)
    for pod in cluster.pods.unsettled(steering.daemon_set.namespace):
        if pod.node or pod.terminating or not is_daemon_of(pod, steering.daemon_set):
            continue
        target = cluster.nodes.with_terms(pod.traits.placement.node_terms) & labelled
        if target.bit_count() == 1 and (exclusions := check_fit(pod, cluster, target).exclusions):
            node, why = next(cluster.nodes.names(target)), " and ".join(e.message for e in exclusions)
            message = f"does not fit on its chosen node {node}, which {why}; the label stays there"
            yield Note(exclusions[0].rule, "DaemonDoesNotFit", message, warning=True)
