"""The one way out for a pod: the delay, the decision, the rate limit, a last look, and the Eviction API."""

import asyncio
import time
from dataclasses import dataclass, field
from itertools import chain

import structlog

from podberth.decisions.breaches import Violation, depends_on_node_alone
from podberth.decisions.directives import Mode
from podberth.decisions.enforce import Hold, Verdict, decide, describe, grounds
from podberth.decisions.ledger import Ledger
from podberth.kube import resources
from podberth.kube.client import METADATA_ONLY
from podberth.kube.errors import ApiError, KubeError
from podberth.kube.events import Subject
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.objects import AttachLimits, Budget, Claim, Namespace, Node, Pod, Volume
from podberth.model.policy import Policy
from podberth.model.verdicts import Rule
from podberth.operator import metrics
from podberth.operator.changes import node_changed, pod_changed
from podberth.operator.context import Context, Key, subject_of
from podberth.operator.registration import Registration
from podberth.operator.throttle import Throttle

log = structlog.get_logger()

_MAX_UNDER_WAY = 32
_MAX_RETRY_SECONDS = 30.0
_TICK_SECONDS = 10.0
_REPEAT_EVENT_SECONDS = 1800.0  # Events expire after an hour.
_OWNER_MAX_AGE_SECONDS = 300.0
_QUIET_HOLDS = (Hold.PACED, Hold.PEER_GOES, Hold.RATE_LIMITED, Hold.DRY_RUN)


@dataclass(slots=True)
class _Case:
    """A pod in breach."""

    uid: str
    since: dict[Rule, float] = field(default_factory=dict)
    reported: dict[Hold, float] = field(default_factory=dict)
    refusals: int = 0
    not_before: float = 0.0


class Evictor:
    def __init__(self, context: Context, registration: Registration) -> None:
        self.ledger = Ledger(context.cluster)
        self._context, self._cache, self._cluster = context, context.cache, context.cluster
        self._registration = registration
        self._cases: dict[Key, _Case] = {}
        self._held: dict[Key, None] = {}
        self._queue = context.queue("evict", self._judge, workers=8)
        self._throttle = Throttle(context.settings.max_evictions_per_minute)
        self._changed = asyncio.Event()
        registration.listeners.append(self._changed.set)
        self._cache.listen(Pod, self._on_pod)
        self._cache.listen(Node, lambda old, new: self._changed.set() if node_changed(old, new) else None)
        self._cache.listen(Budget, self._on_budget)
        for kind in (Policy, Namespace, Claim, Volume, AttachLimits):
            self._cache.listen(kind, lambda _old, _new: self._changed.set())

    def report(self, pod: Pod, violation: Violation | None) -> None:
        """Take note of how a pod stands now."""
        key = (pod.namespace, pod.name)
        if violation is None:
            self._drop(key)
            return
        case = self._cases.setdefault(key, _Case(pod.uid))
        now = time.monotonic()
        case.since = {breach.rule: case.since.get(breach.rule, now) for breach in violation.breaches}
        self._queue.add(key)

    async def run(self) -> None:
        metrics.VIOLATIONS.set_function(lambda: len(self._cases))
        try:
            await run_together(self._queue.run(), self._reconsider_held(), self._tick(), self._hand_out_turns())
        finally:
            self._cases.clear()
            self.ledger.close()

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        self.ledger.observe(old, new, time.monotonic())
        if old and (new is None or new.uid != old.uid):
            self._drop((old.namespace, old.name))
        if self._held and pod_changed(old, new):
            self._changed.set()

    def _on_budget(self, old: Budget | None, new: Budget | None) -> None:
        if old and (new is None or new.allowed > 0 or new.selector != old.selector):
            for key, case in self._cases.items():
                if case.refusals and key[0] == old.namespace:
                    case.not_before = 0.0
                    self._queue.add(key)

    def _drop(self, key: Key) -> None:
        if self._cases.pop(key, None):
            self._held.pop(key, None)

    async def _reconsider_held(self) -> None:
        """Almost any change can make room, so all held pods are looked at again, in at most a fifth of the time."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            started, pacer = time.process_time(), Pacer()
            for key in list(self._held):
                if key in self._held:
                    await self._queue.attempt(key)
                    await pacer.breathe()
            await asyncio.sleep(max(0.02, 4 * (time.process_time() - started)))

    async def _tick(self) -> None:
        reminded_at = time.monotonic()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if self.ledger.expire(now := time.monotonic()):
                self._changed.set()
            if now - reminded_at > _REPEAT_EVENT_SECONDS / 2:
                reminded_at = now
                self._changed.set()

    async def _judge(self, key: Key) -> None:
        if not (due := self._due(key)):
            return
        await self._cache.until_live()
        await self._learn_workloads(*due)
        if cleared := self._cleared(key):
            self._throttle.add(key)
            if self._throttle.exhausted:
                limit = self._context.settings.max_evictions_per_minute
                self._report_hold(
                    *cleared[:2], Verdict(Hold.RATE_LIMITED, f"only {limit} evictions a minute are allowed")
                )

    def _due(self, key: Key) -> tuple[Pod, Violation] | None:
        """The pod, if it is still in breach, and has been for long enough."""
        self._held.pop(key, None)
        case, pod = self._cases.get(key), self._cluster.pods.get(*key)
        if not (case and pod and pod.uid == case.uid) or pod.uid in self.ledger.leaving:
            return None
        if not (violation := grounds(pod, self._cluster)):
            self._drop(key)
            return None
        now = time.monotonic()
        since = min(case.since.setdefault(breach.rule, now) for breach in violation.breaches)
        if (remaining := max(since + violation.directive.after, case.not_before) - now) > 0:
            self._queue.add_after(key, remaining)
            return None
        return pod, violation

    async def _learn_workloads(self, pod: Pod, violation: Violation) -> None:
        """Its own, and those of the pods that might turn out to be its siblings."""
        await self._context.owners.resolve(pod, _OWNER_MAX_AGE_SECONDS)
        if violation.directive.mode == Mode.IF_REPLACEABLE:
            peers = chain(self._cluster.pods.unsettled(pod.namespace), *(b.peers for b in violation.breaches))
            for other in {other.traits.controller: other for other in peers}.values():
                await self._context.owners.resolve(other)

    def _cleared(self, key: Key) -> tuple[Pod, Violation, Verdict] | None:
        """Decide from the index as it is this instant. A hold is reported, and comes back as None."""
        if not (due := self._due(key)):
            return None
        pod, violation = due
        now = time.monotonic()
        webhook_up = self._registration.available
        verdict = decide(pod, violation, self._cluster, self.ledger, now, webhook_up=webhook_up)
        policy = violation.directive.policy
        if not verdict.hold and (self._context.settings.dry_run or (policy and not policy.active)):
            verdict = Verdict(Hold.DRY_RUN, "it would be evicted, but this is a dry run")
        if not verdict.hold:
            return pod, violation, verdict
        self._held[key] = None
        if verdict.retry_at:
            self._queue.add_after(key, verdict.retry_at - now)
        self._report_hold(pod, violation, verdict)
        return None

    def _report_hold(self, pod: Pod, violation: Violation, verdict: Verdict) -> None:
        case, hold, now = self._cases.get((pod.namespace, pod.name)), verdict.hold, time.monotonic()
        if case and hold and now - case.reported.get(hold, -_REPEAT_EVENT_SECONDS) >= _REPEAT_EVENT_SECONDS:
            if hold not in case.reported:
                metrics.HOLDS.labels(hold).inc()
            case.reported[hold] = now
            message = describe(pod, violation, verdict)
            log.debug("eviction held", pod=str(pod), reason=hold, message=message)
            for subject in self._subjects(pod) if hold == Hold.BACKED_OFF else [subject_of(pod)]:
                self._context.events.record(subject, hold, message, warning=hold not in _QUIET_HOLDS)

    async def _hand_out_turns(self) -> None:
        slots = asyncio.Semaphore(_MAX_UNDER_WAY)
        async with asyncio.TaskGroup() as turns:
            while await slots.acquire():
                turns.create_task(self._take_turn(await self._throttle.next())).add_done_callback(
                    lambda _: slots.release()
                )

    async def _take_turn(self, key: Key) -> None:
        try:
            evicted = await self._try_to_evict(key)
        except Exception as error:  # One bad object must not stop the others.
            evicted = False
            metrics.RECONCILE_ERRORS.labels("evict").inc()
            unexpected = not isinstance(error, KubeError)
            log.warning("eviction put off", pod="/".join(key), error=str(error), exc_info=unexpected)
            self._retry_later(key, getattr(error, "retry_after", None))
        if not evicted:
            self._throttle.refund()
        elif self._throttle.exhausted:
            self._report_queue()

    def _report_queue(self) -> None:
        for key in self._throttle.waiting():
            if key in self._cases and Hold.RATE_LIMITED not in self._cases[key].reported:
                self._queue.add(key)

    async def _try_to_evict(self, key: Key) -> bool:
        if not (cleared := self._cleared(key)):
            return False
        # Its turn and its room are taken first, so that no other pod is cleared for them during the last look.
        pod, violation, verdict = cleared
        self.ledger.begin(pod, verdict.replacement)
        try:
            await self._make_sure_of_the_index(pod, violation)
        finally:
            self.ledger.abort(pod)
            self._changed.set()
        if not self._cache.live:
            self._queue.add(key)
            return False
        if not (cleared := self._cleared(key)):
            return False
        if cleared[0].uid != pod.uid or cleared[1].directive.after != violation.directive.after:
            self._queue.add(key)
            return False
        return await self._evict(*cleared)

    async def _make_sure_of_the_index(self, pod: Pod, violation: Violation) -> None:
        """A stalled watch looks like a quiet cluster. Reading two objects is quicker than confirming every watch."""
        node = self._cluster.nodes.by_name.get(pod.node)
        if node and depends_on_node_alone(pod, violation):
            get = self._context.client.get
            live = await asyncio.gather(
                get(resources.PODS, pod.namespace, pod.name, accept=METADATA_ONLY),
                get(resources.NODES, "", node.name, accept=METADATA_ONLY),
            )
            if [body and body["metadata"]["resourceVersion"] for body in live] == [pod.version, node.version]:
                return
        await self._cache.confirm()
        await self._registration.verify()

    async def _evict(self, pod: Pod, violation: Violation, verdict: Verdict) -> bool:
        self.ledger.begin(pod, verdict.replacement)
        body = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": pod.namespace, "name": pod.name},
            "deleteOptions": {"preconditions": {"uid": pod.uid}},
        }
        try:
            await self._context.client.request(
                "POST", resources.PODS.path(pod.namespace, pod.name, "eviction"), body=body
            )
        except KubeError as error:
            if isinstance(error, ApiError) or not await self._left_anyway(pod):
                self.ledger.abort(pod)
                self._changed.set()
                self._note_refusal(pod, violation, error)
                return False
        self.ledger.confirm(pod, time.monotonic())
        message = describe(pod, violation, verdict)
        log.info("evicted", pod=str(pod), uid=pod.uid, node=pod.node, message=message)
        metrics.EVICTIONS.labels(violation.breaches[0].rule, violation.directive.mode).inc()
        for subject in self._subjects(pod):
            self._context.events.record(subject, "Evicted", message, urgent=True)
        return True

    async def _left_anyway(self, pod: Pod) -> bool:
        """The request may have been carried out although its answer was lost."""
        await self._cache.confirm()
        now = self._cluster.pods.get(pod.namespace, pod.name)
        return now is None or now.uid != pod.uid or now.terminating

    def _note_refusal(self, pod: Pod, violation: Violation, error: KubeError) -> None:
        self._retry_later((pod.namespace, pod.name), getattr(error, "retry_after", None))
        if not isinstance(error, ApiError) or error.status in (404, 409):
            return
        budgets = [cause.get("message", "") for cause in error.causes if cause.get("reason") == "DisruptionBudget"]
        if budgets or "PodDisruptionBudget" in error.message:
            why = f"a disruption budget refuses ({'; '.join(budgets) or error.message})"
            self._report_hold(pod, violation, Verdict(Hold.DISRUPTION_BUDGET, why))
        else:
            self._report_hold(pod, violation, Verdict(Hold.REFUSED, f"the API server refuses: {error}"))

    def _retry_later(self, key: Key, at_least: float | None) -> None:
        if case := self._cases.get(key):
            delay = max(min(2.0 ** min(case.refusals, 10), _MAX_RETRY_SECONDS), at_least or 0)
            case.refusals, case.not_before = case.refusals + 1, time.monotonic() + delay
            self._queue.add_after(key, delay)

    def _subjects(self, pod: Pod) -> list[Subject]:
        """The pod goes away, so its controller and its workload are told too."""
        owners = dict.fromkeys(filter(None, (pod.traits.controller, self._cluster.owners.workload(pod))))
        return [*(Subject(o.api_version, o.kind, pod.namespace, o.name, o.uid) for o in owners), subject_of(pod)]
