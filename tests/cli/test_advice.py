"""The fixes of `audit` and `explain`: right, and safe to follow."""

import json
import random
import shlex

import pytest

from podberth.inspection.audit.advice.node_changes import MOST_PLAYS
from tests.cli.dumps import ENFORCE, bound_claim, daemons, deployed, pending, running, stored
from tests.harness import build, node_of

CAPACITY = "karpenter.sh/capacity-type"
SSD = {"nodeSelector": {"disk": "ssd"}}
NOT_SSD = {
    "nodeAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {
            "nodeSelectorTerms": [{"matchExpressions": [{"key": "disk", "operator": "NotIn", "values": ["ssd"]}]}]
        }
    }
}
DELETE = "kubectl delete pod -n default web-0"


def cordoned(node):
    return node | {"spec": node["spec"] | {"unschedulable": True}}


def with_gpu(node):
    node["status"]["allocatable"]["nvidia.com/gpu"] = "1"
    return node


def commands(answer):
    return [command for fix in answer["fixes"] for command in fix["commands"]]


@pytest.fixture
def stuck(ask):
    """The answer of `explain` for a Pending pod, after checking that `audit` gives the same fixes."""

    def run(objects, **pod):
        objects = [*objects, pending("p", **pod)]
        answer = ask(objects, "explain", "pod/p")
        (finding,) = (each for each in ask(objects, "audit")["findings"] if each["name"] == "p")
        assert finding["fixes"] == answer["fixes"]
        return answer

    return run


@pytest.fixture
def misplaced(ask):
    def run(objects):
        return next(each for each in ask(objects, "audit")["findings"] if each["name"] == "web-0")

    return run


@pytest.mark.parametrize("field", ["nodeSelector", "node affinity"])
@pytest.mark.parametrize(
    ("written", "others", "meant"),
    [
        (f"{CAPACITY}=ondemand", "spot", f"{CAPACITY}=on-demand"),
        (f"{CAPACITY}=ON_DEMAND", "spot", f"{CAPACITY}=on-demand"),
        ("karpenter.sh/capacityType=spot", "on-demand", f"{CAPACITY}=spot"),
        ("capacity-type=ondemand", "spot", f"{CAPACITY}=on-demand"),
        ("failure-domain.beta.kubernetes.io/zone=eu-1a", "eu-1b", f"{build.ZONE}=eu-1a"),
        ("env=prodution", "staging", "env=production"),
        ("kubernetes.io/os=Linux", "windows", "kubernetes.io/os=linux"),
    ],
)
def test_the_near_value_is_named(stuck, field, written, others, meant):
    key, value = meant.split("=")
    labels = dict([written.split("=")])
    pod = {"nodeSelector": labels} if field == "nodeSelector" else {"affinity": build.node_affinity(labels)}
    answer = stuck([build.node("a", {key: others}), build.node("b", {key: value})], **pod)
    assert answer["fixes"][0]["text"].endswith(
        f"change {written} to {meant} in the pod's {field}, and it fits on 1 node"
    )
    assert commands(answer) == []


@pytest.mark.parametrize(
    ("key", "written", "present"),
    [
        (build.ZONE, "eu-west-1d", "eu-west-1a"),
        ("pool", "team-a", "team-b"),
        ("kubernetes.io/arch", "arm64", "amd64"),
        ("node.kubernetes.io/instance-type", "m6.large", "m5.large"),
        ("version", "1.2", "12"),
        ("disk", "ssd", "hdd"),
    ],
)
def test_another_member_of_a_series_is_no_typing_error_and_no_value_is_overwritten(stuck, key, written, present):
    assert stuck([build.node("a", {key: present})], nodeSelector={key: written})["fix"] == (
        f"add a node with {key}={written}; "
        f"or change {key}={written} in the pod's nodeSelector to a value that nodes have ({present})"
    )


def test_a_typing_error_in_a_policy_is_to_be_mended_there(ask):
    policy = build.policy("cheap", place={"nodeSelector": {CAPACITY: "Spot"}})
    objects = [build.node("a", {CAPACITY: "spot"}), policy, *deployed("web", [])]
    assert f"to {CAPACITY}=spot in policy default/cheap," in ask(objects, "explain", "deploy/web")["fix"]


@pytest.mark.parametrize(
    "label",
    [
        f"{CAPACITY}=spot",
        "eks.amazonaws.com/nodegroup=web",
        "cloud.google.com/gke-nodepool=web",
        "node-role.kubernetes.io/infra=",
        "steer.podberth.dev/a.b=true",
        "agentpool=web",
        "zone=b",
        "availabilityZone=b",
        "room=2",
        "gpu=true",
        "hardware=nvidia-a100",
    ],
)
def test_no_node_gets_a_label_that_is_the_platforms_or_would_be_a_lie(stuck, misplaced, label):
    selector = dict([label.split("=")])
    objects = [build.node("a"), running("apart", "a", affinity=build.pod_anti_affinity({"app": "x"}, "room"))]
    answer = stuck(objects, nodeSelector=selector)
    assert (answer["fixes"][0]["text"], commands(answer)) == (f"add a node with {label}", [])
    assert commands(misplaced([*objects, *deployed("web", ["a"], nodeSelector=selector)])) == []


@pytest.mark.parametrize(
    "taint",
    [
        "node.kubernetes.io/disk-pressure:NoSchedule",
        "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule",
        "node.cilium.io/agent-not-ready=true:NoExecute",
        "karpenter.sh/disrupted:NoSchedule",
        "ToBeDeletedByClusterAutoscaler=1767225600:NoSchedule",
        "node-role.kubernetes.io/control-plane:NoSchedule",
        "CriticalAddonsOnly=true:NoSchedule",
    ],
)
def test_a_taint_of_the_platform_is_neither_removed_nor_tolerated(stuck, taint):
    answer = stuck([build.node("a", taints=[taint])])
    assert (commands(answer), "tolerate" in answer["fix"], "add another node" in answer["fix"]) == ([], False, True)


@pytest.mark.parametrize(
    ("objects", "pod", "expected"),
    [
        ([build.node("a", {"disk": "hdd"}), build.node("b")], SSD, ["kubectl label node b disk=ssd"]),
        ([build.node("a"), with_gpu(build.node("b"))], {"nodeSelector": {"gpu": "1"}}, ["kubectl label node b gpu=1"]),
        (
            [build.node("a")],
            {"affinity": build.node_affinity({"x": "1", "y": "2"}, {"z": ["3", "4"]})},
            ["kubectl label node a z=3"],
        ),
        ([cordoned(build.node("a"))], {}, ["kubectl uncordon a"]),
        (
            [cordoned(build.node("a"))],
            SSD,
            ["kubectl label node a disk=ssd", "kubectl uncordon a", "kubectl uncordon a"],
        ),
        ([cordoned(build.node("a", taints=["karpenter.sh/disrupted:NoSchedule"]))], {}, []),
        ([build.node("a", taints=["old:NoSchedule"])], {}, ["kubectl taint node a old:NoSchedule-"]),
        ([build.node("a", taints=["gpu:NoSchedule"])], {}, []),
        (
            [
                build.node("a", taints=["team=db:NoSchedule"]),
                running("db", "a", tolerations=[{"key": "team", "operator": "Exists"}]),
            ],
            {},
            [],
        ),
    ],
)
def test_the_commands_that_change_a_node(stuck, objects, pod, expected):
    assert commands(stuck(objects, **pod)) == expected


def test_an_affinity_that_no_label_could_meet_is_mended_in_the_pod(stuck, misplaced):
    def affinity(term):
        return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}

    node, pinned = (
        build.node("a"),
        affinity({"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["z"]}]}),
    )
    assert stuck([node], affinity=pinned)["fix"].startswith("drop metadata.name=z from the pod's node affinity")
    assert commands(misplaced([node, *deployed("web", ["a"], affinity=pinned)])) == []
    assert stuck([node], affinity=affinity({}))["fix"].startswith("remove the required node affinity")


HARMED = {
    "a pod that would be in breach": deployed("other", ["a"], affinity=NOT_SSD),
    "a pod that would be evicted": deployed("other", ["a"], affinity=NOT_SSD, annotations={ENFORCE: "Always"}),
    "a daemon that would be removed": daemons("other", "a", affinity=NOT_SSD),
    "a daemon that would not fit": daemons("other", "", requests={"cpu": "99"}, **SSD),
    "a CronJob that would fit nowhere": [stored(build.cron_job("other", affinity=NOT_SSD))],
}


@pytest.mark.parametrize("case", HARMED)
def test_a_change_that_harms_others_is_not_advised(stuck, misplaced, case):
    node, web, label = build.node("a"), deployed("web", ["a"], **SSD), "kubectl label node a disk=ssd"
    assert commands(stuck([node], **SSD)) == commands(misplaced([node, *web])) == [label]
    assert commands(stuck([node, *HARMED[case]], **SSD)) == commands(misplaced([node, *web, *HARMED[case]])) == []


def test_a_change_that_was_not_played_comes_as_the_plan_that_plays_it(ask, podberth, saved):
    names = [f"n{i:02}" for i in range(MOST_PLAYS + 1)]
    objects = [*map(build.node, names), *deployed("web", names, **SSD)]
    given = sorted(command for finding in ask(objects, "audit")["findings"] for command in commands(finding))
    assert [command.split()[1] for command in given] == ["label"] * MOST_PLAYS + ["plan"]
    assert podberth(*shlex.split(given[-1])[1:], "--snapshot", saved(*objects)).status == 0

    partial = [build.node("a"), running("db", "a", claims=["not-in-the-dump"]), running("web", "a", **SSD)]
    assert commands(ask(partial, "audit")["findings"][0]) == ["podberth plan --label a:disk=ssd"]


def test_a_pod_in_the_wrong_zone_is_moved_to_the_nodes_that_the_zone_has(misplaced):
    nodes = [build.node(name, {build.ZONE: name[0]}) for name in ("a1", "b1", "b2", "b3", "b4")]
    web = deployed("web", ["a1", "b1"], nodeSelector={build.ZONE: "b"}, requests={"cpu": "2"})
    finding = misplaced([*nodes, *web])
    assert (commands(finding), "add " in finding["fix"]) == ([DELETE], False)

    full = [running(f"big-{name}", name, requests={"cpu": "15"}) for name in ("b1", "b2", "b3", "b4")]
    finding = misplaced([*nodes, *web, *full])
    assert commands(finding) == []
    assert finding["fix"].startswith(f"add another node with {build.ZONE}=b and room for 2 cpu; then replace the pod")


def test_a_node_is_added_only_where_it_would_help(stuck):
    nodes = [build.node(zone, {build.ZONE: zone}) for zone in "ab"]
    volume = bound_claim("data", reachable_from={build.ZONE: "a"})
    assert stuck([*nodes, *volume], claims=["data"], nodeSelector={build.ZONE: "b"})["fix"] == (
        f"drop {build.ZONE}=b from the pod's nodeSelector, if the pod can do without it"
    )
    fix = stuck([*nodes, *volume], claims=["data"], requests={"cpu": "20"})["fix"]
    assert fix.startswith("add another node with room for 20 cpu, within reach of the pod's volumes; or ")
    for key, helps in (build.ZONE, False), ("kubernetes.io/hostname", True):
        others = [running(f"db-{zone}", zone, labels={"app": "db"}) for zone in "ab"]
        fix = stuck([*nodes, *others], affinity=build.pod_anti_affinity({"app": "db"}, key))["fix"]
        assert ("add another node" in fix) == helps


def test_a_taint_is_tolerated_only_by_a_pod_that_asks_for_its_nodes(stuck):
    nodes = [build.node("a"), build.node("b", {"pool": "ml"}, taints=["nvidia.com/gpu:NoSchedule"])]
    assert (
        stuck(nodes, nodeSelector={"pool": "ml"})["fixes"][0]["text"]
        == "let the pod tolerate nvidia.com/gpu:NoSchedule"
    )
    assert stuck([*nodes, running("big", "a", requests={"cpu": "15"})], requests={"cpu": "3"})["fix"] == (
        "add another node with room for 3 cpu; or if the pod needs less, lower its cpu request from 3 to 1; "
        "or free 2 cpu on a, by moving pods that fit elsewhere"
    )


@pytest.mark.parametrize(
    ("nodes", "others", "advice", "deletes"),
    [
        (["b", "a"], [], "delete one pod at a time", True),
        (["b"], [], "if its workload may be down", True),
        (["b", "a"], [build.disruption_budget("web")], "disruption budget web allows no disruption", False),
        (["b"], [running("cache", "b", affinity=build.pod_affinity({"app": "web"}))], "with default/cache", False),
    ],
)
def test_a_deletion_is_advised_only_where_it_costs_no_other_pod(misplaced, nodes, others, advice, deletes):
    finding = misplaced([build.node("a", {"disk": "ssd"}), build.node("b"), *deployed("web", nodes, **SSD), *others])
    assert (advice in finding["fixes"][0]["text"], DELETE in commands(finding)) == (True, deletes)


def test_on_random_clusters_following_a_command_mends_its_pod_and_breaks_no_other(ask):
    rules = [
        {},
        SSD,
        {"affinity": NOT_SSD},
        {"nodeSelector": {"pool": "x"}},
        {"nodeSelector": {"pool": "y", "disk": "ssd"}},
    ]
    followed = 0
    for seed in range(25):
        chance, nodes, pods = random.Random(seed), {}, []
        for name in "abc":
            labels = dict(chance.sample([("disk", "ssd"), ("disk", "hdd"), ("pool", "x"), ("pool", "z")], seed % 3))
            nodes[name] = build.node(name, labels)
        for i in range(5):
            pods += deployed(f"w{i}", [chance.choice([*nodes, None])], **chance.choice(rules))
        before = ask([*nodes.values(), *pods], "audit")["findings"]
        for finding in before:
            for command in (each for each in commands(finding) if each.startswith("kubectl label")):
                name, *pairs = (word for word in shlex.split(command)[3:] if word != "--overwrite")
                node = json.loads(json.dumps(nodes[name]))
                node["metadata"]["labels"] |= dict(pair.split("=") for pair in pairs)
                after = ask([*(nodes | {name: node}).values(), *pods], "audit")["findings"]
                remaining = {each["name"] for each in after if each["node"]}
                assert remaining <= {each["name"] for each in before} - {finding["name"]}, (seed, command)
                followed += 1
    assert followed > 20


def test_the_real_kubectl_takes_the_commands_and_the_real_scheduler_then_binds_the_pod(crds, cluster, podberth):
    cluster.add_node("a")
    cluster.kubectl("cordon", "a")
    cluster.kubectl("taint", "node", "a", "old=1:NoSchedule")
    pod = cluster.create(build.pod("p", **SSD))
    explain = ("explain", "pod/p", "-n", cluster.namespace, "-o", "json", "--kubeconfig", cluster.kubeconfig)
    assert "kubectl label node a disk=ssd" in commands(podberth(*explain).json())
    cluster.kubectl("label", "node", "a", "disk=ssd")
    (fix,) = (each for each in podberth(*explain).json()["fixes"] if len(each["commands"]) == 2)
    for command in fix["commands"]:
        cluster.kubectl(*shlex.split(command)[1:])
    assert node_of(cluster.wait_running(pod)) == "a"
