"""Disruption budgets, as the Eviction API reads them."""

import math

from podberth.model.messages import some
from podberth.model.objects import Budget, Pod
from podberth.model.units import scaled
from podberth.model.workloads import is_handed_over
from podberth.model.workloads.workload import Workload
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects


def covering_budgets(pod: Pod, cluster: Cluster) -> list[Budget]:
    budgets = (cluster.budgets[key] for key in sorted(cluster.budget_selectors.candidates(pod.namespace, pod.labels)))
    return [budget for budget in budgets if selects(budget.selector, pod.labels)]


def budget_objection(pod: Pod, cluster: Cluster, *, with_extra_pod: bool = False) -> str:
    """Why the Eviction API would refuse now or, `with_extra_pod`, once a replacement is Ready. Empty if not."""
    budgets = covering_budgets(pod, cluster)
    if not pod.running or not budgets:
        return ""
    if budgets[1:]:
        names = some(budget.name for budget in budgets)
        return f"more than one PodDisruptionBudget covers it ({names}), and the Eviction API refuses such a pod"
    budget = budgets[0]
    if budget.failure and (pod.ready or not budget.always_allow_unready):
        return f"disruption budget {budget.name} cannot count its pods, and so allows nothing: {budget.failure}"
    if with_extra_pod and (workload := _counted_twice(pod, budget, cluster)):
        desired = _desired(budget, _size(budget, workload, cluster) + workload.replicas)
        if budget.healthy < desired:
            return f"in a surge, disruption budget {budget.name} needs {desired} healthy pods, and has {budget.healthy}"
    if budget.allowed > 0 or (not pod.ready and (budget.always_allow_unready or budget.healthy_enough)):
        return ""
    if with_extra_pod and budget.healthy >= max(budget.desired, 1):
        return ""
    counts = f": {budget.name} needs {budget.desired} healthy pods and has {budget.healthy}" if budget.desired else ""
    return f"disruption budget {budget.name} allows no disruption now{counts}"


def why_budget_forbids_surges(pod: Pod, cluster: Cluster) -> str:
    """Why the old pod could not be evicted at the end of a surge, even if all others were Ready. Empty if it could."""
    for budget in covering_budgets(pod, cluster):
        if workload := _counted_twice(pod, budget, cluster):
            size = _size(budget, workload, cluster)
            if _desired(budget, size + workload.replicas) > size:
                return (
                    f"disruption budget {budget.name} would count the replicas of {workload} twice and keep the old "
                    "pod, unless its minAvailable is a number"
                )
    return ""


def _counted_twice(pod: Pod, budget: Budget, cluster: Cluster) -> Workload | None:
    """Unless minAvailable is a number, a budget adds up the scale of each controller of its pods.

    Kubernetes takes a ReplicaSet and its owner for one only if that is a Deployment.
    """
    workload = cluster.owners.read_surging_workload(pod) if budget.needs_scale else None
    return workload if workload and workload.traits.counts_twice_in_budgets else None


def _size(budget: Budget, workload: Workload, cluster: Cluster) -> int:
    """How many pods the budget expects outside a surge."""
    pods = cluster.pods.select(budget.namespace, budget.selector)
    return max(sum(not (pod.terminating or pod.finished or is_handed_over(pod)) for pod in pods), workload.replicas)


def _desired(budget: Budget, expected: int) -> int:
    if budget.max_unavailable is not None:
        return expected - scaled(budget.max_unavailable, expected, math.ceil)
    return scaled(budget.min_available or 0, expected, math.ceil)
