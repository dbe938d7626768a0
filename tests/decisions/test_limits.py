"""What policies can add to one pod or DaemonSet is bounded, and a note names the limit."""

import json

import pytest

from podberth.decisions.limits import MAX_RULE_BYTES, MAX_TERMS, json_size
from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import Stage, place
from podberth.decisions.place.traces import limit_met, trace
from podberth.decisions.steer.opt_in import Limits, find_opt_ins, steer_key
from podberth.model import names
from tests.harness import build
from tests.harness.index import decoded, index
from tests.operator.place.shapes import FOLLOW_DB, REQUIRED, wide_affinity
from tests.operator.steer.daemons import steered

STEERS = {"owners": [{"apiGroup": "apps", "kind": "DaemonSet", "name": "d"}]}


def repelled_by(apps):
    terms = [build.pod_affinity({"app": f"app-{app}"})["podAffinity"][REQUIRED][0] for app in apps]
    return {"podAntiAffinity": {REQUIRED: terms}}


@pytest.mark.parametrize(
    ("places", "limited", "words"),
    [
        ([{"affinity": wide_affinity(key, 16, 1)} for key in "ab"], [], ""),
        ([{"affinity": wide_affinity(key, 16, 1)} for key in "abc"], ["p02"], "256 terms"),
        ([{"affinity": wide_affinity(key, 16, 100)} for key in "ab"], ["p01"], "256 KiB"),
        ([{"affinity": wide_affinity(key, 16, 100)} for key in "abc"], ["p01", "p02"], "256 KiB"),
        ([{"affinity": wide_affinity("a", 16, 300)}, {"nodeSelector": {"a": "b"}}], ["p00"], "256 KiB"),
        ([{"inheritFrom": FOLLOW_DB}], ["p00"], "256 KiB"),
        ([{}] * 45, [f"p{number}" for number in range(32, 45)], "32 policies"),
    ],
)
def test_a_pod_gets_what_fits_and_each_policy_can_tell_what_it_did_not(places, limited, words):
    policies = [build.policy(f"p{number:02}", place=rules) for number, rules in enumerate(places)]
    cluster = index(build.node("n"), build.pod("db", nodeName="n", affinity=wide_affinity("a", 16, 300)), *policies)
    pod = decoded(build.pod("pod"))

    outcome = place(pod, match_policies(pod, cluster).placing, cluster, Stage.ADMISSION)

    assert json_size(outcome.placement) < MAX_RULE_BYTES
    assert len(outcome.placement.node_terms or ()) <= MAX_TERMS
    stored = decoded(build.pod("pod", annotations=trace(pod, outcome)))
    notes = {policy.name: note for policy in cluster.policies if (note := limit_met(stored, policy))}
    assert list(notes) == limited
    assert all(words in note.message for note in notes.values())


@pytest.mark.parametrize(
    "said",
    [{"message": "in any words", "policy": "default/p"}, {"message": "does not get the rules (policy default/p): no"}],
    ids=["by its field", "as 0.2.0 stored it"],
)
def test_a_stored_note_tells_which_policy_met_a_limit(said):
    note = {"rule": "Policy", "reason": "LimitExceeded", "warning": True, **said}
    pod = decoded(build.pod("pod", annotations={names.NOTES: json.dumps([note])}))
    policies = index(build.policy("p", place={}), build.policy("p2", place={})).policies
    assert [policy.name for policy in policies if limit_met(pod, policy)] == ["p"]


def test_a_namespaces_policies_never_push_out_a_cluster_policy():
    own = [build.policy(f"a{number}", priority=1000, place={}) for number in range(40)]
    cluster, pod = index(*own, build.cluster_policy("z", place={"nodeSelector": {"a": "b"}})), decoded(build.pod("p"))
    assert place(pod, match_policies(pod, cluster).placing, cluster, Stage.ADMISSION).placement.node_selector


@pytest.mark.parametrize(
    ("own", "affinities", "applied", "words"),
    [
        (None, [wide_affinity(key, 16, 1) for key in "abcdef"], 2, "256 terms"),
        (None, [repelled_by(range(start, start + 16)) for start in (0, 16, 32)], 2, "32 required pod affinity"),
        (repelled_by(range(33)), [], None, "32 required pod affinity"),
        (wide_affinity("a", 16, 300), [], None, "256 KiB"),
    ],
)
def test_steering_leaves_out_a_policy_past_a_limit_and_refuses_a_template_past_one(own, affinities, applied, words):
    policies = [build.policy(f"p{i}", match=STEERS, place={"affinity": each}) for i, each in enumerate(affinities)]
    opt_ins, key = find_opt_ins(index(steered("d", own), *policies), Limits()), steer_key("default", "d")
    assert (len(opt_ins.steered[key].policies) if opt_ins.steered else None) == applied
    assert [words in note.message for note in opt_ins.notes[key]] == [True] * (len(policies) - (applied or -1))


def test_one_namespace_cannot_take_every_place_for_steering():
    keyed = {name: {steer_key("greedy", name): names.STEER_VALUE} for name in "abcd"}
    greedy = [steered(name, namespace="greedy", nodeSelector=selector) for name, selector in keyed.items()]
    opt_ins = find_opt_ins(index(*greedy, steered("late", namespace="modest")), Limits(most=4, per_namespace=2))
    assert [str(each.daemon_set) for each in opt_ins.steered.values()] == ["greedy/a", "greedy/b", "modest/late"]
    assert "--max-steered-per-namespace allows 2" in opt_ins.notes[steer_key("greedy", "c")][0].message
