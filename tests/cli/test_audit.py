import random

import pytest

from tests.cli.dumps import ENFORCE, bound_claim, daemons, deployed, pending, running, stored
from tests.harness import build

NODES = [build.node("a", {"disk": "ssd", "rack": "1"}), build.node("b", {"rack": "1"}), build.node("c")]
TAINTED = build.node("t", taints=["gpu:NoSchedule"])
APART = build.pod_anti_affinity({"app": "web"})
STEERED = {"annotations": {"podberth.dev/steer": "true"}}
KEY = "steer.podberth.dev/default.agent"
GATE = [{"name": "podberth.dev/placement"}]
FOLLOW = {"follow": {"podSelector": {"matchLabels": {"app": "db"}}}}

CASES = {
    "nothing wrong": (deployed("web", ["a"], nodeSelector={"disk": "ssd"}), []),
    "node selector": (deployed("web", ["a", "b"], nodeSelector={"disk": "ssd"}), ["web-1 NodeSelector RuleBroken"]),
    "node affinity": ([running("p", "c", affinity=build.node_affinity({"rack": "1"}))], ["p NodeAffinity RuleBroken"]),
    "pod affinity": ([running("p", "a", affinity=build.pod_affinity({"app": "db"}))], ["p PodAffinity RuleBroken"]),
    "anti-affinity": (
        deployed("web", ["a", "a", "b"], affinity=APART),
        ["web-0 PodAntiAffinity RuleBroken", "web-1 PodAntiAffinity RuleBroken"],
    ),
    "taint": ([TAINTED, running("p", "t")], ["p Taints RuleBroken"]),
    "a static pod on a tainted node": (
        [TAINTED, running("p", "t", annotations={"kubernetes.io/config.mirror": "x"})],
        [],
    ),
    "a finished pod": ([running("p", "b", nodeSelector={"disk": "ssd"}) | {"status": {"phase": "Succeeded"}}], []),
    "older than its policy": (
        [running("p", "b"), stored(build.policy("ssd", place={"nodeSelector": {"disk": "ssd"}}), minute=5)],
        ["p Policy RuleBroken"],
    ),
    "missed its policy": (
        [running("p", "a", minute=9), stored(build.policy("ssd", place={"nodeSelector": {"disk": "ssd"}}))],
        ["p Policy PlacementMissed"],
    ),
    "missed a policy that only a scheduler would have heeded": (
        [pending("p", minute=9), stored(build.policy("t", place={"tolerations": [{"operator": "Exists"}]}))],
        ["p Policy PlacementMissed"],
    ),
    "missed one of two policies, and landed wrongly": (
        [
            running("p", "c", minute=9, annotations={"podberth.dev/placed-by": "default/other"}),
            stored(build.policy("other", place={"followVolumes": True})),
            stored(build.policy("ssd", place={"nodeSelector": {"disk": "ssd"}})),
        ],
        ["p Policy PlacementMissed", "p Policy RuleBroken"],
    ),
    "missed a policy that had nothing to add": (
        [running("p", "a", minute=9), stored(build.policy("v", place={"followVolumes": True}))],
        [],
    ),
    "pending for a label": ([pending("p", nodeSelector={"disk": "nvme"})], ["p NodeSelector Pending"]),
    "pending for room": ([pending("p", requests={"cpu": "99"})], ["p Resources Pending"]),
    "pending for a moment": ([pending("p")], []),
    "pending for long": ([pending("p"), running("later", "a", minute=5)], ["p Unschedulable Pending"]),
    "held": ([pending("p", schedulingGates=GATE), build.policy("f", place=FOLLOW)], ["p Held Held"]),
    "away from its volume": (
        [*bound_claim("data"), running("db", "a", claims=["data"]), running("job", "b", claims=["data"], minute=1)],
        ["job VolumeInUse AwayFromVolume"],
    ),
    "beside its volume": (
        [*bound_claim("data"), running("db", "a", claims=["data"]), running("job", "a", claims=["data"], minute=1)],
        [],
    ),
    "out of its volume's reach": (
        [*bound_claim("data", reachable_from={"rack": "1"}), running("db", "c", claims=["data"])],
        ["db VolumeAffinity AwayFromVolume"],
    ),
    "unreadable annotation": ([running("p", "a", annotations={ENFORCE: "yes"})], ["p Annotation InvalidAnnotation"]),
    "needs steering": (
        [running("db", "a"), *daemons("agent", ["a"], affinity=build.pod_affinity({"app": "db"}))],
        ["agent Steering NeedsSteering"],
    ),
    "one daemon a host anyway": (daemons("agent", "abc", affinity=build.pod_anti_affinity({"app": "agent"})), []),
    "opted in, with no operator": (daemons("agent", "abc", metadata=STEERED), ["agent Steering NotSteeredYet"]),
    "steered without its topology key": (
        daemons(
            "agent",
            [],
            metadata=STEERED,
            nodeSelector={KEY: "true"},
            affinity=build.pod_anti_affinity({"app": "agent"}, "rack"),
        ),
        ["agent Steering LabelsOutOfDate", "agent Steering TopologyKeyMissing"],
    ),
    "a policy that matches nothing": (
        [running("p", "a"), build.policy("typo", {"app": "q"}, enforce={})],
        ["typo Policy MatchesNothing"],
    ),
    "a policy for a CronJob between runs": (
        [running("p", "a"), build.cron_job("q"), build.policy("fine", {"app": "q"}, enforce={})],
        [],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_findings(ask, case):
    objects, expected = CASES[case]
    answer = ask([*NODES, *objects, running("bystander", "a", namespace="other")], "audit")
    assert [f"{f['name']} {f['rule']} {f['reason']}" for f in answer["findings"]] == expected
    assert all(f["fix"] and f["name"] in f["message"] for f in answer["findings"])
    assert (answer["status"], answer["gaps"]) == (int(bool(expected)), [])


@pytest.mark.parametrize(
    ("others", "annotations", "advice"),
    [
        ([], {}, "(its replacement fits on a): kubectl delete pod -n default web-0"),
        ([], {ENFORCE: "true"}, "let the operator evict it, 30s after"),
        ([build.disruption_budget("web")], {ENFORCE: "true"}, "disruption budget web allows no disruption"),
        ([build.policy("p", enforce={}, mode="DryRun")], {}, "make policy default/p Active"),
    ],
)
def test_the_fix_says_what_podberth_would_do(ask, others, annotations, advice):
    web = deployed("web", ["b"], nodeSelector={"disk": "ssd"}, annotations=annotations)
    (finding,) = ask([*NODES, *web, *others], "audit")["findings"]
    assert finding["workload"] == "Deployment/web"
    assert finding["fixes"][-1]["commands"] == ["kubectl label node b disk=ssd"]
    assert advice in finding["fix"]


def test_the_scope_limits_the_findings(ask, podberth, saved):
    objects = [*NODES, *(running(name, "b", namespace=name, nodeSelector={"disk": "ssd"}) for name in ("one", "two"))]
    for flags, expected in ([], "one two"), (["-n", "two"], "two"), (["-l", "app!=two"], "one"), (["-l", "!app"], ""):
        assert [finding["name"] for finding in ask(objects, "audit", *flags)["findings"]] == expected.split()
    result = podberth("audit", "-n", "twoo", "--snapshot", saved(*objects))
    assert (result.status, result.err) == (2, 'error: there is no namespace "twoo" (did you mean two?)\n')


def test_passing_over_replicas_loses_no_finding(ask, monkeypatch):
    chance = random.Random(7)
    rules = [
        {},
        {"nodeSelector": {"disk": "ssd"}},
        {"affinity": build.node_affinity({"rack": "1"})},
        {"affinity": build.pod_anti_affinity({"tier": "x"})},
        {"tolerations": [{"operator": "Exists"}]},
    ]
    places = [{"nodeSelector": {"rack": "1"}}, {"affinity": build.pod_affinity({"tier": "y"})}, FOLLOW]
    objects = [*NODES, TAINTED, running("db", "b")]
    objects += [stored(build.policy(f"p{i}", {"tier": "xyz"[i]}, place=p), 59) for i, p in enumerate(places)]
    for i in range(40):
        objects += deployed(
            f"w{i}", chance.choices("abct", k=4), labels={"tier": chance.choice("xyzuv")}, **chance.choice(rules)
        )
    quick = ask(objects, "audit")
    monkeypatch.setattr("podberth.inspection.audit.pod_findings.suspect_nodes", lambda *_: -1)
    assert quick == ask(objects, "audit")
    assert {f["rule"] for f in quick["findings"]} >= {
        "NodeSelector",
        "NodeAffinity",
        "PodAntiAffinity",
        "Policy",
        "Taints",
    }
