"""What a command line can say about the connection. It imports nothing slow, since help needs it too."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConnectionFlags:
    """kubectl's global flags. Each one overrides what the kubeconfig says."""

    kubeconfig: str | None = None
    context: str | None = None
