"""For each kind of change: ask `plan`, make the change, and hold what the operator does against the prediction."""

from collections import Counter
from types import SimpleNamespace

import pytest

from tests.harness import build, consistently, eventually, name_of, node_of
from tests.operator.enforce.scenes import RECREATE

SSD = {"disk": "ssd"}
AT_ONCE = {"podberth.dev/enforce": "true", "podberth.dev/enforce-after": "0s"}
STEERED = {"annotations": {"podberth.dev/steer": "true", "podberth.dev/remove-after": "0s"}}


@pytest.fixture
def predict(cluster, operator, podberth, saved):
    def pods():
        return {
            pod["metadata"]["uid"]: pod for pod in cluster.list("Pod") if "deletionTimestamp" not in pod["metadata"]
        }

    def is_daemon(pod):
        return any(owner["kind"] == "DaemonSet" for owner in pod["metadata"].get("ownerReferences", ()))

    def daemons(found):
        return Counter((pod["metadata"]["labels"]["app"], node_of(pod)) for pod in found.values() if is_daemon(pod))

    def run(*flags, manifests=()):
        files = ["-f", saved(*manifests)] if manifests else []
        answer = podberth("plan", *flags, *files, "--kubeconfig", cluster.kubeconfig, "-o", "json")
        actions, before = answer.json()["actions"], pods()

        def of(verb):
            return [action for action in actions if action["action"] == verb]

        added, removed = (Counter((a["name"], a["node"]) for a in of(verb)) for verb in ("add-daemon", "remove-daemon"))
        expected = (sorted(action["name"] for action in of("evict")), daemons(before) + added - removed)

        def seen():
            now = pods()
            return sorted(name_of(p) for uid, p in before.items() if uid not in now and not is_daemon(p)), daemons(now)

        def comes_true():
            eventually(seen, equals=expected, seconds=60)
            for action in of("hold"):
                if action["node"]:
                    pod = cluster.get("Pod", action["name"])
                    eventually(lambda pod=pod, action=action: cluster.events(pod, action["reason"]))
            consistently(seen, equals=expected, seconds=1)

        return SimpleNamespace(of=of, tally=Counter(action["action"] for action in actions), comes_true=comes_true)

    return run


def test_a_label_and_a_taint(cluster, predict):
    cluster.add_node("a", SSD)
    web = cluster.create(build.deployment("web", 3, nodeSelector=SSD, annotations=AT_ONCE, requests={"cpu": "1"}))
    guarded = cluster.create(build.deployment("guarded", spec=RECREATE, nodeSelector=SSD, annotations=AT_ONCE))
    plain = cluster.create(build.deployment("plain", nodeSelector=SSD))
    budget = cluster.create(build.disruption_budget("guarded", minAvailable=1))
    agent = cluster.create(build.daemon_set("agent", metadata=STEERED, affinity=build.pod_affinity({"app": "web"})))
    for workload, count in ((web, 3), (guarded, 1), (plain, 1), (agent, 1)):
        cluster.wait_pods(workload, count)
    eventually(lambda: cluster.get(budget)["status"]["currentHealthy"], equals=1)
    cluster.add_node("b", allocatable={"cpu": "3"})

    plan = predict("--label", "a:disk-", "--label", "b:disk=ssd")
    assert plan.tally == {"evict": 3, "hold": 1, "add-daemon": 1, "remove-daemon": 1}
    cluster.label("b", SSD)
    cluster.label("a", {"disk": None})
    plan.comes_true()

    cluster.wait_pods(web, 3)
    cluster.add_node("c", SSD, taints=["reserved:NoSchedule"])
    cluster.delete(guarded)
    cluster.apply_policy(build.policy("taints", {"app": "web"}, enforce={"rules": ["Taints"]}))
    eventually(lambda: cluster.pods("guarded"), equals=[])
    plan = predict("--taint", "b:repair:NoSchedule", "--taint", "c:reserved-")
    assert plan.tally == {"evict": 3, "add-daemon": 1, "remove-daemon": 1}
    cluster.untaint("c", "reserved")
    cluster.taint("b", "repair:NoSchedule")
    plan.comes_true()


def test_a_policy_and_a_manifest(cluster, predict):
    cluster.add_node("a")
    cluster.add_claim("data")
    web = cluster.create(build.deployment("web", 2, labels={"tier": "pooled"}))
    cluster.wait_pods(web, 2)
    cluster.wait_running(cluster.create(build.pod("db", claims=["data"])))
    cluster.add_node("b", {"pool": "x"})

    policy = build.policy("pool", {"tier": "pooled"}, place={"nodeSelector": {"pool": "x"}}, enforce={"after": "0s"})
    plan = predict(manifests=[policy])
    assert plan.tally == {"evict": 2, "place": 1}
    cluster.apply_policy(policy)
    plan.comes_true()
    eventually(lambda: cluster.placement(web), equals=[plan.of("place")[0]["node"]] * 2)

    follow = {"follow": {"podSelector": {"matchLabels": {"app": "absent"}}}}
    cluster.apply_policy(build.policy("follow", {"app": "follower"}, place=follow))
    backup, follower = build.job("backup", labels={"tier": "pooled"}, claims=["data"]), build.pod("follower")
    plan = predict(manifests=[backup, follower])
    assert [(a["name"], a["node"]) for a in (*plan.of("place"), *plan.of("hold"))] == [
        ("backup", "a"),
        ("follower", ""),
    ]
    backup, follower = cluster.create(backup), cluster.create(follower)
    eventually(lambda: cluster.placement(backup), equals=["a"])
    assert eventually(lambda: cluster.events(follower, "Held"))


def test_opting_in_a_daemon_set_and_removing_a_node(cluster, predict):
    for name, rack in (("a", "1"), ("b", "1"), ("c", "2")):
        cluster.add_node(name, {"rack": rack})
    agent = cluster.create(build.daemon_set("agent"))
    before = {pod["metadata"]["uid"] for pod in cluster.wait_pods(agent, 3)}

    place = {"affinity": build.pod_anti_affinity({"app": "agent"}, "rack")}
    policy = build.policy(
        "racks", match={"owners": [{"apiGroup": "apps", "kind": "DaemonSet", "name": "agent"}]}, place=place
    )
    plan = predict(manifests=[policy])
    assert (plan.tally, plan.of("place")[0]["reason"]) == ({"remove-daemon": 1, "place": 1}, "Restarted")
    cluster.apply_policy(policy)
    eventually(lambda: before & {pod["metadata"]["uid"] for pod in cluster.pods(agent)}, equals=set(), seconds=60)
    cluster.wait_pods(agent, 2)
    plan.comes_true()

    chosen = cluster.placement(agent)[0]
    plan = predict("--remove-node", chosen)
    assert plan.tally == {"add-daemon": 1, "remove-daemon": 1}
    cluster.delete(cluster.get("Node", chosen))
    for orphan in (pod for pod in cluster.pods(agent) if node_of(pod) == chosen):
        cluster.delete(orphan, grace=0)  # Kubernetes' pod collector would, after a minute.
    plan.comes_true()
