"""What a pod asks of its node, added up as the scheduler does."""

from collections import Counter

from podberth.model.rules import HostPort
from podberth.model.units import parse_quantity, scheduler_units
from podberth.model.wire import Quantities, Wire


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


def total_requests(spec: Demands, statuses: tuple[ContainerStatus, ...], resize_infeasible: bool) -> dict[str, int]:
    """In the scheduler's units, without zeros, and with the pod's own slot as `pods`."""
    status_of = {status.name: status for status in statuses}

    def lasting(container: Container) -> Counter[str]:
        status = status_of.get(container.name)
        if not (status and status.resources):
            return _asked(container.resources)
        held = _amounts(status.resources.requests) | _amounts(status.allocated_resources)
        return held if resize_infeasible else held | _asked(container.resources)

    sidecars: Counter[str] = Counter()
    init_peak: Counter[str] = Counter()
    for container in spec.init_containers:
        if container.restart_policy == "Always":
            sidecars += lasting(container)
        else:
            init_peak |= sidecars + _asked(container.resources)
    total = sum(map(lasting, spec.containers), sidecars) | init_peak
    if spec.resources:
        for resource, amount in _asked(spec.resources).items():
            huge_pages = resource.startswith("hugepages-")
            # A pod-level limit stands in for a request only where no container makes one.
            stated = huge_pages or resource in spec.resources.requests or resource not in total
            if stated and (huge_pages or resource in ("cpu", "memory")):
                total[resource] = amount
    total += _amounts(spec.overhead)
    return {resource: scheduler_units(resource, amount) for resource, amount in total.items()} | {"pods": 1}


def host_ports(spec: Demands) -> tuple[HostPort, ...]:
    sidecars = (container for container in spec.init_containers if container.restart_policy == "Always")
    return tuple(
        HostPort(port.hostIP or "0.0.0.0", port.protocol or "TCP", port.host_port or port.container_port)
        for container in (*spec.containers, *sidecars)
        for port in container.ports
        if port.host_port or spec.host_network
    )


def _asked(resources: Resources | None) -> Counter[str]:
    return _amounts(resources.limits | resources.requests) if resources else Counter()


def _amounts(quantities: Quantities) -> Counter[str]:
    return Counter({resource: parse_quantity(quantity) for resource, quantity in quantities.items()})
