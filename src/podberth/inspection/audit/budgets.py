"""Disruption budgets that would allow no disruption even if every pod were Ready."""

from collections.abc import Iterator

from podberth.decisions.enforce.decision import Hold
from podberth.inspection.audit.findings import Finding, Fix, kubectl, object_finding
from podberth.inspection.budgets import standstill_of
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.inventory import Inventory
from podberth.model.messages import some
from podberth.model.objects import Budget, Pod
from podberth.model.rules import LabelSelector
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects

_ALLOW_ONE = '{"spec":{"minAvailable":null,"maxUnavailable":1}}'


def budget_findings(
    budget: Budget, selector: LabelSelector | None, inventory: Inventory, cluster: Cluster
) -> Iterator[Finding]:
    """The rule Drain does not excuse one: the autoscalers read the budget, and never try the eviction."""
    if not (standstill := standstill_of(budget, inventory.workloads, cluster)):
        return
    cause, pinned = standstill.cause, standstill.pinned
    pods = [pod for each in pinned.values() for pod in each]
    if not any(not selector or selects(selector, pod.labels) for pod in pods):
        return
    subject = WorkloadKey("PodDisruptionBudget", budget.namespace, budget.name)
    message = (
        f"{subject} can never allow a disruption of {some(f'{key.kind} {key.name}' for key in pinned)}: {cause}. "
        "Karpenter cannot consolidate the nodes of its pods, nor Cluster Autoscaler remove them."
    )
    if standstill.cannot_count:
        message += " No drain of them ends, even under the rule Drain."
        fixes = [Fix("narrow its selector to pods whose controller has replicas, or give minAvailable as a number")]
    else:
        samples = {key: each[0] for key, each in pinned.items()}
        fixes = _fixes(budget, samples, standstill.sizes, Enforcement(cluster, inventory.now))
    nodes = {pod.node for pod in pods if pod.node}
    yield object_finding(subject, Hold.DISRUPTION_BUDGET.value, "BudgetAllowsNone", message, fixes, nodes)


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
