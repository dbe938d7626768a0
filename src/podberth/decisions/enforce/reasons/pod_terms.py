"""What pod affinity and anti-affinity share: a change to one pod can break the terms of another."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from podberth.decisions.changes import Change, pod_moved, relabelled_keys, versions
from podberth.decisions.enforce.reasons.reason import Reason
from podberth.decisions.matching import Matched
from podberth.model.objects import Namespace, Node, Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_index import HeldTerm, Query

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

    def affected_by(self, changes: Iterable[Change], cluster: Cluster) -> Iterator[Pod]:
        """When a zone is lost, its pods all have the same neighbours, which are named once."""
        pods, moved = cluster.pods, list[Pod]()
        for old, new in changes:
            if isinstance(old, Pod | None) and isinstance(new, Pod | None):
                moved += [pod for pod in versions(old, new) if pod.node] if pod_moved(old, new) else []
            elif isinstance(old, Node | None) and isinstance(new, Node | None):
                # Its pods have left one domain and joined another, so the pods of both may be affected.
                keys = relabelled_keys(old, new)
                residents = pods.on_node(versions(old, new)[0].name) if keys else ()
                for held, holders in dict(each for pod in residents for each in pods.terms_picking(pod)).items():
                    yield from holders if held.anti == self.anti and held.term.topology_key in keys else ()
            elif pods.in_namespace(versions(old, new)[0].name):
                yield from pods.selecting_namespaces()
        yield from self._neighbours_of(moved, cluster)

    def _neighbours_of(self, moved: list[Pod], cluster: Cluster) -> Iterator[Pod]:
        touched = Counter[tuple[HeldTerm, NodeSet]]()
        holders_of: dict[HeldTerm, Collection[Pod]] = {}
        for pod in moved:
            for held, holders in cluster.pods.terms_picking(pod):
                if held.anti == self.anti:
                    holders_of[held] = holders
                    touched[held, cluster.nodes.domain_of(pod.node, held.term.topology_key)] += 1
        for (held, domain), count in touched.items():
            yield from _neighbours(held, holders_of[held], domain, count, cluster)


def _neighbours(
    held: HeldTerm, holders: Collection[Pod], domain: NodeSet, changes: int, cluster: Cluster
) -> Iterator[Pod]:
    """The holders of a term that so many changes to the pods which it picks in this domain may concern."""
    nodes, pods, is_small = cluster.nodes, cluster.pods, len(holders) < _SMALL_GROUP
    picked = Query((held.term,), held.home)
    if is_small and not held.anti:
        yield from holders  # In a group drawn to its own kind, a lone pod's standing depends on all others.
    elif held.anti and not is_small and len(pods.by_seniority(picked, domain)) - changes > MAX_PEERS:
        return  # With so many in the domain before and after, each holder was in breach, and still is.
    elif domain.bit_count() * _SMALL_GROUP < len(holders):
        nearby = (other for name in nodes.names(domain) for other in pods.on_node(name))
        yield from (other for other in nearby if other.shared.placement.affinity)
    else:
        yield from (holder for holder in holders if nodes.bit(holder.node) & domain)
