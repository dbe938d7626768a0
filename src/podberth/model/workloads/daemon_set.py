"""A DaemonSet runs one pod on each node that suits it."""

from podberth.model.wire import Source
from podberth.model.workloads.kind import WorkloadKind


class DaemonSet(WorkloadKind):
    group, name, plural, short_name = "apps", "DaemonSet", "daemonsets", "ds"
    runs_daemons = True

    def keeps_old_pods(self, raw: Source) -> bool:
        """The API server demands this of one that has a maxSurge."""
        return self.decode(raw).spec.update_strategy.rolling_update.max_unavailable in (0, "0%")
