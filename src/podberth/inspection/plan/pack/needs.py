"""What the pods need of the nodes that stay, in sum. That gives the lower bound, and the sets of nodes worth trying.

A measure gives each pod and each node a size, such that pods which fit on a node together are no larger than it. CPU is
one. So is CPU in steps of 3 cores, by which a node of 8 has room for two large pods and not for 2.7. Any weighted sum
of measures is one too, and the largest nodes that add up to all the pods under it are a lower bound.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from operator import mul
from typing import NamedTuple

from podberth.decisions.steer.opt_in import has_key
from podberth.inspection.plan.pack.groups import Group, Groups
from podberth.model.objects import OwnerRef
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet, union
from podberth.scheduling.pod_terms import picks

Sizes = tuple[int, ...]  # One amount for each resource.
Shapes = Counter[tuple[NodeSet, Sizes]]  # How many pods have such sizes, and only such nodes to run on.

_NEARLY_EQUAL = math.log(1.005)  # Nodes of one type differ by a few pages of memory.
_MOST_POOLS, _MOST_STEPS, _MOST_MEASURES, _ROUNDS = 12, 12, 10, 120
_ROUNDING_ERROR = 1e-9
_SWAPS_TRIED = 8


class _Kind(NamedTuple):
    """Nodes that are alike."""

    names: list[str]
    nodes: NodeSet
    capacity: Sizes  # The most that any of them has.


class Needs:
    """Owns the needs of each part of the cluster. No pod can go from one part to another."""

    def __init__(self, groups: Groups, cluster: Cluster, *, keeps_domains: bool = False) -> None:
        """With `keeps_domains`, a pod that is spread over zones needs its present one. That is likely, but no proof."""
        nodes = cluster.nodes
        resources = sorted({resource for group in groups.all for resource in group.placed.shared.requests})
        taking = groups.open & union(group.suited for group in groups.all)
        capacities = {name: _capacity(name, resources, taking, groups, cluster) for name in nodes.by_name}
        shapes: Shapes = Counter()
        apart: dict[Hashable, NodeSet] = {}
        for group in groups.all:
            now, then = group.pods[0].shared.requests, group.placed.shared.requests
            sizes = tuple(min(now.get(resource, 0), then.get(resource, 0)) for resource in resources)
            hosts = nodes.set_of(pod.node for pod in group.pods)
            if keeps_domains and group.spread_key:
                for pod in group.pods:
                    domain = nodes.domain_of(pod.node, group.spread_key) or nodes.all
                    shapes[(group.suited | hosts) & domain, sizes] += 1
            else:
                shapes[group.suited | hosts, sizes] += len(group.pods)
            for cause in _one_to_a_node(group, cluster):
                apart[cause] = apart.get(cause, 0) | hosts
        self._pinned = nodes.set_of(groups.pins)
        self._parts = []
        for part, own in _parts(shapes).items():
            most_apart = max(((hosts & part).bit_count() for hosts in set(apart.values())), default=0)
            self._parts.append(_Part(own, most_apart, {n: capacities[n] for n in nodes.names(part)}, groups, cluster))
        self._nodes = nodes
        self.lower_bound = len(groups.pins) + sum(part.lower_bound for part in self._parts)

    def cover(self, merit: Mapping[str, float], margin: float, *, any_size: bool) -> NodeSet:
        """Few nodes that have enough, and a `margin` on top. Of like nodes, or of `any_size`, those of most merit."""
        chosen = (name for part in self._parts for name in part.cover(merit, 1 + margin, any_size))
        return self._pinned | self._nodes.set_of(chosen)

    def without(self, kept: NodeSet, merit: Mapping[str, float], count: int) -> NodeSet:
        """Drops up to so many nodes of little merit, as long as the others have enough."""
        names = set(self._nodes.names(kept & ~self._pinned))
        spare = sorted((name for part in self._parts for name in part.spare(names, merit)), key=merit.__getitem__)
        return kept & ~self._nodes.set_of(spare[:count])


class _Part:
    """Owns the share of the pods' needs that each kind of node meets, beyond what the pinned nodes do."""

    def __init__(
        self, shapes: Shapes, most_apart: int, capacities: dict[str, Sizes], groups: Groups, cluster: Cluster
    ) -> None:
        by_pool: Counter[NodeSet] = Counter()
        for (pool, _), count in shapes.items():
            by_pool[pool] += count
        whole = cluster.nodes.set_of(capacities)
        pools = list(dict.fromkeys([whole, *(pool for pool, _ in by_pool.most_common(_MOST_POOLS))]))
        kinds = _kinds(capacities, [*pools, cluster.nodes.set_of(groups.pins)], cluster)
        is_free = [kind.names[0] not in groups.pins for kind in kinds]
        self._kinds = [kind for kind, free in zip(kinds, is_free, strict=True) if free]
        self._counts = [len(kind.names) for kind in self._kinds]
        alone: dict[tuple[float, ...], float] = {}  # The bound that each measure gives by itself.
        best: dict[Hashable, tuple[float, ...]] = {}  # For each pool and resource.
        for subject, need, sizes in (*_measures(shapes, pools, kinds), (None, most_apart, [1] * len(kinds))):
            rows = list(zip(kinds, sizes, is_free, strict=True))
            if (rest := need - sum(size * len(kind.names) for kind, size, free in rows if not free)) > 0:
                measure = tuple(min(size / rest, 1.0) for _, size, free in rows if free)
                alone[measure] = sum(self._fewest(measure))
                best[subject] = max(best.get(subject, measure), measure, key=alone.__getitem__)
        strongest = sorted(alone, key=lambda measure: -alone[measure])[:_MOST_MEASURES]
        measures = list(dict.fromkeys([*strongest, *best.values()]))
        self._shares = list(zip(*measures, strict=True))  # For each kind, its share of each measure.
        self._share_of = {
            name: each for kind, each in zip(self._kinds, self._shares, strict=False) for name in kind.names
        }
        self._mix = [0.0] * len(self._kinds)  # How many of each kind meet all needs, if nodes could be split.
        needed = max([*alone.values(), *self._weigh(measures)], default=0.0)
        self.lower_bound = math.ceil(needed - _ROUNDING_ERROR * (1 + needed))

    def cover(self, merit: Mapping[str, float], goal: float, any_size: bool) -> list[str]:
        if not self._shares:
            return []
        waiting = [sorted(kind.names, key=merit.__getitem__) for kind in self._kinds]
        chosen = [names.pop() for names, mix in zip(waiting, self._mix, strict=True) for _ in range(int(mix))]
        lack = self._lack(chosen, goal)
        while max(lack) > _ROUNDING_ERROR:
            left = [(names, shares) for names, shares in zip(waiting, self._shares, strict=True) if names]
            gains = [(_gain(shares, lack), merit[names[-1]], number) for number, (names, shares) in enumerate(left)]
            if not gains or not max(gains)[0]:
                break
            names, shares = left[max(gains)[2]]
            chosen.append(names.pop())
            lack = [each - share for each, share in zip(lack, shares, strict=True)]
        spare = set(self.spare(set(chosen), merit, goal))
        chosen = sorted((name for name in chosen if name not in spare), key=merit.__getitem__)
        return self._swapped(chosen, merit, goal) if any_size else chosen

    def spare(self, kept: set[str], merit: Mapping[str, float], goal: float = 1.0) -> Iterator[str]:
        own = sorted((name for kind in self._kinds for name in kind.names if name in kept), key=merit.__getitem__)
        if not self._shares:
            yield from own
            return
        lack = self._lack(own, goal)
        for name in own:
            if max(then := [a + b for a, b in zip(lack, self._share_of[name], strict=True)]) <= _ROUNDING_ERROR:
                lack = then
                yield name

    def _swapped(self, chosen: list[str], merit: Mapping[str, float], goal: float) -> list[str]:
        lack, taken, present = self._lack(chosen, goal), [], set(chosen)
        for name in sorted((name for name in self._share_of if name not in present), key=lambda name: -merit[name]):
            for other in (other for other in chosen[:_SWAPS_TRIED] if merit[other] < merit[name]):
                then = [a + b - c for a, b, c in zip(lack, self._share_of[other], self._share_of[name], strict=True)]
                if max(then) <= _ROUNDING_ERROR:
                    chosen.remove(other)
                    taken.append(name)
                    lack = then
                    break
        return chosen + taken

    def _lack(self, names: list[str], goal: float) -> list[float]:
        nothing = [0.0] * len(self._shares[0])
        return [goal - math.fsum(column) for column in zip(nothing, *map(self._share_of.get, names), strict=True)]

    def _fewest(self, shares: tuple[float, ...] | list[float]) -> list[float]:
        """How many of each kind add up to the whole, the largest first. The last may be a fraction of a node."""
        taken, rest = [0.0] * len(shares), 1.0
        for number in sorted(range(len(shares)), key=shares.__getitem__, reverse=True):
            if rest <= _ROUNDING_ERROR or not shares[number]:
                break
            taken[number] = min(self._counts[number], rest / shares[number])
            rest -= taken[number] * shares[number]
        return taken

    def _weigh(self, measures: list[tuple[float, ...]]) -> Iterator[float]:
        """A bound for each round. Each gives more weight to the measures that the last one's nodes fell short of."""
        weights = [1.0] * len(measures)
        rounds = 0 if not measures else 1 if len(self._kinds) == 1 else _ROUNDS
        for number in range(rounds):
            total = sum(weights)
            weights = [weight / total for weight in weights]
            taken = self._fewest([sum(map(mul, weights, shares)) for shares in self._shares])
            yield sum(taken)
            if number >= rounds // 2:
                self._mix = [a + b / (rounds - rounds // 2) for a, b in zip(self._mix, taken, strict=True)]
            pace = 8 / math.sqrt(number + 4)
            for place, measure in enumerate(measures):
                weights[place] *= math.exp(pace * max(1 - sum(map(mul, measure, taken)), -0.25))


def _gain(shares: tuple[float, ...], lack: list[float]) -> float:
    return round(sum(min(share, each) * each for share, each in zip(shares, lack, strict=True) if each > 0), 15)


def _capacity(name: str, resources: list[str], taking: NodeSet, groups: Groups, cluster: Cluster) -> Sizes:
    """For the pods that could move. A node can keep its own, even if it is overcommitted or `taking` no others."""
    held, room = Counter[str](), dict(cluster.room.left(name))
    for pod in cluster.pods.on_node(name):
        if pod in groups.of:
            for resource, amount in pod.shared.requests.items():
                held[resource] += amount
        elif pod.terminating or (pod.shared.is_daemon and _is_steered(pod.namespace, pod.shared.controller, cluster)):
            room.update((resource, room[resource] + amount) for resource, amount in pod.shared.requests.items())
    is_open = taking & cluster.nodes.bit(name)
    return tuple(held[resource] + (max(room.get(resource, 0), 0) if is_open else 0) for resource in resources)


def _is_steered(namespace: str, controller: OwnerRef | None, cluster: Cluster) -> bool:
    daemon_set = cluster.daemon_sets.get((namespace, controller.name)) if controller else None
    return daemon_set is not None and has_key(daemon_set)


def _one_to_a_node(group: Group, cluster: Cluster) -> Iterator[Hashable]:
    """Of the pods that share such a cause, none moves to a node that has another."""
    for term in group.placed.shared.placement.anti_affinity_terms:
        is_everywhere = not group.suited & ~cluster.nodes.by_key.get(term.topology_key, 0)
        pods = group.placed, group.pods[0]
        if is_everywhere and all(picks(term, pod.namespace, pod, cluster.namespaces) for pod in pods):
            yield group.placed.namespace, term
    yield from (port for port in group.placed.shared.host_ports if port in group.pods[0].shared.host_ports)


def _parts(shapes: Shapes) -> dict[NodeSet, Shapes]:
    pools = dict.fromkeys(pool for pool, _ in shapes)
    parts: list[NodeSet] = []
    for pool in pools:
        parts = [*(part for part in parts if not part & pool), pool | sum(part for part in parts if part & pool)]
    part_of = {pool: next(part for part in parts if part & pool) for pool in pools}
    by_part: dict[NodeSet, Shapes] = {part: Counter() for part in parts}
    for shape, count in shapes.items():
        by_part[part_of[shape[0]]][shape] = count
    return by_part


def _kinds(capacities: dict[str, Sizes], pools: list[NodeSet], cluster: Cluster) -> list[_Kind]:
    alike: dict[Hashable, list[str]] = {}
    for name, capacity in capacities.items():
        bit, rounded = cluster.nodes.bit(name), (round(math.log1p(amount) / _NEARLY_EQUAL) for amount in capacity)
        alike.setdefault((*rounded, *(bool(pool & bit) for pool in pools)), []).append(name)
    return [
        _Kind(
            names, cluster.nodes.set_of(names), tuple(map(max, zip(*map(capacities.__getitem__, names), strict=True)))
        )
        for names in alike.values()
    ]


def _measures(shapes: Shapes, pools: list[NodeSet], kinds: list[_Kind]) -> Iterator[tuple[Hashable, int, list[int]]]:
    """Each as what it measures, the size of all pods together, and that of each kind of node."""
    for pool in pools:
        confined = [(sizes, count) for (own, sizes), count in shapes.items() if not own & ~pool]
        for resource in range(len(confined[0][0])):
            pods: Counter[int] = Counter()
            for sizes, count in confined:
                pods[sizes[resource]] += count
            capacities = [kind.capacity[resource] if kind.nodes & pool else 0 for kind in kinds]
            offered: Counter[int] = Counter()
            for kind, capacity in zip(kinds, capacities, strict=True):
                offered[capacity] += capacity * len(kind.names)
            for size_of in (int, *_steps(pods, [capacity for capacity, _ in offered.most_common(2) if capacity])):
                need = sum(size_of(size) * count for size, count in pods.items())
                yield (pool, resource), need, [*map(size_of, capacities)]


def _steps(pods: Counter[int], capacities: list[int]) -> Iterator[Callable[[int], int]]:
    weightiest = sorted((size for size in pods if size), key=lambda size: -size * pods[size])[:_MOST_STEPS]
    for capacity in capacities:
        fractions = (capacity // parts + 1 for parts in range(2, 6))
        for step in dict.fromkeys((*weightiest, *(capacity - size + 1 for size in weightiest), *fractions)):
            if step > 0 and capacity % step:
                yield partial(_in_steps, step, capacity % step)


def _in_steps(step: int, waste: int, size: int) -> int:
    """Mixed-integer rounding: what goes beyond whole steps counts only as far as it exceeds a node's own remainder."""
    return size // step * (step - waste) + max(size % step - waste, 0)
