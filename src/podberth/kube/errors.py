"""What can go wrong between podberth and an API server."""

from typing import Any

import msgspec


class KubeError(Exception):
    """The base of this layer's errors. The text is fit to show to a user."""


class ConfigError(KubeError):
    """There is no usable kubeconfig or service account."""


class TransportError(KubeError):
    """No whole answer arrived, so a write may or may not have happened."""


class FencedError(KubeError):
    """A write was not sent, because this replica no longer holds the Lease."""


class ApiError(KubeError):
    """The API server refused."""

    def __init__(self, status: int, body: bytes, retry_after: str | None = None) -> None:
        details = _status_object(body)
        self.status = status
        self.reason: str = details.get("reason", "")
        self.message: str = details.get("message") or body.decode(errors="replace").strip()[:500]
        self.causes: list[dict[str, str]] = (details.get("details") or {}).get("causes") or []
        self.retry_after = float(retry_after) if retry_after and retry_after.isdigit() else None
        super().__init__(f"{self.message} (HTTP {status})")


def _status_object(body: bytes) -> dict[str, Any]:
    # Flow control and proxies answer in plain text.
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except msgspec.DecodeError:
        return {}
