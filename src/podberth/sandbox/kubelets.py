"""Plays the kubelet of every node: `python -m podberth.sandbox.kubelets KUBECONFIG`.

Nothing is run and nothing is checked: a pod bound to an existing node starts, whatever the node's labels or health.
Each step is taken only from the status that the step before left, so a status that was set by hand stays.
"""

import asyncio
import math
import re
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec
import structlog

from podberth.kube.client import STRATEGIC_PATCH, Client, Json
from podberth.kube.config import find_connection
from podberth.kube.errors import ignoring
from podberth.kube.informer import Informer, JsonStore
from podberth.kube.resources import NODES, PODS
from podberth.kube.workqueue import WorkQueue
from podberth.sandbox import pod_status

log = structlog.get_logger()

Key = tuple[str, str]
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_JOB_FINALIZER = "batch.kubernetes.io/job-tracking"


class _Metadata(msgspec.Struct, rename="camel", gc=False):
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    annotations: dict[str, str] = {}
    finalizers: list[str] = []
    deletion_timestamp: str | None = None
    deletion_grace_period_seconds: int | None = None


class _Container(msgspec.Struct, gc=False):
    name: str
    image: str = ""


class _Spec(msgspec.Struct, rename="camel", gc=False):
    containers: list[_Container] = []
    node_name: str = ""


class _Condition(msgspec.Struct, gc=False):
    type: str
    reason: str = ""


class _Status(msgspec.Struct, rename="camel", gc=False):
    phase: str = "Pending"
    start_time: str | None = None
    conditions: list[_Condition] = []


class _Pod(msgspec.Struct, gc=False):
    metadata: _Metadata
    spec: _Spec
    status: _Status = msgspec.field(default_factory=_Status)

    def next_step(self) -> str | None:
        """The annotation that times the next thing to happen to this pod."""
        if not self.spec.node_name:
            return None
        if self.metadata.deletion_timestamp:
            waits_for_kubelet = self.metadata.deletion_grace_period_seconds or self.job_awaits_end()
            return pod_status.TERMINATE_AFTER if waits_for_kubelet else None
        ready = next((condition for condition in self.status.conditions if condition.type == "Ready"), None)
        if self.status.phase == "Pending" and not (self.status.start_time or ready):
            return pod_status.START_AFTER
        if self.status.phase != "Running":
            return None
        if ready and ready.reason == pod_status.WARMING_UP and self.delay(pod_status.READY_AFTER) < self.lifetime():
            return pod_status.READY_AFTER
        return pod_status.RUN_FOR if self.lifetime() < math.inf else None

    def job_awaits_end(self) -> bool:
        return _JOB_FINALIZER in self.metadata.finalizers and self.status.phase in ("Pending", "Running")

    def lifetime(self) -> float:
        return self.delay(pod_status.RUN_FOR) if pod_status.RUN_FOR in self.metadata.annotations else math.inf

    def delay(self, annotation: str) -> float:
        text = self.metadata.annotations.get(annotation, "0")
        if match := re.fullmatch(r"(\d+(?:\.\d+)?)(ms|s|m|h|)", text):
            return float(match[1]) * _UNITS[match[2]]
        if text != "never":
            log.warning("not a duration; taken as never", pod=self.metadata.name, annotation=annotation, value=text)
        return math.inf


@dataclass(slots=True)
class _Due:
    pod: _Pod
    step: str
    since: float = field(default_factory=time.monotonic)


class Kubelets:
    """Also the pod informer's store. It keeps only the pods that have a step ahead, so a large cluster is cheap."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._nodes = JsonStore()
        self._due: dict[Key, _Due] = {}
        self._queue: WorkQueue[Key] = WorkQueue("kubelets", self._advance, workers=8, max_backoff=2)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for informer in (Informer(self._client, NODES, self._nodes), Informer(self._client, PODS, self)):
                group.create_task(informer.run())
                await informer.synced.wait()
            group.create_task(self._queue.run())

    def put(self, raw: msgspec.Raw) -> Key:
        pod = msgspec.json.decode(raw, type=_Pod)
        key = (pod.metadata.namespace, pod.metadata.name)
        before = self._due.pop(key, None)
        if step := pod.next_step():
            due = self._due[key] = _Due(pod, step)
            if before and (before.step, before.pod.metadata.uid) == (step, pod.metadata.uid):
                due.since = before.since
            self._queue.add(key)
        return key

    def remove(self, namespace: str, name: str) -> None:
        self._due.pop((namespace, name), None)

    def keys(self) -> Iterable[Key]:
        return list(self._due)

    async def _advance(self, key: Key) -> None:
        if not (due := self._due.get(key)):
            return
        wait = due.since + due.pod.delay(due.step) - time.monotonic()
        if due.step == pod_status.START_AFTER and ("", due.pod.spec.node_name) not in self._nodes.objects:
            wait = max(wait, 0.2)
        if wait > 0:
            if wait < math.inf:
                self._queue.add_after(key, wait)
            return
        with ignoring(404, 409):  # The watch brings the newer state.
            await self._take_step(due.pod, due.step)

    async def _take_step(self, pod: _Pod, step: str) -> None:
        containers = msgspec.to_builtins(pod.spec.containers)
        if step == pod_status.START_AFTER:
            await self._report(pod, pod_status.running(containers, ready=pod.delay(pod_status.READY_AFTER) == 0))
        elif step == pod_status.READY_AFTER:
            await self._report(pod, pod_status.running(containers, ready=True) | {"startTime": pod.status.start_time})
        elif step == pod_status.RUN_FOR:
            await self._report(pod, pod_status.finished(containers, succeeded=True))
        elif pod.job_awaits_end():
            await self._report(pod, pod_status.finished(containers, succeeded=False))
        else:
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod.metadata.uid}}
            await self._client.request("DELETE", PODS.path(pod.metadata.namespace, pod.metadata.name), body=options)

    async def _report(self, pod: _Pod, status: Json) -> None:
        path = PODS.path(pod.metadata.namespace, pod.metadata.name, "status")
        patch = {"metadata": {"resourceVersion": pod.metadata.resource_version}, "status": status}
        await self._client.request("PATCH", path, body=patch, content_type=STRATEGIC_PATCH)


async def _main(kubeconfig: str) -> None:
    async with Client(find_connection(kubeconfig)) as client:
        await Kubelets(client).run()


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1]))
