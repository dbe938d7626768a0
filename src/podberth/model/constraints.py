"""The objects that change or refuse a new pod: RuntimeClass, LimitRange, ResourceQuota, CSIDriver and DeviceClass.

podberth works without the right to read them. Amounts are in thousandths of their unit.
"""

from typing import NamedTuple

from msgspec import field

from podberth.model.rules import Toleration
from podberth.model.units import parse_quantity
from podberth.model.wire import Metadata, Quantities, Source, Wire, decode

OPTIONAL_KINDS = frozenset({"CSIDriver", "DeviceClass", "LimitRange", "PodMove", "ResourceQuota", "RuntimeClass"})

Amounts = dict[str, int]


class CsiDriver(NamedTuple):
    name: str
    attach_required: bool
    must_be_on_node: bool  # `preventPodSchedulingIfMissing`


class DeviceClass(NamedTuple):
    name: str
    extended_resource: str  # The resource that its devices serve on nodes that do not list it; empty if none.


class RuntimeClass(NamedTuple):
    name: str
    node_selector: dict[str, str]
    tolerations: tuple[Toleration, ...]
    overhead: Amounts


class Limit(NamedTuple):
    """One entry of a LimitRange."""

    type: str
    min: Amounts
    max: Amounts
    default_limits: Amounts
    default_requests: Amounts
    max_ratio: Amounts


class LimitRange(NamedTuple):
    namespace: str
    name: str
    limits: tuple[Limit, ...]


class Scope(Wire):
    scope_name: str
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class ResourceQuota(NamedTuple):
    namespace: str
    name: str
    hard: Amounts
    used: Amounts  # Lacks what its controller has not counted yet, which is everything in a manifest.
    scopes: tuple[Scope, ...]


Constraint = CsiDriver | DeviceClass | RuntimeClass | LimitRange | ResourceQuota


def amounts(quantities: Quantities) -> Amounts:
    return {resource: parse_quantity(quantity) for resource, quantity in quantities.items()}


class _CsiDriverSpec(Wire):
    attach_required: bool = True
    prevent_pod_scheduling_if_missing: bool = False


class _CsiDriver(Wire):
    metadata: Metadata
    spec: _CsiDriverSpec = field(default_factory=_CsiDriverSpec)


def decode_csi_driver(raw: Source) -> CsiDriver:
    wire = decode(raw, _CsiDriver)
    return CsiDriver(wire.metadata.name, wire.spec.attach_required, wire.spec.prevent_pod_scheduling_if_missing)


class _DeviceClassSpec(Wire):
    extended_resource_name: str = ""


class _DeviceClass(Wire):
    metadata: Metadata
    spec: _DeviceClassSpec = field(default_factory=_DeviceClassSpec)


def decode_device_class(raw: Source) -> DeviceClass:
    wire = decode(raw, _DeviceClass)
    return DeviceClass(wire.metadata.name, wire.spec.extended_resource_name)


class _Scheduling(Wire):
    node_selector: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()


class _Overhead(Wire):
    pod_fixed: Quantities = {}


class _RuntimeClass(Wire):
    metadata: Metadata
    scheduling: _Scheduling = field(default_factory=_Scheduling)
    overhead: _Overhead = field(default_factory=_Overhead)


def decode_runtime_class(raw: Source) -> RuntimeClass:
    wire = decode(raw, _RuntimeClass)
    scheduling, overhead = wire.scheduling, amounts(wire.overhead.pod_fixed)
    return RuntimeClass(wire.metadata.name, scheduling.node_selector, scheduling.tolerations, overhead)


class _Limit(Wire):
    type: str = ""
    min: Quantities = {}
    max: Quantities = {}
    default: Quantities = {}
    default_request: Quantities = {}
    max_limit_request_ratio: Quantities = {}


class _LimitRangeSpec(Wire):
    limits: tuple[_Limit, ...] = ()


class _LimitRange(Wire):
    metadata: Metadata
    spec: _LimitRangeSpec = field(default_factory=_LimitRangeSpec)


def decode_limit_range(raw: Source) -> LimitRange:
    wire = decode(raw, _LimitRange)
    return LimitRange(wire.metadata.namespace, wire.metadata.name, tuple(map(_limit, wire.spec.limits)))


def _limit(wire: _Limit) -> Limit:
    # The API server fills in the defaults like this, and a manifest has not been through it.
    default_limits = amounts(wire.max | wire.default)
    default_requests = amounts(wire.min) | default_limits | amounts(wire.default_request)
    ratio = amounts(wire.max_limit_request_ratio)
    return Limit(wire.type, amounts(wire.min), amounts(wire.max), default_limits, default_requests, ratio)


class _ScopeSelector(Wire):
    match_expressions: tuple[Scope, ...] = ()


class _QuotaSpec(Wire):
    hard: Quantities = {}
    scopes: tuple[str, ...] = ()
    scope_selector: _ScopeSelector = field(default_factory=_ScopeSelector)


class _QuotaStatus(Wire):
    used: Quantities = {}


class _ResourceQuota(Wire):
    metadata: Metadata
    spec: _QuotaSpec = field(default_factory=_QuotaSpec)
    status: _QuotaStatus = field(default_factory=_QuotaStatus)


def decode_resource_quota(raw: Source) -> ResourceQuota:
    wire = decode(raw, _ResourceQuota)
    metadata, spec = wire.metadata, wire.spec
    scopes = (*map(Scope, spec.scopes), *spec.scope_selector.match_expressions)
    return ResourceQuota(metadata.namespace, metadata.name, amounts(spec.hard), amounts(wire.status.used), scopes)
