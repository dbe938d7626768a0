"""The harness's own promises: a clean cluster, and waits that fail when they should."""

import pytest

from tests.harness import TERMINATE_AFTER, build, consistently, eventually
from tests.harness.cluster import HarnessCluster


def test_the_sweep_removes_everything_that_a_test_made(plane, crds, cluster):
    used = HarnessCluster(plane)
    used.add_node("a")
    used.add_claim("data")
    made = [
        used.create(build.deployment("web", 3, annotations={TERMINATE_AFTER: "never"})),
        used.create(build.stateful_set("db", claims=["data"])),
        used.create(build.daemon_set("agent")),
        used.trigger(used.create(build.cron_job("backup"))),
        used.create(build.pod("stuck", metadata={"finalizers": ["example.com/for-ever"]})),
        used.create(build.disruption_budget("web", minAvailable=3)),
        used.create(build.priority_class("low", -1)),
        used.create(build.policy("p", place={"nodeSelector": {"a": "b"}})),
        used.create(build.cluster_policy("p", {"app": "web"}, enforce={})),
    ]
    used.wait_pods(None, 7)

    used.sweep()

    kinds = {body["kind"] for body in made} | {"Node", "PersistentVolume", "PersistentVolumeClaim", "CronJob"}

    def left():
        found = [item for kind in kinds for item in cluster.list(kind, namespace="*")]
        return sorted(item["metadata"]["name"] for item in found)

    eventually(left, equals=["system-cluster-critical", "system-node-critical"])
    assert cluster.find("Namespace", used.namespace) is None
    assert cluster.kubectl("config", "view", "-o", "jsonpath={..namespace}").stdout == cluster.namespace
    assert cluster.helm("list", "-o", "json").stdout.strip() == "[]"


def test_eventually_says_what_it_expected_and_saw():
    with pytest.raises(AssertionError, match=r"(?s)lambda: \[1\].*expected: \[2\].*last saw: \[1\]"):
        eventually(lambda: [1], equals=[2], seconds=0)


def test_consistently_fails_on_a_passing_change():
    values = iter([1, 1, 2, 1])
    with pytest.raises(AssertionError, match="last saw: 2"):
        consistently(lambda: next(values), equals=1, seconds=30)
