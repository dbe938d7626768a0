"""Why each node stays that no single pod holds for good."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from podberth.inspection.plan.pack.answer import NO_ROOM, Pin
from podberth.inspection.plan.pack.attempt import Attempt
from podberth.inspection.plan.pack.groups import Groups, pin_by_exclusions
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.pod_fit import fit_of
from podberth.model.messages import Rule, counted
from podberth.model.objects import Pod
from podberth.scheduling.fit import remaining
from podberth.scheduling.node_index import NodeSet

_PODS_LOOKED_AT = 4


def remaining_pins(attempt: Attempt, refusals: Mapping[str, Pin], groups: Groups, world: World) -> list[Pin]:
    """A rule that keeps a pod off all other nodes that stay, once the moves are made. Otherwise it is for room."""
    nodes = world.cluster.nodes
    residents = {name: dict.fromkeys(groups.on_node[name]) for name in sorted(nodes.names(attempt.kept))}
    with world.aside():
        for move in attempt.moves:
            residents.get(move.pod.node, {}).pop(move.pod, None)
            residents[move.to][move.pod] = None
            if (group := groups.of[move.pod]).heeds_pods:
                world.put(replace(group.placed, name=move.pod.name, node=move.to, gates=()))
        pins = []
        for name, pods in residents.items():
            others = attempt.kept & groups.open & ~nodes.bit(name)
            by_rules = _by_rules([pod for pod in pods if pod.node == name], others, groups, world)
            pins.append(
                groups.pins.get(name) or next(by_rules, None) or refusals.get(name) or _for_room(name, len(pods))
            )
    return sorted(pins, key=lambda pin: pin.reason == NO_ROOM)


def _by_rules(pods: list[Pod], others: NodeSet, groups: Groups, world: World) -> Iterator[Pin]:
    one_of_each = {groups.of[pod]: pod for pod in pods} if others else {}
    suspects = [group for group in one_of_each if group.heeds_pods or not group.suited & others]
    suspects.sort(key=lambda group: (bool(group.suited & others), not group.heeds_domains, -len(group.pods)))
    for group in suspects[:_PODS_LOOKED_AT]:
        pod = one_of_each[group]
        fit = fit_of(replace(group.submitted, name=pod.name), world.cluster, world.now, group.pool)
        if not remaining(others, rules := [each for each in fit.obstacles if each.rule != Rule.RESOURCES]):
            yield pin_by_exclusions(pod, rules, others, "no other node that stays may take it")


def _for_room(name: str, pods: int) -> Pin:
    return Pin(name, NO_ROOM, f"It ends up with {counted(pods, 'pod')}, for which no room was found elsewhere.")
