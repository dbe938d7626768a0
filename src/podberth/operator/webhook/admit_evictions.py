"""Answering others' evictions. To hold one is to refuse it with a 429 and leave a Pending PodMove for the leader."""

import asyncio
import time
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

import structlog
from msgspec import field
from msgspec.structs import replace

from podberth.decisions.enforce.decision import Hold
from podberth.decisions.enforce.evictions import (
    Answer,
    Eviction,
    answer_eviction,
    describe_hold,
    is_covered,
    would_be_held,
)
from podberth.decisions.enforce.requests import fail_request
from podberth.decisions.matching import match_policies
from podberth.kube.client import Client, Json
from podberth.kube.errors import ApiError, KubeError
from podberth.kube.events import EventRecorder
from podberth.kube.lease import Elector
from podberth.model import names
from podberth.model.moves import PodMove
from podberth.model.objects import Pod
from podberth.model.wire import Wire, decode
from podberth.model.workloads import is_handed_over, kind_of
from podberth.operator.runtime import metrics
from podberth.operator.runtime.cache import Cache
from podberth.operator.runtime.context import subjects_of
from podberth.operator.runtime.owners import Owners
from podberth.operator.runtime.patches import map_operations
from podberth.operator.runtime.pod_moves import create_record
from podberth.operator.webhook.admission_request import Request

log = structlog.get_logger()
T = TypeVar("T")

_REQUEST_SECONDS = 2.0  # Twice, of the webhook's five.
_SEE_OWN_WRITE_SECONDS = 0.25
_OWNER_MAX_AGE_SECONDS = 5.0


class _Preconditions(Wire):
    uid: str | None = None
    resource_version: str | None = None


class _Options(Wire):
    dry_run: tuple[str, ...] = ()
    grace_period_seconds: int | None = None
    propagation_policy: str = "Background"
    preconditions: _Preconditions = field(default_factory=_Preconditions)


class _Metadata(Wire):
    name: str = ""
    labels: dict[str, str] | None = None


class _Eviction(Wire):
    metadata: _Metadata = field(default_factory=_Metadata)
    delete_options: _Options = field(default_factory=_Options)

    def would_remove(self, pod: Pod) -> bool:
        """The API server checks these only after admission, and podberth must not carry out what it would reject."""
        options = self.delete_options
        is_valid = options.propagation_policy in ("Background", "Foreground", "Orphan")
        return is_valid and self.metadata.name == pod.name and options.preconditions.uid in (None, pod.uid)


class Verdict(NamedTuple):
    refusal: str = ""
    warning: str = ""
    operations: tuple[Json, ...] = ()


class _Recent(Generic[T]):
    """Owns values that are forgotten after a fixed time."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._entries: dict[str, tuple[float, T]] = {}

    def get(self, key: str) -> T | None:
        until, value = self._entries.get(key, (0.0, None))
        return value if time.monotonic() < until else None

    def discard(self, key: str) -> None:
        self._entries.pop(key, None)

    def put(self, key: str, value: T) -> None:
        self.discard(key)
        while self._entries and self.get(oldest := next(iter(self._entries))) is None:
            del self._entries[oldest]
        self._entries[key] = time.monotonic() + self._seconds, value


class EvictionAdmission:
    """Owns what this replica has answered lately, so that an asker who retries in a tight loop costs little."""

    def __init__(
        self, client: Client, cache: Cache, owners: Owners, elector: Elector, events: EventRecorder, stopped: str
    ) -> None:
        """`stopped` says why the operator moves no pod at all, if that is so."""
        self._stopped = stopped
        self._client, self._cache, self._cluster = client, cache, cache.cluster
        self._owners, self._elector, self._events = owners, elector, events
        self._created = _Recent[PodMove](60)  # By the uid of the pod. It stands in until the watch shows it.
        self._passed = _Recent[Answer](1)  # By the uid and version of the pod.
        self._told = _Recent[str](60)

    async def verdict(self, request: Request) -> Verdict:
        if not self._cache.synced or self._elector.dismissed.is_set():
            return _unavailable("")
        body = decode(request.object, _Eviction)
        options, pod = body.delete_options, self._cluster.pods.get(request.namespace, request.name)
        # The label spares an eviction that has its answer the further webhooks, which are there for a failed call.
        passed = tuple(map_operations("/metadata/labels", body.metadata.labels, {names.PASSED_LABEL: "true"}))
        if not (pod and body.would_remove(pod) and is_covered(pod, self._cluster)):
            metrics.DRAIN_REQUESTS.labels("unmatched").inc()
            return Verdict(operations=passed)
        # `kubectl drain --dry-run=server` says so only in the Eviction itself.
        is_dry_run = request.dry_run or bool(options.dry_run)
        if options.preconditions.resource_version is not None:
            answer = Answer(why="its eviction demands a resourceVersion, which a surge would change")
        else:
            answer = await self._answer(Eviction(pod, request.user_info.username, options.grace_period_seconds))
        if answer.held and is_dry_run:
            return Verdict(warning=f"podberth: {pod} would leave when its replacement is Ready", operations=passed)
        if answer.held and (why := self._obstacle(pod, answer) or (answer.is_new and await self._record(answer.held))):
            return _unavailable(self._tell(pod, Answer(why=why), warning=True))
        if answer.held:
            metrics.DRAIN_REQUESTS.labels("held").inc()
            return Verdict(refusal=f"podberth: {describe_hold(answer.held)}")
        metrics.DRAIN_REQUESTS.labels("passed" if answer.why else "unmatched").inc()
        return Verdict(warning=answer.why and self._tell(pod, answer, quietly=is_dry_run), operations=passed)

    async def _answer(self, eviction: Eviction) -> Answer:
        pod, cluster = eviction.pod, self._cluster
        if known := self._passed.get(key := f"{pod.uid}/{pod.version}"):
            return known
        may_surge = kind_of(pod.shared.controller).is_go_between or match_policies(pod, cluster).undecided
        if may_surge and not cluster.moves.open_eviction(pod):
            with suppress(TimeoutError):
                async with asyncio.timeout(_REQUEST_SECONDS):
                    await self._owners.read_in_full(pod.namespace, pod.shared.owners, _OWNER_MAX_AGE_SECONDS)
        answer = answer_eviction(eviction, self._last_eviction(pod), cluster, time.time())
        if answer.held and self._stopped:
            answer = would_be_held(self._stopped)
        if not answer.held:
            self._passed.put(key, answer)
        return answer

    def _last_eviction(self, pod: Pod) -> PodMove | None:
        moves, own = self._cluster.moves, self._created.get(pod.uid)
        if own and own.key not in moves.by_key and not moves.open_eviction(pod):
            return own
        self._created.discard(pod.uid)
        return moves.last_eviction(pod)

    def _obstacle(self, pod: Pod, answer: Answer) -> str:
        """A replacement that is starting loses nothing by the wait for a new leader. One that is not yet would."""
        if not (self._elector.expects_leader if is_handed_over(pod) else self._elector.has_leader):
            return "no leader is working"
        return "podberth's watches are down" if answer.is_new and not self._cache.live else ""

    async def _record(self, record: PodMove) -> str:
        """Returns what went wrong. With no answer the hold stands, and ends soon unless a leader takes it up."""
        self._created.put(record.spec.pod_uid, record)
        try:
            async with asyncio.timeout(_REQUEST_SECONDS):
                await create_record(self._client, record)
        except (KubeError, TimeoutError) as error:
            if isinstance(error, ApiError) and (error.status != 409 or error.from_webhook):
                why = f"its PodMove is refused: {error}"
                failed = replace(record, status=fail_request(why, time.time(), mended=False))
                self._created.put(record.spec.pod_uid, failed)
                return why
        log.info("holding an eviction", pod=f"{record.namespace}/{record.spec.pod}", by=record.spec.requested_by)
        if await self._cache.until(lambda: record.key in self._cluster.moves.by_key, _SEE_OWN_WRITE_SECONDS):
            self._created.discard(record.spec.pod_uid)
        return ""

    def _tell(self, pod: Pod, answer: Answer, *, warning: bool = False, quietly: bool = False) -> str:
        message = f"{pod} does not wait for a replacement: {answer.why}"
        if not quietly and self._told.get(pod.uid) != answer.why:
            self._told.put(pod.uid, answer.why)
            reason = Hold.DRY_RUN if answer.is_dry_run else "EvictionPassed"
            for subject in subjects_of(pod, self._cluster.owners.workload(pod)):
                self._events.record(subject, reason, f"{message}.", warning=warning)
        return f"podberth: {message}"


def _unavailable(warning: str) -> Verdict:
    """With no label, so that the further webhooks ask again. They may reach a replica that is better off."""
    metrics.DRAIN_REQUESTS.labels("unavailable").inc()
    return Verdict(warning=warning)
