"""Answering admission requests with JSON patches. It changes nothing else, so dry runs are safe."""

import asyncio
from collections.abc import Hashable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from podberth.decisions.enforce.balance.direction import directed
from podberth.decisions.limits import MAX_RULE_BYTES, RULE_BYTES_LIMIT, json_size
from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import PlacementResult, Stage, as_first_submitted, place
from podberth.decisions.place.traces import cost_annotations, trace
from podberth.kube.client import Json
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.pods import decode_pod
from podberth.model.policy import Policy
from podberth.operator.runtime.cache import Cache
from podberth.operator.runtime.owners import Owners
from podberth.operator.runtime.patches import annotation_operations, map_operations, placement_operations
from podberth.operator.runtime.pod_moves import PodMoves
from podberth.operator.runtime.settings import Settings
from podberth.operator.webhook.admission_request import Request, annotations_of, know_namespace
from podberth.operator.webhook.admit_daemons import admit_daemon_pod, admit_daemon_set

_LOOK_UP_SECONDS = 2.0  # Of the webhook's three.
_OWNER_MAX_AGE_SECONDS = 30.0
_MAX_ANNOTATION_BYTES = 256 * 1024
_MAX_POD_BYTES = 2**20
_TOO_LARGE = "it exceeds the limit of 1 MiB for a pod"
_KEPT_PATCHES = 32
_MAX_KEPT_BYTES = 32 * 1024


class _Patch(NamedTuple):
    pod: Pod  # While it is held, its replicas share its decoded spec and labels, and so its `replica_key`.
    outcome: PlacementResult
    annotations: dict[str, str] | None
    operations: list[Json]


class Admission:
    """Owns the last patches. Replicas come in bursts, and each is placed anew, but an equal outcome gives one patch."""

    def __init__(self, cache: Cache, owners: Owners, pod_moves: PodMoves, settings: Settings) -> None:
        self._cache, self._cluster, self._owners, self._settings = cache, cache.cluster, owners, settings
        self._pod_moves = pod_moves
        self._last_patches: dict[Hashable, _Patch] = {}

    @property
    def synced(self) -> bool:
        return self._cache.synced

    async def operations(self, request: Request) -> list[Json]:
        """Raises ValueError for an object that cannot be read, or is past a limit."""
        if self._settings.dry_run or request.sub_resource:
            return []
        if request.kind.kind == "Pod" and request.operation == "CREATE":
            if len(request.object) > _MAX_POD_BYTES:
                raise ValueError(_TOO_LARGE)
            pod = decode_pod(request.object)
            pod.namespace = request.namespace or pod.namespace
            return admit_daemon_pod(pod) if pod.shared.is_daemon else await self._pod(pod, request)
        if request.kind.kind == "PodMove" and request.operation == "CREATE":
            return [{"op": "add", "path": "/spec/requestedBy", "value": request.user_info.username}]
        if request.kind.kind == "DaemonSet" and request.operation in ("CREATE", "UPDATE"):
            return await admit_daemon_set(request, self._cache, self._settings)
        return []

    async def _pod(self, sent: Pod, request: Request) -> list[Json]:
        if not self._cache.synced:
            return []
        pod = as_first_submitted(sent, self._cluster)
        policies = await self._policies(pod)
        direction = self._pod_moves.direction_for(pod)
        if pod is sent and not (policies or direction):
            return []
        if json_size(pod.shared.placement) > MAX_RULE_BYTES:
            raise ValueError(f"its own placement rules exceed {RULE_BYTES_LIMIT}")
        unwatched = self._cache.unwatched
        stage = Stage.BLIND_ADMISSION if unwatched else Stage.ADMISSION
        outcome = place(pod, policies, self._cluster, stage, unwatched=unwatched)
        if direction:
            outcome = outcome._replace(placement=directed(outcome.placement, direction))
        present, last = annotations_of(request), self._last_patches.get(sent.replica_key)
        if last and pod is sent and (last.outcome, last.annotations) == (outcome, present):
            operations = last.operations
        else:
            operations = [*_spec_operations(sent, outcome), *_trace_operations(sent, pod, outcome, present)]
        # A pod that is too large for etcd is refused, whatever the webhook's failurePolicy.
        if (size := len(request.object) + json_size(operations)) > _MAX_POD_BYTES:
            raise ValueError(f"with its policies' rules, {_TOO_LARGE}")
        if pod is sent and size <= _MAX_KEPT_BYTES:
            if len(self._last_patches) >= _KEPT_PATCHES:
                self._last_patches.clear()
            self._last_patches[sent.replica_key] = _Patch(sent, outcome, present, operations)
        return operations

    async def _policies(self, pod: Pod) -> tuple[Policy, ...]:
        await know_namespace(self._cache, pod.namespace)
        matched = match_policies(pod, self._cluster)
        if matched.undecided or any(policy.uses_owners for policy in self._cluster.policies.candidates(pod)):
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_UP_SECONDS):
                    await self._owners.resolve(pod, _OWNER_MAX_AGE_SECONDS)
            matched = match_policies(pod, self._cluster)
        return matched.placing


def _spec_operations(sent: Pod, outcome: PlacementResult) -> list[Json]:
    before = sent.shared.placement
    operations = placement_operations("/spec", before, outcome.placement)
    if outcome.placement.priority_class_name != before.priority_class_name:
        # The Priority plugin runs again, and refuses values that it did not work out for the new class.
        operations += [{"op": "add", "path": f"/spec/{key}", "value": None} for key in ("priority", "preemptionPolicy")]
    if outcome.waits_for and not sent.gated:
        gates = [{"name": gate} for gate in (*sent.gates, names.GATE)]
        operations.append({"op": "add", "path": "/spec/schedulingGates", "value": gates})
    elif sent.gated and not outcome.waits_for:
        operations.append({"op": "remove", "path": f"/spec/schedulingGates/{sent.gates.index(names.GATE)}"})
    return operations


def _trace_operations(sent: Pod, pod: Pod, outcome: PlacementResult, present: dict[str, str] | None) -> list[Json]:
    """The trace replaces any earlier one. Its label spares the pod the retries, and brings it back if restored."""
    nothing = dict.fromkeys((names.PLACED_BY, names.ORIGINAL, names.ADDED, names.PINNED_TO, names.NOTES), "")
    nothing |= dict.fromkeys((names.POOL, names.FELL_BACK_FROM, names.REPLACES), "")
    if sent.deletion_cost.is_podberths:
        nothing |= cost_annotations(0)
    if pod.shared.annotations.do_not_disrupt != sent.shared.annotations.do_not_disrupt:
        nothing[names.DO_NOT_DISRUPT] = ""
    wanted = nothing | trace(pod, outcome) | {names.ORIGINAL: msgspec.json.encode(pod.shared.placement).decode()}
    size = sum(len(f"{key}{value}".encode()) for key, value in ((present or {}) | wanted).items())
    placed = outcome.policies or outcome.notes
    return [
        *annotation_operations(present, wanted if placed and size <= _MAX_ANNOTATION_BYTES else nothing),
        *map_operations("/metadata/labels", sent.labels or None, {names.PLACED_LABEL: "true" if placed else ""}),
    ]
