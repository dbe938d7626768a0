"""The workloads that manifests leave under a budget which no later drain gets past."""

from collections.abc import Collection, Iterator

from podberth.inspection.budgets import Workloads, has_no_scale, pods_by_workload, selects_unscaled, standstill_of
from podberth.inspection.plan.changes import Changes
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.messages import some
from podberth.model.objects import Budget, Namespace, Node, Pod
from podberth.model.policy import Policy
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.budgets import covering_budgets
from podberth.scheduling.selectors import selects


class FutureDrains:
    """Make it before the changes. Owns the workloads that were blocked already, which no plan reports."""

    def __init__(self, world: World, workloads: Workloads, changes: Changes) -> None:
        self._world, self._workloads = world, workloads
        written = (*changes.workloads, *(item for _, item in changes.objects if isinstance(item, Budget | Pod)))
        self._namespaces = {each.namespace for each in written}
        # These decide whether a surge gets a pod past its budget.
        if any(isinstance(item, Policy | Namespace | Node) for _, item in changes.objects):
            self._namespaces |= {budget.namespace for budget in world.cluster.budgets.values()}
        self._before = dict(self._blocked(workloads)).keys()

    def verdicts(self, applied: Collection[Workload]) -> list[Verdict]:
        blocked = self._blocked({**self._workloads, **{each.key: each for each in applied}})
        return [
            Verdict.on(workload, Outcome.BLOCKED, f"Every drain of its nodes would hang: {why}")
            for workload, why in blocked
            if workload not in self._before
        ]

    def _blocked(self, workloads: Workloads) -> Iterator[tuple[WorkloadKey, str]]:
        cluster = self._world.cluster
        periodic = [each for each in workloads.values() if each.traits.is_periodic] if self._namespaces else []
        for budget in [each for each in cluster.budgets.values() if each.namespace in self._namespaces]:
            # A CronJob has no pod today, but keeps those of its last runs from then on.
            jobs = (each for each in periodic if each.namespace == budget.namespace and budget.needs_scale)
            if job := next((each for each in jobs if selects(budget.selector, each.template.labels)), None):
                budget = budget._replace(failure=selects_unscaled(job.key))
            if standstill := standstill_of(budget, workloads, cluster):
                why = f"disruption budget {budget.name} can never allow a disruption, as {standstill.cause}"
                for workload, (pod, *_) in standstill.pinned.items():
                    if standstill.cannot_count or not self._world.enforcement.surges_in_a_drain(pod):
                        yield workload, why
            for workload, (pod, *_) in pods_by_workload(budget, cluster).items():
                if len(budgets := covering_budgets(pod, cluster)) > 1 and not has_no_scale(pod):
                    names = some(each.name for each in budgets)
                    yield workload, f"the Eviction API refuses a pod that has more than one disruption budget ({names})"
