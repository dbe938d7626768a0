"""A workload's pods that are leaving or not Ready, found without reading those of every other workload."""

from collections.abc import Iterator

from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster


class _Shelf:
    """The unsettled pods of one namespace. A controller is filed under its workload once that is known."""

    def __init__(self) -> None:
        self.by_controller: dict[str, dict[str, Pod]] = {}
        self.by_workload: dict[str, set[str]] = {}
        self.workload_of: dict[str, str] = {}
        self.unfiled: set[str] = set()

    def add(self, pod: Pod) -> None:
        controller = pod.traits.controller
        if controller and not controller.is_a("batch", "Job"):
            self.by_controller.setdefault(controller.uid, {})[pod.uid] = pod
            if controller.uid not in self.workload_of:
                self.unfiled.add(controller.uid)

    def discard(self, pod: Pod) -> None:
        controller = pod.traits.controller.uid if pod.traits.controller else ""
        pods = self.by_controller.get(controller, {})
        if pods.pop(pod.uid, None) and not pods:
            del self.by_controller[controller]
            self.unfiled.discard(controller)
            if workload := self.workload_of.pop(controller, None):
                self.by_workload[workload].remove(controller)
                if not self.by_workload[workload]:
                    del self.by_workload[workload]


class Siblings:
    def __init__(self, cluster: Cluster, *, watched: bool) -> None:
        """Unless `watched`, which promises a call of `observe` for every change, each look-up starts afresh."""
        self._cluster, self._watched = cluster, watched
        self._shelves: dict[str, _Shelf] = {}

    def observe(self, old: Pod | None, new: Pod | None) -> None:
        pod = new or old
        if pod and (shelf := self._shelves.get(pod.namespace)):
            if old:
                shelf.discard(old)
            if new and not new.finished and (new.terminating or not new.ready):
                shelf.add(new)
            if not self._cluster.pods.unsettled(pod.namespace):
                del self._shelves[pod.namespace]

    def unsettled(self, namespace: str, workload: str) -> Iterator[Pod]:
        """Without Job pods, which come and go by themselves."""
        shelf = self._shelf(namespace)
        for controller in shelf.by_workload.get(workload, ()):
            yield from shelf.by_controller[controller].values()
        for controller in shelf.unfiled:
            pods = shelf.by_controller[controller].values()
            if (top := self._cluster.owners.workload(next(iter(pods)))) and top.uid == workload:
                yield from pods

    def strangers(self, namespace: str) -> list[Pod]:
        """An unsettled pod of each controller whose workload has not been read."""
        shelf = self._shelf(namespace)
        return [next(iter(shelf.by_controller[controller].values())) for controller in shelf.unfiled]

    def _shelf(self, namespace: str) -> _Shelf:
        shelf = self._shelves.get(namespace)
        if shelf is None:
            shelf = _Shelf()
            for pod in self._cluster.pods.unsettled(namespace):
                shelf.add(pod)
            if self._watched and self._cluster.pods.unsettled(namespace):
                self._shelves[namespace] = shelf
        for controller in list(shelf.unfiled) if self._watched else ():
            pod = next(iter(shelf.by_controller[controller].values()))
            if (top := self._cluster.owners.workload(pod)) and workload_is_known(pod, self._cluster):
                shelf.unfiled.remove(controller)
                shelf.workload_of[controller] = top.uid
                shelf.by_workload.setdefault(top.uid, set()).add(controller)
        return shelf


def workload_is_known(pod: Pod, cluster: Cluster) -> bool:
    """Whether its chain of controllers has been read as far as podberth may read it."""
    return cluster.owners.workload(pod) not in cluster.owners.ancestry(pod).unknown
