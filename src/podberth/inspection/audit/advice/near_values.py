"""The label that the nodes have, for one that a pod asks for and that is most likely a typing error."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from msgspec.structs import replace

from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm, NodeTerms, Placement, Requirement, label_requirements
from podberth.scheduling.node_index import NodeIndex

_MOST_CHOICES = 300  # A label with more values names single nodes, where a near one is simply another node.
_LEAST_LIKENESS = 0.75
_LOOK_ALIKES = frozenset({"amd64", "arm64"})


class Correction(NamedTuple):
    written: Requirement
    meant: Requirement

    @property
    def is_certain(self) -> bool:
        """Whether the two differ only in punctuation and letter case."""
        return _letters(str(self.written)) == _letters(str(self.meant))


def requirements(placement: Placement) -> Iterator[Requirement]:
    """Those of the nodeSelector, and of every term of the required node affinity."""
    yield from selector_requirements(placement)
    for term in placement.node_terms or ():
        yield from term.match_expressions


def selector_requirements(placement: Placement) -> list[Requirement]:
    return list(label_requirements(placement.node_selector))


def meeting(requirement: Requirement, nodes: NodeIndex) -> int:
    return nodes.with_terms((NodeTerm((requirement,)),))


def find_corrections(placement: Placement, nodes: NodeIndex) -> list[Correction]:
    """For the requirements that no node meets."""
    if nodes.selected_by(placement):
        return []
    unmet = (each for each in dict.fromkeys(requirements(placement)) if not meeting(each, nodes))
    return [Correction(written, meant) for written in unmet if (meant := _meant(written, nodes))]


def corrected(pod: Pod, corrections: list[Correction]) -> Pod:
    placement, meant = pod.shared.placement, {each.written: each.meant for each in corrections}
    selected = (meant.get(each, each) for each in selector_requirements(placement))
    placement = replace(placement, node_selector={each.key: each.values[0] for each in selected})
    if placement.affinity and placement.affinity.node_affinity and placement.node_terms:
        terms = tuple(
            replace(term, match_expressions=tuple(meant.get(each, each) for each in term.match_expressions))
            for term in placement.node_terms
        )
        node_affinity = replace(placement.affinity.node_affinity, required=NodeTerms(terms))
        placement = replace(placement, affinity=replace(placement.affinity, node_affinity=node_affinity))
    return pod.with_placement(placement)


def _meant(written: Requirement, nodes: NodeIndex) -> Requirement | None:
    if written.operator not in ("In", "Exists"):
        return None
    key = written.key if written.key in nodes.by_key else _near_key(written.key, nodes.by_key.keys())
    if not key:
        return None
    known = nodes.domains(key).keys()
    meant = replace(written, key=key, values=tuple(_nearest(value, known) or value for value in written.values))
    return meant if meeting(meant, nodes) else None


def _near_key(key: str, known: Collection[str]) -> str:
    """A prefix may have been left out, or be an old one, as in failure-domain.beta.kubernetes.io/zone."""
    name = key.rpartition("/")[2]
    alike = [other for other in known if other.rpartition("/")[2] == name]
    if alike:
        return min(alike, key=lambda other: ("beta." in other, "kubernetes.io/" not in other, other))
    # Only the names are compared, since a long prefix makes any two keys look alike.
    prefix = key.removesuffix(name)
    siblings = [other.removeprefix(prefix) for other in known if other.rpartition("/")[0] == prefix.rstrip("/")]
    near = _nearest(name, siblings)
    return near and prefix + near


def _nearest(written: str, known: Collection[str]) -> str:
    """Empty unless exactly one is near."""
    if written in known or len(known) > _MOST_CHOICES:
        return ""
    near = [other for other in known if _letters(other) == _letters(written)]
    if not near:
        others = [other for other in known if not _are_siblings(written, other)]
        near = get_close_matches(written, others, 2, _LEAST_LIKENESS)
    return near[0] if len(near) == 1 else ""


def _are_siblings(one: str, other: str) -> bool:
    """Members of one series, such as zone-a and zone-b or m5 and m6, look alike and mean different things."""
    if {one, other} == _LOOK_ALIKES or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return True
    differing = set(re.split(r"[-_.]|\d+", one)) ^ set(re.split(r"[-_.]|\d+", other))
    return all(len(word) <= 1 for word in differing)


def _letters(text: str) -> str:
    """Punctuation between two digits stays: 1.2 is not 12."""
    return re.sub(r"(?<!\d)[-_.]|[-_.](?!\d)", "", text).lower()
