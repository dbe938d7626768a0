"""The connection to one cluster as one user, kept usable while its credentials expire and rotate."""

import asyncio
import logging
import os
import ssl
import time
from typing import NamedTuple

from yarl import URL

from podberth.kube.credentials import Credentials, impersonation, source_of
from podberth.kube.errors import ConfigError
from podberth.kube.flags import ConnectionFlags
from podberth.kube.kubeconfig import Target, choose_target
from podberth.kube.oidc import EXPIRY_MARGIN_SECONDS
from podberth.kube.transport import Trust, data_or_file, proxy_for, tls_context

# Unlike structlog, this keeps off standard output in a command that has not set up logging.
log = logging.getLogger(__name__)

_REFRESH_SECONDS = 60.0
_MIN_REFRESH_SECONDS = 5.0
_RENEWAL_TIMEOUT_SECONDS = 180.0


class Access(NamedTuple):
    """What a request needs of the credentials."""

    tls: ssl.SSLContext
    headers: list[tuple[str, str]]


class Connection:
    """Owns the credentials in use and their TLS context, and reads them again before they expire."""

    def __init__(self, target: Target, request_timeout: float | None = None) -> None:
        self.name, self.namespace, self.request_timeout = target.name, target.namespace, request_timeout
        self.server = _base_url(target.cluster.server)
        self.proxy = proxy_for(self.server, target.cluster.proxy_url)
        self.may_compress = not target.cluster.disable_compression
        self._target = target
        # Like kubectl, podberth sends no credentials without TLS. `kubectl proxy` needs none.
        self._source = source_of(target) if self.server.startswith("https:") else None
        self._access: Access | None = None
        self._trust = Trust()
        self._loaded_at = self._refresh_at = 0.0
        self._lock = asyncio.Lock()

    async def access(self) -> Access:
        async with self._lock:
            if self._access is None or time.time() >= self._refresh_at:
                try:
                    self._access = await self._refresh()
                except ConfigError as error:
                    if self._access is None:
                        raise
                    # They are read ahead of their expiry, so the ones in hand may well still work.
                    log.warning("keeping the earlier credentials: %s", error)
                    self._loaded_at = time.time()
                    self._refresh_at = self._loaded_at + _MIN_REFRESH_SECONDS
            return self._access

    def rejected(self) -> None:
        """After a 401, read the credentials again soon, though not once for every request."""
        self._refresh_at = min(self._refresh_at, self._loaded_at + _MIN_REFRESH_SECONDS)

    async def _refresh(self) -> Access:
        try:
            # The first login may wait for a person. A later one must not hold up every request for good.
            async with asyncio.timeout(_RENEWAL_TIMEOUT_SECONDS if self._access else None):
                credentials = await self._source() if self._source else Credentials()
            tls = self._tls(credentials)
        except (OSError, ValueError) as error:
            raise ConfigError(f"cannot load the cluster's credentials: {str(error) or 'timed out'}") from error
        self._loaded_at = now = time.time()
        due = now + _REFRESH_SECONDS if credentials.expires is None else credentials.expires - EXPIRY_MARGIN_SECONDS
        self._refresh_at = max(due, now + _MIN_REFRESH_SECONDS)
        authorization = [("Authorization", credentials.authorization)] if credentials.authorization else []
        return Access(tls, authorization + impersonation(self._target.user))

    def _tls(self, credentials: Credentials) -> ssl.SSLContext:
        cluster = self._target.cluster
        trust = Trust(
            data_or_file(cluster.certificate_authority_data, cluster.certificate_authority),
            credentials.certificate,
            credentials.key,
            cluster.tls_server_name,
            cluster.insecure_skip_tls_verify,
        )
        if self._access and trust == self._trust:
            return self._access.tls  # Pooled connections are keyed by their context.
        try:
            tls = tls_context(trust)
        except ssl.SSLError as error:
            raise ConfigError(
                f"the certificate authority, or the client certificate and its key, cannot be used: {error}"
            ) from error
        self._trust = trust
        return tls


def connection_from(flags: ConnectionFlags) -> Connection:
    return Connection(choose_target(flags), flags.request_timeout or None)


def find_connection(kubeconfig: str | os.PathLike[str] | None = None, context: str | None = None) -> Connection:
    return connection_from(ConnectionFlags(os.fspath(kubeconfig) if kubeconfig else None, context))


def _base_url(server: str) -> str:
    """A path is kept, since gateways such as Rancher serve each cluster under one."""
    try:
        url = URL(server if "://" in server else f"http://{server}")
    except ValueError:
        url = URL()
    if not url.host or url.scheme not in ("http", "https"):
        raise ConfigError(f'the server "{server}" is not an address such as https://HOST:6443')
    return f"{url.scheme}://{server.split('://', 1)[-1].partition('?')[0].partition('#')[0].rstrip('/')}"
