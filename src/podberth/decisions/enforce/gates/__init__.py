"""Everything that can hold a pod back, in order. A new gate is a function in one of these files and a row here."""

from collections.abc import Callable
from typing import NamedTuple

from podberth.decisions.enforce.decision import Decision, Hold, Wake
from podberth.decisions.enforce.gates import eligibility, harm, held_eviction, pacing, timing
from podberth.decisions.enforce.gates.review import Objection, Review
from podberth.model.reasons import Urgency


class Gate(NamedTuple):
    hold: Hold
    check: Callable[[Review], Objection]
    wake: Wake = Wake.NEVER

    def decide(self, review: Review) -> Decision | None:
        """None if the pod may pass."""
        if not (objection := self.check(review)):
            return None
        decision = Decision(why=objection) if isinstance(objection, str) else objection
        return decision._replace(hold=decision.hold or self.hold, wake=decision.wake | self.wake)


GATES = (
    Gate(Hold.MOVING, pacing.already_moving, Wake.WORKLOAD),
    Gate(Hold.MOVING, pacing.request_has_ended),
    Gate(Hold.OWNER_UNREADABLE, eligibility.unread_owners, Wake.OWNERS),
    Gate(Hold.PROTECTED, eligibility.protected),
    Gate(Hold.NOT_REPLACEABLE, eligibility.not_replaceable),
    Gate(Hold.NOT_REPLACEABLE, eligibility.futile),
    Gate(Hold.PACED, eligibility.left_to_its_workload, Wake.OWNERS | Wake.WORKLOAD),
    Gate(Hold.PACED, pacing.no_free_slot, Wake.WORKLOAD),
    Gate(Hold.PACED, pacing.workload_unsettled, Wake.WORKLOAD),
    Gate(Hold.PACED, pacing.shared_spread_in_flux, Wake.ROOM),
    Gate(Hold.PEER_GOES, eligibility.peers_go_instead, Wake.ROOM),
    Gate(Hold.HARMS_OTHERS, harm.strands_a_follower, Wake.ROOM),
    Gate(Hold.NOWHERE_TO_GO, eligibility.no_room, Wake.ROOM),
    Gate(Hold.CANNOT_SURGE, eligibility.cannot_surge, Wake.OPERATOR),
    Gate(Hold.PROTECTED, eligibility.last_replica, Wake.WORKLOAD),
    Gate(Hold.HARMS_OTHERS, harm.would_preempt, Wake.ROOM),
    Gate(Hold.HARMS_OTHERS, harm.upsets_a_controller, Wake.ROOM | Wake.OWNERS),
    # From here on a pod has somewhere to go. Should it lose that, its delay must start anew, so nodes wake it too.
    Gate(Hold.PACED, pacing.last_replacement_unproven, Wake.NODES | Wake.WORKLOAD),
    Gate(Hold.DELAYED, timing.delay_running, Wake.NODES),
    Gate(Hold.WEBHOOK_UNAVAILABLE, timing.webhook_down, Wake.NODES | Wake.OPERATOR),
    Gate(Hold.BACKED_OFF, pacing.backed_off, Wake.NODES | Wake.WORKLOAD),
    Gate(Hold.PAUSED, timing.paused, Wake.NODES | Wake.OPERATOR),
    Gate(Hold.OUTSIDE_WINDOW, timing.outside_windows, Wake.NODES | Wake.OPERATOR),
    Gate(Hold.DRY_RUN, timing.dry_run),
    Gate(Hold.CANNOT_RECORD, lambda review: review.conditions.cannot_record, Wake.NODES | Wake.OPERATOR),
    Gate(Hold.DISRUPTION_BUDGET, timing.budget_refuses, Wake.NODES | Wake.BUDGETS),
    Gate(Hold.REFUSED, lambda review: review.conditions.refusal, Wake.NODES),
    Gate(Hold.PACED, harm.room_in_dispute, Wake.ROOM),
    Gate(Hold.PACED, pacing.direction_in_use, Wake.ROOM),
    Gate(Hold.RATE_LIMITED, timing.rate_limited),
)

EVICTION_GATES = (
    Gate(Hold.MOVING, pacing.already_moving, Wake.WORKLOAD),
    Gate(Hold.MOVING, pacing.request_has_ended),
    Gate(Hold.PAUSED, held_eviction.switched_off),
    Gate(Hold.PACED, held_eviction.no_free_slot, Wake.WORKLOAD | Wake.BUDGETS),
    Gate(Hold.PACED, held_eviction.spread_in_flux, Wake.WORKLOAD),
    Gate(Hold.DISRUPTION_BUDGET, timing.budget_refuses, Wake.ROOM | Wake.BUDGETS),
    Gate(Hold.REFUSED, lambda review: review.conditions.refusal),
    Gate(Hold.PACED, held_eviction.direction_in_use, Wake.WORKLOAD | Wake.ROOM),
)
"""The pod goes in any case, so it waits only for what would have kept it without podberth, and to keep its spread."""


def gates_for(urgency: Urgency) -> tuple[Gate, ...]:
    return EVICTION_GATES if urgency.is_eviction else GATES
