"""How the descheduler is run, by the chart's values or by a manifest. That can keep it from following its policy."""

from collections.abc import Iterator
from typing import Any

from podberth.cli.descheduler.profiles import Source
from podberth.cli.descheduler.settings import Settings

_POLICY_FLAG, _CHARTS_POLICY = "policy-config-file", "/policy-dir/policy.yaml"
_OLD_FLAGS = ("evict-local-storage-pods", "max-pods-to-evict-per-node")
_FLAGS = ("dry-run", "node-selector", *_OLD_FLAGS)
_IDLE = "so it evicts nothing"


def read_chart_values(values: Settings, source: Source) -> None:
    for key in ("schedule", "timeZone", "deschedulingInterval"):
        if values.take(key):
            source.notes.append(f"{key} has no match: podberth watches all the time. enforce.windows limits its hours")
    # The chart passes an option with no value as a bare flag.
    options = values.take("cmdOptions", dict[str, Any]) or {}
    given = {key: "true" if value is None else str(value) for key, value in options.items()}
    flags = _flags(values.take("command", list[Any]) or []) | given
    _read_flags(flags, source)
    if (path := given.get(_POLICY_FLAG, _CHARTS_POLICY)) != _CHARTS_POLICY:
        source.unmet.append(f"cmdOptions.{_POLICY_FLAG} makes it follow another policy; import {path}")
    pause = {"replicas": values.take("replicas"), "suspend": values.take("suspend")}
    _read_pause(values.take("kind") or "CronJob", pause, source)
    rest = [f"cmdOptions.{key}" for key in given if key not in (*_FLAGS, _POLICY_FLAG)] + values.take_rest()
    if rest:
        source.notes.append(f"passing over the values that deploy the descheduler itself: {', '.join(rest)}")


def read_manifests(value: Any, source: Source) -> None:
    """The workload that runs it may be in the same file as its policy."""
    if isinstance(value, list):
        for item in value:
            read_manifests(item, source)
    elif isinstance(value, dict):
        read_manifests(value.get("items"), source)
        for line in _command_lines(value.get("spec")):
            _read_flags(_flags(line), source)
            _read_pause(value.get("kind"), value["spec"], source)
            if len({str(word) for word in line if str(word).startswith(f"--{_POLICY_FLAG}=")}) > 1:
                source.unmet.append(f"a second --{_POLICY_FLAG} makes it follow {_flags(line)[_POLICY_FLAG]}")


def _command_lines(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, dict):
        line = [word for key in ("command", "args") if isinstance(value.get(key), list) for word in value[key]]
        if _POLICY_FLAG in _flags(line) or (line and "descheduler" in str(value.get("image"))):
            yield line
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _command_lines(child)


def _flags(line: list[Any]) -> dict[str, str]:
    # A shell's script holds several flags in one string.
    parts = (word[2:].partition("=") for each in line for word in str(each).split() if word.startswith("--"))
    return {name: value if has_value else "true" for name, has_value, value in parts}


def _read_flags(flags: dict[str, str], source: Source) -> None:
    if flags.get("dry-run", "false").lower() not in ("false", "f", "0"):
        source.unmet.append(f"the descheduler runs with --dry-run, {_IDLE}")
    if flags.get("node-selector"):
        source.unmet.append("--node-selector limits it to some nodes, and a policy cannot select nodes")
    source.notes += [f"the flag --{flag} has no match" for flag in _OLD_FLAGS if flag in flags]


def _read_pause(kind: Any, spec: dict[str, Any], source: Source) -> None:
    if kind == "Deployment" and spec.get("replicas") == 0:
        source.unmet.append(f"the descheduler has 0 replicas, {_IDLE}")
    elif kind != "Deployment" and spec.get("suspend"):
        source.unmet.append(f"the descheduler is suspended, {_IDLE}")
