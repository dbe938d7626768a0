"""From the removal of a node's label until its 30 pods are evicted. The same steps time a bare client and each tool.

The benchmark plays the ReplicaSets, the scheduler and the kubelets, and its replacements are Ready at once.
"""

import asyncio
import os
import statistics
import time

from benchmarks import objects
from benchmarks.measuring import cpu_seconds
from podberth.kube import resources
from podberth.kube.client import STRATEGIC_PATCH
from podberth.sandbox import pod_status
from podberth.sandbox.cluster import is_terminating, name_of

_REST_SECONDS = 1.5  # Between trials, for the last Events and records to be written.


class Trial:
    """One node is emptied. `by_hand` makes the benchmark's own client do the tool's part too."""

    def __init__(self, rig, *, surge=False, by_hand=False, tool_pid=None):
        self._rig, self._client, self._surge, self._by_hand = rig, rig.client, surge, by_hand
        self._node, self._destination = rig.next_move()
        self._on_node = f"spec.nodeName={self._node}"
        self._pids = {name: process.popen.pid for name, process in rig.plane.components.items()}
        self._pids |= {"benchmark": os.getpid()} | ({"tool": tool_pid} if tool_pid else {})
        self.cpu = {}
        """By process, the CPU seconds until the last eviction."""

    async def run(self, start_tool=None):
        """The seconds to the first eviction and to the last: from the label's removal, or from the tool's start."""
        await self._read_pods()
        async with (
            self._rig.watching(resources.PODS, self._on_node, is_terminating) as evicted,
            self._rig.watching(resources.PODS, self._on_node, _is_handed_over) as handed_over,
            asyncio.TaskGroup() as group,
        ):
            spent = {name: cpu_seconds(pid) for name, pid in self._pids.items()}
            started = time.perf_counter()
            await self._rig.set_pool(self._node, None)
            if start_tool:
                started = time.perf_counter()
                start_tool()
            for pod in self._pods:
                if self._surge:
                    group.create_task(self._answer_hand_over(handed_over))
                if self._by_hand:
                    group.create_task(self._hand_over(pod) if self._surge else self._evict(pod))
            times = [(await evicted())[1] - started for _ in self._pods]
            self.cpu = {name: cpu_seconds(pid) - spent[name] for name, pid in self._pids.items()}
        await self._restore()
        return times[0], times[-1]

    async def _read_pods(self):
        params = {"fieldSelector": self._on_node, "resourceVersion": "0"}
        self._pods = await self._client.list(resources.PODS, params=params)
        self._replica_sets = {}
        for pod in self._pods:
            namespace, owner = pod["metadata"]["namespace"], pod["metadata"]["ownerReferences"][0]["name"]
            self._replica_sets[name_of(pod)] = await self._client.get(resources.REPLICA_SETS, namespace, owner)

    async def _hand_over(self, pod):
        to_deployment = self._replica_sets[name_of(pod)]["metadata"]["ownerReferences"]
        await self._client.patch(resources.PODS, *_key(pod), {"metadata": {"ownerReferences": to_deployment}})

    async def _answer_hand_over(self, handed_over):
        pod, _ = await handed_over()
        await self._replace(pod)
        if self._by_hand:
            await self._evict(pod)

    async def _evict(self, pod):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
        await self._client.request("POST", resources.PODS.path(*_key(pod), "eviction"), body=eviction)

    async def _replace(self, pod):
        submitted = objects.pod_of(self._replica_sets[name_of(pod)])
        key = _key(await self._client.create(resources.PODS, pod["metadata"]["namespace"], submitted))
        binding = {"metadata": {"name": key[1]}, "target": {"kind": "Node", "name": self._destination}}
        await self._client.request("POST", resources.PODS.path(*key, "binding"), body=binding)
        ready = {"status": pod_status.running(submitted["spec"]["containers"], ready=True)}
        path = resources.PODS.path(*key, "status")
        await self._client.request("PATCH", path, body=ready, content_type=STRATEGIC_PATCH)

    async def _restore(self):
        for pod in self._pods:
            await self._client.request("DELETE", resources.PODS.path(*_key(pod)), params={"gracePeriodSeconds": "0"})
            if not self._surge:
                await self._replace(pod)
        await self._rig.set_pool(self._node, "general")
        await asyncio.sleep(_REST_SECONDS)


def _key(pod):
    return pod["metadata"]["namespace"], name_of(pod)


def _is_handed_over(pod):
    return pod["metadata"]["ownerReferences"][0]["kind"] == "Deployment"


async def empty_nodes(rig, trials, **how):
    """The medians of the seconds to the first eviction and to the last, and of each process's CPU time."""
    times, costs = [], []
    for _ in range(trials):
        trial = Trial(rig, **how)
        times.append(await trial.run())
        costs.append(trial.cpu)
    first, last = zip(*times, strict=True)
    cpu = {name: statistics.median(cost[name] for cost in costs) for name in costs[0]}
    return {"first": statistics.median(first), "last": statistics.median(last), "lasts": last, "cpu": cpu}
