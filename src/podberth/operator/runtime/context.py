"""What every controller works with. Most last for one term as the leader."""

import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.events import EventRecorder, Subject
from podberth.kube.resources import Resource
from podberth.kube.workqueue import WorkQueue
from podberth.model.messages import Note
from podberth.model.objects import DaemonSet, OwnerRef, Pod
from podberth.model.policy import Policy
from podberth.operator.runtime import metrics
from podberth.operator.runtime.cache import Cache
from podberth.operator.runtime.owners import Owners
from podberth.operator.runtime.pod_moves import PodMoves
from podberth.operator.runtime.report import Report
from podberth.operator.runtime.settings import Settings
from podberth.scheduling.cluster import Cluster

K = TypeVar("K", bound=Hashable)

Key = tuple[str, str]
"""A namespace and a name."""


@dataclass(frozen=True)
class Context:
    settings: Settings
    client: Client  # That of a term refuses to write once the Lease is lost.
    cache: Cache
    cluster: Cluster
    owners: Owners
    pod_moves: PodMoves
    events: EventRecorder
    report: Report = field(default_factory=Report)
    clock: Callable[[], float] = time.time  # Records outlive the process, so this is the time of day.

    def queue(self, name: str, reconcile: Callable[[K], Awaitable[None]], **options: Any) -> WorkQueue[K]:
        metrics.RECONCILE_ERRORS.labels(name)  # The first error is an increase only if the series begins at zero.
        return WorkQueue(name, reconcile, on_error=lambda name: metrics.RECONCILE_ERRORS.labels(name).inc(), **options)

    def tell(self, about: Pod | DaemonSet, note: Note) -> None:
        self.events.record(subject_of(about), note.reason, f"{about} {note.message}.", warning=note.warning)


def subject_of(about: Pod | DaemonSet) -> Subject:
    resource = resources.PODS if isinstance(about, Pod) else resources.DAEMON_SETS
    return Subject(resource.api_version, resource.kind, about.namespace, about.name, about.uid)


def subjects_of(pod: Pod, *owners: OwnerRef | None) -> list[Subject]:
    return [*owner_subjects(pod.namespace, *owners), subject_of(pod)]


def owner_subjects(namespace: str, *owners: OwnerRef | None) -> list[Subject]:
    return [Subject(o.api_version, o.kind, namespace, o.name, o.uid) for o in dict.fromkeys(filter(None, owners))]


def resource_of(policy: Policy) -> Resource:
    return resources.POLICIES if policy.namespace else resources.CLUSTER_POLICIES
