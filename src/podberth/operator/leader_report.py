"""Putting together what the leader knows of itself, for `podberth status`."""

from collections.abc import Iterable

import msgspec

from podberth import __version__
from podberth.kube.informer import Informer
from podberth.model.constraints import OPTIONAL_KINDS
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context
from podberth.operator.runtime.report import ANNOTATION, LeaderReport, Watch, Webhook, by_reason
from podberth.operator.webhook.registration import Registration


def lease_annotations(
    identity: str, context: Context, registration: Registration, informers: Iterable[Informer]
) -> dict[str, str]:
    pause = context.cluster.pause
    (gated,) = (sample.value for metric in metrics.HELD_PODS.collect() for sample in metric.samples)
    problems = list(context.report.problems.values())
    # Older clusters have no DeviceClass. Every cluster has the other kinds, so only RBAC can hide them.
    if kinds := sorted(context.cluster.unreadable & OPTIONAL_KINDS - {"DeviceClass"}):
        problems.append(
            f"podberth may not watch {', '.join(kinds)}, so it cannot check a replacement against them. "
            "Apply the chart or the manifests, which grant the rights."
        )
    report = LeaderReport(
        leader=identity,
        version=__version__,
        dry_run=context.settings.dry_run,
        max_evictions_per_minute=context.settings.max_evictions_per_minute,
        surges=context.settings.surges,
        pause=pause.annotation if pause else None,
        webhook=Webhook(available=registration.available, message=registration.problem),
        watches=[
            Watch(resource=each.resource.plural, live=each.live, message=each.error)
            for each in informers
            if each.readable
        ],
        gated_pods=int(gated),
        held=by_reason(context.report.held),
        problems=problems,
        notes=list(context.report.notes.values()),
    )
    return {ANNOTATION: msgspec.json.encode(report).decode()}
