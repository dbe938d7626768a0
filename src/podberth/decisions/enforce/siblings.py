"""How a workload's pods stand, found without reading those of every other workload."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from podberth.model.objects import Pod
from podberth.model.workloads import kind_of
from podberth.scheduling.cluster import Cluster


class PodCount(NamedTuple):
    """The pods of one controller that are neither finished nor terminating."""

    present: int
    ready: int


class _NamespaceIndex:
    """The pods of one namespace by the uid of their controller, which is filed under its workload once that is read."""

    def __init__(self) -> None:
        self.present: Counter[str] = Counter()
        self.ready: Counter[str] = Counter()
        self.unsettled: dict[str, dict[str, Pod]] = {}
        self.by_workload: dict[str, set[str]] = {}
        self.workload_of: dict[str, str] = {}
        self.unfiled: set[str] = set()

    def add(self, pod: Pod) -> None:
        controller = pod.shared.controller
        if controller is None or pod.finished:
            return
        self._count(pod, controller.uid, 1)
        if (pod.terminating or not pod.ready) and not kind_of(controller).runs_to_completion:
            self.unsettled.setdefault(controller.uid, {})[pod.uid] = pod
            if controller.uid not in self.workload_of:
                self.unfiled.add(controller.uid)

    def discard(self, pod: Pod) -> None:
        if pod.shared.controller is None or pod.finished:
            return
        controller = pod.shared.controller.uid
        self._count(pod, controller, -1)
        pods = self.unsettled.get(controller, {})
        if pods.pop(pod.uid, None) and not pods:
            del self.unsettled[controller]
            self.unfiled.discard(controller)
            if workload := self.workload_of.pop(controller, None):
                self.by_workload[workload].remove(controller)
                if not self.by_workload[workload]:
                    del self.by_workload[workload]

    def _count(self, pod: Pod, controller: str, change: int) -> None:
        if not pod.terminating:
            self.present[controller] += change
            self.ready[controller] += change * pod.ready
            if not self.present[controller]:
                del self.present[controller], self.ready[controller]


class Siblings:
    """Owns the counts of each controller's pods. A namespace is indexed when first asked about."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._namespaces: dict[str, _NamespaceIndex] = {}

    def observe(self, old: Pod | None, new: Pod | None) -> None:
        pod = new or old
        if pod and (index := self._namespaces.get(pod.namespace)):
            if old:
                index.discard(old)
            if new:
                index.add(new)
            if not (index.present or index.unsettled):
                del self._namespaces[pod.namespace]

    def count(self, namespace: str, controller: str) -> PodCount:
        index = self._index(namespace)
        return PodCount(index.present[controller], index.ready[controller])

    def unsettled(self, namespace: str, workload: str) -> Iterator[Pod]:
        """The workload's pods that are terminating or not Ready, without Job pods, which come and go by themselves."""
        index = self._filed(namespace)
        for controller in index.by_workload.get(workload, ()):
            yield from index.unsettled[controller].values()
        for controller in index.unfiled:
            pods = index.unsettled[controller].values()
            if (top := self._cluster.owners.workload(next(iter(pods)))) and top.uid == workload:
                yield from pods

    def pods_with_unread_owners(self, namespace: str) -> list[Pod]:
        """An unsettled pod of each controller whose workload has not been read."""
        index = self._filed(namespace)
        return [next(iter(index.unsettled[controller].values())) for controller in index.unfiled]

    def _index(self, namespace: str) -> _NamespaceIndex:
        if (index := self._namespaces.get(namespace)) is None:
            index = _NamespaceIndex()
            for pod in self._cluster.pods.in_namespace(namespace):
                index.add(pod)
            if index.present or index.unsettled:
                self._namespaces[namespace] = index
        return index

    def _filed(self, namespace: str) -> _NamespaceIndex:
        index, owners = self._index(namespace), self._cluster.owners
        for controller in list(index.unfiled):
            pod = next(iter(index.unsettled[controller].values()))
            if (top := owners.workload(pod)) and top not in owners.ancestry(pod).unknown:
                index.unfiled.remove(controller)
                index.workload_of[controller] = top.uid
                index.by_workload.setdefault(top.uid, set()).add(controller)
        return index
