"""Counts of each workload's pods that are kept current, so that no batch of an upgrade has to read all its replicas."""

from collections.abc import Callable, Hashable

from podberth.inspection.plan.simulation.scoring import Siblings
from podberth.model.objects import Node, Pod
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster


class Census:
    """Owns the counts of the workloads that were asked about. It must be told of every change to a pod or a node."""

    def __init__(self, cluster: Cluster, replicas: Callable[[WorkloadKey], list[Pod]]) -> None:
        self._cluster, self._replicas = cluster, replicas
        self._ready: dict[WorkloadKey, int] = {}
        self._siblings: dict[WorkloadKey, dict[Hashable, Siblings]] = {}
        self._keys: set[str] = set()  # The node labels that any of them counts by.

    def __bool__(self) -> bool:
        return bool(self._ready or self._siblings)

    def ready(self, workload: WorkloadKey) -> int:
        if workload not in self._ready:
            self._ready[workload] = sum(pod.ready for pod in self._replicas(workload))
        return self._ready[workload]

    def siblings(self, workload: WorkloadKey, pod: Pod) -> Siblings:
        known = self._siblings.setdefault(workload, {})
        keys = tuple(spread.topology_key for spread in pod.shared.placement.topology_spread_constraints)
        if keys not in known:
            known[keys] = Siblings(pod, self._replicas(workload), self._cluster)
            self._keys.update(known[keys].keys)
        return known[keys]

    def count(self, workload: WorkloadKey, pod: Pod, change: int) -> None:
        if pod.terminating or pod.finished:
            return
        if pod.ready and workload in self._ready:
            self._ready[workload] += change
        for siblings in self._siblings.get(workload, {}).values():
            siblings.count(pod.node, change)

    def follow_node(self, name: str, old: Node | None, new: Node | None) -> None:
        is_same = old and new and all(old.labels.get(key) == new.labels.get(key) for key in self._keys)
        if not is_same and self._cluster.pods.on_node(name):
            self._siblings.clear()
