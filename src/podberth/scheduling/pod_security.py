"""Whether Pod Security admission would refuse a new pod, by the labels of its namespace."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from podberth.model.messages import some
from podberth.model.objects import Pod
from podberth.model.security import Context, Security
from podberth.model.wire import decode
from podberth.scheduling.cluster import Cluster

LEVEL = "pod-security.kubernetes.io/enforce"
_VERSION = f"{LEVEL}-version"

_CONFINING = ("RuntimeDefault", "Localhost")
_CAPABILITIES = frozenset(
    {
        *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
        *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
    }
)
# Each with the minor version that first allowed it.
_SELINUX_TYPES = dict.fromkeys(("", "container_t", "container_init_t", "container_kvm_t"), 0) | {
    "container_engine_t": 31
}
_SYSCTLS = {
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    **{f"net.ipv4.tcp_{name}": 29 for name in ("keepalive_time", "keepalive_intvl", "keepalive_probes", "fin_timeout")},
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
}


def enforced_level(namespace: str, cluster: Cluster) -> str:
    """Empty if it forbids nothing. The API server takes a level that it does not know for `restricted`."""
    level = cluster.namespaces.get(namespace, {}).get(LEVEL, "privileged")
    return "" if level == "privileged" else level if level == "baseline" else "restricted"


def security_objection(pod: Pod, cluster: Cluster) -> str | None:
    if not (cluster.checks_pod_security and (level := enforced_level(pod.namespace, cluster))):
        return None
    pinned = re.fullmatch(r"v1\.([0-9]{1,4})", cluster.namespaces[pod.namespace].get(_VERSION, ""))
    faults = [*_faults(pod.shared.security, level, int(pinned[1]) if pinned else math.inf)]
    faults += ["it has hostNetwork"] if pod.shared.host_network else []
    faults += ["it has a hostPort"] if pod.shared.host_ports else []
    return f"the Pod Security level {level} of its namespace would refuse it: {some(faults)}" if faults else None


@lru_cache(maxsize=512)
def _faults(raw: bytes, level: str, minor: float) -> tuple[str, ...]:
    security = decode(raw, Security)
    own = security.pod or Context()
    containers = {f"container {name}": security.containers.get(name) or Context() for name in security.names}
    faults = ["it has hostPID or hostIPC"] if security.shares_host_processes else []
    forbidden = (each for each in security.volume_types if level == "restricted" or each == "hostPath")
    faults += (f"it has a volume of type {each}" for each in forbidden)
    for who, context in {"it": own, **containers}.items():
        faults += (f"{who} {fault}" for fault in _against_baseline(context, minor))
    for who, context in containers.items() if level == "restricted" else ():
        is_windows = minor >= 25 and security.os is not None and security.os.name == "windows"
        found = *_as_root(context, own, minor), *(() if is_windows else _unconfined(context, own, minor))
        faults += (f"{who} {fault}" for fault in found)
    return tuple(faults)


def _against_baseline(context: Context, minor: float) -> Iterator[str]:
    if context.privileged:
        yield "is privileged"
    if context.windows_options and context.windows_options.host_process:
        yield "is a hostProcess"
    if context.capabilities and (added := sorted(set(context.capabilities.add) - _CAPABILITIES)):
        yield f"adds the capability {added[0]}"
    if context.proc_mount != "Default":
        yield f"has procMount {context.proc_mount}"
    if minor >= 19 and context.seccomp_profile and context.seccomp_profile.type not in _CONFINING:
        yield f"has the seccompProfile {context.seccomp_profile.type}"
    if context.app_armor_profile and context.app_armor_profile.type not in _CONFINING:
        yield f"has the appArmorProfile {context.app_armor_profile.type}"
    labels = context.se_linux_options
    if labels and (labels.user or labels.role or not _is_allowed(labels.type, _SELINUX_TYPES, minor)):
        yield "has seLinuxOptions of its own"
    yield from (f"sets {each.name}" for each in context.sysctls if not _is_allowed(each.name, _SYSCTLS, minor))


def _is_allowed(value: str, since: dict[str, int], minor: float) -> bool:
    return value in since and since[value] <= minor


def _as_root(container: Context, pod: Context, minor: float) -> Iterator[str]:
    stated = {container.run_as_non_root, pod.run_as_non_root} - {None}
    if stated != {True}:
        yield "needs runAsNonRoot: true"
    if minor >= 23 and 0 in (container.run_as_user, pod.run_as_user):
        yield "has runAsUser 0"


def _unconfined(container: Context, pod: Context, minor: float) -> Iterator[str]:
    if minor >= 8 and container.allow_privilege_escalation:
        yield "needs allowPrivilegeEscalation: false"
    if minor >= 19 and not (container.seccomp_profile or pod.seccomp_profile):
        yield "needs a seccompProfile"
    capabilities = container.capabilities
    if minor >= 22 and not (capabilities and "ALL" in capabilities.drop):
        yield "must drop ALL capabilities"
    if minor >= 22 and capabilities and set(capabilities.add) - {"NET_BIND_SERVICE"}:
        yield "may add no capability but NET_BIND_SERVICE"
