"""Two replicas: both serve admission, and one writes."""

import json
import signal
import ssl
import time
from base64 import b64decode
from datetime import datetime
from http.client import HTTPSConnection

from tests.harness import TERMINATE_AFTER, build, consistently, eventually
from tests.operator.journal import Journal, evicted, leaving
from tests.operator.scene import CONFIGURATION, leads, names_in, ssd_daemons, steered_nodes, tenant
from tests.operator.service import is_placed, no_request_missed


def lease(cluster):
    return cluster.get("Lease", "podberth", namespace="podberth-system")["spec"]


def test_after_a_kill_the_follower_serves_then_leads_once_the_lease_is_out_and_repeats_nothing(cluster, service):
    leader, follower = service.add_replica(), service.add_replica()
    for name in "abc":
        cluster.add_node(name, {"disk": "ssd", "rack": "one"})
    per_rack = build.pod_anti_affinity({"app": "one"}, "rack")
    steered = {"annotations": {"podberth.dev/steer": "true"}}
    cluster.wait_pods(cluster.create(build.daemon_set("one", affinity=per_rack, metadata=steered)))
    service.place_everything(cluster)
    for name, node in (("first", "a"), ("second", "b"), ("innocent", "c")):
        cluster.wait_running(cluster.create(tenant(name, node, annotations={TERMINATE_AFTER: "never"})))
    chosen = steered_nodes(cluster)

    with Journal(cluster, "Pod", leaving) as gone:
        cluster.label("a", {"disk": None})
        eventually(lambda: names_in(gone), equals=["first"])
        assert (leads(leader), leads(follower)) == (True, False)
        leader.kill()
        left = lease(cluster)
        service.only(follower)
        cluster.label("b", {"disk": None})
        eventually(lambda: is_placed(cluster))
        assert names_in(gone) == ["first"]
        with no_request_missed(cluster, lambda: time.sleep(0.3)):
            eventually(lambda: leads(follower))
            eventually(lambda: follower.metric("podberth_evictions_total"))
        waited = datetime.fromisoformat(lease(cluster)["acquireTime"]) - datetime.fromisoformat(left["renewTime"])
        assert waited.total_seconds() >= left["leaseDurationSeconds"] == 15
        assert names_in(gone) == ["first", "second"]
    assert follower.metric("podberth_evictions_total") == 1
    assert follower.metric("podberth_node_label_writes_total") == 0
    assert steered_nodes(cluster) == chosen


def test_a_leader_that_is_paused_past_its_lease_writes_nothing_on_waking(cluster, service):
    sleeper, successor = (service.add_replica("--lease-duration=3s") for _ in range(2))
    for name in "ab":
        cluster.add_node(name, {"disk": "ssd"})
    ssd_daemons(cluster, ["a", "b"])
    cluster.wait_running(cluster.create(tenant("late", "a")))
    # A write that is already on its way cannot be called back.
    eventually(lambda: cluster.events(reason="Steered"))
    labels_written = sleeper.metric("podberth_node_label_writes_total")

    sleeper.signal(signal.SIGSTOP)
    service.only(successor)
    eventually(lambda: leads(successor))
    # The work is left for the sleeper to find: the new leader's Lease stands, but it does nothing.
    successor.kill()
    cluster.patch(
        cluster.get("Lease", "podberth", namespace="podberth-system"), {"spec": {"leaseDurationSeconds": 3600}}
    )
    cluster.label("a", {"disk": None})
    cluster.add_node("c", {"disk": "ssd"})
    cluster.delete(CONFIGURATION)
    revision = cluster.plane.etcd.revision()
    sleeper.signal(signal.SIGCONT)

    eventually(lambda: "lost the Lease" in sleeper.log())
    consistently(lambda: steered_nodes(cluster), equals=["a", "b"], seconds=2.5)
    assert len(cluster.pods("late")) == 1
    assert cluster.find(CONFIGURATION) is None
    assert sleeper.metric("podberth_node_label_writes_total") == labels_written
    assert not [event for event in cluster.events() if int(event["metadata"]["resourceVersion"]) > revision]

    service.only(sleeper)
    cluster.patch(cluster.get("Lease", "podberth", namespace="podberth-system"), {"spec": {"holderIdentity": ""}})
    eventually(lambda: (steered_nodes(cluster), cluster.pods("late")), equals=(["b", "c"], []))


def test_sigterm_hands_the_lease_over_and_answers_the_request_under_way(cluster, service):
    leader, follower = service.add_replica(), service.add_replica()
    cluster.add_node("a", {"disk": "ssd"})
    cluster.wait_running(cluster.create(tenant("web", "a")))
    service.place_everything(cluster)
    bundle = b64decode(cluster.get(CONFIGURATION)["webhooks"][0]["clientConfig"]["caBundle"]).decode()
    request = {"uid": "1", "kind": {"kind": "Pod"}, "operation": "CREATE", "namespace": cluster.namespace}
    review = json.dumps({"request": request | {"object": build.pod("probe")}}).encode()
    slow = HTTPSConnection("127.0.0.1", leader.webhook_port, context=ssl.create_default_context(cadata=bundle))
    slow.request("POST", cluster.webhook_path(), review[:10], {"Content-Length": str(len(review))})
    service.only(follower)
    eventually(lambda: is_placed(cluster))

    releases = Journal(cluster, "Lease", lambda _, body: not body["spec"].get("holderIdentity"), "podberth-system")
    with no_request_missed(cluster), Journal(cluster, "Pod", evicted) as evictions, releases:
        leader.signal(signal.SIGTERM)
        eventually(lambda: not leads(leader))
        slow.send(review[10:])
        assert "patch" in json.load(slow.getresponse())["response"]
        eventually(lambda: releases.entries, message="the Lease is given up, and not left to run out")
        eventually(lambda: leads(follower))
        assert leader.wait() == 0
        cluster.label("a", {"disk": None})
        eventually(lambda: names_in(evictions), equals=["web"])

    assert follower.stop() == 0
    for replica in (leader, follower):
        lines = [json.loads(line) for line in replica.log().splitlines()]
        assert [line for line in lines if line["level"] != "info" or "timestamp" not in line] == []
        assert lines[-1]["event"] == "stopping"
        assert len(lines) < 15
