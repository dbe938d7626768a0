"""What nodes and pods use, as the metrics API has told of late. The operator feeds it; the commands have none."""

from collections.abc import Iterator, Mapping
from itertools import islice, takewhile
from operator import le
from typing import NamedTuple

from podberth.model.objects import Node, Pod
from podberth.scheduling.node_index import NodeIndex, NodeSet

RESOURCES = ("cpu", "memory")
Amounts = tuple[float, ...]
"""One for each of `RESOURCES`, in the scheduler's units."""

NOT_READ = "the metrics API has not been read"

_FEWEST_SAMPLES = 3
_LAG_SECONDS = 60.0  # A sample may describe a time this long before it is read.
_POD_WEIGHT = 0.3  # Of a pod's newest sample.
_MOST_TARGETS = 100


class _Sample(NamedTuple):
    at: float
    amounts: Amounts


def added(amounts: Amounts, others: Amounts, factor: float = 1) -> Amounts:
    return tuple(amount + factor * other for amount, other in zip(amounts, others, strict=True))


def requests_of(pod: Pod) -> Amounts:
    return tuple(pod.shared.requests.get(name, 0) for name in RESOURCES)


def percentages_of(node: Node, amounts: Amounts) -> Amounts:
    return tuple(100 * each / (node.allocatable.get(name) or 1) for name, each in zip(RESOURCES, amounts, strict=True))


class Usage:
    """Owns each node's samples, and the pods that have come and gone since. Samples lag, and must not hide a move."""

    def __init__(self) -> None:
        self.problem = NOT_READ
        self._now = 0.0
        self._samples: dict[str, list[_Sample]] = {}
        self._stamps: dict[str, str] = {}
        self._arrivals: dict[str, list[_Sample]] = {}
        self._departures: dict[str, list[_Sample]] = {}
        self._of_pods: dict[str, Amounts] = {}  # By uid, for the pods of hot nodes.
        self._of_replicas: dict[str, Amounts] = {}  # By the uid of their controller: the most that one uses.
        self._ranked: list[tuple[Amounts, str]] | None = None

    def record_nodes(self, now: float, read: Mapping[str, tuple[str, Amounts]], keep_seconds: float) -> None:
        """`read` has each node's timestamp and usage. A sample that the API merely repeats does not count again."""
        self.problem, self._now, self._ranked = "", now, None
        oldest = now - 2 * keep_seconds
        self._samples = {name: [s for s in self._samples.get(name, ()) if s.at > oldest] for name in read}
        for name, (stamp, amounts) in read.items():
            if stamp != self._stamps.get(name):
                self._samples[name].append(_Sample(now, amounts))
        self._stamps = {name: stamp for name, (stamp, _) in read.items()}
        for changes in (self._arrivals, self._departures):
            for name in [name for name, each in changes.items() if each[-1].at < oldest - _LAG_SECONDS]:
                del changes[name]
            for each in changes.values():
                each[:] = [change for change in each if change.at >= oldest - _LAG_SECONDS]

    def record_pods(self, read: Mapping[Pod, Amounts]) -> None:
        earlier, self._of_pods, self._of_replicas = self._of_pods, {}, {}
        for pod, amounts in read.items():
            before = earlier.get(pod.uid, amounts)
            self._of_pods[pod.uid] = smoothed = added(before, added(amounts, before, -1), _POD_WEIGHT)
            if controller := pod.shared.controller:
                self._of_replicas[controller.uid] = tuple(
                    map(max, smoothed, self._of_replicas.get(controller.uid, smoothed))
                )

    def fail(self, problem: str) -> None:
        self.problem, self._samples, self._stamps, self._ranked = problem, {}, {}, None
        self._arrivals, self._departures = {}, {}

    def note_arrival(self, pod: Pod, now: float) -> None:
        self._arrivals.setdefault(pod.node, []).append(_Sample(now, self.of_pod(pod)))

    def note_departure(self, pod: Pod, now: float) -> None:
        self._departures.setdefault(pod.node, []).append(_Sample(now, self.of_pod(pod)))

    def knows(self, pod: Pod) -> bool:
        return pod.uid in self._of_pods

    def of_pod(self, pod: Pod) -> Amounts:
        """Failing its own, that of its replicas, and failing that its requests."""
        controller = pod.shared.controller
        return (
            self._of_pods.get(pod.uid)
            or self._of_replicas.get(controller.uid if controller else "")
            or requests_of(pod)
        )

    def latest(self, node: str) -> Amounts | None:
        return samples[-1].amounts if (samples := self._samples.get(node)) else None

    def at_least(self, node: str, window: float) -> Amounts | None:
        """What it uses now, and has used for three quarters of the window, without the pods that have gone."""
        lag, series = min(_LAG_SECONDS, window), []
        for at, amounts in self._within(node, window):
            for gone in self._departures.get(node, ()):
                amounts = added(amounts, gone.amounts, -1) if at < gone.at + lag else amounts
            series.append(amounts)
        return tuple(min(each[-1], sorted(each)[len(each) // 4]) for each in zip(*series, strict=True)) or None

    def at_most(self, node: str, window: float) -> Amounts | None:
        """What it uses now or for a quarter of the window, and on top what its newest pods may not use yet."""
        series = zip(*(sample.amounts for sample in self._within(node, window)), strict=True)
        most = tuple(max(each[-1], sorted(each)[-1 - len(each) // 4]) for each in series)
        for new in self._arrivals.get(node, ()) if most else ():
            most = added(most, new.amounts) if new.at > self._now - window else most
        return most or None

    def coolest(self, nodes: NodeIndex, among: NodeSet, percentages: Amounts) -> Iterator[str]:
        """Some of these nodes whose last samples are within these shares of what they have, the coolest first."""
        if self._ranked is None:
            known = (
                (percentages_of(node, used), name)
                for name, node in nodes.by_name.items()
                if (used := self.latest(name))
            )
            self._ranked = sorted(known, key=lambda each: max(each[0]))
        within = takewhile(lambda each: max(each[0]) <= max(percentages), self._ranked)
        cool = (name for shares, name in within if nodes.bit(name) & among and all(map(le, shares, percentages)))
        return islice(cool, _MOST_TARGETS)

    def _within(self, node: str, window: float) -> list[_Sample]:
        """None unless they cover the window."""
        samples = self._samples.get(node, [])
        recent = [sample for sample in samples if sample.at >= self._now - window]
        if not recent or len(samples) < _FEWEST_SAMPLES or samples[0].at > self._now - window:
            return []
        return samples[-max(len(recent), _FEWEST_SAMPLES) :]
