"""The scheduler's filters that depend on other pods' labels: pod affinity and anti-affinity.

`absent` is a pod to leave out: the one that is being judged afresh, or replaced.
"""

from collections.abc import Iterator

from podberth.model.messages import Exclusion, Rule
from podberth.model.objects import Pod
from podberth.model.rules import PodTerm
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet, union
from podberth.scheduling.pod_index import PodIndex, Presence, Query
from podberth.scheduling.pod_terms import all_pick, picks
from podberth.scheduling.selectors import selects


def occupied(pods: PodIndex, cluster: Cluster, query: Query, absent: Pod | None) -> NodeSet:
    """The nodes that have one of the query's pods."""
    return _without(absent, pods.presence(query), cluster)


def _without(absent: Pod | None, presence: Presence, cluster: Cluster) -> NodeSet:
    if absent and presence.by_node.get(absent.node) == [absent]:
        return presence.nodes & ~cluster.nodes.bit(absent.node)
    return presence.nodes


def pods_on(cluster: Cluster, query: Query, nodes: NodeSet, absent: Pod | None) -> Iterator[Pod]:
    """The query's pods on these nodes."""
    presence = cluster.pods.presence(query)
    for name in cluster.nodes.names(presence.nodes & nodes):
        yield from (pod for pod in presence.by_node[name] if pod is not absent)


def beside(cluster: Cluster, terms: tuple[PodTerm, ...], anchors: NodeSet) -> NodeSet:
    """The nodes that share, for each term, a domain with one of the anchor nodes."""
    nodes = cluster.nodes.all
    for term in terms:
        nodes &= cluster.nodes.widen(anchors, term.topology_key)
    return nodes


def affinity_allows(pod: Pod, terms: tuple[PodTerm, ...], cluster: Cluster, absent: Pod | None) -> NodeSet:
    # One pod must match all the terms. A reserved replacement may yet land elsewhere, so it attracts nobody.
    anchors = occupied(cluster.pods, cluster, Query(terms, pod.namespace), absent)
    keyed = [cluster.nodes.by_key.get(term.topology_key, 0) for term in terms]
    if not any(anchors & nodes for nodes in keyed) and all_pick(terms, pod.namespace, pod, cluster.namespaces):
        # The first of a group that is drawn to its own kind may start in any domain.
        return beside(cluster, terms, cluster.nodes.all)
    return beside(cluster, terms, anchors)


def describe_affinity(terms: tuple[PodTerm, ...]) -> str:
    keys = " and ".join(dict.fromkeys(term.topology_key for term in terms))
    return f"pod with {' and '.join(dict.fromkeys(map(str, terms)))} in the same {keys}"


def unchecked_terms(pod: Pod) -> Iterator[str]:
    """The scheduler of 1.34 lets a selector that a namespace without labels would pass select every namespace."""
    placement = pod.shared.placement
    terms = placement.affinity_terms + placement.anti_affinity_terms
    for selector in dict.fromkeys(term.namespace_selector for term in terms):
        if selector and not selector.is_empty and selects(selector, {}):
            yield f'the namespaceSelector "{selector}", which Kubernetes versions read differently'


def affinity_exclusions(pod: Pod, cluster: Cluster, absent: Pod | None) -> Iterator[Exclusion]:
    nodes, placement = cluster.nodes, pod.shared.placement
    if terms := placement.affinity_terms:
        allowed = affinity_allows(pod, terms, cluster, absent)
        yield Exclusion(Rule.POD_AFFINITY, f"has no {describe_affinity(terms)}", nodes.all & ~allowed)
    for term in placement.anti_affinity_terms:
        taken = union(occupied(pods, cluster, Query((term,), pod.namespace), absent) for pods in _counted(cluster))
        message = f"has a {describe_affinity((term,))}"
        yield Exclusion(Rule.POD_ANTI_AFFINITY, message, nodes.widen(taken, term.topology_key))
    for pods in _counted(cluster):
        for held, holders in pods.terms_picking(pod):
            if not held.anti:
                continue
            presence = pods.presence_of_holders(held)
            others = len(holders) - (absent is not None and absent in presence.by_node.get(absent.node, ()))
            if others:
                key = held.term.topology_key
                first = next(holder for holder in holders if holder is not absent)
                who = f"{first} and {others - 1} more" if others > 1 else first
                message = f"is in the same {key} as a pod whose anti-affinity repels it ({who})"
                repelled = nodes.widen(_without(absent, presence, cluster), key)
                yield Exclusion(Rule.POD_ANTI_AFFINITY, message, repelled)


def repels_its_like(pod: Pod, cluster: Cluster) -> bool:
    """Whether a node takes at most one of its replicas."""
    terms = pod.shared.placement.anti_affinity_terms
    return bool(pod.shared.host_ports) or any(picks(term, pod.namespace, pod, cluster.namespaces) for term in terms)


def _counted(cluster: Cluster) -> tuple[PodIndex, ...]:
    return (cluster.pods, cluster.reserved) if cluster.reserved.count else (cluster.pods,)
