"""An operator that a test can stop, signal and measure."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from prometheus_client.parser import text_string_to_metric_families

from podberth.sandbox.control_plane import ControlPlane, operator_command
from podberth.sandbox.errors import SandboxError
from podberth.sandbox.processes import Process, free_port
from podberth.sandbox.waiting import http_get
from tests.harness.forking import ForkedPodberth


class Operator:
    """`python -m podberth run` on free loopback ports, which it keeps across restarts, as it does its log.

    It owns the process, which never outlives the control plane. As a context manager it starts, waits until ready,
    and stops.
    """

    def __init__(
        self,
        plane: ControlPlane,
        args: Sequence[str] = (),
        *,
        kubeconfig: Path | None = None,
        python: str | os.PathLike[str] = sys.executable,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.args = list(args)
        self.kubeconfig = kubeconfig or plane.kubeconfig
        self.webhook_port, self.metrics_port = free_port(), free_port()
        self.webhook_url = f"https://127.0.0.1:{self.webhook_port}"
        self.metrics_url = f"http://127.0.0.1:{self.metrics_port}"
        self._plane, self._python, self._env = plane, python, env
        self._process: Process | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.running

    def start(self, *, wait: bool = True) -> Self:
        if self.running:
            raise SandboxError("the operator is already running")
        command = operator_command(self.kubeconfig, self.webhook_port, self.metrics_port)
        self._process = self._launch(f"podberth-{self.metrics_port}", [*command, *self.args])
        if wait:
            self.wait_ready()
        return self

    def _launch(self, name: str, command: list[str]) -> Process:
        return self._plane.processes.start(name, [self._python, *command], self._env)

    def wait_ready(self, seconds: float = 90) -> None:
        self._started.wait_until(self.ready, seconds)

    def check(self) -> None:
        """Raise SandboxError, with the end of its log, if it has ended."""
        if not self.running:
            self._started.wait_until(lambda: False, 0)

    @property
    def log_file(self) -> Path:
        return self._started.log_file

    def ready(self) -> bool:
        return http_get(f"{self.metrics_url}/readyz")[0] == 200

    @property
    def _started(self) -> Process:
        if self._process is None:
            raise SandboxError("the operator was never started")
        return self._process

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._started.popen.pid

    def stop(self, seconds: float = 30) -> int:
        """Send SIGTERM, and return the exit status."""
        self.signal(signal.SIGTERM)
        self.signal(signal.SIGCONT)
        try:
            return self.wait(seconds)
        except SandboxError:
            self.kill()
            raise

    def wait(self, seconds: float = 30) -> int:
        """Wait for it to end, and return the exit status."""
        try:
            return self._started.popen.wait(seconds)
        except subprocess.TimeoutExpired:
            raise SandboxError(f"the operator is still running after {seconds:g} s") from None

    def kill(self) -> None:
        if self._process:
            self._process.kill()

    def signal(self, number: int) -> None:
        self._started.popen.send_signal(number)

    def restart(self) -> None:
        self.stop()
        self.start()

    def log(self) -> str:
        return self._process.log() if self._process else ""

    def http_get(self, path: str) -> tuple[int, str]:
        return http_get(self.metrics_url + path)

    def metrics(self) -> list[tuple[str, dict[str, str], float]]:
        """Every sample, as name, labels and value."""
        status, text = self.http_get("/metrics")
        if status != 200:
            raise SandboxError(f"cannot read the operator's metrics: {text}")
        families = text_string_to_metric_families(text)
        return [(sample.name, sample.labels, sample.value) for family in families for sample in family.samples]

    def metric(self, name: str, /, **labels: str) -> float:
        """The sum of the samples with this name and at least these labels; 0 if there is none."""
        return sum(value for found, has, value in self.metrics() if found == name and labels.items() <= has.items())


class QuickOperator(Operator):
    """Spares the imports, unless it needs an environment of its own. Its start and its memory are no measure."""

    def _launch(self, name: str, command: list[str]) -> Process:
        if self._env:
            return super()._launch(name, command)
        log_file, group = self._plane.folder / f"{name}.log", os.getpgid(self._plane.components["etcd"].popen.pid)
        return Process(name, ForkedPodberth(command[command.index("run") :], log_file, group), log_file)
