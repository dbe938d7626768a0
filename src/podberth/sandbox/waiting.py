"""Waiting for a state of the cluster."""

import time
from collections.abc import Callable
from typing import TypeVar

from podberth.sandbox.errors import SandboxError

T = TypeVar("T")


def wait_for(probe: Callable[[], T | None], what: str | Callable[[], str], seconds: float = 60) -> T:
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise SandboxError(f"gave up after {seconds:g} s of waiting for {what() if callable(what) else what}")
        time.sleep(0.05)
    return value
