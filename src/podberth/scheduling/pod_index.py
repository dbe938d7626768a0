"""The pods, indexed by what the rules ask about: node, labels, claims, host ports and their own terms."""

from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVar

from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector, PodTerm
from podberth.model.workloads import is_handed_over
from podberth.scheduling.domain_counts import DomainCounts
from podberth.scheduling.node_index import NodeIndex, NodeSet
from podberth.scheduling.pod_terms import NamespaceLabels, all_pick, picks, reaches, scopes
from podberth.scheduling.selectors import SelectorIndex, anchors, selects

K = TypeVar("K")

_MAX_STANDING_QUERIES = 1024
_MAX_COUNTS_PER_QUERY = 8
_MOST_SORTED_AGAIN = 16
_NAME = attrgetter("name")


class Query(NamedTuple):
    """The pods on nodes that all of these terms pick, for a pod in the namespace `home`."""

    terms: tuple[PodTerm, ...]
    home: str
    not_controlled_by: frozenset[str] = frozenset()
    controlled_by: str | None = None
    with_handed_over: bool = True


class Presence:
    """Where the pods of a Query are. The index keeps it current while it is in use; do not hold on to one."""

    __slots__ = ("by_node", "counts", "nodes", "ranked")

    def __init__(self) -> None:
        self.by_node: dict[str, list[Pod]] = {}
        self.nodes: NodeSet = 0
        self.counts: dict[tuple[int, str, NodeSet], DomainCounts] = {}  # By node revision, key and counting nodes.
        self.ranked: dict[tuple[int, NodeSet], list[Pod]] = {}  # By node revision and domain.

    def add(self, pod: Pod, bit: NodeSet) -> None:
        self.by_node.setdefault(pod.node, []).append(pod)
        self.nodes |= bit

    def remove(self, pod: Pod, bit: NodeSet) -> None:
        if _take_out(self.by_node, pod.node, pod):
            self.nodes &= ~bit


class HeldTerm(NamedTuple):
    """A required term of some pods on nodes."""

    term: PodTerm
    home: str
    anti: bool


class _NamespacePods:
    __slots__ = ("by_claim", "by_controller", "by_label", "by_name", "unsettled")

    def __init__(self) -> None:
        self.by_name: dict[str, Pod] = {}
        self.by_claim: dict[str, list[Pod]] = {}
        self.unsettled: dict[Pod, None] = {}
        # Only for keys that a selector has asked about: most labels are never selected on.
        self.by_label: dict[str, dict[str, dict[Pod, None]]] = {}
        self.by_controller: dict[str, dict[Pod, None]] | None = None  # Built when it is first asked for.

    def file_under_controller(self, pod: Pod) -> None:
        if self.by_controller is not None and pod.shared.controller:
            self.by_controller.setdefault(pod.shared.controller.uid, {})[pod] = None

    def with_label(self, key: str) -> dict[str, dict[Pod, None]]:
        if key not in self.by_label:
            by_value = self.by_label[key] = {}
            for pod in self.by_name.values():
                if key in pod.labels:
                    by_value.setdefault(pod.labels[key], {})[pod] = None
        return self.by_label[key]


_NO_PODS = _NamespacePods()


class PodIndex:
    """Owns the pods, filed by namespace and node, and the standing queries that each pod event updates."""

    def __init__(self, nodes: NodeIndex, namespace_labels: NamespaceLabels) -> None:
        self.count = 0
        self.placeholders: dict[Pod, None] = {}  # The bound pods of negative priority.
        self._nodes, self._namespace_labels = nodes, namespace_labels
        self._namespaces: dict[str, _NamespacePods] = {}
        self._on_node: dict[str, list[Pod]] = {}
        self._by_port: dict[tuple[str, int], list[Pod]] = {}
        self._term_holders: dict[HeldTerm, list[Pod]] = {}  # In name order.
        self._holder_presences: dict[HeldTerm, Presence] = {}
        self._terms: SelectorIndex[HeldTerm] = SelectorIndex()
        self._presences: OrderedDict[Query, Presence] = OrderedDict()
        self._queries: SelectorIndex[Query] = SelectorIndex()

    def __iter__(self) -> Iterator[Pod]:
        return chain.from_iterable(pods.by_name.values() for pods in self._namespaces.values())

    def namespaces(self) -> list[str]:
        return list(self._namespaces)

    def get(self, namespace: str, name: str) -> Pod | None:
        return self._namespaces.get(namespace, _NO_PODS).by_name.get(name)

    def in_namespace(self, namespace: str) -> Collection[Pod]:
        return self._namespaces.get(namespace, _NO_PODS).by_name.values()

    def on_node(self, node: str) -> Collection[Pod]:
        """Without finished pods, like every look-up that concerns a node."""
        return self._on_node.get(node, ())

    def unsettled(self, namespace: str) -> Collection[Pod]:
        """The pods that are not finished, and either not Ready or terminating."""
        return self._namespaces.get(namespace, _NO_PODS).unsettled

    def controlled_by(self, namespace: str, controller_uid: str) -> Collection[Pod]:
        """Bound or not, but not finished."""
        pods = self._namespaces.get(namespace)
        if pods is None:
            return ()
        if pods.by_controller is None:
            pods.by_controller = {}
            for pod in pods.by_name.values():
                if not pod.finished:
                    pods.file_under_controller(pod)
        return pods.by_controller.get(controller_uid, ())

    def using_claim(self, namespace: str, claim: str) -> Collection[Pod]:
        """Bound or not, but not finished."""
        return self._namespaces.get(namespace, _NO_PODS).by_claim.get(claim, ())

    def using_port(self, protocol: str, port: int) -> Collection[Pod]:
        return self._by_port.get((protocol, port), ())

    def select(self, namespace: str, selector: LabelSelector | None) -> list[Pod]:
        pods = self._namespaces.get(namespace)
        if pods is None or selector is None:
            return []
        narrowest: list[Collection[Pod]] = [pods.by_name.values()]
        for key, values in anchors(selector):
            by_value = pods.with_label(key)
            groups: list[Collection[Pod]] = [by_value.get(value, ()) for value in values]
            if sum(map(len, groups)) < sum(map(len, narrowest)):
                narrowest = groups
        # Replicas share their labels, so one verdict serves a run of them.
        selected, labels, verdict = [], None, False
        for pod in chain.from_iterable(narrowest):
            if pod.labels is not labels:
                labels, verdict = pod.labels, selects(selector, pod.labels)
            if verdict:
                selected.append(pod)
        return selected

    @property
    def has_terms(self) -> bool:
        return bool(self._term_holders)

    def terms_picking(self, pod: Pod) -> Iterator[tuple[HeldTerm, Collection[Pod]]]:
        """The required terms of pods on nodes that pick this pod, each with the pods that have it, by name."""
        for held in self._terms.candidates(pod.namespace, pod.labels):
            if picks(held.term, held.home, pod, self._namespace_labels):
                yield held, self._term_holders[held]

    def presence_of_holders(self, held: HeldTerm) -> Presence:
        """Where the pods are that have this term."""
        if held not in self._holder_presences:
            presence = self._holder_presences[held] = Presence()
            for holder in self._term_holders[held]:
                presence.add(holder, self._nodes.bit(holder.node))
        return self._holder_presences[held]

    def selecting_namespaces(self) -> Iterator[Pod]:
        """The pods on nodes whose required terms depend on the labels of namespaces."""
        for held, holders in self._term_holders.items():
            if held.term.namespace_selector and not held.term.namespace_selector.is_empty:
                yield from holders

    def presence(self, query: Query) -> Presence:
        if presence := self._presences.get(query):
            self._presences.move_to_end(query)
            return presence
        if len(self._presences) >= _MAX_STANDING_QUERIES:
            self._queries.remove(self._presences.popitem(last=False)[0])
        first = query.terms[0]
        presence = self._presences[query] = Presence()
        self._queries.add(query, scopes(first, query.home), first.label_selector)
        simple = query == Query((first,), query.home)
        for namespace in self._reached(first, query.home):
            for pod in self.select(namespace, first.label_selector):
                if pod.node and not pod.finished and (simple or self._answers(query, pod)):
                    presence.by_node.setdefault(pod.node, []).append(pod)
        presence.nodes = self._nodes.set_of(presence.by_node)
        return presence

    def domain_counts(self, query: Query, key: str, counting: NodeSet) -> DomainCounts:
        """The query's pods that are not terminating. The index keeps the counts current, so change only a copy."""
        presence, wanted = self.presence(query), (self._nodes.revision, key, counting)
        if wanted not in presence.counts:
            if len(presence.counts) >= _MAX_COUNTS_PER_QUERY:
                presence.counts.clear()
            counts = presence.counts[wanted] = DomainCounts(self._nodes, key, counting)
            counts.add_all(pod.node for pods in presence.by_node.values() for pod in pods if not pod.terminating)
        return presence.counts[wanted]

    def by_seniority(self, query: Query, domain: NodeSet) -> Sequence[Pod]:
        """The query's pods on these nodes that are not terminating. A long list is kept current, not sorted again."""
        presence, wanted = self.presence(query), (self._nodes.revision, domain)
        if (ranked := presence.ranked.get(wanted)) is None:
            pods = (pod for node in self._nodes.names(presence.nodes & domain) for pod in presence.by_node[node])
            ranked = sorted((pod for pod in pods if not pod.terminating), key=seniority)
            if len(ranked) > _MOST_SORTED_AGAIN and domain.bit_count() > 1:
                presence.ranked = {key: kept for key, kept in presence.ranked.items() if key[0] == wanted[0]}
                presence.ranked[wanted] = ranked
        return ranked

    def put(self, pod: Pod) -> Pod | None:
        """Add or replace; returns what was replaced."""
        pods = self._namespaces.get(pod.namespace) or self._namespaces.setdefault(pod.namespace, _NamespacePods())
        old = pods.by_name.get(pod.name)
        if old:
            self._unlink(old, pods)
        else:
            self.count += 1
        pods.by_name[pod.name] = pod
        self._link(pod, pods)
        return old

    def remove(self, namespace: str, name: str) -> Pod | None:
        pods = self._namespaces.get(namespace, _NO_PODS)
        old = pods.by_name.pop(name, None)
        if old:
            self.count -= 1
            self._unlink(old, pods)
            if not pods.by_name:
                del self._namespaces[namespace]
        return old

    def node_came_or_went(self, name: str, bit: NodeSet) -> None:
        if name in self._on_node:
            for presence in chain(self._presences.values(), self._holder_presences.values()):
                if name in presence.by_node:
                    presence.nodes ^= bit

    def namespace_relabelled(self) -> None:
        for query in list(self._presences):
            if any(term.namespace_selector and not term.namespace_selector.is_empty for term in query.terms):
                del self._presences[query]
                self._queries.remove(query)

    def _reached(self, term: PodTerm, home: str) -> Iterable[str]:
        if term.namespace_selector is None:
            return dict.fromkeys(scopes(term, home))
        return [name for name in self._namespaces if reaches(term, home, name, self._namespace_labels)]

    def _answers(self, query: Query, pod: Pod) -> bool:
        controller = pod.shared.controller.uid if pod.shared.controller else None
        if controller in query.not_controlled_by or query.controlled_by not in (None, controller):
            return False
        if not query.with_handed_over and is_handed_over(pod):
            return False
        return all_pick(query.terms, query.home, pod, self._namespace_labels)

    def _presences_of(self, pod: Pod) -> Iterator[Presence]:
        for query in self._queries.candidates(pod.namespace, pod.labels):
            if self._answers(query, pod):
                yield self._presences[query]

    def _count(self, presence: Presence, pod: Pod, change: int) -> None:
        for wanted, counts in list(presence.counts.items()):
            if wanted[0] != self._nodes.revision:
                del presence.counts[wanted]
            elif not pod.terminating:
                counts.add(pod.node, change)
        for (revision, domain), ranked in presence.ranked.items():
            if revision == self._nodes.revision and domain & self._nodes.bit(pod.node) and not pod.terminating:
                if change > 0:
                    insort(ranked, pod, key=seniority)
                else:
                    del ranked[bisect_left(ranked, seniority(pod), key=seniority)]

    def _link(self, pod: Pod, pods: _NamespacePods) -> None:
        if pods.by_label:
            for key in pods.by_label.keys() & pod.labels.keys():
                pods.by_label[key].setdefault(pod.labels[key], {})[pod] = None
        if pod.finished:
            return
        pods.file_under_controller(pod)
        if pod.terminating or not pod.ready:
            pods.unsettled[pod] = None
        for claim in pod.claims:
            pods.by_claim.setdefault(claim, []).append(pod)
        if not pod.node:
            return
        self._on_node.setdefault(pod.node, []).append(pod)
        if pod.shared.priority < 0:
            self.placeholders[pod] = None
        for port in pod.shared.host_ports:
            self._by_port.setdefault((port.protocol, port.port), []).append(pod)
        if pod.shared.placement.affinity:
            for held in _held_terms(pod):
                holders = self._term_holders.setdefault(held, [])
                if not holders:
                    self._terms.add(held, scopes(held.term, held.home), held.term.label_selector)
                insort(holders, pod, key=_NAME)
                if presence := self._holder_presences.get(held):
                    presence.add(pod, self._nodes.bit(pod.node))
        if self._presences:
            for presence in self._presences_of(pod):
                presence.add(pod, self._nodes.bit(pod.node))
                self._count(presence, pod, 1)

    def _unlink(self, pod: Pod, pods: _NamespacePods) -> None:
        for key in pods.by_label.keys() & pod.labels.keys():
            by_value, value = pods.by_label[key], pod.labels[key]
            del by_value[value][pod]
            if not by_value[value]:
                del by_value[value]
        if pod.finished:
            return
        pods.unsettled.pop(pod, None)
        if pods.by_controller and (controller := pod.shared.controller):
            del pods.by_controller[controller.uid][pod]
            if not pods.by_controller[controller.uid]:
                del pods.by_controller[controller.uid]
        for claim in pod.claims:
            _take_out(pods.by_claim, claim, pod)
        if not pod.node:
            return
        _take_out(self._on_node, pod.node, pod)
        self.placeholders.pop(pod, None)
        for port in pod.shared.host_ports:
            _take_out(self._by_port, (port.protocol, port.port), pod)
        for held in _held_terms(pod):
            holders = self._term_holders[held]
            del holders[bisect_left(holders, pod.name, key=_NAME)]
            if not holders:
                del self._term_holders[held]
                self._terms.remove(held)
                self._holder_presences.pop(held, None)
            elif presence := self._holder_presences.get(held):
                presence.remove(pod, self._nodes.bit(pod.node))
        for presence in self._presences_of(pod):
            presence.remove(pod, self._nodes.bit(pod.node))
            self._count(presence, pod, -1)


def seniority(pod: Pod) -> tuple[int, float, str, str]:
    """Of two pods in conflict, the one that sorts first stays: the higher priority, then the older."""
    return -pod.shared.priority, pod.created, pod.namespace, pod.name


def _held_terms(pod: Pod) -> list[HeldTerm]:
    placement = pod.shared.placement
    if not (placement.affinity and (placement.affinity.pod_affinity or placement.affinity.pod_anti_affinity)):
        return []
    attracting = (HeldTerm(term, pod.namespace, False) for term in placement.affinity_terms)
    repelling = (HeldTerm(term, pod.namespace, True) for term in placement.anti_affinity_terms)
    return list(dict.fromkeys(chain(attracting, repelling)))


def _take_out(groups: dict[K, list[Pod]], key: K, pod: Pod) -> bool:
    """Returns whether it was the last of its group."""
    groups[key].remove(pod)
    if groups[key]:
        return False
    del groups[key]
    return True
