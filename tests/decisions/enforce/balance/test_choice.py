import pytest

from podberth.decisions.enforce.balance.direction import directed, direction_to
from podberth.model.messages import Rule
from podberth.model.rules import NodeTerm, Placement, Requirement
from tests.decisions.enforce.balance.workloads import (
    HOST,
    ZONE,
    all_moves,
    apart,
    balance_move,
    layout_of,
    make_move,
    prefers,
    replica,
    replicas,
    spread,
    zoned,
)
from tests.harness import build
from tests.harness.index import decoded, index

SPOT = prefers((100, {"spot": "yes"}))


def moves_of(cluster, **options):
    return " ".join(f"{origin}{target}" for origin, target in all_moves(cluster, **options))


@pytest.mark.parametrize("hard", [True, False])
@pytest.mark.parametrize(
    ("zones", "pods", "fields", "expected"),
    [
        ("abc", "aaaccc", {}, "ab cb"),
        ("abc", "aabcc", {}, ""),
        ("abcd", "aaabbb", {}, "ac bd"),
        ("abc", "aaaccc", {"maxSkew": 2}, "ab"),
        ("abc", "aaaccc", {"maxSkew": 3}, ""),
        ("abc", "aaaccc", {"labelSelector": {"matchLabels": {"app": "other"}}}, ""),
        ("abc", "aaaccc", {"labelSelector": {}}, ""),
    ],
)
def test_spread(zones, pods, fields, expected, hard):
    assert moves_of(zoned(zones, *replicas(pods, [spread(hard=hard, **fields)]))) == expected


def test_with_too_few_domains_skew_is_measured_from_zero():
    assert moves_of(zoned("ab", *replicas("aaaa", [spread()]))) == "ab ab"
    assert moves_of(zoned("ab", *replicas("aaaa", [spread(minDomains=3)]))) == "ab"


def test_match_label_keys_leave_other_revisions_out():
    def moves(**fields):
        earlier = [replica(f"old-{i}", "b", app="old", labels={"app": "web", "rev": "1"}) for i in range(2)]
        return moves_of(zoned("ab", *replicas("aa", [spread(**fields)], labels={"rev": "2"}), *earlier))

    assert (moves(), moves(matchLabelKeys=["rev"])) == ("", "ab")


@pytest.mark.parametrize(
    ("third", "fields", "skew"),
    [
        ({"labels": {ZONE: "c"}}, {}, 0),
        ({"labels": {ZONE: "c"}}, {"nodeAffinityPolicy": "Ignore"}, 2),
        ({"labels": {ZONE: "c", "pool": "x"}, "taints": ["gpu"]}, {}, 2),
        ({"labels": {ZONE: "c", "pool": "x"}, "taints": ["gpu"]}, {"nodeTaintsPolicy": "Honor"}, 0),
    ],
)
def test_the_policies_decide_which_domains_exist(third, fields, skew):
    nodes = [*(build.node(name, {ZONE: name, "pool": "x"}) for name in "ab"), build.node("c", **third)]
    layout = layout_of(index(*nodes, *replicas("aabb", [spread(**fields)], nodeSelector={"pool": "x"})))
    assert (layout.spread[0].skew, balance_move(layout)) == (skew, None)


def test_soft_spread_is_evened_out_although_a_domain_is_out_of_reach():
    cluster = zoned("ab", build.node("control", taints=["control"]), *replicas("aaaaaa", [spread(HOST, hard=False)]))
    assert moves_of(cluster) == "ab ab ab"


def test_a_node_without_the_key_is_no_way_out_of_a_soft_constraint():
    nodes = [build.node("b", {ZONE: "b"}, taints=["gpu"]), build.node("keyless")]
    assert moves_of(zoned("a", *nodes, *replicas("aaa", [spread(hard=False)]))) == ""


@pytest.mark.parametrize(
    ("node", "tolerations", "expected"),
    [
        ({}, [], "as as as"),
        ({"allocatable": {"pods": "2"}}, [], "as as"),
        ({"taints": ["leaving:PreferNoSchedule"]}, [], ""),
        ({"taints": ["leaving:PreferNoSchedule"]}, [{"key": "leaving", "operator": "Exists"}], "as as as"),
        ({"ready": False}, [{"operator": "Exists"}], ""),
    ],
)
def test_preferred_nodes(node, tolerations, expected):
    pods = replicas("aaa", affinity=SPOT, tolerations=tolerations)
    assert moves_of(zoned("a", build.node("s", {"spot": "yes"}, **node), *pods)) == expected


def test_a_pod_goes_straight_to_the_best_node_that_has_room():
    nodes = [build.node(name, {"tier": name}, allocatable={"pods": "1"}) for name in "xy"]
    pods = replicas("aaa", affinity=prefers((10, {"tier": "x"}), (50, {"tier": "y"})))
    cluster = zoned("a", *nodes, *pods)
    assert moves_of(cluster) == "ay ax"
    held = balance_move(layout_of(cluster))
    assert (held.pod.node, held.has_room, held.breach.message) == ("a", False, "prefers a node with tier=y")


@pytest.mark.parametrize(
    ("pods", "app", "expected"), [("aaa", "web", "ab ac"), ("aaabc", "web", ""), ("aaa", "db", "")]
)
def test_preferred_anti_affinity_to_its_own_workload(pods, app, expected):
    assert moves_of(zoned("abc", *replicas(pods, affinity=apart(app=app)))) == expected


@pytest.mark.parametrize(
    ("pods", "rule", "expected"),
    [
        ("aabb", "Preferences", ""),
        ("abb", "Preferences", "ba"),
        ("abb", Rule.TOPOLOGY_SPREAD, ""),
        ("aaaa", Rule.TOPOLOGY_SPREAD, "ab ab"),
        ("aaaa", "Preferences", ""),
    ],
)
def test_spread_outranks_preferences_whichever_rule_is_on(pods, rule, expected):
    cluster = zoned("ab", *replicas(pods, [spread(hard=False)], affinity=prefers((100, {ZONE: "a"}))))
    assert moves_of(cluster, rules={rule}) == expected


def test_a_pod_that_is_not_free_does_not_hold_up_the_others():
    layout = layout_of(zoned("ab", *replicas("aa", [spread()])))
    assert balance_move(layout, is_free=lambda pod: pod.name != "web-00").pod.name == "web-01"
    move = balance_move(layout, is_free=lambda _: False)
    assert (move.pod.name, move.breach.message) == (
        "web-00",
        "is one of 2 pods in zone=a, while b has 0 and maxSkew is 1",
    )


def test_workloads_that_count_each_other_do_not_undo_each_others_moves():
    nodes = [build.node("a", {ZONE: "1", "rack": "1"}), build.node("b", {ZONE: "2", "rack": "1"})]
    nodes.append(build.node("c", {ZONE: "2", "rack": "2"}))
    shared = {"team": "shop"}
    pods = [
        *replicas("bb", [spread(hard=False, labels=shared)], labels=shared),
        *replicas("aacc", [spread("rack", hard=False, labels=shared)], app="db", labels=shared),
    ]
    cluster = index(*nodes, *pods)
    assert make_move(cluster) == ("b", "a")
    # Moving a db pod from a to c would even out the racks, and skew web's zones again.
    assert make_move(cluster, "db") is None


def test_a_direction_names_domains_where_it_can_and_else_nodes():
    nodes = index(*(build.node(f"{zone}{i}", {ZONE: zone}) for zone in "ab" for i in range(150))).nodes
    placement = decoded(replica("p", "", [spread()])).shared.placement
    zone_b, one = nodes.labelled(ZONE, "b"), nodes.bit("b7")
    for wanted, expected in (
        (zone_b, "zone=b"),
        (zone_b & ~one, f"zone=b and {HOST}!=b7"),
        (one, f"zone=b and {HOST}=b7"),
    ):
        term = direction_to(wanted, nodes.all & ~wanted, placement, nodes)
        assert (str(term), nodes.with_terms((term,))) == (expected, wanted)
    assert str(direction_to(one, nodes.all & ~one, Placement(), nodes)) == f"{HOST}=b7"


def test_a_direction_is_only_preferred_is_added_once_and_does_not_count_in_the_score():
    cluster = zoned("ab", *replicas("a", affinity=prefers((30, {ZONE: "a"}))))
    pod, term = layout_of(cluster).model, NodeTerm((Requirement(ZONE, "In", ("b",)),))
    placement = directed(pod.shared.placement, term)
    assert placement.node_terms is None
    assert [each.weight for each in placement.affinity.node_affinity.preferred] == [30, 100, 100, 100, 100]
    assert directed(placement, term) == placement
    cluster.put(pod.with_placement(placement))
    assert moves_of(cluster) == ""
