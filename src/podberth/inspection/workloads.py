"""Workloads, and the pods that they would make. The operator needs only pods; a preview needs templates too."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from podberth.model.controllers import CONTROLLER_KINDS, Controller, decode_controller
from podberth.model.objects import EnforceAnnotation, OwnerRef, Pod
from podberth.model.pods import pod_from_template
from podberth.model.wire import Metadata, Source, Wire, decode, seconds
from podberth.scheduling.cluster import Cluster

WORKLOAD_GROUPS = {"Deployment": "apps", "StatefulSet": "apps", "DaemonSet": "apps", "Job": "batch", "CronJob": "batch"}
_GO_BETWEENS = {"Deployment": "ReplicaSet", "CronJob": "Job"}


class WorkloadKey(NamedTuple):
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"

    @property
    def reference(self) -> str:
        return f"{self.kind}/{self.name}"


class Workload(Struct, eq=False, gc=False):
    kind: str
    namespace: str
    name: str
    uid: str
    version: str
    created: float
    template: Pod
    replicas: int  # How many pods it starts as soon as it exists.
    claim_templates: tuple[str, ...]
    parents: dict[str, tuple[OwnerRef, ...]]  # For the owner index: its own owners, and its go-between's.
    states_replicas: bool  # A manifest that leaves them to an autoscaler keeps the number that the cluster has.
    strategy: "Strategy"
    controller: Controller | None
    never_enforce: bool

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"

    @property
    def key(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.name)


class OwnedMetadata(Metadata):
    owner_references: tuple[OwnerRef, ...] = ()
    annotations: EnforceAnnotation = EnforceAnnotation()


class Owned(Wire):
    metadata: OwnedMetadata = field(default_factory=OwnedMetadata)


class _TemplateMetadata(Wire):
    labels: dict[str, str] = {}
    annotations: dict[str, Any] = {}


class _Template(Wire):
    metadata: _TemplateMetadata = field(default_factory=_TemplateMetadata)
    spec: dict[str, Any] = {}


class RollingUpdate(Wire):
    max_surge: int | str = "25%"
    max_unavailable: int | str = "25%"


class Strategy(Wire):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = field(default_factory=RollingUpdate)


class _PodMaker(Wire):
    template: _Template
    replicas: int | None = None
    strategy: Strategy = field(default_factory=Strategy)
    parallelism: int = 1
    suspend: bool = False
    volume_claim_templates: tuple[Owned, ...] = ()


class _Workload(Owned, kw_only=True):
    spec: _PodMaker


class _JobTemplate(Wire):
    spec: _PodMaker


class _CronJobSpec(Wire):
    job_template: _JobTemplate


class _CronJob(Owned, kw_only=True):
    spec: _CronJobSpec


def decode_workload(raw: Source, kind: str) -> Workload:
    if kind == "CronJob":
        cron_job = decode(raw, _CronJob)
        metadata, spec, replicas = cron_job.metadata, cron_job.spec.job_template.spec, 0
    else:
        wire = decode(raw, _Workload)
        metadata, spec = wire.metadata, wire.spec
        stated = 1 if spec.replicas is None else spec.replicas
        replicas = 0 if spec.suspend else spec.parallelism if kind == "Job" else stated
    controller = OwnerRef(f"{WORKLOAD_GROUPS[kind]}/v1", kind, metadata.name, metadata.uid, controller=True)
    parents = {metadata.uid: metadata.owner_references}
    if kind in _GO_BETWEENS:
        uid = f"{metadata.uid}/next"
        parents[uid] = (controller,)
        controller = replace(controller, kind=_GO_BETWEENS[kind], name=f"{metadata.name}-(new)", uid=uid)
    labels = spec.template.metadata.labels
    if controller.kind == "Job":
        labels = dict.fromkeys(("job-name", "batch.kubernetes.io/job-name"), controller.name) | labels
    template = {
        "metadata": {"labels": labels, "annotations": spec.template.metadata.annotations},
        "spec": spec.template.spec,
    }
    pod = pod_from_template(template, metadata.namespace, metadata.name, (controller,))
    return Workload(
        kind,
        metadata.namespace,
        metadata.name,
        metadata.uid,
        metadata.resource_version,
        seconds(metadata.creation_timestamp),
        pod,
        replicas,
        tuple(claim.metadata.name for claim in spec.volume_claim_templates),
        parents,
        spec.replicas is not None,
        spec.strategy,
        decode_controller(raw, kind, pod) if kind in CONTROLLER_KINDS else None,
        metadata.annotations.never,
    )


def next_pod(workload: Workload, cluster: Cluster) -> Pod:
    return next(new_pods(workload, cluster))


def new_pods(workload: Workload, cluster: Cluster) -> Iterator[Pod]:
    """More pods, as its controller would submit them. None has the name of an existing pod, which it would replace."""
    pod, namespace = workload.template, workload.namespace
    for serial in count():
        if workload.kind != "StatefulSet":
            yield replace(pod, name=f"{workload.name}-(new{f' {serial + 1}' if serial else ''})")
        elif not cluster.pods.get(namespace, name := f"{workload.name}-{serial}"):
            claims = tuple(f"{template}-{name}" for template in workload.claim_templates)
            unmade = tuple(claim for claim in claims if (namespace, claim) not in cluster.claims)
            yield replace(pod, name=name, claims=pod.claims + claims, ephemeral_claims=pod.ephemeral_claims + unmade)


def successor(workload: Workload, old: Pod) -> Pod:
    """The pod that a rollout puts in this one's place. Under the same name, the old one is not in its way."""
    pod = replace(workload.template, name=old.name)
    kept = tuple(f"{template}-{old.name}" for template in workload.claim_templates)
    return replace(pod, claims=pod.claims + kept)


def pods_of(workload: Workload, cluster: Cluster) -> list[Pod]:
    """Those that are not finished."""
    return [
        pod
        for pod in cluster.pods.in_namespace(workload.namespace)
        if not pod.finished and any(owner.uid == workload.uid for owner in cluster.owners.ancestry(pod).owners)
    ]


def workload_name(pod: Pod, cluster: Cluster) -> tuple[str, str]:
    """The kind and name of its topmost controller, or else its own."""
    top = cluster.owners.workload(pod)
    return (top.kind, top.name) if top else ("Pod", pod.name)
