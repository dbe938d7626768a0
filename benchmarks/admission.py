"""What creating a pod costs with 200 policies: when quiet, during a relist, and under a stream of pod events."""

import asyncio
import itertools
import signal
import time

import msgspec

from benchmarks import idle_webhook, objects
from benchmarks.measuring import settled, summary, until
from podberth.kube import resources
from podberth.sandbox import objects as build

POLICIES = 200
EVENTS_PER_SECOND = 200
_EVENTS_PER_WRITE = 4
_SAMPLES = 300
_NAMESPACE = objects.namespace_of(0)
_MATCHED = {"app": "job", "team": "team-7", objects.PART_OF: _NAMESPACE}
_WAYS = {"no_webhook": "kube-system", "idle_webhook": idle_webhook.NAMESPACE, "podberth": _NAMESPACE}
_PLACE = {"nodeSelector": {"pool": "backup"}, "tolerations": [{"key": "backups", "operator": "Exists"}]}


async def measure(rig, operator):
    policies = [rig.plane.cluster.create(policy) for policy in _policies(rig.nodes)]
    rig.plane.cluster.apply_policy(_policies(rig.nodes)[-1])
    await settled(operator.pid)
    async with idle_webhook.registered(rig):
        probe = objects.new_pod(_MATCHED)
        probe["metadata"]["namespace"] = idle_webhook.NAMESPACE
        await until(lambda: "nodeSelector" in rig.plane.cluster.create(probe, dry_run=True)["spec"])
        await _creations(rig, samples=50)  # Warms the three servers up.

        spent = operator.metric("podberth_admission_duration_seconds_sum")
        calls = operator.metric("podberth_admission_requests_total")
        figures = {"quiet": await _creations(rig, samples=_SAMPLES)}
        # More than one would mean that the other ways pass through podberth too, and are no floor.
        figures["calls_per_pod"] = (operator.metric("podberth_admission_requests_total") - calls) / _SAMPLES
        figures["handler"] = (operator.metric("podberth_admission_duration_seconds_sum") - spent) / _SAMPLES

        calls = operator.metric("podberth_admission_requests_total")
        await _creations(rig, samples=20, labels={"app": "other", "team": "other"})
        figures["unmatched_calls"] = operator.metric("podberth_admission_requests_total") - calls

        figures["eviction"] = await _evictions(rig)

        for name, disturbance in (("events", lambda: pod_events(rig, 15)), ("relist", lambda: _relist(operator))):
            task = asyncio.create_task(disturbance())
            figures[name] = await _creations(rig, during=task) | {"disturbance": task.result()}
    for policy in policies:
        rig.plane.cluster.delete(policy)
    await settled(operator.pid)
    return figures


async def _creations(rig, *, samples=0, during=None, labels=_MATCHED):
    """Create pods one after another. The machine's speed drifts, so the three ways of admitting them take turns."""
    times, missed, pod = {way: [] for way in _WAYS}, 0, objects.new_pod(labels)
    while len(times["podberth"]) < samples or (during and not during.done()):
        for way, namespace in _WAYS.items():
            await asyncio.sleep(0.005)
            started = time.perf_counter()
            reply = await rig.client.request("POST", resources.PODS.path(namespace), body=pod)
            times[way].append(time.perf_counter() - started)
        missed += "nodeSelector" not in msgspec.json.decode(reply.body)["spec"]
    return {way: summary(each) for way, each in times.items()} | {"missed": missed}


async def _evictions(rig):
    """Of the pods that were just created. The rule Drain covers them, and lets them pass since they do not run."""
    selector = {"labelSelector": "team=team-7"}
    pods = [await rig.client.list(resources.PODS, namespace=each, params=selector) for each in _WAYS.values()]
    times = {way: [] for way in _WAYS}
    for in_turn in zip(*pods, strict=False):
        for way, pod in zip(_WAYS, in_turn, strict=True):
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
            await asyncio.sleep(0.005)
            started = time.perf_counter()
            path = resources.PODS.path(_WAYS[way], pod["metadata"]["name"], "eviction")
            await rig.client.request("POST", path, body=eviction)
            times[way].append(time.perf_counter() - started)
    return {way: summary(each) for way, each in times.items()}


async def _relist(operator):
    """Returns the seconds that it took."""

    def live():
        return operator.metric("podberth_watch_live", resource="pods")

    started = time.perf_counter()
    operator.signal(signal.SIGUSR1)
    await asyncio.sleep(0.2)
    while not await asyncio.to_thread(live):
        await asyncio.sleep(0.5)
    return time.perf_counter() - started


async def pod_events(rig, seconds):
    """Relabel pods at a steady rate. Returns the rate that was reached.

    Through etcd: as API requests, 200 writes a second take more than the two cores have.
    """
    workloads = range(20, 24)  # No other step moves or follows pods of these.
    bodies = (body for workload in workloads for body in objects.workload_objects(workload, rig.nodes, rig.shape))
    pods = itertools.cycle([objects.etcd_item(body) for body in bodies if body["kind"] == "Pod"])
    total, started = seconds * EVENTS_PER_SECOND, time.perf_counter()
    for tick in range(0, total, _EVENTS_PER_WRITE):
        await asyncio.sleep(started + tick / EVENTS_PER_SECOND - time.perf_counter())
        labels = b'"labels":{"bench.example/tick":"%d",' % tick
        batch = itertools.islice(pods, _EVENTS_PER_WRITE)
        await asyncio.to_thread(rig.plane.etcd.put, [(key, pod.replace(b'"labels":{', labels)) for key, pod in batch])
    return total / (time.perf_counter() - started)


def _policies(nodes):
    """Half for the cluster, by team; half spread over the namespaces, by app."""
    policies = []
    for number in range(POLICIES // 2):
        by_team, by_app = ({"podSelector": {"matchLabels": {key: f"{key}-{number}"}}} for key in ("team", "app"))
        namespace = objects.namespace_of(number * objects.WORKLOADS_PER_NAMESPACE % nodes)
        policies.append(build.cluster_policy(f"team-{number}", match=by_team, place=_PLACE))
        policies.append(build.policy(f"app-{number}", namespace=namespace, match=by_app, place=_PLACE))
    return policies
