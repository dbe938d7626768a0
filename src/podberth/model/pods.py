"""JSON to Pod. Equal parts are built once and shared until their last user goes, which is what lets 150,000 fit."""

import re
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from itertools import compress
from operator import attrgetter
from sys import intern
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import msgspec
from msgspec import Raw, field
from msgspec.structs import replace

from podberth.model import names
from podberth.model.local_data import OnNode, first_with_data
from podberth.model.objects import (
    NO_DELETION_COST,
    DeletionCost,
    Labels,
    LocalVolume,
    OwnerRef,
    Pod,
    PodAnnotations,
    SharedPodSpec,
)
from podberth.model.requests import Allocation, decode_demands, host_ports, total_requests
from podberth.model.rules import Affinity, HostPort, Placement, Spread, Toleration
from podberth.model.security import OTHER_VOLUME_TYPES, Security
from podberth.model.wire import Condition, Decoder, Metadata, Source, Timestamp, Wire, blank_nulls, interned, seconds
from podberth.model.workloads import kind_named

_NULL = Raw(b"null")
_NO_ANNOTATIONS = PodAnnotations()
_MAX_CACHED_BYTES = 4096
T = TypeVar("T")


class _Metadata(Metadata):
    labels: Raw = _NULL
    annotations: PodAnnotations = _NO_ANNOTATIONS
    owner_references: Raw = _NULL


class _Named(Wire):
    name: str = ""


class _ClaimSource(Wire):
    claim_name: str = ""


class _EmptyDir(Wire):
    medium: str = ""


class _Volume(Wire):
    name: str = ""
    persistent_volume_claim: _ClaimSource | None = None
    ephemeral: Wire | None = None
    host_path: Wire | None = None
    empty_dir: _EmptyDir | None = None
    # Disks named in the pod itself, whose conflicts and limits are not modelled.
    gce_disk: Wire | None = field(default=None, name="gcePersistentDisk")
    aws_disk: Wire | None = field(default=None, name="awsElasticBlockStore")
    azure_disk: Wire | None = None
    iscsi: Wire | None = None
    rbd: Wire | None = None
    # These matter only to Pod Security.
    azure_file: Wire | None = None
    cephfs: Wire | None = None
    cinder: Wire | None = None
    fc: Wire | None = None
    flex_volume: Wire | None = None
    flocker: Wire | None = None
    git_repo: Wire | None = None
    glusterfs: Wire | None = None
    nfs: Wire | None = None
    photon_persistent_disk: Wire | None = None
    portworx_volume: Wire | None = None
    quobyte: Wire | None = None
    scale_io: Wire | None = field(default=None, name="scaleIO")
    storageos: Wire | None = None
    vsphere_volume: Wire | None = None


_VOLUME_FIELDS = dict(zip(_Volume.__struct_encode_fields__, _Volume.__struct_fields__, strict=True))
_other_sources = attrgetter(*(_VOLUME_FIELDS[name] for name in OTHER_VOLUME_TYPES))


class _RestartRule(Wire):
    action: str = ""


class _Container(Wire):
    name: str = ""
    resources: Raw = _NULL
    ports: Raw = _NULL
    restart_policy: str = ""
    restart_policy_rules: tuple[_RestartRule, ...] = ()
    volume_mounts: Raw = _NULL
    security_context: Raw = _NULL


class _Spec(Wire):
    """Shared parts stay raw: for all but the first replica they are only a key."""

    node_name: str = ""
    volumes: tuple[_Volume, ...] = ()
    scheduling_gates: tuple[_Named, ...] = ()
    node_selector: Raw = _NULL
    affinity: Raw = _NULL
    tolerations: Raw = _NULL
    topology_spread_constraints: Raw = _NULL
    priority_class_name: str = ""
    priority: int = 0
    preemption_policy: str = ""
    scheduler_name: str = ""
    resource_claims: tuple[_Named, ...] = ()
    containers: tuple[_Container, ...] = ()
    init_containers: tuple[_Container, ...] = ()
    resources: Raw = _NULL
    overhead: Raw = _NULL
    host_network: bool = False
    host_users: bool = True
    host_pid: bool = field(default=False, name="hostPID")
    host_ipc: bool = field(default=False, name="hostIPC")
    security_context: Raw = _NULL
    os: Raw = _NULL
    runtime_class_name: str = ""
    restart_policy: str = ""
    active_deadline_seconds: int | None = None
    termination_grace_period_seconds: int = 30
    scheduling_group: Wire | None = None
    workload_ref: Wire | None = None  # What Kubernetes 1.35 calls the scheduling group.


class _ContainerStatus(Wire):
    name: str = ""
    resources: Raw = _NULL
    allocated_resources: Raw = _NULL


class _Condition(Condition):
    last_transition_time: Timestamp = None


class _Status(Wire):
    phase: str = ""
    start_time: Timestamp = None
    conditions: tuple[_Condition, ...] = ()
    container_statuses: tuple[_ContainerStatus, ...] = ()
    init_container_statuses: tuple[_ContainerStatus, ...] = ()
    resources: Raw = _NULL
    allocated_resources: Raw = _NULL
    extended_resource_claim_status: Wire | None = None


_Held = tuple[tuple[_ContainerStatus, ...], Raw, Raw, bool]
"""The parts of an `Allocation`, in its order."""


class _Pod(Wire):
    metadata: _Metadata = field(default_factory=_Metadata)
    spec: _Spec = field(default_factory=_Spec)
    status: _Status = field(default_factory=_Status)


_decode_pod = Decoder(_Pod).decode
_decode_strings = Decoder(dict[str, str | None]).decode
_decode_owners = Decoder(tuple[OwnerRef, ...]).decode
_decode_affinity = Decoder(Affinity).decode
_decode_tolerations = Decoder(tuple[Toleration, ...]).decode
_decode_spreads = Decoder(tuple[Spread, ...]).decode
_decode_allocation = Decoder(Allocation).decode
_decode_security = Decoder(Security).decode
_encode = msgspec.json.Encoder().encode

_labels: WeakValueDictionary[bytes, Labels] = WeakValueDictionary()
_shared_specs: WeakValueDictionary[bytes, SharedPodSpec] = WeakValueDictionary()
_affinities: WeakValueDictionary[bytes, Affinity] = WeakValueDictionary()


def decode_pod(raw: Source) -> Pod:
    wire = _decode_pod(raw)
    metadata, spec, status = wire.metadata, wire.spec, wire.status
    name, node, volumes, gates = metadata.name, spec.node_name, spec.volumes, spec.scheduling_gates
    spec.node_name, spec.volumes, spec.scheduling_gates = "", (), ()

    claims: tuple[str, ...] = ()
    ephemeral: tuple[str, ...] = ()
    on_node: tuple[OnNode, ...] = ()
    empty_dirs: tuple[str, ...] = ()
    other_types: tuple[str, ...] = ()
    inline_disk = ready = infeasible = False
    for volume in volumes:
        if volume.empty_dir:
            empty_dirs += (volume.name,)
        elif any(sources := _other_sources(volume)):
            other_types += tuple(compress(OTHER_VOLUME_TYPES, sources))
        if volume.persistent_volume_claim:
            claims += (volume.persistent_volume_claim.claim_name,)
        elif volume.ephemeral:
            ephemeral += (f"{name}-{volume.name}",)
        elif volume.iscsi or volume.rbd or volume.gce_disk or volume.aws_disk or volume.azure_disk:
            inline_disk = True
        elif volume.host_path or (volume.empty_dir and not volume.empty_dir.medium):
            on_node += (OnNode(volume.name, volume.host_path is not None),)
    containers, local_data = spec.containers + spec.init_containers, None
    if on_node:
        mounts = ((container.name, container.volume_mounts) for container in containers)
        local_data = first_with_data(on_node, mounts, metadata.annotations.safe_to_evict_volumes)
    for container in containers:
        container.volume_mounts = _NULL  # The token's volume has a random name, which would keep replicas from sharing.
    ready_since = 0.0
    for condition in status.conditions:
        if condition.type == "Ready":
            ready = condition.status == "True"
            ready_since = seconds(condition.last_transition_time) if ready else 0.0
        elif condition.reason == "Infeasible" and condition.type == "PodResizePending":
            infeasible = True

    statuses = status.container_statuses + status.init_container_statuses
    held = (statuses, status.resources, status.allocated_resources, infeasible)
    has_devices = status.extended_resource_claim_status is not None
    of_volumes = inline_disk, local_data, empty_dirs, other_types
    annotations, cost = metadata.annotations, NO_DELETION_COST
    if annotations.deletion_cost is not None:
        cost = _deletion_cost(str(annotations.deletion_cost), str(annotations.own_deletion_cost))
        annotations = replace(annotations, deletion_cost=None, own_deletion_cost=None)
    if annotations.replaces and node:
        annotations = replace(annotations, replaces="")
    common = (spec, annotations, metadata.owner_references, held, has_devices, *of_volumes)
    key = _digest(_encode(common))
    shared = _shared_specs.get(key)
    if shared is None:
        shared = _shared_specs[key] = _build_shared(*common)
    key = _digest(metadata.labels)
    labels = _labels.get(key)
    if labels is None:
        labels = _labels[key] = interned(
            {} if metadata.labels == _NULL else blank_nulls(_decode_strings(metadata.labels))
        )

    created, phase = metadata.creation_timestamp, status.phase
    return Pod(
        intern(metadata.namespace),
        name,
        metadata.uid,
        metadata.resource_version,
        created.timestamp() if created else 0.0,
        labels,
        shared,
        intern(node),
        tuple(dict.fromkeys(claims + ephemeral)) if claims or ephemeral else (),
        ephemeral,
        tuple(gate.name for gate in gates) if gates else (),
        phase == "Running",
        phase == "Succeeded" or phase == "Failed",
        ready,
        metadata.deletion_timestamp is not None,
        0.0 if metadata.annotations.do_not_disrupt is None else seconds(status.start_time),
        ready_since,
        cost,
    )


@lru_cache(maxsize=512)
def _deletion_cost(text: str, podberths: str) -> DeletionCost:
    return DeletionCost(int(text) if re.fullmatch("-?[0-9]{1,10}", text) else 0, text == podberths, is_set=True)


def pod_from_template(template: dict[str, Any], namespace: str, name: str, owners: tuple[OwnerRef, ...]) -> Pod:
    """The pod that a controller would submit. It has no uid and no age."""
    given = template.get("metadata") or {}
    metadata = {
        "name": name,
        "namespace": namespace,
        "labels": given.get("labels"),
        "annotations": given.get("annotations") or {},
        "ownerReferences": owners,
    }
    return decode_pod(_encode({"metadata": metadata, "spec": template.get("spec") or {}}))


def _build_shared(
    spec: _Spec,
    annotations: PodAnnotations,
    raw_owners: Raw,
    held: _Held,
    has_devices: bool,
    inline_disk: bool,
    local_data: LocalVolume | None,
    empty_dirs: tuple[str, ...],
    other_volume_types: tuple[str, ...],
) -> SharedPodSpec:
    security = _take_security(spec, other_volume_types)
    owners = _owners(bytes(raw_owners))
    controller = next((owner for owner in owners if owner.controller), None)
    demands = {
        "containers": spec.containers,
        "initContainers": spec.init_containers,
        "resources": spec.resources,
        "overhead": spec.overhead,
        "hostNetwork": spec.host_network,
    }
    allocation = dict(zip(Allocation.__struct_encode_fields__, held, strict=True))
    shared_demands, requests, ports = _room(_encode(demands), _encode(allocation))
    containers = spec.containers + spec.init_containers
    restarts_all = any(rule.action == "RestartAllContainers" for c in containers for rule in c.restart_policy_rules)
    unchecked = {
        f"the scheduler {spec.scheduler_name}": spec.scheduler_name not in ("", names.DEFAULT_SCHEDULER),
        "resource claims": spec.resource_claims or has_devices,
        "gang scheduling": spec.scheduling_group or spec.workload_ref,
        "the node feature that RestartAllContainers needs": restarts_all,
        "the node feature that hostNetwork in a user namespace needs": spec.host_network and not spec.host_users,
        "a disk that is named in the pod itself": inline_disk,
    }
    return SharedPodSpec(
        placement=Placement(
            _node_selector(bytes(spec.node_selector)),
            _affinity(spec.affinity),
            _tolerations(bytes(spec.tolerations)),
            () if spec.topology_spread_constraints == _NULL else _decode_spreads(spec.topology_spread_constraints),
            intern(spec.priority_class_name),
        ),
        annotations=_NO_ANNOTATIONS if annotations == _NO_ANNOTATIONS else annotations,
        owners=owners,
        controller=controller,
        requests=requests,
        host_ports=ports,
        host_network=spec.host_network,
        priority=spec.priority,
        is_daemon=controller is not None and kind_named(controller.kind).runs_daemons,
        unchecked=tuple(what for what, applies in unchecked.items() if applies),
        demands=shared_demands,
        runtime_class=intern(spec.runtime_class_name),
        has_deadline=spec.active_deadline_seconds is not None,
        runs_to_completion=spec.restart_policy in ("Never", "OnFailure"),
        never_preempts=spec.preemption_policy == "Never",
        local_data=local_data,
        grace_seconds=spec.termination_grace_period_seconds,
        empty_dirs=empty_dirs,
        has_host_path="hostPath" in other_volume_types,
        security=security,
    )


def _take_security(spec: _Spec, volume_types: tuple[str, ...]) -> bytes:
    """It leaves the containers without their contexts, which their `demands` have no use for."""
    containers = spec.containers + spec.init_containers
    security = {
        "pod": spec.security_context,
        "containers": {each.name: each.security_context for each in containers if each.security_context != _NULL},
        "names": [each.name for each in containers],
        "volumeTypes": sorted(set(volume_types)),
        "sharesHostProcesses": spec.host_pid or spec.host_ipc,
        "os": spec.os,
    }
    for container in containers:
        container.security_context = _NULL
    return _security(_encode(security))


def _cached_if_small(build: Callable[..., T]) -> Callable[..., T]:
    """The cache outlives the pods, dry runs included, so it must not be the one to hold large ones."""
    cached = lru_cache(maxsize=512)(build)
    return lambda *raws: (cached if sum(map(len, raws)) <= _MAX_CACHED_BYTES else build)(*raws)


# Every daemon pod names its own node and so has SharedPodSpec of its own, but these parts of them still repeat.


@_cached_if_small
def _owners(raw: bytes) -> tuple[OwnerRef, ...]:
    return () if raw == b"null" else _decode_owners(raw)


@_cached_if_small
def _node_selector(raw: bytes) -> dict[str, str]:
    return {} if raw == b"null" else blank_nulls(_decode_strings(raw))


@_cached_if_small
def _tolerations(raw: bytes) -> tuple[Toleration, ...]:
    return () if raw == b"null" else _decode_tolerations(raw)


@_cached_if_small
def _security(raw: bytes) -> bytes:
    """Decoded once here, so that a wrong field is an error of the file and not of a later decision."""
    return _encode(_decode_security(raw))


@_cached_if_small
def _room(demands: bytes, allocation: bytes) -> tuple[bytes, dict[str, int], tuple[HostPort, ...]]:
    spec = decode_demands(demands)
    return demands, total_requests(spec, _decode_allocation(allocation)), host_ports(spec)


def _affinity(raw: Raw) -> Affinity | None:
    if raw == _NULL:
        return None
    key = _digest(raw)
    return _affinities.get(key) or _affinities.setdefault(key, _decode_affinity(raw))


def _digest(data: Source) -> bytes:
    return blake2b(data, digest_size=16).digest()
