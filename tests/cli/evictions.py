"""Held evictions as a dump of a cluster shows them. Each is of the first pod of what `deployed` returns."""

import json
from datetime import datetime

from podberth.model import names
from podberth.model.wire import rfc3339
from tests.cli.dumps import pending, running, stored
from tests.harness import build

DRAIN = build.policy("drain", enforce={"rules": ["Drain"]})
PAUSE = {
    "apiVersion": "v1",
    "kind": "Namespace",
    "metadata": {"name": names.OWN_NAMESPACE, "annotations": {names.PAUSED: "true"}},
}
# A dump is taken to be as old as its youngest pod.
_CLOCK = pending("clock", minute=30) | {"status": {"phase": "Succeeded"}}
_NOW = datetime.fromisoformat(_CLOCK["metadata"]["creationTimestamp"]).timestamp()


def held(objects, seconds_ago=1, asker="alice"):
    """The last object is the Pending PodMove."""
    deployment, replica_set, pod, *_ = objects
    name, since = pod["metadata"]["name"], rfc3339(_NOW - seconds_ago)
    spec = {
        "pod": name,
        "podUid": pod["metadata"]["uid"],
        "controller": build.owner_reference(replica_set),
        "workload": build.owner_reference(deployment),
        "from": pod["spec"]["nodeName"],
        "rule": "NodeSelector",
        "startedAt": since,
        "deadline": rfc3339(_NOW - seconds_ago + 600),
    }
    if asker:
        spec |= {"rule": "Drain", "reason": f"it is being evicted by {asker}", "policy": "default/drain"}
        spec |= {"requestedBy": asker, "eviction": {"requestedAt": since}}
    metadata = {"name": f"{name}-move", "creationTimestamp": since}
    record = {"apiVersion": DRAIN["apiVersion"], "kind": "PodMove", "metadata": metadata, "spec": spec}
    return [*objects, _CLOCK, stored(record) | {"status": {"phase": "Pending"}}]


def surging(objects, node, seconds_ago=5, asker="alice", **options):
    """The pod is handed over, and its replacement is starting on this node, or has none."""
    deployment, replica_set, pod, *others, record = held(objects, seconds_ago, asker)
    note = {"replicaSet": replica_set["metadata"]["name"], "move": record["metadata"]["name"]}
    annotations = {names.HANDED_OVER: json.dumps(note | {"deadline": record["spec"]["deadline"]})}
    metadata = pod["metadata"] | {"ownerReferences": [build.owner_reference(deployment)], "annotations": annotations}
    name = f"{pod['metadata']['name']}-next"
    options |= {"owner": replica_set, "minute": 30, "labels": pod["metadata"]["labels"]}
    new = running(name, node, **options) | {"status": {"phase": "Running"}} if node else pending(name, **options)
    status = {"phase": "Surging", "replacement": name, "replacementUid": new["metadata"]["uid"], "to": node or ""}
    status["message"] = f"{name} is starting on {node}" if node else f"{name} has no node"
    record |= {"spec": record["spec"] | {"method": "Surge", "readyPods": 1}, "status": status}
    return [deployment, replica_set, pod | {"metadata": metadata}, *others, new, record]
