"""The work queue, on a virtual clock."""

import asyncio
import selectors

from podberth.kube.errors import ApiError
from podberth.kube.workqueue import WorkQueue


class VirtualLoop(asyncio.SelectorEventLoop):
    """Jumps to the next timer instead of waiting for it."""

    def __init__(self):
        self.now = 0.0
        loop = self

        class Jumping(selectors.DefaultSelector):
            def select(self, timeout=None):
                loop.now += timeout or 0
                return super().select(0)

        super().__init__(Jumping())

    def time(self):
        return self.now


def runs(script, work=None, **options):
    """Each key that was reconciled within 100 s, and when."""
    started = []

    async def reconcile(key):
        started.append((key, round(asyncio.get_running_loop().time(), 3)))
        if work:
            await work(key)

    async def main():
        queue = WorkQueue("test", reconcile, **options)
        running = asyncio.create_task(queue.run())
        await script(queue, running)
        await asyncio.sleep(100)
        assert len(queue) == 0

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        runner.run(main())
    return started


def test_a_key_waits_once_and_never_runs_twice_at_a_time():
    async def script(queue, _):
        for key in "abab":
            queue.add(key)
        await asyncio.sleep(1)
        queue.add("a")
        queue.add("a")

    assert runs(script, lambda _: asyncio.sleep(5), workers=4) == [("a", 0), ("b", 0), ("a", 5)]


def test_the_shortest_delay_counts():
    async def script(queue, _):
        for seconds in (9, 3, 6):
            queue.add_after("a", seconds)

    assert runs(script) == [("a", 3)]


def test_failures_back_off_to_a_limit_and_success_resets_that():
    outcomes = iter([False, False, False, False, True, False, True])
    errors = []

    async def work(key):
        if key == "bad" and not next(outcomes):
            raise RuntimeError("bug")

    async def script(queue, _):
        queue.add("bad")
        queue.add("good")
        await asyncio.sleep(50)
        queue.add("bad")

    started = runs(script, work, first_backoff=1, max_backoff=4, on_error=errors.append)
    assert [when for key, when in started if key == "bad"] == [0, 1, 3, 7, 11, 50, 51]
    assert ("good", 0) in started
    assert errors == ["test"] * 5


def test_retry_after_outranks_a_shorter_back_off():
    refusals = [ApiError(429, b"Too many requests", "10")]

    async def work(_):
        if refusals:
            raise refusals.pop()

    async def script(queue, _):
        queue.add("a")

    assert runs(script, work) == [("a", 0), ("a", 10)]


def test_no_key_is_lost_between_two_runs():
    async def script(queue, running):
        queue.add("interrupted")
        queue.add_after("delayed", 50)
        await asyncio.sleep(1)
        running.cancel()
        await asyncio.sleep(1)
        await asyncio.wait([asyncio.create_task(queue.run())], timeout=10)

    assert runs(script, lambda _: asyncio.sleep(3)) == [("interrupted", 0), ("interrupted", 2), ("delayed", 5)]
