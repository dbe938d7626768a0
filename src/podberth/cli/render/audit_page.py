"""What the page of `audit` holds beside the JSON answer: how much of each node was checked, and the spreads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from podberth.cli.render.page import node_on_page, page
from podberth.inspection.audit.balance import spreads_of
from podberth.inspection.inventory import Inventory
from podberth.inspection.workloads import workload_of
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster


def audit_page(
    answer: Mapping[str, Any],
    inventory: Inventory,
    cluster: Cluster,
    audited: Sequence[Pod],
    *,
    scoped: bool,
    balance: bool,
) -> str:
    """A `scoped` audit was limited to a namespace or a selector, and `audited` are the pods that it covered."""
    checked = Counter(pod.node for pod in audited if pod.occupies)
    whole_cluster = not (scoped or answer["gaps"])

    def is_fully_checked(name: str) -> bool:
        return whole_cluster or (not answer["gaps"] and 0 < checked[name] == len(cluster.pods.on_node(name)))

    nodes = [
        node_on_page(node, checked[name]) | {"fullyChecked": is_fully_checked(name)}
        for name, node in cluster.nodes.by_name.items()
    ]
    spread = {"spread": spreads_of(audited, cluster), "workloadPods": _workload_pods(audited, cluster)}
    data = {**answer, **spread, "clusterNodes": nodes, "wholeCluster": whole_cluster, "balance": balance}
    return page(("spread", "audit"), data, inventory)


def _workload_pods(audited: Iterable[Pod], cluster: Cluster) -> list[dict[str, Any]]:
    """Where the workloads run that have something to spread: a constraint, or several pods. Daemons run everywhere."""
    samples = {(pod.namespace, owner.uid): pod for pod in audited if (owner := pod.shared.controller)}
    pods_on_nodes: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    constrained = set()
    for controller, sample in samples.items():
        if sample.shared.belongs_to_its_node:
            continue
        key, pods = (
            (sample.namespace, workload_of(sample, cluster).reference),
            cluster.pods.controlled_by(*controller),
        )
        pods_on_nodes[key].update(pod.node for pod in pods if cluster.nodes.bit(pod.node) and not pod.terminating)
        if sample.shared.placement.topology_spread_constraints or sample.shared.annotations.pool:
            constrained.add(key)
    return [
        {"namespace": key[0], "workload": key[1], "podsOnNodes": dict(counts), "constrained": key in constrained}
        for key, counts in pods_on_nodes.items()
        if counts.total() >= (1 if key in constrained else 2)
    ]
