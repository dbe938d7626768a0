"""No pod that the pod's required affinity picks shares its domain."""

from collections.abc import Iterator
from itertools import islice

from podberth.decisions.enforce.reasons.pod_terms import MAX_PEERS, PodTermsReason
from podberth.decisions.enforce.reasons.reason import BoundPod
from podberth.model.messages import Breach
from podberth.model.objects import Pod
from podberth.scheduling.affinity import affinity_allows, describe_affinity, pods_on
from podberth.scheduling.pod_index import Query
from podberth.scheduling.pod_terms import all_pick


class PodAffinity(PodTermsReason):
    def breaches(self, bound: BoundPod) -> Iterator[Breach]:
        pod, cluster, terms = bound.pod, bound.cluster, bound.placement.affinity_terms
        if not terms or bound.is_on(affinity_allows(pod, terms, cluster, absent=pod)):
            return
        peers: tuple[Pod, ...] = ()
        has_keys = all(cluster.nodes.domain_of(pod.node, term.topology_key) for term in terms)
        if has_keys and all_pick(terms, pod.namespace, pod, cluster.namespaces):
            # A pod with affinity to its own labels is not in breach while it is the only such pod.
            others = pods_on(cluster, Query(terms, pod.namespace), cluster.nodes.all, pod)
            if not (peers := tuple(islice((other for other in others if not other.terminating), MAX_PEERS))):
                return
        yield Breach(self.rule, f"needs a {describe_affinity(terms)}", peers)
