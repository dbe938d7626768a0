"""The pod's workload has no spread constraint, and a zone or node that it fits has at least two replicas fewer."""

from collections.abc import Callable

from podberth.decisions.enforce.balance.score import Layout, Score
from podberth.decisions.enforce.balance.workload import Replicas
from podberth.decisions.enforce.heat import limits_of, nodes_that_stay_below
from podberth.decisions.enforce.reasons.layout import LayoutReason
from podberth.decisions.enforce.reasons.reason import Proposal
from podberth.model import names
from podberth.model.messages import counted
from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector


class Duplicates(LayoutReason):
    counts_duplicates = True

    def improves(self, change: Score) -> bool:
        return (change.zones, change.hosts) < (0, 0) and change < Score()

    def describe(self, layout: Layout, origin: str, target: str) -> str:
        tally = next(each for each in layout.duplicates if (each.level(origin) or 0) - (each.level(target) or 0) > 1)
        here, there = f"on {origin}", target
        if tally.counts.key == names.ZONE:
            here, there = f"in zone {tally.counts.domain_of(origin)}", f"zone {tally.counts.domain_of(target)}"
        return (
            f"is one of {counted(tally.level(origin) or 0, 'replica')} {here}, while {there} has {tally.level(target)}"
        )

    def proposals(
        self, replicas: Replicas, may_move: Callable[[Pod], bool], is_free: Callable[[Pod], bool]
    ) -> list[Proposal]:
        if not (self.counted_pods(replicas) is not None and any(map(may_move, replicas.pods))):
            return []
        cluster, among = replicas.cluster, replicas.cluster.nodes.all
        limits = limits_of(replicas.newest, cluster)
        if limits and not (limits.by == "Usage" and cluster.usage.problem):
            among = nodes_that_stay_below(replicas.newest, limits, 0, among, cluster)  # Load would only move it on.
        for layout in replicas.layouts_with_duplicates:
            if (found := self.best_in(layout, replicas, may_move, is_free, among)) and found.has_room:
                return [found]
            # Nobody has asked for these pods to be apart, so a lack of room is no hold to report.
            replicas.awaits_room |= found is not None
        return []

    def counted_pods(self, replicas: Replicas) -> list[LabelSelector | None] | None:
        has_stake = replicas.pods[1:] and not replicas.newest.shared.placement.topology_spread_constraints
        return [] if has_stake else None
