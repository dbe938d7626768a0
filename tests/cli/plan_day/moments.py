"""A round of the random day that can be stopped at any moment, and then goes on."""

import time
from contextlib import suppress

from tests.harness import eventually
from tests.operator.random_day.round import Round

_TICK_SECONDS = 0.1
_LONGER_THAN_ANY_STRETCH = 600


class _StopError(Exception):
    pass


class StoppableRound(Round):
    """While it stands still, nothing is changed or undone, and whatever was under way goes on."""

    _stop_at = float("inf")

    def run_for(self, seconds, seed):
        self.seed, self._stop_at = seed, time.monotonic() + seconds
        with suppress(_StopError):
            self.make_changes(_LONGER_THAN_ANY_STRETCH)
        self._stop_at = float("inf")
        self._waiting.clear()
        # No list request shows whom another vendor's admission refuses, so `plan` makes no promise about it.
        for sequel in [sequel for sequel in self._sequels if sequel.words.startswith("admission accepts")]:
            self._sequels.remove(sequel)
            self._attempt(sequel.call)
        # Starting it again is the second half of killing the leader.
        eventually(self._is_led, seconds=75, message="an operator leads")

    def stand_still(self):
        time.sleep(_TICK_SECONDS)  # This paces the wait, whose end the caller decides.
        self._play_nodes()

    def note(self, words):
        self._note(words)

    def attempt(self, call):
        return self._attempt(call)

    def _tick(self):
        if time.monotonic() > self._stop_at:
            raise _StopError
        super()._tick()
