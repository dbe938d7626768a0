"""Reads the metrics API, for as long as a policy has the rule Load by Usage. That API has no watch."""

import asyncio
from collections.abc import Callable, Container, Iterable
from contextlib import suppress

import msgspec
from msgspec import field

from podberth.decisions.changes import policy_changed
from podberth.decisions.enforce.heat import beyond, percentages
from podberth.kube import resources
from podberth.kube.errors import ApiError, KubeError
from podberth.kube.resources import Resource
from podberth.kube.workqueue import CpuShare
from podberth.model.objects import Pod
from podberth.model.policy import LoadLimits, Policy
from podberth.model.units import parse_quantity, scheduler_units
from podberth.model.wire import Decoder, Metadata, Quantities, Wire
from podberth.operator.runtime.context import Context, Key
from podberth.scheduling.usage import NOT_READ, RESOURCES, Amounts

_SAMPLES_IN_A_WINDOW = 12
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 15.0
_REQUEST_SECONDS = 30.0
_MOST_NAMESPACES = 20  # Beyond these, one list of all pods is cheaper.
_CPU_SHARE = 0.05


class _Container(Wire):
    usage: Quantities = field(default_factory=dict)


class _Metrics(_Container):
    metadata: Metadata = field(default_factory=Metadata)
    timestamp: str = ""
    containers: tuple[_Container, ...] = ()

    @property
    def amounts(self) -> Amounts:
        parts = self.containers or (self,)
        return tuple(
            sum(scheduler_units(name, parse_quantity(each.usage[name])) for each in parts) for name in RESOURCES
        )


_decode = Decoder(_Metrics).decode


class UsageReader:
    """Owns the index's `usage` for one term as the leader."""

    def __init__(self, context: Context) -> None:
        self.listeners: list[Callable[[Iterable[str]], None]] = []
        """Each hears of the nodes that may be hot, after every attempt to read."""
        self._context, self._cluster, self._usage = context, context.cluster, context.cluster.usage
        self._queue = context.queue("usage", self._read)
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Policy, lambda old, new: self._on_policy() if policy_changed(old, new) else None)

    async def run(self) -> None:
        self._on_policy()
        try:
            await self._queue.run()
        finally:
            self._usage.fail(NOT_READ)

    @property
    def _limits(self) -> set[LoadLimits]:
        return {limits for limits in self._cluster.policies.load_limits.values() if limits.by == "Usage"}

    def _on_policy(self) -> None:
        if self._limits:
            self._queue.add("")

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        before, after = (pod.uid if pod and pod.occupies else "" for pod in (old, new))
        if before != after and not self._usage.problem:
            if old and before:
                self._usage.note_departure(old, self._context.clock())
            if new and after:
                self._usage.note_arrival(new, self._context.clock())

    async def _read(self, _: str) -> None:
        if not (limits := self._limits):
            self._usage.fail(NOT_READ)
            return
        windows, hot = [each.window_seconds for each in limits], set()
        with CpuShare(_CPU_SHARE) as cpu:
            try:
                nodes = await self._list(resources.NODE_METRICS)
                if not nodes:
                    raise KubeError("it knows no node")
                read = {name: sample for (_, name), sample in nodes.items() if self._cluster.nodes.bit(name)}
                shares = {name: percentages(amounts, name, self._cluster) for name, (_, amounts) in read.items()}
                hot = {name for name in read if any(any(beyond(shares[name], each)) for each in limits)}
                self._usage.record_pods(await self._pods_on(hot))
                self._usage.record_nodes(self._context.clock(), read, max(windows))
            except KubeError as error:
                is_absent = isinstance(error, ApiError) and error.status == 404
                self._usage.fail(
                    "the cluster has no metrics API; install metrics-server"
                    if is_absent
                    else f"the metrics API cannot be read: {error}"
                )
        for listener in self.listeners:
            listener(hot)
        pause = min(max(min(windows) / _SAMPLES_IN_A_WINDOW, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
        self._queue.add_after("", max(pause, cpu.rest))

    async def _pods_on(self, nodes: set[str]) -> dict[Pod, Amounts]:
        pods = {(pod.namespace, pod.name): pod for node in nodes for pod in self._cluster.pods.on_node(node)}
        namespaces = {namespace for namespace, _ in pods}
        asked = namespaces if len(namespaces) <= _MOST_NAMESPACES else {""}
        lists = await asyncio.gather(*(self._list(resources.POD_METRICS, namespace, pods) for namespace in asked))
        return {pods[key]: amounts for each in lists for key, (_, amounts) in each.items()}

    async def _list(
        self, resource: Resource, namespace: str = "", only: Container[Key] | None = None
    ) -> dict[Key, tuple[str, Amounts]]:
        found = {}

        def take(raw: msgspec.Raw) -> None:
            with suppress(ValueError, KeyError):  # Nothing moves on account of an object that cannot be read.
                metrics = _decode(raw)
                key = metrics.metadata.namespace, metrics.metadata.name
                if only is None or key in only:
                    found[key] = metrics.timestamp, metrics.amounts

        await self._context.client.list_each(resource, take, namespace=namespace, seconds=_REQUEST_SECONDS)
        return found
