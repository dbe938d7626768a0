"""Adding rules to a pod's placement. Rules only narrow, and adding them a second time changes nothing."""

from collections.abc import Collection, Iterable
from typing import TypeVar

from msgspec.structs import replace

from podberth.model import names
from podberth.model.rules import (
    Affinity,
    NodeAffinity,
    NodeTerm,
    NodeTerms,
    Placement,
    PodAffinity,
    PodTerm,
    Requirement,
    Toleration,
    WeightedNodeTerm,
)

T = TypeVar("T")
Terms = tuple[NodeTerm, ...] | None

DIRECTION_MARK = Requirement(names.DIRECTION, "DoesNotExist")
"""Every node meets this. A pod keeps its affinity for life, and the mark tells a direction from its own wishes."""

_NO_AFFINITY = Affinity()


def cross(own: Terms, added: Terms) -> Terms:
    """Terms that hold where both sets do. Appending would loosen the rule, since any one term is enough."""
    if own is None or added is None:
        return added if own is None else own
    crossed = tuple(joined for term in own for joined in _extensions(term, added))
    return own if crossed == own else tuple(dict.fromkeys(crossed))


def cross_each(own: tuple[NodeTerm, ...], added: tuple[NodeTerm, ...], chosen: Iterable[NodeTerm]) -> Terms:
    """For when the number of terms must not change: each is extended by the one alternative chosen for it."""
    return tuple(
        term if _extensions(term, added) == [term] else _extensions(term, (alternative,))[0]
        for term, alternative in zip(own, chosen, strict=True)
    )


def narrow(own: Terms, added: NodeTerm) -> Terms:
    """Add the same requirements to every term."""
    return (added,) if own is None else cross_each(own, (added,), [added] * len(own))


def part_about(keys: Collection[str], terms: Terms) -> Terms:
    """What these terms demand of the labels with these keys; None if one of them demands nothing."""
    parts = [NodeTerm(tuple(r for r in term.match_expressions if r.key in keys)) for term in terms or ()]
    return None if not parts or any(part.is_empty for part in parts) else tuple(dict.fromkeys(parts))


def _extensions(term: NodeTerm, alternatives: tuple[NodeTerm, ...]) -> list[NodeTerm]:
    joined = [
        NodeTerm(
            extended(term.match_expressions, alternative.match_expressions),
            extended(term.match_fields, alternative.match_fields),
        )
        for alternative in alternatives
        if not alternative.is_empty
    ]
    # An empty term matches no node, and filling it would change that.
    return [term] if term.is_empty or term in joined else joined or [NodeTerm()]


def extended(own: tuple[T, ...], added: Iterable[T]) -> tuple[T, ...]:
    """The pod's own entries as they are, then the new ones."""
    present = set(own)
    new = tuple(entry for entry in dict.fromkeys(added) if entry not in present)
    return own + new if new else own


def with_tolerations(placement: Placement, added: Iterable[Toleration]) -> Placement:
    present, new = set(map(_normal, placement.tolerations)), []
    for toleration in added:
        if _normal(toleration) not in present:
            present.add(_normal(toleration))
            new.append(toleration)
    return replace(placement, tolerations=(*placement.tolerations, *new)) if new else placement


def _normal(toleration: Toleration) -> Toleration:
    return toleration if toleration.operator else replace(toleration, operator="Equal")


def preferred_node_terms(placement: Placement) -> tuple[WeightedNodeTerm, ...]:
    node_affinity = (placement.affinity or _NO_AFFINITY).node_affinity
    return node_affinity.preferred if node_affinity else ()


def own_preferences(placement: Placement) -> tuple[WeightedNodeTerm, ...]:
    return tuple(
        term for term in preferred_node_terms(placement) if DIRECTION_MARK not in term.preference.match_expressions
    )


def with_node_affinity(placement: Placement, required: Terms, preferred: tuple[WeightedNodeTerm, ...]) -> Placement:
    if required == placement.node_terms and preferred == preferred_node_terms(placement):
        return placement
    node_affinity = NodeAffinity(None if required is None else NodeTerms(required), preferred)
    return replace(placement, affinity=replace(placement.affinity or _NO_AFFINITY, node_affinity=node_affinity))


def with_pod_rules(placement: Placement, rules: Placement) -> Placement:
    """Add pod affinity, anti-affinity and spread: the fields that are fixed once the pod exists."""
    if rules.affinity and (rules.affinity.pod_affinity or rules.affinity.pod_anti_affinity):
        own = placement.affinity or _NO_AFFINITY
        affinity = replace(
            own,
            pod_affinity=_both(own.pod_affinity, rules.affinity.pod_affinity),
            pod_anti_affinity=_both(own.pod_anti_affinity, rules.affinity.pod_anti_affinity),
        )
        placement = replace(placement, affinity=affinity)
    for spread in rules.topology_spread_constraints:
        constraints = placement.topology_spread_constraints
        # The API server refuses two constraints with the same key and action.
        taken = {(other.topology_key, other.when_unsatisfiable) for other in constraints}
        if (spread.topology_key, spread.when_unsatisfiable) not in taken:
            placement = replace(placement, topology_spread_constraints=(*constraints, spread))
    return placement


def _both(own: PodAffinity | None, added: PodAffinity | None) -> PodAffinity | None:
    if added is None or not (added.required or added.preferred):
        return own
    own = own or PodAffinity()
    return PodAffinity(extended(own.required, added.required), extended(own.preferred, added.preferred))


def without_required_pod_rules(placement: Placement) -> Placement:
    if not (placement.affinity and (placement.affinity_terms or placement.anti_affinity_terms)):
        return placement

    def preferences(rules: PodAffinity | None) -> PodAffinity | None:
        return PodAffinity(preferred=rules.preferred) if rules and rules.preferred else None

    own = placement.affinity
    affinity = Affinity(own.node_affinity, preferences(own.pod_affinity), preferences(own.pod_anti_affinity))
    return replace(placement, affinity=affinity)


def with_required_pod_terms(placement: Placement, beside: tuple[PodTerm, ...], apart: tuple[PodTerm, ...]) -> Placement:
    """With these in place of all its affinity."""
    return replace(placement, affinity=Affinity(None, PodAffinity(beside), PodAffinity(apart)))
