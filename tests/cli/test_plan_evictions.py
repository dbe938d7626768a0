"""`plan --drain` under the rule Drain. test_plan_drains.py holds the verdicts against the real `kubectl drain`."""

import pytest

from tests.cli.dumps import ENFORCE, deployed, members, running
from tests.cli.evictions import DRAIN, PAUSE, held, surging
from tests.cli.test_plan_verdicts import NODES, SHARED, ZONE, apart, budget, cpu, outcomes, quota, spread, unready
from tests.harness import build

WEB, API = deployed("web", "b"), deployed("api", "b")
ONLY_IN_B = {"nodeSelector": {ZONE: "b"}}
B2 = build.node("b2", {ZONE: "b"})
RECREATED = [WEB[0] | {"spec": WEB[0]["spec"] | {"strategy": {"type": "Recreate"}}}, *WEB[1:]]


def strict(name):
    return build.disruption_budget(name, maxUnavailable=0)


# Each has the objects, the outcomes, and words from the answer.
CASES = {
    "one replica with no budget": (WEB, {"web": "Moves"}, "by the drain; its replacement starts first"),
    "one replica under a strict budget": ([*WEB, strict("web")], {"web": "Moves"}, "1 of 1 stays Ready"),
    "several replicas on the node": (deployed("web", "bbb"), {"web": "Moves"}, "3 of 3 stay Ready"),
    "several replicas take turns": ([*deployed("web", "bbb"), strict("web")], {"web": "Moves"}, "3 of 3 stay Ready"),
    "a large workload takes turns": (
        [*deployed("web", "b" * 90), strict("web")],
        {"web": "Moves"},
        "90 of 90 stay Ready",
    ),
    "a StatefulSet": (members("db", "b"), {"db": "Down"}, "does not wait: only the pod of a Deployment"),
    "a StatefulSet under a budget": ([*members("db", "b"), strict("db")], {"db": "Blocked"}, "does not surge it: only"),
    "Recreate": (RECREATED, {"web": "Down"}, "has the strategy Recreate"),
    "a bare pod": ([running("p", "b")], {"p": "Lost"}, "no controller"),
    "a pod that is not Ready": (unready(WEB, "web-0"), {"web": "Down"}, "does not wait: it is not Ready"),
    "Never": (deployed("web", "b", annotations={ENFORCE: "Never"}), {"web": "Down"}, "Never"),
    "a pause": ([*WEB, PAUSE], {"web": "Down"}, "does not wait: moves are paused"),
    "two budgets": ([*WEB, strict("web"), budget("all", 1, {})], {"web": "Blocked"}, "would not help"),
    "no room": (deployed("web", "b", **ONLY_IN_B), {"web": "Stranded"}, "by the drain: 10m have passed"),
    "no room, under a budget": (
        [*deployed("web", "b", **ONLY_IN_B), strict("web")],
        {"web": "Stranded"},
        "cannot be evicted from b: disruption budget web",
    ),
    "replicas that must run together": (
        deployed("web", "bb", affinity=build.pod_affinity({"app": "web"})),
        {"web": "Down"},
        "must run beside each other",
    ),
    "a kept pod's replacement could take another's room": (
        [*deployed("api", "b", **cpu(3)), *deployed("web", "b", **cpu(3)), strict("web"), running("p", "c", **cpu(4))],
        {"api": "Unknown", "web": "Stranded"},
        "could take its place first",
    ),
    "a kept pod's replacement preempts": (
        [
            build.priority_class("high", 10),
            *deployed("vip", "b", **cpu(4, priority=10, priorityClassName="high")),
            strict("vip"),
            *deployed("web", "ac", **cpu(1)),
        ],
        {"vip": "Stranded", "web": "Unknown"},
        "may be preempted",
    ),
    "a full quota": ([*WEB, quota("1", "1")], {"web": "Down"}, "an extra pod could not be created"),
    "a quota with room for each": ([*WEB, *API, quota("4", "2")], {"api": "Moves", "web": "Moves"}, ""),
    "a quota with room for one": (
        [*WEB, *API, quota("3", "2")],
        {"api": "Down", "web": "Down"},
        "may go before a replacement is Ready, as a ResourceQuota has no room for all",
    ),
    "budgets make them take turns at a quota": (
        [*WEB, *API, strict("web"), strict("api"), quota("3", "2")],
        {"api": "Moves", "web": "Moves"},
        "",
    ),
    "a pod that passes may take the quota": (
        [*RECREATED, *API, quota("3", "2")],
        {"api": "Down", "web": "Down"},
        "It may be evicted first",
    ),
    "a member needs no quota of its own": (
        [*WEB, *members("db", "b"), quota("3", "2")],
        {"db": "Down", "web": "Moves"},
        "",
    ),
    "replicas that keep apart": (deployed("web", "b", **apart("web")), {"web": "Moves"}, ""),
    "replicas that spread": (deployed("web", "bb", **spread("web", nodeTaintsPolicy="Honor")), {"web": "Moves"}, ""),
    "the old pod is in the way": (
        [B2, *deployed("web", "b", **ONLY_IN_B, **apart("web", ZONE))],
        {"web": "Down"},
        "no node fits while the old pod still counts",
    ),
    "another's replacement may leave only the old pod's zone": (
        [
            B2,
            running("p", "c", **cpu(4)),
            *deployed("api", "b", **cpu(3)),
            *deployed("web", "b", **cpu(3), **apart("web", ZONE)),
        ],
        {"api": "Moves", "web": "Down"},
        "",
    ),
    "a follower waits for its leader's replacement": (
        [*WEB, *deployed("side", "b", affinity=build.pod_affinity({"app": "web"}))],
        {"side": "Moves", "web": "Moves"},
        "",
    ),
    "all surge under a shared budget": (
        [*deployed("web", "b", **SHARED), *deployed("api", "b", **SHARED), budget("tier", 1, {"tier": "x"})],
        {"api": "Moves", "web": "Moves"},
        "",
    ),
    "a surge feeds a shared budget": (
        [*deployed("web", "b", **SHARED), *members("db", "bb", **SHARED), budget("tier", 1, {"tier": "x"})],
        {"db": "Unknown", "web": "Unknown"},
        "one surge lets the drain evict any pod",
    ),
    "an eviction is held already": (held(WEB), {"web": "Moves"}, "by alice"),
    "it is held, and has no room": (held(deployed("web", "b", **ONLY_IN_B)), {"web": "Stranded"}, "by alice"),
    "no leader takes it up": (held(WEB, seconds_ago=60), {"web": "Down"}, "no leader has taken up its move"),
    "its surge is under way": (surging(WEB, "a"), {"web": "Moves"}, "1 of 1 stays Ready"),
    "its replacement has the last room": (
        [*surging(deployed("web", "b", **cpu(3)), "a", **cpu(3)), running("p", "c", **cpu(4)), quota("3", "3")],
        {"web": "Moves"},
        "",
    ),
    "its replacement waits for a node": (
        surging(deployed("web", "b", **ONLY_IN_B), None, **ONLY_IN_B),
        {"web": "Stranded"},
        "10m have passed",
    ),
    "its replacement is slow": (surging(WEB, "a", seconds_ago=400), {"web": "Down"}, "half of the timeout gone"),
    "its hold is over": (surging(WEB, "a", seconds_ago=601), {"web": "Down"}, "its hold has run out"),
    "its record was not read": (surging(WEB, "a")[:-1], {"web": "Down"}, "was not read"),
    "a surge for another rule is shielded": (surging(WEB, "a", asker=None), {"web": "Moves"}, ""),
    "a sibling's surge has the slot": ([*surging(deployed("web", "cb"), "a"), strict("web")], {"web": "Moves"}, ""),
    "another workload's eviction is left out": ([*WEB, *held(deployed("api", "c"))], {"web": "Moves"}, ""),
}


@pytest.mark.parametrize("case", CASES)
def test_a_drain(ask, case):
    objects, expected, words = CASES[case]
    answer = ask([*NODES, DRAIN, *objects], "plan", "--drain", "b")
    said = " ".join(each["message"] for each in (*answer["workloads"], *answer["actions"]))
    assert outcomes(answer) == expected, said
    assert words in said


def summed_up(answer):
    return [(action["action"], action["reason"], action["method"]) for action in answer["actions"]]


def test_a_dry_run_holds_nothing_and_says_what_it_would_do(ask):
    answer = ask([*NODES, *WEB, DRAIN | {"spec": DRAIN["spec"] | {"mode": "DryRun"}}], "plan", "--drain", "b")
    assert (outcomes(answer), summed_up(answer)) == ({"web": "Down"}, [("evict", "Drained", "")])
    assert "its replacement would start first, but policy default/drain is a dry run" in answer["actions"][0]["message"]


@pytest.mark.parametrize(("hard", "outcome"), [("2", "Unknown"), ("3", "Unknown"), ("4", "Down")])
def test_a_pod_on_a_dead_node_still_counts_in_its_quota(ask, hard, outcome):
    answer = ask([*NODES, *WEB, *API, quota(hard, "2")], "plan", "--lose", "b")
    assert outcomes(answer) == {"api": outcome, "web": outcome}
    assert ("still counts" in answer["workloads"][0]["message"]) == (outcome == "Unknown")


def test_only_one_gets_the_quota(ask):
    answer = ask([*NODES, DRAIN, *WEB, *API, *deployed("ui", "b"), quota("4", "3")], "plan", "--drain", "b")
    assert [method for _, _, method in summed_up(answer)] == ["Surge", "Evict", "Evict"]


def test_a_budget_lets_only_so_many_go_at_the_timeout(ask):
    answer = ask([*NODES, DRAIN, *deployed("web", "bbb", **ONLY_IN_B), budget("web", 1)], "plan", "--drain", "b")
    assert summed_up(answer) == [("evict", "Drain", "Evict"), *[("hold", "DisruptionBudget", "")] * 2]


def test_a_new_policy_counts_and_an_outage_asks_nobody(ask):
    assert outcomes(ask([*NODES, *WEB], "plan", "--drain", "b", manifests=[DRAIN])) == {"web": "Moves"}
    assert outcomes(ask([*NODES, *WEB, DRAIN], "plan", "--lose", "b")) == {"web": "Down"}


def test_one_trial_leaves_no_record_for_the_next(ask):
    objects = [*NODES, DRAIN, *surging(WEB, "a"), *API]
    for row in ask(objects, "plan", "--drain", "b", "--lose-each", ZONE)["domains"]:
        assert row["workloads"] == ask(objects, "plan", "--drain", "b", "--lose", row["label"])["workloads"]


def test_under_a_hard_spread_only_one_surge_is_sure_when_several_zones_are_drained(ask):
    spare = [build.node(f"{zone}2", {ZONE: zone}) for zone in "abc"]
    objects = [*NODES, *spare, DRAIN, *deployed("web", "aabbcc", **spread("web"))]
    [verdict] = ask(objects, "plan", "--drain", "a", "--drain", "b", "--drain", "c")["workloads"]
    assert "at least 1 of 6 stays Ready" in verdict["message"]
