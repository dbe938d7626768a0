"""PodMove, the record of one move, and the annotation on a pod that a surge has handed to its workload."""

from enum import StrEnum
from typing import Annotated

import msgspec
from msgspec import Struct, field

from podberth.model import checks
from podberth.model.objects import OwnerRef, Pod
from podberth.model.reasons import REQUEST_RULE
from podberth.model.rules import LabelSelector, NodeTerm, Value
from podberth.model.schema import UNSTORED, Limits
from podberth.model.wire import Metadata, Source, Timestamp, Wire, decode, seconds
from podberth.model.workloads import kind_of


class Method(StrEnum):
    SURGE = "Surge"
    EVICT = "Evict"


class Phase(StrEnum):
    PENDING = "Pending"
    SURGING = "Surging"
    EVICTING = "Evicting"
    REPLACING = "Replacing"
    SUCCEEDED = "Succeeded"
    UNDONE = "Undone"
    CANCELLED = "Cancelled"
    FAILED = "Failed"


OPEN_PHASES = (Phase.PENDING, Phase.SURGING, Phase.EVICTING, Phase.REPLACING)


class HeldEviction(Value, frozen=True):
    requested_at: Timestamp = None
    """When podberth first refused it."""
    grace_period_seconds: int | None = None
    """The grace period that it asked for. It is absent if the pod's own applies."""


class Nodes(Value, frozen=True):
    name: str = ""
    """The name of one node."""
    selector: LabelSelector | None = None
    """The labels of any number of nodes."""

    schema_checks = (checks.NAME_OR_SELECTOR,)

    def __str__(self) -> str:
        return self.name or str(self.selector)


class MoveRequest(Value, frozen=True):
    to: Nodes | None = None
    """Where the replacement must run. Without it, any node but the pod's own will do."""
    not_to: Annotated[tuple[Nodes, ...], Limits(maxItems=64)] = ()
    """Further nodes on which the replacement must not run."""
    evict: Annotated[bool, UNSTORED] = False
    """Evict the pod first if its replacement cannot start first."""
    force: Annotated[bool, UNSTORED] = False
    """Move it although `protect` would hold it. Never, a pause and disruption budgets still hold it."""
    timeout: Annotated[str, checks.DURATION, UNSTORED] = "10m"
    """How long the move may wait to begin. The surge then has this long too, or its policy's timeout if longer."""


class PodMoveSpec(Value, frozen=True):
    pod: str = ""
    """The name of the pod that leaves. It is all that a request needs."""
    pod_uid: str = ""
    """The uid of that pod. A request that gives it is not carried out on a later pod of the same name."""
    request: MoveRequest | None = None
    """How a person wants the pod moved."""
    controller: OwnerRef | None = None
    """The controller that makes the replacement."""
    workload: OwnerRef | None = None
    """The topmost controller of the pod."""
    from_node: str = field(default="", name="from")
    """The node that the pod leaves."""
    rule: str = ""
    """The first rule that calls for the move, or Request."""
    reason: str = ""
    """Why the pod moves, in words."""
    method: Method | None = None
    """Surge starts the replacement first. Evict evicts first."""
    why_not_surge: str = ""
    """Why the pod is evicted first. It is absent under Always, which asks for that."""
    mode: str = ""
    """IfReplaceable or Always."""
    policy: str = ""
    """The policy that enforces the rule. It is absent if an annotation does."""
    started_at: Timestamp = None
    """When the move began."""
    deadline: Timestamp = None
    """When a surge that has not finished is undone, and a held eviction is let through."""
    requested_by: str = ""
    """The user or service account that asked for the pod to leave. It is absent if only a rule calls for the move.
    Whoever writes a request can name only themselves."""
    eviction: HeldEviction | None = None
    """Someone else's eviction, which podberth holds and then carries out."""
    ready_pods: int = 0
    """How many pods of the controller were Ready at the start."""
    template_digest: str = ""
    """A digest of the pod template at the start. A surge is undone if the template changes."""
    direction: NodeTerm | None = None
    """The nodes that the controller's new pods are made to prefer while the move is surging."""
    wave: int = 0
    """For an optional rule: the number of its wave. The moves of one wave run side by side."""
    repeats: int = 0
    """How many moves in a row led to this pod. Back-off counts them."""
    failures: int = 0
    """How many moves of the workload in a row mended nothing before this one. Back-off counts them."""


class PodMoveStatus(Value, frozen=True, kw_only=True):
    phase: Phase
    """Pending, Surging, Evicting and Replacing are open. Succeeded, Undone, Cancelled and Failed are final."""
    to: str = ""
    """The node that the replacement got."""
    replacement: str = ""
    """The name of the replacement."""
    replacement_uid: str = ""
    """The uid of the replacement."""
    message: str = ""
    """What the move waits for, or why it ended."""
    undoing: bool = False
    """Whether the old pod is being given back to its ReplicaSet."""
    released_at: Timestamp = None
    """When podberth stopped holding the eviction, if that was before a replacement was Ready."""
    mended: bool | None = None
    """Whether the move mended the breach. It is absent if the move was stopped, which causes no back-off."""
    finished_at: Timestamp = None
    """When the move ended."""


class PodMove(Struct, eq=False, gc=False):
    namespace: str
    name: str
    created: float  # By the API server's clock, like the age of a pod.
    spec: PodMoveSpec
    status: PodMoveStatus
    uid: str = ""
    version: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.namespace, self.name

    @property
    def is_open(self) -> bool:
        return self.status.phase in OPEN_PHASES

    @property
    def is_pending(self) -> bool:
        return self.status.phase == Phase.PENDING

    @property
    def is_requested(self) -> bool:
        """Whether someone else caused it, by an eviction or a request, so that it is older than its move."""
        return self.spec.eviction is not None or self.spec.request is not None

    @property
    def requested_at(self) -> float:
        """Of its eviction."""
        return seconds(self.spec.eviction.requested_at) if self.spec.eviction else 0.0

    @property
    def holds_eviction(self) -> bool:
        status = self.status
        waiting = self.is_open and status.phase != Phase.REPLACING and not (status.released_at or status.undoing)
        return self.spec.eviction is not None and waiting


def record_name(pod: Pod, suffix: str) -> str:
    """Cut so that it stays a valid name."""
    return f"{pod.name[:240].rstrip('.-')}-{suffix}"


def request_for(pod: Pod, request: MoveRequest, name: str, asker: str, now: float) -> PodMove:
    spec = PodMoveSpec(
        pod=pod.name, pod_uid=pod.uid, request=request, from_node=pod.node, rule=REQUEST_RULE, requested_by=asker
    )
    return PodMove(pod.namespace, name, now, spec, PodMoveStatus(phase=Phase.PENDING))


class PodMoveResource(Wire):
    """The record of one move of one pod. Create one with spec.pod to ask for a move; podberth fills in the rest."""

    spec: PodMoveSpec = PodMoveSpec()
    """What was asked for, and what podberth decided before it touched the pod."""
    status: PodMoveStatus = PodMoveStatus(phase=Phase.PENDING)
    """How far the move has come."""


class _PodMove(PodMoveResource, kw_only=True):
    metadata: Metadata


def decode_pod_move(raw: Source) -> PodMove:
    wire = decode(raw, _PodMove)
    metadata = wire.metadata
    created, spec, status = seconds(metadata.creation_timestamp), wire.spec, wire.status
    return PodMove(metadata.namespace, metadata.name, created, spec, status, metadata.uid, metadata.resource_version)


class HandOver(Value, frozen=True):
    """The value of podberth.dev/handed-over. It is enough to undo a surge whose PodMove is gone."""

    replica_set: str
    replica_set_uid: str = ""
    move: str = ""
    since: Timestamp = None
    deadline: Timestamp = None
    do_not_disrupt: bool = False  # Whether podberth added Karpenter's annotation, and must take it off again.


def has_podberths_do_not_disrupt(pod: Pod) -> bool:
    """By the annotation alone, which outlasts the hand-over if someone else gives the pod another owner."""
    note = _decode_hand_over(pod.shared.annotations.handed_over)
    return bool(note and note.do_not_disrupt)


def hand_over_of(pod: Pod) -> HandOver | None:
    """None unless the pod belongs to its workload now. The owner reference decides that, and not the annotation."""
    annotation, controller = pod.shared.annotations.handed_over, pod.shared.controller
    template_hash = pod.labels.get(kind_of(controller).hash_label, "")
    if controller is None or not kind_of(controller).can_surge or (annotation is None and not template_hash):
        return None
    # Each kind that can surge names its ReplicaSets like this.
    return _decode_hand_over(annotation) or HandOver(f"{controller.name}-{template_hash}")


def _decode_hand_over(annotation: str | None) -> HandOver | None:
    try:
        return msgspec.json.decode(annotation, type=HandOver) if annotation else None
    except (ValueError, RecursionError):
        return None
