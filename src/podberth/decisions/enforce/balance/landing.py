"""The check of where a surge's replacement landed, which is made before the old pod goes."""

from collections.abc import Collection, Sequence

from podberth.decisions.enforce.balance.choice import destinations, improvements
from podberth.decisions.enforce.balance.score import Layout, Part, Score, is_handed_over
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.model.policy import BALANCE_RULES
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.spread import is_hard


def keeps_hard_spread(old: Pod, replacement: Pod, cluster: Cluster) -> NodeSet:
    """The nodes where a replacement that is still to be made would leave each DoNotSchedule constraint no worse.

    The scheduler allows more than these, because it still counts the old pod.
    """
    if not any(map(is_hard, replacement.shared.placement.topology_spread_constraints)):
        return cluster.nodes.all
    allowed = cluster.nodes.all
    for tally in Layout(replacement, cluster).spread:
        if tally.part == Part.HARD:
            tally.counts.add(old.node, -1)
            allowed &= sum(nodes for excess, _, nodes in tally.changes(old.node) if excess <= 0)
    return allowed


def landing_objection(old: Pod, newcomers: Sequence[Pod], rule: str, cluster: Cluster) -> str:
    """Why the handed-over pod should stay after all. Empty if it may go, or if no new pod has a node yet.

    After a scale-up there are several newcomers, and any of them may be taken for the replacement.
    """
    bound = [pod for pod in newcomers if cluster.nodes.bit(pod.node)]
    if not bound or not cluster.nodes.bit(old.node):
        return ""
    if rule not in BALANCE_RULES and not bound[0].shared.placement.topology_spread_constraints:
        return ""
    layout, surplus = _with_both(old, bound[0], cluster), best_to_remove(old, bound, cluster)
    landed = f"its replacement {surplus.name} landed on {surplus.node}"
    for tally in layout.spread:
        excess = []
        for leaving in (old, surplus):
            tally.counts.add(leaving.node, -1)
            excess.append(tally.excess)
            tally.counts.add(leaving.node)
        if tally.part == Part.HARD and excess[0] > excess[1]:
            return f"{landed}, which would leave the spread over {tally.counts.key} worse"
    if rule in BALANCE_RULES and not any(_improves(layout, old, new) for new in bound):
        return f"{landed}, which is no better than {old.node}"
    return ""


def best_to_remove(old: Pod, newcomers: Sequence[Pod], cluster: Cluster) -> Pod:
    """The newcomer that an undo should cost: the one that the workload's score misses least."""
    if len(newcomers) == 1:
        return newcomers[0]
    layout = _with_both(old, newcomers[0], cluster)

    def score_without(pod: Pod) -> Score:
        layout.add(pod.node, -1)
        score = layout.score.plus(Part.PREFERENCES, -layout.unmet_weight(pod.node))
        layout.add(pod.node)
        return score

    return min(newcomers, key=score_without)


def could_improve(old: Pod, model: Pod, rules: Collection[Rule], cluster: Cluster) -> bool:
    """Whether some node would still be better for a handed-over pod whose replacement has no node yet."""
    return bool(improvements(_with_both(old, model, cluster), old.node, rules, destinations(model, cluster)))


def _with_both(old: Pod, model: Pod, cluster: Cluster) -> Layout:
    layout = Layout(model, cluster)
    if is_handed_over(old):
        layout.add(old.node)
    return layout


def _improves(layout: Layout, old: Pod, new: Pod) -> bool:
    target = layout.cluster.nodes.bit(new.node) & destinations(new, layout.cluster)
    layout.add(new.node, -1)
    better = improvements(layout, old.node, BALANCE_RULES, target)
    layout.add(new.node)
    return bool(better)
