"""Undoing every surge without an operator, for `podberth uninstall`."""

import asyncio
import time
from collections import Counter
from contextlib import suppress

import msgspec

from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.errors import ApiError, KubeError
from podberth.model.moves import Phase, PodMove, decode_pod_move, hand_over_of
from podberth.model.objects import Pod
from podberth.model.pods import decode_pod
from podberth.model.wire import rfc3339
from podberth.operator.enforce.eviction_api import request_eviction
from podberth.operator.enforce.hand_over import give_back, has_leftovers, remove_leftovers

_PATIENCE_SECONDS = 30.0
_POLL_SECONDS = 0.2


async def give_back_all(client: Client) -> list[Pod]:
    """Returns the pods that were handed over. Raises KubeError if one still is after half a minute."""
    handed_over: dict[str, Pod] = {}
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for namespace in sorted({pod.namespace for pod in await _pods(client, "") if has_leftovers(pod)}):
        failure = ""
        while any(map(has_leftovers, pods := await _pods(client, namespace))):
            if time.monotonic() > deadline and failure:
                raise KubeError(f"cannot undo a move in namespace {namespace}: {failure}")
            handed_over |= {pod.uid: pod for pod in pods if hand_over_of(pod) and not pod.terminating}
            try:
                await _undo(client, pods, hurry=time.monotonic() > deadline)
            except ApiError as error:
                failure = str(error)
            await asyncio.sleep(_POLL_SECONDS)
    return list(handed_over.values())


async def close_open_moves(client: Client) -> list[PodMove]:
    """Records how they ended, once no pod is handed over any more. Returns the ones that were open."""
    moves: list[PodMove] = []

    def take(raw: msgspec.Raw) -> None:
        with suppress(ValueError):
            if (move := decode_pod_move(raw)).is_open:
                moves.append(move)

    try:
        await client.list_each(resources.POD_MOVES, take, paged=True)
    except ApiError as error:
        if error.status not in (403, 404):  # The RBAC and the CRDs of 0.1 know no PodMove.
            raise
    for move in moves:
        metadata = (await client.get(resources.PODS, move.namespace, move.spec.pod) or {}).get("metadata", {})
        stayed = metadata.get("uid") == move.spec.pod_uid and "deletionTimestamp" not in metadata
        status = {
            "phase": Phase.UNDONE if stayed else Phase.FAILED,
            "message": "podberth was uninstalled" + ("" if stayed else " before it saw the replacement become Ready"),
            "finishedAt": rfc3339(time.time()),
            "undoing": False,
        }
        await client.patch(resources.POD_MOVES, move.namespace, move.name, {"status": status})
    return moves


async def _undo(client: Client, pods: list[Pod], *, hurry: bool) -> None:
    staying = [pod for pod in pods if pod.shared.controller and not (pod.terminating or pod.finished)]
    sizes = Counter(pod.shared.controller for pod in staying)
    for pod in filter(has_leftovers, pods):
        controller = pod.shared.controller
        if note := hand_over_of(pod):
            newer = (p for p in staying if p.shared.controller and p.shared.controller.name == note.replica_set)
            if not await give_back(
                client, pod, max(newer, key=lambda p: (p.created, p.node != pod.node), default=None)
            ):
                await request_eviction(client, pod)
            continue
        # The deletion cost must stay until the ReplicaSet has removed its surplus pod.
        replica_set = controller and await client.get(resources.REPLICA_SETS, pod.namespace, controller.name)
        if hurry or not replica_set or sizes[controller] <= replica_set["spec"]["replicas"]:
            await remove_leftovers(client, pod)


async def _pods(client: Client, namespace: str) -> list[Pod]:
    """Of the whole cluster, only those that matter are kept."""
    pods: list[Pod] = []

    def take(raw: msgspec.Raw) -> None:
        if has_leftovers(pod := decode_pod(raw)) or namespace:
            pods.append(pod)

    await client.list_each(resources.PODS, take, namespace=namespace, paged=True)
    return pods
