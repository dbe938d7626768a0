"""Which tolerations cover which taints."""

import re
from collections.abc import Iterable

from podberth.model import names
from podberth.model.rules import Taint, Toleration

CORDON = Taint(names.CORDON_TAINT, "NoSchedule")
BLOCKING_EFFECTS = ("NoSchedule", "NoExecute")

_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_DAEMON_TOLERATIONS = tuple(
    Toleration(f"node.kubernetes.io/{problem}", "Exists", effect=effect)
    for effect, problems in (
        ("NoExecute", ("not-ready", "unreachable")),
        ("NoSchedule", ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")),
    )
    for problem in problems
)
_HOST_NETWORK_TOLERATION = Toleration("node.kubernetes.io/network-unavailable", "Exists", effect="NoSchedule")


def covers(toleration: Toleration, taint: Taint) -> bool:
    if toleration.effect not in ("", taint.effect) or toleration.key not in ("", taint.key):
        return False
    match toleration.operator:
        case "Exists":
            return True
        case "" | "Equal":
            return toleration.value == taint.value
        case "Gt" | "Lt" if _INTEGER.fullmatch(taint.value) and _INTEGER.fullmatch(toleration.value):
            excess = int(taint.value) - int(toleration.value)
            return excess > 0 if toleration.operator == "Gt" else excess < 0
        case _:
            return False


def tolerates(tolerations: Iterable[Toleration], taint: Taint) -> bool:
    return any(covers(toleration, taint) for toleration in tolerations)


def daemon_tolerations(host_network: bool) -> tuple[Toleration, ...]:
    """What the DaemonSet controller adds to each of its pods."""
    return (*_DAEMON_TOLERATIONS, _HOST_NETWORK_TOLERATION) if host_network else _DAEMON_TOLERATIONS
