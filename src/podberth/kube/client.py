"""HTTP calls to the API server, as bytes or plain JSON: typed models would cost forty times the CPU."""

import asyncio
import copy
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import aiohttp
import msgspec

from podberth import __version__
from podberth.kube.config import Connection
from podberth.kube.errors import ApiError, TransportError, UpgradeRefusedError
from podberth.kube.listing import ListMetadata, ListSplitter
from podberth.kube.resources import Resource

Json = dict[str, Any]
Take = Callable[[msgspec.Raw], None]

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
METADATA_ONLY_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

FIELD_MANAGER = "podberth"
_REQUEST_SECONDS = 15.0
_CONNECT_SECONDS = 5.0
_LIST_SILENCE_SECONDS = 65.0  # The API server itself gives up on a list after 60.
_THROTTLED_READ_TRIES = 5
_PAGE_ITEMS = 2000


class Reply(NamedTuple):
    body: bytes
    warnings: list[str]


class _Sessions:
    """The pool of connections, replaced after a time-out.

    When a server or a route dies silently, every idle connection dies with it, and each would cost a time-out too.
    """

    def __init__(self) -> None:
        self._current = _new_session()
        self._borrowers: Counter[aiohttp.ClientSession] = Counter()

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[aiohttp.ClientSession]:
        session = self._current
        self._borrowers[session] += 1
        try:
            yield session
        except TimeoutError:
            if session is self._current and not session.closed:
                self._current = _new_session()
            raise
        finally:
            self._borrowers[session] -= 1
            if session is not self._current and not self._borrowers[session]:
                del self._borrowers[session]
                await session.close()

    async def close(self) -> None:
        for session in {self._current, *self._borrowers}:
            await session.close()


class Client:
    """Use as `async with Client(find_connection()) as client`. Every failure is a KubeError."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._fence: Callable[[], None] | None = None

    async def __aenter__(self) -> Self:
        self._sessions = _Sessions()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._sessions.close()

    def fenced(self, fence: Callable[[], None]) -> Self:
        """A view of this client that calls `fence`, which may raise, at the last moment before each write."""
        view = copy.copy(self)
        view._fence = fence
        return view

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        timeout: aiohttp.ClientTimeout,
        *,
        body: Any = None,
        params: Mapping[str, str] | None = None,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response whose body is still to be read."""
        access = await self.connection.access()
        fence = self._fence if method != "GET" else None
        if fence:
            fence()
        try:
            async with (
                self._sessions.borrow() as session,
                session.request(
                    method,
                    access.server + path,
                    params=params,
                    data=None if body is None else msgspec.json.encode(body),
                    headers={**access.headers, "Accept": accept, "Content-Type": content_type},
                    ssl=access.tls,
                    server_hostname=access.server_name,
                    proxy=access.proxy,
                    timeout=timeout,
                    allow_redirects=False,
                    trace_request_ctx={"fence": fence},
                ) as response,
            ):
                if response.status == 401:
                    self.connection.rejected()
                if response.status >= 300:
                    raise ApiError(response.status, await response.read(), response.headers.get("Retry-After"))
                yield response
        except (aiohttp.ClientError, OSError) as error:
            cause = str(error) or "timed out"
            raise TransportError(f"no answer from the API server at {access.server}: {cause}") from error

    @asynccontextmanager
    async def websocket(
        self, path: str, params: Mapping[str, str], *, silence_seconds: float
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """An open WebSocket, whose reader sees pings and pongs too. Leaving it does not wait for the server."""
        access = await self.connection.access()
        try:
            async with self._sessions.borrow() as session:
                async with asyncio.timeout(_CONNECT_SECONDS):
                    socket = await session.ws_connect(
                        access.server + path,
                        params=params,
                        headers={**access.headers, "Accept": JSON},
                        origin=access.server,  # The API server refuses a handshake without one.
                        ssl=access.tls,
                        server_hostname=access.server_name,
                        proxy=access.proxy,
                        timeout=aiohttp.ClientWSTimeout(ws_receive=silence_seconds, ws_close=0.01),
                        autoping=False,
                        max_msg_size=0,
                    )
                async with socket:
                    yield socket
        except aiohttp.WSServerHandshakeError as error:
            if error.status == 429:
                retry_after = error.headers.get("Retry-After") if error.headers else None
                raise ApiError(429, b"too many requests", retry_after) from error
            raise UpgradeRefusedError(f"no WebSocket at {access.server}: HTTP {error.status}") from error
        except (aiohttp.ClientError, OSError) as error:
            cause = str(error) or "timed out"
            raise TransportError(f"no answer from the API server at {access.server}: {cause}") from error

    async def request(self, method: str, path: str, *, seconds: float = _REQUEST_SECONDS, **options: Any) -> Reply:
        timeout = aiohttp.ClientTimeout(total=seconds, connect=_CONNECT_SECONDS, ceil_threshold=seconds + 1)
        async with self.open(method, path, timeout, **options) as response:
            return Reply(await response.read(), response.headers.getall("Warning", []))

    async def json(self, method: str, path: str, **options: Any) -> Json:
        reply = await self.request(method, path, **options)
        try:
            return msgspec.json.decode(reply.body, type=Json)
        except msgspec.DecodeError as error:
            raise TransportError(f"the answer to {method} {path} is not JSON: {error}") from error

    async def get(self, resource: Resource, namespace: str, name: str, **options: Any) -> Json | None:
        """The object, or None if it does not exist."""
        try:
            return await self.json("GET", resource.path(namespace, name), **options)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def create(self, resource: Resource, namespace: str, body: Json, **options: Any) -> Json:
        return await self.json("POST", resource.path(namespace), body=body, **options)

    async def replace(self, resource: Resource, body: Json, **options: Any) -> Json:
        metadata = body["metadata"]
        path = resource.path(metadata.get("namespace", ""), metadata["name"])
        return await self.json("PUT", path, body=body, **options)

    async def patch(
        self, resource: Resource, namespace: str, name: str, patch: Json | list[Json], subresource: str = ""
    ) -> Json:
        """Send a list as a JSON patch, and a dict as a merge patch."""
        content_type = JSON_PATCH if isinstance(patch, list) else MERGE_PATCH
        path = resource.path(namespace, name, subresource)
        return await self.json("PATCH", path, body=patch, content_type=content_type)

    async def apply(self, resource: Resource, body: Json, **options: Any) -> Json:
        """Server-side apply. Unlike a POST, RBAC can limit what it creates to one name."""
        metadata = body["metadata"]
        return await self.json(
            "PATCH",
            resource.path(metadata.get("namespace", ""), metadata["name"]),
            body={"apiVersion": resource.api_version, "kind": resource.kind, **body},
            content_type=APPLY_PATCH,
            params={"fieldManager": FIELD_MANAGER, "force": "true"},
            **options,
        )

    async def list_each(
        self,
        resource: Resource,
        take: Take,
        *,
        namespace: str = "",
        params: Mapping[str, str] | None = None,
        accept: str = JSON,
        paged: bool = False,
    ) -> str:
        """Hand over each item as it arrives, so that the list is never held whole. Returns its resourceVersion.

        Items of built-in kinds carry no `kind` or `apiVersion`. The API server cuts off an answer that takes over a
        minute to read. A `paged` list has that minute for each page, but may cost the server a read from etcd.
        """
        params = {**(params or {}), **({"limit": str(_PAGE_ITEMS)} if paged else {})}
        while (page := await self._list_page(resource, take, namespace, params, accept)).next_page:
            params["continue"] = page.next_page
        return page.resource_version

    async def _list_page(
        self, resource: Resource, take: Take, namespace: str, params: Mapping[str, str], accept: str
    ) -> ListMetadata:
        timeout = aiohttp.ClientTimeout(connect=_CONNECT_SECONDS, sock_read=_LIST_SILENCE_SECONDS)
        tries = 0
        while True:
            try:
                async with self.open(
                    "GET", resource.path(namespace), timeout, params=params, accept=accept
                ) as response:
                    return await _read_list(response, resource, take)
            except ApiError as error:
                tries += 1
                if error.status != 429 or tries == _THROTTLED_READ_TRIES:
                    raise
                await asyncio.sleep(error.retry_after or 1)

    async def list(self, resource: Resource, **options: Any) -> list[Json]:
        items: list[Json] = []
        await self.list_each(resource, lambda raw: items.append(msgspec.json.decode(raw)), **options)
        return items


async def _read_list(response: aiohttp.ClientResponse, resource: Resource, take: Take) -> ListMetadata:
    splitter = ListSplitter()
    async for chunk in response.content.iter_chunked(2**17):
        for item in splitter.feed(chunk):
            take(item)
        await asyncio.sleep(0)  # Buffered data never suspends the reader, and admission must not wait for a list.
    try:
        rest, metadata = splitter.finish()
    except msgspec.DecodeError as error:
        raise TransportError(f"the list of {resource.plural} is cut off or not JSON: {error}") from error
    for item in rest:
        take(item)
    return metadata


def _new_session() -> aiohttp.ClientSession:
    tracing = aiohttp.TraceConfig()
    tracing.on_connection_create_end.append(_check_fence)
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=30),
        trace_configs=[tracing],
        read_bufsize=2**18,
        # Compression costs both sides more time than it saves inside a cluster.
        headers={"User-Agent": f"podberth/{__version__}", "Accept-Encoding": "identity"},
    )


async def _check_fence(_session: aiohttp.ClientSession, trace: SimpleNamespace, _params: object) -> None:
    # Connecting can take longer than what was left of the Lease.
    if fence := (trace.trace_request_ctx or {}).get("fence"):
        fence()
