"""The pod runs in a pool that has more than its share of the workload, or in none, while another pool has too few."""

from collections import Counter
from collections.abc import Callable

from podberth.decisions.enforce.balance.choice import nodes_open_to, nodes_with_room
from podberth.decisions.enforce.balance.workload import Replicas, split_of
from podberth.decisions.enforce.destination import destinations
from podberth.decisions.enforce.followers import follower_left_behind
from podberth.decisions.enforce.reasons.reason import Proposal, Reason, Surge
from podberth.decisions.enforce.replacement import without_placing
from podberth.decisions.pools.rules import rules_out
from podberth.decisions.pools.split import Split
from podberth.model import names
from podberth.model.messages import Breach, counted
from podberth.model.objects import Pod
from podberth.model.policy import Pool
from podberth.model.rules import LabelSelector
from podberth.scheduling.cluster import Cluster


class Pools(Reason):
    judges_workloads = needs_webhook = rests_on_other_nodes = True

    def proposals(
        self, replicas: Replicas, may_move: Callable[[Pod], bool], is_free: Callable[[Pod], bool]
    ) -> list[Proposal]:
        split, cluster = replicas.split, replicas.cluster
        if not split or split.unplaced or not (misplaced := split.misplaced()):
            return []
        own = without_placing(replicas.newest).shared.placement
        models = {pool.name: replicas.model(pool) for pool in split.pools if not rules_out(own, pool)}
        suitable = {name: destinations(model, cluster) & split.nodes[name] for name, model in models.items()}
        fitting = {name: nodes_with_room(models[name], cluster, nodes) for name, nodes in suitable.items()}
        held = None
        for pod in sorted(
            _most_crowded_first(list(filter(may_move, misplaced)), cluster), key=lambda p: not is_free(p)
        ):
            for pool in (pool for pool in misplaced[pod] if pool.name in models):
                breach = Breach(self.rule, _describe(pod, pool, split))
                if fitting[pool.name] and (wanted := fitting[pool.name] & nodes_open_to(pod, cluster)):
                    return [Proposal(pod, breach, wanted, True)]
                held = held or Proposal(pod, breach, suitable[pool.name], False)
        return [held] if held else []

    def counted_pods(self, replicas: Replicas) -> list[LabelSelector | None] | None:
        return [] if replicas.split else None

    def still_applies(self, surge: Surge) -> bool:
        if not (split := split_of(surge.replica, surge.cluster)):
            return False
        own = split.pools_at(surge.replica)
        is_surplus = not own or split.counts[own[0].name] >= split.shares[own[0].name]
        return is_surplus or any(pod.node for pod in surge.newcomers)

    def landing_objection(self, surge: Surge) -> str:
        split = split_of(surge.newcomers[0], surge.cluster)
        misplaced = split.misplaced() if split else {}
        if all(new in misplaced for new in surge.newcomers):
            return "is in no pool that is short of replicas"
        return follower_left_behind(surge.old, surge.cluster)


def _most_crowded_first(pods: list[Pod], cluster: Cluster) -> list[Pod]:
    """So that those which stay are spread as well as they can be."""
    zones = {pod.node: node.labels.get(names.ZONE) for pod in pods if (node := cluster.nodes.by_name.get(pod.node))}
    in_zone, on_node = Counter(zones.get(pod.node) for pod in pods), Counter(pod.node for pod in pods)
    return sorted(pods, key=lambda pod: (-in_zone[zones.get(pod.node)], -on_node[pod.node], pod.created, pod.name))


def _describe(pod: Pod, target: Pool, split: Split) -> str:
    here, counts = split.pool_of(pod), split.counts
    where = f"runs in pool {here}" if here else "runs in none of its pools"
    if split.has_members:
        return f"{where}, while its ordinal belongs in pool {target.name}"
    where += f", which has {counted(counts[here], 'replica')} for a share of {split.shares[here]}" if here else ""
    return f"{where}, while pool {target.name} has {counts[target.name]} of {split.shares[target.name]}"
