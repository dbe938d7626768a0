"""What podberth does in the place of each plugin. A row of `RULES` gives fields of `enforce`."""

import math
from collections.abc import Callable
from typing import Any

from podberth.cli.descheduler.limits import Limits
from podberth.cli.descheduler.settings import Settings

Enforce = dict[str, Any]

_CLEAN_UP = "podberth does not clean up failed, restarting or old pods. Keep the descheduler for this"
NO_RULE = {
    "PodLifeTime": _CLEAN_UP,
    "RemoveFailedPods": _CLEAN_UP,
    "RemovePodsHavingTooManyRestarts": _CLEAN_UP,
    "HighNodeUtilization": "`podberth plan --pack` names nodes that can go, and `podberth move --from` empties them",
}
_OWNER_GROUPS = {"ReplicaSet": "apps", "StatefulSet": "apps", "ReplicationController": ""}
_LEAST_LOAD = 11


def _node_affinity(args: Settings, limits: Limits, notes: list[str]) -> Enforce:
    rules, setting = [], args.name("nodeAffinityType")
    for kind in dict.fromkeys(args.names("nodeAffinityType") or ["nothing"]):
        if kind == "requiredDuringSchedulingIgnoredDuringExecution":
            rules.append("NodeAffinity")
            notes.append(
                "the descheduler passes over pods that have only a nodeSelector. The rule NodeSelector moves them"
            )
        elif kind == "preferredDuringSchedulingIgnoredDuringExecution":
            rules.append("Preferences")
            notes.append(f"{setting}: Preferences also weighs the replicas' preferred anti-affinity to each other")
        else:
            notes.append(f"{setting} names {kind}, for which the descheduler evicts no pod")
    return {"rules": rules}


def _taints(args: Settings, limits: Limits, notes: list[str]) -> Enforce:
    if args.take("includePreferNoSchedule", bool):
        notes.append(f"{args.name('includePreferNoSchedule')} has no match: Taints moves pods only for NoSchedule")
    if args.take("includedTaints", list[str]) is not None:
        limits.unmet.append(f"{args.name('includedTaints')} limits it to some taints; list the others in ignoreTaints")
    excluded = args.names("excludedTaints")
    if any("=" in taint for taint in excluded):
        notes.append(f"{args.name('excludedTaints')}: ignoreTaints passes over a key, whatever its value")
    notes.append("Taints passes over cordons, for which the descheduler evicts. The rule Cordon moves those pods")
    keys = list(dict.fromkeys(taint.partition("=")[0] for taint in excluded))
    return {"rules": ["Taints"]} | ({"ignoreTaints": keys} if keys else {})


def _topology_spread(args: Settings, limits: Limits, notes: list[str]) -> Enforce:
    kinds = set(args.names("constraints") or ["DoNotSchedule"])
    kinds |= {"ScheduleAnyway"} if args.take("includeSoftConstraints", bool) else set()
    if kinds != {"DoNotSchedule", "ScheduleAnyway"}:
        notes.append(f"{args.path} restores only {', '.join(sorted(kinds))} constraints, and TopologySpread both kinds")
    if args.take("topologyBalanceNodeFit", bool) is False:
        notes.append(
            f"{args.name('topologyBalanceNodeFit')}: false has no match: a pod moves only if it fits elsewhere"
        )
    return {"rules": ["TopologySpread"]}


def _duplicates(args: Settings, limits: Limits, notes: list[str]) -> Enforce:
    for kind in dict.fromkeys(args.names("excludeOwnerKinds")):
        if kind in _OWNER_GROUPS:
            limits.excluded_owners.append({"apiGroup": _OWNER_GROUPS[kind], "kind": kind})
        else:
            notes.append(
                f"{args.name('excludeOwnerKinds')}: {kind} is left out. It names a pod's direct owner, "
                "and Duplicates moves only the pods of ReplicaSets"
            )
    return {"rules": ["Duplicates"]}


def _load(args: Settings, limits: Limits, notes: list[str]) -> Enforce:
    if args.take("thresholds") is not None:
        notes.append(f"{args.name('thresholds')} has no match: a pod moves to any node that stays 10 points below load")
    if args.take("numberOfNodes", int):
        notes.append(f"{args.name('numberOfNodes')} has no match: one node with room is enough")
    if (cap := args.section("evictionLimits").take("node", int)) == 0:
        limits.unmet.append(f"{args.name('evictionLimits')} allows no eviction")
    elif cap:
        notes.append(f"{args.name('evictionLimits')} has no match: Load takes the fewest pods that cool a node")
    metrics, targets = args.section("metricsUtilization"), args.section("targetThresholds")
    source = metrics.take("source", str) or ""
    uses_metrics = metrics.take("metricsServer", bool) or source == "KubernetesMetrics"
    percents = {resource: targets.take(resource, float) for resource in ("cpu", "memory")}
    notes += [f"{name} has no match: Load judges cpu and memory" for name in targets.take_rest()]
    is_relative = args.take("useDeviationThresholds", bool)
    if metrics.take("prometheus") or source not in ("", "KubernetesMetrics"):
        notes.append(f"{metrics.path} has no match, so Load is left out: it reads requests or the metrics API")
        return {"rules": []}
    if not any(percent is not None for percent in percents.values()):
        notes.append(f"{args.path} has no target for cpu or memory, so Load is left out")
        return {"rules": []}
    load: dict[str, Any] = {}
    if is_relative:
        notes.append(f"{args.name('useDeviationThresholds')} has no match, so Load has its own default limits")
        load = {resource: 100 for resource, percent in percents.items() if percent is None}
    for resource, percent in () if is_relative else percents.items():
        load[resource] = 100 if percent is None else min(max(math.ceil(percent), _LEAST_LOAD), 100)
        if percent not in (None, load[resource]):
            notes.append(
                f"{targets.name(resource)} is {percent:g}, and the nearest that Load takes is {load[resource]}"
            )
    return {"rules": ["Load"], "load": load | {"by": "Usage" if uses_metrics else "Requests"}}


RULES: dict[str, Callable[[Settings, Limits, list[str]], Enforce]] = {
    "RemovePodsViolatingNodeAffinity": _node_affinity,
    "RemovePodsViolatingInterPodAntiAffinity": lambda *_: {"rules": ["PodAntiAffinity"]},
    "RemovePodsViolatingNodeTaints": _taints,
    "RemovePodsViolatingTopologySpreadConstraint": _topology_spread,
    "RemoveDuplicates": _duplicates,
    "LowNodeUtilization": _load,
}
