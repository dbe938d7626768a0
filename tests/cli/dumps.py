"""Objects as a dump of a cluster shows them."""

from pathlib import Path

from tests.harness import build

DATA = Path(__file__).parent / "data"
SHOP = DATA / "shop-v1.json"
ENFORCE = "podberth.dev/enforce"


def stored(obj, minute=0):
    kind, name = obj["kind"], obj["metadata"]["name"]
    given = {"uid": f"{kind}-{name}", "creationTimestamp": f"2026-01-01T00:{minute:02}:00Z"}
    return obj | {"metadata": given | obj["metadata"]}


def running(name, node, *, owner=None, minute=0, **options):
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    return pending(name, owner=owner, minute=minute, nodeName=node, **options) | {"status": status}


def pending(name, *, owner=None, minute=0, **options):
    metadata = {"ownerReferences": [build.owner_reference(stored(owner))]} if owner else {}
    return stored(build.pod(name, metadata=metadata, **options), minute) | {"status": {"phase": "Pending"}}


def deployed(name, nodes, **options):
    """A Deployment, its ReplicaSet, and a pod on each of these nodes; None leaves one Pending."""
    deployment = stored(build.deployment(name, len(nodes), **options))
    metadata = {"name": f"{name}-rs", "ownerReferences": [build.owner_reference(deployment)]}
    replica_set = stored({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata})
    options |= {"labels": {"app": name, **options.get("labels", {})}, "owner": replica_set}
    pods = [
        running(f"{name}-{i}", node, minute=i % 60, **options) if node else pending(f"{name}-{i}", **options)
        for i, node in enumerate(nodes)
    ]
    return [deployment, replica_set, *pods]


def daemons(name, nodes, *, metadata=None, **options):
    daemon_set = stored(build.daemon_set(name, metadata=metadata, **options))
    return [daemon_set, *(running(f"{name}-{n}", n, owner=daemon_set, labels={"app": name}) for n in nodes)]


def bound_claim(name, **options):
    return [build.claim(name, volumeName=f"pv-{name}"), build.volume(f"pv-{name}", **options)]


def members(name, nodes, *, zones=(), **options):
    """A StatefulSet with a member on each of these nodes. With `zones`, each has a volume that is bound to one."""
    spec = {"volumeClaimTemplates": [{"metadata": {"name": "data"}}]} if zones else {}
    found = [stateful_set := stored(build.stateful_set(name, len(nodes), spec=spec, **options))]
    options |= {"labels": {"app": name, **options.get("labels", {})}, "owner": stateful_set}
    for ordinal, node in enumerate(nodes):
        claims = [f"data-{name}-{ordinal}"] if zones else []
        found += bound_claim(claims[0], reachable_from={build.ZONE: zones[ordinal]}) if zones else []
        found.append(running(f"{name}-{ordinal}", node, claims=claims, **options))
    return found


def members_without_nodes(name, zones):
    """A cluster with one node, in zone a, and a StatefulSet whose Pending members have volumes in these other zones."""
    found = members(name, "a" * len(zones), zones=zones)
    for pod in (obj for obj in found if obj["kind"] == "Pod"):
        del pod["spec"]["nodeName"]
        pod["status"] = {"phase": "Pending"}
    return [build.node("a", {build.ZONE: "a"}), *found]


def rolling(name, old_nodes, new_nodes, *, old_options=None, **options):
    """A Deployment in a rollout, with a ReplicaSet for each of the revisions "old" and "new"."""
    found = [deployment := stored(build.deployment(name, len(old_nodes) + len(new_nodes), **options))]
    revisions = ("old", old_nodes, options if old_options is None else old_options), ("new", new_nodes, options)
    for revision, nodes, own in revisions:
        metadata = {"name": f"{name}-{revision}", "ownerReferences": [build.owner_reference(deployment)]}
        found.append(owner := stored({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata}))
        labels = {"app": name, "pod-template-hash": revision}
        found += (running(f"{name}-{revision}-{i}", n, owner=owner, labels=labels, **own) for i, n in enumerate(nodes))
    return found
