"""Label selectors, and an index that finds the selectors which might match a pod without trying them all."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from podberth.model.rules import LabelSelector, Requirement

K = TypeVar("K", bound=Hashable)

ANY_NAMESPACE = "*"
_MAX_ANCHORS = 8
_MAX_BUCKETS = 16  # For one selector. Its namespaces times its values could otherwise be millions.
_Pair = tuple[str, str] | None


def selects(selector: LabelSelector | None, labels: Mapping[str, str]) -> bool:
    """No selector matches nothing; an empty one matches everything."""
    if selector is None or not selector.match_labels.items() <= labels.items():
        return False
    return not selector.match_expressions or all(_holds(r, labels.get(r.key)) for r in selector.match_expressions)


def _holds(requirement: Requirement, value: str | None) -> bool:
    match requirement.operator:
        case "In":
            return value in requirement.values
        case "NotIn":
            return value not in requirement.values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case _:
            return False


def narrowed(selector: LabelSelector, keys: Iterable[str], labels: Mapping[str, str], operator: str) -> LabelSelector:
    """Add a requirement on each of these labels' values, as `matchLabelKeys` does. Absent labels are skipped."""
    added = (Requirement(key, operator, (labels[key],)) for key in keys if key in labels)
    return LabelSelector(selector.match_labels, tuple(dict.fromkeys((*selector.match_expressions, *added))))


def anchors(selector: LabelSelector) -> list[tuple[str, tuple[str, ...]]]:
    """Some labels that a match must have, each with the values that it may take."""
    found = [(key, (value,)) for key, value in selector.match_labels.items()] + [
        (r.key, tuple(dict.fromkeys(r.values))) for r in selector.match_expressions if r.operator == "In"
    ]
    return found[:_MAX_ANCHORS]


class SelectorIndex(Generic[K]):
    """Files each key under one label that its selector demands: the least crowded."""

    def __init__(self) -> None:
        self._buckets: dict[str, dict[_Pair, dict[K, None]]] = {}
        self._filed: dict[K, list[tuple[str, _Pair]]] = {}

    def add(self, key: K, namespaces: Iterable[str], selector: LabelSelector | None) -> None:
        filed = self._filed[key] = []
        if selector is None:
            return
        options: list[list[_Pair]] = [[(label, value) for value in values] for label, values in anchors(selector)]
        scopes = set(namespaces)
        scopes = scopes if len(scopes) <= _MAX_BUCKETS else {ANY_NAMESPACE}
        options = [pairs for pairs in options if len(pairs) * len(scopes) <= _MAX_BUCKETS]
        for namespace in scopes:
            buckets = self._buckets.get(namespace, {})
            crowds = [sum(len(buckets.get(pair, ())) for pair in pairs) for pairs in options]
            for pair in options[crowds.index(min(crowds))] if options else [None]:
                self._buckets.setdefault(namespace, {}).setdefault(pair, {})[key] = None
                filed.append((namespace, pair))

    def remove(self, key: K) -> None:
        for namespace, pair in self._filed.pop(key, ()):
            buckets = self._buckets[namespace]
            del buckets[pair][key]
            if not buckets[pair]:
                del buckets[pair]
            if not buckets:
                del self._buckets[namespace]

    def candidates(self, namespace: str, labels: Mapping[str, str]) -> Iterator[K]:
        """Every key whose selector matches, once, and some whose selector does not."""
        for scope in (namespace, ANY_NAMESPACE):
            if buckets := self._buckets.get(scope):
                for pair in (None, *labels.items()):
                    if bucket := buckets.get(pair):
                        yield from bucket
