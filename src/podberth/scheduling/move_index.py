"""The PodMoves as the cluster has them."""

from collections.abc import Iterator

from podberth.model.moves import PodMove
from podberth.model.objects import Pod


class MoveIndex:
    """Owns the records, and finds the open ones by namespace and the requested ones by pod."""

    def __init__(self) -> None:
        self.by_key: dict[tuple[str, str], PodMove] = {}
        self._open: dict[str, dict[str, PodMove]] = {}
        self._requested: dict[str, dict[tuple[str, str], PodMove]] = {}  # By the uid of the pod.

    def put(self, new: PodMove) -> PodMove | None:
        old, self.by_key[new.key] = self.remove(*new.key), new
        if new.is_open:
            self._open.setdefault(new.namespace, {})[new.name] = new
        if new.is_requested:
            self._requested.setdefault(new.spec.pod_uid, {})[new.key] = new
        return old

    def remove(self, namespace: str, name: str) -> PodMove | None:
        if not (old := self.by_key.pop((namespace, name), None)):
            return None
        if self._open.get(namespace, {}).pop(name, None) and not self._open[namespace]:
            del self._open[namespace]
        if self._requested.get(uid := old.spec.pod_uid, {}).pop(old.key, None) and not self._requested[uid]:
            del self._requested[uid]
        return old

    def open(self, namespace: str) -> list[PodMove]:
        return list(self._open.get(namespace, {}).values())

    def count_held(self) -> int:
        """How many pods have an eviction that is held."""
        by_pod = (records.values() for records in self._requested.values())
        return sum(any(record.holds_eviction for record in records) for records in by_pod)

    def open_requests(self) -> Iterator[PodMove]:
        """Those that people have made, in every namespace."""
        return (record for records in self._open.values() for record in records.values() if record.spec.request)

    def last_eviction(self, pod: Pod) -> PodMove | None:
        """The record of the latest eviction of this pod that was held, open or not."""
        return max((record for record in self._of(pod) if record.spec.eviction), key=_recency, default=None)

    def open_eviction(self, pod: Pod) -> PodMove | None:
        record = self.last_eviction(pod)
        return record if record and record.is_open else None

    def open_request(self, pod: Pod) -> PodMove | None:
        """What someone waits for: an eviction, and else the oldest request."""
        if pod.uid not in self._requested:
            return None
        requests = (record for record in self._of(pod) if record.is_open)
        return self.open_eviction(pod) or min(requests, key=_turn, default=None)

    def _of(self, pod: Pod) -> Iterator[PodMove]:
        records = self._requested.get(pod.uid, {}).values()
        return (record for record in records if (record.namespace, record.spec.pod) == (pod.namespace, pod.name))


def _recency(record: PodMove) -> tuple[bool, bool, float]:
    """A move that is under way outranks an eviction that is about to join it."""
    return record.is_open, not record.is_pending, record.requested_at


def _turn(record: PodMove) -> tuple[bool, float, str]:
    return record.is_pending, record.created, record.name
