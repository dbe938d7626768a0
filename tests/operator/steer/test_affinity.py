"""Daemons that go with other pods, or keep away from them."""

import time

from podberth.model import names
from tests.harness import build, consistently, eventually, node_of
from tests.operator.steer.daemons import (
    History,
    add_nodes,
    apart_from,
    apply_recipe,
    beside,
    labelled,
    roll_out,
    run_app,
    settles_on,
    steered,
    told,
    uids,
)


def test_the_agent_runs_only_beside_the_app_rolls_out_and_follows_it(cluster, operator):
    add_nodes(cluster, *"abcdef")
    shop = cluster.add_namespace()
    on_b, on_e = run_app(cluster, "shop", "b", "e", namespace=shop)
    agent = apply_recipe(cluster, "beside-the-app.yaml")
    settles_on(cluster, agent, "be")
    told(cluster, agent, "Steered", "is steered to 2 nodes")
    assert operator.metric("podberth_steered_nodes", namespace=cluster.namespace, daemonset="agent") == 2

    roll_out(cluster, agent)
    before = settles_on(cluster, agent, "be")

    delay = 6
    generation = cluster.annotate(agent, {names.REMOVE_AFTER: f"{delay}s"})["metadata"]["generation"]
    left_at = time.monotonic()
    cluster.delete(on_b, grace=0)
    cluster.delete(on_e, grace=0)
    run_app(cluster, "shop", "c", namespace=shop)
    eventually(lambda: labelled(cluster, agent), equals=["b", "c", "e"])
    run_app(cluster, "shop", "e", namespace=shop)
    eventually(lambda: "b" not in labelled(cluster, agent))
    assert time.monotonic() - left_at >= delay
    assert settles_on(cluster, agent, "ce")["e"] == before["e"], "an app pod replaced in time restarts no agent"
    assert cluster.get(agent)["metadata"]["generation"] == generation, "membership never changes the template"


def test_zone_affinity_covers_every_eligible_node_of_the_zones_of_the_app(cluster, operator):
    for node in ("a1", "a2", "b1", "b2", "c1"):
        cluster.add_node(node, {build.ZONE: node[0]})
    cluster.add_node("a-tainted", {build.ZONE: "a"}, taints=["gpu:NoSchedule"])
    cluster.add_node("a-windows", {build.ZONE: "a", "kubernetes.io/os": "windows"})
    cluster.add_node("d-windows", {build.ZONE: "d", "kubernetes.io/os": "windows"})
    cluster.add_node("zoneless")
    _, in_b, *_ = run_app(cluster, "shop", "a1", "b2", "d-windows", "zoneless")
    agent = cluster.create(steered("agent", beside("shop", build.ZONE), nodeSelector={"kubernetes.io/os": "linux"}))
    settles_on(cluster, agent, ["a1", "a2", "b1", "b2"])
    told(cluster, agent, "NoEligibleNode", f"has no eligible node in {build.ZONE}=d.")
    assert operator.metric("podberth_steered_domains_without_node", daemonset="agent") == 1

    cluster.add_node("a3", {build.ZONE: "a"})
    cluster.label("c1", {build.ZONE: "d"})
    cluster.finish_pod(cluster.wait_running(in_b))
    settles_on(cluster, agent, ["a1", "a2", "a3", "c1"])
    eventually(lambda: operator.metric("podberth_steered_domains_without_node"), equals=0)


def test_the_agent_follows_the_labels_of_namespaces_and_pods(cluster, operator):
    add_nodes(cluster, *"ab")
    shop = cluster.add_namespace()
    run_app(cluster, "shop", "a", namespace=shop)
    (other,) = run_app(cluster, "other", "b", namespace=shop)
    agent = cluster.create(steered("agent", beside("shop", namespaceSelector={"matchLabels": {"watched": "yes"}})))
    told(cluster, agent, "Steered", "0 nodes")
    cluster.label(cluster.get("Namespace", shop), {"watched": "yes"})
    settles_on(cluster, agent, "a")
    cluster.label(other, {"app": "shop"})
    settles_on(cluster, agent, "ab")


def test_a_later_app_schedules_at_once_and_the_daemon_leaves_and_returns(cluster, operator):
    add_nodes(cluster, *"abc")
    scanner = apply_recipe(cluster, "away-from-the-database.yaml")
    before = settles_on(cluster, scanner, "abc")

    database = cluster.wait_running(cluster.create(build.pod("database", namespace=cluster.add_namespace())))
    assert not cluster.events(database, "FailedScheduling")
    others = set("abc") - {node_of(database)}
    assert settles_on(cluster, scanner, others) == {node: before[node] for node in others}

    cluster.delete(database)
    settles_on(cluster, scanner, "abc")


def test_daemon_sets_that_exclude_or_follow_each_other_settle(cluster, operator):
    cluster.add_node("a", {"disk": "ssd"})
    add_nodes(cluster, "b", "c")
    first = cluster.create(steered("first", apart_from("second"), nodeSelector={"disk": "ssd"}))
    second = cluster.create(steered("second", apart_from("first")))
    third = cluster.create(steered("third", beside("second")))
    for daemon_set, nodes in ((first, "a"), (second, "bc"), (third, "bc")):
        settles_on(cluster, daemon_set, nodes)

    history = History(cluster, second)
    cluster.label("b", {"disk": "ssd"})
    cluster.add_node("d", {"disk": "ssd"})
    outcome = ((first, "abd"), (second, "c"), (third, "c"))
    pods = [settles_on(cluster, daemon_set, nodes) for daemon_set, nodes in outcome]
    assert max(map(len, history.states())) == 2, "the younger one never started on the new node"
    writes = operator.metric("podberth_node_label_writes_total")
    consistently(lambda: [uids(cluster, daemon_set) for daemon_set, _ in outcome], equals=pods)
    assert operator.metric("podberth_node_label_writes_total") == writes


def test_a_daemon_that_does_not_fit_is_reported_and_its_label_stays(cluster, operator):
    cluster.add_node("full", allocatable={"cpu": "1"})
    cluster.add_node("roomy")
    run_app(cluster, "shop", "full", "roomy", requests={"cpu": "800m"})
    agent = cluster.create(steered("agent", beside("shop"), requests={"cpu": "500m"}))
    message = told(cluster, agent, "DaemonDoesNotFit")
    assert "does not fit on full," in message
    assert "less than 500m cpu" in message
    consistently(lambda: labelled(cluster, agent), equals=["full", "roomy"])
    assert cluster.placement(agent) == ["roomy"]
