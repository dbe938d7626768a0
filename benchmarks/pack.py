"""How many nodes `plan --pack` frees when its commands are run, beside the descheduler's HighNodeUtilization.

Every run starts from the same placement. The descheduler's pods get the MostAllocated scheduler profile that it needs,
and podberth's the stock one.
"""

import json
import shlex

import yaml

from benchmarks import descheduler
from benchmarks.measuring import PATIENCE_SECONDS, say
from benchmarks.rig import chart_operator
from podberth.sandbox import objects as build
from podberth.sandbox.cluster import is_ready, is_terminating, name_of, node_of
from tests.cli.pack.plain_clusters import LARGE_CPUS, NODE_TYPES, plain_cluster, quantities
from tests.harness import eventually
from tests.harness.cluster import HarnessCluster
from tests.harness.control_plane import ControlPlane

SHAPES = {
    "15 equal, 32% requested": plain_cluster(1, 15, types=NODE_TYPES[2:3], load=0.32),
    "20 mixed, 50%": plain_cluster(5, 20, types=NODE_TYPES[:3], load=0.5),
    "20, large pods, 55%": plain_cluster(2, 20, cpus=LARGE_CPUS, types=NODE_TYPES[2:3], load=0.55),
}
THRESHOLDS = (30, 45, 60, 75, 90)
_FRUITLESS_CYCLES = 4  # It never stops by itself where evicted pods land back.
_STOCK, _MOST_ALLOCATED = "default-scheduler", "most-allocated"


def _start_scheduler(plane):
    strategy = {"type": "MostAllocated", "resources": [{"name": "cpu", "weight": 1}, {"name": "memory", "weight": 1}]}
    packing = {
        "schedulerName": _MOST_ALLOCATED,
        "pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": strategy}}],
        # Both would outweigh MostAllocated, and send evicted pods back to the empty nodes.
        "plugins": {
            "score": {"disabled": [{"name": "PodTopologySpread"}, {"name": "NodeResourcesBalancedAllocation"}]}
        },
    }
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(plane.kubeconfig), "qps": 1000, "burst": 2000},
        "leaderElection": {"leaderElect": False},
        "profiles": [{"schedulerName": _STOCK}, packing],
    }
    path = plane.folder / "scheduler.yaml"
    path.write_text(yaml.safe_dump(config))
    command = [plane.binaries.path("kube-scheduler"), f"--config={path}", "--secure-port=0"]
    return plane.processes.start("kube-scheduler", command)


def _set_up(cluster, shape, scheduler):
    """No scheduler runs yet, so the benchmark binds the pods."""
    for name, size in shape.nodes.items():
        cluster.add_node(name, allocatable=quantities(size))
    for number, (size, hosts) in enumerate(shape.apps):
        cluster.create(build.deployment(f"app{number}", len(hosts), requests=quantities(size), schedulerName=scheduler))
    for number, (_, hosts) in enumerate(shape.apps):
        eventually(lambda number=number: len(cluster.pods(f"app{number}")), equals=len(hosts))
        for pod, host in zip(cluster.pods(f"app{number}"), hosts, strict=True):
            binding = {"metadata": {"name": name_of(pod)}, "target": {"kind": "Node", "name": host}}
            cluster.request("POST", cluster.path("Pod", name_of(pod), subresource="binding"), binding)


def _at_rest(cluster, shape):
    """The uid and the node of each pod, once none is starting or stopping."""

    def look():
        pods = cluster.list("Pod")
        assert len(pods) == sum(len(hosts) for _, hosts in shape.apps)
        assert all(is_ready(pod) and not is_terminating(pod) for pod in pods)
        return {pod["metadata"]["uid"]: node_of(pod) for pod in pods}

    return eventually(look, seconds=PATIENCE_SECONDS)


def _freed(shape, pods):
    return len(shape.nodes.keys() - pods.values())


def _pack(cluster, shape):
    operator = chart_operator(cluster.plane, "--max-evictions-per-minute=1000").start()
    pack = json.loads(cluster.podberth("plan", "--pack", "-o", "json").stdout)["pack"]
    for program, *args in map(shlex.split, pack["commands"]):
        done = cluster.kubectl(*args) if program == "kubectl" else cluster.podberth(*args)
        assert done.returncode == 0, done.stdout + done.stderr
    figures = {"freed": _freed(shape, _at_rest(cluster, shape)), "moves": len(cluster.list("PodMove"))}
    operator.stop()
    return figures | {"most": len(shape.nodes) - pack["lowerBound"]}


def _deschedule(cluster, shape, binary, threshold):
    """One cycle at a time. Only the moves up to its best moment count."""
    first = _at_rest(cluster, shape)
    best, seen, fruitless = {"freed": _freed(shape, first), "moves": 0}, set(first), 0
    while fruitless < _FRUITLESS_CYCLES:
        cycle = descheduler.start(cluster.plane, binary, descheduler.high_node_utilization(threshold), "0s")
        assert cycle.popen.wait(PATIENCE_SECONDS) == 0, cycle.log()
        if (pods := _at_rest(cluster, shape)).keys() <= seen:
            break
        seen.update(pods)
        fruitless += 1
        if _freed(shape, pods) > best["freed"]:
            best, fruitless = {"freed": _freed(shape, pods), "moves": len(seen) - len(first)}, 0
    return best


def _play(plane, shape, scheduler_name, tool, *args):
    cluster = HarnessCluster(plane)
    _set_up(cluster, shape, scheduler_name)
    scheduler = _start_scheduler(plane)
    _at_rest(cluster, shape)
    figures = tool(cluster, shape, *args)
    scheduler.kill()
    cluster.sweep()
    return figures


def run(results, descheduler_binary):
    for title, shape in SHAPES.items():
        say(title)
        with ControlPlane(scheduler=False) as plane:
            for threshold in THRESHOLDS if descheduler_binary else ():
                figures = _play(plane, shape, _MOST_ALLOCATED, _deschedule, descheduler_binary, threshold)
                results.note("pack", title, "descheduler", str(threshold), value=figures)
            results.note("pack", title, "podberth", value=_play(plane, shape, _STOCK, _pack))
