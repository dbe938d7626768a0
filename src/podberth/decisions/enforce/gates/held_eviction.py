"""The gates of a pod that someone else has tried to evict."""

from podberth.decisions.enforce.gates import pacing
from podberth.decisions.enforce.gates.review import Objection, Review
from podberth.decisions.enforce.holds import leaves_several_domains, why_hands_off
from podberth.decisions.enforce.replacement import surge_slots, template_owner
from podberth.model.messages import counted
from podberth.model.moves import Method
from podberth.scheduling.budgets import covering_budgets


def switched_off(review: Review) -> Objection:
    request = review.candidate.request
    held = request.spec if request else None
    return review.conditions.stopped or why_hands_off(review.pod, held, review.cluster, review.now)


def no_free_slot(review: Review) -> Objection:
    """A pod that surges still counts as healthy, so the budget itself would let any number start."""
    pod, cluster = review.pod, review.cluster
    budgets, owner = covering_budgets(pod, cluster), template_owner(pod, cluster)
    if not (budgets and owner):
        return None
    moves = review.ledger.of_workload(pod.namespace, owner.uid)
    if not (surges := [move for move in moves if move.spec.method == Method.SURGE and move.old_pod(cluster)]):
        return None
    # A pod that cannot surge beside the others may be able to after them, and the budget would have kept it as long.
    budget, slots = budgets[0], surge_slots(pod, cluster) if review.route.method == Method.SURGE else 1
    if slots <= len(surges) and slots < budget.allowed:
        # The budget's status also counts a replica twice from when its replacement is Ready until after it has gone.
        twice = sum(any(new.ready for new in move.new_pods(cluster)) for move in surges)
        covered = cluster.pods.select(pod.namespace, budget.selector)
        healthy = sum(each.ready and not each.terminating for each in covered)
        slots = max(slots, min(budget.allowed, healthy - twice - budget.desired))
    if len(surges) < slots:
        return None
    return f"{owner} moves {counted(slots, 'pod')} at a time under disruption budget {budget.name}"


def spread_in_flux(review: Review) -> Objection:
    pod, controller = review.pod, review.pod.shared.controller
    if review.route.method == Method.SURGE or not (controller and review.ledger.surges(pod.namespace, controller.uid)):
        return None
    key = leaves_several_domains(pod, review.cluster)
    return key and f"its replicas leave more than one {key}, and take turns to keep their spread"


def direction_in_use(review: Review) -> Objection:
    """When several zones are drained at once, all replacements would otherwise be sent to the last one."""
    return pacing.direction_in_use(review) if review.route.method == Method.SURGE else None
