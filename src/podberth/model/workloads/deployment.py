"""A Deployment makes its pods through ReplicaSets."""

from podberth.model.workloads.kind import WorkloadKind


class Deployment(WorkloadKind):
    group, name = "apps", "Deployment"
    can_surge = True
