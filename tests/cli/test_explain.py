import pytest

from tests.cli.dumps import SHOP, bound_claim, daemons, deployed, pending, running, stored
from tests.harness import build

NODES = [build.node("a"), build.node("b", {"pool": "backup"})]
DATABASE = [*bound_claim("data"), running("db", "a", claims=["data"])]
POOL = build.policy("backups", {"app": "backup"}, place={"nodeSelector": {"pool": "backup"}})


def fitting(answer):
    return [node["name"] for node in answer["nodes"] if node["fits"]]


@pytest.mark.parametrize(
    ("target", "kind"),
    [
        ("po/db-0", "Pod"),
        ("db-0", "Pod"),
        ("Deployment.apps/web", "Deployment"),
        ("sts db", "StatefulSet"),
        ("daemonsets/db-agent", "DaemonSet"),
        ("cronjob.v1.batch/nightly", "CronJob"),
        ("policy/nightly", "PlacementPolicy"),
        ("cplp/legacy", "ClusterPlacementPolicy"),
        ("pods -l app=db", "Pod"),
    ],
)
def test_targets_are_spelled_as_for_kubectl(podberth, target, kind):
    assert podberth("explain", *target.split(), "--snapshot", SHOP, "-o", "json").json()["kind"] == kind


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("deploy/wbe", 'no Deployment "wbe" (did you mean web?)'),
        ("deploy/web -n other", "in namespace other, but in shop: choose with -n"),
        ("deplyment/web", "did you mean deployment?"),
        ("shop/deploy/web", "give the namespace with -n"),
        ("deploy", "say which one: deploy/NAME"),
        ("", "say what to explain"),
        ("-l a=(b", '-l: "a=(b" is not KEY=VALUE'),
    ],
)
def test_a_wrong_target_gets_a_way_out(podberth, target, message):
    result = podberth("explain", *target.split(), "--snapshot", SHOP)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_tie_beats_the_pool_and_says_so(ask):
    answer = ask([*NODES, *DATABASE], "explain", manifests=[POOL, build.job("backup", claims=["data"])])
    assert (answer["kind"], fitting(answer), answer["status"]) == ("Job", ["a"], 0)
    assert [(policy["name"], policy["state"]) for policy in answer["policies"]] == [("backups", "Applied")]
    assert answer["added"] == ["node affinity metadata.name=a"]
    assert [note["reason"] for note in answer["notes"]] == ["RuleYielded"]


def test_fits_is_the_schedulers_verdict_and_the_volume_is_said_beside_it(ask):
    answer = ask([*NODES, *DATABASE], "explain", manifests=[build.pod("backup", claims=["data"])])
    assert fitting(answer) == ["a", "b"]
    assert [[warning["rule"] for warning in node["warnings"]] for node in answer["nodes"]] == [[], ["VolumeInUse"]]
    assert "would start only on a" in answer["summary"]


def test_a_held_pod_is_judged_as_if_released(ask):
    place = {"nodeSelector": {"pool": "backup"}, "follow": {"podSelector": {"matchLabels": {"app": "db"}}}}
    held = pending("p", schedulingGates=[{"name": "podberth.dev/placement"}])
    answer = ask([*NODES, held, build.policy("f", place=place)], "explain", "pod/p")
    assert (fitting(answer), answer["status"]) == (["b"], 1)
    assert answer["summary"].startswith("default/p is held: there is no pod with app=db to follow.")


def test_a_bound_pod_is_judged_as_if_absent(ask):
    web = deployed("web", ["a", "b"], affinity=build.pod_anti_affinity({"app": "web"}), requests={"cpu": "10"})
    assert fitting(ask([*NODES, *web], "explain", "pod/web-0")) == ["a"]
    full = ask([*NODES, *web], "explain", "deploy/web")
    assert (fitting(full), full["status"]) == ([], 0)


def test_a_stateful_sets_next_pod_takes_the_claim_of_its_ordinal(ask):
    database = stored(build.stateful_set("db", spec={"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}))
    objects = [*NODES, database, *bound_claim("data-db-0", reachable_from={"pool": "backup"}), running("other", "a")]
    assert fitting(ask(objects, "explain", "sts/db")) == ["b"]
    second = ask([*objects, running("db-0", "b", owner=database)], "explain", "sts/db")
    assert second["unchecked"] == ['provisioning a volume for claim "data-db-1"']


def test_a_steered_daemon_set_fits_where_it_is_chosen(ask):
    opted = {"annotations": {"podberth.dev/steer": "true"}}
    agent = daemons("agent", [], metadata=opted, affinity=build.pod_affinity({"app": "db"}))
    answer = ask([*NODES, running("db", "b"), *agent], "explain", "ds/agent")
    assert fitting(answer) == ["b"]
    assert answer["nodes"][0]["reasons"][0]["rule"] == "PodAffinity"


def test_five_thousand_nodes_fit_on_a_screen(podberth, saved):
    nodes = [
        build.node(f"n{i}", {"disk": "ssd"} if i % 2 else {}, taints=[f"team={i % 97}:NoSchedule"]) for i in range(5000)
    ]
    result = podberth("explain", "pod/p", "--snapshot", saved(*nodes, pending("p", nodeSelector={"disk": "ssd"})))
    lines = result.out.splitlines()
    assert len(lines) <= 30
    assert sum(int(line.split()[0]) for line in lines if " out  " in line or " more in " in line) == 5000


@pytest.mark.parametrize(
    ("strategy", "outlook"),
    [("RollingUpdate", "its replacement starts first, and fits on b"), ("Recreate", "has the strategy Recreate")],
)
def test_it_says_what_the_rule_cordon_does_about_a_pod_on_a_cordoned_node(ask, strategy, outlook):
    cordoned = build.node("a") | {"spec": {"unschedulable": True}}
    deployment, *rest = deployed("web", "a")
    deployment["spec"]["strategy"] = {"type": strategy}
    policy = build.policy("p", enforce={"rules": ["Cordon"]})
    summary = ask([cordoned, build.node("b"), policy, deployment, *rest], "explain", "web-0")["summary"]
    assert "runs on a cordoned node" in summary
    assert outlook in summary
