"""From an app pod's binding to its daemon's node label, with 20 steered DaemonSets."""

import asyncio
import time

from benchmarks import objects
from benchmarks.measuring import settled, summary
from podberth.decisions.steer.opt_in import steer_key
from podberth.kube import resources
from podberth.sandbox import objects as build

DAEMON_SETS = 20
_NAMESPACE = objects.namespace_of(0)


async def measure(rig, operator, trials):
    """Each DaemonSet follows an app of its own, which is on 30 nodes already. The floor's trials come in between."""
    daemon_sets = []
    for number in range(DAEMON_SETS):
        selector = {"matchLabels": {"app": f"service-{number:05}"}}
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": selector, "namespaceSelector": {}}
        affinity = {"podAffinity": {objects.REQUIRED: [term]}}
        daemon_set = build.daemon_set(f"agent-{number}", namespace="default", affinity=affinity)
        daemon_set["metadata"]["annotations"] = {"podberth.dev/steer": "true"}
        daemon_sets.append(rig.plane.cluster.create(daemon_set))
    await settled(operator.pid)
    floor, steered = [], []
    for trial in range(trials):
        node, number = objects.node_name(100 + trial), trial % DAEMON_SETS
        floor.append(await _bind(rig, "unwatched", node, "bench.example/floor", by_hand=True))
        key = steer_key("default", f"agent-{number}")
        steered.append(await _bind(rig, f"service-{number:05}", node, key, by_hand=False))
    for daemon_set in daemon_sets:
        rig.plane.cluster.delete(daemon_set)
    await asyncio.sleep(2)
    await settled(operator.pid)
    return {"floor": summary(floor)["median"], "podberth": summary(steered)["median"]}


async def _bind(rig, app, node, key, *, by_hand):
    name = (await rig.client.create(resources.PODS, _NAMESPACE, objects.new_pod({"app": app})))["metadata"]["name"]
    binding = {"metadata": {"name": name}, "target": {"kind": "Node", "name": node}}
    async with rig.watching(
        resources.NODES, f"metadata.name={node}", lambda seen: key in seen["metadata"]["labels"]
    ) as labelled:
        started = time.perf_counter()
        await rig.client.request("POST", resources.PODS.path(_NAMESPACE, name, "binding"), body=binding)
        if by_hand:
            await rig.client.patch(resources.NODES, "", node, {"metadata": {"labels": {key: "true"}}})
        _, seen_at = await labelled()
    await rig.client.request("DELETE", resources.PODS.path(_NAMESPACE, name), params={"gracePeriodSeconds": "0"})
    return seen_at - started
