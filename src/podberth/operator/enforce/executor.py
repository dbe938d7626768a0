"""Carries out moves: asks the state machine for the next step, makes that write, and keeps the record current."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import structlog

from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.moves import PROMPT_SECONDS, Move, Moves
from podberth.decisions.enforce.progress import MoveStep, Write, next_step, old_pod
from podberth.decisions.enforce.undo import pod_to_remove
from podberth.kube.errors import ApiError, KubeError
from podberth.model.moves import Method, Phase
from podberth.model.objects import Budget, Node, Pod
from podberth.model.pause import Pause
from podberth.model.policy import Policy
from podberth.operator.enforce import eviction_api, reports
from podberth.operator.enforce.hand_over import give_back, hand_over
from podberth.operator.enforce.records import Records
from podberth.operator.runtime.changes import node_changed, policy_changed, versions
from podberth.operator.runtime.context import Context

log = structlog.get_logger()

_WORKERS = 32
_FRESH_SECONDS = 1.0
_MAX_POLL_SECONDS = 15.0
_SEE_OWN_WRITE_SECONDS = 5.0
_DIRECTION_SECONDS = 2.0
_RESERVATION_SECONDS = 300.0


class SurgeRefusedError(Exception):
    """The pod was not touched, and may still be evicted first."""


class Executor:
    def __init__(self, context: Context, moves: Moves, records: Records) -> None:
        self.on_finish: list[Callable[[Move], None]] = []
        self._context, self._cluster, self._clock = context, context.cluster, context.clock
        self._moves, self._records = moves, records
        self._beginning: set[Move] = set()
        self._queue = context.queue("move", self._advance, workers=_WORKERS)
        self.run, self.follow = self._queue.run, self._queue.add
        settings = context.settings
        stopped = "" if settings.max_evictions_per_minute else "the limit is 0 evictions a minute"
        self._conditions = Conditions(dry_run=settings.dry_run, rate_limit=stopped)
        listen = context.cache.listen
        listen(Pod, self._on_pod)
        listen(Budget, self._on_budget)
        listen(Node, lambda old, new: self._follow_surges(changed=node_changed(old, new)))
        listen(Policy, lambda old, new: self._follow_surges(changed=policy_changed(old, new)))
        listen(Pause, lambda _old, _new: self._follow_surges(changed=True))

    async def try_hand_over(self, move: Move, pod: Pod) -> None:
        """Raises SurgeRefusedError if admission or RBAC would not allow it."""
        with suppress(ApiError):  # Whatever else goes wrong here shows again in the real write.
            await self._hand_over(move, pod, dry_run=True)

    async def begin(self, move: Move, pod: Pod, outlook: str) -> None:
        """Record a move and make its first write. If this raises, the pod is untouched and the move is forgotten."""
        move.begun = True
        self._moves.add(move)
        self._beginning.add(move)
        try:
            unrecorded = await self._records.create(move)
            if move.spec.direction and not unrecorded:
                # Once this replica's watch shows the direction, those of the others will before the replacement comes.
                await self._context.cache.until(lambda: self._context.directions.has(move.record), _DIRECTION_SECONDS)
            if self._clock() - move.started > _SEE_OWN_WRITE_SECONDS:
                raise KubeError("recording the move took so long that the decision is out of date")
            if move.spec.method == Method.EVICT:
                await self._evict(move, pod, outlook)
            elif unrecorded:
                raise SurgeRefusedError(unrecorded)
            else:
                await self._start_surge(move, pod, outlook)
        except Exception:
            self._moves.forget(move)
            with suppress(KubeError):
                await self._records.delete(move)
            raise
        finally:
            self._beginning.discard(move)
        self.follow(move)

    async def _start_surge(self, move: Move, pod: Pod, outlook: str) -> None:
        try:
            await self._hand_over(move, pod)
        except KubeError as error:
            if isinstance(error, ApiError) and error.status < 500:
                raise
            log.warning("a hand-over got no answer; the watch will show its outcome", pod=str(pod), error=str(error))
        else:
            reports.surge_started(self._context, move, outlook)

    async def _hand_over(self, move: Move, pod: Pod, *, dry_run: bool = False) -> None:
        deployment = self._cluster.owners.surging_workload(pod)
        assert deployment
        try:
            await hand_over(self._context.client, pod, deployment, move.record, dry_run=dry_run)
        except ApiError as error:
            if error.status in (400, 403, 422):
                raise SurgeRefusedError(f"handing it to its Deployment is refused: {error}") from error
            raise

    async def _evict(self, move: Move, pod: Pod, outlook: str) -> None:
        await eviction_api.evict(self._context, pod)
        move.evicted = True
        reports.evicted(self._context, move, outlook)

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        for move in self._moves.observe(old, new, self._clock()):
            self.follow(move)

    def _on_budget(self, old: Budget | None, new: Budget | None) -> None:
        for move in self._moves.open(versions(old, new)[0].namespace):
            if move.retry_at:
                move.retry_at = 0.0
                self.follow(move)

    def _follow_surges(self, *, changed: bool) -> None:
        for move in self._moves.open() if changed else ():
            if move.spec.method == Method.SURGE:
                self.follow(move)

    async def _advance(self, move: Move) -> None:
        if not (move.begun and move.record.is_open) or move in self._beginning:
            return
        age = self._clock() - move.started
        if move.spec.method == Method.EVICT and age > PROMPT_SECONDS and await self._records.was_deleted(move):
            self._end(move)
            self._moves.forget(move)
            return
        step = self._next_step(move)
        if not _needs_proof(step) and (move.spec.method == Method.SURGE or age > _FRESH_SECONDS):
            await self._read_owners(move, _FRESH_SECONDS)
            step = self._next_step(move)
        if _needs_proof(step):
            unread, _ = await asyncio.gather(self._read_owners(move, 0), self._context.cache.confirm())
            step = self._next_step(move)
            if unread and step.action == Write.EVICT:
                raise KubeError(unread)
        await self._take(step, move)
        if move.record.is_open:
            self._wait(move, step)

    def _next_step(self, move: Move) -> MoveStep:
        return next_step(move, self._cluster, self._moves, self._conditions, self._clock())

    async def _read_owners(self, move: Move, max_age: float) -> str:
        owners = [move.spec.controller] if move.spec.controller else []
        if move.spec.method == Method.SURGE and (pod := old_pod(move, self._cluster)):
            owners += pod.shared.owners
        return await self._context.owners.read_in_full(move.record.namespace, owners, max_age)

    async def _take(self, step: MoveStep, move: Move) -> None:
        if step.status != move.status:
            move.record.status = step.status
            self._records.save_soon(move)
        if not move.record.is_open:
            reports.finished(self._context, move)
            self._end(move)
        elif step.action != Write.NONE and (pod := old_pod(move, self._cluster)):
            await (self._finish_surge(move, pod) if step.action == Write.EVICT else self._undo(move, pod))

    async def _finish_surge(self, move: Move, pod: Pod) -> None:
        # This is set first, so that a budget that changes during the request cuts the pause short.
        move.retry_at = self._clock() + self._poll_seconds(move)
        try:
            await self._evict(move, pod, move.status.message)
        except KubeError as error:
            refusal = eviction_api.as_verdict(error)
            move.refusal = refusal.why if refusal else ""
        self.follow(move)

    async def _undo(self, move: Move, pod: Pod) -> None:
        with suppress(KubeError):  # The next leader should know why, but the undo does not depend on it.
            await self._records.save(move)
        move.given_back_at = self._clock()
        surplus = pod_to_remove(pod, self._moves.newcomers(move), self._cluster)
        if await give_back(self._context.client, pod, surplus):
            await self._context.cache.until(lambda: old_pod(move, self._cluster) is not pod, _SEE_OWN_WRITE_SECONDS)
        elif move.spec.controller:
            self._cluster.owners.gone.add(move.spec.controller.uid)

    def _wait(self, move: Move, step: MoveStep) -> None:
        now = self._clock()
        if now - move.started > (_RESERVATION_SECONDS if move.newcomers else PROMPT_SECONDS):
            self._moves.release_room(move)
        # Owners are not watched, so they are read again, less often as the move goes on.
        pause = self._poll_seconds(move)
        self._queue.add_after(move, min(pause, step.look_again_at - now) if step.look_again_at else pause)

    def _poll_seconds(self, move: Move) -> float:
        return min(_FRESH_SECONDS + (self._clock() - move.started) / 10, _MAX_POLL_SECONDS)

    def _end(self, move: Move) -> None:
        self._moves.close(move)
        for listener in self.on_finish:
            listener(move)


def _needs_proof(step: MoveStep) -> bool:
    """An eviction, or giving up on a move, must not rest on a watch that has stalled."""
    return step.action == Write.EVICT or step.status.phase in (Phase.UNDONE, Phase.FAILED)
