"""The cluster-wide limit on evictions, shared between namespaces in turn, the most urgent moves first."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress

from podberth.operator.runtime.context import Key


class Throttle:
    """Owns a token bucket that holds one minute's worth, before a queue of pods."""

    def __init__(self, per_minute: int, clock: Callable[[], float]) -> None:
        self._per_minute, self._clock = per_minute, clock
        self._tokens, self._counted_at = float(per_minute), clock()
        self._waiting: OrderedDict[str, dict[str, int]] = OrderedDict()  # By namespace and name, each pod's rank.
        self._wake = asyncio.Event()

    @property
    def exhausted(self) -> bool:
        now = self._clock()
        self._tokens = min(self._per_minute, self._tokens + (now - self._counted_at) * self._per_minute / 60)
        self._counted_at = now
        return self._tokens < 1

    @property
    def is_free(self) -> bool:
        """Whether a pod may go without queueing."""
        return not (self._waiting or self.exhausted)

    def spend(self, evictions: int) -> None:
        """Count moves that did not queue, or that an earlier leader made in the last minute."""
        self._tokens = max(0.0, self._tokens - evictions)

    def add(self, key: Key, rank: int = 0) -> None:
        self._waiting.setdefault(key[0], {})[key[1]] = rank
        self._wake.set()

    def discard(self, key: Key) -> None:
        if names := self._waiting.get(key[0]):
            names.pop(key[1], None)
            if not names:
                del self._waiting[key[0]]

    def refund(self, first: str = "") -> None:
        """The last turn led to no eviction. The namespace `first` made no use of it at all, and keeps its place."""
        self._tokens += 1
        if first in self._waiting:
            self._waiting.move_to_end(first, last=False)
        self._wake.set()

    def take(self) -> Key | None:
        """The next pod, at the price of a token, if there is both."""
        if not self._waiting or self.exhausted:
            return None
        self._tokens -= 1
        namespace = min(self._waiting, key=lambda namespace: min(self._waiting[namespace].values()))
        names = self._waiting.pop(namespace)
        del names[name := min(names, key=names.__getitem__)]
        if names:
            self._waiting[namespace] = names
        return namespace, name

    async def next(self) -> Key:
        while (key := self.take()) is None:
            self._wake.clear()
            refill = (1 - self._tokens) * 60 / self._per_minute if self._waiting and self._per_minute else None
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), refill)
        return key
