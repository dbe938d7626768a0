"""Disruption budgets that would allow no disruption even if every pod were Ready. `audit` and `plan` both ask."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from podberth.inspection.workloads import workload_of
from podberth.model.messages import counted
from podberth.model.objects import Budget, Pod
from podberth.model.units import scaled
from podberth.model.workloads import is_handed_over, kind_of
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects

Workloads = Mapping[tuple[str, str, str], Workload]


class Standstill(NamedTuple):
    cause: str
    cannot_count: bool  # Then not even a surge gets a pod past it.
    pinned: dict[WorkloadKey, list[Pod]]  # The pods that it keeps on their nodes.
    sizes: dict[WorkloadKey, int]


def standstill_of(budget: Budget, workloads: Workloads, cluster: Cluster) -> Standstill | None:
    by_workload = pods_by_workload(budget, cluster)
    sizes = {key: _full_size(workloads.get(key), pods, budget) for key, pods in by_workload.items()}
    failure = why_it_cannot_count(budget, cluster)
    cause = f"it cannot count its pods, as {failure}" if failure else _why_it_allows_none(budget, sum(sizes.values()))
    pinned = {key: pods for key, pods in sorted(by_workload.items()) if _keeps_its_node(pods[0])}
    return Standstill(cause, bool(failure), pinned, sizes) if cause else None


def pods_by_workload(budget: Budget, cluster: Cluster) -> dict[WorkloadKey, list[Pod]]:
    """A surge does not change its workload's scale, so a pod that is handed over is left out."""
    by_workload: dict[WorkloadKey, list[Pod]] = {}
    for pod in cluster.pods.select(budget.namespace, budget.selector):
        if not (pod.finished or pod.terminating or is_handed_over(pod)):
            by_workload.setdefault(workload_of(pod, cluster), []).append(pod)
    return by_workload


def why_it_cannot_count(budget: Budget, cluster: Cluster) -> str:
    """Its controller asks the owner of each pod for its scale, even of a pod that has finished."""
    pods = cluster.pods.select(budget.namespace, budget.selector) if budget.needs_scale else ()
    if unscaled := [workload_of(pod, cluster) for pod in pods if has_no_scale(pod)]:
        return selects_unscaled(min(unscaled))
    return budget.failure


def has_no_scale(pod: Pod) -> bool:
    return pod.shared.is_daemon or kind_of(pod.shared.controller).runs_to_completion


def selects_unscaled(workload: WorkloadKey) -> str:
    return f"it selects a pod of {workload.kind} {workload.name}, which has no number of replicas"


def _full_size(workload: Workload | None, pods: list[Pod], budget: Budget) -> int:
    """A pod that is missing for now, or extra in a rollout, says nothing about the budget."""
    if workload and workload.traits.keeps_replicas and selects(budget.selector, workload.template.labels):
        return workload.replicas
    return len(pods)


def _keeps_its_node(pod: Pod) -> bool:
    """Nobody evicts a daemon or a static pod, and the pod of a Job ends by itself."""
    return not (has_no_scale(pod) or pod.shared.annotations.mirror is not None)


def _why_it_allows_none(budget: Budget, size: int) -> str:
    if not size:
        return ""
    if (most := budget.max_unavailable) is not None:
        return "" if scaled(most, size, math.ceil) else f"it has maxUnavailable {most}"
    if (least := budget.min_available) is not None:
        needs_all = scaled(least, size, math.ceil) >= size
        return f"it has minAvailable {least}, and selects {counted(size, 'pod')}" if needs_all else ""
    # An old snapshot has neither field, so the status must bear it out.
    is_idle = budget.is_manifest or (budget.healthy and not (budget.desired or budget.allowed))
    return "it has neither minAvailable nor maxUnavailable" if is_idle else ""
