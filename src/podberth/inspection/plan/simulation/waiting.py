"""The pods that wait for room, which a node that an upgrade brings may give them ahead of the pods that it drains."""

from collections.abc import Hashable
from itertools import islice

from podberth.decisions.enforce.decision import Hold
from podberth.inspection.plan.simulation.play import Play
from podberth.model.objects import Pod
from podberth.scheduling.affinity import repels_its_like
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet, union
from podberth.scheduling.room import lacks


class WaitingPods:
    """Owns those pods, filed under the nodes that could take them if they were empty, so that a batch asks only those.

    It is asked only about nodes that are still to be drained, and these keep their place in every set of nodes.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._by_pool: dict[NodeSet, dict[Hashable, dict[Pod, None]]] = {}
        self._by_size: dict[frozenset[tuple[str, int]], NodeSet] = {}
        for name, node in cluster.nodes.by_name.items():
            size = frozenset(node.allocatable.items())
            self._by_size[size] = self._by_size.get(size, 0) | cluster.nodes.bit(name)
        self._large_enough: dict[frozenset[tuple[str, int]], NodeSet] = {}

    def add(self, play: Play) -> None:
        """Those that this play has left Pending, or held for lack of a node."""
        keys = [key for key, action in play.pod_actions.items() if action.reason in (Hold.NOWHERE_TO_GO, "Held")]
        starts = (start for batch in play.scheduler.batches for start in batch.starts if not start.node)
        keys += ((start.pod.namespace, start.pod.name) for start in starts)
        for pod in filter(None, (self._cluster.pods.get(*key) for key in keys)):
            if pool := self._pool(pod):
                kind = pod.shared.controller or pod.name, pod.claims, bool(pod.node)
                self._by_pool.setdefault(pool, {}).setdefault(kind, {})[pod] = None

    def suited_by(self, names: list[str]) -> list[Pod]:
        """Hands over no more replicas than these nodes could take. `add` gets back those that go on waiting."""
        nodes, found = self._cluster.nodes, list[Pod]()
        batch, slots = nodes.set_of(names), sum(nodes.by_name[name].allocatable.get("pods", 0) for name in names)
        for pool in [pool for pool in self._by_pool if pool & batch]:
            for kind, replicas in list(self._by_pool[pool].items()):
                # Held replicas move a few at a time, so one stands for the rest.
                first = next(iter(replicas))
                is_one_each = first.node or repels_its_like(first, self._cluster)
                taken = list(islice(replicas, len(names) if is_one_each else max(slots, 1)))
                found += taken
                for pod in taken:
                    del replicas[pod]
                if not replicas:
                    del self._by_pool[pool][kind]
        return [pod for pod in found if self._cluster.pods.get(pod.namespace, pod.name) is pod]

    def _pool(self, pod: Pod) -> NodeSet:
        requests = frozenset(pod.shared.requests.items())
        if requests not in self._large_enough:
            sizes = ((dict(size), nodes) for size, nodes in self._by_size.items())
            fitting = (nodes for size, nodes in sizes if not any(lacks(size, *request) for request in requests))
            self._large_enough[requests] = union(fitting)
        return self._large_enough[requests] & self._cluster.nodes.selected_by(pod.shared.placement)
