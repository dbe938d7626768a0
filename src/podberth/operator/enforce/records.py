"""Keeping PodMoves in the cluster. Only the leader writes them, so it lists them once."""

from collections.abc import Callable
from contextlib import suppress

import msgspec
import structlog

from podberth.decisions.enforce.moves import Move
from podberth.kube.client import METADATA_ONLY
from podberth.kube.errors import ApiError
from podberth.kube.resources import POD_MOVES
from podberth.model.moves import Method, PodMove, decode_pod_move
from podberth.operator.runtime.context import Context

log = structlog.get_logger()

_UNAVAILABLE = {
    403: "podberth may not use PodMoves: apply the RBAC of this version",
    404: "the PodMove CRD is not installed: podberth crds | kubectl apply --server-side -f -",
}
_SAVE_AFTER_SECONDS = 0.5  # A quick move passes through its phases in less, and then costs one write.


class Records:
    def __init__(self, context: Context, on_availability: Callable[[], None]) -> None:
        self.problem = ""
        """Why moves are remembered in memory alone. No surge starts then."""
        self._client, self._report, self._on_availability = context.client, context.report, on_availability
        self._saves = context.queue("record", self.save, workers=4)
        self.run = self._saves.run

    async def load(self) -> list[PodMove]:
        records: list[PodMove] = []

        def take(raw: msgspec.Raw) -> None:
            try:
                records.append(decode_pod_move(raw))
            except ValueError as error:
                log.warning("a PodMove cannot be read", error=str(error))

        try:
            await self._client.list_each(POD_MOVES, take, paged=True)
        except ApiError as error:
            if error.status not in _UNAVAILABLE:
                raise
            self._set_problem(_UNAVAILABLE[error.status])
        else:
            self._set_problem("")
        return records

    async def create(self, move: Move) -> str:
        """Returns why the move cannot be recorded, if that will not pass by itself."""
        if self.problem:
            return self.problem
        record = move.record
        body = {"apiVersion": POD_MOVES.api_version, "kind": POD_MOVES.kind, "metadata": {"name": record.name}}
        body |= {"spec": record.spec, "status": record.status}  # type: ignore[dict-item]
        try:
            await self._client.create(POD_MOVES, record.namespace, body, accept=METADATA_ONLY)
        except ApiError as error:
            if error.status not in (400, 403, 404, 422):
                raise
            await self.load()  # This tells whether all PodMoves are refused, or only this one.
            return self.problem or f"its PodMove is refused: {error}"
        move.stored = True
        return ""

    def save_soon(self, move: Move) -> None:
        if move.stored:
            # The next leader reads back-off from how a move ended, so that is not put off.
            self._saves.add_after(move, _SAVE_AFTER_SECONDS if move.record.is_open else 0)

    async def save(self, move: Move) -> None:
        record = move.record
        patch = [{"op": "replace", "path": "/status", "value": record.status}]
        try:
            if move.stored:
                await self._client.patch(POD_MOVES, record.namespace, record.name, patch)
        except ApiError as error:
            if error.status != 404:
                raise
            # Deleting an eviction's record ends the wait for its replacement, but a surge cannot be left half done.
            if move.spec.method == Method.SURGE and await self.create(move):
                move.stored = False

    async def was_deleted(self, move: Move) -> bool:
        record = move.record
        return move.stored and not await self._client.get(
            POD_MOVES, record.namespace, record.name, accept=METADATA_ONLY
        )

    async def delete(self, move: Move) -> None:
        if move.stored:
            with suppress(ApiError):  # The next leader finds what is left.
                await self._client.request("DELETE", POD_MOVES.path(move.record.namespace, move.record.name))
            move.stored = False

    def _set_problem(self, problem: str) -> None:
        if problem == self.problem:
            return
        self.problem = problem
        if problem:
            self._report.problems["moves"] = f"pods are evicted first and no move is recorded, because {problem}"
            log.warning(self._report.problems["moves"])
        else:
            del self._report.problems["moves"]
            log.info("moves are recorded again")
        self._on_availability()
