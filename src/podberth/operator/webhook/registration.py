"""Keeping the webhook configuration as the policies need it, and finding out whether it works."""

import asyncio
import base64
import time
from collections.abc import Callable

import structlog

from podberth.decisions.changes import policy_changed
from podberth.kube.client import MERGE_PATCH, Json
from podberth.kube.errors import ApiError, KubeError, ignoring
from podberth.kube.resources import POD_MOVES
from podberth.model.moves import PodMove
from podberth.model.policy import Policy
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, resource_of
from podberth.operator.runtime.settings import NAME
from podberth.operator.runtime.watched_object import WatchedObject
from podberth.operator.webhook.certificates import Certificates
from podberth.operator.webhook.configuration import desired_webhooks, probe_path
from podberth.operator.webhook.secret_path import secret_prefix, without_secret

log = structlog.get_logger()

_PROBE_EVERY_SECONDS = 30.0
_RETRY_PROBE_SECONDS = 2.0
_LOADING_SECONDS = 4.0
_LINGER_SECONDS = 5.0  # Requests often follow each other, and each change makes every API server load all webhooks.
_FRESH_PROBE_SECONDS = 2.0  # A burst of evictions shares one probe.
_MAX_REPAIR_PAUSE_SECONDS = 60.0
_SELECTORS = ("namespaceSelector", "objectSelector")
_UNREACHABLE = "the API server cannot call the webhook; check that it can reach podberth's Service and port"


class Registration:
    """Owns the webhook configuration on the leader, and the verdict of the last probe."""

    def __init__(self, context: Context, configuration: WatchedObject, certificates: Certificates) -> None:
        self.registered = False
        self.problem = ""
        """Why pods are not being placed, if that is known."""
        self.listeners: list[Callable[[], None]] = []
        self._context, self._configuration, self._certificates = context, configuration, certificates
        self._queue = context.queue("webhook", self._reconcile, max_backoff=5)
        self._covered: set[tuple[str, int]] = set()
        self._directed: frozenset[str] = frozenset()
        self._written: list[Json] = []
        self._written_bundle = ""
        self._verifying = asyncio.Lock()
        self._probed_at = self._repaired_at = self._repair_pause = 0.0
        context.cache.listen(Policy, lambda old, new: self.refresh() if policy_changed(old, new) else None)
        context.cache.listen(PodMove, self._on_record)

    @property
    def available(self) -> bool:
        return self.registered and not self.problem and self._probed_at > 0

    def covers(self, policy: Policy) -> bool:
        """Whether the API server is known to have loaded webhooks that serve this version of the policy."""
        return (policy.uid, policy.generation) in self._covered

    def directs_in(self, namespace: str) -> bool:
        """Whether it is known to send the pods of this namespace, so that a requested move can be directed."""
        return namespace in self._directed

    def refresh(self) -> None:
        self._queue.add(NAME)

    async def verify(self) -> None:
        """Make sure that `available` rests on a recent probe."""
        async with self._verifying:
            if self.available and time.monotonic() - self._probed_at > _FRESH_PROBE_SECONDS:
                await self._probe(self._written, 0)

    async def run(self) -> None:
        self.refresh()
        try:
            with self._configuration.notifying(self.refresh), self._certificates.notifying(self.refresh):
                await self._queue.run()
        finally:
            metrics.WEBHOOK_AVAILABLE.set(0)

    def _on_record(self, old: PodMove | None, new: PodMove | None) -> None:
        was_open, is_open = (bool(each and each.spec.request and each.is_open) for each in (old, new))
        if is_open and not was_open and new and new.namespace not in self._directed:
            self.refresh()
        elif was_open and not is_open:
            self._queue.add_after(NAME, _LINGER_SECONDS)

    async def _reconcile(self, _: str) -> None:
        if not self._certificates.serving:
            return
        policies = list(self._context.cluster.policies)
        requesting = frozenset(record.namespace for record in self._context.cluster.moves.open_requests())
        self._directed &= requesting
        prefix = secret_prefix(self._certificates.serving)
        desired = desired_webhooks(policies, self._context.settings, prefix, requesting)
        try:
            if not await self._write(desired):
                return
        except KubeError as error:
            if isinstance(error, ApiError) and error.status == 409:
                raise
            # A refusal may quote the address, and tenants read this in their policies' status.
            self._report(f"cannot write the webhook configuration: {without_secret(str(error))}")
            raise KubeError(self.problem) from None
        self.registered = True
        if await self._probe(desired, _LOADING_SECONDS):
            self._covered = {(policy.uid, policy.generation) for policy in policies}
            self._directed = requesting
            self._report("")
        self._queue.add_after(NAME, _RETRY_PROBE_SECONDS if self.problem else _PROBE_EVERY_SECONDS)

    async def _write(self, desired: list[Json]) -> bool:
        live = self._configuration.current
        present = {webhook["name"]: webhook for webhook in live.get("webhooks") or ()}
        # Without a CA of its own to offer, podberth leaves the bundle to whoever injects it.
        bundle = base64.b64encode(self._certificates.bundle).decode() or _injected_bundle(live)
        wanted = [_completed(webhook, present.get(webhook["name"], {}), bundle) for webhook in desired]
        if {webhook["name"]: webhook for webhook in wanted} != present:
            if (desired, bundle) == (self._written, self._written_bundle) and (pause := self._pause_before_repair()):
                self._report("another writer keeps changing the webhook configuration")
                self._queue.add_after(NAME, pause)
                return False
            await self._configuration.write(self._context.client, {"webhooks": wanted})
            log.info("webhook configuration written", webhooks=len(wanted))
        self._written, self._written_bundle = desired, bundle
        return True

    def _pause_before_repair(self) -> float:
        """Repair at once, but ever more slowly against someone who undoes it."""
        since = time.monotonic() - self._repaired_at
        if since < self._repair_pause:
            return self._repair_pause - since
        fighting = since < self._repair_pause + 2
        self._repair_pause = min(self._repair_pause * 2, _MAX_REPAIR_PAUSE_SECONDS) if fighting else 0.05
        self._repaired_at = time.monotonic()
        return 0.0

    async def _probe(self, webhooks: list[Json], patience: float) -> bool:
        deadline, pause = time.monotonic() + patience, 0.005
        while not await self._answered(webhooks):
            if time.monotonic() > deadline:
                self._report(_UNREACHABLE)
                self._queue.add_after(NAME, _RETRY_PROBE_SECONDS)
                return False
            await asyncio.sleep(pause := pause * 2)
        self._probed_at = time.monotonic()
        return True

    async def _answered(self, webhooks: list[Json]) -> bool:
        path, probed = probe_path(webhooks), webhooks[-1]["rules"][0]["resources"]
        # The verdict holds for everyone, so it rests on a cluster policy if there is one, and on a sound one.
        policy = min(self._context.cluster.policies, key=lambda each: (bool(each.problems), each.order), default=None)
        if policy:
            target = resource_of(policy).path(policy.namespace, policy.name, "status")
        elif POD_MOVES.plural in probed and (request := next(self._context.cluster.moves.open_requests(), None)):
            target = POD_MOVES.path(*request.key)
        else:
            return True  # There is nothing to try it on, and nothing to place.
        with ignoring(404):
            reply = await self._context.client.request(
                "PATCH", target, body={}, content_type=MERGE_PATCH, params={"dryRun": "All"}
            )
            return any(path in warning for warning in reply.warnings)
        return False

    def _report(self, problem: str) -> None:
        if problem and problem != self.problem:
            log.warning("pods are not being placed", cause=problem)
        self.problem = problem
        metrics.WEBHOOK_AVAILABLE.set(self.available)
        for listener in self.listeners:
            listener()


def _injected_bundle(configuration: Json) -> str:
    bundles = (webhook["clientConfig"].get("caBundle") for webhook in configuration.get("webhooks") or ())
    return next(filter(None, bundles), "")


def _completed(webhook: Json, live: Json, bundle: str) -> Json:
    """With the bundle, and with the exclusions that managed clouds add to every webhook's selectors."""
    completed = webhook | {"clientConfig": webhook["clientConfig"] | ({"caBundle": bundle} if bundle else {})}
    for field in _SELECTORS:
        ours, theirs = (side.get(field, {}).get("matchExpressions", []) for side in (webhook, live))
        kept = [entry for entry in theirs if entry in ours or entry["operator"] in ("NotIn", "DoesNotExist")]
        if expressions := kept + [entry for entry in ours if entry not in kept]:
            completed[field] = webhook[field] | {"matchExpressions": expressions}
    return completed
