"""The evictions under way and just past: what pacing, promised room and loop back-off are decided from."""

from dataclasses import dataclass
from typing import TypeVar

from podberth.decisions.enforce.siblings import Siblings
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster

K = TypeVar("K")

FIRST_BACKOFF_SECONDS = 30.0
MAX_BACKOFF_SECONDS = 1800.0
_PROMPT_SECONDS = 30.0  # A controller that wants a replacement, and can make one, has done so by then.
_PROMISE_SECONDS = 300.0
# A workload that was scaled down looks just like one whose new pods are refused, by a quota say. Moving on
# would drain the second kind pod by pod, so it takes long.
_NO_REPLACEMENT_SECONDS = 1800.0
_SHORT_LIFE_SECONDS = 60.0
_MEMORY_SECONDS = 3600.0
_FREE_STRIKES = 1
_FREE_GENERATIONS = 2


@dataclass(eq=False)
class Move:
    """An eviction whose replacement is not Ready yet."""

    pod: Pod
    workload: str
    promise: Pod | None
    generation: int
    strikes: int  # The workload's, when it began.
    patience: float  # How long a replacement is waited for.
    gone_at: float | None = None
    replacement: str = ""
    overdue: bool = False


@dataclass
class _Replacement:
    workload: str
    generation: int  # How many evictions in a row, each of a short-lived pod, led to this one.
    strikes: int  # The workload's, should this one arrive in breach.
    arrived_at: float | None = None
    broke: bool = False


@dataclass
class _Record:
    evicted_at: float
    strikes: int = 0  # Rounds in a row in which a replacement arrived in breach.


class Ledger:
    def __init__(self, cluster: Cluster, *, watched: bool = False) -> None:
        """`watched` promises a call of `observe` for every change to a pod."""
        self.leaving: dict[str, Move] = {}
        """By uid: pods whose eviction is about to be asked for, or has been, until they are gone."""
        self.siblings = Siblings(cluster, watched=watched)
        self._cluster = cluster
        self._open: dict[str, Move] = {}  # By the uid of the evicted pod, like the inner dicts below.
        self._by_workload: dict[str, dict[str, Move]] = {}
        self._vacancies: dict[tuple[str, str], dict[str, Move]] = {}
        self._by_replacement: dict[str, Move] = {}
        self._replacements: dict[str, _Replacement] = {}
        self._records: dict[str, _Record] = {}

    def begin(self, pod: Pod, promise: Pod | None, *, tentative: bool = False) -> None:
        """A `tentative` move takes its workload's turn and its room, but expects no replacement. Abort it."""
        self.abort(pod)
        top, controller = self._cluster.owners.workload(pod), pod.traits.controller
        workload = top.uid if top else ""
        earlier, record = self._replacements.get(pod.uid), self._records.get(workload)
        patience = _PROMPT_SECONDS if controller and controller.is_a("batch", "Job") else _NO_REPLACEMENT_SECONDS
        move = self.leaving[pod.uid] = Move(
            pod, workload, promise, earlier.generation if earlier else 0, record.strikes if record else 0, patience
        )
        if controller is None:
            return
        self._open[pod.uid] = self._by_workload.setdefault(workload, {})[pod.uid] = move
        if not tentative:
            self._vacancies.setdefault(_post(pod), {})[pod.uid] = move
        if promise:
            self._cluster.promise(promise)

    def confirm(self, pod: Pod, now: float) -> None:
        if workload := self._cluster.owners.workload(pod):
            self._records.setdefault(workload.uid, _Record(now)).evicted_at = now

    def abort(self, pod: Pod) -> None:
        """podberth did not evict it after all, even if it has gone meanwhile."""
        self.leaving.pop(pod.uid, None)
        if move := self._open.get(pod.uid):
            self._replacements.pop(move.replacement, None)
            self._close(move)

    def close(self) -> None:
        """Take back all promises, which would outlive the ledger in the index."""
        for move in list(self._open.values()):
            self._close(move)

    def move_in(self, workload: str, before: Pod | None = None) -> Move | None:
        """A move under way in this workload; if a pod is given, one that it must wait for."""
        moves = self._by_workload.get(workload, {}).values()
        return next((move for move in moves if not (before and _rolled_past(move, before))), None)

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
        self.siblings.observe(old, new)
        same = old is not None and new is not None and old.uid == new.uid
        if old and not same:
            self._replacements.pop(old.uid, None)
            if move := self.leaving.pop(old.uid, None):
                move.gone_at = now
            self._reopen(old, now)
        if new is None or not self._open:
            return
        if not same and (vacancies := self._vacancies.get(_post(new))):
            self._fill(next(iter(vacancies.values())), new)
        if new.terminating or new.finished:
            self._reopen(new, now)
        elif new.node and (move := self._by_replacement.get(new.uid)):
            self._withdraw(move)
            if new.ready:
                self._close(move)

    def checked(self, pod: Pod, in_breach: bool, now: float) -> None:
        """Learn how a bound pod fares, in case it is a replacement."""
        replacement = self._replacements.get(pod.uid)
        if replacement is None or pod.terminating or pod.finished:
            return
        if replacement.arrived_at is None:
            replacement.arrived_at = now
            record = self._records.setdefault(replacement.workload, _Record(now))
            record.strikes = max(record.strikes, replacement.strikes) if in_breach else 0
        if in_breach and not replacement.broke:
            if now - replacement.arrived_at > _SHORT_LIFE_SECONDS:
                replacement.generation = 0
            if move := self._by_replacement.get(pod.uid):
                self._close(move)  # Or it would wait for itself. Until it is Ready it still holds its siblings back.
        replacement.broke = in_breach

    def expire(self, now: float) -> bool:
        """Give up on what will not happen. Returns whether that frees a workload or some room."""
        for workload in [uid for uid, record in self._records.items() if now - record.evicted_at > _MEMORY_SECONDS]:
            del self._records[workload]
        freed = False
        for move in list(self._open.values()):
            waited = 0.0 if move.gone_at is None else now - move.gone_at
            if waited > (_PROMISE_SECONDS if move.replacement else move.patience):
                self._close(move)  # A replacement that is still not Ready goes on blocking its workload by itself.
                freed = True
            elif waited > _PROMPT_SECONDS and not (move.replacement or move.overdue):
                self._withdraw(move)
                move.overdue = freed = True
        return freed

    def _fill(self, move: Move, pod: Pod) -> None:
        _take_out(self._vacancies, _post(move.pod), move)
        move.replacement, move.overdue = pod.uid, False
        self._by_replacement[pod.uid] = move
        self._replacements[pod.uid] = _Replacement(move.workload, move.generation + 1, move.strikes + 1)

    def _reopen(self, pod: Pod, now: float) -> None:
        """A replacement ended before it was Ready. Its controller makes another at once, or wants none."""
        if move := self._by_replacement.pop(pod.uid, None):
            move.replacement, move.gone_at, move.patience = "", now, _PROMPT_SECONDS
            if pod.uid in self.leaving:
                self._close(move)  # Its own move takes over.
            else:
                self._vacancies.setdefault(_post(move.pod), {})[move.pod.uid] = move

    def _withdraw(self, move: Move) -> None:
        if move.promise:
            self._cluster.withdraw(move.promise)
            move.promise = None

    def _close(self, move: Move) -> None:
        self._withdraw(move)
        del self._open[move.pod.uid]
        self._by_replacement.pop(move.replacement, None)
        _take_out(self._by_workload, move.workload, move)
        _take_out(self._vacancies, _post(move.pod), move)


def _post(pod: Pod) -> tuple[str, str]:
    """What a pod has in common with its replacement: the controller and, in a StatefulSet, the name."""
    controller = pod.traits.controller
    if controller is None:
        return "", ""
    return controller.uid, pod.name if controller.is_a("apps", "StatefulSet") else ""


def _rolled_past(move: Move, pod: Pod) -> bool:
    """A ReplicaSet that is being rolled away makes no replacement, and must not hold up its successor."""
    controller = move.pod.traits.controller
    return bool(move.overdue and controller and controller.kind == "ReplicaSet" and controller != pod.traits.controller)


def _take_out(groups: dict[K, dict[str, Move]], key: K, move: Move) -> None:
    if groups.get(key, {}).pop(move.pod.uid, None) and not groups[key]:
        del groups[key]
