"""The move that improves a workload's score most."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.balance.score import AGE, Layout, Option, Score
from podberth.decisions.enforce.destination import destinations
from podberth.decisions.enforce.followers import nodes_beside_followers
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, remaining
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.volumes import volume_exclusions

Goal = Callable[[Score], bool]
"""Whether a change of the score is worth a move."""


class BalanceMove(NamedTuple):
    pod: Pod
    best: NodeSet
    wanted: NodeSet  # The best nodes that have room. If none has, all that would be an improvement.
    has_room: bool


def best_move(
    layout: Layout, goal: Goal, may_move: Callable[[Pod], bool], is_free: Callable[[Pod], bool], among: NodeSet = -1
) -> BalanceMove | None:
    """A pod that is not free to move, or has no room, is chosen only if no other is, so that its hold is reported."""
    if not goal(Score(*(-part for part in layout.score))):
        return None
    groups, suitable = list(filter(None, layout.by_position.values())), destinations(layout.model, layout.cluster)
    if not (regardless := _best(layout, groups, goal, suitable, may_move)):
        return None
    fitting = nodes_with_room(layout.model, layout.cluster, suitable & among)
    open_to = cache(partial(nodes_open_to, cluster=layout.cluster))
    for is_eligible in (lambda pod: may_move(pod) and is_free(pod), may_move):
        if best := _best(layout, groups, goal, fitting, is_eligible, open_to):
            return BalanceMove(best[0], best[1].nodes, best[1].nodes, True)
    pod, option = regardless
    wanted = sum(each.nodes for each in improvements(layout, pod.node, goal, suitable))
    return BalanceMove(pod, option.nodes, wanted, False)


def nodes_with_room(model: Pod, cluster: Cluster, among: NodeSet) -> NodeSet:
    """Under a name of its own the replacement is judged as in a surge, with the old pod still there."""
    return check_fit(replace(model, name="(new)", node="", claims=(), ephemeral_claims=()), cluster, among).nodes


def nodes_open_to(pod: Pod, cluster: Cluster) -> NodeSet:
    """By what differs between replicas: their volumes, and the pods that must run beside each."""
    return remaining(nodes_beside_followers(pod, cluster), list(volume_exclusions(pod, cluster)))


def improvements(layout: Layout, origin: str, goal: Goal, among: NodeSet) -> list[Option]:
    return [option for option in layout.options(origin, among) if goal(option.change)]


def _best(
    layout: Layout,
    groups: list[list[Pod]],
    goal: Goal,
    among: NodeSet,
    is_eligible: Callable[[Pod], bool],
    open_to: Callable[[Pod], NodeSet] = lambda _: -1,
) -> tuple[Pod, Option] | None:
    """Of equally good pods the oldest wins. To ask about a pod is costly, so only those that could win are asked."""
    bounds = [(option.rank, pods) for pods in groups for option in improvements(layout, pods[0].node, goal, among)[:1]]
    found: list[tuple[Pod, Option]] = []
    for bound, pods in sorted(bounds, key=lambda each: each[0]):
        if any(option.rank < bound for _, option in found):
            break
        tried: set[NodeSet] = set()
        for pod in filter(is_eligible, pods):
            if (nodes := among & open_to(pod)) not in tried:
                tried.add(nodes)
                if options := improvements(layout, pod.node, goal, nodes):
                    found.append((pod, options[0]))
                    if options[0].rank == bound:
                        break
    return min(found, key=lambda move: (move[1].rank, AGE(move[0])), default=None)
