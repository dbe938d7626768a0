"""Objects for the Enforce tests that need no control plane."""

import json

from podberth.model.objects import OwnerRef
from podberth.model.workloads import KINDS
from podberth.model.workloads.workload import decode_workload
from tests.harness import build

EPOCH = 1767225600.0  # When a pod with `born=0` was created: Thursday, 1 January 2026, 00:00 UTC.


def owner(name, kind="ReplicaSet"):
    api_version = KINDS[kind].api_version if kind in KINDS else "apps/v1"
    return {"apiVersion": api_version, "kind": kind, "name": name, "uid": name, "controller": True}


def own(cluster, workload, *controllers):
    cluster.owners.parents[workload] = ()
    for controller in controllers:
        cluster.owners.parents[controller] = (OwnerRef("apps/v1", "Deployment", workload, workload, True),)


def read(cluster, workload, uid, **status):
    """What the operator knows of a controller once it has read it in full."""
    body = workload | {"status": status}
    body["metadata"] = {"namespace": "default", "uid": uid, **workload["metadata"]}
    cluster.owners.controllers[uid] = decode_workload(json.dumps(body).encode(), workload["kind"])
    cluster.owners.parents.setdefault(uid, ())


def deploy(cluster, replicas=1, *, status=None, replica_set_status=None, **options):
    """The Deployment web and its ReplicaSet rs."""
    deployment = build.deployment("web", replicas, **options)
    own(cluster, "web", "rs")
    read(cluster, deployment, "web", **(status or {}))
    read(cluster, deployment | {"kind": "ReplicaSet", "metadata": {"name": "rs"}}, "rs", **(replica_set_status or {}))


def pod(name, node="a", *, of="rs", kind="ReplicaSet", born=0, ready=True, state="Running", uid="", **options):
    """`state` is a phase, or Terminating. `born` is in seconds."""
    metadata = {"uid": uid or name, "creationTimestamp": f"2026-01-01T00:{born // 60:02}:{born % 60:02}Z"}
    if of:
        metadata["ownerReferences"] = [owner(of, kind)]
    if state == "Terminating":
        metadata["deletionTimestamp"], state = "2026-01-02T00:00:00Z", "Running"
    status = {
        "phase": state if node else "Pending",
        "conditions": [{"type": "Ready", "status": str(ready and bool(node))}],
    }
    return build.pod(name, metadata=metadata, nodeName=node, **options) | {"status": status}
