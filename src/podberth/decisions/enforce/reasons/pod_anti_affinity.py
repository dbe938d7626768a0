"""A pod that the pod's required anti-affinity picks shares its domain."""

from bisect import bisect_left
from collections.abc import Iterator

from podberth.decisions.enforce.reasons.pod_terms import MAX_PEERS, PodTermsReason
from podberth.decisions.enforce.reasons.reason import BoundPod
from podberth.model.messages import Breach, some
from podberth.scheduling.pod_index import Query, seniority


class PodAntiAffinity(PodTermsReason):
    anti = True

    def breaches(self, bound: BoundPod) -> Iterator[Breach]:
        pod, cluster = bound.pod, bound.cluster
        for term in bound.placement.anti_affinity_terms:
            domain = cluster.nodes.domain_of(pod.node, term.topology_key)
            nearby = cluster.pods.by_seniority(Query((term,), pod.namespace), domain)
            if peers := tuple(other for other in nearby[: MAX_PEERS + 1] if other is not pod)[:MAX_PEERS]:
                place = bisect_left(nearby, seniority(pod), key=seniority)
                more = len(nearby) - 2 - (pod in nearby[place : place + 1])
                named = some(peers[:2]) + (f" and {more} more" if more > 0 else "")
                yield Breach(self.rule, f"must not share a {term.topology_key} with {named}", peers)
