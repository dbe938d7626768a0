"""The objects that change or refuse a new pod: RuntimeClass, LimitRange, ResourceQuota, CSIDriver and DeviceClass.

podberth works without the right to read them. Amounts are in thousandths of their unit.
"""

from typing import Annotated, NamedTuple

from podberth.model.rules import Toleration
from podberth.model.units import parse_quantity
from podberth.model.wire import FieldDecoder, Metadata, Quantities, Wire

OPTIONAL_KINDS = frozenset(
    {"CSIDriver", "DeviceClass", "HorizontalPodAutoscaler", "LimitRange", "PodMove", "ResourceQuota", "RuntimeClass"}
)

Amounts = dict[str, int]


class CsiDriver(NamedTuple):
    name: Annotated[str, "metadata.name"]
    must_be_on_node: Annotated[bool, "spec.preventPodSchedulingIfMissing"]
    attach_required: Annotated[bool, "spec.attachRequired"] = True


class DeviceClass(NamedTuple):
    name: Annotated[str, "metadata.name"]
    extended_resource: Annotated[str, "spec.extendedResourceName"]  # Its devices serve this on nodes that lack it.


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


@FieldDecoder
def decode_runtime_class(
    metadata: Metadata,
    node_selector: Annotated[dict[str, str], "scheduling.nodeSelector"],
    tolerations: Annotated[tuple[Toleration, ...], "scheduling.tolerations"],
    overhead: Annotated[Quantities, "overhead.podFixed"],
) -> RuntimeClass:
    return RuntimeClass(metadata.name, node_selector, tolerations, amounts(overhead))


class _Limit(Wire):
    type: str = ""
    min: Quantities = {}
    max: Quantities = {}
    default: Quantities = {}
    default_request: Quantities = {}
    max_limit_request_ratio: Quantities = {}


@FieldDecoder
def decode_limit_range(metadata: Metadata, limits: Annotated[tuple[_Limit, ...], "spec.limits"]) -> LimitRange:
    return LimitRange(metadata.namespace, metadata.name, tuple(map(_limit, limits)))


def _limit(wire: _Limit) -> Limit:
    # The API server fills in the defaults like this, and a manifest has not been through it.
    default_limits = amounts(wire.max | wire.default)
    default_requests = amounts(wire.min) | default_limits | amounts(wire.default_request)
    ratio = amounts(wire.max_limit_request_ratio)
    return Limit(wire.type, amounts(wire.min), amounts(wire.max), default_limits, default_requests, ratio)


@FieldDecoder
def decode_resource_quota(
    metadata: Metadata,
    hard: Annotated[Quantities, "spec.hard"],
    used: Annotated[Quantities, "status.used"],
    named: Annotated[tuple[str, ...], "spec.scopes"],
    selected: Annotated[tuple[Scope, ...], "spec.scopeSelector.matchExpressions"],
) -> ResourceQuota:
    scopes = (*map(Scope, named), *selected)
    return ResourceQuota(metadata.namespace, metadata.name, amounts(hard), amounts(used), scopes)
