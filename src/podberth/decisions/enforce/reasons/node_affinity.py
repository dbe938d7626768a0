"""The pod's node meets none of its required node affinity terms."""

from collections.abc import Iterator

from podberth.decisions.enforce.reasons.reason import BoundPod, Reason
from podberth.decisions.matching import Matched
from podberth.model.messages import Breach
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm, describe_terms
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet


class NodeAffinity(Reason):
    def breaches(self, bound: BoundPod) -> Iterator[Breach]:
        if unmet := unmet_terms(bound.placement.node_terms, bound):
            yield Breach(self.rule, unmet, of_node_labels=True)

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        return ~cluster.nodes.with_terms(pod.shared.placement.node_terms)


def unmet_terms(terms: tuple[NodeTerm, ...] | None, bound: BoundPod) -> str:
    if terms is None or bound.is_on(bound.cluster.nodes.with_terms(terms)):
        return ""
    return f"needs a node with {describe_terms(terms)}"
