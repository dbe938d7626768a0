"""Which of the nodes that fit the default scheduler would tend to choose.

The scheduler adds up weighted scores and breaks ties at random. This applies the same criteria one after another:
PreferNoSchedule taints, preferred affinity, the spread of a workload's replicas, and then the least allocated node.
No safe verdict rests on the choice, as `any_order` allows for any other.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from podberth.model import names
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet, by_weight, toggle
from podberth.scheduling.pod_index import Query

ZONE = "topology.kubernetes.io/zone"
_MAX_SCORE = 100


class Emptiness:
    """The nodes by their LeastAllocated score, so that the best of a set is found without a look at each."""

    def __init__(self, cluster: Cluster) -> None:
        self.changed = set(cluster.nodes.by_name)
        """The nodes to score again."""
        self._cluster = cluster
        self._by_score: dict[int, NodeSet] = {}
        self._filed: dict[str, tuple[int, NodeSet]] = {}

    def emptiest(self, among: NodeSet) -> str:
        if among & (among - 1):
            self._refresh()
            for score in sorted(self._by_score, reverse=True):
                if best := among & self._by_score[score]:
                    among = best
                    break
        return next(self._cluster.nodes.names(among & -among))

    def _refresh(self) -> None:
        for name in self.changed:
            if filed := self._filed.pop(name, None):
                toggle(self._by_score, *filed)
            if bit := self._cluster.nodes.bit(name):
                self._filed[name] = self.score(name), bit
                toggle(self._by_score, *self._filed[name])
        self.changed.clear()

    def score(self, name: str) -> int:
        # The scheduler charges a pod without requests a default amount. Counting pod slots has the same effect.
        allocatable, left = self._cluster.nodes.by_name[name].allocatable, self._cluster.room.left(name)
        score = 0
        for resource in ("cpu", "memory", "pods"):
            if total := allocatable.get(resource):
                score += _MAX_SCORE * max(left[resource], 0) // total
        return score // 3


class Siblings:
    """Where the pods of one workload are, by node and by the domains that it is spread over."""

    def __init__(self, pod: Pod, replicas: Iterable[Pod], cluster: Cluster) -> None:
        self._nodes = nodes = cluster.nodes
        keys = [spread.topology_key for spread in pod.shared.placement.topology_spread_constraints] or [ZONE]
        wide = (key for key in keys if key != names.HOSTNAME and not nodes.is_unique(key))
        self._by_domain: dict[str, Counter[str]] = {key: Counter() for key in wide}
        self._occupied = 0
        self._by_node: Counter[str] = Counter()
        for replica in replicas:
            self.count(replica.node, 1)

    @property
    def keys(self) -> Iterable[str]:
        return self._by_domain.keys()

    def count(self, name: str, change: int) -> None:
        if node := self._nodes.by_name.get(name):
            self._by_node[name] += change
            bit = self._nodes.bit(name)
            self._occupied = self._occupied | bit if self._by_node[name] else self._occupied & ~bit
            for key, counts in self._by_domain.items():
                counts[node.labels.get(key, "")] += change

    def beside(self, hosts: list[str], key: str) -> dict[str, int]:
        """For each of these nodes that has the label: how many replicas its domain has."""
        nodes, counts = self._nodes.by_name, self._by_domain.get(key)
        labelled = ((name, nodes[name].labels.get(key)) for name in hosts)
        return {
            name: self._by_node[name] if counts is None else counts[value]
            for name, value in labelled
            if value is not None
        }

    def least_crowded(self, among: NodeSet) -> NodeSet:
        """Those of these nodes, if any, that have no replica and lie in domains with the fewest."""
        best = among & ~self._occupied
        for key, counts in self._by_domain.items():
            present = [(counts[value], nodes) for value, nodes in self._nodes.domains(key).items() if nodes & among]
            least = min((count for count, _ in present), default=0)
            best &= ~sum(nodes for count, nodes in present if count > least)
        return best

    def furthest(self, among: NodeSet) -> NodeSet:
        among = among & ~self._occupied or among
        for key, counts in self._by_domain.items():
            domains = self._nodes.domains(key)
            for value in sorted(domains, key=counts.__getitem__):
                if inside := among & domains[value]:
                    among = inside
                    break
        return among


def preference_tiers(pod: Pod, among: NodeSet, cluster: Cluster) -> list[NodeSet]:
    """These nodes, grouped from the most preferred to the least."""
    groups = by_weight(among, _preferences(pod, cluster))
    avoided = cluster.nodes.untolerated(pod.shared.placement.tolerations, ("PreferNoSchedule",))
    ranked = [groups[total] for total in sorted(groups, reverse=True)]
    return [tier for side in (~avoided, avoided) for group in ranked if (tier := group & side)]


def _preferences(pod: Pod, cluster: Cluster) -> Iterator[tuple[int, NodeSet]]:
    affinity, nodes = pod.shared.placement.affinity, cluster.nodes
    if affinity is None:
        return
    for node_term in affinity.node_affinity.preferred if affinity.node_affinity else ():
        yield node_term.weight, nodes.with_terms((node_term.preference,))
    for sign, rules in ((1, affinity.pod_affinity), (-1, affinity.pod_anti_affinity)):
        for weighted in rules.preferred if rules else ():
            term = weighted.pod_affinity_term
            present = cluster.pods.presence(Query((term,), pod.namespace)).nodes
            yield sign * weighted.weight, nodes.widen(present, term.topology_key)
