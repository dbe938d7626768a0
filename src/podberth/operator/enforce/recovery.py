"""Making sure that no move is forgotten: those of an earlier leader, and pods that show one with no record."""

import asyncio
from functools import partial

import structlog

from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import Move
from podberth.decisions.enforce.requests import has_not_begun
from podberth.kube.workqueue import run_together
from podberth.model.moves import PodMove, hand_over_of
from podberth.model.objects import Pod
from podberth.model.wire import seconds
from podberth.operator.enforce.executor import Executor
from podberth.operator.enforce.hand_over import has_leftovers, record_for, remove_leftovers
from podberth.operator.enforce.records import Records
from podberth.operator.enforce.requests import Requests
from podberth.operator.runtime import evidence
from podberth.operator.runtime.context import Context, Key

log = structlog.get_logger()

_TIDY_SECONDS = 10.0


class Recovery:
    """Owns nothing for long: it gives the executor what has no owner, and removes what moves have left behind."""

    def __init__(
        self, context: Context, ledger: Ledger, records: Records, executor: Executor, requests: Requests
    ) -> None:
        self._context, self._cluster, self._clock = context, context.cluster, context.clock
        self._ledger, self._records, self._executor, self._requests = ledger, records, executor, requests
        self._queue = context.queue("recover", self._look_at, workers=4)
        context.cache.listen(Pod, lambda _old, new: self._add(new))
        executor.on_finish.append(self._after)
        records.on_unknown = self._take_up

    async def resume(self) -> None:
        """No move may start before the earlier ones are known."""
        for record in sorted(await self._records.load(), key=lambda record: seconds(record.spec.started_at)):
            self._take_up(record)

    async def run(self) -> None:
        for pod in self._cluster.pods:
            self._add(pod)
        await run_together(self._queue.run(), self._tidy())

    def _take_up(self, record: PodMove) -> None:
        """Of two open records for one pod, the move that has been taken up already goes on."""
        if has_not_begun(record, self._cluster):
            self._requests.add(record)
        elif record.is_open and any(
            move.spec.pod_uid == record.spec.pod_uid for move in self._ledger.open(record.namespace)
        ):
            self._records.discard(record)
        else:
            self._executor.resume(record)

    async def _tidy(self) -> None:
        while True:
            await asyncio.sleep(_TIDY_SECONDS)
            for move in self._ledger.expired(self._clock(), self._context.settings.keep_moves):
                self._executor.forget(move)

    def _add(self, pod: Pod | None) -> None:
        if pod and has_leftovers(pod):
            self._queue.add((pod.namespace, pod.name))

    def _after(self, move: Move) -> None:
        for name in (move.spec.pod, move.status.replacement, *move.newcomers):
            self._add(self._cluster.pods.get(move.record.namespace, name))

    def _outside_any_move(self, key: Key) -> Pod | None:
        pod = self._cluster.pods.get(*key)
        if pod is None or not has_leftovers(pod) or self._ledger.of(pod):
            return None
        return None if any(pod.name in move.newcomers for move in self._ledger.open(pod.namespace)) else pod

    async def _look_at(self, key: Key) -> None:
        if not (pod := self._outside_any_move(key)):
            return
        await asyncio.gather(
            self._context.cache.confirm(partial(evidence.of_pod, pod)), self._context.owners.resolve(pod)
        )
        if not (pod := self._outside_any_move(key)):
            return
        if not (hand_over := hand_over_of(pod)):
            await remove_leftovers(self._context.client, pod)
            return
        log.warning("found a handed-over pod with no open PodMove", pod=str(pod))
        self._take_up(await record_for(self._context.client, pod, hand_over, self._cluster, self._clock()))
