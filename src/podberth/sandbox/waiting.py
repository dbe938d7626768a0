"""Waiting for a state of the cluster, or for a server."""

import time
from collections.abc import Callable
from typing import TypeVar

import urllib3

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


def http_get(url: str) -> tuple[int, str]:
    """The status and the text. The status is 0 if there is no answer."""
    try:
        with urllib3.PoolManager(retries=False, timeout=10) as http:
            response = http.request("GET", url)
    except urllib3.exceptions.HTTPError as error:
        return 0, str(error)
    return response.status, response.data.decode()
