"""Each policy's status: how many pods it matches, how many break it, and whether it works."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

from podberth.decisions.changes import node_changed, policy_changed, versions
from podberth.decisions.enforce.directives import rules_supplied_by_others
from podberth.decisions.limits import LIMIT_EXCEEDED, limit_met_by
from podberth.decisions.matching import applies, match_policies, named_daemon_sets, selected_pods, steering_policies
from podberth.decisions.place.pools import why_split_is_unmet
from podberth.decisions.place.traces import limit_met
from podberth.decisions.pools.rules import pooling_policy
from podberth.decisions.pools.split import Split
from podberth.decisions.steer.opt_in import opt_in_annotation, steering_under
from podberth.kube.client import Json
from podberth.kube.errors import ignoring
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.messages import Note
from podberth.model.objects import Namespace, Node, OwnerRef, Pod, PriorityClass
from podberth.model.policy import Policy
from podberth.model.workloads import is_handed_over
from podberth.operator.enforce.controller import EnforceController
from podberth.operator.runtime.context import Context, Key, resource_of
from podberth.operator.webhook.registration import Registration
from podberth.scheduling.usage import NOT_READ

_SETTLE_SECONDS = 0.5
_RETRY_SECONDS = 10.0
_OVERRIDDEN = "RulesOverridden"
_SPLIT_UNMET = "SplitUnmet"


class _Count(NamedTuple):
    generation: tuple[str, int]
    matched: int
    owner_problem: str
    left_out: str  # What a limit kept from some pod or DaemonSet.
    overridden: str  # Which of its rules another policy supplies for some pod.
    unmet_split: tuple[bool, str] | None  # Whether some workload's own rules keep it from a pool, and the words.


class Status:
    """Owns each policy's last count, a queue that counts again, and a queue that writes the status."""

    def __init__(self, context: Context, enforce: EnforceController, registration: Registration) -> None:
        self._context, self._cluster = context, context.cluster
        self._checker, self._registration = enforce.checker, registration
        self._counting = context.queue("count", self._count, workers=2)
        self._writing = context.queue("status", self._write, workers=4)
        self._counts: dict[Key, _Count] = {}
        self._pauses: dict[Key, float] = {}
        enforce.checker.listeners.append(lambda key: self._writing.add_after(key, _SETTLE_SECONDS))
        enforce.usage.listeners.append(self._on_usage)
        context.cache.listen(Node, self._on_node)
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
        if not (old and new and old.labels is new.labels and _counted_by(old) == _counted_by(new)):
            for pod in versions(old, new):
                for policy in self._cluster.policies.candidates(pod):
                    self._recount_soon(policy.key)

    def _on_policy(self, old: Policy | None, new: Policy | None) -> None:
        (self._counting if policy_changed(old, new) else self._writing).add(versions(old, new)[0].key)
        # The policies that steer one DaemonSet share its limits, and those that enforce share the rules.
        named = {name for policy in versions(old, new) for name in named_daemon_sets(policy)}
        enforces = any(policy.spec.enforce for policy in versions(old, new))
        for other in self._cluster.policies if policy_changed(old, new) else ():
            if not named.isdisjoint(named_daemon_sets(other)) or (enforces and other.spec.enforce):
                self._recount_soon(other.key)

    def _on_namespace(self, _old: Namespace | None, _new: Namespace | None) -> None:
        for policy in self._cluster.policies:
            if any(match.namespace_selector for match in (policy.spec.match, *policy.spec.exclude)):
                self._recount_soon(policy.key)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        for policy in self._cluster.policies.with_pools if node_changed(old, new) else ():
            self._recount_soon(policy.key)

    def _on_usage(self, _hot_nodes: object) -> None:
        for policy in self._cluster.policies.load_limits:
            self._writing.add(policy.key)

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
        left_out, overridden = self._left_out_of_steering(policy), ""
        pooled: dict[OwnerRef | None, Pod] = {}
        for pod in selected_pods(policy, self._cluster):
            if (
                last is None
                or pod.shared is not last.shared
                or pod.labels is not last.labels
                or pod.namespace != last.namespace
            ):
                last, verdict = pod, applies(policy, pod, self._cluster)
                if verdict is None:
                    await self._context.owners.resolve(pod)
                    verdict = applies(policy, pod, self._cluster)
                if verdict is None:
                    problem = problem or self._context.owners.obstacle(pod) or f"{pod} has owners yet to be read"
                if verdict and policy.spec.place and not left_out and (note := limit_met(pod, policy)):
                    left_out = f"{pod} {note.message}"
                if verdict and policy.spec.enforce and not overridden:
                    others = rules_supplied_by_others(policy, match_policies(pod, self._cluster).policies)
                    overridden = others and f"For {pod}, {others}"
                await pacer.breathe()
            matched += bool(verdict)
            if verdict and policy.pools and not (pod.finished or is_handed_over(pod)):
                pooled[pod.shared.controller] = pod
        unmet = []
        for pod in pooled.values():
            unmet += self._unmet_splits(policy, pod)
            await pacer.breathe()
        self._counts[key] = _Count(
            (policy.uid, policy.generation),
            matched,
            problem,
            left_out[:1000],
            overridden[:1000],
            max(unmet, default=None),
        )
        # However many policies there are, counting takes a small share of the time.
        share = 10 * (time.monotonic() - started) * max(1, len(self._cluster.policies.by_key) // 10)
        self._pauses[key] = min(max(_SETTLE_SECONDS, share), 60)
        if problem or unmet:
            self._counting.add_after(key, max(_RETRY_SECONDS, self._pauses[key] if unmet else 0))
        self._writing.add(key)

    def _unmet_splits(self, policy: Policy, pod: Pod) -> list[tuple[bool, str]]:
        placing = match_policies(pod, self._cluster)._replace(as_if_active=policy).placing
        if not (workload := self._cluster.owners.workload(pod)) or pooling_policy(placing) is not policy:
            return []
        causes = why_split_is_unmet(Split(policy, pod, self._cluster), placing, self._cluster)
        return [(by_rules, f"{workload.kind} {pod.namespace}/{workload.name} {why}"[:1000]) for by_rules, why in causes]

    def _left_out_of_steering(self, policy: Policy) -> str:
        named = named_daemon_sets(policy)
        for daemon_set in [each for each in self._cluster.daemon_sets.values() if each.name in named] if named else ():
            policies = [each for each in steering_policies(daemon_set, self._cluster) if each.active]
            if policy in policies and opt_in_annotation(daemon_set) != "false":
                notes: list[Note] = []
                steering_under(daemon_set, policies, notes)
                if note := limit_met_by(policy, notes):
                    return f"DaemonSet {daemon_set} {note.message}"
        return ""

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
            "conditions": _conditions(policy, *readiness, count),
        }
        if any(policy.status.get(field) != value for field, value in status.items()):
            patch = {"metadata": {"uid": policy.uid}, "status": status}
            with ignoring(404, 409):
                await self._context.client.patch(resource_of(policy), policy.namespace, policy.name, patch, "status")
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
        if futile := policy.futile_settings:
            return False, "CannotMove", f"It can move nothing, and the rest of the policy applies. {futile[0]}"
        if (limits := policy.load_limits) and limits.by == "Usage" and (problem := self._cluster.usage.problem):
            why = f"Load moves nothing, and the rest of the policy applies: {problem}"[:1000]
            return None if problem == NOT_READ else (False, "MetricsUnavailable", why)
        if self._context.settings.dry_run or not policy.active:
            return True, "DryRun", "The policy reports what it would do, and changes nothing"
        partly = f", apart from the rules that {_OVERRIDDEN} names" if count.overridden else ""
        return True, "Active", f"The policy is in effect{partly}"


def _counted_by(pod: Pod) -> tuple[object, ...]:
    annotations = pod.shared.annotations
    return pod.shared.owners, annotations.notes, annotations.pool and (annotations.pool, pod.node, pod.terminating)


def _conditions(policy: Policy, ready: bool, reason: str, message: str, count: _Count) -> list[Json]:
    """A limit leaves Ready alone, because one namespace's pod could otherwise make a cluster policy unready."""
    ours = [_condition(policy, "Ready", ready, reason, message)]
    ours += [_condition(policy, LIMIT_EXCEEDED, True, "RulesLeftOut", count.left_out)] if count.left_out else []
    ours += (
        [_condition(policy, _OVERRIDDEN, True, "SuppliedByAnotherPolicy", count.overridden)] if count.overridden else []
    )
    if count.unmet_split:
        by_rules, why = count.unmet_split
        ours.append(_condition(policy, _SPLIT_UNMET, True, "RulesConflict" if by_rules else "NoRoom", why))
    present: list[Json] = policy.status.get("conditions") or []
    own_types = ("Ready", LIMIT_EXCEEDED, _OVERRIDDEN, _SPLIT_UNMET)
    return ours + [other for other in present if other.get("type") not in own_types]


def _condition(policy: Policy, kind: str, holds: bool, reason: str, message: str) -> Json:
    conditions: list[Json] = policy.status.get("conditions") or []
    earlier = next((c for c in conditions if (c.get("type"), c.get("status")) == (kind, str(holds))), {})
    return {
        "type": kind,
        "status": str(holds),
        "reason": reason,
        "message": message,
        "observedGeneration": policy.generation,
        "lastTransitionTime": earlier.get("lastTransitionTime") or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
