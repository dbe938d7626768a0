import pytest

from podberth.decisions.enforce.balance.landing import best_to_remove, keeps_hard_spread
from podberth.model.messages import Rule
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
