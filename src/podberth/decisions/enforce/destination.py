"""Where a pod's replacement could run, once the old pod has gone."""

from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.replacement import Placed, placed_afresh, possible_pools, predicted
from podberth.decisions.matching import Matched
from podberth.model import names
from podberth.model.messages import Exclusion, Rule
from podberth.model.objects import Pod, one_of_each
from podberth.scheduling.affinity import beside, pods_on
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, find_node, remaining, summarise, taint_exclusions
from podberth.scheduling.node_index import NodeIndex, NodeSet
from podberth.scheduling.pod_index import Query
from podberth.scheduling.preemption import is_placeholder, node_of_placeholders
from podberth.scheduling.quota import admission_objection
from podberth.scheduling.volumes import attach_exclusions


class Destination(NamedTuple):
    why: str
    replacement: Pod | None = None  # On a node that it fits. None if there is no room.
    unbound: Pod | None = None  # The replacement, unless it could not even be created.
    nodes: NodeSet = 0  # The nodes that were looked at.
    displaces_placeholders: bool = False


def find_room(pod: Pod, matched: Matched, cluster: Cluster, wanted: NodeSet | None = None) -> Destination:
    """In the first of its pools that has any. Failing that, the answer is for the pool that should grow."""
    submitted, matched = predicted(pod, matched, cluster)
    full = []
    for pool in possible_pools(pod, matched.placing, cluster):
        room = _room_for(pod, submitted, placed_afresh(submitted, matched.placing, cluster, pool), cluster, wanted)
        if room.replacement:
            return room
        full.append(room)
    return full[-1 if pod.node and wanted is None else 0]


def _room_for(pod: Pod, submitted: Pod, placed: Placed, cluster: Cluster, wanted: NodeSet | None) -> Destination:
    nodes = cluster.nodes
    if placed.waits_for:
        return Destination(f"its replacement would have to wait: {placed.waits_for}")
    if objection := admission_objection(placed.pod, cluster, pod):
        return Destination(f"its replacement could not be created: {objection}")
    replacement = replace(placed.pod, node="")
    others = (nodes.all if wanted is None else wanted) & ~nodes.bit(pod.node)
    # The scheduler might try these nodes, but the pod would not start there, or should not.
    futile = [*attach_exclusions(replacement, cluster), Exclusion(Rule.UNSCHEDULABLE, "is not ready", nodes.unready)]
    futile.append(Exclusion(Rule.UNSCHEDULABLE, "is cordoned or marked for removal", being_emptied(nodes)))
    if submitted.node:
        elsewhere = nodes.all & ~nodes.bit(submitted.node)
        futile.append(Exclusion(Rule.NODE_NAME, f"is not {submitted.node}, the nodeName of its template", elsewhere))
    node, exclusions = find_node(replacement, cluster, remaining(others, futile))
    if node and _drawn_by_terminating_pods(replacement, cluster, nodes.bit(node), pod):
        doomed = _drawn_by_terminating_pods(replacement, cluster, others, pod)
        futile.append(Exclusion(Rule.POD_AFFINITY, "has only terminating pods to run beside", doomed))
        node, exclusions = find_node(replacement, cluster, remaining(others, futile))
    usable = remaining(others, futile)
    if node:
        return Destination(f"its replacement fits on {node}", replace(replacement, node=node), replacement, usable)
    # The scheduler preempts only for a pod that fits nowhere, and then wherever it likes.
    node = node_of_placeholders(replacement, cluster, usable) if wanted is None else None
    if node and not find_node(replacement, cluster, nodes.all)[0]:
        why = f"its replacement fits on {node} in the place of a placeholder"
        return Destination(why, replace(replacement, node=node), replacement, usable, displaces_placeholders=True)
    among = "" if wanted is None else " that it should go to"
    why = (
        f"no other node fits ({summarise(exclusions + futile, others)})" if others else f"there is no other node{among}"
    )
    return Destination(why, unbound=None if submitted.node else replacement, nodes=usable)


def destinations(pod: Pod, cluster: Cluster) -> NodeSet:
    """The nodes that suit the pod, room aside. Someone wants a node with a PreferNoSchedule taint empty."""
    placement, nodes = pod.shared.placement, cluster.nodes
    shunned = nodes.unready | being_emptied(nodes) | nodes.untolerated(placement.tolerations, ("PreferNoSchedule",))
    return remaining(nodes.selected_by(placement) & ~shunned, list(taint_exclusions(placement, nodes)))


def being_emptied(nodes: NodeIndex) -> NodeSet:
    return nodes.cordoned | nodes.tainted_with(names.REMOVAL_TAINTS)


def is_contested(node: str, cluster: Cluster) -> bool:
    """Whether a pod that is waiting for the scheduler fits on this node."""
    unsettled = (pod for namespace in cluster.pods.namespaces() for pod in cluster.pods.unsettled(namespace))
    waiting = (pod for pod in unsettled if not (pod.node or pod.gates or pod.terminating or is_placeholder(pod)))
    return any(check_fit(pod, cluster, cluster.nodes.bit(node)).nodes for pod in one_of_each(waiting))


def _drawn_by_terminating_pods(replacement: Pod, cluster: Cluster, among: NodeSet, absent: Pod) -> NodeSet:
    """Those of these nodes where its pod affinity is met by terminating pods alone. The scheduler counts them."""
    terms = replacement.shared.placement.affinity_terms
    if not terms:
        return 0
    query, nodes, nearby = Query(terms, replacement.namespace), cluster.nodes, 0
    for term in terms:
        nearby |= nodes.widen(among, term.topology_key)
    anchors = list(pods_on(cluster, query, nearby, absent))
    staying = nodes.set_of(anchor.node for anchor in anchors if not anchor.terminating)
    drawn = beside(cluster, terms, nodes.set_of(anchor.node for anchor in anchors))
    return among & drawn & ~beside(cluster, terms, staying)
