"""One pod's prospects: what podberth makes of it, and which nodes the scheduler would then accept."""

import math
from typing import NamedTuple

from podberth.decisions.matching import Matched, match_policies
from podberth.decisions.place.placement import Outcome, Stage, as_placed, place
from podberth.model.objects import Pod
from podberth.model.verdicts import Exclusion, counted, some
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import Fit, check_fit, remaining, summarise
from podberth.scheduling.volumes import attach_exclusions


class Prospect(NamedTuple):
    pod: Pod  # As the scheduler sees it, or will.
    matched: Matched
    outcome: Outcome | None  # For a pod that is new or held. The others were placed when they were made.
    fit: Fit
    detached: list[Exclusion]  # The scheduler accepts these nodes, but a volume would not attach there.

    @property
    def hold(self) -> str:
        return self.outcome.waits_for if self.outcome else ""

    @property
    def usable(self) -> int:
        return remaining(self.fit.nodes, self.detached)

    @property
    def obstacles(self) -> list[Exclusion]:
        return self.fit.exclusions + self.detached


def prospect_of(pod: Pod, cluster: Cluster, now: float) -> Prospect:
    """A held pod is judged as if released, a bound one as if absent, and one that is not in the index as if new."""
    matched = match_policies(pod, cluster)
    outcome, placed = None, pod
    is_new = cluster.pods.get(pod.namespace, pod.name) is not pod
    if is_new or pod.gated:
        outcome = released = place(pod, matched.placing, cluster, Stage.AFRESH if is_new else Stage.RELEASE, now)
        if outcome.waits_for:
            waiting = pod.with_placement(outcome.placement)
            released = place(waiting, matched.placing, cluster, Stage.RELEASE, math.inf)
        placed = as_placed(pod, released)
    return Prospect(placed, matched, outcome, check_fit(placed, cluster), list(attach_exclusions(placed, cluster)))


def describe_room(prospect: Prospect, cluster: Cluster) -> str:
    """Completes "The pod ..."."""
    nodes = cluster.nodes
    if not nodes.all:
        return "fits nowhere, as the cluster has no nodes"
    if not prospect.fit.nodes:
        return f"fits on no node ({summarise(prospect.fit.exclusions, nodes.all)})"
    room = f"fits on {prospect.fit.nodes.bit_count()} of {counted(len(nodes), 'node')}"
    if prospect.usable == prospect.fit.nodes:
        return f"{room} ({name_nodes(prospect.usable, cluster)})"
    starts = f"only on {name_nodes(prospect.usable, cluster)}" if prospect.usable else "on none of them"
    return f"{room}, but would start {starts} ({summarise(prospect.detached, prospect.fit.nodes)})"


def name_nodes(nodes: int, cluster: Cluster) -> str:
    return some(sorted(cluster.nodes.names(nodes)))
