"""How many pods each domain of a topology key holds, in the form that spread constraints ask about."""

from collections import Counter
from collections.abc import Iterable
from copy import copy

from podberth.scheduling.node_index import NodeIndex, NodeSet


class DomainCounts:
    """Valid for as long as no node changes. Only the pods on `counting` count, and only its domains exist."""

    def __init__(self, nodes: NodeIndex, key: str, counting: NodeSet) -> None:
        self.key, self.counting = key, counting & nodes.by_key.get(key, 0)
        self.by_domain: dict[str, int] = {}
        """Without the empty domains, of which a hostname key has thousands."""
        self._nodes = nodes
        if nodes.is_unique(key):
            self.domains, covered = self.counting.bit_count(), self.counting
        else:
            reached = [domain for domain in nodes.domains(key).values() if domain & self.counting]
            self.domains, covered = len(reached), sum(reached)
        self.histogram = Counter({0: self.domains} if self.domains else {})
        """For each count, how many domains have it."""
        self.levels: dict[int, NodeSet] = {0: covered} if self.domains else {}
        """For each count, all nodes of the domains that have it."""

    def copy(self) -> "DomainCounts":
        twin = copy(self)
        twin.by_domain, twin.histogram, twin.levels = dict(self.by_domain), self.histogram.copy(), dict(self.levels)
        return twin

    def domain_of(self, node: str) -> str | None:
        """None if a pod on this node is not counted."""
        return self._nodes.by_name[node].labels[self.key] if self._nodes.bit(node) & self.counting else None

    def add(self, node: str, pods: int = 1) -> None:
        """A negative number takes pods away."""
        domain = self.domain_of(node)
        if domain is None or not pods:
            return
        before = self.by_domain.pop(domain, 0)
        if after := before + pods:
            self.by_domain[domain] = after
        members = self._nodes.labelled(self.key, domain)
        for count, change in ((before, -1), (after, 1)):
            self.histogram[count] += change
            self.levels[count] = self.levels.get(count, 0) ^ members
            if not self.histogram[count]:
                del self.histogram[count], self.levels[count]

    def add_all(self, nodes: Iterable[str]) -> None:
        """One pod for each time that a node is named."""
        by_name, by_domain = self._nodes.by_name, dict[str, list[str]]()
        is_any_left_out = self.counting != self._nodes.all
        for node in nodes:
            if node in by_name and not (is_any_left_out and self.domain_of(node) is None):
                by_domain.setdefault(by_name[node].labels[self.key], []).append(node)
        for members in by_domain.values():
            self.add(members[0], len(members))

    def above(self, most: int) -> NodeSet:
        """The nodes of the domains that hold more pods than this."""
        return sum(nodes for count, nodes in self.levels.items() if count > most)
