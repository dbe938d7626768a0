"""Metrics with a `namespace` label: a bounded number of series, and no counter that begins above zero."""

from collections import Counter as Tally
from collections.abc import Callable, Collection, Iterable, Sequence

from prometheus_client import Counter, Gauge, Metric

OTHER = "_other"  # No namespace can have this name.
MOST_NAMESPACES = 500  # Admission waits while a scrape is answered.


class NamespaceLabel:
    """Owns the choice of the namespaces that have series of their own. Each keeps them for as long as it exists."""

    def __init__(self, most: int = MOST_NAMESPACES) -> None:
        self.existing: Collection[str] = ()
        """A live view of the cluster's namespaces."""
        self._most = most
        self._named: set[str] = set()

    def of(self, namespace: str) -> str:
        if len(self._named) < self._most and namespace in self.existing:
            self._named.add(namespace)
        return namespace if namespace in self._named else OTHER

    def values(self) -> set[str]:
        self._named = {namespace for namespace in self._named if namespace in self.existing}
        return {OTHER, *map(self.of, self.existing)}


class NamespacedCounter(Counter):
    """Its first label is the namespace. Prometheus sees no increase in a series that begins above zero."""

    def start_at_zero(self, label: NamespaceLabel, other_labels: Iterable[Sequence[str]] = ((),)) -> None:
        self._label, self._other_labels = label, list(other_labels)
        self._namespaces: set[str] = set()

    def add(self, namespace: str, *others: str) -> None:
        self._namespaces.add(value := self._label.of(namespace))
        self.labels(value, *others).inc()

    def collect(self) -> Iterable[Metric]:
        before, self._namespaces = self._namespaces, self._label.values()
        for others in self._other_labels:
            for namespace in self._namespaces:
                self.labels(namespace, *others)
            for namespace in before - self._namespaces:
                self.labels(namespace, *others)  # Older versions of the library remove only what exists.
                self.remove(namespace, *others)
        return super().collect()


class NamespacedGauge(Gauge):
    """Its first label is the namespace. It counts at each scrape, and has series only where there is something."""

    _read: Callable[[], Iterable[tuple[str, ...]]] | None = None

    def count(self, label: NamespaceLabel, read: Callable[[], Iterable[tuple[str, ...]]]) -> None:
        """`read` gives the labels of each thing that counts."""
        self._read = lambda: ((label.of(namespace), *others) for namespace, *others in read())

    def collect(self) -> Iterable[Metric]:
        self.clear()
        if len(self._labelnames) == 1:
            self.labels(OTHER)  # A sum over no series would be absent, and not zero.
        for labels, count in Tally(self._read() if self._read else ()).items():
            self.labels(*labels).set(count)
        return super().collect()
