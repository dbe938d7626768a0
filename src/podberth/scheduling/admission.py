"""What the API server's built-in admission adds to a new pod, before any webhook sees it."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from podberth.model.constraints import Amounts, Limit, LimitRange, RuntimeClass
from podberth.model.objects import Pod, SharedPodSpec
from podberth.model.requests import Container, Demands, Resources, decode_demands, total_requests
from podberth.model.rules import Toleration
from podberth.model.wire import Quantities
from podberth.scheduling.cluster import Cluster

DEFAULT_TOLERATIONS = tuple(
    Toleration(f"node.kubernetes.io/{problem}", "Exists", effect="NoExecute", toleration_seconds=300)
    for problem in ("not-ready", "unreachable")
)


def with_admission_defaults(pod: Pod, cluster: Cluster) -> Pod:
    """The pod with its LimitRange defaults, default tolerations, priority and RuntimeClass. Idempotent."""
    shared = _with_limit_ranges(pod.shared, pod.namespace, cluster)
    shared = _with_priority(_with_default_tolerations(shared), cluster)
    if runtime_class := cluster.runtime_classes.get(("", shared.runtime_class)):
        shared = _with_runtime_class(shared, runtime_class)
    elif shared.runtime_class and "RuntimeClass" in cluster.unreadable:
        unknown = f"the RuntimeClass {shared.runtime_class}, which cannot be read"
        if unknown not in shared.unchecked:
            shared = replace(shared, unchecked=(*shared.unchecked, unknown))
    return pod if shared is pod.shared else replace(pod, shared=shared)


def class_objection(pod: Pod, cluster: Cluster) -> str | None:
    """Why admission would refuse a new pod for its PriorityClass or RuntimeClass."""
    shared, placement = pod.shared, pod.shared.placement
    priority_class = placement.priority_class_name
    # Every cluster has the system classes, so an index without them has not read the kind.
    all_known = ("", "system-node-critical") in cluster.priority_classes
    if priority_class and all_known and ("", priority_class) not in cluster.priority_classes:
        return f"its PriorityClass {priority_class} does not exist"
    if not shared.runtime_class or "RuntimeClass" in cluster.unreadable:
        return None
    runtime_class = cluster.runtime_classes.get(("", shared.runtime_class))
    if runtime_class is None:
        return f"its RuntimeClass {shared.runtime_class} does not exist"
    for key, value in runtime_class.node_selector.items():
        if placement.node_selector.get(key, value) != value:
            return f"its nodeSelector contradicts {key}={value} of RuntimeClass {runtime_class.name}"
    return None


def limits_in(namespace: str, cluster: Cluster) -> Iterator[tuple[str, Limit]]:
    """Each with the name of its LimitRange. The API server takes several in no fixed order, and podberth by name."""
    for limit_range in cluster.in_namespace(LimitRange, namespace):
        yield from ((limit_range.name, limit) for limit in limit_range.limits)


def _with_limit_ranges(shared: SharedPodSpec, namespace: str, cluster: Cluster) -> SharedPodSpec:
    # Within one LimitRange the last entry wins, and among several the first.
    entries = [(name, limit) for name, limit in limits_in(namespace, cluster) if limit.type == "Container"]
    if not entries:
        return shared
    limits: Quantities = {}
    requests: Quantities = {}
    for _, limit in sorted(entries, key=lambda entry: entry[0], reverse=True):
        limits |= _quantities(limit.default_limits)
        requests |= _quantities(limit.default_requests)

    def defaulted(container: Container) -> Container:
        own = container.resources or Resources()
        # A container's own limit has already stood in for its request by the time the LimitRange is applied.
        return replace(container, resources=Resources(requests | own.limits | own.requests, limits | own.limits))

    old = decode_demands(shared.demands)
    containers, init_containers = tuple(map(defaulted, old.containers)), tuple(map(defaulted, old.init_containers))
    return _with_demands(shared, old, replace(old, containers=containers, init_containers=init_containers))


def _with_default_tolerations(shared: SharedPodSpec) -> SharedPodSpec:
    own = shared.placement.tolerations
    missing = tuple(
        default
        for default in DEFAULT_TOLERATIONS
        if not any(each.key in ("", default.key) and each.effect in ("", default.effect) for each in own)
    )
    return replace(shared, placement=replace(shared.placement, tolerations=own + missing)) if missing else shared


def _with_priority(shared: SharedPodSpec, cluster: Cluster) -> SharedPodSpec:
    if name := shared.placement.priority_class_name:
        chosen = cluster.priority_classes.get(("", name))
    else:
        defaults = (each for each in cluster.priority_classes.values() if each.global_default)
        chosen = min(defaults, key=lambda each: each.value, default=None)
    if chosen is None or (chosen.name, chosen.value) == (name, shared.priority):
        return shared
    return replace(shared, priority=chosen.value, placement=replace(shared.placement, priority_class_name=chosen.name))


def _with_runtime_class(shared: SharedPodSpec, runtime_class: RuntimeClass) -> SharedPodSpec:
    own = shared.placement
    placement = replace(
        own,
        node_selector=runtime_class.node_selector | own.node_selector,
        tolerations=own.tolerations + tuple(each for each in runtime_class.tolerations if each not in own.tolerations),
    )
    if placement != own:
        shared = replace(shared, placement=placement)
    old = decode_demands(shared.demands)
    return _with_demands(shared, old, replace(old, overhead=_quantities(runtime_class.overhead)))


def _with_demands(shared: SharedPodSpec, old: Demands, new: Demands) -> SharedPodSpec:
    if new == old:
        return shared
    return replace(shared, demands=msgspec.json.encode(new), requests=total_requests(new))


def _quantities(amounts: Amounts) -> Quantities:
    return {resource: f"{amount}m" for resource, amount in amounts.items()}
