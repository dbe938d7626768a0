"""Assertions about a cluster that is still moving."""

import inspect
import pprint
import time

from podberth.kube.errors import ApiError

_ANY_TRUE_VALUE = object()
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 0.2


def eventually(probe, *, equals=_ANY_TRUE_VALUE, seconds=30, message=""):
    """Return the probe's value once it is true, or equal to `equals`.

    A failed assertion, a missing key or index, and a 404 mean "not yet". A probe that only asserts must return True.
    """
    __tracebackhide__ = True
    started = time.monotonic()
    while True:
        holds, value = _look(probe, equals)
        if holds:
            return value
        if (elapsed := time.monotonic() - started) > seconds:
            _fail(f"not so after {seconds:g} s", probe, equals, value, message)
        _pause(elapsed)


def consistently(probe, *, equals=_ANY_TRUE_VALUE, seconds=1.5, message=""):
    """Fail as soon as the probe's value is not true, or not equal to `equals`."""
    __tracebackhide__ = True
    started = time.monotonic()
    while True:
        elapsed = time.monotonic() - started
        holds, value = _look(probe, equals)
        if not holds:
            _fail(f"no longer so after {elapsed:.1f} s", probe, equals, value, message)
        if elapsed > seconds:
            return value
        _pause(elapsed)


def _pause(elapsed):
    """Longer as the wait goes on, since each look takes CPU from what is waited for."""
    time.sleep(min(_SHORTEST_PAUSE + elapsed / 10, _LONGEST_PAUSE))


def _look(probe, equals):
    try:
        value = probe()
    except (AssertionError, LookupError, ApiError) as error:
        if isinstance(error, ApiError) and error.status != 404:
            raise
        return False, error
    return (bool(value) if equals is _ANY_TRUE_VALUE else value == equals), value


def _fail(verdict, probe, equals, value, message):
    __tracebackhide__ = True
    expected = "a true value" if equals is _ANY_TRUE_VALUE else pprint.pformat(equals)
    text = f"{verdict}: {message or _source(probe)}\nexpected: {expected}\nlast saw: {pprint.pformat(value)[:3000]}"
    raise AssertionError(text) from (value if isinstance(value, Exception) else None)


def _source(probe):
    try:
        return inspect.getsource(probe).strip()
    except (OSError, TypeError):
        return repr(probe)
