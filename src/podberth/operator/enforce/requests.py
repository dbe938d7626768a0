"""The Pending records of held evictions, from when the watch shows one until a move takes it over or it ends."""

from msgspec.structs import replace

from podberth.decisions.enforce.decision import Decision
from podberth.decisions.enforce.evictions import has_not_begun, status_of_request
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import Move
from podberth.kube.errors import ignoring
from podberth.model.moves import PodMove
from podberth.model.objects import Pod
from podberth.model.workloads import is_handed_over
from podberth.operator.enforce import reports
from podberth.operator.enforce.executor import Executor
from podberth.operator.enforce.records import Records
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, Key
from podberth.operator.runtime.pod_moves import save_record

_LOOK_AGAIN_SECONDS = 1.0


class Requests:
    """Owns the latest decision about each pod whose request waits. The gatekeeper starts its move."""

    def __init__(self, context: Context, ledger: Ledger, records: Records, executor: Executor) -> None:
        self._context, self._cluster, self._clock = context, context.cluster, context.clock
        self._ledger, self._records, self._executor = ledger, records, executor
        self._decisions: dict[Key, Decision] = {}
        self._queue = context.queue("request", self._reconcile, workers=4)
        context.cache.listen(PodMove, lambda _old, new: self.add(new) if new and new.is_pending else None)

    async def run(self) -> None:
        metrics.DRAIN_PODS.set_function(self._cluster.moves.count_held)
        try:
            await self._queue.run()
        finally:
            metrics.DRAIN_PODS.set_function(lambda: 0)

    def add(self, record: PodMove) -> None:
        self._queue.add(record.key)

    def note(self, pod: Pod, decision: Decision) -> None:
        if record := self._cluster.moves.open_request(pod):
            self._decisions[record.key] = decision
            self.add(record)

    async def _reconcile(self, key: Key) -> None:
        record = self._cluster.moves.by_key.get(key)
        if record is None or not has_not_begun(record, self._cluster):
            self._decisions.pop(key, None)
            return
        self._queue.add_after(key, _LOOK_AGAIN_SECONDS)
        if self._ledger.knows(record) or self._context.settings.dry_run:
            return
        pod = Move(record).old_pod(self._cluster)
        surge = self._ledger.of(pod) if pod and is_handed_over(pod) else None
        if surge and record.spec.eviction and not surge.status.undoing:
            # Replicas see both writes in this order, so the pod is never without a record that holds it.
            self._executor.join(surge, record)
            await self._records.save(surge)
            self._records.discard(record)
            return
        status = status_of_request(record, self._decisions.get(key), self._cluster, self._clock())
        if status.finished_at:
            move = self._executor.resume(replace(record, status=status))
            self._records.save_soon(move)
            if pod:
                reports.finished(self._context, move)
        elif status != record.status:
            with ignoring(404):
                await save_record(self._context.client, replace(record, status=status))
