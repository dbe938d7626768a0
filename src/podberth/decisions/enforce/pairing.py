"""Which new pod replaces which old one. Replicas cannot be told apart, and one Ready pod must not let several go."""

from podberth.decisions.enforce.move import Move
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster


def follow_newcomer(pod: Pod, moves: list[Move], cluster: Cluster, *, is_new: bool) -> None:
    """Give a new pod to one of these open moves, and mend the pairs if a controller has removed another than meant."""
    vacant = [move for move in moves if move.could_be_replaced_by(pod)]
    if is_new and vacant:
        first = min(vacant, key=lambda move: _claim(move, cluster))
        for move in [first, *(other for other in vacant if _await_one_pod(first, other, cluster))]:
            move.newcomers[pod.name] = pod.uid
    elif bereft := next((move for move in vacant if pod.name in move.newcomers and not move.new_pods(cluster)), None):
        for undone in (move for move in vacant if move.given_back_at and not bereft.given_back_at):
            spare = [new for new in undone.new_pods(cluster) if bereft.could_be_replaced_by(new)]
            if spare and not _misses_its_pod(undone, cluster):
                bereft.newcomers[spare[0].name] = undone.newcomers.pop(spare[0].name)
                return


def newcomers_on_record(move: Move, others: list[Move], cluster: Cluster) -> dict[str, str]:
    """For a move of an earlier leader. If its record names no replacement, the age of pods is all that shows one."""
    record, spec = move.record, move.spec
    began = int(move.started) if record.is_requested else record.created  # A request is older than its move.
    taken = {uid for other in others for uid in (other.status.replacement_uid, *other.newcomers.values())}
    found = []
    for pod in cluster.pods.controlled_by(record.namespace, move.controller):
        # Ages are whole seconds. A pod of that very second on the old node is more likely a sibling, but a surge must
        # not overlook a replacement that landed there.
        may_be_new = pod.node != spec.from_node or spec.method == Method.SURGE
        newer = pod.created > began or (pod.created == began and may_be_new)
        if (
            newer and move.could_be_replaced_by(pod) and pod.uid not in taken
        ) or pod.uid == move.status.replacement_uid:
            found.append(pod)
    if any(other.record.is_open for other in others):
        found = [pod for pod in found if not (pod.terminating or pod.finished) and _misses_its_pod(move, cluster)]
        found = sorted(found, key=lambda pod: (pod.uid != move.status.replacement_uid, _rank(pod, move, cluster)))[:1]
    return {pod.name: pod.uid for pod in found}


def is_removed_first(pod: Pod, other: Pod) -> bool:
    """Whether a ReplicaSet with one pod too many would remove this one before the other, whatever their costs."""
    return (bool(pod.node), pod.running, pod.ready) < (bool(other.node), other.running, other.ready)


def _rank(pod: Pod, move: Move, cluster: Cluster) -> tuple[bool, float]:
    direction, nodes = move.spec.direction, cluster.nodes
    return bool(direction and not nodes.with_terms((direction,)) & nodes.bit(pod.node)), pod.created


def _claim(move: Move, cluster: Cluster) -> tuple[bool, bool, bool]:
    """The lowest is that of a move which has no new pod, and whose controller misses its old one."""
    return bool(move.new_pods(cluster)), not _misses_its_pod(move, cluster), move.status.undoing


def _await_one_pod(move: Move, other: Move, cluster: Cluster) -> bool:
    """One of them has evicted the other's Pending replacement."""
    is_chain = move.spec.pod_uid in other.newcomers.values() or other.spec.pod_uid in move.newcomers.values()
    return is_chain and not (move.new_pods(cluster) or other.new_pods(cluster))


def _misses_its_pod(move: Move, cluster: Cluster) -> bool:
    old = move.old_pod(cluster)
    return old is None or is_handed_over(old)
