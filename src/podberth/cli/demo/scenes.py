"""The demo's scenes. Each waits for the outcome that it announces, so it fails if podberth does not deliver."""

from collections.abc import Callable
from typing import NamedTuple

from podberth.cli.demo.stage import Stage
from podberth.kube.client import Json
from podberth.model import names
from podberth.sandbox import objects
from podberth.sandbox.cluster import is_ready, name_of, node_of
from podberth.sandbox.pod_status import READY_AFTER
from podberth.sandbox.waiting import wait_for

OS, ARCH = names.PLATFORM_LABELS
_BACKUP_TAINT = "backups:NoSchedule"
_BACKUP_JOB = {"role": "backup"}


class Scene(NamedTuple):
    title: str
    namespace: str
    label_keys: tuple[str, ...]
    play: Callable[[Stage], None]


def _drain(stage: Stage) -> None:
    stage.add_node("node-1", {})
    web = stage.add(objects.deployment("web", annotations={READY_AFTER: "2s"}))
    stage.say("Deployment web has one replica, which takes 2 s to get Ready, and no disruption budget.")
    policy = objects.policy("drains", enforce={"rules": ["Drain"]})
    stage.quote(policy)
    stage.apply(policy)
    stage.await_pods(web)
    stage.add_node("node-2", {})
    stage.show()

    with stage.counting_ready():
        stage.change("kubectl drain node-1. Kubernetes alone would stop the only replica first.")
        stage.drain("node-1")
        stage.await_pods(web, lambda nodes: nodes == ["node-2"])
        stage.show()
    stage.list_moves()


def _enforce(stage: Stage) -> None:
    stage.add_node("node-1", {"disk": "ssd"})
    stage.add_node("node-2", {"disk": "hdd"})
    stage.add_node("node-3", {"disk": "ssd"}, "gpu:NoSchedule")
    annotations = {names.ENFORCE: "IfReplaceable", names.ENFORCE_AFTER: "1s"}
    web = stage.add(objects.deployment("web", nodeSelector={"disk": "ssd"}, annotations=annotations))
    [pod] = stage.await_pods(web)
    stage.say(f"Deployment web needs disk=ssd. Its pod is annotated {names.ENFORCE}: IfReplaceable.")
    stage.show()

    stage.change("Relabel node-1 disk=hdd. Kubernetes alone would never notice.")
    stage.cluster.label("node-1", {"disk": "hdd"})
    stage.report(pod, "NowhereToGo")
    stage.show()

    stage.change("Relabel node-2 disk=ssd.")
    stage.cluster.label("node-2", {"disk": "ssd"})
    stage.report(pod, "Evicted")
    stage.await_pods(web, lambda nodes: nodes == ["node-2"])
    stage.show()


def _surge(stage: Stage) -> None:
    stage.add_node("node-1", {"disk": "ssd"})
    slowly = {READY_AFTER: "3s"}
    web = stage.add(objects.deployment("web", nodeSelector={"disk": "ssd"}, annotations=slowly))
    [pod] = stage.await_pods(web)
    stage.add(objects.disruption_budget("web", minAvailable=1))
    stage.add_node("node-2", {"disk": "ssd"})
    stage.say("Deployment web has one replica, which takes 3 s to get Ready, and a budget that allows no disruption.")
    policy = objects.policy("web", {"app": "web"}, enforce={"after": "0s"})
    stage.quote(policy)
    stage.add(policy)

    with stage.counting_ready():
        stage.change("Relabel node-1 disk=hdd.")
        stage.cluster.label("node-1", {"disk": "hdd"})
        stage.report(pod, "Surging")
        wait_for(lambda: stage.cluster.placement(web) != ["node-1"], "the replacement to start")
        stage.show()
        stage.report(pod, "Evicted")
        stage.await_pods(web, lambda nodes: nodes == ["node-2"])
        stage.show()
    stage.list_moves()


def _balance(stage: Stage) -> None:
    for zone in "ac":
        stage.add_node(f"node-{zone}", {objects.ZONE: zone})
    spread = {"topologyKey": objects.ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    spread["labelSelector"] = {"matchLabels": {"app": "web"}}
    web = stage.add(objects.deployment("web", 6, topologySpreadConstraints=[spread]))
    stage.await_pods(web, lambda nodes: len(nodes) == 6)
    stage.say("Deployment web is to be spread over the zones, with maxSkew 1. Its pods started while zone b was down.")
    policy = objects.policy("spread", {"app": "web"}, enforce={"after": "0s", "rules": ["TopologySpread"]})
    stage.quote(policy)
    stage.add(policy)
    stage.show()

    with stage.counting_ready():
        stage.change("Zone b comes back. Kubernetes alone would leave it empty.")
        stage.add_node("node-b", {objects.ZONE: "b"})
        stage.report(web, "Surging")
        stage.await_pods(web, lambda nodes: nodes == sorted(["node-a", "node-b", "node-c"] * 2))
        stage.show()
    stage.list_moves()


def _split(stage: Stage) -> None:
    stage.add_node("steady-1", {"capacity": "on-demand"})
    stage.add_node("spot-1", {"capacity": "spot"})
    steady: Json = {"name": "steady", "replicas": 2, "nodeSelector": {"capacity": "on-demand"}}
    place = {"pools": [steady, {"name": "spot", "nodeSelector": {"capacity": "spot"}}], "wait": "1s"}
    stage.add_policy(objects.policy("split", {"app": "web"}, place=place, enforce={"after": "0s", "rules": ["Pools"]}))
    web = stage.add(objects.deployment("web", 4))
    stage.await_pods(web, lambda nodes: nodes == ["spot-1"] * 2 + ["steady-1"] * 2)
    stage.say("Deployment web has four replicas, and says nothing about nodes.")
    stage.show()

    stage.change("Spot is taken away, and no more can be had.")
    stage.drain("spot-1")
    stage.await_pods(web, lambda nodes: nodes == ["steady-1"] * 4)
    stage.show()

    with stage.counting_ready():
        stage.change("Spot returns.")
        stage.add_node("spot-2", {"capacity": "spot"})
        stage.report(web, "Surging")
        stage.await_pods(web, lambda nodes: nodes == ["spot-2"] * 2 + ["steady-1"] * 2)
        stage.show()


def _pool(stage: Stage) -> None:
    stage.add_node("arm-1", {ARCH: "arm64"})
    stage.add_node("backup-1", {"pool": "backup"}, _BACKUP_TAINT)
    stage.add_node("gpu-1", {}, "gpu:NoSchedule")
    stage.add_node("node-1", {})
    stage.add_node("windows-1", {OS: "windows"})
    nightly = objects.cron_job("nightly", labels=_BACKUP_JOB, requests={"cpu": "4"})
    nightly["spec"]["jobTemplate"]["spec"]["parallelism"] = 3
    stage.add(nightly)
    first = stage.cluster.trigger(nightly, "nightly-mon")
    pods = stage.await_pods(first, lambda nodes: len(nodes) == 3)
    stage.say("CronJob nightly says nothing about nodes, and is not yours to edit. Its pods land anywhere.")
    stage.show()

    stage.change("Apply a policy, and let the unchanged CronJob run again.")
    stage.add_policy(_backup_policy())
    stage.cluster.delete(first)
    for pod in pods:
        stage.cluster.delete(pod, grace=0)
    second = stage.cluster.trigger(nightly, "nightly-tue")
    _explain_placement(stage, stage.await_pods(second, lambda nodes: nodes == ["backup-1"] * 3)[0])
    stage.show()


def _volume(stage: Stage) -> None:
    stage.add_node("node-1", {"pool": "apps"})
    stage.cluster.add_claim("data")
    stage.await_pods(stage.add(objects.stateful_set("db", claims=["data"])))
    stage.add_node("node-2", {"pool": "apps"})
    stage.add_node("backup-1", {"pool": "backup"}, _BACKUP_TAINT)
    stage.say('db-0 has the ReadWriteOnce claim "data" in use, so no other node can attach it.')
    stage.show()

    stage.change('Under one policy, start the Jobs backup, which mounts "data", and check, which does not.')
    stage.add_policy(_backup_policy())
    backup = stage.add(objects.job("backup", labels=_BACKUP_JOB, claims=["data"]))
    check = stage.add(objects.job("check", labels=_BACKUP_JOB))
    stage.report(stage.await_pods(backup, lambda nodes: nodes == ["node-1"])[0], naming="pool=backup")
    _explain_placement(stage, stage.await_pods(check, lambda nodes: nodes == ["backup-1"])[0])
    stage.show()


def _steer(stage: Stage) -> None:
    racks = {"node-1": "a", "node-2": "a", "node-3": "b", "node-4": "b"}
    for name, rack in racks.items():
        stage.add_node(name, {"rack": rack})
    app = stage.add(objects.deployment("app", nodeSelector={names.HOSTNAME: "node-1"}))
    stage.await_pods(app)
    agent = stage.add(objects.daemon_set("agent", affinity=objects.pod_affinity({"app": "app"})))
    relay = stage.add(objects.daemon_set("relay", affinity=objects.pod_anti_affinity({"app": "relay"}, "rack")))

    def stalled() -> bool:
        pods = stage.cluster.pods("app in (agent, relay)")
        return len(pods) == 2 * len(racks) and sum(map(is_ready, pods)) == 3

    wait_for(stalled, "the DaemonSet controller to make its pods")
    stage.say(
        "DaemonSet agent has pod affinity to app, and relay anti-affinity to itself by rack. "
        "Kubernetes alone makes a pod for every node, and the surplus stays Pending."
    )
    stage.show()

    stage.change(f'Annotate both DaemonSets {names.STEER}: "true".')
    for daemon_set in (agent, relay):
        stage.cluster.annotate(daemon_set, {names.STEER: "true", names.REMOVE_AFTER: "1s"})
    for daemon_set in (agent, relay):
        stage.report(daemon_set, "Steered")
    wait_for(lambda: all(map(_rolled_out, stage.cluster.list("DaemonSet"))), "the DaemonSets to roll out")
    stage.await_pods(agent, lambda nodes: nodes == ["node-1"])
    stage.await_pods(relay, lambda nodes: [racks[node] for node in nodes] == ["a", "b"])
    stage.show()

    stage.change("Move app to node-4.")
    stage.cluster.patch(app, {"spec": {"template": {"spec": {"nodeSelector": {names.HOSTNAME: "node-4"}}}}})
    for workload in (app, agent):
        stage.await_pods(workload, lambda nodes: nodes == ["node-4"])
    key = stage.cluster.get(agent)["metadata"]["annotations"][names.STEER_KEY]
    labelled = ", ".join(map(name_of, stage.cluster.list("Node", key)))
    stage.explain(key, f"this label, which agent's template selects, is now on {labelled}.")
    stage.show()


def _rolled_out(daemon_set: Json) -> bool:
    status, generation = daemon_set["status"], daemon_set["metadata"]["generation"]
    steered = bool(daemon_set["spec"]["template"]["spec"].get("nodeSelector"))
    current = status.get("observedGeneration") == generation
    return steered and current and status.get("updatedNumberScheduled") == status["desiredNumberScheduled"]


def _backup_policy() -> Json:
    place = {"nodeSelector": {"pool": "backup"}, "tolerations": [{"key": "backups", "operator": "Exists"}]}
    return objects.policy("backups", _BACKUP_JOB, place=place)


def _explain_placement(stage: Stage, pod: Json) -> None:
    """A plain placement makes no Event: its trace is on the pod."""
    policy = pod["metadata"]["annotations"][names.PLACED_BY]
    selector = ",".join(f"{key}={value}" for key, value in pod["spec"]["nodeSelector"].items())
    stage.explain(names.PLACED_BY, f"{policy} gave {name_of(pod)} the selector {selector}; it runs on {node_of(pod)}.")


SCENES = {
    "drain": Scene("A node is drained, and its one-replica app stays up", "app", (), _drain),
    "enforce": Scene("A pod leaves a node that stops matching, once it can", "shop", ("disk",), _enforce),
    "surge": Scene("One replica moves, and passes its budget, with no gap", "store", ("disk",), _surge),
    "balance": Scene("Replicas return to a zone, in the fewest moves", "front", (objects.ZONE,), _balance),
    "split": Scene("Two replicas run on on-demand, the rest on spot", "api", ("capacity",), _split),
    "pool": Scene("A CronJob lands in the backup pool", "reports", (OS, ARCH, "pool"), _pool),
    "volume": Scene("A backup goes to its volume, a check to the pool", "billing", ("pool",), _volume),
    "steer": Scene("A DaemonSet follows its app; another runs once a rack", "edge", ("rack",), _steer),
}
