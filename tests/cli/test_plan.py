"""The cases that need no cluster. test_plan_live.py holds the predictions against the operator."""

import pytest

from tests.cli.dumps import ENFORCE, SHOP, daemons, deployed, pending, running
from tests.harness import build

SSD = {"disk": "ssd"}
NODES = [build.node("a", SSD), build.node("b", SSD, allocatable={"cpu": "2"}), build.node("c")]


def web(nodes, mode="IfReplaceable", **options):
    return deployed("web", nodes, **{"nodeSelector": SSD, "annotations": {ENFORCE: mode}, **options})


def brief(answer):
    return [f"{action['action']} {action['name']} {action['reason']}" for action in answer["actions"]]


CASES = {
    "not opted in": (deployed("web", ["a"], nodeSelector=SSD), "--label a:disk-", []),
    "replicas go in turn": (web("aa"), "--label a:disk-", ["evict web-0 NodeSelector", "evict web-1 NodeSelector"]),
    "room is given once": (
        web("aa", requests={"cpu": "2"}),
        "--label a:disk=hdd",
        ["evict web-0 NodeSelector", "hold web-1 NowhereToGo"],
    ),
    "a budget": ([*web("a"), build.disruption_budget("web")], "--label a:disk-", ["hold web-0 DisruptionBudget"]),
    "a budget runs out when replacements cannot start": (
        [*web("aa", "Always"), build.disruption_budget("web") | {"status": {"disruptionsAllowed": 1}}],
        "--label a:disk- --label b:disk-",
        ["evict web-0 NodeSelector", "hold web-1 DisruptionBudget"],
    ),
    "a bare pod": (
        [running("p", "a", nodeSelector=SSD, annotations={ENFORCE: "true"})],
        "--label a:disk-",
        ["hold p NotReplaceable"],
    ),
    "what would happen anyway": (web("c"), "--label a:colour=red", []),
    "room appears": (web("a", nodeSelector={"x": "y"}), "--label c:x=y", ["evict web-0 NodeSelector"]),
    "a follower follows": (
        [*web("a"), *deployed("side", "a", affinity=build.pod_affinity({"app": "web"}), annotations={ENFORCE: "true"})],
        "--label a:disk-",
        ["evict side-0 PodAffinity", "evict web-0 NodeSelector"],
    ),
    "a stuck pod starts": ([pending("p", nodeSelector={"x": "y"})], "--label c:x=y", ["place p Scheduled"]),
    "NoSchedule evicts nothing by default": (web("a"), "--taint a:k=v:NoSchedule", []),
    "NoExecute does": (web("a", "Never"), "--taint a:k:NoExecute", ["evict web-0 NoExecute"]),
    "unless tolerated": (web("a", tolerations=[{"key": "k", "operator": "Exists"}]), "--taint a:k:NoExecute", []),
    "a taint is removed": (
        [build.node("t", {"x": "y"}, taints=["k=v:NoSchedule"]), pending("p", nodeSelector={"x": "y"})],
        "--taint t:k-",
        ["place p Scheduled"],
    ),
    "a stock daemon": (daemons("agent", "ab", nodeSelector=SSD), "--label c:disk=ssd", ["add-daemon agent Added"]),
}


@pytest.mark.parametrize("case", CASES)
def test_node_changes(ask, case):
    objects, flags, expected = CASES[case]
    answer = ask([*NODES, *objects], "plan", *flags.split())
    assert (brief(answer), answer["status"]) == (expected, int(bool(expected)))


def test_a_dry_run_policy_changes_nothing(ask):
    policy = build.policy("p", place={"nodeSelector": SSD}, enforce={}, mode="DryRun")
    assert brief(ask([*NODES, *deployed("web", "c")], "plan", manifests=[policy])) == ["hold web-0 DryRun"]


def test_opting_in_a_daemon_set_with_no_node_left_is_held(ask):
    options = {"affinity": build.pod_affinity({"app": "elsewhere"})}
    opted = build.daemon_set("agent", metadata={"annotations": {"podberth.dev/steer": "true"}}, **options)
    answer = ask([*NODES, *daemons("agent", "abc", **options)], "plan", manifests=[opted])
    assert brief(answer) == ["hold agent SteeringHeld"]


def test_a_new_node_gets_its_daemons_and_the_stuck_pods(ask):
    objects = [*NODES, *daemons("agent", "abc"), pending("p", nodeSelector={"x": "y"})]
    answer = ask(objects, "plan", manifests=[build.node("d", {"x": "y"})])
    assert [(a["action"], a["node"]) for a in answer["actions"]] == [("add-daemon", "d"), ("place", "d")]


def test_a_selector_keeps_the_workloads_with_such_pods(ask):
    objects = [*NODES, *web("a"), *deployed("api", "a")]
    assert brief(ask(objects, "plan", "--remove-node", "a", "-l", "app=api")) == ["evict api-0 NodeRemoved"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "say what would change"),
        ("--label node-1", "is not NODE:KEY=VALUE"),
        ("--label node-1:disk", "is not NODE:KEY=VALUE"),
        ("--label node-1:disk=a/b", "with a valid label"),
        ("--taint node-1:k=v", "is not NODE:KEY[=VALUE]:EFFECT"),
        ("--taint node-1:k:noschedule", "is not one of NoSchedule"),
        ("--remove-node node1", 'there is no node "node1" (did you mean node-1?)'),
    ],
)
def test_a_wrong_change_is_refused(podberth, flags, message):
    result = podberth("plan", *flags.split(), "--snapshot", SHOP)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_manifest_that_is_applied_already_changes_nothing(ask):
    again = build.deployment("web", 2, nodeSelector=SSD, annotations={ENFORCE: "IfReplaceable"})
    assert brief(ask([*NODES, *web("ab")], "plan", manifests=[again])) == []


def test_a_rollout_restarts_its_pods_and_takes_their_daemons_along(ask):
    opted = {"annotations": {"podberth.dev/steer": "true"}}
    agent = daemons("agent", "a", metadata=opted, affinity=build.pod_affinity({"app": "web"}))
    moved = build.deployment("web", 2, nodeSelector={build.HOSTNAME: "c"})
    answer = ask([*NODES, *web("aa"), *agent], "plan", manifests=[moved])
    assert [(a["action"], a["node"]) for a in answer["actions"]] == [
        ("add-daemon", "c"),
        ("remove-daemon", "a"),
        ("place", "c"),
    ]
    assert answer["actions"][-1]["message"].endswith("Its controller replaces 2 pods.")


def test_a_steered_daemon_set_keeps_its_key_when_applied_again_and_loses_it_on_opting_out(ask):
    key, opted = "steer.podberth.dev/default.agent", {"podberth.dev/steer": "true"}
    options = {"affinity": build.pod_affinity({"app": "db"})}
    stored = {"annotations": opted | {"podberth.dev/steer-key": key}}
    agent = daemons("agent", "a", metadata=stored, nodeSelector={key: "true"}, **options)
    objects = [build.node("a", {key: "true"}), build.node("b"), running("db", "a"), *agent]
    again = build.daemon_set("agent", metadata={"annotations": opted}, **options)
    assert brief(ask(objects, "plan", manifests=[again])) == []
    opted_out = brief(ask(objects, "plan", manifests=[build.daemon_set("agent")]))
    assert opted_out == ["place agent Restarted", "add-daemon agent Added"]
