"""The smallest change that would let a pod run: the node that it misses most narrowly, and what to do about it."""

from functools import reduce
from itertools import islice, product
from typing import NamedTuple

from podberth.inspection.audit.advice.near_values import Correction, corrected, find_corrections, meeting, requirements
from podberth.inspection.audit.advice.new_node import add_a_node
from podberth.inspection.audit.advice.node_changes import NodeChange, NodeChanges
from podberth.inspection.audit.advice.ownership import marks_a_state
from podberth.inspection.audit.advice.steps import FixStep, FixSteps, source_of
from podberth.inspection.audit.findings import Fix
from podberth.inspection.pod_fit import PodFit
from podberth.model.messages import Exclusion, Rule, counted
from podberth.model.objects import Node, Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit
from podberth.scheduling.node_index import NodeSet, by_weight

# Labels say what the pod is for, so almost any trouble on a node that has them weighs less than a missing one.
_EFFORT = {
    Rule.UNSCHEDULABLE: 2,
    Rule.TAINTS: 6,
    Rule.NODE_SELECTOR: 20,
    Rule.NODE_AFFINITY: 20,
    Rule.NODE_NAME: 100,
    Rule.VOLUME_AFFINITY: 100,
    Rule.VOLUME_IN_USE: 100,
}
_USUAL_EFFORT = 4
_EASILY_PASSED = (Rule.UNSCHEDULABLE, Rule.TAINTS)
_MOST_TRIED = 8
_MOST_GIVEN = 2


class Remedy(NamedTuple):
    node: str
    rule: Rule  # Of the greatest obstacle on that node.
    fixes: list[Fix]
    obstacles: tuple[str, ...] = ()  # All of that node's.


def smallest_change(pod_fit: PodFit, cluster: Cluster, changes: NodeChanges) -> Remedy:
    """For a pod that fits nowhere."""
    if not cluster.nodes.all:
        return Remedy("", Rule.UNSCHEDULABLE, [Fix("add a node to the cluster")])
    node, in_the_way = _nearest_miss(pod_fit, cluster, changes)
    corrections = find_corrections(pod_fit.pod.shared.placement, cluster.nodes)
    fixes = _after_corrections(corrections, pod_fit, cluster, changes) if corrections else []
    if not fixes:
        fixes = _fixes_on(node, in_the_way, pod_fit, cluster, changes)
    elif not all(each.is_certain for each in corrections):
        fixes += filter(None, [add_a_node(pod_fit.pod, node, pod_fit.obstacles, cluster)])
    fixes = fixes or [Fix(f"change the pod's rules: no one change to {node.name}, and no new node, would let it run")]
    # A taint weighs much in the choice of a node, but on the chosen one it is the lesser obstacle.
    greatest = max(in_the_way, key=lambda each: (each.rule not in _EASILY_PASSED, _effort(each)))
    return Remedy(node.name, greatest.rule, fixes, tuple(each.message for each in in_the_way))


def _after_corrections(
    corrections: list[Correction], pod_fit: PodFit, cluster: Cluster, changes: NodeChanges
) -> list[Fix]:
    text = "; and ".join(
        f"{'' if each.is_certain else 'if it is a typing error, '}change {each.written} to {each.meant} in "
        + source_of(each.written, pod_fit.pod, pod_fit.matched)
        for each in corrections
    )
    pod = corrected(pod_fit.pod, corrections)
    pod_fit = pod_fit._replace(pod=pod, scheduler=check_fit(pod, cluster))
    if pod_fit.usable:
        return [Fix(f"{text}, and it fits on {counted(pod_fit.usable.bit_count(), 'node')}")]
    if not cluster.nodes.selected_by(pod.shared.placement):
        return []
    rest = _fixes_on(*_nearest_miss(pod_fit, cluster, changes), pod_fit, cluster, changes)
    return [Fix(f"{text}; and {fix.text}", fix.commands) for fix in rest]


def _nearest_miss(pod_fit: PodFit, cluster: Cluster, changes: NodeChanges) -> tuple[Node, list[Exclusion]]:
    nodes, placement = cluster.nodes, pod_fit.pod.shared.placement
    efforts = ((_effort(obstacle), obstacle.nodes) for obstacle in pod_fit.obstacles)
    by_effort = by_weight(_pinned_to(pod_fit.pod, cluster) or nodes.all, efforts)
    nearest = by_effort[min(by_effort)]
    # Among equals, one that can be helped comes first.
    for each in requirements(placement):
        unlabelled = changes.may_get_label(each.key, "".join(each.values[:1])) & ~nodes.by_key.get(each.key, 0)
        nearest = nearest & (meeting(each, nodes) | unlabelled) or nearest
    for taint, tainted in nodes.by_taint.items():
        if nearest & tainted and marks_a_state(taint):
            nearest = nearest & ~tainted or nearest
    first = nearest & -nearest
    return nodes.by_name[next(nodes.names(first))], [each for each in pod_fit.obstacles if each.nodes & first]


def _pinned_to(pod: Pod, cluster: Cluster) -> NodeSet:
    """The nodes that its node affinity names, as for a daemon."""
    terms = pod.shared.placement.node_terms or ()
    pins = [[each for each in term.match_fields if each.operator == "In"] for term in terms]
    return cluster.nodes.set_of(name for pin in pins for name in pin[0].values) if all(pins) else 0


def _effort(obstacle: Exclusion) -> int:
    return _EFFORT.get(obstacle.rule, _USUAL_EFFORT)


def _fixes_on(
    node: Node, in_the_way: list[Exclusion], pod_fit: PodFit, cluster: Cluster, changes: NodeChanges
) -> list[Fix]:
    alternatives = list(FixSteps(pod_fit.pod, pod_fit.matched, node, cluster, changes).around(in_the_way))
    ways = islice(product(*alternatives), _MOST_TRIED) if alternatives else ()
    safe = filter(None, (_as_fix(steps, in_the_way, pod_fit.pod, cluster, changes) for steps in ways))
    fixes = list(islice(safe, _MOST_GIVEN))
    if new_node := add_a_node(pod_fit.pod, node, pod_fit.obstacles, cluster):
        # It gives the pod all that it asks for, which only a cordon's end or a toleration does at a lower price.
        is_cheap = all(each.rule in _EASILY_PASSED for each in in_the_way)
        fixes.insert(len(fixes) if is_cheap else 0, new_node)
    return fixes


def _as_fix(
    steps: tuple[FixStep, ...], known: list[Exclusion], pod: Pod, cluster: Cluster, changes: NodeChanges
) -> Fix | None:
    text = "; and ".join(step.text for step in steps)
    if not (parts := [step.change for step in steps if step.change]):
        return Fix(text)
    change = reduce(NodeChange.joined, parts)
    # A new label can bring the node into a domain where the pod is not welcome.
    here, rules = cluster.nodes.bit(change.node), {each.rule for each in known}
    with changes.tried(change):
        obstacles = check_fit(pod, cluster, here).exclusions
    return changes.fix(text, change) if all(each.rule in rules for each in obstacles) else None
