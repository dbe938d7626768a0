"""Disruption budgets, as the Eviction API reads them."""

from podberth.model.messages import some
from podberth.model.objects import Budget, Pod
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
    if budget.allowed > 0 or (not pod.ready and (budget.always_allow_unready or budget.healthy_enough)):
        return ""
    if with_extra_pod and budget.healthy >= max(budget.desired, 1):
        return ""
    counts = f": {budget.name} needs {budget.desired} healthy pods and has {budget.healthy}" if budget.desired else ""
    return f"disruption budget {budget.name} allows no disruption now{counts}"
