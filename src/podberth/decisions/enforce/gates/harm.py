"""The gates that keep a move from costing other workloads anything."""

from msgspec.structs import replace

from podberth.decisions.enforce.decision import Decision
from podberth.decisions.enforce.followers import followers
from podberth.decisions.enforce.gates.review import Objection, Review
from podberth.decisions.enforce.neighbours import harm_to_controllers
from podberth.model.moves import Method
from podberth.model.objects import one_of_each
from podberth.scheduling.budgets import covering_budgets
from podberth.scheduling.fit import check_fit
from podberth.scheduling.preemption import may_preempt, possible_victim

_FULLY_SEARCHED_NODES = 100  # In a larger cluster the scheduler picks its victims from a sample of the nodes.


def strands_a_follower(review: Review) -> Objection:
    wanted = review.candidate.wanted
    if wanted is None or not review.candidate.urgency.spares_others:
        return None
    for follower, domain in followers(review.pod, review.cluster):
        if not (wanted := wanted & domain):
            return Decision(why=f"{follower} must run beside it, and no required rule is broken", restarts_delay=True)
    return None


def upsets_a_controller(review: Review) -> Objection:
    if not (review.candidate.urgency.spares_others and review.route.method == Method.SURGE):
        return None
    why = harm_to_controllers(review.pod, review.cluster)
    return why and Decision(why=why, restarts_delay=True)


def would_preempt(review: Review) -> Objection:
    room, cluster = review.route.destination, review.cluster
    new = room.replacement
    if not (new and review.candidate.needs_replacement) or (new.node and not room.displaces_placeholders):
        return None
    # The scheduler takes the victims of the lowest priority that it sees, unless a budget covers them.
    in_plain_sight = len(cluster.nodes) <= _FULLY_SEARCHED_NODES
    if new.node and in_plain_sight and not any(covering_budgets(each, cluster) for each in cluster.pods.placeholders):
        return None
    # While a replacement waits for a node, a cordon may be lifted or the old node mended, and the scheduler acts first.
    cordoned = cluster.nodes.cordoned & cluster.nodes.selected_by(new.shared.placement)
    may_reopen = 0 if new.node else cordoned | cluster.nodes.bit(review.pod.node)
    victim = possible_victim(replace(new, node=""), cluster, may_reopen)
    why = f"no node has room, and its replacement could preempt {victim}"
    return Decision(why=why, restarts_delay=True) if victim else None


def room_in_dispute(review: Review) -> Objection:
    """The scheduler knows nothing of reserved room, and a replacement that lost its place to another would preempt."""
    cluster, own = review.cluster, review.route.destination.replacement
    others = [pod for pod in cluster.reserved if pod.node] if own and review.candidate.needs_replacement else []
    for pod in one_of_each(filter(may_preempt, [own, *others])) if own and others else ():
        if check_fit(replace(pod, node=""), cluster).nodes.bit_count() <= len(others):
            return "room is short, and another move's replacement must get its node first, so that none preempts"
    return None
