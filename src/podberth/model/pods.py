"""JSON to Pod. Equal parts are built once and shared until their last user goes, which is what lets 150,000 fit."""

from functools import lru_cache
from hashlib import blake2b
from sys import intern
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from msgspec import Raw, field

from podberth.model import names
from podberth.model.objects import Labels, Marks, OwnerRef, Pod, Traits
from podberth.model.requests import ContainerStatus, Demands, host_ports, total_requests
from podberth.model.rules import Affinity, HostPort, Placement, Spread, Toleration
from podberth.model.wire import Condition, Decoder, Metadata, Source, Wire, blank_nulls, interned

_NULL = Raw(b"null")
_NO_MARKS = Marks()


class _Metadata(Metadata):
    labels: Raw = _NULL
    annotations: Marks = _NO_MARKS
    owner_references: Raw = _NULL


class _Named(Wire):
    name: str = ""


class _ClaimSource(Wire):
    claim_name: str = ""


class _Volume(Wire):
    name: str = ""
    persistent_volume_claim: _ClaimSource | None = None
    ephemeral: Wire | None = None
    # Disks named in the pod itself, whose conflicts and limits are not modelled.
    gce_disk: Wire | None = field(default=None, name="gcePersistentDisk")
    aws_disk: Wire | None = field(default=None, name="awsElasticBlockStore")
    azure_disk: Wire | None = None
    iscsi: Wire | None = None
    rbd: Wire | None = None


class _Container(Wire):
    name: str = ""
    resources: Raw = _NULL
    ports: Raw = _NULL
    restart_policy: str = ""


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
    scheduler_name: str = ""
    resource_claims: tuple[_Named, ...] = ()
    containers: tuple[_Container, ...] = ()
    init_containers: tuple[_Container, ...] = ()
    resources: Raw = _NULL
    overhead: Raw = _NULL
    host_network: bool = False


class _ContainerStatus(Wire):
    name: str = ""
    resources: Raw = _NULL
    allocated_resources: Raw = _NULL


class _Status(Wire):
    phase: str = ""
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[_ContainerStatus, ...] = ()
    init_container_statuses: tuple[_ContainerStatus, ...] = ()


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
_decode_demands = Decoder(Demands).decode
_decode_statuses = Decoder(tuple[ContainerStatus, ...]).decode
_encode = msgspec.json.Encoder().encode

_labels: WeakValueDictionary[bytes, Labels] = WeakValueDictionary()
_traits: WeakValueDictionary[bytes, Traits] = WeakValueDictionary()
_affinities: WeakValueDictionary[bytes, Affinity] = WeakValueDictionary()


def decode_pod(raw: Source) -> Pod:
    wire = _decode_pod(raw)
    metadata, spec, status = wire.metadata, wire.spec, wire.status
    name, node, volumes, gates = metadata.name, spec.node_name, spec.volumes, spec.scheduling_gates
    spec.node_name, spec.volumes, spec.scheduling_gates = "", (), ()

    claims: tuple[str, ...] = ()
    ephemeral: tuple[str, ...] = ()
    inline_disk = ready = infeasible = False
    for volume in volumes:
        if volume.persistent_volume_claim:
            claims += (volume.persistent_volume_claim.claim_name,)
        elif volume.ephemeral:
            ephemeral += (f"{name}-{volume.name}",)
        elif volume.iscsi or volume.rbd or volume.gce_disk or volume.aws_disk or volume.azure_disk:
            inline_disk = True
    for condition in status.conditions:
        if condition.type == "Ready":
            ready = condition.status == "True"
        elif condition.reason == "Infeasible" and condition.type == "PodResizePending":
            infeasible = True

    statuses = status.container_statuses + status.init_container_statuses
    shared = (spec, metadata.annotations, metadata.owner_references, statuses, infeasible, inline_disk)
    key = _digest(_encode(shared))
    traits = _traits.get(key)
    if traits is None:
        traits = _traits[key] = _build_traits(*shared)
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
        traits,
        intern(node),
        tuple(dict.fromkeys(claims + ephemeral)) if claims or ephemeral else (),
        ephemeral,
        tuple(gate.name for gate in gates) if gates else (),
        phase == "Running",
        phase == "Succeeded" or phase == "Failed",
        ready,
        metadata.deletion_timestamp is not None,
    )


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


def _build_traits(
    spec: _Spec,
    marks: Marks,
    raw_owners: Raw,
    statuses: tuple[_ContainerStatus, ...],
    infeasible: bool,
    inline_disk: bool,
) -> Traits:
    owners = _owners(bytes(raw_owners))
    controller = next((owner for owner in owners if owner.controller), None)
    demands = {
        "containers": spec.containers,
        "initContainers": spec.init_containers,
        "resources": spec.resources,
        "overhead": spec.overhead,
        "hostNetwork": spec.host_network,
    }
    requests, ports = _room(_encode(demands), _encode(statuses), infeasible)
    unchecked = {
        f"the scheduler {spec.scheduler_name}": spec.scheduler_name not in ("", names.DEFAULT_SCHEDULER),
        "resource claims": spec.resource_claims,
        "a disk that is named in the pod itself": inline_disk,
    }
    return Traits(
        placement=Placement(
            _node_selector(bytes(spec.node_selector)),
            _affinity(spec.affinity),
            _tolerations(bytes(spec.tolerations)),
            () if spec.topology_spread_constraints == _NULL else _decode_spreads(spec.topology_spread_constraints),
            intern(spec.priority_class_name),
        ),
        marks=_NO_MARKS if marks == _NO_MARKS else marks,
        owners=owners,
        controller=controller,
        requests=requests,
        host_ports=ports,
        host_network=spec.host_network,
        priority=spec.priority,
        is_daemon=controller is not None and controller.kind == "DaemonSet",
        unchecked=tuple(what for what, applies in unchecked.items() if applies),
    )


# Every daemon pod names its own node and so has Traits of its own, but these parts of them still repeat.


@lru_cache(maxsize=512)
def _owners(raw: bytes) -> tuple[OwnerRef, ...]:
    return () if raw == b"null" else _decode_owners(raw)


@lru_cache(maxsize=512)
def _node_selector(raw: bytes) -> dict[str, str]:
    return {} if raw == b"null" else blank_nulls(_decode_strings(raw))


@lru_cache(maxsize=512)
def _tolerations(raw: bytes) -> tuple[Toleration, ...]:
    return () if raw == b"null" else _decode_tolerations(raw)


@lru_cache(maxsize=512)
def _room(demands: bytes, statuses: bytes, infeasible: bool) -> tuple[dict[str, int], tuple[HostPort, ...]]:
    spec = _decode_demands(demands)
    return total_requests(spec, _decode_statuses(statuses), infeasible), host_ports(spec)


def _affinity(raw: Raw) -> Affinity | None:
    if raw == _NULL:
        return None
    key = _digest(raw)
    return _affinities.get(key) or _affinities.setdefault(key, _decode_affinity(raw))


def _digest(data: Source) -> bytes:
    return blake2b(data, digest_size=16).digest()
