"""The pods that are held, each woken by the changes that its gate says could end the hold."""

import asyncio

from podberth.decisions.changes import node_changed, pod_changed, policy_changed, versions
from podberth.decisions.enforce.decision import Wake
from podberth.decisions.enforce.ledger import Ledger
from podberth.kube.workqueue import CpuShare, Pacer, WorkQueue
from podberth.model.autoscalers import Autoscaler
from podberth.model.constraints import LimitRange, ResourceQuota, RuntimeClass
from podberth.model.objects import AttachLimits, Budget, Claim, Namespace, Node, OwnerRef, Pod, PriorityClass, Volume
from podberth.model.pause import Pause
from podberth.model.policy import Policy
from podberth.operator.runtime.context import Context, Key

_CHANGE_ROOM = (
    Namespace,
    Claim,
    Volume,
    AttachLimits,
    PriorityClass,
    ResourceQuota,
    LimitRange,
    RuntimeClass,
    Autoscaler,
)

_Topic = tuple[Wake, str, str]
"""A kind of change, with the namespace and the workload that it concerns, if it is that narrow."""


class Wakeups:
    """Owns the index from each kind of change to the held pods that wait for it."""

    def __init__(self, context: Context, ledger: Ledger, queue: WorkQueue[Key]) -> None:
        self._cluster, self._ledger, self._queue = context.cluster, ledger, queue
        self._waiting: dict[_Topic, dict[Key, None]] = {}
        self._topics: dict[Key, list[_Topic]] = {}
        self._changes = Wake.NEVER
        self._changed = asyncio.Event()
        listen = context.cache.listen
        listen(Pod, self._on_pod)
        listen(Budget, lambda old, new: self._wake_now((Wake.BUDGETS, versions(old, new)[0].namespace, "")))
        listen(Node, lambda old, new: self.wake(Wake.ROOM | Wake.NODES) if node_changed(old, new) else None)
        listen(Policy, lambda old, new: self.wake(Wake.ROOM) if policy_changed(old, new) else None)
        listen(Pause, lambda _old, _new: self.wake(Wake.OPERATOR))
        for kind in _CHANGE_ROOM:
            listen(kind, lambda _old, _new: self.wake(Wake.ROOM))

    def add(self, pod: Pod, wake: Wake) -> None:
        key = (pod.namespace, pod.name)
        self.discard(key)
        topics = [(each, "", "") for each in wake & (Wake.ROOM | Wake.NODES | Wake.OPERATOR)]
        if Wake.BUDGETS in wake:
            topics.append((Wake.BUDGETS, pod.namespace, ""))
        if Wake.WORKLOAD in wake:
            topics.append(self._workload_topic(pod.namespace, self._cluster.owners.workload(pod)))
        self._topics[key] = topics
        for topic in topics:
            self._waiting.setdefault(topic, {})[key] = None

    def discard(self, key: Key) -> None:
        for topic in self._topics.pop(key, ()):
            del self._waiting[topic][key]
            if not self._waiting[topic]:
                del self._waiting[topic]

    def wake(self, changes: Wake) -> None:
        self._changes |= changes
        self._changed.set()

    def wake_workload(self, namespace: str, workload: OwnerRef | None) -> None:
        self._wake_now(self._workload_topic(namespace, workload))

    async def run(self) -> None:
        """Each of these changes wakes many pods, so judging them may take at most a fifth of the time."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            changes, self._changes = self._changes, Wake.NEVER
            cpu, pacer = CpuShare(0.2, longest_step=0.05), Pacer()
            for key in {key: None for change in changes for key in self._waiting.get((change, "", ""), ())}:
                if key in self._topics:
                    with cpu:
                        await self._queue.attempt(key)
                    await pacer.breathe()
            await asyncio.sleep(max(0.02, cpu.rest))

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if self._waiting and pod_changed(old, new):
            self.wake(Wake.ROOM)
            for pod in versions(old, new):
                # While a move is open its siblings would all be held again, and its end wakes them.
                if not any(self._ledger.slots_taken(pod)):
                    self.wake_workload(pod.namespace, self._cluster.owners.workload(pod))

    def _workload_topic(self, namespace: str, workload: OwnerRef | None) -> _Topic:
        """Workloads whose owners cannot be read to the end take turns with each other."""
        return (
            Wake.WORKLOAD,
            namespace,
            workload.uid if workload and self._cluster.owners.follows(workload) else "",
        )

    def _wake_now(self, topic: _Topic) -> None:
        for key in list(self._waiting.get(topic, ())):
            self.discard(key)
            self._queue.add(key)
