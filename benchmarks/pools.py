"""How long 500 new replicas take to be bound, with a split over pools and without."""

import statistics
import time

from benchmarks.measuring import say
from benchmarks.rig import chart_operator
from podberth.sandbox import objects as build
from tests.decisions.pools.fleet import TWO_STEADY, node
from tests.harness import eventually, node_of
from tests.harness.cluster import HarnessCluster
from tests.harness.control_plane import ControlPlane
from tests.operator.journal import Journal

REPLICAS = 500


class _StockRates(ControlPlane):
    client_rates = ()


def _bind(cluster, name):
    with Journal(cluster, "Pod", lambda _, pod: pod["metadata"]["labels"]["app"] == name and node_of(pod)) as bound:
        started = time.monotonic()
        cluster.create(build.deployment(name, REPLICAS, tolerations=[{"operator": "Exists"}]))
        eventually(lambda: len(bound.entries) >= REPLICAS and len(bound.first_by_uid()) == REPLICAS, seconds=300)
    return max(entry.seen_at for entry in bound.first_by_uid()) - started


def _play(plane_class):
    """Both on one control plane, with the operator running. Without kubelets, nothing else takes the cores."""
    with plane_class(kubelets=False) as plane:
        chart_operator(plane).start()
        cluster = HarnessCluster(plane)
        for name in ("steady-1", *(f"spot-{number}" for number in range(12))):
            cluster.create(node(name))
        cluster.apply_policy(build.policy("split", {"app": "split"}, place={"pools": TWO_STEADY}))
        return [_bind(cluster, name) for name in ("plain", "split")]


def run(results, runs):
    for title, plane_class in (("Kubernetes' default rate limits", _StockRates), ("No rate limits", ControlPlane)):
        say(title)
        plain, split = zip(*(_play(plane_class) for _ in range(runs)), strict=True)
        results.note("pools", title, value=[statistics.median(plain), statistics.median(split)])
