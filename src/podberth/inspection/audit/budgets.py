"""Disruption budgets that would allow no disruption even if every pod were Ready."""

import math
from collections.abc import Iterator

from podberth.decisions.enforce.decision import Hold
from podberth.inspection.audit.findings import Finding, Fix, kubectl, object_finding
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.inventory import Inventory
from podberth.inspection.workloads import workload_of
from podberth.model.messages import counted, some
from podberth.model.objects import Budget, Pod
from podberth.model.rules import LabelSelector
from podberth.model.units import scaled
from podberth.model.workloads import is_handed_over, kind_of
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects

_ALLOW_ONE = '{"spec":{"minAvailable":null,"maxUnavailable":1}}'


def budget_findings(
    budget: Budget, selector: LabelSelector | None, inventory: Inventory, cluster: Cluster
) -> Iterator[Finding]:
    """The rule Drain does not excuse one: the autoscalers read the budget, and never try the eviction."""
    by_workload: dict[WorkloadKey, list[Pod]] = {}
    for pod in cluster.pods.select(budget.namespace, budget.selector):
        if not (pod.finished or pod.terminating or is_handed_over(pod)):
            by_workload.setdefault(workload_of(pod, cluster), []).append(pod)
    sizes = {key: _full_size(key, pods, budget, inventory) for key, pods in by_workload.items()}
    if not (cause := _why_it_allows_none(budget, sum(sizes.values()))):
        return
    pinned = {key: pods for key, pods in sorted(by_workload.items()) if _keeps_its_node(pods[0])}
    pods = [pod for each in pinned.values() for pod in each]
    if not any(not selector or selects(selector, pod.labels) for pod in pods):
        return
    subject = WorkloadKey("PodDisruptionBudget", budget.namespace, budget.name)
    message = (
        f"{subject} can never allow a disruption of {some(f'{key.kind} {key.name}' for key in pinned)}: {cause}. "
        "Karpenter cannot consolidate the nodes of its pods, nor Cluster Autoscaler remove them."
    )
    fixes = _fixes(budget, {key: each[0] for key, each in pinned.items()}, sizes, Enforcement(cluster, inventory.now))
    nodes = {pod.node for pod in pods if pod.node}
    yield object_finding(subject, Hold.DISRUPTION_BUDGET.value, "BudgetAllowsNone", message, fixes, nodes)


def _full_size(key: WorkloadKey, pods: list[Pod], budget: Budget, inventory: Inventory) -> int:
    """A pod that is missing for now, or extra in a rollout, says nothing about the budget."""
    workload = inventory.workloads.get(key)
    if workload and workload.traits.keeps_replicas and selects(budget.selector, workload.template.labels):
        return workload.replicas
    return len(pods)


def _keeps_its_node(pod: Pod) -> bool:
    """Nobody evicts a daemon or a static pod, and the pod of a Job ends by itself."""
    ends = kind_of(pod.shared.controller).runs_to_completion
    return not (ends or pod.shared.is_daemon or pod.shared.annotations.mirror is not None)


def _why_it_allows_none(budget: Budget, size: int) -> str:
    if not size:
        return ""
    if (most := budget.max_unavailable) is not None:
        return "" if scaled(most, size, math.ceil) else f"it has maxUnavailable {most}"
    if (least := budget.min_available) is not None:
        needs_all = scaled(least, size, math.ceil) >= size
        return f"it has minAvailable {least}, and selects {counted(size, 'pod')}" if needs_all else ""
    # An old snapshot has neither field, so the status must bear it out.
    is_idle = budget.healthy and not (budget.desired or budget.allowed)
    return "it has neither minAvailable nor maxUnavailable" if is_idle else ""


def _fixes(
    budget: Budget, samples: dict[WorkloadKey, Pod], sizes: dict[WorkloadKey, int], enforcement: Enforcement
) -> list[Fix]:
    patch = (kubectl("patch", "pdb", "-n", budget.namespace, budget.name, "--type", "merge", "-p", _ALLOW_ONE),)
    obstacles = {key: why for key, pod in samples.items() if (why := enforcement.why_it_never_surges(pod))}
    if obstacles:
        key = min(obstacles, key=sizes.__getitem__)
        cannot = f"{key.kind} {key.name} cannot surge ({obstacles[key]})"
        if all(sizes[key] > 1 for key in samples if key in obstacles or not enforcement.has_drain(samples[key])):
            return [Fix(f"{cannot}, so let one pod go at a time while the others serve", patch)]
        return [
            Fix(f"{cannot}, so run at least two replicas of each workload, and then set maxUnavailable: 1"),
            Fix("accept a gap whenever a node is drained", patch),
        ]
    if all(map(enforcement.has_drain, samples.values())):
        return [Fix("allow one disruption: the rule Drain already starts each replacement first", patch)]
    drain = Fix(
        "match its pods with an Active policy that has the rule Drain, which starts each replacement first; "
        "then the budget is no longer needed, and can have maxUnavailable: 1"
    )
    if all(sizes[key] > 1 for key in samples):
        return [drain, Fix("let one pod go at a time while the others serve", patch)]
    return [drain]
