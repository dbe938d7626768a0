"""A control plane that a test can break, fill through etcd, and run clients against."""

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from podberth.kube.errors import KubeError
from podberth.sandbox import control_plane
from podberth.sandbox.cluster import Cluster
from podberth.sandbox.errors import SandboxError
from podberth.sandbox.processes import free_port
from tests.harness.certificates import Authority
from tests.harness.etcd import MAX_OPERATIONS, MAX_REQUEST_BYTES, Etcd
from tests.harness.proxy import FaultProxy

_YEAR_SECONDS = 365 * 24 * 3600


class ControlPlane(control_plane.ControlPlane):
    """`preload` runs after etcd has started and before the API server does."""

    def __init__(
        self,
        *,
        preload: Callable[[Etcd], None] | None = None,
        etcd_quota_bytes: int = 8 * 2**30,
        scheduler: bool = True,
        kubelets: bool = True,
        controller_manager: bool = True,
        api_server_flags: Sequence[str] = (),
        start_seconds: float = 180,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._preload, self._etcd_quota_bytes = preload, etcd_quota_bytes
        wanted = {"kube-scheduler": scheduler, "kubelets": kubelets, "kube-controller-manager": controller_manager}
        self.clients = [name for name in wanted if wanted[name]]
        self.api_server_flags, self.start_seconds = list(api_server_flags), start_seconds
        self.authority = Authority()
        self._serial = count(2)

    def __exit__(self, *_: object) -> None:
        self.etcd.close()
        super().__exit__()

    def stop_api_server(self) -> None:
        """As in a crash."""
        self.components["kube-apiserver"].kill()

    def start_api_server(self) -> None:
        """Also starts the other components afresh, which spares the half minute that they may be backing off."""
        for name in self.components.keys() & self.clients:
            self.components[name].kill()
        super().start_api_server()

    def restart_api_server(self) -> None:
        self.stop_api_server()
        self.start_api_server()

    @contextmanager
    def second_api_server(self) -> Iterator[tuple[int, FaultProxy]]:
        """Its port, and the proxy through which it reaches the same etcd."""
        port = free_port()
        with (
            FaultProxy(int(self.etcd_url.rpartition(":")[2])) as to_etcd,
            closing(Cluster(f"https://127.0.0.1:{port}", self.authority.certificate, self.token)) as client,
        ):
            own = {"--etcd-servers": f"http://127.0.0.1:{to_etcd.port}", "--secure-port": port}
            flags = [flag for flag in self._api_server_flags() if flag.partition("=")[0] not in own]
            flags += [f"{flag}={value}" for flag, value in own.items()]

            def ready() -> bool:
                with suppress(KubeError):
                    return bool(client.request("GET", "/readyz") == "ok")
                return False

            server = self.processes.start("second-kube-apiserver", [self.binaries.path("kube-apiserver"), *flags])
            try:
                server.wait_until(ready, self.start_seconds)
                yield port, to_etcd
            finally:
                server.kill()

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
        return self._write_kubeconfig(f"kubeconfig-{next(self._serial)}", token, server or self.server, namespace)

    def environment(self, kubeconfig: Path | None = None) -> dict[str, str]:
        """This process's environment, changed so that kubectl and helm see only the sandbox and write only into it."""
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("HELM_", "KUBE"))}
        return inherited | {
            "KUBECONFIG": str(kubeconfig or self.kubeconfig),
            "KUBECACHEDIR": str(self.folder / "kubectl-cache"),
            "KUBERC": "off",
            **{f"HELM_{kind}_HOME": str(self.folder / "helm" / kind.lower()) for kind in ("CACHE", "CONFIG", "DATA")},
        }

    def run(
        self,
        command: Sequence[str | os.PathLike[str]],
        *,
        stdin: str = "",
        check: bool = True,
        kubeconfig: Path | None = None,
        seconds: float = 120,
    ) -> subprocess.CompletedProcess[str]:
        """Run a client, such as `binaries.path("kubectl")`, in `environment`."""
        environment = self.environment(kubeconfig)
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, timeout=seconds)
        if check and result.returncode:
            line = " ".join([Path(command[0]).name, *map(str, command[1:])])
            raise SandboxError(f"`{line}` ended with status {result.returncode}:\n{result.stderr or result.stdout}")
        return result

    def _certificates(self) -> tuple[bytes, bytes, bytes]:
        """From an authority, so that tests can have certificates for users and other servers too."""
        return self.authority.certificate, *self.authority.issue("kube-apiserver")

    def _api_server_flags(self) -> list[str]:
        return [*super()._api_server_flags(), f"--client-ca-file={self.folder / 'ca.crt'}", *self.api_server_flags]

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
