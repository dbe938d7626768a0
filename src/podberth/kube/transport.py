"""The way to a server: which proxy leads there, and how both ends prove who they are."""

import os
import ssl
import tempfile
from base64 import b64decode
from contextlib import suppress
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import aiohttp
import aiohttp_socks
from yarl import URL

from podberth import __version__
from podberth.kube.errors import ConfigError

NETWORK_ERRORS = (
    aiohttp.ClientError,
    OSError,
    EOFError,
    aiohttp_socks.ProxyError,
    aiohttp_socks.ProxyConnectionError,
    aiohttp_socks.ProxyTimeoutError,
)
_SOCKS_PORT = 1080


class Trust(NamedTuple):
    """What a TLS context is made from. Without an authority, the system's roots count."""

    authority: bytes = b""
    certificate: bytes = b""
    key: bytes = b""
    server_name: str = ""
    insecure: bool = False


class _NamedContext(ssl.SSLContext):
    """It holds `tls-server-name` itself, because the SOCKS connector drops the name that a request gives."""

    server_name = ""

    def wrap_bio(self, *args: Any, server_hostname: Any = None, **options: Any) -> ssl.SSLObject:
        options["server_hostname"] = self.server_name or server_hostname
        return super().wrap_bio(*args, **options)


def tls_context(trust: Trust) -> ssl.SSLContext:
    """Raises OSError or ValueError."""
    tls = _NamedContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.server_name = trust.server_name
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # As in Go, the authority need not be a root.
    if trust.insecure:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    elif trust.authority:
        tls.load_verify_locations(cadata=trust.authority.decode("ascii", "ignore"))
    else:
        _load_system_roots(tls)
    if trust.certificate:
        with tempfile.TemporaryDirectory(prefix="podberth-") as folder:  # OpenSSL takes a key from a file only.
            (both := Path(folder, "client.pem")).write_bytes(trust.certificate + b"\n" + trust.key)
            tls.load_cert_chain(both, password="")
    return tls


def _load_system_roots(tls: ssl.SSLContext) -> None:
    """Go reads every file in SSL_CERT_DIR, and OpenSSL by itself only those that are named by a hash."""
    tls.load_default_certs()
    for folder in filter(None, os.environ.get("SSL_CERT_DIR", "").split(os.pathsep)):
        for file in Path(folder).glob("*"):
            with suppress(OSError):  # Go too passes over what holds no certificate.
                tls.load_verify_locations(file)


def data_or_file(data: str, file: str) -> bytes:
    """A kubeconfig gives each certificate and key either in base64 or by its path."""
    return b64decode(data) if data else Path(file).read_bytes() if file else b""


def proxy_for(url: str, configured: str = "") -> URL | None:
    """A cluster's `proxy-url`, or else what the environment says, read as Go reads it."""
    address = configured or ("" if _is_direct(url) else _variable(f"{urlsplit(url).scheme}_proxy"))
    if not address:
        return None
    with suppress(ValueError):
        proxy = URL(address if "://" in address else f"http://{address}")
        if proxy.host and proxy.scheme in ("http", "https", "socks5", "socks5h"):
            return proxy
    # The address is not repeated, since it may hold a password.
    source = "the kubeconfig's proxy-url" if configured else f"{urlsplit(url).scheme.upper()}_PROXY"
    raise ConfigError(f"{source} is not an http://, https:// or socks5:// address")


def _variable(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name, "")


def _is_direct(url: str) -> bool:
    """Python's own reading of NO_PROXY knows no address ranges, which is how clusters are usually listed there."""
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    try:
        address = ip_address(host)
    except ValueError:
        address = None
    if parts.netloc.partition(":")[0] == "localhost" or (address and address.is_loopback):
        return True
    for entry in _variable("no_proxy").lower().split(","):
        entry = entry.strip()
        if entry == "*":
            return True
        if entry.count(":") == 1 or "]:" in entry:
            entry = entry.removesuffix(f":{port}").strip("[]")
        if address:
            with suppress(ValueError):
                if address in ip_network(entry, strict=False):
                    return True
        elif entry and (host == entry or host.endswith(f".{entry.removeprefix('*.').removeprefix('.')}")):
            return True
    return False


def new_session(proxy: URL | None, **options: Any) -> aiohttp.ClientSession:
    pool: dict[str, Any] = {"limit": 0, "keepalive_timeout": 30}
    connector: aiohttp.TCPConnector
    if proxy and proxy.scheme.startswith("socks"):
        login: dict[str, Any] = {"username": proxy.user, "password": proxy.password}
        connector = aiohttp_socks.ProxyConnector(
            host=proxy.host or "", port=proxy.port or _SOCKS_PORT, rdns=True, **(pool | login)
        )
    else:
        connector, options["proxy"] = aiohttp.TCPConnector(**pool), proxy
    return aiohttp.ClientSession(connector=connector, headers={"User-Agent": f"podberth/{__version__}"}, **options)


def failure(error: BaseException, proxy: URL | None) -> str:
    """What follows a server's address in a message. It never holds the proxy's password."""
    refused = isinstance(error, aiohttp.ClientHttpProxyError) and f"it answered HTTP {error.status} {error.message}"
    way = f" through the proxy {proxy.with_user(None)}" if proxy else ""
    return f"{way}: {refused or str(error) or 'timed out'}"
