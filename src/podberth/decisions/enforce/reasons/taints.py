"""The pod's node has a NoSchedule taint that it does not tolerate."""

from collections.abc import Iterator

from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.enforce.reasons.reason import BoundPod, Reason
from podberth.decisions.matching import Matched
from podberth.model import names
from podberth.model.messages import Breach
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.taints import tolerates

_PASSED_OVER = frozenset(
    {
        # A cordon or a node's own trouble is for drains and the node controller to act on.
        "node.kubernetes.io/*",
        "node.cloudprovider.kubernetes.io/*",
        # These keep new pods away while a node or an agent on it starts. They say nothing against running ones.
        "*/agent-not-ready",  # Cilium, and the CSI drivers of EBS, EFS, FSx, Azure and others.
        "cni.istio.io/not-ready",
        "node.cluster.x-k8s.io/uninitialized",
        "node.gardener.cloud/critical-components-not-ready",
        "readiness.k8s.io/*",
        "ignore-taint.cluster-autoscaler.kubernetes.io/*",
        "startup-taint.cluster-autoscaler.kubernetes.io/*",
        "status-taint.cluster-autoscaler.kubernetes.io/*",
        # An autoscaler empties the node itself, or changes its mind. Cluster Autoscaler does so on seeing a surge.
        *names.REMOVAL_TAINTS,
        "DeletionCandidateOfClusterAutoscaler",
        "karpenter.sh/unregistered",
    }
)


class Taints(Reason):
    def breaches(self, bound: BoundPod) -> Iterator[Breach]:
        for taint in bound.node.taints:
            keeps_out = taint.effect == "NoSchedule" and not tolerates(bound.placement.tolerations, taint)
            if keeps_out and not is_passing(taint.key) and _patterns_for(taint.key).isdisjoint(self._ignored(bound)):
                yield Breach(self.rule, f"does not tolerate taint {taint}", taint=taint)

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        return cluster.nodes.untolerated(pod.shared.placement.tolerations)

    def _ignored(self, bound: BoundPod) -> tuple[str, ...]:
        """`audit` also asks about pods for which nobody enforces the rule. Each of their policies has a say then."""
        policies = bound.matched.policies
        if directive := directive_for(self.rule, bound.pod, policies):
            return directive.settings.ignore_taints
        return tuple(key for policy in policies if policy.spec.enforce for key in policy.spec.enforce.ignore_taints)


def is_passing(key: str) -> bool:
    """Whether a taint tells of its node's state, and not of what the node is for."""
    return not _PASSED_OVER.isdisjoint(_patterns_for(key))


def _patterns_for(key: str) -> set[str]:
    prefix, _, name = key.rpartition("/")
    return {key, f"{prefix}/*", f"*/{name}"} if prefix else {key}
