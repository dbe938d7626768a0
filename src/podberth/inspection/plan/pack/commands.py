"""The commands that empty the nodes.

The scheduler chooses where a replacement starts, and could give a small pod the only room that a large one has. So the
first moves each name their node, until the rest are sure to find room in any order.
"""

import math
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from podberth.inspection.plan.pack.attempt import Relocation
from podberth.inspection.plan.pack.groups import Group, Groups
from podberth.inspection.plan.simulation import disruptions
from podberth.inspection.plan.simulation.any_order import AnyOrder
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.scheduler import Batch, Start
from podberth.inspection.plan.simulation.world import World
from podberth.model.moves import Method
from podberth.model.objects import Pod

_MOST_NODES = 64  # That one request can name.
_PROOF_WORK = 20_000  # How many moves may be looked at again and again, to spare a few their destination.
_MOVES_A_MINUTE, _DEFAULT_MINUTES = 10, 10  # Far below the operator's cap, as a workload's pods take turns.


def count_directed(moves: list[Relocation], going: list[str], groups: Groups, world: World) -> int:
    """How many of the moves, from the first on, must name their node."""
    count = max((number for number, move in enumerate(moves, 1) if move.needs_destination), default=0)
    made, work = 0, 0
    with world.trial():
        disruptions.cordon(Play(world), going)
        if any(group.heeds_domains for group in groups.all):
            for move in moves:
                world.remove(move.pod)
        while count < len(moves):
            for move in moves[made:count]:
                new = replace(groups.of[move.pod].placed, name=move.pod.name, node=move.to, gates=())
                world.put(new)
            made = count
            if not (unsure := _last_unsure(moves[count:], groups, world)):
                break
            work += len(moves) - count
            count += unsure if work > _PROOF_WORK else math.ceil(unsure / 4)
    return count


def _last_unsure(moves: list[Relocation], groups: Groups, world: World) -> int:
    """The number of the last move whose room the others could take, from 1. It is 0 if there is none."""
    batches: dict[Group, Batch] = {}
    for move in moves:
        group = groups.of[move.pod]
        if group not in batches:
            batches[group] = Batch(group.workload)
        # One name serves a whole group, and the old pod of that name is not in the way.
        new = batches[group].starts[0].pod if batches[group].starts else replace(group.submitted, name=move.pod.name)
        batches[group].starts.append(Start(new, group.workload, move.pod, node=move.to, pool=group.pool))
    with world.aside():
        proof = AnyOrder(world, batches.values())
        unsure = {each.batch for each in proof.contenders if not proof.is_sure(each)}
    return max((number for number, move in enumerate(moves, 1) if batches[groups.of[move.pod]] in unsure), default=0)


def commands(moves: list[Relocation], directed: int, going: list[str], groups: Groups) -> list[str]:
    """A cordon that sets off moves of its own has to wait for those that name their node."""

    def together(move: Relocation) -> tuple[str, str, Pod | None]:
        """The moves of one command are made in any order, which matters to a pod that heeds domains."""
        return move.pod.namespace, move.to, move.pod if groups.of[move.pod].heeds_domains else None

    cordons = [f"kubectl cordon {shlex.join(names)}" for names in _chunks(going)]
    first = []
    for (namespace, node, _), group in groupby(moves[:directed], together):
        same = list(group)
        words = [*(f"pod/{move.pod.name}" for move in same), "-n", namespace, "--to", node]
        first.append(f"podberth move {shlex.join(words)}{_flags(same)}")
    by_node: dict[str, list[Relocation]] = {}
    for move in moves[directed:]:
        by_node.setdefault(move.pod.node, []).append(move)
    rest = []
    for names in _chunks(sorted(by_node)):
        flags = _flags([move for name in names for move in by_node[name]])
        rest.append(f"podberth move {' '.join(f'--from {shlex.quote(name)}' for name in names)} -A{flags}")
    return [*first, *cordons, *rest] if groups.leave_at_a_cordon else [*cordons, *first, *rest]


def _flags(moves: list[Relocation]) -> str:
    evict = " --evict" if any(move.method == Method.EVICT for move in moves) else ""
    minutes = math.ceil(len(moves) / _MOVES_A_MINUTE)
    return evict + (f" --timeout {minutes}m" if minutes > _DEFAULT_MINUTES else "")


def _chunks(names: Sequence[str]) -> Iterator[Sequence[str]]:
    return (names[start : start + _MOST_NODES] for start in range(0, len(names), _MOST_NODES))
