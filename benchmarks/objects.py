"""The benchmark's cluster: as many workloads as nodes, each with 30 pods of about 4.5 KB on 30 different nodes."""

import uuid
from dataclasses import dataclass

import msgspec

PODS_PER_NODE = 30
WORKLOADS_PER_NAMESPACE = 100
POOL = "bench.example/pool"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_CREATED = "2026-01-01T00:00:00Z"
_RESOURCES = {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}}


@dataclass(frozen=True)
class Shape:
    anti_affinity: bool = False
    unique_labels: bool = False


SHAPES = {
    "plain": Shape(),
    "anti-affinity": Shape(anti_affinity=True),
    "unique-labels": Shape(unique_labels=True),
    "hard": Shape(anti_affinity=True, unique_labels=True),
}


def node_name(number):
    return f"node-{number:05}"


def namespace_of(workload):
    return f"team-{workload // WORKLOADS_PER_NAMESPACE:03}"


def pod_name(workload, replica):
    return f"service-{workload:05}-7d9f8c6b5d-{replica:05}"


def etcd_items(nodes, shape):
    """Pod `r` of workload `w` is on node `w + r`, so nodes that are 30 apart share no workload."""
    for number in range(nodes):
        yield f"/registry/minions/{node_name(number)}", msgspec.json.encode(_node(number))
    for workload in range(nodes):
        yield from workload_items(workload, nodes, shape)


def workload_items(workload, nodes, shape):
    deployment = _controller("Deployment", f"service-{workload:05}", workload, None)
    replica_set = _controller("ReplicaSet", f"service-{workload:05}-7d9f8c6b5d", workload, deployment)
    pods = (_pod(workload, replica, nodes, replica_set, shape) for replica in range(PODS_PER_NODE))
    for obj in (deployment, replica_set, *pods):
        key = f"/registry/{obj['kind'].lower()}s/{namespace_of(workload)}/{obj['metadata']['name']}"
        yield key, msgspec.json.encode(obj)


def new_pod(labels):
    """What a controller submits."""
    spec = _spec("job", "token", Shape())
    del spec["affinity"]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "new-", "labels": labels}, "spec": spec}


def _metadata(name, **fields):
    return {"name": name, "uid": str(uuid.uuid5(uuid.NAMESPACE_OID, name)), "creationTimestamp": _CREATED, **fields}


def _owned_by(owner):
    identity = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"]}
    return [identity | {"uid": owner["metadata"]["uid"], "controller": True, "blockOwnerDeletion": True}]


def _node(number):
    name = node_name(number)
    labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "node.kubernetes.io/instance-type": "standard-16",
        "topology.kubernetes.io/region": "north",
        "topology.kubernetes.io/zone": f"north-{number % 3}",
        "bench.example/rack": f"rack-{number // 40}",
        POOL: "general",
    }
    room = {"cpu": "16", "memory": "64Gi", "pods": "110", "ephemeral-storage": "200Gi"}
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": _CREATED}
    status = {"capacity": room, "allocatable": room, "conditions": [ready]}
    return {"apiVersion": "v1", "kind": "Node", "metadata": _metadata(name, labels=labels), "status": status}


def _controller(kind, name, workload, owner):
    labels = {"app": f"service-{workload:05}"}
    metadata = _metadata(name, namespace=namespace_of(workload), ownerReferences=owner and _owned_by(owner))
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "service"}]}}
    spec = {"replicas": PODS_PER_NODE, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec}


def _spec(app, token, shape):
    term = {"matchExpressions": [{"key": POOL, "operator": "In", "values": ["general"]}]}
    affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}
    if shape.anti_affinity:
        apart = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": app}}}
        affinity["podAntiAffinity"] = {REQUIRED: [apart]}
    container = {
        "name": "main",
        "image": f"registry.example/{app}:1.4.2",
        "ports": [{"name": "http", "containerPort": 8080, "protocol": "TCP"}],
        "env": [{"name": f"SETTING_{number}", "value": f"{app}-{number}"} for number in range(8)],
        "resources": _RESOURCES,
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}},
        "volumeMounts": [
            {"name": token, "readOnly": True, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
        ],
    }
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    return {
        "containers": [container],
        "volumes": [{"name": token, "projected": {"sources": sources}}],
        "serviceAccountName": "default",
        "affinity": affinity,
        "tolerations": [
            {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
            for key in ("not-ready", "unreachable")
        ],
    }


def _pod(workload, replica, nodes, owner, shape):
    app, name = f"service-{workload:05}", pod_name(workload, replica)
    labels = {"app": app, "pod-template-hash": "7d9f8c6b5d", "app.kubernetes.io/part-of": namespace_of(workload)}
    metadata = _metadata(
        name,
        namespace=namespace_of(workload),
        labels=labels | ({"bench.example/instance": name} if shape.unique_labels else {}),
        annotations={"podberth.dev/enforce": "IfReplaceable", "podberth.dev/enforce-after": "0s"},
        ownerReferences=_owned_by(owner),
    )
    spec = _spec(app, f"kube-api-access-{metadata['uid'][:5]}", shape)
    spec |= {"nodeName": node_name((workload + replica) % nodes), "priority": 0}
    container = {
        "name": "main",
        "ready": True,
        "started": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": _CREATED}},
        "image": spec["containers"][0]["image"],
        "imageID": "sha256:" + metadata["uid"].replace("-", "") * 2,
        "containerID": "containerd://" + metadata["uid"].replace("-", "")[::-1] * 2,
        "resources": _RESOURCES,
        "allocatedResources": _RESOURCES["requests"],
    }
    status = {
        "phase": "Running",
        "startTime": _CREATED,
        "qosClass": "Burstable",
        "conditions": [
            {"type": kind, "status": "True", "lastTransitionTime": _CREATED}
            for kind in ("Initialized", "Ready", "ContainersReady", "PodScheduled")
        ],
        "containerStatuses": [container],
    }
    metadata["managedFields"] = _MANAGED_FIELDS
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status}


def _fields(*names, **nested):
    return {f"f:{name}": {} for name in names} | {f"f:{name}": value for name, value in nested.items()}


def _manager(name, fields, **more):
    entry = {"manager": name, "operation": "Update", "apiVersion": "v1", "time": _CREATED, "fieldsType": "FieldsV1"}
    return entry | {"fieldsV1": fields, **more}


_CONTAINER_FIELDS = _fields("image", "imagePullPolicy", "name", "terminationMessagePath", "terminationMessagePolicy")
_MANAGED_FIELDS = [
    _manager(
        "kube-controller-manager",
        _fields(
            metadata=_fields("generateName", "ownerReferences", labels=_fields("app", "pod-template-hash")),
            spec=_fields(
                "dnsPolicy", "restartPolicy", "schedulerName", containers={'k:{"name":"main"}': _CONTAINER_FIELDS}
            ),
        ),
    ),
    _manager(
        "kubelet",
        _fields(
            status=_fields(
                "containerStatuses",
                "phase",
                "startTime",
                conditions={
                    f'k:{{"type":"{kind}"}}': _fields("lastProbeTime", "lastTransitionTime", "status", "type")
                    for kind in ("Ready", "ContainersReady")
                },
            )
        ),
        subresource="status",
    ),
]
