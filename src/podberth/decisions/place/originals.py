"""Taking podberth's additions out of a pod that comes through admission again.

That happens when another webhook has changed the pod, and when a saved pod is restored. Either way it is placed afresh.
"""

from collections.abc import Collection, Iterator
from hashlib import blake2b
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from podberth.decisions.merge import Terms, preferred_node_terms, with_node_affinity
from podberth.model.rules import (
    Affinity,
    LabelSelector,
    NodeTerm,
    Placement,
    PodAffinity,
    PodTerm,
    Requirement,
    Spread,
    Toleration,
    WeightedPodTerm,
)
from podberth.scheduling.admission import DEFAULT_TOLERATIONS

T = TypeVar("T")


def additions(original: Placement, placed: Placement) -> set[str]:
    """A digest of each entry that placing added. They are kept in `podberth.dev/added`."""
    return set() if placed is original else set(_digests(placed)) - set(_digests(original))


def without_additions(current: Placement, original: Placement, added: Collection[str]) -> Placement:
    """What anyone else has changed in the pod since it was placed counts as its own, and stays."""

    def own(field: str, entries: tuple[T, ...]) -> tuple[T, ...]:
        return tuple(entry for entry in entries if _digest(field, entry) not in added)

    def own_pod_rules(field: str, rules: PodAffinity | None) -> PodAffinity | None:
        kept = rules and PodAffinity(own(field, rules.required), own(field, rules.preferred))
        return rules if kept == rules else None if kept == PodAffinity() else kept

    affinity = current.affinity or Affinity()
    stripped = Affinity(
        affinity.node_affinity,
        own_pod_rules("podAffinity", affinity.pod_affinity),
        own_pod_rules("podAntiAffinity", affinity.pod_anti_affinity),
    )
    tolerations = tuple(_default_behind(each, original, added) for each in current.tolerations)
    placement = Placement(
        dict(own("nodeSelector", tuple(current.node_selector.items()))),
        current.affinity if stripped == affinity else stripped,
        own("tolerations", tolerations),
        own("spread", current.topology_spread_constraints),
        (current if own("priority", (current.priority_class_name,)) else original).priority_class_name,
    )
    required = _own_node_terms(current.node_terms, original.node_terms, added)
    placement = with_node_affinity(placement, required, own("nodeAffinity", preferred_node_terms(current)))
    if placement.affinity and placement.affinity != current.affinity:
        node_affinity = placement.affinity.node_affinity if required or preferred_node_terms(placement) else None
        affinity = replace(placement.affinity, node_affinity=node_affinity)
        placement = replace(placement, affinity=None if affinity == Affinity() else affinity)
    return placement


def _default_behind(toleration: Toleration, original: Placement, added: Collection[str]) -> Toleration:
    """The default toleration whose seconds a policy changed into this one, or else the toleration itself."""
    for default in DEFAULT_TOLERATIONS:
        changed = toleration == replace(default, toleration_seconds=toleration.toleration_seconds)
        if changed and default in original.tolerations and _digest("tolerations", toleration) in added:
            return default
    return toleration


def _own_node_terms(current: Terms, original: Terms, added: Collection[str]) -> Terms:
    if current is None:
        return None
    if _digest("nodeTerms", current) in added:
        return original  # Crossing merges and repeats terms, so the record is more exact than taking them apart.
    distinct = {requirement for term in current for requirement in _requirements(term)}
    if not (theirs := {requirement for requirement in distinct if _digest("nodeAffinity", requirement) in added}):
        return current
    own = [
        NodeTerm(
            tuple(r for r in term.match_expressions if r not in theirs),
            tuple(r for r in term.match_fields if r not in theirs),
        )
        for term in current
        if not term.is_empty
    ]
    # A term that was all podberth's leaves no restriction behind.
    return None if any(term.is_empty for term in own) else tuple(dict.fromkeys(own))


def _requirements(term: NodeTerm) -> tuple[Requirement, ...]:
    return term.match_expressions + term.match_fields


def _digests(placement: Placement) -> Iterator[str]:
    affinity = placement.affinity or Affinity()
    attracting, repelling = affinity.pod_affinity or PodAffinity(), affinity.pod_anti_affinity or PodAffinity()
    required = {requirement for term in placement.node_terms or () for requirement in _requirements(term)}
    fields: dict[str, Collection[Any]] = {
        "nodeSelector": placement.node_selector.items(),
        "nodeTerms": (placement.node_terms,),
        "nodeAffinity": (*required, *preferred_node_terms(placement)),
        "podAffinity": (*attracting.required, *attracting.preferred),
        "podAntiAffinity": (*repelling.required, *repelling.preferred),
        "tolerations": placement.tolerations,
        "spread": placement.topology_spread_constraints,
        "priority": (placement.priority_class_name,),
    }
    return (_digest(field, entry) for field, entries in fields.items() for entry in entries)


def _digest(field: str, entry: object) -> str:
    encoded = msgspec.json.encode((field, _as_submitted(entry)), order="deterministic")
    return blake2b(encoded, digest_size=5).hexdigest()


def _as_submitted(entry: object) -> object:
    """Undo the merge of `matchLabelKeys` into the selector, which the API server does after the webhooks."""
    if isinstance(entry, WeightedPodTerm):
        return entry.weight, _as_submitted(entry.pod_affinity_term)
    if isinstance(entry, PodTerm | Spread) and (selector := entry.label_selector):
        keys = entry.match_label_keys + (entry.mismatch_label_keys if isinstance(entry, PodTerm) else ())
        expressions = tuple(r for r in selector.match_expressions if r.key not in keys)
        return replace(entry, label_selector=LabelSelector(selector.match_labels, expressions))
    return entry
