"""Tables for the split over pools."""

import pytest
from msgspec.structs import replace

from podberth.decisions.enforce.balance.workload import ControllerKey, Replicas
from podberth.decisions.enforce.candidates import candidate_for, workload_candidates
from podberth.decisions.place.placement import Stage, place
from podberth.decisions.place.pools import choose_pool, why_split_is_unmet
from podberth.decisions.pools.deletion_costs import may_be_given_a_cost
from podberth.decisions.pools.seats import seats
from podberth.decisions.pools.split import Split
from podberth.model import names
from tests.decisions.enforce.balance.workloads import spread
from tests.decisions.enforce.models import pod, read
from tests.decisions.pools.fleet import KIND, SPOT_TAINT, TWO_STEADY, Fleet, pool
from tests.harness import build
from tests.harness.index import decoded, put

GATED = {"schedulingGates": [{"name": names.GATE}]}
APART = {"affinity": build.pod_anti_affinity({"app": "web"})}


@pytest.mark.parametrize(
    ("shares", "order"),
    [
        ((2, None), "aabbbbbbbb"),
        (("30%", None), "abbabbabbb"),
        (("30%", "70%"), "abbabbabbb"),
        ((0, None), "bbbbbbbbbb"),
        (("100%", None), "aaaaaaaaaa"),
        ((1, "50%", None), "abbcbcbcbc"),
        (("30%", "30%", None), "abcabcabcc"),
        ((2, 3), "aabbbbbbbb"),
    ],
)
def test_the_order_of_seats(shares, order):
    pools = Fleet([pool(name, share) for name, share in zip("abc", shares, strict=False)]).policy.pools
    assert "".join(each.name for each in seats(pools, 10)) == order


def test_with_a_number_only_the_first_pool_needs_a_cost():
    fleet = Fleet()
    fleet.scale(30)
    assert sorted(each.deletion_cost.value for each in fleet.pods()) == [0] * 28 + [1] * 2


@pytest.mark.parametrize(
    ("annotations", "is_podberths"),
    [
        ({}, True),
        ({names.DELETION_COST: "7"}, False),
        ({names.DELETION_COST: "0"}, False),
        ({names.DELETION_COST: "1", names.OWN_DELETION_COST: "1"}, True),
        ({names.DELETION_COST: "7", names.OWN_DELETION_COST: "1"}, False),
        ({names.DELETION_COST: "1", names.OWN_DELETION_COST: "1", names.SAVED_DELETION_COST: ""}, False),
    ],
)
def test_a_users_own_cost_is_left_alone(annotations, is_podberths):
    assert may_be_given_a_cost(decoded(pod("p", annotations=annotations))) == is_podberths


def test_replicas_with_different_costs_share_their_spec():
    first, second = (decoded(pod(name, annotations={names.DELETION_COST: name})) for name in "12")
    assert (first.shared is second.shared, first.deletion_cost.value, second.deletion_cost.value) == (True, 1, 2)


def released(fleet, body):
    gated = put(fleet.cluster, body)
    return place(
        gated, [fleet.policy], fleet.cluster, Stage.RELEASE, pool=choose_pool(gated, [fleet.policy], fleet.cluster)
    )


@pytest.mark.parametrize(
    ("start", "ordinal", "name"), [(0, 1, "steady"), (0, 2, "spot"), (5, 6, "steady"), (5, 7, "spot")]
)
def test_a_stateful_set_is_split_by_its_ordinals(start, ordinal, name):
    fleet = Fleet()
    read(fleet.cluster, build.stateful_set("db", 3, spec={"ordinals": {"start": start}}), "db")
    outcome = released(fleet, pod(f"db-{ordinal}", "", of="db", kind="StatefulSet", **GATED))
    assert (outcome.placement.node_selector, outcome.pool.deletion_cost) == ({KIND: name}, 0)


@pytest.mark.parametrize("nodes", [["steady-1"], ["steady-1", "spot-1"]])
def test_a_jobs_pod_only_prefers_its_pool_since_another_may_take_the_room(nodes):
    fleet = Fleet([pool("spot", 1), pool("steady")], nodes)
    placement = released(fleet, pod("job-1", "", of="job", kind="Job", **GATED)).placement
    [preferred] = placement.affinity.node_affinity.preferred
    assert (placement.node_selector, str(preferred.preference)) == ({}, f"{KIND}=spot")
    assert list(map(str, placement.node_terms)) == [f"{KIND}=spot", f"{KIND}=steady"]


def test_a_volume_outranks_the_pool_and_brings_the_tolerations_of_its_own():
    fleet = Fleet()
    put(fleet.cluster, build.claim("data", volumeName="data"))
    put(fleet.cluster, build.volume("data", reachable_from={build.HOSTNAME: "spot-1"}))
    placement = released(fleet, pod("p", "", claims=["data"], **GATED)).placement
    assert (placement.node_selector, [each.key for each in placement.tolerations]) == ({KIND: "spot"}, ["spot"])


def test_a_pod_that_fits_nowhere_falls_back_once_and_again_only_to_room():
    fleet = Fleet(nodes=())
    fleet.scale(3)
    assert (fleet.fall_back(), fleet.fall_back(), fleet.standing()) == (3, 0, {"Pending": 3})
    fleet.add_node("steady-1")
    assert (fleet.fall_back(), fleet.standing()) == (2, {"steady": 3})


def test_a_pool_without_fallback_keeps_its_pods_pending():
    fleet = Fleet([pool("steady", 2, fallback=False), pool("spot")], ["spot-1"])
    fleet.scale(5)
    assert (fleet.fall_back(), fleet.standing()) == (0, {"Pending": 2, "spot": 3})


MISTYPED = pool("spot", fallback=False) | {"nodeSelector": {KIND: "spto"}}


@pytest.mark.parametrize(
    ("before", "after", "replaced", "pending"),
    [
        (MISTYPED, MISTYPED, 0, 1),
        (MISTYPED, pool("spot", fallback=False), 1, 0),
        (MISTYPED, pool("spot"), 1, 0),
        (MISTYPED, pool("spot") | {"name": "cheap"}, 1, 0),
        (MISTYPED, MISTYPED | {"name": "cheap"}, 1, 1),
        (pool("spot", fallback=False, tolerations=[]), pool("spot", fallback=False), 1, 0),
    ],
    ids=["unchanged", "corrected", "corrected with fallback", "renamed", "renamed in vain", "a toleration added"],
)
def test_a_pending_pod_is_replaced_once_after_its_pool_was_edited(before, after, replaced, pending):
    fleet = Fleet([pool("steady", 2), before])
    fleet.scale(3)
    fleet.set_pools([pool("steady", 2), after])
    assert fleet.fall_back() == replaced
    assert fleet.standing() == {"steady": 2, "Pending" if pending else "spot": 1}


def test_no_other_rule_moves_a_pod_for_its_pool():
    fleet = Fleet(rules=["NodeSelector", "Policy"])
    fleet.scale(4)
    fleet.set_pools([pool("steady", 1), pool("spot")])
    put(fleet.cluster, build.node("steady-1", {KIND: "retired"}))
    assert [candidate_for(each, fleet.cluster) for each in fleet.pods()] == [None] * 4
    assert fleet.mend() == 0


@pytest.mark.parametrize(
    ("pools", "nodes", "moves"),
    [
        (TWO_STEADY, ["steady-1"] * 6, 4),
        (TWO_STEADY, ["other-1", "steady-1", "spot-1"], 1),
        ([pool("steady", 2), {"name": "anywhere"}], ["steady-1"] * 6, 0),
        ([{"name": "steady", "replicas": 2}, pool("spot")], ["spot-1"] * 6, 2),
    ],
    ids=["all in one", "one in none", "pools that overlap", "a pool that only a taint tells apart"],
)
def test_running_pods_count_in_the_pool_of_their_node(pools, nodes, moves):
    fleet = Fleet(pools, {"steady-1", "spot-1", *nodes})
    for number, name in enumerate(nodes):
        put(fleet.cluster, pod(f"old-{number}", name, of="rs0", labels={"app": "web"}))
    assert fleet.mend() == moves


def test_a_move_says_which_pool_has_too_many():
    fleet = Fleet()
    fleet.scale(5)
    fleet.set_pools([pool("steady", 1), pool("spot")])
    [found] = workload_candidates(Replicas(ControllerKey("default", "rs0"), fleet.cluster))
    assert str(found) == "runs in pool steady, which has 2 replicas for a share of 1, while pool spot has 3 of 4"


@pytest.mark.parametrize("policy", ["Honor", "Ignore"])
def test_pools_and_spread_come_to_rest_together(policy):
    constraints = [spread(hard=False, nodeAffinityPolicy=policy)]
    fleet = Fleet(nodes=(), rules=["Pools", "TopologySpread", "Duplicates"], topologySpreadConstraints=constraints)
    fleet.add_node("steady-a", zone="a")
    fleet.scale(8)
    fleet.fall_back()
    for name in ("steady-b", "spot-a", "spot-b"):
        fleet.add_node(name, zone=name[-1])
    assert 6 <= fleet.mend() <= 9
    assert fleet.standing() == {"steady": 2, "spot": 6}
    assert sorted(each.node[-1] for each in fleet.pods()) == list("aaaabbbb")


@pytest.mark.parametrize(
    ("template", "nodes", "by_rules", "why"),
    [
        (
            APART,
            ["steady-1", "spot-1", "spot-2"],
            True,
            "has 1 of 2 replicas in pool steady, where no further one fits",
        ),
        ({"nodeSelector": {KIND: "steady"}}, ["steady-1", "spot-1"], True, "spot, which its own node rules exclude"),
        ({"affinity": build.node_affinity({KIND: "steady"})}, ["steady-1"], True, "which its own node rules exclude"),
        ({"tolerations": [SPOT_TAINT]}, ["steady-1"], False, "has 0 of 1 replicas in pool spot, which has no node"),
    ],
)
def test_a_split_that_cannot_hold_is_told_and_moves_nothing(template, nodes, by_rules, why):
    fleet = Fleet(nodes=nodes, **template)
    fleet.scale(3)
    fleet.fall_back()
    [found] = why_split_is_unmet(Split(fleet.policy, fleet.pods()[0], fleet.cluster), [fleet.policy], fleet.cluster)
    assert (found[0], fleet.mend(), "Pending" in fleet.standing()) == (by_rules, 0, False)
    assert why in found[1]


def test_admission_gates_a_pod_for_its_pool_even_with_no_wait():
    fleet = Fleet()
    hasty = put(fleet.cluster, build.policy("p", place={"pools": TWO_STEADY, "wait": "0"}))
    new = decoded(pod("p", ""))
    assert place(new, [hasty], fleet.cluster, Stage.ADMISSION).waits_for == "podberth has yet to give it a pool"
    assert not place(replace(new, node="spot-1"), [hasty], fleet.cluster, Stage.ADMISSION).waits_for
