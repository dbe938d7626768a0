"""One move: its record, and what its owner knows beside that."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from podberth.model.moves import Method, PodMove, PodMoveSpec, PodMoveStatus
from podberth.model.objects import OwnerRef, Pod
from podberth.model.reasons import Urgency, urgency_of
from podberth.model.wire import seconds
from podberth.model.workloads import kind_of
from podberth.scheduling.cluster import Cluster

PROMPT_SECONDS = 30.0  # A replacement that can be created and scheduled has been by then.


@dataclass(eq=False)
class Move:
    """All but the record can be found out again after a restart."""

    record: PodMove
    reserved: Pod | None = None  # The predicted replacement, with the old pod's uid, until the real one is bound.
    begun: bool = True  # False from its clearance until its record is written.
    request: PodMove | None = None  # Its record as it was while Pending, and is again if the move does not begin.
    newcomers: dict[str, str] = field(default_factory=dict)  # By name, the uids of the pods that may replace it.
    ready_changed_at: float = 0.0  # When a pod of its controller last became Ready.
    resumed: bool = False  # Then its record may lack what the earlier leader did last.
    is_withdrawn: bool = False  # Whether someone has deleted its record.
    evicted: bool = False
    refusal: str = ""  # Why the last attempt to hand over or evict the old pod failed.
    denied: bool = False  # Whether that was a denial of its eviction, which no wait will end.
    retry_at: float = 0.0
    given_back_at: float = 0.0

    @property
    def spec(self) -> PodMoveSpec:
        return self.record.spec

    @property
    def status(self) -> PodMoveStatus:
        return self.record.status

    @property
    def urgency(self) -> Urgency:
        return urgency_of(self.spec.rule)

    @property
    def workload(self) -> str:
        return self.spec.workload.uid if self.spec.workload else self.spec.pod_uid

    @property
    def controller(self) -> str:
        return self.spec.controller.uid if self.spec.controller else ""

    @property
    def started(self) -> float:
        return seconds(self.spec.started_at)

    @property
    def deadline(self) -> float:
        return seconds(self.spec.deadline)

    def old_pod(self, cluster: Cluster) -> Pod | None:
        """None once it is terminating."""
        pod = cluster.pods.get(self.record.namespace, self.spec.pod)
        return pod if pod and pod.uid == self.spec.pod_uid and not pod.terminating else None

    def new_pods(self, cluster: Cluster) -> list[Pod]:
        """The pods that its controller has made since it began, and that are still there."""
        pods = (cluster.pods.get(self.record.namespace, name) for name in self.newcomers)
        return [p for p in pods if p and p.uid == self.newcomers[p.name] and not (p.terminating or p.finished)]

    def replacement(self, cluster: Cluster) -> Pod | None:
        """The one that its record names, if that is still there."""
        pod = self.replacement_even_if_failed(cluster)
        return pod if pod and not pod.finished else None

    def replacement_even_if_failed(self, cluster: Cluster) -> Pod | None:
        pod = cluster.pods.get(self.record.namespace, self.status.replacement)
        return pod if pod and pod.uid == self.status.replacement_uid and not pod.terminating else None

    def owners(self, cluster: Cluster) -> list[OwnerRef]:
        """Those whose state its next step depends on."""
        old = self.old_pod(cluster) if self.spec.method == Method.SURGE else None
        return [*filter(None, [self.spec.controller]), *(old.shared.owners if old else ())]

    def could_be_replaced_by(self, pod: Pod) -> bool:
        """A replacement has the same controller and, for a named member, the same name."""
        controller = pod.shared.controller
        if not controller or controller.uid != self.controller or pod.uid == self.spec.pod_uid:
            return False
        return not kind_of(controller).has_members or pod.name == self.spec.pod


def as_replica(old: Pod, spec: PodMoveSpec) -> Pod:
    """Policies and Never may name the ReplicaSet, which a handed-over pod no longer has among its owners."""
    if not (replica_set := spec.controller) or replica_set == old.shared.controller:
        return old
    return replace(old, shared=replace(old.shared, controller=replica_set, owners=(replica_set, *old.shared.owners)))


def furthest(newcomers: Iterable[Pod]) -> Pod | None:
    """Replicas cannot be told apart, so after a scale-up the one that has come furthest counts as the replacement."""
    return max(newcomers, key=lambda pod: (pod.ready, bool(pod.node)), default=None)
