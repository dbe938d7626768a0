"""The one way out for a pod: the delay, the decision, the rate limit, a last look, and the Eviction API."""

import asyncio
import time
from typing import NamedTuple

import structlog

from podberth.decisions.enforce.breaches import Violation, depends_on_node_alone
from podberth.decisions.enforce.directives import Mode
from podberth.decisions.enforce.evaluate import Hold, Verdict, decide, is_contested
from podberth.decisions.enforce.moves import Ledger
from podberth.decisions.enforce.siblings import workload_is_known
from podberth.decisions.enforce.sources import candidate_for
from podberth.decisions.matching import match_policies
from podberth.kube.errors import KubeError
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.objects import Budget, Pod
from podberth.model.verdicts import counted
from podberth.operator.enforce import eviction_api
from podberth.operator.enforce.cases import Case
from podberth.operator.enforce.head_start import HeadStart
from podberth.operator.enforce.held_evictions import HeldEvictions
from podberth.operator.enforce.reports import REPEAT_SECONDS, report_eviction, report_hold
from podberth.operator.enforce.throttle import Throttle
from podberth.operator.runtime import metrics
from podberth.operator.runtime.changes import versions
from podberth.operator.runtime.context import Context, Key
from podberth.operator.webhook.registration import Registration
from podberth.scheduling.budgets import budget_objection

log = structlog.get_logger()

_MAX_UNDER_WAY = 32
_TICK_SECONDS = 10.0
_OWNER_MAX_AGE_SECONDS = 300.0
_RETRY_OWNERS_SECONDS = 15.0
_WEBHOOK_LOADING_SECONDS = 5.0
_LONGEST_TIMER_SECONDS = 600.0  # A timer outlives its pod.


class _Cleared(NamedTuple):
    pod: Pod
    violation: Violation
    verdict: Verdict


class Evictor:
    def __init__(self, context: Context, registration: Registration) -> None:
        self._context, self._cache, self._cluster = context, context.cache, context.cluster
        self._registration = registration
        self._ledger = Ledger(context.cluster, watched=True)
        self._cases: dict[Key, Case] = {}
        self._queue = context.queue("evict", self._judge, workers=8)
        self._throttle = Throttle(context.settings.max_evictions_per_minute)
        self._head_start = HeadStart()
        self._queued_untold: dict[Key, None] = {}
        self._cache.listen(Pod, self._on_pod)  # First, so that the other listeners find the ledger current.
        self._cache.listen(Budget, self._on_budget)
        self._held = HeldEvictions(context, self._ledger, self._queue)
        registration.listeners.append(self._held.wake)

    def report(self, pod: Pod, violation: Violation | None) -> None:
        """Take note of how a pod stands now."""
        key = (pod.namespace, pod.name)
        if pod.node:
            self._ledger.checked(pod, violation is not None, time.monotonic())
        if violation:
            self._cases.setdefault(key, Case(pod.uid)).note(violation)
            self._queue.add(key)
        else:
            self._drop(key)
        if not (violation and pod.ready):
            self._held.wake_siblings(pod)  # It may be the replacement that they wait for.

    async def run(self) -> None:
        metrics.VIOLATIONS.set_function(lambda: len(self._cases))
        try:
            await run_together(self._queue.run(), self._held.run(), self._tick(), self._hand_out_turns())
        finally:
            self._cases.clear()
            self._ledger.close()

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        self._ledger.observe(old, new, time.monotonic())
        if old and (new is None or new.uid != old.uid):
            self._drop((old.namespace, old.name))
        elif old and new and old.ready and not new.ready:
            self._end_pause((new.namespace, new.name))  # A budget may let an unready pod go.

    def _on_budget(self, old: Budget | None, new: Budget | None) -> None:
        if self._cases and old and not (new and new.selector == old.selector and _no_looser(old, new)):
            for selector in {budget.selector for budget in versions(old, new)}:
                for pod in self._cluster.pods.select(old.namespace, selector):
                    self._end_pause((pod.namespace, pod.name))

    def _end_pause(self, key: Key) -> None:
        if case := self._cases.get(key):
            case.budget_changed = True
            if case.not_before:
                case.not_before = 0.0
                self._queue.add(key)

    def _drop(self, key: Key) -> None:
        if self._cases.pop(key, None):
            self._held.discard(key)
            self._throttle.discard(key)
            self._queued_untold.pop(key, None)

    async def _tick(self) -> None:
        reminded_at = time.monotonic()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if self._ledger.expire(now := time.monotonic()):
                self._held.wake_all()
            if now - reminded_at > REPEAT_SECONDS / 2:
                reminded_at = now
                for key in self._cases:
                    self._queue.add(key)

    async def _judge(self, key: Key) -> None:
        if not (due := self._due(key)):
            return
        await self._cache.until_live()
        await self._head_start.wait(key)
        pod, violation = due
        if violation.directive.mode == Mode.IF_REPLACEABLE:
            await self._context.owners.resolve(pod, _OWNER_MAX_AGE_SECONDS)
            await self._learn_siblings(pod)
        if not (cleared := self._cleared(key)):
            self._head_start.end(key)
            return
        self._throttle.add(key)
        if self._throttle.exhausted:
            limit = counted(self._context.settings.max_evictions_per_minute, "eviction")
            self._tell(cleared.pod, cleared.violation, Verdict(Hold.RATE_LIMITED, f"the limit is {limit} a minute"))
        else:
            self._queued_untold[key] = None

    async def _learn_siblings(self, pod: Pod) -> None:
        """An unready pod of another ReplicaSet may turn out to belong to the same workload."""
        for stranger in self._ledger.siblings.strangers(pod.namespace):
            await self._context.owners.resolve(stranger)

    def _due(self, key: Key) -> tuple[Pod, Violation] | None:
        """The pod, if it is still in breach, and has been for long enough."""
        self._held.discard(key)
        case, pod = self._cases.get(key), self._cluster.pods.get(*key)
        if not (case and pod and pod.uid == case.uid) or pod.uid in self._ledger.leaving:
            return None
        if not (violation := candidate_for(pod, self._cluster)):
            self._drop(key)
            return None
        if (remaining := case.seconds_until_due(violation)) > 0:
            self._queue.add_after(key, min(remaining, _LONGEST_TIMER_SECONDS))
            return None
        return pod, violation

    def _cleared(self, key: Key) -> _Cleared | None:
        """Decide from the index as it is this instant. A hold is reported, and comes back as None."""
        if not (due := self._due(key)):
            return None
        pod, violation = due
        case, now = self._cases[key], time.monotonic()
        verdict = self._decide(pod, violation, now)
        if verdict.hold != Hold.WEBHOOK_UNAVAILABLE:
            case.webhook_awaited_since = None
        if not verdict.hold:
            return _Cleared(pod, violation, verdict)
        if verdict.hold == Hold.NOWHERE_TO_GO:
            case.contested_since = None
        self._held.add(pod, verdict.hold)
        if verdict.retry_at:
            self._queue.add_after(key, verdict.retry_at - now)
        if verdict.hold == Hold.WEBHOOK_UNAVAILABLE and not self._registration.problem:
            # After a start or a change of policy the API server needs a moment, which is worth no warning.
            case.webhook_awaited_since = case.webhook_awaited_since or now
            if (remaining := case.webhook_awaited_since + _WEBHOOK_LOADING_SECONDS - now) > 0:
                self._queue.add_after(key, remaining)
                return None
        self._tell(pod, violation, verdict)
        return None

    def _decide(self, pod: Pod, violation: Violation, now: float) -> Verdict:
        placing = match_policies(pod, self._cluster).placing
        webhook_up = self._registration.available and all(map(self._registration.covers, placing))
        verdict = decide(pod, violation, self._cluster, self._ledger, now, webhook_up=webhook_up)
        if verdict.hold:
            return verdict
        if violation.directive.mode == Mode.IF_REPLACEABLE and not workload_is_known(pod, self._cluster):
            why = f"its workload cannot be paced: {self._context.owners.obstacle(pod) or 'its owners are not read'}"
            return Verdict(Hold.OWNER_UNREADABLE, why, retry_at=now + _RETRY_OWNERS_SECONDS)
        if self._context.settings.dry_run or violation.directive.rehearsal:
            return Verdict(Hold.DRY_RUN, "it would be evicted, but this is a dry run")
        return verdict

    def _tell(self, pod: Pod, violation: Violation, verdict: Verdict) -> None:
        if (case := self._cases.get((pod.namespace, pod.name))) and case.uid == pod.uid:
            report_hold(self._context, pod, violation, verdict, case.told)

    async def _hand_out_turns(self) -> None:
        slots, pacer = asyncio.Semaphore(_MAX_UNDER_WAY), Pacer()
        async with asyncio.TaskGroup() as turns:
            while await slots.acquire():
                while not (cleared := self._start_turn(await self._throttle.next())):
                    await pacer.breathe()
                turns.create_task(self._take_turn(cleared)).add_done_callback(lambda _: slots.release())

    def _start_turn(self, key: Key) -> _Cleared | None:
        """Its workload's turn and its room are taken at once, so that no other pod is cleared for them meanwhile."""
        self._queued_untold.pop(key, None)
        try:
            if cleared := self._cleared(key):
                self._ledger.begin(cleared.pod, cleared.verdict.replacement, tentative=True)
                return cleared
        except Exception as error:  # One bad object must not stop the others.
            self._put_off(key, error)
        self._throttle.refund(first=key[0])
        return None

    async def _take_turn(self, turn: _Cleared) -> None:
        pod, evicted = turn.pod, False
        try:
            cleared = await self._last_look(turn)
            evicted = cleared is not None and await self._evict(cleared)
        except Exception as error:
            self._put_off((pod.namespace, pod.name), error)
        self._head_start.end((pod.namespace, pod.name))
        if not evicted:
            self._ledger.abort(pod)
            self._throttle.refund()
            self._held.wake_siblings(pod)
        elif self._throttle.exhausted:
            for key in self._queued_untold:
                self._queue.add(key)
            self._queued_untold.clear()
        self._held.wake()  # The room that it took is free again, or is on another node now.

    async def _last_look(self, turn: _Cleared) -> _Cleared | None:
        """Make sure of the index, and decide again. The caller must begin the move before it next waits."""
        pod, key, context = turn.pod, (turn.pod.namespace, turn.pod.name), self._context
        # Room that has only just appeared is evidence too, and a Pending pod may be about to take it.
        waited_for_room = (case := self._cases.get(key)) and Hold.NOWHERE_TO_GO in case.told
        quick = depends_on_node_alone(pod, turn.violation) and not waited_for_room
        if quick:
            quick, _ = await asyncio.gather(
                eviction_api.pod_and_node_are_current(context, pod), context.owners.resolve(pod)
            )
        if not quick:
            await asyncio.gather(self._cache.confirm(), context.owners.resolve(pod, _OWNER_MAX_AGE_SECONDS))
            if match_policies(pod, self._cluster).placing:
                await self._registration.verify()
            if turn.violation.directive.mode == Mode.IF_REPLACEABLE:
                await self._learn_siblings(pod)
        self._ledger.abort(pod)
        if not self._cache.live:
            self._queue.add(key)
            return None
        cleared = self._cleared(key)
        if cleared and (cleared.pod.uid != pod.uid or (quick and not depends_on_node_alone(*cleared[:2]))):
            self._queue.add(key)  # The look was at other evidence.
            return None
        replacement = cleared.verdict.replacement if cleared and waited_for_room else None
        if replacement and is_contested(replacement.node, self._cluster) and self._cases[key].gives_way():
            self._queue.add(key)
            return None
        return cleared

    async def _evict(self, cleared: _Cleared) -> bool:
        pod, violation, verdict = cleared
        key = (pod.namespace, pod.name)
        case = self._cases[key]
        case.budget_changed = False
        self._ledger.begin(pod, verdict.replacement)
        try:
            await eviction_api.evict(self._context, pod)
        except KubeError as error:
            if refusal := eviction_api.as_verdict(error):
                self._tell(pod, violation, refusal)
            watched = bool(refusal and refusal.hold == Hold.DISRUPTION_BUDGET and budget_objection(pod, self._cluster))
            pause = case.put_off(getattr(error, "retry_after", None), watched=watched)
            if case.budget_changed:  # While the request was on its way, and there may be no other change to wait for.
                case.not_before = pause = 0.0
            self._queue.add_after(key, pause)
            return False
        self._ledger.confirm(pod, time.monotonic())
        report_eviction(self._context, pod, violation, verdict)
        return True

    def _put_off(self, key: Key, error: Exception) -> None:
        metrics.RECONCILE_ERRORS.labels("evict").inc()
        log.warning("eviction put off", pod="/".join(key), error=str(error), exc_info=not isinstance(error, KubeError))
        if case := self._cases.get(key):
            self._queue.add_after(key, case.put_off(getattr(error, "retry_after", None)))


def _no_looser(old: Budget, new: Budget) -> bool:
    unready_may_go = new.healthy_enough > old.healthy_enough or new.always_allow_unready > old.always_allow_unready
    return not (new.allowed > 0 or unready_may_go)
