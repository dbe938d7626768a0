"""The PodMoves, which every replica watches: any may admit a replacement, and any may have to lead."""

from collections.abc import Iterable

import msgspec

from podberth.kube import resources
from podberth.kube.client import Client
from podberth.model.moves import Method, Phase, PodMove, decode_pod_move
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm
from podberth.model.wire import seconds
from podberth.operator.runtime.cache import Cache, observed_informer


class PodMoves:
    """An informer's store. It owns the records as the cluster has them, and announces each change."""

    def __init__(self, client: Client, cache: Cache) -> None:
        self.stored: dict[tuple[str, str], PodMove] = {}
        self._cache = cache
        self._open: dict[str, dict[str, PodMove]] = {}
        self.informer = observed_informer(client, resources.POD_MOVES, self, on_readable=self._announce_access)

    def direction_for(self, pod: Pod) -> NodeTerm | None:
        """A move's end is recorded a moment late, so of two for one controller the later counts."""
        awaiting = [move.spec for move in self._open.get(pod.namespace, {}).values() if _awaits_replacement(move)]
        own = [spec for spec in awaiting if spec.controller and spec.controller == pod.shared.controller]
        return max(own, key=lambda spec: seconds(spec.started_at)).direction if own else None

    def put(self, raw: msgspec.Raw) -> tuple[str, str]:
        new = decode_pod_move(raw)
        old, self.stored[new.key] = self._take_out(new.key), new
        if new.is_open:
            self._open.setdefault(new.namespace, {})[new.name] = new
        self._cache.announce(PodMove, old, new)
        return new.key

    def remove(self, namespace: str, name: str) -> None:
        if old := self._take_out((namespace, name)):
            self._cache.announce(PodMove, old, None)

    def keys(self) -> Iterable[tuple[str, str]]:
        return list(self.stored)

    def _take_out(self, key: tuple[str, str]) -> PodMove | None:
        if self._open.get(key[0], {}).pop(key[1], None) and not self._open[key[0]]:
            del self._open[key[0]]
        return self.stored.pop(key, None)

    def _announce_access(self, _readable: bool) -> None:
        self._cache.announce(PodMove, None, None)


def _awaits_replacement(move: PodMove) -> bool:
    if move.spec.method == Method.EVICT:
        return not move.status.to
    return move.status.phase == Phase.SURGING and not move.status.undoing
