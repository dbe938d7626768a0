"""The large cluster: as many Deployments as nodes, each with 30 pods of about 4.5 KB on 30 different nodes.

Every workload is spread evenly over three zones and runs on nodes that it prefers, so there is nothing to move.
"""

import uuid
from dataclasses import dataclass

import msgspec

from podberth.sandbox.objects import HOSTNAME, ZONE, node_term, owner_reference

PODS_PER_NODE = 30
WORKLOADS_PER_NAMESPACE = 100
POOL = "bench.example/pool"
PART_OF = "app.kubernetes.io/part-of"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
ZONES = 3
DEFAULT_STRATEGY = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}}
"""The API server fills it in. In a file, no pod surges without it."""
_MACHINE = {"node.kubernetes.io/instance-type": "standard-16"}
_HASH = {"pod-template-hash": "7d9f8c6b5d"}
_CREATED = "2026-01-01T00:00:00Z"
_RESOURCES = {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}}


@dataclass(frozen=True)
class Shape:
    anti_affinity: bool = False
    unique_labels: bool = False


SHAPES = {"plain": Shape(), "hard": Shape(anti_affinity=True, unique_labels=True)}


def node_name(number):
    return f"node-{number:05}"


def namespace_of(workload):
    return f"team-{workload // WORKLOADS_PER_NAMESPACE:03}"


def occupied_nodes(nodes):
    """The nodes from this number on are empty. It is a multiple of three, which keeps every workload balanced."""
    return (nodes - 1) // ZONES * ZONES


def cluster_of(nodes, shape):
    """Pod `r` of workload `w` is on node `w + r`, so nodes that are 30 apart share no workload."""
    yield from map(_node, range(nodes))
    for workload in range(nodes):
        yield from workload_objects(workload, nodes, shape)


def workload_objects(workload, nodes, shape):
    """The Deployment, its ReplicaSet and its pods."""
    deployment = _controller("Deployment", workload, shape, None)
    replica_set = _controller("ReplicaSet", workload, shape, deployment)
    pods = [_pod(workload, replica, nodes, replica_set, shape) for replica in range(PODS_PER_NODE)]
    return [deployment, replica_set, *pods]


def etcd_item(body):
    """The key and the value under which the API server looks for an object."""
    kind, metadata = body["kind"], body["metadata"]
    folder = {"Node": "minions", "PlacementPolicy": "podberth.dev/placementpolicies"}.get(kind, f"{kind.lower()}s")
    parts = ("/registry", folder, metadata.get("namespace"), metadata["name"])
    return "/".join(filter(None, parts)), msgspec.json.encode(body)


def new_pod(labels):
    """What a controller submits."""
    metadata = {"generateName": "new-", "labels": labels}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": _spec("job")}


def pod_of(replica_set):
    """What this ReplicaSet submits."""
    template = replica_set["spec"]["template"]
    own = {"generateName": replica_set["metadata"]["name"] + "-", "ownerReferences": _owned_by(replica_set)}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": template["metadata"] | own, "spec": template["spec"]}


def _metadata(name, **fields):
    return {"name": name, "uid": str(uuid.uuid5(uuid.NAMESPACE_OID, name)), "creationTimestamp": _CREATED, **fields}


def _owned_by(owner):
    return [owner_reference(owner) | {"blockOwnerDeletion": True}]


def _node(number):
    name = node_name(number)
    labels = {
        HOSTNAME: name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        **_MACHINE,
        "topology.kubernetes.io/region": "north",
        ZONE: f"north-{number % ZONES}",
        "bench.example/rack": f"rack-{number // 40}",
        POOL: "general",
    }
    room = {"cpu": "16", "memory": "64Gi", "pods": "110", "ephemeral-storage": "200Gi"}
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": _CREATED}
    status = {"capacity": room, "allocatable": room, "conditions": [ready]}
    return {"apiVersion": "v1", "kind": "Node", "metadata": _metadata(name, labels=labels), "status": status}


def _controller(kind, workload, shape, owner):
    app, namespace = f"service-{workload:05}", namespace_of(workload)
    selected = {"app": app} | (_HASH if owner else {})
    metadata = _metadata(
        "-".join(selected.values()),
        namespace=namespace,
        generation=1,
        labels=selected,
        annotations={"deployment.kubernetes.io/revision": "1"},
        ownerReferences=owner and _owned_by(owner),
    )
    template = {"metadata": {"labels": selected | {PART_OF: namespace}}, "spec": _spec(app) | _rules(app, shape)}
    spec = {"replicas": PODS_PER_NODE, "selector": {"matchLabels": selected}, "template": template}
    spec |= {} if owner else {"strategy": DEFAULT_STRATEGY}
    counts = ("replicas", "readyReplicas", "availableReplicas", "fullyLabeledReplicas" if owner else "updatedReplicas")
    status = dict.fromkeys(counts, PODS_PER_NODE) | {"observedGeneration": 1}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec, "status": status}


def _rules(app, shape):
    own_pods = {"labelSelector": {"matchLabels": {"app": app}}}
    node_affinity = {
        REQUIRED: {"nodeSelectorTerms": [node_term({POOL: "general"})]},
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 50, "preference": node_term(_MACHINE)}],
    }
    affinity = {"nodeAffinity": node_affinity}
    if shape.anti_affinity:
        affinity["podAntiAffinity"] = {REQUIRED: [own_pods | {"topologyKey": HOSTNAME}]}
    spread = own_pods | {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    return {"affinity": affinity, "topologySpreadConstraints": [spread]}


def _spec(app):
    container = {
        "name": "main",
        "image": f"registry.example/{app}:1.4.2",
        "ports": [{"name": "http", "containerPort": 8080, "protocol": "TCP"}],
        "env": [{"name": f"SETTING_{number}", "value": f"{app}-{number}"} for number in range(8)],
        "resources": _RESOURCES,
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}},
    }
    return {"containers": [container], "serviceAccountName": "default"}


def _admitted(spec, token):
    """With what the built-in admission plugins add: an account's token, and two tolerations."""
    mount = {"name": token, "readOnly": True, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    return spec | {
        "containers": [spec["containers"][0] | {"volumeMounts": [mount]}],
        "volumes": [{"name": token, "projected": {"sources": sources}}],
        "tolerations": [
            {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
            for key in ("not-ready", "unreachable")
        ],
        "priority": 0,
    }


def _pod(workload, replica, nodes, owner, shape):
    name, template = f"{owner['metadata']['name']}-{replica:05}", owner["spec"]["template"]
    metadata = _metadata(
        name,
        namespace=namespace_of(workload),
        labels=template["metadata"]["labels"] | ({"bench.example/instance": name} if shape.unique_labels else {}),
        ownerReferences=_owned_by(owner),
    )
    spec = _admitted(template["spec"], f"kube-api-access-{metadata['uid'][:5]}")
    spec["nodeName"] = node_name((workload + replica) % occupied_nodes(nodes))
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
