"""The pod's node is hot, and it is one of the fewest pods that would cool it by going to nodes that stay cool."""

from collections.abc import Callable, Iterable
from functools import partial

from podberth.decisions.enforce.balance.choice import improvements, nodes_open_to, nodes_with_room
from podberth.decisions.enforce.balance.landing import lands_better
from podberth.decisions.enforce.balance.score import Score
from podberth.decisions.enforce.balance.workload import Replicas, can_be_balanced, controller_key
from podberth.decisions.enforce.destination import destinations
from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.enforce.followers import follower_left_behind
from podberth.decisions.enforce.heat import (
    beyond,
    hot_load,
    limits_of,
    load_with,
    nodes_that_stay_below,
    percentages,
    size_of,
)
from podberth.decisions.enforce.reasons.duplicates import Duplicates
from podberth.decisions.enforce.reasons.reason import Proposal, Reason, Surge
from podberth.decisions.matching import match_policies
from podberth.model.messages import Breach
from podberth.model.objects import Pod, one_of_each
from podberth.model.policy import LoadLimits
from podberth.model.rules import LabelSelector
from podberth.model.workloads import kind_of
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.usage import RESOURCES, Amounts, added

_MARGIN = 10  # In points. A node that a pod has just gone to must not be hot a moment later.
_FULLY_SCORED_NODES = 100  # In a larger cluster the scheduler scores a sample, and could miss a single node.
_NOTHING = (0.0, 0.0)


class Load(Reason):
    judges_workloads = rests_on_other_nodes = True

    def proposals(
        self, replicas: Replicas, may_move: Callable[[Pod], bool], is_free: Callable[[Pod], bool]
    ) -> list[Proposal]:
        cluster = replicas.cluster
        if not (limits := replicas.pods and limits_of(replicas.newest, cluster)):
            return []
        loads = ((node, hot_load(node, limits, cluster)) for node in {pod.node for pod in replicas.pods})
        hottest_first = sorted(((node, load) for node, load in loads if load), key=lambda it: (-max(it[1]), it[0]))
        replicas.awaits_room |= bool(hottest_first)
        held: list[Proposal] = []
        for node, load in hottest_first:
            cooling = partial(self._cooling, node, load, limits, replicas)
            chosen, is_enough = cooling(lambda pod: may_move(pod) and is_free(pod))
            # On a node that stays hot in any case, it would be vain to move pods that hardly count.
            if not is_enough and any(gain < 1 for _, gain in chosen) and not cooling(is_free)[1]:
                chosen = [(found, gain) for found, gain in chosen if gain >= 1]
            for found, _ in chosen:
                if controller_key(found.pod) == replicas.key:
                    if not replicas.is_held(found.pod):
                        return [found]
                    held.append(found)
        return held[:1]

    def counted_pods(self, replicas: Replicas) -> list[LabelSelector | None] | None:
        return [] if replicas.pods and limits_of(replicas.newest, replicas.cluster) else None

    def neighbours_affected(self, node: str, cluster: Cluster) -> Iterable[Pod]:
        is_hot = any(hot_load(node, limits, cluster) for limits in set(cluster.policies.load_limits.values()))
        return cluster.pods.on_node(node) if is_hot else ()

    def still_applies(self, surge: Surge) -> bool:
        old, replica, newcomers, cluster, _ = surge
        limits = limits_of(replica, cluster)
        return bool(limits and (any(pod.node for pod in newcomers) or hot_load(old.node, limits, cluster, old)))

    def landing_objection(self, surge: Surge) -> str:
        old, replica, newcomers, cluster, _ = surge
        limits, is_no_worse = limits_of(replica, cluster), _costs_nothing(replica, cluster)
        loads = {new: limits and load_with(new.node, _NOTHING, limits, cluster) for new in newcomers}
        cool = [new for new, load in loads.items() if not (limits and load and any(beyond(load, limits)))]
        if not (cool := [new for new in cool if new.node != old.node]):
            return "is hot too"
        if not any(lands_better(old, new, cluster, is_no_worse, duplicates=True) for new in cool):
            return f"suits its workload less than {old.node}"
        return follower_left_behind(old, cluster)

    def _cooling(
        self, node: str, load: Amounts, limits: LoadLimits, replicas: Replicas, is_movable: Callable[[Pod], bool]
    ) -> tuple[list[tuple[Proposal, float]], bool]:
        """The smallest pod that is enough, or else the one that helps most, and so on. A held pod cools nothing.

        Each comes with the points that it takes off. Also returns whether they are enough.
        """
        cluster, others = replicas.cluster, replicas.cluster.nodes.all & ~replicas.cluster.nodes.bit(node)
        cleared = {pod.uid for pod in cluster.reserved}
        pods = (p for p in cluster.pods.on_node(node) if not (p.terminating or p.uid in cleared) and can_be_balanced(p))
        known = (pod for pod in pods if limits.by == "Requests" or cluster.usage.knows(pod))
        sizes = {pod: percentages(size_of(pod, limits, cluster), node, cluster) for pod in known}
        breach, excess = Breach(self.rule, _describe(load, limits)), beyond(load, limits)
        chosen = []
        while any(excess) and sizes:
            left = {pod: tuple(max(each, 0) for each in added(excess, size, -1)) for pod, size in sizes.items()}
            for pod in sorted(sizes, key=lambda pod: (sum(left[pod]), sum(sizes[pod]), pod.created, pod.name)):
                del sizes[pod]
                cool = nodes_that_stay_below(pod, limits, _MARGIN, others, cluster) if left[pod] != excess else 0
                if not (
                    cool and limits_of(pod, cluster) == limits and self._can_leave(pod, cluster) and is_movable(pod)
                ):
                    continue
                own = replicas if controller_key(pod) == replicas.key else Replicas(controller_key(pod), cluster)
                if wanted := _destination(pod, own, cool, limits):
                    chosen.append((Proposal(pod, breach, wanted, True), sum(excess) - sum(left[pod])))
                    if not replicas.is_held(pod):
                        excess = left[pod]
                        break
        return chosen, not any(excess)

    def _can_leave(self, pod: Pod, cluster: Cluster) -> bool:
        """A pod that is sure to be held must not stand in for one that could go."""
        directive = directive_for(self.rule, pod, match_policies(pod, cluster).policies)
        workload = cluster.owners.read_surging_workload(pod)
        may_surge = kind_of(pod.shared.controller).is_go_between and not (workload and workload.no_surge)
        return may_surge or bool(directive and directive.settings.method == "Evict")


def _destination(pod: Pod, replicas: Replicas, cool: NodeSet, limits: LoadLimits) -> NodeSet:
    """The coolest of the nodes that are best for its workload."""
    cluster = replicas.cluster
    if not (
        layout := next((each for each in replicas.layouts_with_duplicates if replicas.belongs_to(each, pod)), None)
    ):
        return 0
    fitting = nodes_with_room(layout.model, cluster, cool & destinations(layout.model, cluster))
    for option in improvements(layout, pod.node, _costs_nothing(pod, cluster), fitting & nodes_open_to(pod, cluster)):
        if len(cluster.nodes) > _FULLY_SCORED_NODES:
            return option.nodes
        then = partial(load_with, size=size_of(pod, limits, cluster), limits=limits, cluster=cluster)
        for node in sorted(cluster.nodes.names(option.nodes), key=lambda node: (max(then(node) or _NOTHING), node)):
            if not _heats_for_others(pod, node, limits, cluster):
                return cluster.nodes.bit(node)
    return 0


def _heats_for_others(pod: Pod, node: str, limits: LoadLimits, cluster: Cluster) -> bool:
    """Pods under different limits could otherwise drive each other from node to node."""
    if len(set(cluster.policies.load_limits.values())) < 2:
        return False
    theirs = filter(None, {limits_of(other, cluster) for other in one_of_each(cluster.pods.on_node(node))} - {limits})
    return any(
        any(beyond(load_with(node, size_of(pod, each, cluster), each, cluster) or _NOTHING, each)) for each in theirs
    )


def _costs_nothing(pod: Pod, cluster: Cluster) -> Callable[[Score], bool]:
    """Load comes last in the score, so no other rule would take such a move back."""
    if directive_for(Duplicates.__name__, pod, match_policies(pod, cluster).policies):
        return lambda change: change <= Score()
    return lambda change: change.of_own_rules <= Score().of_own_rules


def _describe(load: Amounts, limits: LoadLimits) -> str:
    verb, most = "used" if limits.by == "Usage" else "requested", (limits.cpu, limits.memory)
    hot = (
        f"{share:.0f}% of its {name} {verb} (the limit is {limit}%)"
        for name, share, limit in zip(RESOURCES, load, most, strict=True)
        if share > limit
    )
    return f"runs on a node that has {' and '.join(hot)}"
