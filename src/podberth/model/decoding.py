"""JSON to the model, for every kind that the index holds. Pods have a module of their own."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import field

from podberth.model import constraints, names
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
from podberth.model.pods import decode_pod, pod_from_template
from podberth.model.policy import Policy, PolicySpec
from podberth.model.rules import LabelSelector, NodeTerms, Taint
from podberth.model.units import IntOrPercent, parse_quantity, scheduler_units
from podberth.model.validation import policy_problems
from podberth.model.wire import (
    Condition,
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
Object = _Required | constraints.Constraint | PodMove

ZONE_LABELS = {
    "topology.kubernetes.io/zone": None,
    "topology.kubernetes.io/region": None,
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
}
"""The labels that confine a volume, each with the node label that may stand in for it."""


class _Metadata(Metadata):
    labels: dict[str, str] = {}


class _Object(Wire):
    metadata: _Metadata


class _NodeSpec(Wire):
    taints: tuple[Taint, ...] = ()
    unschedulable: bool = False


class _NodeStatus(Wire):
    allocatable: Quantities = {}
    capacity: Quantities = {}
    conditions: tuple[Condition, ...] = ()


class _NodeMetadata(_Metadata):
    annotations: EnforceAnnotation = EnforceAnnotation()


class _Node(Wire):
    metadata: _NodeMetadata
    spec: _NodeSpec = field(default_factory=_NodeSpec)
    status: _NodeStatus = field(default_factory=_NodeStatus)


def decode_node(raw: Source) -> Node:
    wire = decode(raw, _Node)
    allocatable = wire.status.allocatable or wire.status.capacity
    return Node(
        name=wire.metadata.name,
        version=wire.metadata.resource_version,
        labels=interned(wire.metadata.labels),
        taints=wire.spec.taints,
        cordoned=wire.spec.unschedulable,
        ready=all(condition.status == "True" for condition in wire.status.conditions if condition.type == "Ready"),
        allocatable={name: scheduler_units(name, parse_quantity(amount)) for name, amount in allocatable.items()},
        never_enforce=wire.metadata.annotations.never,
    )


class _NamespaceMarks(EnforceAnnotation, frozen=True):
    paused: str | None = field(default=None, name=names.PAUSED)


class _NamespaceMetadata(_Metadata):
    annotations: _NamespaceMarks = field(default_factory=_NamespaceMarks)


class _Namespace(Wire):
    metadata: _NamespaceMetadata


def decode_namespace(raw: Source) -> Namespace:
    metadata = decode(raw, _Namespace).metadata
    labels = metadata.labels | {names.NAMESPACE_NAME: metadata.name}
    return Namespace(metadata.name, labels, metadata.annotations.paused, metadata.annotations.never)


class _ClaimFields(Wire):
    access_modes: tuple[str, ...] = ()
    volume_name: str = ""


class _Claim(_Object):
    spec: _ClaimFields = field(default_factory=_ClaimFields)
    status: _ClaimFields = field(default_factory=_ClaimFields)


def decode_claim(raw: Source) -> Claim:
    wire = decode(raw, _Claim)
    # Attaching goes by what the volume offers, but the scheduler's ReadWriteOncePod goes by what was asked.
    asked = wire.spec.access_modes
    modes = asked if "ReadWriteOncePod" in asked else wire.status.access_modes or asked
    metadata = wire.metadata
    return Claim(metadata.namespace, metadata.name, wire.spec.volume_name, modes, bool(metadata.deletion_timestamp))


class _VolumeAffinity(Wire):
    required: NodeTerms | None = None


class _Csi(Wire):
    driver: str = ""


class _VolumeSpec(Wire):
    node_affinity: _VolumeAffinity = field(default_factory=_VolumeAffinity)
    csi: _Csi = field(default_factory=_Csi)
    claim_ref: Metadata = field(default_factory=Metadata)
    nfs: Wire | None = None
    cephfs: Wire | None = None
    host_path: Wire | None = None


class _Volume(_Object):
    spec: _VolumeSpec = field(default_factory=_VolumeSpec)


def decode_volume(raw: Source) -> Volume:
    wire = decode(raw, _Volume)
    required = wire.spec.node_affinity.required
    zones = {key: value for key, value in wire.metadata.labels.items() if key in ZONE_LABELS}
    terms, claim = required.node_selector_terms if required else None, wire.spec.claim_ref
    mounted_only = bool(wire.spec.nfs or wire.spec.cephfs or wire.spec.host_path)
    return Volume(wire.metadata.name, terms, zones, wire.spec.csi.driver, (claim.namespace, claim.name), mounted_only)


class _Count(Wire):
    count: int | None = None


class _Driver(Wire):
    name: str
    allocatable: _Count = field(default_factory=_Count)


class _CsiNodeSpec(Wire):
    drivers: tuple[_Driver, ...] | None = None


class _CsiNode(_Object):
    spec: _CsiNodeSpec = field(default_factory=_CsiNodeSpec)


def decode_attach_limits(raw: Source) -> AttachLimits:
    wire = decode(raw, _CsiNode)
    counts = {driver.name: driver.allocatable.count for driver in wire.spec.drivers or ()}
    limits = {name: count for name, count in counts.items() if count is not None}
    return AttachLimits(wire.metadata.name, limits, tuple(counts))


class _PriorityClass(_Object):
    value: int = 0
    global_default: bool = False


def decode_priority_class(raw: Source) -> PriorityClass:
    wire = decode(raw, _PriorityClass)
    return PriorityClass(wire.metadata.name, wire.value, wire.global_default)


class _BudgetSpec(Wire):
    selector: LabelSelector | None = None
    unhealthy_pod_eviction_policy: str = ""
    min_available: IntOrPercent | None = None
    max_unavailable: IntOrPercent | None = None


class _BudgetStatus(Wire):
    disruptions_allowed: int | None = None
    current_healthy: int = 0
    desired_healthy: int = 0


class _Budget(_Object):
    spec: _BudgetSpec = field(default_factory=_BudgetSpec)
    status: _BudgetStatus = field(default_factory=_BudgetStatus)


def decode_budget(raw: Source) -> Budget:
    wire = decode(raw, _Budget)
    return Budget(
        wire.metadata.namespace,
        wire.metadata.name,
        wire.spec.selector,
        allowed=wire.status.disruptions_allowed or 0,
        healthy_enough=wire.status.current_healthy >= wire.status.desired_healthy > 0,
        always_allow_unready=wire.spec.unhealthy_pod_eviction_policy == "AlwaysAllow",
        min_available=wire.spec.min_available,
        max_unavailable=wire.spec.max_unavailable,
        counted=wire.status.disruptions_allowed is not None,
        healthy=wire.status.current_healthy,
        desired=wire.status.desired_healthy,
    )


class _DaemonSetMetadata(Metadata):
    annotations: SteerAnnotations = SteerAnnotations()


class _DaemonSetSpec(Wire):
    selector: LabelSelector = LabelSelector()
    template: dict[str, Any] = {}


class _DaemonSetStatus(Wire):
    observed_generation: int = 0


class _DaemonSet(Wire):
    metadata: _DaemonSetMetadata
    spec: _DaemonSetSpec = field(default_factory=_DaemonSetSpec)
    status: _DaemonSetStatus = field(default_factory=_DaemonSetStatus)


def decode_daemon_set(raw: Source) -> DaemonSet:
    wire = decode(raw, _DaemonSet)
    metadata = wire.metadata
    itself = OwnerRef("apps/v1", "DaemonSet", metadata.name, metadata.uid, controller=True)
    return DaemonSet(
        namespace=metadata.namespace,
        name=metadata.name,
        uid=metadata.uid,
        version=metadata.resource_version,
        created=seconds(metadata.creation_timestamp),
        annotations=metadata.annotations,
        selector=wire.spec.selector,
        template=pod_from_template(wire.spec.template, metadata.namespace, metadata.name, (itself,)),
        observed=wire.status.observed_generation >= metadata.generation,
        terminating=metadata.deletion_timestamp is not None,
    )


def decode_policy(raw: Source) -> Policy:
    """A policy that is wrong still decodes, with its problems, so that its status can name them."""
    metadata = decode(raw, _Object).metadata
    body = msgspec.json.decode(raw, type=dict[str, Any])
    problems = tuple(policy_problems(body))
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
    "CSINode": decode_attach_limits,
    "PriorityClass": decode_priority_class,
    "PodDisruptionBudget": decode_budget,
    "DaemonSet": decode_daemon_set,
    "PlacementPolicy": decode_policy,
    "ClusterPlacementPolicy": decode_policy,
    "CSIDriver": constraints.decode_csi_driver,
    "DeviceClass": constraints.decode_device_class,
    "RuntimeClass": constraints.decode_runtime_class,
    "LimitRange": constraints.decode_limit_range,
    "ResourceQuota": constraints.decode_resource_quota,
    "PodMove": decode_pod_move,
}
