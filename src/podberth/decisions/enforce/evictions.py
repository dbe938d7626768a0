"""The answer to someone else's eviction, which any replica gives from its own index.

answer_eviction ──▶ a Pending PodMove ──▶ the reason Drain ──▶ EVICTION_GATES ──▶ a move like any other
"""

from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.candidates import requested_candidate
from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.enforce.holds import (
    PASS_SECONDS,
    TAKE_UP_SECONDS,
    held_evictions_of_workload,
    hold_ends_at,
    leaves_several_domains,
    why_hands_off,
)
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.route import route_for_eviction
from podberth.decisions.matching import match_policies
from podberth.model.moves import (
    HeldEviction,
    Method,
    Phase,
    PodMove,
    PodMoveSpec,
    PodMoveStatus,
    hand_over_of,
    record_name,
)
from podberth.model.objects import Pod
from podberth.model.reasons import EVICTION_RULE
from podberth.model.units import parse_duration
from podberth.model.wire import rfc3339, seconds, timestamp
from podberth.model.workloads import is_handed_over, kind_of
from podberth.scheduling.budgets import budget_objection, covering_budgets
from podberth.scheduling.cluster import Cluster


class Eviction(NamedTuple):
    pod: Pod
    user: str
    grace_seconds: int | None = None


class Answer(NamedTuple):
    held: PodMove | None = None  # The record that holds the eviction. With none it passes, and budgets decide.
    is_new: bool = False  # Whether that record has yet to be created.
    why: str = ""  # Why it passes. Empty if the pod is none of podberth's business.
    is_dry_run: bool = False  # Whether it would have been held otherwise.


def is_covered(pod: Pod, cluster: Cluster) -> bool:
    """A quick test, which passes every pod whose eviction could be held once its owners are read."""
    if pod.finished or pod.terminating or not pod.node:
        return False
    matched = match_policies(pod, cluster)
    enforced = directive_for(EVICTION_RULE, pod, (*matched.policies, *matched.undecided))
    return bool(enforced or is_handed_over(pod) or cluster.moves.open_eviction(pod))


def answer_eviction(eviction: Eviction, last: PodMove | None, cluster: Cluster, now: float) -> Answer:
    """`last` is the record of the pod's latest eviction that was held."""
    pod = eviction.pod
    if not is_covered(pod, cluster):
        return Answer()
    held = last.spec if last and last.is_open else None
    if why := why_hands_off(pod, held, cluster, now) or ("" if pod.ready else "it is not Ready"):
        return Answer(why=why)
    if last and last.is_open:
        why = _why_hold_is_over(last, pod, cluster, now)
        return Answer(why=why) if why else Answer(last)
    if last and last.status.mended is False and now < (until := seconds(last.status.finished_at) + PASS_SECONDS):
        return Answer(
            why=f"until {rfc3339(until)}, or until PodMove {last.name} is deleted, since {last.status.message}"
        )
    return _shield(eviction, last, cluster, now) if is_handed_over(pod) else _hold(eviction, last, cluster, now)


def would_be_held(but: str) -> Answer:
    return Answer(why=f"its replacement would start first, but {but}", is_dry_run=True)


def describe_hold(record: PodMove) -> str:
    """What a drain shows while it waits."""
    news = record.status.message
    return f"{record.namespace}/{record.spec.pod} leaves when its replacement is Ready{f'; {news}' if news else ''}"


def joined(surge: PodMoveSpec, request: PodMoveSpec) -> PodMoveSpec:
    """A surge that another rule began now has an eviction to carry out."""
    deadline = min(surge.deadline, request.deadline, key=seconds)
    return replace(surge, requested_by=request.requested_by, eviction=request.eviction, deadline=deadline)


def _why_hold_is_over(record: PodMove, pod: Pod, cluster: Cluster, now: float) -> str:
    status = record.status
    if status.released_at or status.undoing:
        return status.message
    if now >= hold_ends_at(record, pod, cluster):
        return "its hold has run out"
    is_taken_up = not record.is_pending or status.message or is_handed_over(pod)
    if not is_taken_up and now >= record.requested_at + TAKE_UP_SECONDS:
        return "no leader has taken up its move"
    return ""


def _hold(eviction: Eviction, last: PodMove | None, cluster: Cluster, now: float) -> Answer:
    pod, matched = eviction.pod, match_policies(eviction.pod, cluster)
    if not (directive := directive_for(EVICTION_RULE, pod, matched.policies)):
        return Answer(why="its owners cannot be read, so no policy is known to cover it" if matched.undecided else "")
    record = _request(eviction, last, now + parse_duration(directive.settings.timeout), cluster, now)
    candidate = requested_candidate(pod, record, matched, cluster)
    assert candidate
    record.spec = replace(record.spec, reason=f"it {candidate}", policy=str(directive.policy or ""))
    route = route_for_eviction(candidate, cluster, Ledger(cluster), Conditions())
    # A drain asks about a whole node at once. If there was no time to read the owners, the leader decides.
    is_unread = _may_have_unread_workload(pod, cluster)
    if is_unread and directive.dry_run:
        return Answer(why="its owners could not be read in time")
    if route.method != Method.SURGE and not (is_unread or _is_behind_siblings(pod, cluster)):
        return Answer(why=route.no_surge)
    if why := budget_objection(pod, cluster, with_extra_pod=True):
        return Answer(why=f"a Ready replacement would not help: {why}")
    if directive.dry_run:
        return would_be_held(f"policy {directive.policy} is a dry run")
    return _if_there_is_time(record, pod, cluster, now)


def _may_have_unread_workload(pod: Pod, cluster: Cluster) -> bool:
    owners, controller = cluster.owners, pod.shared.controller
    if not (controller and kind_of(controller).is_go_between):
        return False
    if workload := owners.surging_workload(pod):
        return workload.uid not in owners.controllers and workload.uid not in owners.gone
    return controller in owners.ancestry(pod).unknown


def _is_behind_siblings(pod: Pod, cluster: Cluster) -> bool:
    """Whether held evictions of its siblings would have spent its budget, or it must take turns with them."""
    if leaves_several_domains(pod, cluster):
        return True
    held = len(held_evictions_of_workload(pod, cluster))
    return any(held >= max(budget.allowed, 1) for budget in covering_budgets(pod, cluster))


def _shield(eviction: Eviction, last: PodMove | None, cluster: Cluster, now: float) -> Answer:
    """A pod is shielded only as long as its surge goes on, whatever rule began that."""
    pod, note = eviction.pod, hand_over_of(eviction.pod)
    surge = cluster.moves.by_key.get((pod.namespace, note.move)) if note else None
    if not (note and note.deadline) or (surge and (surge.status.undoing or not surge.is_open)):
        return Answer(why="its surge is being undone")
    return _if_there_is_time(_request(eviction, last, seconds(note.deadline), cluster, now), pod, cluster, now)


def _if_there_is_time(record: PodMove, pod: Pod, cluster: Cluster, now: float) -> Answer:
    if now < hold_ends_at(record, pod, cluster):
        return Answer(record, is_new=True)
    return Answer(why="its node is about to end" if now < seconds(record.spec.deadline) else "its timeout has passed")


def _request(eviction: Eviction, last: PodMove | None, deadline: float, cluster: Cluster, now: float) -> PodMove:
    pod = eviction.pod
    spec = PodMoveSpec(
        pod=pod.name,
        pod_uid=pod.uid,
        controller=pod.shared.controller,
        workload=cluster.owners.workload(pod),
        from_node=pod.node,
        rule=EVICTION_RULE,
        started_at=timestamp(now),
        deadline=timestamp(deadline),
        requested_by=eviction.user,
        eviction=HeldEviction(timestamp(now), eviction.grace_seconds),
    )
    # Every replica comes to the same name, so that an asker who retries on all of them gets one record.
    suffix = blake2b(f"{pod.uid}/{last.name if last else ''}".encode(), digest_size=4).hexdigest()
    return PodMove(pod.namespace, record_name(pod, suffix), now, spec, PodMoveStatus(phase=Phase.PENDING))
