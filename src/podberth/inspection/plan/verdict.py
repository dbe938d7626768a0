"""What a change means for a workload. The fields of `Verdict` are the public JSON of `plan`."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from podberth.inspection.splits import WorkloadSplit
from podberth.model.workloads.workload import WorkloadKey


class Outcome(StrEnum):
    """The worst comes first."""

    STRANDED = "Stranded"
    LOST = "Lost"
    BLOCKED = "Blocked"
    UNKNOWN = "Unknown"
    DOWN = "Down"
    MOVES = "Moves"


_RANKS = {outcome: rank for rank, outcome in enumerate(Outcome)}


class Verdict(Struct, frozen=True, gc=False):
    kind: str
    namespace: str
    name: str
    outcome: Outcome
    message: str
    nodes: tuple[str, ...] = ()  # Where a pod that is not evicted, or a daemon, is stranded.
    split: WorkloadSplit | UnsetType = UNSET  # Afterwards, for a workload with pools.

    @classmethod
    def on(cls, workload: WorkloadKey, outcome: Outcome, message: str, nodes: Iterable[str] = ()) -> "Verdict":
        return cls(*workload, outcome, f"{message}.", tuple(sorted(nodes)))

    @property
    def workload(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.name)

    @property
    def order(self) -> tuple[int, str, str, str]:
        return _RANKS[self.outcome], self.namespace, self.kind, self.name


def worst_of_each(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """One verdict for each workload, worst first. Of two with the same outcome, the earlier one is kept."""
    worst: dict[WorkloadKey, Verdict] = {}
    for verdict in sorted(verdicts, key=lambda verdict: verdict.order):
        kept = worst.setdefault(verdict.workload, verdict)
        if verdict.nodes and verdict.outcome == kept.outcome:
            worst[verdict.workload] = replace(kept, nodes=tuple(sorted({*kept.nodes, *verdict.nodes})))
    return list(worst.values())
