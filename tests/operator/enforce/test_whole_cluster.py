"""Duplicates and Load on the real control plane."""

import threading
from contextlib import contextmanager
from itertools import count

from podberth.sandbox.pod_status import now
from tests.harness import build, condition, eventually, name_of
from tests.operator.enforce.scenes import History, stay
from tests.operator.enforce.test_balance import phases, placed
from tests.operator.place.shapes import stand_in_crd

CORES = {"cpu": "10", "memory": "100Gi"}
METRICS = "metrics.k8s.io"


def metrics_api():
    """The API server serves these at the paths of metrics-server."""
    for kind, plural, scope in (("NodeMetrics", "nodes", "Cluster"), ("PodMetrics", "pods", "Namespaced")):
        crd = stand_in_crd(METRICS, kind, "v1beta1")
        crd["metadata"] = {"name": f"{plural}.{METRICS}", "annotations": {"api-approved.kubernetes.io": "unapproved"}}
        crd["spec"] |= {"scope": scope, "names": {"kind": kind, "plural": plural}}
        yield crd


@contextmanager
def reporting(cluster, cores_by_app):
    """Reports what the pods use, wherever they run."""
    done = threading.Event()

    def report(kind, name, **fields):
        body = {"apiVersion": f"{METRICS}/v1beta1", "kind": kind, "metadata": {"name": name}}
        cluster.apply(body | {"timestamp": f"{now()}/{next(serials)}"} | fields)

    def run():
        while not done.wait(0.3):
            used = {"a": 0, "b": 0}
            for pod in (pod for app in cores_by_app for pod in cluster.pods(app) if pod["spec"].get("nodeName")):
                used[pod["spec"]["nodeName"]] += (cores := cores_by_app[pod["metadata"]["labels"]["app"]])
                report("PodMetrics", name_of(pod), containers=[{"usage": {"cpu": f"{cores}", "memory": "1Mi"}}])
            for node, cores in used.items():
                report("NodeMetrics", node, usage={"cpu": f"{cores * 10**9}n", "memory": "1Gi"})

    serials, thread = count(), threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_huddled_replicas_part_and_a_hot_node_loses_its_large_pod_alone(cluster, operator):
    cluster.add_node("a", allocatable=CORES)
    cluster.apply_policy(build.policy("huddled", {"app": "web"}, enforce={"rules": ["Duplicates"], "after": "0s"}))
    cluster.apply_policy(build.policy("hot", enforce={"rules": ["Load"], "after": "0s"}))
    cluster.wait_pods(cluster.create(build.deployment("web", 3)), 3)
    cluster.wait_pods(cluster.create(build.deployment("large", 1, requests={"cpu": "5"})), 1)
    small = cluster.wait_pods(cluster.create(build.deployment("small", 10, requests={"cpu": "450m"})), 10)
    history = History(cluster)

    for name in "bc":
        cluster.add_node(name, allocatable=CORES)
    eventually(lambda: (phases(cluster, "web"), phases(cluster, "large")), equals=(["Succeeded"] * 2, ["Succeeded"]))
    stay(cluster, small)
    assert (placed(cluster, "web"), len(cluster.list("PodMove"))) == ("abc", 3)
    assert (history.fewest_available("web"), history.fewest_available("large")) == (3, 1)


def test_by_usage_nothing_moves_without_metrics_and_then_the_smallest_pod_that_is_enough(cluster, operator):
    cluster.add_node("a", allocatable=CORES)
    cores = {"busy": 5, "busier": 3, "calm": 1}
    pods = [pod for app in cores for pod in cluster.wait_pods(cluster.create(build.deployment(app, 1)), 1)]
    cluster.add_node("b", allocatable=CORES)
    enforce = {"rules": ["Load"], "after": "0s", "load": {"cpu": 70, "by": "Usage", "window": "3s"}}
    policy = cluster.apply_policy(build.policy("hot", enforce=enforce), ready=False)
    assert condition(policy)["reason"] == "MetricsUnavailable"
    assert "install metrics-server" in condition(policy)["message"]
    stay(cluster, pods)

    definitions = list(metrics_api())
    cluster.install_crds(definitions)
    try:
        with reporting(cluster, cores):
            eventually(lambda: phases(cluster, "busier"), equals=["Succeeded"])
            stay(cluster, [pod for app in cores for pod in cluster.pods(app)], seconds=4)
        assert [placed(cluster, app) for app in cores] == ["a", "b", "a"]
        [move] = cluster.list("PodMove")
        assert move["spec"]["reason"] == "it runs on a node that has 90% of its cpu used (the limit is 70%)"
    finally:
        for definition in definitions:
            cluster.delete(definition)
            cluster.wait_gone(definition)
