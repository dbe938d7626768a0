"""What the reasons share that lower the one score of `balance/`, so that none undoes another."""

from collections.abc import Callable

from podberth.decisions.enforce.balance.choice import best_move, improvements
from podberth.decisions.enforce.balance.landing import lands_better, with_old_pod
from podberth.decisions.enforce.balance.score import Layout, Score
from podberth.decisions.enforce.balance.workload import Replicas, model_in_its_pool
from podberth.decisions.enforce.destination import destinations
from podberth.decisions.enforce.followers import follower_left_behind
from podberth.decisions.enforce.reasons.reason import Proposal, Reason, Surge
from podberth.model.messages import Breach
from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector
from podberth.scheduling.node_index import NodeSet


class LayoutReason(Reason):
    judges_workloads = True
    rests_on_other_nodes = True
    counts_duplicates = False

    def improves(self, change: Score) -> bool:
        """Whether this change of the score lowers the whole, and the part of it that the rule is for."""
        raise NotImplementedError

    def describe(self, layout: Layout, origin: str, target: str) -> str:
        """Completes "The pod ..."."""
        raise NotImplementedError

    def proposals(
        self, replicas: Replicas, may_move: Callable[[Pod], bool], is_free: Callable[[Pod], bool]
    ) -> list[Proposal]:
        found = (self.best_in(layout, replicas, may_move, is_free) for layout in replicas.layouts)
        return sorted(filter(None, found), key=lambda proposal: not proposal.has_room)[:1]

    def best_in(
        self,
        layout: Layout,
        replicas: Replicas,
        may_move: Callable[[Pod], bool],
        is_free: Callable[[Pod], bool],
        among: NodeSet = -1,
    ) -> Proposal | None:
        def is_eligible(pod: Pod) -> bool:
            return replicas.belongs_to(layout, pod) and may_move(pod)

        if not (move := best_move(layout, self.improves, is_eligible, is_free, among)):
            return None
        why = self.describe(layout, move.pod.node, min(replicas.cluster.nodes.names(move.best)))
        return Proposal(move.pod, Breach(self.rule, why), move.wanted, move.has_room)

    def counted_pods(self, replicas: Replicas) -> list[LabelSelector | None] | None:
        return [each.label_selector for each in replicas.layouts[0].goals.spread] if replicas.layouts else None

    def still_applies(self, surge: Surge) -> bool:
        old, replica, newcomers, cluster, _ = surge
        if any(pod.node for pod in newcomers):
            return True  # The landing check judges from here on, so that a node that flaps causes a back-off.
        model = model_in_its_pool(replica, cluster)
        layout = with_old_pod(old, model, cluster, duplicates=self.counts_duplicates)
        return bool(improvements(layout, old.node, self.improves, destinations(model, cluster)))

    def landing_objection(self, surge: Surge) -> str:
        old, cluster = surge.old, surge.cluster
        better = any(lands_better(old, new, cluster, duplicates=self.counts_duplicates) for new in surge.newcomers)
        return follower_left_behind(old, cluster) or ("" if better else f"is no better than {old.node}")
