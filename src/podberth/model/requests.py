"""What a pod asks of its node, added up as the scheduler does."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from podberth.model.rules import HostPort
from podberth.model.units import parse_quantity, scheduler_units
from podberth.model.wire import Decoder, Quantities, Wire


class Resources(Wire):
    requests: Quantities = {}
    limits: Quantities = {}


class Port(Wire):
    container_port: int = 0
    host_port: int = 0
    protocol: str = ""
    hostIP: str = ""


class Container(Wire):
    name: str = ""
    resources: Resources | None = None
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""


class ContainerStatus(Wire):
    name: str = ""
    resources: Resources | None = None
    allocated_resources: Quantities = {}


class Demands(Wire):
    """The fields of a pod spec that take up room."""

    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources | None = None
    overhead: Quantities = {}
    host_network: bool = False


class Allocation(Wire):
    """The fields of a pod's status that say what it holds, which differs from its spec during a resize."""

    container_statuses: tuple[ContainerStatus, ...] = ()
    resources: Resources | None = None
    allocated_resources: Quantities = {}
    infeasible: bool = False


_NOTHING_HELD = Allocation()
decode_demands = lru_cache(maxsize=512)(Decoder(Demands).decode)


def total_requests(spec: Demands, allocation: Allocation = _NOTHING_HELD) -> dict[str, int]:
    """In the scheduler's units, without zeros, and with the pod's own slot as `pods`."""
    total = pod_requests(spec, allocation) + _amounts(spec.overhead)
    return {resource: scheduler_units(resource, amount) for resource, amount in total.items()} | {"pods": 1}


def pod_requests(spec: Demands, allocation: Allocation = _NOTHING_HELD) -> Counter[str]:
    """In thousandths, and without the overhead."""
    status_of = {status.name: status for status in allocation.container_statuses}

    def resized(wanted: Counter[str], status: ContainerStatus | Allocation | None) -> Counter[str]:
        if not (status and status.resources):
            return wanted
        held = _amounts(status.resources.requests) | _amounts(status.allocated_resources)
        return held if allocation.infeasible else held | wanted

    def requests(container: Container, lasts: bool) -> Counter[str]:
        return resized(asked(container.resources), status_of.get(container.name) if lasts else None)

    total = _added_up(spec, requests)
    if spec.resources:
        wanted = asked(spec.resources)
        current = resized(wanted, allocation)
        for resource in filter(_is_pod_level, wanted):
            # A pod-level limit stands in for a request only where no container makes one.
            if resource.startswith("hugepages-") or resource in spec.resources.requests or resource not in total:
                total[resource] = current[resource]
    return total


def pod_limits(spec: Demands) -> Counter[str]:
    """In thousandths, and without the overhead. A container that has no limit adds nothing."""
    total = _added_up(spec, lambda container, _: _amounts(container.resources.limits if container.resources else {}))
    for resource, amount in _amounts(spec.resources.limits if spec.resources else {}).items():
        if _is_pod_level(resource):
            total[resource] = amount
    return total


def _added_up(spec: Demands, amounts_of: Callable[[Container, bool], Counter[str]]) -> Counter[str]:
    """The most that runs at once. `amounts_of` is told whether the container lasts as long as the pod."""
    sidecars: Counter[str] = Counter()
    init_peak: Counter[str] = Counter()
    for container in spec.init_containers:
        if container.restart_policy == "Always":
            sidecars += amounts_of(container, True)
        else:
            init_peak |= sidecars + amounts_of(container, False)
    return sum((amounts_of(container, True) for container in spec.containers), sidecars) | init_peak


def _is_pod_level(resource: str) -> bool:
    return resource in ("cpu", "memory") or resource.startswith("hugepages-")


def host_ports(spec: Demands) -> tuple[HostPort, ...]:
    sidecars = (container for container in spec.init_containers if container.restart_policy == "Always")
    return tuple(
        HostPort(port.hostIP or "0.0.0.0", port.protocol or "TCP", port.host_port or port.container_port)
        for container in (*spec.containers, *sidecars)
        for port in container.ports
        if port.host_port or spec.host_network
    )


def asked(resources: Resources | None) -> Counter[str]:
    """A limit stands in for a missing request."""
    return _amounts(resources.limits | resources.requests) if resources else Counter()


def _amounts(quantities: Quantities) -> Counter[str]:
    return Counter({resource: parse_quantity(quantity) for resource, quantity in quantities.items()})
