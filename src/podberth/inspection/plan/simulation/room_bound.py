"""How much of the other new pods' requests it would take to fill nodes until one pod no longer fits on them.

Several resources are reduced to one number. Given a unit for each resource, a pod's size is its largest request and
a node's room is its smallest remainder. Pods that fill a node in any resource are then at least as large as its room.
Every choice of units gives a valid bound, so a few are tried.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.room import ATTACHMENTS

Requests = tuple[tuple[str, int], ...]
_Levels = list[tuple[float, NodeSet]]

_MAX_LEVELS = 32  # More kinds of room are rounded down to this many, so that no bound looks at each node.
_NEARLY = 0.9
_ROUNDING_ERROR = 1e-9


class Bound(NamedTuple):
    levels: _Levels  # The nodes by their room, the roomiest first.
    leftover: float  # The room that a node can have left, and yet be too full for the pod.
    others: float  # The size of all the other new pods that might go to these nodes.

    def cost_of_filling(self, nodes: NodeSet, spared: int = 0) -> float:
        """Without the `spared` most costly nodes."""
        cost = 0.0
        for room, level in self.levels:
            count = (nodes & level).bit_count()
            # A node that they cannot fill counts for just more than all that they have.
            cost += max(count - spared, 0) * min(max(room - self.leftover, 0), self.others + 1)
            spared = max(spared - count, 0)
        return cost

    def is_beyond_the_others(self, cost: float) -> bool:
        return cost > self.others * (1 + _ROUNDING_ERROR) + _ROUNDING_ERROR


class _Scale(NamedTuple):
    units: dict[str, int]
    grains: dict[str, int]  # Every request is a multiple of these, so room comes in such steps.
    levels: _Levels
    total: float


class Pools:
    """The demand on each set of nodes that some new pod is confined to."""

    def __init__(self, cluster: Cluster, demands: Iterable[tuple[NodeSet, Requests, int]]) -> None:
        self._cluster = cluster
        self._confined: dict[NodeSet, Counter[Requests]] = {}
        for pool, requests, count in demands:
            self._confined.setdefault(pool, Counter())[requests] += count
        self._demands: dict[NodeSet, tuple[Counter[Requests], int]] = {}
        self._scales: dict[tuple[NodeSet, tuple[str, ...]], list[_Scale]] = {}

    def bounds(self, pool: NodeSet, requests: Requests) -> Iterator[Bound]:
        """The cheapest to work out comes first: it takes at least one pod to fill a node."""
        demand, pods = self._demand_on(pool)
        yield Bound([(1.0, pool)], 0.0, pods - 1)
        key = pool, tuple(resource for resource, _ in requests)
        if key not in self._scales:
            self._scales[key] = list(self._measure(*key, demand))
        for scale in self._scales[key]:
            leftover = _size(((r, amount - scale.grains[r]) for r, amount in requests), scale.units)
            yield Bound(scale.levels, leftover, max(scale.total - _size(requests, scale.units), 0))

    def _demand_on(self, pool: NodeSet) -> tuple[Counter[Requests], int]:
        if pool not in self._demands:
            demand: Counter[Requests] = Counter()
            for other, confined in self._confined.items():
                if other & pool:
                    demand.update(confined)
            self._demands[pool] = demand, demand.total()
        return self._demands[pool]

    def _measure(self, pool: NodeSet, resources: tuple[str, ...], demand: Counter[Requests]) -> Iterator[_Scale]:
        wanted, grains = dict.fromkeys(resources, 0), dict.fromkeys(resources, 0)
        for requests, count in demand.items():
            for resource, amount in requests:
                if resource in wanted:
                    wanted[resource] += amount * count
                    grains[resource] = math.gcd(grains[resource], amount)
        # For each node, the resources that the new pods could use up there, and how much it has of them.
        scarce: dict[str, dict[str, int]] = {}
        offered: Counter[str] = Counter()
        for name in self._cluster.nodes.names(pool):
            left, scarce[name] = self._cluster.room.left(name), {}
            for resource, total in wanted.items():
                amount = max(left.get(resource, total if resource.startswith(ATTACHMENTS) else 0), 0)
                offered[resource] += amount
                if amount < total:
                    scarce[name][resource] = amount - amount % grains[resource]
        contested = {resource for amounts in scarce.values() for resource in amounts}
        for totals in (offered, wanted):
            units = {resource: max(totals[resource], 1) for resource in contested}
            rooms = {
                name: min((amount / units[resource] for resource, amount in amounts.items()), default=math.inf)
                for name, amounts in scarce.items()
            }
            total_size = math.fsum(_size(requests, units) * count for requests, count in demand.items())
            yield _Scale(units, grains, self._levels(rooms), total_size)

    def _levels(self, rooms: dict[str, float]) -> _Levels:
        rounded = _rounded_down(sorted(set(rooms.values()), reverse=True))
        levels: dict[float, NodeSet] = {}
        for name, room in rooms.items():
            levels[rounded[room]] = levels.get(rounded[room], 0) | self._cluster.nodes.bit(name)
        return sorted(levels.items(), reverse=True)


def _rounded_down(descending: list[float]) -> dict[float, float]:
    """Only rooms of nearly one size share a level, and then all the smallest, so that an empty node counts in full."""
    if len(descending) <= _MAX_LEVELS:
        return {room: room for room in descending}
    groups: list[list[float]] = []
    for room in descending:
        if not groups or (room < groups[-1][0] * _NEARLY and len(groups) < _MAX_LEVELS):
            groups.append([])
        groups[-1].append(room)
    return {room: group[-1] for group in groups for room in group}


def _size(requests: Iterable[tuple[str, int]], units: dict[str, int]) -> float:
    return max((amount / units[resource] for resource, amount in requests if resource in units), default=0.0)
