"""Hearing of changes to workloads, so that a move which only waits need not read its owners again and again."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from podberth.kube.client import METADATA_ONLY, Client
from podberth.kube.errors import KubeError, TransportError
from podberth.kube.informer import WATCH_SECONDS
from podberth.kube.resources import Resource
from podberth.kube.watch import open_watch, read_events, read_listing
from podberth.model.wire import Decoder, Metadata, Wire

_LINGER_SECONDS = 120.0
_RETRY_SECONDS = 15.0


class _Object(Wire):
    metadata: Metadata = msgspec.field(default_factory=Metadata)


class _Event(Wire):
    type: str = ""
    object: _Object = msgspec.field(default_factory=_Object)


_decode_event = Decoder(_Event).decode


class OwnerWatch:
    """Owns a watch of one kind's metadata, which runs while someone asks. It keeps no object, and proves nothing."""

    def __init__(self, client: Client, resource: Resource, on_change: Callable[[Metadata], None]) -> None:
        self._client, self._resource, self._on_change = client, resource, on_change
        self._since, self._asked_at, self._version = math.inf, -math.inf, ""
        self._asked = asyncio.Event()

    def unbroken_since(self) -> float:
        """On the monotonic clock. Infinite while it is not running, as without the right to watch."""
        self._asked_at = time.monotonic()
        self._asked.set()
        return self._since

    async def run(self) -> None:
        while await self._asked.wait():
            try:
                with suppress(KubeError, ValueError):
                    await self._follow()
            finally:
                self._since = math.inf
            await asyncio.sleep(_RETRY_SECONDS)
            self._asked.clear()

    async def _follow(self) -> None:
        # No object has this name, so the list only tells where to begin.
        listing = await read_listing(self._client, self._resource, "default", {"fieldSelector": "metadata.name=-"})
        self._version, listed_at = str(listing.version), time.monotonic()
        while time.monotonic() < self._asked_at + _LINGER_SECONDS:
            params = {"resourceVersion": self._version}
            async with open_watch(self._client, self._resource.path(), params, WATCH_SECONDS, METADATA_ONLY) as watch:
                self._since = listed_at
                await read_events(watch, self._handle)

    def _handle(self, line: bytearray) -> None:
        event = _decode_event(bytes(line))
        if event.type == "ERROR":
            raise TransportError("the watch has expired")
        self._version = event.object.metadata.resource_version
        self._on_change(event.object.metadata)
