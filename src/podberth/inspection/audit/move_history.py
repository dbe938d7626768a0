"""What the commands say about moves: those on record, and a surge that nobody has finished."""

from collections.abc import Iterable, Iterator

from podberth.decisions.enforce.progress import is_overdue
from podberth.inspection.audit.findings import Finding, Fix, kubectl, new_finding
from podberth.inspection.workloads import workload_of
from podberth.model import names
from podberth.model.messages import Note, Rule
from podberth.model.moves import PodMove, hand_over_of
from podberth.model.objects import Pod
from podberth.model.wire import rfc3339, seconds
from podberth.model.workloads import kind_of
from podberth.scheduling.cluster import Cluster

_SHOWN = 3
_GIVE_BACK = f'{{"metadata":{{"ownerReferences":null,"annotations":{{"{names.HANDED_OVER}":null}}}}}}'


def overdue_move(pod: Pod, cluster: Cluster, now: float) -> Iterator[Finding]:
    if not ((hand_over := hand_over_of(pod)) and is_overdue(seconds(hand_over.deadline), now)):
        return
    holder = kind_of(pod.shared.controller).name
    message = f"{pod} was handed to its {holder} for a move that is overdue, and takes no part in rollouts."
    patch = kubectl("patch", "pod", "-n", pod.namespace, pod.name, "--type", "merge", "-p", _GIVE_BACK)
    fixes = [
        Fix("get the operator running, which finishes or undoes the move", ("podberth status",)),
        Fix(f"if no operator will run, let ReplicaSet {hand_over.replica_set} adopt it again", (patch,)),
    ]
    workload = workload_of(pod, cluster).reference
    yield new_finding(
        "Pod", pod.namespace, pod.name, Rule.HELD, "MoveOverdue", message, fixes, workload=workload, nodes=[pod.node]
    )


def last_moves(uid: str, cluster: Cluster) -> list[Note]:
    """Of the pod or workload with this uid, the oldest first."""
    moves = (move for move in cluster.pod_moves.values() if uid in _parties(move))
    return [_as_note(move) for move in sorted(moves, key=lambda move: (move.created, move.name))[-_SHOWN:]]


def _parties(move: PodMove) -> Iterable[str]:
    workload = move.spec.workload
    return move.spec.pod_uid, move.status.replacement_uid, workload.uid if workload else ""


def _as_note(move: PodMove) -> Note:
    spec, status = move.spec, move.status
    way = f"from {spec.from_node or 'no node'}" + (f" to {status.to}" if status.to else "")
    causes = "; ".join(filter(None, (spec.reason, status.message)))
    message = f"had a move at {rfc3339(move.created)}, of {spec.pod} {way}: {causes}"
    return Note(spec.rule or Rule.HELD, f"Move{status.phase}", message)
