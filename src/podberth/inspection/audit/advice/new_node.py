"""Whether another node would let a pod run. One is made up, and the scheduler's filters are asked about it."""

from podberth.inspection.audit.advice.steps import unmet_requirements
from podberth.inspection.audit.findings import Fix
from podberth.model import names
from podberth.model.messages import Exclusion, Rule
from podberth.model.objects import Node, Pod
from podberth.model.rules import Requirement, describe_terms, label_pairs
from podberth.model.units import format_quantity
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit
from podberth.scheduling.room import lacks
from podberth.scheduling.volumes import attach_exclusions

_NAME = "(new)"  # No real node's name holds a bracket.


def add_a_node(pod: Pod, like: Node, obstacles: list[Exclusion], cluster: Cluster) -> Fix | None:
    """`like` is the nearest miss. The new node stands where that one does, unless the pod asks for another place."""
    nodes, placement = cluster.nodes, pod.shared.placement
    labels = dict(like.labels)
    for requirement in unmet_requirements(pod, like, nodes):
        labels.pop(requirement.key, None)
        labels |= _label_for(requirement)
    if not _would_fit(pod, labels | {names.HOSTNAME: _NAME}, cluster):
        return None
    needs = label_pairs(placement.node_selector)
    needs += [describe_terms(placement.node_terms)] if placement.node_terms else []
    free = cluster.room.left(like.name)
    needs += (
        f"room for {format_quantity(resource, amount)} {resource}"
        for resource, amount in pod.shared.requests.items()
        if resource != "pods" and lacks(free, resource, amount)
    )
    text = f"add {'another' if nodes.selected_by(placement) else 'a'} node"
    text += f" with {' and '.join(needs)}" if needs else ""
    rules = {obstacle.rule for obstacle in obstacles}
    if Rule.VOLUME_AFFINITY in rules:
        text += ", within reach of the pod's volumes"
    elif rules & {Rule.POD_AFFINITY, Rule.TOPOLOGY_SPREAD}:
        text += f", in the same domain as {like.name}"
    return Fix(text)


def _label_for(requirement: Requirement) -> dict[str, str]:
    match requirement.operator, requirement.values:
        case "In", (value, *_):
            return {requirement.key: value}
        case "Exists", _:
            return {requirement.key: ""}
        case "Gt" | "Lt", (limit,) if limit.isdecimal():
            return {requirement.key: str(int(limit) + (1 if requirement.operator == "Gt" else -1))}
        case _:
            return {}


def _would_fit(pod: Pod, labels: dict[str, str], cluster: Cluster) -> bool:
    cluster.put(Node(_NAME, "", labels, (), cordoned=False, ready=True, allocatable=dict(pod.shared.requests)))
    new = cluster.nodes.bit(_NAME)
    fits = check_fit(pod, cluster, new).nodes and not any(each.nodes & new for each in attach_exclusions(pod, cluster))
    cluster.remove(Node, "", _NAME)
    return bool(fits)
