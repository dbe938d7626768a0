"""What `pause` records, and how it takes a busy API server. test_status.py has its effect on an operator."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.test_status import PAUSED, lease_of
from tests.harness import eventually

RBAC = "rbac.authorization.k8s.io"


@pytest.fixture
def on_call(identity, cluster):
    """The user name and the flags of an account that may pause. Administrators are never throttled."""
    cluster.create(lease_of(identity))
    subject = {"kind": "ServiceAccount", "name": "on-call", "namespace": cluster.namespace}
    head = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": "on-call"}}
    rule = {"apiGroups": [""], "resources": ["namespaces"], "resourceNames": [identity.namespace], "verbs": ["patch"]}
    cluster.create(head | {"kind": "ClusterRole", "rules": [rule]})
    for role in ("on-call", "podberth-reader"):
        binding = {"kind": "ClusterRoleBinding", "metadata": {"name": f"{role}-on-call"}, "subjects": [subject]}
        cluster.create(head | binding | {"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}})
    user = f"system:serviceaccount:{cluster.namespace}:on-call"
    eventually(lambda: "yes" in cluster.kubectl("auth", "can-i", "list", "nodes", "--as", user, check=False).stdout)
    return user, ["--kubeconfig", cluster.plane.write_kubeconfig(service_account=(cluster.namespace, "on-call"))]


def test_who_and_why_are_shown_for_their_own_pause_and_no_later_one(cluster, identity, podberth, on_call):
    user, flags = on_call
    own = cluster.get("Namespace", identity.namespace)

    def shown():
        pause = podberth("status", "-o", "json", *flags).json()["pause"]
        return pause and (pause["by"], pause["reason"])

    assert podberth("pause", "--reason", "etcd\n upgrade", *flags).status == 0
    assert cluster.get(own)["metadata"]["annotations"][PAUSED] == "true"
    assert shown() == (user, "etcd upgrade")
    assert re.search(rf"resume` \(by {user} at \S+Z: etcd upgrade\)", podberth("status", *flags).out)

    cluster.annotate(own, {PAUSED: None})
    cluster.annotate(own, {PAUSED: "true"})
    assert shown() == ("", "")
    assert "etcd upgrade" not in podberth("status", *flags).out

    podberth("pause", "--reason", "x" * 1000, *flags)
    assert shown() == (user, "x" * 200)
    podberth("pause", *flags)
    assert shown() == (user, "")
    cluster.annotate(own, {PAUSED: "2100-01-01T00:00:00Z"})
    assert shown() == ("", "")

    assert podberth("resume", *flags).status == 0
    assert "podberth.dev/pause" not in json.dumps(cluster.get(own)["metadata"].get("annotations"))


def test_a_pause_whose_write_is_throttled_is_stored_all_the_same(cluster, identity, podberth, on_call, throttle):
    user, flags = on_call

    def refusals():
        counter = r'^apiserver_flowcontrol_rejected_requests_total{flow_schema="throttled".* (\d+)$'
        return sum(map(int, re.findall(counter, cluster.request("GET", "/metrics"), re.MULTILINE)))

    with ThreadPoolExecutor() as pool, throttle(user, verbs=["patch"]):
        before = refusals()
        pausing = pool.submit(cluster.podberth, "pause", *flags)
        eventually(lambda: refusals() > before)
    assert pausing.result().returncode == 0, pausing.result().stderr
    assert cluster.get("Namespace", identity.namespace)["metadata"]["annotations"][PAUSED] == "true"
