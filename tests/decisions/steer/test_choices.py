"""The nodes that are chosen, without a control plane."""

import pytest

from podberth.decisions.steer.choice import would_strand
from podberth.model.objects import Node, Pod
from tests.decisions.steer.world import World, app, node
from tests.harness import build
from tests.operator.steer.daemons import RACK, apart_from, beside, steered

NODES = [node(name) for name in ("a1", "a2", "b1", "b2", "x")]
PER_RACK = apart_from("d", RACK)


@pytest.mark.parametrize(
    ("affinity", "pods", "expected"),
    [
        (None, [], "a1 a2 b1 b2 x"),
        (beside("shop"), [app("shop", "a2")], "a2"),
        (beside("shop"), [build.pod("shop")], ""),
        (beside("shop"), [app("shop", "a2") | {"status": {"phase": "Succeeded"}}], ""),
        (beside("shop"), [app("shop", "a2", namespace="other")], ""),
        (beside("shop", namespaces=["other"]), [app("shop", "a2", namespace="other"), app("shop", "b1")], "a2"),
        (beside("shop", RACK), [app("shop", "a2"), app("shop", "x")], "a1 a2"),
        (beside("d"), [], ""),
        (apart_from("db"), [app("db", "a2")], "a1 b1 b2 x"),
        (apart_from("db", RACK), [app("db", "a2"), app("db", "x")], "b1 b2 x"),
        (apart_from("d"), [], "a1 a2 b1 b2 x"),
        (PER_RACK, [], "a1 b1 x"),
        (PER_RACK, [app("d", "a2")], "b1 x"),
        (PER_RACK | beside("shop"), [app("shop", "b1"), app("shop", "b2"), app("shop", "a2")], "a2 b1"),
        (beside("shop", RACK) | apart_from("db"), [app("shop", "a1"), app("db", "a1")], "a2"),
    ],
)
def test_the_terms_decide_the_nodes_and_every_other_node_has_a_reason(affinity, pods, expected):
    world = World(*NODES, *pods, steered("d", affinity))
    choice = world.choice("d")
    assert world.names(choice.nodes) == expected.split()
    excluded = {name for exclusion in choice.exclusions for name in world.names(exclusion.nodes)}
    assert excluded == set(world.cluster.nodes.by_name) - set(expected.split())


@pytest.mark.parametrize(
    ("first", "options", "expected"),
    [
        (node("a1"), {}, "a1"),
        (node("a1"), {"nodeName": "a2"}, "a2"),
        (node("a1", ready=False), {}, "a2"),
        (node("a1") | {"spec": {"unschedulable": True}}, {}, "a2"),
        (node("a1", taints=["gpu:NoSchedule"]), {}, "a2"),
        (node("a1", taints=["gpu:NoSchedule"]), {"tolerations": [{"operator": "Exists"}]}, "a1"),
        (node("a1", taints=["gpu:PreferNoSchedule"]), {}, "a1"),
        (node("a1", allocatable={"cpu": "1"}), {"requests": {"cpu": "2"}}, "a2"),
        (node("a1"), {"requests": {"cpu": "200"}}, "a1"),
    ],
)
def test_a_vacant_rack_goes_to_a_node_where_the_daemon_can_run(first, options, expected):
    assert World(first, node("a2"), steered("d", PER_RACK, **options)).chosen("d") == [expected]


def test_a_daemon_outlasts_the_app_by_the_delay_which_a_new_pod_resets():
    world = World(*NODES, app("shop", "a1"), steered("d", beside("shop"), remove_after="60s"))
    world.settle("d")
    world.cluster.remove(Pod, "default", "shop-a1")
    assert world.choice("d").recheck_at == 60
    world.now = 59
    world.put(app("shop", "a1"))
    assert world.choice("d").recheck_at is None
    world.cluster.remove(Pod, "default", "shop-a1")
    for world.now, expected in ((60, ["a1"]), (119, ["a1"]), (120, [])):
        assert world.chosen("d") == expected


def test_anti_affinity_does_not_wait_for_the_delay():
    world = World(node("a"), app("shop", "a"), steered("d", beside("shop") | apart_from("db"), remove_after="1h"))
    assert world.settle("d") == {"d": ["a"]}
    world.put(app("db", "a"))
    assert world.chosen("d") == []


def test_its_own_pods_never_satisfy_its_affinity():
    world = World(node("a"), steered("d", beside("d")))
    world.label("d", ["a"])
    world.run("d", ["a"])
    assert world.chosen("d") == []


def test_an_unready_node_keeps_its_daemon_for_the_delay_or_until_another_can_take_over():
    world = World(node("a1"), node("a2"), node("b1"), steered("d", PER_RACK, remove_after="60s"))
    world.settle("d")
    for name in ("a1", "b1"):
        world.change(name, ready=False)
    for world.now, nodes, bare in ((0, "a1 b1", []), (59, "a1 b1", []), (60, "a2 b1", [f"{RACK}=b"])):
        choice = world.choice("d")
        assert (world.names(choice.nodes), choice.uncovered_domains) == (nodes.split(), bare)


def test_a_rack_of_one_node_is_reported_too_but_a_hostname_is_not():
    nodes = node("a1"), node("b1", taints=["gpu:NoSchedule"])
    assert World(*nodes, steered("d", PER_RACK)).choice("d").uncovered_domains == [f"{RACK}=b"]
    assert World(*nodes, steered("d", apart_from("d"))).choice("d").uncovered_domains == []


def test_the_successor_waits_for_the_old_pod_unless_its_node_is_gone():
    world = World(node("a1"), node("a2"), steered("d", PER_RACK))
    world.settle("d")
    world.put(node("a1", taints=["broken:NoExecute"]))
    choice = world.choice("d")
    assert (choice.nodes, world.names(choice.waiting), choice.uncovered_domains) == (0, ["a2"], [])
    assert not would_strand(world.daemon_set("d"), choice, world.cluster), "an opt-in would wait for itself"
    world.cluster.remove(Node, "", "a1")
    assert world.chosen("d") == ["a2"]


@pytest.mark.parametrize(("older", "younger"), ["pq", "qp"])
def test_of_two_that_exclude_each_other_the_older_wins(older, younger):
    world = World(
        node("a"),
        steered(older, apart_from(younger), metadata={"creationTimestamp": "2025-01-01T00:00:00Z"}),
        steered(younger, apart_from(older)),
    )
    assert world.settle("p", "q") == {older: ["a"], younger: []}


def test_age_does_not_count_when_only_one_excludes_the_other():
    world = World(node("a"), steered("p", apart_from("q")), steered("q"))
    assert world.settle("p", "q") == {"p": [], "q": ["a"]}
