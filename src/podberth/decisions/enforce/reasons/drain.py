"""Someone evicts the pod, and podberth holds that eviction. `evictions` decides which ones it holds."""

from podberth.decisions.enforce.reasons.reason import Reason
from podberth.decisions.matching import Matched
from podberth.model.messages import Breach
from podberth.model.moves import PodMove
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet


class Drain(Reason):
    def requested_breach(self, request: PodMove) -> Breach | None:
        asker = request.spec.requested_by or "someone"
        return Breach(self.rule, f"is being evicted by {asker}") if request.spec.eviction else None

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        return 0
