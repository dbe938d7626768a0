"""PodMoves that people write, each under an account of their own."""

import json

import pytest

from podberth.model import names
from tests.harness import consistently, eventually, name_of
from tests.operator.enforce.scenes import told
from tests.operator.requests.test_command import deploy

_RBAC = {"apiVersion": "rbac.authorization.k8s.io/v1"}


def record(pod, name="mine", **spec):
    kind = {"apiVersion": "podberth.dev/v1alpha1", "kind": "PodMove"}
    return kind | {"metadata": {"name": name}, "spec": {"pod": name_of(pod), **spec}}


def bind(cluster, user, role, kind="ClusterRole"):
    binding = {"roleRef": {"kind": kind, "name": role}, "subjects": [{"kind": "User", "name": user}]}
    cluster.create(_RBAC | {"kind": "RoleBinding", "metadata": {"name": f"{user}-{role}"}, **binding})


def write(cluster, user, body, verb="create"):
    """Returns the refusal."""
    return cluster.kubectl(verb, f"--as={user}", "-f", "-", stdin=json.dumps(body), check=False).stderr


@pytest.fixture
def pod(cluster):
    cluster.add_node("a")
    [pod] = deploy(cluster, "web", 1)
    cluster.add_node("b")
    return pod


def test_the_name_of_a_pod_is_enough_and_the_record_names_its_writer(cluster, operator, pod, identity):
    bind(cluster, "alice", "edit")
    own = {"kind": "Namespace", "metadata": {"name": identity.namespace}}
    cluster.annotate(own, {names.PAUSED: "true"})
    try:
        eventually(lambda: write(cluster, "alice", record(pod)), equals="")
        eventually(lambda: "paused" in cluster.get("PodMove", "mine")["status"]["message"])
        assert "was asked to move by alice" in told(cluster, pod, "Paused")
        assert "a (Request, for alice)" in cluster.podberth("status", "-n", identity.namespace).stdout
    finally:
        cluster.annotate(own, {names.PAUSED: None})
    eventually(lambda: cluster.get("PodMove", "mine")["status"]["phase"], equals="Succeeded")
    assert (cluster.placement("web"), cluster.get("PodMove", "mine")["spec"]["requestedBy"]) == (["b"], "alice")

    # The name can be used again, and a mistake is told as what it is.
    for target, phase in ((pod, "Failed"), (cluster.pods("web")[0], "Succeeded")):
        cluster.delete("PodMove", "mine")
        assert write(cluster, "alice", record(target)) == ""
        eventually(lambda: cluster.get("PodMove", "mine")["status"]["phase"], equals=phase)
        assert phase == "Succeeded" or "there is no pod" in cluster.get("PodMove", "mine")["status"]["message"]

    # A team needs no right outside its namespace for the command either.
    assert cluster.podberth("move", "deploy/web", "--from=a", "--to=b", "--as=alice").returncode == 0


def test_only_someone_who_may_evict_can_ask_and_only_in_their_own_name(cluster, operator, pod):
    rules = [{"apiGroups": ["podberth.dev"], "resources": ["podmoves"], "verbs": ["*"]}]
    cluster.create(_RBAC | {"kind": "Role", "metadata": {"name": "records"}, "rules": rules})
    bind(cluster, "viewer", "view"), bind(cluster, "viewer", "records", "Role")
    bind(cluster, "alice", "edit"), bind(cluster, "alice", "records", "Role")

    eventually(lambda: "only someone who may evict a pod" in write(cluster, "viewer", record(pod)))
    refused = cluster.podberth("move", name_of(pod), "--as=viewer")
    assert (refused.returncode, "only someone who may evict a pod" in refused.stderr) == (2, True)
    eventually(lambda: "can name only yourself, alice" in write(cluster, "alice", record(pod, requestedBy="bob")))
    by_admin = cluster.kubectl("create", "-f", "-", stdin=json.dumps(record(pod, requestedBy="bob")), check=False)
    assert "can name only yourself, admin" in by_admin.stderr
    later = "2030-01-01T00:00:00Z"
    statuses = {"phase": "Undone", "mended": False}, {"phase": "Pending", "finishedAt": later}
    with_status = (record(pod) | {"status": status} for status in statuses)
    for made_up in (record(pod, eviction={}), record(pod, startedAt=later), *with_status):
        assert "podberth fills in the rest" in write(cluster, "alice", made_up)
    assert cluster.list("PodMove") == []

    # Nor can a request that exists be turned against another pod, or put in another's name.
    cluster.create(record({"metadata": {"name": "other"}}))
    eventually(lambda: cluster.get("PodMove", "mine")["status"]["phase"], equals="Failed")
    for change in ({"pod": name_of(pod)}, {"requestedBy": "bob"}):
        patch = ("patch", "podmove", "mine", "--type=merge", "-p", json.dumps({"spec": change}), "--as=alice")
        assert "cannot be changed" in cluster.kubectl(*patch, check=False).stderr
    consistently(lambda: cluster.placement("web"), equals=["a"], seconds=0.5)
