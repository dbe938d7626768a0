"""The pod's workload is beyond the maxSkew of one of its topology spread constraints."""

from collections.abc import Iterator

from podberth.decisions.enforce.balance.score import Layout, Score
from podberth.decisions.enforce.balance.workload import Replicas
from podberth.decisions.enforce.reasons.layout import LayoutReason
from podberth.model.messages import counted, some


class TopologySpread(LayoutReason):
    def improves(self, change: Score) -> bool:
        return (change.hard, change.soft) < (0, 0)

    def describe(self, layout: Layout, origin: str, target: str) -> str:
        skewed = [tally for tally in layout.spread if tally.excess]
        tally = max(skewed, key=lambda t: (t.level(origin) or 0) - (t.level(target) or 0) - t.max_skew)
        key, here, there = tally.counts.key, tally.counts.domain_of(origin), tally.counts.domain_of(target)
        where = f"is one of {counted(tally.level(origin) or 0, 'pod')} in {key}={here}"
        if here is None:
            where = f"runs outside the spread over {key}"
        return f"{where}, while {there or target} has {tally.level(target) or 0} and maxSkew is {tally.max_skew}"

    def beyond_mending(self, replicas: Replicas) -> Iterator[tuple[str, list[str]]]:
        nodes = replicas.cluster.nodes
        for layout, tally in ((each, tally) for each in replicas.layouts for tally in each.spread if tally.excess):
            by_size = sorted(tally.named_domains(nodes).items(), key=lambda domain: domain[1])
            counts = some((f"{domain} has {pods}" for domain, pods in by_size), 6)
            fixes = ["add a node that its pods can use to the emptiest domain"]
            if tally.from_zero:
                fixes = ["add nodes in more domains", "lower minDomains"]
            elif tally.counts.counting & nodes.untolerated(layout.model.shared.placement.tolerations):
                fixes.append("if tainted nodes should not count, give the constraint nodeTaintsPolicy: Honor")
            skew = f"has a skew of {tally.skew} over {tally.counts.key}, beyond maxSkew {tally.max_skew} ({counts})"
            yield f"{skew}, and no move to a node that suits it would mend that", fixes
