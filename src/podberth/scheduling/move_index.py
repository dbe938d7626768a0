"""The PodMoves as the cluster has them."""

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
        if new.spec.eviction:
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

    def last_request(self, pod: Pod) -> PodMove | None:
        """The record of the latest eviction of this pod that was held, open or not."""
        if not (records := self._requested.get(pod.uid)):
            return None
        own = (record for record in records.values() if record.namespace == pod.namespace)
        return max(own, key=_recency, default=None)

    def open_request(self, pod: Pod) -> PodMove | None:
        record = self.last_request(pod)
        return record if record and record.is_open else None


def _recency(record: PodMove) -> tuple[bool, bool, float]:
    """A move that is under way outranks a request that is about to join it."""
    return record.is_open, not record.is_pending, record.requested_at
