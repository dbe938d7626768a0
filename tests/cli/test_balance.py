"""What audit, explain and plan say about spread and preferences."""

import pytest

from podberth.inspection.audit.balance import spreads_of
from tests.cli.dumps import deployed, members, rolling
from tests.decisions.enforce.balance.workloads import ZONE, prefers, replicas, spread, zoned
from tests.harness import build

NODES = [build.node(name, {ZONE: name}) for name in "abc"]
SPREAD = {"topologySpreadConstraints": [spread()]}
SKEWED = [*NODES, *deployed("web", "aaaccc", **SPREAD)]
SPOT = prefers((50, {"spot": "yes"}))


def enforcing(*rules, **spec):
    return build.policy("balance", enforce={"rules": list(rules)}, **spec)


def evictions(answer):
    return [(a["node"], a["to"], a["method"]) for a in answer["actions"] if a["action"] == "evict"]


@pytest.mark.parametrize("command", [("audit",), ("explain", "deploy/web")])
def test_an_imbalance_is_reported_only_where_it_is_enforced_or_asked_for(ask, command):
    assert ask(SKEWED, *command)["status"] == ask([*SKEWED, enforcing("Preferences")], *command)["status"] == 0
    asked, enforced = ask(SKEWED, *command, "--balance"), ask([*SKEWED, enforcing("TopologySpread")], *command)
    for answer in (asked, enforced):
        assert answer["status"] == 1
        assert [finding["message"] for finding in answer["findings"]] == [
            f"default/web-{pod} runs on {node}, but is one of 3 pods in zone={node}, while b has {move - 1} "
            f"and maxSkew is 1; move {move} would take it to b."
            for pod, node, move in ((0, "a", 1), (3, "c", 2))
        ]
    assert "TopologySpread in `enforce.rules`" in asked["findings"][0]["fix"]
    assert "once its replacement is Ready" in enforced["findings"][0]["fix"]


def test_only_the_pods_that_would_move_are_at_fault(ask):
    objects = [*SKEWED, enforcing("TopologySpread")]
    assert [ask(objects, "explain", f"pod/web-{i}")["status"] for i in range(6)] == [1, 0, 0, 1, 0, 0]
    assert "2 pods in breach" in ask(objects, "explain", "policy/balance")["summary"]


@pytest.mark.parametrize(
    ("workload", "why"),
    [
        (members("web", "aaaccc", **SPREAD), "only the pod of a Deployment"),
        (deployed("web", "aaaccc", annotations={"karpenter.sh/do-not-disrupt": "true"}, **SPREAD), "DoNotDisrupt"),
    ],
)
def test_why_a_pod_is_held(ask, workload, why):
    assert why in ask([*NODES, *workload, enforcing("TopologySpread")], "audit")["findings"][0]["fix"]
    actions = ask([*NODES, *workload], "plan", manifests=[enforcing("TopologySpread")])["actions"]
    assert [(action["action"], why in action["message"]) for action in actions] == [("hold", True)]


def test_a_skew_that_no_move_would_mend(ask):
    nodes = [*NODES[:2], build.node("c", {ZONE: "c"}, taints=["gpu"])]
    (finding,) = ask([*nodes, *deployed("web", "aabb", **SPREAD)], "audit", "--balance")["findings"]
    assert "Deployment default/web has a skew of 2 over zone" in finding["message"]
    assert "nodeTaintsPolicy: Honor" in finding["fix"]


def test_a_long_series_of_moves_is_cut_short(ask):
    findings = ask([*NODES, *deployed("web", "a" * 40, **SPREAD)], "audit", "--balance")["findings"]
    assert len(findings) == 20
    assert sum("More moves would follow" in finding["message"] for finding in findings) == 1
    assert [(each["move"]["step"], each["move"]["moreFollow"]) for each in findings] == [
        (step, step == 20) for step in range(1, 21)
    ]


@pytest.mark.parametrize(
    ("old", "new", "moves"),
    [
        ("aaa", "ccc", ["ab", "cb"]),
        ("aaaa", "bc", ["ab", "ac"]),
        ("bc", "aaaa", ["ab", "ac"]),
        ("aaa", "cccccc", ["cb", "cb", "cb"]),
        ("cccccc", "aaa", ["cb", "cb", "cb"]),
    ],
)
def test_the_revisions_of_a_rollout_have_one_series_of_moves(ask, old, new, moves):
    findings = ask([*NODES, *rolling("web", old, new, **SPREAD)], "audit", "--balance")["findings"]
    assert [each["move"] and each["move"]["step"] for each in findings] == [*range(1, len(moves) + 1)]
    assert sorted(each["node"] + each["move"]["to"] for each in findings) == moves


def test_no_skew_is_beyond_mending_while_another_revision_could_move(ask):
    objects = [*NODES, *rolling("web", "aaaa", "bc", **SPREAD)]
    assert ask(objects, "explain", "pod/web-new-0", "--balance")["findings"] == []
    unconstrained_old = rolling("web", "aaaa", "bc", old_options={}, **SPREAD)
    found = ask([*NODES, *unconstrained_old], "audit", "--balance")["findings"]
    assert {finding["rule"] for finding in found} == {"Duplicates"}


def test_a_skew_that_no_move_would_mend_is_told_once_for_a_rollout(ask):
    nodes = [*NODES[:2], build.node("c", {ZONE: "c"}, taints=["gpu"])]
    (finding,) = ask([*nodes, *rolling("web", "ab", "ab", **SPREAD)], "audit", "--balance")["findings"]
    assert ("no move to a node that suits it would mend that" in finding["message"], finding["move"]) == (True, None)


def test_replicas_that_ask_for_different_things_are_left_alone(ask):
    deployment, replica_set, first, _ = deployed("web", "aa", affinity=SPOT)
    spot = build.node("s", {"spot": "yes"})
    for second, status in ((deployed("web", "aa", affinity=SPOT)[-1], 1), (deployed("web", "aa")[-1], 0)):
        assert ask([*NODES, spot, deployment, replica_set, first, second], "audit", "--balance")["status"] == status


def test_plan_plays_the_moves_that_a_policy_would_make(ask):
    answer = ask(SKEWED, "plan", manifests=[enforcing("TopologySpread")])
    assert evictions(answer) == [("a", "b", "Surge"), ("c", "b", "Surge")]
    assert [workload["outcome"] for workload in answer["workloads"]] == ["Moves"]


def test_plan_plays_a_preference_that_a_policy_adds_to_running_pods(ask):
    objects = [*NODES, *deployed("web", "aab"), enforcing("Preferences", place={"affinity": SPOT})]
    assert evictions(ask(objects, "plan", "--label", "c:spot=yes")) == [(node, "c", "Surge") for node in "aab"]


def test_the_spread_of_each_workload_names_only_a_few_empty_domains():
    cluster = zoned([f"n{i:02}" for i in range(30)], *replicas(["n00", "n00", "n01"], [spread()]))
    (found,) = spreads_of(cluster.pods, cluster)
    assert (found.skew, list(found.domains.values()), found.other_empty_domains) == (2, [2, 1] + [0] * 12, 16)
