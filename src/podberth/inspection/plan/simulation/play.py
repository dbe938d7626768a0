"""The record of one run of the simulation: which pods went, how fast, and what became of their replacements."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.simulation.preemption import PREEMPTED
from podberth.inspection.plan.simulation.scheduler import Batch, Scheduler, Start
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.inspection.workloads import successor
from podberth.model.moves import Method
from podberth.model.objects import Budget, Pod
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.budgets import covering_budgets
from podberth.scheduling.node_index import NodeSet


class Pace(NamedTuple):
    """Of the Ready pods that go under one limit, only so many are missing at a time."""

    limit: str
    at_once: float


ALL_AT_ONCE = Pace("", math.inf)


@dataclass(eq=False, slots=True)
class Departure:
    pod: Pod
    workload: WorkloadKey
    pace: Pace
    start: Start | None  # Of its replacement, if it has a controller.
    reason: str = ""  # That of its action. A rollout's pods have none, since one action stands for all.
    sentence: str = ""  # What happens to the pod, without the fate of its replacement.
    method: str = ""
    risk: str = ""  # Why it may be evicted first, although it surges here.
    loses: str = ""  # The data that goes with it.

    @property
    def replaced(self) -> bool:
        return bool(self.start and self.start.node)

    def action(self) -> Action:
        pod, start = self.pod, self.start
        if start is None:
            fate = "; no controller replaces it"
        elif start.node:
            fate = "" if self.method else f"; its replacement fits on {start.node}"
        else:
            fate = f"; its replacement {start.problem}"
        risk = f" It may be evicted first, as {self.risk}." if self.risk else ""
        loss = f" It loses the data in {self.loses}." if self.loses else ""
        message = f"{self.sentence}{fate}.{risk}{loss}"
        workload, to = self.workload.reference, start.node if start else ""
        return Action(
            Verb.EVICT, "Pod", pod.namespace, pod.name, pod.node, message, self.reason, workload, self.method, to
        )


class Play:
    """Owns what one run has found: the pods that went, the actions and the verdicts."""

    def __init__(self, world: World) -> None:
        self.world, self.cluster = world, world.cluster
        self.scheduler = Scheduler(world, self._preempt, self._replace_victims)
        self.preemptors: set[Batch] = set()
        """Those that have taken the room of placeholders."""
        self._victims: list[Departure] = []
        self.departures: dict[Pod, Departure] = {}
        self.pod_actions: dict[tuple[str, str], Action] = {}  # On the pods that do not leave.
        self.workload_actions: dict[WorkloadKey, Action] = {}
        self.verdicts: list[Verdict] = []
        self.new_templates: dict[WorkloadKey, Workload] = {}
        self.ready_before: dict[WorkloadKey, int] = {}
        self.slow_starts: dict[str, str] = {}
        """By the uid of a pod whose surge is under way: why its replacement may not be Ready in time."""
        self.vacated: NodeSet = 0
        """The nodes that are drained or lost. A pod that tolerates this can still be bound there."""
        self._replacements: dict[Hashable, Pod] = {}
        self._budget_paces: dict[tuple[str, str], Pace] = {}

    def actions(self) -> list[Action]:
        departures = (each.action() for each in self.departures.values() if each.reason)
        return [*departures, *self.pod_actions.values(), *self.workload_actions.values()]

    def delete_pod(
        self, pod: Pod, pace: Pace, reason: str = "", sentence: str = "", *, lingers: bool = False
    ) -> Departure:
        """Delete a pod. One that `lingers` stays Terminating, because no kubelet confirms that it has stopped."""
        departure = self.add_departure(pod, pace, reason, sentence, overlaps=lingers)
        if lingers:
            self.world.put(replace(pod, terminating=True, ready=False))
        else:
            self.world.remove(pod)
        self.world.count_in_quotas(pod, -1)
        return departure

    def add_departure(self, pod: Pod, pace: Pace, reason: str, sentence: str, *, overlaps: bool) -> Departure:
        """A replacement that `overlaps` with the pod needs a name of its own. Otherwise it takes the pod's."""
        workload, start = self.world.workload_of(pod), None
        if workload not in self.ready_before:
            self.ready_before[workload] = self.world.ready_count(workload)
        if pod.shared.controller:
            new = self.replacement(pod, f"{pod.name}-(new)" if overlaps else pod.name)
            start = Start(new, workload, pod, ~self.vacated)
        departure = self.departures[pod] = Departure(pod, workload, pace, start, reason, sentence)
        return departure

    def replacement(self, pod: Pod, name: str) -> Pod:
        if self.new_templates and (workload := self.new_templates.get(self.world.workload_of(pod))):
            return successor(workload, pod)
        if (key := pod.replica_key) not in self._replacements:
            self._replacements[key] = with_admission_defaults(self.world.enforcement.replacement(pod), self.cluster)
        return replace(self._replacements[key], name=name)

    def start_replacements(self, departures: list[Departure]) -> None:
        self.scheduler.start(departure.start for departure in departures if departure.start)
        for departure in departures:
            if departure.pod.ready and not departure.replaced and departure.method != Method.SURGE:
                self.count_in_budgets(departure.pod, -1)

    def put_back(self, departure: Departure, *, is_tried_again: bool = False) -> None:
        """The pod stays after all. Its replacement goes, but one that `is_tried_again` keeps competing for room."""
        pod = departure.pod
        if departure.start and not is_tried_again:
            self.scheduler.withdraw(departure.start)
        del self.departures[pod]
        self.world.put(pod)
        if departure.method == Method.SURGE:
            return  # It has counted in its quotas and budgets all along.
        self.world.count_in_quotas(pod, 1)
        if pod.ready:
            self.count_in_budgets(pod, 1)

    def pace_of_evictions(self, pod: Pod) -> Pace:
        """As its disruption budget has it, before the first of them."""
        for budget in covering_budgets(pod, self.cluster):
            key = budget.namespace, budget.name
            if key not in self._budget_paces:
                # Each pod of another workload that becomes Ready lets one more of this one go.
                pods = self.covered_by(budget)
                unready = sum(not other.ready for other in pods) if self.is_shared(pods) else 0
                self._budget_paces[key] = Pace(budget.name, budget.allowed + unready)
            return self._budget_paces[key]
        return ALL_AT_ONCE

    def covered_by(self, budget: Budget) -> list[Pod]:
        pods = self.cluster.pods.select(budget.namespace, budget.selector)
        return [pod for pod in pods if not (pod.finished or pod.terminating)]

    def is_shared(self, pods: Iterable[Pod]) -> bool:
        return len(set(map(self.world.workload_of, pods))) > 1

    def record(self, verb: Verb, pod: Pod, node: str, reason: str, message: str, to: str = "") -> None:
        """The one action on a pod that does not leave."""
        workload = self.world.workload_of(pod).reference
        action = Action(verb, "Pod", pod.namespace, pod.name, node, message, str(reason), workload, to=to)
        self.pod_actions[pod.namespace, pod.name] = action

    def conclude(self, workload: WorkloadKey, outcome: Outcome, message: str, nodes: Iterable[str] = ()) -> None:
        self.verdicts.append(Verdict.on(workload, outcome, message, nodes))

    def count_in_budgets(self, pod: Pod, change: int) -> None:
        for budget in covering_budgets(pod, self.cluster):
            self.world.put(budget._replace(allowed=budget.allowed + change, healthy=budget.healthy + change))

    def _preempt(self, pod: Pod, batch: Batch) -> None:
        self.preemptors.add(batch)
        if pod.terminating:
            self.world.remove(pod)
        else:
            sentence = f"{pod} is preempted on {pod.node} for {batch.workload}"
            self._victims.append(self.delete_pod(pod, ALL_AT_ONCE, PREEMPTED, sentence))

    def _replace_victims(self) -> None:
        if victims := self._victims:
            self._victims = []
            self.start_replacements(victims)
