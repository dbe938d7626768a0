"""What k8up and PGO have in common here: a process that makes Jobs, and the signs of a fight with podberth."""

import time
from collections import Counter
from contextlib import ExitStack

from neighbours.web import PATIENCE
from tests.harness import condition, eventually, name_of
from tests.operator.journal import Journal, evicted
from tests.operator.place.shapes import ARCH, OS

# The scheduler prefers the emptiest node, so a pod that nothing places goes to one of these.
ROOMY = {"allocatable": {"cpu": "1000", "memory": "4000Gi"}}
SMALL = {"allocatable": {"cpu": "4", "memory": "8Gi"}}
TAINTED = {"taints": ["database:NoSchedule"]}
FOREIGN_PLATFORMS = {"windows": {OS: "windows"}, "arm": {ARCH: "arm64"}}
# Longer than either operator waits before it looks again at work that is not done.
_REST_SECONDS = 12


class BackupOperator(ExitStack):
    def __init__(self, cluster):
        super().__init__()
        self._cluster = cluster
        self._jobs = self.enter_context(Journal(cluster, "Job"))
        self._pods = self.enter_context(Journal(cluster, "Pod"))

    def _start(self, name, command, environment, is_ready):
        self._process = self._cluster.plane.processes.start(f"{name}-{self._cluster.namespace}", command, environment)
        self.callback(self._process.kill)
        self._process.wait_until(is_ready, PATIENCE)

    def log(self):
        return self._process.log()

    def reconciles(self):
        """How many there have been, by the operator's own count."""
        raise NotImplementedError

    def errors(self):
        raise NotImplementedError

    def finish(self, job):
        """Let the Job's pod succeed once it runs, and return that pod."""
        [pod] = eventually(lambda: self._cluster.pods(job))
        pod = self._cluster.finish_pod(self._cluster.wait_running(pod))
        eventually(lambda: condition(self._cluster.get(job), "Complete"))
        return pod

    def evictions(self):
        return {name_of(entry.body) for entry in self._pods.entries if evicted(entry.type, entry.body)}

    def assert_no_fight(self, jobs):
        """It comes to rest with no error, and it made this many Jobs, each of which kept its spec and had one pod."""
        self._await_rest()
        assert not self.errors(), self.errors()
        made = [entry.body for entry in self._jobs.first_by_uid()]
        assert len(made) == jobs, [name_of(job) for job in made]
        assert {entry.body["metadata"]["generation"] for entry in self._jobs.entries} <= {1}
        owners = (entry.body["metadata"].get("ownerReferences", ()) for entry in self._pods.first_by_uid())
        pods = Counter(owner["name"] for each in owners for owner in each if owner["kind"] == "Job")
        assert pods == Counter(name_of(job) for job in made)
        assert self.evictions() == set()

    def _await_rest(self):
        last, since = None, 0

        def has_rested():
            nonlocal last, since
            if (now := (self.reconciles(), len(self._jobs.entries), len(self._pods.entries))) != last:
                last, since = now, time.monotonic()
            return time.monotonic() - since > _REST_SECONDS

        eventually(has_rested, seconds=90, message="no reconcile, and no change to a Job or a pod")
        assert last[0] > 0, "its reconciles were not counted"
