"""`kubectl drain`: it tries to evict every pod at once. podberth's webhook answers first, and then the budgets."""

from collections.abc import Iterator

from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.simulation.disruptions import is_displaceable, pods_on
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.surge_risks import SurgeRisks
from podberth.inspection.plan.simulation.webhook import ASKER, ask_webhook
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.messages import some
from podberth.model.moves import Method
from podberth.model.objects import Budget, Pod
from podberth.scheduling.budgets import budget_objection, covering_budgets

_SAFE_OR_DOWN = (Outcome.DOWN, Outcome.MOVES, Outcome.BLOCKED)


class Drain:
    """Owns the pods whose eviction was refused at first. The simulated operator moves those that podberth holds."""

    def __init__(self, play: Play, names: list[str]) -> None:
        self._play = play
        pods = [pod for name in names for pod in pods_on(play, name)]
        self._answers = ask_webhook(play, list(filter(is_displaceable, pods)))
        # kubectl also looks at the pods that are terminating already.
        awaited = [pod for pod in pods if not (pod.finished or pod.shared.belongs_to_its_node)]
        self._with_empty_dirs = [pod for pod in awaited if pod.shared.empty_dirs]
        self._never_stopping = [pod for pod in awaited if not play.cluster.nodes.by_name[pod.node].ready]
        self._risks = SurgeRisks(play, self._answers)
        # kubectl waits for these too, and a replacement that needs their volume starts once they have stopped.
        for pod in filter(play.world.is_stopping, pods):
            play.world.remove(pod)
        self._refused: dict[Pod, str] = {}  # By a budget.
        self._by_budget: dict[Budget, list[Pod]] = {}
        self.workloads = set(map(play.world.workload_of, self._answers))
        allowed = []
        for pod, answer in self._answers.items():
            pace = play.pace_of_evictions(pod)
            if not answer.held and (objection := budget_objection(pod, play.cluster)):
                self._refused[pod] = objection
            elif not answer.held:
                allowed.append((pod, pace))
            for budget in covering_budgets(pod, play.cluster) if pod.ready else ():
                self._by_budget.setdefault(budget, []).append(pod)
        self.departures = [play.delete_pod(pod, pace, "Drained", self._sentence(pod)) for pod, pace in allowed]

    def stop_at_spent_budgets(self) -> None:
        """Once the replacements are known: each that cannot start uses up a disruption for good."""
        play = self._play
        for budget, pods in self._by_budget.items():
            departures = [play.departures[pod] for pod in pods if pod in play.departures]
            unreplaced = [departure for departure in departures if not departure.replaced]
            if not unreplaced or len(unreplaced) < budget.allowed or len(departures) <= budget.allowed:
                continue
            why = f"disruption budget {budget.name} is used up by {unreplaced[0].pod}, which gets no replacement"
            for departure in unreplaced[budget.allowed :]:
                play.put_back(departure)
                self._refused[departure.pod] = why
            for departure in departures:
                if departure.replaced:
                    play.conclude(departure.workload, Outcome.BLOCKED, f"The drain does not finish: {why}")

    def finish(self) -> None:
        """Once podberth has made its moves, every hold has ended. Whatever a budget still keeps blocks the drain."""
        play = self._play
        for pod in (pod for pod in self._answers if pod not in play.departures):
            if objection := self._refused.get(pod) or budget_objection(pod, play.cluster):
                self._block(pod, objection)
            else:
                play.pod_actions.pop((pod.namespace, pod.name), None)
                sentence = f"{self._sentence(pod)} once its hold has timed out"
                play.start_replacements([play.delete_pod(pod, play.pace_of_evictions(pod), "Drained", sentence)])
        self._risks.mark_departures()
        for pod in self._with_empty_dirs:
            self._name_empty_dirs(pod)
        for pod in self._never_stopping:
            message = f"kubectl waits for {pod} to stop, which no kubelet confirms while {pod.node} is not Ready"
            self._stick(pod, "NodeNotReady", message)

    def shared_budget_verdicts(self, others: list[Verdict]) -> Iterator[Verdict]:
        """Under one budget, a workload's fate depends on that of the others."""
        play = self._play
        doubtful = {verdict.workload for verdict in others if verdict.outcome not in _SAFE_OR_DOWN}
        for budget, pods in self._by_budget.items():
            workloads = list(dict.fromkeys(map(play.world.workload_of, pods)))
            if len(workloads) < 2 or len(pods) <= budget.allowed:
                continue
            if other := next((workload for workload in workloads if workload in doubtful), None):
                message = f"It shares disruption budget {budget.name} with {other}, which may use it up"
            elif any(pod.shared.placement.affinity_terms for pod in pods):
                message = f"Under its shared disruption budget {budget.name}, a pod may wait for one that cannot go"
            elif any(map(self._is_moved, pods)) and not all(map(self._is_sure_to_wait, pods)):
                message = f"Under its shared disruption budget {budget.name}, one surge lets the drain evict any pod"
            else:
                continue
            yield from (Verdict.on(workload, Outcome.UNKNOWN, message) for workload in workloads if workload != other)

    def _name_empty_dirs(self, pod: Pod) -> None:
        """The drain is played as if kubectl had the flag, so that the plan also shows what giving it would do."""
        play, data = self._play, "emptyDir " + some(f'"{name}"' for name in pod.shared.empty_dirs)
        if departure := play.departures.get(pod):
            departure.loses = data
        if not play.world.deletes_empty_dirs:
            message = f"{pod} has {data}, so kubectl refuses {pod.node} unless --delete-emptydir-data deletes that data"
            self._stick(pod, "EmptyDir", message)

    def _stick(self, pod: Pod, reason: str, message: str) -> None:
        """A pod that a budget keeps has its action already."""
        play = self._play
        play.conclude(play.world.workload_of(pod), Outcome.BLOCKED, message)
        if pod in play.departures or pod.terminating:
            play.record(Verb.HOLD, pod, pod.node, reason, f"{message}.")

    def _is_moved(self, pod: Pod) -> bool:
        return pod in self._play.departures and bool(self._play.departures[pod].method)

    def _is_sure_to_wait(self, pod: Pod) -> bool:
        departure = self._play.departures.get(pod)
        return bool(self._answers[pod].held and departure and departure.method == Method.SURGE and not departure.risk)

    def _sentence(self, pod: Pod) -> str:
        why = self._answers[pod].why
        return f"{pod} is evicted from {pod.node} by {ASKER}" + (f", and does not wait: {why}" if why else "")

    def _block(self, pod: Pod, objection: str) -> None:
        play, passes = self._play, self._answers[pod].why
        message = f"{pod} cannot be evicted from {pod.node}: {objection}"
        operators = play.pod_actions.get((pod.namespace, pod.name))
        why_no_surge = f" podberth does not surge it: {passes}." if passes else ""
        if operators and operators.reason != "DisruptionBudget":
            why_no_surge = f" {operators.message}"
        play.record(Verb.HOLD, pod, pod.node, "DisruptionBudget", f"{message}.{why_no_surge}")
        workload = play.world.workload_of(pod)
        play.conclude(workload, Outcome.BLOCKED, message)
        if not pod.shared.controller:
            play.conclude(workload, Outcome.LOST, f"{message}, and nothing would recreate it")
