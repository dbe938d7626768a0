"""Proofs that a store holds what etcd has. A stalled watch looks like a quiet cluster, so only a list can tell."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from podberth.kube.client import Client
from podberth.kube.errors import ApiError, TransportError
from podberth.kube.resources import Resource
from podberth.kube.watch import GRACE_SECONDS, Listing, read_listing
from podberth.kube.workqueue import until_one_ends

_KEEP_PROOF_SECONDS = 1.0
# For each object that a list may scan in etcd: how long it is put off, and how much longer it may take.
_SCAN_DELAY_SECONDS = 20e-6
_SCAN_LIMIT_SECONDS = 2e-3
FEW = 100  # This many objects cost little more to list than one.


@dataclass(frozen=True)
class Scope:
    """The objects that a proof is about. By default, these are all that the informer watches."""

    namespace: str = ""
    name: str = ""
    labels: str = ""
    held: Callable[[], Iterable[tuple[str, str]]] | None = field(default=None, compare=False)
    """The keys of those that the store has. It is needed with `labels`, and otherwise spares a walk of the store."""
    size: int = field(default=0, compare=False)
    """How many objects the API server may have to scan for them."""


EVERYTHING = Scope()
NOTHING = Scope(name="-")  # No object has this name, so to list it costs the same in a cluster of any size.


@dataclass
class _Proof:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    started: float = -math.inf
    version: int = 0  # That of etcd, at or after the start.


class WatchPosition:
    """How far a watch has come. Its informer writes it, and proofs wait for it."""

    def __init__(self) -> None:
        self.version = ""
        self.lost_at: float | None = time.monotonic()
        self.readable = True
        self._progress = asyncio.Event()

    @property
    def live(self) -> bool:
        return self.lost_at is None

    def has_passed(self, version: int) -> bool:
        return not self.readable or int(self.version or 0) >= version

    def note_progress(self) -> None:
        self._progress.set()
        self._progress.clear()

    async def progress(self) -> None:
        await self._progress.wait()

    async def until(self, condition: Callable[[], bool]) -> None:
        while not (self.live and condition()):
            await self.progress()

    async def until_live(self) -> None:
        await self.until(lambda: True)


class Proofs:
    """Owns the recent proofs of one watch, which callers share. `params` are those that narrow the watch."""

    def __init__(
        self,
        client: Client,
        resource: Resource,
        namespace: str,
        params: dict[str, str],
        position: WatchPosition,
        keys: Callable[[], Iterable[tuple[str, str]]],
        on_stall: Callable[[], None],
    ) -> None:
        self._client, self._resource, self._namespace, self._params = client, resource, namespace, params
        self._position, self._keys, self._on_stall = position, keys, on_stall
        self._proofs: dict[Scope, _Proof] = {}
        self._scanning = asyncio.Lock()

    async def confirm(self, since: float, scope: Scope) -> _Proof:
        if scope not in self._proofs:
            old = time.monotonic() - _KEEP_PROOF_SECONDS
            self._proofs = {key: kept for key, kept in self._proofs.items() if kept.started > old or kept.lock.locked()}
        proof = self._proofs.setdefault(scope, _Proof())
        async with proof.lock:
            if proof.started < since and self._position.readable:
                await self._position.until_live()
                started = time.monotonic()
                if scope.size > FEW:
                    newest = await self.confirm(since, NOTHING)
                    started = newest.started
                    await until_one_ends(
                        self._position.until(lambda: self._position.has_passed(newest.version)), self._scan(scope)
                    )
                else:
                    proof.version = await self._compare(scope)
                proof.started = started
        return proof

    async def _scan(self, scope: Scope) -> None:
        """Any later change to the kind makes this needless, and one move causes some. So scans wait, and take turns."""
        await asyncio.sleep(scope.size * _SCAN_DELAY_SECONDS)
        async with self._scanning:
            await self._compare(scope)

    async def _compare(self, scope: Scope) -> int:
        """Wait for the store to show what etcd has. A watch is in order, so one version stands for all before it."""
        listing = await self.read(self._client, scope)

        def is_shown() -> bool:
            return self._position.has_passed(listing.version) or (
                self._position.has_passed(listing.last_change) and listing.keys.issuperset(self._held(scope))
            )

        while not (self._position.live and is_shown()):
            try:
                async with asyncio.timeout(GRACE_SECONDS):
                    await self._position.progress()
            except TimeoutError:
                if self._position.live:
                    self._on_stall()
                raise TransportError("the watch has stalled, or its API server is cut off from etcd") from None
        return listing.version

    def _held(self, scope: Scope) -> Iterable[tuple[str, str]]:
        if scope is NOTHING:
            return ()
        keys = (scope.held or self._keys)()
        return (key for key in keys if scope.namespace in ("", key[0]) and scope.name in ("", key[1]))

    async def read(self, client: Client, scope: Scope) -> Listing:
        seen = int(self._position.version or 0)
        # A list of one name across namespaces would scan them all.
        namespace = self._namespace or scope.namespace or ("default" if scope.name else "")
        params = {"fieldSelector": f"metadata.name={scope.name}"} if scope.name else {}
        params |= ({"labelSelector": scope.labels} if scope.labels else {}) | self._params
        extra_seconds = scope.size * _SCAN_LIMIT_SECONDS
        try:
            listing = await read_listing(client, self._resource, namespace, params, extra_seconds)
        except ApiError as error:
            if error.status != 400:
                raise
            # A stored object can hold a name or a selector that a query may not. To read more proves no less.
            listing = await read_listing(client, self._resource, namespace, self._params, extra_seconds)
        if listing.version < seen:
            # A watch from a version that a restored etcd has not reached is silent, and would pass for a current one.
            raise ApiError(504, f"the API server went back from version {seen} to {listing.version}".encode())
        return listing
