"""List, then watch: keeps a store equal to one kind of object, and knows when it cannot vouch for that."""

import asyncio
import random
import time
from collections.abc import Callable, Iterable
from typing import Protocol

import aiohttp
import msgspec
import structlog

from podberth.kube.client import Client, Json
from podberth.kube.errors import ApiError, KubeError, TransportError
from podberth.kube.resources import Resource

log = structlog.get_logger()

WATCH_SECONDS = 30
_SILENCE_GRACE_SECONDS = 5
_MAX_BACKOFF_SECONDS = 8.0
_OPTIONAL_RETRY_SECONDS = 60.0
_COMPLAIN_EVERY_SECONDS = 60.0
_QUIET_BYTES = 2**15  # This much fits any socket buffer, so the server never had to wait to send it.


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
        self.readable = True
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
        self._paged = False
        self._lost_at: float | None = time.monotonic()
        self._heard_at = 0.0
        self._heard = asyncio.Event()
        self._confirming = False
        self._goal: tuple[int, float] | None = None  # A version that the server had, and when it was asked.
        self._interrupt: asyncio.Timeout | None = None

    @property
    def live(self) -> bool:
        """Synced, and with a watch that is not known to be broken."""
        return self._lost_at is None

    @property
    def seconds_lost(self) -> float:
        return 0.0 if self._lost_at is None else time.monotonic() - self._lost_at

    async def confirm(self, since: float) -> None:
        """Return once the store is known to hold every change up to `since`, on the monotonic clock.

        A stalled connection looks like a quiet cluster, and bookmarks are no heartbeat. So the watch is replaced by
        one that the server ends after a second: a clean end after little traffic proves that nothing was left to
        send. After much traffic the end may have cut off a backlog, so the proof is reaching the server's version.
        """
        while (self.readable and self._heard_at < since) or not self.live:
            self._confirming = True
            if self._interrupt and not self._interrupt.expired():
                self._interrupt.reschedule(0)
            await self._heard.wait()

    def relist(self) -> None:
        """Drop the watch and list everything again, as after an expired one."""
        if not self.readable:
            return  # Its next attempt is a list anyway.
        self._must_list, self._lost_at = True, self._lost_at or time.monotonic()
        if self._interrupt and not self._interrupt.expired():
            self._interrupt.reschedule(0)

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
        self._set_readable(False)
        for namespace, name in list(self._store.keys()):
            self._store.remove(namespace, name)
        self._must_list, self._version = True, ""
        self._hear(time.monotonic())
        self.synced.set()

    def _set_readable(self, readable: bool) -> None:
        if self._on_readable and readable != self.readable:
            self.readable = readable
            self._on_readable(readable)

    def _note_failure(self, error: KubeError, failures: int) -> float:
        """Mark the store as stale, and return how long to wait."""
        self._lost_at = self._lost_at or time.monotonic()
        self.error, self._goal = str(error), None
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

        started = time.monotonic()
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
        self._set_readable(True)
        self._hear(started)
        self.synced.set()

    async def _watch(self) -> None:
        # After a failure the short watch comes first: only its end shows that the backlog was read.
        short = self._confirming or not self.live
        if not self.live and not self._goal:
            # A watch from a version that a restored etcd has not reached would be silent; this request fails.
            await self._set_goal()
        seconds = 1 if short else random.randint(self._watch_seconds, self._watch_seconds * 3 // 2)
        params = self._params | {
            "watch": "true",
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
        }
        timeout = aiohttp.ClientTimeout(connect=_SILENCE_GRACE_SECONDS, sock_read=seconds + _SILENCE_GRACE_SECONDS)
        started = time.monotonic()
        try:
            async with asyncio.timeout(None) as interrupt:
                self._interrupt = None if short else interrupt
                path = self.resource.path(self._namespace)
                async with self._client.open("GET", path, timeout, params=params) as response:
                    received = await self._read_events(response)
        except TimeoutError:
            return
        finally:
            self._interrupt = None
        if time.monotonic() - started < 0.9:
            raise TransportError("the API server closed the watch early")
        if short and received <= _QUIET_BYTES:
            self._hear(started)
        elif self._confirming and not self._goal:
            await self._set_goal()

    async def _set_goal(self) -> None:
        """Ask for the server's version, with a list that its cache answers and that holds at most one object."""
        asked_at = time.monotonic()
        params = {
            "fieldSelector": "metadata.name=-",
            **self._params,
            "resourceVersion": self._version,
            "resourceVersionMatch": "NotOlderThan",
        }
        path = self.resource.path(self._namespace or "default")
        answer = await self._client.json("GET", path, params=params, seconds=_SILENCE_GRACE_SECONDS + 1)
        self._goal = (int(answer["metadata"]["resourceVersion"]), asked_at)

    async def _read_events(self, response: aiohttp.ClientResponse) -> int:
        """Returns the number of bytes read."""
        partial = bytearray()
        received = 0
        async for chunk in response.content.iter_chunked(2**16):
            received += len(chunk)
            partial += chunk
            if b"\n" in chunk:
                *lines, partial = partial.split(b"\n")
                for line in lines:
                    self._handle(line)
                if self._goal and int(self._version) >= self._goal[0]:
                    self._hear(self._goal[1])
                await asyncio.sleep(0)
        return received

    def _handle(self, line: bytearray) -> None:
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

    def _hear(self, at: float) -> None:
        self._heard_at, self._lost_at, self.error, self._confirming = at, None, "", False
        self._goal = None
        if self._complained_at is not None:
            self._complained_at = None
            log.info("watch restored", resource=self.resource.plural)
        self._heard.set()
        self._heard = asyncio.Event()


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
