"""A Job's pods run to completion."""

from podberth.model.workloads.kind import WorkloadKind
from podberth.model.workloads.spec import Spec


class Job(WorkloadKind):
    group, name, plural = "batch", "Job", "jobs"
    runs_to_completion = True

    def replicas(self, spec: Spec) -> int:
        return 0 if spec.suspend or self.is_periodic else spec.parallelism

    def added_labels(self, controller: str) -> dict[str, str]:
        return dict.fromkeys(("job-name", "batch.kubernetes.io/job-name"), controller)
