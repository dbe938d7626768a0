"""Carries out moves: validates a clearance, records it, and makes each write that the state machine asks for."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import structlog

from podberth.decisions.changes import matters, versions
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions, Decision, Hold
from podberth.decisions.enforce.evaluate import Evaluation
from podberth.decisions.enforce.evictions import joined
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import PROMPT_SECONDS, Move
from podberth.decisions.enforce.progress import MoveStep, Write, describe_move, new_move, next_step
from podberth.decisions.enforce.reasons import reason_for
from podberth.kube.errors import ApiError, KubeError
from podberth.kube.workqueue import run_together
from podberth.model.moves import Method, Phase, PodMove
from podberth.model.objects import Budget, Namespace, Node, Pod
from podberth.model.pause import Pause
from podberth.model.policy import Policy
from podberth.operator.enforce import eviction_api, reports
from podberth.operator.enforce.hand_over import give_back, hand_over
from podberth.operator.enforce.records import Records
from podberth.operator.enforce.trial_pod import try_replacement
from podberth.operator.runtime import evidence
from podberth.operator.runtime.context import Context
from podberth.operator.webhook.registration import Registration

log = structlog.get_logger()

FRESH_SECONDS = 0.5
_WORKERS = 32
_POLL_SECONDS = 1.0
_MAX_POLL_SECONDS = 15.0
_WATCHED_POLL_SECONDS = 90.0
_SEE_OWN_WRITE_SECONDS = 5.0
_RESERVATION_SECONDS = 300.0
_STALE_SECONDS = 2.0  # After a request that took this long, as behind a slow webhook, the evidence is read again.


class Clearance(NamedTuple):
    cleared: Evaluation
    proof_age: float  # How old a proof that the watches are current may be.
    evaluate_again: Callable[[], Evaluation | None]
    cancelled: Callable[[Exception | None], None]  # With no error if the decision has changed.


class RefusedError(Exception):
    """The API server refused the first write of a move, so the pod is untouched."""

    def __init__(self, candidate: Candidate, decision: Decision, cause: KubeError) -> None:
        super().__init__(decision.why)
        self.candidate, self.decision, self.retry_after = candidate, decision, getattr(cause, "retry_after", None)


class Executor:
    """Owns each move from its clearance to its end. Only it enters moves in the ledger, and takes them out."""

    def __init__(self, context: Context, ledger: Ledger, records: Records, registration: Registration) -> None:
        self.on_finish: list[Callable[[Move], None]] = []
        self._context, self._cluster, self._clock = context, context.cluster, context.clock
        self._ledger, self._records, self._registration = ledger, records, registration
        self._starting: dict[Move, Clearance] = {}
        # Moves that have begun must not wait behind a wave of new ones.
        self._starts = context.queue("start", self._start, workers=_WORKERS)
        self._steps = context.queue("move", self._advance, workers=_WORKERS)
        self._conditions = Conditions(stopped=context.settings.stopped)
        records.on_deletion = self._on_record_deleted
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Budget, self._on_budget)
        context.owners.on_change = self._on_owner
        for kind in (Node, Namespace, Policy, Pause):
            context.cache.listen(kind, self._follow_surges)

    async def run(self) -> None:
        await run_together(self._starts.run(), self._steps.run())

    def start(self, clearance: Clearance) -> None:
        """Reserve a slot of the workload and the replacement's capacity, so that no other pod takes them meanwhile."""
        move = new_move(*clearance.cleared, self._cluster, self._ledger, self._clock())
        self._ledger.add(move)
        self._starting[move] = clearance
        self._starts.add(move)

    def resume(self, record: PodMove) -> Move:
        """Take up a move that someone else began."""
        [move] = self._ledger.resume([record], self._clock())
        self._records.keep(move)
        self._steps.add(move)
        return move

    def join(self, move: Move, request: PodMove) -> None:
        """Give a surge the eviction that it shields its pod from."""
        if not move.spec.eviction:
            move.record.spec = joined(move.spec, request.spec)
        self._steps.add(move)

    def forget(self, move: Move) -> None:
        self._ledger.forget(move)
        if move.request:
            self._records.let_go(move.record)
        elif move.begun:
            self._records.discard(move.record)

    async def read_workload(self, pod: Pod, max_age: float, *, is_waiting: bool = False) -> str:
        """Read the owners that a decision on this pod rests on. Returns what failed, in words."""
        read = self._context.owners.poll if is_waiting else self._context.owners.read_in_full
        unread = await read(pod.namespace, pod.shared.owners, max_age)
        # An unready pod of another ReplicaSet may turn out to belong to the same workload.
        for other in self._ledger.siblings.pods_with_unread_owners(pod.namespace):
            await self._context.owners.resolve(other)
        return unread

    async def _start(self, move: Move) -> None:
        clearance, failure = self._starting[move], None
        try:
            cleared = await self._validate(move, clearance)
            if cleared and (cleared := await self._record(move, clearance, cleared)):
                await self._begin(move, *cleared)
                move.request = None
                self._steps.add(move)
                return
        except Exception as error:  # One bad object must not stop the others.
            failure = error
        finally:
            del self._starting[move]
        self.forget(move)
        clearance.cancelled(failure)
        self._end(move)

    async def _validate(self, move: Move, clearance: Clearance) -> Evaluation | None:
        """Confirm all that the decision rests on, and take it again. A stalled watch looks like a quiet cluster."""
        candidate, asked_at, checks = clearance.cleared.candidate, self._clock(), []
        # A held eviction needs no proof: someone has asked for it, and without podberth it would have happened.
        if not move.urgency.is_eviction:
            checks.append(self._context.cache.confirm(partial(self._evidence, move), clearance.proof_age))
            checks.append(self._try_admission(move, candidate))
            if candidate.matched.placing or move.spec.direction:
                checks.append(self._registration.verify())
        unread, *_ = await asyncio.gather(self.read_workload(candidate.pod, FRESH_SECONDS), *checks)
        if unread:
            raise KubeError(unread)
        if checks and self._clock() - asked_at > _STALE_SECONDS:
            await self._context.cache.confirm(partial(self._evidence, move))
        with self._ledger.without(move):
            if cleared := self._evaluate_again(move, clearance):
                describe_move(move, *cleared, self._cluster, self._ledger, self._clock())
        return cleared

    def _evaluate_again(self, move: Move, clearance: Clearance) -> Evaluation | None:
        """None unless it is still the same pod, by the same method, and for the same asker."""
        if not (cleared := clearance.evaluate_again() if self._context.cache.live else None):
            return None
        request = cleared.candidate.request
        now = cleared.candidate.pod.uid, cleared.decision.method, request and request.uid
        return cleared if now == (move.spec.pod_uid, move.spec.method, move.request and move.request.uid) else None

    async def _record(self, move: Move, clearance: Clearance, cleared: Evaluation) -> Evaluation | None:
        move.begun = True
        try:
            await self._records.create(move)
        except ApiError as error:
            refusal = Decision(Hold.CANNOT_RECORD, f"its PodMove is refused: {error}")
            raise RefusedError(cleared.candidate, refusal, error) from None
        if (age := self._clock() - move.started) < FRESH_SECONDS:
            return cleared
        if age > _STALE_SECONDS and not move.urgency.is_eviction:
            await self._context.cache.confirm(partial(self._evidence, move))
        with self._ledger.without(move):
            return self._evaluate_again(move, clearance)

    async def _begin(self, move: Move, candidate: Candidate, decision: Decision) -> None:
        """Make the first write. If this raises, the pod is untouched."""
        try:
            if move.spec.method == Method.EVICT:
                await self._evict(move, candidate.pod, decision.why)
            else:
                await self._hand_over(move, candidate)
                reports.surge_started(self._context, move, decision.why)
        except KubeError as error:
            if move.spec.method == Method.EVICT or (isinstance(error, ApiError) and error.status < 500):
                raise RefusedError(candidate, eviction_api.as_decision(error), error) from None
            move.refusal = str(error)
            log.warning("a hand-over failed or got no answer; the watch will tell", pod=move.spec.pod, error=str(error))

    async def _try_admission(self, move: Move, candidate: Candidate) -> None:
        """By a dry run. A surge shows by itself whether its replacement is let in, and costs nothing if it is not."""
        try:
            if move.spec.method == Method.SURGE:
                await self._hand_over(move, candidate, dry_run=True)
            elif candidate.needs_replacement:
                await self._try_replacement(candidate)
        except ApiError as error:
            if (refusal := eviction_api.as_decision(error)).hold:
                raise RefusedError(candidate, refusal, error) from None

    async def _try_replacement(self, candidate: Candidate) -> None:
        try:
            await try_replacement(self._context.client, candidate.pod)
        except ApiError as error:
            if error.status != 404 or error.from_webhook:
                refusal = Decision(Hold.REFUSED, f"its replacement would be refused: {error}")
                raise RefusedError(candidate, refusal, error) from None

    async def _hand_over(self, move: Move, candidate: Candidate, *, dry_run: bool = False) -> None:
        workload = self._cluster.owners.surging_workload(candidate.pod)
        assert workload
        try:
            await hand_over(self._context.client, candidate.pod, move.record, self._cluster, dry_run=dry_run)
        except ApiError as error:
            # A held eviction cannot wait for an error to pass, and is carried out whatever becomes of the replacement.
            if not (
                eviction_api.as_decision(error).hold if move.urgency.is_eviction else error.status in (400, 403, 422)
            ):
                raise
            if not move.urgency.is_eviction:
                await self._try_replacement(candidate)
            why = f"handing it to its {workload.kind} is refused: {error}"
            raise RefusedError(candidate, Decision(no_surge=why), error) from None

    async def _evict(self, move: Move, pod: Pod, outlook: str) -> None:
        await eviction_api.evict(self._context, pod, move.spec.eviction)
        move.evicted = True
        reports.evicted(self._context, move, outlook)

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        for move in self._ledger.observe(old, new, self._clock()):
            self._steps.add(move)

    def _on_budget(self, old: Budget | None, new: Budget | None) -> None:
        for move in self._ledger.open(versions(old, new)[0].namespace):
            if move.retry_at:
                move.retry_at = 0.0
                self._steps.add(move)

    def _on_owner(self, namespace: str, uid: str) -> None:
        for move in self._ledger.open_about(namespace, [uid]):
            self._steps.add_after(move, _POLL_SECONDS)

    def _follow_surges(self, old: object, new: object) -> None:
        for move in self._ledger.open() if matters(old, new) else ():
            if move.spec.method == Method.SURGE:
                self._steps.add(move)

    def _on_record_deleted(self, move: Move) -> None:
        """That ends an eviction's wait for its replacement. A surge is undone, and recorded again for that."""
        if not move.record.is_open:
            # The pod's next eviction gets another surge, whose record may have the same name.
            self._ledger.forget(move)
            self._records.let_go(move.record)
        elif move.spec.method == Method.EVICT and move not in self._starting:
            self.forget(move)
            self._end(move)
        else:
            move.is_withdrawn = True
            self._steps.add(move)

    async def _advance(self, move: Move) -> None:
        if move in self._starting or not self._ledger.is_open(move):
            return
        step = self._next_step(move)
        if not _needs_proof(step) and (
            move.spec.method == Method.SURGE or self._clock() - move.started > _POLL_SECONDS
        ):
            await self._context.owners.poll(move.record.namespace, move.owners(self._cluster), _POLL_SECONDS)
            step = self._next_step(move)
        if _needs_proof(step):
            proof = self._context.cache.confirm(partial(self._evidence, move))
            unread, _ = await asyncio.gather(self._read_owners(move), proof)
            step = self._next_step(move)
            if unread and step.write == Write.EVICT:
                raise KubeError(unread)
        await self._take(step, move)
        if move.record.is_open:
            self._wait(move, step)

    def _evidence(self, move: Move) -> Iterable[evidence.Evidence]:
        pods = filter(None, (move.old_pod(self._cluster), move.reserved, *move.new_pods(self._cluster)))
        reason = reason_for(move.spec.rule)
        all_nodes = bool(reason and reason.rests_on_other_nodes)
        return evidence.of_move(move.record.namespace, pods, self._cluster, all_nodes=all_nodes)

    def _next_step(self, move: Move) -> MoveStep:
        return next_step(move, self._cluster, self._ledger, self._conditions, self._clock())

    async def _read_owners(self, move: Move) -> str:
        return await self._context.owners.read_in_full(move.record.namespace, move.owners(self._cluster), 0)

    async def _take(self, step: MoveStep, move: Move) -> None:
        if step.status != move.status:
            reports.released(self._context, move, step.status)
            move.record.status = step.status
            self._records.save_soon(move)
        if not move.record.is_open:
            reports.finished(self._context, move)
            self._end(move)
        elif step.write != Write.NONE and (pod := move.old_pod(self._cluster)):
            await (self._finish_surge(move, pod) if step.write == Write.EVICT else self._undo(move, pod))

    async def _finish_surge(self, move: Move, pod: Pod) -> None:
        # This is set first, so that a budget that changes during the request cuts the pause short.
        move.retry_at = self._clock() + self._poll_seconds(move)
        try:
            await self._evict(move, pod, move.status.message)
        except KubeError as error:
            move.refusal, move.denied = eviction_api.as_decision(error).why, eviction_api.is_denial(error)
        self._steps.add(move)

    async def _undo(self, move: Move, pod: Pod) -> None:
        with suppress(KubeError):  # The next leader should know why, but the undo does not depend on it.
            await self._records.save(move)
        if await give_back(self._context.client, move, pod, self._cluster, self._clock()):
            await self._context.cache.until(lambda: move.old_pod(self._cluster) is not pod, _SEE_OWN_WRITE_SECONDS)

    def _wait(self, move: Move, step: MoveStep) -> None:
        now = self._clock()
        if now - move.started > (_RESERVATION_SECONDS if move.newcomers else PROMPT_SECONDS):
            self._ledger.release_room(move)
        # Not every change that matters wakes a move, so it looks again, less often as it goes on.
        pause = _WATCHED_POLL_SECONDS if self._only_waits(move, step) else self._poll_seconds(move)
        self._steps.add_after(move, min(pause, step.look_again_at - now) if step.look_again_at else pause)

    def _only_waits(self, move: Move, step: MoveStep) -> bool:
        """For a slow replacement, while a change to its workload would wake it."""
        is_slow = self._clock() - move.started > PROMPT_SECONDS and step.write == Write.NONE and not step.status.undoing
        return is_slow and self._context.owners.are_watched(move.owners(self._cluster))

    def _poll_seconds(self, move: Move) -> float:
        return min(_POLL_SECONDS + (self._clock() - move.started) / 10, _MAX_POLL_SECONDS)

    def _end(self, move: Move) -> None:
        self._ledger.close(move)
        for listener in self.on_finish:
            listener(move)


def _needs_proof(step: MoveStep) -> bool:
    """An eviction, or giving up on a move, must not rest on a watch that has stalled."""
    return step.write == Write.EVICT or step.status.phase in (Phase.UNDONE, Phase.CANCELLED, Phase.FAILED)
