"""What creating a pod costs with 200 policies: when quiet, during a relist, and under a stream of pod events."""

import asyncio
import itertools
import signal
import time

import msgspec

from benchmarks import eviction, idle_webhook, objects
from benchmarks.rig import settled, summary, until
from podberth.kube import resources
from podberth.sandbox import objects as build

POLICIES = 200
EVENTS_PER_SECOND = 200
_EVENTS_PER_WRITE = 4
_SAMPLES = 300
_NAMESPACE = objects.namespace_of(0)
_MATCHED = {"app": "job", "team": "team-7"}
_PLACE = {"nodeSelector": {"pool": "backup"}, "tolerations": [{"key": "backups", "operator": "Exists"}]}


async def creations(rig, labels=_MATCHED, *, changed, go_on=None):
    """Create pods one after another. Also counts those that came back other than `changed` says.

    The machine's speed drifts, so every other pod is a control, in a namespace that no webhook selects.
    """
    samples, controls, wrong, pod = [], [], 0, objects.new_pod(labels)
    while go_on() if go_on else len(samples) < _SAMPLES:
        for namespace, times in ((idle_webhook.CONTROL_NAMESPACE, controls), (_NAMESPACE, samples)):
            await asyncio.sleep(0.005)
            started = time.perf_counter()
            reply = await rig.client.request("POST", resources.PODS.path(namespace), body=pod)
            times.append(time.perf_counter() - started)
        wrong += ("nodeSelector" in msgspec.json.decode(reply.body)["spec"]) != changed
    return summary(samples) | {"wrong": wrong, "control": summary(controls)}


async def without_podberth(rig):
    """With no webhook, quiet and while the pod list downloads; then with the simplest ways to make the change."""
    figures = {"no_webhook": await creations(rig, changed=False)}
    downloading = asyncio.create_task(eviction.download(rig))
    figures["no_webhook_download"] = await creations(rig, changed=False, go_on=lambda: not downloading.done())
    async with idle_webhook.registered(rig):
        await _until_changed(rig, True)
        figures["idle_webhook"] = await creations(rig, changed=True)
    await _until_changed(rig, False)
    installed = [rig.plane.cluster.create(obj) for obj in _admission_policy()]
    await _until_changed(rig, True)
    figures["admission_policy"] = await creations(rig, changed=True)
    for obj in installed:
        rig.plane.cluster.delete(obj)
    return figures


async def _until_changed(rig, changed):
    probe = objects.new_pod(_MATCHED)
    probe["metadata"]["namespace"] = _NAMESPACE
    await until(lambda: ("nodeSelector" in rig.plane.cluster.create(probe, dry_run=True)["spec"]) == changed)


async def with_podberth(rig, operator):
    policies = [rig.plane.cluster.create(policy) for policy in _policies(rig.nodes)]
    rig.plane.cluster.apply_policy(_policies(rig.nodes)[-1])
    await settled(operator.pid)
    await creations(rig, changed=True)  # Warms both servers up.
    spent = operator.metric("podberth_admission_duration_seconds_sum")
    figures = {"matched": await creations(rig, changed=True)}
    figures["handler"] = (operator.metric("podberth_admission_duration_seconds_sum") - spent) / _SAMPLES

    calls = operator.metric("podberth_admission_requests_total")
    figures["unmatched"] = await creations(rig, {"app": "other", "team": "other"}, changed=False)
    figures["unmatched"]["calls"] = operator.metric("podberth_admission_requests_total") - calls

    churning = asyncio.create_task(_pod_events(rig, seconds=15))
    figures["events"] = await creations(rig, changed=True, go_on=lambda: not churning.done())
    figures["events"]["per_second"] = churning.result()

    relisting = asyncio.create_task(relist(operator))
    figures["relist"] = await creations(rig, changed=True, go_on=lambda: not relisting.done())
    figures["relist"]["seconds"] = relisting.result()
    for policy in policies:
        rig.plane.cluster.delete(policy)
    await settled(operator.pid)
    return figures


async def relist(operator):
    def live():
        return operator.metric("podberth_watch_live", resource="pods")

    started = time.perf_counter()
    operator.signal(signal.SIGUSR1)
    await asyncio.sleep(0.2)
    while not await asyncio.to_thread(live):
        await asyncio.sleep(0.5)
    return time.perf_counter() - started


async def _pod_events(rig, seconds):
    """Relabel pods at a steady rate. Returns the rate that was reached.

    Through etcd: as API requests, 200 writes a second take more than the two cores have.
    """
    workloads = range(rig.nodes - 19, rig.nodes - 15)  # No other step evicts pods of these.
    items = (item for workload in workloads for item in objects.workload_items(workload, rig.nodes, objects.Shape()))
    pods = itertools.cycle([(key, value) for key, value in items if key.startswith("/registry/pods/")])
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


def _admission_policy():
    patch = (
        '[JSONPatch{op: "add", path: "/spec/nodeSelector", value: {"pool": "backup"}},'
        ' JSONPatch{op: "add", path: "/spec/tolerations/-", value: {"key": "backups", "operator": "Exists"}}]'
    )
    spec = {
        "matchConstraints": {
            "resourceRules": [idle_webhook.POD_CREATION],
            "namespaceSelector": idle_webhook.NOT_THE_CONTROL,
        },
        "reinvocationPolicy": "Never",
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}],
    }
    common = {"apiVersion": "admissionregistration.k8s.io/v1beta1", "metadata": {"name": "pool"}}
    return [
        common | {"kind": "MutatingAdmissionPolicy", "spec": spec},
        common | {"kind": "MutatingAdmissionPolicyBinding", "spec": {"policyName": "pool"}},
    ]
