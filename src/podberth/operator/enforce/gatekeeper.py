"""Keeps each candidate until the gates and the rate limit clear it, and then hands it to the executor."""

import asyncio
from collections.abc import Callable
from functools import partial

import structlog

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.candidates import candidate_for, first_of
from podberth.decisions.enforce.decision import SURGES_ARE_OFF, Conditions, Decision, Hold, Wake
from podberth.decisions.enforce.evaluate import Evaluation, evaluate
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import Move
from podberth.kube.errors import KubeError
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.messages import counted
from podberth.model.objects import Pod
from podberth.operator.enforce import reports
from podberth.operator.enforce.executor import FRESH_SECONDS, Clearance, Executor, RefusedError
from podberth.operator.enforce.pending import PendingMove
from podberth.operator.enforce.proposer import Proposer
from podberth.operator.enforce.records import Records
from podberth.operator.enforce.throttle import Throttle
from podberth.operator.enforce.wakeups import Wakeups
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, Key
from podberth.operator.webhook.registration import Registration

log = structlog.get_logger()

_OWNER_MAX_AGE_SECONDS = 300.0
_WEBHOOK_LOADING_SECONDS = 5.0
_LONGEST_TIMER_SECONDS = 600.0  # A timer outlives its pod.


class Gatekeeper:
    """Owns the pods that should move and have not begun to, each with its delay and its hold."""

    def __init__(
        self,
        context: Context,
        ledger: Ledger,
        throttle: Throttle,
        proposer: Proposer,
        executor: Executor,
        records: Records,
        registration: Registration,
    ) -> None:
        self.on_request: Callable[[Candidate, Decision], None] = lambda *_: None
        """Hears the decisions about a pod that someone else has tried to evict, or has asked to move."""
        self._context, self._cluster, self._clock = context, context.cluster, context.clock
        self._ledger, self._throttle, self._proposer, self._executor = ledger, throttle, proposer, executor
        self._records, self._registration = records, registration
        self._pending: dict[Key, PendingMove] = {}
        self._repaired_at: dict[str, float] = {}
        """By the words of a breach: when a pod that had nowhere to go last had it mended in place."""
        self._queue = context.queue("evict", self._judge, workers=8)
        self._wakeups = Wakeups(context, ledger, self._queue)
        executor.on_finish.append(self._after)
        context.cache.listen(Pod, self._on_pod)
        for source in (registration, records):
            source.listeners.append(lambda: self._wakeups.wake(Wake.OPERATOR))

    def report(self, pod: Pod, candidate: Candidate | None) -> None:
        """Take note of how a pod stands now."""
        if self._note(pod, candidate):
            self._queue.add((pod.namespace, pod.name))

    async def run(self) -> None:
        metrics.VIOLATIONS.set_function(lambda: len(self._pending))
        try:
            await run_together(self._queue.run(), self._wakeups.run(), self._repeat_events(), self._hand_out_turns())
        finally:
            self._pending.clear()

    def _note(self, pod: Pod, candidate: Candidate | None) -> Candidate | None:
        key = (pod.namespace, pod.name)
        if candidate:
            self._pending.setdefault(key, PendingMove(pod.uid)).note(candidate, self._clock())
        elif (dropped := self._drop(key)) and dropped.waited_for_room and not (pod.terminating or pod.finished):
            self._repaired_at[dropped.reason] = self._clock()
        return candidate

    def _drop(self, key: Key) -> PendingMove | None:
        if dropped := self._pending.pop(key, None):
            self._wakeups.discard(key)
            self._context.report.held.pop(key, None)
            self._throttle.discard(key)
        return dropped

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if old and (new is None or new.uid != old.uid):
            self._drop((old.namespace, old.name))

    def _after(self, move: Move) -> None:
        self._wakeups.wake_workload(move.record.namespace, move.spec.workload)
        self._wakeups.wake(Wake.ROOM)

    async def _repeat_events(self) -> None:
        while True:
            await asyncio.sleep(reports.REPEAT_SECONDS / 2)
            self._repaired_at.clear()
            for key in self._pending:
                self._queue.add(key)

    async def _judge(self, key: Key) -> None:
        await self._context.cache.until_live()
        if not ((pending := self._pending.get(key)) and (pod := self._cluster.pods.get(*key))):
            return
        # An update that was seen earlier may have ended since.
        max_age = FRESH_SECONDS if self._cluster.owners.why_left_alone(pod) else _OWNER_MAX_AGE_SECONDS
        if Wake.OWNERS in pending.decision.wake:
            # A pod event may mark the end of a rollout. For other holds, replicas share one read in each round.
            paced = pending.decision.hold == Hold.PACED
            max_age = FRESH_SECONDS if paced else pending.owner_poll_seconds(self._clock()) / 2
        pending.unread_owner = await self._executor.read_workload(pod, max_age, is_waiting=bool(pending.decision.hold))
        limit = counted(self._context.settings.max_evictions_per_minute, "eviction")
        if cleared := self._evaluate(key, "" if self._throttle.is_free else f"the limit is {limit} a minute"):
            self._throttle.spend(1 if cleared.candidate.is_capped else 0)
            self._start(key, cleared)
        elif key in self._pending and pending.decision.hold == Hold.RATE_LIMITED:
            self._throttle.add(key, pending.rank)

    async def _hand_out_turns(self) -> None:
        pacer = Pacer()
        while key := await self._throttle.next():
            try:
                if cleared := self._evaluate(key):
                    self._start(key, cleared)
                else:
                    self._throttle.refund(first=key[0])
            except Exception as error:  # One bad object must not stop the others.
                self._cancelled(key, error)
            await pacer.breathe()

    def _evaluate(self, key: Key, rate_limit: str = "", *, again: bool = False) -> Evaluation | None:
        """Decide from the index as it is this instant. A hold is reported, and comes back as None."""
        pending, pod = self._pending.get(key), self._cluster.pods.get(*key)
        if not (pending and pod and pod.uid == pending.uid):
            return None
        candidate = candidate_for(pod, self._cluster)
        if not candidate or candidate.directive.dry_run:
            candidate = first_of(candidate, (self._proposer.confirm if again else self._proposer.candidate)(pod))
        if not (candidate := self._note(pod, candidate)):
            return None
        now, registration = self._clock(), self._registration
        admitting = (p for p in candidate.matched.policies if p.spec.enforce or p in candidate.matched.placing)
        is_covered = all(map(registration.covers, admitting))
        is_covered = is_covered and (not candidate.urgency.is_request or registration.directs_in(pod.namespace))
        conditions = Conditions(
            dry_run=self._context.settings.dry_run,
            webhook_up=registration.available and is_covered,
            webhook_is_broken=bool(registration.problem),
            unread_owner=pending.unread_owner,
            no_surge=pending.surge_refusal(now) if self._context.settings.surges else SURGES_ARE_OFF,
            rate_limit=rate_limit,
            cannot_record=self._records.problem,
            stopped=self._context.settings.stopped,
            refusal=pending.refusal(now),
            delay=pending.delay(now, self._repaired_at.get(pending.reason, 0.0)),
        )
        evaluation = evaluate(candidate, self._cluster, self._ledger, conditions, now)
        self._record(evaluation.candidate, pending, evaluation.decision)
        return None if evaluation.decision.hold else evaluation

    def _record(self, candidate: Candidate, pending: PendingMove, decision: Decision) -> None:
        key, now = (candidate.pod.namespace, candidate.pod.name), self._clock()
        pending.record(decision, now)
        if candidate.urgency.is_eviction or not decision.hold:
            self.on_request(candidate, decision)
        # If its move ends and leaves it in place, that wakes a pod that is cleared.
        self._wakeups.add(candidate.pod, decision.wake if decision.hold else Wake.WORKLOAD)
        was_held = self._context.report.held.pop(key, None)
        if not decision.hold:
            return
        tell_from = pending.worth_telling_from(candidate)
        if decision.hold == Hold.WEBHOOK_UNAVAILABLE and not self._registration.problem:
            # After a start or a change of policy the API server needs a moment, which is worth no warning.
            tell_from = max(tell_from, pending.held_since + _WEBHOOK_LOADING_SECONDS)
        times = [decision.retry_at, tell_from if tell_from > now else None]
        if Wake.OWNERS in decision.wake:
            times.append(now + pending.owner_poll_seconds(now))
        if soonest := min(filter(None, times), default=None):
            self._queue.add_after(key, min(soonest - now, _LONGEST_TIMER_SECONDS))
        if now >= tell_from:
            self.on_request(candidate, decision)
            reports.held(self._context, candidate, decision, pending.told)
            if not was_held and key in self._context.report.held:
                self._proposer.after_hold()

    def _start(self, key: Key, cleared: Evaluation) -> None:
        # The pods of one node share a proof of the watches, if it is fresh and began after their breach was seen.
        proof_age = min(self._pending[key].breach_age(self._clock()), FRESH_SECONDS)
        cancelled = partial(self._cancelled, key, was_capped=cleared.candidate.is_capped)
        self._executor.start(Clearance(cleared, proof_age, partial(self._evaluate, key, again=True), cancelled))

    def _cancelled(self, key: Key, error: Exception | None, *, was_capped: bool = True) -> None:
        """The move did not begin, and the pod is untouched."""
        if was_capped:
            self._throttle.refund()
        pending = self._pending.get(key)
        if error and not isinstance(error, RefusedError):
            metrics.RECONCILE_ERRORS.labels("evict").inc()
            unexpected = None if isinstance(error, KubeError) else error
            log.warning("eviction put off", pod="/".join(key), error=str(error), exc_info=unexpected)
        if pending and isinstance(error, RefusedError) and error.decision.no_surge:
            pending.refuse_surge(error.decision.no_surge, self._clock())
        elif pending and error:
            pause = max(pending.pause_after_refusal(), getattr(error, "retry_after", None) or 0)
            self._wakeups.discard(key)
            if isinstance(error, RefusedError):
                pending.refuse(error.decision, self._clock() + pause)
                self._record(error.candidate, pending, error.decision)
            self._queue.add_after(key, pause)
            return
        self._queue.add(key)
