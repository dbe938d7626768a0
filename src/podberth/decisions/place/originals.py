"""Telling a pod's own placement fields from podberth's additions, when it comes through admission again."""

from typing import TypeVar

from podberth.decisions.merge import Terms, preferred_node_terms, with_node_affinity
from podberth.model.rules import Affinity, NodeTerm, Placement, PodAffinity

T = TypeVar("T")


def without_additions(current: Placement, original: Placement, placed: Placement) -> Placement:
    """`current`, less what turned `original` into `placed`. What other webhooks did since counts as the pod's own."""
    if current == placed:
        return original
    now, before, after = (placement.affinity or Affinity() for placement in (current, original, placed))
    pod_rules = Affinity(
        pod_affinity=_pod_rules(now.pod_affinity, before.pod_affinity, after.pod_affinity),
        pod_anti_affinity=_pod_rules(now.pod_anti_affinity, before.pod_anti_affinity, after.pod_anti_affinity),
    )
    three = (current, original, placed)
    own = Placement(
        dict(_less(*(tuple(placement.node_selector.items()) for placement in three))),
        None if pod_rules == Affinity() else pod_rules,
        _less(*(placement.tolerations for placement in three)),
        _less(*(placement.topology_spread_constraints for placement in three)),
        (original if current.priority_class_name == placed.priority_class_name else current).priority_class_name,
    )
    required = _node_terms(current.node_terms, original.node_terms, placed.node_terms)
    return with_node_affinity(own, required, _less(*map(preferred_node_terms, three)))


def _less(current: tuple[T, ...], original: tuple[T, ...], placed: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(entry for entry in current if entry in original or entry not in placed)


def _pod_rules(*versions: PodAffinity | None) -> PodAffinity | None:
    three = [rules or PodAffinity() for rules in versions]
    own = PodAffinity(_less(*(rules.required for rules in three)), _less(*(rules.preferred for rules in three)))
    return own if own.required or own.preferred else None


def _node_terms(current: Terms, original: Terms, placed: Terms) -> Terms:
    if current is None or current == placed:
        return current and original
    before, after = (
        tuple(r for term in terms or () for r in term.match_expressions + term.match_fields)
        for terms in (original, placed)
    )
    own = [
        NodeTerm(_less(term.match_expressions, before, after), _less(term.match_fields, before, after))
        for term in current
        if not term.is_empty
    ]
    # A term that was all podberth's leaves no restriction behind.
    return None if any(term.is_empty for term in own) else tuple(dict.fromkeys(own)) or current
