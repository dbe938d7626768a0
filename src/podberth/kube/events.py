"""Kubernetes Events, written in the background, with repeats folded into a count."""

import asyncio
import hashlib
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import structlog

from podberth.kube.client import Client
from podberth.kube.errors import ApiError, KubeError
from podberth.kube.resources import EVENTS

log = structlog.get_logger()

_MAX_WAITING = 20_000
_MAX_REMEMBERED = 4096
_MAX_MESSAGE = 1024
_WRITES_PER_SECOND = 50
_TRIES = 5


class Subject(NamedTuple):
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str


class _Key(NamedTuple):
    subject: Subject
    reason: str
    message: str
    warning: bool


@dataclass(slots=True)
class _Pending:
    count: int = 0
    failures: int = 0


class _Backlog:
    """Namespaces take turns, so that one with a flood of Events neither delays nor crowds out the others'."""

    def __init__(self) -> None:
        self.size = 0
        self._namespaces: OrderedDict[str, OrderedDict[_Key, _Pending]] = OrderedDict()

    def has_room(self, namespace: str) -> bool:
        """A namespace may have as many waiting as there are places left."""
        return self.size + len(self._namespaces.get(namespace, ())) < _MAX_WAITING

    def add(self, key: _Key, new: _Pending, *, first: bool = False) -> None:
        waiting = self._namespaces.setdefault(key.subject.namespace, OrderedDict())
        if key in waiting:
            waiting[key].count += new.count
        else:
            waiting[key] = new
            self.size += 1
        if first:
            waiting.move_to_end(key, last=False)
            self._namespaces.move_to_end(key.subject.namespace, last=False)

    def take(self) -> tuple[_Key, _Pending]:
        namespace, waiting = self._namespaces.popitem(last=False)
        taken = waiting.popitem(last=False)
        self.size -= 1
        if waiting:
            self._namespaces[namespace] = waiting
        return taken


class EventRecorder:
    """Owns the Events that wait to be written, and the counts of those written lately."""

    def __init__(self, client: Client, component: str, instance: str) -> None:
        self._client, self._component, self._instance = client, component, instance
        self._waiting = _Backlog()
        self._counts: OrderedDict[str, int] = OrderedDict()
        self._wake = asyncio.Event()

    def record(
        self, subject: Subject, reason: str, message: str, *, warning: bool = False, urgent: bool = False
    ) -> None:
        """Never blocks or fails. An urgent Event goes ahead of a backlog; others are dropped once that is full."""
        key = _Key(subject, reason, message[:_MAX_MESSAGE], warning)
        if urgent or self._waiting.has_room(subject.namespace):
            self._waiting.add(key, _Pending(1), first=urgent)
            self._wake.set()

    async def run(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            await self._drain(1 / _WRITES_PER_SECOND)

    async def flush(self, seconds: float) -> None:
        """Write what is waiting, for at most this long."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._drain(0)

    async def _drain(self, interval: float) -> None:
        while self._waiting.size:
            started = time.monotonic()
            key, pending = self._waiting.take()
            try:
                await self._write(key, pending.count)
            except asyncio.CancelledError:
                self._waiting.add(key, pending)
                raise
            except KubeError as error:
                await self._retry(key, pending, error)
            await asyncio.sleep(interval - (time.monotonic() - started))

    async def _retry(self, key: _Key, pending: _Pending, error: KubeError) -> None:
        pending.failures += 1
        final = isinstance(error, ApiError) and error.status < 500 and error.status != 429
        if final or pending.failures == _TRIES:
            log.warning("cannot record an Event", reason=key.reason, object=key.subject.name, error=str(error))
        else:
            self._waiting.add(key, pending)
            await asyncio.sleep(pending.failures)

    async def _write(self, key: _Key, count: int) -> None:
        subject = key.subject
        # The name follows from the content, so a repeat is folded across restarts too.
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        name = f"{subject.name[:200].rstrip('.-')}.{digest}"
        namespace = subject.namespace or "default"
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        body = {
            "metadata": {"name": name},
            "involvedObject": dict(zip(("apiVersion", "kind", "namespace", "name", "uid"), subject, strict=True)),
            "reason": key.reason,
            "message": key.message,
            "type": "Warning" if key.warning else "Normal",
            "source": {"component": self._component},
            "reportingComponent": self._component,
            "reportingInstance": self._instance,
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": count,
        }
        try:
            await self._client.create(EVENTS, namespace, body)
        except ApiError as error:
            if error.status != 409:
                raise
            # An empty patch reads the count that an earlier process left, and needs no right to get Events.
            count += self._counts.get(name) or (await self._client.patch(EVENTS, namespace, name, {})).get("count", 1)
            await self._client.patch(EVENTS, namespace, name, {"count": count, "lastTimestamp": now})
        self._counts[name] = count
        self._counts.move_to_end(name)
        if len(self._counts) > _MAX_REMEMBERED:
            self._counts.popitem(last=False)
