"""The operator in a large cluster, each figure beside its floor on the same control plane."""

import asyncio
import statistics
import time

import aiohttp

from benchmarks import admission, descheduler, objects, steering
from benchmarks.measuring import cores_used, cpu_seconds, peak_mib, say, settled
from benchmarks.moves import Trial, empty_nodes
from benchmarks.rig import chart_operator, preloaded
from podberth.kube import resources
from podberth.operator.runtime.cache import WATCHED
from podberth.sandbox import objects as build
from tests.harness.chart import NAMESPACE

STEPS = ("floors", "start", "evict", "surge", "idle", "steer", "admit", "baseline", "descheduler", "wait")
_TRIALS = 7
_STARTS = 2  # One alone says little: a garbage collection in the API server adds half again to a list of all pods.
_WAITING_NODES = 17  # Of 30 pods each.
_IDLE_SECONDS = 45  # Long enough for every watch to be renewed.
_WAITING_SECONDS = 90  # Long enough for every move to be looked at again.
_REQUIRED_RULES = ["NodeSelector", "NodeAffinity", "PodAffinity", "PodAntiAffinity", "Policy"]
_ALL_RULES = [
    *_REQUIRED_RULES,
    "Taints",
    "Cordon",
    "Drain",
    "Pools",
    "TopologySpread",
    "Preferences",
    "Duplicates",
    "Load",
]
_NO_CAP = "--max-evictions-per-minute=1000000"


class Steps:
    """Each public method is a step. It can run alone, and leaves the cluster balanced and whole."""

    def __init__(self, rig, note, baseline_python, descheduler_binary):
        self._rig, self._note = rig, note
        self._baseline_python, self._descheduler_binary = baseline_python, descheduler_binary
        self._operator = chart_operator(rig.plane, _NO_CAP)

    async def floors(self):
        self._stop(self._operator)
        self._note("download", statistics.median([await self._download() for _ in range(_STARTS)]))
        self._note("evict_floor", await empty_nodes(self._rig, _TRIALS, by_hand=True))
        self._note("surge_floor", await empty_nodes(self._rig, _TRIALS, by_hand=True, surge=True))

    async def start(self):
        self._enforce(rules=_ALL_RULES, method="Evict")
        self._note("start", await self._starts(self._operator))

    async def evict(self):
        await self._run_operator("Evict")
        self._note("evict", await empty_nodes(self._rig, _TRIALS, tool_pid=self._operator.pid))
        self._note("memory_evicting", peak_mib(self._operator.pid))

    async def surge(self):
        await self._run_operator("Auto")
        self._note("surge", await empty_nodes(self._rig, _TRIALS, surge=True, tool_pid=self._operator.pid))

    async def idle(self):
        """With both balance rules on for every workload. Then the CPU time that one pod event costs."""
        await self._run_operator("Auto")
        self._note("idle", await cores_used(self._operator.pid, _IDLE_SECONDS))
        before, seconds = cpu_seconds(self._operator.pid), 10
        await admission.pod_events(self._rig, seconds)
        await settled(self._operator.pid)
        self._note("pod_event", (cpu_seconds(self._operator.pid) - before) / seconds / admission.EVENTS_PER_SECOND)

    async def wait(self):
        """With surges whose replacements never come, since the benchmark plays no ReplicaSet for them."""
        await self._run_operator("Auto")
        nodes = self._rig.full_nodes(_WAITING_NODES)
        for node in nodes:
            await self._rig.set_pool(node, None)
        await asyncio.sleep(_IDLE_SECONDS)
        await settled(self._operator.pid)  # After a change to nodes, every workload's balance is scored again.
        reads, open_moves = await self._reads(), self._operator.metric("podberth_moves_open")
        cores = await cores_used(self._operator.pid, _WAITING_SECONDS)
        waiting = self._operator.metric("podberth_violations")
        rate = (await self._reads() - reads) / _WAITING_SECONDS
        self._note("waiting", {"moves": open_moves, "pods": waiting, "cores": cores, "reads": rate})
        for node in nodes:
            await self._rig.set_pool(node, "general")
        await settled(self._operator.pid)

    async def steer(self):
        await self._run_operator("Auto")
        self._note("steering", await steering.measure(self._rig, self._operator, 15))

    async def admit(self):
        await self._run_operator("Auto")
        self._note("admission", await admission.measure(self._rig, self._operator))
        self._note("memory", peak_mib(self._operator.pid))

    async def baseline(self):
        """Another version of podberth, with the fields and flags that it has had since 0.2.0."""
        if self._baseline_python:
            self._stop(self._operator)
            self._enforce(method="Evict")
            other = chart_operator(self._rig.plane, python=self._baseline_python)
            other.args = [f"--namespace={NAMESPACE}", _NO_CAP]  # It may not know this chart's other flags.
            figures = {"start": await self._starts(other), "evict": await empty_nodes(self._rig, _TRIALS)}
            self._note("baseline", figures | {"memory_evicting": peak_mib(other.pid)})
            self._stop(other)

    async def descheduler(self):
        if self._descheduler_binary:
            self._stop(self._operator)
            started = []

            def start():
                started.append(descheduler.start(self._rig.plane, self._descheduler_binary, descheduler.LEANEST))

            figures = {"start": (await Trial(self._rig).run(start))[0], "evict": await empty_nodes(self._rig, 1)}
            pid = started[0].popen.pid
            self._note("descheduler", figures | {"idle": await cores_used(pid, 10), "memory": peak_mib(pid)})
            started[0].kill()

    async def _reads(self):
        """By the API server's own count, of all its clients."""
        lines = self._rig.plane.cluster.request("GET", "/metrics").splitlines()
        counts = (line for line in lines if line.startswith("apiserver_request_total{"))
        return sum(float(line.split()[-1]) for line in counts if 'verb="GET"' in line or 'verb="LIST"' in line)

    def _enforce(self, **fields):
        """One policy for every workload."""
        match = {"podSelector": {"matchExpressions": [{"key": objects.PART_OF, "operator": "Exists"}]}}
        policy = build.cluster_policy("keep", match=match, enforce={"after": "0s", **fields})
        return self._rig.plane.cluster.apply(policy)

    async def _run_operator(self, method):
        self._enforce(rules=_ALL_RULES, method=method)
        if not self._operator.running:
            self._operator.start(wait=False).wait_ready(300)
        await settled(self._operator.pid)

    async def _starts(self, operator):
        """A node is in breach before the process starts. The operator is left running."""
        seconds = []
        for _ in range(_STARTS):
            self._stop(operator)
            seconds.append((await Trial(self._rig).run(lambda: operator.start(wait=False)))[0])
        await settled(operator.pid)
        return statistics.median(seconds)

    def _stop(self, operator):
        if operator.running:
            operator.stop()
            self._rig.plane.cluster.delete(resources.WEBHOOK_CONFIGURATIONS.kind, "podberth")

    async def _download(self):
        """Fetch the list of every kind that the operator watches, all at once as it does, and discard them."""

        async def discard(path):
            params = {"resourceVersion": "0"}
            async with self._rig.client.open("GET", path, aiohttp.ClientTimeout(), params=params) as response:
                async for _ in response.content.iter_any():
                    pass

        started = time.perf_counter()
        await asyncio.gather(*(discard(resource.path()) for resource in WATCHED))
        return time.perf_counter() - started


async def run(results, nodes, shape, steps, baseline_python, descheduler_binary):
    def note(name, value):
        results.note("scale", shape, str(nodes), name, value=value)

    failures = []
    say(f"{nodes} nodes, {shape}: loading")
    async with preloaded(nodes, objects.SHAPES[shape]) as rig:
        measurements = Steps(rig, note, baseline_python, descheduler_binary)
        for step in steps:
            say(step)
            try:
                await getattr(measurements, step)()
            except Exception as error:  # Loading the cluster takes minutes, so the other steps still get their turn.
                say(f"{step} failed: {error!r}")
                failures.append(error)
    if failures:
        raise ExceptionGroup("some steps failed", failures)
