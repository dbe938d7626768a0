"""What Kubernetes itself and `kubectl drain` do to the pods of a node."""

import math
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.simulation.play import ALL_AT_ONCE, Departure, Play
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.objects import Budget, Pod
from podberth.model.rules import Taint
from podberth.model.units import format_duration, scaled
from podberth.model.workloads import kind_of
from podberth.scheduling.budgets import budget_objection, covering_budgets
from podberth.scheduling.taints import CORDON, covers

_SAFE_OR_DOWN = (Outcome.DOWN, Outcome.MOVES, Outcome.BLOCKED)
_UNREACHABLE = "node.kubernetes.io/unreachable"
_UNREACHABLE_NO_EXECUTE = Taint(_UNREACHABLE, "NoExecute")


def is_displaceable(pod: Pod) -> bool:
    """Daemons and static pods belong to their node, and a terminating pod has been dealt with."""
    return not (pod.shared.is_daemon or pod.terminating or pod.shared.annotations.mirror is not None)


def remove_nodes(play: Play, names: Iterable[str]) -> list[Departure]:
    departures = []
    for name in dict.fromkeys(names):
        for pod in _pods_on(play, name):
            departures += _delete(play, pod, "NodeRemoved", f"{pod} goes with its node {name}")
        play.world.remove(play.cluster.nodes.by_name[name])
    return departures


def evict_for_taints(play: Play, added: Mapping[str, list[Taint]]) -> list[Departure]:
    """`added` has the new NoExecute taints of each node."""
    departures = []
    play.vacated |= play.cluster.nodes.set_of(name for name, taints in added.items() if taints)
    for name, taints in added.items():
        for taint in taints:
            for pod in _pods_on(play, name):
                if (seconds := _tolerated_seconds(pod, taint)) < math.inf:
                    delay = f" after {format_duration(seconds)}" if seconds else ""
                    sentence = f"{pod} is evicted from {name} by Kubernetes{delay}, for taint {taint}"
                    departures += _delete(play, pod, "NoExecute", sentence)
    return departures


def cordon(play: Play, names: list[str]) -> None:
    _mark(play, names, (CORDON,), cordoned=True)


def lose_nodes(play: Play, names: list[str]) -> list[Departure]:
    """An outage. The nodes stay in the cluster, and so do their pods, which no kubelet reports as stopped."""
    _mark(play, names, (Taint(_UNREACHABLE, "NoSchedule"), _UNREACHABLE_NO_EXECUTE), ready=False)
    departures = []
    for name in names:
        for pod in filter(is_displaceable, _pods_on(play, name)):
            if _tolerated_seconds(pod, _UNREACHABLE_NO_EXECUTE) == math.inf:
                message = f"{pod} tolerates an unreachable node for ever, so it stays on {name} and is not recreated"
                play.record(Verb.HOLD, pod, name, "NodeLost", f"{message}.")
                play.conclude(play.world.workload_of(pod), Outcome.LOST, message)
                continue
            awaited = _why_replacement_waits(play, pod)
            sentence = f"{pod} is lost with its node {name}"
            departures.append(play.delete_pod(pod, ALL_AT_ONCE, "NodeLost", sentence, lingers=not awaited))
            if awaited:
                message = f"{pod} is replaced only once node {name} is deleted or marked out of service, as {awaited}"
                play.conclude(departures[-1].workload, Outcome.UNKNOWN, message)
    return departures


def recount_budgets(play: Play, keys: Iterable[tuple[str, str]]) -> None:
    """Work out what each allows, as its controller would. That needs its spec, which an old snapshot lacks."""
    for budget in map(play.cluster.budgets.__getitem__, keys):
        pods = play.covered_by(budget)
        if budget.max_unavailable is not None:
            desired = max(len(pods) - scaled(budget.max_unavailable, len(pods), math.ceil), 0)
        elif budget.min_available is not None:
            desired = scaled(budget.min_available, len(pods), math.ceil)
        else:
            continue
        healthy = sum(pod.ready for pod in pods)
        budget = budget._replace(healthy=healthy, desired=desired, counted=True)
        play.world.put(budget._replace(allowed=max(healthy - desired, 0), healthy_enough=healthy >= desired > 0))


class Drain:
    """kubectl evicts at once whatever the budgets allow, so podberth gets to surge only the pods that they hold."""

    def __init__(self, play: Play, names: list[str]) -> None:
        self._play = play
        self._held: dict[Pod, str] = {}
        self._by_budget: dict[Budget, list[Pod]] = {}
        allowed = []
        for pod in (pod for name in names for pod in _pods_on(play, name) if is_displaceable(pod)):
            if objection := budget_objection(pod, play.cluster):
                self._held[pod] = objection
            else:
                allowed.append((pod, play.pace_of_evictions(pod)))
            for budget in covering_budgets(pod, play.cluster) if pod.ready else ():
                self._by_budget.setdefault(budget, []).append(pod)
        self.departures = [
            play.delete_pod(pod, pace, "Drained", f"{pod} is evicted from {pod.node} by the drain")
            for pod, pace in allowed
        ]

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
                self._held[departure.pod] = why
            for departure in departures:
                if departure.replaced:
                    play.conclude(departure.workload, Outcome.BLOCKED, f"The drain does not finish: {why}")

    def finish(self) -> None:
        """Once podberth has made its moves, whatever is still held blocks the drain."""
        play = self._play
        for pod, objection in self._held.items():
            if pod not in play.departures:
                message = f"{pod} cannot be evicted from {pod.node}: {objection}"
                operators = play.pod_actions.get((pod.namespace, pod.name))
                why_no_surge = f" {operators.message}" if operators and operators.reason != "DisruptionBudget" else ""
                play.record(Verb.HOLD, pod, pod.node, "DisruptionBudget", f"{message}.{why_no_surge}")
                workload = play.world.workload_of(pod)
                play.conclude(workload, Outcome.BLOCKED, message)
                if not pod.shared.controller:
                    play.conclude(workload, Outcome.LOST, f"{message}, and nothing would recreate it")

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
            elif any(pod in self._held and pod in play.departures for pod in pods):
                message = f"Under its shared disruption budget {budget.name}, one surge lets the drain evict any pod"
            else:
                continue
            yield from (Verdict.on(workload, Outcome.UNKNOWN, message) for workload in workloads if workload != other)


def _pods_on(play: Play, node: str) -> list[Pod]:
    return sorted(play.cluster.pods.on_node(node), key=lambda pod: (pod.namespace, pod.name))


def _mark(play: Play, names: list[str], taints: tuple[Taint, ...], **state: bool) -> None:
    nodes = play.cluster.nodes
    for name in names:
        node = nodes.by_name[name]
        play.world.put(replace(node, taints=tuple(dict.fromkeys(node.taints + taints)), **state))
    play.vacated |= nodes.set_of(names)


def _delete(play: Play, pod: Pod, reason: str, sentence: str) -> list[Departure]:
    if is_displaceable(pod):
        return [play.delete_pod(pod, ALL_AT_ONCE, reason, sentence)]
    play.world.remove(pod)
    return []


def _tolerated_seconds(pod: Pod, taint: Taint) -> float:
    covering = [each.toleration_seconds for each in pod.shared.placement.tolerations if covers(each, taint)]
    limits = [max(seconds, 0) for seconds in covering if seconds is not None]
    return min(limits, default=math.inf if covering else 0)


def _why_replacement_waits(play: Play, pod: Pod) -> str:
    """Why the replacement of a pod on a dead node cannot start while that pod is still Terminating."""
    controller = pod.shared.controller
    if controller and kind_of(controller).has_members:
        return f"a {controller.kind} waits until the old pod is gone"
    for name in pod.claims if controller else ():
        claim = play.cluster.claims.get((pod.namespace, name))
        if claim and (claim.single_node or claim.single_pod) and name not in pod.ephemeral_claims:
            return f'claim "{name}" stays attached there'
    return ""
