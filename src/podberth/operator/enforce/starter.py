"""From a candidate to a move: evaluate it, wait for its turn under the rate limit, evaluate it again, and begin."""

import asyncio

import structlog

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions, Decision, Hold, Wake
from podberth.decisions.enforce.evaluate import evaluate
from podberth.decisions.enforce.moves import RATE_LIMIT_SECONDS, Move, Moves
from podberth.decisions.enforce.progress import is_overdue, new_move
from podberth.decisions.enforce.sources import candidate_for
from podberth.kube.errors import KubeError
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.messages import counted
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.operator.enforce import eviction_api, reports
from podberth.operator.enforce.balancer import Balancer
from podberth.operator.enforce.executor import Executor, SurgeRefusedError
from podberth.operator.enforce.pending import PendingMove
from podberth.operator.enforce.records import Records
from podberth.operator.enforce.recovery import Recovery
from podberth.operator.enforce.throttle import Throttle
from podberth.operator.enforce.wakeups import Wakeups
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, Key
from podberth.operator.webhook.registration import Registration

log = structlog.get_logger()

_MAX_STARTING = 32
_OWNER_MAX_AGE_SECONDS = 300.0
_FRESH_SECONDS = 0.5
_WEBHOOK_LOADING_SECONDS = 5.0
_LONGEST_TIMER_SECONDS = 600.0  # A timer outlives its pod.

_Cleared = tuple[Candidate, Decision]


class MoveStarter:
    def __init__(self, context: Context, registration: Registration) -> None:
        self._context, self._cache, self._cluster, self._clock = context, context.cache, context.cluster, context.clock
        self._registration = registration
        self._pending: dict[Key, PendingMove] = {}
        self._queue = context.queue("evict", self._judge, workers=8)
        self._throttle = Throttle(context.settings.max_evictions_per_minute, context.clock)
        self._queued_untold: dict[Key, None] = {}
        self._repaired_at: dict[str, float] = {}
        """By the words of a breach: when a pod that had nowhere to go last had it mended in place."""
        self._moves = Moves(context.cluster)
        self._records = Records(context, lambda: self._wakeups.wake(Wake.OPERATOR | Wake.ROOM))
        # The executor listens to pods first, so that every other listener finds the moves current.
        self._executor = Executor(context, self._moves, self._records)
        self._recovery = Recovery(context, self._moves, self._records, self._executor)
        self._wakeups = Wakeups(context, self._moves, self._queue)
        self.balancer = Balancer(context, self._moves)
        self._executor.on_finish.append(self._after)
        self._cache.listen(Pod, self._on_pod)
        registration.listeners.append(lambda: self._wakeups.wake(Wake.OPERATOR))

    def report(self, pod: Pod, candidate: Candidate | None) -> None:
        """Take note of how a pod stands now."""
        key = (pod.namespace, pod.name)
        if candidate:
            self._pending.setdefault(key, PendingMove(pod.uid)).note(candidate, self._clock())
            self._queue.add(key)
        else:
            self._drop(key, mended=not (pod.terminating or pod.finished))

    async def run(self) -> None:
        moves = self._moves
        metrics.VIOLATIONS.set_function(lambda: len(self._pending))
        metrics.MOVES_OPEN.set_function(lambda: sum(move.begun for move in moves.open()))
        metrics.MOVES_OVERDUE.set_function(
            lambda: sum(is_overdue(move.deadline, self._clock()) for move in moves.open())
        )
        try:
            await self._recovery.resume()
            self._throttle.spend(sum(move.started > self._clock() - RATE_LIMIT_SECONDS for move in moves))
            jobs = (self._queue, self._wakeups, self._executor, self._records, self._recovery, self.balancer)
            await run_together(*(job.run() for job in jobs), self._repeat_events(), self._hand_out_turns())
        finally:
            self._pending.clear()
            for move in moves.open():
                moves.close(move)  # The room that it reserved would outlive this term in the index.

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if old and (new is None or new.uid != old.uid):
            self._drop((old.namespace, old.name))

    def _after(self, move: Move) -> None:
        self._wakeups.wake_workload(move.record.namespace, move.spec.workload)
        self.balancer.after(move)
        self._wakeups.wake(Wake.ROOM)

    def _drop(self, key: Key, *, mended: bool = False) -> None:
        if not (dropped := self._pending.pop(key, None)):
            return
        self._wakeups.discard(key)
        self._context.report.held.pop(key, None)
        self._throttle.discard(key)
        self._queued_untold.pop(key, None)
        if mended and dropped.waited_for_room:
            self._repaired_at[dropped.reason] = self._clock()

    async def _repeat_events(self) -> None:
        while True:
            await asyncio.sleep(reports.REPEAT_SECONDS / 2)
            self._repaired_at.clear()
            for key in self._pending:
                self._queue.add(key)

    async def _judge(self, key: Key) -> None:
        await self._cache.until_live()
        if not (candidate := self._candidate(key)):
            return
        pending = self._pending[key]
        max_age = _OWNER_MAX_AGE_SECONDS
        if Wake.OWNERS in pending.verdict.wake:
            # A pod event may mark the end of a rollout. For other holds, replicas share one read in each round.
            paced = pending.verdict.hold == Hold.PACED
            max_age = _FRESH_SECONDS if paced else pending.owner_poll_seconds(self._clock()) / 2
        await self._read_owners(candidate, pending, max_age)
        limit = counted(self._context.settings.max_evictions_per_minute, "eviction")
        if self._evaluate(key, f"the limit is {limit} a minute" if self._throttle.exhausted else ""):
            self._queued_untold[key] = None
        if key in self._pending and pending.verdict.hold in (None, Hold.RATE_LIMITED):
            self._throttle.add(key)

    async def _read_owners(self, candidate: Candidate, pending: PendingMove, max_age: float) -> None:
        pod, owners = candidate.pod, self._context.owners
        pending.unread_owner = await owners.read_in_full(pod.namespace, pod.shared.owners, max_age)
        # An unready pod of another ReplicaSet may turn out to belong to the same workload.
        for other in self._moves.siblings.pods_with_unread_owners(pod.namespace) if candidate.needs_replacement else ():
            await owners.resolve(other)

    def _candidate(self, key: Key) -> Candidate | None:
        pending, pod = self._pending.get(key), self._cluster.pods.get(*key)
        if not (pending and pod and pod.uid == pending.uid):
            return None
        candidate = candidate_for(pod, self._cluster) or self.balancer.candidate(pod)
        if candidate:
            pending.note(candidate, self._clock())
        else:
            self._drop(key, mended=not (pod.terminating or pod.finished))
        return candidate

    def _evaluate(self, key: Key, rate_limit: str = "") -> _Cleared | None:
        """Decide from the index as it is this instant. A hold is reported, and comes back as None."""
        if not (candidate := self._candidate(key)):
            return None
        pending, now, registration = self._pending[key], self._clock(), self._registration
        admitting = (p for p in candidate.matched.policies if p.spec.enforce or p in candidate.matched.placing)
        conditions = Conditions(
            dry_run=self._context.settings.dry_run,
            webhook_up=registration.available and all(map(registration.covers, admitting)),
            webhook_is_broken=bool(registration.problem),
            unread_owner=pending.unread_owner,
            no_surge=self._records.problem or pending.surge_refusal(now),
            rate_limit=rate_limit,
            delay=pending.delay(now, self._repaired_at.get(pending.reason, 0.0)),
        )
        verdict = evaluate(candidate, self._cluster, self._moves, conditions, now)
        pending.record(verdict, now)
        self._wakeups.add(candidate.pod, verdict.wake)
        self._context.report.held.pop(key, None)
        if not verdict.hold:
            return candidate, verdict
        self._hold(candidate, pending, verdict)
        return None

    def _hold(self, candidate: Candidate, pending: PendingMove, verdict: Decision) -> None:
        now, tell_from = self._clock(), pending.worth_telling_from(candidate)
        if verdict.hold == Hold.WEBHOOK_UNAVAILABLE and not self._registration.problem:
            # After a start or a change of policy the API server needs a moment, which is worth no warning.
            tell_from = max(tell_from, pending.held_since + _WEBHOOK_LOADING_SECONDS)
        times = [verdict.retry_at, tell_from if tell_from > now else None]
        if Wake.OWNERS in verdict.wake:
            times.append(now + pending.owner_poll_seconds(now))
        if soonest := min(filter(None, times), default=None):
            self._queue.add_after(
                (candidate.pod.namespace, candidate.pod.name), min(soonest - now, _LONGEST_TIMER_SECONDS)
            )
        if now >= tell_from:
            reports.held(self._context, candidate, verdict, pending.told)

    async def _hand_out_turns(self) -> None:
        slots, pacer = asyncio.Semaphore(_MAX_STARTING), Pacer()
        async with asyncio.TaskGroup() as turns:
            while await slots.acquire():
                while not (turn := self._reserve(await self._throttle.next())):
                    await pacer.breathe()
                turns.create_task(self._take_turn(*turn)).add_done_callback(lambda _: slots.release())

    def _reserve(self, key: Key) -> tuple[Candidate, Move] | None:
        """Its workload's turn and its room are taken at once, so that no other pod is cleared for them meanwhile."""
        self._queued_untold.pop(key, None)
        try:
            if cleared := self._evaluate(key):
                move = new_move(*cleared, self._cluster, self._moves, self._clock())
                self._moves.add(move)
                return cleared[0], move
        except Exception as error:  # One bad object must not stop the others.
            self._put_off(key, error)
        self._throttle.refund(first=key[0])
        return None

    async def _take_turn(self, candidate: Candidate, reserved: Move) -> None:
        key, begun = (candidate.pod.namespace, candidate.pod.name), False
        try:
            try:
                await self._refresh(candidate, reserved)
            finally:
                self._moves.forget(reserved)
            begun = await self._begin(key, reserved)
        except SurgeRefusedError as refusal:
            log.info("cannot surge", pod=str(candidate.pod), error=str(refusal))
            if pending := self._pending.get(key):
                pending.refuse_surge(str(refusal), self._clock())
            self._queue.add(key)
        except Exception as error:
            self._put_off(key, error)
        if not begun:
            self._throttle.refund()
            self._after(reserved)
        elif self._throttle.exhausted:
            for waiting in self._queued_untold:
                self._queue.add(waiting)
            self._queued_untold.clear()

    async def _refresh(self, candidate: Candidate, move: Move) -> None:
        """Make sure of all that the decision rests on. A stalled watch looks like a quiet cluster."""
        pending = self._pending.get((candidate.pod.namespace, candidate.pod.name)) or PendingMove("")
        # The pods of one node share a proof, as long as it is fresh and began after their breach was seen.
        proof = self._cache.confirm(min(pending.breach_age(self._clock()), _FRESH_SECONDS))
        checks = [proof, self._read_owners(candidate, pending, _FRESH_SECONDS)]
        if move.spec.method == Method.SURGE:
            checks.append(self._executor.try_hand_over(move, candidate.pod))
        if candidate.matched.placing or move.spec.direction:
            checks.append(self._registration.verify())
        await asyncio.gather(*checks)

    async def _begin(self, key: Key, reserved: Move) -> bool:
        cleared = self._evaluate(key) if self._cache.live else None
        if not (cleared and (cleared[0].pod.uid, cleared[1].method) == (reserved.spec.pod_uid, reserved.spec.method)):
            self._queue.add(key)  # The pod or its method changed during the re-read, so check it again.
            return False
        candidate, verdict = cleared
        pending = self._pending[key]
        move = new_move(candidate, verdict, self._cluster, self._moves, self._clock())
        try:
            await self._executor.begin(move, candidate.pod, verdict.why)
        except KubeError as error:
            if (refusal := eviction_api.as_verdict(error)) and key in self._pending:
                pending.record(refusal, self._clock())
                self._wakeups.add(candidate.pod, refusal.wake)
                reports.held(self._context, candidate, refusal, pending.told)
            self._queue.add_after(key, max(pending.pause_after_refusal(), getattr(error, "retry_after", None) or 0))
            return False
        self._queue.add(key)  # Now it is held as Moving, and the end of its move wakes it.
        return True

    def _put_off(self, key: Key, error: Exception) -> None:
        metrics.RECONCILE_ERRORS.labels("evict").inc()
        log.warning("eviction put off", pod="/".join(key), error=str(error), exc_info=not isinstance(error, KubeError))
        if pending := self._pending.get(key):
            self._queue.add_after(key, max(pending.pause_after_refusal(), getattr(error, "retry_after", None) or 0))
