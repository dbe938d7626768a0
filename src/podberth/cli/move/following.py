"""Asking for each pod's move by a PodMove, and following those until they have ended."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from podberth.cli.errors import CommandError
from podberth.cli.move.answer import Outcome, PodAnswer
from podberth.cli.render.terminal import notice
from podberth.decisions.enforce.holds import TAKE_UP_SECONDS
from podberth.decisions.enforce.progress import is_overdue
from podberth.kube import resources
from podberth.kube.client import METADATA_ONLY, Client
from podberth.kube.errors import ApiError, KubeError
from podberth.kube.identity import who_am_i
from podberth.model import names
from podberth.model.moves import (
    MoveRequest,
    Phase,
    PodMove,
    decode_pod_move,
    record_name,
    request_for,
)
from podberth.model.objects import Pod
from podberth.model.units import parse_duration
from podberth.model.wire import seconds

_POLL_SECONDS = 0.5
_WRITERS = 8
_SILENCE_SECONDS = 60.0  # An API server that is being upgraded is back by then.


@dataclass
class _Followed:
    pod: Pod
    answer: PodAnswer
    since: float  # When it was asked for, and later when it was seen to begin.
    has_begun: bool = False
    is_given_up: bool = False


class Requests:
    """Owns the PodMoves of one run of the command. They share a label, by which they are listed and taken back."""

    def __init__(
        self, client: Client, pods: list[Pod], request: MoveRequest, tell: Callable[[PodAnswer], None]
    ) -> None:
        self._client, self._request, self._tell = client, request, tell
        self._token, now = secrets.token_hex(4), time.monotonic()
        self._followed = [_Followed(pod, PodAnswer(pod.namespace, pod.name, pod.node), now) for pod in pods]
        namespaces = {pod.namespace for pod in pods}
        self._namespace = namespaces.pop() if len(namespaces) == 1 else ""

    @property
    def answers(self) -> list[PodAnswer]:
        return [each.answer for each in self._followed]

    @property
    def selection(self) -> str:
        """Picks them in a kubectl command."""
        return f"podmoves {f'-n {self._namespace}' if self._namespace else '-A'} -l {names.REQUEST_LABEL}={self._token}"

    async def create(self) -> None:
        """One pod that is refused does not stop the others. If all are, that is an error."""
        asker, writers = await who_am_i(self._client), asyncio.Semaphore(_WRITERS)

        async def create(each: _Followed) -> ApiError | None:
            async with writers:
                return await self._create(each, asker)

        errors = await asyncio.gather(*map(create, self._followed))
        if errors and all(errors):
            raise CommandError(_explained(next(filter(None, errors))))
        for each, error in zip(self._followed, errors, strict=True):
            if error:
                self._update(each, outcome=Outcome.STAYED, message=_explained(error))

    async def follow(self) -> None:
        answered_at = warn_at = time.monotonic()
        warn_at += TAKE_UP_SECONDS
        while waiting := [e for e in self._followed if e.answer.outcome == Outcome.OPEN and not e.is_given_up]:
            try:
                records = await self._list()
                for each in waiting:
                    await self._note(each, records.get((each.pod.namespace, each.answer.pod_move)))
                answered_at = time.monotonic()
            except KubeError as error:
                if time.monotonic() > answered_at + _SILENCE_SECONDS or getattr(error, "status", 0) == 403:
                    raise CommandError(f"the moves go on, but cannot be followed: {error}") from error
            if time.monotonic() > warn_at and not any(e.has_begun or e.answer.message for e in self._followed):
                notice("warning: no operator has taken up the request yet: see `podberth status`")
                warn_at = float("inf")
            if any(each.answer.outcome == Outcome.OPEN for each in waiting):
                await asyncio.sleep(_POLL_SECONDS)

    async def _create(self, each: _Followed, asker: str) -> ApiError | None:
        pod, kind = each.pod, resources.POD_MOVES
        record = request_for(pod, self._request, record_name(pod, self._token), asker, 0)
        metadata = {"name": record.name, "labels": {names.REQUEST_LABEL: self._token}}
        body = {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata}
        try:
            await self._client.create(kind, pod.namespace, {**body, "spec": record.spec, "status": record.status})
        except ApiError as error:
            return error
        each.since = time.monotonic()
        self._update(each, pod_move=record.name, phase=Phase.PENDING)
        return None

    async def _list(self) -> dict[tuple[str, str], PodMove]:
        records: dict[tuple[str, str], PodMove] = {}

        def take(raw: msgspec.Raw) -> None:
            with suppress(ValueError):
                record = decode_pod_move(raw)
                records[record.key] = record

        params = {"labelSelector": f"{names.REQUEST_LABEL}={self._token}"}
        await self._client.list_each(resources.POD_MOVES, take, namespace=self._namespace, params=params)
        return records

    async def _note(self, each: _Followed, record: PodMove | None) -> None:
        if record is None:
            outcome = Outcome.STAYED if await self._is_there(each.pod) else Outcome.GONE
            self._update(each, outcome=outcome, message="its PodMove was deleted")
            return
        status, outcome, message = record.status, await self._outcome(each.pod, record), record.status.message
        if record.spec.method and not each.has_begun:
            each.has_begun, each.since = True, time.monotonic()
        # By this machine's own clock, which may differ from the cluster's.
        waited = time.monotonic() - each.since
        if record.is_pending and waited > parse_duration(self._request.timeout) + TAKE_UP_SECONDS:
            outcome, message = Outcome.STAYED, message or "no operator took up the request in time"
        elif record.spec.method and is_overdue(seconds(record.spec.deadline) - seconds(record.spec.started_at), waited):
            each.is_given_up = True
        news = {"to": status.to, "replacement": status.replacement, "method": record.spec.method or ""}
        self._update(each, outcome=outcome, phase=status.phase, message=message, **news)

    async def _outcome(self, pod: Pod, record: PodMove) -> Outcome:
        if record.is_open:
            return Outcome.OPEN
        if record.status.phase == Phase.SUCCEEDED:
            return Outcome.MOVED
        if await self._is_there(pod):
            return Outcome.STAYED
        return Outcome.FAILED if record.spec.method and record.status.phase == Phase.FAILED else Outcome.GONE

    async def _is_there(self, pod: Pod) -> bool:
        body = await self._client.get(resources.PODS, pod.namespace, pod.name, accept=METADATA_ONLY)
        return bool(body and body["metadata"]["uid"] == pod.uid and not body["metadata"].get("deletionTimestamp"))

    def _update(self, each: _Followed, **news: object) -> None:
        if (answer := replace(each.answer, **news)) != each.answer:
            each.answer = answer
            self._tell(answer)


def _explained(error: ApiError) -> str:
    if error.status == 404:
        return "podberth is not installed: the cluster has no PodMoves"
    if error.status == 422 and "status.phase" in error.message:
        return "the cluster's podberth is too old to take requests: upgrade it and its CRDs"
    if error.status == 403 and "cannot create resource" in error.message:
        return f"{error}; the role edit has that right, and so has the ClusterRole podberth-move"
    return str(error)
