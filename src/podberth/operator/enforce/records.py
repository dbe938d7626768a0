"""Makes the PodMoves in the cluster equal to the moves in the ledger, and retries until they are."""

import time
from collections.abc import Callable

import structlog

from podberth.decisions.enforce.move import Move
from podberth.kube.errors import ApiError, ignoring
from podberth.kube.proofs import Scope
from podberth.kube.resources import POD_MOVES
from podberth.model.moves import PodMove
from podberth.operator.runtime.context import Context, Key
from podberth.operator.runtime.pod_moves import create_record, save_record

log = structlog.get_logger()

_UNAVAILABLE = {
    403: "podberth may not use PodMoves: apply the RBAC of this version",
    404: "the PodMove CRD is not installed: podberth crds | kubectl apply --server-side -f -",
}
_SAVE_AFTER_SECONDS = 0.5  # A quick move passes through its phases in less, and then costs one write.
_DIRECTION_SECONDS = 2.0


class Records:
    """Owns every write of a PodMove, and knows which move each one stands for."""

    def __init__(self, context: Context) -> None:
        self.problem = ""
        """Why no move can be recorded, and so none starts."""
        self.listeners: list[Callable[[], None]] = []
        """Each hears when the problem changes."""
        self.on_deletion: Callable[[Move], None] = lambda _: None
        self.on_unknown: Callable[[PodMove], None] = lambda _: None
        self._context, self._client, self._watched = context, context.client, context.pod_moves
        self._moves: dict[Key, Move] = {}
        self._unwanted: set[Key] = set()
        self._queue = context.queue("record", self._reconcile, workers=4)
        self.run = self._queue.run
        context.cache.listen(PodMove, self._on_change)

    async def load(self) -> list[PodMove]:
        await self._watched.informer.confirm(time.monotonic())
        self._note_access()
        return list(self._watched.stored.values())

    def keep(self, move: Move) -> None:
        self._moves[move.record.key] = move
        if move.record.is_open and move.record.key not in self._watched.stored:
            self.save_soon(move)

    def discard(self, record: PodMove) -> None:
        self._moves.pop(record.key, None)
        self._unwanted.add(record.key)
        self._queue.add(record.key)

    def let_go(self, record: PodMove) -> None:
        """The record stays in the cluster, and stands for no move any more."""
        self._moves.pop(record.key, None)
        self._queue.add(record.key)

    async def create(self, move: Move) -> None:
        record = move.record
        self._moves[record.key] = move  # Even if the answer is lost, the record may exist.
        try:
            await (save_record if move.request else create_record)(self._client, record)
        except ApiError as error:
            if error.status == 403:
                self._watched.informer.relist()  # An open watch outlives the rights to it.
            raise
        if move.spec.direction:
            # Once this replica's watch shows the direction, those of the others will before the replacement comes.
            await self._context.cache.until(lambda: self._shows_direction(record.key), _DIRECTION_SECONDS)

    def save_soon(self, move: Move) -> None:
        # The next leader reads back-off from how a move ended, so that is not put off.
        self._queue.add_after(move.record.key, _SAVE_AFTER_SECONDS if move.record.is_open else 0)

    async def save(self, move: Move) -> None:
        try:
            await save_record(self._client, move.record)
        except ApiError as error:
            if error.status != 404:
                raise
            if not (self.problem or self._context.settings.dry_run):
                # Its namespace may be terminating. The pod's own annotation is enough to undo its surge.
                with ignoring(400, 403, 404, 409, 422):
                    await create_record(self._client, move.record)

    def _on_change(self, old: PodMove | None, new: PodMove | None) -> None:
        self._note_access()
        if not (record := new or old):
            return
        move = self._moves.get(record.key)
        is_gone = new is None or (old is not None and old.uid != new.uid)
        if move and is_gone and (move.record.is_open or move.record.is_requested):
            self.on_deletion(move)
            self._queue.add(record.key)
        elif new and move is None and not new.is_pending:
            self._queue.add(record.key)
        elif new and move and new.status != move.status:
            self.save_soon(move)

    async def _reconcile(self, key: Key) -> None:
        if key in self._unwanted:
            if not self._context.settings.dry_run:
                with ignoring(404):
                    await self._client.request("DELETE", POD_MOVES.path(*key))
            self._unwanted.discard(key)
        elif move := self._moves.get(key):
            await self.save(move)
        elif key in self._watched.stored:
            # The watch may still be showing one that was deleted a moment ago.
            await self._watched.informer.confirm(time.monotonic(), Scope(*key))
            if key not in self._moves and key not in self._unwanted and (record := self._watched.stored.get(key)):
                self.on_unknown(record)

    def _shows_direction(self, key: Key) -> bool:
        return key in self._watched.stored and self._watched.stored[key].spec.direction is not None

    def _note_access(self) -> None:
        problem = _UNAVAILABLE.get(self._watched.informer.refused_with, "")
        if problem == self.problem:
            return
        self.problem, problems = problem, self._context.report.problems
        if problem:
            problems["moves"] = f"no pod is moved, because {problem}"
            log.warning(problems["moves"])
        else:
            del problems["moves"]
            log.info("moves are recorded again")
            for move in self._moves.values():
                self.keep(move)
        for listener in self.listeners:
            listener()
