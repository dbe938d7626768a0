"""A queue of keys to reconcile: each waits at most once, runs in one worker at a time, and backs off on failure."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from typing import Any, Generic, Self, TypeVar

import structlog

from podberth.kube.errors import ApiError, KubeError

log = structlog.get_logger()
K = TypeVar("K", bound=Hashable)

_SLICE_SECONDS = 0.001
_ROUTINE_BACKOFF_SECONDS = 1.0
_MAX_REST_SECONDS = 60.0


class WorkQueue(Generic[K]):
    """Owns the waiting keys, their timers and their back-off."""

    def __init__(
        self,
        name: str,
        reconcile: Callable[[K], Awaitable[None]],
        *,
        workers: int = 1,
        first_backoff: float = 0.2,
        max_backoff: float = 30.0,
        on_error: Callable[[str], None] = lambda _name: None,
    ) -> None:
        self.name = name
        self._reconcile, self._workers, self._on_error = reconcile, workers, on_error
        self._first_backoff, self._max_backoff = first_backoff, max_backoff
        self._waiting: OrderedDict[K, None] = OrderedDict()
        self._running: set[K] = set()
        self._again: set[K] = set()
        self._timers: dict[K, asyncio.TimerHandle] = {}
        self._backoff: dict[K, float] = {}
        self._wake = asyncio.Event()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    def add(self, key: K) -> None:
        if key in self._running:
            self._again.add(key)
        else:
            self._waiting[key] = None
            self._wake.set()

    def add_after(self, key: K, seconds: float) -> None:
        """Of several delays for one key, the shortest counts."""
        loop = asyncio.get_running_loop()
        when = loop.time() + max(seconds, 0)
        if timer := self._timers.get(key):
            if timer.when() <= when:
                return
            timer.cancel()
        self._timers[key] = loop.call_at(when, self._fire, key)

    async def attempt(self, key: K) -> None:
        """Reconcile a key in the caller's own time, as a worker would."""
        if key in self._running:
            self._again.add(key)
            return
        self._running.add(key)
        try:
            await self._reconcile(key)
            self._backoff.pop(key, None)
        except asyncio.CancelledError:
            self._waiting[key] = None
            raise
        except Exception as error:  # One bad object must not stop the others.
            self._retry(key, error)
        finally:
            self._running.discard(key)
        if key in self._again:
            self._again.discard(key)
            self.add(key)

    async def run(self) -> None:
        try:
            await run_together(*(self._work() for _ in range(self._workers)))
        finally:
            # Delayed keys wait for the next run; a cancelled timer left behind would swallow their later delays.
            for key, timer in list(self._timers.items()):
                timer.cancel()
                self._fire(key)

    def _fire(self, key: K) -> None:
        del self._timers[key]
        self.add(key)

    async def _work(self) -> None:
        pacer = Pacer()
        while True:
            while not self._waiting:
                self._wake.clear()
                await self._wake.wait()
            key, _ = self._waiting.popitem(last=False)
            await self.attempt(key)
            await pacer.breathe()

    def _retry(self, key: K, error: Exception) -> None:
        delay = self._backoff.get(key, self._first_backoff)
        self._backoff[key] = min(delay * 2, self._max_backoff)
        # Losing a race for an object is routine, unless it keeps happening.
        if isinstance(error, ApiError) and error.status == 409 and delay < _ROUTINE_BACKOFF_SECONDS:
            log.debug("conflict; retrying", queue=self.name, key=str(key))
        else:
            self._on_error(self.name)
            details = {"queue": self.name, "key": str(key), "error": str(error)}
            log.warning("reconcile failed; retrying", **details, exc_info=not isinstance(error, KubeError))
        self.add_after(key, max(delay, getattr(error, "retry_after", None) or 0))


async def run_together(*jobs: Coroutine[Any, Any, None]) -> None:
    """Until all have ended. If one fails, the others are cancelled."""
    async with asyncio.TaskGroup() as group:
        for job in jobs:
            group.create_task(job)


async def until_one_ends(*jobs: Coroutine[Any, Any, object]) -> None:
    """Cancel the others once one job has ended, and raise its error if it has one."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in tasks:
        if task in done:
            task.result()


class Pacer:
    """Lets a long loop give way about once a millisecond, so that admission never waits behind it."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _SLICE_SECONDS

    async def breathe(self) -> None:
        if time.monotonic() >= self._due:
            await asyncio.sleep(0)
            self._due = time.monotonic() + _SLICE_SECONDS


class CpuShare:
    """Measures the work that is done inside it, and says how long to rest so that it takes only a share of a core."""

    def __init__(self, share: float, longest_step: float = math.inf) -> None:
        """A step that had to wait has measured the work of others, so it counts as `longest_step` at most."""
        self._factor, self._longest_step = 1 / share - 1, longest_step
        self.rest = self._started = 0.0

    def __enter__(self) -> Self:
        self._started = time.process_time()
        return self

    def __exit__(self, *_: object) -> None:
        spent = min(time.process_time() - self._started, self._longest_step)
        self.rest = min(self.rest + self._factor * spent, _MAX_REST_SECONDS)

    def take_rest(self) -> float:
        rest, self.rest = self.rest, 0.0
        return rest
