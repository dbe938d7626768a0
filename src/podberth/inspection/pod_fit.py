"""Where one pod fits: what podberth makes of it, and which nodes the scheduler would then accept."""

import math
from typing import NamedTuple

from podberth.decisions.enforce.protections import marked_never, why_opted_out
from podberth.decisions.matching import Matched, match_policies
from podberth.decisions.place.placement import PlacementResult, Stage, as_placed, place
from podberth.decisions.place.pools import choose_pool, fallbacks
from podberth.decisions.place.ties import is_long_running
from podberth.decisions.pools.rules import PoolChoice
from podberth.model.messages import Exclusion, counted
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import NAMED_REASONS, Fit, check_fit, commonest, remaining, summarise
from podberth.scheduling.volumes import attach_exclusions

_NAMED_NODES = 3


class PodFit(NamedTuple):
    pod: Pod  # As the scheduler sees it, or will.
    matched: Matched
    outcome: PlacementResult | None  # For a pod that is new or gated. The others were placed when they were made.
    scheduler: Fit
    unattachable: list[Exclusion]  # The scheduler accepts these nodes, but a volume would not attach there.

    @property
    def waits_for(self) -> str:
        return self.outcome.waits_for if self.outcome else ""

    @property
    def usable(self) -> int:
        return remaining(self.scheduler.nodes, self.unattachable)

    @property
    def obstacles(self) -> list[Exclusion]:
        return self.scheduler.exclusions + self.unattachable


def fit_of(pod: Pod, cluster: Cluster, now: float, pool: PoolChoice | None = None) -> PodFit:
    """A gated pod is judged as if released, a bound one as if absent, and one that is not in the index as if new.

    Without `pool`, it gets the one that it would end up in.
    """
    matched = match_policies(pod, cluster)
    is_new = cluster.pods.get(pod.namespace, pod.name) is not pod
    if not (is_new or pod.gated):
        return _judged(pod, matched, None, cluster)

    def placed_in(pool: PoolChoice | None) -> PodFit:
        stage = Stage.AFRESH if is_new else Stage.RELEASE
        outcome = released = place(pod, matched.placing, cluster, stage, now, pool=pool)
        if outcome.waits_for:
            waiting = pod.with_placement(outcome.placement)
            released = place(waiting, matched.placing, cluster, Stage.RELEASE, math.inf, pool=pool)
        return _judged(as_placed(pod, released), matched, outcome, cluster)

    if pool or not (pool := choose_pool(pod, matched.placing, cluster)):
        return placed_in(pool)
    first = placed_in(pool)
    return first if first.usable else placed_in(fallback_with_room(pod, pool, cluster, now) or pool)


def _judged(pod: Pod, matched: Matched, outcome: PlacementResult | None, cluster: Cluster) -> PodFit:
    return PodFit(pod, matched, outcome, check_fit(pod, cluster), list(attach_exclusions(pod, cluster)))


def fallback_with_room(pod: Pod, full: PoolChoice, cluster: Cluster, now: float) -> PoolChoice | None:
    """To fall back takes the eviction of the Pending pod, once its `wait` is over."""
    is_paused = cluster.pause and cluster.pause.holds(now)
    if is_paused or why_opted_out(pod) or marked_never(pod, cluster) or not is_long_running(pod):
        return None
    return next((pool for pool in fallbacks(pod, full, cluster) if fit_of(pod, cluster, now, pool).usable), None)


def describe_room(pod_fit: PodFit, cluster: Cluster) -> str:
    """Completes "The pod ..."."""
    nodes = cluster.nodes
    if not nodes.all:
        return "fits nowhere, as the cluster has no nodes"
    if not pod_fit.scheduler.nodes:
        return f"fits on no node ({summarise(pod_fit.scheduler.exclusions, nodes.all)})"
    room = f"fits on {pod_fit.scheduler.nodes.bit_count()} of {counted(len(nodes), 'node')}"
    if pod_fit.usable == pod_fit.scheduler.nodes:
        return f"{room} ({name_nodes(pod_fit.usable, cluster)})"
    starts = f"only on {name_nodes(pod_fit.usable, cluster)}" if pod_fit.usable else "on none of them"
    why = summarise(pod_fit.unattachable, pod_fit.scheduler.nodes)
    return f"{room}, but would start {starts} ({why})"


def described_obstacles(pod_fit: PodFit, cluster: Cluster) -> set[str]:
    """Those that `describe_room` names."""
    obstacles = pod_fit.unattachable if pod_fit.scheduler.nodes else pod_fit.scheduler.exclusions
    return {
        message for _, message in commonest(obstacles, pod_fit.scheduler.nodes or cluster.nodes.all)[:NAMED_REASONS]
    }


def name_nodes(nodes: int, cluster: Cluster) -> str:
    """The first few by name, and a count of the rest. An inventory fills the index in name order."""
    first, rest = 0, nodes
    for _ in range(_NAMED_NODES):
        first |= rest & -rest
        rest &= rest - 1
    return ", ".join(sorted(cluster.nodes.names(first))) + (f" and {rest.bit_count()} more" if rest else "")
