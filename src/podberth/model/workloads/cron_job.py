"""A CronJob makes a Job for each run."""

from podberth.model.wire import Owned, Source, Wire, decode
from podberth.model.workloads.job import Job
from podberth.model.workloads.spec import Spec, WorkloadObject


class _JobTemplate(Wire):
    spec: Spec


class _Spec(Wire):
    job_template: _JobTemplate


class _CronJob(Owned, kw_only=True):
    spec: _Spec


class CronJob(Job):
    name, plural, short_name = "CronJob", "cronjobs", "cj"
    go_between, is_periodic = "Job", True

    def decode(self, raw: Source) -> WorkloadObject:
        wire = decode(raw, _CronJob)
        return WorkloadObject(wire.metadata, spec=wire.spec.job_template.spec)
