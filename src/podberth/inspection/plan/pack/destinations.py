"""The nodes that are worth comparing for one move: a fair sample of those that the scheduler can be directed to."""

from collections.abc import Iterable, Iterator
from itertools import islice

from podberth.inspection.plan.pack.following import ALWAYS_SCORED, followed_to, most_drawing
from podberth.inspection.plan.pack.groups import Group
from podberth.inspection.plan.simulation.scoring import Siblings, preference_tiers
from podberth.inspection.plan.simulation.world import World
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.room import Room

_FEWEST_COMPARED, _MOST_COMPARED, _COMPARISONS = 8, 40, 400_000  # Nodes for one move, and for all together.
_SCORES_PER_MOVE = 10  # So many cost as much as a move.
_GOLDEN_RATIO = 1.618034


class Destinations:
    """Owns where the replicas of each workload are, as the moves so far have left them."""

    def __init__(self, world: World, moves: int, *, spreads: bool) -> None:
        """If it `spreads`, a node without a sibling comes before a better fit."""
        self._world, self._nodes, self._spreads = world, world.cluster.nodes, spreads
        self._compared = min(max(_COMPARISONS // (moves + 1), _FEWEST_COMPARED), _MOST_COMPARED)
        self._siblings: dict[WorkloadKey, Siblings | None] = {}
        self.work = 0

    def among(self, allowed: NodeSet, fitting: NodeSet, group: Group, room: Room) -> Iterable[str]:
        """The scheduler has all `fitting` nodes to choose from, and the plan only those that are `allowed` too."""
        self.work += 1
        allowed, pod, cluster = allowed & fitting, group.placed, self._world.cluster
        siblings = self._siblings_of(group)
        if allowed and fitting & (fitting - 1):
            # A pod's own wishes can outweigh a direction, and its policy may enforce them.
            allowed &= preference_tiers(pod, fitting, cluster)[0]
            if group.is_followed:
                allowed &= most_drawing(pod, fitting, cluster)
            if siblings and allowed:
                allowed = self._by_spread(allowed, fitting, group, siblings, room)
        return islice(self.in_turn(allowed), self._compared)

    def in_turn(self, nodes: NodeSet) -> Iterator[str]:
        """From another node each time."""
        start = int(self.work * _GOLDEN_RATIO % 1 * len(self._nodes))
        yield from self._nodes.names(nodes & (1 << start) - 1)
        yield from self._nodes.names(nodes >> start << start)

    def count_move(self, group: Group, origin: str, destination: str) -> None:
        if siblings := self._siblings_of(group):
            siblings.count(origin, -1)
            siblings.count(destination, 1)

    def _by_spread(self, allowed: NodeSet, fitting: NodeSet, group: Group, siblings: Siblings, room: Room) -> NodeSet:
        count = fitting.bit_count()
        if (self._spreads or count > _MOST_COMPARED) and (best := allowed & siblings.least_crowded(fitting)):
            return best
        if count <= ALWAYS_SCORED:
            self.work += count // _SCORES_PER_MOVE
            allowed &= followed_to(group.placed, fitting, siblings, room, self._nodes)
        return siblings.furthest(allowed) if self._spreads or count > ALWAYS_SCORED else allowed

    def _siblings_of(self, group: Group) -> Siblings | None:
        if group.workload not in self._siblings:
            replicas, cluster = self._world.replicas(group.workload), self._world.cluster
            self._siblings[group.workload] = Siblings(group.placed, replicas, cluster) if replicas[1:] else None
        return self._siblings[group.workload]
