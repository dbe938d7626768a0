"""The gates that make a pod wait for other moves, and for its own workload."""

from podberth.decisions.enforce.balance.goals import merged_constraints
from podberth.decisions.enforce.candidates import candidate_for
from podberth.decisions.enforce.decision import Decision, Hold, Wake
from podberth.decisions.enforce.gates.review import Objection, Review
from podberth.decisions.enforce.holds import must_begin_by
from podberth.decisions.enforce.move import PROMPT_SECONDS, Move
from podberth.decisions.enforce.replacement import is_rolling_out, surge_slots, template_owner
from podberth.model.moves import Method, Phase, hand_over_of
from podberth.model.objects import Pod
from podberth.model.workloads import kind_of
from podberth.scheduling.selectors import selects


def already_moving(review: Review) -> Objection:
    if hand_over_of(review.pod):
        return "its replacement is starting first, and it goes once that is Ready"
    return "its move is under way" if review.ledger.of(review.pod) else None


def request_has_ended(review: Review) -> Objection:
    """The watch shows the end of a request a moment late."""
    if not (request := review.candidate.request):
        return None
    if review.ledger.knows(request) or review.now >= must_begin_by(request, review.pod, review.cluster):
        return "its eviction is no longer held" if request.spec.eviction else "its request has ended"
    return None


def no_free_slot(review: Review) -> Objection:
    pod = review.pod
    if not review.candidate.needs_replacement or not (moves := list(review.ledger.slots_taken(pod))):
        return None
    workload, move = review.cluster.owners.workload(pod), moves[0]
    assert workload
    name, stuck_at = f"{workload.kind} {workload.name}", move.started + PROMPT_SECONDS
    # A surge takes no pod away, so it need not wait for the replacement of an evicted pod that is stuck.
    live = [each for each in moves if not _is_stuck(each, review.now)]
    slots = surge_slots(pod, review.cluster)
    if len(live) < slots and all(_runs_beside(each, review) for each in live) and review.would_surge:
        return None
    if move.workload != workload.uid:
        why = f"pods whose owners cannot be read to the end move one at a time in their namespace, and {_awaited(move)}"
    elif len(live) >= slots > 1:
        why = f"{name} moves {slots} pods at a time, as its maxSurge allows"
    elif review.candidate.urgency.spares_others and slots > 1:
        why = f"{name} moves in waves, and the last one has not ended"
    elif any(each.status.undoing for each in moves):
        why = f"a move of {name} is being undone"
    else:
        why = f"{name} moves one pod at a time, and {_awaited(move)}"
    if review.now < stuck_at:
        return Decision(why=why, retry_at=stuck_at)
    # A replacement that finds no node shows that this pod could not have moved either.
    return Decision(why=why, restarts_delay=not move.status.to)


def _is_stuck(move: Move, now: float) -> bool:
    return move.status.phase == Phase.REPLACING and bool(move.newcomers) and now >= move.started + PROMPT_SECONDS


def _runs_beside(move: Move, review: Review) -> bool:
    controller = review.pod.shared.controller
    if move.spec.method != Method.SURGE or move.status.undoing or move.spec.controller != controller:
        return False
    return not review.candidate.urgency.spares_others or (review.wave.has_begun and bool(move.spec.wave))


def _awaited(move: Move) -> str:
    return f"the replacement of {move.spec.pod} is not Ready yet" if move.begun else f"{move.spec.pod} is first"


def direction_in_use(review: Review) -> Objection:
    """The webhook cannot tell replacements apart, so those that are to go different ways are made one after another."""
    for move in _unanswered_surges(review) if review.candidate.needs_replacement else ():
        if move.spec.direction != review.route.direction:
            return "the replacement of another pod of its workload must be created first"
    return None


def _unanswered_surges(review: Review) -> list[Move]:
    controller = review.pod.shared.controller
    surges = review.ledger.surges(review.pod.namespace, controller.uid) if controller else []
    return [move for move in surges if not move.new_pods(review.cluster)]


def workload_unsettled(review: Review) -> Objection:
    pod, cluster, workload = review.pod, review.cluster, review.cluster.owners.workload(review.pod)
    if not (review.candidate.needs_replacement and workload and pod.shared.controller):
        return None
    paced = f"{workload.kind} {workload.name} moves one pod at a time, and"
    # A StatefulSet may make no replacement while any of its pods is unready.
    ordered = kind_of(pod.shared.controller).has_members
    for other in review.ledger.siblings.unsettled(pod.namespace, workload.uid):
        if review.would_surge:
            break  # A surge takes no pod away, so a sibling that is broken or stuck is no reason to wait.
        if other.terminating:
            return f"{paced} {other.name} is still terminating"
        # A replacement is no older than the pods still to move. Unready pods in breach must not wait for each other.
        may_be_a_replacement = other is not pod and (ordered or other.created >= pod.created)
        if may_be_a_replacement and (pod.ready or not (other.node and candidate_for(other, cluster))):
            return Decision(why=f"{paced} {other.name} is not Ready", restarts_delay=True)
    if not (owner := template_owner(pod, cluster)):
        return None
    present = review.ledger.siblings.count(pod.namespace, pod.shared.controller.uid).present
    if is_rolling_out(pod, owner, cluster):
        why = f"{owner} is rolling out"
    elif not 0 <= owner.replicas - present <= len(_unanswered_surges(review)):
        why = f"{owner} has {present} of the {owner.replicas} pods that it wants"
    else:
        return None
    return Decision(why=why, wake=Wake.OWNERS, restarts_delay=True)


def shared_spread_in_flux(review: Review) -> Objection:
    """Workloads that count each other's pods take turns, or each would be judged by where the others may yet land."""
    pod = review.pod
    for move in review.ledger.open(pod.namespace) if review.candidate.urgency.spares_others else ():
        other = move.old_pod(review.cluster) or move.reserved
        if other and move.spec.controller != pod.shared.controller and (_counts(pod, other) or _counts(other, pod)):
            return f"it shares a topology spread with {move.spec.pod}, whose move comes first"
    return None


def _counts(holder: Pod, pod: Pod) -> bool:
    return any(selects(each.label_selector, pod.labels) for each in merged_constraints(holder))


def last_replacement_unproven(review: Review) -> Objection:
    """New pods that fail only after they have been Ready must not be given the whole workload."""
    if not review.candidate.urgency.spares_others:
        return None
    for new in review.history.optional_replacements(review.cluster):
        if not new.ready:
            state = "has failed; delete it to let moves go on" if new.finished else "is not Ready"
            return Decision(why=f"{new.name}, which an earlier move put on {new.node}, {state}", restarts_delay=True)
        due = new.ready_since + review.candidate.directive.after
        if review.conditions.delay and review.now < due and not review.wave.has_begun:
            return Decision(Hold.DELAYED, f"{new.name} has not been Ready for long enough", retry_at=due)
    return None


def backed_off(review: Review) -> Objection:
    back_off, workload = review.history.back_off(review.pod), review.cluster.owners.workload(review.pod)
    if not (back_off and workload and back_off.until > review.now):
        return None
    name = f"{workload.kind} {workload.name}"
    if not back_off.failed_surge:
        why = f"replacements in {name} keep breaking the rule, so it is backed off"
        if back_off.failed_hold:
            why = f"{name} is backed off, since its last held eviction failed: {back_off.failed_hold}"
        return Decision(why=why, retry_at=back_off.until)
    if review.route.method != Method.SURGE and review.candidate.directive.settings.method == "Evict":
        return None
    advice = "; method: Evict would evict first, and risk an outage" if review.candidate.urgency.is_fault else ""
    why = f"the last surge in {name} was undone because {back_off.failed_surge}, so it is backed off{advice}"
    return Decision(Hold.SURGE_FAILED, why, retry_at=back_off.until)
