"""What explain, audit and plan say of a split over pools, and of duplicates and hot nodes."""

import json

import pytest

from podberth.model import names
from tests.cli.dumps import deployed, pending, stored
from tests.decisions.pools.fleet import KIND, SPOT_TAINT, TWO_STEADY, node, pool
from tests.harness import build

NODES = [node(name) for name in ("steady-1", "steady-2", "spot-1", "spot-2")]
RIGHT = ["steady-1", "steady-2", "spot-1", "spot-1", "spot-2"]
TOLERANT = {"tolerations": [SPOT_TAINT]}


def policy(pools=TWO_STEADY, rules=("Pools",), **spec):
    body = build.policy("split", place={"pools": pools}, enforce={"rules": list(rules)})
    return stored(body | {"spec": body["spec"] | spec}, 59)


def counts(split):
    return [(each["name"], each["actual"], each["wanted"]) for each in split["pools"]]


def test_explain_and_audit_give_the_split_and_the_moves_that_mend_it(ask, podberth, saved):
    objects = [*NODES, policy(), *deployed("web", ["steady-1"] * 4), *deployed("fine", RIGHT, **TOLERANT)]
    audit = ask(objects, "audit")
    assert [(each["name"], counts(each)) for each in audit["splits"]] == [
        ("fine", [("steady", 2, 2), ("spot", 3, 3)]),
        ("web", [("steady", 4, 2), ("spot", 0, 2)]),
    ]
    assert [(each["rule"], each["move"]["to"][:4]) for each in audit["findings"]] == [("Pools", "spot")] * 2

    explained = ask(objects, "explain", "deploy/fine")
    assert (explained["status"], explained["splits"]) == (0, audit["splits"][:1])
    assert [each["name"] for each in explained["nodes"] if each["fits"]] == ["spot-1", "spot-2"]
    assert ask(objects, "explain", "plp/split")["splits"] == audit["splits"]
    text = podberth("audit", "--snapshot", saved(*objects)).out
    assert "off        Deployment default/web: steady has 4 of 2, spot has 0 of 2" in text


def surging(nodes, replacements):
    """The first pods of web are handed over, and have replacements that are not Ready on these nodes, or on none."""
    deployment, replica_set, *pods = deployed("web", nodes, **TOLERANT)
    note = json.dumps({"replicaSet": "web-rs", "since": "2026-01-01T00:58:00.7Z"})
    for old in pods[:2]:
        old["metadata"]["ownerReferences"] = [build.owner_reference(deployment)]
        old["metadata"]["annotations"] = {names.HANDED_OVER: note}
    for number, place in enumerate(replacements):
        options = {"labels": {"app": "web"}, "annotations": {names.POOL: "steady"}, "nodeName": place, **TOLERANT}
        pods.append(pending(f"new-{number}", owner=replica_set, minute=58, **options))
    return [deployment, replica_set, *pods]


@pytest.mark.parametrize("replacements", [[], ["", ""], ["steady-2", ""], ["spot-1", "spot-2"]])
@pytest.mark.parametrize("spot", [3, 0])
def test_a_pod_in_a_surge_counts_where_it_still_serves(ask, replacements, spot):
    cordoned = [each | {"spec": {"unschedulable": True}} for each in NODES[:2]]
    [split] = ask([*cordoned, *NODES[2:], policy(), *surging(RIGHT[: 2 + spot], replacements)], "audit")["splits"]
    assert split["message"] == f"steady has 2 of 2, spot has {spot} of {spot}, with 2 moves under way"
    assert (split["moving"], split["pending"], split["obstacles"]) == (2, 0, [])


def test_a_dry_run_shows_the_split_too_and_an_empty_pool_is_named(ask):
    [split] = ask([node("steady-1"), policy(mode="DryRun"), *deployed("web", ["steady-1"] * 3)], "audit")["splits"]
    assert split["message"] == "steady has 3 of 2, spot has 0 of 1 (policy default/split is a dry run)"
    assert split["obstacles"] == ["has 0 of 1 replicas in pool spot, which has no node"]


@pytest.mark.parametrize(
    ("pools", "advice"),
    [(TWO_STEADY, "or make room in this one"), ([pool("other", 2), pool("spot")], "or delete it now")],
    ids=["its pool has no room", "its pool was removed"],
)
def test_audit_advises_deleting_a_pending_pod_only_if_the_next_would_get_another_pool(ask, pools, advice):
    *owners, pod = deployed("web", [None])
    pod["spec"]["nodeSelector"] = {KIND: "steady"}
    pod["metadata"]["annotations"] = {names.POOL: "steady", names.PLACED_BY: "default/split", names.ORIGINAL: "{}"}
    [finding] = ask([node("spot-1"), policy(pools), *owners, pod], "audit")["findings"]
    assert finding["reason"] == "WrongPin"
    assert [advice in json.dumps(fix) for fix in finding["fixes"]] == [True]


@pytest.mark.parametrize(
    ("pools", "lost", "outcome", "words", "after"),
    [
        (TWO_STEADY, f"{KIND}=spot", "Moves", "It keeps 2 in steady. Unless an autoscaler adds room, 3 pods", (5, 0)),
        (TWO_STEADY, "spot-1", "Moves", "It keeps 2 in steady and 1 in spot. Afterwards", (2, 3)),
        ([pool("steady", 2), pool("spot", fallback=False)], f"{KIND}=spot", "Stranded", "3 Pending", (2, 0)),
    ],
)
def test_plan_says_who_survives_the_loss_of_spot(ask, pools, lost, outcome, words, after):
    [verdict] = ask([*NODES, policy(pools), *deployed("web", RIGHT, **TOLERANT)], "plan", "--lose", lost)["workloads"]
    assert (verdict["outcome"], tuple(actual for _, actual, _ in counts(verdict["split"]))) == (outcome, after)
    assert words in verdict["message"]


@pytest.mark.parametrize("lost", ["spot", "steady"])
@pytest.mark.parametrize("scale_up", [True, False])
def test_plan_leads_with_the_loss_and_not_with_the_moves_that_would_mend_the_split(ask, lost, scale_up):
    objects = [*NODES, policy(enforce={"rules": ["Pools"], "scaleUp": scale_up}), *deployed("web", RIGHT, **TOLERANT)]
    answer = ask(objects, "plan", "--lose", f"{KIND}={lost}")
    [verdict] = answer["workloads"]
    assert "landed on" not in json.dumps(answer)  # Such a surge does not fall back to the pool that it is to leave.
    gone = sum(name.startswith(lost) for name in RIGHT)
    assert verdict["message"].startswith(f"It replaces {gone} pods, and at least {5 - gone} of 5 stay Ready.")


@pytest.mark.parametrize(
    ("manifest", "moves", "after"),
    [
        (policy([pool("steady", 1), pool("spot")]), 1, (1, 4)),
        (build.deployment("web", 9, **TOLERANT), 0, (2, 7)),
        (build.deployment("web", 5, requests={"cpu": "1"}, **TOLERANT), 0, (2, 3)),
        (build.deployment("other", 7), 0, (2, 5)),
    ],
    ids=["new numbers", "a scale-up", "a rollout", "a new workload"],
)
def test_plan_plays_manifests_under_pools(ask, manifest, moves, after):
    answer = ask([*NODES, policy(), *deployed("web", RIGHT, **TOLERANT)], "plan", manifests=[manifest])
    [verdict] = answer["workloads"]
    assert sum(action["reason"] == "Pools" for action in answer["actions"]) == moves
    assert (verdict["outcome"], tuple(actual for _, actual, _ in counts(verdict["split"]))) == ("Moves", after)


@pytest.mark.parametrize(
    ("pools", "outcome"),
    [
        (TWO_STEADY, "Moves"),
        ([pool("stedy", 2), pool("spto")], "Stranded"),
        ([pool("steady", 2), pool("spto", fallback=False)], "Stranded"),
        ([pool("steady", 2), pool("spto")], "Moves"),
    ],
)
def test_plan_judges_the_next_pods_under_new_pools(ask, pools, outcome):
    new = build.policy("split", place={"pools": pools})
    [verdict] = ask([*NODES, *deployed("web", ["steady-1"] * 4)], "plan", manifests=[new])["workloads"]
    assert verdict["outcome"] == outcome


def test_audit_finds_huddled_replicas_unasked_and_plan_plays_both_rules(ask):
    nodes = [build.node(name, allocatable={"cpu": "10"}) for name in "abc"]
    objects = [*nodes, *deployed("web", "ccc"), *deployed("large", "a", requests={"cpu": "5"})]
    objects += deployed("small", "a" * 10, requests={"cpu": "450m"}, nodeSelector={build.HOSTNAME: "a"})
    assert ask(objects, "audit")["findings"] == []
    found = ask(objects, "audit", "--balance")["findings"]
    assert sorted((each["rule"], each["move"]["to"]) for each in found) == [("Duplicates", "a"), ("Duplicates", "b")]

    answer = ask(objects, "plan", manifests=[build.policy("p", enforce={"rules": ["Duplicates", "Load"]})])
    moves = sorted((each["workload"], each["reason"], each["method"]) for each in answer["actions"])
    assert moves == [("Deployment/large", "Load", "Surge"), *[("Deployment/web", "Duplicates", "Surge")] * 2]
