"""The index as a simulation changes it. Every change made in a trial is undone when the trial ends."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from podberth.decisions.changes import Change
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.operator_state import OperatorState
from podberth.inspection.plan.simulation.census import Census
from podberth.inspection.plan.simulation.scoring import Emptiness, Siblings
from podberth.inspection.workloads import WorkloadPods, workload_of
from podberth.model.constraints import ResourceQuota
from podberth.model.decoding import Object
from podberth.model.objects import Node, Pod
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.cluster import Cluster, key_of
from podberth.scheduling.quota import with_pod_counted

_Key = tuple[type[Object], str, str]


class World:
    """Owns the original of each object that a trial has changed, and the changes that nobody has taken yet."""

    def __init__(self, cluster: Cluster, now: float, operator: OperatorState | None = None) -> None:
        self.cluster, self.now, self._operator = cluster, now, operator
        self.enforcement = Enforcement(cluster, now, operator)
        self.deletes_empty_dirs = False  # Whether kubectl is given --delete-emptydir-data.
        self.emptiness = Emptiness(cluster)
        self.lowest_priority = min((pod.shared.priority for pod in cluster.pods), default=0)
        self.serials = count()  # For the uids of new pods.
        self._originals: dict[_Key, Object | None] = {}
        self._changes: list[Change] = []
        self._workloads: dict[str, WorkloadKey] = {}  # By the uid of a controller.
        self._pods = WorkloadPods(cluster)
        self._stopping: dict[WorkloadKey, list[Pod]] = {}  # Until the next change: every paced replica asks for them.
        self._census = Census(cluster, self.replicas)
        self._is_aside = False

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Trials can be nested."""
        outer, self._originals = self._originals, {}
        owners, changes, self._changes = self.cluster.owners, self._changes, list(self._changes)
        try:
            yield
        finally:
            # In reverse, so that a node that was removed gets its old place in the sets of nodes again.
            for key, original in reversed(self._originals.items()):
                self._follow(self.cluster.put(original) if original else self.cluster.remove(*key), original)
            if self.cluster.owners is not owners:
                self._census = Census(self.cluster, self.replicas)
            self._originals, self.cluster.owners = outer, owners
            self.enforcement, self._changes = Enforcement(self.cluster, self.now, self._operator), changes

    @contextmanager
    def aside(self) -> Iterator[None]:
        """A trial in which no move is judged. The ledger does not see it, and so need not be built again after it."""
        enforcement, was_aside, self._is_aside = self.enforcement, self._is_aside, True
        try:
            with self.trial():
                yield
        finally:
            self.enforcement, self._is_aside = enforcement, was_aside

    def put(self, new: Object) -> None:
        self._record((type(new), *key_of(new)), self.cluster.put(new), new)

    def remove(self, item: Object) -> None:
        key = (type(item), *key_of(item))
        self._record(key, self.cluster.remove(*key), None)

    def count_in_quotas(self, pod: Pod, sign: int) -> None:
        for quota in self.cluster.in_namespace(ResourceQuota, pod.namespace):
            self.put(with_pod_counted(quota, pod, sign))

    def take_changes(self) -> list[Change]:
        """Those since the last call, as watches would show them."""
        changes, self._changes = self._changes, []
        return changes

    def add_owners(self, workloads: Iterable[Workload]) -> None:
        self.cluster.owners = self.cluster.owners.copy()  # The trial puts the original back.
        for workload in workloads:
            self.cluster.owners.put_workload(workload)
        self._census = Census(self.cluster, self.replicas)

    def workload_of(self, pod: Pod) -> WorkloadKey:
        controller = pod.shared.controller
        if controller is None:
            return WorkloadKey("Pod", pod.namespace, pod.name)
        workload = self._workloads.get(controller.uid)
        if workload is None or workload.namespace != pod.namespace:
            workload = self._workloads[controller.uid] = workload_of(pod, self.cluster)
        return workload

    def replicas(self, workload: WorkloadKey) -> list[Pod]:
        """Its pods that are neither finished nor terminating."""
        return [pod for pod in self._pods.of(workload) if not pod.terminating]

    def stopping(self, workload: WorkloadKey) -> list[Pod]:
        if workload not in self._stopping:
            self._stopping[workload] = [pod for pod in self._pods.of(workload) if self.is_stopping(pod)]
        return self._stopping[workload]

    def is_stopping(self, pod: Pod) -> bool:
        """Whether it is terminating, and has a kubelet that will soon report that it has stopped."""
        return pod.terminating and not self.cluster.nodes.bit(pod.node) & self.cluster.nodes.unready

    def ready_count(self, workload: WorkloadKey) -> int:
        return self._census.ready(workload)

    def siblings(self, workload: WorkloadKey, pod: Pod) -> Siblings:
        """Where its replicas are, by the domains that this pod is spread over. It follows every change."""
        return self._census.siblings(workload, pod)

    def _record(self, key: _Key, old: Object | None, new: Object | None) -> None:
        self._originals.setdefault(key, old)
        self._changes.append((old, new))
        self._follow(old, new)
        if key[0] is Pod and not self._is_aside:
            self.enforcement.ledger.observe(old, new, self.now)  # type: ignore[arg-type]

    def _follow(self, old: Object | None, new: Object | None) -> None:
        self._stopping.clear()
        for version, change in ((old, -1), (new, 1)):
            if isinstance(version, Pod):
                self.emptiness.changed.add(version.node)
                self._pods.note(version)
                if self._census:
                    self._census.count(self.workload_of(version), version, change)
            elif isinstance(version, Node):
                self.emptiness.changed.add(version.name)
                self._census.follow_node(version.name, old, new)  # type: ignore[arg-type]
