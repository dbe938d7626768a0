"""What spread and preferences share: both lower the one score of `balance/`, so that neither undoes the other."""

from collections.abc import Callable

from podberth.decisions.enforce.balance.choice import best_move, destinations, improvements
from podberth.decisions.enforce.balance.landing import lands_better, with_old_pod
from podberth.decisions.enforce.balance.score import Layout, Score
from podberth.decisions.enforce.balance.workload import Replicas, model_of
from podberth.decisions.enforce.followers import followers
from podberth.decisions.enforce.reasons.reason import Proposal, Reason, Surge
from podberth.decisions.matching import match_policies
from podberth.model.messages import Breach
from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector
from podberth.model.workloads import is_handed_over


class LayoutReason(Reason):
    judges_workloads = True
    rests_on_other_nodes = True

    def improves(self, change: Score) -> bool:
        """Whether this change of the score lowers the whole, and the part of it that the rule is for."""
        raise NotImplementedError

    def describe(self, layout: Layout, origin: str, target: str) -> str:
        """Completes "The pod ..."."""
        raise NotImplementedError

    def proposals(
        self, replicas: Replicas, may_move: Callable[[Pod], bool], is_free: Callable[[Pod], bool]
    ) -> list[Proposal]:
        if not (replicas.layout and (move := best_move(replicas.layout, self.improves, may_move, is_free))):
            return []
        why = self.describe(replicas.layout, move.pod.node, min(replicas.cluster.nodes.names(move.best)))
        return [Proposal(move.pod, Breach(self.rule, why), move.wanted, move.has_room)]

    def counted_pods(self, replicas: Replicas) -> list[LabelSelector | None] | None:
        return [each.label_selector for each in replicas.layout.goals.spread] if replicas.layout else None

    def still_applies(self, surge: Surge) -> bool:
        old, replica, newcomers, cluster, _ = surge
        if any(pod.node for pod in newcomers):
            return True  # The landing check judges from here on, so that a node that flaps causes a back-off.
        model = model_of(replica, match_policies(replica, cluster), cluster)
        layout = with_old_pod(old, model, cluster)
        return bool(improvements(layout, old.node, self.improves, destinations(model, cluster)))

    def landing_objection(self, surge: Surge) -> str:
        for follower, _ in followers(surge.old, surge.cluster) if is_handed_over(surge.old) else ():
            return f"is away from {follower}, which must run beside it"
        better = any(lands_better(surge.old, new, surge.cluster) for new in surge.newcomers)
        return "" if better else f"is no better than {surge.old.node}"
