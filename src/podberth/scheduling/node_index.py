"""The nodes, indexed so that a rule is evaluated once for all of them. A set of nodes is an int, one bit a node."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import reduce
from operator import or_
from typing import TypeVar

from podberth.model.objects import Node
from podberth.model.rules import NodeTerm, Placement, Requirement, Taint, Toleration
from podberth.scheduling.taints import BLOCKING_EFFECTS, tolerates

K = TypeVar("K")
NodeSet = int
"""One bit for each node, as the NodeIndex numbers them."""

_INTEGER = re.compile(r"[0-9]{1,63}")
_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?")
_MAX_REMEMBERED_TERMS = 256
_NO_VALUES: dict[str, NodeSet] = {}


class NodeIndex:
    """Owns the nodes, the bit of each, and the sets of nodes by label and by taint."""

    def __init__(self) -> None:
        self.by_name: dict[str, Node] = {}
        self.revision = 0
        """It rises whenever a node comes, goes or changes its labels."""
        self.all = 0
        self.cordoned = 0
        self.unready = 0
        self.by_taint: dict[Taint, NodeSet] = {}
        self.by_key: dict[str, NodeSet] = {}
        self._by_label: dict[str, dict[str, NodeSet]] = {}
        self._by_terms: dict[tuple[NodeTerm, ...], NodeSet] = {}  # For this revision.
        self._bits: dict[str, NodeSet] = {}
        self._slots: list[str] = []
        self._free_slots: list[int] = []

    def __len__(self) -> int:
        return len(self.by_name)

    def put(self, node: Node) -> Node | None:
        old = self.by_name.get(node.name)
        if old is None:
            if not self._free_slots:
                self._free_slots.append(len(self._slots))
                self._slots.append("")
            slot = self._free_slots.pop()
            self._slots[slot] = node.name
            self._bits[node.name] = 1 << slot
        self.by_name[node.name] = node
        self._flip(old, node, self._bits[node.name])
        return old

    def remove(self, name: str) -> Node | None:
        old = self.by_name.pop(name, None)
        if old:
            bit = self._bits.pop(name)
            self._flip(old, None, bit)
            self._free_slots.append(bit.bit_length() - 1)
        return old

    def bit(self, name: str) -> NodeSet:
        """The set of just this node; empty if it is unknown."""
        return self._bits.get(name, 0)

    def set_of(self, names: Iterable[str]) -> NodeSet:
        nodes = 0
        for name in names:
            nodes |= self._bits.get(name, 0)
        return nodes

    def names(self, nodes: NodeSet) -> Iterator[str]:
        if nodes.bit_count() < 16:
            while nodes:
                slot = nodes.bit_length() - 1
                yield self._slots[slot]
                nodes ^= 1 << slot
            return
        digits = bin(nodes)
        position = digits.find("1")
        while position >= 0:
            yield self._slots[len(digits) - 1 - position]
            position = digits.find("1", position + 1)

    def domains(self, key: str) -> Mapping[str, NodeSet]:
        """The nodes for each value of a label."""
        return self._by_label.get(key, _NO_VALUES)

    def labelled(self, key: str, value: str) -> NodeSet:
        return self._by_label.get(key, _NO_VALUES).get(value, 0)

    def domain_of(self, name: str, key: str) -> NodeSet:
        """The nodes that share this node's value of a label; none if it lacks the label."""
        node = self.by_name.get(name)
        return self._by_label[key][node.labels[key]] if node and key in node.labels else 0

    def is_unique(self, key: str) -> bool:
        """Whether every domain of this label is a single node."""
        return len(self.domains(key)) == self.by_key.get(key, 0).bit_count()

    def widen(self, nodes: NodeSet, key: str) -> NodeSet:
        """All nodes that share a domain with one of these."""
        remaining = nodes & self.by_key.get(key, 0)
        if self.is_unique(key):
            return remaining
        wide = 0
        while remaining:
            wide |= self.domain_of(self._slots[remaining.bit_length() - 1], key)
            remaining &= ~wide
        return wide

    def with_labels(self, labels: Mapping[str, str]) -> NodeSet:
        nodes = self.all
        for key, value in labels.items():
            nodes &= self.labelled(key, value)
        return nodes

    def with_terms(self, terms: tuple[NodeTerm, ...] | None) -> NodeSet:
        if terms is None:
            return self.all
        if (nodes := self._by_terms.get(terms)) is None:
            if len(self._by_terms) >= _MAX_REMEMBERED_TERMS:
                self._by_terms.clear()
            nodes = self._by_terms[terms] = union(map(self._with_term, terms))
        return nodes

    def selected_by(self, placement: Placement) -> NodeSet:
        """The nodes that pass both the nodeSelector and the required node affinity."""
        return self.with_labels(placement.node_selector) & self.with_terms(placement.node_terms)

    def tainted_with(self, keys: Container[str]) -> NodeSet:
        marked = 0
        for taint, tainted in self.by_taint.items():
            marked |= tainted if taint.key in keys else 0
        return marked

    def untolerated(self, tolerations: Iterable[Toleration], effects: Iterable[str] = BLOCKING_EFFECTS) -> NodeSet:
        nodes = 0
        for taint, tainted in self.by_taint.items():
            if taint.effect in effects and not tolerates(tolerations, taint):
                nodes |= tainted
        return nodes

    def _with_term(self, term: NodeTerm) -> NodeSet:
        nodes = 0 if term.is_empty else self.all
        for requirement in term.match_expressions:
            nodes &= self._with_requirement(requirement)
        for requirement in term.match_fields:
            named = self.set_of(requirement.values)
            nodes &= named if requirement.operator == "In" else ~named
        return nodes

    def _with_requirement(self, requirement: Requirement) -> NodeSet:
        domains, values, operator = self.domains(requirement.key), requirement.values, requirement.operator
        if operator in ("Exists", "DoesNotExist"):
            present = self.by_key.get(requirement.key, 0)
            return present if operator == "Exists" else self.all & ~present
        if not all(map(_LABEL_VALUE.fullmatch, values)):
            return 0  # Older API servers store such a value, "-1" for one, and the scheduler then skips its term.
        if operator in ("Gt", "Lt"):
            if len(values) != 1 or (limit := _integer(values[0])) is None:
                return 0
            beyond = range(limit + 1, 2**63) if operator == "Gt" else range(limit)
            values = tuple(value for value in domains if (number := _integer(value)) is not None and number in beyond)
        elif operator not in ("In", "NotIn"):
            return 0
        nodes = union(domains.get(value, 0) for value in values)
        return self.all & ~nodes if operator == "NotIn" else nodes

    def _flip(self, old: Node | None, new: Node | None, bit: NodeSet) -> None:
        """Toggle the node's bit in every set that holds just one of its two versions."""
        before, after = old or _ABSENT, new or _ABSENT
        if old is None or new is None or old.labels != new.labels:
            self.revision += 1
            self._by_terms.clear()
        if (old is None) != (new is None):
            self.all ^= bit
        if before.cordoned != after.cordoned:
            self.cordoned ^= bit
        if before.ready != after.ready:
            self.unready ^= bit
        for taint in set(before.taints) ^ set(after.taints):
            toggle(self.by_taint, taint, bit)
        for key in before.labels.keys() ^ after.labels.keys():
            toggle(self.by_key, key, bit)
        for key, value in before.labels.items() ^ after.labels.items():
            toggle(self._by_label.setdefault(key, {}), value, bit)
            if not self._by_label[key]:
                del self._by_label[key]


_ABSENT = Node("", "", {}, (), cordoned=False, ready=True, allocatable={})


def union(sets: Iterable[NodeSet]) -> NodeSet:
    return reduce(or_, sets, 0)


def first_few(nodes: NodeSet, count: int) -> NodeSet:
    """In the order of `NodeIndex.names`."""
    rest = nodes
    for _ in range(count):
        if rest:
            rest ^= 1 << rest.bit_length() - 1
    return nodes ^ rest


def by_weight(among: NodeSet, weighted: Iterable[tuple[int, NodeSet]]) -> dict[int, NodeSet]:
    """Groups these nodes by the sum of the weights of the sets that hold them."""
    groups = {0: among}
    for weight, nodes in weighted:
        split: dict[int, NodeSet] = {}
        for total, group in groups.items():
            for new_total, part in ((total + weight, group & nodes), (total, group & ~nodes)):
                if part:
                    split[new_total] = split.get(new_total, 0) | part
        groups = split
    return groups


def toggle(sets: dict[K, NodeSet], key: K, bit: NodeSet) -> None:
    if nodes := sets.get(key, 0) ^ bit:
        sets[key] = nodes
    else:
        del sets[key]


def _integer(text: str) -> int | None:
    """As Go's ParseInt reads a label value, which cannot have a sign."""
    return int(text) if _INTEGER.fullmatch(text) and int(text) < 2**63 else None
