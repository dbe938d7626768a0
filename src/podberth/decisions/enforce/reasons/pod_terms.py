"""What pod affinity and anti-affinity share: a change to one pod can break the terms of another."""

from collections.abc import Iterable, Iterator

from podberth.decisions.changes import pod_moved, relabelled_keys, versions
from podberth.decisions.enforce.reasons.reason import Reason
from podberth.decisions.matching import Matched
from podberth.model.decoding import Object
from podberth.model.objects import Namespace, Node, Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_index import HeldTerm

MAX_PEERS = 16
_SMALL_GROUP = 32


class PodTermsReason(Reason):
    anti = False
    rests_on_other_nodes = True

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        placement = pod.shared.placement
        return cluster.nodes.all if (placement.anti_affinity_terms if self.anti else placement.affinity_terms) else 0

    def watches(self, cluster: Cluster) -> tuple[type, ...]:
        return (Pod, Node, Namespace) if cluster.pods.has_terms else ()

    def affected_by_all(
        self, changes: Iterable[tuple[Object | None, Object | None]], cluster: Cluster
    ) -> Iterator[Pod]:
        """When a zone is lost, its pods all have the same neighbours, which are named once."""
        seen: set[tuple[HeldTerm, NodeSet]] = set()
        for old, new in changes:
            yield from self._affected(old, new, cluster, seen)

    def _affected(
        self, old: Object | None, new: Object | None, cluster: Cluster, seen: set[tuple[HeldTerm, NodeSet]]
    ) -> Iterator[Pod]:
        pods = cluster.pods
        if isinstance(old, Pod | None) and isinstance(new, Pod | None):
            for pod in versions(old, new) if pod_moved(old, new) else ():
                yield from self._neighbours(pod, cluster, seen) if pod.node else ()
        elif isinstance(old, Node | None) and isinstance(new, Node | None):
            # Its pods have left one domain and joined another, so the pods of both may be affected.
            keys = relabelled_keys(old, new)
            residents = pods.on_node(versions(old, new)[0].name) if keys else ()
            for held, holders in dict(each for pod in residents for each in pods.terms_picking(pod)).items():
                yield from holders if held.anti == self.anti and held.term.topology_key in keys else ()
        elif pods.in_namespace(versions(old, new)[0].name):
            yield from pods.selecting_namespaces()

    def _neighbours(self, pod: Pod, cluster: Cluster, seen: set[tuple[HeldTerm, NodeSet]]) -> Iterator[Pod]:
        nodes, pods = cluster.nodes, cluster.pods
        for held, holders in pods.terms_picking(pod):
            if held.anti != self.anti:
                continue
            domain = nodes.domain_of(pod.node, held.term.topology_key)
            if (held, domain) in seen:
                continue
            seen.add((held, domain))
            if not held.anti and len(holders) < _SMALL_GROUP:
                yield from holders  # In a group drawn to its own kind, a lone pod's standing depends on all others.
            elif domain.bit_count() * _SMALL_GROUP < len(holders):
                nearby = (other for name in nodes.names(domain) for other in pods.on_node(name))
                yield from (other for other in nearby if other.shared.placement.affinity)
            else:
                yield from (holder for holder in holders if nodes.bit(holder.node) & domain)
