"""Cooling hot nodes by the rule Load, beside the descheduler's LowNodeUtilization, with the real scheduler."""

import random
import time
from collections import Counter

from benchmarks import descheduler
from benchmarks.measuring import say
from benchmarks.rig import chart_operator
from podberth.sandbox import objects as build
from podberth.sandbox.pod_status import READY_AFTER
from tests.harness import eventually, is_ready, node_of
from tests.harness.cluster import HarnessCluster
from tests.harness.control_plane import ControlPlane
from tests.operator.enforce.scenes import History
from tests.operator.journal import Journal, leaving

_FULL_NODES, _NEW_NODES, _CPU, _MEMORY = 8, 4, 16_000, 64 * 1024
_LIMIT = 80
_QUIET_SECONDS, _PATIENCE_SECONDS = 12, 240
_LIMITS = dict.fromkeys(("cpu", "memory"), _LIMIT)
# Every node below the limit counts as a place to go, and a pod must fit somewhere.
_LOW_NODE_UTILIZATION = {
    "pluginConfig": [
        {"name": "DefaultEvictor", "args": {"nodeFit": True}},
        {
            "name": "LowNodeUtilization",
            "args": {"thresholds": dict.fromkeys(_LIMITS, _LIMIT - 10), "targetThresholds": _LIMITS},
        },
    ],
    "plugins": {"balance": {"enabled": ["LowNodeUtilization"]}},
}


def _workloads(seed):
    """Replicas, millicores and MiB of each. Together they ask for nine tenths of the first nodes' CPU."""
    dice, workloads, left = random.Random(seed), {}, 0.9 * _FULL_NODES * _CPU
    while left > 250:
        cpu = dice.choice([each for each in (250, 250, 500, 500, 1000, 2000, 4000) if each <= left])
        replicas = min(dice.randint(1, 6), int(left // cpu))
        workloads[f"app-{len(workloads)}"] = replicas, cpu, cpu * dice.choice([1, 2, 4, 6])
        left -= replicas * cpu
    return workloads


def _populate(cluster, workloads):
    """The pods are bound here, in a fixed order, so that both tools start from the same cluster."""
    full = [f"full-{number}" for number in range(_FULL_NODES)]
    for name in full:
        cluster.add_node(name, taints=["closed"])
    cpu_used, memory_used = Counter(), Counter()
    for app, (replicas, cpu, memory) in sorted(workloads.items(), key=lambda item: -item[1][1]):
        requests = {"cpu": f"{cpu}m", "memory": f"{memory}Mi"}
        cluster.create(build.deployment(app, replicas, requests=requests, annotations={READY_AFTER: "2s"}))
        cluster.create(build.disruption_budget(app, maxUnavailable=1))
        eventually(lambda app=app: len(cluster.pods(app)), equals=replicas)
        for pod in cluster.pods(app):
            node = min(
                full, key=lambda name: max((cpu_used[name] + cpu) / _CPU, (memory_used[name] + memory) / _MEMORY)
            )
            cpu_used[node], memory_used[node] = cpu_used[node] + cpu, memory_used[node] + memory
            path = cluster.resource("Pod").path(cluster.namespace, pod["metadata"]["name"], "binding")
            binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": node}}
            cluster.request("POST", path, binding)
    eventually(lambda: all(map(is_ready, cluster.list("Pod"))), seconds=120)
    for name in full:
        cluster.untaint(name, "closed")
    for number in range(_NEW_NODES):
        cluster.add_node(f"new-{number}")


def _hot_nodes(cluster, workloads):
    cpu, memory = Counter(), Counter()
    for pod in cluster.list("Pod"):
        _, millicores, mib = workloads[pod["metadata"]["labels"]["app"]]
        cpu[node_of(pod)] += 100 * millicores / _CPU
        memory[node_of(pod)] += 100 * mib / _MEMORY
    return sorted(node for node in cpu if node and max(cpu[node], memory[node]) > _LIMIT)


def _play(seed, start_tool):
    workloads = _workloads(seed)
    with ControlPlane() as plane:
        cluster = HarnessCluster(plane)
        _populate(cluster, workloads)
        hot, history = _hot_nodes(cluster, workloads), History(cluster)
        first = {pod["metadata"]["uid"] for pod in cluster.list("Pod")}
        with Journal(cluster, "Pod") as journal:
            start_tool(plane)
            ends = time.monotonic() + _PATIENCE_SECONDS
            eventually(lambda: journal.entries, seconds=60)
            while time.monotonic() < min(ends, journal.entries[-1].seen_at + _QUIET_SECONDS):
                time.sleep(1)
        pods = {entry.body["metadata"]["uid"]: entry for entry in journal.entries}
        gone = [entry.body for entry in pods.values() if leaving(entry.type, entry.body)]
        origins = {(pod["metadata"]["labels"]["app"], node_of(pod)) for pod in gone}
        new = [entry.body for uid, entry in pods.items() if uid not in first]
        extremes = history.extremes()
        return {
            "hot": len(hot),
            "still_hot": _hot_nodes(cluster, workloads),
            "moves": len(gone),
            "landed_back": sum((pod["metadata"]["labels"]["app"], node_of(pod)) in origins for pod in new),
            "lost_a_replica": sum(extremes[app].fewest_ready < replicas for app, (replicas, *_) in workloads.items()),
        }


def _start_podberth(plane):
    chart_operator(plane).start()
    plane.cluster.apply_policy(build.cluster_policy("load", enforce={"rules": ["Load"], "after": "0s"}))


def run(results, descheduler_binary, runs):
    tools = {"podberth": _start_podberth}
    if descheduler_binary:
        tools["descheduler"] = lambda plane: descheduler.start(plane, descheduler_binary, _LOW_NODE_UTILIZATION)
    for seed in range(1, runs + 1):
        for tool, start in tools.items():
            say(f"{tool}, cluster {seed}")
            results.note("load", str(seed), tool, value=_play(seed, start))
