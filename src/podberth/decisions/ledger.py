"""The evictions under way and just past: what pacing, promised room and loop back-off are decided from."""

from dataclasses import dataclass

from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster

FIRST_BACKOFF_SECONDS = 30.0
MAX_BACKOFF_SECONDS = 1800.0
_NO_REPLACEMENT_SECONDS = 30.0  # None is coming: the workload was scaled down or rolled.
_PROMISE_SECONDS = 300.0
_SHORT_LIFE_SECONDS = 60.0
_MEMORY_SECONDS = 3600.0
_FREE_STRIKES = 1
_FREE_GENERATIONS = 2


@dataclass
class Move:
    """An eviction whose replacement is not Ready yet."""

    pod: Pod
    workload: str
    promise: Pod | None
    generation: int
    gone_at: float | None = None
    replacement: str = ""


@dataclass
class _Replacement:
    workload: str
    generation: int  # How many evictions in a row, each of a short-lived pod, led to this one.
    arrived_at: float | None = None
    broke: bool = False


@dataclass
class _Record:
    evicted_at: float = 0.0
    strikes: int = 0  # Rounds in a row in which a replacement arrived in breach.
    struck_at: float = -1.0


class Ledger:
    def __init__(self, cluster: Cluster) -> None:
        self.leaving: dict[str, Move] = {}
        """By uid: pods whose eviction has been asked for, until they are gone."""
        self._cluster = cluster
        self._by_workload: dict[str, list[Move]] = {}
        self._by_controller: dict[str, list[Move]] = {}
        self._replacements: dict[str, _Replacement] = {}
        self._records: dict[str, _Record] = {}

    def begin(self, pod: Pod, promise: Pod | None) -> None:
        workload = self._cluster.owners.workload(pod)
        earlier = self._replacements.get(pod.uid)
        move = Move(pod, workload.uid if workload else "", promise, earlier.generation if earlier else 0)
        self.leaving[pod.uid] = move
        if pod.traits.controller:
            self._by_workload.setdefault(move.workload, []).append(move)
            self._by_controller.setdefault(pod.traits.controller.uid, []).append(move)
        if promise:
            self._cluster.promise(promise)

    def confirm(self, pod: Pod, now: float) -> None:
        if workload := self._cluster.owners.workload(pod):
            self._records.setdefault(workload.uid, _Record()).evicted_at = now

    def abort(self, pod: Pod) -> None:
        if move := self.leaving.pop(pod.uid, None):
            self._close(move)

    def close(self) -> None:
        """Take back all promises, which would outlive the ledger in the index."""
        for move in [move for moves in self._by_workload.values() for move in moves]:
            self._close(move)

    def move_in(self, workload: str) -> Move | None:
        return next(iter(self._by_workload.get(workload, ())), None)

    def backed_off_until(self, pod: Pod, workload: str) -> float:
        record, replacement = self._records.get(workload), self._replacements.get(pod.uid)
        if record is None:
            return 0.0
        level = max(record.strikes - _FREE_STRIKES, (replacement.generation if replacement else 0) - _FREE_GENERATIONS)
        if level <= 0:
            return 0.0
        return record.evicted_at + min(FIRST_BACKOFF_SECONDS * 2.0 ** min(level - 1, 10), MAX_BACKOFF_SECONDS)

    def observe(self, old: Pod | None, new: Pod | None, now: float) -> None:
        """Follow a change to a pod."""
        same = old is not None and new is not None and old.uid == new.uid
        if old and not same:
            self._replacements.pop(old.uid, None)
            if move := self.leaving.pop(old.uid, None):
                move.gone_at = now
            if move := self._awaiting(old, old.uid):
                self._close(move)
        if new is None:
            return
        if not same and (move := self._awaiting(new, "")):
            move.replacement = new.uid
            self._replacements[new.uid] = _Replacement(move.workload, move.generation + 1)
        if (new.node or new.finished) and (move := self._awaiting(new, new.uid)):
            self._withdraw(move)
            if new.ready or new.finished:
                self._close(move)

    def checked(self, pod: Pod, in_breach: bool, now: float) -> None:
        """Learn how a bound pod fares, in case it is a replacement."""
        replacement = self._replacements.get(pod.uid)
        if replacement is None or replacement.broke:
            return
        if replacement.arrived_at is None:
            replacement.arrived_at = now
            record = self._records.setdefault(replacement.workload, _Record(evicted_at=now))
            if not in_breach:
                record.strikes = 0
            elif record.struck_at < record.evicted_at:
                record.strikes, record.struck_at = record.strikes + 1, now
        if in_breach:
            replacement.broke = True
            if now - replacement.arrived_at > _SHORT_LIFE_SECONDS:
                replacement.generation = 0
            if move := self._awaiting(pod, pod.uid):
                self._close(move)

    def expire(self, now: float) -> bool:
        """Give up on what will not happen. Returns whether that frees a workload or some room."""
        for workload in [uid for uid, record in self._records.items() if now - record.evicted_at > _MEMORY_SECONDS]:
            del self._records[workload]
        overdue = [
            move
            for moves in self._by_workload.values()
            for move in moves
            if move.gone_at is not None
            and now - move.gone_at > (_PROMISE_SECONDS if move.replacement else _NO_REPLACEMENT_SECONDS)
        ]
        for move in overdue:
            self._close(move)  # A replacement that is still not Ready goes on blocking its workload by itself.
        return bool(overdue)

    def _awaiting(self, pod: Pod, replacement: str) -> Move | None:
        moves = self._by_controller.get(pod.traits.controller.uid, ()) if pod.traits.controller else ()
        return next((move for move in moves if move.replacement == replacement), None)

    def _withdraw(self, move: Move) -> None:
        if move.promise:
            self._cluster.withdraw(move.promise)
            move.promise = None

    def _close(self, move: Move) -> None:
        self._withdraw(move)
        controller = move.pod.traits.controller
        for groups, key in (
            (self._by_workload, move.workload),
            (self._by_controller, controller.uid if controller else ""),
        ):
            groups[key] = [other for other in groups.get(key, ()) if other is not move]
            if not groups[key]:
                del groups[key]
