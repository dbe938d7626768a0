from collections import Counter
from random import Random

import pytest
from msgspec.structs import replace

from podberth.decisions.enforce.balance.landing import best_to_remove, keeps_hard_spread
from podberth.decisions.enforce.balance.score import Layout
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from tests.decisions.enforce.balance.workloads import landing_objection, prefers, replica, replicas, spread, zoned
from tests.harness import build
from tests.harness.index import put


def surging(staying, origin, arrived, *nodes, **rules):
    cluster = zoned("abc", *nodes, *replicas(staying, **rules))
    old = put(cluster, replica("old", origin, kind="Deployment", **rules))
    return old, [put(cluster, replica(f"new-{node}", node.strip("?"), **rules)) for node in arrived], cluster


@pytest.mark.parametrize(
    ("staying", "arrived", "rule", "objection"),
    [
        ("aaccc", "b", Rule.TOPOLOGY_SPREAD, ""),
        ("aaccc", "?", Rule.TOPOLOGY_SPREAD, ""),
        ("aaccc", "a", Rule.TOPOLOGY_SPREAD, "landed on a, which is no better than a"),
        ("aaccc", "a", "Cordon", ""),
        ("bc", "b", "Cordon", "landed on b, which would leave the spread over zone worse"),
        ("bc", "b", Rule.NODE_SELECTOR, "worse"),
        # A scale-up has filled the other zones up to what the scheduler allowed while it counted the old pod.
        ("bc", "bc", Rule.TOPOLOGY_SPREAD, "worse"),
        ("aacc", "bc", Rule.TOPOLOGY_SPREAD, ""),
    ],
)
def test_where_a_replacement_may_land(staying, arrived, rule, objection):
    old, newcomers, cluster = surging(staying, "a", arrived, constraints=[spread()])
    found = landing_objection(old, newcomers, rule, cluster)
    assert objection in found if objection else not found


@pytest.mark.parametrize(("taints", "accepted"), [([], True), (["leaving:PreferNoSchedule"], False)])
def test_a_preferred_node_that_is_being_emptied_is_a_wrong_one(taints, accepted):
    spot = build.node("s", {"spot": "yes"}, taints=taints)
    old, newcomers, cluster = surging("", "a", "s", spot, affinity=prefers((1, {"spot": "yes"})))
    assert (not landing_objection(old, newcomers, "Preferences", cluster)) == accepted


def test_an_undo_removes_the_newcomer_that_is_missed_least():
    assert best_to_remove(*surging("cc", "a", "abc", constraints=[spread()])).node == "c"


@pytest.mark.parametrize(
    ("pods", "hard", "expected"), [("abc", True, "a"), ("aabc", True, "abc"), ("abc", False, "abc")]
)
def test_the_nodes_that_leave_hard_spread_no_worse(pods, hard, expected):
    cluster = zoned("abc", *replicas(pods, [spread(hard=hard)]))
    old = cluster.pods.get("default", "web-00")
    assert "".join(sorted(cluster.nodes.names(keeps_hard_spread(old, old, cluster)))) == expected


def test_the_counts_that_are_kept_for_a_large_workload_follow_every_change():
    dice, rules = Random(1), [spread()]
    cluster = zoned("abc", *replicas(dice.choices("abc", k=100), rules))
    model = put(cluster, replica("model", "", rules))
    for step in range(200):
        pod = dice.choice([pod for pod in cluster.pods if pod is not model])
        match step % 5:
            case 0:
                cluster.remove(Pod, pod.namespace, pod.name)
            case 1:
                cluster.put(replace(pod, terminating=True))
            case 2:
                put(cluster, replica(pod.name, pod.node, rules, kind="Deployment"))
            case _:
                put(cluster, replica(f"new-{step}", dice.choice("abc"), rules))
        staying = (p for p in cluster.pods if p.node and not p.terminating and p.shared.controller.kind == "ReplicaSet")
        [tally] = Layout(model, cluster).spread
        assert tally.counts.by_domain == Counter(pod.node for pod in staying)
        tally.counts.add("a", 7)  # Its user may change it.
