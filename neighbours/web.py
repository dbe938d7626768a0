"""The workload of every test: one replica that is slow to start, and a watch of its Ready pods."""

from contextlib import ExitStack
from itertools import pairwise

from tests.harness import READY_AFTER, build, eventually, is_ready, name_of, node_of
from tests.operator.journal import Journal, leaving

PATIENCE = 180
SSD = {"disk": "ssd"}
NEEDS_SSD = build.node_affinity(SSD)


class Web(ExitStack):
    def __init__(self, cluster):
        super().__init__()
        self._cluster = cluster
        self._journal = self.enter_context(Journal(cluster, "Pod", lambda _, pod: name_of(pod).startswith("web-")))

    def start(self, start_seconds=10, **template):
        """Returns once the first pod is Ready. Only its replacements take `start_seconds`."""
        slow = {READY_AFTER: f"{start_seconds}s"}
        self._cluster.create(build.deployment("web", annotations=slow, requests={"cpu": "1"}, **template))
        [pod] = eventually(lambda: self._cluster.pods("web"))
        self.first = self._cluster.set_pod_ready(self._cluster.wait_running(pod, PATIENCE), True)
        self.home = node_of(self.first)

    def replacement(self):
        """The second pod, once it runs."""
        [pod] = eventually(lambda: [pod for pod in self._cluster.pods("web") if name_of(pod) != name_of(self.first)])
        return self._cluster.wait_running(pod)

    def wait_moved(self):
        """Return the node of the one Ready pod, once the first has gone and the watch has seen all of that."""
        self._cluster.wait_gone(self.first, PATIENCE)
        [pod] = self._cluster.wait_pods("web", seconds=PATIENCE)
        eventually(lambda: self._ready_over_time()[-1][1], equals={name_of(pod)})
        return node_of(pod)

    def outages(self):
        """The length in seconds of each time with no Ready pod, however short, that has ended."""
        history = self._ready_over_time()
        return [round(end - start, 1) for (start, ready), (end, _) in pairwise(history) if not ready]

    def pods_created(self):
        return len(self._journal.first_by_uid())

    def _ready_over_time(self):
        """When the names of the Ready pods changed, and to what, from the first Ready pod on."""
        history, ready = [], set()
        for entry in self._journal.entries:
            serves = is_ready(entry.body) and not leaving(entry.type, entry.body)
            now = ready | {name_of(entry.body)} if serves else ready - {name_of(entry.body)}
            if now != ready:
                history.append((entry.seen_at, now))
            ready = now
        return history
