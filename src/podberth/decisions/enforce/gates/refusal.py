"""The holds that end a person's request at once, since only another flag or an edit could lift them."""

import math

from msgspec.structs import replace

from podberth.decisions.enforce.decision import SURGES_ARE_OFF, Conditions, Decision, Hold, Wake
from podberth.decisions.enforce.gates.eligibility import is_protected_as_last, not_replaceable
from podberth.decisions.enforce.gates.review import Review
from podberth.decisions.enforce.protections import first_protection, marked_never, why_opted_out
from podberth.decisions.enforce.replacement import template_owner
from podberth.decisions.enforce.route import why_it_never_surges
from podberth.scheduling.volumes import node_of_local_volume

_REREAD_SECONDS = 1.0


def as_refused(review: Review, held: Decision) -> Decision:
    """A gate that only asks for patience may come first, and must not hide that the wait would be in vain."""
    if held.hold in (Hold.MOVING, Hold.OWNER_UNREADABLE):
        return held
    is_stopped = held.hold == Hold.DRY_RUN or (held.hold == Hold.RATE_LIMITED and review.conditions.stopped)
    if not (refusal := _beyond_flags(review) or _for_want_of_flags(review) or (held if is_stopped else None)):
        return held
    # The operator's copy of an owner can be minutes old, so it reads that again before it refuses.
    delay = review.conditions.delay
    is_final = delay is None or review.now >= delay.broken_since[review.candidate.rule] + _REREAD_SECONDS
    return refusal._replace(wake=held.wake | Wake.OWNERS, is_final=is_final)


def _beyond_flags(review: Review) -> Decision | None:
    pod, cluster = review.pod, review.cluster
    if why := why_opted_out(pod) or marked_never(pod, cluster):
        return Decision(Hold.PROTECTED, f"{why}; no flag overrides that annotation")
    if objection := not_replaceable(review):
        return Decision(Hold.NOT_REPLACEABLE, str(objection))
    for claim in pod.claims:
        volume = cluster.volume_of(pod.namespace, claim)
        if volume and node_of_local_volume(volume, cluster.nodes) == pod.node:
            why = f'the volume of claim "{claim}" is local to {pod.node}, so its data must be moved first'
            return Decision(Hold.NOWHERE_TO_GO, why)
    return None


def _for_want_of_flags(review: Review) -> Decision | None:
    """It names every flag that is needed, so that the next try is not refused for another."""
    pod, candidate = review.pod, review.candidate
    # A pod can become Ready, a refused surge is tried again, and an annotation with a duration runs out.
    lasting = Conditions(no_surge=SURGES_ARE_OFF if review.conditions.no_surge == SURGES_ARE_OFF else "")
    no_surge = why_it_never_surges(candidate._replace(pod=replace(pod, ready=True)), review.cluster, lasting)
    protected = first_protection(pod, candidate.directive.protect, math.inf, review.cluster)[1]
    if not no_surge:
        return Decision(Hold.PROTECTED, f"{protected}; --force would move it all the same") if protected else None
    no_surge = f"its replacement cannot start first: {no_surge}"
    if causes := [*filter(None, (protected, "it is the only replica" if _is_lone(review) else ""))]:
        return Decision(Hold.PROTECTED, f"{', '.join(causes)}, and {no_surge}; --evict --force would evict it first")
    if not candidate.may_evict_first:
        return Decision(Hold.CANNOT_SURGE, f"{no_surge}; --evict would evict it first")
    return None


def _is_lone(review: Review) -> bool:
    """A sibling that is starting, or is still to be made, can become Ready."""
    pod, controller = review.pod, review.pod.shared.controller
    if not (controller and is_protected_as_last(review)):
        return False
    if review.ledger.siblings.count(pod.namespace, controller.uid).present > 1:
        return False
    if owner := template_owner(pod, review.cluster):
        return owner.replicas <= 1
    # Another kind of controller gives no number of replicas, and may make a pod only once the last one has gone.
    others = review.cluster.pods.controlled_by(pod.namespace, controller.uid)
    return not (any(other.terminating for other in others) or any(review.ledger.slots_taken(pod)))
