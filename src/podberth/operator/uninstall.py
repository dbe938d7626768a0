"""Undoing what podberth did to a cluster. The order is the safety, and every step can be repeated."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from podberth.decisions.steer.opt_in import steer_key
from podberth.decisions.steer.template import Template, unsteered_template
from podberth.kube import resources
from podberth.kube.client import FIELD_MANAGER, METADATA_ONLY_LIST, STRATEGIC_PATCH, Client, Json
from podberth.kube.errors import ApiError, KubeError, ignoring
from podberth.kube.lease import Elector
from podberth.model import names
from podberth.model.decoding import decode_daemon_set
from podberth.model.messages import counted, some
from podberth.operator.enforce.undo_all import undo_all
from podberth.operator.runtime.patches import annotation_operations, placement_operations, template_annotations
from podberth.operator.runtime.settings import NAME, SECRET_NAME
from podberth.operator.steer.node_labels import write_labels
from podberth.operator.uninstall_mark import INSTALLED, lease_owners, says_installed, uninstall_mark

IDENTITY = "podberth-uninstall"

_LEASE_SECONDS = 15.0
_UNLOAD_SECONDS = 1.0  # For every API server to stop calling the webhooks.
_PASS_PAUSE_SECONDS = 0.25
_OWN_ANNOTATIONS = (names.STEER_KEY, names.STEER_TOLERATIONS)


class UninstallError(KubeError):
    """Something of podberth's is left in the cluster."""


class Uninstaller:
    def __init__(self, client: Client, namespace: str, patience: float, say: Callable[[str], None]) -> None:
        """It gives up after `patience` seconds without progress. `say` hears each thing that was done."""
        self._client, self._namespace, self._patience, self._say = client, namespace, patience, say
        self._progress_at = 0.0
        self._left: list[str] = []
        self._undone: set[str] = set()
        self._moves_ended = False

    async def run(self) -> None:
        await self._check_namespace()
        if says_installed(await self._configuration()):
            patch = {"metadata": {"annotations": {INSTALLED: None}}}
            await self._client.patch(resources.WEBHOOK_CONFIGURATIONS, "", NAME, patch)
        async with self._sole_writer():
            await self._undo()

    async def run_if_deleted(self) -> bool:
        """Clean up after the Deployment, if that is gone, and so is every leader. Returns whether it was."""
        if await self._client.get(resources.DEPLOYMENTS, self._namespace, NAME):
            return False
        await self._check_namespace()
        await self._undo()
        # The leader makes it again if it goes first. With cert-manager there is neither this Secret nor the right.
        with ignoring(403, 404):
            await self._client.request("DELETE", resources.SECRETS.path(self._namespace, SECRET_NAME))
        return True

    async def _undo(self) -> None:
        # A replica that is cut off from the Lease would go on gating pods and putting keys back.
        await self._switch_off_webhooks()
        self._progress_at = time.monotonic()
        while not await self._clean_pass():
            if time.monotonic() - self._progress_at > self._patience:
                raise UninstallError(
                    f"the uninstall is not complete: {'; '.join(self._left[:10])}. Run it again to finish, "
                    "or go back by installing podberth again"
                )
            await asyncio.sleep(_PASS_PAUSE_SECONDS)
        # One that a manifest declared stays, empty: `kubectl delete -f` fails on an object that is already gone.
        if (configuration := await self._configuration()) and not _is_declared(configuration):
            await self._client.request("DELETE", resources.WEBHOOK_CONFIGURATIONS.path("", NAME))
            self._say(f"deleted MutatingWebhookConfiguration {NAME}")

    async def _configuration(self) -> Json:
        return await self._client.get(resources.WEBHOOK_CONFIGURATIONS, "", NAME) or {}

    async def _check_namespace(self) -> None:
        for webhook in (await self._configuration()).get("webhooks") or ():
            home = webhook["clientConfig"].get("service", {}).get("namespace", self._namespace)
            if home != self._namespace:
                raise UninstallError(f"podberth runs in namespace {home}, not {self._namespace}: give -n {home}")

    @asynccontextmanager
    async def _sole_writer(self) -> AsyncIterator[None]:
        namespace = await self._client.get(resources.NAMESPACES, "", self._namespace)
        if not namespace or "deletionTimestamp" in namespace["metadata"]:
            yield  # No Lease can be held there.
            return
        client = self._client
        owners = partial(lease_owners, client, self._namespace)
        elector = Elector(client, self._namespace, NAME, IDENTITY, _LEASE_SECONDS, owners=owners)
        wait = await elector.seize(await uninstall_mark(client, self._namespace))
        holding, waited = asyncio.create_task(elector.hold()), False
        try:
            if wait:
                self._say(f"took the Lease; waiting {wait:g}s for the leader to stand down")
                await asyncio.sleep(wait)
            self._client, waited = client.fenced(elector.fence), True
            yield
        finally:
            self._client = client
            holding.cancel()
            await asyncio.wait([holding])
            if waited:  # Otherwise the next attempt must wait as well.
                await elector.release()

    async def _switch_off_webhooks(self) -> None:
        if (await self._configuration()).get("webhooks"):
            await self._client.patch(resources.WEBHOOK_CONFIGURATIONS, "", NAME, {"webhooks": None})
            await asyncio.sleep(_UNLOAD_SECONDS)
            if (await self._configuration()).get("webhooks"):
                raise UninstallError(
                    f"a podberth outside namespace {self._namespace} has restored the webhook configuration: "
                    "give its namespace with -n"
                )

    async def _clean_pass(self) -> bool:
        """Undo what can be undone now. Returns whether there was nothing to do."""
        self._left, before = [], self._progress_at
        await self._end_moves()
        try:
            await self._release_pods()
            await self._remove_labels(needed=await self._restore_templates())
        except KubeError as error:
            self._left.append(str(error))
            await asyncio.sleep(getattr(error, "retry_after", None) or 0)
        return not self._left and self._progress_at == before

    def _done(self, what: str) -> None:
        if what in self._undone:
            self._left.append(f"it {what} more than once, as another writer keeps undoing that")
        else:
            self._undone.add(what)
            self._progress_at = time.monotonic()
            self._say(what)

    @contextmanager
    def _attempt(self, done: str, otherwise: str) -> Iterator[None]:
        """One object's refusal must not stop the others, and one that is gone needs nothing."""
        try:
            with ignoring(404):
                yield
                self._done(done)
        except (ApiError, UninstallError, ValueError) as error:
            self._left.append(f"{otherwise}: {error}")

    async def _end_moves(self) -> None:
        """It lists every pod, and nothing starts another move, so one success is enough."""
        if self._moves_ended:
            return
        try:
            for move in await undo_all(self._client):
                if move.given_back_at:
                    self._done(f"undid the surge of pod {move.record.namespace}/{move.spec.pod}")
                self._done(f"ended the move of pod {move.record.namespace}/{move.spec.pod}")
            self._moves_ended = True
        except KubeError as error:
            self._left.append(str(error))

    async def _release_pods(self) -> None:
        patch = {"spec": {"schedulingGates": [{"name": names.GATE, "$patch": "delete"}]}}
        for pod in await self._client.list(resources.PODS, params={"fieldSelector": "spec.nodeName="}):
            if {"name": names.GATE} in pod["spec"].get("schedulingGates", ()):
                namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
                path = resources.PODS.path(namespace, name)
                with self._attempt(f"released pod {namespace}/{name}", f"pod {namespace}/{name} is still held"):
                    await self._client.request("PATCH", path, body=patch, content_type=STRATEGIC_PATCH)

    async def _restore_templates(self) -> dict[str, str]:
        """Returns the keys whose labels some DaemonSet may still depend on, each with the reason."""
        needed: dict[str, str] = {}
        for body in await self._client.list(resources.DAEMON_SETS):
            metadata = body["metadata"]
            name = f"DaemonSet {metadata['namespace']}/{metadata['name']}"
            keys = _steering_keys(body["spec"]["template"]["spec"].get("nodeSelector"))
            if keys or any(key in metadata.get("annotations", ()) for key in _OWN_ANNOTATIONS):
                needed |= dict.fromkeys(keys, f"{name} selects it")
                with self._attempt(f"restored the template of {name}", f"{name} is still steered"):
                    await self._restore_template(body)
            if body.get("status", {}).get("observedGeneration", 0) < metadata["generation"]:
                reason = f"the DaemonSet controller has not yet seen the template of {name}"
                needed.setdefault(steer_key(metadata["namespace"], metadata["name"]), reason)
        return needed

    async def _restore_template(self, body: Json) -> None:
        daemon_set, metadata = decode_daemon_set(msgspec.json.encode(body)), body["metadata"]
        own = unsteered_template(daemon_set).placement
        # Every steering label is about to go, so a key that was copied from another DaemonSet goes too.
        selector = {key: value for key, value in own.node_selector.items() if not key.startswith(names.STEER_PREFIX)}
        wanted = Template(replace(own, node_selector=selector))
        patch = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": metadata["resourceVersion"]},
            *placement_operations("/spec/template/spec", daemon_set.template.shared.placement, wanted.placement),
            *annotation_operations(metadata.get("annotations"), template_annotations(wanted)),
        ]
        written = await self._client.patch(resources.DAEMON_SETS, daemon_set.namespace, daemon_set.name, patch)
        if _steering_keys(written["spec"]["template"]["spec"].get("nodeSelector")):
            raise UninstallError("a webhook put its key back")
        # That made podberth the manager of the selector and tolerations, and the owner's next apply would conflict.
        if managers := [entry for entry in metadata.get("managedFields", ()) if entry.get("manager") != FIELD_MANAGER]:
            patch = [
                {"op": "test", "path": "/metadata/generation", "value": written["metadata"]["generation"]},
                {"op": "add", "path": "/metadata/managedFields", "value": managers},
            ]
            with suppress(ApiError):  # Someone has written it since, and their record must stand.
                await self._client.patch(resources.DAEMON_SETS, daemon_set.namespace, daemon_set.name, patch)

    async def _remove_labels(self, needed: dict[str, str]) -> None:
        labelled: dict[str, list[str]] = {}
        for node in await self._client.list(resources.NODES, accept=METADATA_ONLY_LIST):
            for key in _steering_keys(node["metadata"].get("labels")):
                labelled.setdefault(key, []).append(node["metadata"]["name"])
        for key, nodes in labelled.items():
            if key in needed:
                self._left.append(f"label {key} stays, as {needed[key]}")
                continue
            removed = f"removed label {key} from {counted(len(nodes), 'node')}"
            with self._attempt(removed, f"label {key} may still be on {some(nodes)}"):
                await write_labels(self._client, key, nodes, present=False)


def _is_declared(configuration: Json) -> bool:
    """The chart labels its objects with the release, and the operator labels what it creates only with its name."""
    return "app.kubernetes.io/instance" in configuration["metadata"].get("labels", ())


def _steering_keys(labels: dict[str, str] | None) -> list[str]:
    return [key for key in labels or () if key.startswith(names.STEER_PREFIX)]
