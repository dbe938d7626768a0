"""Checks each pod against its rules, again whenever something that they depend on changes."""

import time
from collections import Counter
from collections.abc import Callable, Iterable

from podberth.decisions.enforce.breaches import policies_at_fault
from podberth.decisions.enforce.directives import has_annotations, opt_in_of
from podberth.decisions.enforce.sources import candidate_for
from podberth.decisions.matching import Matched, match_policies
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.messages import Note, Rule
from podberth.model.objects import Claim, Namespace, Node, Pod, Volume
from podberth.model.policy import Policy
from podberth.model.rules import LabelSelector
from podberth.operator.enforce.starter import MoveStarter
from podberth.operator.runtime.changes import node_changed, pod_changed, pod_moved, policy_changed, versions
from podberth.operator.runtime.context import Context, Key
from podberth.scheduling.selectors import selects

_RETRY_OWNERS_SECONDS = 15.0
_SMALL_GROUP = 32
_MAX_SWEEP_PAUSE_SECONDS = 10.0
_VOLUME_USERS = ("", None)  # In place of a namespace and a selector.


class Checker:
    def __init__(self, context: Context, starter: MoveStarter) -> None:
        self.violations: Counter[Key] = Counter()
        """By policy: the pods that break its rules."""
        self.listeners: list[Callable[[Key], None]] = []
        self._context, self._cluster, self._starter = context, context.cluster, starter
        self._queue = context.queue("check", self._check, workers=4)
        # Whole namespaces wait apart, so that a single change is never queued behind 150,000 pods.
        self._sweeps = context.queue("sweep", self._sweep)
        self._blame: dict[Key, frozenset[Key]] = {}
        self._sweep_pause = 0.0
        self._complaints: dict[Key, tuple[str, str]] = {}
        self._volume_users: set[Key] = set()  # Those that a policy places.
        self._dependent = self._policies_that_depend_on_pods()
        starter.balancer.listeners.append(self._queue.add)
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Node, self._on_node)
        context.cache.listen(Namespace, self._on_namespace)
        context.cache.listen(Policy, self._on_policy)
        context.cache.listen(Claim, self._on_claim)
        context.cache.listen(Volume, self._on_volume)

    async def run(self) -> None:
        for namespace in self._cluster.pods.namespaces():
            self._sweeps.add((namespace, None))
        await run_together(self._queue.run(), self._sweeps.run())

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if not pod_changed(old, new):
            return
        for pod in versions(old, new):
            self._queue.add((pod.namespace, pod.name))
            if pod_moved(old, new) and pod.node:
                self._add_neighbours(pod)
            self._add_those_placed_by(pod)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if not node_changed(old, new):
            return
        name = versions(old, new)[0].name
        pods = self._cluster.pods.on_node(name)
        self._add(pods)
        before, after = (node.labels if node else {} for node in (old, new))
        moved = {key for key, _ in before.items() ^ after.items()}
        affected = {}
        for pod in pods:
            # It has left one domain and joined another, so the pods of both may be affected.
            for held, holders in self._cluster.pods.terms_picking(pod) if moved else ():
                if held.term.topology_key in moved:
                    affected[held] = holders
            self._add_those_placed_by(pod)
        for holders in affected.values():
            self._add(holders)
        if moved and self._volume_users:
            # A volume ties its pod only as long as no second node can reach it.
            self._sweeps.add_after(_VOLUME_USERS, max(self._sweep_pause, 1.0))

    def _add_those_placed_by(self, pod: Pod) -> None:
        """The pods whose policies might place them differently because of this one."""
        for name in pod.claims:
            claim = self._cluster.claims.get((pod.namespace, name))
            if claim and (claim.single_node or claim.single_pod):
                self._add(self._cluster.pods.using_claim(pod.namespace, name))
        for policy in self._dependent:
            if any(selects(selector, pod.labels) for selector in policy.peer_selectors):
                if policy.looks_across_namespaces:
                    self._sweep_for(policy, pause=self._sweep_pause)
                elif policy.namespace in ("", pod.namespace):
                    self._sweep_for(policy, pod.namespace, self._sweep_pause)

    def _add_neighbours(self, pod: Pod) -> None:
        nodes, pods = self._cluster.nodes, self._cluster.pods
        for held, holders in pods.terms_picking(pod):
            if not held.anti and len(holders) < _SMALL_GROUP:
                self._add(holders)  # In a group drawn to its own kind, a lone pod's standing depends on all others.
                continue
            domain = nodes.domain_of(pod.node, held.term.topology_key)
            if domain.bit_count() * _SMALL_GROUP < len(holders):
                nearby = (other for name in nodes.names(domain) for other in pods.on_node(name))
                self._add(other for other in nearby if other.shared.placement.affinity)
            else:
                self._add(holder for holder in holders if nodes.bit(holder.node) & domain)

    def _on_namespace(self, old: Namespace | None, new: Namespace | None) -> None:
        name = versions(old, new)[0].name
        if self._cluster.pods.in_namespace(name):
            self._sweeps.add((name, None))
            self._add(self._cluster.pods.selecting_namespaces())
            for policy in self._dependent:
                self._sweep_for(policy)

    def _on_policy(self, old: Policy | None, new: Policy | None) -> None:
        if policy_changed(old, new):
            self._dependent = self._policies_that_depend_on_pods()
            for policy in versions(old, new):
                self._sweep_for(policy)

    def _on_claim(self, old: Claim | None, new: Claim | None) -> None:
        claim = versions(old, new)[0]
        self._add(self._cluster.pods.using_claim(claim.namespace, claim.name))

    def _on_volume(self, old: Volume | None, new: Volume | None) -> None:
        volume = versions(old, new)[0]
        self._add(self._cluster.pods.using_claim(*volume.claim))

    def _policies_that_depend_on_pods(self) -> list[Policy]:
        return [policy for policy in self._cluster.policies if policy.peer_selectors]

    def _sweep_for(self, policy: Policy, namespace: str | None = None, pause: float = 0.0) -> None:
        only = policy.namespace or namespace
        for name in [only] if only else self._cluster.pods.namespaces():
            self._sweeps.add_after((name, policy.spec.match.pod_selector), pause)

    def _add(self, pods: Iterable[Pod]) -> None:
        for pod in pods:
            self._queue.add((pod.namespace, pod.name))

    async def _sweep(self, scope: tuple[str, LabelSelector | None]) -> None:
        namespace, selector = scope
        pods, pacer, started = self._cluster.pods, Pacer(), time.process_time()
        if scope == _VOLUME_USERS:
            keys = list(self._volume_users)
        else:
            chosen = pods.select(namespace, selector) if selector else pods.in_namespace(namespace)
            keys = [(namespace, pod.name) for pod in chosen]
        for key in keys:
            await self._queue.attempt(key)
            await pacer.breathe()
        # Pods that come and go must not keep large sweeps running back to back.
        self._sweep_pause = min(4 * (time.process_time() - started), _MAX_SWEEP_PAUSE_SECONDS)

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
        if pod and pod.claims and any(policy.spec.place for policy in matched.policies):
            self._volume_users.add(key)
        else:
            self._volume_users.discard(key)
        if pod is None:
            self._complaints.pop(key, None)
            self._set_blame(key, frozenset())
            return
        concerned = matched.policies or has_annotations(pod.shared.annotations) or pod.shared.annotations.pinned_to
        candidate = candidate_for(pod, self._cluster, matched) if concerned else None
        unbalanced = self._starter.balancer.note(pod, matched)
        candidate = candidate or unbalanced
        self._starter.report(pod, candidate)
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
