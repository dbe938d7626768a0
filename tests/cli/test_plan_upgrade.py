"""`plan --batch` and `--replace`. plan_day/ holds their verdicts against real upgrades."""

import cProfile

import pytest

from benchmarks.growth_shapes import cluster_of
from tests.cli.dumps import bound_claim, daemons, deployed, members, running
from tests.cli.evictions import DRAIN
from tests.cli.test_plan_verdicts import cpu, outcomes
from tests.harness import build

ZONE = build.ZONE
ALL = "--drain pool=main"


def node(name, cpu=4, labels=(), **options):
    return build.node(
        name, {"pool": "main", ZONE: name.upper(), **dict(labels)}, allocatable={"cpu": str(cpu)}, **options
    )


NODES = [node(name) for name in "abc"]


def apart(name):
    return {"affinity": build.pod_anti_affinity({"app": name})}


def guarded(name, nodes, allowed, **options):
    healthy = len(nodes)
    status = {"disruptionsAllowed": allowed, "currentHealthy": healthy, "desiredHealthy": healthy - allowed}
    budget = build.disruption_budget(name, minAvailable=healthy - allowed) | {"status": status}
    return [*deployed(name, nodes, **options), budget]


def evicted_from(answer):
    return [(action["batch"], action["node"]) for action in answer["actions"] if action["action"] == "evict"]


ON_A = [*deployed("db", "a", claims=["data"]), *bound_claim("data", reachable_from={build.HOSTNAME: "a"})]
AGENT_ON_C = daemons("agent", "c", nodeSelector={ZONE: "C"})  # So that the simulation prefers another node.
FULL = [each for name in "abc" for each in deployed(f"on-{name}", name, **cpu(4))]
PREFERS_C = {
    "nodeAffinity": {
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": build.node_term({ZONE: "C"})}]
    }
}
UPGRADES = {
    "all at once, there is nowhere to go": (deployed("web", "abc"), "", {"web": "Stranded"}),
    "one at a time": (deployed("web", "abc"), "--batch 1", {"web": "Moves"}),
    "one replica": (deployed("web", "b"), "--batch 1", {"web": "Down"}),
    "one replica that surges": ([*deployed("web", "a"), DRAIN], "--batch 1", {"web": "Moves"}),
    "both replicas are in one batch": (deployed("web", "ab"), "--batch 2", {"web": "Down"}),
    "a budget takes them in turn": (guarded("web", "ab", 1), "--batch 2", {"web": "Moves"}),
    "a pod waits for its node to come back": (deployed("web", "abc", **apart("web")), "--batch 1", {"web": "Moves"}),
    "and its budget counts it again": (guarded("web", "abc", 1, **apart("web")), "--batch 1", {"web": "Moves"}),
    "and so after a surge that times out": (
        [*guarded("web", "abc", 1, **apart("web")), DRAIN],
        "--batch 1",
        {"web": "Moves"},
    ),
    "a second pod waits for the first": (guarded("web", "abc", 1, **apart("web")), "--batch 2", {"web": "Stranded"}),
    "but not beside new nodes": (guarded("web", "abc", 1, **apart("web")), "--batch 2 --replace", {"web": "Moves"}),
    "a local volume comes back": (ON_A, "--batch 1", {"db": "Down"}),
    "a local volume goes with its node": (ON_A, "--batch 1 --replace", {"db": "Stranded"}),
    "members wait for their zones": (members("db", "abc", zones="ABC"), "--batch 1", {"db": "Moves"}),
    "a new node is in the same zone": (members("db", "abc", zones="ABC"), "--batch 2 --replace", {"db": "Moves"}),
    "no room for a surge": ([*FULL, DRAIN], "--batch 1", dict.fromkeys(["on-a", "on-b", "on-c"], "Down")),
    "a new node is that room": (
        [*FULL, DRAIN],
        "--batch 1 --replace",
        dict.fromkeys(["on-a", "on-b", "on-c"], "Moves"),
    ),
    "all are replaced at once": ([*deployed("web", "ab"), DRAIN], "--replace", {"web": "Moves"}),
    "a budget that allows nothing": (guarded("web", "b", 0), "--batch 1", {"web": "Blocked"}),
    "a bare pod": ([running("p", "c")], "--batch 1", {"p": "Lost"}),
    "daemons come and go with their nodes": (daemons("agent", "abc"), "--batch 1 --replace", {}),
    "daemons take their room on a new node first": (
        [*daemons("agent", "", **cpu(1)), *deployed("web", "a", **cpu(4))],
        "--batch 1 --replace",
        {"web": "Stranded"},
    ),
    "the first replica may join the last in its batch": (
        [node("d"), node("e", labels={"pool": "other"}), *deployed("web", "ad"), *AGENT_ON_C],
        "--batch 2",
        {"web": "Unknown"},
    ),
    "but not under a budget": ([node("d"), *guarded("web", "ad", 1)], "--batch 2", {"web": "Moves"}),
    "nor if one replica is outside the upgrade": (
        [node("d"), node("e", labels={"pool": "other"}), *deployed("web", "ade")],
        "--batch 2",
        {"web": "Moves"},
    ),
    "the scheduler gives each replica a node": (deployed("web", "ac"), "--batch 1", {"web": "Moves"}),
    "unless they prefer one": (deployed("web", "ac", affinity=PREFERS_C), "--batch 1", {"web": "Down"}),
    "a pod that tolerates the cordon": (
        deployed("web", "abc", tolerations=[{"operator": "Exists"}]),
        "--batch 1",
        {"web": "Unknown"},
    ),
    "during an outage": (deployed("web", "abc", **apart("web")), "--batch 1 --lose c", {"web": "Stranded"}),
}


@pytest.mark.parametrize("name", UPGRADES)
def test_the_outcomes_of_an_upgrade(ask, name):
    objects, flags, expected = UPGRADES[name]
    assert outcomes(ask([*NODES, *objects], "plan", *f"{ALL} {flags}".split())) == expected


@pytest.mark.parametrize(
    ("flags", "batches"),
    [
        (f"{ALL} --batch 2", [["a", "b"], ["c"]]),
        (f"--drain c {ALL} --batch 1", [["c"], ["a"], ["b"]]),
        (f"{ALL} --batch 9", [["a", "b", "c"]]),
        (f"{ALL} --replace", [["a", "b", "c"]]),
        (f"{ALL} --batch 1 --lose b", [["a"], ["c"]]),
    ],
)
def test_nodes_go_in_the_order_of_the_flags_and_then_by_name(ask, flags, batches):
    assert ask(NODES[::-1], "plan", *flags.split())["upgrade"]["batches"] == batches


def test_it_counts_how_often_each_workload_moves(ask):
    objects = [*NODES[:2], *deployed("web", "a"), *deployed("api", "bb"), DRAIN]
    answer = ask(objects, "plan", *ALL.split(), "--batch", "1")
    web = {"kind": "Deployment", "namespace": "default", "name": "web", "moves": 2, "batches": 2, "mostPerReplica": 2}
    assert answer["upgrade"]["moves"] == [web | {"name": "api", "batches": 1, "mostPerReplica": 1}, web]
    assert [each["message"] for each in answer["workloads"]] == [
        "It stays up. It moves 2 pods in one batch, each once.",
        "It stays up. It moves the same replica twice.",
    ]
    selected = ask(objects, "plan", *ALL.split(), "--batch", "1", "-l", "app=web")
    assert (selected["upgrade"]["moves"], evicted_from(selected)) == ([web], [(1, "a"), (2, "b")])


@pytest.mark.parametrize("flags", [[], ["--replace"]])
def test_it_names_the_node_that_sticks_and_plays_the_rest(ask, flags):
    objects = [*NODES, *guarded("web", "b", 0), *deployed("api", "c")]
    answer = ask(objects, "plan", *ALL.split(), "--batch", "1", *flags)
    [stuck] = answer["upgrade"]["stuck"]
    assert (answer["upgrade"]["stuckAt"], stuck["node"], stuck["batch"], stuck["certain"]) == ("b", "b", 2, True)
    assert "disruption budget web" in stuck["message"]
    assert "It sticks at b, in batch 2 of 3." in answer["summary"]
    assert outcomes(answer) == {"web": "Blocked", "api": "Down"}
    assert {each["change"] for each in answer["nodes"] if each["name"] == "b"} == {"drained", "stuck"}
    assert ask(objects, "plan", *ALL.split(), "--batch", "1", "-l", "app=api")["upgrade"]["stuckAt"] == "b"


def test_kubectl_sticks_at_an_empty_dir_unless_it_may_delete_the_data(ask):
    objects = [*NODES, *deployed("web", "bc", volumes=[{"name": "cache", "emptyDir": {}}])]
    flags = [*ALL.split(), "--batch", "1"]
    assert ask(objects, "plan", *flags)["upgrade"]["stuckAt"] == "b"
    assert ask(objects, "plan", *flags, "--delete-emptydir-data")["upgrade"]["stuck"] == []


def test_a_replacement_that_is_in_doubt_may_make_it_stick(ask):
    objects = [*NODES, *guarded("web", "aa", 1, schedulerName="other")]
    answer = ask(objects, "plan", "--drain", "a", "--batch", "1")
    assert (answer["upgrade"]["stuckAt"], [each["certain"] for each in answer["upgrade"]["stuck"]]) == ("", [False])
    assert "It may stick at a." in answer["summary"]


def test_a_pod_that_was_pending_may_take_a_new_node(ask):
    waiting = deployed("queued", [None], **cpu(8))
    objects = [node("a"), node("b", cpu=8), *deployed("web", "b", **cpu(8)), *waiting]
    assert outcomes(ask(objects, "plan", *ALL.split(), "--batch", "1", "--replace"))["web"] == "Unknown"


def test_a_new_node_has_the_taints_of_its_pool_and_not_the_state_of_the_old_one(ask):
    old = node("a", taints=["gpu:NoSchedule", "karpenter.sh/disrupted:NoSchedule"], ready=False)
    old["spec"]["unschedulable"] = True
    pods = [*deployed("job", "a", tolerations=[{"key": "gpu", "operator": "Exists"}]), *deployed("web", "a")]
    answer = ask([old, *pods], "plan", "--drain", "a", "--replace")
    assert outcomes(answer) == {"job": "Blocked", "web": "Stranded"}  # The drain of a dead node does not end.
    assert [each["to"] for each in answer["actions"] if each["action"] == "evict"] == ["a-(new)", ""]
    changes = [(each["name"], each["change"]) for each in answer["nodes"]]
    assert changes == [("a", "drained"), ("a", "removed"), ("a", "stuck"), ("a-(new)", "added")]


def test_a_node_that_was_cordoned_comes_back_cordoned(ask):
    old = node("a")
    old["spec"]["unschedulable"] = True
    assert outcomes(ask([old, *deployed("web", "a")], "plan", "--drain", "a", "--batch", "1")) == {"web": "Stranded"}


def test_manifests_come_before_the_upgrade(ask):
    answer = ask([NODES[0], *deployed("web", "a"), DRAIN], "plan", "--drain", "a", "--batch", "1", manifests=[NODES[1]])
    assert outcomes(answer) == {"web": "Moves"}


@pytest.mark.parametrize("output", ["text", "markdown", "html"])
def test_every_form_says_where_it_sticks_and_how_often_a_workload_moves(podberth, saved, output):
    cluster = saved(*NODES[:2], *guarded("db", "b", 0, **apart("db"), nodeSelector={ZONE: "B"}), *deployed("web", "a"))
    result = podberth("plan", *ALL.split(), "--batch", "1", "--snapshot", cluster, "-o", output)
    assert result.status == 1
    assert "The upgrade drains 2 nodes, 1 at a time. It sticks at b, in batch 2 of 2." in result.out
    assert "It moves the same replica twice." in result.out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--batch 2", "--batch needs --drain"),
        ("--lose a --replace", "--replace needs --drain"),
        ("--drain a --batch 0", "give 1 or more"),
        ("--drain a --batch=-1", "give 1 or more"),
        ("--drain a --batch some", "--batch"),
        (f"--drain a --batch 1 --lose-each {ZONE}", "cannot be combined with --lose-each"),
        ("--drain x --batch 1", 'there is no node "x"'),
    ],
)
def test_bad_flags_are_refused(podberth, saved, flags, words):
    result = podberth("plan", *flags.split(), "--snapshot", saved(*NODES))
    assert (result.status, result.out) == (2, "")
    assert words in result.err


@pytest.mark.parametrize("shape", ["small-workloads", "volumes-and-daemons"])
def test_ten_times_the_nodes_take_at_most_twelve_times_the_calls(podberth, saved, shape):
    def calls(pods):
        flags = ["--drain", "kubernetes.io/os=linux", "--batch", "1", "--replace"]
        path = saved(*cluster_of(shape, pods))
        with cProfile.Profile() as profile:
            assert podberth("plan", *flags, "--snapshot", path).status == 1
        return sum(entry.callcount for entry in profile.getstats())

    calls(60)  # Imports happen only once.
    assert calls(1000) <= 12 * calls(100)
