"""etcd, the API server, the scheduler and the controller manager on loopback, and the simulated kubelets."""

import os
import secrets
import sys
from base64 import b64encode
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import yaml

from podberth.kube.errors import KubeError
from podberth.kube.key_pairs import issue_pair
from podberth.sandbox import objects
from podberth.sandbox.binaries import find_binaries
from podberth.sandbox.cluster import Cluster
from podberth.sandbox.processes import Process, ProcessGroup, free_port
from podberth.sandbox.waiting import http_get

_NOWHERE = {"sandbox.podberth.dev/no-node": "true"}
_YEAR_SECONDS = 365 * 24 * 3600


def operator_command(kubeconfig: Path, webhook_port: int, metrics_port: int) -> list[str]:
    """The arguments with which Python runs podberth on loopback."""
    addresses = ["--webhook-url", f"https://127.0.0.1:{webhook_port}", "--metrics-address", f"127.0.0.1:{metrics_port}"]
    return ["-u", "-m", "podberth", "run", "--kubeconfig", str(kubeconfig), *addresses]


class ControlPlane:
    """Use as `with ControlPlane() as plane`, then `plane.cluster`, or `plane.kubeconfig` for any other client.

    `version` and `binaries` are as in `find_binaries`. It owns the processes and `folder`, where the logs are too.
    """

    start_seconds = 180.0
    clients: Sequence[str] = ("kube-scheduler", "kubelets", "kube-controller-manager")
    client_rates: Sequence[str] = ("--kube-api-qps=1000", "--kube-api-burst=2000")

    def __init__(self, *, version: str | None = None, binaries: str | os.PathLike[str] | None = None) -> None:
        self.binaries = find_binaries(version, binaries)
        self.components: dict[str, Process] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.processes = stack.enter_context(ProcessGroup())
            self.folder = self.processes.folder
            self.port = free_port()
            self.server = f"https://127.0.0.1:{self.port}"
            self._write_credentials()
            self.cluster = Cluster(self.server, self.ca, self.token)
            stack.callback(self.cluster.close)
            self._start_etcd()
            self.start_api_server()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start_api_server(self) -> None:
        self._start("kube-apiserver", self._api_server_flags()).wait_until(self._api_ready, self.start_seconds)
        for namespace in ("default", "kube-system"):
            self.cluster.add_namespace(namespace)
        if "kube-scheduler" in self.clients:
            self._start_client("kube-scheduler")
        if "kubelets" in self.clients:
            command = [sys.executable, "-u", "-m", "podberth.sandbox.kubelets", str(self.kubeconfig)]
            self.components["kubelets"] = self.processes.start("kubelets", command)
        if "kube-controller-manager" in self.clients:
            self._start_controller_manager()

    def start_operator(self, *args: str) -> None:
        """Returns once podberth is ready. It ends with the control plane."""
        metrics_port = free_port()
        command = [sys.executable, *operator_command(self.kubeconfig, free_port(), metrics_port), *args]
        operator = self.components["podberth"] = self.processes.start(f"podberth-{metrics_port}", command)
        operator.wait_until(lambda: http_get(f"http://127.0.0.1:{metrics_port}/readyz")[0] == 200, 90)

    def check(self) -> None:
        """Raise SandboxError, with the end of its log, if a component has ended."""
        for process in self.components.values():
            if not process.running:
                process.wait_until(lambda: False, 0)

    def _write_kubeconfig(self, name: str, token: str, server: str, namespace: str) -> Path:
        cluster = {"server": server, "certificate-authority-data": b64encode(self.ca).decode()}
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
        path = self.folder / name
        path.touch(0o600)
        path.write_text(yaml.safe_dump(config))
        return path

    def _certificates(self) -> tuple[bytes, bytes, bytes]:
        """What clients must trust, the API server's certificate, and its key."""
        pair = issue_pair("127.0.0.1", _YEAR_SECONDS)
        return pair.authority, pair.certificate, pair.key

    def _write_credentials(self) -> None:
        self.token = secrets.token_hex(16)
        self.ca, certificate, key = self._certificates()
        admin = f"{self.token},admin,admin,system:masters\n".encode()
        files = {"ca.crt": self.ca, "server.crt": certificate, "server.key": key, "tokens.csv": admin}
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        self.kubeconfig = self._write_kubeconfig("kubeconfig", self.token, self.server, "default")

    def _start(self, name: str, flags: Sequence[str], env: dict[str, str] | None = None) -> Process:
        self.components[name] = self.processes.start(name, [self.binaries.path(name), *flags], env)
        return self.components[name]

    def _start_etcd(self, *more_flags: str) -> None:
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.etcd_url = client
        flags = [
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
            # A lone member still waits for an election.
            "--heartbeat-interval=20",
            "--election-timeout=200",
        ]
        # etcd 3.4 runs on arm64 only when told to.
        arm = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if os.uname().machine in ("aarch64", "arm64") else {}
        etcd = self._start("etcd", [*flags, *more_flags], arm)
        etcd.wait_until(lambda: http_get(f"{client}/health")[0] == 200, self.start_seconds)

    def _api_server_flags(self) -> list[str]:
        return [
            f"--etcd-servers={self.etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--cert-dir={self.folder}",
            f"--tls-cert-file={self.folder / 'server.crt'}",
            f"--tls-private-key-file={self.folder / 'server.key'}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.folder / 'server.crt'}",
            f"--service-account-signing-key-file={self.folder / 'server.key'}",
            # Nothing would lift the not-ready taint that it puts on new nodes.
            "--disable-admission-plugins=TaintNodesByCondition",
            "--allow-privileged",
        ]

    def _api_ready(self) -> bool:
        try:
            return bool(self.cluster.request("GET", "/readyz") == "ok")
        except KubeError:
            return False

    def _start_client(self, name: str, *flags: str) -> Process:
        common = ["--leader-elect=false", "--secure-port=0", *self.client_rates]
        return self._start(name, [f"--kubeconfig={self.kubeconfig}", *common, *flags])

    def _controller_flags(self) -> list[str]:
        """Nodes send no heartbeats, so nothing may watch for them; but NoExecute taints must still evict."""
        controllers = "--controllers=*,-persistentvolume-attach-detach-controller"
        if int(self.cluster.request("GET", "/version")["minor"].rstrip("+")) >= 34:
            return [f"{controllers},-node-lifecycle-controller"]
        # Here the taint eviction controller needs an index that the node lifecycle controller makes.
        waits = ("monitor-period=1000h", "monitor-grace-period=9000h", "startup-grace-period=9000h")
        return [controllers, *(f"--node-{wait}" for wait in waits)]

    def _start_controller_manager(self) -> None:
        """Returns once its controllers run."""
        manager = self._start_client(
            "kube-controller-manager",
            *self._controller_flags(),
            f"--root-ca-file={self.folder / 'ca.crt'}",
            f"--flex-volume-plugin-dir={self.folder / 'flex-volumes'}",
            "--pvclaimbinder-sync-period=2s",
        )
        probe = self.cluster.apply(objects.daemon_set("sandbox-probe", namespace="kube-system", nodeSelector=_NOWHERE))
        manager.wait_until(lambda: self.cluster.get(probe)["status"].get("observedGeneration"), self.start_seconds)
        self.cluster.delete(probe)
        self.check()
