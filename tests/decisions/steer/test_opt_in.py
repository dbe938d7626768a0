"""Who is steered, when the key may go into the template, and whom a change concerns."""

import pytest
from msgspec.structs import replace

from podberth.decisions.steer.opt_in import Limits, find_opt_ins, has_key, steer_key, steered_ahead_of, steering_of
from podberth.decisions.steer.template import may_inject, unsteered_template
from podberth.model import names
from podberth.operator.steer.triggers import Triggers, changed_keys
from tests.decisions.steer.world import World, app, node
from tests.harness import build
from tests.harness.index import decoded, index, put
from tests.operator.steer.daemons import RACK, apart_from, beside, steered

KEY = steer_key("default", "d")
KEYED = {"nodeSelector": {KEY: "true"}}


def naming(make=build.policy, name="d", **spec):
    owner = {"apiGroup": "apps", "kind": "DaemonSet"} | ({"name": name} if name else {})
    return make("p", match={"owners": [owner]}, **{"place": {"nodeSelector": {"pool": "db"}}} | spec)


@pytest.mark.parametrize(
    ("objects", "is_steered", "reasons"),
    [
        ([build.daemon_set("d")], False, []),
        ([build.daemon_set("d", **KEYED)], False, []),
        ([steered("d", steer=" TRUE ")], True, []),
        ([steered("d", steer="")], False, ["InvalidAnnotation"]),
        ([steered("d", steer="yes", **KEYED)], True, ["InvalidAnnotation"]),
        ([steered("d", steer="yes"), naming()], False, ["InvalidAnnotation"]),
        ([steered("d", remove_after="-1s")], True, ["InvalidAnnotation"]),
        ([steered("d", labels={names.APP_LABEL: names.APP_NAME})], False, []),
        ([build.daemon_set("d"), naming()], True, []),
        ([build.daemon_set("d"), naming(build.cluster_policy)], True, []),
        ([build.daemon_set("d"), naming(name="")], False, []),
        ([build.daemon_set("d"), naming(name="other")], False, []),
        ([build.daemon_set("d"), naming(mode="DryRun")], False, []),
        ([build.daemon_set("d"), naming(namespace="other")], False, []),
        ([steered("d", steer="false"), naming()], False, []),
        ([build.daemon_set("d", namespace="kube-system"), naming(build.cluster_policy)], False, []),
        ([steered("d", namespace="kube-system")], True, []),
    ],
)
def test_who_is_steered(objects, is_steered, reasons):
    opt_ins = find_opt_ins(index(*objects), Limits())
    assert bool(opt_ins.steered) == is_steered
    assert [note.reason for notes in opt_ins.notes.values() for note in notes] == reasons


@pytest.mark.parametrize("most", range(5))
def test_admission_and_the_controller_agree_on_who_is_over_the_limit(most):
    keyed = [steered(name, nodeSelector={steer_key("default", name): "true"}) for name in "bcd"]
    cluster, limits = index(steered("a"), *keyed), Limits(most=most)
    admitted = [
        each.name
        for each in cluster.daemon_sets.values()
        if steering_of(
            each, cluster, limits, steered_ahead_of(each, cluster, was_steered=has_key(each)), was_steered=has_key(each)
        )[0]
    ]
    listed = [steering.daemon_set.name for steering in find_opt_ins(cluster, limits).steered.values()]
    assert admitted == listed == sorted("bcda"[:most])


def test_a_policy_can_follow_another_pod():
    follow = {"podSelector": {"matchLabels": {"app": "db"}}, "topologyKey": RACK}
    objects = map(node, ("a1", "a2", "b1"))
    world = World(*objects, app("db", "a1"), build.daemon_set("d"), naming(place={"follow": follow}))
    assert world.chosen("d") == ["a1", "a2"]


@pytest.mark.parametrize(
    ("invitation", "labelled", "expected"), [(KEY, "ab", True), (KEY, "a", False), (KEY, "", False), ("", "ab", False)]
)
def test_the_key_waits_for_the_label_of_every_node_that_keeps_its_daemon(invitation, labelled, expected):
    daemon_set = steered("d", beside("shop"))
    daemon_set["metadata"]["annotations"][names.STEER_KEY] = invitation
    world = World(*map(node, "abc"), app("shop", "a"), app("shop", "b"), daemon_set)
    world.run("d", "abc")
    world.label("d", labelled)
    assert may_inject(world.steering("d"), world.daemon_set("d"), world.cluster) == expected


@pytest.mark.parametrize(("orphans", "labelled", "expected"), [("", "", True), ("a", "", False), ("a", "a", True)])
def test_a_new_daemon_set_gets_its_key_at_once_unless_that_would_kill_orphans(orphans, labelled, expected):
    world = World(node("a"), *(app("d", name) for name in orphans), steered("d"))
    world.label("d", labelled)
    assert may_inject(world.steering("d"), None, world.cluster) == expected


def test_the_key_of_a_copied_manifest_goes_although_the_annotation_was_overwritten():
    foreign = steer_key("default", "original")
    new, old = (
        decoded(build.daemon_set("d", nodeSelector={foreign: "true"}, metadata={"annotations": {names.STEER_KEY: key}}))
        for key in (KEY, foreign)
    )
    assert unsteered_template(new, old).placement.node_selector == {}


def test_a_change_wakes_no_daemon_set_that_it_cannot_concern():
    world = World(node("a1"), steered("d", beside("shop")), steered("e", apart_from("d", RACK)), steered("f"))
    opt_ins = find_opt_ins(world.cluster, Limits())
    triggers, old = Triggers(opt_ins, world.cluster), world.cluster.nodes.by_name["a1"]

    def woken_by(labels):
        keys = triggers.for_node(old, replace(old, labels=old.labels | labels))
        return sorted(key.rpartition(".")[2] for key in keys)

    assert [woken_by(labels) for labels in ({}, {"any": "x"}, {KEY: "true"})] == [[], [], ["d", "e"]]
    assert set(woken_by({RACK: "b"})) == {"e"}
    assert not triggers.for_pod(decoded(app("other", "a1")))
    assert not triggers.selecting_namespaces
    put(world.cluster, steered("g", beside("shop")))
    assert changed_keys(opt_ins, find_opt_ins(world.cluster, Limits())) == [steer_key("default", "g")]
