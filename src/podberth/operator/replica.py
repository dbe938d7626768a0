"""One running replica. Each serves admission from its own cache; the one that holds the Lease also writes."""

import asyncio
import gc
import secrets
import signal
import socket
import time
from contextlib import AsyncExitStack, suppress
from functools import partial

import structlog

from podberth import __version__
from podberth.kube import resources
from podberth.kube.client import Client, Json
from podberth.kube.config import Connection
from podberth.kube.errors import KubeError
from podberth.kube.events import EventRecorder
from podberth.kube.lease import Elector
from podberth.kube.workqueue import run_together, until_one_ends
from podberth.operator.enforce.controller import EnforceController
from podberth.operator.leader_report import lease_annotations
from podberth.operator.place.deletion_costs import DeletionCosts
from podberth.operator.place.events import PlacementEvents
from podberth.operator.place.overdue import OverdueReleases
from podberth.operator.place.releases import Releases
from podberth.operator.policy_status import Status
from podberth.operator.runtime import metrics
from podberth.operator.runtime.cache import Cache
from podberth.operator.runtime.context import Context
from podberth.operator.runtime.owners import Owners
from podberth.operator.runtime.pod_moves import PodMoves
from podberth.operator.runtime.settings import NAME, SECRET_NAME, Settings
from podberth.operator.runtime.watched_object import WatchedObject
from podberth.operator.steer.controller import SteeringController
from podberth.operator.uninstall_mark import UNINSTALLED, is_installed, is_installed_again, lease_owners, says_installed
from podberth.operator.webhook.admission import Admission
from podberth.operator.webhook.admission_request import Request
from podberth.operator.webhook.admit_evictions import EvictionAdmission
from podberth.operator.webhook.certificates import Certificates, Issuer
from podberth.operator.webhook.configuration import client_config
from podberth.operator.webhook.registration import Registration
from podberth.operator.webhook.secret_path import SecretPaths
from podberth.operator.webhook.server import WebhookServer, health_application, serving
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.owner_index import OwnerIndex

log = structlog.get_logger()

_FLUSH_EVENTS_SECONDS = 1.0
_STOOD_DOWN = "stood down for podberth uninstall; to resume, apply its manifests again or use kubectl rollout restart"


async def run_operator(connection: Connection, settings: Settings) -> None:
    """Run until SIGTERM or SIGINT."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await connection.access()
    async with Client(connection) as client:
        await Replica(client, settings).run(stop)


class _Admission(Admission):
    stood_down = False

    async def operations(self, request: Request) -> list[Json]:
        return [] if self.stood_down else await super().operations(request)


class Replica:
    """Owns what lasts as long as the process: the cache, the certificates, the webhook server and the election."""

    def __init__(self, client: Client, settings: Settings) -> None:
        self._client, self._settings = client, settings
        self._cache = Cache(client, Cluster(OwnerIndex(settings.owner_groups), settings.namespace))
        self._owners = Owners(client, self._cache.cluster)
        self._pod_moves = PodMoves(client, self._cache)
        self._configuration = WatchedObject(client, resources.WEBHOOK_CONFIGURATIONS, "", NAME)
        self._key_source = settings.cert_dir or WatchedObject(
            client, resources.SECRETS, settings.namespace, SECRET_NAME
        )
        self._certificates = Certificates(self._key_source, self._configuration)
        own = [each.informer for each in (self._configuration, self._key_source) if isinstance(each, WatchedObject)]
        self._informers = [*self._cache.informers, self._pod_moves.informer, *own]
        identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        installed = partial(is_installed, client, settings)
        owners = partial(lease_owners, client, settings.namespace) if settings.own_deployment else None
        self._elector = Elector(client, settings.namespace, NAME, identity, settings.lease_duration, installed, owners)
        self._admission = _Admission(self._cache, self._owners, self._pod_moves, settings)
        self._events = EventRecorder(client, NAME, identity)  # For the webhook, which needs no Lease.
        self._paths = SecretPaths(self._certificates, self._configuration)
        evictions = EvictionAdmission(client, self._cache, self._owners, self._elector, self._events, settings.stopped)
        self._server = WebhookServer(self._admission, evictions, self._paths)
        self._registration: Registration | None = None
        self._collected = False
        self._was_ready = not settings.metrics_address  # With no probe to fail, it counts as ready from the start.

    async def run(self, stop: asyncio.Event) -> None:
        settings = self._settings
        log.info("starting", version=__version__, identity=self._elector.identity, dry_run=settings.dry_run)
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, self._relist)
        self._publish_metrics()
        overdue = OverdueReleases(self._context(self._client, self._events), self._elector)
        lasting = (self._certificates.run(), self._owners.run(), self._events.run(), overdue.run())
        watching = asyncio.create_task(run_together(*(informer.run() for informer in self._informers), *lasting))
        try:
            async with AsyncExitStack() as servers:
                servers.enter_context(self._configuration.notifying(self._paths.refresh))
                if settings.metrics_address:
                    health = health_application(self._unhealthy, self._unready)
                    await servers.enter_async_context(serving(health, settings.metrics_address))
                webhook = serving(self._server.application(), settings.webhook_address, self._certificates.tls)
                await servers.enter_async_context(webhook)
                try:
                    await until_one_ends(stop.wait(), self._work_while_installed(), _outcome(watching))
                    log.info("stopping")
                except Exception:
                    log.exception("stopping after an unexpected error")
                    raise
                finally:
                    self._server.draining = True
                    # A replica that was never ready is in no Service, so it has no requests to wait for.
                    delay = settings.shutdown_delay if self._was_ready else 0
                    await asyncio.gather(self._elector.release(), asyncio.sleep(delay))
                    await self._server.finish_receiving()
        finally:
            watching.cancel()
            await asyncio.wait([watching])

    def _publish_metrics(self) -> None:
        """A follower has the namespaces' series too, so that its first moves as the leader are an increase."""
        cluster = self._cache.cluster
        metrics.NAMESPACE.existing = cluster.namespaces
        metrics.LEADER.set_function(lambda: self._elector.leading)
        metrics.PAUSED.set_function(lambda: bool(cluster.pause and cluster.pause.holds(time.time())))

    def _relist(self) -> None:
        log.info("listing everything again")
        for informer in self._informers:
            informer.relist()

    async def _work_while_installed(self) -> None:
        while True:
            await until_one_ends(self._elector.dismissed.wait(), self._take_part())
            self._admission.stood_down = True
            log.warning(_STOOD_DOWN)
            await self._wait_for_install()  # To exit would be to be restarted, and to undo the uninstall.
            log.info("installed again")
            self._elector.rejoin()
            self._admission.stood_down = False

    async def _wait_for_install(self) -> None:
        while True:
            await asyncio.sleep(self._settings.lease_duration / 15)
            with suppress(KubeError):
                if says_installed(self._configuration.current) and await is_installed_again(
                    self._client, self._settings
                ):
                    return

    async def _take_part(self) -> None:
        await self._elector.look()
        await self._ensure_namespace()
        for informer in self._informers:
            await informer.synced.wait()
        # The index lives as long as the process, and a collection that walked it would stall admission.
        gc.collect()
        gc.freeze()
        self._collected = True
        log.info("caches synced", nodes=len(self._cache.cluster.nodes), pods=self._cache.cluster.pods.count)
        while True:
            await self._elector.acquire()
            log.info("leading")
            await self._lead()
            log.warning("lost the Lease")

    async def _lead(self) -> None:
        client = self._client.fenced(self._elector.fence)
        events = EventRecorder(client, NAME, self._elector.identity)
        context = self._context(client, events)
        registration = self._registration = Registration(context, self._configuration, self._certificates)
        enforce = EnforceController(context, registration)
        jobs = [
            events.run(),
            registration.run(),
            enforce.run(),
            Releases(context).run(),
            PlacementEvents(context).run(),
            DeletionCosts(context).run(),
            SteeringController(context).run(),
            Status(context, enforce, registration).run(),
        ]
        if isinstance(self._key_source, WatchedObject):
            jobs.append(Issuer(context, self._key_source, self._certificates).run())
        report = partial(lease_annotations, self._elector.identity, context, registration, self._informers)
        held = context.report.held
        metrics.MOVES_HELD.count(metrics.NAMESPACE, lambda: [(key[0], hold.reason) for key, hold in held.items()])
        try:
            await until_one_ends(self._elector.hold(lambda: {**report(), UNINSTALLED: None}), run_together(*jobs))
        finally:
            held.clear()
            self._cache.stop_listening()
            self._registration = None
            await events.flush(_FLUSH_EVENTS_SECONDS)

    def _context(self, client: Client, events: EventRecorder) -> Context:
        return Context(self._settings, client, self._cache, self._cache.cluster, self._owners, self._pod_moves, events)

    async def _ensure_namespace(self) -> None:
        """Outside a cluster nothing else would make the namespace that holds the Lease and the Secret."""
        name = self._settings.namespace
        with suppress(KubeError):  # The election reports what follows from a failure here.
            if self._settings.webhook_url and not await self._client.get(resources.NAMESPACES, "", name):
                await self._client.create(resources.NAMESPACES, "", {"metadata": {"name": name}})

    def _unhealthy(self) -> str:
        if self._admission.stood_down:
            return ""
        limit = self._settings.watch_failure_limit
        dead = (informer for informer in self._informers if informer.seconds_lost > limit)
        return "; ".join(f"the watch on {i.resource.plural} is down: {i.error}" for i in dead)

    def _unready(self) -> str:
        if self._server.draining:
            return "stopping"
        if self._admission.stood_down:
            return _STOOD_DOWN
        for informer in sorted(self._informers, key=lambda informer: not informer.error):
            if not informer.synced.is_set():
                return f"{informer.resource.plural} are not synced" + (f": {informer.error}" if informer.error else "")
        if not self._collected:
            return "starting"
        if not self._certificates.serving:
            return f"there is no certificate to serve: {self._certificates.problem or 'the leader has not issued one'}"
        if self._registration:
            registered = self._registration.registered
        else:
            registered = self._elector.leader_seen_alive or self._webhooks_point_here()
        if registered and self._certificates.is_trusted(self._certificates.serving):
            self._was_ready = True
            return ""
        cause = self._registration and self._registration.problem
        return "the webhook is not registered" + (f": {cause}" if cause else "")

    def _webhooks_point_here(self) -> bool:
        here = client_config(self._settings, "")
        configs = [webhook["clientConfig"] for webhook in self._configuration.current.get("webhooks") or ()]
        return any(
            "service" in config if "service" in here else config.get("url", "").startswith(here["url"] + "/")
            for config in configs
        )


async def _outcome(task: asyncio.Task[None]) -> None:
    await asyncio.shield(task)
