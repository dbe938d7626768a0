"""The PodMoves, which every replica watches: any may admit a replacement, and any may have to lead."""

from collections.abc import Iterable

import msgspec

from podberth.kube import resources
from podberth.kube.client import METADATA_ONLY, Client, Json
from podberth.model.moves import Method, Phase, PodMove, decode_pod_move
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm
from podberth.model.wire import seconds
from podberth.operator.runtime.cache import Cache, observed_informer


class PodMoves:
    """An informer's store. It fills the index with the records as the cluster has them, and announces each change."""

    def __init__(self, client: Client, cache: Cache) -> None:
        self._cache, self._index = cache, cache.cluster.moves
        self.stored = self._index.by_key
        self.informer = observed_informer(client, resources.POD_MOVES, self, on_readable=self._announce_access)

    def direction_for(self, pod: Pod) -> NodeTerm | None:
        """A move's end is recorded a moment late, so of two for one controller the later counts.

        Held evictions run side by side, and while one of their pods counts twice every new replica needs its direction.
        """
        awaiting = [move.spec for move in self._index.open(pod.namespace) if _awaits_replacement(move)]
        own = [spec for spec in awaiting if spec.controller and spec.controller == pod.shared.controller]
        own = [spec for spec in own if spec.direction or not spec.eviction]
        return max(own, key=lambda spec: seconds(spec.started_at)).direction if own else None

    def put(self, raw: msgspec.Raw) -> tuple[str, str]:
        new = decode_pod_move(raw)
        self._cache.announce(PodMove, self._index.put(new), new)
        return new.key

    def remove(self, namespace: str, name: str) -> None:
        if old := self._index.remove(namespace, name):
            self._cache.announce(PodMove, old, None)

    def keys(self) -> Iterable[tuple[str, str]]:
        return list(self.stored)

    def _announce_access(self, _readable: bool) -> None:
        self._cache.announce(PodMove, None, None)


async def create_record(client: Client, record: PodMove) -> None:
    kind = resources.POD_MOVES
    body = {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": record.name}}
    content = {"spec": record.spec, "status": record.status}
    await client.create(kind, record.namespace, {**body, **content}, accept=METADATA_ONLY)


async def save_record(client: Client, record: PodMove, *, if_unchanged: bool = False) -> None:
    """A spec changes only if someone asked for the move: when that begins, or when an eviction joins a surge."""
    parts: Json = {"status": record.status} | ({"spec": record.spec} if record.is_requested else {})
    if if_unchanged:
        parts["metadata/resourceVersion"] = record.version
    patch = [{"op": "add", "path": f"/{name}", "value": value} for name, value in parts.items()]
    await client.patch(resources.POD_MOVES, record.namespace, record.name, patch)


async def save_status(client: Client, record: PodMove) -> None:
    """For anyone but the operator, since only its account may change a spec."""
    patch = [{"op": "add", "path": "/status", "value": record.status}]
    await client.patch(resources.POD_MOVES, record.namespace, record.name, patch)


def _awaits_replacement(move: PodMove) -> bool:
    if move.spec.method == Method.EVICT and not move.is_pending:
        return not move.status.to
    return move.status.phase == Phase.SURGING and not move.status.undoing
