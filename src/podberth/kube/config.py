"""Finding the cluster and the credentials, in kubectl's order. There is no default address."""

import asyncio
import atexit
import os
import ssl
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import structlog
import yaml
from kubernetes_asyncio.client import Configuration
from kubernetes_asyncio.config.incluster_config import InClusterConfigLoader
from kubernetes_asyncio.config.kube_config import KubeConfigLoader

from podberth.kube.errors import ConfigError
from podberth.kube.flags import ConnectionFlags

log = structlog.get_logger()

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_REFRESH_SECONDS = 60.0
_MIN_REFRESH_SECONDS = 5.0
_PLUGIN_TIMEOUT_SECONDS = 180.0
_SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass(frozen=True)
class Access:
    """Everything that one request needs."""

    server: str
    tls: ssl.SSLContext
    server_name: str | None
    proxy: str | None
    headers: dict[str, str]


# Fills in a Configuration, keeping key material in the given folder. Returns when its credentials expire, if known.
_Loader = Callable[[Configuration, str], Awaitable[float | None]]


class Connection:
    """One cluster and user. Credentials are read again as they age, since tokens and certificates rotate."""

    def __init__(
        self, load: _Loader, namespace: str, headers: dict[str, str] | None = None, name: str = "in-cluster"
    ) -> None:
        self.namespace = namespace
        self.name = name
        """What a person knows the cluster by: the name of its context."""
        self._load = load
        self._headers = headers or {}
        self._access: Access | None = None
        self._key_material: list[bytes] = []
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
                    log.warning("keeping the earlier credentials", error=str(error))
                    self._loaded_at = time.time()
                    self._refresh_at = self._loaded_at + _MIN_REFRESH_SECONDS
            return self._access

    def rejected(self) -> None:
        """After a 401, read the credentials again soon, though not once for every request."""
        self._refresh_at = min(self._refresh_at, self._loaded_at + _MIN_REFRESH_SECONDS)

    async def _refresh(self) -> Access:
        settings = Configuration()
        settings.host = ""  # Instead of the library's localhost.
        try:
            with tempfile.TemporaryDirectory(prefix="podberth-") as folder:
                async with asyncio.timeout(_PLUGIN_TIMEOUT_SECONDS):
                    expiry = await self._load(settings, folder)
                tls = self._tls(settings)
        except Exception as error:  # The library raises many kinds, and all of them mean the same here.
            raise ConfigError(f"cannot load the cluster's credentials: {str(error) or type(error).__name__}") from error
        self._loaded_at = time.time()
        lifetime = _REFRESH_SECONDS if expiry is None else expiry - self._loaded_at - _REFRESH_SECONDS
        self._refresh_at = self._loaded_at + max(lifetime, _MIN_REFRESH_SECONDS)
        token = settings.api_key.get("BearerToken", "").strip()
        headers = self._headers | ({"Authorization": token} if token else {})
        return Access(settings.host, tls, settings.tls_server_name, settings.proxy, headers)

    def _tls(self, settings: Configuration) -> ssl.SSLContext:
        files = (settings.ssl_ca_cert, settings.cert_file, settings.key_file)
        material = [Path(file).read_bytes() if file else b"" for file in files]
        if self._access and material == self._key_material:
            return self._access.tls  # Pooled connections are keyed by their context.
        tls = ssl.create_default_context(cafile=settings.ssl_ca_cert)
        # Many clusters' certificates lack the Authority Key Identifier that Python 3.13 asks for.
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if settings.cert_file:
            tls.load_cert_chain(settings.cert_file, settings.key_file)
        if not settings.verify_ssl:
            tls.check_hostname = False
            tls.verify_mode = ssl.CERT_NONE
        self._key_material = material
        return tls


def connection_from(flags: ConnectionFlags) -> Connection:
    return find_connection(flags.kubeconfig, flags.context)


def find_connection(kubeconfig: str | os.PathLike[str] | None = None, context: str | None = None) -> Connection:
    """Use the given file, else $KUBECONFIG, else ~/.kube/config, else the pod's service account."""
    if kubeconfig:
        if not Path(kubeconfig).exists():
            raise ConfigError(f"the kubeconfig {kubeconfig} does not exist")
        return _from_files([Path(kubeconfig)], context)
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = [Path(path).expanduser() for path in listed.split(os.pathsep) if path]
    if present := [path for path in paths if path.exists()]:
        return _from_files(present, context)
    if os.environ.get("KUBERNETES_SERVICE_HOST") and (SERVICE_ACCOUNT / "token").exists():
        return in_cluster(SERVICE_ACCOUNT)
    raise ConfigError(f"no kubeconfig at {listed}, and not inside a cluster: pass --kubeconfig or set KUBECONFIG")


def in_cluster(account: Path) -> Connection:
    async def load(settings: Configuration, _folder: str) -> None:
        InClusterConfigLoader(str(account / "token"), str(account / "ca.crt"), False).load_and_set(settings)

    namespace = account / "namespace"
    return Connection(load, namespace.read_text().strip() if namespace.exists() else "default")


def _from_files(paths: list[Path], context: str | None) -> Connection:
    merged = _merge(paths)
    where = ", ".join(map(str, paths))
    name = context or merged["current-context"]
    if not name:
        raise ConfigError(f"the kubeconfig {where} has no current context: pass --context")
    chosen = _entry(merged, "contexts", name)
    if chosen is None:
        known = ", ".join(entry["name"] for entry in merged["contexts"]) or "none"
        raise ConfigError(f'the kubeconfig {where} has no context "{name}" (it has: {known})')
    if not (_entry(merged, "clusters", chosen.get("cluster")) or {}).get("server"):
        raise ConfigError(f'the kubeconfig {where} has no server address for the cluster "{chosen.get("cluster")}"')
    user = _entry(merged, "users", chosen.get("user")) or {}
    if user.get("as-groups") or user.get("as-user-extra"):
        raise ConfigError(f'the context "{name}" impersonates groups or extras, which podberth does not support')

    async def load(settings: Configuration, folder: str) -> float | None:
        loader = KubeConfigLoader(merged, active_context=name, temp_file_path=folder)
        try:
            await loader.load_and_set(settings)
        finally:
            _forget_temporary_files()
        expiry = getattr(loader, "exec_plugin_expiry", None)
        return float(expiry.timestamp()) if expiry else None

    impersonation = {"Impersonate-User": user.get("as"), "Impersonate-Uid": user.get("as-uid")}
    return Connection(load, chosen.get("namespace") or "default", {k: v for k, v in impersonation.items() if v}, name)


def _forget_temporary_files() -> None:
    # The library remembers the files it wrote for the life of the process, but ours go with their folder.
    from kubernetes_asyncio.config import kube_config

    kube_config._temp_files.clear()
    atexit.unregister(kube_config._cleanup_temp_files)  # It registers one more whenever it remembers none.


def _entry(merged: dict[str, Any], section: str, name: str | None) -> dict[str, Any] | None:
    return next((entry[_SECTIONS[section]] for entry in merged[section] if entry["name"] == name), None)


def _merge(paths: list[Path]) -> dict[str, Any]:
    """Merge as kubectl does: the first file to set something wins, and paths are relative to their own file."""
    merged: dict[str, Any] = {"current-context": "", **{section: [] for section in _SECTIONS}}
    for path in paths:
        try:
            config = yaml.safe_load(path.read_bytes()) or {}
            merged["current-context"] = merged["current-context"] or config.get("current-context")
            for section, field in _SECTIONS.items():
                for entry in config.get(section) or ():
                    if _entry(merged, section, entry["name"]) is None:
                        body = _resolved(entry.get(field) or {}, path.absolute().parent)
                        merged[section].append({"name": entry["name"], field: body})
        except (OSError, yaml.YAMLError) as error:
            raise ConfigError(f"cannot read the kubeconfig {path}: {error}") from error
        except (AttributeError, KeyError, TypeError) as error:
            raise ConfigError(f"{path} is not a kubeconfig: it needs named clusters, users and contexts") from error
    return merged


def _resolved(body: dict[str, Any], folder: Path) -> dict[str, Any]:
    body = {key: value for key, value in body.items() if value not in (None, "")}
    for field in _FILE_FIELDS:
        if field in body:
            body[field] = str(folder / body[field])
    if os.sep in body.get("exec", {}).get("command", ""):
        body["exec"]["command"] = str(folder / body["exec"]["command"])
    return body
