"""Small clusters that are each extreme in one way. Every count in them grows with the number of pods."""

import uuid

from benchmarks.objects import DEFAULT_STRATEGY
from podberth.sandbox import objects as build

NAMESPACE = "default"
PODS_PER_NODE = 20
_CREATED = "2026-01-01T00:00:00Z"
_SSD = {"disk": "ssd"}


def huge_workload(pods):
    """One Deployment whose replicas all break an enforced zone anti-affinity."""
    apart = build.pod_anti_affinity({"app": "app-0"}, build.ZONE)
    yield from _deployment(0, range(pods), pods, affinity=apart)
    yield _stored(build.policy("policy-0", enforce={"after": "0s"}))


def skewed_workload(pods):
    """One Deployment that should be spread over three zones, and runs in two."""
    spread = {"topologyKey": build.ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    spread["labelSelector"] = {"matchLabels": {"app": "app-0"}}
    slots = [slot - 1 if slot % (pods // PODS_PER_NODE) % 3 == 2 else slot for slot in range(pods)]
    yield from _deployment(0, slots, pods, topologySpreadConstraints=[spread])
    yield _stored(build.policy("policy-0", enforce={"after": "0s", "rules": ["TopologySpread"]}))


def misplaced_workload(pods):
    """One Deployment with a budget, half of whose replicas are on wrong nodes and have room elsewhere."""
    yield from _deployment(0, range(pods), pods, nodeSelector=_SSD)
    yield _budget(0, pods)
    yield _stored(build.policy("policy-0", enforce={"after": "0s"}))


def surging_workload(pods):
    """One Deployment with a budget and a soft spread, whose replacements start first in a drain."""
    spread = {"topologyKey": build.ZONE, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    spread["labelSelector"] = {"matchLabels": {"app": "app-0"}}
    yield from _deployment(0, range(pods), pods, topologySpreadConstraints=[spread])
    yield _budget(0, pods)
    yield _stored(build.policy("policy-0", enforce={"after": "0s", "rules": ["Drain"]}))


def volumes_and_daemons(pods):
    """Every other pod has a volume that is bound to its zone, and a steered DaemonSet follows the rest."""
    nodes = pods // PODS_PER_NODE
    yield from _deployment(0, range(pods // 2), pods)
    for number in range(1, pods // 2):
        name, zone = f"data-{number}", {build.ZONE: f"zone-{number % nodes % 3}"}
        volume = build.volume(name, reachable_from=zone, claimRef={"namespace": NAMESPACE, "name": name})
        yield _stored(volume, namespace=None)
        yield _stored(build.claim(name, volumeName=name)) | {"status": {"phase": "Bound"}}
        yield from _deployment(number, [number], pods, claims=[name])
    steered = {"annotations": {"podberth.dev/steer": "true"}}
    yield _stored(build.daemon_set("agent", metadata=steered, affinity=build.pod_affinity({"app": "app-0"})))
    yield _stored(build.policy("policy-0", enforce={"after": "0s"}))


def small_workloads(pods):
    """Pairs of replicas in one namespace, each pair with an anti-affinity and a disruption budget."""
    for number in range(pods // 2):
        apart = build.pod_anti_affinity({"app": f"app-{number}"})
        yield from _deployment(number, [2 * number, 2 * number + 1], pods, affinity=apart)
        yield _budget(number)
    yield _stored(build.policy("policy-0", enforce={"after": "0s"}))


def many_policies(pods):
    """A policy for every five pods, which wants them on half of the nodes."""
    for number in range(pods // 5):
        yield from _deployment(number, range(5 * number, 5 * number + 5), pods)
        rules = {"place": {"nodeSelector": _SSD}, "enforce": {"after": "0s"}}
        yield _stored(build.policy(f"policy-{number}", {"app": f"app-{number}"}, **rules))


def many_findings(pods):
    """Every workload has a budget, and either a pod on a wrong node or two that fit nowhere."""
    for number in range(pods // 2):
        if number % 2:
            yield from _deployment(number, [None, None], pods, requests={"cpu": f"{20_000 + number}m"})
        else:
            yield from _deployment(number, [number, number + 1], pods, nodeSelector=_SSD)
        yield _budget(number)
    yield _stored(build.policy("policy-0", enforce={"after": "0s"}))


_ONE_WORKLOAD = (huge_workload, skewed_workload, misplaced_workload, surging_workload)
_MANY_WORKLOADS = (volumes_and_daemons, small_workloads, many_policies, many_findings)
SHAPES = {shape.__name__.replace("_", "-"): shape for shape in (*_ONE_WORKLOAD, *_MANY_WORKLOADS)}


def cluster_of(shape, pods):
    nodes = (
        build.node(f"node-{number}", {build.ZONE: f"zone-{number % 3}", "disk": "hdd" if number % 2 else "ssd"})
        for number in range(pods // PODS_PER_NODE)
    )
    return [*(_stored(node, namespace=None) for node in nodes), *SHAPES[shape](pods)]


def _deployment(number, slots, pods, **template):
    """A slot names a node, counting round the cluster. None is a Pending pod."""
    name, template = f"app-{number}", {"requests": {"cpu": "100m"}} | template
    deployment = _stored(build.deployment(name, len(slots), **template))
    deployment["spec"]["strategy"] = DEFAULT_STRATEGY
    ready = sum(slot is not None for slot in slots)
    counts = {"replicas": len(slots), "readyReplicas": ready, "availableReplicas": ready, "observedGeneration": 1}
    yield deployment | {"status": counts | {"updatedReplicas": len(slots)}}

    replica_set = build.deployment(name, len(slots), labels={"pod-template-hash": "5d9c"}, **template)
    replica_set = _stored(replica_set | {"kind": "ReplicaSet", "metadata": {"name": f"{name}-5d9c"}}, deployment)
    yield replica_set | {"status": counts}

    body = replica_set["spec"]["template"]
    for replica, slot in enumerate(slots):
        metadata = body["metadata"] | {"name": f"{name}-5d9c-{replica}"}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": body["spec"]}
        pod["status"] = {"phase": "Pending"}
        if slot is not None:
            pod["spec"] = body["spec"] | {"nodeName": f"node-{slot % (pods // PODS_PER_NODE)}"}
            ready = {"type": "Ready", "status": "True", "lastTransitionTime": _CREATED}
            pod["status"] = {"phase": "Running", "conditions": [ready]}
        yield _stored(pod, replica_set)


def _budget(number, replicas=2):
    status = {"observedGeneration": 1, "disruptionsAllowed": 1, "currentHealthy": replicas}
    status |= {"desiredHealthy": replicas - 1, "expectedPods": replicas}
    return _stored(build.disruption_budget(f"app-{number}", maxUnavailable=1)) | {"status": status}


def _stored(body, owner=None, namespace=NAMESPACE):
    """With the metadata that the API server would have given it."""
    uid = str(uuid.uuid5(uuid.NAMESPACE_OID, body["kind"] + body["metadata"]["name"]))
    metadata = body["metadata"] | {"uid": uid, "generation": 1, "creationTimestamp": _CREATED}
    if namespace:
        metadata["namespace"] = namespace
    if owner:
        metadata["ownerReferences"] = [build.owner_reference(owner)]
    return body | {"metadata": metadata}
