"""The two HTTP servers: the webhook over TLS, and health and metrics in the clear."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial

import msgspec
import prometheus_client
import structlog
from aiohttp import web

from podberth.errors import PodberthError
from podberth.kube.client import Json
from podberth.model.wire import Wire
from podberth.operator.runtime import metrics
from podberth.operator.runtime.settings import Address
from podberth.operator.webhook.admission import Admission
from podberth.operator.webhook.admission_request import Request
from podberth.operator.webhook.admit_evictions import EvictionAdmission
from podberth.operator.webhook.configuration import EVICTION_PATH, PROBE_PATH
from podberth.operator.webhook.secret_path import SecretPaths

log = structlog.get_logger()

MAX_REQUEST_BYTES = 8 * 2**20  # An update carries two objects, of up to 3 MiB each.
_LARGE_REQUEST_BYTES = 128 * 1024
_DRAIN_SECONDS = 5.0
_COUNTED_KINDS = ("Pod", "DaemonSet")


class _Review(Wire):
    request: Request


_decode_review = msgspec.json.Decoder(_Review).decode


class WebhookServer:
    """Owns the count of requests being received, and the lock by which large ones take turns."""

    def __init__(self, admission: Admission, evictions: EvictionAdmission, paths: SecretPaths) -> None:
        self.draining = False
        self._receiving = 0
        self._turn = asyncio.Lock()
        self._admission, self._evictions, self._paths = admission, evictions, paths

    def application(self) -> web.Application:
        application = web.Application(client_max_size=MAX_REQUEST_BYTES)
        application.router.add_post("/{path:.*}", self._handle)
        return application

    async def finish_receiving(self) -> None:
        """Once it shuts down, aiohttp finishes handlers but reads no more, which would cut off a request's body."""
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self._receiving and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    async def _receive(self, http: web.Request) -> bytes:
        self._receiving += 1
        try:
            return await http.read()
        finally:
            self._receiving -= 1

    async def _handle(self, http: web.Request) -> web.Response:
        """Large requests take turns. So they neither add up in memory nor keep the ordinary ones waiting."""
        if not self._paths.accepts(http.path):
            metrics.ADMISSIONS.labels("other", "invalid").inc()
            raise web.HTTPNotFound
        if (http.content_length or 0) <= _LARGE_REQUEST_BYTES or PROBE_PATH in http.path:
            return await self._answer(http)
        async with self._turn:
            started = time.perf_counter()
            response = await self._answer(http)
            # The rest of the process gets as much time as this request took.
            await asyncio.sleep(min(time.perf_counter() - started, 1))
            return response

    async def _answer(self, http: web.Request) -> web.Response:
        started = time.perf_counter()
        try:
            request = _decode_review(await self._receive(http)).request
        except web.HTTPRequestEntityTooLarge:
            return _refusal(413, f"the request is larger than the limit of {MAX_REQUEST_BYTES} bytes")
        except (ValueError, RecursionError, OSError, web.RequestPayloadError) as error:
            return _refusal(400, f"the request is not an AdmissionReview: {error}")
        answer: Json = {"uid": request.uid, "allowed": True}
        if PROBE_PATH in http.path:
            # Whoever may write a policy's status sees this, so it leaves out the secret.
            answer["warnings"] = [f"podberth answered at {http.path[http.path.index(PROBE_PATH) :]}"]
        elif http.path.endswith(EVICTION_PATH):
            await self._admit_eviction(request, answer)
        else:
            kind = request.kind.kind if request.kind.kind in _COUNTED_KINDS else "other"
            metrics.ADMISSIONS.labels(kind, await self._admit(request, answer)).inc()
            metrics.ADMISSION_SECONDS.observe(time.perf_counter() - started)
        review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": answer}
        response = web.Response(body=msgspec.json.encode(review), content_type="application/json")
        if self.draining or not self._admission.synced:
            response.force_close()  # The API server's next connection then goes to another replica.
        return response

    async def _admit(self, request: Request, answer: Json) -> str:
        try:
            operations = await self._admission.operations(request)
        except Exception as error:  # Whatever went wrong, it is no reason to refuse a pod.
            unexpected = not isinstance(error, ValueError | RecursionError)
            log.error("admitting unchanged", kind=request.kind.kind, error=str(error), exc_info=unexpected)
            answer["warnings"] = [f"podberth left this {request.kind.kind} unchanged: {error}"[:250]]
            return "error"
        if not operations:
            return "unchanged"
        answer |= _patch(operations)
        return "changed"

    async def _admit_eviction(self, request: Request, answer: Json) -> None:
        try:
            verdict = await self._evictions.verdict(request)
        except Exception:  # Whatever went wrong, it is no reason to hold up a drain.
            log.exception("letting an eviction pass", pod=f"{request.namespace}/{request.name}")
            metrics.DRAIN_REQUESTS.labels("unavailable").inc()
            return
        if verdict.refusal:
            # Every drainer retries on a 429, and most give up on any other code.
            answer |= {
                "allowed": False,
                "status": {"code": 429, "reason": "TooManyRequests", "message": verdict.refusal},
            }
        if verdict.warning:
            answer["warnings"] = [" ".join(verdict.warning.split())[:250]]
        if verdict.operations:
            answer |= _patch(verdict.operations)


def _patch(operations: Sequence[Json]) -> Json:
    return {"patchType": "JSONPatch", "patch": msgspec.json.encode(operations)}  # Bytes encode as base64.


def _refusal(status: int, message: str) -> web.Response:
    metrics.ADMISSIONS.labels("other", "invalid").inc()
    log.warning("bad admission request", error=message)
    return web.Response(status=status, text=message + "\n")


def health_application(unhealthy: Callable[[], str], unready: Callable[[], str]) -> web.Application:
    """Each function returns what is wrong, or nothing."""

    async def check(find_problem: Callable[[], str], _: web.Request) -> web.Response:
        problem = find_problem()
        return web.Response(status=503 if problem else 200, text=(problem or "ok") + "\n")

    async def scrape(_: web.Request) -> web.Response:
        headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=prometheus_client.generate_latest(), headers=headers)

    application = web.Application()
    application.router.add_get("/healthz", partial(check, unhealthy))
    application.router.add_get("/readyz", partial(check, unready))
    application.router.add_get("/metrics", scrape)
    return application


@asynccontextmanager
async def serving(
    application: web.Application, address: Address, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    """Requests under way are finished before this ends."""
    host, port = address
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=_DRAIN_SECONDS, auto_decompress=False)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host or None, port, ssl_context=tls, backlog=1024).start()
        except OSError as error:
            raise PodberthError(f"cannot listen on {host}:{port}: {error.strerror or error}") from error
        yield
    finally:
        await runner.cleanup()
