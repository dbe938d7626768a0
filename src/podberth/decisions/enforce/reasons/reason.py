"""The interface of a reason to move a pod, and what it is shown."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from podberth.decisions.changes import Change
from podberth.decisions.enforce.balance.workload import Replicas
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.matching import Matched
from podberth.model.messages import Breach
from podberth.model.moves import PodMove, PodMoveSpec
from podberth.model.objects import Node, Pod
from podberth.model.policy import Policy
from podberth.model.reasons import URGENCIES
from podberth.model.rules import LabelSelector, Placement
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet


class BoundPod(NamedTuple):
    pod: Pod
    node: Node
    placement: Placement  # Its rules, without those that podberth added and no policy asks for any more.
    matched: Matched
    cluster: Cluster

    def is_on(self, nodes: NodeSet) -> bool:
        return bool(nodes & self.cluster.nodes.bit(self.node.name))


class Proposal(NamedTuple):
    pod: Pod
    breach: Breach
    wanted: NodeSet  # The best nodes that have room. If none has, all that would be an improvement.
    has_room: bool


class Surge(NamedTuple):
    old: Pod  # Handed over, so that its workload controls it.
    replica: Pod  # The same pod as it was before.
    newcomers: Sequence[Pod]  # After a scale-up there are several, and any may be taken for the replacement.
    cluster: Cluster
    spec: PodMoveSpec


class Sweep(NamedTuple):
    """Too many pods to name. The operator walks them apart from single pods, and rests in between."""

    namespace: str = ""  # Empty for the users of claims, in every namespace.
    selector: LabelSelector | None = None
    may_wait: bool = False
    only_suspects: bool = False

    def pods(self, cluster: Cluster) -> list[Pod]:
        if not self.namespace:
            return [pod for claim in cluster.claims for pod in cluster.pods.using_claim(*claim)]
        return cluster.pods.select(self.namespace, self.selector or LabelSelector())


def sweeps_for(policy: Policy, cluster: Cluster, *, may_wait: bool = False) -> list[Sweep]:
    namespaces = [policy.namespace] if policy.namespace else cluster.pods.namespaces()
    return [Sweep(namespace, policy.spec.match.pod_selector, may_wait) for namespace in namespaces]


class Reason:
    """A subclass has the name of its rule. It overrides `breaches`, or else `judges_workloads` and `proposals`."""

    judges_workloads = False
    needs_webhook = False
    """Whether the move mends nothing unless the webhook places the replacement."""
    rests_on_other_nodes = False
    """Whether a change to a node other than the pod's own can end a breach."""

    def __init__(self) -> None:
        self.rule = type(self).__name__
        self.urgency = URGENCIES[self.rule]

    def breaches(self, bound: BoundPod) -> Iterable[Breach]:
        """What is wrong with one pod where it runs. A replacement that has a breach too has landed wrong."""
        return ()

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        """The only nodes on which such a replica can have a breach, so that the commands need not ask about each."""
        return cluster.nodes.all

    def unbound_breach(self, pod: Pod, matched: Matched, cluster: Cluster) -> tuple[Breach, float] | None:
        """Why a Pending pod would stay so for ever, and how many seconds it gets before it is evicted."""
        return None

    def requested_breach(self, request: PodMove) -> Breach | None:
        """What a PodMove that someone else caused asks of its pod. That stands whatever becomes of the policies."""
        return None

    def requested_nodes(self, request: PodMove, pod: Pod, cluster: Cluster) -> NodeSet | None:
        """The only nodes that would meet such a request, if not every node that fits."""
        return None

    def policies_broken_by(self, pod: Pod, matched: Matched, cluster: Cluster) -> list[Policy]:
        """Those whose `place` the pod goes against, whether or not anyone enforces that."""
        return []

    def proposals(
        self, replicas: Replicas, may_move: Callable[[Pod], bool], is_free: Callable[[Pod], bool]
    ) -> list[Proposal]:
        """The pods of a workload that should move next. One that is not free is proposed only if no other is."""
        return []

    def beyond_mending(self, replicas: Replicas) -> Iterable[tuple[str, list[str]]]:
        """What no move would mend, in words that follow the workload's name, each with what a person could do."""
        return ()

    def counted_pods(self, replicas: Replicas) -> list[LabelSelector | None] | None:
        """Selects the other pods that its proposals depend on. None if the workload never gets any."""
        return []

    def watches(self, cluster: Cluster) -> tuple[type, ...]:
        """The kinds for `affected_by`. A change to a pod, its node, namespace or policies always has it checked."""
        return ()

    def affected_by(self, changes: Iterable[Change], cluster: Cluster) -> Iterable[Pod | Sweep]:
        """The further pods whose breaches these changes can start or end."""
        return ()

    def neighbours_affected(self, node: str, cluster: Cluster) -> Iterable[Pod]:
        """The pods whose workloads may have new proposals, now that this node has one more pod or uses more."""
        return ()

    def futility(self, candidate: Candidate, cluster: Cluster) -> str:
        """Why a move that this reason alone calls for would mend nothing."""
        return ""

    def still_applies(self, surge: Surge) -> bool:
        """Whether an open move should go on, although its pod has no breach."""
        return False

    def landing_objection(self, surge: Surge) -> str:
        """Why the old pod should stay after all, now that a replacement has a node."""
        return ""
