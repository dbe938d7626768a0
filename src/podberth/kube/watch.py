"""One watch connection, and the reads that show what it should have brought.

To a reader, a stalled watch looks like a quiet cluster, and so does one on an API server that is cut off from etcd.
Bookmarks are no heartbeat. But whichever server answers a list without a resourceVersion has just asked etcd.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

import aiohttp
import msgspec

from podberth.kube.client import JSON, METADATA_ONLY_LIST, Client
from podberth.kube.errors import TransportError
from podberth.kube.resources import Resource

GRACE_SECONDS = 5  # How much longer than expected the server may say nothing.
_SHORTEST_SECONDS = 1  # The server takes a watch's time limit in whole seconds.


class Metadata(msgspec.Struct, rename="camel", gc=False):
    namespace: str = ""
    name: str = ""
    resource_version: str = ""


class Envelope(msgspec.Struct, gc=False):
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    code: int = 0


decode_envelope = msgspec.json.Decoder(Envelope).decode


class Listing(NamedTuple):
    """Some objects, as etcd has them."""

    version: int  # That of etcd, which other kinds raise too.
    last_change: int  # The highest version among the objects.
    keys: set[tuple[str, str]]


async def read_listing(
    client: Client, resource: Resource, namespace: str, params: Mapping[str, str], extra_seconds: float = 0.0
) -> Listing:
    keys: set[tuple[str, str]] = set()
    last_change = 0

    def take(raw: msgspec.Raw) -> None:
        nonlocal last_change
        metadata = decode_envelope(raw).metadata
        keys.add((metadata.namespace, metadata.name))
        last_change = max(last_change, int(metadata.resource_version))

    seconds = GRACE_SECONDS + extra_seconds
    version = await client.list_each(
        resource, take, namespace=namespace, params=params, accept=METADATA_ONLY_LIST, seconds=seconds
    )
    return Listing(int(version), last_change, keys)


def open_watch(
    client: Client, path: str, params: Mapping[str, str], seconds: int, accept: str = JSON
) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
    """`params` holds the resourceVersion to start after, and any selectors."""
    query = {**params, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(seconds)}
    timeout = aiohttp.ClientTimeout(connect=GRACE_SECONDS, sock_read=seconds + GRACE_SECONDS)
    return client.open("GET", path, timeout, params=query, accept=accept)


async def read_events(watch: aiohttp.ClientResponse, handle: Callable[[bytearray], None]) -> None:
    """Hand over each event, until the server ends the watch at its time limit."""
    started, partial = time.monotonic(), bytearray()
    async for chunk in watch.content.iter_chunked(2**16):
        partial += chunk
        if b"\n" in chunk:
            *lines, partial = partial.split(b"\n")
            for line in lines:
                handle(line)
            await asyncio.sleep(0)
    if time.monotonic() - started < 0.9 * _SHORTEST_SECONDS:
        # A server that is shutting down ends its watches cleanly too, but at once.
        raise TransportError("the API server closed the watch early")
