"""A HorizontalPodAutoscaler, boiled down to the sizes at which one extra pod would make it scale up for good.

For most metrics its controller wants ceil(usage / target * pods), where it counts every pod that the selector picks.
Load is shared, so an extra pod lowers the usage and changes nothing. Memory is not: with n + 1 pods the same sum asks
for n + 1 replicas, and it still does once the extra pod has become one of them.

The usage itself is not kept. It changes every few seconds, and each change to the index wakes the held pods.
"""

import re
from typing import NamedTuple

from msgspec import field

from podberth.model.objects import OwnerRef
from podberth.model.units import parse_quantity
from podberth.model.wire import Metadata, Source, Wire, decode

_DEFAULT_TOLERANCE = 0.1
_SHARED_LOAD = re.compile(r"cpu|per.?sec|requests|(^|[^a-z])[qr]ps($|[^a-z])", re.IGNORECASE)
_LARGEST_SEARCHED = 1000

_Quantity = str | float | int | None


class Autoscaler(NamedTuple):
    namespace: str
    name: str
    target: OwnerRef  # Without a uid.
    grows_below: int = 0  # With fewer replicas than this, an extra pod would stay.
    metric: str = ""  # The one that would keep it.
    usage_known: bool = True
    counts_extra_pods: bool = False  # At any size.


class _Amount(Wire):
    value: _Quantity = None
    average_value: _Quantity = None
    average_utilization: int | None = None


class _Named(Wire):
    name: str = ""


class _Source(_Named):
    container: str = ""
    metric: _Named = field(default_factory=_Named)
    target: _Amount = field(default_factory=_Amount)
    current: _Amount = field(default_factory=_Amount)


class _Metric(Wire):
    resource: _Source | None = None
    container_resource: _Source | None = None
    pods: _Source | None = None
    object: _Source | None = None
    external: _Source | None = None

    @property
    def source(self) -> _Source:
        return self.resource or self.container_resource or self.pods or self.object or self.external or _Source()

    @property
    def name(self) -> str:
        source = self.source
        return (source.name or source.metric.name) + (source.container and f" of container {source.container}")

    @property
    def is_per_pod(self) -> bool:
        return not (self.object or self.external)

    @property
    def counts_an_extra_pod(self) -> bool:
        if not self.is_per_pod:
            # A total is divided by an `averageValue`, as KEDA does by default, whatever the number of pods.
            return self.source.target.value is not None
        # Only its name tells whether the pods share a custom metric. In doubt they do not.
        return not _SHARED_LOAD.search(self.source.name or self.source.metric.name)


class _ScalingRules(Wire):
    select_policy: str = ""
    tolerance: _Quantity = None

    @property
    def slack(self) -> float:
        return _DEFAULT_TOLERANCE if self.tolerance is None else parse_quantity(self.tolerance) / 1000


class _Behavior(Wire):
    scale_up: _ScalingRules = field(default_factory=_ScalingRules)
    scale_down: _ScalingRules = field(default_factory=_ScalingRules)


class _Spec(Wire):
    scale_target_ref: OwnerRef = OwnerRef()
    min_replicas: int = 1
    max_replicas: int = 0
    metrics: tuple[_Metric, ...] = ()
    behavior: _Behavior = field(default_factory=_Behavior)


class _Status(Wire):
    current_metrics: tuple[_Metric, ...] = ()


class _Autoscaler(Wire):
    metadata: Metadata
    spec: _Spec = field(default_factory=_Spec)
    status: _Status = field(default_factory=_Status)


def decode_autoscaler(raw: Source) -> Autoscaler:
    wire = decode(raw, _Autoscaler)
    spec, readings = wire.spec, wire.status.current_metrics
    found = Autoscaler(wire.metadata.namespace, wire.metadata.name, spec.scale_target_ref)
    if spec.behavior.scale_up.select_policy == "Disabled":
        return found
    for position, metric in enumerate(spec.metrics):
        if metric.counts_an_extra_pod:
            # The controller reports in the order of the spec, with a blank entry for a metric that failed.
            reading = readings[position] if position < len(readings) else _Metric()
            ratio = _ratio(reading.source.current, metric.source.target) if reading.name == metric.name else None
            size = _first_safe_size(ratio, metric.is_per_pod, spec)
            found = found._replace(counts_extra_pods=True)
            if size > max(found.grows_below, spec.min_replicas):
                found = found._replace(grows_below=size, metric=metric.name, usage_known=ratio is not None)
    return found


def _ratio(current: _Amount, target: _Amount) -> float | None:
    pairs = (
        (current.value, target.value),
        (current.average_value, target.average_value),
        (current.average_utilization, target.average_utilization),
    )
    for used, wanted in pairs:
        if used is not None and wanted is not None and (whole := parse_quantity(wanted)):
            return parse_quantity(used) / whole
    return None


def _first_safe_size(ratio: float | None, is_per_pod: bool, spec: _Spec) -> int:
    """The controller does nothing while the ratio of usage to target is within its tolerance of 1."""
    if ratio is not None and ratio > 1 + spec.behavior.scale_up.slack:
        return spec.max_replicas
    floor, usage = 1 - spec.behavior.scale_down.slack, 1.0 if ratio is None else ratio

    def grows(replicas: int) -> bool:
        # A new pod may start light. That can pull the average out of the tolerance while the sum still asks for it.
        lowest = max(usage, 1) * replicas / (replicas + 1) if is_per_pod or ratio is None else usage
        return usage * (replicas + 1) > replicas and lowest < floor

    sizes = range(1, min(spec.max_replicas, _LARGEST_SEARCHED))
    return next((size for size in sizes if not grows(size)), spec.max_replicas)
