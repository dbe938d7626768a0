"""etcd, the API server, the scheduler and the controller manager on loopback, and the simulated kubelets."""

import os
import secrets
import subprocess
import sys
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Self

import yaml

from podberth.kube.errors import KubeError
from podberth.sandbox import etcd, objects
from podberth.sandbox.binaries import find_binaries
from podberth.sandbox.certificates import Authority, signing_key
from podberth.sandbox.cluster import Cluster
from podberth.sandbox.errors import SandboxError
from podberth.sandbox.processes import Process, ProcessGroup, free_port

_YEAR_SECONDS = 365 * 24 * 3600
_NOWHERE = {"sandbox.podberth.dev/no-node": "true"}


class ControlPlane:
    """Use as `with ControlPlane() as plane`, then `plane.cluster`, or `plane.kubeconfig` for any other client.

    `version` and `binaries` are as in `find_binaries`. `preload` runs after etcd has started and before the API
    server does. Everything lives in `folder`, logs included, and goes with it.
    """

    def __init__(
        self,
        *,
        version: str | None = None,
        binaries: str | os.PathLike[str] | None = None,
        scheduler: bool = True,
        controller_manager: bool = True,
        kubelets: bool = True,
        api_server_flags: Sequence[str] = (),
        preload: Callable[[etcd.Etcd], None] | None = None,
        etcd_quota_bytes: int = 8 * 2**30,
        start_seconds: float = 180,
    ) -> None:
        self.binaries = find_binaries(version, binaries)
        self.api_server_flags = list(api_server_flags)
        self._wanted = {
            "kube-scheduler": scheduler,
            "kube-controller-manager": controller_manager,
            "kubelets": kubelets,
        }
        self._preload, self._etcd_quota_bytes, self._start_seconds = preload, etcd_quota_bytes, start_seconds
        self.components: dict[str, Process] = {}
        self._serial = count(1)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.processes = stack.enter_context(ProcessGroup())
            self.folder = self.processes.folder
            self.port = free_port()
            self.server = f"https://127.0.0.1:{self.port}"
            self._write_credentials()
            self.cluster = Cluster(self.server, self.authority.certificate, self.token)
            stack.callback(self.cluster.close)
            self._start_etcd()
            stack.callback(self.etcd.close)
            if self._preload:
                self._preload(self.etcd)
            self.start_api_server()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def stop_api_server(self) -> None:
        """As in a crash."""
        self.components["kube-apiserver"].kill()

    def start_api_server(self) -> None:
        """Also starts the other components afresh, which spares the half minute that they may be backing off."""
        for name in self._wanted:
            if name in self.components:
                self.components[name].kill()
        self._start("kube-apiserver", self._api_server_flags()).wait_until(self._api_ready, self._start_seconds)
        for namespace in ("default", "kube-system"):
            self.cluster.add_namespace(namespace)
        self._start_clients()

    def restart_api_server(self) -> None:
        self.stop_api_server()
        self.start_api_server()

    def compact_etcd(self) -> None:
        self.etcd.compact()

    def check(self) -> None:
        """Raise SandboxError, with the end of its log, if a component has ended."""
        for process in self.components.values():
            if not process.running:
                process.wait_until(lambda: False, 0)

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
        cluster = {
            "server": server or self.server,
            "certificate-authority-data": b64encode(self.authority.certificate).decode(),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "sandbox", "user": {"token": token}}],
            "contexts": [
                {"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox", "namespace": namespace}}
            ],
        }
        number = next(self._serial)
        path = self.folder / ("kubeconfig" if number == 1 else f"kubeconfig-{number}")
        path.touch(0o600)
        path.write_text(yaml.safe_dump(config))
        return path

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
        """Run a client, such as `binaries.kubectl`, in `environment`."""
        environment = self.environment(kubeconfig)
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, timeout=seconds)
        if check and result.returncode:
            line = " ".join([Path(command[0]).name, *map(str, command[1:])])
            raise SandboxError(f"`{line}` ended with status {result.returncode}:\n{result.stderr or result.stdout}")
        return result

    def _write_credentials(self) -> None:
        self.authority = Authority()
        self.token = secrets.token_hex(16)
        certificate, key = self.authority.issue("kube-apiserver")
        files = {
            "ca.crt": self.authority.certificate,
            "server.crt": certificate,
            "server.key": key,
            "accounts.key": signing_key(),
            "tokens.csv": f"{self.token},admin,admin,system:masters\n".encode(),
        }
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        self.kubeconfig = self.write_kubeconfig()

    def _start(self, name: str, flags: Sequence[str], env: dict[str, str] | None = None) -> Process:
        self.components[name] = self.processes.start(name, [self.binaries.path(name), *flags], env)
        return self.components[name]

    def _start_etcd(self) -> None:
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.etcd = etcd.Etcd(client)
        flags = [
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            f"--quota-backend-bytes={self._etcd_quota_bytes}",
            f"--max-txn-ops={etcd.MAX_OPERATIONS}",
            f"--max-request-bytes={etcd.MAX_REQUEST_BYTES}",
            "--unsafe-no-fsync",
            # A lone member still waits for an election.
            "--heartbeat-interval=20",
            "--election-timeout=200",
        ]
        # etcd 3.4 runs on arm64 only when told to.
        arm = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if os.uname().machine in ("aarch64", "arm64") else {}
        self._start("etcd", flags, arm).wait_until(self.etcd.healthy, self._start_seconds)

    def _api_server_flags(self) -> list[str]:
        return [
            f"--etcd-servers={self.etcd.url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--cert-dir={self.folder}",
            f"--tls-cert-file={self.folder / 'server.crt'}",
            f"--tls-private-key-file={self.folder / 'server.key'}",
            f"--client-ca-file={self.folder / 'ca.crt'}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.folder / 'accounts.key'}",
            f"--service-account-signing-key-file={self.folder / 'accounts.key'}",
            # Nothing would lift the not-ready taint that it puts on new nodes.
            "--disable-admission-plugins=TaintNodesByCondition",
            "--allow-privileged",
            *self.api_server_flags,
        ]

    def _api_ready(self) -> bool:
        try:
            return bool(self.cluster.request("GET", "/readyz") == "ok")
        except KubeError:
            return False

    def _start_clients(self) -> None:
        common = [
            f"--kubeconfig={self.kubeconfig}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=1000",
            "--kube-api-burst=2000",
        ]
        if self._wanted["kube-scheduler"]:
            self._start("kube-scheduler", common)
        if self._wanted["kubelets"]:
            command = [sys.executable, "-u", "-m", "podberth.sandbox.kubelets", str(self.kubeconfig)]
            self.components["kubelets"] = self.processes.start("kubelets", command)
        if self._wanted["kube-controller-manager"]:
            flags = [
                *self._controller_flags(),
                f"--root-ca-file={self.folder / 'ca.crt'}",
                f"--flex-volume-plugin-dir={self.folder / 'flex-volumes'}",
                "--pvclaimbinder-sync-period=2s",
            ]
            self._await_controllers(self._start("kube-controller-manager", [*common, *flags]))

    def _controller_flags(self) -> list[str]:
        """Nodes send no heartbeats, so nothing may watch for them; but NoExecute taints must still evict."""
        controllers = "--controllers=*,-persistentvolume-attach-detach-controller"
        if int(self.cluster.request("GET", "/version")["minor"].rstrip("+")) >= 34:
            return [f"{controllers},-node-lifecycle-controller"]
        # Here the taint eviction controller needs an index that the node lifecycle controller makes.
        waits = ("monitor-period=1000h", "monitor-grace-period=9000h", "startup-grace-period=9000h")
        return [controllers, *(f"--node-{wait}" for wait in waits)]

    def _await_controllers(self, manager: Process) -> None:
        probe = self.cluster.apply(objects.daemon_set("sandbox-probe", namespace="kube-system", nodeSelector=_NOWHERE))
        manager.wait_until(lambda: self.cluster.get(probe)["status"].get("observedGeneration"), self._start_seconds)
        self.cluster.delete(probe)
        self.check()
