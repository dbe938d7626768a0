"""A workload's score, and how each possible move would change it. A move must lower the score, so moves end."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from podberth.decisions.enforce.balance.goals import goals_of, merged_constraints
from podberth.decisions.enforce.destination import destinations
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.rules import Spread
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.domain_counts import DomainCounts
from podberth.scheduling.node_index import NodeIndex, NodeSet, by_weight
from podberth.scheduling.selectors import selects
from podberth.scheduling.spread import counting_nodes, is_hard, lacks_domains

_MAX_EMPTY_DOMAINS = 12


class Score(NamedTuple):
    """Compared in order, and lower is better."""

    hard: int = 0
    soft: int = 0
    preferences: int = 0
    zones: int = 0  # These two count duplicates.
    hosts: int = 0

    @property
    def of_own_rules(self) -> tuple[int, ...]:
        return self[: Part.ZONES]

    def plus(self, part: "Part", amount: int) -> "Score":
        return Score(*(value + amount * (position == part) for position, value in enumerate(self)))


class Part(IntEnum):
    HARD = 0
    SOFT = 1
    PREFERENCES = 2
    ZONES = 3
    HOSTS = 4
    NONE = 5  # Another workload's constraint, which a move must merely not make worse.


class Tally(NamedTuple):
    """The pods in each domain, for a spread constraint or for an anti-affinity, which allows one in each."""

    part: Part
    counts: DomainCounts
    max_skew: int
    from_zero: bool
    weight: int = 1

    @property
    def skew(self) -> int:
        levels = self.counts.histogram
        return max(levels, default=0) - (0 if self.from_zero else min(levels, default=0))

    @property
    def excess(self) -> int:
        """By how much each pair of domains is beyond `maxSkew`, in all.

        Skew itself would not do: from 3/3/0/0 no single move lowers it.
        """
        levels = self.counts.histogram
        floors = {0: 1} if self.from_zero else levels
        return sum(
            highs * lows * max(high - low - self.max_skew, 0)
            for high, highs in levels.items()
            for low, lows in floors.items()
        )

    def level(self, node: str) -> int | None:
        """How many pods the node's domain holds. None if a pod on this node is not counted."""
        domain = self.counts.domain_of(node)
        return None if domain is None else self.counts.by_domain.get(domain, 0)

    def named_domains(self, nodes: NodeIndex) -> dict[str, int]:
        """The pods in each domain, in name order. Of many empty domains, only the first few."""
        counts = self.counts
        domains = nodes.domains(counts.key).items()
        empty = (name for name, members in domains if members & counts.counting and name not in counts.by_domain)
        return dict(sorted((counts.by_domain | dict.fromkeys(islice(empty, _MAX_EMPTY_DOMAINS), 0)).items()))

    def cost(self, level: int | None) -> int:
        """What one more pod in a domain of this level adds to the excess."""
        if level is None:
            return 0
        if self.from_zero:
            return int(level >= self.max_skew)
        return sum(
            domains * ((level - other >= self.max_skew) - (other - level > self.max_skew))
            for other, domains in self.counts.histogram.items()
        )

    def changes(self, origin: str) -> Iterator[tuple[int, int, NodeSet]]:
        """For a pod that is taken off `origin`: each change in excess and in level, with the nodes that give it."""
        before, counting = self.level(origin), self.counts.counting
        saved = self.cost(before)
        for level, nodes in self.counts.levels.items():
            yield self.cost(level) - saved, level - (before or 0), nodes & counting
        # Hiding a pod on a node that its own constraint does not count would mend nothing.
        if before is None or self.part not in (Part.HARD, Part.SOFT):
            yield -saved, 0, ~counting


class Option(NamedTuple):
    """Nodes that are equally good for one pod to move to. Options sort best first."""

    change: Score
    crowding: int  # Breaks ties: going from the fullest domain to the emptiest takes the fewest moves.
    nodes: NodeSet


class Layout:
    """Where a workload's pods are, by the rules of `model`, a pod as its controller would get it admitted today.

    Moves that are under way count as done, except that of the pod `but`, which is being judged. Under pools,
    each has a layout of its own, since the scheduler spreads a pod only over the nodes that it selects.
    """

    def __init__(self, model: Pod, cluster: Cluster, but: Pod | None = None, *, duplicates: bool = False) -> None:
        self.model, self.cluster, self.goals = model, cluster, goals_of(model, cluster)
        controller = model.shared.controller
        siblings = cluster.pods.controlled_by(model.namespace, controller.uid) if controller else ()
        self._expected = {pod.uid: pod for pod in cluster.reserved.in_namespace(model.namespace)}
        self._expected.pop(but.uid if but else "", None)
        self.pods = [pod for pod in siblings if self._stays(pod) and cluster.nodes.bit(pod.node)]
        replicas = self.pods + [pod for pod in self._expected.values() if pod.shared.controller == controller]
        self.spread = [
            self._tally(each, model, Part.HARD if is_hard(each) else Part.SOFT) for each in self.goals.spread
        ]
        self.apart = [
            Tally(Part.PREFERENCES, self._counted(replicas, key, cluster.nodes.all), 1, True, weight)
            for key, weight in self.goals.apart
        ]
        if model.shared.annotations.pool:
            pool = cluster.nodes.selected_by(model.shared.placement)
            self.pods = [pod for pod in self.pods if cluster.nodes.bit(pod.node) & pool]
        is_unconstrained = duplicates and not model.shared.placement.topology_spread_constraints
        self.duplicates = list(self._duplicates(replicas, but)) if is_unconstrained else []

    @property
    def score(self) -> Score:
        unmet = sum(self.unmet_weight(pod.node) for pod in self.pods) if any(self._by_unmet_weight) else 0
        score = Score(preferences=unmet)
        for tally in self.spread + self.apart + self.duplicates:
            score = score.plus(tally.part, tally.weight * tally.excess)
        return score

    def unmet_weight(self, node: str) -> int:
        """Of the preferred node affinity."""
        bit = self.cluster.nodes.bit(node)
        for weight, nodes in self._by_unmet_weight.items():
            if nodes & bit:
                return weight
        return 0

    def add(self, node: str, pods: int = 1) -> None:
        """Count a pod of the workload as if it were on this node. A negative number takes pods away."""
        for tally in self._tallies:
            tally.counts.add(node, pods)

    def position(self, node: str) -> Hashable:
        """Pods on nodes with the same position have equally good moves."""
        return self.unmet_weight(node), *[place(node) for place in self._places]

    def options(self, origin: str, among: NodeSet) -> list[Option]:
        """The moves of a pod from this node that make no DoNotSchedule constraint worse, nor another workload's."""
        self.add(origin, -1)
        unmet = self.unmet_weight(origin)
        options = [
            Option(Score(preferences=weight - unmet), 0, nodes & among)
            for weight, nodes in self._by_unmet_weight.items()
        ]
        for tally in self._tallies:
            changes = [each for each in tally.changes(origin) if each[0] <= 0 or tally.part not in _NEVER_WORSE]
            merged: dict[tuple[Score, int], NodeSet] = {}
            for option in options:
                for excess, crowding, nodes in changes:
                    if both := option.nodes & nodes:
                        crowding = option.crowding + crowding * (tally.part not in (Part.PREFERENCES, Part.NONE))
                        rank = (option.change.plus(tally.part, tally.weight * excess), crowding)
                        merged[rank] = merged.get(rank, 0) | both
            options = [Option(*rank, nodes) for rank, nodes in merged.items()]
        self.add(origin)
        return sorted(option for option in options if option.nodes)

    @cached_property
    def _tallies(self) -> list[Tally]:
        return [*self.spread, *self.apart, *self.duplicates, *self._constraints_of_others()]

    @cached_property
    def _places(self) -> list[Callable[[str], Hashable]]:
        unique = self.cluster.nodes.is_unique
        return [tally.level if unique(tally.counts.key) else tally.counts.domain_of for tally in self._tallies]

    @cached_property
    def _by_unmet_weight(self) -> dict[int, NodeSet]:
        nodes = self.cluster.nodes
        return by_weight(nodes.all, ((term.weight, ~nodes.with_terms((term.preference,))) for term in self.goals.nodes))

    def _duplicates(self, replicas: list[Pod], but: Pod | None) -> Iterator[Tally]:
        """Zones count only if every node has one, or pods could go back and forth between a zone and none."""
        nodes = self.cluster.nodes
        counting = destinations(self.model, self.cluster) | nodes.set_of(pod.node for pod in (*self.pods, but) if pod)
        for part, key in ((Part.ZONES, names.ZONE), (Part.HOSTS, names.HOSTNAME)):
            if not counting & ~nodes.by_key.get(key, 0):
                yield Tally(part, self._counted(replicas, key, counting), 1, False)

    def _constraints_of_others(self) -> Iterator[Tally]:
        """Workloads that count each other's pods could undo each other's moves for ever."""
        model, nodes = self.model, self.cluster.nodes
        seen = {(each, counting_nodes(each, model.shared.placement, nodes)) for each in self.goals.spread}
        to_follow, visited = list(self.goals.spread), {_group_of(model)}
        while to_follow:
            for other in self.cluster.pods.select(model.namespace, to_follow.pop().label_selector):
                if _group_of(other) in visited or not other.occupies or other.terminating or is_handed_over(other):
                    continue
                visited.add(_group_of(other))
                for constraint in merged_constraints(other):
                    if (
                        identity := (constraint, counting_nodes(constraint, other.shared.placement, nodes))
                    ) not in seen:
                        seen.add(identity)
                        to_follow.append(constraint)
                        if selects(constraint.label_selector, model.labels):
                            yield self._tally(constraint, other, Part.NONE)

    def _tally(self, constraint: Spread, holder: Pod, part: Part) -> Tally:
        cluster, namespace, selector = self.cluster, self.model.namespace, constraint.label_selector
        pods = [pod for pod in cluster.reserved.select(namespace, selector) if pod.uid in self._expected]
        pods += filter(self._stays, cluster.pods.select(namespace, selector))
        counting = counting_nodes(constraint, holder.shared.placement, cluster.nodes)
        counts = self._counted(pods, constraint.topology_key, counting)
        return Tally(part, counts, max(constraint.max_skew, 1), lacks_domains(constraint, counts))

    def _stays(self, pod: Pod) -> bool:
        return pod.occupies and not (pod.terminating or is_handed_over(pod) or pod.uid in self._expected)

    def _counted(self, pods: Iterable[Pod], key: str, counting: NodeSet) -> DomainCounts:
        counts = DomainCounts(self.cluster.nodes, key, counting)
        by_domain: dict[str | None, list[str]] = {}
        for pod in pods:
            by_domain.setdefault(counts.domain_of(pod.node), []).append(pod.node)
        for nodes in by_domain.values():
            counts.add(nodes[0], len(nodes))
        return counts


def _group_of(pod: Pod) -> Hashable:
    return pod.shared.controller, pod.shared.annotations.pool


_NEVER_WORSE = (Part.HARD, Part.NONE)
