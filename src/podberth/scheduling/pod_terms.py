"""Which pods a pod affinity term picks."""

from collections.abc import Iterable

from msgspec.structs import replace

from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.rules import PodAffinity, PodTerm
from podberth.scheduling.selectors import ANY_NAMESPACE, narrowed, selects


class NamespaceLabels(dict[str, dict[str, str]]):
    """Labels by namespace. One that has not been seen still has the label that every namespace gets."""

    def __missing__(self, name: str) -> dict[str, str]:
        return {names.NAMESPACE_NAME: name}


def reaches(term: PodTerm, home: str, namespace: str, namespaces: NamespaceLabels) -> bool:
    """Whether a term of a pod in the namespace `home` looks into this namespace."""
    if term.namespace_selector is None:
        return namespace in term.namespaces if term.namespaces else namespace == home
    return namespace in term.namespaces or selects(term.namespace_selector, namespaces[namespace])


def picks(term: PodTerm, home: str, pod: Pod, namespaces: NamespaceLabels) -> bool:
    return selects(term.label_selector, pod.labels) and reaches(term, home, pod.namespace, namespaces)


def all_pick(terms: Iterable[PodTerm], home: str, pod: Pod, namespaces: NamespaceLabels) -> bool:
    return all(picks(term, home, pod, namespaces) for term in terms)


def scopes(term: PodTerm, home: str) -> tuple[str, ...]:
    """The namespaces to file a term under in a SelectorIndex."""
    return (ANY_NAMESPACE,) if term.namespace_selector is not None else term.namespaces or (home,)


def as_stored(pod: Pod) -> Pod:
    """Merge `matchLabelKeys` into the required terms, as the API server does when it stores a new pod."""
    placement = pod.shared.placement
    terms = placement.affinity_terms + placement.anti_affinity_terms
    if not placement.affinity or not any(term.match_label_keys or term.mismatch_label_keys for term in terms):
        return pod

    def merged(rules: PodAffinity | None) -> PodAffinity | None:
        return rules and replace(rules, required=tuple(_merged_term(term, pod) for term in rules.required))

    affinity = replace(
        placement.affinity,
        pod_affinity=merged(placement.affinity.pod_affinity),
        pod_anti_affinity=merged(placement.affinity.pod_anti_affinity),
    )
    return pod.with_placement(replace(placement, affinity=affinity))


def _merged_term(term: PodTerm, pod: Pod) -> PodTerm:
    if term.label_selector is None:
        return term
    selector = narrowed(term.label_selector, term.match_label_keys, pod.labels, "In")
    return replace(term, label_selector=narrowed(selector, term.mismatch_label_keys, pod.labels, "NotIn"))
