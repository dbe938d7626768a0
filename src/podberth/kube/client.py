"""HTTP calls to the API server, as bytes or plain JSON, so that each caller decodes only what it needs."""

import asyncio
import copy
import errno
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple, Self, TypeVar

import aiohttp
import msgspec
from yarl import URL

from podberth.kube.config import Connection
from podberth.kube.errors import ApiError, KubeError, TransportError, ignoring
from podberth.kube.listing import ListMetadata, ListSplitter
from podberth.kube.resources import Resource
from podberth.kube.transport import NETWORK_ERRORS, failure, new_session

T = TypeVar("T")
Json = dict[str, Any]
Take = Callable[[msgspec.Raw], None]

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
METADATA_ONLY_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

FIELD_MANAGER = "podberth"
_REQUEST_SECONDS = 15.0
_CONNECT_SECONDS = 5.0
_LIST_SILENCE_SECONDS = 65.0  # The API server itself gives up on a list after 60.
_THROTTLED_LIST_RETRIES = 4
_PATIENT_RETRIES = 10  # These two are what kubectl allows.
_PATIENT_CONNECT_SECONDS = 30.0
_PAGE_ITEMS = 2000


class Reply(NamedTuple):
    body: bytes
    warnings: list[str]


class _Sessions:
    """The pool of connections, replaced after a time-out.

    When a server or a route dies silently, every idle connection dies with it, and each would cost a time-out too.
    """

    def __init__(self, proxy: URL | None) -> None:
        self._proxy = proxy
        self._current = _new_session(proxy)
        self._borrowers: Counter[aiohttp.ClientSession] = Counter()

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[aiohttp.ClientSession]:
        session = self._current
        self._borrowers[session] += 1
        try:
            yield session
        except TimeoutError:
            if session is self._current and not session.closed:
                self._current = _new_session(self._proxy)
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
    """Use as `async with Client(find_connection()) as client`. Every failure is a KubeError.

    A `patient` client is for commands, which may be far from their cluster: it reads as kubectl does, with gzip, long
    waits and retries, and repeats a write that was throttled. The operator would rather learn of a failure at once,
    and has its own back-off.
    """

    def __init__(self, connection: Connection, *, patient: bool = False) -> None:
        self.connection = connection
        self._patient = patient
        self._encoding = "gzip" if patient and connection.may_compress else "identity"
        self._fence: Callable[[], None] | None = None

    async def __aenter__(self) -> Self:
        self._sessions = _Sessions(self.connection.proxy)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._sessions.close()

    def fenced(self, fence: Callable[[], None]) -> Self:
        """A view of this client that calls `fence`, which may raise, at the last moment before each write."""
        view = copy.copy(self)
        view._fence = fence
        return view

    def apart(self) -> Self:
        """A client with connections of its own, to use in `async with`."""
        return copy.copy(self)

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
        headers = {"Accept": accept, "Content-Type": content_type, "Accept-Encoding": self._encoding}
        fence = self._fence if method != "GET" else None
        if fence:
            fence()
        try:
            async with (
                self._sessions.borrow() as session,
                session.request(
                    method,
                    self.connection.server + path,
                    params=params,
                    data=None if body is None else msgspec.json.encode(body),
                    headers=[*access.headers, *headers.items()],
                    ssl=access.tls,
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
        except NETWORK_ERRORS as error:
            raise self._no_answer(error) from error

    def _no_answer(self, error: Exception) -> TransportError:
        cause = failure(error, self.connection.proxy)
        return TransportError(f"no answer from the API server at {self.connection.server}{cause}")

    def _timeout(self, seconds: float | None) -> aiohttp.ClientTimeout:
        """Only silence ends a request that has no limit. --request-timeout never lengthens a limit of the operator."""
        limits = (self.connection.request_timeout, None if self._patient else seconds)
        total = min(filter(None, limits), default=None)
        connect = _PATIENT_CONNECT_SECONDS if self._patient else _CONNECT_SECONDS
        if total is None:
            return aiohttp.ClientTimeout(connect=connect, sock_read=_LIST_SILENCE_SECONDS)
        return aiohttp.ClientTimeout(total=total, connect=connect, ceil_threshold=total + 1)

    async def _retrying(self, method: str, send: Callable[[], Awaitable[T]], retries_if_throttled: int = 0) -> T:
        for _ in range(_PATIENT_RETRIES if self._patient else retries_if_throttled):
            try:
                return await send()
            except KubeError as error:
                if not self._may_repeat(method, error):
                    raise
                pause = error.retry_after if isinstance(error, ApiError) else None
            await asyncio.sleep(1 if pause is None else pause)
        return await send()

    def _may_repeat(self, method: str, error: KubeError) -> bool:
        """After any other failure a write may have happened. A 429 with no Retry-After is a verdict, as a budget's."""
        if isinstance(error, ApiError) and error.status == 429:
            return method == "GET" or error.retry_after is not None
        return method == "GET" and self._patient and _is_passing(error)

    async def request(self, method: str, path: str, *, seconds: float = _REQUEST_SECONDS, **options: Any) -> Reply:
        async def send() -> Reply:
            async with self.open(method, path, self._timeout(seconds), **options) as response:
                return Reply(await response.read(), response.headers.getall("Warning", []))

        return await self._retrying(method, send)

    async def json(self, method: str, path: str, **options: Any) -> Json:
        reply = await self.request(method, path, **options)
        try:
            return msgspec.json.decode(reply.body, type=Json)
        except msgspec.DecodeError as error:
            raise TransportError(f"the answer to {method} {path} is not JSON: {error}") from error

    async def get(self, resource: Resource, namespace: str, name: str, **options: Any) -> Json | None:
        """The object, or None if it does not exist."""
        with ignoring(404):
            return await self.json("GET", resource.path(namespace, name), **options)
        return None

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

    async def apply(self, resource: Resource, body: Json, *, manager: str = FIELD_MANAGER, **options: Any) -> Json:
        """Server-side apply. Unlike a POST, RBAC can limit what it creates to one name."""
        metadata = body["metadata"]
        return await self.json(
            "PATCH",
            resource.path(metadata.get("namespace", ""), metadata["name"]),
            body={"apiVersion": resource.api_version, "kind": resource.kind, **body},
            content_type=APPLY_PATCH,
            params={"fieldManager": manager, "force": "true"},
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
        seconds: float | None = None,
    ) -> str:
        """Hand over each item as it arrives, so that the list is never held whole. Returns its resourceVersion.

        Items of built-in kinds carry no `kind` or `apiVersion`. The API server cuts off an answer that takes over a
        minute to read. A `paged` list has that minute for each page, but may cost the server a read from etcd.
        A patient client goes on where a read breaks off. It may then hand over an item twice, or pages of two moments.
        """
        first = {**(params or {}), **({"limit": str(_PAGE_ITEMS)} if paged else {})}
        query = first

        async def read_page() -> ListMetadata:
            path = resource.path(namespace)
            async with self.open("GET", path, self._timeout(seconds), params=query, accept=accept) as response:
                return await _read_list(response, resource, take)

        while True:
            try:
                page = await self._retrying("GET", read_page, _THROTTLED_LIST_RETRIES)
            except ApiError as error:
                if not (self._patient and error.status == 410 and "continue" in query):
                    raise
                # The moment of the first page is compacted away. The server offers the rest as it is now.
                query = first | {"continue": error.next_page} if error.next_page else dict(params or {})
                continue
            if not page.next_page:
                return page.resource_version
            query = first | {"continue": page.next_page}

    async def list(self, resource: Resource, **options: Any) -> list[Json]:
        items: list[Json] = []
        await self.list_each(resource, lambda raw: items.append(msgspec.json.decode(raw)), **options)
        return [*{(item["metadata"].get("namespace"), item["metadata"]["name"]): item for item in items}.values()]


def _is_passing(error: KubeError) -> bool:
    """The server says when to come back, or the connection broke after it was made."""
    if isinstance(error, ApiError):
        return error.status >= 500 and error.retry_after is not None
    dropped = isinstance(error.__cause__, aiohttp.ServerDisconnectedError | aiohttp.ClientPayloadError)
    return dropped or getattr(error.__cause__, "errno", None) == errno.ECONNRESET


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


def _new_session(proxy: URL | None) -> aiohttp.ClientSession:
    tracing = aiohttp.TraceConfig()
    tracing.on_connection_create_end.append(_check_fence)
    return new_session(proxy, trace_configs=[tracing], read_bufsize=2**18)


async def _check_fence(_session: aiohttp.ClientSession, trace: SimpleNamespace, _params: object) -> None:
    # Connecting can take longer than what was left of the Lease.
    if fence := (trace.trace_request_ctx or {}).get("fence"):
        fence()
