"""Reading pods' owners into the index: metadata only, on demand, each once."""

import asyncio
import time

import msgspec

from podberth.kube import resources
from podberth.kube.client import METADATA_ONLY, Client
from podberth.kube.discovery import discover
from podberth.kube.errors import ApiError, KubeError
from podberth.kube.resources import Resource
from podberth.kube.workqueue import Pacer
from podberth.model.objects import OwnerRef, Pod
from podberth.scheduling.cluster import Cluster

_BUILT_IN = (
    resources.REPLICA_SETS,
    resources.DEPLOYMENTS,
    resources.STATEFUL_SETS,
    resources.DAEMON_SETS,
    resources.JOBS,
    resources.CRON_JOBS,
)
_REQUEST_SECONDS = 5.0
_RETRY_FORBIDDEN_SECONDS = 10.0
_PRUNE_SECONDS = 300.0
_MAX_LOOK_UPS = 32  # For one pod at one time, however many owners it claims.


class Owners:
    def __init__(self, client: Client, cluster: Cluster) -> None:
        self._client, self._cluster, self._index = client, cluster, cluster.owners
        self._resources = {(resource.group, resource.kind): resource for resource in _BUILT_IN}
        self._read_at: dict[str, float] = {}
        self._reading: dict[str, asyncio.Task[None]] = {}
        # By namespace, group and kind: not before when, and why.
        self._failures: dict[tuple[str, str, str], tuple[float, str]] = {}

    async def resolve(self, pod: Pod, max_age: float = float("inf")) -> None:
        """Read what is unknown of the pod's owner chain, or older than `max_age`. What fails stays as it was."""
        tried: set[str] = set()
        oldest = time.monotonic() - max_age
        while True:
            ancestry = self._index.ancestry(pod)
            stale = [owner for owner in ancestry.owners if self._read_at.get(owner.uid, oldest) < oldest]
            wanted = [owner for owner in (*ancestry.unknown, *stale) if owner.uid not in tried]
            del wanted[_MAX_LOOK_UPS - len(tried) :]
            if not wanted:
                return
            tried.update(owner.uid for owner in wanted)
            # Unlike gather, wait leaves the reads running for other callers if this one gives up.
            await asyncio.wait([self._start(pod.namespace, owner) for owner in wanted])

    def obstacle(self, pod: Pod) -> str:
        """Why the pod's owner chain is not known to its end."""
        ancestry = self._index.ancestry(pod)
        for owner in ancestry.unknown:
            if failure := self._failures.get((pod.namespace, owner.group, owner.kind)):
                return f"cannot read {owner.kind} {pod.namespace}/{owner.name}: {failure[1]}"
        for owner in ancestry.owners:
            if owner.group not in self._index.groups:
                return f'cannot read {owner.kind} {pod.namespace}/{owner.name}: --owner-groups lacks "{owner.group}"'
        return ""

    async def run(self) -> None:
        """Forget the owners that no pod has any more."""
        while True:
            started = time.monotonic()
            await asyncio.sleep(_PRUNE_SECONDS)
            self._failures = {key: failure for key, failure in self._failures.items() if failure[0] > started}
            unused = {uid for uid, read_at in self._read_at.items() if read_at < started}
            pacer = Pacer()
            for namespace in self._cluster.pods.namespaces() if unused else ():
                for pod in {id(pod.traits.owners): pod for pod in self._cluster.pods.in_namespace(namespace)}.values():
                    unused.difference_update(owner.uid for owner in self._index.ancestry(pod).owners)
                    await pacer.breathe()
            for uid in unused:
                del self._read_at[uid], self._index.parents[uid]

    def _start(self, namespace: str, owner: OwnerRef) -> asyncio.Task[None]:
        if owner.uid not in self._reading:
            self._reading[owner.uid] = asyncio.create_task(self._read(namespace, owner))
            self._reading[owner.uid].add_done_callback(lambda _: self._reading.pop(owner.uid))
        return self._reading[owner.uid]

    async def _read(self, namespace: str, owner: OwnerRef) -> None:
        kind = (owner.group, owner.kind)
        scope = (namespace, *kind)
        if time.monotonic() < self._failures.get(scope, (0.0, ""))[0]:
            return
        try:
            resource = self._resources.get(kind) or await self._discover(owner)
            options = {"accept": METADATA_ONLY, "seconds": _REQUEST_SECONDS}
            # Admission comes before validation, so the name may be missing.
            body = (
                await self._client.get(resource, namespace, owner.name, **options) if resource and owner.name else None
            )
        except KubeError as error:
            forbidden = isinstance(error, ApiError) and error.status == 403
            self._failures[scope] = (time.monotonic() + forbidden * _RETRY_FORBIDDEN_SECONDS, str(error))
            return
        self._failures.pop(scope, None)
        if body is None and resource not in _BUILT_IN:
            self._resources.pop(kind, None)  # Its version may no longer be served.
        metadata = body["metadata"] if body and body["metadata"].get("uid") == owner.uid else {}
        self._index.parents[owner.uid] = msgspec.convert(metadata.get("ownerReferences") or (), tuple[OwnerRef, ...])
        self._read_at[owner.uid] = time.monotonic()

    async def _discover(self, owner: OwnerRef) -> Resource | None:
        resource = await discover(self._client, owner.api_version, owner.kind)
        if resource:
            self._resources[owner.group, owner.kind] = resource
        return resource
