"""What is left on each node. Worked out on demand and kept current as the node's pods change."""

from collections.abc import Callable
from itertools import chain

from podberth.model.objects import AttachLimits, Pod, Volume
from podberth.scheduling.node_index import NodeIndex, NodeSet
from podberth.scheduling.pod_index import PodIndex

ATTACHMENTS = "attachments/"
"""Prefixed to a CSI driver's name, it makes the resource that counts that driver's volumes on a node."""

_UNLIMITED = 2**32


class NodeAmounts:
    """A natural number for each node, kept as a set of nodes for each binary digit to compare them all at once."""

    def __init__(self) -> None:
        self.current: NodeSet = 0
        self._digits: list[NodeSet] = []
        self._by_slot: dict[int, int] = {}

    def put(self, node: NodeSet, amount: int) -> None:
        slot, digits = node.bit_length(), self._digits
        flipped, self._by_slot[slot] = amount ^ self._by_slot.get(slot, 0), amount
        digits += [0] * (amount.bit_length() - len(digits))
        while flipped:
            place = flipped.bit_length() - 1
            digits[place] ^= node
            flipped ^= 1 << place
        self.current |= node

    def below(self, amount: int, among: NodeSet) -> NodeSet:
        if amount >> len(self._digits):
            return among
        smaller, tied = 0, among
        for place in reversed(range(len(self._digits))):
            if not tied:
                break
            ones = tied & self._digits[place]
            if amount >> place & 1:
                smaller, tied = smaller | tied ^ ones, ones
            else:
                tied ^= ones
        return smaller


class Room:
    """Owns what is free on each node. That of a changed node is worked out again when it is next asked for."""

    def __init__(
        self,
        nodes: NodeIndex,
        occupants: tuple[PodIndex, ...],
        attachments: Callable[[Pod], dict[str, Volume]],
        attach_limits: dict[tuple[str, str], AttachLimits],
    ) -> None:
        self.in_use = False
        self._nodes, self._occupants = nodes, occupants
        self._attachments, self._attach_limits = attachments, attach_limits
        self._free: dict[str, dict[str, int]] = {}
        self._amounts: dict[tuple[str, int], NodeAmounts] = {}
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
        for resource, amount in pod.shared.requests.items():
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
        self._amounts.clear()

    def free(self, node: str, absent: Pod | None = None) -> dict[str, int]:
        """Negative where the node is overcommitted."""
        free = dict(self._nodes.by_name[node].allocatable)
        attached: dict[str, str] = {}
        for pod in chain.from_iterable(pods.on_node(node) for pods in self._occupants):
            if pod is not absent:
                for resource, amount in pod.shared.requests.items():
                    free[resource] = free.get(resource, 0) - amount
                if pod.claims:
                    attached.update((volume.name, volume.driver) for volume in self._attachments(pod).values())
        limits = self._attach_limits.get(("", node))
        for driver, limit in limits.by_driver.items() if limits else ():
            free[ATTACHMENTS + driver] = limit - sum(used == driver for used in attached.values())
        return free

    def short_of(self, resource: str, amount: int, among: NodeSet, up_to_percent: int = 100) -> NodeSet:
        """Those of these nodes that have less than the amount left, if they may be filled only so far."""
        self.in_use = True
        if self._stale:
            for amounts in self._amounts.values():
                amounts.current &= ~self._stale
            self._stale = 0
        amounts = self._amounts.get(key := (resource, up_to_percent)) or self._amounts.setdefault(key, NodeAmounts())
        if outdated := among ^ among & amounts.current:
            unstated = _UNLIMITED if resource.startswith(ATTACHMENTS) else 0
            for node in self._nodes.names(outdated):
                left = self.left(node).get(resource, unstated)
                if up_to_percent < 100:
                    left += self._nodes.by_name[node].allocatable.get(resource, 0) * (up_to_percent - 100) // 100
                # One is added on both sides, so that an overcommitted node is short even of nothing.
                amounts.put(self._nodes.bit(node), max(left + 1, 0))
        return amounts.below(amount + 1, among)


def lacks(free: dict[str, int], resource: str, amount: int) -> bool:
    # A driver that states no limit has none.
    return amount > free.get(resource, amount if resource.startswith(ATTACHMENTS) else 0)
