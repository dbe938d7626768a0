"""What a command line can say about the connection. It imports nothing slow, since help needs it too."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConnectionFlags:
    """kubectl's global flags. Each one overrides what the kubeconfig says."""

    kubeconfig: str | None = None
    context: str | None = None
    cluster: str | None = None
    user: str | None = None
    server: str | None = None
    tls_server_name: str | None = None
    certificate_authority: str | None = None
    insecure_skip_tls_verify: bool = False
    disable_compression: bool = False
    token: str | None = None
    username: str | None = None
    password: str | None = None
    client_certificate: str | None = None
    client_key: str | None = None
    as_user: str | None = None
    as_uid: str | None = None
    as_group: list[str] | None = None
    as_user_extra: list[str] | None = None
    request_timeout: float | None = None
    cache_dir: str | None = None
    """podberth caches nothing, but scripts that wrap kubectl pass this."""
