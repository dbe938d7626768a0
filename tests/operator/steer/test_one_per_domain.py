"""Anti-affinity against a DaemonSet's own pods."""

import time

from podberth.model import names
from tests.harness import TERMINATE_AFTER, build, consistently, eventually, name_of, node_of
from tests.operator.steer.daemons import (
    OPT_IN,
    RACK,
    SURGE,
    History,
    add_nodes,
    apart_from,
    apply_recipe,
    labelled,
    roll_out,
    settles_on,
    steered,
    told,
    uids,
)


def test_each_rack_has_one_that_stays_through_new_nodes_a_restart_and_a_surge(cluster, operator):
    add_nodes(cluster, "a5", "a6", "b5", "b6", "c5", "x")
    cache = apply_recipe(cluster, "one-per-rack.yaml")
    before = settles_on(cluster, cache, ["a5", "b5", "c5"])

    add_nodes(cluster, "a1", "c1", "d5")
    chosen = ["a5", "b5", "c5", "d5"]
    grown = settles_on(cluster, cache, chosen)
    assert before.items() < grown.items()

    operator.stop()
    add_nodes(cluster, "b1", "d1")
    operator.start()
    eventually(lambda: operator.metric("podberth_steered_nodes"), equals=4)
    consistently(lambda: uids(cluster, cache), equals=grown)
    assert operator.metric("podberth_node_label_writes_total") == 0

    history = History(cluster, cache)
    roll_out(cluster, cache)
    settles_on(cluster, cache, chosen)
    assert history.most_down(chosen) == 0


def test_it_fails_over_when_its_node_is_deleted_tainted_or_unready(cluster, operator):
    for rack in "abc":
        add_nodes(cluster, f"{rack}1", f"{rack}3")
        cluster.add_node(f"{rack}2", {RACK: rack}, taints=["gpu:NoSchedule"])
    cluster.add_node("d1", {RACK: "d"}, taints=["gpu:NoExecute"])
    add_nodes(cluster, "e1", "e2")
    delay = 3
    cache = cluster.create(steered("cache", apart_from("cache", RACK), remove_after=f"{delay}s"))
    before = settles_on(cluster, cache, ["a1", "b1", "c1", "e1"])
    told(cluster, cache, "NoEligibleNode", f"in {RACK}=d.")
    assert operator.metric("podberth_steered_domains_without_node", daemonset="cache") == 1

    cluster.delete("Node", "a1")
    cluster.delete("Pod", name_of(cluster.list("Pod", fields="spec.nodeName=a1")[0]), grace=0)
    cluster.taint("b1", "broken:NoExecute")
    cluster.cordon("e1")
    cluster.taint("e1", "full:NoSchedule")
    failed_at = time.monotonic()
    cluster.set_node_ready("c1", False)
    eventually(lambda: "c3" in labelled(cluster, cache))
    assert time.monotonic() - failed_at >= delay
    eventually(lambda: cluster.placement(cache), equals=["a3", "b3", "c3", "e1"])
    cluster.untaint("e1", "full")
    after = settles_on(cluster, cache, ["a3", "b3", "c3", "e1"])
    assert after["e1"] == before["e1"], "a cordon or a NoSchedule taint moves no daemon"

    cluster.set_node_ready("c1", True)
    cluster.untaint("b1", "broken")
    cluster.untaint("d1", "gpu")
    assert after.items() < settles_on(cluster, cache, ["a3", "b3", "c3", "d1", "e1"]).items()
    assert operator.metric("podberth_node_label_writes_total", action="add") == 8, "no tainted node was ever labelled"


def test_a_deleted_node_is_replaced_while_its_pod_is_still_on_record(cluster, operator):
    add_nodes(cluster, "a1", "a2")
    cache = cluster.create(steered("cache", apart_from("cache", RACK), annotations={TERMINATE_AFTER: "never"}))
    settles_on(cluster, cache, ["a1"])
    cluster.delete("Node", "a1")
    eventually(lambda: "a2" in cluster.placement(cache))


def test_on_a_healthy_node_the_old_pod_is_gone_before_the_new_one_starts(cluster, operator):
    for node in ("a1", "a2"):
        cluster.add_node(node, {RACK: "a", "disk": "ssd"})
    for node in ("x", "y"):
        cluster.add_node(node, {"disk": "ssd"})
    slow = {TERMINATE_AFTER: "2s"}
    cache = cluster.create(steered("cache", apart_from("cache", RACK), nodeSelector={"disk": "ssd"}, annotations=slow))
    settles_on(cluster, cache, ["a1", "x", "y"])
    told(cluster, cache, "TopologyKeyMissing", f"lacks the label {RACK}: x, y.")

    history = History(cluster, cache)
    cluster.label("a1", {"disk": None})
    settles_on(cluster, cache, ["a2", "x", "y"])
    assert max(map(len, history.states())) == 3


def test_a_surge_that_old_pods_block_at_opt_in_is_reported_with_a_way_out_that_works(cluster, operator):
    add_nodes(cluster, "a1", "a2", "b1", "b2")
    cache = cluster.create(build.daemon_set("cache", affinity=apart_from("cache", RACK), spec=SURGE))
    eventually(lambda: (len(cluster.pods(cache)), len(cluster.placement(cache))), equals=(4, 2))
    old = {name_of(pod): node_of(pod) for pod in cluster.pods(cache) if node_of(pod)}

    cluster.annotate(cache, OPT_IN | {names.REMOVE_AFTER: "0s"})
    message = told(cluster, cache, "RolloutBlocked", "maxUnavailable")
    assert labelled(cluster, cache) == cluster.placement(cache) == sorted(old.values())
    assert not cluster.events(cache, "DaemonDoesNotFit")

    assert any(name in message for name in old)

    history = History(cluster, cache)
    cluster.patch(cache, {"spec": {"updateStrategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}}})
    settles_on(cluster, cache, old.values())
    assert history.most_down(old.values()) == 1

    cluster.patch(cache, {"spec": SURGE})
    roll_out(cluster, cache)


def test_the_choice_counts_what_admission_adds_to_the_pod(cluster, operator):
    cluster.add_node("a1", {RACK: "a"})
    cluster.add_node("a2", {RACK: "a", "runtime": "kata"}, allocatable={"cpu": "1500m"})
    cluster.add_node("a3", {RACK: "a", "runtime": "kata"}, taints=["kata:NoSchedule"])
    cluster.add_node("a4", {RACK: "a", "runtime": "kata"})
    cluster.add_node("a5", {RACK: "a", "runtime": "kata", "new": "yes"})
    scheduling = {"nodeSelector": {"runtime": "kata"}, "tolerations": [{"key": "kata", "operator": "Exists"}]}
    header = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "kata"}, "handler": "kata"}
    runtime = cluster.create(header | {"scheduling": scheduling, "overhead": {"podFixed": {"cpu": "1"}}})
    limits = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "1"}}]}
    cluster.create({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "defaults"}, "spec": limits})

    daemons = cluster.create(steered("cache", apart_from("cache", RACK), runtimeClassName="kata"))

    settles_on(cluster, daemons, ["a4"])
    cluster.patch(runtime, {"scheduling": {"nodeSelector": {"new": "yes"}}})
    settles_on(cluster, daemons, ["a5"])
