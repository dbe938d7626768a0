"""What `evaluate` is told by a running operator, and what it answers."""

from collections.abc import Mapping
from enum import Flag, StrEnum, auto
from typing import NamedTuple

from podberth.decisions.enforce.candidate import Candidate
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm


class Hold(StrEnum):
    """Why a pod stays. These are Event reasons, and the `reason` label of podberth_eviction_holds_total."""

    OWNER_UNREADABLE = "OwnerUnreadable"
    PROTECTED = "Protected"
    NOT_REPLACEABLE = "NotReplaceable"
    PACED = "Paced"
    PEER_GOES = "PeerGoes"
    HARMS_OTHERS = "HarmsOthers"
    NOWHERE_TO_GO = "NowhereToGo"
    CANNOT_SURGE = "CannotSurge"
    WEBHOOK_UNAVAILABLE = "WebhookUnavailable"
    BACKED_OFF = "BackedOff"
    SURGE_FAILED = "SurgeFailed"
    PAUSED = "Paused"
    OUTSIDE_WINDOW = "OutsideWindow"
    DRY_RUN = "DryRun"
    DISRUPTION_BUDGET = "DisruptionBudget"
    RATE_LIMITED = "RateLimited"
    REFUSED = "Refused"
    CANNOT_RECORD = "CannotRecord"
    # These two are no obstacles, and get no Event.
    MOVING = "Moving"
    DELAYED = "Delayed"


class Wake(Flag):
    """The changes that can end a hold. A change to the pod, its node, its claims or its policies always can."""

    NEVER = 0
    ROOM = auto()  # Almost any change in the cluster.
    NODES = auto()
    WORKLOAD = auto()  # A change to one of its workload's pods, or the end of one of its moves.
    OWNERS = auto()  # These are looked at again from time to time.
    BUDGETS = auto()
    OPERATOR = auto()  # The pause, the webhook, or the right to surge.


class Delay(NamedTuple):
    broken_since: Mapping[str, float]
    movable_since: float  # Since when nothing in the cluster has stood in the way of the move.
    waited_for_room: bool = False


class Conditions(NamedTuple):
    """What only a running operator knows. The defaults are those of a healthy one, after the delay has passed."""

    dry_run: bool = False
    webhook_up: bool = True
    webhook_is_broken: bool = False  # It is down for a known cause, and not merely being loaded.
    unread_owner: str = ""  # Each of these is a reason in words, or empty.
    no_surge: str = ""
    rate_limit: str = ""
    cannot_record: str = ""
    stopped: str = ""  # Why every surge must be undone.
    refusal: "Decision | None" = None  # The API server's last refusal, until it is worth asking again.
    delay: Delay | None = None


SURGES_ARE_OFF = "surges are switched off (the chart's surge.enabled is false)"


def why_stopped(dry_run: bool, max_evictions_per_minute: int) -> str:
    if dry_run:
        return "the operator is in a dry run"
    return "" if max_evictions_per_minute else "the limit is 0 evictions a minute"


class Decision(NamedTuple):
    hold: Hold | None = None  # None means that the pod moves.
    why: str = ""
    method: Method = Method.EVICT
    replacement: Pod | None = None  # On a node that it fits. On none if it would wait for an autoscaler.
    direction: NodeTerm | None = None  # Where to direct the replacement, if the scheduler might pick a wrong node.
    wake: Wake = Wake.NEVER
    retry_at: float | None = None
    restarts_delay: bool = False
    no_surge: str = ""  # Why a pod that moves is evicted first.
    is_final: bool = False  # Whether the hold ends a person's request, since no wait would help.


def describe(candidate: Candidate, decision: Decision) -> str:
    """The sentence of the Event."""
    pod = candidate.pod
    if decision.hold:
        return f"{pod} stays {f'on {pod.node}' if pod.node else 'Pending'} although it {candidate}: {decision.why}."
    return describe_eviction(str(pod), pod.node, f"it {candidate}", decision.why)


def describe_eviction(pod: str, node: str, reason: str, replacement: str) -> str:
    return f"{pod} is evicted{f' from {node}' if node else ''}: {reason}{f'; {replacement}' if replacement else ''}."
