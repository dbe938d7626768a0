"""Gated pods that wait for each other in a circle. One of them goes first, so that none has to sit out its `wait`."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from podberth.decisions.limits import within_limits
from podberth.decisions.matching import match_policies
from podberth.decisions.place.ties import (
    YIELDED,
    Dependencies,
    Placing,
    Wait,
    find_dependencies,
    placing_of,
    release_order,
)
from podberth.model.messages import Note, Rule
from podberth.model.objects import Pod
from podberth.scheduling.affinity import affinity_allows
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.pod_terms import all_pick

_MAX_PODS = 16  # The search gives up after this many pods. A longer circle ends when `wait` is over.

_Rank = tuple[int, tuple[bool, float, str]]
_NEVER_GIVEN_UP: _Rank = (2, (False, 0.0, ""))


class _Edge(NamedTuple):
    awaited: Pod
    must_be_bound: bool  # Otherwise it is enough that the awaited pod is released.
    rank: _Rank  # The lowest edge of a circle is given up.


def dependencies_without_circles(pod: Pod, placing: Placing, cluster: Cluster) -> Dependencies:
    """The dependencies of a gated pod, less the waits that it gives up in order to break a circle."""
    graph, skipped, notes = _WaitGraph(cluster), set[tuple[Rule, str]](), []
    needs = find_dependencies(pod, placing, cluster)
    for _ in range(_MAX_PODS):
        circular = (pair for pair in _edges(pod, needs) if graph.is_lowest_in_a_circle(pod, pair[1]))
        if not (found := next(circular, None)):
            break
        wait, edge = found
        skipped.add((wait.rule, edge.awaited.name))
        message = f"does not wait for {edge.awaited} (policy {wait.policy}), which is in turn waiting for it"
        notes.append(Note(wait.rule, YIELDED, message))
        needs = find_dependencies(pod, placing, cluster, skipped)
    needs.notes += notes
    return needs


def _edges(pod: Pod, needs: Dependencies) -> list[tuple[Wait, _Edge]]:
    """The order among a claim's users is podberth's own idea, so it ranks below what a policy asks for."""
    order = release_order(pod)
    return [
        (wait, _Edge(wait.other, wait.rule != Rule.POLICY, (wait.rule != Rule.VOLUME_IN_USE, order)))
        for wait in needs.waits
        if wait.other
    ][:_MAX_PODS]


class _WaitGraph:
    """Who waits for whom. It is worked out only as far as it is asked about."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._known: dict[tuple[str, bool], list[_Edge]] = {}

    def is_lowest_in_a_circle(self, pod: Pod, first: _Edge) -> bool:
        """Every pod of a circle asks this for itself, and only one gets the answer yes."""
        reached, seen = [first], set()
        for edge in reached:
            if edge.awaited.name == pod.name:
                return True
            key = (edge.awaited.name, edge.must_be_bound)
            if key not in self._known and len(self._known) < _MAX_PODS:
                self._known[key] = list(self._edges_after(edge))
            if key not in seen:
                seen.add(key)
                reached += (following for following in self._known.get(key, ()) if following.rank > first.rank)
        return False

    def _edges_after(self, edge: _Edge) -> Iterator[_Edge]:
        pod, cluster = edge.awaited, self._cluster
        if pod.node or pod.terminating:
            return
        if pod.gated:
            yield from islice(self._possible_edges(pod), _MAX_PODS)
        # The scheduler waits too: it does not bind a pod before the one that its affinity asks for.
        terms = pod.shared.placement.affinity_terms
        if edge.must_be_bound and terms and not affinity_allows(pod, terms, cluster, pod):
            unbound = (other for other in cluster.pods.unsettled(pod.namespace) if not other.node and other is not pod)
            wanted = (other for other in unbound if all_pick(terms, pod.namespace, other, cluster.namespaces))
            yield from (_Edge(other, True, _NEVER_GIVEN_UP) for other in islice(wanted, _MAX_PODS))

    def _possible_edges(self, pod: Pod) -> Iterator[_Edge]:
        """Its present waits, and those that it would come to if it gave them up."""
        placing = placing_of(within_limits(match_policies(pod, self._cluster).placing)[0])
        skipped: set[tuple[Rule, str]] = set()
        while edges := _edges(pod, find_dependencies(pod, placing, self._cluster, skipped)):
            yield from (edge for _, edge in edges)
            skipped.update((wait.rule, edge.awaited.name) for wait, edge in edges)
