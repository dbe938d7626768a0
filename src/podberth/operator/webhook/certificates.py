"""The serving certificate, from the replicas' shared Secret or from mounted files.

A new one is first added to the webhook configuration's bundle, and served only after the API servers have had time
to load that. The one before stays in the bundle, so no request ever meets a certificate that is not trusted.
"""

import asyncio
import base64
import ssl
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import structlog

from podberth.kube.key_pairs import KeyPair, issue_pair, load_pair
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context
from podberth.operator.runtime.settings import SECRET_NAME
from podberth.operator.runtime.watched_object import Notifier, WatchedObject

log = structlog.get_logger()

_SETTLE_SECONDS = 3.0
_POLL_SECONDS = 1.0
_SWITCH_POLL_SECONDS = 0.2
_GENERATIONS = ("tls", "previous")  # In the Secret, as NAME.crt and NAME.key.

_Material = tuple[bytes, bytes, bytes]


class Certificates(Notifier):
    """Owns the key pairs that this replica offers for trust, and the choice of the one that it serves."""

    def __init__(self, source: WatchedObject | Path, configuration: WatchedObject) -> None:
        super().__init__()
        self.serving: KeyPair | None = None
        self.offered: list[KeyPair] = []
        """Newest first."""
        self.problem = ""
        """Why the last certificate that was read cannot be used."""
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.tls.sni_callback = self._choose
        self._source, self._configuration = source, configuration
        self._material: list[_Material] = []
        self._trusted_since: tuple[KeyPair, float] | None = None

    @property
    def bundle(self) -> bytes:
        pairs = [*self.offered, *filter(None, [self.serving])]
        return b"".join(dict.fromkeys(pair.authority.strip() + b"\n" for pair in pairs if pair.authority))

    def is_trusted(self, pair: KeyPair | None) -> bool:
        webhooks = self._configuration.current.get("webhooks") or ()
        bundles = {webhook["clientConfig"].get("caBundle", "") for webhook in webhooks}
        return bool(pair and bundles) and all(pair and pair.authority.strip() in base64.b64decode(b) for b in bundles)

    async def run(self) -> None:
        changed = asyncio.Event()
        with ExitStack() as listening:
            for watched in (self._source, self._configuration):
                if isinstance(watched, WatchedObject):
                    listening.enter_context(watched.notifying(changed.set))
            while True:
                before = (self.bundle, self.serving)
                self._read()
                self._switch()
                if (self.bundle, self.serving) != before:
                    self.notify()
                idle = _POLL_SECONDS if isinstance(self._source, Path) else None
                switching = self.offered and self.offered[0] != self.serving
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _SWITCH_POLL_SECONDS if switching else idle)
                changed.clear()

    def _choose(self, connection: ssl.SSLSocket | ssl.SSLObject, _name: str | None, _context: ssl.SSLContext) -> None:
        if self.serving:
            connection.context = self.serving.context

    def _read(self) -> None:
        material = _from_folder(self._source) if isinstance(self._source, Path) else _from_secret(self._source)
        if material == self._material:
            return
        self._material = material
        pairs, self.problem = [], ""
        for certificate, key, authority in material:
            try:
                if not authority and self.serving and self.serving.authority:
                    raise ValueError("the CA certificate has gone missing")
                pairs.append(load_pair(certificate, key, authority))
            except ValueError as error:
                self.problem = str(error)
                log.warning("ignoring a certificate that cannot be used", error=self.problem)
        if isinstance(self._source, Path):
            # The files hold one pair only, and another replica may still be serving the one before.
            pairs = [*pairs, *(pair for pair in self.offered if pair not in pairs)][:2]
        self.offered = pairs

    def _switch(self) -> None:
        if not self.offered or self.serving == (newest := self.offered[0]):
            return
        if not (self.serving and self.is_trusted(self.serving)):
            # There is nothing to lose. The older one is trusted for longer, if it is at all.
            self._serve(next(filter(self.is_trusted, reversed(self.offered)), newest))
        elif not self.is_trusted(newest):
            self._trusted_since = None
        elif not self._trusted_since or self._trusted_since[0] != newest:
            self._trusted_since = newest, time.monotonic()
        elif time.monotonic() - self._trusted_since[1] >= min(_SETTLE_SECONDS, self.serving.expires - time.time()):
            self._serve(newest)

    def _serve(self, pair: KeyPair) -> None:
        if pair.expires < time.time() and self.offered[0].expires > pair.expires:
            pair = self.offered[0]
        if pair != self.serving:
            self.serving = pair
            metrics.CERTIFICATE_EXPIRY.set(pair.expires)
            log.info("serving a certificate", expires=pair.parsed.not_valid_after_utc.isoformat())


class Issuer:
    """On the leader: puts a new certificate into the Secret when a third of the last one's life is left."""

    def __init__(self, context: Context, secret: WatchedObject, certificates: Certificates) -> None:
        self._context, self._secret, self._certificates = context, secret, certificates
        self._queue = context.queue("certificate", self._reconcile, max_backoff=5)

    async def run(self) -> None:
        self._queue.add(SECRET_NAME)
        with self._secret.notifying(lambda: self._queue.add(SECRET_NAME)):
            await self._queue.run()

    async def _reconcile(self, _: str) -> None:
        host, lifetime = self._context.settings.webhook_host, self._context.settings.certificate_lifetime
        with suppress(ValueError, IndexError):
            newest = load_pair(*_from_secret(self._secret)[0])
            if newest.serves(host) and (left := newest.expires - lifetime / 3 - time.time()) > 0:
                self._queue.add_after(SECRET_NAME, min(left, 3600))
                return
        serving = self._certificates.serving
        pairs = [issue_pair(host, lifetime), *([serving] if serving and serving.serves(host) else [])]
        data = {
            f"{generation}.{suffix}": base64.b64encode(content).decode()
            for generation, pair in zip(_GENERATIONS, pairs, strict=False)
            for suffix, content in (("crt", pair.certificate), ("key", pair.key))
        }
        await self._secret.write(self._context.client, {"data": data})
        log.info("issued a certificate", host=host)


def _from_secret(secret: WatchedObject) -> list[_Material]:
    data = {key: base64.b64decode(value) for key, value in (secret.current.get("data") or {}).items()}
    present = (name for name in _GENERATIONS if f"{name}.crt" in data)
    return [(data[f"{name}.crt"], data.get(f"{name}.key", b""), data[f"{name}.crt"]) for name in present]


def _from_folder(folder: Path) -> list[_Material]:
    def read(name: str) -> bytes:
        try:
            return (folder / name).read_bytes()
        except OSError:
            return b""

    return [(read("tls.crt"), read("tls.key"), read("ca.crt"))]
