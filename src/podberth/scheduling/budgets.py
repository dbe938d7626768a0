"""Disruption budgets, as the Eviction API reads them."""

from podberth.model.objects import Budget, Pod
from podberth.model.verdicts import some
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects


def covering_budgets(pod: Pod, cluster: Cluster) -> list[Budget]:
    budgets = (cluster.budgets[key] for key in sorted(cluster.budget_selectors.candidates(pod.namespace, pod.labels)))
    return [budget for budget in budgets if selects(budget.selector, pod.labels)]


def budget_objection(pod: Pod, cluster: Cluster) -> str:
    """Why the Eviction API would refuse today; empty if it would not. For previews: the operator just asks it."""
    budgets = covering_budgets(pod, cluster)
    if not pod.running or not budgets:
        return ""
    if budgets[1:]:
        return f"more than one disruption budget covers it ({some(budget.name for budget in budgets)})"
    budget = budgets[0]
    if budget.allowed > 0 or (not pod.ready and (budget.always_allow_unready or budget.healthy_enough)):
        return ""
    return f"disruption budget {budget.name} allows no disruption now"
