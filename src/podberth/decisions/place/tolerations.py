"""Policies' tolerations, against the two that Kubernetes gives every pod before any webhook sees it."""

from collections.abc import Sequence

from msgspec.structs import replace

from podberth.decisions.merge import with_tolerations
from podberth.decisions.place.ties import YIELDED
from podberth.model.messages import Note, Rule
from podberth.model.policy import Policy
from podberth.model.rules import Placement, Taint, Toleration
from podberth.scheduling.admission import DEFAULT_TOLERATIONS
from podberth.scheduling.taints import covers


def with_policy_tolerations(
    placement: Placement, wanted: Sequence[tuple[Policy, tuple[Toleration, ...]]], notes: list[Note]
) -> Placement:
    """Kubernetes goes by the first toleration that covers a taint, so one that is appended never beats a default.

    The default's seconds are changed instead, which is also the only change that a gated pod accepts.
    """
    added = [(policy, toleration) for policy, tolerations in wanted for toleration in tolerations]
    for default in DEFAULT_TOLERATIONS:
        taint = Taint(default.key, default.effect)
        # A blanket toleration without a time is about being scheduled. It should not keep a pod on a dead node.
        explicit = ((p, t) for p, t in added if covers(t, taint) and (t.key or t.toleration_seconds is not None))
        # `inheritFrom` brings the other pod's defaults along, and those are no one's wish.
        policy, toleration = next(((p, t) for p, t in explicit if t != default), (None, default))
        own = next((own for own in placement.tolerations if covers(own, taint)), None) if policy else None
        if own is None or own.toleration_seconds == toleration.toleration_seconds:
            continue
        if own == default:
            changed = replace(default, toleration_seconds=toleration.toleration_seconds)
            tolerations = tuple(changed if each == default else each for each in placement.tolerations)
            placement = replace(placement, tolerations=tolerations)
        else:
            message = f"keeps its own tolerationSeconds for {taint}, not those of policy {policy}"
            notes.append(Note(Rule.TAINTS, YIELDED, message))
    return with_tolerations(placement, (toleration for _, toleration in added))
