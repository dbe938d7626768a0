"""A move as a state machine: its next step follows from its record, the cluster and the time.

Surge:  Surging ──▶ Evicting ──▶ Succeeded        Evict first:  Evicting ──▶ Replacing ──▶ Succeeded
           └───────────┴──▶ Undone or Failed                        └────────────┴──▶ Undone or Failed

A surge is Cancelled if its pod goes through no fault of the move. Only a move that cost something has Failed.
A surge with a held eviction turns back only if that eviction does not happen: its replacement is needed in any case.
"""

from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions, Decision
from podberth.decisions.enforce.directives import Mode
from podberth.decisions.enforce.holds import LAST_CALL_SECONDS, hold_ends_at, why_hands_off
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import PROMPT_SECONDS, Move, furthest
from podberth.decisions.enforce.pairing import is_removed_first
from podberth.decisions.enforce.replacement import template_owner
from podberth.decisions.enforce.undo import landed_wrong, reason_to_stop
from podberth.model.moves import HandOver, Method, Phase, PodMove, PodMoveSpec, PodMoveStatus
from podberth.model.objects import OwnerRef, Pod
from podberth.model.units import format_duration, parse_duration
from podberth.model.wire import seconds, timestamp
from podberth.model.workloads import is_handed_over
from podberth.model.workloads.workload import Workload
from podberth.scheduling.cluster import Cluster

_OVERDUE_GRACE_SECONDS = 60.0  # An undo at the deadline has had time to happen by then.


class Write(Enum):
    NONE = auto()
    EVICT = auto()
    GIVE_BACK = auto()


class MoveStep(NamedTuple):
    status: PodMoveStatus  # What the record should say now.
    write: Write = Write.NONE
    look_again_at: float | None = None


def new_move(candidate: Candidate, decision: Decision, cluster: Cluster, ledger: Ledger, now: float) -> Move:
    """The move that a decision with no hold calls for. It has not begun."""
    status = PodMoveStatus(phase=Phase.SURGING if decision.method == Method.SURGE else Phase.EVICTING)
    pod, request = candidate.pod, candidate.request
    name = request.name if request else _record_name(pod, now)
    move = Move(PodMove(pod.namespace, name, now, PodMoveSpec(), status), begun=False, request=request)
    describe_move(move, candidate, decision, cluster, ledger, now)
    return move


def describe_move(
    move: Move, candidate: Candidate, decision: Decision, cluster: Cluster, ledger: Ledger, now: float
) -> None:
    """Write the latest decision into a move that has not begun, and is not in the ledger."""
    pod, directive, owner = candidate.pod, candidate.directive, template_owner(candidate.pod, cluster)
    controller, history = pod.shared.controller, ledger.history(pod)
    move.reserved = decision.replacement and replace(decision.replacement, uid=pod.uid)
    move.record.created = now
    move.record.spec = PodMoveSpec(
        pod=pod.name,
        pod_uid=pod.uid,
        controller=controller,
        workload=cluster.owners.workload(pod),
        from_node=pod.node,
        rule=candidate.rule,
        reason=f"it {candidate}",
        method=decision.method,
        why_not_surge=decision.no_surge,
        mode=Mode.IF_REPLACEABLE if candidate.needs_replacement else Mode.ALWAYS,
        policy=str(directive.policy or ""),
        started_at=timestamp(now),
        deadline=timestamp(now + parse_duration(directive.settings.timeout)),
        ready_pods=ledger.serving(pod.namespace, controller.uid) if controller else 0,
        template_digest=owner.template_digest if owner else "",
        direction=decision.direction,
        wave=ledger.wave_for(pod, directive.after, now).number if candidate.urgency.spares_others else 0,
        repeats=history.repeats(pod),
        failures=history.holding(candidate.urgency).failures,
    )
    if asked := move.request and move.request.spec:
        deadline = asked.deadline if asked.eviction else move.spec.deadline
        move.record.spec = replace(
            move.spec,
            requested_by=asked.requested_by,
            request=asked.request,
            eviction=asked.eviction,
            deadline=deadline,
        )


def recovered_move(pod: Pod, hand_over: HandOver, cluster: Cluster, now: float) -> PodMove:
    """A record for a pod that is handed over and has none. Too little is known to finish its move, so it is undone."""
    spec = PodMoveSpec(
        pod=pod.name,
        pod_uid=pod.uid,
        controller=OwnerRef("apps/v1", "ReplicaSet", hand_over.replica_set, hand_over.replica_set_uid, True),
        workload=cluster.owners.workload(pod),
        from_node=pod.node,
        method=Method.SURGE,
        started_at=timestamp(now),
        deadline=hand_over.deadline or timestamp(now),
    )
    status = PodMoveStatus(phase=Phase.SURGING, undoing=True, message="the record of its move was lost")
    return PodMove(pod.namespace, _record_name(pod, now), int(seconds(hand_over.since)), spec, status)


def _record_name(pod: Pod, now: float) -> str:
    return f"{pod.name[:240].rstrip('.-')}-{int(now * 1000) % 16**8:08x}"


def is_overdue(deadline: float, now: float) -> bool:
    return now > deadline + _OVERDUE_GRACE_SECONDS


def next_step(move: Move, cluster: Cluster, ledger: Ledger, conditions: Conditions, now: float) -> MoveStep:
    state = _State(move, cluster, ledger, conditions, now)
    if move.evicted and state.old:
        return MoveStep(move.status)  # The watch has yet to show the eviction.
    return state.of_surge() if move.spec.method == Method.SURGE else state.of_eviction()


class _State:
    """One look at a move."""

    def __init__(self, move: Move, cluster: Cluster, ledger: Ledger, conditions: Conditions, now: float) -> None:
        self.move, self.cluster, self.ledger, self.conditions, self.now = move, cluster, ledger, conditions, now
        self.old, self.newcomers, self.status = move.old_pod(cluster), move.new_pods(cluster), move.status
        self.replacement = furthest(self.newcomers)
        if new := self.replacement:
            self.status = replace(move.status, to=new.node, replacement=new.name, replacement_uid=new.uid)
        self.count = ledger.siblings.count(move.record.namespace, move.controller)
        controllers, handed_to = cluster.owners.controllers, self.old and self.old.shared.controller
        self.workload = controllers.get(handed_to.uid) if handed_to else None
        self.controller = controllers.get(move.controller) or self.workload  # The commands read no ReplicaSets.
        self.controller_is_gone = move.controller in cluster.owners.gone

    def of_eviction(self) -> MoveStep:
        move, replacement = self.move, self.replacement
        if self.old:
            return self.finish(Phase.UNDONE, "the operator stopped before it evicted the pod")
        if move.spec.controller is None:
            return self.finish(Phase.SUCCEEDED, "no controller replaces the pod")
        if replacement and not move.spec.eviction and (why := landed_wrong(move, None, [replacement], self.cluster)):
            return self.finish(Phase.FAILED, why, mended=False)
        if replacement and replacement.ready and self.available_at <= self.now:
            return self.succeed()
        if self.controller_is_gone:
            self.drop_unready_replacement()
            return self.finish(Phase.SUCCEEDED, "its controller was deleted, so no replacement is wanted")
        if not replacement and self.controller and self.count.present >= self.controller.replicas:
            self.drop_unready_replacement()
            return self.finish(Phase.SUCCEEDED, f"{self.controller} has all the pods that it wants")
        # Only a move that needs its replacement makes its workload wait, and it does so with no time limit.
        limit = move.deadline if move.spec.mode == Mode.ALWAYS else None
        if limit and self.now >= limit:
            return self.finish(Phase.FAILED, f"no replacement was Ready within {self.timeout}")
        waiting = replace(self.status, phase=Phase.REPLACING, message=self.awaited)
        return MoveStep(waiting, look_again_at=self.available_at if replacement and replacement.ready else limit)

    def of_surge(self) -> MoveStep:
        move, old, status, workload = self.move, self.old, self.status, self.workload
        if old is None or not is_handed_over(old):
            return self.after_hand_over()
        if self.controller_is_gone:
            return self.without_replica_set(old, workload)
        if status.undoing:
            return self.undo(status.message, status.mended)
        if move.spec.eviction:
            return self.of_held_eviction(old)
        if why := reason_to_stop(move, old, self.newcomers, self.cluster, self.conditions, self.now):
            return self.undo(why)
        if why := landed_wrong(move, old, self.newcomers, self.cluster):
            # A scale-up may have taken the room that the move was for, or done its work, which earns no back-off.
            scaled_up = len(self.newcomers) > 1
            return self.undo(f"after a scale-up, {why}") if scaled_up else self.undo(why, mended=False)
        late = self.now >= move.deadline
        if workload and self.is_replaced and self.available_at <= self.now:
            if late and move.refusal:
                return self.undo(f"after {self.timeout} the old pod still could not be evicted: {move.refusal}", False)
            self.drop_unready_replacement()
            return self.evict(self.outcome)
        if self.controller and self.controller.creation_failure and not self.replacement:
            return self.undo(f"its replacement was refused: {self.controller.creation_failure}", mended=False)
        if late and self.replacement and self.replacement.ready:
            return self.undo(f"after {self.timeout} it was still {self.awaited}", mended=False)
        if late:
            return self.undo(f"its replacement was not Ready within {self.timeout}", mended=False)
        look_again_at = min(self.available_at, move.deadline) if workload and self.is_replaced else move.deadline
        return MoveStep(replace(status, phase=Phase.SURGING, message=self.awaited), look_again_at=look_again_at)

    def of_held_eviction(self, old: Pod) -> MoveStep:
        """Wherever the replacement lands, the eviction would have put it nowhere better."""
        move, now = self.move, self.now
        stopped = self.conditions.stopped or why_hands_off(old, move.spec, self.cluster, now)
        if self.status.released_at:
            return self.after_release(may_evict=not stopped)
        ends_at, replaced = hold_ends_at(move.record, old, self.cluster), self.workload and self.is_replaced
        if stopped:
            return self.release(stopped, mended=None)
        if move.denied:
            return self.release(move.refusal)
        if replaced and move.refusal and not self.replacement:
            return self.undo(f"{self.controller} wants no replacement, and {move.refusal}")
        if replaced and min(self.available_at, ends_at) <= now and not (move.refusal and now >= ends_at):
            self.drop_unready_replacement()
            return self.evict(self.outcome)
        if not old.ready:
            return self.release("the pod stopped being Ready", mended=None)
        if self.controller and self.controller.creation_failure and not self.replacement:
            return self.release(f"its replacement was refused: {self.controller.creation_failure}")
        if now >= ends_at:
            late = "its node is about to end" if ends_at < move.deadline else f"{self.timeout} have passed"
            what = f"the old pod could not be evicted: {move.refusal}" if replaced else "its replacement was not Ready"
            return self.release(f"{late}, and {what}")
        look_again_at = min(self.available_at, ends_at) if replaced else ends_at
        return MoveStep(replace(self.status, phase=Phase.SURGING, message=self.news), look_again_at=look_again_at)

    def release(self, why: str, mended: bool | None = False) -> MoveStep:
        """From here on the asker's own eviction passes."""
        released_at = timestamp(self.now)
        self.status = replace(self.status, phase=Phase.SURGING, released_at=released_at, message=why, mended=mended)
        return self.after_release(may_evict=True)

    def after_release(self, *, may_evict: bool) -> MoveStep:
        """The eviction is carried out unless podberth was stopped. If a budget keeps the pod, the surge is undone."""
        status, last_call = self.status, seconds(self.status.released_at) + LAST_CALL_SECONDS
        if self.now >= last_call:
            return self.undo(status.message, status.mended)
        was_stopped = status.mended is None and self.old and self.old.ready
        if was_stopped or not may_evict:
            return MoveStep(status, look_again_at=last_call)
        if self.now < self.move.retry_at:
            return MoveStep(status, look_again_at=min(self.move.retry_at, last_call))
        return MoveStep(status, Write.EVICT)

    def after_hand_over(self) -> MoveStep:
        """The old pod has gone, or is no longer its workload's."""
        if self.status.undoing:
            # The replacement keeps its low deletion cost until the ReplicaSet has chosen which pod to remove.
            surplus = self.controller and self.count.present > self.controller.replicas
            if surplus and self.now < (patience := self.move.given_back_at + PROMPT_SECONDS):
                return MoveStep(self.status, look_again_at=patience)
            return self.finish(Phase.UNDONE, self.status.message, self.status.mended)
        if self.old and self.move.refusal:
            return self.finish(Phase.UNDONE, f"the pod could not be handed over: {self.move.refusal}", mended=False)
        if self.old:
            return self.finish(Phase.UNDONE, "the pod was not handed over, or someone gave it another owner")
        if self.status.released_at and not self.is_replaced:
            why = f"the pod went before a replacement was Ready, because {self.status.message}"
            return self.finish(Phase.CANCELLED if self.status.mended is None else Phase.FAILED, why, self.status.mended)
        if self.status.released_at:
            # The pod may have gone a moment before its replacement was Ready, so the cause stays on record.
            self.drop_unready_replacement()
            why = f"{self.outcome}, but its eviction had been released, because {self.status.message}"
            return self.finish(Phase.SUCCEEDED, why, mended=True)
        if self.move.evicted or self.status.phase == Phase.EVICTING:
            self.status = self.move.status  # It says what the eviction rested on, whatever has happened since.
            return self.finish(Phase.SUCCEEDED, self.status.message if self.move.evicted else self.outcome, mended=True)
        return self.after_removal_by_others()

    def after_removal_by_others(self) -> MoveStep:
        """That is no fault of the move, unless its hold may have lapsed, and let the eviction through."""
        move = self.move
        may_have_lapsed = move.spec.eviction and (move.resumed or self.now >= move.deadline)
        was_needed = not (self.is_replaced or self.controller_is_gone)
        if move.resumed and not move.status.message:
            why = "the pod has gone, and nothing shows that an earlier leader handed it over"
        elif self.is_replaced:
            return self.succeed()
        elif move.resumed:
            why = "the pod has gone since an earlier leader began, and no replacement is Ready"
        else:
            why = "someone else removed the pod before its replacement was Ready"
        return self.finish(Phase.FAILED if may_have_lapsed and was_needed else Phase.CANCELLED, why)

    def without_replica_set(self, old: Pod, workload: Workload | None) -> MoveStep:
        """The pod cannot be given back, so it is evicted, but not while its workload needs it."""
        others = self.cluster.pods.select(old.namespace, workload.selector) if workload else []
        ready = sum(pod.ready and not pod.terminating and pod is not old for pod in others)
        is_the_last = old.ready and not ready and workload and workload.uid not in self.cluster.owners.gone
        if (workload and ready >= workload.replicas) or (self.now >= self.move.deadline and not is_the_last):
            self.drop_unready_replacement()
            self.status = replace(self.status, undoing=False)
            return self.evict("its ReplicaSet was deleted")
        waiting = replace(self.status, message="its ReplicaSet was deleted, and no other has its pods Ready yet")
        return MoveStep(waiting, look_again_at=self.move.deadline if self.now < self.move.deadline else None)

    @property
    def is_replaced(self) -> bool:
        """Whether the ReplicaSet can do without the old pod, even if an HPA has scaled it meanwhile."""
        if self.controller is None:
            return False
        wanted, replacement = self.controller.replicas, self.replacement
        if replacement and self.move.spec.eviction:
            return replacement.ready  # Whether a sibling that has failed meanwhile keeps the pod is for budgets to say.
        serving = self.ledger.serving(self.move.record.namespace, self.move.controller, but=self.move)
        enough = serving >= min(self.move.spec.ready_pods, wanted)
        return enough and bool(replacement.ready if replacement else self.count.present >= wanted)

    @property
    def available_at(self) -> float:
        return self.move.ready_changed_at + self.controller.min_ready_seconds if self.controller else 0.0

    @property
    def timeout(self) -> str:
        move = self.move  # A surge that an eviction has joined began before that.
        return format_duration(move.deadline - min(move.started, move.record.requested_at or move.started))

    @property
    def awaited(self) -> str:
        if self.replacement is None:
            return "waiting for a replacement to be created"
        name = self.replacement.name
        if not self.replacement.ready:
            return f"waiting for {name} to be {'Ready' if self.replacement.node else 'scheduled'}"
        if self.move.spec.method == Method.SURGE and not self.is_replaced:
            return f"waiting for another pod of its workload to be Ready again, although {name} is"
        return f"waiting until {name} has been Ready for minReadySeconds"

    @property
    def news(self) -> str:
        """For whoever waits for the eviction."""
        if not (new := self.replacement):
            return self.awaited
        if new.ready:
            return f"{new.name} is Ready, and waits for minReadySeconds"
        return f"{new.name} is starting on {new.node}" if new.node else f"{new.name} has no node"

    @property
    def outcome(self) -> str:
        name, node = self.status.replacement, self.status.to
        return f"its replacement {name} is Ready on {node}" if name else "its workload has enough Ready pods"

    def drop_unready_replacement(self) -> None:
        """A move that ends well must not name a pod that has gone, or that never served."""
        if not (self.replacement and self.replacement.ready):
            self.status = replace(self.status, to="", replacement="", replacement_uid="")

    def evict(self, message: str) -> MoveStep:
        evicting = replace(self.status, phase=Phase.EVICTING, message=message)
        if self.now < self.move.retry_at:
            return MoveStep(replace(evicting, message=self.move.refusal or message), look_again_at=self.move.retry_at)
        return MoveStep(evicting, Write.EVICT)

    def undo(self, why: str, mended: bool | None = None) -> MoveStep:
        """It waits while the ReplicaSet would answer by removing another move's replacement instead of this one's."""
        status, own = replace(self.status, undoing=True, message=why, mended=mended), self.replacement
        others = self.ledger.surges(self.move.record.namespace, self.move.controller)
        theirs = (new for each in others if each is not self.move for new in each.new_pods(self.cluster))
        if own and any(is_removed_first(new, own) for new in theirs):
            return MoveStep(replace(status, phase=Phase.SURGING))
        return MoveStep(status, Write.GIVE_BACK)

    def succeed(self) -> MoveStep:
        self.drop_unready_replacement()
        return self.finish(Phase.SUCCEEDED, self.outcome, mended=True)

    def finish(self, phase: Phase, message: str, mended: bool | None = None) -> MoveStep:
        finished_at = timestamp(self.now)
        return MoveStep(
            replace(self.status, phase=phase, message=message, mended=mended, undoing=False, finished_at=finished_at)
        )
