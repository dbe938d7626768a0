"""The kinds of workload. A new kind is one file, and one row of `KINDS`.

`kind` is the interface, and each kind's file overrides what differs. `workload` decodes an object of any kind from the
shapes in `spec`. Code elsewhere asks `kind_of(owner)` or `Workload.traits`, and compares no names.
"""

from functools import lru_cache

from podberth.model.objects import OwnerRef, Pod
from podberth.model.workloads.cron_job import CronJob
from podberth.model.workloads.daemon_set import DaemonSet
from podberth.model.workloads.deployment import Deployment
from podberth.model.workloads.job import Job
from podberth.model.workloads.kind import WorkloadKind
from podberth.model.workloads.replica_set import ReplicaSet
from podberth.model.workloads.rollout import Rollout
from podberth.model.workloads.stateful_set import StatefulSet

KINDS = {
    kind.name: kind for kind in (Deployment(), ReplicaSet(), StatefulSet(), DaemonSet(), Job(), CronJob(), Rollout())
}
USER_KINDS = {name: kind for name, kind in KINDS.items() if not kind.is_go_between}
"""Those that users write and ask about. The commands read these in full."""
HASH_LABELS = tuple(kind.hash_label for kind in KINDS.values() if kind.hash_label)
_SURGING = {name for name, kind in KINDS.items() if kind.can_surge}
_UNKNOWN = WorkloadKind()


def kind_named(name: str) -> WorkloadKind:
    return KINDS.get(name, _UNKNOWN)


def kind_of(owner: OwnerRef | None) -> WorkloadKind:
    return _kind_in(owner.api_version, owner.kind) if owner else _UNKNOWN


@lru_cache(maxsize=256)
def _kind_in(api_version: str, name: str) -> WorkloadKind:
    kind = kind_named(name)
    return kind if kind.group == OwnerRef(api_version).group else _UNKNOWN


def is_handed_over(pod: Pod) -> bool:
    """Only a surge makes such a workload the direct owner of a pod."""
    controller = pod.shared.controller
    return controller is not None and controller.kind in _SURGING and kind_of(controller).can_surge
