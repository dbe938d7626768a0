"""Which pods are balanced together, and by whose rules."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from podberth.decisions.enforce.balance.goals import goals_of
from podberth.decisions.enforce.balance.score import AGE, Layout
from podberth.decisions.enforce.balance.tally import LARGE_WORKLOAD
from podberth.decisions.enforce.directives import as_seen_by, opt_in_of
from podberth.decisions.enforce.replacement import placed_afresh, without_placing
from podberth.decisions.matching import Matched, match_policies, out_of_reach
from podberth.decisions.pools.rules import PoolChoice, pooling_policy
from podberth.decisions.pools.split import Split
from podberth.model.objects import Pod
from podberth.model.policy import Policy, Pool
from podberth.model.reasons import URGENCIES
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster


class ControllerKey(NamedTuple):
    namespace: str
    uid: str


def controller_key(pod: Pod) -> ControllerKey:
    return ControllerKey(pod.namespace, pod.shared.controller.uid if pod.shared.controller else "")


def can_be_balanced(pod: Pod) -> bool:
    """Only a controller's long-running pods have a layout that lasts."""
    shared = pod.shared
    if shared.controller is None or shared.is_daemon or shared.runs_to_completion:
        return False
    return not (out_of_reach(pod) or is_handed_over(pod))


def model_of(pod: Pod, matched: Matched, cluster: Cluster, pool: PoolChoice | None = None) -> Pod:
    """A new replica as policies would place it today, so that a preference which a policy adds reaches old pods too."""
    return placed_afresh(without_placing(pod), _placing(pod, matched), cluster, pool).pod


def _placing(pod: Pod, matched: Matched) -> tuple[Policy, ...]:
    for directive in opt_in_of(pod, matched.policies).directives:
        if any(URGENCIES[rule].spares_others for rule in directive.rules):
            return as_seen_by(directive, matched).placing
    return matched.placing


def split_of(pod: Pod, cluster: Cluster) -> Split | None:
    policy = pooling_policy(_placing(pod, match_policies(pod, cluster))) if cluster.policies.with_pools else None
    return Split(policy, pod, cluster) if policy else None


def model_in_its_pool(pod: Pod, cluster: Cluster) -> Pod:
    split = split_of(pod, cluster)
    pool = PoolChoice(split.policy, pools[0]) if split and (pools := split.pools_at(pod)) else None
    return model_of(pod, match_policies(pod, cluster), cluster, pool)


class Replicas:
    """The running pods of one controller at one moment. It keeps what several reasons work out about them."""

    def __init__(self, key: ControllerKey, cluster: Cluster, is_held: Callable[[Pod], bool] = lambda _: False) -> None:
        self.key, self.cluster = key, cluster
        self.is_held = is_held
        """Whether a pod of any workload is known to be held for a cause of its own."""
        self.awaits_room = False
        """Whether a reason would have had a proposal if a node had room, and so must be asked again."""
        pods = [pod for pod in cluster.pods.controlled_by(*key) if pod.node and not pod.terminating]
        self.pods = pods if pods and can_be_balanced(pods[0]) else []

    @cached_property
    def newest(self) -> Pod:
        return max(self.pods, key=AGE)

    @cached_property
    def split(self) -> Split | None:
        return split_of(self.newest, self.cluster) if self.pods else None

    def model(self, pool: Pool | None = None) -> Pod:
        choice = PoolChoice(self.split.policy, pool) if self.split and pool else None
        return model_of(self.newest, match_policies(self.newest, self.cluster), self.cluster, choice)

    @cached_property
    def layouts(self) -> list[Layout]:
        """One for each pool. None if the replicas ask for nothing."""
        return [
            Layout(model, self.cluster) for model in self._models if any(goals_of(model, self.cluster)) and self._agree
        ]

    @cached_property
    def layouts_with_duplicates(self) -> list[Layout]:
        return [Layout(model, self.cluster, duplicates=True) for model in self._models if self._agree]

    def after_move_of(self, pod: Pod) -> "Replicas":
        """For one who has made the move, and moves no pod twice. A large workload need not be read again for that."""
        if len(self.pods) <= LARGE_WORKLOAD or self.split:
            return Replicas(self.key, self.cluster, self.is_held)
        self.layouts = [layout.after_move_of(pod) for layout in self.layouts]
        vars(self).pop("layouts_with_duplicates", None)
        return self

    def belongs_to(self, layout: Layout, pod: Pod) -> bool:
        """Pools may overlap, and a replacement stays in the pool of its pod."""
        return not self.split or self.split.pool_of(pod) == layout.model.shared.annotations.pool

    @cached_property
    def _models(self) -> list[Pod]:
        if split := self.split:
            return [self.model(pool) for pool in split.pools if split.members[pool.name]]
        return [self.model()] if self.pods else []

    @cached_property
    def _agree(self) -> bool:
        """Otherwise nobody could tell what a replacement would ask for."""
        distinct = {pod.shared: pod for pod in self.pods}.values()
        return len({goals_of(without_placing(pod), self.cluster) for pod in distinct}) == 1
