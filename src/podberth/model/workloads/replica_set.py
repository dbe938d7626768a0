"""A ReplicaSet keeps a number of pods of one template."""

from podberth.model.workloads.kind import WorkloadKind


class ReplicaSet(WorkloadKind):
    group, name, plural = "apps", "ReplicaSet", "replicasets"
    is_go_between = keeps_replicas = True
