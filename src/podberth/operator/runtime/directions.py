"""The directions of the surges under way. Any replica may admit a replacement, so each watches the PodMoves."""

from collections.abc import Iterable

import msgspec

from podberth.kube import resources
from podberth.kube.client import Client
from podberth.model.moves import Phase, PodMove, decode_pod_move
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm
from podberth.model.wire import seconds
from podberth.operator.runtime.cache import Cache, observed_informer


class Directions:
    """An informer's store that keeps only the moves which are surging."""

    def __init__(self, client: Client, cache: Cache) -> None:
        self._cache = cache
        self._surging: dict[str, dict[str, PodMove]] = {}
        self.informer = observed_informer(client, resources.POD_MOVES, self, on_readable=lambda _: None)

    def for_pod(self, pod: Pod) -> NodeTerm | None:
        """A move's end is recorded a moment late, so of two for one controller the later counts."""
        controller = pod.shared.controller
        moves = [
            move.spec
            for move in self._surging.get(pod.namespace, {}).values()
            if controller and move.spec.controller and move.spec.controller.uid == controller.uid
        ]
        return max(moves, key=lambda spec: seconds(spec.started_at)).direction if moves else None

    def has(self, move: PodMove) -> bool:
        return move.name in self._surging.get(move.namespace, ())

    def put(self, raw: msgspec.Raw) -> tuple[str, str]:
        move = decode_pod_move(raw)
        if move.status.phase == Phase.SURGING and not move.status.undoing:
            self._surging.setdefault(move.namespace, {})[move.name] = move
            self._cache.announce(PodMove, None, move)
        else:
            self.remove(move.namespace, move.name)
        return move.namespace, move.name

    def remove(self, namespace: str, name: str) -> None:
        if self._surging.get(namespace, {}).pop(name, None) and not self._surging[namespace]:
            del self._surging[namespace]

    def keys(self) -> Iterable[tuple[str, str]]:
        return [(namespace, name) for namespace, moves in self._surging.items() for name in moves]
