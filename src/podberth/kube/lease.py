"""Leader election on a Lease. Who leads depends on local clocks alone, so skew between machines does not matter."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime

import structlog

from podberth.kube.client import Client, Json
from podberth.kube.errors import ApiError, FencedError, KubeError, ignoring
from podberth.kube.resources import LEASES

log = structlog.get_logger()

SEIZED = "podberth.dev/seized-at"
"""On the Lease, changed by each write of whoever seized it. Unlike the holder, it still shows after they are done."""


class Elector:
    """Owns this replica's view of the Lease, and the time until which it may write as the leader."""

    def __init__(
        self,
        client: Client,
        namespace: str,
        name: str,
        identity: str,
        duration: float,
        may_lead: Callable[[Mapping[str, str]], Awaitable[bool]] | None = None,
        owners: Callable[[], Awaitable[list[Json]]] | None = None,
    ) -> None:
        """`may_lead` is asked, with the Lease's annotations, before a Lease is created or taken. A no dismisses.

        `owners` is asked then too, for the Lease's owner references.
        """
        self.identity = identity
        self.leader_seen_alive = False
        """Whether another replica has written the Lease while this one looked on."""
        self.dismissed = asyncio.Event()
        """Set once someone has seized the Lease, or kept it, since this one first looked, and until `rejoin`."""
        self._may_lead, self._owners = may_lead, owners
        self._ownership: Json = {}
        self._seizing = False
        self._marks: Mapping[str, str] = {}
        self._seized_at: str | None = None
        self._complaint = ""
        self._client, self._namespace, self._name, self._duration = client, namespace, name, duration
        self._lease: Json = {}
        self._taken_until = 0.0
        self._valid_until = 0.0
        self._made_at, self._heard_at = time.monotonic(), -math.inf

    @property
    def has_leader(self) -> bool:
        """Whether some replica has just written the Lease. One that hands it over is followed within a moment."""
        return self.leading or time.monotonic() < self._heard_at + self._duration / 3

    @property
    def expects_leader(self) -> bool:
        """Whether there is a leader, or so far no more time has passed without one than a takeover needs."""
        return time.monotonic() < max(self._made_at, self._heard_at) + 2 * self._duration

    @property
    def leading(self) -> bool:
        return time.monotonic() < self._valid_until

    @property
    def holder(self) -> str:
        return str(self._lease.get("spec", {}).get("holderIdentity") or "")

    def fence(self) -> None:
        if not self.leading:
            raise FencedError("this replica does not hold the Lease")

    async def look(self) -> None:
        """Read the Lease for the first time. Whoever seizes it from then on dismisses this one."""
        await self._keep_trying(self._read)

    def rejoin(self) -> None:
        """Forget the dismissal. Call `look` next."""
        self._seized_at = None
        self.dismissed.clear()

    async def acquire(self) -> None:
        await self._keep_trying(self._try_acquire)

    async def seize(self, marks: Mapping[str, str] | None = None) -> float:
        """Take the Lease whoever holds it, and dismiss them all. Returns how long the last holder may go on writing.

        `marks` are annotations to leave on the Lease.
        """
        self._seizing, self._marks = True, marks or {}
        await self._find_owners()
        while True:
            while not self._lease:
                await self._read()
                await self._create_if_missing()
            term = self._lease.get("spec", {}).get("leaseDurationSeconds", self._duration) if self.holder else 0
            with ignoring(409):
                await self._write(self.identity)
                return float(term)
            await self._read()

    async def hold(self, annotations: Callable[[], Mapping[str, str | None]] = dict) -> None:
        """Renew the Lease, each time with these annotations, and return when it is lost. None removes one."""
        while True:
            await asyncio.sleep(self._duration / 7)
            if not self.leading:
                return
            try:
                await self._write(self.identity, annotations())
            except KubeError as error:
                if not (isinstance(error, ApiError) and error.status == 409):
                    log.warning("cannot renew the Lease", error=str(error))
                # A conflict may be a change to its metadata, or a renewal whose answer was lost.
                with suppress(KubeError):
                    await self._read()
                if self.holder != self.identity or self.dismissed.is_set():
                    self._valid_until = 0.0
                    return

    async def release(self) -> None:
        """Hand over at once, so that the next leader need not wait for the Lease to run out."""
        self._valid_until = 0.0
        if self._seized_at is None:
            return  # It never reached the API server, so there is nothing to wait for.
        with suppress(KubeError):
            await self._read()
            if self.holder == self.identity:
                await self._write("")

    async def _keep_trying(self, attempt: Callable[[], Awaitable[bool | None]]) -> None:
        """Until the attempt neither fails nor returns False."""
        while True:
            pause = self._duration / 15
            try:
                if await attempt() is not False:
                    return
                self._complaint = ""
            except KubeError as error:
                pause = max(pause, getattr(error, "retry_after", None) or 0)
                if not (isinstance(error, ApiError) and error.status == 409) and str(error) != self._complaint:
                    self._complaint = str(error)
                    log.warning("cannot take part in the election; retrying", error=str(error))
            await asyncio.sleep(pause)

    async def _try_acquire(self) -> bool:
        await self._read()
        if self._lease and time.monotonic() < self._taken_until:
            return False
        if self._may_lead and not await self._may_lead(self._annotations):
            self.dismissed.set()
        if self.dismissed.is_set():
            return False
        await self._find_owners()
        await self._create_if_missing()
        if not self._lease or self.dismissed.is_set() or time.monotonic() < self._taken_until:
            return False
        await self._write(self.identity)
        return True

    @property
    def _annotations(self) -> dict[str, str]:
        return dict(self._lease.get("metadata", {}).get("annotations", {}))

    async def _find_owners(self) -> None:
        if self._owners and (references := await self._owners()):
            self._ownership = {"ownerReferences": references}

    async def _create_if_missing(self) -> None:
        if not self._lease:
            metadata = {"name": self._name, "namespace": self._namespace, **self._ownership}
            await self._client.apply(LEASES, {"metadata": metadata})
            await self._read()

    async def _read(self) -> None:
        lease = await self._client.get(LEASES, self._namespace, self._name, seconds=self._duration / 3) or {}
        before, spec = self._lease.get("spec"), lease.get("spec") or {}
        self._lease = lease
        seized_at = self._annotations.get(SEIZED, "")
        if self._seized_at is None:
            self._seized_at = seized_at
        elif seized_at not in ("", self._seized_at) and not self._seizing:
            self._valid_until = 0.0
            self.dismissed.set()
        # A Lease that was deleted has no spec to go by, and its holder may not know yet: the earlier term stands.
        if spec and spec != before:
            self.leader_seen_alive = before is not None and self.holder not in ("", self.identity)
            self._heard_at = time.monotonic() - (_age(spec) if before is None else 0)
            term = spec.get("leaseDurationSeconds") or self._duration
            self._taken_until = 0.0 if self.holder in ("", self.identity) else time.monotonic() + term

    async def _write(self, holder: str, annotations: Mapping[str, str | None] | None = None) -> None:
        sent_at = time.monotonic()
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = self._lease.get("spec", {}) | {
            "holderIdentity": holder,
            "leaseDurationSeconds": math.ceil(self._duration),
            "renewTime": now,
        }
        if holder and holder != self.holder:
            spec |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        body = self._lease | {"spec": spec}
        if holder and holder != self.holder:
            body["metadata"] = body["metadata"] | self._ownership
        if changed := {**self._marks, SEIZED: now} if self._seizing else annotations:
            kept = {key: value for key, value in {**self._annotations, **changed}.items() if value is not None}
            body["metadata"] = body["metadata"] | {"annotations": kept}
        self._lease = await self._client.replace(LEASES, body, seconds=self._duration / 3)
        self._heard_at = sent_at
        if holder:
            # The last third is the margin in which writes already on their way must land.
            self._valid_until = sent_at + self._duration * 2 / 3


def _age(spec: Json) -> float:
    """By two machines' clocks, so it serves only `has_leader`, and only until this replica has seen a renewal."""
    renewed = spec.get("holderIdentity") and spec.get("renewTime")
    return abs(time.time() - datetime.fromisoformat(renewed).timestamp()) if renewed else math.inf
