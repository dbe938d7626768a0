"""What the upgrade of a pool costs its workloads: each node is replaced by a new one, and drained by kubectl.

The next node's turn comes once every workload is whole again, since a real one takes minutes to join.
"""

import itertools
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.disruption import READY_SECONDS
from benchmarks.measuring import say
from benchmarks.rig import chart_operator
from podberth.sandbox import objects as build
from podberth.sandbox.pod_status import READY_AFTER
from tests.harness import eventually, is_ready, node_of
from tests.harness.cluster import HarnessCluster
from tests.harness.control_plane import ControlPlane
from tests.operator.journal import Journal, leaving

NODES = 15
_DRAIN_SECONDS = 120


class Workload(NamedTuple):
    name: str
    replicas: int
    kind: str = "Deployment"
    rule: str = ""

    @property
    def can_surge(self):
        return self.kind == "Deployment"

    @property
    def manifest(self):
        selector = {"matchLabels": {"app": self.name}}
        spread = {"topologyKey": build.ZONE, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
        options = {
            "": {},
            "apart": {"affinity": build.pod_anti_affinity({"app": self.name})},
            "spread": {"topologySpreadConstraints": [spread | {"labelSelector": selector}]},
        }[self.rule] | {"annotations": {READY_AFTER: f"{READY_SECONDS}s"}, "requests": {"cpu": "1", "memory": "2Gi"}}
        if self.kind == "StatefulSet":
            return build.stateful_set(self.name, self.replicas, spec={"podManagementPolicy": "Parallel"}, **options)
        strategy = {"strategy": {"type": "Recreate"}} if self.kind == "Recreate" else {}
        return build.deployment(self.name, self.replicas, spec=strategy, **options)


WORKLOADS = [
    *(Workload(f"single-{number}", 1) for number in range(9)),
    *(Workload(f"pair-{number}", 2, rule=("", "apart")[number % 2]) for number in range(7)),
    *(Workload(f"trio-{number}", 3, rule="spread") for number in range(4)),
    Workload("api", 8, rule="spread"),
    Workload("web", 12),
    Workload("queue", 3, "StatefulSet", "apart"),
    Workload("database", 1, "StatefulSet"),
    Workload("singleton", 1, "Recreate"),
]


def _alone(_cluster, _programs):
    pass


def _budgets(cluster, _programs):
    """The tightest that lets a drain end."""
    for each in WORKLOADS:
        cluster.create(build.disruption_budget(each.name, maxUnavailable=1))


def _eviction_autoscaler(cluster, programs):
    """It surges a Deployment whose budget allows no disruption, so each that can surge gets such a budget."""
    binary, crds = programs
    cluster.install_crds(yaml.safe_load(path.read_text()) for path in Path(crds).glob("*.yaml"))
    environment = {"KUBECONFIG": str(cluster.plane.kubeconfig), "ENABLED_BY_DEFAULT": "true"}
    cluster.plane.processes.start("eviction-autoscaler", [binary, "--health-probe-bind-address=0"], environment)
    for each in WORKLOADS:
        limit = {"minAvailable": each.replicas} if each.can_surge else {"maxUnavailable": 1}
        cluster.create(build.disruption_budget(each.name, **limit))
    eventually(lambda: len(cluster.list("EvictionAutoScaler")) >= sum(each.can_surge for each in WORKLOADS))


def _podberth(cluster, _programs):
    chart_operator(cluster.plane).start()
    cluster.apply_policy(build.cluster_policy("drains", enforce={"rules": ["Drain"]}))


ALONE, PEER = "Kubernetes alone", "eviction-autoscaler"
WAYS = {ALONE: _alone, "Budgets on everything": _budgets, PEER: _eviction_autoscaler, "podberth": _podberth}


def _is_whole(cluster, without=""):
    ready = Counter(_app(pod) for pod in cluster.pods() if is_ready(pod) and node_of(pod) != without)
    return all(ready[each.name] >= each.replicas for each in WORKLOADS)


def _app(pod):
    return pod["metadata"]["labels"]["app"]


def _upgrade(cluster, journal, known):
    """Returns, for each node, the seconds from the start of its drain until its last replacement was Ready."""
    seconds = []
    for number in range(NODES):
        old = f"old-{number}"
        cluster.add_node(f"new-{number}", {build.ZONE: "abc"[number % 3]})
        started = time.monotonic()
        cluster.cordon(old)
        # The eviction-autoscaler notices a cordon only at the node's next change, and simulated nodes have none.
        cluster.kubectl("annotate", "node", old, "upgrade=begun")
        cluster.kubectl("drain", old, f"--timeout={_DRAIN_SECONDS}s", seconds=2 * _DRAIN_SECONDS)
        eventually(lambda old=old: _is_whole(cluster, old), seconds=_DRAIN_SECONDS)
        cluster.delete("Node", old)
        ready_at = {each.body["metadata"]["uid"]: each.seen_at for each in journal.entries[::-1] if is_ready(each.body)}
        if new := ready_at.keys() - known:
            seconds.append(max(ready_at[uid] for uid in new) - started)
        known = known | new
    return seconds


def _missing_over_time(first, entries, started):
    """For each moment at which a pod changed: how many replicas each workload lacked from then on."""
    ready = {pod["metadata"]["uid"]: _app(pod) for pod in first}
    for entry in entries:
        ready.pop(uid := entry.body["metadata"]["uid"], None)
        if is_ready(entry.body) and not leaving(entry.type, entry.body):
            ready[uid] = _app(entry.body)
        counts = Counter(ready.values())
        yield entry.seen_at - started, {each: max(each.replicas - counts[each.name], 0) for each in WORKLOADS}


def _play(prepare, programs):
    with ControlPlane() as plane:
        cluster = HarnessCluster(plane)
        for number in range(NODES):
            cluster.add_node(f"old-{number}", {build.ZONE: "abc"[number % 3]})
        for each in WORKLOADS:
            cluster.create(each.manifest)
        eventually(lambda: _is_whole(cluster), seconds=_DRAIN_SECONDS)
        prepare(cluster, programs)
        eventually(
            lambda: all(each["status"].get("observedGeneration") for each in cluster.list("PodDisruptionBudget"))
        )
        first = cluster.pods()
        known = {pod["metadata"]["uid"] for pod in first}
        with Journal(cluster, "Pod") as journal:
            started = time.monotonic()
            to_ready = _upgrade(cluster, journal, known)
            seconds = time.monotonic() - started
    missing = list(_missing_over_time(first, journal.entries, started))
    lost = Counter()
    for (start, lacking), (end, _) in itertools.pairwise(missing):
        lost.update({each: replicas * (end - start) for each, replicas in lacking.items()})
    down = {each for _, lacking in missing for each, replicas in lacking.items() if replicas == each.replicas}
    totals = (
        (round(at, 2), sum(lacking.values()), sum(count for each, count in lacking.items() if each.can_surge))
        for at, lacking in missing
    )
    return {
        "down": len(down),
        "down_that_can_surge": sum(each.can_surge for each in down),
        "lost": lost.total(),
        "lost_that_can_surge": sum(amount for each, amount in lost.items() if each.can_surge),
        "seconds": seconds,
        "to_ready": to_ready,
        "timeline": [next(alike) for _, alike in itertools.groupby(totals, lambda moment: moment[1:])],
    }


def run(results, ways, programs):
    for way in ways:
        if way != PEER or all(programs):
            say(way)
            results.note("upgrade", way, value=_play(WAYS[way], programs))
