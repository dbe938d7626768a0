"""Each policy's status: how many pods it matches, how many break it, and whether it works."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

from podberth.decisions.matching import applies, selected_pods
from podberth.kube.client import Json
from podberth.kube.errors import ApiError
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.objects import Namespace, Pod, PriorityClass
from podberth.model.policy import Policy
from podberth.operator.enforce.checker import Checker
from podberth.operator.runtime.changes import policy_changed, versions
from podberth.operator.runtime.context import Context, Key, resource_of
from podberth.operator.webhook.registration import Registration

_SETTLE_SECONDS = 0.5
_RETRY_OWNERS_SECONDS = 10.0


class _Count(NamedTuple):
    generation: tuple[str, int]
    matched: int
    owner_problem: str


class Status:
    def __init__(self, context: Context, checker: Checker, registration: Registration) -> None:
        self._context, self._cluster = context, context.cluster
        self._checker, self._registration = checker, registration
        self._counting = context.queue("count", self._count, workers=2)
        self._writing = context.queue("status", self._write, workers=4)
        self._counts: dict[Key, _Count] = {}
        self._pauses: dict[Key, float] = {}
        checker.listeners.append(lambda key: self._writing.add_after(key, _SETTLE_SECONDS))
        registration.listeners.append(self._write_all)
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Policy, self._on_policy)
        context.cache.listen(Namespace, self._on_namespace)
        context.cache.listen(PriorityClass, lambda _old, _new: self._write_all())

    async def run(self) -> None:
        for policy in self._cluster.policies:
            self._counting.add(policy.key)
        await run_together(self._counting.run(), self._writing.run())

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if not (old and new and old.labels is new.labels and old.traits.owners == new.traits.owners):
            for pod in versions(old, new):
                for policy in self._cluster.policies.candidates(pod):
                    self._recount_soon(policy.key)

    def _on_policy(self, old: Policy | None, new: Policy | None) -> None:
        (self._counting if policy_changed(old, new) else self._writing).add(versions(old, new)[0].key)

    def _on_namespace(self, _old: Namespace | None, _new: Namespace | None) -> None:
        for policy in self._cluster.policies:
            if any(match.namespace_selector for match in (policy.spec.match, *policy.spec.exclude)):
                self._recount_soon(policy.key)

    def _recount_soon(self, key: Key) -> None:
        self._counting.add_after(key, self._pauses.get(key, _SETTLE_SECONDS))

    def _write_all(self) -> None:
        for policy in self._cluster.policies:
            self._writing.add(policy.key)

    async def _count(self, key: Key) -> None:
        policy = self._cluster.policies.by_key.get(key)
        if policy is None:
            self._counts.pop(key, None)
            self._pauses.pop(key, None)
            return
        started, pacer = time.monotonic(), Pacer()
        matched, problem, last, verdict = 0, "", None, None
        for pod in selected_pods(policy, self._cluster):
            if (
                last is None
                or pod.traits is not last.traits
                or pod.labels is not last.labels
                or pod.namespace != last.namespace
            ):
                last, verdict = pod, applies(policy, pod, self._cluster)
                if verdict is None:
                    await self._context.owners.resolve(pod)
                    verdict = applies(policy, pod, self._cluster)
                if verdict is None:
                    problem = problem or self._context.owners.obstacle(pod) or f"{pod} has owners yet to be read"
                await pacer.breathe()
            matched += bool(verdict)
        self._counts[key] = _Count((policy.uid, policy.generation), matched, problem)
        # However many policies there are, counting takes a small share of the time.
        share = 10 * (time.monotonic() - started) * max(1, len(self._cluster.policies.by_key) // 10)
        self._pauses[key] = min(max(_SETTLE_SECONDS, share), 60)
        if problem:
            self._counting.add_after(key, _RETRY_OWNERS_SECONDS)
        self._writing.add(key)

    async def _write(self, key: Key) -> None:
        policy, count = self._cluster.policies.by_key.get(key), self._counts.get(key)
        if not (policy and count and count.generation == (policy.uid, policy.generation)):
            return
        if not (readiness := self._readiness(policy, count)):
            return
        status = {
            "observedGeneration": policy.generation,
            "matchedPods": count.matched,
            "violations": self._checker.violations[key],
            "conditions": _conditions(policy, *readiness),
        }
        if any(policy.status.get(field) != value for field, value in status.items()):
            patch = {"metadata": {"uid": policy.uid}, "status": status}
            try:
                await self._context.client.patch(resource_of(policy), policy.namespace, policy.name, patch, "status")
            except ApiError as error:
                if error.status not in (404, 409):
                    raise
            await self._context.cache.until(lambda: self._cluster.policies.by_key.get(key) is not policy, 1)

    def _readiness(self, policy: Policy, count: _Count) -> tuple[bool, str, str] | None:
        """None while the API server is still loading the webhooks for it."""
        place = policy.spec.place
        if policy.problems:
            return False, "Invalid", "; ".join(policy.problems)[:1000]
        if count.owner_problem:
            return False, "OwnerUnreadable", count.owner_problem
        if (place or policy.directs) and policy.active:
            if self._registration.problem:
                return False, "WebhookUnavailable", self._registration.problem
            if not self._registration.covers(policy):
                return None
        if (
            place
            and place.priority_class_name
            and ("", place.priority_class_name) not in self._cluster.priority_classes
        ):
            message = f'PriorityClass "{place.priority_class_name}" does not exist; the rest of the policy applies'
            return False, "PriorityClassNotFound", message
        if self._context.settings.dry_run or not policy.active:
            return True, "DryRun", "The policy reports what it would do, and changes nothing"
        return True, "Active", "The policy is in effect"


def _conditions(policy: Policy, ready: bool, reason: str, message: str) -> list[Json]:
    conditions: list[Json] = policy.status.get("conditions") or []
    earlier = next((c for c in conditions if (c.get("type"), c.get("status")) == ("Ready", str(ready))), {})
    condition = {
        "type": "Ready",
        "status": str(ready),
        "reason": reason,
        "message": message,
        "observedGeneration": policy.generation,
        "lastTransitionTime": earlier.get("lastTransitionTime") or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    return [condition, *(other for other in conditions if other.get("type") != "Ready")]
