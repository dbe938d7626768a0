"""JSON to the model, for every kind that the index holds. Pods have a module of their own."""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import field

from podberth.model import constraints, names
from podberth.model.autoscalers import Autoscaler, decode_autoscaler
from podberth.model.moves import PodMove, decode_pod_move
from podberth.model.objects import (
    AttachLimits,
    Budget,
    Claim,
    DaemonSet,
    EnforceAnnotation,
    Namespace,
    Node,
    OwnerRef,
    Pod,
    PriorityClass,
    SteerAnnotations,
    Volume,
)
from podberth.model.pause import current_note
from podberth.model.pods import decode_pod, pod_from_template
from podberth.model.policy import Policy, PolicySpec
from podberth.model.rules import LabelSelector, NodeTerms, Taint
from podberth.model.units import IntOrPercent, parse_quantity, scheduler_units
from podberth.model.validation import policy_problems
from podberth.model.wire import (
    Condition,
    FieldDecoder,
    ManagedFields,
    Metadata,
    Quantities,
    Source,
    Wire,
    decode,
    interned,
    seconds,
    without_nulls,
)

_Required = Pod | Node | Namespace | Claim | Volume | AttachLimits | PriorityClass | Budget | DaemonSet | Policy
Object = _Required | constraints.Constraint | Autoscaler | PodMove

ZONE_LABELS = {
    "topology.kubernetes.io/zone": None,
    "topology.kubernetes.io/region": None,
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
}
"""The labels that confine a volume, each with the node label that may stand in for it."""


class _Metadata(Metadata):
    labels: dict[str, str] = {}


class _Marks(EnforceAnnotation, frozen=True):
    paused: str | None = field(default=None, name=names.PAUSED)
    pause_note: str | None = field(default=None, name=names.PAUSE_NOTE)
    do_not_disrupt: Any = field(default=None, name=names.DO_NOT_DISRUPT)
    scale_down_disabled: Any = field(default=None, name=names.SCALE_DOWN_DISABLED)


class _MarkedMetadata(_Metadata):
    annotations: _Marks = _Marks()


class _NamespaceMetadata(_MarkedMetadata):
    managed_fields: tuple[ManagedFields, ...] = ()


@FieldDecoder
def decode_node(
    metadata: _MarkedMetadata,
    taints: Annotated[tuple[Taint, ...], "spec.taints"],
    cordoned: Annotated[bool, "spec.unschedulable"],
    allocatable: Annotated[Quantities, "status.allocatable"],
    capacity: Annotated[Quantities, "status.capacity"],
    conditions: Annotated[tuple[Condition, ...], "status.conditions"],
) -> Node:
    ready = all(condition.status == "True" for condition in conditions if condition.type == "Ready")
    room = {name: scheduler_units(name, parse_quantity(amount)) for name, amount in (allocatable or capacity).items()}
    labels, marks = interned(metadata.labels), metadata.annotations
    keeping = {names.DO_NOT_DISRUPT: marks.do_not_disrupt, names.SCALE_DOWN_DISABLED: marks.scale_down_disabled}
    kept_by = next((key for key, value in keeping.items() if value in ("true", True)), "")
    return Node(metadata.name, metadata.resource_version, labels, taints, cordoned, ready, room, marks.never, kept_by)


@FieldDecoder
def decode_namespace(metadata: _NamespaceMetadata) -> Namespace:
    labels = metadata.labels | {names.NAMESPACE_NAME: metadata.name}
    marks = metadata.annotations
    note = current_note(marks.pause_note, metadata.managed_fields)
    return Namespace(metadata.name, labels, marks.paused, marks.never, note)


@FieldDecoder
def decode_claim(
    metadata: _Metadata,
    volume: Annotated[str, "spec.volumeName"],
    asked: Annotated[tuple[str, ...], "spec.accessModes"],
    offered: Annotated[tuple[str, ...], "status.accessModes"],
) -> Claim:
    # Attaching goes by what the volume offers, but the scheduler's ReadWriteOncePod goes by what was asked.
    modes = asked if "ReadWriteOncePod" in asked else offered or asked
    return Claim(metadata.namespace, metadata.name, volume, modes, bool(metadata.deletion_timestamp))


@FieldDecoder
def decode_volume(
    metadata: _Metadata,
    required: Annotated[NodeTerms | None, "spec.nodeAffinity.required"],
    driver: Annotated[str, "spec.csi.driver"],
    claim: Annotated[Metadata, "spec.claimRef"],
    nfs: Annotated[Wire | None, "spec.nfs"],
    cephfs: Annotated[Wire | None, "spec.cephfs"],
    host_path: Annotated[Wire | None, "spec.hostPath"],
) -> Volume:
    zones = {key: value for key, value in metadata.labels.items() if key in ZONE_LABELS}
    terms = required.node_selector_terms if required else None
    mounted_only = bool(nfs or cephfs or host_path)
    return Volume(metadata.name, terms, zones, driver, (claim.namespace, claim.name), mounted_only, bool(host_path))


class _Count(Wire):
    count: int | None = None


class _Driver(Wire):
    name: str
    allocatable: _Count = field(default_factory=_Count)


@FieldDecoder
def decode_csi_node(metadata: _Metadata, drivers: Annotated[list[_Driver] | None, "spec.drivers"]) -> AttachLimits:
    counts = {driver.name: driver.allocatable.count for driver in drivers or ()}
    limits = {name: count for name, count in counts.items() if count is not None}
    return AttachLimits(metadata.name, limits, tuple(counts))


@FieldDecoder
def decode_budget(
    metadata: _Metadata,
    selector: Annotated[LabelSelector | None, "spec.selector"],
    unhealthy_pods: Annotated[str, "spec.unhealthyPodEvictionPolicy"],
    min_available: Annotated[IntOrPercent | None, "spec.minAvailable"],
    max_unavailable: Annotated[IntOrPercent | None, "spec.maxUnavailable"],
    allowed: Annotated[int | None, "status.disruptionsAllowed"],
    healthy: Annotated[int, "status.currentHealthy"],
    desired: Annotated[int, "status.desiredHealthy"],
    conditions: Annotated[tuple[Condition, ...], "status.conditions"],
) -> Budget:
    spec = selector, min_available, max_unavailable, unhealthy_pods == "AlwaysAllow"
    status = allowed or 0, healthy, desired, healthy >= desired > 0
    failure = "its status says SyncFailed" if any(each.reason == "SyncFailed" for each in conditions) else ""
    return Budget(metadata.namespace, metadata.name, *spec, *status, counted=allowed is not None, failure=failure)


class _DaemonSetMetadata(Metadata):
    annotations: SteerAnnotations = SteerAnnotations()


@FieldDecoder
def decode_daemon_set(
    metadata: _DaemonSetMetadata,
    selector: Annotated[LabelSelector, "spec.selector"],
    template: Annotated[dict[str, Any], "spec.template"],
    observed_generation: Annotated[int, "status.observedGeneration"],
) -> DaemonSet:
    itself = OwnerRef("apps/v1", "DaemonSet", metadata.name, metadata.uid, controller=True)
    return DaemonSet(
        namespace=metadata.namespace,
        name=metadata.name,
        uid=metadata.uid,
        version=metadata.resource_version,
        created=seconds(metadata.creation_timestamp),
        annotations=metadata.annotations,
        selector=selector,
        template=pod_from_template(template, metadata.namespace, metadata.name, (itself,)),
        observed=observed_generation >= metadata.generation,
        terminating=metadata.deletion_timestamp is not None,
    )


class _Object(Wire):
    metadata: _Metadata


def decode_policy(raw: Source) -> Policy:
    """A policy that is wrong still decodes, with its problems, so that its status can name them."""
    metadata = decode(raw, _Object).metadata
    body = msgspec.json.decode(raw, type=dict[str, Any])
    problems = tuple(policy_problems(body, stored=True))
    return Policy(
        namespace="" if body.get("kind") == "ClusterPlacementPolicy" else metadata.namespace,
        name=metadata.name,
        uid=metadata.uid,
        generation=metadata.generation,
        created=seconds(metadata.creation_timestamp),
        spec=PolicySpec() if problems else msgspec.convert(without_nulls(body["spec"]), PolicySpec),
        problems=problems,
        status=body.get("status") or {},
    )


DECODERS: dict[str, Callable[[Source], Object]] = {
    "Pod": decode_pod,
    "Node": decode_node,
    "Namespace": decode_namespace,
    "PersistentVolumeClaim": decode_claim,
    "PersistentVolume": decode_volume,
    "CSINode": decode_csi_node,
    "PriorityClass": FieldDecoder(PriorityClass),
    "PodDisruptionBudget": decode_budget,
    "DaemonSet": decode_daemon_set,
    "PlacementPolicy": decode_policy,
    "ClusterPlacementPolicy": decode_policy,
    "CSIDriver": FieldDecoder(constraints.CsiDriver),
    "DeviceClass": FieldDecoder(constraints.DeviceClass),
    "RuntimeClass": constraints.decode_runtime_class,
    "LimitRange": constraints.decode_limit_range,
    "ResourceQuota": constraints.decode_resource_quota,
    "HorizontalPodAutoscaler": decode_autoscaler,
    "PodMove": decode_pod_move,
}
