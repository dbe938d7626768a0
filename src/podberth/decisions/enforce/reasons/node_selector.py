"""The pod's node lacks a label of its nodeSelector."""

from collections.abc import Iterator

from podberth.decisions.enforce.reasons.reason import BoundPod, Reason
from podberth.decisions.matching import Matched
from podberth.model.messages import Breach
from podberth.model.objects import Node, Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet


class NodeSelector(Reason):
    def breaches(self, bound: BoundPod) -> Iterator[Breach]:
        if unmet := unmet_selector(bound.placement.node_selector, bound.node):
            yield Breach(self.rule, unmet, of_node_labels=True)

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        return ~cluster.nodes.selected_by(pod.shared.placement)


def unmet_selector(selector: dict[str, str], node: Node) -> str:
    if selector.items() <= node.labels.items():
        return ""
    return "needs " + ",".join(f"{key}={value}" for key, value in selector.items() if node.labels.get(key) != value)
