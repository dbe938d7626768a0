"""What becomes of a Pending PodMove until its move begins. It stands for a held eviction, or for a person's request."""

from msgspec.structs import replace

from podberth.decisions.enforce.decision import Decision, Hold
from podberth.decisions.enforce.holds import must_begin_by
from podberth.decisions.enforce.move import Move
from podberth.decisions.matching import out_of_reach
from podberth.model.moves import MoveRequest, Phase, PodMove, PodMoveSpec, PodMoveStatus
from podberth.model.objects import Pod
from podberth.model.reasons import REQUEST_RULE
from podberth.model.wire import timestamp
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster

_EVICTIONS_WAIT_FOR = (Hold.PACED, Hold.DISRUPTION_BUDGET)


def has_not_begun(record: PodMove, cluster: Cluster) -> bool:
    """Whether it is still a mere request. A leader may have recorded its move, and then failed to touch the pod."""
    if record.is_pending:
        return True
    if not (record.is_open and record.is_requested) or record.status.undoing:
        return False
    pod = Move(record).old_pod(cluster)
    return pod is not None and not is_handed_over(pod)


def completed(record: PodMove, cluster: Cluster) -> PodMoveSpec:
    """A request with all that podberth knows of its pod. Of what a person wrote, only what they may ask for is kept."""
    spec = record.spec
    if spec.eviction:
        return spec
    asked = PodMoveSpec(
        pod=spec.pod,
        pod_uid=spec.pod_uid,
        request=spec.request or MoveRequest(),
        rule=REQUEST_RULE,
        requested_by=spec.requested_by,
        started_at=spec.started_at,
    )
    pod = cluster.pods.get(record.namespace, spec.pod)
    if pod is None or spec.pod_uid not in ("", pod.uid):
        return replace(asked, from_node=spec.from_node)
    return replace(asked, pod_uid=pod.uid, from_node=pod.node, workload=cluster.owners.workload(pod))


def status_of_request(record: PodMove, decision: Decision | None, cluster: Cluster, now: float) -> PodMoveStatus:
    """What a Pending record should say, given the leader's latest decision about its pod."""
    pod, is_eviction = Move(record).old_pod(cluster), record.spec.eviction is not None
    status = PodMoveStatus(phase=Phase.PENDING, message=record.status.message if record.is_pending else "")
    if (pod is None or pod.finished) and record.spec.pod_uid:
        return cancel_request("the pod went before its move could begin", now)
    if pod is None:
        missing = f'there is no pod "{record.spec.pod}"' if record.spec.pod else "it names no pod in spec.pod"
        return fail_request(missing, now)
    if not is_eviction and (why := why_out_of_reach(pod)):
        return fail_request(why, now)
    if now >= must_begin_by(record, pod, cluster):
        why = f"its move could not begin in time{f': {status.message}' if status.message else ''}"
        return fail_request(why, now, mended=False if is_eviction else None)
    if not is_eviction and (ahead := cluster.moves.open_request(pod)) and ahead.key != record.key:
        return replace(status, message=behind(ahead))
    if decision is None or decision.hold is None:
        return status
    if is_eviction and decision.hold == Hold.MOVING:
        return status
    if is_eviction and decision.hold == Hold.PAUSED:
        return cancel_request(decision.why, now)
    if is_eviction and decision.hold not in _EVICTIONS_WAIT_FOR:
        return fail_request(decision.why, now, mended=False)
    if decision.is_final:
        return fail_request(decision.why, now)
    return replace(status, message=decision.why)


def behind(ahead: PodMove) -> str:
    return f"PodMove {ahead.name} was asked for first; deleting that takes it back"


def why_out_of_reach(pod: Pod) -> str:
    if pod.shared.belongs_to_its_node:
        return "it belongs to its node"
    if out_of_reach(pod):
        return "podberth moves neither its own pods nor those whose rules are too large to read"
    return "" if pod.node else "it has no node yet"


def cancel_request(why: str, now: float) -> PodMoveStatus:
    """Nothing went wrong: there is no pod left to move, or podberth was told to keep out."""
    return PodMoveStatus(phase=Phase.CANCELLED, message=why, finished_at=timestamp(now))


def fail_request(why: str, now: float, mended: bool | None = None) -> PodMoveStatus:
    return PodMoveStatus(phase=Phase.FAILED, message=why, mended=mended, finished_at=timestamp(now))
