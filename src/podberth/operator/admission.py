"""Answering admission requests with JSON patches. It changes nothing else, so dry runs are safe."""

import asyncio
from contextlib import suppress

import msgspec
from msgspec import Raw, field

from podberth.decisions.matching import match_policies
from podberth.decisions.merge import without_required_pod_rules
from podberth.decisions.place import Stage, place, placement_to_record
from podberth.decisions.roster import consider, has_key, steer_key
from podberth.decisions.template import may_inject, steered_template, unsteered_template
from podberth.kube.client import Json
from podberth.model import names
from podberth.model.decoding import decode_daemon_set
from podberth.model.objects import Pod
from podberth.model.pods import decode_pod
from podberth.model.wire import Wire, decode
from podberth.operator.cache import Cache
from podberth.operator.owners import Owners
from podberth.operator.patches import annotation_operations, placement_operations, template_annotations, trace
from podberth.operator.settings import Settings

_NULL = Raw(b"null")
_LOOK_UP_SECONDS = 2.0  # Of the webhook's three.
_NAMESPACE_SECONDS = 0.5
_OWNER_MAX_AGE_SECONDS = 30.0
_MAX_ANNOTATION_BYTES = 256 * 1024


class _Kind(Wire):
    kind: str = ""


class Request(Wire):
    uid: str
    kind: _Kind = field(default_factory=_Kind)
    operation: str = ""
    namespace: str = ""
    sub_resource: str = ""
    object: Raw = _NULL
    old_object: Raw = _NULL


class _Metadata(Wire):
    annotations: dict[str, str] | None = None


class _Annotated(Wire):
    metadata: _Metadata = field(default_factory=_Metadata)


class Admission:
    def __init__(self, cache: Cache, owners: Owners, settings: Settings) -> None:
        self._cache, self._cluster, self._owners, self._settings = cache, cache.cluster, owners, settings

    async def operations(self, request: Request) -> list[Json]:
        """Raises ValueError for an object that cannot be read."""
        if self._settings.dry_run or request.sub_resource:
            return []
        if request.kind.kind == "Pod" and request.operation == "CREATE":
            pod = decode_pod(request.object)
            pod.namespace = request.namespace or pod.namespace
            return _daemon_pod(pod) if pod.traits.is_daemon else await self._pod(pod, request)
        if request.kind.kind == "DaemonSet" and request.operation in ("CREATE", "UPDATE"):
            return await self._daemon_set(request)
        return []

    async def _pod(self, pod: Pod, request: Request) -> list[Json]:
        if not self._cache.synced:
            return []
        await self._know_namespace(pod.namespace)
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
        if outcome.hold and not pod.held:
            gates = [{"name": gate} for gate in (*pod.gates, names.GATE)]
            operations.append({"op": "add", "path": "/spec/schedulingGates", "value": gates})

        annotations = trace(outcome)
        if pod.traits.marks.placed_by:
            # Called again: its pin and our rules now pass for its own, so the first account is the true one.
            annotations = {names.PLACED_BY: annotations[names.PLACED_BY]} if not operations else annotations
        annotations[names.ORIGINAL] = msgspec.json.encode(placement_to_record(pod, policies, self._cluster)).decode()
        present = decode(request.object, _Annotated).metadata.annotations
        if (
            sum(len(f"{key}{value}".encode()) for key, value in ((present or {}) | annotations).items())
            > _MAX_ANNOTATION_BYTES
        ):
            return operations
        return operations + annotation_operations(present, annotations)

    async def _daemon_set(self, request: Request) -> list[Json]:
        new = decode_daemon_set(request.object)
        old = None if request.operation == "CREATE" else decode_daemon_set(request.old_object)
        if not new.name:
            return []  # Its name is still to be generated; the controller opts it in afterwards.
        if self._cache.synced:
            await self._know_namespace(new.namespace)
        was_steered = old is not None and has_key(old)
        others = sum(
            has_key(d) and (d.namespace, d.name) != (new.namespace, new.name)
            for d in self._cluster.daemon_sets.values()
        )
        steering, _ = consider(new, self._cluster, self._settings.steering, others, was_steered=was_steered)
        if steering and may_inject(steering, old, self._cluster) and (was_steered or self._cache.synced):
            template = steered_template(steering, old)
        elif self._cache.synced:
            template = unsteered_template(new, old)._replace(key=new.marks.key if steering else "")
        else:
            return []
        present = decode(request.object, _Annotated).metadata.annotations
        operations = placement_operations("/spec/template/spec", new.template.traits.placement, template.placement)
        return operations + annotation_operations(present, template_annotations(template))

    async def _know_namespace(self, name: str) -> None:
        """It exists, or the request would not be here; its labels may still be on their way."""
        await self._cache.until(lambda: name in self._cluster.namespaces, _NAMESPACE_SECONDS)


def _daemon_pod(pod: Pod) -> list[Json]:
    """The label has done the work of these terms. Left in, they would keep other pods off the node."""
    placement, controller = pod.traits.placement, pod.traits.controller
    if controller and steer_key(pod.namespace, controller.name) in placement.node_selector:
        return placement_operations("/spec", placement, without_required_pod_rules(placement))
    return []
