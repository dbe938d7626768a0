"""The gates that ask whether a pod may be moved at all, and has somewhere to go."""

from podberth.decisions.enforce.candidates import candidate_for
from podberth.decisions.enforce.decision import Conditions, Decision, Hold, Wake
from podberth.decisions.enforce.gates.review import Objection, Review
from podberth.decisions.enforce.protections import do_not_disrupt_until, marked_never, protection, why_opted_out
from podberth.decisions.enforce.replacement import as_submitted
from podberth.model.messages import some
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.model.workloads import kind_of
from podberth.scheduling.fit import unchecked
from podberth.scheduling.pod_index import seniority


def unread_owners(review: Review) -> Objection:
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


def protected(review: Review) -> Objection:
    pod, candidate = review.pod, review.candidate
    is_request = candidate.urgency.is_request
    if why := (why_opted_out(pod) if is_request else "") or marked_never(pod, review.cluster):
        return Decision(why=why, wake=Wake.OWNERS)
    why = protection(pod, candidate.directive.protect, review.now, review.cluster, is_request=is_request)
    if candidate.needs_replacement and why:
        until = do_not_disrupt_until(pod)
        return Decision(why=why, retry_at=until if until and until > review.now else None)
    return None


def not_replaceable(review: Review) -> Objection:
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


def futile(review: Review) -> Objection:
    reason, *others = review.reasons
    if others or not (review.pod.node and review.pod.shared.controller):
        return None
    return reason.futility(review.candidate, review.cluster)


def left_to_its_workload(review: Review) -> Objection:
    """A canary is judged by its pods, so this holds `Always` too. A pod that has no node is no part of it yet."""
    why = review.pod.node and review.cluster.owners.why_left_alone(review.pod)
    return why and Decision(why=why, restarts_delay=True)


def no_room(review: Review) -> Objection:
    route = review.route
    if route.method is None and route.destination.replacement is None:
        return Decision(why=route.no_surge or route.destination.why, restarts_delay=True)
    return None


def cannot_surge(review: Review) -> Objection:
    route, candidate = review.route, review.candidate
    if route.method:
        return None
    if route.held_by_other_moves:
        return Decision(Hold.PACED, f"it waits for other pods to come or go: {route.no_surge}", wake=Wake.ROOM)
    insists = "no required rule is broken, so " if not candidate.urgency.is_fault else ""
    insists = "its policy has method: Surge, so " if candidate.directive.settings.method == "Surge" else insists
    why = f"{insists}its replacement must start first, but {route.no_surge}"
    if candidate.urgency.is_request:
        why = f"its replacement cannot start first: {route.no_surge}"
        if not (route.obstacle_passes or candidate.may_evict_first):
            why += f"; --evict{' --force' if is_protected_as_last(review) else ''} would evict it first"
    elif "Evict" in candidate.urgency.evicts_first_under and candidate.directive.settings.method == "Auto":
        why += "; method: Evict would evict first"
    # Only a workload of a kind that can surge can be changed so that it does.
    wake = Wake.ROOM | Wake.OWNERS if review.cluster.owners.surging_workload(review.pod) else Wake.NEVER
    return Decision(why=why, wake=wake, restarts_delay=not route.obstacle_passes)


def last_replica(review: Review) -> Objection:
    pod, candidate, controller = review.pod, review.candidate, review.pod.shared.controller
    if not (candidate.needs_replacement and controller and review.route.method == Method.EVICT):
        return None
    count = review.ledger.siblings.count(pod.namespace, controller.uid)
    if count.ready > pod.ready:
        return None
    if pod.ready and (count.present > 1 or candidate.urgency.spares_others):
        why = f"it is the last Ready pod of {controller.kind} {controller.name}"
        return Decision(Hold.PACED if count.present > 1 else Hold.PROTECTED, why, restarts_delay=True)
    if is_protected_as_last(review):
        rule = "only --force would evict it" if candidate.urgency.is_request else "its policy protects LastReplica"
        why = f"its replacement cannot start first ({review.route.no_surge}), and {rule}"
        return Decision(why=f"it has no Ready sibling, {why}", wake=Wake.OWNERS | Wake.ROOM, restarts_delay=True)
    return None


def is_protected_as_last(review: Review) -> bool:
    """Whether LastReplica would keep it from being evicted first."""
    pod, directive, controller = review.pod, review.candidate.directive, review.pod.shared.controller
    if not (controller and "LastReplica" in directive.protect and directive.settings.method == "Auto"):
        return False
    return review.ledger.siblings.count(pod.namespace, controller.uid).ready <= pod.ready


def peers_go_instead(review: Review) -> Objection:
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
    lasting = (unread_owners, protected, not_replaceable, no_room, cannot_surge, last_replica)
    return not any(check(theirs) for check in lasting)
