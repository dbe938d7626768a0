"""How long a large Deployment takes to leave a node, beside its own rolling restart."""

import statistics
import time

from benchmarks.disruption import READY_SECONDS
from benchmarks.measuring import say
from benchmarks.rig import chart_operator
from podberth.sandbox import objects as build
from podberth.sandbox.pod_status import READY_AFTER
from tests.harness.cluster import HarnessCluster
from tests.harness.control_plane import ControlPlane
from tests.operator.enforce.scenes import History

REPLICAS = 60
_RESTART = (["rollout", "restart", "deploy/web"], ["rollout", "status", "deploy/web"])


def _move(cluster):
    assert cluster.podberth("move", "--from", "old").returncode == 0


def _restart(cluster):
    cluster.cordon("old")
    for command in _RESTART:
        cluster.kubectl(*command)


# By title: the Deployment's maxUnavailable, and what empties the node.
WAYS = {
    "`podberth move --from`": (0, _move),
    "`kubectl rollout restart`, `maxUnavailable: 0`": (0, _restart),
    "The same with the default, 25%": ("25%", _restart),
}


def _play(most_unavailable, empty):
    """On a control plane of its own, so that the operator's cap for a minute is whole."""
    with ControlPlane() as plane:
        chart_operator(plane).start()
        cluster = HarnessCluster(plane)
        strategy = {"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": most_unavailable}}
        cluster.add_node("old")
        slow = {READY_AFTER: f"{READY_SECONDS}s"}
        cluster.create(build.deployment("web", REPLICAS, annotations=slow, spec={"strategy": strategy}))
        cluster.wait_pods("web", REPLICAS)
        for number in range(3):
            cluster.add_node(f"new-{number}")
        history, started = History(cluster), time.monotonic()
        empty(cluster)
        seconds = time.monotonic() - started
        assert "old" not in cluster.placement("web")
        return seconds, *history.extremes()["web"]


def run(results, runs):
    for title, way in WAYS.items():
        say(title)
        seconds, fewest, most = zip(*(_play(*way) for _ in range(runs)), strict=True)
        results.note("large-service", title, value=[statistics.median(seconds), min(fewest), max(most)])
