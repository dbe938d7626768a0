"""List, then watch: keeps a store equal to one kind of object, and knows when it cannot vouch for that."""

import asyncio
import random
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Protocol

import msgspec
import structlog

from podberth.kube.client import Client, Json
from podberth.kube.errors import ApiError, KubeError, TransportError
from podberth.kube.proofs import EVERYTHING, NOTHING, Proofs, Scope, WatchPosition
from podberth.kube.resources import Resource
from podberth.kube.watch import decode_envelope, open_watch, read_events
from podberth.kube.workqueue import until_one_ends

log = structlog.get_logger()

WATCH_SECONDS = 30
_MAX_BACKOFF_SECONDS = 8.0
_OPTIONAL_RETRY_SECONDS = 15.0
_COMPLAIN_EVERY_SECONDS = 60.0
_BACKLOG_SECONDS = 0.5  # A new watch that is quiet for this long has no backlog left.


class Store(Protocol):
    """Where an informer keeps objects. Cluster-scoped ones have the namespace ""."""

    def put(self, raw: msgspec.Raw) -> tuple[str, str]:
        """Add or replace an object and return its namespace and name. Raises ValueError if it cannot be decoded."""

    def remove(self, namespace: str, name: str) -> None: ...

    def keys(self) -> Iterable[tuple[str, str]]: ...


class _Event(msgspec.Struct, gc=False):
    type: str
    object: msgspec.Raw


_decode_event = msgspec.json.Decoder(_Event).decode


class Informer:
    """Owns one list and watch."""

    def __init__(
        self,
        client: Client,
        resource: Resource,
        store: Store,
        *,
        namespace: str = "",
        name: str = "",
        watch_seconds: int = WATCH_SECONDS,
        on_problem: Callable[[str], None] = lambda _kind: None,
        on_stall: Callable[[], None] = lambda: None,
        if_not_served: str = "",
        on_readable: Callable[[bool], None] | None = None,
    ) -> None:
        """`name` narrows it to one object. `on_problem` hears "undecodable", "expired" or "failed".

        `on_stall` hears when the watch is found to withhold a change.

        `if_not_served` is the error to show when the API server has no such kind.

        `on_readable` makes the kind optional, and hears whenever it becomes readable or stops being so. While it is
        forbidden or not served, its store is empty and counts as synced and confirmed.
        """
        self.refused_with = 0
        """The HTTP status with which an optional kind is refused."""
        self._on_readable = on_readable
        self._if_not_served = if_not_served
        self._complained_at: float | None = None
        self.resource = resource
        self.synced = asyncio.Event()
        self.error = ""
        self._client, self._store, self._namespace = client, store, namespace
        self._params = {"fieldSelector": f"metadata.name={name}"} if name else {}
        self._watch_seconds = watch_seconds
        self._on_problem = on_problem
        self._expired_version = ""
        self._must_list = True
        self._end_asked = asyncio.Event()
        self._trouble: KubeError | None = None
        self._paged = False
        self._position = WatchPosition()
        self._proofs = Proofs(client, resource, namespace, self._params, self._position, store.keys, on_stall)

    @property
    def readable(self) -> bool:
        return self._position.readable

    @property
    def live(self) -> bool:
        """Synced, and with a watch that is not known to be broken."""
        return self._position.live

    @property
    def seconds_lost(self) -> float:
        return 0.0 if self._position.lost_at is None else time.monotonic() - self._position.lost_at

    async def until_live(self) -> None:
        await self._position.until_live()

    async def confirm(self, since: float, scope: Scope = EVERYTHING) -> None:
        """Return once the store is known to hold every change to a scope up to `since`, on the monotonic clock.

        Callers share a proof. It takes one list of metadata, and no wait unless the watch is behind.
        """
        while True:
            await self.until_live()
            try:
                await self._proofs.confirm(since, scope)
                return
            except KubeError as error:
                self._abandon(error)

    def renew(self) -> None:
        """Go on from the same version, on a new connection."""
        self._end_asked.set()

    def relist(self) -> None:
        """Drop the watch and list everything again, as after an expired one."""
        if not self.readable:
            return  # Its next attempt is a list anyway.
        self._must_list, self._position.lost_at = True, self._position.lost_at or time.monotonic()
        self.renew()

    async def run(self) -> None:
        failures = 0
        while True:
            try:
                if self._must_list:
                    await self._list()
                await self._watch()
                failures = 0
            except KubeError as error:
                self._trouble = None
                if self._on_readable and isinstance(error, ApiError) and error.status in (403, 404):
                    self._do_without(error)
                    await asyncio.sleep(_OPTIONAL_RETRY_SECONDS)
                    continue
                failures += 1
                await asyncio.sleep(self._note_failure(error, failures))

    def _do_without(self, error: ApiError) -> None:
        if self.readable:
            tell = log.warning if error.status == 403 else log.info
            tell("going on without an optional kind", resource=self.resource.plural, error=str(error))
        self._set_refusal(error.status)
        for namespace, name in list(self._store.keys()):
            self._store.remove(namespace, name)
        self._must_list, self._position.version = True, ""
        self._mark_live()
        self.synced.set()

    def _set_refusal(self, status: int) -> None:
        if self._on_readable and status != self.refused_with:
            self.refused_with, self._position.readable = status, not status
            self._on_readable(self.readable)

    def _note_failure(self, error: KubeError, failures: int) -> float:
        """Mark the store as stale, and return how long to wait."""
        self._position.lost_at = self._position.lost_at or time.monotonic()
        self.error = str(error)
        delay: float = min(0.1 * 2 ** min(failures, 10), _MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1)
        if isinstance(error, ApiError):
            delay = max(delay, error.retry_after or 0)
            if error.status == 404:
                self.error = self._if_not_served or self.error
            if error.status in (410, 504):
                # 504 is a version from the future: etcd was restored, or this API server lags.
                # A version that expires twice is from the cache of a server that is older than the one watched.
                version = self._position.version
                from_cache = error.status == 410 and not self._must_list and version != self._expired_version
                self._expired_version, self._position.version = version, version if from_cache else ""
                self._must_list = True
                self._on_problem("expired")
                log.info("watch expired; listing again", resource=self.resource.plural)
                return delay
        self._on_problem("failed")
        if self._complained_at is None or time.monotonic() - self._complained_at > _COMPLAIN_EVERY_SECONDS:
            self._complained_at = time.monotonic()
            log.warning("watch failed; retrying", resource=self.resource.plural, error=self.error)
        return delay

    async def _list(self) -> None:
        params = dict(self._params)
        if self._position.version and not self._paged:
            # From the server's cache, but never older than what was already seen.
            params |= {"resourceVersion": self._position.version, "resourceVersionMatch": "NotOlderThan"}
        elif not self.synced.is_set() and not self._paged:
            params["resourceVersion"] = "0"  # This is never answered in pages.
        missing: dict[str, set[str]] = {}
        for count, (namespace, name) in enumerate(self._store.keys()):
            missing.setdefault(namespace, set()).add(name)
            if count % 2000 == 1999:
                await asyncio.sleep(0)

        begun = False

        def take(raw: msgspec.Raw) -> None:
            nonlocal begun
            begun = True
            namespace, name = self._put(raw)
            if namespace in missing:
                missing[namespace].discard(name)

        try:
            self._position.version = await self._client.list_each(
                self.resource, take, namespace=self._namespace, params=params, paged=self._paged
            )
        except TransportError:
            self._paged |= begun  # It may be too long for the server's time limit, and would be so every time.
            raise
        for namespace, names in missing.items():
            for name in names:
                self._store.remove(namespace, name)
        self._must_list = False
        self._set_refusal(0)
        self._mark_live()
        self.synced.set()

    async def _watch(self) -> None:
        seconds = random.randint(self._watch_seconds, self._watch_seconds * 3 // 2)
        path, params = self.resource.path(self._namespace), self._params | {"resourceVersion": self._position.version}
        self._end_asked.clear()
        # The read and the watch share a new connection, so that no watch opens on a server that is cut off from etcd.
        async with self._client.apart() as client:
            newest = (await self._proofs.read(client, NOTHING)).version
            async with open_watch(client, path, params, seconds) as watch:
                await until_one_ends(read_events(watch, self._handle), self._go_live(newest), self._end_asked.wait())
        if self._trouble:
            raise self._trouble

    async def _go_live(self, newest: int) -> None:
        """After a failure, the backlog comes first. This is no proof, and `confirm` does not take it for one."""
        while not (self.live or self._must_list or self._trouble):
            seen = self._position.version
            with suppress(TimeoutError):
                async with asyncio.timeout(_BACKLOG_SECONDS):
                    while not self._position.has_passed(newest):
                        await self._position.progress()
            has_caught_up = self._position.has_passed(newest) or self._position.version == seen
            if has_caught_up and not (self._must_list or self._trouble):
                self._mark_live()
        await self._end_asked.wait()

    def _abandon(self, error: KubeError) -> None:
        """Fail the watch, so that `run` reports the error, backs off, and tries another connection."""
        if self.live and self.readable:
            self._trouble, self._position.lost_at = error, time.monotonic()
            self.renew()

    def _handle(self, line: bytearray) -> None:
        try:
            event = _decode_event(line)
            envelope = decode_envelope(event.object)
        except (ValueError, msgspec.DecodeError) as error:
            raise TransportError(f"a watch event is not JSON: {error}") from error
        if event.type == "ERROR":
            raise ApiError(envelope.code, bytes(event.object))
        if event.type == "DELETED":
            self._store.remove(envelope.metadata.namespace, envelope.metadata.name)
        elif event.type != "BOOKMARK":
            self._put(event.object)
        self._position.version = envelope.metadata.resource_version
        self._position.note_progress()

    def _put(self, raw: msgspec.Raw) -> tuple[str, str]:
        try:
            return self._store.put(raw)
        except (ValueError, msgspec.DecodeError) as error:
            metadata = decode_envelope(raw).metadata
            self._on_problem("undecodable")
            log.error(
                "skipping an object that cannot be decoded",
                resource=self.resource.plural,
                namespace=metadata.namespace,
                name=metadata.name,
                error=str(error),
            )
            # Its last readable version is out of date, and nothing may be decided from that.
            self._store.remove(metadata.namespace, metadata.name)
            return metadata.namespace, metadata.name

    def _mark_live(self) -> None:
        self._position.lost_at, self.error = None, ""
        if self._complained_at is not None:
            self._complained_at = None
            log.info("watch restored", resource=self.resource.plural)
        self._position.note_progress()


class JsonStore:
    """A store of plain JSON, for kinds with few objects."""

    def __init__(self, on_change: Callable[[], None] = lambda: None) -> None:
        self.objects: dict[tuple[str, str], Json] = {}
        self._on_change = on_change

    def put(self, raw: msgspec.Raw) -> tuple[str, str]:
        body = msgspec.json.decode(raw, type=Json)
        key = (body["metadata"].get("namespace", ""), body["metadata"]["name"])
        self.objects[key] = body
        self._on_change()
        return key

    def remove(self, namespace: str, name: str) -> None:
        if self.objects.pop((namespace, name), None):
            self._on_change()

    def keys(self) -> Iterable[tuple[str, str]]:
        return list(self.objects)
