"""The search for the fewest nodes that can stay, and then for the fewest moves.

It is limited by the work done and not by the clock, so that the same cluster always gets the same answer.
"""

import math
from collections import Counter
from zlib import crc32

from podberth.inspection.plan.pack.answer import Pin
from podberth.inspection.plan.pack.attempt import Attempt, Style
from podberth.inspection.plan.pack.groups import Group, Groups
from podberth.inspection.plan.pack.needs import Needs
from podberth.inspection.plan.simulation.world import World
from podberth.scheduling.node_index import NodeSet

_QUICK_WORK, _LEAST_WORK, _WORK_PER_POD = 20_000, 80_000, 2
_MOST_ATTEMPTS, _ATTEMPTS_PER_POD, _ATTEMPTS_FOR_FEWER_MOVES = 200, 6, 60
_CLOSE_ENOUGH = 1.02  # Times the lower bound.
_SNUGNESS = (0.3, 1.0, 0.0, 3.0, -0.3)
_LEAST_GAIN = (math.inf, 0.03, 0.25, math.inf, 0.03, 0.4, math.inf, 0.12, 0.6)
_FOCUS = (4, 4, 40, 40, 4, 40, 1)


class Search:
    """Owns the best attempt so far, and what the others have taught: which nodes and pods tend to get stuck."""

    def __init__(self, world: World, groups: Groups, needs: Needs) -> None:
        self._world, self._nodes, self._groups, self._needs = world, world.cluster.nodes, groups, needs
        self.refusals: dict[str, Pin] = {}
        self._stuck_nodes, self._stuck_groups = Counter[str](), Counter[Group]()
        self._attempts = self._work = 0
        self._fullness = {name: self._share_in_use(name) for name in self._nodes.by_name}

    def best(self) -> Attempt:
        # The bound leaves out the rules that span domains, so with those a long search would seldom reach it.
        least = _QUICK_WORK // 2 if any(group.heeds_domains for group in self._groups.all) else _LEAST_WORK
        needs, budget = self._needs, least + _WORK_PER_POD * len(self._groups.of)
        is_spread = any(group.spread_key for group in self._groups.all)
        likely = Needs(self._groups, self._world.cluster, keeps_domains=True) if is_spread else needs
        best = self._settle(likely.cover(self._merit(0), 0.0, any_size=False), 0, math.inf)
        assert best
        spare_rounds = _ATTEMPTS_FOR_FEWER_MOVES
        for number in range(1, min(_MOST_ATTEMPTS, _ATTEMPTS_PER_POD * len(self._groups.of))):
            count, merit = best.kept.bit_count(), self._merit(number)
            if self._work > _QUICK_WORK and count <= max(needs.lower_bound * _CLOSE_ENOUGH, needs.lower_bound + 1):
                break
            if is_enough := count == needs.lower_bound:
                spare_rounds -= 1
                if spare_rounds < 0 or len(best.moves) <= self._fewest_moves(count):
                    break
            if self._work > budget or self._attempts > _MOST_ATTEMPTS:
                break
            excess = (count - needs.lower_bound) // 2
            if is_enough and number % 2:
                kept = best.kept
            elif number % 4 == 3:
                kept = needs.without(best.kept, merit, max(round(excess * (1 - _noise(number, "") / 2)), 1))
            else:
                margin = min(excess / max(needs.lower_bound, 1), _CLOSE_ENOUGH - 1) * _noise(number, "")
                kept = (likely if number % 5 < 3 or is_enough else needs).cover(
                    merit, margin, any_size=is_enough or number % 4 == 0
                )
            found = self._settle(kept, number, count)
            if found and (found.kept.bit_count(), len(found.moves)) < (count, len(best.moves)):
                best = found
        return best

    def _settle(self, kept: NodeSet, number: int, most: float) -> Attempt | None:
        """Tries again with the nodes that got stuck, until none does or more than `most` nodes would stay."""
        for repairs in range(len(self._nodes) + 1):
            if kept.bit_count() > most:
                break
            attempt = Attempt(self._world, self._groups, kept, self._style(number))
            attempt.run(most - kept.bit_count())
            self._attempts, self._work = self._attempts + 1, self._work + attempt.work
            if not attempt.stuck:
                return attempt
            self.refusals |= attempt.refusals
            self._stuck_nodes.update(attempt.stuck.keys())
            self._stuck_groups.update({self._groups.of[pod] for pod in attempt.stuck.values()})
            kept = attempt.kept
            if self._work > _LEAST_WORK and repairs:
                # In a large cluster, each repair must add more, or a few nodes at a time could take hundreds.
                going = sorted(self._nodes.names(self._groups.open & ~kept), key=lambda name: -self._fullness[name])
                kept |= self._nodes.set_of(going[: 2**repairs + len(attempt.stuck) * (2 ** (repairs - 1) - 1)])
        return None

    def _merit(self, number: int) -> dict[str, float]:
        """How much speaks for keeping each node: at first its pods, each of which would be a move."""
        pods, merit = self._groups.on_node, {}
        most = max(map(len, pods.values()), default=0) or 1
        for name, fullness in self._fullness.items():
            if not self._groups.open & self._nodes.bit(name):
                merit[name] = -1.0
            elif number % 4 == 0:
                merit[name] = (len(pods[name]) + fullness / 2) / most * (1 + _noise(number, name) / 4)
            else:
                stuck = self._stuck_nodes[name] / max(self._attempts, 1)
                merit[name] = fullness + stuck + _noise(number, name) * min(number / 40, 1)
        return merit

    def _style(self, number: int) -> Style:
        def urgency(group: Group) -> float:
            noise = _noise(number, group.placed.name) * min(number / 40, 1)
            return 1 + noise / 2 + self._stuck_groups[group] / max(self._attempts, 4) * bool(number)

        snugness, focus, least_gain = (each[number % len(each)] for each in (_SNUGNESS, _FOCUS, _LEAST_GAIN))
        return Style(number % 5 == 0, snugness, focus, least_gain, urgency)

    def _share_in_use(self, name: str) -> float:
        total, left = self._nodes.by_name[name].allocatable, self._world.cluster.room.left(name)
        return max((1 - left[resource] / amount for resource, amount in total.items() if amount), default=0.0)

    def _fewest_moves(self, kept: int) -> int:
        counts = sorted(len(pods) for name, pods in self._groups.on_node.items() if name not in self._groups.pins)
        return sum(counts[: len(self._nodes) - kept])


def _noise(number: int, name: str) -> float:
    """From 0 to 1, and 0 in the first round."""
    return (crc32(f"{number} {name}".encode()) * 2654435761 % 2**32) / 2**32 if number else 0.0
