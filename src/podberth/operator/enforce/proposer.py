"""Keeps, for each workload that a reason judges as a whole, the pods that should move next."""

import asyncio
from collections.abc import Callable, Iterable

from podberth.decisions.changes import node_changed, pod_moved
from podberth.decisions.enforce.balance.workload import ControllerKey, Replicas, can_be_balanced, controller_key
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.candidates import has_workload_rules, workload_candidates
from podberth.decisions.enforce.decision import Hold
from podberth.decisions.enforce.dependents import TrackedWorkloads
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import Move
from podberth.decisions.matching import Matched
from podberth.kube.workqueue import CpuShare, Pacer, run_together
from podberth.model.moves import Method
from podberth.model.objects import Node, Pod
from podberth.operator.runtime.context import Context, Key

# These pass, or would hold any other pod too.
_SHARED_HOLDS = (
    Hold.PACED,
    Hold.RATE_LIMITED,
    Hold.DRY_RUN,
    Hold.PAUSED,
    Hold.OUTSIDE_WINDOW,
    Hold.WEBHOOK_UNAVAILABLE,
    Hold.CANNOT_RECORD,
)
_ALL, _FOR_ROOM = "all", "awaiting room"
_SETTLE_SECONDS = 0.1  # A burst of changes to one workload is judged once.
_RETRY_FOR_ROOM_SECONDS = 5.0
_CPU_SHARE = 0.1  # For one workload, and for all of them after nodes change.


class Proposer:
    """Owns each workload's latest proposals, and the rest that a costly one has earned."""

    def __init__(self, context: Context, ledger: Ledger) -> None:
        self.listeners: list[Callable[[Key], None]] = []
        """Each hears of a pod that has been proposed, or is so no longer."""
        self._cluster, self._ledger = context.cluster, ledger
        self._tracked = TrackedWorkloads(context.cluster)
        self._queue = context.queue("balance", self._reconcile)
        self._sweeps = context.queue("balance-all", self._sweep)
        self._proposed: dict[ControllerKey, dict[str, Candidate]] = {}
        self._rest: dict[ControllerKey, float] = {}
        self._held = context.report.held
        self._awaiting_room: set[ControllerKey] = set()
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Node, self._on_node)

    async def run(self) -> None:
        await run_together(self._queue.run(), self._sweeps.run())

    def note(self, pod: Pod, matched: Matched) -> Candidate | None:
        """The pod or its policies may have changed. Returns its standing proposal."""
        key = controller_key(pod)
        if key not in self._tracked.counted and not (has_workload_rules(matched) and can_be_balanced(pod)):
            return None
        self._look_again(key)
        return self._proposal(pod)

    def candidate(self, pod: Pod) -> Candidate | None:
        """By the index as it is this instant.

        A workload that is costly to judge keeps its last proposals, which the gates and the landing check still judge.
        """
        if (key := controller_key(pod)) in self._rest:
            self._look_again(key)
        elif key in self._tracked.counted:
            self._propose(key)
        return self._proposal(pod)

    def confirm(self, pod: Pod) -> Candidate | None:
        """For a pod that has been cleared: whether its move still helps, beside those that were cleared after it."""
        if (key := controller_key(pod)) not in self._tracked.counted:
            return None
        self._look_again(key)  # The next pod of its wave need not wait for this one's hand-over.
        if found := workload_candidates(Replicas(key, self._cluster), lambda each: each.uid == pod.uid):
            return found[0]
        self._proposed.get(key, {}).pop(pod.uid, None)  # So that it is news if it is proposed again.
        return None

    def after(self, move: Move) -> None:
        self._look_again(ControllerKey(move.record.namespace, move.controller))

    def after_new_usage(self, hot_nodes: Iterable[str]) -> None:
        self._awaiting_room.update(key for node in hot_nodes for key in self._tracked.on_node(node))
        self._retry_for_room(0)

    def after_hold(self) -> None:
        """Another pod may be able to go instead."""
        self._retry_for_room(_RETRY_FOR_ROOM_SECONDS)

    def _is_held(self, pod: Pod) -> bool:
        held = self._held.get((pod.namespace, pod.name))
        return held is not None and held.reason not in _SHARED_HOLDS

    def _retry_for_room(self, seconds: float) -> None:
        if self._awaiting_room:
            self._sweeps.add_after(_FOR_ROOM, seconds)

    def _look_again(self, key: ControllerKey) -> None:
        self._queue.add_after(key, self._rest.get(key, _SETTLE_SECONDS))

    def _proposal(self, pod: Pod) -> Candidate | None:
        candidate = self._proposed.get(controller_key(pod), {}).get(pod.uid)
        return candidate._replace(pod=pod) if candidate and not pod.terminating else None

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        for key in self._tracked.affected_by(old, new):
            self._look_again(key)
        if old and old.occupies and pod_moved(old, new):
            self._retry_for_room(_RETRY_FOR_ROOM_SECONDS)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if self._tracked.counted and node_changed(old, new):
            self._sweeps.add_after(_ALL, _SETTLE_SECONDS)

    async def _sweep(self, which: str) -> None:
        """It rests as it goes, since the node change that set it off may have started more urgent moves."""
        pacer, cpu = Pacer(), CpuShare(_CPU_SHARE)
        for key in list(self._awaiting_room if which == _FOR_ROOM else self._tracked.counted):
            with cpu:
                await self._queue.attempt(key)
            await (asyncio.sleep(cpu.take_rest()) if cpu.rest > _SETTLE_SECONDS else pacer.breathe())

    async def _reconcile(self, key: ControllerKey) -> None:
        with CpuShare(_CPU_SHARE) as cpu:
            self._propose(key)
        self._rest.pop(key, None)
        if key in self._tracked.counted and cpu.rest > _SETTLE_SECONDS:
            self._rest[key] = cpu.rest

    def _propose(self, key: ControllerKey) -> None:
        moves = [move for move in self._ledger.open(key.namespace) if move.controller == key.uid]
        if any(move.spec.method != Method.SURGE or not move.spec.wave or move.status.undoing for move in moves):
            return  # Nothing could begin beside such a move, and its end brings the workload back here.
        replicas = Replicas(key, self._cluster, self._is_held)
        before = self._proposed.pop(key, {})
        after = {each.pod.uid: each for each in workload_candidates(replicas)} if self._tracked.track(replicas) else {}
        (self._awaiting_room.add if replicas.awaits_room else self._awaiting_room.discard)(key)
        # The layout counts a cleared move as done, and its proposal must stand until the move has begun.
        after |= {uid: before[uid] for move in moves if (uid := move.spec.pod_uid) in before}
        if after:
            self._proposed[key] = after
        for uid in before.keys() ^ after.keys():
            for listener in self.listeners:
                listener((key.namespace, (before | after)[uid].pod.name))
