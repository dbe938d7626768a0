"""The writes of a surge: handing a pod from its ReplicaSet to its workload, and giving it back."""

import math
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from podberth.decisions.enforce.move import Move
from podberth.decisions.enforce.progress import recovered_move
from podberth.decisions.enforce.undo import pod_to_remove
from podberth.kube import resources
from podberth.kube.client import METADATA_ONLY, STRATEGIC_PATCH, Client, Json
from podberth.kube.errors import ApiError
from podberth.model import names
from podberth.model.moves import HandOver, PodMove, hand_over_of, has_podberths_do_not_disrupt
from podberth.model.objects import Pod
from podberth.model.pods import decode_pod
from podberth.model.wire import seconds
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster

_LOWEST_COST = str(-(2**31) + 1)


async def hand_over(client: Client, pod: Pod, move: PodMove, cluster: Cluster, *, dry_run: bool = False) -> None:
    """The ReplicaSet then misses a pod and makes a replacement, while this one goes on serving."""
    spec, workload = move.spec, cluster.owners.surging_workload(pod)
    assert spec.controller
    assert workload
    annotations = _for_karpenter(pod, seconds(spec.deadline), cluster)
    note = HandOver(
        spec.controller.name, spec.controller.uid, move.name, spec.started_at, spec.deadline, bool(annotations)
    )
    annotations[names.HANDED_OVER] = msgspec.json.encode(note).decode()
    await _swap_controller(client, pod, msgspec.to_builtins(workload), annotations, dry_run=dry_run)


def _for_karpenter(pod: Pod, deadline: float, cluster: Cluster) -> Json:
    """Karpenter would launch a node for this pod too. A duration runs out even if podberth never takes it off."""
    node = cluster.nodes.by_name.get(pod.node)
    if not (node and names.KARPENTER_NODE_POOL in node.labels) or pod.shared.annotations.do_not_disrupt is not None:
        return {}
    return {names.DO_NOT_DISRUPT: f"{max(math.ceil(deadline - pod.created), 1)}s"}


def _without_hand_over(pod: Pod) -> Json:
    return {names.HANDED_OVER: None} | ({names.DO_NOT_DISRUPT: None} if has_podberths_do_not_disrupt(pod) else {})


async def give_back(client: Client, move: Move, old: Pod, cluster: Cluster, now: float) -> bool:
    """Returns False if the ReplicaSet is gone, which the state machine then finds in the index."""
    move.given_back_at = now
    if not (given := await _give_back(client, move, old, pod_to_remove(old, move.new_pods(cluster), cluster))):
        cluster.owners.gone.add(move.controller)
    return given


async def _give_back(client: Client, move: Move, old: Pod, replacement: Pod | None) -> bool:
    """A reference to a ReplicaSet that is gone would get the pod deleted."""
    pod = await _read_again(client, old)
    if pod is None or pod.terminating or not (is_handed_over(pod) and (own := move.spec.controller)):
        return True
    body = await client.get(resources.REPLICA_SETS, pod.namespace, own.name, accept=METADATA_ONLY)
    metadata = body["metadata"] if body else {}
    workloads = [owner["uid"] for owner in metadata.get("ownerReferences") or ()]
    if not metadata or metadata.get("deletionTimestamp") or own.uid != metadata["uid"]:
        return False
    if workloads and pod.shared.controller and pod.shared.controller.uid not in workloads:
        return False  # The record or the annotation is not podberth's.
    if replacement:
        with suppress(ApiError):  # If that is refused, the undo matters more than which Ready pod is removed.
            await _make_cheapest(client, replacement)
    reference = msgspec.to_builtins(own) | {"blockOwnerDeletion": True}
    await _swap_controller(client, pod, reference, _without_hand_over(pod))
    return True


async def record_for(client: Client, pod: Pod, note: HandOver, cluster: Cluster, now: float) -> PodMove:
    """For a handed-over pod that has none. Without its annotation, only the name of its ReplicaSet is known."""
    if not note.replica_set_uid:
        body = await client.get(resources.REPLICA_SETS, pod.namespace, note.replica_set, accept=METADATA_ONLY)
        note = replace(note, replica_set_uid=body["metadata"]["uid"] if body else f"gone/{pod.uid}")
    return recovered_move(pod, note, cluster, now)


def has_leftovers(pod: Pod) -> bool:
    annotations = pod.shared.annotations
    annotated = annotations.handed_over is not None or annotations.saved_deletion_cost is not None
    return not pod.terminating and (annotated or hand_over_of(pod) is not None)


async def remove_leftovers(client: Client, pod: Pod) -> None:
    """For a pod that is in no move: restore its deletion cost, and drop the note of a hand-over that has ended."""
    annotations = _without_hand_over(pod)
    if (saved := pod.shared.annotations.saved_deletion_cost) is not None:
        annotations |= {names.DELETION_COST: saved or None, names.SAVED_DELETION_COST: None}
    await _annotate(client, pod.namespace, pod.name, pod.version, annotations)


async def _make_cheapest(client: Client, pod: Pod) -> None:
    """Of its Ready pods, a ReplicaSet with one too many removes the one with the lowest deletion cost."""
    body = await client.get(resources.PODS, pod.namespace, pod.name, accept=METADATA_ONLY)
    if body and names.SAVED_DELETION_COST not in (present := body["metadata"].get("annotations") or {}):
        annotations = {
            names.DELETION_COST: _LOWEST_COST,
            names.SAVED_DELETION_COST: present.get(names.DELETION_COST, ""),
        }
        await _annotate(client, pod.namespace, pod.name, None, annotations)


async def _annotate(client: Client, namespace: str, name: str, version: str | None, annotations: Json) -> None:
    precondition = {"resourceVersion": version} if version else {}
    await client.patch(resources.PODS, namespace, name, {"metadata": precondition | {"annotations": annotations}})


async def _read_again(client: Client, pod: Pod) -> Pod | None:
    body = await client.get(resources.PODS, pod.namespace, pod.name)
    return decode_pod(msgspec.json.encode(body)) if body and body["metadata"]["uid"] == pod.uid else None


async def _swap_controller(client: Client, pod: Pod, to: Json, annotations: Json, *, dry_run: bool = False) -> None:
    """One write, so that the pod is never without a controller."""
    assert pod.shared.controller
    references = [{"$patch": "delete", "uid": pod.shared.controller.uid}, to]
    metadata = {"resourceVersion": pod.version, "ownerReferences": references, "annotations": annotations}
    await client.request(
        "PATCH",
        resources.PODS.path(pod.namespace, pod.name),
        body={"metadata": metadata},
        content_type=STRATEGIC_PATCH,
        accept=METADATA_ONLY,
        params={"dryRun": "All"} if dry_run else None,
    )
