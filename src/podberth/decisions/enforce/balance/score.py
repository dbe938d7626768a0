"""A workload's score, and how each possible move would change it. A move must lower the score, so moves end."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from podberth.decisions.enforce.balance.goals import goals_of, merged_constraints
from podberth.decisions.enforce.balance.tally import Part, SettledPods, Tally
from podberth.decisions.enforce.destination import destinations
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet, by_weight
from podberth.scheduling.selectors import selects
from podberth.scheduling.spread import counting_nodes

AGE = attrgetter("created", "name")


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

    def plus(self, part: Part, amount: int) -> "Score":
        return Score(*(value + amount * (position == part) for position, value in enumerate(self)))


class Option(NamedTuple):
    """Nodes that are equally good for one pod to move to. Options sort best first."""

    change: Score
    crowding: int  # Breaks ties: going from the fullest domain to the emptiest takes the fewest moves.
    nodes: NodeSet

    @property
    def rank(self) -> tuple[Score, int]:
        return self.change, self.crowding


class Layout:
    """Where a workload's pods are, by the rules of `model`, a pod as its controller would get it admitted today.

    Moves that are under way count as done, except that of the pod `but`, which is being judged. Under pools,
    each has a layout of its own, since the scheduler spreads a pod only over the nodes that it selects.
    """

    def __init__(self, model: Pod, cluster: Cluster, but: Pod | None = None, *, duplicates: bool = False) -> None:
        self.model, self.cluster, self.goals = model, cluster, goals_of(model, cluster)
        self._settled = settled = SettledPods(model, cluster, but)
        self.spread = [settled.own_tally(each) for each in self.goals.spread]
        self.apart = [
            Tally(Part.PREFERENCES, settled.replicas_by(key, cluster.nodes.all), 1, True, weight)
            for key, weight in self.goals.apart
        ]
        is_unconstrained = duplicates and not model.shared.placement.topology_spread_constraints
        self.duplicates = list(self._duplicates(but)) if is_unconstrained else []

    @cached_property
    def pods(self) -> list[Pod]:
        nodes, replicas = self.cluster.nodes, self._settled.replicas
        if not self.model.shared.annotations.pool:
            return replicas
        pool = nodes.selected_by(self.model.shared.placement)
        return [pod for pod in replicas if nodes.bit(pod.node) & pool]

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

    @cached_property
    def by_position(self) -> dict[Hashable, list[Pod]]:
        """The pods in groups that have equally good moves, each with its oldest first."""
        groups: dict[Hashable, list[Pod]] = {}
        nodes = dict.fromkeys(map(attrgetter("node"), self.pods))
        by_node = {node: groups.setdefault(self._position(node), []) for node in nodes}
        for pod in sorted(self.pods, key=AGE):
            by_node[pod.node].append(pod)
        return groups

    def after_move_of(self, pod: Pod) -> "Layout":
        """The layout as it is now, for one who will not move the replacement too. This one is of no use afterwards."""
        later = Layout(self.model, self.cluster)
        # Where a domain is one node, a position is its number of pods, which the move has changed.
        if "by_position" in vars(self) and not any(self.cluster.nodes.is_unique(t.counts.key) for t in self._tallies):
            later.by_position = self.by_position
            if pod in (group := later.by_position.get(self._position(pod.node), [])):
                group.remove(pod)
        return later

    def _position(self, node: str) -> Hashable:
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

    def _duplicates(self, but: Pod | None) -> Iterator[Tally]:
        """Zones count only if every node has one, or pods could go back and forth between a zone and none."""
        nodes = self.cluster.nodes
        counting = destinations(self.model, self.cluster) | nodes.set_of(pod.node for pod in (*self.pods, but) if pod)
        for part, key in ((Part.ZONES, names.ZONE), (Part.HOSTS, names.HOSTNAME)):
            if not counting & ~nodes.by_key.get(key, 0):
                yield Tally(part, self._settled.replicas_by(key, counting), 1, False)

    def _constraints_of_others(self) -> Iterator[Tally]:
        """Workloads that count each other's pods could undo each other's moves for ever."""
        model, nodes = self.model, self.cluster.nodes
        seen = {(each, counting_nodes(each, model.shared.placement, nodes)) for each in self.goals.spread}
        to_follow, visited = list(self.goals.spread), {_group_of(model)}
        while to_follow:
            for other in self._settled.strangers(to_follow.pop().label_selector):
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
                            yield self._settled.tally(constraint, other, Part.NONE)


def _group_of(pod: Pod) -> Hashable:
    return pod.shared.controller, pod.shared.annotations.pool


_NEVER_WORSE = (Part.HARD, Part.NONE)
