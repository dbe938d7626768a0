"""The pods whose eviction is held, each woken by the changes that could end its hold."""

import asyncio
import time

from podberth.decisions.enforce.evaluate import Hold
from podberth.decisions.enforce.moves import Ledger
from podberth.kube.workqueue import Pacer, WorkQueue
from podberth.model.objects import AttachLimits, Claim, Namespace, Node, Pod, PriorityClass, Volume
from podberth.model.policy import Policy
from podberth.operator.runtime.changes import node_changed, pod_changed, policy_changed, versions
from podberth.operator.runtime.context import Context, Key

_BY_WORKLOAD = (Hold.PACED, Hold.BACKED_OFF)
_BY_ANY_CHANGE = (Hold.NOWHERE_TO_GO, Hold.PEER_GOES, Hold.WEBHOOK_UNAVAILABLE)
# The other holds end with a change to the pod, its claims or its policies, which the checker reports, or by a timer.


class HeldEvictions:
    def __init__(self, context: Context, ledger: Ledger, queue: WorkQueue[Key]) -> None:
        self._cluster, self._ledger, self._queue = context.cluster, ledger, queue
        self._on_any_change: dict[Key, None] = {}
        self._by_workload: dict[str, dict[Key, None]] = {}
        self._workload_of: dict[Key, str] = {}
        self._changed = asyncio.Event()
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Node, lambda old, new: self.wake() if node_changed(old, new) else None)
        context.cache.listen(Policy, lambda old, new: self.wake() if policy_changed(old, new) else None)
        for kind in (Namespace, Claim, Volume, AttachLimits, PriorityClass):
            context.cache.listen(kind, lambda _old, _new: self.wake())

    def add(self, pod: Pod, hold: Hold) -> None:
        key = (pod.namespace, pod.name)
        self.discard(key)
        if hold in _BY_ANY_CHANGE:
            self._on_any_change[key] = None
        elif hold in _BY_WORKLOAD and (workload := self._cluster.owners.workload(pod)):
            self._by_workload.setdefault(workload.uid, {})[key] = None
            self._workload_of[key] = workload.uid

    def discard(self, key: Key) -> None:
        self._on_any_change.pop(key, None)
        if workload := self._workload_of.pop(key, None):
            del self._by_workload[workload][key]
            if not self._by_workload[workload]:
                del self._by_workload[workload]

    def wake(self) -> None:
        """Something changed that might make room."""
        self._changed.set()

    def wake_siblings(self, pod: Pod) -> None:
        if self._by_workload and (workload := self._cluster.owners.workload(pod)):
            self._wake_workload(workload.uid)

    def wake_all(self) -> None:
        self.wake()
        for workload in list(self._by_workload):
            self._wake_workload(workload)

    async def run(self) -> None:
        """Almost any change can make room, so all who wait for it are looked at, in at most a fifth of the time."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            spent, pacer = 0.0, Pacer()
            for key in list(self._on_any_change):
                if key in self._on_any_change:
                    started = time.process_time()
                    await self._queue.attempt(key)
                    # An attempt that had to wait has measured the work of others.
                    spent += min(time.process_time() - started, 0.05)
                    await pacer.breathe()
            await asyncio.sleep(max(0.02, 4 * spent))

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if (self._on_any_change or self._by_workload) and pod_changed(old, new):
            self.wake()
            for pod in versions(old, new):
                self.wake_siblings(pod)

    def _wake_workload(self, workload: str) -> None:
        move = self._ledger.move_in(workload)
        if move is None or move.overdue:  # Otherwise they would all be held again; the end of the move wakes them.
            for key in self._by_workload.pop(workload, ()):
                del self._workload_of[key]
                self._queue.add(key)
