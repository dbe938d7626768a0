"""List, then watch: keeps a store equal to one kind of object, and knows when it cannot vouch for that."""

import asyncio
import random
import time
from collections.abc import Callable, Iterable
from typing import Protocol

import msgspec
import structlog

from podberth.kube.client import Client, Json
from podberth.kube.errors import ApiError, KubeError, TransportError
from podberth.kube.resources import Resource
from podberth.kube.watch import GRACE_SECONDS, Watch, open_watch
from podberth.kube.workqueue import until_one_ends

log = structlog.get_logger()

WATCH_SECONDS = 30
_MAX_BACKOFF_SECONDS = 8.0
_OPTIONAL_RETRY_SECONDS = 15.0
_COMPLAIN_EVERY_SECONDS = 60.0


class Store(Protocol):
    """Where an informer keeps objects. Cluster-scoped ones have the namespace ""."""

    def put(self, raw: msgspec.Raw) -> tuple[str, str]:
        """Add or replace an object and return its namespace and name. Raises ValueError if it cannot be decoded."""

    def remove(self, namespace: str, name: str) -> None: ...

    def keys(self) -> Iterable[tuple[str, str]]: ...


class _Metadata(msgspec.Struct, rename="camel", gc=False):
    namespace: str = ""
    name: str = ""
    resource_version: str = ""


class _Envelope(msgspec.Struct, gc=False):
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    code: int = 0


class _Event(msgspec.Struct, gc=False):
    type: str
    object: msgspec.Raw


_decode_event = msgspec.json.Decoder(_Event).decode
_decode_envelope = msgspec.json.Decoder(_Envelope).decode


class Informer:
    """Owns one list and watch, and the proof of how current its store is."""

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
        if_not_served: str = "",
        on_readable: Callable[[bool], None] | None = None,
    ) -> None:
        """`name` narrows it to one object. `on_problem` hears "undecodable", "expired" or "failed".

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
        self._version = ""
        self._must_list = True
        self._relist_asked = asyncio.Event()
        self._paged = False
        self._lost_at: float | None = time.monotonic()
        self._confirmed_at = 0.0
        self._proof_wanted = asyncio.Event()
        self._progress = asyncio.Event()

    @property
    def readable(self) -> bool:
        return not self.refused_with

    @property
    def live(self) -> bool:
        """Synced, and with a watch that is not known to be broken."""
        return self._lost_at is None

    @property
    def seconds_lost(self) -> float:
        return 0.0 if self._lost_at is None else time.monotonic() - self._lost_at

    async def confirm(self, since: float) -> None:
        """Return once the store is known to hold every change up to `since`, on the monotonic clock.

        Callers share a proof. It takes one small request and, on a quiet watch, a tenth of a second.
        """
        while (self.readable and self._confirmed_at < since) or not self.live:
            self._proof_wanted.set()
            await self._progress.wait()

    def relist(self) -> None:
        """Drop the watch and list everything again, as after an expired one."""
        if not self.readable:
            return  # Its next attempt is a list anyway.
        self._must_list, self._lost_at = True, self._lost_at or time.monotonic()
        self._relist_asked.set()

    async def run(self) -> None:
        failures = 0
        while True:
            try:
                if self._must_list:
                    await self._list()
                await self._watch()
                failures = 0
            except KubeError as error:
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
        self._must_list, self._version = True, ""
        self._mark_live()
        self.synced.set()

    def _set_refusal(self, status: int) -> None:
        if self._on_readable and status != self.refused_with:
            self.refused_with = status
            self._on_readable(self.readable)

    def _note_failure(self, error: KubeError, failures: int) -> float:
        """Mark the store as stale, and return how long to wait."""
        self._lost_at = self._lost_at or time.monotonic()
        self.error = str(error)
        delay: float = min(0.1 * 2 ** min(failures, 10), _MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1)
        if isinstance(error, ApiError):
            delay = max(delay, error.retry_after or 0)
            if error.status == 404:
                self.error = self._if_not_served or self.error
            if error.status in (410, 504):
                # 504 is a version from the future: etcd was restored, or this API server lags.
                self._version = self._version if error.status == 410 and not self._must_list else ""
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
        if self._version and not self._paged:
            # From the server's cache, but never older than what was already seen.
            params |= {"resourceVersion": self._version, "resourceVersionMatch": "NotOlderThan"}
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
            self._version = await self._client.list_each(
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
        self._relist_asked.clear()
        self._mark_live()
        self.synced.set()

    async def _watch(self) -> None:
        seconds = random.randint(self._watch_seconds, self._watch_seconds * 3 // 2)
        params = self._params | {"resourceVersion": self._version}
        async with open_watch(self._client, self.resource.path(self._namespace), params, seconds) as watch:
            await until_one_ends(watch.read(self._handle), self._prove_when_wanted(watch), self._relist_asked.wait())

    async def _prove_when_wanted(self, watch: Watch) -> None:
        while True:
            if self.live:  # After a failure, only a proof shows that the backlog was read.
                await self._proof_wanted.wait()
            started = time.monotonic()
            await self._catch_up(watch, await self._newest_version())
            if self._must_list:
                return
            self._confirmed_at = started
            self._proof_wanted.clear()  # Those who asked after it began ask again.
            self._mark_live()

    async def _newest_version(self) -> int:
        """The version of etcd, from a consistent list of one name, which costs the same in a cluster of any size."""
        seen = int(self._version)
        path = self.resource.path(self._namespace or "default")
        params = self._params or {"fieldSelector": "metadata.name=-"}
        answer = await self._client.json("GET", path, params=params, seconds=GRACE_SECONDS + 1)
        newest = int(answer["metadata"]["resourceVersion"])
        if newest < seen:
            # A watch from a version that a restored etcd has not reached is silent, and would pass for a current one.
            raise ApiError(504, f"the API server went back from version {seen} to {newest}".encode())
        return newest

    async def _catch_up(self, watch: Watch, newest: int) -> None:
        """A busy watch passes the newest version. A quiet one never does, since other kinds use up versions too."""
        try:
            async with asyncio.timeout(GRACE_SECONDS) as patience:
                seen = self._version
                while not await watch.is_drained(seen) and int(self._version) < newest:
                    if self._version != seen:
                        seen = self._version
                        patience.reschedule(asyncio.get_running_loop().time() + GRACE_SECONDS)
        except TimeoutError:
            raise TimeoutError("the watch has stalled") from None  # The client then drops its idle connections too.

    def _handle(self, line: str | bytearray) -> None:
        try:
            event = _decode_event(line)
            envelope = _decode_envelope(event.object)
        except (ValueError, msgspec.DecodeError) as error:
            raise TransportError(f"a watch event is not JSON: {error}") from error
        if event.type == "ERROR":
            raise ApiError(envelope.code, bytes(event.object))
        if event.type == "DELETED":
            self._store.remove(envelope.metadata.namespace, envelope.metadata.name)
        elif event.type != "BOOKMARK":
            self._put(event.object)
        self._version = envelope.metadata.resource_version

    def _put(self, raw: msgspec.Raw) -> tuple[str, str]:
        try:
            return self._store.put(raw)
        except (ValueError, msgspec.DecodeError) as error:
            metadata = _decode_envelope(raw).metadata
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
        self._lost_at, self.error = None, ""
        if self._complained_at is not None:
            self._complained_at = None
            log.info("watch restored", resource=self.resource.plural)
        self._progress.set()
        self._progress = asyncio.Event()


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
