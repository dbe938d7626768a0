"""The moves that are cleared, under way or just past. Two moves that are each safe alone must be safe together."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from podberth.decisions.enforce.history import History
from podberth.decisions.enforce.move import Move
from podberth.decisions.enforce.neighbours import counts_extra_pods
from podberth.decisions.enforce.pairing import follow_newcomer, newcomers_on_record
from podberth.decisions.enforce.replacement import surge_slots
from podberth.decisions.enforce.siblings import Siblings
from podberth.decisions.enforce.waves import Wave, next_wave
from podberth.model.moves import Method, Phase, PodMove
from podberth.model.objects import Pod
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster


class Ledger:
    """Owns what each move has taken: a slot of its workload, and its replacement's room, quota and place in a spread.

    Room and spread are counted through `Cluster.reserved`. Its user must call `observe` for every change to a pod.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.siblings = Siblings(cluster)
        self._cluster = cluster
        self._by_workload: dict[str, list[Move]] = {}  # Open and finished, the oldest first.
        self._keys: set[tuple[str, str]] = set()  # Of their records.
        self._open: dict[str, dict[str, Move]] = {}  # By namespace, and then by the uid of the old pod.
        self._open_by_uid: dict[str, dict[Move, int]] = {}  # By its pod, controller and workload, with its turn.
        self._turns = itertools.count()

    def __iter__(self) -> Iterator[Move]:
        return (move for moves in self._by_workload.values() for move in moves)

    def open(self, namespace: str | None = None) -> list[Move]:
        groups = self._open.values() if namespace is None else [self._open.get(namespace, {})]
        return [move for group in groups for move in group.values()]

    def open_about(self, namespace: str, uids: Iterable[str]) -> list[Move]:
        """The open moves of these pods, controllers and workloads, in the order in which they were added."""
        turns: dict[Move, int] = {}
        for uid in uids:
            turns |= self._open_by_uid.get(uid, {})
        here = self._open.get(namespace, {})
        return [move for move in sorted(turns, key=turns.__getitem__) if here.get(move.spec.pod_uid) is move]

    def of(self, pod: Pod) -> Move | None:
        """The open move that takes this pod away."""
        return self._open.get(pod.namespace, {}).get(pod.uid)

    def is_open(self, move: Move) -> bool:
        return self._open.get(move.record.namespace, {}).get(move.spec.pod_uid) is move

    def knows(self, record: PodMove) -> bool:
        return record.key in self._keys

    def serving(self, namespace: str, controller: str, but: Move | None = None) -> int:
        """The Ready pods of a controller, with those that other surges have handed over and not yet replaced."""
        count = self.siblings.count(namespace, controller).ready
        for move in self.surges(namespace, controller):
            if move is but or move.status.phase != Phase.SURGING or move.status.released_at:
                continue
            if (old := move.old_pod(self._cluster)) and old.ready and is_handed_over(old):
                count += not any(new.ready for new in move.new_pods(self._cluster))
        return count

    def surges(self, namespace: str, controller: str) -> list[Move]:
        """The open ones of one controller. They run side by side."""
        moves = self.open_about(namespace, [controller])
        return [move for move in moves if move.controller == controller and move.spec.method == Method.SURGE]

    def of_workload(self, namespace: str, uid: str) -> list[Move]:
        """The open ones."""
        return [move for move in self.open_about(namespace, [uid]) if move.workload == uid]

    def slots_taken(self, pod: Pod) -> Iterator[Move]:
        """The open moves that each hold a slot of this pod's workload, the oldest first."""
        owners = self._cluster.owners
        if pod.namespace not in self._open or not (workload := owners.workload(pod)):
            return
        is_known = owners.follows(workload)
        for move in self.of_workload(pod.namespace, workload.uid) if is_known else self.open(pod.namespace):
            other = move.spec.workload
            # Two workloads with owners that cannot be read may be parts of one database.
            if other and (other.uid == workload.uid or not (is_known or owners.follows(other))):
                yield move

    def wave_for(self, pod: Pod, after: float, now: float) -> Wave:
        """That of an optional move of this pod, if it were cleared now."""
        most = 1 if counts_extra_pods(pod, self._cluster) else surge_slots(pod, self._cluster)
        return next_wave(sorted(self._moves_of(pod), key=lambda move: -move.started), most, after, now)

    def uncreated(self, namespace: str) -> Iterator[Pod]:
        """The replacements that no quota counts yet. Only a namespace with a quota pays for finding them."""
        yield from (move.reserved for move in self.open(namespace) if move.reserved and not move.newcomers)

    def history(self, pod: Pod) -> History:
        return History([move for move in self._moves_of(pod) if move.begun])

    def expired(self, now: float, keep_seconds: float) -> list[Move]:
        histories = (History(moves[::-1]) for moves in self._by_workload.values())
        return [move for history in histories for move in history.expired(self._cluster, now, keep_seconds)]

    def add(self, move: Move) -> None:
        self._by_workload.setdefault(move.workload, []).append(move)
        self._keys.add(move.record.key)
        if move.record.is_open:
            self._open.setdefault(move.record.namespace, {})[move.spec.pod_uid] = move
            turn = next(self._turns)
            for uid in _uids(move):
                self._open_by_uid.setdefault(uid, {})[move] = turn
        if move.reserved:
            self._cluster.reserve(move.reserved)

    def resume(self, records: Iterable[PodMove], now: float) -> list[Move]:
        """Take up the moves of an earlier leader."""
        begun = (record for record in records if not record.is_pending)
        resumed = [Move(replace(record), ready_changed_at=now, resumed=True) for record in begun]
        for move in sorted(resumed, key=lambda move: move.started):
            self.add(move)
        for move in sorted(resumed, key=lambda move: move.started):
            if move.record.is_open:
                move.newcomers = newcomers_on_record(move, self._moves_beside(move), self._cluster)
        return resumed

    @contextmanager
    def without(self, move: Move) -> Iterator[None]:
        """For judging a cleared move again, which must not stand in its own way."""
        reserved = move.reserved
        self.forget(move)
        move.reserved = reserved
        try:
            yield
        finally:
            self.add(move)

    def close(self, move: Move) -> None:
        """The move has finished. Its record stays."""
        self.release_room(move)
        for uid in _uids(move):
            if self._open_by_uid.get(uid, {}).pop(move, None) is not None and not self._open_by_uid[uid]:
                del self._open_by_uid[uid]
        if self.is_open(move):
            group = self._open[move.record.namespace]
            del group[move.spec.pod_uid]
            if not group:
                del self._open[move.record.namespace]

    def forget(self, move: Move) -> None:
        self.close(move)
        if move in (moves := self._by_workload.get(move.workload, [])):
            moves.remove(move)
            self._keys.discard(move.record.key)
            if not moves:
                del self._by_workload[move.workload]

    def release_room(self, move: Move) -> None:
        if move.reserved:
            self._cluster.unreserve(move.reserved)
            move.reserved = None

    def observe(self, old: Pod | None, new: Pod | None, now: float) -> list[Move]:
        """Follow a change to a pod. Returns the open moves that it concerns."""
        self.siblings.observe(old, new)
        pod = new or old
        if pod is None or pod.namespace not in self._open:
            return []
        workload = self._cluster.owners.workload(pod)
        related = {version.uid for version in (old, new, pod.shared.controller, workload) if version}
        concerned = [move for move in self.open_about(pod.namespace, related) if move.begun]
        is_new = new is not None and (old is None or old.uid != new.uid)
        follow_newcomer(pod, concerned, self._cluster, is_new=is_new)
        replaced = [move for move in concerned if move.newcomers.get(pod.name) == pod.uid]
        if new and new.ready and (is_new or not (old and old.ready)):
            for move in replaced or concerned:
                move.ready_changed_at = now
        for move in replaced:
            if move.reserved and new and new.node:
                self._trade_room(move, new.node, concerned)
                self.release_room(move)
        return concerned

    def _trade_room(self, move: Move, node: str, others: list[Move]) -> None:
        """A replacement that takes the node which a sibling's move counts on leaves its own to that one."""
        assert move.reserved
        for other in others if move.reserved.node != node else ():
            if other.controller == move.controller and (theirs := other.reserved) and theirs.node == node:
                other.reserved = replace(theirs, node=move.reserved.node)
                self._cluster.reserve(other.reserved)
                return

    def _moves_of(self, pod: Pod) -> list[Move]:
        """Those of its workload, the newest first."""
        workload = self._cluster.owners.workload(pod)
        return self._by_workload.get(workload.uid, [])[::-1] if workload else []

    def _moves_beside(self, move: Move) -> list[Move]:
        """The other moves of its controller, with those that are on record and not yet taken up."""
        records = (record for record in self._cluster.moves.open(move.record.namespace) if not self.knows(record))
        moves = (*self._by_workload[move.workload], *(Move(record) for record in records if not record.is_pending))
        return [other for other in moves if other is not move and other.controller == move.controller]


def _uids(move: Move) -> set[str]:
    return {move.spec.pod_uid, move.controller, move.workload}
