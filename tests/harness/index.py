"""A cluster index filled from plain objects, for tests of the pure layers."""

import itertools
import json

from podberth.model.decoding import DECODERS
from podberth.scheduling.cluster import Cluster

_CLUSTER_SCOPED = {"Node", "Namespace", "PersistentVolume", "CSINode", "PriorityClass", "ClusterPlacementPolicy"}
_CLUSTER_SCOPED |= {"CSIDriver", "DeviceClass", "RuntimeClass"}
_serials = itertools.count(1)


def decoded(obj):
    """The model's form of an object, with what an API server would add: a uid, a version, an age, a namespace."""
    serial = next(_serials)
    defaults = {"uid": f"uid-{serial}", "resourceVersion": str(serial), "creationTimestamp": "2026-01-01T00:00:00Z"}
    if obj["kind"] not in _CLUSTER_SCOPED:
        defaults["namespace"] = "default"
    given = {key: value for key, value in obj["metadata"].items() if value}
    return DECODERS[obj["kind"]](json.dumps(obj | {"metadata": defaults | given}).encode())


def put(cluster, obj):
    item = decoded(obj)
    cluster.put(item)
    return item


def index(*objects):
    cluster = Cluster()
    for obj in objects:
        put(cluster, obj)
    return cluster
