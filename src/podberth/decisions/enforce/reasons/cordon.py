"""The pod's node is cordoned, or has the taint that Karpenter sets instead."""

from collections.abc import Iterator

from podberth.decisions.enforce.reasons.reason import BoundPod, Reason
from podberth.decisions.matching import Matched
from podberth.model import names
from podberth.model.messages import Breach
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet


class Cordon(Reason):
    def breaches(self, bound: BoundPod) -> Iterator[Breach]:
        if bound.node.cordoned:
            yield Breach(self.rule, "runs on a cordoned node")
        elif bound.is_on(bound.cluster.nodes.tainted_with(names.KARPENTER_TAINTS)):
            yield Breach(self.rule, "runs on a node that Karpenter is removing")

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        return cluster.nodes.cordoned | cluster.nodes.tainted_with(names.KARPENTER_TAINTS)
