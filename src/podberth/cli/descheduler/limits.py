"""Which pods the descheduler may touch. A limit is kept, or made stricter, or else the policy is withheld."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from podberth.cli.descheduler.settings import Settings
from podberth.cli.files import InputError
from podberth.model.names import CRITICAL_CLASSES, NAMESPACE_NAME
from podberth.model.units import parse_duration

_CRITICAL_PRIORITY = 2_000_000_000
_DEFAULT_PROTECTIONS = {
    "evictLocalStoragePods": "PodsWithLocalStorage",
    "evictSystemCriticalPods": "SystemCriticalPods",
    "evictDaemonSetPods": "DaemonSetPods",
    "evictFailedBarePods": "FailedBarePods",
}
_EXTRA_PROTECTIONS = {"ignorePvcPods": "PodsWithPVC", "ignorePodsWithoutPDB": "PodsWithoutPDB"}
_PROTECT = {"PodsWithLocalStorage": "LocalStorage", "SystemCriticalPods": "Critical", "PodsWithPVC": "Claims"}
# podberth does not model resource claims, and so holds their pods anyway.
_NEVER_MOVED = ("DaemonSetPods", "FailedBarePods", "PodsWithResourceClaims")


@dataclass
class Limits:
    pods: list[dict[str, Any]] = field(default_factory=list)
    """Requirements on a pod's labels."""
    namespaces: list[dict[str, Any]] = field(default_factory=list)
    excluded_owners: list[dict[str, str]] = field(default_factory=list)
    protect: set[str] = field(default_factory=set)
    least_age: float = 0.0
    unmet: list[str] = field(default_factory=list)
    """The limits that no policy can keep to."""

    def copy(self) -> "Limits":
        return deepcopy(self)


def read_evictor(args: Settings, limits: Limits, notes: list[str]) -> None:
    judges_priority = read_switches(args, limits, notes, args.section("podProtections"))
    read_priority(args.section("priorityThreshold"), ("value", "name"), judges_priority, limits, notes)
    if selector := args.take("nodeSelector", str):
        limits.unmet.append(
            f"{args.name('nodeSelector')} wants room on the nodes {selector}, and a policy cannot select nodes"
        )
    if (least := args.take("minReplicas", int) or 0) > 1:
        limits.unmet.append(
            f"{args.name('minReplicas')} spares workloads with fewer than {least} replicas, and a policy cannot"
        )
    if age := args.take("minPodAge", str):
        try:
            limits.least_age = parse_duration(age)
        except ValueError as error:
            raise InputError(f"{args.file}: {args.name('minPodAge')}: {error}.") from None
        notes.append(f"{args.name('minPodAge')} becomes enforce.after, which older pods wait for too")
    if args.take("noEvictionPolicy", str) == "Preferred":
        notes.append(f"{args.name('noEvictionPolicy')} has no match: podberth always keeps to prefer-no-eviction")
    limits.namespaces += _requirements(args.section("namespaceLabelSelector"))
    read_filters(args, limits, notes)
    refuse_unknown(args, limits)


def read_switches(args: Settings, limits: Limits, notes: list[str], lists: Settings | None = None) -> bool:
    """The protections, from the older switches or the newer lists. Returns whether a pod's priority counts."""
    lists = lists or Settings({}, args.file)
    disabled, extra = lists.names("defaultDisabled"), lists.names("extraEnabled")
    switched_off = [name for key, name in _DEFAULT_PROTECTIONS.items() if args.take(key, bool)]
    off = disabled if disabled or extra else switched_off
    if switched_off and (disabled or extra):
        notes.append(f"{lists.path} outranks the older switches beside it")
    extra += [name for key, name in _EXTRA_PROTECTIONS.items() if args.take(key, bool)]
    for name in (*(name for name in _DEFAULT_PROTECTIONS.values() if name not in off), *extra):
        if name in _PROTECT:
            limits.protect.add(_PROTECT[name])
        elif name not in _NEVER_MOVED:
            limits.unmet.append(f"podberth has no protection like {name}")
    notes += [
        f"evicting {name} has no match: podberth leaves them alone"
        for name in off
        if name not in ("PodsWithLocalStorage", "SystemCriticalPods")
    ]
    if lists.section("config").section("PodsWithPVC").take("protectedStorageClasses"):
        notes.append("protectedStorageClasses has no match: Claims protects the pods of every storage class")
    return "SystemCriticalPods" not in off


def read_priority(args: Settings, keys: tuple[str, str], counts: bool, limits: Limits, notes: list[str]) -> None:
    value, name = args.take(keys[0], int), args.take(keys[1], str)
    setting = args.name(keys[0] if value is not None else keys[1])
    if value is None and not name:
        return
    if not counts:
        notes.append(f"{setting} has no effect while the descheduler evicts critical pods")
    elif (value < _CRITICAL_PRIORITY) if value is not None else name not in CRITICAL_CLASSES:
        threshold = name if value is None else value
        limits.unmet.append(
            f"{setting} spares pods of priority {threshold} or more, and a policy cannot select by priority"
        )


def read_filters(args: Settings, limits: Limits, notes: list[str]) -> None:
    """Any plugin may have these here, although the descheduler reads each only for some."""
    limits.pods += _requirements(args.section("labelSelector"))
    for key in ("namespaces", "evictableNamespaces"):
        namespaces = args.section(key)
        for side, operator in (("include", "In"), ("exclude", "NotIn")):
            if listed := list(dict.fromkeys(namespaces.names(side))):
                limits.namespaces.append({"key": NAMESPACE_NAME, "operator": operator, "values": listed})
                if side == "include" and "kube-system" in listed:
                    notes.append(f"{namespaces.name(side)}: kube-system needs a PlacementPolicy of its own")
    if args.take("nodeFit", bool) is False:
        notes.append(f"{args.name('nodeFit')}: false has no match: podberth moves a pod only if it fits elsewhere")


def refuse_unknown(args: Settings, limits: Limits) -> None:
    limits.unmet += [f"{name} is not known, and may limit it" for name in args.take_rest()]


def _requirements(selector: Settings) -> list[dict[str, Any]]:
    labels = selector.section("matchLabels")
    found = [{"key": key, "operator": "In", "values": [labels.take(key, str)]} for key in labels.keys()]  # noqa: SIM118
    for each in selector.sections("matchExpressions"):
        requirement: dict[str, Any] = {"key": each.take("key", str), "operator": each.take("operator", str)}
        found.append(requirement | ({"values": values} if (values := each.names("values")) else {}))
    return found
