"""How many pods each domain holds once the moves under way are done, and what one more would cost there."""

from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector, PodTerm, Spread
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.domain_counts import DomainCounts
from podberth.scheduling.node_index import NodeIndex, NodeSet
from podberth.scheduling.pod_index import Query
from podberth.scheduling.spread import counting_nodes, is_hard, lacks_domains

LARGE_WORKLOAD = 64
_MAX_EMPTY_DOMAINS = 12


class Part(IntEnum):
    HARD = 0
    SOFT = 1
    PREFERENCES = 2
    ZONES = 3
    HOSTS = 4
    NONE = 5  # Another workload's constraint, which a move must merely not make worse.


class Tally(NamedTuple):
    """The pods in each domain, for a spread constraint or for an anti-affinity, which allows one in each."""

    part: Part
    counts: DomainCounts
    max_skew: int
    from_zero: bool
    weight: int = 1

    @property
    def skew(self) -> int:
        levels = self.counts.histogram
        return max(levels, default=0) - (0 if self.from_zero else min(levels, default=0))

    @property
    def excess(self) -> int:
        """By how much each pair of domains is beyond `maxSkew`, in all.

        Skew itself would not do: from 3/3/0/0 no single move lowers it.
        """
        levels = self.counts.histogram
        floors = {0: 1} if self.from_zero else levels
        return sum(
            highs * lows * max(high - low - self.max_skew, 0)
            for high, highs in levels.items()
            for low, lows in floors.items()
        )

    def level(self, node: str) -> int | None:
        """How many pods the node's domain holds. None if a pod on this node is not counted."""
        domain = self.counts.domain_of(node)
        return None if domain is None else self.counts.by_domain.get(domain, 0)

    def named_domains(self, nodes: NodeIndex) -> dict[str, int]:
        """The pods in each domain, in name order. Of many empty domains, only the first few."""
        counts = self.counts
        domains = nodes.domains(counts.key).items()
        empty = (name for name, members in domains if members & counts.counting and name not in counts.by_domain)
        return dict(sorted((counts.by_domain | dict.fromkeys(islice(empty, _MAX_EMPTY_DOMAINS), 0)).items()))

    def cost(self, level: int | None) -> int:
        """What one more pod in a domain of this level adds to the excess."""
        if level is None:
            return 0
        if self.from_zero:
            return int(level >= self.max_skew)
        return sum(
            domains * ((level - other >= self.max_skew) - (other - level > self.max_skew))
            for other, domains in self.counts.histogram.items()
        )

    def changes(self, origin: str) -> Iterator[tuple[int, int, NodeSet]]:
        """For a pod that is taken off `origin`: each change in excess and in level, with the nodes that give it."""
        before, counting = self.level(origin), self.counts.counting
        saved = self.cost(before)
        for level, nodes in self.counts.levels.items():
            yield self.cost(level) - saved, level - (before or 0), nodes & counting
        # Hiding a pod on a node that its own constraint does not count would mend nothing.
        if before is None or self.part not in (Part.HARD, Part.SOFT):
            yield -saved, 0, ~counting


class SettledPods:
    """The pods of `model`'s namespace as if the moves under way were done, except that of the pod `but`.

    It is valid until a pod changes. To count a large workload again for each of its moves would take quadratic time,
    so for those it asks the index to keep the counts.
    """

    def __init__(self, model: Pod, cluster: Cluster, but: Pod | None) -> None:
        self._model, self._cluster = model, cluster
        self._expected = {pod.uid: pod for pod in cluster.reserved.in_namespace(model.namespace)}
        self._expected.pop(but.uid if but else "", None)

    @cached_property
    def replicas(self) -> list[Pod]:
        """Those that stay where they are."""
        return self._staying(self._siblings)

    def replicas_by(self, key: str, counting: NodeSet) -> DomainCounts:
        """With the replacements that are expected."""
        controller = self._model.shared.controller
        expected = [pod for pod in self._expected.values() if pod.shared.controller == controller]
        return self._counted(self.replicas + expected, key, counting)

    def strangers(self, selector: LabelSelector | None) -> Iterable[Pod]:
        """Of the pods that it picks, at least those of another controller or pool."""
        pods, namespace, shared = self._cluster.pods, self._model.namespace, self._model.shared
        if len(self._siblings) <= LARGE_WORKLOAD or shared.annotations.pool or not shared.controller:
            return pods.select(namespace, selector)
        query = Query((PodTerm("", selector),), namespace, not_controlled_by=frozenset({shared.controller.uid}))
        return [pod for on_node in pods.presence(query).by_node.values() for pod in on_node]

    def own_tally(self, constraint: Spread) -> Tally:
        return self.tally(constraint, self._model, Part.HARD if is_hard(constraint) else Part.SOFT)

    def tally(self, constraint: Spread, holder: Pod, part: Part) -> Tally:
        cluster, namespace = self._cluster, self._model.namespace
        key, selector = constraint.topology_key, constraint.label_selector
        counting = counting_nodes(constraint, holder.shared.placement, cluster.nodes)
        if len(self._siblings) > LARGE_WORKLOAD and not self._expected:
            query = Query((PodTerm(key, selector),), namespace, with_handed_over=False)
            counts = cluster.pods.domain_counts(query, key, counting).copy()
        else:
            pods = [pod for pod in cluster.reserved.select(namespace, selector) if pod.uid in self._expected]
            counts = self._counted(pods + self._staying(cluster.pods.select(namespace, selector)), key, counting)
        return Tally(part, counts, max(constraint.max_skew, 1), lacks_domains(constraint, counts))

    def _counted(self, pods: Iterable[Pod], key: str, counting: NodeSet) -> DomainCounts:
        counts = DomainCounts(self._cluster.nodes, key, counting)
        counts.add_all([pod.node for pod in pods])
        return counts

    @property
    def _siblings(self) -> Collection[Pod]:
        controller = self._model.shared.controller
        return self._cluster.pods.controlled_by(self._model.namespace, controller.uid) if controller else ()

    def _staying(self, pods: Iterable[Pod]) -> list[Pod]:
        known = self._cluster.nodes.by_name
        bound = [pod for pod in pods if pod.node in known and not (pod.finished or pod.terminating)]
        return [pod for pod in bound if not (pod.uid in self._expected or is_handed_over(pod))]
