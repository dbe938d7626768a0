"""What a workload's past moves say about its next one: whether it is in a loop, and how long it must back off."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from podberth.decisions.enforce.holds import PASS_SECONDS
from podberth.decisions.enforce.move import Move
from podberth.model.moves import Phase
from podberth.model.objects import Pod
from podberth.model.reasons import URGENCIES, Urgency
from podberth.model.wire import seconds
from podberth.scheduling.cluster import Cluster

FIRST_BACK_OFF_SECONDS = 30.0
MAX_BACK_OFF_SECONDS = 1800.0
RATE_LIMIT_SECONDS = 60.0
KEPT_PER_WORKLOAD = 50
_FREE_FAILURES = 1
_FREE_REPEATS = 2
_BACK_OFF_MEMORY_SECONDS = 2 * MAX_BACK_OFF_SECONDS


class BackOff(NamedTuple):
    until: float
    failed_surge: str = ""  # Why the last surge was undone, if that is the cause.
    failed_hold: str = ""  # Why the last held eviction was let through, if that is.


class History(NamedTuple):
    moves: list[Move]  # Of one workload, the newest first.
    rank: float = math.inf

    def holding(self, urgency: Urgency) -> "History":
        """A back-off holds only moves of its own urgency, and lesser ones."""
        return self._replace(rank=urgency.rank)

    def repeats(self, pod: Pod) -> int:
        """How many moves in a row led to this pod. A pod that people ask to move again and again is in no loop."""
        earlier = self._counted(move for move in self.moves if move.status.replacement_uid == pod.uid)
        return next(
            (move.spec.repeats + (move.status.mended is not False) for move in earlier if move.urgency.delayed), 0
        )

    @property
    def failures(self) -> int:
        """How many rounds in a row mended nothing."""
        return max((move.spec.failures + 1 for move in self._latest_failures()), default=0)

    def back_off(self, pod: Pod) -> BackOff | None:
        last = next(self._latest_failures(), None)
        if last and last.status.phase == Phase.UNDONE:
            return BackOff(seconds(last.status.finished_at) + _pause(self.failures), last.status.message)
        level = max(self.failures - _FREE_FAILURES, self.repeats(pod) - _FREE_REPEATS)
        failed_hold = last.status.message if last and last.spec.eviction else ""
        return BackOff(next(self._counted(self.moves)).started + _pause(level), "", failed_hold) if level > 0 else None

    def optional_replacements(self, cluster: Cluster) -> Iterator[Pod]:
        """The pods that optional moves have brought, and that are still there."""
        return filter(None, (move.replacement_even_if_failed(cluster) for move in self.moves if _was_optional(move)))

    def expired(self, cluster: Cluster, now: float, keep_seconds: float) -> Iterator[Move]:
        """The finished moves that are too old or too many, and that neither back-off nor the rate limit counts."""
        counted = [next(self.holding(urgency)._latest_failures(), None) for urgency in set(URGENCIES.values())]
        for position, move in enumerate(self.moves):
            age = now - (seconds(move.status.finished_at) or move.started)
            in_a_loop = move in counted or (move.spec.repeats and move.replacement(cluster))
            new = move.replacement_even_if_failed(cluster)
            # Without its record, a replacement that keeps crashing would no longer hold the next optional move.
            unproven = new and _was_optional(move) and (not new.ready or new.ready_since > now - RATE_LIMIT_SECONDS)
            lets_pass = move.spec.eviction and move.status.mended is False and age < PASS_SECONDS
            if lets_pass and move.old_pod(cluster):
                continue
            if move.record.is_open or unproven or age < (_BACK_OFF_MEMORY_SECONDS if in_a_loop else RATE_LIMIT_SECONDS):
                continue
            if age > keep_seconds or position >= KEPT_PER_WORKLOAD:
                yield move

    def _counted(self, moves: Iterable[Move]) -> Iterator[Move]:
        return (move for move in moves if move.urgency.rank <= self.rank)

    def _latest_failures(self) -> Iterator[Move]:
        """The moves that mended nothing, since the last one that did."""
        for move in self._counted(self.moves):
            if move.status.mended:
                return
            if move.status.mended is False:
                yield move


def _was_optional(move: Move) -> bool:
    return move.urgency.spares_others and move.status.phase == Phase.SUCCEEDED


def _pause(level: int) -> float:
    return min(FIRST_BACK_OFF_SECONDS * 2.0 ** min(level - 1, 10), MAX_BACK_OFF_SECONDS)
