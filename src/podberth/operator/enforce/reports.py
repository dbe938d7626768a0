"""The Event, the metric and the log line of every eviction and every hold."""

import time

import structlog

from podberth.decisions.enforce.breaches import Violation
from podberth.decisions.enforce.evaluate import Hold, Verdict, describe
from podberth.kube.events import Subject
from podberth.model.objects import Pod
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, subject_of

log = structlog.get_logger()

REPEAT_SECONDS = 1800.0  # Events expire after an hour.
_QUIET_HOLDS = (Hold.PACED, Hold.PEER_GOES, Hold.RATE_LIMITED, Hold.DRY_RUN)


def report_hold(context: Context, pod: Pod, violation: Violation, verdict: Verdict, told: dict[Hold, float]) -> None:
    """`told` says when each reason was last reported for this pod, and is kept up to date."""
    hold, now = verdict.hold, time.monotonic()
    if hold is None or (hold in told and now - told[hold] < REPEAT_SECONDS):
        return
    if hold not in told:
        metrics.HOLDS.labels(hold).inc()
    told[hold] = now
    message = describe(pod, violation, verdict)
    log.debug("eviction held", pod=str(pod), reason=hold, message=message)
    for subject in _with_owners(context, pod) if hold == Hold.BACKED_OFF else [subject_of(pod)]:
        context.events.record(subject, hold, message, warning=hold not in _QUIET_HOLDS)


def report_eviction(context: Context, pod: Pod, violation: Violation, verdict: Verdict) -> None:
    message = describe(pod, violation, verdict)
    log.info("evicted", pod=str(pod), uid=pod.uid, node=pod.node, message=message)
    metrics.EVICTIONS.labels(violation.breaches[0].rule, violation.directive.mode).inc()
    for subject in _with_owners(context, pod):
        context.events.record(subject, "Evicted", message, urgent=True)


def _with_owners(context: Context, pod: Pod) -> list[Subject]:
    """The pod goes away, so its controller and its workload are told too."""
    owners = dict.fromkeys(filter(None, (pod.traits.controller, context.cluster.owners.workload(pod))))
    return [*(Subject(o.api_version, o.kind, pod.namespace, o.name, o.uid) for o in owners), subject_of(pod)]
