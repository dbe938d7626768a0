"""The folders that `kubectl cluster-info dump` and Troubleshoot's `support-bundle` write. Both are read without -R."""

from collections import Counter
from pathlib import Path

from podberth.cli.files import expand

# A bundle's names for the kinds whose absence would change an answer.
_COLLECTED = (
    "nodes namespaces pods pvs pvcs priorityclasses pod-disruption-budgets "
    "daemonsets deployments replicasets statefulsets jobs cronjobs"
)
_BUILT_IN_NAMESPACES = 4


def snapshot_files(path: str, recursive: bool, gaps: list[str]) -> list[str]:
    """The files that one --snapshot stands for. What a bundle says that it lacks is added to `gaps`."""
    if path == "-":
        return [path]
    # The rest of a bundle may hold manifests that were copied from a host, and are not in the cluster.
    for resources in (Path(path, "cluster-resources"), Path(path)):
        if resources.resolve().name == "cluster-resources" and resources.is_dir():
            for kind in _COLLECTED.split():
                if (errors := resources / f"{kind}-errors.json").is_file() and errors.stat().st_size > len("null\n"):
                    gaps.append(f"the support bundle lacks some or all {kind}: {errors} says why")
            return [file for file in expand([resources], True) if not file.endswith(".yaml")]  # These repeat the JSON.
    return expand([path], recursive or any(Path(path).glob("*/replication-controllers.*")))


def dump_notes(lists: Counter[str]) -> list[str]:
    """A cluster-info dump has one list of each of these kinds for each namespace, even an empty one."""
    if not 0 < lists["ReplicationController"] == lists["Event"] == lists["Pod"] < _BUILT_IN_NAMESPACES:
        return []
    return ["the dump lacks namespaces, whose pods take up room too: take it with `kubectl cluster-info dump -A`"]
