"""Optional moves go in waves of 1, 2, 4 and so on, so that nodes on which new pods fail cost a workload few of them."""

from itertools import takewhile
from typing import NamedTuple

from podberth.decisions.enforce.move import PROMPT_SECONDS, Move
from podberth.model.moves import Method, Phase
from podberth.model.wire import seconds

_JOIN_SECONDS = 5.0  # The moves of a wave begin one after another, and a quick one may end before the next begins.
_FORGET_SECONDS = 300.0  # Beyond the delay. By then the last wave says little about the nodes.


class Wave(NamedTuple):
    """The wave that a workload's next optional move would belong to."""

    number: int = 1
    size: int = 1
    has_begun: bool = False


def next_wave(moves: list[Move], most: int, after: float, now: float) -> Wave:
    """`moves` are those of one workload, the newest first. A wave has at most twice the moves of the one before."""
    optional = [move for move in moves if move.spec.wave]
    last = _first_wave(optional)
    if not last or any(not move.record.is_open and move.status.phase != Phase.SUCCEEDED for move in last):
        return Wave()
    number, is_open = last[0].spec.wave, any(move.record.is_open for move in last)
    may_grow = number > 1 and last[0].spec.method == Method.SURGE
    size = min(2 * len(_first_wave(optional[len(last) :])), most) if may_grow else 1
    if len(last) < size and now < last[0].started + (PROMPT_SECONDS if is_open else _JOIN_SECONDS):
        return Wave(number, size, has_begun=True)
    if not is_open and now > max(seconds(move.status.finished_at) for move in last) + after + _FORGET_SECONDS:
        return Wave()
    return Wave(number + 1, min(2 * len(last), most))


def _first_wave(moves: list[Move]) -> list[Move]:
    if not moves or moves[0].spec.wave == 1:
        return moves[:1]
    return list(takewhile(lambda move: move.spec.wave == moves[0].spec.wave, moves))
