"""Writing steering labels to nodes. Each write names one key, so it can neither clash with nor undo another's."""

import asyncio
from collections.abc import Callable, Iterable

from podberth.kube import resources
from podberth.kube.client import MERGE_PATCH, METADATA_ONLY, Client
from podberth.kube.errors import ApiError
from podberth.model import names
from podberth.operator.runtime import metrics

_CONCURRENT_WRITES = 8


async def write_labels(
    client: Client, key: str, nodes: Iterable[str], *, present: bool, go_on: Callable[[], bool] = lambda: True
) -> None:
    """Try every node, then raise the first failure. `go_on` is asked before each write."""
    remaining = iter(nodes)
    patch = {"metadata": {"labels": {key: names.STEER_VALUE if present else None}}}
    failures: list[ApiError] = []

    async def write() -> None:
        for node in remaining:
            if not go_on():
                return
            try:
                await client.request(
                    "PATCH", resources.NODES.path("", node), body=patch, content_type=MERGE_PATCH, accept=METADATA_ONLY
                )
                metrics.NODE_WRITES.labels("add" if present else "remove").inc()
            except ApiError as error:
                if error.status == 429:
                    raise
                if error.status != 404:
                    failures.append(error)

    results = await asyncio.gather(*(write() for _ in range(_CONCURRENT_WRITES)), return_exceptions=True)
    for failure in (*results, *failures):
        if failure:
            raise failure
