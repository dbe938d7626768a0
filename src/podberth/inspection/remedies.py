"""The smallest change that would let a pod run: the node that it misses most narrowly, and what to do about it."""

from collections.abc import Iterator
from typing import NamedTuple

from podberth.model import names
from podberth.model.objects import Node, Pod
from podberth.model.rules import NodeTerm, Requirement
from podberth.model.units import format_quantity
from podberth.model.verdicts import Exclusion, Rule
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.room import lacks
from podberth.scheduling.taints import BLOCKING_EFFECTS, CORDON, tolerates

# What a node is, as opposed to what an administrator has called it: relabelling would be a lie.
_FACTS = (*names.PLATFORM_LABELS, names.HOSTNAME, "topology.kubernetes.io/", "metadata.name")
_NODE_STATE = "node.kubernetes.io/"
# Labels say what the pod is for, so making way on a node that has them comes before labelling another.
_EFFORT = {Rule.UNSCHEDULABLE: 2, Rule.TAINTS: 3, Rule.NODE_SELECTOR: 8, Rule.NODE_AFFINITY: 8}
_USUAL_EFFORT = 4
_GREAT_EFFORT = 20


class Remedy(NamedTuple):
    node: str
    rule: Rule  # Of the greatest obstacle on that node.
    text: str
    obstacles: tuple[str, ...] = ()  # All of that node's.


def smallest_change(pod: Pod, obstacles: list[Exclusion], cluster: Cluster) -> Remedy:
    """For a pod that these obstacles keep off every node."""
    nodes = cluster.nodes
    if not nodes.all:
        return Remedy("", Rule.UNSCHEDULABLE, "add a node to the cluster")
    by_effort = {0: nodes.all}
    for obstacle in obstacles:
        dearer: dict[int, int] = {}
        for effort, group in by_effort.items():
            for total, part in (
                (effort, group & ~obstacle.nodes),
                (effort + _effort(obstacle), group & obstacle.nodes),
            ):
                if part:
                    dearer[total] = dearer.get(total, 0) | part
        by_effort = dearer
    node = nodes.by_name[min(nodes.names(by_effort[min(by_effort)]))]
    in_the_way = [obstacle for obstacle in obstacles if obstacle.nodes & nodes.bit(node.name)]
    steps = dict.fromkeys(step for obstacle in in_the_way for step in steps_to_clear(obstacle, pod, node, cluster))
    messages = tuple(obstacle.message for obstacle in in_the_way)
    return Remedy(node.name, max(in_the_way, key=_effort).rule, "; and ".join(steps), messages)


def _effort(obstacle: Exclusion) -> int:
    on_labels = obstacle.rule in (Rule.NODE_SELECTOR, Rule.NODE_AFFINITY)
    if (
        obstacle.rule in (Rule.NODE_NAME, Rule.VOLUME_AFFINITY, Rule.VOLUME_IN_USE)
        or (on_labels and any(fact in obstacle.message for fact in _FACTS))
        or (obstacle.rule == Rule.TAINTS and _NODE_STATE in obstacle.message)
    ):
        return _GREAT_EFFORT
    return _EFFORT.get(obstacle.rule, _USUAL_EFFORT)


def steps_to_clear(obstacle: Exclusion, pod: Pod, node: Node, cluster: Cluster) -> list[str]:
    steps = list(_precise_steps(obstacle.rule, pod, node, cluster))
    advice = _ADVICE.get(obstacle.rule, "make room on {node}").format(node=node.name)
    return steps or [f"{advice} ({node.name} {obstacle.message})"]


_ADVICE = {
    Rule.NODE_NAME: "remove the pod's nodeName",
    Rule.POD_AFFINITY: "start the pod that it needs, or relax its pod affinity",
    Rule.POD_ANTI_AFFINITY: "add a node, move the other pod, or make the anti-affinity preferred",
    Rule.TOPOLOGY_SPREAD: "raise maxSkew, or set whenUnsatisfiable: ScheduleAnyway",
    Rule.HOST_PORTS: "free the host port, or use another",
    Rule.VOLUME_AFFINITY: "give it a claim that can be mounted there",
    Rule.VOLUME_IN_USE: "stop the pod that has the claim in use",
}


def _precise_steps(rule: Rule, pod: Pod, node: Node, cluster: Cluster) -> Iterator[str]:
    placement = pod.traits.placement
    if rule == Rule.NODE_SELECTOR:
        for key, value in placement.node_selector.items():
            if node.labels.get(key) != value:
                yield _meet(Requirement(key, "In", (value,)), node, "nodeSelector")
    elif rule == Rule.NODE_AFFINITY:
        unmet = [_unmet(term, node, cluster) for term in placement.node_terms or () if not term.is_empty]
        for requirement in min(unmet, key=len, default=[]):
            yield _meet(requirement, node, "node affinity")
    elif rule == Rule.UNSCHEDULABLE:
        yield f"kubectl uncordon {node.name}"
    elif rule == Rule.TAINTS:
        for taint in node.taints:
            if taint.effect in BLOCKING_EFFECTS and taint != CORDON and not tolerates(placement.tolerations, taint):
                if taint.key.startswith(_NODE_STATE):
                    yield f"repair {node.name}, which has taint {taint}"
                else:
                    yield f"tolerate {taint}, or kubectl taint node {node.name} {taint}-"
    elif rule == Rule.RESOURCES:
        free = cluster.room.free(node.name, cluster.pods.get(pod.namespace, pod.name))
        for resource, amount in pod.traits.requests.items():
            if lacks(free, resource, amount):
                yield _make_room(resource, amount, free.get(resource, 0), node)


def _unmet(term: NodeTerm, node: Node, cluster: Cluster) -> list[Requirement]:
    parts = [(r, NodeTerm((r,))) for r in term.match_expressions] + [(r, NodeTerm((), (r,))) for r in term.match_fields]
    return [r for r, alone in parts if not cluster.nodes.with_terms((alone,)) & cluster.nodes.bit(node.name)]


def _meet(requirement: Requirement, node: Node, field: str) -> str:
    key, label = requirement.key, f"kubectl label node {node.name}"
    if not key.startswith(_FACTS):
        if requirement.operator == "In" and requirement.values:
            return f"{label} {key}={requirement.values[0]}" + (" --overwrite" if key in node.labels else "")
        if requirement.operator == "Exists":
            return f"{label} {key}="
        if requirement.operator in ("NotIn", "DoesNotExist"):
            return f"{label} {key}-"
    return f"add a node with {requirement}, or drop that from the pod's {field}"


def _make_room(resource: str, amount: int, free: int, node: Node) -> str:
    if resource == "pods":
        return f"move a pod off {node.name}, which has no room for another"
    asked = format_quantity(resource, amount)
    if amount > node.allocatable.get(resource, 0):
        way = f"add a node with {asked} {resource}"
    else:
        way = f"free {format_quantity(resource, amount - free)} {resource} on {node.name}"
    return f"{way}, or lower the request from {asked} to {format_quantity(resource, free)}" if free > 0 else way
