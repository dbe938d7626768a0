"""A workload of any kind, as far as it decides which pods are made and how one is replaced."""

from hashlib import blake2b
from typing import Annotated, NamedTuple

from msgspec import Raw, Struct

from podberth.model.objects import OwnerRef, Pod
from podberth.model.owners import Owner, owner_from
from podberth.model.pods import pod_from_template
from podberth.model.rules import LabelSelector
from podberth.model.wire import FieldDecoder, Source, seconds
from podberth.model.workloads import KINDS
from podberth.model.workloads.kind import Promotion, TemplateSource, WorkloadKind
from podberth.model.workloads.spec import Strategy
from podberth.model.workloads.stateful_set import ordinal_of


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
    as_owner: Owner
    go_between: Owner | None  # A stand-in for the ReplicaSet or Job that it would make next.
    selector: LabelSelector
    template: Pod
    template_source: TemplateSource | None
    has_template: bool  # False while `template` is empty because its source has not been looked up.
    template_digest: str
    claim_templates: tuple[str, ...]
    replicas: int  # How many pods it starts as soon as it exists.
    states_replicas: bool  # A manifest that leaves them to an autoscaler keeps the number that the cluster has.
    min_ready_seconds: int
    strategy: Strategy
    states_strategy: bool
    no_surge: str  # Why its strategy allows no extra pod. Empty if it allows one.
    unobserved: bool  # Kubernetes has not acted on its latest change yet.
    outdated: bool  # By its status, some pods that a rollout would replace are of an older template.
    has_older_pods: bool  # Also those that a partition or OnDelete spares.
    promotion: Promotion | None
    revision: str  # Of a StatefulSet: the revision label of pods that are made from this template.
    first_ordinal: int
    first_updated_ordinal: int  # Members of a StatefulSet below this come back with their old template.
    creation_failure: str  # Why its last attempt to create a pod failed.
    paused: bool | None  # None if it does not say. A manifest then keeps what the cluster has.
    waits_for_deletion: bool  # Under the strategy OnDelete, a new template takes no pod away.
    keeps_old_pods: bool  # Until all the new ones of a rollout are Ready, or for a daemon that of its node.
    fingerprints: tuple[str, ...] = ()  # Of its template. They are worked out only where `plan` compares them.

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def key(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.name)

    @property
    def source_key(self) -> WorkloadKey | None:
        source = self.template_source
        return WorkloadKey(source.kind, self.namespace, source.name) if source else None

    @property
    def traits(self) -> WorkloadKind:
        return KINDS[self.kind]

    def is_below_partition(self, member: Pod) -> bool:
        ordinal = ordinal_of(member)
        return ordinal is not None and ordinal < self.first_updated_ordinal


@FieldDecoder
def _digest_of_template(template: Annotated[Raw, "spec.template"]) -> str:
    return blake2b(template, digest_size=8).hexdigest()


def decode_workload(raw: Source, kind: str) -> Workload:
    traits = KINDS[kind]
    wire, source = traits.decode(raw), traits.template_source(raw)
    metadata, spec, status = wire.metadata, wire.spec, wire.status
    controller, go_between = OwnerRef(traits.api_version, kind, metadata.name, metadata.uid, controller=True), None
    if between := KINDS.get(traits.go_between):
        go_between = Owner(f"{metadata.uid}/next", (controller,))
        controller = OwnerRef(between.api_version, between.name, f"{metadata.name}-(new)", go_between.uid, True)
    labels = traits.added_labels(controller.name) | spec.template.metadata.labels
    template = {
        "metadata": {"labels": labels, "annotations": spec.template.metadata.annotations},
        "spec": spec.template.spec,
    }
    replicas, rolls = traits.replicas(spec), traits.rolls_out and spec.update_strategy.type == "RollingUpdate"
    partition = spec.update_strategy.rolling_update.partition if rolls else 0
    failures = (c.message or c.reason for c in status.conditions if (c.type, c.status) == ("ReplicaFailure", "True"))
    return Workload(
        kind=kind,
        namespace=metadata.namespace,
        name=metadata.name,
        uid=metadata.uid,
        version=metadata.resource_version,
        created=seconds(metadata.creation_timestamp),
        as_owner=owner_from(metadata, raw),
        go_between=go_between,
        selector=spec.selector,
        template=pod_from_template(template, metadata.namespace, metadata.name, (controller,)),
        template_source=source,
        has_template=source is None,
        template_digest=_digest_of_template(raw) if traits.keeps_replicas else "",
        claim_templates=tuple(claim.metadata.name for claim in spec.volume_claim_templates),
        replicas=1 if replicas is None else replicas,
        states_replicas=replicas is not None,
        min_ready_seconds=spec.min_ready_seconds,
        strategy=spec.strategy or Strategy(),
        states_strategy=spec.strategy is not None,
        no_surge=traits.why_no_surge(wire),
        unobserved=0 < status.observed_generation < metadata.generation,
        outdated=rolls and status.updated_replicas < status.replicas - partition,
        has_older_pods=status.updated_replicas < status.replicas,
        promotion=traits.promotion(raw),
        revision=status.update_revision,
        first_ordinal=spec.ordinals.start,
        first_updated_ordinal=spec.ordinals.start + partition,
        creation_failure=next(failures, ""),
        paused=spec.paused,
        keeps_old_pods=traits.keeps_old_pods(raw),
        waits_for_deletion=spec.update_strategy.type == "OnDelete",
    )
