"""Releasing gated pods, once what they wait for is known or their time is up."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from contextlib import suppress

from podberth.decisions.changes import node_changed, pod_changed, policy_changed, versions
from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import Stage, patience, place
from podberth.decisions.place.pools import choose_pool, choose_pools, waits_only_for_a_pool
from podberth.decisions.place.ties import is_long_running, release_order
from podberth.decisions.place.traces import placing_keys
from podberth.decisions.pools.rules import PoolChoice, pooling_policy
from podberth.kube import resources
from podberth.kube.workqueue import Pacer
from podberth.model.messages import Note, Rule
from podberth.model.objects import Claim, Namespace, Node, Pod, Volume
from podberth.model.policy import Policy
from podberth.model.workloads import kind_of
from podberth.operator.place.gate import release, release_bare
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, Key
from podberth.operator.runtime.evidence import Evidence

_BATCH = 32
_RETRY_SECONDS = 1.0
_TROUBLE_SECONDS = 5.0
_ECHO_SECONDS = 5.0
_REPLACEMENT_SECONDS = 5.0
_YOUNG_SECONDS = 10.0


class Releases:
    """Owns the gated pods, what each was last told, and the claims that have just lost their holder.

    One namespace at a time and in turn: whether a pod may go depends on those released before it.
    """

    def __init__(self, context: Context) -> None:
        self._context, self._cluster = context, context.cluster
        self._queue = context.queue("release", self._reconcile, workers=8, max_backoff=10)
        self._gated: dict[str, dict[str, str]] = {}  # By namespace and name: what the pod was last told.
        self._vacated: OrderedDict[Key, float] = OrderedDict()  # By claim: until when a new holder is expected.
        self._troubled_since: dict[Key, float] = {}
        self._confirmed_at = 0.0
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Claim, lambda old, new: self._wake(versions(old, new)[0].namespace))
        context.cache.listen(Namespace, lambda old, new: self._wake(versions(old, new)[0].name))
        context.cache.listen(Volume, lambda _old, _new: self._wake_all())
        context.cache.listen(Node, lambda old, new: self._wake_all() if node_changed(old, new) else None)
        context.cache.listen(Policy, lambda old, new: self._wake_all() if policy_changed(old, new) else None)

    async def run(self) -> None:
        for namespace in self._cluster.pods.namespaces():
            for pod in self._cluster.pods.unsettled(namespace):
                self._on_pod(None, pod)
        metrics.HELD_PODS.set_function(lambda: sum(map(len, self._gated.values())))
        try:
            await self._queue.run()
        finally:
            self._gated.clear()

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        pod = versions(old, new)[-1]
        if old and old.claims and old.node and is_long_running(old) and (new is None or new.finished):
            self._vacate(old)
        if new and new.gated and not new.terminating:
            self._gated.setdefault(pod.namespace, {}).setdefault(pod.name, "")
        elif pod.namespace in self._gated:
            self._gated[pod.namespace].pop(pod.name, None)
            self._troubled_since.pop((pod.namespace, pod.name), None)
            if not self._gated[pod.namespace]:
                del self._gated[pod.namespace]
        if pod.gated or pod_changed(old, new):
            self._wake(pod.namespace)

    def _vacate(self, holder: Pod) -> None:
        now = self._context.clock()
        while self._vacated and next(iter(self._vacated.values())) < now:
            self._vacated.popitem(last=False)
        for claim in holder.claims:
            self._vacated[holder.namespace, claim] = now + _REPLACEMENT_SECONDS
            self._vacated.move_to_end((holder.namespace, claim))

    def _wake(self, namespace: str) -> None:
        if namespace in self._gated:
            self._queue.add(namespace)

    def _wake_all(self) -> None:
        for namespace in self._gated:
            self._queue.add(namespace)

    async def _reconcile(self, namespace: str) -> None:
        gated = filter(None, (self._cluster.pods.get(namespace, name) for name in self._gated.get(namespace, ())))
        failure, pacer, in_order = None, Pacer(), sorted(gated, key=release_order)
        released = await self._release_into_pools(in_order)
        for pod in (pod for pod in in_order if pod not in released):
            try:
                await self._consider_or_give_up(pod)
            except Exception as error:  # One bad pod must not keep the others gated.
                failure = error
            await pacer.breathe()
        if failure:
            raise failure

    async def _release_into_pools(self, gated: list[Pod]) -> set[Pod]:
        """Replicas that wait for nothing else go side by side. One that fails is left to go on its own."""
        replicas: dict[Hashable, list[Pod]] = {}
        for pod in gated if self._cluster.policies.with_pools and not self._context.settings.dry_run else ():
            if pod.shared.controller and not kind_of(pod.shared.controller).has_members:
                replicas.setdefault(pod.replica_key, []).append(pod)
        released = set[Pod]()
        for batch in (pods[at : at + _BATCH] for pods in replicas.values() for at in range(0, len(pods), _BATCH)):
            with suppress(Exception):  # On its own it fails again, and that is reported.
                released.update(await self._release_batch(batch))
        return released

    async def _release_batch(self, batch: list[Pod]) -> list[Pod]:
        matched = match_policies(batch[0], self._cluster)
        if matched.undecided or not (self._context.cache.live and waits_only_for_a_pool(batch[0], matched.placing)):
            return []
        pods = [pod for pod in batch if pod is self._cluster.pods.get(pod.namespace, pod.name)]
        chosen = list(zip(pods, choose_pools(pods, matched.placing, self._cluster), strict=False)) if pods else []
        releases = (self._release_into(pod, matched.placing, pool) for pod, pool in chosen)
        results = await asyncio.gather(*releases, return_exceptions=True)
        return [pod for (pod, _), result in zip(chosen, results, strict=True) if result is None]

    async def _release_into(self, pod: Pod, policies: Sequence[Policy], pool: PoolChoice) -> None:
        outcome = place(pod, policies, self._cluster, Stage.RELEASE, self._context.clock(), pool=pool)
        await self._await_echo(pod, await release(self._context, pod, outcome))

    async def _consider_or_give_up(self, pod: Pod) -> None:
        """No failure keeps a pod gated for good. While a watch is down, `overdue` sees to that."""
        if not self._context.cache.live:
            self._queue.add_after(pod.namespace, _RETRY_SECONDS)
            return
        try:
            await self._consider(pod)
        except Exception as error:
            if not self._is_overdue(pod):
                self._queue.add_after(pod.namespace, _TROUBLE_SECONDS)
                raise
            await self._await_echo(pod, await release_bare(self._context, pod, f"could not be written: {error}"))
        else:
            self._troubled_since.pop((pod.namespace, pod.name), None)

    def _is_overdue(self, pod: Pod) -> bool:
        """Called while something is wrong: whether that has lasted a while, and the pod's `wait` is over."""
        matched, now = match_policies(pod, self._cluster), self._context.clock()
        since = self._troubled_since.setdefault((pod.namespace, pod.name), now)
        return now > max(since + _TROUBLE_SECONDS, pod.created + patience(matched.placing + matched.undecided))

    async def _consider(self, pod: Pod) -> None:
        if match_policies(pod, self._cluster).undecided:
            await self._context.owners.resolve(pod)
        await self._catch_up_with_policies(pod)
        if kind_of(pod.shared.controller).has_members and pooling_policy(match_policies(pod, self._cluster).placing):
            await self._context.owners.read_in_full(pod.namespace, pod.shared.owners, _YOUNG_SECONDS)  # Its ordinals.
        if pod is not self._cluster.pods.get(pod.namespace, pod.name):
            return  # Its change has queued the namespace again.
        matched, now = match_policies(pod, self._cluster), self._context.clock()
        if not self._context.cache.live or (matched.undecided and now < pod.created + patience(matched.undecided)):
            self._queue.add_after(pod.namespace, _RETRY_SECONDS)
            return
        policies = () if self._context.settings.dry_run else matched.placing
        vacated = {claim: self._vacated.get((pod.namespace, claim), 0.0) for claim in pod.claims}
        pool = choose_pool(pod, policies, self._cluster)
        outcome = place(pod, policies, self._cluster, Stage.RELEASE, now, vacated=vacated, pool=pool)
        if not outcome.waits_for:
            await self._await_echo(pod, await release(self._context, pod, outcome))
            return
        self._queue.add_after(pod.namespace, outcome.wait_until - now)
        told = self._gated.get(pod.namespace, {})
        if told.get(pod.name) != outcome.waits_for:
            told[pod.name] = outcome.waits_for
            self._context.tell(pod, Note(Rule.HELD, "Held", f"is held: {outcome.waits_for}"))

    async def _catch_up_with_policies(self, pod: Pod) -> None:
        """The replica that gated a new pod may have heard of a policy before this one has."""
        now = self._context.clock()
        is_young = now < pod.created + _YOUNG_SECONDS and self._confirmed_at < pod.created + 1
        if is_young and any(key not in self._cluster.policies.by_key for key in placing_keys(pod)):
            with suppress(TimeoutError):  # The watch is down by then.
                async with asyncio.timeout(_YOUNG_SECONDS):
                    await self._context.cache.confirm(
                        lambda: [Evidence(resources.POLICIES), Evidence(resources.CLUSTER_POLICIES)]
                    )
                self._confirmed_at = now

    async def _await_echo(self, pod: Pod, is_written: bool) -> None:
        if not is_written:
            self._queue.add_after(pod.namespace, _RETRY_SECONDS)
        await self._context.cache.until(
            lambda: self._cluster.pods.get(pod.namespace, pod.name) is not pod, _ECHO_SECONDS
        )
