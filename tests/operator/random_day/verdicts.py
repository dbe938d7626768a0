"""What an invariant is. Its judge returns None if all is well, an Allowed for a true race, or the fault in words."""

from collections.abc import Callable
from typing import NamedTuple


class Allowed(NamedTuple):
    race: str


class Invariant(NamedTuple):
    incidents: Callable  # Takes the history, and returns what there is to judge.
    judge: Callable  # Takes the round and one incident.
