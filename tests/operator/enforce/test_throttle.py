"""The rate limit, on a virtual clock."""

import asyncio
from collections import Counter
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from podberth.operator.enforce.throttle import Throttle


def filled(per_minute, **pods):
    clock = SimpleNamespace(now=0.0)
    throttle = Throttle(per_minute, lambda: clock.now)
    for namespace, count in pods.items():
        for i in range(count):
            throttle.add((namespace, str(i)))
    return throttle, clock


def served(throttle):
    return "".join(namespace for namespace, _ in iter(throttle.take, None))


def test_a_minutes_worth_is_a_burst_shared_in_turn_and_no_more_is_saved_up():
    throttle, clock = filled(6, a=20, b=2, c=1)
    assert served(throttle) == "abcaba"
    clock.now = 9
    assert served(throttle) == ""
    clock.now = 11
    assert served(throttle) == "a"
    clock.now = 3600
    assert served(throttle) == "a" * 6


def test_optional_moves_come_last():
    throttle, _ = filled(9)
    for namespace, name, rank in (
        ("a", "optional", 3),
        ("a", "required", 2),
        ("b", "optional", 3),
        ("c", "required", 2),
    ):
        throttle.add((namespace, name), rank)
    assert [name for _, name in iter(throttle.take, None)] == ["required"] * 2 + ["optional"] * 2


def test_a_limit_of_zero_serves_nobody():
    throttle, clock = filled(0, a=1)
    clock.now = 3600
    assert served(throttle) == ""


def test_a_pod_waits_once_and_not_after_it_is_discarded():
    throttle, _ = filled(9, a=2, b=1)
    throttle.add(("a", "0"))
    throttle.discard(("b", "0"))
    throttle.discard(("c", "0"))
    assert served(throttle) == "aa"


def test_a_namespace_whose_pod_was_held_keeps_its_turn_but_not_one_whose_pod_was_refused():
    throttle, _ = filled(1, a=3, b=3)
    assert served(throttle) == "a"
    throttle.refund(first="a")
    assert served(throttle) == "a"
    throttle.refund()
    assert served(throttle) == "b"


def test_a_refund_wakes_the_waiter():
    async def scenario():
        throttle, _ = filled(1, a=2)
        await throttle.next()
        waiter = asyncio.create_task(throttle.next())
        await asyncio.sleep(0)
        assert not waiter.done()
        throttle.refund()
        return await asyncio.wait_for(waiter, 20)

    assert asyncio.run(scenario()) == ("a", "1")


@given(st.integers(1, 20), st.lists(st.floats(0, 30), max_size=12))
def test_no_stretch_of_time_exceeds_the_limit_and_no_namespace_falls_behind(limit, pauses):
    throttle, clock = filled(limit, a=60, b=60, c=60)
    times, turns = [], Counter(a=0, b=0, c=0)
    for pause in pauses:
        clock.now += pause
        batch = served(throttle)
        times += [clock.now] * len(batch)
        turns.update(batch)
        assert max(turns.values()) - min(turns.values()) <= 1
    for first, start in enumerate(times):
        for last in range(first, len(times)):
            assert last - first + 1 <= limit + (times[last] - start) * limit / 60 + 1e-6
