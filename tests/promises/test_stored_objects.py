"""The second promise: the policies, annotations, node labels and snapshots that 0.1.0 wrote are read whole."""

import json

import msgspec

from podberth.decisions.place.traces import recorded_notes
from podberth.model.decoding import decode_policy
from podberth.model.pods import decode_pod
from podberth.model.rules import Placement
from tests.harness import build, consistently, eventually, name_of, node_of
from tests.promises.interface import DATA

SNAPSHOT = DATA / "snapshot-0.1.0.json"
ITEMS = json.loads(SNAPSHOT.read_text())["items"]
POLICIES = ("PlacementPolicy", "ClusterPlacementPolicy")


def stored(*kinds):
    return {name_of(item): item for item in ITEMS if item["kind"] in kinds}


def as_read(value, written):
    """The fields of the model that the JSON has."""
    if isinstance(value, msgspec.Struct):
        fields = {each.encode_name: getattr(value, each.name) for each in msgspec.structs.fields(value)}
        return {name: as_read(fields[name], child) for name, child in written.items()}
    return [as_read(*pair) for pair in zip(value, written, strict=True)] if isinstance(value, tuple) else value


def test_every_field_of_a_policy_is_read():
    assert "every-field" in stored(*POLICIES)
    for written in stored(*POLICIES).values():
        policy = decode_policy(json.dumps(written).encode())
        assert (policy.problems, as_read(policy.spec, written["spec"])) == ((), written["spec"])


def test_the_annotations_of_a_placed_pod_are_read():
    written = stored("Pod")["backup"]
    pod = decode_pod(json.dumps(written).encode())
    original, notes = (
        json.loads(written["metadata"]["annotations"][f"podberth.dev/{n}"]) for n in ("original", "notes")
    )
    assert (pod.shared.annotations.placed_by, pod.shared.annotations.pinned_to) == ("released/backups", "d")
    assert as_read(msgspec.json.decode(pod.shared.annotations.original, type=Placement), original) == original
    assert as_read(recorded_notes(pod), notes) == notes


def test_what_was_in_order_is_in_order_still(podberth):
    answer = podberth("audit", "--snapshot", SNAPSHOT, "-o", "json").json()
    found = [(finding["name"], finding["reason"]) for finding in answer["findings"]]
    assert (sorted(found), answer["gaps"]) == ([("every-field", "MatchesNothing"), ("follower", "Held")], [])


def test_the_annotations_that_opt_a_pod_in_and_out_still_do(podberth):
    plan = podberth("plan", "--label", "a:disk-", "--label", "b:disk=ssd", "--snapshot", SNAPSHOT, "-o", "json").json()
    moved = [action["workload"] for action in plan["actions"] if action["action"] == "evict"]
    assert sorted(moved) == ["Deployment/legacy", "Deployment/web"]


def restore(cluster, item):
    """Creates it again, with the image that a snapshot leaves out."""
    metadata = {key: item["metadata"].get(key) for key in ("name", "labels", "annotations")}
    body = json.loads(json.dumps({**item, "metadata": metadata, "status": None}))
    for container in body["spec"].get("template", body)["spec"].get("containers", ()):
        container["image"] = "image"
    body["spec"].pop("volumes", None)
    return cluster.create(body)


def test_the_api_server_keeps_every_field_and_stores_no_default_for_protect(cluster, crds):
    """A stored default could never change again."""
    defaults = {"method": "Auto", "timeout": "10m", "scaleUp": False}
    for written in stored(*POLICIES).values():
        spec = written["spec"]
        expected = spec | {"enforce": defaults | spec["enforce"]} if "enforce" in spec else spec
        assert restore(cluster, written)["spec"] == expected


def test_the_operator_carries_on_where_the_release_stopped(cluster, identity, start_operator):
    cluster.namespace = cluster.add_namespace("released")
    for name, node in stored("Node").items():
        taints = [f"{taint['key']}:{taint['effect']}" for taint in node["spec"].get("taints", ())]
        cluster.add_node(name, node["metadata"]["labels"], taints=taints)
    policies = [restore(cluster, policy) for policy in stored(*POLICIES).values()]
    daemon_sets = [restore(cluster, daemon_set) for daemon_set in stored("DaemonSet").values()]
    gated = restore(cluster, stored("Pod")["follower"])
    eventually(lambda: [cluster.placement(each) for each in daemon_sets], equals=[["c"], ["a", "d"]])

    def steering():
        labels = {name_of(node): node["metadata"]["labels"] for node in cluster.list("Node")}
        pods = sorted(pod["metadata"]["uid"] for each in daemon_sets for pod in cluster.pods(each))
        return labels, pods, [cluster.get(each)["metadata"]["generation"] for each in daemon_sets]

    before, operator = steering(), start_operator()
    for policy in policies:
        cluster.kubectl("wait", "-n", cluster.namespace, "--for=condition=Ready", policy["kind"], name_of(policy))
    cluster.create(build.pod("leader", labels={"app": "leader"}, nodeName="b"))
    assert node_of(cluster.wait_running(gated)) == "b"
    eventually(lambda: operator.metric("podberth_steered_nodes", daemonset="cache"), equals=2)
    consistently(steering, equals=before)
    assert [operator.http_get(route)[0] for route in ("/healthz", "/readyz", "/metrics")] == [200, 200, 200]
