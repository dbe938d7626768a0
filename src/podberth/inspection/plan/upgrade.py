"""What a plan says of a rolling upgrade as a whole. The fields of these Structs are the public JSON."""

from msgspec import Struct

from podberth.model.messages import counted
from podberth.model.workloads.workload import WorkloadKey


class StuckNode(Struct, frozen=True):
    """A node whose drain does not end or, unless that is `certain`, may not."""

    node: str
    batch: int  # The first is 1.
    certain: bool
    message: str


class WorkloadMoves(Struct, frozen=True, rename="camel", gc=False):
    kind: str
    namespace: str
    name: str
    moves: int  # Each pod that is replaced is one.
    batches: int  # In how many batches that happens.
    most_per_replica: int

    @property
    def workload(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.name)

    @property
    def sentence(self) -> str:
        if self.moves == 1:
            return "It moves once."
        batches = "one batch" if self.batches == 1 else f"{self.batches} batches"
        if self.most_per_replica == 1:
            return f"It moves {counted(self.moves, 'pod')} in {batches}, each once."
        if self.most_per_replica == self.moves:
            return f"It moves the same replica {_times(self.moves)}."
        return f"It moves {_times(self.moves)} in {batches}, and one replica {_times(self.most_per_replica)}."


class Upgrade(Struct, rename="camel"):
    replace: bool
    batches: list[list[str]]  # Their nodes, in the order of the upgrade.
    stuck_at: str  # The first node that is certain to stick, if any.
    stuck: list[StuckNode]
    moves: list[WorkloadMoves]  # The workload that moves most comes first.


def _times(count: int) -> str:
    return "twice" if count == 2 else f"{count} times"
