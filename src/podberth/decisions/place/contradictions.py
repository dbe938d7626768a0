"""Whether node rules contradict each other, so that no node could meet them, whatever an autoscaler adds."""

from typing import NamedTuple

from podberth.decisions.merge import Terms
from podberth.model.rules import NodeTerm, label_requirements

_MAX_WORK = 2048  # Keys and values to compare for one rule, so that huge rules cannot stall admission.


class _Values(NamedTuple):
    """What a label may be: only these values, or any but these. None stands for its absence."""

    only: bool
    values: frozenset[str | None]

    def __and__(self, other: "_Values") -> "_Values":
        if self.only and other.only:
            return _Values(True, self.values & other.values)
        if self.only or other.only:
            allowed, forbidden = (self, other) if self.only else (other, self)
            return _Values(True, allowed.values - forbidden.values)
        return _Values(False, self.values | other.values)


_NO_VALUE = _Values(True, frozenset())
_Labels = dict[tuple[bool, str], _Values]  # By whether it is a field, and the key.


class PossibleNodes(NamedTuple):
    """Every node that could exist and meet the rules so far. In doubt it holds too many, and never too few."""

    alternatives: tuple[_Labels, ...] = ({},)
    size: int = 1

    def meeting(self, terms: Terms) -> "PossibleNodes":
        if terms is None or len(terms) * self.size > _MAX_WORK:
            return self
        asked = [_asked_by(term) for term in terms if not term.is_empty]
        if _size(asked) * len(self.alternatives) > _MAX_WORK:
            return self
        joined = (_both(labels, more) for labels in self.alternatives for more in asked)
        possible = [labels for labels in joined if _NO_VALUE not in labels.values()]
        return PossibleNodes(tuple(possible), _size(possible))


def selector_terms(selector: dict[str, str]) -> Terms:
    return (NodeTerm(label_requirements(selector)),) if selector else None


def _size(alternatives: list[_Labels]) -> int:
    return sum(1 + len(each.values) for labels in alternatives for each in labels.values())


def _asked_by(term: NodeTerm) -> _Labels:
    labels: _Labels = {}
    for is_field, requirements in ((False, term.match_expressions), (True, term.match_fields)):
        for each in requirements:
            values = frozenset(each.values if each.operator in ("In", "NotIn") else (None,))
            key, asked = (is_field, each.key), _Values(each.operator in ("In", "DoesNotExist"), values)
            labels[key] = labels[key] & asked if key in labels else asked
    return labels


def _both(labels: _Labels, more: _Labels) -> _Labels:
    return labels | {key: labels[key] & values if key in labels else values for key, values in more.items()}
