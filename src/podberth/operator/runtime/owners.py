"""Reading pods' owners into the index: on demand, and only the metadata unless a move is being considered."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence

import msgspec

from podberth.kube.client import JSON, METADATA_ONLY, Client
from podberth.kube.discovery import discover
from podberth.kube.errors import ApiError, KubeError
from podberth.kube.resources import Resource
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.objects import OwnerRef, Pod
from podberth.model.owners import decode_owner
from podberth.model.wire import Metadata
from podberth.model.workloads import KINDS, kind_of
from podberth.model.workloads.workload import decode_workload
from podberth.operator.runtime.footprint import Footprint
from podberth.operator.runtime.owner_watch import OwnerWatch
from podberth.scheduling.cluster import Cluster

_KNOWN = [Resource(kind.api_version, kind.name, kind.plural) for kind in KINDS.values()]
_REQUEST_SECONDS = 5.0
_RETRY_FORBIDDEN_SECONDS = 10.0
_PRUNE_SECONDS = 300.0
_TRUST_WATCH_SECONDS = 600.0  # One that has stalled tells of no change either.
_MAX_LOOK_UPS = 32  # For one pod at one time, however many owners it claims.


class Owners:
    """Owns the requests for owners: when each was read, which are under way, and which have failed."""

    def __init__(self, client: Client, cluster: Cluster) -> None:
        self.on_change: Callable[[str, str], None] = lambda *_: None
        """Hears the namespace and the uid of an owner that has changed since it was read, while `are_watched`."""
        self._client, self._cluster, self._index = client, cluster, cluster.owners
        self._resources = {(resource.group, resource.kind): resource for resource in _KNOWN}
        self._references, self._templates = Footprint("owner"), Footprint("controller")
        self._read_at: dict[str, float] = {}
        self._read_in_full_at: dict[str, float] = {}
        # By uid and whether it is read in full: when the request was made, and its task.
        self._reading: dict[tuple[str, bool], tuple[float, asyncio.Task[None]]] = {}
        # By namespace, group and kind: not before when, and why.
        self._failures: dict[tuple[str, str, str], tuple[float, str]] = {}
        self._changed_at: dict[str, float] = {}
        self._watches = {
            (resource.group, resource.kind): OwnerWatch(client, resource, self._on_change)
            for resource in _KNOWN
            if KINDS[resource.kind].keeps_replicas
        }

    async def resolve(self, pod: Pod, max_age: float = math.inf) -> None:
        """Read what is unknown of the pod's owner chain, or older than `max_age`. What fails stays as it was."""
        await self._read_chain(pod.namespace, pod.shared.owners, time.monotonic() - max_age, in_full=False)

    async def read_in_full(self, namespace: str, owners: Sequence[OwnerRef], max_age: float) -> str:
        """Read these owners and those above them with their templates. Returns what failed, in words."""
        oldest = time.monotonic() - max_age
        await self._read_chain(namespace, owners, oldest, in_full=True)
        for owner in self._outdated(owners, oldest, in_full=True):
            _, cause = self._failures.get((namespace, owner.group, owner.kind), (0.0, "it was not reached"))
            return f"cannot read {owner.kind} {namespace}/{owner.name}: {cause}"
        return ""

    async def poll(self, namespace: str, owners: Sequence[OwnerRef], max_age: float) -> str:
        """As `read_in_full`, for whoever only waits. An owner counts as fresh while a watch tells of no change."""
        now = time.monotonic()
        outdated = self._outdated(owners, now - max_age, in_full=True)
        unchanged = [self._is_unchanged(owner, now) for owner in outdated]  # Each kind's watch must be asked for.
        if all(unchanged):
            return ""
        return await self.read_in_full(namespace, owners, max_age)

    def are_watched(self, owners: Sequence[OwnerRef]) -> bool:
        """Whether these owners and those above them are as they were read, and a change would be heard of."""
        chain, now = self._index.chain(owners), time.monotonic()
        read = (owner for owner in chain.owners if owner.uid in self._read_at)
        return not chain.unknown and all(self._is_unchanged(owner, now) for owner in read)

    def obstacle(self, pod: Pod) -> str:
        """Why the pod's owner chain is not known to its end."""
        ancestry = self._index.ancestry(pod)
        for owner in ancestry.unknown:
            if failure := self._failures.get((pod.namespace, owner.group, owner.kind)):
                return f"cannot read {owner.kind} {pod.namespace}/{owner.name}: {failure[1]}"
        for owner in ancestry.owners:
            if not self._index.follows(owner):
                return f'cannot read {owner.kind} {pod.namespace}/{owner.name}: --owner-groups lacks "{owner.group}"'
        return ""

    async def run(self) -> None:
        await run_together(self._prune(), *(watch.run() for watch in self._watches.values()))

    def _is_unchanged(self, owner: OwnerRef, now: float) -> bool:
        watch, read_at = self._watches.get((owner.group, owner.kind)), self._read_in_full_at.get(owner.uid)
        if watch is None or read_at is None:
            return False
        return read_at > max(watch.unbroken_since(), self._changed_at.get(owner.uid, 0), now - _TRUST_WATCH_SECONDS)

    def _on_change(self, owner: Metadata) -> None:
        if owner.uid in self._read_at or (owner.uid, True) in self._reading:
            self._changed_at[owner.uid] = time.monotonic()
            self.on_change(owner.namespace, owner.uid)

    async def _prune(self) -> None:
        """Forget the owners that no pod has any more."""
        while True:
            started = time.monotonic()
            await asyncio.sleep(_PRUNE_SECONDS)
            self._failures = {key: failure for key, failure in self._failures.items() if failure[0] > started}
            self._changed_at = {uid: at for uid, at in self._changed_at.items() if at > started - _TRUST_WATCH_SECONDS}
            unused = {uid for uid, read_at in self._read_at.items() if read_at < started}
            pacer = Pacer()
            for namespace in self._cluster.pods.namespaces() if unused else ():
                for pod in {id(pod.shared.owners): pod for pod in self._cluster.pods.in_namespace(namespace)}.values():
                    unused.difference_update(owner.uid for owner in self._index.ancestry(pod).owners)
                    await pacer.breathe()
            for uid in unused:
                del self._read_at[uid]
                self._read_in_full_at.pop(uid, None)
                self._index.forget(uid)
                self._references.release_everywhere(uid)
                self._templates.release_everywhere(uid)

    async def _read_chain(self, namespace: str, owners: Sequence[OwnerRef], oldest: float, *, in_full: bool) -> None:
        tried: set[str] = set()
        while True:
            wanted = [owner for owner in self._outdated(owners, oldest, in_full=in_full) if owner.uid not in tried]
            del wanted[_MAX_LOOK_UPS - len(tried) :]
            if not wanted:
                return
            tried.update(owner.uid for owner in wanted)
            # Unlike gather, wait leaves the reads running for other callers if this one gives up.
            await asyncio.wait([self._start(namespace, owner, oldest, in_full=in_full) for owner in wanted])

    def _outdated(self, owners: Sequence[OwnerRef], oldest: float, *, in_full: bool) -> list[OwnerRef]:
        chain, read_at = self._index.chain(owners), self._read_in_full_at if in_full else self._read_at
        known = (owner for owner in chain.owners if owner.uid in self._read_at)
        return [*chain.unknown, *(owner for owner in known if read_at.get(owner.uid, -math.inf) < oldest)]

    def _start(self, namespace: str, owner: OwnerRef, oldest: float, *, in_full: bool) -> asyncio.Task[None]:
        """Callers share a request that is under way, if it is recent enough for them."""
        key, now = (owner.uid, in_full), time.monotonic()
        if key not in self._reading or self._reading[key][0] < oldest:
            task = asyncio.create_task(self._read(namespace, owner, now, in_full=in_full))
            self._reading[key] = (now, task)
            task.add_done_callback(lambda _: self._reading.get(key) == (now, task) and self._reading.pop(key))
        return self._reading[key][1]

    async def _read(self, namespace: str, owner: OwnerRef, asked_at: float, *, in_full: bool) -> None:
        kind = (owner.group, owner.kind)
        scope, with_template = (namespace, *kind), in_full and kind_of(owner).keeps_replicas
        if asked_at < self._failures.get(scope, (0.0, ""))[0]:
            return
        try:
            resource = self._resources.get(kind) or await self._discover(owner)
            options = {"accept": JSON if with_template else METADATA_ONLY, "seconds": _REQUEST_SECONDS}
            # Admission comes before validation, so the name may be missing.
            body = resource and owner.name and await self._client.get(resource, namespace, owner.name, **options)
            raw = msgspec.json.encode(body) if body and body["metadata"].get("uid") == owner.uid else None
            controller = decode_workload(raw, owner.kind) if raw and with_template else None
            found = decode_owner(raw) if raw else None
            self._references.reserve(namespace, owner.uid, found)
            if controller:
                self._templates.reserve(namespace, owner.uid, controller)
        except (KubeError, ValueError) as error:
            forbidden = isinstance(error, ApiError) and error.status == 403
            self._failures[scope] = (time.monotonic() + (_RETRY_FORBIDDEN_SECONDS if forbidden else 0), str(error))
            return
        self._failures.pop(scope, None)
        if not body and resource not in _KNOWN:
            self._resources.pop(kind, None)  # Its version may no longer be served.
        # Answers can overtake each other.
        if asked_at > self._read_at.get(owner.uid, -math.inf):
            self._read_at[owner.uid] = asked_at
            self._index.put(owner.uid, found)
        if in_full and asked_at > self._read_in_full_at.get(owner.uid, -math.inf):
            self._read_in_full_at[owner.uid] = asked_at
            if controller:
                self._index.controllers[owner.uid] = controller

    async def _discover(self, owner: OwnerRef) -> Resource | None:
        resource = await discover(self._client, owner.api_version, owner.kind)
        if resource:
            self._resources[owner.group, owner.kind] = resource
        return resource
