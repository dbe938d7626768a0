"""The moves under way and just past. Pacing, reserved room and back-off are all read from them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from podberth.decisions.enforce.siblings import Siblings
from podberth.model.messages import Rule
from podberth.model.moves import Method, Phase, PodMove, PodMoveSpec, PodMoveStatus
from podberth.model.objects import OwnerRef, Pod
from podberth.model.policy import BALANCE_RULES
from podberth.model.wire import seconds
from podberth.scheduling.cluster import Cluster

FIRST_BACK_OFF_SECONDS = 30.0
MAX_BACK_OFF_SECONDS = 1800.0
RATE_LIMIT_SECONDS = 60.0
PROMPT_SECONDS = 30.0  # A replacement that can be created and scheduled has been by then.
KEPT_PER_WORKLOAD = 50
_FREE_FAILURES = 1
_FREE_REPEATS = 2
_BACK_OFF_MEMORY_SECONDS = 2 * MAX_BACK_OFF_SECONDS


@dataclass(eq=False)
class Move:
    """One pod's progress: its record, and what can be found out again after a restart."""

    record: PodMove
    reserved: Pod | None = None  # The predicted replacement, which takes up room until the real one is bound.
    begun: bool = True  # False while the move only holds its workload's turn, before its first write.
    newcomers: dict[str, str] = field(default_factory=dict)  # By name, the uids of the pods that may replace it.
    ready_changed_at: float = 0.0  # When a pod of its controller last became Ready.
    evicted: bool = False
    refusal: str = ""  # Why the last attempt to evict the old pod failed.
    retry_at: float = 0.0
    given_back_at: float = 0.0
    stored: bool = False  # Whether the record is in the cluster.

    @property
    def spec(self) -> PodMoveSpec:
        return self.record.spec

    @property
    def status(self) -> PodMoveStatus:
        return self.record.status

    @property
    def workload(self) -> str:
        return self.spec.workload.uid if self.spec.workload else self.spec.pod_uid

    @property
    def started(self) -> float:
        return seconds(self.spec.started_at)

    @property
    def deadline(self) -> float:
        return seconds(self.spec.deadline)


class BackOff(NamedTuple):
    until: float
    failed_surge: str = ""  # Why the last surge was undone, if that is the cause.


class Moves:
    def __init__(self, cluster: Cluster) -> None:
        """The owner must call `observe` for every change to a pod."""
        self.siblings = Siblings(cluster)
        self._cluster = cluster
        self._by_workload: dict[str, list[Move]] = {}  # Open and finished, the oldest first.
        self._open: dict[str, dict[str, Move]] = {}  # By namespace, and then by the uid of the old pod.

    def __iter__(self) -> Iterator[Move]:
        return (move for moves in self._by_workload.values() for move in moves)

    def open(self, namespace: str | None = None) -> list[Move]:
        groups = self._open.values() if namespace is None else [self._open.get(namespace, {})]
        return [move for group in groups for move in group.values()]

    def of(self, pod: Pod) -> Move | None:
        """The open move that takes this pod away."""
        return self._open.get(pod.namespace, {}).get(pod.uid)

    def add(self, move: Move) -> None:
        self._by_workload.setdefault(move.workload, []).append(move)
        if move.record.is_open:
            self._open.setdefault(move.record.namespace, {})[move.spec.pod_uid] = move
        if move.reserved:
            self._cluster.reserve(move.reserved)

    def resume(self, records: Iterable[PodMove], now: float) -> list[Move]:
        """Take up the moves of an earlier leader. The age of pods is all that shows which came after a move began."""
        resumed = [Move(record, ready_changed_at=now, stored=True) for record in records]
        for move in sorted(resumed, key=lambda move: move.started):
            record = move.record
            self.add(move)
            for pod in self._cluster.pods.in_namespace(record.namespace) if record.is_open else ():
                # Ages are whole seconds. A pod of that very second on the old node is more likely a sibling, but a
                # surge must not overlook a replacement that landed there.
                may_be_new = pod.node != record.spec.from_node or record.spec.method == Method.SURGE
                newer = pod.created > record.created or (pod.created == record.created and may_be_new)
                if (newer and _could_replace(pod, move)) or pod.uid == record.status.replacement_uid:
                    move.newcomers[pod.name] = pod.uid
        return resumed

    def close(self, move: Move) -> None:
        """The move has finished. Its record stays."""
        self.release_room(move)
        group = self._open.get(move.record.namespace, {})
        if group.get(move.spec.pod_uid) is move:
            del group[move.spec.pod_uid]
            if not group:
                del self._open[move.record.namespace]

    def forget(self, move: Move) -> None:
        self.close(move)
        if move in (moves := self._by_workload.get(move.workload, [])):
            moves.remove(move)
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
        concerned = [
            move
            for move in self._open[pod.namespace].values()
            if move.begun
            and related & {move.spec.pod_uid, move.workload, move.spec.controller and move.spec.controller.uid}
        ]
        is_new = new is not None and (old is None or old.uid != new.uid)
        if is_new and (vacant := [move for move in concerned if _could_replace(pod, move)]):
            min(vacant, key=lambda move: self.replacement(move) is not None).newcomers[pod.name] = pod.uid
        for move in concerned:
            if new and new.ready and (is_new or not (old and old.ready)):
                move.ready_changed_at = now
            if new and new.node and move.newcomers.get(new.name) == new.uid:
                self.release_room(move)
        return concerned

    def newcomers(self, move: Move) -> list[Pod]:
        """The pods that its controller has made since it began, and that are still there."""
        pods = (self._cluster.pods.get(move.record.namespace, name) for name in move.newcomers)
        return [p for p in pods if p and p.uid == move.newcomers[p.name] and not (p.terminating or p.finished)]

    def replacement(self, move: Move) -> Pod | None:
        return furthest(self.newcomers(move))

    def awaited_by(self, pod: Pod) -> Move | None:
        """An open move that this pod must wait for."""
        owners = self._cluster.owners
        if not (workload := owners.workload(pod)):
            return None
        for move in self.open(pod.namespace):
            other = move.spec.workload
            # Two workloads with owners that cannot be read may be parts of one database.
            if other and (other.uid == workload.uid or not {workload.group, other.group} & owners.groups):
                return move
        return None

    def history(self, pod: Pod) -> tuple[int, int]:
        """How many moves in a row led to this pod, and how many rounds in a row mended nothing in its workload."""
        past = self._past(self._cluster.owners.workload(pod))
        # Each cordon is somebody's decision, so a pod that is drained again and again is in no loop.
        earlier = (m for m in past if m.status.replacement_uid == pod.uid and m.spec.rule != Rule.DRAIN)
        repeats = next((move.spec.repeats + (move.status.mended is not False) for move in earlier), 0)
        return repeats, max((move.spec.failures + 1 for move in _latest_failures(past)), default=0)

    def follows_a_balance_move(self, pod: Pod, noticed: float) -> bool:
        """Whether the pod's turn came with the end of a move for the same imbalance, which has served the delay."""
        last = next(iter(self._past(self._cluster.owners.workload(pod))), None)
        if not (last and last.spec.rule in BALANCE_RULES and last.status.mended):
            return False
        at_once = abs(noticed - seconds(last.status.finished_at)) < PROMPT_SECONDS
        return at_once and pod.created <= last.record.created and pod.uid != last.status.replacement_uid

    def back_off(self, pod: Pod) -> BackOff | None:
        past = self._past(self._cluster.owners.workload(pod))
        repeats, failures = self.history(pod)
        last_failure = next(_latest_failures(past), None)
        if last_failure and last_failure.status.phase == Phase.UNDONE:
            return BackOff(seconds(last_failure.status.finished_at) + _pause(failures), last_failure.status.message)
        level = max(failures - _FREE_FAILURES, repeats - _FREE_REPEATS)
        return BackOff(past[0].started + _pause(level)) if level > 0 else None

    def expired(self, now: float, keep_seconds: float) -> list[Move]:
        """The finished moves that are too old or too many, and that neither back-off nor the rate limit counts."""
        expired = []
        for moves in self._by_workload.values():
            counted = set(list(_latest_failures(moves[::-1]))[:1])
            for position, move in enumerate(reversed(moves)):
                age = now - (seconds(move.status.finished_at) or move.started)
                in_a_loop = move in counted or (move.spec.repeats and self._replacement_lives(move))
                if move.record.is_open or age < (_BACK_OFF_MEMORY_SECONDS if in_a_loop else RATE_LIMIT_SECONDS):
                    continue
                if age > keep_seconds or position >= KEPT_PER_WORKLOAD:
                    expired.append(move)
        return expired

    def _replacement_lives(self, move: Move) -> bool:
        pod = self._cluster.pods.get(move.record.namespace, move.status.replacement)
        return pod is not None and pod.uid == move.status.replacement_uid

    def _past(self, workload: OwnerRef | None) -> list[Move]:
        """The newest first."""
        return [move for move in reversed(self._by_workload.get(workload.uid, ())) if move.begun] if workload else []


def furthest(newcomers: Iterable[Pod]) -> Pod | None:
    """Replicas cannot be told apart, so after a scale-up the one that has come furthest counts as the replacement."""
    return max(newcomers, key=lambda pod: (pod.ready, bool(pod.node)), default=None)


def _could_replace(pod: Pod, move: Move) -> bool:
    """A replacement has the same controller and, in a StatefulSet, the same name."""
    controller, spec = pod.shared.controller, move.spec
    if not (controller and spec.controller and controller.uid == spec.controller.uid) or pod.uid == spec.pod_uid:
        return False
    return spec.method == Method.SURGE or not controller.is_a("apps", "StatefulSet") or pod.name == spec.pod


def _latest_failures(newest_first: list[Move]) -> Iterator[Move]:
    """The moves that mended nothing, since the last one that did."""
    for move in newest_first:
        if move.status.mended:
            return
        if move.status.mended is False:
            yield move


def _pause(level: int) -> float:
    return min(FIRST_BACK_OFF_SECONDS * 2.0 ** min(level - 1, 10), MAX_BACK_OFF_SECONDS)
