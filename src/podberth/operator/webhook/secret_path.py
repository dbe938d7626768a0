"""The API server does not prove who it is, so only it is told where the webhook answers."""

import hmac
import math
import re
import time
from urllib.parse import urlsplit

from podberth.kube.client import Json
from podberth.kube.key_pairs import KeyPair
from podberth.operator.runtime.watched_object import WatchedObject
from podberth.operator.webhook.certificates import Certificates

_UNLOAD_SECONDS = 10.0  # For every API server to stop calling a path that has left the configuration.


def secret_prefix(pair: KeyPair) -> str:
    """Every replica that has the key can work it out, before any API server uses it."""
    return "/" + hmac.digest(pair.key, b"podberth webhook path", "sha256").hex()[:32]


def without_secret(text: str) -> str:
    return re.sub("/[0-9a-f]{32}/", "/REDACTED/", text)


class SecretPaths:
    """Owns the paths that the configuration names, or named a moment ago. A replica may get a new key late."""

    def __init__(self, certificates: Certificates, configuration: WatchedObject) -> None:
        self._certificates, self._configuration = certificates, configuration
        self._valid_until: dict[str, float] = {}

    def refresh(self) -> None:
        now = time.monotonic()
        former = {path: min(until, now + _UNLOAD_SECONDS) for path, until in self._valid_until.items() if until > now}
        configs = (webhook["clientConfig"] for webhook in self._configuration.current.get("webhooks") or ())
        self._valid_until = former | dict.fromkeys(map(_path_of, configs), math.inf)

    def accepts(self, path: str) -> bool:
        now, given = time.monotonic(), path.encode(errors="replace")
        if any(hmac.compare_digest(given, each.encode()) for each, until in self._valid_until.items() if until > now):
            return True
        pairs = filter(None, (self._certificates.serving, *self._certificates.offered[:1]))
        prefixes = (f"{secret_prefix(pair)}/".encode() for pair in pairs)
        return any(hmac.compare_digest(given[: len(prefix)], prefix) for prefix in prefixes)


def _path_of(config: Json) -> str:
    path: str = urlsplit(config["url"]).path if "url" in config else config["service"].get("path", "")
    return path
