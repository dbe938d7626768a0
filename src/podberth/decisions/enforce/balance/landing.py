"""The check of where a surge's replacement landed, which is made before the old pod goes."""

from collections.abc import Iterator, Sequence

from podberth.decisions.enforce.balance.choice import Goal, improvements
from podberth.decisions.enforce.balance.goals import goals_of
from podberth.decisions.enforce.balance.score import Layout, Score
from podberth.decisions.enforce.balance.tally import Part, SettledPods, Tally
from podberth.decisions.enforce.destination import destinations
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.spread import is_hard


def keeps_hard_spread(old: Pod, replacement: Pod, cluster: Cluster) -> NodeSet:
    """The nodes where a replacement that is still to be made would leave each DoNotSchedule constraint no worse.

    The scheduler allows more than these, because it still counts the old pod.
    """
    allowed = cluster.nodes.all
    for tally in _tallies_without(old, replacement, cluster, hard=True):
        allowed &= sum(nodes for excess, _, nodes in tally.changes(old.node) if excess <= 0)
    return allowed


def keeps_soft_spread(old: Pod, replacement: Pod, among: NodeSet, cluster: Cluster) -> NodeSet:
    """Those of these nodes that are best for each ScheduleAnyway constraint, where the old pod would hide that."""
    for tally in _tallies_without(old, replacement, cluster, hard=False):
        options = [(excess, nodes & among) for excess, _, nodes in tally.changes(old.node) if nodes & among]
        least = min((excess for excess, _ in options), default=0)
        best = sum(nodes for excess, nodes in options if excess == least)
        among = best if best & cluster.nodes.domain_of(old.node, tally.counts.key) else among
    return among


def _tallies_without(old: Pod, replacement: Pod, cluster: Cluster, *, hard: bool) -> Iterator[Tally]:
    if any(is_hard(each) == hard for each in replacement.shared.placement.topology_spread_constraints):
        settled = SettledPods(replacement, cluster, old)
        for constraint in goals_of(replacement, cluster).spread:
            if is_hard(constraint) == hard:
                tally = settled.own_tally(constraint)
                tally.counts.add(old.node, -1)
                yield tally


def worsened_spread(old: Pod, new: Pod, cluster: Cluster) -> str:
    """The key of a DoNotSchedule constraint that is met better if the new pod goes than if the old one does."""
    if not any(map(is_hard, new.shared.placement.topology_spread_constraints)):
        return ""
    for tally in with_old_pod(old, new, cluster).spread:
        excess = []
        for leaving in (old, new):
            tally.counts.add(leaving.node, -1)
            excess.append(tally.excess)
            tally.counts.add(leaving.node)
        if tally.part == Part.HARD and excess[0] > excess[1]:
            return tally.counts.key
    return ""


def lands_better(
    old: Pod, new: Pod, cluster: Cluster, goal: Goal = lambda change: change < Score(), *, duplicates: bool = False
) -> bool:
    layout = with_old_pod(old, new, cluster, duplicates=duplicates)
    layout.add(new.node, -1)
    target = cluster.nodes.bit(new.node) & destinations(new, cluster)
    return bool(improvements(layout, old.node, goal, target))


def best_to_remove(old: Pod, newcomers: Sequence[Pod], cluster: Cluster) -> Pod:
    """The newcomer that an undo should cost: the one that the workload's score misses least."""
    if len(newcomers) == 1:
        return newcomers[0]
    layout = with_old_pod(old, newcomers[0], cluster)

    def score_without(pod: Pod) -> Score:
        layout.add(pod.node, -1)
        score = layout.score.plus(Part.PREFERENCES, -layout.unmet_weight(pod.node))
        layout.add(pod.node)
        return score

    return min(newcomers, key=score_without)


def with_old_pod(old: Pod, model: Pod, cluster: Cluster, *, duplicates: bool = False) -> Layout:
    layout = Layout(model, cluster, old, duplicates=duplicates)
    layout.add(old.node)  # No layout counts a pod that is handed over.
    return layout
