"""Answering admission requests with JSON patches. It changes nothing else, so dry runs are safe."""

import asyncio
from contextlib import suppress

import msgspec

from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import Stage, place, placement_to_record
from podberth.decisions.place.traces import with_earlier_account
from podberth.kube.client import Json
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.pods import decode_pod
from podberth.operator.runtime.cache import Cache
from podberth.operator.runtime.owners import Owners
from podberth.operator.runtime.patches import annotation_operations, placement_operations, trace
from podberth.operator.runtime.settings import Settings
from podberth.operator.webhook.admission_request import Request, annotations_of, know_namespace
from podberth.operator.webhook.admit_daemons import admit_daemon_pod, admit_daemon_set

_LOOK_UP_SECONDS = 2.0  # Of the webhook's three.
_OWNER_MAX_AGE_SECONDS = 30.0
_MAX_ANNOTATION_BYTES = 256 * 1024


class Admission:
    def __init__(self, cache: Cache, owners: Owners, settings: Settings) -> None:
        self._cache, self._cluster, self._owners, self._settings = cache, cache.cluster, owners, settings

    @property
    def synced(self) -> bool:
        return self._cache.synced

    async def operations(self, request: Request) -> list[Json]:
        """Raises ValueError for an object that cannot be read."""
        if self._settings.dry_run or request.sub_resource:
            return []
        if request.kind.kind == "Pod" and request.operation == "CREATE":
            pod = decode_pod(request.object)
            pod.namespace = request.namespace or pod.namespace
            return admit_daemon_pod(pod) if pod.traits.is_daemon else await self._pod(pod, request)
        if request.kind.kind == "DaemonSet" and request.operation in ("CREATE", "UPDATE"):
            return await admit_daemon_set(request, self._cache, self._settings)
        return []

    async def _pod(self, pod: Pod, request: Request) -> list[Json]:
        if not self._cache.synced:
            return []
        await know_namespace(self._cache, pod.namespace)
        matched = match_policies(pod, self._cluster)
        if matched.undecided or any(policy.uses_owners for policy in self._cluster.policies.candidates(pod)):
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_UP_SECONDS):
                    await self._owners.resolve(pod, _OWNER_MAX_AGE_SECONDS)
            matched = match_policies(pod, self._cluster)
        if not (policies := matched.placing):
            return []
        outcome = place(pod, policies, self._cluster, Stage.ADMISSION if self._cache.live else Stage.BLIND_ADMISSION)
        before = pod.traits.placement
        operations = placement_operations("/spec", before, outcome.placement)
        if outcome.placement.priority_class_name != before.priority_class_name:
            # The Priority plugin runs again, and refuses values that it did not work out for the new class.
            operations += [
                {"op": "add", "path": f"/spec/{key}", "value": None} for key in ("priority", "preemptionPolicy")
            ]
        if outcome.waits_for and not pod.gated:
            gates = [{"name": gate} for gate in (*pod.gates, names.GATE)]
            operations.append({"op": "add", "path": "/spec/schedulingGates", "value": gates})
        elif pod.gated and pod.node:
            # Another webhook has set nodeName since the first call, and the API server refuses that with a gate.
            operations.append({"op": "remove", "path": f"/spec/schedulingGates/{pod.gates.index(names.GATE)}"})

        # The retry webhooks skip a pod by this label, since a match condition would cost each a millisecond.
        if names.PLACED_LABEL not in pod.labels:
            operations.append(
                {"op": "add", "path": "/metadata/labels", "value": {**pod.labels, names.PLACED_LABEL: "true"}}
            )

        annotations = trace(with_earlier_account(pod, outcome))
        annotations[names.ORIGINAL] = msgspec.json.encode(placement_to_record(pod, policies, self._cluster)).decode()
        present = annotations_of(request)
        size = sum(len(f"{key}{value}".encode()) for key, value in ((present or {}) | annotations).items())
        return operations if size > _MAX_ANNOTATION_BYTES else operations + annotation_operations(present, annotations)
