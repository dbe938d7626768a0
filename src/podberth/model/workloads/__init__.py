"""The kinds of workload: `kind` is the interface, each kind has a file, and `KINDS` is the one table of them."""

from podberth.model.objects import OwnerRef, Pod
from podberth.model.workloads.deployment import Deployment
from podberth.model.workloads.job import Job
from podberth.model.workloads.kind import WorkloadKind
from podberth.model.workloads.replica_set import ReplicaSet
from podberth.model.workloads.stateful_set import StatefulSet

KINDS = {kind.name: kind for kind in (Deployment(), ReplicaSet(), StatefulSet(), Job())}
_UNKNOWN = WorkloadKind()


def kind_of(owner: OwnerRef | None) -> WorkloadKind:
    kind = KINDS.get(owner.kind, _UNKNOWN) if owner else _UNKNOWN
    return kind if owner and kind.group == owner.group else _UNKNOWN


def is_handed_over(pod: Pod) -> bool:
    """Only a surge makes such a workload the direct owner of a pod."""
    return kind_of(pod.shared.controller).can_surge
