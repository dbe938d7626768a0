"""From a label's removal to an eviction, and what a process costs meanwhile. The same steps serve every evictor."""

import asyncio
import statistics
import time

import aiohttp
import yaml

from benchmarks import objects
from benchmarks.rig import cores_used, cpu_seconds, peak_mib, settled, summary, until
from podberth.kube import resources
from podberth.sandbox.processes import free_port

STARTS = 3  # One alone says little: a garbage collection in the API server adds half again to a list of all pods.


async def download(rig):
    """Fetch the pod list and discard it. Returns the seconds and the bytes."""
    started, size = time.perf_counter(), 0
    params = {"resourceVersion": "0"}
    async with rig.client.open("GET", resources.PODS.path(), aiohttp.ClientTimeout(), params=params) as response:
        async for chunk in response.content.iter_any():
            size += len(chunk)
    return time.perf_counter() - started, size


def _evictions_from(rig, node):
    return rig.watching(resources.PODS, f"spec.nodeName={node}", lambda pod: "deletionTimestamp" in pod["metadata"])


async def floor(rig, trials):
    """A client removes the label and evicts, itself."""
    samples, node = [], objects.node_name(rig.nodes - 1)
    pods = await rig.client.list(
        resources.PODS, params={"fieldSelector": f"spec.nodeName={node}", "resourceVersion": "0"}
    )
    async with _evictions_from(rig, node) as evicted:
        for pod in pods[:trials]:
            namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
            await asyncio.sleep(0.3)
            started = time.perf_counter()
            await rig.set_pool(node, None)
            await rig.client.request("POST", resources.PODS.path(namespace, name, "eviction"), body=eviction)
            samples.append(await evicted() - started)
            await rig.set_pool(node, "general")
    await _clear(rig, node)
    return summary(samples)


async def _clear(rig, node):
    """Do the kubelet's part, and give the node its label back."""
    await rig.set_pool(node, "general")
    for pod in await rig.client.list(
        resources.PODS, params={"fieldSelector": f"spec.nodeName={node}", "resourceVersion": "0"}
    ):
        if "deletionTimestamp" in pod["metadata"]:
            path = resources.PODS.path(pod["metadata"]["namespace"], pod["metadata"]["name"])
            await rig.client.request("DELETE", path, params={"gracePeriodSeconds": "0"})


async def _first_and_last(evicted, started):
    times = [await evicted() - started for _ in range(objects.PODS_PER_NODE)]
    return times[0], times[-1]


async def start_to_first_eviction(rig, start):
    node = rig.fresh_node()
    await rig.set_pool(node, None)
    async with _evictions_from(rig, node) as evicted:
        started = time.perf_counter()
        start()
        seconds, _ = await _first_and_last(evicted, started)
    await _clear(rig, node)
    return seconds


async def reaction(rig, trials):
    """All 30 pods of a node come into breach at once. The time to the first eviction and to the last."""
    samples = []
    for _ in range(trials):
        node = rig.fresh_node()
        async with _evictions_from(rig, node) as evicted:
            started = time.perf_counter()
            await rig.set_pool(node, None)
            samples.append(await _first_and_last(evicted, started))
        await _clear(rig, node)
        await asyncio.sleep(2)  # For its Events to be written.
    first, last = zip(*samples, strict=True)
    return {"first": summary(first), "last": summary(last)}


async def mass_relabel(rig, operator):
    """Every tenth node loses its label at once. Each workload may then move one pod, and the rest are paced."""
    nodes = [objects.node_name(number) for number in range(5, rig.nodes, 10)]
    evicted, cpu, started = operator.metric("podberth_evictions_total"), cpu_seconds(operator.pid), time.perf_counter()
    for batch in range(0, len(nodes), 25):
        await asyncio.gather(*(rig.set_pool(node, None) for node in nodes[batch : batch + 25]))
    await until(lambda: operator.metric("podberth_evictions_total") - evicted >= rig.nodes, 0.5)
    return {"nodes": len(nodes), "seconds": time.perf_counter() - started, "cpu": cpu_seconds(operator.pid) - cpu}


async def podberth(rig, operator, trials):
    starts = []
    for _ in range(STARTS):
        if operator.running:
            operator.stop()
        starts.append(await start_to_first_eviction(rig, lambda: operator.start(wait=False)))
    await settled(operator.pid)
    return {"start": statistics.median(starts), "starts": starts, "reaction": await reaction(rig, trials)}


async def descheduler(rig, binary, trials):
    plugin = "RemovePodsViolatingNodeAffinity"
    profile = {
        "name": "affinity",
        "pluginConfig": [{"name": plugin, "args": {"nodeAffinityType": [objects.REQUIRED]}}],
        "plugins": {"deschedule": {"enabled": [plugin]}},
    }
    policy = rig.plane.folder / "descheduler.yaml"
    policy.write_text(
        yaml.safe_dump({"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy", "profiles": [profile]})
    )
    command = [
        binary,
        f"--client-connection-kubeconfig={rig.plane.kubeconfig}",
        f"--policy-config-file={policy}",
        "--descheduling-interval=1s",
        # Its default of 5 requests a second would dominate the time to the last eviction.
        "--client-connection-qps=1000",
        "--client-connection-burst=1000",
        "--bind-address=127.0.0.1",
        f"--secure-port={free_port()}",
        f"--cert-dir={rig.plane.folder / 'descheduler'}",
    ]
    running, starts = [], []

    def start():
        running.append(rig.plane.processes.start("descheduler", command))

    try:
        for _ in range(STARTS):
            if running:
                running.pop().kill()
            starts.append(await start_to_first_eviction(rig, start))
        figures = {"start": statistics.median(starts), "starts": starts, "reaction": await reaction(rig, trials)}
        pid = running[0].popen.pid
        return figures | {"idle": await cores_used(pid, 10), "memory": peak_mib(pid)}
    finally:
        for process in running:
            process.kill()
