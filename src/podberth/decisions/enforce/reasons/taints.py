"""The pod's node has a NoSchedule taint that it does not tolerate."""

from collections.abc import Iterator

from podberth.decisions.enforce.reasons.reason import BoundPod, Reason
from podberth.decisions.matching import Matched
from podberth.model.messages import Breach
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.taints import tolerates

# A cordon or a node's own trouble is for drains and the node controller to act on.
_NODE_STATE_TAINTS = "node.kubernetes.io/"


class Taints(Reason):
    def breaches(self, bound: BoundPod) -> Iterator[Breach]:
        for taint in bound.node.taints:
            counts = taint.effect == "NoSchedule" and not taint.key.startswith(_NODE_STATE_TAINTS)
            if counts and not tolerates(bound.placement.tolerations, taint):
                yield Breach(self.rule, f"does not tolerate taint {taint}", taint=taint)

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        return cluster.nodes.untolerated(pod.shared.placement.tolerations)
