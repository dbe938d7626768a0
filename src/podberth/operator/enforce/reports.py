"""The Events, metrics and log lines of holds and moves."""

from collections.abc import Callable

import structlog

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Decision, Hold, describe, describe_eviction
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import Move
from podberth.decisions.enforce.progress import is_overdue
from podberth.kube import resources
from podberth.model.moves import Method, Phase, PodMoveStatus
from podberth.model.objects import OwnerRef
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, owner_subjects, subjects_of
from podberth.operator.runtime.report import Held

log = structlog.get_logger()

REPEAT_SECONDS = 1800.0  # Events expire after an hour.
UNTOLD_HOLDS = (None, Hold.MOVING, Hold.DELAYED)
_NORMAL_HOLDS = (
    Hold.PACED,
    Hold.PEER_GOES,
    Hold.HARMS_OTHERS,
    Hold.RATE_LIMITED,
    Hold.DRY_RUN,
    Hold.PAUSED,
    Hold.OUTSIDE_WINDOW,
    Hold.PROTECTED,
)
_HOLDS_OF_THE_WORKLOAD = (Hold.BACKED_OFF, Hold.SURGE_FAILED)
_ENDINGS = {Phase.UNDONE: "is undone", Phase.CANCELLED: "is cancelled", Phase.FAILED: "has failed"}


def held(context: Context, candidate: Candidate, decision: Decision, told: dict[Hold, float]) -> None:
    """`told` says when each reason was last reported for this pod, and is kept up to date."""
    pod, hold, now = candidate.pod, decision.hold, context.clock()
    if not hold or hold in UNTOLD_HOLDS:
        return
    message = describe(candidate, decision)
    context.report.held[pod.namespace, pod.name] = Held(hold, message)
    if hold in told and now - told[hold] < REPEAT_SECONDS:
        return
    if hold not in told:
        metrics.HOLDS.labels(hold).inc()
    told[hold] = now
    log.debug("eviction held", pod=str(pod), reason=hold, message=message)
    owners = (pod.shared.controller, context.cluster.owners.workload(pod)) if hold in _HOLDS_OF_THE_WORKLOAD else ()
    for subject in subjects_of(pod, *owners):
        context.events.record(subject, hold, message, warning=hold not in _NORMAL_HOLDS)


def publish_open_moves(ledger: Ledger, clock: Callable[[], float]) -> None:
    def namespaces(counts: Callable[[Move], bool]) -> list[tuple[str]]:
        return [(move.record.namespace,) for move in ledger.open() if counts(move)]

    metrics.MOVES_OPEN.count(metrics.NAMESPACE, lambda: namespaces(lambda move: move.begun))
    metrics.MOVES_OVERDUE.count(metrics.NAMESPACE, lambda: namespaces(lambda move: is_overdue(move.deadline, clock())))


def surge_started(context: Context, move: Move, outlook: str) -> None:
    message = f"{_pod(move)} is to leave {move.spec.from_node}: {move.spec.reason}; {outlook}."
    log.info("surging", pod=_pod(move), move=move.record.name, message=message)
    _tell(context, move, "Surging", message)


def evicted(context: Context, move: Move, outlook: str) -> None:
    spec = move.spec
    message = describe_eviction(_pod(move), spec.from_node, spec.reason, outlook)
    log.info("evicted", pod=_pod(move), uid=spec.pod_uid, node=spec.from_node, method=spec.method, message=message)
    metrics.EVICTIONS.labels(spec.rule, spec.mode).inc()
    _tell(context, move, "Evicted", message)


def released(context: Context, move: Move, status: PodMoveStatus) -> None:
    """Call it before the move takes this status. It tells of the moment at which a hold ends early."""
    if status.released_at and not move.status.released_at:
        failed = status.mended is False
        if failed:
            metrics.DRAIN_FAILURES.add(move.record.namespace)
        message = f"The eviction of {_pod(move)} is no longer held: {status.message}."
        _tell(context, move, "EvictionReleased", message, warning=failed)


def finished(context: Context, move: Move) -> None:
    status = move.status
    log.info("move finished", pod=_pod(move), move=move.record.name, phase=status.phase, message=status.message)
    metrics.MOVES.add(move.record.namespace, move.spec.method or Method.SURGE, status.phase)
    if status.phase == Phase.SUCCEEDED:
        metrics.MOVE_SECONDS.labels(move.spec.method).observe(context.clock() - move.started)
    else:
        message = f"The move of {_pod(move)} {_ENDINGS[status.phase]}: {status.message}."
        _tell(context, move, f"Move{status.phase}", message, warning=status.mended is False)


def _pod(move: Move) -> str:
    return f"{move.record.namespace}/{move.spec.pod}"


def _tell(context: Context, move: Move, reason: str, message: str, *, warning: bool = False) -> None:
    """The pod goes away, so its controller and its workload are told too."""
    spec, pods = move.spec, resources.PODS
    pod = OwnerRef(pods.api_version, pods.kind, spec.pod, spec.pod_uid)
    for subject in owner_subjects(move.record.namespace, spec.controller, spec.workload, pod):
        context.events.record(subject, reason, message, warning=warning, urgent=True)
