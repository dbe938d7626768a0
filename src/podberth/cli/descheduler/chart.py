"""The policy that the descheduler's chart makes of some values, which Helm merges into the chart's own."""

import re
from typing import Any, NamedTuple

from podberth.cli.descheduler.profiles import EXTENSION_POINTS, V1ALPHA1, V1ALPHA2, Source
from podberth.cli.descheduler.running import read_chart_values
from podberth.cli.descheduler.settings import Settings
from podberth.cli.files import InputError

_FIRST_WITH_PROFILES = (0, 30)
_FIRST_WITH_SPREAD = (0, 25)
_SPREAD = "RemovePodsViolatingTopologySpreadConstraint"
_RESTARTS = "RemovePodsHavingTooManyRestarts"
_AFFINITY = {"nodeAffinityType": ["requiredDuringSchedulingIgnoredDuringExecution"]}
_THRESHOLDS = {
    key: dict.fromkeys(("cpu", "memory", "pods"), percent)
    for key, percent in (("thresholds", 20), ("targetThresholds", 50))
}
_PLUGINS: dict[str, dict[str, Any]] = {
    "RemovePodsViolatingNodeAffinity": _AFFINITY,
    "RemovePodsViolatingInterPodAntiAffinity": {},
    "RemovePodsViolatingNodeTaints": {},
    "RemoveDuplicates": {},
    "LowNodeUtilization": _THRESHOLDS,
    _SPREAD: {},
    _RESTARTS: {},
}
_EVICTOR = {"podProtections": {"defaultDisabled": ["PodsWithLocalStorage"], "extraEnabled": ["PodsWithPVC"]}}
_DEFAULT_PROFILE = {
    "name": "default",
    "pluginConfig": [{"name": name, "args": args} for name, args in {"DefaultEvictor": _EVICTOR, **_PLUGINS}.items()],
    "plugins": {
        point: {"enabled": [name for name in _PLUGINS if EXTENSION_POINTS[name] == point]}
        for point in ("deschedule", "balance")
    },
}


class ValuesElsewhereError(InputError):
    """A release only names the place of its values."""


class Release(NamedTuple):
    values: dict[str, Any]
    chart_version: str = ""
    elsewhere: tuple[str, ...] = ()
    """The fields that name more values."""

    @property
    def unread_values(self) -> list[str]:
        return [
            f"the values in {place} were not read, and may limit it; import the ConfigMap" for place in self.elsewhere
        ]


def policy_of(release: Release, file: str) -> Source:
    if release.elsewhere and "deschedulerPolicy" not in release.values:
        raise ValuesElsewhereError(
            f"{file}: the chart's values are in {' and '.join(release.elsewhere)}. Import that file, or the policy "
            "that is in use: kubectl -n kube-system get configmap descheduler -o yaml | podberth import -"
        )
    if release.values.get("deschedulerPolicy", {}) is None:
        raise InputError(f"{file}: deschedulerPolicy is null, so the chart makes no policy. Import your own ConfigMap.")
    values = Settings(release.values, file)
    policy = values.take("deschedulerPolicy", dict[str, Any]) or {}
    found = re.search(r"(\d+)\.(\d+)", release.chart_version)
    # A range, such as >=0.20, says nothing of the version in use.
    version = (int(found[1]), int(found[2])) if found and ">" not in release.chart_version else None
    stated = values.take("deschedulerPolicyAPIVersion", str)
    is_old = version < _FIRST_WITH_PROFILES if version else "strategies" in policy and "profiles" not in policy
    source = Source(dict(policy), file, unmet=release.unread_values)
    source.policy["apiVersion"] = stated or (V1ALPHA1 if is_old else V1ALPHA2)
    if source.policy["apiVersion"] == V1ALPHA1:
        # A later chart has no strategies of its own.
        if not version or version < _FIRST_WITH_PROFILES:
            _add_default_strategies(source, with_spread=bool(version and version >= _FIRST_WITH_SPREAD))
        if not (stated or version):
            source.protects_claims = True
            source.notes.append(
                "from 0.30 on the chart ignores `strategies`, and protects pods with claims. Its version is not "
                "known here, so the policies protect Claims"
            )
    elif "profiles" not in policy:
        source.policy["profiles"] = [_DEFAULT_PROFILE]
        source.notes.append("the values have no `profiles`, so the default profile of chart 0.36 is imported")
    read_chart_values(values, source)
    return source


def _add_default_strategies(source: Source, *, with_spread: bool) -> None:
    params = _PLUGINS | {"LowNodeUtilization": {"nodeResourceUtilizationThresholds": _THRESHOLDS}}
    defaults = {
        name: {"enabled": True, "params": each}
        for name, each in params.items()
        if with_spread or name not in (_SPREAD, _RESTARTS)
    }
    given = source.policy.get("strategies", {})
    source.policy["strategies"] = merged(defaults, given)
    if isinstance(given, dict) and (added := [name for name in defaults if name not in given]):
        source.notes.append(f"the chart also enables {', '.join(added)}, unless the values turn them off")


def merged(defaults: Any, given: Any) -> Any:
    if not (isinstance(defaults, dict) and isinstance(given, dict)):
        return given
    return defaults | {key: merged(defaults.get(key), value) for key, value in given.items()}
