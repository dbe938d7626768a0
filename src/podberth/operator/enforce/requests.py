"""The Pending records of held evictions and of people's requests, until a move takes one over or it ends."""

from msgspec.structs import replace

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Decision
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import Move
from podberth.decisions.enforce.requests import completed, has_not_begun, status_of_request
from podberth.kube import resources
from podberth.kube.client import METADATA_ONLY
from podberth.kube.errors import ignoring
from podberth.model.checks import OBJECT_NAME
from podberth.model.moves import PodMove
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
        context.cache.listen(PodMove, self._on_change)

    async def run(self) -> None:
        metrics.DRAIN_PODS.set_function(self._cluster.moves.count_held)
        try:
            await self._queue.run()
        finally:
            metrics.DRAIN_PODS.set_function(lambda: 0)

    def add(self, record: PodMove) -> None:
        self._queue.add(record.key)

    def note(self, candidate: Candidate, decision: Decision) -> None:
        if record := candidate.request:
            self._decisions[record.key] = decision
            self.add(record)

    def _on_change(self, old: PodMove | None, new: PodMove | None) -> None:
        if old and (new is None or new.uid != old.uid):
            self._decisions.pop(old.key, None)
        if new and new.is_pending:
            self.add(new)

    async def _reconcile(self, key: Key) -> None:
        if not (record := self._waiting(key)):
            return
        if not record.spec.eviction:
            if not await self._know_its_pod(record) or self._waiting(key) is not record:
                return
        elif self._context.settings.dry_run or await self._join_a_surge(record):
            return
        wanted = replace(record, spec=completed(record, self._cluster))
        wanted.status = status_of_request(wanted, self._decisions.get(key), self._cluster, self._clock())
        if wanted.status.finished_at:
            move = self._executor.resume(wanted)
            self._records.save_soon(move)
            if move.old_pod(self._cluster):
                reports.finished(self._context, move)
        elif (wanted.spec, wanted.status) != (record.spec, record.status):
            # After a conflict its move has begun, or the watch brings it here again.
            with ignoring(404, 409):
                await save_record(self._context.client, wanted, if_unchanged=True)

    def _waiting(self, key: Key) -> PodMove | None:
        record = self._cluster.moves.by_key.get(key)
        if record is None or not has_not_begun(record, self._cluster):
            self._decisions.pop(key, None)
            return None
        self._queue.add_after(key, _LOOK_AGAIN_SECONDS)
        return None if self._ledger.knows(record) else record

    async def _know_its_pod(self, record: PodMove) -> bool:
        """False while the watch has yet to show a pod that exists."""
        name = record.spec.pod
        if pod := self._cluster.pods.get(record.namespace, name):
            await self._context.owners.resolve(pod)
        if pod or not OBJECT_NAME.accepts(name):
            return True
        return not await self._context.client.get(resources.PODS, record.namespace, name, accept=METADATA_ONLY)

    async def _join_a_surge(self, record: PodMove) -> bool:
        pod = Move(record).old_pod(self._cluster)
        surge = self._ledger.of(pod) if pod and is_handed_over(pod) else None
        if not surge or surge.status.undoing:
            return False
        # Replicas see both writes in this order, so the pod is never without a record that holds it.
        self._executor.join(surge, record)
        await self._records.save(surge)
        self._records.discard(record)
        return True
