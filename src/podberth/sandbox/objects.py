"""Builders of Kubernetes objects, as plain dicts.

Pods and workloads share their keywords: `labels`, `annotations` and `claims` describe the pod, `requests` its
container, and any other keyword is a field of the pod's spec under its Kubernetes name (`nodeSelector=...`).
A workload's `spec` and `metadata` add to its own. Pods are labelled `app: NAME`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from podberth.kube.client import Json
from podberth.kube.resources import POLICIES
from podberth.sandbox.pod_status import now

Labels = Mapping[str, str]

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
_IMAGE = "example.invalid/app:1"  # Never pulled.


def taint(text: str | Json) -> Json:
    """From kubectl's `KEY[=VALUE]:EFFECT`."""
    if not isinstance(text, str):
        return text
    pair, _, effect = text.partition(":")
    key, _, value = pair.partition("=")
    return {"key": key, "effect": effect or "NoSchedule"} | ({"value": value} if value else {})


def node_readiness(ready: bool) -> Json:
    reason = "KubeletReady" if ready else "KubeletNotReady"
    times = {"lastHeartbeatTime": now(), "lastTransitionTime": now()}
    return {"type": "Ready", "status": str(ready), "reason": reason, **times}


def not_ready_taints() -> list[Json]:
    key = "node.kubernetes.io/not-ready"
    return [{"key": key, "effect": "NoSchedule"}, {"key": key, "effect": "NoExecute", "timeAdded": now()}]


def node(
    name: str,
    labels: Mapping[str, str | None] | None = None,
    *,
    taints: Sequence[str | Json] = (),
    allocatable: Labels | None = None,
    ready: bool = True,
) -> Json:
    """A Linux amd64 node, unless the labels say otherwise. None removes a default label."""
    wanted = {HOSTNAME: name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64", **(labels or {})}
    resources = {"cpu": "16", "memory": "64Gi", "ephemeral-storage": "100Gi", "pods": "110", **(allocatable or {})}
    return {
        **_object("v1", "Node", name, metadata={"labels": {k: v for k, v in wanted.items() if v is not None}}),
        "spec": {"taints": [*map(taint, taints), *([] if ready else not_ready_taints())]},
        "status": {"capacity": resources, "allocatable": dict(resources), "conditions": [node_readiness(ready)]},
    }


def pod_template(
    name: str,
    *,
    labels: Labels | None = None,
    annotations: Labels | None = None,
    claims: Sequence[str] = (),
    requests: Labels | None = None,
    **spec: Any,
) -> Json:
    if unknown := [key for key in spec if "_" in key]:
        raise TypeError(f"{unknown[0]} is not a field of a pod's spec: use its Kubernetes name, such as nodeSelector")
    container = {"name": "main", "image": _IMAGE} | ({"resources": {"requests": dict(requests)}} if requests else {})
    if claims:
        mounted = [{"name": f"claim-{i}", "persistentVolumeClaim": {"claimName": c}} for i, c in enumerate(claims)]
        spec["volumes"] = [*spec.get("volumes", ()), *mounted]
    metadata = {"labels": {"app": name, **(labels or {})}} | ({"annotations": dict(annotations)} if annotations else {})
    return {"metadata": metadata, "spec": {"containers": [container], **spec}}


def pod(name: str, *, namespace: str = "", metadata: Json | None = None, **template: Any) -> Json:
    body = pod_template(name, **template)
    return _object("v1", "Pod", name, namespace, body["metadata"] | (metadata or {})) | {"spec": body["spec"]}


def deployment(name: str, replicas: int = 1, **options: Any) -> Json:
    return _workload("apps/v1", "Deployment", name, {"replicas": replicas}, **options)


def stateful_set(name: str, replicas: int = 1, **options: Any) -> Json:
    return _workload("apps/v1", "StatefulSet", name, {"replicas": replicas, "serviceName": name}, **options)


def daemon_set(name: str, **options: Any) -> Json:
    return _workload("apps/v1", "DaemonSet", name, {}, **options)


def job(name: str, **options: Any) -> Json:
    return _workload("batch/v1", "Job", name, {}, **{"restartPolicy": "Never", **options})


def cron_job(name: str, schedule: str = "0 0 29 2 *", *, spec: Json | None = None, **options: Any) -> Json:
    """By default due only on leap days: start it with `Cluster.trigger`."""
    body = job(name, **options)
    own = {"schedule": schedule, "jobTemplate": {"spec": body["spec"]}}
    return body | {"kind": "CronJob", "spec": own | (spec or {})}


def claim(name: str, *, namespace: str = "", access: str = "ReadWriteOnce", **spec: Any) -> Json:
    own = {"accessModes": [access], "resources": {"requests": {"storage": "1Gi"}}, "storageClassName": ""}
    return _object("v1", "PersistentVolumeClaim", name, namespace) | {"spec": own | spec}


def volume(
    name: str,
    *,
    access: str = "ReadWriteOnce",
    reachable_from: Labels | None = None,
    labels: Labels | None = None,
    **spec: Any,
) -> Json:
    """A CSI volume. `reachable_from` gives the node labels of its node affinity."""
    own: Json = {
        "accessModes": [access],
        "capacity": {"storage": "1Gi"},
        "csi": {"driver": "sandbox.podberth.dev", "volumeHandle": name},
    }
    if reachable_from:
        own["nodeAffinity"] = {"required": {"nodeSelectorTerms": [node_term(reachable_from)]}}
    return _object("v1", "PersistentVolume", name, metadata={"labels": dict(labels or {})}) | {"spec": own | spec}


def disruption_budget(name: str, labels: Labels | None = None, *, namespace: str = "", **spec: Any) -> Json:
    """Covers `app: NAME` unless labels are given. Pass `minAvailable` or `maxUnavailable`."""
    selector = {"matchLabels": {"app": name} if labels is None else dict(labels)}
    return _object("policy/v1", "PodDisruptionBudget", name, namespace) | {"spec": {"selector": selector, **spec}}


def priority_class(name: str, value: int, **fields: Any) -> Json:
    return _object("scheduling.k8s.io/v1", "PriorityClass", name) | {"value": value, **fields}


def policy(name: str, labels: Labels | None = None, *, namespace: str = "", **spec: Any) -> Json:
    """A PlacementPolicy for the pods with these labels, or for all. Keywords are fields of its spec."""
    match = {"podSelector": {"matchLabels": dict(labels)}} if labels else {}
    return _object(POLICIES.api_version, "PlacementPolicy", name, namespace) | {"spec": {"match": match, **spec}}


def cluster_policy(name: str, labels: Labels | None = None, **spec: Any) -> Json:
    return policy(name, labels, **spec) | {"kind": "ClusterPlacementPolicy"}


def node_term(labels: Mapping[str, str | Sequence[str]]) -> Json:
    """A node selector term: each label has the value, or one of the values."""
    return {
        "matchExpressions": [
            {"key": key, "operator": "In", "values": [values] if isinstance(values, str) else list(values)}
            for key, values in labels.items()
        ]
    }


def node_affinity(*alternatives: Mapping[str, str | Sequence[str]]) -> Json:
    """A value for `affinity` that requires one of the label sets. Join it to others with `|`."""
    terms = [node_term(labels) for labels in alternatives]
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}


def pod_affinity(labels: Labels, topology_key: str = HOSTNAME, **term: Any) -> Json:
    required = [{"labelSelector": {"matchLabels": dict(labels)}, "topologyKey": topology_key, **term}]
    return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}


def pod_anti_affinity(labels: Labels, topology_key: str = HOSTNAME, **term: Any) -> Json:
    return {"podAntiAffinity": pod_affinity(labels, topology_key, **term)["podAffinity"]}


def owner_reference(owner: Json, *, controller: bool = True) -> Json:
    identity = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity, "controller": controller}


def _workload(
    api_version: str,
    kind: str,
    name: str,
    own: Json,
    *,
    namespace: str = "",
    metadata: Json | None = None,
    spec: Json | None = None,
    **template: Any,
) -> Json:
    body = pod_template(name, **template)
    selector = {} if kind == "Job" else {"selector": {"matchLabels": {"app": body["metadata"]["labels"]["app"]}}}
    whole = {**own, **selector, "template": body, **(spec or {})}
    return _object(api_version, kind, name, namespace, metadata) | {"spec": whole}


def _object(api_version: str, kind: str, name: str, namespace: str = "", metadata: Json | None = None) -> Json:
    identity = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": identity | (metadata or {})}
