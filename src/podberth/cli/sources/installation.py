"""Finding podberth in a cluster: its namespace, its leader, and what the leader reports."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec

from podberth.cli.errors import CommandError
from podberth.cli.options import check_name
from podberth.kube import resources
from podberth.kube.client import Client, Json
from podberth.kube.config import connection_from
from podberth.kube.errors import ApiError
from podberth.kube.flags import ConnectionFlags
from podberth.kube.identity import who_am_i
from podberth.model import names, pause
from podberth.model.objects import PauseNote
from podberth.model.wire import Timestamp, rfc3339, seconds
from podberth.operator.runtime.report import ANNOTATION, LeaderReport
from podberth.operator.runtime.settings import NAME

T = TypeVar("T")

_POLL_SECONDS = 0.2
_MAX_WAIT_SECONDS = 30.0


class Leader(NamedTuple):
    identity: str
    since: str
    report: LeaderReport | None
    """None until its first renewal, and while `podberth uninstall` holds the Lease."""


def with_installation(flags: ConnectionFlags, namespace: str | None, job: Callable[[Client, str], Awaitable[T]]) -> T:
    """Run the job with a client and podberth's namespace, which is looked up unless it is given."""
    if namespace is not None:
        check_name("--namespace", namespace)

    async def run() -> T:
        async with Client(connection_from(flags), patient=True) as client:
            return await job(client, namespace or await find_own_namespace(client))

    return asyncio.run(run())


async def find_own_namespace(client: Client) -> str:
    """Only cluster-wide objects are believed, since a tenant could make a Lease of podberth's name."""
    with suppress(ApiError):
        configuration = await client.get(resources.WEBHOOK_CONFIGURATIONS, "", NAME) or {}
        for webhook in configuration.get("webhooks") or ():
            if service := webhook["clientConfig"].get("service"):
                return str(service["namespace"])
    with suppress(ApiError):  # The webhook configuration holds the secret path, so the reader role may see only this.
        binding = await client.get(resources.CLUSTER_ROLE_BINDINGS, "", NAME) or {}
        for subject in binding.get("subjects") or ():
            if (subject["kind"], subject["name"]) == ("ServiceAccount", NAME):
                return str(subject["namespace"])
    return names.OWN_NAMESPACE


async def read_lease(client: Client, namespace: str) -> Json:
    """Empty if podberth is installed, but no replica has run yet."""
    if lease := await client.get(resources.LEASES, namespace, NAME):
        return lease
    with suppress(ApiError):
        if await client.get(resources.DEPLOYMENTS, namespace, NAME):
            return {}
    way_out = "install it, or name its own with -n"
    raise CommandError(f"podberth is not in namespace {namespace}, which has no Lease {NAME}: {way_out}")


async def read_leader(
    client: Client, namespace: str, awaited: Callable[[LeaderReport], bool] = lambda _report: True
) -> Leader | None:
    """Waits for up to two renewals of the Lease, for a sign of life and for a report that is as `awaited`."""
    lease = await read_lease(client, namespace)
    first = lease.get("spec") or {}
    term = first.get("leaseDurationSeconds", 0)
    deadline = time.monotonic() + min(term / 3 + 1, _MAX_WAIT_SECONDS)
    while identity := (spec := lease.get("spec") or {}).get("holderIdentity"):
        # A renewal that is seen to happen counts too, since this machine's clock may be wrong.
        age = time.time() - seconds(msgspec.convert(spec.get("renewTime"), Timestamp))
        alive, report = abs(age) < term or spec != first, _report_of(identity, lease)
        if (alive and report and awaited(report)) or time.monotonic() > deadline:
            return Leader(identity, spec.get("acquireTime", ""), report) if alive else None
        await asyncio.sleep(_POLL_SECONDS)
        lease = await read_lease(client, namespace)
    return None


async def store_pause(client: Client, namespace: str, annotation: str | None, reason: str = "") -> Leader | None:
    """Returns the leader, once it has had time to confirm it."""
    await read_lease(client, namespace)  # On any other namespace, the annotation would stop nothing.
    if annotation is None:
        ended = {"annotations": {names.PAUSED: None, names.PAUSE_NOTE: None}}
        await client.patch(resources.NAMESPACES, "", namespace, {"metadata": ended})
    else:
        # A long reason is cut and not refused, since nothing may stand in the way of an emergency stop.
        words = " ".join(reason.encode(errors="replace").decode().split())[: pause.LONGEST_REASON]
        note = msgspec.json.encode(PauseNote(await who_am_i(client), rfc3339(time.time()), words)).decode()
        metadata = {"name": namespace, "annotations": {names.PAUSED: annotation, names.PAUSE_NOTE: note}}
        # Unlike a patch, an apply makes this the manager of a value that was there already.
        await client.apply(resources.NAMESPACES, {"metadata": metadata}, manager=pause.MANAGER)
    return await read_leader(client, namespace, lambda report: report.pause == annotation)


def _report_of(identity: str, lease: Json) -> LeaderReport | None:
    with suppress(msgspec.DecodeError):
        report = msgspec.json.decode(lease["metadata"].get("annotations", {}).get(ANNOTATION, ""), type=LeaderReport)
        return report if report.leader == identity else None
    return None
