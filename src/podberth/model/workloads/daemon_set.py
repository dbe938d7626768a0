"""A DaemonSet runs one pod on each node that suits it."""

from podberth.model.workloads.kind import WorkloadKind


class DaemonSet(WorkloadKind):
    group, name, plural, short_name = "apps", "DaemonSet", "daemonsets", "ds"
    runs_daemons = True
