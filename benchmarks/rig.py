"""A preloaded control plane, and the ways of timing things on it."""

import asyncio
import itertools
import math
import os
import statistics
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import msgspec

from benchmarks import objects
from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.config import find_connection
from podberth.sandbox.control_plane import ControlPlane
from podberth.sandbox.launcher import Operator
from tests.harness.chart import install_operator_identity

PATIENCE_SECONDS = 600
_ADMISSION_POLICIES = (
    "--feature-gates=MutatingAdmissionPolicy=true",
    "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
)


class Rig:
    def __init__(self, plane, client, nodes):
        self.plane, self.client, self.nodes = plane, client, nodes
        identity = install_operator_identity(plane.binaries.helm, plane.binaries.kubectl, plane.kubeconfig)
        self._kubeconfig = plane.write_kubeconfig(service_account=(identity.namespace, identity.service_account))
        self._args = [*identity.args, "--max-evictions-per-minute=1000000"]
        self._next_node = 0

    def operator(self):
        """With the chart's account and arguments, but no limit on evictions. Not started."""
        return Operator(self.plane, self._args, kubeconfig=self._kubeconfig)

    def fresh_node(self):
        """One whose pods are all still there, and which shares no workload with the last few that were used."""
        positions = self.nodes // objects.PODS_PER_NODE
        # Long strides, so that an evictor gains nothing by starting at either end of the cluster.
        stride = next(step for step in itertools.count(positions * 2 // 5) if math.gcd(step, positions) == 1)
        laps, turn = divmod(self._next_node, positions)
        self._next_node += 1
        return objects.node_name(turn * stride % positions * objects.PODS_PER_NODE + laps)

    async def set_pool(self, node, value):
        await self.client.patch(resources.NODES, "", node, {"metadata": {"labels": {objects.POOL: value}}})

    @asynccontextmanager
    async def watching(self, resource, field, wanted):
        """Yields a coroutine function that gives the time at which the next object was seen that is `wanted`."""
        params = {"fieldSelector": field, "resourceVersion": "0"}
        listed = await self.client.json("GET", resource.path(), params=params)
        params |= {"watch": "true", "resourceVersion": listed["metadata"]["resourceVersion"]}
        sightings = asyncio.Queue()

        async def read(response):
            async for line in response.content:
                at = time.perf_counter()
                if wanted(msgspec.json.decode(line)["object"]):
                    sightings.put_nowait(at)

        async with self.client.open("GET", resource.path(), aiohttp.ClientTimeout(), params=params) as response:
            reader = asyncio.create_task(read(response))
            await asyncio.sleep(0.3)  # Let the server finish setting up the watch.
            try:
                yield lambda: asyncio.wait_for(sightings.get(), PATIENCE_SECONDS)
            finally:
                reader.cancel()


@asynccontextmanager
async def preloaded(nodes, shape):
    """Without scheduler, controllers or kubelets: they would take the two cores, and replace the evicted pods."""
    with ControlPlane(
        scheduler=False,
        controller_manager=False,
        kubelets=False,
        api_server_flags=_ADMISSION_POLICIES,
        preload=lambda etcd: etcd.put(objects.etcd_items(nodes, shape)),
        start_seconds=PATIENCE_SECONDS,
    ) as plane:
        for workload in range(0, nodes, objects.WORKLOADS_PER_NAMESPACE):
            plane.cluster.add_namespace(objects.namespace_of(workload))
        async with Client(find_connection(plane.kubeconfig)) as client:
            await client.list(resources.PODS, params={"resourceVersion": "0", "fieldSelector": "spec.nodeName=none"})
            yield Rig(plane, client, nodes)


async def until(condition, pause=0.1):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(pause)


def peak_mib(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def cores_used(pid, seconds):
    before = cpu_seconds(pid)
    await asyncio.sleep(seconds)
    return (cpu_seconds(pid) - before) / seconds


async def settled(pid):
    """Wait for a process to finish what it is doing, for at most a minute."""
    for _ in range(60):
        if await cores_used(pid, 1) < 0.1:
            return


def summary(samples):
    ordered = sorted(samples)
    return {"median": statistics.median(ordered), "p99": ordered[int(len(ordered) * 0.99)], "n": len(ordered)}


def say(message):
    print(f"[{time.strftime('%X')}] {message}", file=sys.stderr, flush=True)
