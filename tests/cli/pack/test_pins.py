"""What keeps a node, and how each rule limits the moves."""

import pytest

from tests.cli.dumps import ENFORCE, bound_claim, daemons, deployed, members, pending, running, stored
from tests.harness import build

HOST, ZONE = build.HOSTNAME, build.ZONE
# Without a pin, the large node takes everything.
LARGE, SMALL = build.node("large", allocatable={"cpu": "64"}), build.node("small", {"disk": "ssd"})
BASE = [LARGE, *deployed("base", ["large"], requests={"cpu": "20"})]
APART = build.pod_anti_affinity({"app": "web"})
QUOTA = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "few"}, "spec": {"hard": {"pods": "2"}}}
HOST_DATA = {
    "volumes": [{"name": "data", "hostPath": {"path": "/data"}}],
    "containers": [{"name": "main", "volumeMounts": [{"name": "data", "mountPath": "/data"}]}],
}
PORT = {"containers": [{"name": "main", "ports": [{"containerPort": 80, "hostPort": 80}]}]}


def pack_of(ask, objects, *args, **options):
    return ask(objects, "plan", "--pack", *args, **options)["pack"]


def reasons(pack):
    return {pin["node"]: pin["reason"] for pin in pack["remaining"]}


@pytest.mark.parametrize(
    ("objects", "reason", "words"),
    [
        ([running("bare", "small")], "NotReplaceable", "no controller would replace it"),
        (deployed("web", ["small"], annotations={ENFORCE: "Never"}), "Protected", "Never"),
        (deployed("web", ["small"], annotations={"karpenter.sh/do-not-disrupt": "true"}), "Protected", "--force"),
        (deployed("web", ["small"], **HOST_DATA), "Protected", "hostPath"),
        (members("db", ["small"]), "Protected", "no Ready sibling"),
        (deployed("web", ["small"], nodeSelector={"disk": "ssd"}), "NodeSelector", "lacks label disk=ssd"),
        (
            [*deployed("web", ["small"]), build.policy("p", {"app": "web"}, place={"nodeSelector": {"disk": "ssd"}})],
            "NodeSelector",
            "lacks label disk=ssd",
        ),
        (
            [*deployed("db", ["small"], claims=["d"]), *bound_claim("d", reachable_from={HOST: "small"})],
            "VolumeAffinity",
            "cannot reach volume pv-d",
        ),
        (
            [*members("db", ["small", "large"]), build.disruption_budget("db", maxUnavailable=0)],
            "DisruptionBudget",
            "allows no disruption",
        ),
        (deployed("web", ["small", "large"], affinity=APART), "PodAntiAffinity", "app=web"),
        (deployed("web", ["small", "large"], **PORT), "HostPorts", "80/TCP"),
        ([*deployed("web", ["small"]), QUOTA], "Refused", "ResourceQuota few"),
    ],
)
def test_a_pin_names_its_pod_and_its_cause(ask, objects, reason, words):
    pack = pack_of(ask, [*BASE, SMALL, *objects])
    (pin,) = (pin for pin in pack["remaining"] if pin["node"] == "small")
    assert (pack["nodes"], pack["lowerBound"], pin["reason"]) == ([], 2, reason)
    assert pin["pod"] in pin["message"] and words in pin["message"]


@pytest.mark.parametrize(
    ("objects", "flags"),
    [
        ([*deployed("web", ["small"]), build.disruption_budget("web", minAvailable=1)], ""),
        ([*members("db", ["small", "large"]), build.disruption_budget("db", maxUnavailable=1)], " --evict"),
        ([*deployed("web", ["small"]), *daemons("agent", ["small", "large"])], ""),
    ],
)
def test_what_a_move_gets_past_pins_nothing(ask, objects, flags):
    pack = pack_of(ask, [*BASE, SMALL, *objects])
    assert (pack["moves"], pack["commands"]) == (1, ["kubectl cordon small", f"podberth move --from small -A{flags}"])


def test_a_pause_does_not_change_which_nodes_are_needed(ask):
    metadata = {"name": "podberth-system", "annotations": {"podberth.dev/paused": "true"}}
    paused = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
    assert pack_of(ask, [*BASE, SMALL, *deployed("web", ["small"]), paused])["nodes"] == ["small"]


def test_closed_nodes_take_no_pod_and_the_control_plane_stays(ask):
    cordoned = build.node("cordoned", allocatable={"cpu": "64"}) | {"spec": {"unschedulable": True}}
    control = build.node("control", {"node-role.kubernetes.io/control-plane": ""}, taints=["control:NoSchedule"])
    nodes = [cordoned, control, build.node("dead", ready=False), *map(build.node, "ab")]
    pack = pack_of(ask, [*nodes, *deployed("web", ["a", "b", "cordoned", "dead"], requests={"cpu": "8"})])
    assert pack["nodes"] == ["cordoned"]
    assert reasons(pack) == {"control": "ControlPlane", "dead": "NodeNotReady", "a": "NoRoom", "b": "NoRoom"}


def test_daemons_and_a_pending_pod_keep_their_room(ask):
    objects = [*map(build.node, "ab"), agent := stored(build.daemon_set("agent"))]
    objects += [running(f"agent-{node}", node, owner=agent, requests={"cpu": "4"}) for node in "ab"]
    objects += deployed("web", "ab", requests={"cpu": "5"})
    assert len(pack_of(ask, objects)["nodes"]) == 1
    assert pack_of(ask, [*objects, pending("late", requests={"cpu": "3"})])["nodes"] == []


def test_a_daemon_that_is_about_to_start_keeps_its_room(ask):
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}
    on_a = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    objects = [*map(build.node, "ab"), running("bare", "a", requests={"cpu": "10"})]
    objects += [agent := stored(build.daemon_set("agent")), *deployed("web", "b", requests={"cpu": "5"})]
    assert pack_of(ask, objects)["nodes"] == ["b"]
    assert (
        pack_of(ask, [*objects, pending("agent-a", owner=agent, requests={"cpu": "4"}, affinity=on_a)])["nodes"] == []
    )


@pytest.mark.parametrize(
    ("options", "reason", "still_pending"),
    [
        ({"nodeSelector": {"disk": "ssd"}, "requests": {"cpu": "10"}}, "Pending", ["default/late"]),
        ({"nodeSelector": {"disk": "ssd"}, "affinity": build.pod_affinity({"app": "db"})}, "Pending", ["default/late"]),
        ({"nodeSelector": {"disk": "ssd"}, "schedulingGates": [{"name": "example.com/queue"}]}, "Pending", []),
        ({"nodeSelector": {"disk": "tape"}}, None, ["default/late"]),
        ({"requests": {"cpu": "100"}}, None, ["default/late"]),
    ],
)
def test_the_last_node_that_could_take_a_waiting_pod_stays(ask, options, reason, still_pending):
    pack = pack_of(ask, [*BASE, SMALL, *deployed("web", ["small"], requests={"cpu": "10"}), pending("late", **options)])
    assert (reasons(pack).get("small"), pack["pending"]) == (reason, still_pending)


def test_a_cron_job_keeps_a_node_only_if_no_other_that_stays_suits_it(ask):
    nightly = build.cron_job("nightly", nodeSelector={"disk": "ssd"})
    assert reasons(pack_of(ask, [*BASE, SMALL, stored(nightly)]))["small"] == "CronJob"
    pack = pack_of(ask, [*BASE, SMALL, build.node("spare", {"disk": "ssd"})], manifests=[nightly])
    assert (len(pack["nodes"]), pack["lowerBound"]) == (1, 1)
    assert pack_of(ask, [*BASE, SMALL, stored(build.cron_job("anywhere"))])["nodes"] == ["small"]


def test_a_note_names_the_pods_that_get_no_room(podberth, saved):
    result = podberth("plan", "--pack", "--snapshot", saved(*BASE, SMALL, pending("huge", requests={"cpu": "100"})))
    assert "no room for the pods that are Pending now: default/huge" in result.err


def test_a_local_volume_keeps_its_node_while_no_pod_uses_it(ask):
    local = bound_claim("d", reachable_from={HOST: "small"})
    assert reasons(pack_of(ask, [*BASE, SMALL, *local]))["small"] == "VolumeAffinity"
    agent = stored(build.daemon_set("agent"))
    of_a_daemon = [*local, agent, running("agent-small", "small", owner=agent, claims=["d"])]
    assert pack_of(ask, [*BASE, SMALL, *of_a_daemon])["nodes"] == ["small"]
    zonal = [build.node("small", {ZONE: "b"}), *bound_claim("d", reachable_from={ZONE: "b"})]
    assert pack_of(ask, [*BASE, *zonal])["nodes"] == ["small"]


@pytest.mark.parametrize("key", ["karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/scale-down-disabled"])
@pytest.mark.parametrize(("value", "reason"), [("true", "Protected"), ("false", None)])
def test_a_node_that_autoscalers_must_keep_stays(ask, key, value, reason):
    marked = SMALL | {"metadata": SMALL["metadata"] | {"annotations": {key: value}}}
    assert reasons(pack_of(ask, [*BASE, marked, *deployed("web", ["small"])])).get("small") == reason


def test_replicas_that_tolerate_a_cordon_are_not_crowded_until_an_emptied_node_would_win(ask):
    def pack(**options):
        web = deployed("web", "abcd", requests={"cpu": "3", "memory": "6Gi"}, **options)
        return pack_of(ask, [*map(build.node, "abcd"), *web])

    plain, tolerant = pack(), pack(tolerations=[{"operator": "Exists"}])
    assert (len(plain["nodes"]), len(tolerant["nodes"]), tolerant["directed"]) == (3, 2, 2)


def test_a_hard_spread_keeps_a_node_in_each_zone(ask):
    spread = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    spread["labelSelector"] = {"matchLabels": {"app": "web"}}
    names = [zone + number for zone in "abc" for number in "12"]
    objects = [build.node(name, {ZONE: name[0]}) for name in names]
    pack = pack_of(ask, [*objects, *deployed("web", names, topologySpreadConstraints=[spread])])
    assert sorted((name[0], reason) for name, reason in reasons(pack).items()) == [(z, "TopologySpread") for z in "abc"]


def test_a_pod_moves_before_the_one_that_must_run_beside_it_and_to_the_same_node(ask):
    objects = [*BASE, SMALL, *deployed("app", ["small"], affinity=build.pod_affinity({"app": "cache"}))]
    assert pack_of(ask, [*objects, *deployed("cache", ["small"])])["commands"] == [
        "kubectl cordon small",
        "podberth move pod/cache-0 -n default --to large",
        "podberth move pod/app-0 -n default --to large",
    ]


def test_a_steered_daemon_needs_room_beside_the_pod_that_it_follows(ask):
    def with_daemon(cpu):
        steered = {"annotations": {"podberth.dev/steer": "true"}}
        options = {"metadata": steered, "affinity": build.pod_affinity({"app": "web"}), "requests": {"cpu": cpu}}
        nodes = [build.node("a"), build.node("b"), running("bare", "a", requests={"cpu": "10"})]
        return [*nodes, *deployed("web", "b", requests={"cpu": "2"}), *daemons("agent", "b", **options)]

    assert (pack_of(ask, with_daemon("4"))["nodes"], pack_of(ask, with_daemon("5"))["nodes"]) == (["b"], [])


def test_no_move_is_planned_that_other_pods_would_draw_to_another_node(ask):
    nodes = [build.node(name, {ZONE: name[0]}) for name in ("a1", "b1", "b2")]
    staying = [running(f"bare-{name}", name) for name in ("a1", "b1")]
    staying.append(running("reader", "a1", affinity=build.pod_affinity({"app": "cache"}, ZONE)))
    answer = ask([*nodes, *staying, *deployed("cache", ["a1", "b2"])], "plan", "--pack")
    assert [(action["node"], action["to"]) for action in answer["actions"]] == [("b2", "a1")]


def test_under_the_rule_cordon_the_moves_that_name_their_node_come_first(ask):
    objects = [
        *map(build.node, "abc"),
        running("x", "a", requests={"cpu": "10"}),
        running("y", "b", requests={"cpu": "14"}),
    ]
    objects += [*deployed("large", "c", requests={"cpu": "6"}), *deployed("small", "c", requests={"cpu": "2"})]
    assert pack_of(ask, [*objects, build.policy("p", enforce={"rules": ["Cordon"]})])["commands"] == [
        "podberth move pod/large-0 -n default --to a",
        "kubectl cordon c",
        "podberth move --from c -A",
    ]


def test_each_replica_stays_in_its_pool(ask):
    nodes = [build.node(name, {"kind": name[:-1]}) for name in ("steady1", "steady2", "spot1", "spot2", "spot3")]
    pools = [{"name": "steady", "replicas": 2}, {"name": "spot"}]
    policy = build.policy("p", place={"pools": [pool | {"nodeSelector": {"kind": pool["name"]}} for pool in pools]})
    answer = ask([*nodes, policy, *deployed("web", [node["metadata"]["name"] for node in nodes])], "plan", "--pack")
    moves = sorted((action["node"][:-1], action["to"][:-1]) for action in answer["actions"])
    assert (moves, answer["pack"]["lowerBound"]) == ([("spot", "spot"), ("spot", "spot"), ("steady", "steady")], 2)
