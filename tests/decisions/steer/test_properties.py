"""What holds for any cluster."""

import re
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from podberth.decisions.steer.opt_in import Limits, find_opt_ins, steer_key
from podberth.model.objects import Node
from podberth.model.rules import REQUIRED
from podberth.operator.steer.triggers import Triggers
from tests.decisions.steer.world import World, app, node
from tests.harness import build
from tests.operator.steer.daemons import RACK, apart_from, steered

NAMES = [rack + number for rack in "abc" for number in "123"] + ["x", "y"]
STATES = {
    "good": {},
    "unready": {"ready": False},
    "tainted": {"taints": ["gpu:NoExecute"]},
    "windows": {"labels": {"kubernetes.io/os": "windows"}},
}
some_nodes = st.sets(st.sampled_from(NAMES))
node_states = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(["good", *STATES]), min_size=1)
PER_RACK = steered("d", apart_from("d", RACK), nodeSelector={"kubernetes.io/os": "linux"})


def racks(nodes):
    return Counter(name[0] for name in nodes)


@given(node_states, some_nodes, some_nodes)
def test_from_any_start_each_domain_with_a_good_node_ends_with_exactly_one(states, labelled, running):
    world = World(*(node(name, **STATES[state]) for name, state in states.items()), PER_RACK)
    world.label("d", labelled)
    world.run("d", running & states.keys())
    assert set(racks(world.chosen("d")).values()) <= {1}

    chosen = world.settle("d")["d"]
    good = {name for name, state in states.items() if state == "good"}
    assert racks(good.intersection(chosen)) == dict.fromkeys(racks(good), 1)
    assert all(states[name] in ("good", "unready") for name in chosen)


@given(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(["good", "deleted", *STATES])), max_size=15))
def test_a_daemon_moves_only_when_its_own_node_fails(changes):
    world, chosen, good = World(PER_RACK), set(), set()
    for name, state in changes:
        if state == "deleted":
            world.cluster.remove(Node, "", name)
        else:
            world.put(node(name, **STATES[state]))
            world.label("d", chosen)
        good = good | {name} if state == "good" else good - {name}
        staying, chosen = chosen & good, set(world.settle("d")["d"])
        assert staying <= chosen
        assert racks(chosen & good) == dict.fromkeys(racks(good), 1)


SETS = ["p", "q", "r", "s"]
terms = st.tuples(st.sampled_from([*SETS, "shop"]), st.sampled_from([build.HOSTNAME, RACK]))
rules = st.tuples(st.lists(terms, max_size=1), st.lists(terms, max_size=3))


def tangle(all_rules, shop):
    def required(pairs):
        return {REQUIRED: [{"labelSelector": {"matchLabels": {"app": a}}, "topologyKey": key} for a, key in pairs]}

    daemon_sets = [
        steered(name, {"podAffinity": required(follows), "podAntiAffinity": required(avoids)})
        for name, (follows, avoids) in zip(SETS, all_rules, strict=True)
    ]
    return World(*map(node, NAMES), *(app("shop", name) for name in shop), *daemon_sets)


four = {"min_size": 4, "max_size": 4}


@settings(max_examples=80)
@given(st.lists(rules, **four), some_nodes, st.lists(some_nodes, **four), st.permutations(SETS))
def test_daemon_sets_that_follow_and_exclude_each_other_reach_a_fixed_point(all_rules, shop, starts, order):
    world = tangle(all_rules, shop)
    for name, nodes in zip(SETS, starts, strict=True):
        world.label(name, nodes)
        world.run(name, nodes)
    where = world.settle(*order) | {"shop": shop}

    def domains(name, key):
        return {each if key == build.HOSTNAME else each[0] for each in where[name] if key != RACK or each[1:]}

    for name, (follows, avoids) in zip(SETS, all_rules, strict=True):
        for other, key in follows:
            assert domains(name, key) <= domains(other, key)
        for other, key in avoids:
            if other == "shop" or other < name:  # Of equal age, they rank by name.
                assert not domains(name, key) & domains(other, key)


@settings(max_examples=60)
@given(st.lists(rules, **four), some_nodes, st.sampled_from(NAMES), st.sampled_from(["pod", "rack", "taint", "ready"]))
def test_a_change_wakes_every_daemon_set_whose_choice_it_alters(all_rules, shop, name, change):
    world = tangle(all_rules, shop)
    before = world.settle(*SETS)
    triggers = Triggers(find_opt_ins(world.cluster, Limits()), world.cluster)
    if change == "pod":
        woken = set(triggers.for_pod(world.put(app("shop", name))))
    else:
        old = world.cluster.nodes.by_name[name]
        changes = {
            "rack": {"labels": old.labels | {RACK: "b"}},
            "taint": {"taints": World(node("t", taints=["gpu:NoExecute"])).cluster.nodes.by_name["t"].taints},
            "ready": {"ready": False},
        }
        world.change(name, **changes[change])
        woken = set(triggers.for_node(old, world.cluster.nodes.by_name[name]))
    assert {steer_key("default", each) for each in SETS if world.chosen(each) != before[each]} <= woken


dns_label = st.from_regex(r"[ab]([ab-]{0,61}[ab])?", fullmatch=True)


@given(st.sets(st.tuples(dns_label, st.lists(dns_label, min_size=1, max_size=3).map(".".join)), max_size=4))
def test_keys_are_valid_label_keys_and_differ(daemon_sets):
    daemon_sets |= {(namespace, name + "a") for namespace, name in daemon_sets}
    keys = {steer_key(*each) for each in daemon_sets}
    assert len(keys) == len(daemon_sets)
    assert all(re.fullmatch(r"steer\.podberth\.dev/[a-z0-9][-_.a-z0-9]{0,61}[a-z0-9]", key) for key in keys)
