"""Keeps, for each workload whose spread or preferences are enforced, the one pod that should move next."""

import asyncio
import time
from collections.abc import Callable

from podberth.decisions.enforce.balance.workload import can_be_balanced, is_balanced, layout_of
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.moves import Move, Moves
from podberth.decisions.enforce.sources import balance_candidate
from podberth.decisions.matching import Matched, match_policies
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.objects import Node, Pod
from podberth.model.rules import LabelSelector
from podberth.operator.runtime.changes import node_changed, pod_moved, versions
from podberth.operator.runtime.context import Context, Key
from podberth.scheduling.selectors import SelectorIndex, selects

_SETTLE_SECONDS = 0.1  # A burst of changes to one workload is scored once.
_REST_FACTOR = 9  # Scoring one workload, or all of them after nodes change, takes at most a tenth of the time.
_MAX_REST_SECONDS = 60.0
_SWEEP_STEP_SECONDS = 0.01

_Workload = tuple[str, str]
"""A namespace, and the uid of a controller."""


class Balancer:
    def __init__(self, context: Context, moves: Moves) -> None:
        self.listeners: list[Callable[[Key], None]] = []
        """Each hears of a pod that has become its workload's next to move, or has stopped being that."""
        self._cluster, self._moves = context.cluster, moves
        self._queue = context.queue("balance", self._reconcile)
        self._sweeps = context.queue("balance-all", self._sweep)
        self._counted: dict[_Workload, list[LabelSelector | None]] = {}
        """For each workload that has goals, the selectors of its spread constraints."""
        self._counters: SelectorIndex[tuple[_Workload, int]] = SelectorIndex()
        self._chosen: dict[_Workload, Candidate] = {}
        self._rest: dict[_Workload, float] = {}
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Node, self._on_node)

    async def run(self) -> None:
        await run_together(self._queue.run(), self._sweeps.run())

    def note(self, pod: Pod, matched: Matched) -> Candidate | None:
        """The pod or its policies may have changed. Returns the last choice for its workload, if that was this pod."""
        workload = _workload_of(pod)
        if workload not in self._counted and not (is_balanced(matched) and can_be_balanced(pod)):
            return None
        self._look_again(workload)
        return self._choice_of(pod)

    def candidate(self, pod: Pod) -> Candidate | None:
        """Whether the pod is the next to move, by the index as it is this instant.

        A workload that is costly to score keeps its last choice, which the gates and the landing check still judge.
        """
        if (workload := _workload_of(pod)) in self._rest:
            self._look_again(workload)
        elif workload in self._counted:
            self._choose(workload)
        return self._choice_of(pod)

    def after(self, move: Move) -> None:
        workload = (move.record.namespace, move.spec.controller.uid if move.spec.controller else "")
        if any(policy.balances for policy in self._cluster.policies) or workload in self._counted:
            self._look_again(workload)

    def _look_again(self, workload: _Workload) -> None:
        self._queue.add_after(workload, self._rest.get(workload, _SETTLE_SECONDS))

    def _choice_of(self, pod: Pod) -> Candidate | None:
        chosen = self._chosen.get(_workload_of(pod))
        return chosen._replace(pod=pod) if chosen and chosen.pod.uid == pod.uid and not pod.terminating else None

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        for pod in versions(old, new) if self._counted else ():
            if (own := _workload_of(pod)) in self._counted and (new is None or _workload_of(new) != own):
                self._look_again(own)  # The checker reports the pods that still belong to it.
            if pod.node and pod_moved(old, new):
                for workload, number in self._counters.candidates(pod.namespace, pod.labels):
                    if selects(self._counted[workload][number], pod.labels):
                        self._look_again(workload)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if self._counted and node_changed(old, new):
            self._sweeps.add_after("", _SETTLE_SECONDS)

    async def _sweep(self, _: str) -> None:
        """It rests as it goes, since the node change that set it off may have started more urgent moves."""
        pacer, spent = Pacer(), 0.0
        for workload in list(self._counted):
            started = time.process_time()
            await self._queue.attempt(workload)
            spent += time.process_time() - started
            if spent > _SWEEP_STEP_SECONDS:
                await asyncio.sleep(min(_REST_FACTOR * spent, _MAX_REST_SECONDS))
                spent = 0.0
            await pacer.breathe()

    async def _reconcile(self, workload: _Workload) -> None:
        started = time.process_time()
        self._choose(workload)
        self._rest.pop(workload, None)
        if workload in self._counted and (rest := _REST_FACTOR * (time.process_time() - started)) > _SETTLE_SECONDS:
            self._rest[workload] = min(rest, _MAX_REST_SECONDS)

    def _choose(self, workload: _Workload) -> None:
        namespace, controller = workload
        if any(move.spec.controller and move.spec.controller.uid == controller for move in self._moves.open(namespace)):
            return  # Half a move says nothing about the layout, and its end brings the workload back here.
        replicas = self._cluster.pods.controlled_by(namespace, controller)
        distinct = {(pod.shared, id(pod.labels)): pod for pod in replicas}.values()
        enforced = any(is_balanced(match_policies(pod, self._cluster)) for pod in distinct)
        layout = layout_of(replicas, self._cluster) if enforced else None
        self._track(workload, [each.label_selector for each in layout.goals.spread] if layout else None)
        before, after = self._chosen.pop(workload, None), balance_candidate(layout) if layout else None
        if after:
            self._chosen[workload] = after
        if (before and before.pod.uid) != (after and after.pod.uid):
            for candidate in versions(before, after):
                for listener in self.listeners:
                    listener((namespace, candidate.pod.name))

    def _track(self, workload: _Workload, selectors: list[LabelSelector | None] | None) -> None:
        if selectors == self._counted.get(workload):
            return
        for number in range(len(self._counted.pop(workload, ()))):
            self._counters.remove((workload, number))
        if selectors is not None:
            self._counted[workload] = selectors
            for number, selector in enumerate(selectors):
                self._counters.add((workload, number), (workload[0],), selector)


def _workload_of(pod: Pod) -> _Workload:
    return pod.namespace, pod.shared.controller.uid if pod.shared.controller else ""
