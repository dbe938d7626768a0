"""What can go wrong between podberth and an API server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from podberth.errors import PodberthError


class KubeError(PodberthError):
    """The base of this layer's errors."""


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
        metadata = details.get("metadata")
        self.next_page: str = metadata.get("continue", "") if isinstance(metadata, dict) else ""
        # An error inside a watch has no header of its own.
        seconds = retry_after or str((details.get("details") or {}).get("retryAfterSeconds"))
        self.retry_after = float(seconds) if seconds.isdecimal() else None
        super().__init__(f"{self.message} (HTTP {status})")

    @property
    def from_webhook(self) -> bool:
        """A webhook may deny with any status, and only the words that the API server puts first give it away."""
        return self.message.startswith("admission webhook ")


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    """Leave the block quietly if the API server refuses with one of these."""
    try:
        yield
    except ApiError as error:
        if error.status not in statuses:
            raise


def _status_object(body: bytes) -> dict[str, Any]:
    # Flow control answers in plain text, and a proxy in whatever it likes.
    try:
        status = msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError):
        return {}
    return status if isinstance(status.get("details") or {}, dict) else {}
