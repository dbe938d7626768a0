"""The gates of a pod that someone else has tried to evict."""

from podberth.decisions.enforce.gates.review import Objection, Review
from podberth.decisions.enforce.holds import hold_ends_at, why_hands_off
from podberth.decisions.enforce.replacement import template_owner
from podberth.model.messages import counted
from podberth.model.moves import Method
from podberth.scheduling.budgets import covering_budgets


def has_ended(review: Review) -> Objection:
    """The watch shows the end of a request a moment late."""
    request = review.cluster.moves.open_request(review.pod)
    if request and not review.ledger.knows(request) and review.now < hold_ends_at(request, review.pod, review.cluster):
        return None
    return "its eviction is no longer held"


def switched_off(review: Review) -> Objection:
    request = review.cluster.moves.open_request(review.pod)
    held = request.spec if request else None
    return review.conditions.stopped or why_hands_off(review.pod, held, review.cluster, review.now)


def no_free_slot(review: Review) -> Objection:
    """A pod that surges still counts as healthy, so the budget itself would let any number start."""
    pod, cluster = review.pod, review.cluster
    budgets, owner = covering_budgets(pod, cluster), template_owner(pod, cluster)
    if not (budgets and owner):
        return None
    own = (move for move in review.ledger.open(pod.namespace) if move.workload == owner.uid)
    surging = sum(move.spec.method == Method.SURGE and move.old_pod(cluster) is not None for move in own)
    if surging < (slots := max(budgets[0].allowed, owner.traits.most_extra(owner.strategy, owner.replicas), 1)):
        return None
    return f"{owner} moves {counted(slots, 'pod')} at a time, by disruption budget {budgets[0].name} and its maxSurge"
