"""The answers of `audit` and `plan` as one HTML page that loads nothing.

The page holds the JSON answer and the nodes. Its script, in page_files, shows them as text only.
"""

import base64
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

import msgspec

from podberth.inspection.audit.balance import spreads_of
from podberth.inspection.inventory import Inventory
from podberth.inspection.workloads import workload_of
from podberth.model.objects import Node, Pod
from podberth.scheduling.cluster import Cluster

_STYLES = ("page", "map", "list")
_SHARED_SCRIPTS = (
    "helpers",
    "short_names",
    "places",
    "view",
    "search",
    "map_keys",
    "map",
    "node_cards",
    "fixes",
    "list",
)


def audit_page(
    answer: Mapping[str, Any], inventory: Inventory, cluster: Cluster, audited: Sequence[Pod], *, scoped: bool
) -> str:
    """A `scoped` audit was limited to a namespace or a selector, and `audited` are the pods that it covered."""
    checked = Counter(pod.node for pod in audited if pod.occupies)
    whole_cluster = not (scoped or answer["gaps"])

    def is_fully_checked(name: str) -> bool:
        return whole_cluster or (not answer["gaps"] and 0 < checked[name] == len(cluster.pods.on_node(name)))

    nodes = [
        _node(node, checked[name]) | {"fullyChecked": is_fully_checked(name)}
        for name, node in cluster.nodes.by_name.items()
    ]
    spread = {"spread": spreads_of(audited, cluster), "workloadPods": _workload_pods(audited, cluster)}
    data = {**answer, **spread, "clusterNodes": nodes, "wholeCluster": whole_cluster}
    return _page(("spread", "audit"), data, inventory)


def _workload_pods(audited: Iterable[Pod], cluster: Cluster) -> list[dict[str, Any]]:
    """Where the workloads run that have something to spread: a constraint, or several pods. Daemons run everywhere."""
    samples = {(pod.namespace, owner.uid): pod for pod in audited if (owner := pod.shared.controller)}
    pods_on_nodes: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    constrained = set()
    for controller, sample in samples.items():
        if sample.shared.is_daemon or sample.shared.annotations.mirror:
            continue
        key, pods = (
            (sample.namespace, workload_of(sample, cluster).reference),
            cluster.pods.controlled_by(*controller),
        )
        pods_on_nodes[key].update(pod.node for pod in pods if cluster.nodes.bit(pod.node) and not pod.terminating)
        if sample.shared.placement.topology_spread_constraints:
            constrained.add(key)
    return [
        {"namespace": key[0], "workload": key[1], "podsOnNodes": dict(counts), "constrained": key in constrained}
        for key, counts in pods_on_nodes.items()
        if counts.total() >= (1 if key in constrained else 2)
    ]


def plan_page(answer: Mapping[str, Any], notes: Sequence[str], inventory: Inventory, cluster: Cluster) -> str:
    """`cluster` is as it was before the change."""
    plan = msgspec.to_builtins(answer)
    nodes_of: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
    for action in plan["actions"]:
        nodes_of[action["domain"], action["namespace"], action["workload"]].add(action["node"])
    for row in plan["domains"] or [plan]:
        for workload in row["workloads"]:
            key = workload["namespace"], f"{workload['kind']}/{workload['name']}"
            workload["nodes"] = sorted((nodes_of["", *key] | nodes_of[row.get("label", ""), *key]) - {""})
    # Losing each domain in turn displaces every pod of the cluster, so those actions are left out.
    plan["actions"] = [action for action in plan["actions"] if not action["domain"]]
    nodes = [_node(node, len(cluster.pods.on_node(name))) for name, node in cluster.nodes.by_name.items()]
    added = {node["name"] for node in plan["nodes"]} - cluster.nodes.by_name.keys()
    nodes += [{"name": name, "labels": {}, "taints": [], "state": "", "pods": 0} for name in sorted(added)]
    return _page(("plan",), plan | {"notes": notes, "clusterNodes": nodes}, inventory)


def _node(node: Node, pods: int) -> dict[str, Any]:
    states = [state for state, holds in (("not ready", not node.ready), ("cordoned", node.cordoned)) if holds]
    return {
        "name": node.name,
        "labels": dict(sorted(node.labels.items())),
        "taints": [str(taint) for taint in node.taints],
        "state": ", ".join(states),
        "pods": pods,
    }


def _page(own_scripts: Sequence[str], data: dict[str, Any], inventory: Inventory) -> str:
    """The last of its own scripts is named after the command."""
    read_at = f"{datetime.fromtimestamp(inventory.read_at, UTC):%Y-%m-%d %H:%M} UTC" if inventory.read_at else ""
    data = msgspec.to_builtins(data) | {"source": inventory.source, "readAt": read_at}
    style = "\n".join(_read(f"{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in (*_SHARED_SCRIPTS, *own_scripts, "main"))
    # In ASCII, the script keeps its hash whatever the encoding of standard output is.
    script = script.encode("ascii", "backslashreplace").decode()
    return _read("page.html").format(
        command=own_scripts[-1],
        policy=f"default-src 'none'; style-src {_content_hash(style)}; script-src {_content_hash(script)}",
        style=style,
        script=script,
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read(name: str) -> str:
    return files(__package__).joinpath("page_files", name).read_text(encoding="utf-8")


def _content_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
