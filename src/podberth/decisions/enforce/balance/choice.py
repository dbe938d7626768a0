"""The move that improves a workload's score most."""

from collections.abc import Callable, Collection, Hashable
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.balance.score import Layout, Option, Score, Tally
from podberth.model.messages import Breach, Rule, counted
from podberth.model.objects import Pod
from podberth.model.policy import BALANCE_RULES
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, remaining, taint_exclusions
from podberth.scheduling.node_index import NodeSet


class BalanceMove(NamedTuple):
    pod: Pod
    breach: Breach
    wanted: NodeSet  # The best nodes that have room. If none has, all that would be an improvement.
    has_room: bool


def balance_move(
    layout: Layout,
    rules_of: Callable[[Pod], Collection[Rule]] = lambda _: BALANCE_RULES,
    is_free: Callable[[Pod], bool] = lambda _: True,
) -> BalanceMove | None:
    """A pod that is not free to move, or has no room, is chosen only if no other is, so that its hold is reported."""
    if layout.score == Score():
        return None
    pods = sorted(layout.pods, key=lambda pod: (pod.created, pod.name))
    suitable = destinations(layout.model, layout.cluster)
    # Asking for each pod's rules costs more than finding that no rule at all has a move.
    if not _best(layout, pods, lambda _: BALANCE_RULES, suitable):
        return None
    if not (regardless := _best(layout, pods, rules_of, suitable)):
        return None
    # Under a name of its own the replacement is judged as in a surge, with the old pod still there.
    fitting = check_fit(replace(layout.model, name="(new)", node=""), layout.cluster, suitable).nodes
    for eligible in ([pod for pod in pods if is_free(pod)], pods):
        if best := _best(layout, eligible, rules_of, fitting):
            pod, option, rule = best
            return BalanceMove(pod, _breach(layout, pod, option, rule), option.nodes, True)
    pod, option, rule = regardless
    wanted = sum(each.nodes for each, _ in improvements(layout, pod.node, rules_of(pod), suitable))
    return BalanceMove(pod, _breach(layout, pod, option, rule), wanted, False)


def destinations(pod: Pod, cluster: Cluster) -> NodeSet:
    """The nodes that suit the pod, room aside. Someone wants a node with a PreferNoSchedule taint empty."""
    placement, nodes = pod.shared.placement, cluster.nodes
    shunned = nodes.unready | nodes.untolerated(placement.tolerations, ("PreferNoSchedule",))
    return remaining(nodes.selected_by(placement) & ~shunned, list(taint_exclusions(placement, nodes)))


def improvements(layout: Layout, origin: str, rules: Collection[Rule], among: NodeSet) -> list[tuple[Option, Rule]]:
    """The options that lower the whole score, and also the part of it that one of these rules is for."""
    found = []
    for option in layout.options(origin, among):
        change = option.change
        if Rule.TOPOLOGY_SPREAD in rules and (change.hard, change.soft) < (0, 0):
            found.append((option, Rule.TOPOLOGY_SPREAD))
        elif Rule.PREFERENCES in rules and change.preferences < 0 and change < Score():
            found.append((option, Rule.PREFERENCES))
    return found


def _best(
    layout: Layout, pods: list[Pod], rules_of: Callable[[Pod], Collection[Rule]], among: NodeSet
) -> tuple[Pod, Option, Rule] | None:
    """Of equally good pods the first wins."""
    distinct: dict[Hashable, Pod] = {}
    for pod in pods if among else ():
        distinct.setdefault((layout.position(pod.node), frozenset(rules_of(pod))), pod)
    moves = (
        (pod, option, rule)
        for pod in distinct.values()
        for option, rule in improvements(layout, pod.node, rules_of(pod), among)[:1]
    )
    return min(moves, key=lambda move: (move[1].change, move[1].crowding), default=None)


def _breach(layout: Layout, pod: Pod, option: Option, rule: Rule) -> Breach:
    nodes = layout.cluster.nodes
    target = min(nodes.names(option.nodes))
    if rule == Rule.TOPOLOGY_SPREAD:
        skewed = [tally for tally in layout.spread if tally.excess]
        tally = max(skewed, key=lambda t: (t.level(pod.node) or 0) - (t.level(target) or 0) - t.max_skew)
        return Breach(rule, _describe_skew(tally, pod.node, target))
    if layout.unmet_weight(target) < layout.unmet_weight(pod.node):
        for term in sorted(layout.goals.nodes, key=lambda term: -term.weight):
            meeting = nodes.with_terms((term.preference,))
            if meeting & nodes.bit(target) and not meeting & nodes.bit(pod.node):
                return Breach(rule, f"prefers a node with {term.preference}")
    shared = next(tally for tally in layout.apart if (tally.level(pod.node) or 0) > 1)
    return Breach(rule, f"prefers not to share a {shared.counts.key} with its own replicas")


def _describe_skew(tally: Tally, origin: str, target: str) -> str:
    counts = tally.counts
    here, there = counts.domain_of(origin), counts.domain_of(target)
    where = f"is one of {counted(tally.level(origin) or 0, 'pod')} in {counts.key}={here}"
    if here is None:
        where = f"runs outside the spread over {counts.key}"
    return f"{where}, while {there or target} has {tally.level(target) or 0} and maxSkew is {tally.max_skew}"
