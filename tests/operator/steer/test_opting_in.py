"""Starting and ending the steering of a DaemonSet, and an administrator's limits on it."""

import pytest

from podberth.model import names
from tests.harness import READY_AFTER, build, consistently, eventually
from tests.operator.steer.daemons import (
    OPT_IN,
    RACK,
    SURGE,
    History,
    add_nodes,
    apart_from,
    beside,
    is_keyed,
    key_of,
    labelled,
    pod_spec,
    run_app,
    settles_on,
    steered,
    told,
    uids,
)

SLOW_START = {READY_AFTER: "300ms"}


def naming(name):
    return {"owners": [{"apiGroup": "apps", "kind": "DaemonSet", "name": name}]}


def own_annotations(cluster, daemon_set):
    return [key for key in cluster.get(daemon_set)["metadata"]["annotations"] if key.startswith("podberth.dev/steer-")]


@pytest.mark.parametrize(("strategy", "allowed"), [({}, 1), (SURGE, 0)], ids=["maxUnavailable", "maxSurge"])
def test_opting_in_and_out_keeps_to_the_update_strategy_and_leaves_no_label(cluster, operator, strategy, allowed):
    add_nodes(cluster, *"abcde")
    run_app(cluster, "shop", *"abc")
    agent = cluster.create(build.daemon_set("agent", annotations=SLOW_START, spec=strategy))
    settles_on(cluster, agent, "abcde", keyed=False)

    history = History(cluster, agent)
    cluster.patch(
        agent, {"metadata": {"annotations": OPT_IN}, "spec": {"template": {"spec": {"affinity": beside("shop")}}}}
    )
    settles_on(cluster, agent, "abc")
    cluster.patch(
        agent, {"metadata": {"annotations": {names.STEER: None}}, "spec": {"template": {"spec": {"affinity": None}}}}
    )
    settles_on(cluster, agent, "abcde", keyed=False)
    assert history.most_down("abc") == allowed
    assert own_annotations(cluster, agent) == []
    eventually(lambda: [name for name, _, _ in operator.metrics() if name == "podberth_steered_nodes"], equals=[])


def test_opting_in_clears_pending_pods_and_rolls_each_daemon_once(cluster, operator):
    add_nodes(cluster, "a1", "a2", "b1", "b2", "c1", "c2")
    cache = cluster.create(build.daemon_set("cache", affinity=apart_from("cache", RACK), annotations=SLOW_START))
    eventually(lambda: cluster.get(cache)["status"]["numberReady"], equals=3)
    nodes = cluster.placement(cache)
    assert len(cluster.pods(cache)) == 6

    history = History(cluster, cache)
    cluster.annotate(cache, OPT_IN)
    settles_on(cluster, cache, nodes)
    assert history.most_down(nodes) == 1
    assert len({pod["metadata"]["uid"] for pods in history.states() for pod in pods}) == 6 + 3

    cluster.delete(cache)
    eventually(lambda: labelled(cluster, cache), equals=[])


def test_an_opt_in_that_would_leave_no_node_is_held_until_it_is_mended(cluster, operator):
    add_nodes(cluster, *"ab")
    run_app(cluster, "shop", "a", namespace=cluster.add_namespace())
    agent = cluster.create(build.daemon_set("agent", spec=SURGE))
    before = settles_on(cluster, agent, "ab", keyed=False)

    # The second annotation comes along with a manifest that was exported from another cluster.
    annotations = OPT_IN | {names.STEER_KEY: key_of(agent)}
    cluster.patch(
        agent, {"metadata": {"annotations": annotations}, "spec": {"template": {"spec": {"affinity": beside("shop")}}}}
    )
    told(cluster, agent, "SteeringHeld", "namespaceSelector")
    consistently(lambda: not is_keyed(cluster, agent) and before.items() <= uids(cluster, agent).items())

    cluster.patch(agent, {"spec": {"template": {"spec": {"affinity": beside("shop", namespaceSelector={})}}}})
    settles_on(cluster, agent, "a")


def test_a_policy_steers_through_the_label_and_lends_its_tolerations(cluster, operator):
    cluster.add_node("a", {"pool": "db"}, taints=["db:NoSchedule"])
    cluster.add_node("b", {"pool": "db"})
    cluster.add_node("c", {"pool": "db"})
    cluster.add_node("d")
    run_app(cluster, "shop", *"abd")
    own, lent = {"key": "own", "operator": "Exists"}, {"key": "db", "operator": "Exists"}
    manifest = build.daemon_set("agent", tolerations=[own])
    agent = cluster.apply(manifest)
    bystander = cluster.create(build.daemon_set("bystander"))
    settles_on(cluster, agent, "bcd", keyed=False)

    place = {"nodeSelector": {"pool": "db"}, "affinity": beside("shop"), "tolerations": [lent]}
    cluster.apply_policy(build.policy("everything", place={"nodeSelector": {"pool": "none"}}))
    cluster.apply_policy(build.policy("agent", match=naming("agent"), place=place, mode="DryRun"))
    told(cluster, agent, "DryRun", "would be steered to 2 nodes")
    assert labelled(cluster, agent) == []

    policy = cluster.apply_policy(build.policy("agent", match=naming("agent"), place=place, mode="Active"))
    pods = settles_on(cluster, agent, "ab")
    spec = pod_spec(cluster, agent)
    assert (spec["nodeSelector"], spec["tolerations"]) == ({key_of(agent): "true"}, [own, lent])
    assert "affinity" not in spec
    generation = cluster.get(agent)["metadata"]["generation"]
    assert cluster.apply(manifest, force=False)["metadata"]["generation"] == generation
    assert cluster.replace(manifest)["metadata"]["generation"] == generation

    cluster.patch(policy, {"spec": {"place": {"nodeSelector": None}}})
    assert pods.items() < settles_on(cluster, agent, "abd").items()

    cluster.delete(policy)
    eventually(lambda: labelled(cluster, agent), equals=[])
    assert pod_spec(cluster, agent)["tolerations"] == [own]
    assert not is_keyed(cluster, agent)
    assert own_annotations(cluster, agent) == []
    assert cluster.get(bystander)["metadata"]["generation"] == 1


def test_the_limits_refuse_with_an_event_and_a_lower_limit_keeps_the_oldest(cluster, start_operator):
    add_nodes(cluster, "a")
    elsewhere = cluster.add_namespace()
    operator = start_operator("--steer-namespaces", f"{cluster.namespace},other", "--max-steered", "2")
    outsider = cluster.create(steered("outsider", namespace=elsewhere))
    told(cluster, outsider, "SteeringRefused", f"--steer-namespaces does not list {elsewhere}")
    settles_on(cluster, outsider, "a", keyed=False)

    one, two, three = (cluster.create(steered(name)) for name in ("d1", "d2", "d3"))
    told(cluster, three, "SteeringRefused", "--max-steered allows 2")
    settles_on(cluster, three, "a", keyed=False)
    cluster.delete(one)
    settles_on(cluster, three, "a")
    pods = settles_on(cluster, two, "a")

    operator.stop()
    start_operator("--max-steered", "1")
    cluster.annotate(two, {"touched": "while there was one too many"})
    settles_on(cluster, three, "a", keyed=False)
    assert settles_on(cluster, two, "a") == pods


def test_unreadable_annotations_are_reported_and_remove_nothing(cluster, operator):
    add_nodes(cluster, *"ab")
    (shop,) = run_app(cluster, "shop", "a")
    never = cluster.create(steered("never", steer="yes"))
    agent = cluster.create(steered("agent", beside("shop"), steer="True"))
    before = settles_on(cluster, agent, "a")

    cluster.annotate(agent, {names.STEER: "ture", names.REMOVE_AFTER: "soon"})
    told(cluster, agent, "InvalidAnnotation", 'stays steered: podberth.dev/steer is "ture"')
    told(cluster, agent, "InvalidAnnotation", '"soon" is not a duration')
    told(cluster, never, "InvalidAnnotation", 'stays unsteered: podberth.dev/steer is "yes"')
    cluster.delete(shop, grace=0)
    consistently(lambda: uids(cluster, agent), equals=before, seconds=2.5)
    settles_on(cluster, never, "ab", keyed=False)

    cluster.annotate(agent, {names.STEER: "true", names.REMOVE_AFTER: "1s"})
    settles_on(cluster, agent, [])


def test_long_generated_and_copied_names_each_get_a_key_of_their_own(cluster, operator):
    add_nodes(cluster, *"ab")
    run_app(cluster, "left", "a")
    run_app(cluster, "right", "b")
    stem = "agent." * 20
    left = cluster.create(steered("long-1", beside("left"), metadata={"name": stem + "left"}))
    right = cluster.create(steered("long-2", beside("right"), metadata={"name": stem + "right"}))
    generated = cluster.create(steered("gen", beside("left"), metadata={"name": None, "generateName": "gen-"}))
    for daemon_set, nodes in ((left, "a"), (right, "b"), (generated, "a")):
        settles_on(cluster, daemon_set, nodes)
    told(cluster, left, "Steered", "1 node")

    exported = cluster.get(left)
    copy = steered("copy", beside("right"), nodeSelector=exported["spec"]["template"]["spec"]["nodeSelector"])
    copy["metadata"]["annotations"] = exported["metadata"]["annotations"]
    settles_on(cluster, cluster.create(copy), "b")

    cluster.delete(left)
    eventually(lambda: labelled(cluster, left), equals=[])
    assert labelled(cluster, right) == ["b"]


def test_a_dry_run_reports_and_writes_nothing(cluster, start_operator):
    operator = start_operator("--dry-run")
    add_nodes(cluster, *"ab")
    run_app(cluster, "shop", "a")
    agent = cluster.create(steered("agent", beside("shop")))
    told(cluster, agent, "DryRun", "would be steered to 1 node")
    assert (labelled(cluster, agent), is_keyed(cluster, agent)) == ([], False)
    assert operator.metric("podberth_node_label_writes_total") == 0
