"""Packs the world as the changes have left it, and words the result."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.pack.answer import NEXT_RUN, PENDING, NodeLoad, Pack, Requested
from podberth.inspection.plan.pack.attempt import Relocation
from podberth.inspection.plan.pack.commands import commands, count_directed
from podberth.inspection.plan.pack.groups import Groups
from podberth.inspection.plan.pack.needs import Needs
from podberth.inspection.plan.pack.pins import remaining_pins
from podberth.inspection.plan.pack.search import Search
from podberth.inspection.plan.pack.waiting import Awaited, start_pending_pods, still_pending
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.messages import counted
from podberth.model.moves import Method
from podberth.model.reasons import REQUEST_RULE
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.cluster import Cluster


class Packed(NamedTuple):
    pack: Pack
    verdicts: list[Verdict]
    actions: list[Action]


def pack(world: World, workloads: Iterable[Workload], *, is_real: bool) -> Packed:
    """Call it in a trial. Unless the world `is_real`, some of its pods are made up, and no commands are given."""
    nodes, starting = world.cluster.nodes, start_pending_pods(world)
    groups = Groups(world, starting)
    needs = Needs(groups, world.cluster)
    search = Search(world, groups, needs)
    best = search.best()
    if (awaited := Awaited(world, groups, workloads)).is_stranded_by(best.kept):
        awaited.pin_nodes()
        needs = Needs(groups, world.cluster)
        search = Search(world, groups, needs)
        best = search.best()
    moves, going = best.moves, sorted(nodes.names(nodes.all & ~best.kept))
    directed = count_directed(moves, going, groups, world) if is_real else 0
    # A pod that has no node yet may start on another node, so the one that it pins is no part of a proof.
    guessed = sum(pin.reason in (PENDING, NEXT_RUN) for pin in groups.pins.values())
    answer = Pack(
        going,
        len(moves),
        needs.lower_bound - guessed,
        remaining_pins(best, search.refusals, groups, world),
        commands(moves, directed, going, groups) if is_real else [],
        directed,
        list(_loads(moves, groups, world.cluster)),
        [*map(str, still_pending(world))],
    )
    emptied = set(going)
    actions = [_action(move, groups.of[move.pod].workload, move.pod.node in emptied) for move in moves]
    return Packed(answer, list(_verdicts(moves, groups)), actions)


def _action(move: Relocation, workload: WorkloadKey, is_emptied: bool) -> Action:
    pod, why = move.pod, "to empty it" if is_emptied else "to make room there"
    how = "starts first, and fits" if move.method == Method.SURGE else "starts once it has gone, and fits"
    message = f"{pod} leaves {pod.node} {why}; its replacement {how} on {move.to}."
    where = pod.namespace, pod.name, pod.node
    return Action(Verb.EVICT, "Pod", *where, message, REQUEST_RULE, workload.reference, move.method, move.to)


def _verdicts(moves: list[Relocation], groups: Groups) -> Iterator[Verdict]:
    """The gates let a pod be evicted first only while another replica is Ready."""
    counts = Counter(groups.of[move.pod].workload for move in moves)
    evicting = {groups.of[move.pod].workload for move in moves if move.method == Method.EVICT}
    for workload, count in counts.items():
        how = "lacks one replica at a time" if workload in evicting else "every replica stays Ready"
        yield Verdict.on(workload, Outcome.MOVES, f"It replaces {counted(count, 'pod')}, and {how}")


def _loads(moves: list[Relocation], groups: Groups, cluster: Cluster) -> Iterator[NodeLoad]:
    freed: dict[str, Counter[str]] = {name: Counter() for name in cluster.nodes.by_name}
    for move in moves:
        old, new = move.pod.shared.requests, groups.of[move.pod].placed.shared.requests
        for resource in ("cpu", "memory", "pods"):
            freed[move.pod.node][resource] += old.get(resource, 0)
            freed[move.to][resource] -= new.get(resource, 0)
    for name in sorted(freed):
        total, left = cluster.nodes.by_name[name].allocatable, cluster.room.left(name)
        before = {resource: total.get(resource, 0) - left.get(resource, 0) for resource in ("cpu", "memory", "pods")}
        after = {resource: amount - freed[name][resource] for resource, amount in before.items()}
        yield NodeLoad(name, _requested(before, total), _requested(after, total))


def _requested(used: Mapping[str, int], total: Mapping[str, int]) -> Requested:
    cpu, memory = (round(100 * used[each] / total[each]) if total.get(each) else 0 for each in ("cpu", "memory"))
    return Requested(cpu, memory, used["pods"])
