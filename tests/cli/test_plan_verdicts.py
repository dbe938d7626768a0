"""The outcome of each workload. test_plan_drains.py holds the verdicts against the real `kubectl drain`."""

import pytest

from podberth.model.names import OWN_NAMESPACE, PAUSED
from tests.cli.dumps import ENFORCE, bound_claim, daemons, deployed, members, pending, running, stored
from tests.harness import build

ZONE = build.ZONE
DRAIN, LOSE = f"--drain {ZONE}=b", f"--lose {ZONE}=b"
NODES = [build.node(zone, {ZONE: zone}, allocatable={"cpu": "4"}) for zone in "abc"]
IN_A = {"nodeSelector": {ZONE: "a"}}
TOLERATES_ALL = {"tolerations": [{"operator": "Exists"}]}


def cpu(amount, **options):
    return {"requests": {"cpu": str(amount)}, **options}


def apart(name, key=build.HOSTNAME):
    return {"affinity": build.pod_anti_affinity({"app": name}, key)}


def spread(name, **fields):
    selector = {"matchLabels": {"app": name}}
    constraint = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
    return {"topologySpreadConstraints": [constraint | fields]}


def budget(name, allowed, labels=None, **status):
    return build.disruption_budget(name, labels) | {"status": {"disruptionsAllowed": allowed, **status}}


def unready(objects, name):
    return [each | {"status": {"phase": "Running"}} if each["metadata"]["name"] == name else each for each in objects]


def quota(hard, used):
    body = {"spec": {"hard": {"pods": hard}}, "status": {"used": {"pods": used}}}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, **body}


def outcomes(answer):
    return {workload["name"]: workload["outcome"] for workload in answer["workloads"]}


GUARDED = [*deployed("web", "b"), build.disruption_budget("web", minAvailable=1)]
DRAINS = build.policy("drains", enforce={"rules": ["Cordon"]})
SHARED = {"labels": {"tier": "x"}}
FAILURES = {
    "a member whose volume is in the zone": (members("db", "ab", zones="ab"), DRAIN, {"db": "Stranded"}),
    "a member whose volume is in the zone, lost": (members("db", "ab", zones="ab"), LOSE, {"db": "Stranded"}),
    "each member has its own volume": (
        [build.node("b2", {ZONE: "b"}), *members("db", "ab", zones="ab")],
        "--drain b",
        {"db": "Moves"},
    ),
    "one replica with minAvailable 1": (GUARDED, DRAIN, {"web": "Blocked"}),
    "no budget applies to an outage": (GUARDED, LOSE, {"web": "Down"}),
    "one replica with no budget": (deployed("web", "b"), DRAIN, {"web": "Down"}),
    "a bare pod": ([running("p", "b")], DRAIN, {"p": "Lost"}),
    "a bare pod under a budget": ([running("p", "b"), budget("p", 0)], DRAIN, {"p": "Lost"}),
    "one of two replicas": (deployed("web", "ab"), DRAIN, {"web": "Moves"}),
    "one of two replicas, lost": (deployed("web", "ab"), LOSE, {"web": "Moves"}),
    "both replicas go at once": (deployed("web", "bb"), DRAIN, {"web": "Down"}),
    "a budget takes them in turn": ([*deployed("web", "bb"), budget("web", 1)], DRAIN, {"web": "Moves"}),
    "a budget that lets all go": ([*deployed("web", "bb"), budget("web", 2)], DRAIN, {"web": "Down"}),
    "the other replica is not Ready": (unready(deployed("web", "ab"), "web-0"), DRAIN, {"web": "Down"}),
    "a budget lets an unready pod go": (
        [*unready(deployed("web", "ab"), "web-1"), budget("web", 0, currentHealthy=1, desiredHealthy=1)],
        DRAIN,
        {"web": "Moves"},
    ),
    "two budgets": (
        [*deployed("web", "ab"), budget("web", 1), budget("all", 1, {})],
        DRAIN,
        {"web": "Blocked"},
    ),
    "blocked, and with nowhere to go": (
        [*deployed("web", "b", nodeSelector={ZONE: "b"}), budget("web", 0)],
        DRAIN,
        {"web": "Stranded"},
    ),
    "a shared budget is used up by a stranded pod": (
        [
            *deployed("web", "ab", **SHARED),
            *deployed("api", "b", nodeSelector={ZONE: "b"}, **SHARED),
            budget("tier", 1, {"tier": "x"}),
        ],
        DRAIN,
        {"api": "Stranded", "web": "Blocked"},
    ),
    "a shared budget protects neither": (
        [*deployed("web", "b", **SHARED), *deployed("api", "aa", **SHARED), budget("tier", 1, {"tier": "x"})],
        DRAIN,
        {"web": "Down"},
    ),
    "a DaemonSet merely loses a node": (daemons("agent", "abc"), DRAIN, {}),
    "a DaemonSet merely loses a node, lost": (daemons("agent", "abc"), LOSE, {}),
    "nothing runs there": (deployed("web", "ac"), DRAIN, {}),
    "room for exactly all": (
        [*deployed("web", "abb", **cpu(2)), *deployed("api", "c", **cpu(2))],
        DRAIN,
        {"web": "Moves"},
    ),
    "room is used up together": (
        [*deployed("api", "ab", **cpu(2)), *deployed("web", "cb", **cpu(2)), running("p", "c", **cpu(1))],
        DRAIN,
        {"api": "Unknown", "web": "Stranded"},
    ),
    "a small pod could take the only large gap": (
        [*deployed("big", "b", **cpu(3)), *deployed("web", "ab", **cpu(1)), running("p", "c", **cpu(3))],
        DRAIN,
        {"big": "Unknown", "web": "Moves"},
    ),
    "anti-affinity leaves one node": (deployed("web", "ab", **apart("web")), DRAIN, {"web": "Moves"}),
    "anti-affinity leaves none": (deployed("web", "abc", **apart("web")), DRAIN, {"web": "Stranded"}),
    "a rival could take the only node": (
        [
            build.node("b2", {ZONE: "b"}),
            *deployed("web", ["a", "b"], **apart("web")),
            *deployed("api", ["a", "b2"], **apart("web")),
        ],
        DRAIN,
        {"api": "Stranded", "web": "Unknown"},
    ),
    "a dead zone stays a domain": (deployed("web", "abc", **spread("web")), LOSE, {"web": "Stranded"}),
    "a drained zone stays a domain": (deployed("web", "abc", **spread("web")), DRAIN, {"web": "Stranded"}),
    "unless taints are honoured": (
        deployed("web", "aabbcc", **spread("web", nodeTaintsPolicy="Honor")),
        LOSE,
        {"web": "Moves"},
    ),
    "a removed zone is no domain": (deployed("web", "abc", **spread("web")), "--remove-node b", {"web": "Moves"}),
    "a pod on a dead node still repels": (
        [build.node("b2", {ZONE: "b"}), *deployed("web", "abc", **apart("web", ZONE))],
        "--lose b",
        {"web": "Stranded"},
    ),
    "a drained pod no longer does": (
        [build.node("b2", {ZONE: "b"}), *deployed("web", "abc", **apart("web", ZONE))],
        "--drain b",
        {"web": "Moves"},
    ),
    "a follower has room wherever its leader goes": (
        [*deployed("web", "b"), *deployed("side", "b", affinity=build.pod_affinity({"app": "web"}))],
        DRAIN,
        {"side": "Down", "web": "Down"},
    ),
    "a follower has room on only one of them": (
        [
            *deployed("web", "b"),
            *deployed("side", "b", affinity=build.pod_affinity({"app": "web"}), **cpu(1)),
            running("p", "c", **cpu(4)),
        ],
        DRAIN,
        {"side": "Unknown", "web": "Down"},
    ),
    "a budget holds the old pod that the new one must join": (
        [*deployed("web", "bb", affinity=build.pod_affinity({"app": "web"})), budget("web", 1)],
        DRAIN,
        {"web": "Unknown"},
    ),
    "a shared budget holds the leader of a follower": (
        [
            *deployed("web", "b", **SHARED),
            *deployed("side", "b", affinity=build.pod_affinity({"app": "web"}), **SHARED),
            budget("tier", 1, {"tier": "x"}),
        ],
        DRAIN,
        {"side": "Unknown", "web": "Unknown"},
    ),
    "a surge gets past a budget": ([*GUARDED, DRAINS], DRAIN, {"web": "Moves"}),
    "without a budget, kubectl is quicker than a surge": ([*deployed("web", "b"), DRAINS], DRAIN, {"web": "Down"}),
    "no surge helps in an outage": ([*GUARDED, DRAINS], LOSE, {"web": "Down"}),
    "a surge waits for an autoscaler": (
        [
            *deployed("web", "b", nodeSelector={ZONE: "b"}),
            GUARDED[-1],
            build.policy("drains", enforce={"rules": ["Cordon"], "scaleUp": True}),
        ],
        DRAIN,
        {"web": "Unknown"},
    ),
    "a StatefulSet cannot surge": ([*members("web", "b"), GUARDED[-1], DRAINS], DRAIN, {"web": "Blocked"}),
    "a StatefulSet waits for a dead node": (members("db", "ab"), LOSE, {"db": "Unknown"}),
    "a StatefulSet waits for an unready member": (unready(members("db", "abc"), "db-0"), DRAIN, {"db": "Unknown"}),
    "a disk stays attached to a dead node": (
        [*bound_claim("data"), *deployed("web", "b", claims=["data"])],
        LOSE,
        {"web": "Unknown"},
    ),
    "two pods share a disk": (
        [*bound_claim("data"), *deployed("web", "bb", claims=["data"]), budget("web", 1)],
        DRAIN,
        {"web": "Unknown"},
    ),
    "a pod that tolerates a dead node": (deployed("web", "ab", **TOLERATES_ALL), LOSE, {"web": "Lost"}),
    "a pod that tolerates the cordon": (deployed("web", "ab", **TOLERATES_ALL), DRAIN, {"web": "Unknown"}),
    "another scheduler": (deployed("web", "ab", schedulerName="other"), DRAIN, {"web": "Unknown"}),
    "a Job": ([job := stored(build.job("once")), running("once-x", "b", owner=job)], DRAIN, {"once": "Unknown"}),
    "a CronJob loses its pool": ([stored(build.cron_job("cj", nodeSelector={ZONE: "b"}))], DRAIN, {"cj": "Stranded"}),
    "a quota is full": ([*deployed("web", "ab"), quota("2", "2")], DRAIN, {"web": "Moves"}),
    "a quota was lowered": ([*deployed("web", "ab"), quota("1", "2")], DRAIN, {"web": "Stranded"}),
    "preemption": (
        [
            build.priority_class("high", 10),
            *deployed("vip", "b", **cpu(4, priority=10, priorityClassName="high")),
            *deployed("web", "ac", **cpu(1)),
        ],
        DRAIN,
        {"vip": "Unknown", "web": "Unknown"},
    ),
    "a drain and an outage together": (deployed("web", "ab"), "--drain a --lose b", {"web": "Down"}),
    "a taint that evicts": (deployed("web", "b"), "--taint b:k:NoExecute", {"web": "Down"}),
    "a label that a pod needs": (deployed("web", "a", **IN_A), f"--label a:{ZONE}-", {"web": "Stranded"}),
    "a label that another node has too": (deployed("web", "a", **IN_A), f"--label a:{ZONE}- --label b:{ZONE}=a", {}),
    "the last node that a misplaced pod could use": (deployed("web", "c", **IN_A), "--drain a", {"web": "Stranded"}),
    "stranded before the change": (deployed("web", "b", nodeSelector={"x": "y"}), "--label b:k=v", {}),
    "a stuck pod starts": ([pending("p", nodeSelector={"x": "y"})], "--label c:x=y", {"p": "Moves"}),
    "a Pending pod loses its node": ([pending("p", **IN_A)], "--drain a", {"p": "Stranded"}),
    "podberth moves one at a time": (
        deployed("web", "aa", annotations={ENFORCE: "true"}, **IN_A),
        f"--label a:{ZONE}- --label b:{ZONE}=a",
        {"web": "Moves"},
    ),
    "Always evicts all at once": (
        deployed("web", "aa", annotations={ENFORCE: "Always"}, **IN_A),
        f"--label a:{ZONE}- --label b:{ZONE}=a",
        {"web": "Down"},
    ),
    "a daemon does not fit": (
        [*daemons("agent", "a", **cpu(1, **IN_A)), running("p", "b", **cpu(4))],
        f"--label b:{ZONE}=a",
        {"agent": "Stranded"},
    ),
}


@pytest.mark.parametrize("case", FAILURES)
def test_node_changes_and_failures(ask, case):
    objects, flags, expected = FAILURES[case]
    answer = ask([*NODES, *objects], "plan", *flags.split())
    assert outcomes(answer) == expected, answer["workloads"]


def to_a(name, **place):
    return build.policy("p", {"app": name}, place=IN_A | place)


def strategy(**fields):
    return {"spec": {"strategy": fields}}


def without_replicas(workload):
    return workload | {"spec": {key: value for key, value in workload["spec"].items() if key != "replicas"}}


MANIFESTS = {
    "a policy sends a member away from its volume": (
        [build.node("b2", {ZONE: "b"}), *members("db", "ab", zones="ab")],
        [to_a("db", onConflict="Keep")],
        "",
        "Stranded",
    ),
    "a policy yields to the only node that reaches a volume": (
        members("db", "b", zones="b"),
        [to_a("db")],
        "",
        "Moves",
    ),
    "a policy that all replicas can follow": (deployed("web", "bc"), [to_a("web")], "", "Moves"),
    "a policy that only one replica can follow": (deployed("web", "bc", **cpu(3)), [to_a("web")], "", "Stranded"),
    "a policy for a CronJob": ([stored(build.cron_job("cj", **cpu(5)))], [to_a("cj")], "", "Stranded"),
    "a new workload": ([], [build.deployment("web", 3, **apart("web"))], "", "Moves"),
    "a manifest counts all its replicas": ([], [build.deployment("web", 4, **apart("web"))], "", "Stranded"),
    "a billion replicas": ([], [build.deployment("web", 10**9)], "", "Stranded"),
    "a quota refuses the third": ([quota("2", "0")], [build.deployment("web", 3)], "", "Stranded"),
    "a new quota refuses every replacement": (deployed("web", "ab"), [quota("1", "2")], "", "Stranded"),
    "a rolling update": (deployed("web", "a"), [build.deployment("web", **cpu(1))], "", "Moves"),
    "a rolling update with no room to surge": (
        deployed("web", "abc", **apart("web")),
        [build.deployment("web", 3, **cpu(1, **apart("web")))],
        "",
        "Stranded",
    ),
    "a rolling update that takes a pod down first": (
        deployed("web", "abc", **apart("web")),
        [build.deployment("web", 3, **cpu(1, **apart("web")), **strategy(rollingUpdate={"maxUnavailable": 1}))],
        "",
        "Moves",
    ),
    "Recreate": (
        deployed("web", "ab"),
        [build.deployment("web", 2, **cpu(1), **strategy(type="Recreate"))],
        "",
        "Down",
    ),
    "a StatefulSet of one rolls": (members("db", "a"), [build.stateful_set("db", **cpu(1))], "", "Down"),
    "scaled to zero": (deployed("web", "a"), [build.deployment("web", 0)], "", "Down"),
    "scaled down before a drain": (deployed("web", "ba"), [build.deployment("web", 1)], DRAIN, "Down"),
    "replicas left to an autoscaler": (
        deployed("web", "ba"),
        [without_replicas(build.deployment("web"))],
        DRAIN,
        "Moves",
    ),
    "a new budget blocks a drain": (deployed("web", "b"), GUARDED[-1:], DRAIN, "Blocked"),
    "a new budget paces a drain": (
        deployed("web", "bb"),
        [build.disruption_budget("web", maxUnavailable="1%")],
        DRAIN,
        "Moves",
    ),
    "a new policy surges past a budget": (GUARDED, [DRAINS], DRAIN, "Moves"),
    "a new strategy allows no surge": (
        [*GUARDED, DRAINS],
        [build.deployment("web", **strategy(type="Recreate"))],
        DRAIN,
        "Blocked",
    ),
    "a workload surges after it is scaled up": (
        [*deployed("web", "ab"), build.disruption_budget("web", minAvailable="100%"), DRAINS],
        [build.deployment("web", 3)],
        DRAIN,
        "Moves",
    ),
    "a new node gives room": (members("db", "ab", zones="ab"), [build.node("b2", {ZONE: "b"})], "--drain b", "Moves"),
    "new replicas that must be apart": ([], [build.deployment("web", 2, **apart("web", ZONE))], LOSE, "Moves"),
    "new replicas that may share the zone": ([], [build.deployment("web", 2)], LOSE, "Unknown"),
}


@pytest.mark.parametrize("case", MANIFESTS)
def test_manifests(ask, case):
    objects, manifests, flags, expected = MANIFESTS[case]
    answer = ask([*NODES, *objects], "plan", *flags.split(), manifests=manifests)
    assert list(outcomes(answer).values()) == [expected], answer["workloads"]


@pytest.mark.parametrize(("method", "outcome"), [("Surge", "Moves"), ("Evict", "Down")])
@pytest.mark.parametrize("paused", [False, True])
def test_the_method_decides_the_outcome_even_of_a_move_that_waits(ask, method, outcome, paused):
    own = {"name": OWN_NAMESPACE, "annotations": {PAUSED: "true"} if paused else {}}
    objects = [*NODES, *deployed("web", "b"), {"apiVersion": "v1", "kind": "Namespace", "metadata": own}]
    answer = ask(objects, "plan", manifests=[build.policy("p", place=IN_A, enforce={"method": method})])
    assert outcomes(answer) == {"web": outcome}
    [move] = (action for action in answer["actions"] if action["kind"] == "Pod")
    expected = ("hold", "Paused", "") if paused else ("evict", "Policy", method)
    assert (move["action"], move["reason"], move["method"]) == expected


def test_a_pool_yields_to_a_zonal_volume(ask):
    objects = [*NODES, build.node("b2", {ZONE: "b"}), *members("db", "ab", zones="ab")]
    [verdict] = ask(objects, "plan", manifests=[to_a("db")])["workloads"]
    assert verdict["outcome"] == "Moves"
    assert f"but default/db-1 does not run in {ZONE}=a" in verdict["message"]


def test_a_manifest_may_need_the_pods_of_a_later_one(ask):
    side = build.deployment("side", affinity=build.pod_affinity({"app": "web"}))
    answer = ask(NODES, "plan", manifests=[side, build.deployment("web")])
    assert outcomes(answer) == {"side": "Moves", "web": "Moves"}
    assert [action["reason"] for action in answer["actions"]] == ["Placed", "Placed"]


PREFERS_C = {
    "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": build.node_term({ZONE: "c"})}]
}
SCORING = {
    "the emptier node": ([running("p", "a", **cpu(2)), *deployed("web", "b")], ["c"]),
    "away from its siblings": ([running("p", "c", **cpu(2)), *deployed("web", "ab")], ["c"]),
    "replicas spread out": (deployed("web", "bb"), ["a", "c"]),
    "a preference": ([running("p", "c", **cpu(2)), *deployed("web", "b", affinity={"nodeAffinity": PREFERS_C})], ["c"]),
    "not where nobody is wanted": (
        [build.node("0", taints=["k:PreferNoSchedule"]), *deployed("web", "b")],
        ["a"],
    ),
}


@pytest.mark.parametrize("case", SCORING)
def test_a_replacement_goes_where_the_scheduler_would_tend_to_put_it(ask, case):
    objects, expected = SCORING[case]
    assert [action["to"] for action in ask([*NODES, *objects], "plan", "--drain", "b")["actions"]] == expected


def test_a_budget_stops_the_drain_at_the_first_pod_that_cannot_be_replaced(ask):
    objects = [*NODES, *deployed("web", "bbb", nodeSelector={ZONE: "b"}), budget("web", 1)]
    actions = ask(objects, "plan", *DRAIN.split())["actions"]
    expected = [("evict", "Drained"), ("hold", "DisruptionBudget"), ("hold", "DisruptionBudget")]
    assert [(action["action"], action["reason"]) for action in actions] == expected


SHOP = [*NODES, *members("db", "ab", zones="ab"), *deployed("api", "c"), *deployed("web", "abc"), running("p", "b")]


def test_the_answer_counts_the_outcomes_worst_first(ask):
    answer = ask(SHOP, "plan", "--drain", "b", "--lose", "c")
    assert answer["summary"] == "4 workloads are affected: 1 Stranded, 1 Lost, 1 Down, 1 Moves. 5 actions: 5 evict."
    assert [workload["name"] for workload in answer["workloads"]] == ["db", "p", "api", "web"]
    assert list(answer["workloads"][0]) == ["kind", "namespace", "name", "outcome", "message", "nodes"]
    assert answer["nodes"] == [{"name": "b", "change": "drained"}, {"name": "c", "change": "lost"}]


def test_each_zone_is_lost_as_if_it_were_the_only_one(ask):
    answer = ask(SHOP, "plan", "--lose-each", ZONE)
    assert [(row["label"], row["nodes"]) for row in answer["domains"]] == [(f"{ZONE}={z}", [z]) for z in "abc"]
    for row in answer["domains"]:
        alone = ask(SHOP, "plan", "--lose", row["label"])
        assert row["workloads"] == alone["workloads"]
        assert [a | {"domain": ""} for a in answer["actions"] if a["domain"] == row["label"]] == alone["actions"]
    assert outcomes(answer) == {"db": "Stranded", "p": "Lost", "api": "Down", "web": "Moves"}


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--drain c", 1),
        ("--drain c --fail-on Stranded,Lost", 0),
        ("--drain c --fail-on stranded,DOWN", 1),
        ("--drain c --fail-on lost --fail-on down", 1),
        ("--drain c --fail-on evict", 1),
        ("--drain c --fail-on down -l app=web", 0),
        ("--label c:k=v --fail-on evict", 0),
        (f"--lose-each {ZONE} --fail-on lost", 1),
        (f"--lose-each {ZONE} --fail-on blocked", 0),
    ],
)
def test_the_exit_status(ask, flags, status):
    assert ask(SHOP, "plan", *flags.split())["status"] == status


def test_a_gate_does_not_pass_on_a_partial_answer(ask):
    answer = ask([*NODES, *deployed("web", "ab", claims=["unread"])], "plan", "--drain", "b", "--fail-on", "Stranded")
    assert (answer["status"], outcomes(answer)) == (2, {"web": "Unknown"})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--drain", "aa"], 'there is no node "aa" (did you mean a?)'),
        (["--drain", ""], "--drain: give a node's name"),
        (["--drain", "zone=b"], f"no node has the label zone=b (did you mean {ZONE}?)"),
        (["--lose", f"{ZONE}=d"], f"the values of {ZONE} are a, b, c"),
        (["--lose", "a=b=c"], '--lose: "a=b=c" is not KEY=VALUE'),
        (["--lose-each", "rack"], "no node has the label rack"),
        (["--lose-each", "zone=b"], "is not the key of a label"),
        (["--drain", "a", "--remove-node", "a"], "cannot also be drained"),
        (["--drain", "a", "--fail-on", "Pending"], '"Pending" is not one of Stranded, Lost, Blocked'),
        (["--drain", "a", "--fail-on", ""], "is not one of"),
        (["--fail-on", "Down"], "say what would change"),
    ],
)
def test_a_wrong_flag_is_refused(podberth, saved, flags, message):
    result = podberth("plan", *flags, "--snapshot", saved(*SHOP))
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_markdown_shows_what_a_manifest_says_as_plain_text(podberth, saved):
    hostile = build.deployment("web", nodeSelector={"k": "x | [a](https://example.invalid) <img> @all\n# h"})
    out = podberth("plan", "-f", saved(hostile), "--snapshot", saved(*SHOP), "-o", "markdown").out
    assert r"x \| \[a\](https\://example.invalid) \<img\> @&#8203;all\\n#&#8203; h" in out


def test_markdown_fits_in_a_comment_however_large_the_plan(podberth, saved):
    pods = [running(f"pod-{number}", "b") for number in range(1500)]
    out = podberth("plan", "--drain", "b", "--snapshot", saved(*NODES, *pods), "-o", "markdown").out
    assert out.startswith("**1500 workloads are affected: 1500 Lost.")
    assert len(out) < 65_536
    assert out.count("more rows.") == 2
