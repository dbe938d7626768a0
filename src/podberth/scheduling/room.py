"""What is left on each node. Worked out on demand and kept current as the node's pods change."""

from collections.abc import Callable, Iterable

from podberth.model.objects import Pod, Volume
from podberth.scheduling.node_index import NodeIndex, NodeSet

ATTACHMENTS = "attachments/"
"""Prefixed to a CSI driver's name, it makes the resource that counts that driver's volumes on a node."""

_MAX_REMEMBERED = 512


class Room:
    def __init__(
        self,
        nodes: NodeIndex,
        occupants: Callable[[str], Iterable[Pod]],
        attachments: Callable[[Pod], Iterable[Volume]],
        attach_limits: Callable[[str], dict[str, int]],
    ) -> None:
        self.in_use = False
        self._nodes, self._occupants = nodes, occupants
        self._attachments, self._attach_limits = attachments, attach_limits
        self._free: dict[str, dict[str, int]] = {}
        # For a resource and an amount: the nodes that were looked at, and those of them that have too little.
        self._verdicts: dict[tuple[str, int], tuple[NodeSet, NodeSet]] = {}
        self._stale = 0

    def forget(self, node: str) -> None:
        if self._free.pop(node, None) is not None:
            self._stale |= self._nodes.bit(node)

    def count(self, pod: Pod, sign: int) -> None:
        """Follow a pod that has come (1) or gone (-1)."""
        free = self._free.get(pod.node)
        if free is None or pod.finished:
            return
        if pod.claims:
            self.forget(pod.node)  # Another pod may have the same volume attached.
            return
        for resource, amount in pod.traits.requests.items():
            free[resource] = free.get(resource, 0) - sign * amount
        self._stale |= self._nodes.bit(pod.node)

    def left(self, node: str) -> dict[str, int]:
        """As `free`, but remembered, so do not change it."""
        self.in_use = True
        free = self._free.get(node)
        if free is None:
            free = self._free[node] = self.free(node)
        return free

    def forget_all(self) -> None:
        self._free.clear()
        self._verdicts.clear()

    def free(self, node: str, absent: Pod | None = None) -> dict[str, int]:
        """Negative where the node is overcommitted."""
        free = dict(self._nodes.by_name[node].allocatable)
        attached: dict[str, str] = {}
        for pod in self._occupants(node):
            if pod is not absent:
                for resource, amount in pod.traits.requests.items():
                    free[resource] = free.get(resource, 0) - amount
                if pod.claims:
                    attached.update((volume.name, volume.driver) for volume in self._attachments(pod))
        for driver, limit in self._attach_limits(node).items():
            free[ATTACHMENTS + driver] = limit - sum(used == driver for used in attached.values())
        return free

    def short_of(self, resource: str, amount: int, among: NodeSet) -> NodeSet:
        """Those of these nodes that have less than the amount left."""
        self.in_use = True
        if self._stale:
            fresh, self._stale = ~self._stale, 0
            self._verdicts = {need: (seen & fresh, short & fresh) for need, (seen, short) in self._verdicts.items()}
        if len(self._verdicts) > _MAX_REMEMBERED:
            self._verdicts.clear()
        seen, short = self._verdicts.get((resource, amount), (0, 0))
        for node in self._nodes.names(among & ~seen):
            if lacks(self._free.get(node) or self.left(node), resource, amount):
                short |= self._nodes.bit(node)
        self._verdicts[resource, amount] = (seen | among, short)
        return short & among


def lacks(free: dict[str, int], resource: str, amount: int) -> bool:
    # A driver that states no limit has none.
    return amount > free.get(resource, amount if resource.startswith(ATTACHMENTS) else 0)
