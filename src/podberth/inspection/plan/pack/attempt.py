"""One attempt to empty all nodes but those of a set. Each move is possible once those before it have been made.

The pods that heed other pods move first, in the index and through the operator's gates. The others need only room, so
they are counted in a `Room` of the attempt's own, which is several times quicker.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.followers import followers
from podberth.inspection.plan.pack.answer import Pin
from podberth.inspection.plan.pack.destinations import Destinations
from podberth.inspection.plan.pack.gates import clear_move_to
from podberth.inspection.plan.pack.groups import Group, Groups
from podberth.inspection.plan.pack.scarcity import Scarcity
from podberth.inspection.plan.simulation import disruptions
from podberth.inspection.plan.simulation.daemons import Daemons
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.pod_fit import fit_of
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.scheduling.affinity import affinity_exclusions, repels_its_like
from podberth.scheduling.fit import remaining
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.room import Room
from podberth.scheduling.spread import spread_exclusions
from podberth.scheduling.taints import CORDON

_GATED_TRIES = 3
_CLEARLY_LARGER = 1.1
_LOOKS_PER_MOVE = 25  # So many looks at a node or a pod cost as much as a move.
_NODES_LOOKED_AT, _NODES_TO_MAKE_ROOM_ON = 100, 6
_COST_OF_A_FIT, _COST_OF_THE_GATES = 3, 6  # In moves that need only room.


class Relocation(NamedTuple):
    pod: Pod
    to: str
    method: Method
    needs_destination: bool  # Whether it must name its node even if there is room everywhere.


class Style(NamedTuple):
    """How an attempt chooses, where it has a choice."""

    spreads: bool  # Whether a node without a sibling comes before a better fit.
    snugness: float  # How much a node that ends up full counts, against one whose resources stay in proportion.
    focus: float  # The higher, the more a pod's size goes by the scarcest resource alone.
    least_gain: float  # For which a pod moves between two nodes that stay, as a share of its size. See `_rearrange`.
    urgency: Callable[[Group], float]  # A factor on the size of a group's pods, of which the largest move first.


class Attempt:
    """Owns the moves, and the nodes that it could not empty. Once there is one of these, the moves are of no use."""

    def __init__(self, world: World, groups: Groups, kept: NodeSet, style: Style) -> None:
        self._world, self._cluster, self._nodes = world, world.cluster, world.cluster.nodes
        self._groups, self._style, self._room = groups, style, world.cluster.room
        self.kept = kept
        self.moves: list[Relocation] = []
        self.stuck: dict[str, Pod] = {}
        """By the node that stays for its sake, each pod that found no place."""
        self.refusals: dict[str, Pin] = {}
        """For those of them that had room, and that the operator would not move."""
        self._work = len(self._nodes)
        self._moved: set[Pod] = set()
        self._leaving: dict[Group, list[Pod]] = {}
        for name in self._nodes.names(self._nodes.all & ~kept):
            for pod in groups.on_node[name]:
                self._leaving.setdefault(groups.of[pod], []).append(pod)
        wanted = [(group.placed.shared.requests, len(pods)) for group, pods in self._leaving.items()]
        self._scarcity = Scarcity(wanted, [*map(self._room.left, self._nodes.names(self._targets))], style.focus)
        self._destinations = Destinations(world, sum(count for _, count in wanted), spreads=style.spreads)
        self._spare: list[str] | None = None

    @property
    def work(self) -> int:
        """What it has cost, in moves that need only room."""
        return self._work + self._destinations.work

    def run(self, most_stuck: float = math.inf) -> None:
        """It gives up once more nodes than that are stuck, and leaves the world as it was."""
        world, cluster, order = self._world, self._cluster, sorted(self._leaving, key=self._turn)
        with world.trial():
            if any(group.heeds_pods for group in order) and not self._groups.leave_at_a_cordon:
                disruptions.cordon(Play(world), list(self._nodes.names(self._nodes.all & ~self.kept)))
            for group in (group for group in order if group.heeds_pods and len(self.stuck) <= most_stuck):
                self._move_in_the_index(group)
            if cluster.daemon_sets and any(group.is_followed for group in order):
                self._bring_daemons()
            self._room = Room(self._nodes, (cluster.pods,), cluster.attachments, cluster.attach_limits)
            for name in self._nodes.by_name:
                self._room.left(name)  # It follows only the nodes that it has been asked about.
            if self._style.least_gain < math.inf:
                self._rearrange()
            for group in (group for group in order if not group.heeds_pods and len(self.stuck) <= most_stuck):
                self._move_by_room(group)

    @property
    def _targets(self) -> NodeSet:
        return self.kept & self._groups.open

    def _rivals(self, group: Group) -> NodeSet:
        """The nodes that the scheduler can choose from while the moves that name their node are made."""
        if group.ignores_cordons:
            return self._nodes.all
        return self._groups.open if self._groups.leave_at_a_cordon else self._targets

    def _turn(self, group: Group) -> tuple[bool, bool, float]:
        """A pod moves before those that follow it, and they move before any other can take the room beside it."""
        choice = max((group.suited & self._targets).bit_count(), 1)
        size = self._scarcity.size(group.placed.shared.requests) * self._style.urgency(group) / choice
        return not (group.is_followed or group.follows), group.follows, -size

    def _move_in_the_index(self, group: Group) -> None:
        world, cluster, usable, placed = self._world, self._cluster, None, group.placed
        for pod in self._leaving[group]:
            if self._nodes.bit(pod.node) & self.kept:
                continue
            if usable is None or group.heeds_domains or pod.claims:
                fit = fit_of(replace(group.submitted, name=pod.name), cluster, world.now, group.pool)
                usable, placed = 0 if fit.waits_for else fit.usable, fit.pod
                self._work += _COST_OF_A_FIT
            if not (move := self._cleared_move(group, pod, usable)):
                self._keep(pod, pod.node)
                continue
            self._note(group, move)
            new = replace(placed, name=pod.name, uid=pod.uid, created=pod.created, node=move.to, gates=())
            world.put(new := replace(new, running=True, ready=True))
            if not self._has_room(move.to, new.shared.requests) or repels_its_like(new, cluster):
                usable &= ~self._nodes.bit(move.to)

    def _cleared_move(self, group: Group, pod: Pod, usable: NodeSet) -> Relocation | None:
        """Where domains count, the old pod can be in the way of its own replacement, which only the gates know."""
        allowed, cluster = self._targets, self._cluster
        for _, domain in followers(pod, cluster) if group.is_followed else ():
            allowed &= domain if domain != self._nodes.bit(pod.node) else allowed
        beside_the_old = 0
        if group.heeds_domains and group.method == Method.SURGE:
            rules = [*spread_exclusions(group.placed, cluster, None), *affinity_exclusions(group.placed, cluster, None)]
            beside_the_old = remaining(self._with_room(group), rules)
        for _ in range(_GATED_TRIES):
            fitting = beside_the_old if beside_the_old & usable & allowed else usable & self._rivals(group)
            if not (node := self._choose(group, fitting & usable & allowed, fitting)):
                break
            if not (group.heeds_domains or pod.claims):
                return Relocation(pod, node, group.method, False)
            self._work += _COST_OF_THE_GATES
            reason, why, method = clear_move_to(pod, node, self._world)
            if not reason:
                self.refusals.pop(pod.node, None)
                return Relocation(pod, node, method, group.is_followed or group.follows)
            self.refusals[pod.node] = Pin.by(pod, reason, why)
            allowed &= ~(self._nodes.domain_of(node, group.spread_key) or self._nodes.bit(node))
        return None

    def _bring_daemons(self) -> None:
        """A steered daemon that follows a pod needs room beside it too."""
        Daemons(self._world).steer()
        for move in self.moves:
            if self._groups.of[move.pod].is_followed and min(self._room.left(move.to).values()) < 0:
                self._keep(move.pod, move.pod.node)

    def _move_by_room(self, group: Group) -> None:
        requests, fitting = group.placed.shared.requests, self._with_room(group)
        for pod in self._leaving[group]:
            if self._nodes.bit(pod.node) & self.kept:
                continue
            if node := self._choose(group, fitting & self._targets, fitting):
                self._shift(group, pod, node)
                if not self._has_room(node, requests):
                    fitting &= ~self._nodes.bit(node)
                continue
            if not self._make_room(group, pod):
                self._keep(pod, name := self._larger_node(group, pod) or pod.node)
                if name != pod.node:
                    self._shift(group, pod, name)
            fitting = self._with_room(group)

    def _larger_node(self, group: Group, pod: Pod) -> str:
        """If one more node must stay, then rather one that is larger than the pod's own."""
        nodes = self._nodes

        def size(name: str) -> float:
            return self._scarcity.size(nodes.by_name[name].allocatable)

        if self._spare is None:
            self._spare = sorted(nodes.names(self._groups.open & ~self.kept), key=size, reverse=True)
        among, least = group.suited & ~self.kept, size(pod.node) * _CLEARLY_LARGER
        larger = takewhile(lambda name: size(name) > least, (name for name in self._spare if nodes.bit(name) & among))
        return next((name for name in larger if self._has_room(name, group.placed.shared.requests)), "")

    def _rearrange(self) -> None:
        """A node whose own pods take all its memory wastes its CPU. While there is room, such pods trade nodes."""
        groups, scarcity = self._groups, self._scarcity

        def gain(name: str, pod: Pod, sign: int) -> float:
            return scarcity.gain(
                self._room.left(name), self._nodes.by_name[name].allocatable, pod.shared.requests, sign
            )

        for name in list(self._nodes.names(self._targets)):
            self._work += len(groups.on_node[name]) // 4
            for pod in sorted(groups.on_node[name], key=lambda pod: -scarcity.size(pod.shared.requests)):
                group, least = groups.of[pod], scarcity.share(pod.shared.requests) * self._style.least_gain
                if group.heeds_pods or (relief := gain(name, pod, 1)) <= least:
                    continue
                allowed = self._targets & ~self._nodes.bit(name)
                others = self._destinations.among(allowed, self._with_room(group), group, self._room)
                best, node = max(((gain(other, pod, -1), other) for other in others), default=(-math.inf, ""))
                if relief + best > least:
                    self._shift(group, pod, node)

    def _make_room(self, group: Group, pod: Pod) -> bool:
        """Moves smaller pods from one node that stays to others, and then this pod there."""
        requests, shortfalls = group.placed.shared.requests, {}
        for name in islice(self._destinations.in_turn(group.suited & self._targets), _NODES_LOOKED_AT):
            shortfalls[name] = self._scarcity.size(self._shortfall(name, requests))
        self._work += len(shortfalls) // _LOOKS_PER_MOVE
        for name in sorted(shortfalls, key=shortfalls.__getitem__)[:_NODES_TO_MAKE_ROOM_ON]:
            before = len(self.moves)
            for resident in self._in_the_way(name, requests):
                theirs = self._groups.of[resident]
                fitting = self._with_room(theirs)
                if node := self._choose(theirs, fitting & self._targets & ~self._nodes.bit(name), fitting):
                    self._shift(theirs, resident, node)
            if self._choose(group, (fitting := self._with_room(group)) & self._nodes.bit(name), fitting):
                self._shift(group, pod, name)
                return True
            while len(self.moves) > before:
                self._take_back(self.moves.pop())
        return False

    def _in_the_way(self, name: str, requests: Mapping[str, int]) -> Iterator[Pod]:
        """For as long as the node lacks room: the resident that frees most of what it lacks, and least besides."""
        groups = self._groups
        residents = [pod for pod in groups.on_node[name] if not (pod in self._moved or groups.of[pod].heeds_pods)]

        def help_of(pod: Pod) -> tuple[float, float]:
            own = pod.shared.requests
            return sum(
                min(own.get(resource, 0) / lack, 1) for resource, lack in shortfall.items()
            ), -self._scarcity.size(own)

        while residents and (shortfall := self._shortfall(name, requests)):
            self._work += 1 + len(residents) // _LOOKS_PER_MOVE
            if not help_of(best := max(residents, key=help_of))[0]:
                return
            yield best
            is_stuck = best not in self._moved
            residents = [pod for pod in residents if pod is not best and not (is_stuck and pod.shared is best.shared)]

    def _choose(self, group: Group, allowed: NodeSet, fitting: NodeSet) -> str:
        room, names = self._room, self._destinations.among(allowed, fitting, group, self._room)
        if group.is_followed:
            return max(names, key=lambda name: self._scarcity.size(room.left(name)), default="")
        rooms = ((name, room.left(name)) for name in names)
        return self._scarcity.best_fit(group.placed.shared.requests, rooms, self._style.snugness)

    def _with_room(self, group: Group) -> NodeSet:
        fitting = group.suited & self._rivals(group)
        for resource, amount in group.placed.shared.requests.items():
            fitting &= ~self._room.short_of(resource, amount, fitting)
        return fitting

    def _has_room(self, name: str, requests: Mapping[str, int]) -> bool:
        return not self._shortfall(name, requests)

    def _shortfall(self, name: str, requests: Mapping[str, int]) -> dict[str, int]:
        left = self._room.left(name)
        return {each: lack for each, amount in requests.items() if (lack := amount - left.get(each, 0)) > 0}

    def _shift(self, group: Group, pod: Pod, node: str) -> None:
        self._note(group, Relocation(pod, node, group.method, bool(self._nodes.bit(pod.node) & self.kept)))
        self._room.count(pod, -1)
        self._room.count(replace(group.placed, node=node), 1)

    def _take_back(self, move: Relocation) -> None:
        group = self._groups.of[move.pod]
        self._moved.remove(move.pod)
        self._room.count(move.pod, 1)
        self._room.count(replace(group.placed, node=move.to), -1)
        self._destinations.count_move(group, move.to, move.pod.node)

    def _note(self, group: Group, move: Relocation) -> None:
        self.moves.append(move._replace(needs_destination=True) if group.ignores_cordons else move)
        self._moved.add(move.pod)
        self._destinations.count_move(group, move.pod.node, move.to)

    def _keep(self, pod: Pod, name: str) -> None:
        """The node stays, and takes other pods from here on, so that no more nodes get stuck than are needed."""
        node = self._nodes.by_name[name]
        self.stuck.setdefault(name, pod)
        self.kept |= self._nodes.bit(name)
        if node.cordoned and self._nodes.bit(name) & self._groups.open:
            self._world.put(replace(node, cordoned=False, taints=tuple(t for t in node.taints if t != CORDON)))
