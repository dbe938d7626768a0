"""What `podberth run` was told."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from podberth.decisions.enforce.decision import why_stopped
from podberth.decisions.steer.opt_in import Limits

NAME = "podberth"
"""Of the Deployment, the Lease and the webhook configuration."""
SECRET_NAME = "podberth-webhook-tls"

Address = tuple[str, int]  # A host, which is empty for all, and a port.


@dataclass(frozen=True)
class Settings:
    namespace: str
    webhook_address: Address
    webhook_url: str | None  # Outside a cluster. Inside, the API server calls the Service.
    webhook_service: str
    webhook_retries: int
    own_deployment: bool
    metrics_address: Address | None
    cert_dir: Path | None
    certificate_lifetime: float
    dry_run: bool
    max_evictions_per_minute: int
    surges: bool
    keep_moves: float
    steering: Limits
    owner_groups: tuple[str, ...]
    lease_duration: float
    shutdown_delay: float
    watch_failure_limit: float

    @property
    def stopped(self) -> str:
        """Why no move may start or go on, if that is so."""
        return why_stopped(self.dry_run, self.max_evictions_per_minute)

    @property
    def webhook_host(self) -> str:
        """The name that the API server checks the certificate against."""
        return urlsplit(self.webhook_url or "").hostname or f"{self.webhook_service}.{self.namespace}.svc"
