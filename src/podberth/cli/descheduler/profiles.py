"""Reading either version of a DeschedulerPolicy into its enabled plugins, and what limits all of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from podberth.cli.descheduler.limits import Limits, read_evictor, read_priority, read_switches
from podberth.cli.descheduler.settings import Settings
from podberth.cli.files import InputError
from podberth.model.names import ENFORCE

V1ALPHA1, V1ALPHA2 = "descheduler/v1alpha1", "descheduler/v1alpha2"
EXTENSION_POINTS = {
    "RemovePodsViolatingNodeAffinity": "deschedule",
    "RemovePodsViolatingInterPodAntiAffinity": "deschedule",
    "RemovePodsViolatingNodeTaints": "deschedule",
    "RemovePodsHavingTooManyRestarts": "deschedule",
    "RemoveFailedPods": "deschedule",
    "PodLifeTime": "deschedule",
    "RemovePodsViolatingTopologySpreadConstraint": "balance",
    "RemoveDuplicates": "balance",
    "LowNodeUtilization": "balance",
    "HighNodeUtilization": "balance",
    "DefaultEvictor": "filter",
}

_EVICTOR = "DefaultEvictor"
_CAPS = ("maxNoOfPodsToEvictPerNode", "maxNoOfPodsToEvictPerNamespace", "maxNoOfPodsToEvictTotal")
_NO_MATCH = {
    "gracePeriodSeconds": "each pod gets its own grace period",
    "evictionFailureEventNotification": "podberth always reports a refused eviction in an Event",
    "metricsCollector": "podberth needs no setting to read the metrics API",
    "metricsProviders": "podberth needs no setting to read the metrics API, and reads no other source",
    "tracing": "podberth exports no traces",
}


@dataclass
class Source:
    """One DeschedulerPolicy, with what the file around it adds."""

    policy: dict[str, Any]
    file: str
    notes: list[str] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)
    protects_claims: bool = False


class Plugin(NamedTuple):
    name: str
    profile: str
    args: list[Settings]
    """In v1alpha1 a plugin's own arguments are one level deeper than those that all plugins have."""
    limits: Limits


def enabled_plugins(source: Source) -> Iterator[Plugin]:
    """Read each plugin's arguments before asking for the next. At the end, whatever is unread becomes a note."""
    policy, notes = Settings(source.policy, source.file), source.notes
    policy.take("kind")
    policy.take("metadata")
    version = policy.take("apiVersion", str)
    if version not in (V1ALPHA1, V1ALPHA2):
        raise InputError(f"{source.file}: the policy's apiVersion is {version}, but must be {V1ALPHA2} or {V1ALPHA1}.")
    limits = Limits(unmet=list(source.unmet), protect={"Claims"} if source.protects_claims else set())
    if selector := policy.take("nodeSelector", str):
        limits.unmet.append(
            f"nodeSelector limits it to the nodes {selector}, and a policy cannot select nodes. "
            f"Annotate the others {ENFORCE}: Never"
        )
    for key in _CAPS:
        if (cap := policy.take(key, int)) == 0:
            limits.unmet.append(f"{key} is 0, which allows no eviction")
        elif cap:
            notes.append(
                f"{key} has no match: the chart's maxEvictionsPerMinute and each workload's maxSurge set the pace"
            )
    notes += [f"{key} has no match: {why}" for key, why in _NO_MATCH.items() if policy.take(key) is not None]
    yield from (_strategies if version == V1ALPHA1 else _profiles)(policy, limits, notes)
    if rest := policy.take_rest():
        notes.append(f"passing over what {version} does not have, and the descheduler ignores: {', '.join(rest)}")


def _strategies(policy: Settings, shared: Limits, notes: list[str]) -> Iterator[Plugin]:
    judges_priority = read_switches(policy, shared, notes)
    strategies = policy.section("strategies")
    for name in strategies.keys():  # noqa: SIM118
        strategy = strategies.section(name)
        strategy.path = name
        if not strategy.take("enabled", bool):
            if strategy.take_rest():
                notes.append(f"{name} is not enabled, so its settings are passed over")
            continue
        if strategy.take("weight"):
            notes.append(f"{name}.weight has no match: podberth orders moves by their urgency")
        params, limits = strategy.section("params"), shared.copy()
        read_priority(params, ("thresholdPriority", "thresholdPriorityClassName"), judges_priority, limits, notes)
        own = {"LowNodeUtilization": "nodeResourceUtilizationThresholds", "RemoveDuplicates": "removeDuplicates"}
        yield Plugin(name, "", [params.section(own[name]) if name in own else params, params, strategy], limits)


def _profiles(policy: Settings, shared: Limits, notes: list[str]) -> Iterator[Plugin]:
    profiles, read, faults = policy.sections("profiles"), [], list[str]()
    for number, profile in enumerate(profiles, 1):
        title = profile.take("name", str) or str(number)
        prefix = f"profile {title}: " if len(profiles) > 1 else ""
        limits, configs = shared.copy(), _configs(profile, prefix, notes)
        enabled = _enabled(profile.section("plugins"), limits, notes, faults)
        read_evictor(configs.pop(_EVICTOR, Settings({}, policy.file)), limits, notes)
        faults += [f"{prefix}{name} has no pluginConfig" for name in enabled if name not in configs]
        read.append((title, prefix, limits, configs, enabled))
    for title, prefix, limits, configs, enabled in read:
        # Older versions skip only the profile at fault, but newer ones do not start.
        limits.unmet += [f"the descheduler refuses this policy: {fault}" for fault in faults]
        for name in enabled:
            args = configs.pop(name, Settings({}, policy.file, prefix + name))
            yield Plugin(name, title if prefix else "", [args, args], limits.copy())
        for args in configs.values():
            args.take_rest()
        if configs:
            notes.append(f"{prefix}passing over what is configured but not enabled: {', '.join(configs)}")


def _configs(profile: Settings, prefix: str, notes: list[str]) -> dict[str, Settings]:
    configs: dict[str, Settings] = {}
    for config in profile.sections("pluginConfig"):
        name, args = config.take("name", str) or "a plugin with no name", config.section("args")
        args.path = prefix + name
        if configs.setdefault(name, args) is not args:
            args.take_rest()
            notes.append(f"{args.path} is configured twice, and only the first counts")
    return configs


def _enabled(points: Settings, limits: Limits, notes: list[str], faults: list[str]) -> list[str]:
    enabled: list[str] = []
    for key in points.keys():  # noqa: SIM118
        if key.lower() not in ("deschedule", "balance", "filter", "preevictionfilter"):
            continue
        point = points.section(key)
        names, disabled = point.names("enabled"), point.names("disabled")
        notes += [f"{name} is both enabled and disabled, so it is left out" for name in names if name in disabled]
        if key.lower().endswith("filter"):
            limits.unmet += [f"the filter {name} is not known, and may limit it" for name in names if name != _EVICTOR]
        else:
            for name in names:
                if name not in EXTENSION_POINTS:
                    faults.append(f"it has no plugin {name}")
                elif EXTENSION_POINTS[name] != key.lower():
                    faults.append(f"{name} is enabled under {key}, but belongs under {EXTENSION_POINTS[name]}")
            enabled += [name for name in names if name not in (*disabled, _EVICTOR)]
    return list(dict.fromkeys(enabled))
