"""The cluster index, kept current by watches, with change notices for the controllers."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import msgspec
import structlog

from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.informer import Informer, Store
from podberth.kube.proofs import FEW, Scope
from podberth.kube.resources import Resource
from podberth.model import constraints, objects
from podberth.model.autoscalers import Autoscaler
from podberth.model.decoding import DECODERS, Object
from podberth.model.pause import Pause
from podberth.model.policy import Policy
from podberth.model.rules import LabelSelector
from podberth.operator.runtime import metrics
from podberth.operator.runtime.evidence import Evidence, label_query
from podberth.operator.runtime.footprint import Footprint
from podberth.scheduling.cluster import Cluster, key_of

log = structlog.get_logger()
T = TypeVar("T", bound=Object | Pause)

_NO_CRDS = "podberth's CRDs are not installed; install them with: podberth crds | kubectl apply --server-side -f -"

WATCHED: dict[Resource, type[Object]] = {
    resources.PODS: objects.Pod,
    resources.NODES: objects.Node,
    resources.NAMESPACES: objects.Namespace,
    resources.CLAIMS: objects.Claim,
    resources.VOLUMES: objects.Volume,
    resources.CSI_NODES: objects.AttachLimits,
    resources.PRIORITY_CLASSES: objects.PriorityClass,
    resources.BUDGETS: objects.Budget,
    resources.DAEMON_SETS: objects.DaemonSet,
    resources.POLICIES: Policy,
    resources.CLUSTER_POLICIES: Policy,
    resources.CSI_DRIVERS: constraints.CsiDriver,
    resources.DEVICE_CLASSES: constraints.DeviceClass,
    resources.RUNTIME_CLASSES: constraints.RuntimeClass,
    resources.LIMIT_RANGES: constraints.LimitRange,
    resources.QUOTAS: constraints.ResourceQuota,
    resources.AUTOSCALERS: Autoscaler,
}


class Cache:
    """Owns the index, the informers that fill it, and the list of who hears of each change."""

    def __init__(self, client: Client, cluster: Cluster) -> None:
        self.cluster = cluster
        self._listeners: dict[type, list[Callable[[Any, Any], None]]] = {}
        self._waiters: dict[asyncio.Future[None], Callable[[], bool]] = {}
        self._stores = {resource: _IndexStore(self, resource) for resource in WATCHED}
        self.informers = [self._informer(client, resource) for resource in WATCHED]

    def _informer(self, client: Client, resource: Resource) -> Informer:
        def note(readable: bool) -> None:
            (self.cluster.unreadable.discard if readable else self.cluster.unreadable.add)(resource.kind)

        optional = resource.kind in constraints.OPTIONAL_KINDS
        return observed_informer(
            client, resource, self._stores[resource], on_readable=note if optional else None, on_stall=self._renew
        )

    def _renew(self) -> None:
        """Other watches may be on the same server, and would hide their changes until their time is up."""
        for informer in self.informers:
            informer.renew()

    @property
    def synced(self) -> bool:
        return all(informer.synced.is_set() for informer in self.informers)

    @property
    def live(self) -> bool:
        return all(informer.live for informer in self.informers)

    @property
    def unwatched(self) -> set[str]:
        """The kinds of which the index may hold nothing, or an old state."""
        return {informer.resource.kind for informer in self.informers if not informer.live}

    async def until_live(self) -> None:
        while lost := [informer for informer in self.informers if not informer.live]:
            await lost[0].until_live()

    async def confirm(self, evidence: Callable[[], Iterable[Evidence]], max_age: float = 0.0) -> None:
        """Return once the index is known to hold every change to the evidence that was made over `max_age` ago.

        A kind with few objects is confirmed whole, named or not, so that all callers share one request for it.
        """
        since, informers = time.monotonic() - max_age, {informer.resource: informer for informer in self.informers}
        whole = {resource for resource, store in self._stores.items() if store.count() <= FEW}
        wanted, confirmed = {Evidence(resource) for resource in whole}, set[Evidence]()
        # What the proof brings in can point at further evidence, such as the node of a new replacement.
        while wanted := (wanted | {each for each in evidence() if each.resource not in whole}) - confirmed:
            await asyncio.gather(
                *(informers[each.resource].confirm(since, self._stores[each.resource].scope(each)) for each in wanted)
            )
            confirmed |= wanted
        await self.until_live()

    async def until(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Wait for the index to show something, such as a write of ours."""
        if not condition():
            waiter = asyncio.get_running_loop().create_future()
            self._waiters[waiter] = condition
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(waiter, seconds)
            finally:
                del self._waiters[waiter]
        return condition()

    def listen(self, kind: type[T], listener: Callable[[T | None, T | None], None]) -> None:
        """Call `listener(old, new)` after each change. It must be quick: it should only queue work."""
        self._listeners.setdefault(kind, []).append(listener)

    def stop_listening(self) -> None:
        self._listeners = {}

    def announce(self, kind: type, old: Object | Pause | None, new: Object | Pause | None) -> None:
        for listener in self._listeners.get(kind, ()):
            try:
                listener(old, new)
            except Exception:  # A controller's fault must not cost the index an event.
                log.exception("a change listener failed", kind=kind.__name__)
        for waiter, condition in self._waiters.items():
            if not waiter.done() and condition():
                waiter.set_result(None)


class _IndexStore:
    """The part of the index that one informer fills."""

    def __init__(self, cache: Cache, resource: Resource) -> None:
        self._cache, self._cluster, self._resource = cache, cache.cluster, resource
        self._kind, self._decode = WATCHED[resource], DECODERS[resource.kind]
        self._footprint = Footprint(resource.kind)

    def put(self, raw: msgspec.Raw) -> tuple[str, str]:
        new = self._decode(raw)
        if isinstance(new, objects.Pod):
            known = self._cluster.pods.get(new.namespace, new.name)
            if known and known.version == new.version and known.uid == new.uid:
                return known.namespace, known.name  # A relist repeats almost everything.
        pause = self._cluster.pause
        new = self._footprint.admit(new, len(raw))
        old = self._cluster.put(new)
        if pause != self._cluster.pause:
            log.info(f"moves are {self._cluster.pause.describe() if self._cluster.pause else 'resumed'}")
            self._cache.announce(Pause, pause, self._cluster.pause)
        if old != new:
            self._cache.announce(self._kind, old, new)
        return key_of(new)

    def remove(self, namespace: str, name: str) -> None:
        self._footprint.release(namespace, name)
        if old := self._cluster.remove(self._kind, namespace, name):
            self._cache.announce(self._kind, old, None)

    def keys(self) -> Iterable[tuple[str, str]]:
        # The two kinds of policy share one table.
        return (key for key in self._cluster.keys(self._kind) if bool(key[0]) == self._resource.namespaced)

    def count(self) -> int:
        return self._cluster.count(self._kind)

    def scope(self, evidence: Evidence) -> Scope:
        _, namespace, name, selector = evidence
        if self._kind is not objects.Pod:
            # A namespace holds few objects of any other kind.
            return Scope(namespace, name, size=0 if namespace or name else self.count())
        pods = self._cluster.pods

        def held() -> Iterable[tuple[str, str]]:
            homes = [namespace] if namespace else pods.namespaces()
            return ((home, pod.name) for home in homes for pod in pods.select(home, selector or LabelSelector()))

        size = 0 if name else len(pods.in_namespace(namespace)) if namespace else pods.count
        return Scope(namespace, name, label_query(selector), held, size)


def observed_informer(client: Client, resource: Resource, store: Store, **scope: Any) -> Informer:
    def count(resource_name: str, kind: str) -> None:
        metrics.WATCH_PROBLEMS.labels(resource_name, kind).inc()

    hint = _NO_CRDS if WATCHED.get(resource) is Policy else ""
    informer = Informer(
        client, resource, store, on_problem=partial(count, resource.plural), if_not_served=hint, **scope
    )
    # An optional kind that cannot be read is neither watched nor lost, so it must not raise the alert for 0.
    metrics.WATCH_LIVE.labels(resource.plural).set_function(lambda: informer.live if informer.readable else math.nan)
    return informer
