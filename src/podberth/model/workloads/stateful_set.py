"""A StatefulSet's members keep their names and claims."""

from podberth.model.objects import Pod
from podberth.model.workloads.kind import WorkloadKind

REVISION_LABEL = "controller-revision-hash"


def ordinal_of(member: Pod) -> int | None:
    """Anyone can name a pod, so only the first ten digits count."""
    digits = member.name.rpartition("-")[2]
    return int(digits[:10]) if digits.isdecimal() else None


class StatefulSet(WorkloadKind):
    group, name, plural, short_name = "apps", "StatefulSet", "statefulsets", "sts"
    has_members = keeps_replicas = rolls_out = True

    def scale_down_order(self, pod: Pod) -> tuple[int, str]:
        return len(pod.name), pod.name
