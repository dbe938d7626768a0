"""The first pod of a burst goes alone, and never holds the others up for long."""

import asyncio

from podberth.operator.enforce.head_start import HeadStart

FIRST, SECOND = ("shop", "first"), ("shop", "second")


def test_the_others_wait_until_the_first_is_dealt_with(monkeypatch):
    monkeypatch.setattr("podberth.operator.enforce.head_start._LONGEST_SECONDS", 3600)
    monkeypatch.setattr("podberth.operator.enforce.head_start._QUIET_SECONDS", 3600)

    async def burst():
        head_start = HeadStart()
        await head_start.wait(FIRST)
        second, waiting = asyncio.create_task(head_start.wait(SECOND)), []
        for key in (SECOND, FIRST):
            head_start.end(key)
            for _ in range(5):
                await asyncio.sleep(0)
            waiting.append(not second.done())
        return waiting

    assert asyncio.run(asyncio.wait_for(burst(), 30)) == [True, False]


def test_a_first_pod_that_is_never_dealt_with_lets_the_others_go():
    async def burst():
        head_start = HeadStart()
        await head_start.wait(FIRST)
        return await asyncio.wait([asyncio.create_task(head_start.wait(SECOND))], timeout=30)

    _, pending = asyncio.run(burst())
    assert not pending
