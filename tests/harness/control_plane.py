"""A control plane that a test can break, fill through etcd, and run clients against."""

import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from podberth.sandbox import control_plane
from podberth.sandbox.errors import SandboxError
from tests.harness.etcd import MAX_OPERATIONS, MAX_REQUEST_BYTES, Etcd

_YEAR_SECONDS = 365 * 24 * 3600


class ControlPlane(control_plane.ControlPlane):
    """`preload` runs after etcd has started and before the API server does."""

    def __init__(
        self, *, preload: Callable[[Etcd], None] | None = None, etcd_quota_bytes: int = 8 * 2**30, **options: Any
    ) -> None:
        super().__init__(**options)
        self._preload, self._etcd_quota_bytes = preload, etcd_quota_bytes

    def __exit__(self, *_: object) -> None:
        self.etcd.close()
        super().__exit__()

    def stop_api_server(self) -> None:
        """As in a crash."""
        self.components["kube-apiserver"].kill()

    def start_api_server(self) -> None:
        """Also starts the other components afresh, which spares the half minute that they may be backing off."""
        for name in self._wanted.keys() & self.components.keys():
            self.components[name].kill()
        super().start_api_server()

    def restart_api_server(self) -> None:
        self.stop_api_server()
        self.start_api_server()

    def compact_etcd(self) -> None:
        self.etcd.compact()

    def service_account_token(self, namespace: str, name: str) -> str:
        """The account is created if it is missing."""
        self.cluster.add_service_account(name, namespace)
        path = self.cluster.path("ServiceAccount", name, namespace=namespace, subresource="token")
        return str(
            self.cluster.request("POST", path, {"spec": {"expirationSeconds": _YEAR_SECONDS}})["status"]["token"]
        )

    def write_kubeconfig(
        self, *, service_account: tuple[str, str] | None = None, server: str | None = None, namespace: str = "default"
    ) -> Path:
        """A new kubeconfig for the administrator, or for the account (namespace, name); `server` may be a proxy."""
        token = self.service_account_token(*service_account) if service_account else self.token
        return self._write_kubeconfig(token, server or self.server, namespace)

    def run(
        self,
        command: Sequence[str | os.PathLike[str]],
        *,
        stdin: str = "",
        check: bool = True,
        kubeconfig: Path | None = None,
        seconds: float = 120,
    ) -> subprocess.CompletedProcess[str]:
        """Run a client, such as `binaries.kubectl`, in `environment`."""
        environment = self.environment(kubeconfig)
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, timeout=seconds)
        if check and result.returncode:
            line = " ".join([Path(command[0]).name, *map(str, command[1:])])
            raise SandboxError(f"`{line}` ended with status {result.returncode}:\n{result.stderr or result.stdout}")
        return result

    def _start_etcd(self, *more_flags: str) -> None:
        super()._start_etcd(
            f"--quota-backend-bytes={self._etcd_quota_bytes}",
            f"--max-txn-ops={MAX_OPERATIONS}",
            f"--max-request-bytes={MAX_REQUEST_BYTES}",
            *more_flags,
        )
        self.etcd = Etcd(self.etcd_url)
        if self._preload:
            self._preload(self.etcd)
