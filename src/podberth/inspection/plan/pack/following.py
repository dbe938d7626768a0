"""Whether the scheduler would follow a move's direction to one node.

A direction is only a preference. It is worth 200 points, and so is the spread of a workload's replicas, while an
emptier and more even node gains up to 150. A move that lands elsewhere is undone, so none is planned that could.
"""

import math
from collections import Counter

from podberth.inspection.plan.simulation.scoring import ZONE, Siblings
from podberth.model import names
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeIndex, NodeSet, by_weight
from podberth.scheduling.room import Room
from podberth.scheduling.spread import is_hard

ALWAYS_SCORED = 100
"""The scheduler stops looking once it has found enough nodes that fit, but never before it has so many."""

_DIRECTION, _SPREAD, _MOST_FOR_ROOM = 200, 200, 150
_DOUBT = 20  # For what is not modelled: images, pods without requests, and the pods that a Service adds to the spread.
_DEFAULT_SPREAD = ((names.HOSTNAME, 3), (ZONE, 5))


def scored_nodes(count: int) -> int:
    """How many of the nodes that fit the scheduler compares by default, in a cluster of so many."""
    return max(count * max(50 - count // 125, 5) // 100, ALWAYS_SCORED)


def most_drawing(pod: Pod, fitting: NodeSet, cluster: Cluster) -> NodeSet:
    """Those with the most pods nearby that must run beside such a pod. That too is worth 200 points."""
    nodes, holders = cluster.nodes, Counter[NodeSet]()
    for held, _ in cluster.pods.terms_picking(pod):
        for name, pods in () if held.anti else cluster.pods.presence_of_holders(held).by_node.items():
            holders[nodes.domain_of(name, held.term.topology_key) & fitting] += len(pods)
    by_count: dict[int, NodeSet] = {}
    for domain, count in holders.items():
        by_count[count] = by_count.get(count, 0) | domain
    tiers = by_weight(fitting, by_count.items())
    return tiers[max(tiers)]


def followed_to(pod: Pod, fitting: NodeSet, siblings: Siblings, room: Room, nodes: NodeIndex) -> NodeSet:
    """Those of the nodes that fit which would win with a direction's help."""
    constraints = pod.shared.placement.topology_spread_constraints
    soft = [(each.topology_key, each.max_skew) for each in constraints if not is_hard(each)]
    if constraints and not soft:
        return fitting
    crowding = dict.fromkeys(nodes.names(fitting), 0.0)
    for key, max_skew in soft or _DEFAULT_SPREAD:
        counts = siblings.beside(list(crowding), key)
        weight = math.log(2 + len({nodes.by_name[name].labels.get(key) for name in counts}))
        for name, count in counts.items():
            crowding[name] += count * weight + max_skew - 1
    most = round(max(crowding.values()))
    losses = {name: _SPREAD * round(value) / most if most else 0.0 for name, value in crowding.items()}
    if max(losses.values()) - min(losses.values()) + _MOST_FOR_ROOM + _DOUBT < _DIRECTION:
        return fitting
    scores = {name: _room_score(pod, name, room, nodes) - loss for name, loss in losses.items()}
    enough = max(scores.values()) + _DOUBT - _DIRECTION
    return nodes.set_of(name for name, score in scores.items() if score > enough)


def _room_score(pod: Pod, name: str, room: Room, nodes: NodeIndex) -> float:
    """LeastAllocated and BalancedAllocation together."""
    left, requests, total = room.left(name), pod.shared.requests, nodes.by_name[name].allocatable
    cpu = (left.get("cpu", 0) - requests.get("cpu", 0)) / (total.get("cpu") or 1)
    memory = (left.get("memory", 0) - requests.get("memory", 0)) / (total.get("memory") or 1)
    return 50 * (cpu + memory - abs(cpu - memory))
