"""One watch connection, which can tell a quiet cluster from a stalled connection.

To a reader the two look the same, and bookmarks are no heartbeat. So the watch is a WebSocket, which the API server
answers pings on: the pong comes down the same connection, behind every event that was sent before it.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
from aiohttp import WSMsgType

from podberth.kube.client import Client
from podberth.kube.errors import TransportError, UpgradeRefusedError

Handle = Callable[[str | bytearray], None]

GRACE_SECONDS = 5  # How much longer than expected the server may say nothing.
# The API server passes a change on to its watchers at once, but may wait up to this long for a slow one among them.
_DISPATCH_SECONDS = 0.1
_SHORTEST_SECONDS = 1  # The server takes a watch's time limit in whole seconds.


class Watch(ABC):
    async def read(self, handle: Handle) -> None:
        """Hand over each event, until the server ends the watch at its time limit."""
        started = time.monotonic()
        await self._read(handle)
        _check_not_early(started)

    @abstractmethod
    async def _read(self, handle: Handle) -> None: ...

    @abstractmethod
    async def is_drained(self, version: str) -> bool:
        """Whether the server has no event after `version`, the last one that was read. `read` must be running."""


@asynccontextmanager
async def open_watch(client: Client, path: str, params: Mapping[str, str], seconds: int) -> AsyncIterator[Watch]:
    """`params` holds the resourceVersion to start after, and any selectors."""
    query = {**params, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(seconds)}
    async with AsyncExitStack() as stack:
        watch: Watch
        try:
            socket = client.websocket(path, query, silence_seconds=seconds + GRACE_SECONDS)
            watch = _SocketWatch(await stack.enter_async_context(socket))
        except UpgradeRefusedError:
            # If it was the API server that refused, this request fails too, and says why.
            response = await stack.enter_async_context(client.open("GET", path, _timeout(seconds), params=query))
            watch = _HttpWatch(response, client, path, params)
        yield watch


class _SocketWatch(Watch):
    """Owns the WebSocket, and counts its events to tell whether one came before a pong."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._events = 0
        self._pong = asyncio.Event()

    async def _read(self, handle: Handle) -> None:
        while (message := await self._socket.receive()).type is not WSMsgType.CLOSE:
            if message.type is WSMsgType.TEXT:
                self._events += 1
                handle(message.data)
            elif message.type is WSMsgType.PONG:
                self._pong.set()
            elif message.type is WSMsgType.PING:
                await self._socket.pong(message.data)
            else:
                raise ConnectionError(message.data or "the watch was cut off")

    async def is_drained(self, version: str) -> bool:
        events = self._events
        await asyncio.sleep(_DISPATCH_SECONDS)
        if self._events != events or self._socket.closed:
            return False
        self._pong.clear()
        await self._socket.ping()
        await self._pong.wait()
        return self._events == events


class _HttpWatch(Watch):
    """For a proxy that does not pass WebSockets. In place of a ping, a second watch must end with no event."""

    def __init__(self, response: aiohttp.ClientResponse, client: Client, path: str, params: Mapping[str, str]) -> None:
        self._response, self._client, self._path, self._params = response, client, path, params

    async def _read(self, handle: Handle) -> None:
        partial = bytearray()
        async for chunk in self._response.content.iter_chunked(2**16):
            partial += chunk
            if b"\n" in chunk:
                *lines, partial = partial.split(b"\n")
                for line in lines:
                    handle(line)
                await asyncio.sleep(0)

    async def is_drained(self, version: str) -> bool:
        query = {**self._params, "watch": "true", "resourceVersion": version, "timeoutSeconds": str(_SHORTEST_SECONDS)}
        started = time.monotonic()
        async with self._client.open("GET", self._path, _timeout(_SHORTEST_SECONDS), params=query) as response:
            has_event = bool(await response.content.readany())
        if has_event:
            await asyncio.sleep(_DISPATCH_SECONDS)
            return False
        _check_not_early(started)
        return True


def _timeout(seconds: int) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(connect=GRACE_SECONDS, sock_read=seconds + GRACE_SECONDS)


def _check_not_early(started: float) -> None:
    """A server that is shutting down ends its watches cleanly too, but at once."""
    if time.monotonic() - started < 0.9 * _SHORTEST_SECONDS:
        raise TransportError("the API server closed the watch early")
