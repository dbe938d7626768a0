"""One of podberth's own objects: watched by every replica, and written by the leader."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from podberth.kube.client import Client, Json
from podberth.kube.informer import JsonStore
from podberth.kube.resources import Resource
from podberth.model import names
from podberth.operator.runtime.cache import observed_informer

_CATCH_UP_SECONDS = 1.0


class Notifier:
    """Owns the listeners that hear of each change."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[], None]] = []

    @contextmanager
    def notifying(self, listener: Callable[[], None]) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def notify(self) -> None:
        for listener in self._listeners:
            listener()


class WatchedObject(Notifier):
    """Owns the watch on one object, and its latest state."""

    def __init__(self, client: Client, resource: Resource, namespace: str, name: str) -> None:
        super().__init__()
        self._resource, self._key = resource, (namespace, name)
        self._store = JsonStore(self.notify)
        self.informer = observed_informer(client, resource, self._store, namespace=namespace, name=name)

    @property
    def current(self) -> Json:
        """Empty if it does not exist."""
        return self._store.objects.get(self._key, {})

    async def write(self, client: Client, fields: Json) -> None:
        """Set these top-level fields, and leave the rest, which a chart may have declared, alone."""
        namespace, name = self._key
        if self.current:
            written = await client.replace(self._resource, self.current | fields)
        else:
            metadata = {"name": name, "labels": {names.APP_LABEL: names.APP_NAME}}
            body = {"metadata": metadata | ({"namespace": namespace} if namespace else {}), **fields}
            written = await client.apply(self._resource, body)
        # Wait for the watch to show the write, or the next reconcile would repeat it.
        version, changed = written["metadata"]["resourceVersion"], asyncio.Event()
        with self.notifying(changed.set), suppress(TimeoutError):
            async with asyncio.timeout(_CATCH_UP_SECONDS):
                if self.current.get("metadata", {}).get("resourceVersion") != version:
                    await changed.wait()
