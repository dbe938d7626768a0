"""Whether built-in admission would refuse a new pod. Amounts are in thousandths of their unit."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce

from podberth.model.constraints import Amounts, Limit, ResourceQuota, Scope, amounts
from podberth.model.objects import Pod
from podberth.model.requests import Container, Demands, asked, decode_demands, pod_limits, pod_requests
from podberth.model.units import format_quantity, scheduler_units
from podberth.scheduling.admission import class_objection, limits_in, with_admission_defaults
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.pod_security import security_objection

_ONE = 1000
_COMPUTE = ("cpu", "memory")
_STANDARD = (*_COMPUTE, "ephemeral-storage")


def admission_objection(
    pod: Pod, cluster: Cluster, replacing: Pod | None = None, promised: Iterable[Pod] = (), *, with_quotas: bool = True
) -> str | None:
    """Why built-in admission would refuse this new pod, for any reason that podberth can see.

    `replacing` will be gone by then, and the `promised` pods will have been created.
    """
    if objection := class_objection(pod, cluster) or security_objection(pod, cluster):
        return objection
    limits = list(limits_in(pod.namespace, cluster))
    quotas = cluster.in_namespace(ResourceQuota, pod.namespace) if with_quotas else []
    if not (limits or quotas):
        return None
    pod = with_admission_defaults(pod, cluster)
    demands = decode_demands(pod.shared.demands)
    for name, limit in limits:
        for problem in _outside_limit(demands, limit):
            return f"LimitRange {name} would refuse it: {problem}"
    created = list(promised) if quotas else []
    for quota in quotas:
        if _in_scope(pod, quota):
            quota = reduce(with_pod_counted, created, quota)
            for problem in (*_unstated(demands, quota), *_exceeded(pod, quota, cluster, replacing)):
                return f"ResourceQuota {quota.name} would refuse it: {problem}"
    return None


def with_pod_counted(quota: ResourceQuota, pod: Pod, sign: int = 1) -> ResourceQuota:
    """The quota once this pod has come (1) or gone (-1), for an index that no quota controller keeps current."""
    if not _in_scope(pod, quota):
        return quota
    usage = _usage(pod)
    return quota._replace(used={name: max(0, used + sign * usage[name]) for name, used in quota.used.items()})


def _containers(demands: Demands) -> tuple[Container, ...]:
    return demands.containers + demands.init_containers


def _limits_of(container: Container) -> Amounts:
    return amounts(container.resources.limits) if container.resources else {}


def _outside_limit(demands: Demands, limit: Limit) -> Iterator[str]:
    if limit.type == "Pod":
        yield from _outside_bounds("the pod", pod_requests(demands), pod_limits(demands), limit)
    elif limit.type == "Container":
        for container in _containers(demands):
            who, requests, limits = f"container {container.name}", asked(container.resources), _limits_of(container)
            yield from _outside_bounds(who, requests, limits, limit)
            for resource in limit.default_limits.keys() & limits.keys():
                if requests[resource] > limits[resource]:
                    yield f"{who} requests more {resource} than its default limit, {_shown(resource, limits[resource])}"


def _outside_bounds(who: str, requests: Amounts, limits: Amounts, limit: Limit) -> Iterator[str]:
    for resource, least in limit.min.items():
        if resource not in requests or min(requests[resource], limits.get(resource, least)) < least:
            yield f"{who} must request at least {_shown(resource, least)} {resource}"
    for resource, most in limit.max.items():
        if resource not in limits or max(limits[resource], requests.get(resource, 0)) > most:
            yield f"{who} must be limited to at most {_shown(resource, most)} {resource}"
    for resource, ratio in limit.max_ratio.items():
        request, ceiling = requests.get(resource), limits.get(resource)
        if not (request and ceiling) or ceiling * _ONE > ratio * request:
            yield f"{who} needs a {resource} limit of at most {ratio / _ONE:g} times its request"


def _in_scope(pod: Pod, quota: ResourceQuota) -> bool:
    return all(_matches(pod, scope) for scope in quota.scopes)


def _matches(pod: Pod, scope: Scope) -> bool:
    match scope.scope_name:
        case "Terminating" | "NotTerminating":
            return pod.shared.has_deadline == (scope.scope_name == "Terminating")
        case "BestEffort" | "NotBestEffort":
            return _is_best_effort(decode_demands(pod.shared.demands)) == (scope.scope_name == "BestEffort")
        case "PriorityClass":
            name = pod.shared.placement.priority_class_name
            found = name in scope.values if scope.operator in ("In", "NotIn") else bool(name)
            return found == (scope.operator in ("In", "Exists"))
        case "CrossNamespacePodAffinity":
            return _looks_into_other_namespaces(pod)
        case _:
            return False  # A scope of another kind, such as claims.


def _is_best_effort(demands: Demands) -> bool:
    stated = (demands.resources, *(container.resources for container in _containers(demands)))
    return not any(
        amounts(quantities).get(resource)
        for resources in stated
        if resources
        for quantities in (resources.requests, resources.limits)
        for resource in _COMPUTE
    )


def _looks_into_other_namespaces(pod: Pod) -> bool:
    affinity = pod.shared.placement.affinity
    return affinity is not None and any(
        term.namespaces or term.namespace_selector is not None
        for rules in (affinity.pod_affinity, affinity.pod_anti_affinity)
        if rules
        for term in (*rules.required, *(weighted.pod_affinity_term for weighted in rules.preferred))
    )


def _unstated(demands: Demands, quota: ResourceQuota) -> Iterator[str]:
    """A quota on CPU or memory demands a figure from every container, unless the pod states its own."""
    if demands.resources and (demands.resources.requests or demands.resources.limits):
        return
    for name in sorted(quota.hard):
        side, _, resource = name.rpartition(".")
        if resource in _COMPUTE and side in ("", "requests", "limits"):
            for container in _containers(demands):
                if resource not in (_limits_of(container) if side == "limits" else asked(container.resources)):
                    yield f"container {container.name} must state {side or 'requests'}.{resource}"


def _exceeded(pod: Pod, quota: ResourceQuota, cluster: Cluster, replacing: Pod | None) -> Iterator[str]:
    needed = _usage(pod)
    freed = _usage(replacing) if replacing and _in_scope(replacing, quota) else Counter()
    for name, hard in sorted(quota.hard.items()):
        if needed[name]:
            used = quota.used.get(name)
            if used is None:
                pods = cluster.pods.in_namespace(quota.namespace)
                used = sum(_usage(other)[name] for other in pods if _in_scope(other, quota))
            left = hard - max(0, used - freed[name])
            if needed[name] > left:
                asks, free, total = (_shown(name, amount) for amount in (needed[name], max(0, left), hard))
                yield f"it needs {asks} of {name}, and {free} of {total} is left"


def _usage(pod: Pod) -> Counter[str]:
    """By the names that a quota uses."""
    usage = Counter({"count/pods": _ONE})
    if pod.finished:
        return usage
    usage["pods"] = _ONE
    demands = decode_demands(pod.shared.demands)
    overhead = Counter(amounts(demands.overhead))
    for resource, amount in (pod_requests(demands) + overhead).items():
        usage[f"requests.{resource}"] = amount
        if resource in _STANDARD or resource.startswith("hugepages-"):
            usage[resource] = amount
    for resource, amount in pod_limits(demands).items():
        if amount and resource in _STANDARD:
            usage[f"limits.{resource}"] = amount + overhead[resource]
    return usage


def _shown(name: str, amount: int) -> str:
    resource = name.removeprefix("requests.").removeprefix("limits.")
    units = scheduler_units(resource, amount)
    return format_quantity(resource, units) if units else "0"
