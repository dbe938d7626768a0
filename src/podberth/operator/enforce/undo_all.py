"""Ending every move without an operator, for `podberth uninstall`. Lists stand in for the watches."""

import asyncio
import time
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.move import PROMPT_SECONDS, Move
from podberth.decisions.enforce.progress import Write, next_step
from podberth.decisions.enforce.requests import cancel_request
from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.errors import ApiError, KubeError, ignoring
from podberth.model.moves import Phase, PodMove, decode_pod_move, hand_over_of
from podberth.model.objects import Pod
from podberth.model.pods import decode_pod
from podberth.model.wire import timestamp
from podberth.operator.enforce.eviction_api import request_eviction
from podberth.operator.enforce.hand_over import give_back, has_leftovers, record_for, remove_leftovers
from podberth.operator.runtime.owners import Owners
from podberth.operator.runtime.pod_moves import save_status
from podberth.scheduling.cluster import Cluster

_POLL_SECONDS = 0.2
_UNINSTALLED = "podberth was uninstalled"


async def undo_all(client: Client) -> list[Move]:
    """Returns the moves that were open. Raises KubeError if a pod is still handed over after half a minute."""
    records: list[PodMove] = []

    def take(raw: msgspec.Raw) -> None:
        with suppress(ValueError):
            if (record := decode_pod_move(raw)).is_open:
                records.append(record)

    with ignoring(404):  # The CRDs may have been deleted first.
        await client.list_each(resources.POD_MOVES, take, paged=True)
    for record in (record for record in records if record.is_pending):
        with ignoring(404):
            await save_status(client, replace(record, status=cancel_request(_UNINSTALLED, time.time())))
    namespaces = {record.namespace for record in records} | {pod.namespace for pod in await _pods(client, "")}
    return [move for name in sorted(namespaces) for move in await _undo_in(name, client, records)]


async def _undo_in(namespace: str, client: Client, records: list[PodMove]) -> list[Move]:
    cluster, now = Cluster(), time.time()
    ledger, owners, deadline = Ledger(cluster), Owners(client, cluster), now + PROMPT_SECONDS
    await _list_into(cluster, ledger, client, namespace)
    moves = ledger.resume((record for record in records if record.namespace == namespace), now)
    strays = ((pod, hand_over_of(pod)) for pod in cluster.pods if not (pod.terminating or ledger.of(pod)))
    moves += ledger.resume([await record_for(client, pod, note, cluster, now) for pod, note in strays if note], now)
    for move in moves:
        move.record.spec = replace(move.spec, deadline=timestamp(deadline))
    while ledger.open():
        for move in ledger.open():
            try:
                await owners.read_in_full(namespace, move.owners(cluster), 0)
                await _take_step(move, client, cluster, ledger)
            except ApiError as error:
                if time.time() > deadline:
                    raise KubeError(f"cannot undo a move in namespace {namespace}: {error}") from error
        if (stuck := ledger.open()) and time.time() > deadline + PROMPT_SECONDS:
            raise KubeError(f"cannot undo the move of {namespace}/{stuck[0].spec.pod}: {stuck[0].status.message}")
        await asyncio.sleep(_POLL_SECONDS)
        await _list_into(cluster, ledger, client, namespace)
    for pod in filter(has_leftovers, cluster.pods):
        await remove_leftovers(client, pod)
    return moves


async def _take_step(move: Move, client: Client, cluster: Cluster, ledger: Ledger) -> None:
    step = next_step(move, cluster, ledger, Conditions(stopped=_UNINSTALLED), time.time())
    move.record.status, pod = step.status, move.old_pod(cluster)
    if step.status.phase == Phase.REPLACING:
        message = f"{_UNINSTALLED} before it saw the replacement become Ready"
        move.record.status = replace(
            step.status, phase=Phase.FAILED, message=message, finished_at=timestamp(time.time())
        )
    if pod and step.write == Write.GIVE_BACK:
        await give_back(client, move, pod, cluster, time.time())
    elif pod and step.write == Write.EVICT:
        await request_eviction(client, pod, move.spec.eviction)
    elif not move.record.is_open:
        with ignoring(404):
            await save_status(client, move.record)
        ledger.close(move)


async def _list_into(cluster: Cluster, ledger: Ledger, client: Client, namespace: str) -> None:
    listed = {pod.name: pod for pod in await _pods(client, namespace)}
    for name in listed.keys() | {pod.name for pod in cluster.pods}:
        old = cluster.pods.put(listed[name]) if name in listed else cluster.pods.remove(namespace, name)
        ledger.observe(old, listed.get(name), time.time())


async def _pods(client: Client, namespace: str) -> list[Pod]:
    """Of the whole cluster, only those that show a move are kept."""
    pods: list[Pod] = []

    def take(raw: msgspec.Raw) -> None:
        if has_leftovers(pod := decode_pod(raw)) or namespace:
            pods.append(pod)

    await client.list_each(resources.PODS, take, namespace=namespace, paged=True)
    return pods
