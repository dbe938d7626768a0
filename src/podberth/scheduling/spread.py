"""Topology spread constraints as the scheduler reads them."""

from collections.abc import Iterator

from podberth.model.messages import Exclusion, Rule
from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector, Placement, PodTerm, Spread
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.domain_counts import DomainCounts
from podberth.scheduling.node_index import NodeIndex, NodeSet
from podberth.scheduling.pod_index import Query
from podberth.scheduling.selectors import narrowed, selects


def is_hard(constraint: Spread) -> bool:
    return constraint.when_unsatisfiable == "DoNotSchedule"


def counted_selector(constraint: Spread, pod: Pod) -> LabelSelector | None:
    """Picks the pods that the constraint counts. None if it counts none, which an empty selector does too."""
    if constraint.label_selector is None:
        return None
    selector = narrowed(constraint.label_selector, constraint.match_label_keys, pod.labels, "In")
    return None if selector.is_empty else selector


def counting_nodes(constraint: Spread, placement: Placement, nodes: NodeIndex) -> NodeSet:
    """The nodes whose pods count. They must have the keys of all constraints that are as hard as this one."""
    counting = nodes.all
    for other in placement.topology_spread_constraints:
        if is_hard(other) == is_hard(constraint):
            counting &= nodes.by_key.get(other.topology_key, 0)
    if constraint.node_affinity_policy != "Ignore":
        counting &= nodes.selected_by(placement)
    if constraint.node_taints_policy == "Honor":
        counting &= ~nodes.untolerated(placement.tolerations)
    return counting


def lacks_domains(constraint: Spread, counts: DomainCounts) -> bool:
    """With fewer domains than `minDomains`, skew is measured from zero."""
    return counts.domains < (constraint.min_domains or 1)


def spread_exclusions(pod: Pod, cluster: Cluster, absent: Pod | None) -> Iterator[Exclusion]:
    """`absent` is a pod to leave out: the one that is being judged afresh, or replaced."""
    nodes = cluster.nodes
    for constraint in filter(is_hard, pod.shared.placement.topology_spread_constraints):
        key = constraint.topology_key
        keyless = nodes.all & ~nodes.by_key.get(key, 0)
        yield Exclusion(Rule.TOPOLOGY_SPREAD, f"lacks the label {key} to spread by", keyless)
        message = f"would skew the spread over {key} by more than {constraint.max_skew}"
        yield Exclusion(Rule.TOPOLOGY_SPREAD, message, _too_skewed(pod, constraint, cluster, absent))


def _too_skewed(pod: Pod, constraint: Spread, cluster: Cluster, absent: Pod | None) -> NodeSet:
    if (selector := counted_selector(constraint, pod)) is None:
        return 0
    key = constraint.topology_key
    query = Query((PodTerm(key, selector),), pod.namespace)
    counts = cluster.pods.domain_counts(query, key, counting_nodes(constraint, pod.shared.placement, cluster.nodes))
    changes = []
    if absent and not absent.terminating and absent in cluster.pods.presence(query).by_node.get(absent.node, ()):
        changes.append((absent.node, -1))
    if cluster.reserved.count:
        changes += [(node, len(pods)) for node, pods in cluster.reserved.presence(query).by_node.items()]
    if changes:
        counts = counts.copy()
        for node, change in changes:
            counts.add(node, change)
    least = 0 if lacks_domains(constraint, counts) else min(counts.levels)
    return counts.above(least + constraint.max_skew - selects(selector, pod.labels))
