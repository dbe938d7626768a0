"""The ways around one obstacle on one node, the best one first."""

from collections.abc import Iterator
from typing import NamedTuple

from podberth.decisions.matching import Matched
from podberth.decisions.place.placement import original_placement
from podberth.inspection.audit.advice.near_values import meeting, requirements, selector_requirements
from podberth.inspection.audit.advice.node_changes import NodeChange, NodeChanges
from podberth.inspection.audit.advice.ownership import marks_a_state, reserves_for_the_system
from podberth.model.messages import Exclusion, Rule, some
from podberth.model.objects import Node, Pod
from podberth.model.rules import NodeTerm, Requirement, Taint
from podberth.model.units import format_quantity
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeIndex
from podberth.scheduling.room import lacks
from podberth.scheduling.taints import BLOCKING_EFFECTS, CORDON, tolerates

_MOST_VALUES_NAMED = 4
_ADVICE = {
    Rule.NODE_NAME: "remove the pod's nodeName",
    Rule.POD_AFFINITY: "start the pod that it needs, or relax its pod affinity",
    Rule.POD_ANTI_AFFINITY: "make the anti-affinity preferred, if these pods may be together",
    Rule.TOPOLOGY_SPREAD: "set whenUnsatisfiable: ScheduleAnyway, if the spread may be uneven",
    Rule.HOST_PORTS: "use another host port",
    Rule.VOLUME_AFFINITY: "give it a claim that can be mounted there",
    Rule.VOLUME_IN_USE: "wait until the claim is free, or give the pod one of its own",
}


class FixStep(NamedTuple):
    text: str
    change: NodeChange | None = None


class FixSteps:
    def __init__(self, pod: Pod, matched: Matched, node: Node, cluster: Cluster, changes: NodeChanges) -> None:
        self._pod, self._matched, self._node, self._cluster, self._changes = pod, matched, node, cluster, changes

    def around(self, obstacles: list[Exclusion]) -> Iterator[list[FixStep]]:
        """A list of alternatives for each thing that is in the way. An empty list means that there is no way."""
        pod, node, rules = self._pod, self._node, {obstacle.rule for obstacle in obstacles}
        yield from map(self._meet, unmet_requirements(pod, node, self._cluster.nodes))
        if Rule.NODE_AFFINITY in rules and all(term.is_empty for term in pod.shared.placement.node_terms or ()):
            yield [FixStep("remove the required node affinity, as an empty term matches no node")]
        if Rule.UNSCHEDULABLE in rules:
            is_leaving = not node.ready or any(marks_a_state(taint) and taint != CORDON for taint in node.taints)
            uncordon = FixStep(f"if the work on {node.name} is over, uncordon it", NodeChange(node.name, uncordon=True))
            yield [] if is_leaving else [uncordon]
        yield from map(self._pass, untolerated(pod, node))
        shortages = list(self._make_room()) if Rule.RESOURCES in rules else []
        yield from shortages
        for obstacle in obstacles:
            if obstacle.rule in _ADVICE or (obstacle.rule == Rule.RESOURCES and not shortages):
                advice = _ADVICE.get(obstacle.rule, f"make room on {node.name}")
                yield [FixStep(f"{advice} ({node.name} {obstacle.message})")]

    def _meet(self, requirement: Requirement) -> list[FixStep]:
        node, nodes, steps = self._node, self._cluster.nodes, []
        key, source = requirement.key, source_of(requirement, self._pod, self._matched)
        if key == "metadata.name" and self._pod.shared.is_daemon:
            return [FixStep("wait for Kubernetes to remove the pod, whose node is gone")]
        # A value that the node has is somebody's decision, so only a missing label is ever added.
        if requirement.operator == "In" and requirement.values and key not in node.labels:
            value = requirement.values[0]
            if self._changes.may_get_label(key, value) & nodes.bit(node.name):
                change = NodeChange(node.name, labels=((key, value),))
                steps.append(FixStep(f"if {key}={value} is true of {node.name}, label it so", change))
        values = nodes.domains(key) if requirement.operator == "In" and not meeting(requirement, nodes) else ()
        if values and not (len(values) > _MOST_VALUES_NAMED and nodes.is_unique(key)):
            known = some(sorted(values), _MOST_VALUES_NAMED)
            return [*steps, FixStep(f"change {requirement} in {source} to a value that nodes have ({known})")]
        return [*steps, FixStep(f"drop {requirement} from {source}, if the pod can do without it")]

    def _pass(self, taint: Taint) -> list[FixStep]:
        node, nodes, placement = self._node, self._cluster.nodes, self._pod.shared.placement
        if marks_a_state(taint):
            return [FixStep(f"find out why {node.name} has taint {taint}, and mend that")]
        steps = []
        # A taint keeps its nodes for the pods that ask for them, and not for those that are short of room elsewhere.
        selected = nodes.selected_by(placement) or nodes.all
        is_meant_for_it = not selected & ~nodes.untolerated(placement.tolerations)
        if is_meant_for_it and (selected != nodes.all or not reserves_for_the_system(taint)):
            steps.append(FixStep(f"let the pod tolerate {taint}"))
        if self._changes.may_lift(taint, node):
            change = NodeChange(node.name, lifted_taints=(taint,))
            steps.append(FixStep(f"if {node.name} no longer needs taint {taint}, remove it", change))
        return steps

    def _make_room(self) -> Iterator[list[FixStep]]:
        pod, node, cluster = self._pod, self._node, self._cluster
        free = cluster.room.free(node.name, cluster.pods.get(pod.namespace, pod.name))
        for resource, amount in pod.shared.requests.items():
            if not lacks(free, resource, amount):
                continue
            steps, left = [], free.get(resource, 0)
            if left > 0:
                asked, offered = format_quantity(resource, amount), format_quantity(resource, left)
                steps.append(FixStep(f"if the pod needs less, lower its {resource} request from {asked} to {offered}"))
            if amount <= node.allocatable.get(resource, 0):
                needed = "a place" if resource == "pods" else f"{format_quantity(resource, amount - left)} {resource}"
                steps.append(FixStep(f"free {needed} on {node.name}, by moving pods that fit elsewhere"))
            yield steps


def source_of(requirement: Requirement, pod: Pod, matched: Matched) -> str:
    """Where someone wrote it, and can change it."""
    for policy in matched.placing:
        if policy.spec.place and requirement in requirements(policy.spec.place):
            return f"policy {policy}"
    own = original_placement(pod)
    if pod.shared.annotations.placed_by and requirement.key != "metadata.name" and requirement not in requirements(own):
        return f"what policy {pod.shared.annotations.placed_by} gave the pod"
    return f"the pod's {'nodeSelector' if requirement in selector_requirements(own) else 'node affinity'}"


def unmet_requirements(pod: Pod, node: Node, nodes: NodeIndex) -> list[Requirement]:
    """Of the nodeSelector, and of the term of the node affinity that the node misses most narrowly."""
    placement, here = pod.shared.placement, nodes.bit(node.name)
    unmet = [each for each in selector_requirements(placement) if node.labels.get(each.key) != each.values[0]]
    by_term = (
        [each for each in term.match_expressions if not meeting(each, nodes) & here]
        + [each for each in term.match_fields if not nodes.with_terms((NodeTerm((), (each,)),)) & here]
        for term in placement.node_terms or ()
        if not term.is_empty
    )
    return list(dict.fromkeys(unmet + min(by_term, key=len, default=[])))


def untolerated(pod: Pod, node: Node) -> list[Taint]:
    blocking = (taint for taint in node.taints if taint.effect in BLOCKING_EFFECTS and taint != CORDON)
    return [taint for taint in blocking if not tolerates(pod.shared.placement.tolerations, taint)]
