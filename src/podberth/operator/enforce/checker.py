"""Checks each pod against its rules, again whenever something that they depend on changes."""

from collections import Counter
from collections.abc import Callable

from podberth.decisions.enforce.candidates import candidate_for, first_of, policies_at_fault, suspects
from podberth.decisions.enforce.dependents import pods_affected_by
from podberth.decisions.enforce.directives import has_annotations, opt_in_of
from podberth.decisions.enforce.reasons.reason import Sweep
from podberth.decisions.matching import Matched, match_policies
from podberth.kube.workqueue import CpuShare, Pacer, run_together
from podberth.model.decoding import Object
from podberth.model.messages import Note, Rule
from podberth.model.moves import PodMove
from podberth.model.objects import Pod
from podberth.operator.enforce.gatekeeper import Gatekeeper
from podberth.operator.enforce.proposer import Proposer
from podberth.operator.runtime.cache import WATCHED
from podberth.operator.runtime.context import Context, Key

_RETRY_OWNERS_SECONDS = 15.0
_SWEEP_CPU_SHARE = 0.2
_MAX_SWEEP_PAUSE_SECONDS = 10.0


class Checker:
    """Owns the count of violations, and hands each pod's standing to the gatekeeper."""

    def __init__(self, context: Context, proposer: Proposer, gatekeeper: Gatekeeper) -> None:
        self.violations: Counter[Key] = Counter()
        """By policy: the pods that break its rules."""
        self.listeners: list[Callable[[Key], None]] = []
        self._context, self._cluster, self._proposer, self._gatekeeper = context, context.cluster, proposer, gatekeeper
        self._queue = context.queue("check", self._check, workers=4)
        # Whole namespaces wait apart, so that a single change is never queued behind 150,000 pods.
        self._sweeps = context.queue("sweep", self._sweep)
        self._blame: dict[Key, frozenset[Key]] = {}
        self._sweep_pause = 0.0
        self._complaints: dict[Key, tuple[str, str]] = {}
        proposer.listeners.append(self._queue.add)
        for kind in {*WATCHED.values(), PodMove}:
            context.cache.listen(kind, self._on_change)

    async def run(self) -> None:
        # To check every pod takes seconds in a large cluster, so a quick pass finds the likely breaches first.
        for only_suspects in (True, False):
            for namespace in self._cluster.pods.namespaces():
                self._sweeps.add(Sweep(namespace, only_suspects=only_suspects))
        await run_together(self._queue.run(), self._sweeps.run())

    def _on_change(self, old: Object | None, new: Object | None) -> None:
        for affected in pods_affected_by([(old, new)], self._cluster):
            if isinstance(affected, Pod):
                self._queue.add((affected.namespace, affected.name))
            else:
                self._sweeps.add_after(affected, self._sweep_pause if affected.may_wait else 0)

    async def _sweep(self, sweep: Sweep) -> None:
        pacer, pods = Pacer(), sweep.pods(self._cluster)
        marked = suspects(pods, self._cluster) if sweep.only_suspects else ((pod, True, False) for pod in pods)
        with CpuShare(_SWEEP_CPU_SHARE) as cpu:
            for pod, is_due, _ in marked:
                if is_due:
                    await self._queue.attempt((pod.namespace, pod.name))
                await pacer.breathe()
        # Pods that come and go must not keep large sweeps running back to back.
        self._sweep_pause = min(cpu.rest, _MAX_SWEEP_PAUSE_SECONDS)

    async def _check(self, key: Key) -> None:
        pod = self._cluster.pods.get(*key)
        matched = match_policies(pod, self._cluster) if pod else Matched()
        if pod and matched.undecided:
            await self._context.owners.resolve(pod)
            if pod is not self._cluster.pods.get(*key):
                self._queue.add(key)
                return
            if (matched := match_policies(pod, self._cluster)).undecided:
                self._queue.add_after(key, _RETRY_OWNERS_SECONDS)
        if pod is None:
            self._complaints.pop(key, None)
            self._set_blame(key, frozenset())
            return
        annotations = pod.shared.annotations
        annotated = has_annotations(annotations) or annotations.pinned_to or annotations.pool
        concerned = matched.policies or annotated or self._cluster.moves.open_request(pod)
        candidate = candidate_for(pod, self._cluster, matched) if concerned else None
        proposed = self._proposer.note(pod, matched)
        candidate = first_of(candidate, proposed)
        self._gatekeeper.report(pod, candidate)
        self._complain(key, pod, opt_in_of(pod, matched.policies).problem if concerned else "")
        if matched.policies or key in self._blame:
            at_fault = policies_at_fault(pod, candidate, matched, self._cluster)
            self._set_blame(key, frozenset(policy.key for policy in at_fault))

    def _complain(self, key: Key, pod: Pod, problem: str) -> None:
        if not problem:
            self._complaints.pop(key, None)
        elif self._complaints.get(key) != (pod.uid, problem):
            self._complaints[key] = (pod.uid, problem)
            self._context.tell(
                pod, Note(Rule.ANNOTATION, "InvalidAnnotation", f"is never evicted: {problem}", warning=True)
            )

    def _set_blame(self, key: Key, policies: frozenset[Key]) -> None:
        before = self._blame.pop(key, frozenset())
        if policies:
            self._blame[key] = policies
        for policy in before ^ policies:
            self.violations[policy] += 1 if policy in policies else -1
            if not self.violations[policy]:
                del self.violations[policy]
            for listener in self.listeners:
                listener(policy)
