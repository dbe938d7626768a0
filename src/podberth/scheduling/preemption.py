"""Where the scheduler could make room for a pod that fits nowhere, by removing pods of a lower priority."""

from collections import Counter

from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.scheduling.affinity import pods_on
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, remaining
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_index import Query
from podberth.scheduling.room import lacks

_MENDED_BY_VICTIMS = (Rule.RESOURCES, Rule.HOST_PORTS, Rule.POD_ANTI_AFFINITY, Rule.TOPOLOGY_SPREAD)


def is_placeholder(pod: Pod) -> bool:
    """A pod of negative priority only keeps room free for others."""
    return pod.shared.priority < 0


def may_preempt(pod: Pod) -> bool:
    """Whether it outranks ordinary pods, and would use that."""
    return pod.shared.priority > 0 and not pod.shared.never_preempts


def node_of_placeholders(pod: Pod, cluster: Cluster, among: NodeSet) -> str | None:
    """One of these nodes on which the pod fits once the placeholders have gone."""
    among &= cluster.nodes.set_of(other.node for other in cluster.pods.placeholders)
    if pod.shared.never_preempts or not among:
        return None
    lasting = [each for each in check_fit(pod, cluster, among).exclusions if each.rule != Rule.RESOURCES]
    for node in cluster.nodes.names(remaining(among, lasting)):
        if _fits_without(
            pod, node, [other for other in _outranked(pod, node, cluster) if is_placeholder(other)], cluster
        ):
            return node
    return None


def possible_victim(pod: Pod, cluster: Cluster, may_reopen: NodeSet = 0) -> Pod | None:
    """A pod other than a placeholder that this one might preempt. In doubt, it names one.

    The nodes of `may_reopen` count although they refuse the pod now, unless they have room for it.
    """
    if not may_preempt(pod):
        return None
    nodes, exclusions = cluster.nodes, check_fit(pod, cluster).exclusions
    among = remaining(nodes.all, [each for each in exclusions if each.rule not in _MENDED_BY_VICTIMS])
    among |= may_reopen & ~nodes.set_of(node for node in nodes.names(may_reopen) if _has_room(pod, node, [], cluster))
    for term in pod.shared.placement.anti_affinity_terms:
        repelling = pods_on(cluster, Query((term,), pod.namespace), nodes.all, None)
        staying = nodes.set_of(other.node for other in repelling if other.shared.priority >= pod.shared.priority)
        among &= ~nodes.widen(staying, term.topology_key)
    for node in nodes.names(among):
        outranked = _outranked(pod, node, cluster)
        victim = next((other for other in outranked if not is_placeholder(other)), None)
        if victim and _fits_without(pod, node, outranked, cluster):
            return victim
    return None


def _outranked(pod: Pod, node: str, cluster: Cluster) -> list[Pod]:
    return [other for other in cluster.pods.on_node(node) if other.shared.priority < pod.shared.priority]


def _fits_without(pod: Pod, node: str, victims: list[Pod], cluster: Cluster) -> bool:
    return bool(victims) and _has_room(pod, node, victims, cluster)


def _has_room(pod: Pod, node: str, victims: list[Pod], cluster: Cluster) -> bool:
    room = Counter(cluster.room.left(node))
    for victim in victims:
        room.update(victim.shared.requests)
    return not any(lacks(room, *request) for request in pod.shared.requests.items())
