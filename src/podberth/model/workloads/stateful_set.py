"""A StatefulSet's members keep their names and claims."""

from podberth.model.workloads.kind import WorkloadKind


class StatefulSet(WorkloadKind):
    group, name = "apps", "StatefulSet"
    has_members = True
