"""The moves that are cleared, under way or just past. Two moves that are each safe alone must be safe together."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from podberth.decisions.enforce.history import History
from podberth.decisions.enforce.move import Move
from podberth.decisions.enforce.siblings import Siblings
from podberth.model.moves import Method, Phase, PodMove
from podberth.model.objects import Pod
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster


class Ledger:
    """Owns what each move has taken: its workload's move slot, and its replacement's room, quota and place in a spread.

    Room and spread are counted through `Cluster.reserved`. Its user must call `observe` for every change to a pod.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.siblings = Siblings(cluster)
        self._cluster = cluster
        self._by_workload: dict[str, list[Move]] = {}  # Open and finished, the oldest first.
        self._keys: set[tuple[str, str]] = set()  # Of their records.
        self._open: dict[str, dict[str, Move]] = {}  # By namespace, and then by the uid of the old pod.

    def __iter__(self) -> Iterator[Move]:
        return (move for moves in self._by_workload.values() for move in moves)

    def open(self, namespace: str | None = None) -> list[Move]:
        groups = self._open.values() if namespace is None else [self._open.get(namespace, {})]
        return [move for group in groups for move in group.values()]

    def of(self, pod: Pod) -> Move | None:
        """The open move that takes this pod away."""
        return self._open.get(pod.namespace, {}).get(pod.uid)

    def is_open(self, move: Move) -> bool:
        return self._open.get(move.record.namespace, {}).get(move.spec.pod_uid) is move

    def knows(self, record: PodMove) -> bool:
        return record.key in self._keys

    def serving(self, namespace: str, controller: str, but: Move | None = None) -> int:
        """The Ready pods of a controller, with those that other surges have handed over and are not yet evicting."""
        surges = (m for m in self.open(namespace) if m.controller == controller and m.status.phase == Phase.SURGING)
        others = (move.old_pod(self._cluster) for move in surges if move is not but and not move.status.released_at)
        handed_over = sum(pod.ready and is_handed_over(pod) for pod in others if pod)
        return self.siblings.count(namespace, controller).ready + handed_over

    def awaited_by(self, pod: Pod) -> Move | None:
        """The open move that holds the slot of this pod's workload."""
        owners = self._cluster.owners
        if pod.namespace not in self._open or not (workload := owners.workload(pod)):
            return None
        for move in self._open[pod.namespace].values():
            other = move.spec.workload
            # Two workloads with owners that cannot be read may be parts of one database.
            if other and (other.uid == workload.uid or not (owners.follows(workload) or owners.follows(other))):
                return move
        return None

    def uncreated(self, namespace: str) -> list[Pod]:
        """The replacements that no quota counts yet."""
        return [move.reserved for move in self.open(namespace) if move.reserved and not move.newcomers]

    def history(self, pod: Pod) -> History:
        workload = self._cluster.owners.workload(pod)
        moves = self._by_workload.get(workload.uid, []) if workload else []
        return History([move for move in reversed(moves) if move.begun])

    def expired(self, now: float, keep_seconds: float) -> list[Move]:
        histories = (History(moves[::-1]) for moves in self._by_workload.values())
        return [move for history in histories for move in history.expired(self._cluster, now, keep_seconds)]

    def add(self, move: Move) -> None:
        self._by_workload.setdefault(move.workload, []).append(move)
        self._keys.add(move.record.key)
        if move.record.is_open:
            self._open.setdefault(move.record.namespace, {})[move.spec.pod_uid] = move
        if move.reserved:
            self._cluster.reserve(move.reserved)

    def resume(self, records: Iterable[PodMove], now: float) -> list[Move]:
        """Take up the moves of an earlier leader. The age of pods is all that shows which came after a move began."""
        begun = (record for record in records if not record.is_pending)
        resumed = [Move(replace(record), ready_changed_at=now, resumed=True) for record in begun]
        for move in sorted(resumed, key=lambda move: move.started):
            record = move.record
            self.add(move)
            began = int(move.started) if record.spec.eviction else record.created  # A request is older than its move.
            for pod in self._cluster.pods.controlled_by(record.namespace, move.controller) if record.is_open else ():
                # Ages are whole seconds. A pod of that very second on the old node is more likely a sibling, but a
                # surge must not overlook a replacement that landed there.
                may_be_new = pod.node != record.spec.from_node or record.spec.method == Method.SURGE
                newer = pod.created > began or (pod.created == began and may_be_new)
                newer = newer and not (record.spec.eviction and self._replaces_another(pod, move))
                if (newer and move.could_be_replaced_by(pod)) or pod.uid == record.status.replacement_uid:
                    move.newcomers[pod.name] = pod.uid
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
        moves = (move for move in self._open[pod.namespace].values() if move.begun)
        concerned = [move for move in moves if related & {move.spec.pod_uid, move.workload, move.controller}]
        is_new = new is not None and (old is None or old.uid != new.uid)
        if is_new and (vacant := [move for move in concerned if move.could_be_replaced_by(pod)]):
            min(vacant, key=self._claim_to_a_newcomer).newcomers[pod.name] = pod.uid
        for move in concerned:
            if new and new.ready and (is_new or not (old and old.ready)):
                move.ready_changed_at = now
            if new and new.node and move.newcomers.get(new.name) == new.uid:
                self.release_room(move)
        return concerned

    def _replaces_another(self, pod: Pod, move: Move) -> bool:
        """Held evictions run side by side, and one Ready pod must not let several go."""
        records = (record for record in self._cluster.moves.by_key.values() if record.key != move.record.key)
        is_on_record = any(record.status.replacement_uid == pod.uid for record in records)
        return is_on_record or any(pod.name in other.newcomers for other in self.open(pod.namespace))

    def _claim_to_a_newcomer(self, move: Move) -> tuple[bool, bool]:
        """The lowest is that of a move which has none, and whose controller already misses its pod."""
        old = move.old_pod(self._cluster)
        return bool(move.new_pods(self._cluster)), old is not None and not is_handed_over(old)
