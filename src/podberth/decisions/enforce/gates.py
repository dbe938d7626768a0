"""Everything that can hold a pod back, in order. A new gate is a function here and a row of `GATES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from podberth.decisions.enforce import windows
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.candidates import candidate_for
from podberth.decisions.enforce.decision import Conditions, Decision, Hold, Wake
from podberth.decisions.enforce.history import History
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import PROMPT_SECONDS
from podberth.decisions.enforce.protections import do_not_disrupt_until, marked_never, protection
from podberth.decisions.enforce.reasons import reasons
from podberth.decisions.enforce.reasons.reason import Reason
from podberth.decisions.enforce.replacement import as_submitted, is_rolling_out, template_owner
from podberth.decisions.enforce.route import Route, find_route, is_contested
from podberth.model.messages import some
from podberth.model.moves import Method, hand_over_of
from podberth.model.objects import Pod
from podberth.model.reasons import OPTIONAL, URGENCIES
from podberth.model.workloads import kind_of
from podberth.scheduling.budgets import budget_objection
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import unchecked
from podberth.scheduling.pod_index import seniority

_SCHEDULER_RETRY_SECONDS = 12.0  # It backs off from a Pending pod for up to ten, and looks once a second.

Objection = str | Decision | None
"""A reason in words, or a decision that says more. Anything false lets the pod pass."""


@dataclass
class Review:
    """One evaluation. The route is costly, so it is found only once a gate asks for it."""

    candidate: Candidate
    cluster: Cluster
    ledger: Ledger
    conditions: Conditions
    now: float

    @property
    def pod(self) -> Pod:
        return self.candidate.pod

    @cached_property
    def route(self) -> Route:
        return find_route(self.candidate, self.cluster, self.ledger, self.conditions)

    @cached_property
    def history(self) -> History:
        return self.ledger.history(self.pod)

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return reasons(frozenset(self.candidate.rules))

    @property
    def needs_webhook(self) -> bool:
        return any(reason.needs_webhook for reason in self.reasons)


class Gate(NamedTuple):
    hold: Hold
    check: Callable[[Review], Objection]
    wake: Wake = Wake.NEVER


def _already_moving(review: Review) -> Objection:
    if hand_over_of(review.pod):
        return "its replacement is starting first, and it goes once that is Ready"
    return "its move is under way" if review.ledger.of(review.pod) else None


def _unread_owners(review: Review) -> Objection:
    candidate, owners = review.candidate, review.cluster.owners
    if candidate.matched.undecided:
        return f"its owners cannot be read, so policy {some(candidate.matched.undecided)} may apply"
    if end := owners.unreadable_end(review.pod):
        for policy in candidate.matched.policies:
            # Kubernetes' own controllers own no custom resources, so they cannot hide behind one.
            excluded = [
                o for match in policy.spec.exclude for o in match.owners if o.api_group not in ("apps", "batch")
            ]
            if excluded and (policy is candidate.directive.policy or (policy.spec.place and review.needs_webhook)):
                return (
                    f"policy {policy} excludes the owner {excluded[0].kind}, which may be behind {end.kind} "
                    f'{end.name}: add "{end.group}" to --owner-groups'
                )
    return review.conditions.unread_owner and f"its owners cannot be read: {review.conditions.unread_owner}"


def _protected(review: Review) -> Objection:
    pod, candidate = review.pod, review.candidate
    if why := marked_never(pod, review.cluster):
        return Decision(why=why, wake=Wake.OWNERS)
    if candidate.needs_replacement and (why := protection(pod, candidate.directive.protect, review.now)):
        until = do_not_disrupt_until(pod)
        return Decision(why=why, retry_at=until if until and until > review.now else None)
    return None


def _not_replaceable(review: Review) -> Objection:
    pod, cluster = review.pod, review.cluster
    if not review.candidate.needs_replacement:
        return None
    if pod.shared.controller is None:
        return "no controller would replace it"
    if kind_of(pod.shared.controller).runs_to_completion:
        return f"its {pod.shared.controller.kind} would lose its work and a retry"
    if pod.shared.runs_to_completion:
        return "it runs to completion, and its work would be lost"
    unknowns = list(unchecked(as_submitted(pod, cluster), cluster))
    unknowns += ["provisioning a new ephemeral volume"] if pod.ephemeral_claims else []
    return f"podberth cannot tell where it would fit, as it does not model {some(unknowns)}" if unknowns else None


def _futile(review: Review) -> Objection:
    reason, *others = review.reasons
    return (
        None
        if others or not (review.pod.node and review.pod.shared.controller)
        else reason.futility(review.candidate, review.cluster)
    )


def _another_move_under_way(review: Review) -> Objection:
    if not review.candidate.needs_replacement or not (move := review.ledger.awaited_by(review.pod)):
        return None
    workload = review.cluster.owners.workload(review.pod)
    assert workload
    if move.workload == workload.uid:
        why = f"{workload.kind} {workload.name} moves one pod at a time"
    else:
        why = "pods whose owners cannot be read to the end move one at a time in their namespace"
    why += f", and the replacement of {move.spec.pod} is not Ready yet"
    stuck_at = move.started + PROMPT_SECONDS
    if review.now < stuck_at:
        return Decision(why=why, retry_at=stuck_at)
    # A replacement that finds no node shows that this pod could not have moved either.
    return Decision(why=why, restarts_delay=not move.status.to)


def _workload_unsettled(review: Review) -> Objection:
    pod, cluster, workload = review.pod, review.cluster, review.cluster.owners.workload(review.pod)
    if not (review.candidate.needs_replacement and workload and pod.shared.controller):
        return None
    paced = f"{workload.kind} {workload.name} moves one pod at a time, and"
    # A StatefulSet may make no replacement while any of its pods is unready.
    ordered = kind_of(pod.shared.controller).has_members
    for other in review.ledger.siblings.unsettled(pod.namespace, workload.uid):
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
    elif present != owner.replicas:
        why = f"{owner} has {present} of the {owner.replicas} pods that it wants"
    else:
        return None
    return Decision(why=why, wake=Wake.OWNERS, restarts_delay=True)


def _peers_go_instead(review: Review) -> Objection:
    """Other pods go instead if their leaving mends every breach, and each of them is the one that should go."""
    breaches = review.candidate.breaches
    if not all(breach.peers for breach in breaches):
        return None
    peers = list(dict.fromkeys(peer for breach in breaches for peer in breach.peers))
    if all(review.ledger.of(peer) or _goes_first(peer, review) for peer in peers):
        return f"only one side need go, and that is {some(peers)}"
    return None


def _goes_first(peer: Pod, review: Review) -> bool:
    pod, cluster = review.pod, review.cluster
    if seniority(peer) < seniority(pod) or not (candidate := candidate_for(peer, cluster)):
        return False
    if candidate.directive.dry_run and not review.candidate.directive.dry_run:
        return False
    if (
        candidate.needs_replacement
        and peer.ready
        and not pod.ready
        and cluster.owners.workload(peer) == cluster.owners.workload(pod)
    ):
        return False  # Pacing has the peer wait for this pod, so neither would ever go.
    theirs = Review(candidate, cluster, review.ledger, Conditions(no_surge=review.conditions.no_surge), review.now)
    lasting = (_unread_owners, _protected, _not_replaceable, _no_room, _cannot_surge)
    return not any(check(theirs) for check in lasting)


def _no_room(review: Review) -> Objection:
    route = review.route
    if route.method is None and route.destination.replacement is None:
        return Decision(why=route.no_surge or route.destination.why, restarts_delay=True)
    return None


def _cannot_surge(review: Review) -> Objection:
    route = review.route
    if route.method:
        return None
    insists = "its policy has method: Surge" if review.candidate.urgency.is_fault else "no required rule is broken"
    why = f"{insists}, so its replacement must start first, but {route.no_surge}"
    # Only a workload of a kind that can surge can be changed so that it does.
    owners = Wake.OWNERS if review.cluster.owners.surging_workload(review.pod) else Wake.NEVER
    return Decision(why=why, wake=Wake.ROOM if route.no_room_to_surge else owners, restarts_delay=True)


def _last_ready_replica(review: Review) -> Objection:
    pod, controller = review.pod, review.pod.shared.controller
    if not (review.candidate.needs_replacement and controller and pod.ready and review.route.method == Method.EVICT):
        return None
    count = review.ledger.siblings.count(pod.namespace, controller.uid)
    if count.ready == 1 and count.present > 1:
        return Decision(why=f"it is the last Ready pod of {controller.kind} {controller.name}", restarts_delay=True)
    return None


def _delay_running(review: Review) -> Objection:
    delay, candidate, route = review.conditions.delay, review.candidate, review.route
    if delay is None or (not candidate.is_delayed and route.method == Method.SURGE):
        return None
    broken_since = min(since for rule, since in delay.broken_since.items() if URGENCIES[rule].delayed)
    due = max(broken_since, delay.movable_since) + candidate.directive.after
    goes_on = candidate.urgency == OPTIONAL and not delay.waited_for_room
    if review.now < due and not (goes_on and review.history.continues_a_series(review.pod, broken_since)):
        return Decision(why="its delay has not passed", retry_at=due)
    replacement = route.destination.replacement
    just_appeared = delay.waited_for_room and review.now < delay.movable_since + _SCHEDULER_RETRY_SECONDS
    if just_appeared and replacement and is_contested(replacement.node, review.cluster):
        return Decision(why="a Pending pod may be about to take the same room", retry_at=review.now + 1)
    return None


def _webhook_down(review: Review) -> Objection:
    candidate = review.candidate
    needed = (
        review.needs_webhook or (candidate.needs_replacement and candidate.matched.placing) or review.route.direction
    )
    if needed and not review.conditions.webhook_up:
        return "the webhook is unavailable, so its replacement would not be placed"
    return None


def _backed_off(review: Review) -> Objection:
    back_off, workload = review.history.back_off(review.pod), review.cluster.owners.workload(review.pod)
    if not (back_off and workload and back_off.until > review.now):
        return None
    name = f"{workload.kind} {workload.name}"
    if not back_off.failed_surge:
        return Decision(
            why=f"replacements in {name} keep breaking the rule, so it is backed off", retry_at=back_off.until
        )
    if review.route.method != Method.SURGE and review.candidate.directive.settings.method == "Evict":
        return None
    advice = "; method: Evict would evict first" if review.candidate.urgency.is_fault else ""
    why = f"the last surge in {name} was undone because {back_off.failed_surge}, so it is backed off{advice}"
    return Decision(Hold.SURGE_FAILED, why, retry_at=back_off.until)


def _paused(review: Review) -> Objection:
    pause = review.cluster.pause
    return (
        Decision(why=f"moves are {pause.describe()}", retry_at=pause.until)
        if pause and pause.holds(review.now)
        else None
    )


def _outside_windows(review: Review) -> Objection:
    allowed = review.candidate.directive.settings.windows
    if (opening := windows.opens_at(allowed, review.now)) is None:
        return None
    return Decision(why=f"its policy starts moves only in the windows {windows.describe(allowed)}", retry_at=opening)


def _dry_run(review: Review) -> Objection:
    directive = review.candidate.directive
    if not (review.conditions.dry_run or directive.dry_run):
        return None
    details = [f"policy {directive.policy}"] if directive.dry_run else []
    details += ["its replacement would start first"] if review.route.method == Method.SURGE else []
    return "it would be evicted, but this is a dry run" + (f" ({'; '.join(details)})" if details else "")


def _budget_refuses(review: Review) -> Objection:
    return budget_objection(review.pod, review.cluster, with_extra_pod=review.route.method == Method.SURGE)


GATES = (
    Gate(Hold.MOVING, _already_moving, Wake.WORKLOAD),
    Gate(Hold.OWNER_UNREADABLE, _unread_owners, Wake.OWNERS),
    Gate(Hold.PROTECTED, _protected),
    Gate(Hold.NOT_REPLACEABLE, _not_replaceable),
    Gate(Hold.NOT_REPLACEABLE, _futile),
    Gate(Hold.PACED, _another_move_under_way, Wake.WORKLOAD),
    Gate(Hold.PACED, _workload_unsettled, Wake.WORKLOAD),
    Gate(Hold.PEER_GOES, _peers_go_instead, Wake.ROOM),
    Gate(Hold.NOWHERE_TO_GO, _no_room, Wake.ROOM),
    Gate(Hold.CANNOT_SURGE, _cannot_surge, Wake.OPERATOR),
    Gate(Hold.PACED, _last_ready_replica, Wake.WORKLOAD),
    # From here on a pod has somewhere to go. Should it lose that, its delay must start anew, so nodes wake it too.
    Gate(Hold.DELAYED, _delay_running, Wake.NODES),
    Gate(Hold.WEBHOOK_UNAVAILABLE, _webhook_down, Wake.NODES | Wake.OPERATOR),
    Gate(Hold.BACKED_OFF, _backed_off, Wake.NODES | Wake.WORKLOAD),
    Gate(Hold.PAUSED, _paused, Wake.NODES | Wake.OPERATOR),
    Gate(Hold.OUTSIDE_WINDOW, _outside_windows, Wake.NODES | Wake.OPERATOR),
    Gate(Hold.DRY_RUN, _dry_run),
    Gate(Hold.CANNOT_RECORD, lambda review: review.conditions.cannot_record, Wake.NODES | Wake.OPERATOR),
    Gate(Hold.DISRUPTION_BUDGET, _budget_refuses, Wake.NODES | Wake.BUDGETS),
    Gate(Hold.RATE_LIMITED, lambda review: review.conditions.rate_limit),
)
