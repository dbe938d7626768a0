"""A Job's pods run to completion."""

from podberth.model.workloads.kind import WorkloadKind


class Job(WorkloadKind):
    group, name = "batch", "Job"
    runs_to_completion = True
