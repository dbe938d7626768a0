"""Making sure that no move is forgotten: those of an earlier leader, and pods that show one with no record."""

import asyncio

import structlog

from podberth.decisions.enforce.moves import Move, Moves
from podberth.decisions.enforce.progress import recovered_move
from podberth.kube.errors import KubeError
from podberth.kube.workqueue import run_together
from podberth.model.moves import hand_over_of
from podberth.model.objects import Pod
from podberth.operator.enforce.executor import Executor
from podberth.operator.enforce.hand_over import has_leftovers, remove_leftovers
from podberth.operator.enforce.records import Records
from podberth.operator.runtime.context import Context, Key

log = structlog.get_logger()

_TIDY_SECONDS = 10.0


class Recovery:
    def __init__(self, context: Context, moves: Moves, records: Records, executor: Executor) -> None:
        self._context, self._cluster, self._clock = context, context.cluster, context.clock
        self._moves, self._records, self._executor = moves, records, executor
        self._queue = context.queue("recover", self._look_at, workers=4)
        context.cache.listen(Pod, lambda _old, new: self._add(new))
        executor.on_finish.append(self._after)

    async def resume(self) -> None:
        """No move may start before the earlier ones are known."""
        while not await self._load():
            await asyncio.sleep(1)

    async def run(self) -> None:
        for pod in self._cluster.pods:
            self._add(pod)
        await run_together(self._queue.run(), self._tidy())

    async def _load(self) -> bool:
        try:
            records = await self._records.load()
        except KubeError as error:
            log.warning("cannot list PodMoves; retrying", error=str(error))
            return False
        known = {(move.record.namespace, move.record.name) for move in self._moves}
        self._moves.resume((r for r in records if (r.namespace, r.name) not in known), self._clock())
        for move in self._moves.open():
            self._executor.follow(move)
        return True

    async def _tidy(self) -> None:
        settings = self._context.settings
        while True:
            await asyncio.sleep(_TIDY_SECONDS)
            if self._records.problem:
                await self._load()
            try:
                for move in self._moves.expired(self._clock(), settings.keep_moves):
                    if not settings.dry_run:
                        await self._records.delete(move)
                    self._moves.forget(move)
            except KubeError as error:
                log.warning("cannot delete old PodMoves; retrying", error=str(error))

    def _add(self, pod: Pod | None) -> None:
        if pod and has_leftovers(pod):
            self._queue.add((pod.namespace, pod.name))

    def _after(self, move: Move) -> None:
        for name in (move.spec.pod, move.status.replacement, *move.newcomers):
            self._add(self._cluster.pods.get(move.record.namespace, name))

    def _outside_any_move(self, key: Key) -> Pod | None:
        pod = self._cluster.pods.get(*key)
        if pod is None or not has_leftovers(pod) or self._moves.of(pod):
            return None
        return None if any(pod.name in move.newcomers for move in self._moves.open(pod.namespace)) else pod

    async def _look_at(self, key: Key) -> None:
        if not (pod := self._outside_any_move(key)):
            return
        await asyncio.gather(self._context.cache.confirm(), self._context.owners.resolve(pod))
        if not (pod := self._outside_any_move(key)):
            return
        if not (hand_over := hand_over_of(pod)):
            await remove_leftovers(self._context.client, pod)
            return
        log.warning("found a handed-over pod with no open PodMove", pod=str(pod))
        [move] = self._moves.resume([recovered_move(pod, hand_over, self._cluster, self._clock())], self._clock())
        move.stored = False
        try:
            if not self._context.settings.dry_run:
                await self._records.create(move)
        finally:
            self._executor.follow(move)
