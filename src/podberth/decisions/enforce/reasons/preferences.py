"""Another node would meet more of the pod's preferred node affinity, or of its preferred anti-affinity to itself."""

from podberth.decisions.enforce.balance.score import Layout, Score
from podberth.decisions.enforce.reasons.layout import LayoutReason


class Preferences(LayoutReason):
    def improves(self, change: Score) -> bool:
        return change.preferences < 0 and change < Score()

    def describe(self, layout: Layout, origin: str, target: str) -> str:
        nodes = layout.cluster.nodes
        if layout.unmet_weight(target) < layout.unmet_weight(origin):
            for term in sorted(layout.goals.nodes, key=lambda term: -term.weight):
                meeting = nodes.with_terms((term.preference,))
                if meeting & nodes.bit(target) and not meeting & nodes.bit(origin):
                    return f"prefers a node with {term.preference}"
        crowded = next(tally for tally in layout.apart if (tally.level(origin) or 0) > 1)
        return f"prefers not to share a {crowded.counts.key} with its own replicas"
