"""A small cluster with one of everything that can go wrong, built on the real control plane without an operator.

data/shop-v1.json is a snapshot of it in format version 1. Never rewrite that file: later releases must open it.
"""

from tests.harness import START_AFTER, build, eventually, node_of

ZONE = build.ZONE
SECRET = "hunter2"


def build_shop(cluster):
    namespace = cluster.namespace = cluster.add_namespace("shop", {"team": "shop"})
    cluster.add_node("node-1", {ZONE: "zone-a", "disk": "ssd"})
    cluster.add_node("node-2", {ZONE: "zone-a"})
    cluster.add_node("node-3", {ZONE: "zone-b", "role": "db"})
    cluster.add_node("node-4", {ZONE: "zone-b", "pool": "backup"})
    cluster.add_node(
        "node-5", {ZONE: "zone-c", "gpu": "true"}, taints=["gpu=true:NoSchedule"], allocatable={"cpu": "4"}
    )
    cluster.add_node("node-6", {ZONE: "zone-c", "kubernetes.io/os": "windows"}, taints=["os=windows:NoSchedule"])
    cluster.add_claim("data")

    enforced = {"podberth.dev/enforce": "IfReplaceable", "vault/token": SECRET}
    web = build.deployment("web", 2, nodeSelector={"disk": "ssd"}, annotations=enforced)
    web["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": SECRET}
    pod_spec = web["spec"]["template"]["spec"]
    secrets = {"env": [{"name": "PASSWORD", "value": SECRET}], "command": [SECRET], "args": [SECRET], "image": SECRET}
    pod_spec["containers"][0] |= secrets | {"livenessProbe": {"exec": {"command": [SECRET]}}}
    pod_spec["initContainers"] = [{"name": "init", **secrets}]
    pod_spec["volumes"] = [{"name": "key", "secret": {"secretName": SECRET}}]
    cluster.wait_pods(cluster.create(web), 2)
    cluster.label("node-1", {"disk": None})
    cluster.label("node-2", {"disk": "ssd"})
    cluster.wait_pods(cluster.create(build.deployment("cache", nodeSelector={"disk": "ssd"}, annotations=enforced)))
    cluster.wait_pods(cluster.create(build.stateful_set("db", claims=["data"], nodeSelector={"role": "db"})))

    cluster.create(build.policy("backups", {"app": "backup"}, place={"nodeSelector": {"pool": "backup"}}))
    owners = [{"apiGroup": "batch", "kind": "CronJob", "name": "nightly"}]
    cluster.create(build.policy("nightly", match={"owners": owners}, place={"nodeSelector": {"pool": "backup"}}))
    cluster.create(build.cluster_policy("legacy", {"app": "retired"}, enforce={}))
    cluster.create(build.cron_job("nightly", claims=["data"], containers=[{"name": "main", **secrets}]))
    cluster.create(build.pod("backup", claims=["data"], nodeName="node-4", annotations={START_AFTER: "never"}))
    cluster.wait_running(
        cluster.create(build.pod("typo", annotations={"podberth.dev/enforce": "yes"}, nodeName="node-2"))
    )
    cluster.create(build.pod("gated", schedulingGates=[{"name": "podberth.dev/placement"}]))
    trainer = cluster.create(build.deployment("trainer", nodeSelector={"gpu": "true"}, requests={"cpu": "6"}))
    agent = cluster.create(build.daemon_set("db-agent", affinity=build.pod_affinity({"app": "db"})))
    cluster.create(build.disruption_budget("web", maxUnavailable=1))
    eventually(lambda: len(cluster.pods(trainer)), equals=1)
    eventually(lambda: sorted(node_of(pod) or "" for pod in cluster.pods(agent)), equals=["", "", "", "node-3"])
    eventually(lambda: cluster.placement(agent), equals=["node-3"])
    eventually(lambda: cluster.get("PodDisruptionBudget", "web")["status"].get("disruptionsAllowed"), equals=1)
    return namespace
