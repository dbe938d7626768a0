"""A large cluster on a real API server, and the ways of changing and watching it."""

import asyncio
import itertools
import math
import time
from contextlib import asynccontextmanager

import aiohttp
import msgspec

from benchmarks import objects
from benchmarks.measuring import PATIENCE_SECONDS
from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.config import find_connection
from tests.harness.chart import install_operator_identity
from tests.harness.control_plane import ControlPlane
from tests.harness.launcher import Operator

# The first nodes are left to the steps that rewrite or follow their pods.
_FIRST_NODE_TO_EMPTY = 60


def chart_operator(plane, *args, **options):
    """With the chart's account, admission policies and arguments. It is not started yet."""
    identity = install_operator_identity(plane.binaries.path("helm"), plane.binaries.path("kubectl"), plane.kubeconfig)
    kubeconfig = plane.write_kubeconfig(service_account=(identity.namespace, identity.service_account))
    return Operator(plane, [*identity.args, *args], kubeconfig=kubeconfig, **options)


class Rig:
    def __init__(self, plane, client, nodes, shape):
        self.plane, self.client, self.nodes, self.shape = plane, client, nodes, shape
        self._empty_node = objects.occupied_nodes(nodes)
        candidates = range(_FIRST_NODE_TO_EMPTY, self._empty_node, objects.ZONES)
        # Long strides, so that an evictor gains nothing by starting at either end of the cluster.
        count = len(candidates)
        stride = next(step for step in itertools.count(count * 2 // 5) if math.gcd(step, count) == 1)
        self._nodes_to_empty = (candidates[turn * stride % count] for turn in itertools.count())

    def next_move(self):
        """A full node, and an empty one in its zone. Once its pods are there, the cluster is as even as before."""
        destination, self._empty_node = self._empty_node, next(self._nodes_to_empty)
        return objects.node_name(self._empty_node), objects.node_name(destination)

    def full_nodes(self, count):
        return [objects.node_name(next(self._nodes_to_empty)) for _ in range(count)]

    async def set_pool(self, node, value):
        await self.client.patch(resources.NODES, "", node, {"metadata": {"labels": {objects.POOL: value}}})

    @asynccontextmanager
    async def watching(self, resource, field, wanted):
        """Yields a coroutine function that gives the next object that is `wanted`, and when it was first seen so."""
        params = {"fieldSelector": field, "resourceVersion": "0"}
        listed = await self.client.json("GET", resource.path(), params=params)
        params |= {"watch": "true", "resourceVersion": listed["metadata"]["resourceVersion"]}
        sightings, seen = asyncio.Queue(), set()

        async def read(response):
            async for line in response.content:
                at, body = time.perf_counter(), msgspec.json.decode(line)["object"]
                if wanted(body) and body["metadata"]["uid"] not in seen:
                    seen.add(body["metadata"]["uid"])
                    sightings.put_nowait((body, at))

        async with self.client.open("GET", resource.path(), aiohttp.ClientTimeout(), params=params) as response:
            reader = asyncio.create_task(read(response))
            await asyncio.sleep(0.3)  # Let the server finish setting up the watch.
            try:
                yield lambda: asyncio.wait_for(sightings.get(), PATIENCE_SECONDS)
            finally:
                reader.cancel()


@asynccontextmanager
async def preloaded(nodes, shape):
    """Without scheduler, controllers or kubelets, which would take the cores and memory that are being measured."""
    with ControlPlane(
        scheduler=False,
        controller_manager=False,
        kubelets=False,
        preload=lambda etcd: etcd.put(map(objects.etcd_item, objects.cluster_of(nodes, shape))),
        start_seconds=2 * PATIENCE_SECONDS,
    ) as plane:
        for workload in range(0, nodes, objects.WORKLOADS_PER_NAMESPACE):
            plane.cluster.add_namespace(objects.namespace_of(workload))
        install_operator_identity(plane.binaries.path("helm"), plane.binaries.path("kubectl"), plane.kubeconfig)
        async with Client(find_connection(plane.kubeconfig)) as client:
            await client.list(resources.PODS, params={"resourceVersion": "0", "fieldSelector": "spec.nodeName=none"})
            yield Rig(plane, client, nodes, shape)
