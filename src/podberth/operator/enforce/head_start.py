"""Of the pods that come into breach together, the first is dealt with alone.

A node's 30 pods need some 150 requests between them. Started all at once, these share the API server and this
process, so that the first eviction lands hardly before the last.
"""

import asyncio
import math
import time

from podberth.operator.runtime.context import Key

_QUIET_SECONDS = 1.0
_LONGEST_SECONDS = 0.1


class HeadStart:
    def __init__(self) -> None:
        self._first: Key | None = None
        self._over = asyncio.Event()
        self._busy_at = -math.inf

    async def wait(self, key: Key) -> None:
        """Returns at once for the first pod after a quiet spell, and for the others when its head start is over."""
        now = time.monotonic()
        if now - self._busy_at >= _QUIET_SECONDS:
            self._first, self._over = key, asyncio.Event()
            asyncio.get_running_loop().call_later(_LONGEST_SECONDS, self._over.set)
        self._busy_at = now
        if key != self._first:
            await self._over.wait()

    def end(self, key: Key) -> None:
        """This pod has been evicted or held."""
        if key == self._first:
            self._over.set()
