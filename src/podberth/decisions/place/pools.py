"""The pool that a new pod gets, that of a replacement, and when a Pending pod falls back to another."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from podberth.decisions.limits import within_limits
from podberth.decisions.place.placement import Stage, as_placed, original_placement, place, resubmitted
from podberth.decisions.place.ties import is_long_running
from podberth.decisions.pools.deletion_costs import may_be_given_a_cost, seat_costs
from podberth.decisions.pools.rules import PoolChoice, pooling_policy, rules_out
from podberth.decisions.pools.seats import seats
from podberth.decisions.pools.split import Split
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.model.policy import Policy, Pool
from podberth.model.reasons import urgency_of
from podberth.model.workloads import kind_of
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, find_node, remaining, summarise

_OWN_RULES = (Rule.NODE_SELECTOR, Rule.NODE_AFFINITY, Rule.POD_AFFINITY, Rule.POD_ANTI_AFFINITY, Rule.TOPOLOGY_SPREAD)


def waits_only_for_a_pool(pod: Pod, policies: Sequence[Policy]) -> bool:
    has_peers = any(each.spec.place and (each.spec.place.follow or each.spec.place.inherit_from) for each in policies)
    return pooling_policy(policies) is not None and not (pod.claims or has_peers)


def choose_pool(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> PoolChoice | None:
    """For a pod that is gated or only predicted. None if it has no pools."""
    return next(choose_pools([pod], policies, cluster), None)


def choose_pools(pods: Sequence[Pod], policies: Sequence[Policy], cluster: Cluster) -> Iterator[PoolChoice]:
    """One for each of these pods of one controller. Moves get the pools that they count on."""
    if not (policy := _policy_of(policies)) or pods[0].node:
        return
    split = Split(policy, pods[0], cluster, unplaced=pods)
    # Where a surge's replacement falls back, two moves count on one pod, and the later one knows better.
    promised = sorted(split.promised, key=lambda each: not each.shared.annotations.fell_back_from)
    vacancies = iter(split.vacancies())
    costs = seat_costs(seats(split.pools, split.size))
    for pod in pods:
        kept = next((each for each in promised if each.name == pod.name or not split.has_members), None)
        if kept and (promise := pool_given_to(kept, policies)):
            promised.remove(kept)
            yield promise._replace(replaces=kept.uid)
            continue
        position, pool = (0, split.seat_of(pod)) if split.has_members else next(vacancies, (1, split.pools[-1]))
        has_cost = kind_of(pod.shared.controller).is_go_between and may_be_given_a_cost(pod) and position < len(costs)
        choice = PoolChoice(policy, pool, deletion_cost=costs[position] if has_cost else 0)
        if pool.fallback and rules_out(original_placement(pod), pool):
            choice = next(_fallbacks(pod, pool, split), choice)
        elif pool.fallback and not is_long_running(pod):
            # Another pod may take the room first, and to replace this one would cost its Job a retry.
            choice = choice._replace(is_required=False)
        yield choice


def pool_given_to(pod: Pod, policies: Sequence[Policy]) -> PoolChoice | None:
    """None too if its policy has no such pool any more."""
    annotations, policy = pod.shared.annotations, _policy_of(policies)
    pool = next((each for each in policy.pools if each.name == annotations.pool), None) if policy else None
    return PoolChoice(policy, pool, annotations.fell_back_from) if policy and pool else None


def pools_for_replacement(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> list[PoolChoice]:
    """The best first: a pool that is short of replicas, and then the pod's own. Empty if it has no pools."""
    if not (policy := _policy_of(policies)):
        return []
    split = Split(policy, pod, cluster, unplaced=[pod])
    own = split.pools_at(pod)[:1]
    is_pending = not (pod.node or pod.gated or _pool_has_changed(pod, policies, cluster))
    if own and own[0].fallback and is_pending and (others := list(_fallbacks(pod, own[0], split))):
        return others
    short = [split.seat_of(pod)] if split.has_members else [pool for _, pool in split.vacancies()]
    possible = (
        [pool for pool in short + own if not rules_out(original_placement(pod), pool)] or short or [split.pools[-1]]
    )
    return [PoolChoice(policy, pool) for pool in {pool.name: pool for pool in possible}.values()]


def fallbacks(pod: Pod, first: PoolChoice, cluster: Cluster) -> list[PoolChoice]:
    """Where a predicted pod could run after its `wait`, if its first pool has no room."""
    if not (first.pool and first.pool.fallback):
        return []
    return list(_fallbacks(pod, first.pool, Split(first.policy, pod, cluster, unplaced=[pod])))


def why_its_pool_is_outdated(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> str:
    """For a Pending pod. Its rules cannot be changed, so only a replacement gets what the policy says now."""
    if pod.gates or not _pool_has_changed(pod, policies, cluster) or find_node(pod, cluster, cluster.nodes.all)[0]:
        return ""
    if not is_long_running(pod) and cluster.nodes.selected_by(pod.shared.placement):
        return ""  # It may get the room of another pod that ends, and keeps its retry.
    now = "has been changed" if pool_given_to(pod, policies) else "no policy gives it any more"
    return f"waits for pool {pod.shared.annotations.pool}, which {now}"


def why_it_falls_back(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> str:
    """For a Pending pod whose `wait` is over. Empty if another pool would serve it no better."""
    given = pool_given_to(pod, policies)
    if not (given and (pool := given.pool) and pool.fallback and is_long_running(pod)) or pod.gates:
        return ""
    # A move that asks an autoscaler for this pool is undone instead.
    if any(
        urgency_of(move.spec.rule).needs_its_pool and move.status.replacement_uid == pod.uid
        for move in cluster.moves.open(pod.namespace)
    ):
        return ""
    others = [choice for choice in pools_for_replacement(pod, policies, cluster) if choice.fell_back_from]
    # Another pool gets one chance to grow. After that, only room is a reason, or the pod would be replaced for ever.
    if given.fell_back_from and (
        find_node(pod, cluster, cluster.nodes.all)[0] or not any(fits(pod, each, policies, cluster) for each in others)
    ):
        return ""
    return f"has found no node in pool {pool.name}" if others else ""


def fits(pod: Pod, choice: PoolChoice, policies: Sequence[Policy], cluster: Cluster) -> bool:
    return find_node(in_pool(pod, choice, policies, cluster), cluster, cluster.nodes.all)[0] is not None


def in_pool(pod: Pod, choice: PoolChoice, policies: Sequence[Policy], cluster: Cluster) -> Pod:
    """One more replica, as the scheduler would see it in this pool."""
    submitted = replace(resubmitted(pod), name="(new)", claims=(), ephemeral_claims=())
    return as_placed(submitted, place(submitted, policies, cluster, Stage.AFRESH, pool=choice))


def why_split_is_unmet(split: Split, policies: Sequence[Policy], cluster: Cluster) -> Iterator[tuple[bool, str]]:
    """For each pool that cannot get its next replica: whether the pod's own rules are why, and the cause in words."""
    split = split.as_it_serves()
    for pool in split.pools if split.pods else ():
        wanted, nodes, pod = split.shares[pool.name], split.nodes[pool.name], split.pods[0]
        if (bound := sum(bool(each.node) for each in split.members[pool.name])) >= wanted:
            continue
        short = f"has {bound} of {wanted} replicas in pool {pool.name}"
        if rules_out(original_placement(pod), pool):
            yield True, f"{short}, which its own node rules exclude"
        elif not nodes:
            yield False, f"{short}, which has no node"
        elif not (
            fit := check_fit(in_pool(pod, PoolChoice(split.policy, pool), policies, cluster), cluster, nodes)
        ).nodes:
            by_rules = not remaining(nodes, [each for each in fit.exclusions if each.rule in _OWN_RULES])
            yield by_rules, f"{short}, where no further one fits ({summarise(fit.exclusions, nodes)})"


def _pool_has_changed(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> bool:
    if not pod.shared.annotations.pool:
        return False
    if not ((given := pool_given_to(pod, policies)) and (pool := given.pool)):
        return True
    if pool.fallback and not is_long_running(pod):
        given = given._replace(is_required=False)
    own, fresh = pod.shared.placement, place(resubmitted(pod), policies, cluster, Stage.AFRESH, pool=given).placement
    # A move's direction adds requirements of its own, so only those that are missing count.
    has, needs = ({each for term in it.node_terms or () for each in term.match_expressions} for it in (own, fresh))
    return own.node_selector != fresh.node_selector or not (needs <= has and {*fresh.tolerations} <= {*own.tolerations})


def _policy_of(policies: Sequence[Policy]) -> Policy | None:
    return pooling_policy(policies) and pooling_policy(within_limits(policies)[0])


def _fallbacks(pod: Pod, pool: Pool, split: Split) -> Iterator[PoolChoice]:
    short = {each.name for _, each in split.vacancies()}
    for other in sorted(split.pools, key=lambda other: other.name not in short):
        if other is not pool and not rules_out(original_placement(pod), other):
            yield PoolChoice(split.policy, other, fell_back_from=pool.name)
