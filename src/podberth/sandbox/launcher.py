"""Runs the operator against a sandbox, as a process of its own."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from podberth.sandbox.control_plane import ControlPlane
from podberth.sandbox.errors import SandboxError
from podberth.sandbox.processes import Process, free_port
from podberth.sandbox.waiting import http_get


class Operator:
    """`python -m podberth run` on free loopback ports, which it keeps across restarts, as it does its log.

    It owns the process, which never outlives the control plane.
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
        addresses = ["--webhook-url", self.webhook_url, "--metrics-address", f"127.0.0.1:{self.metrics_port}"]
        command = [self._python, "-u", "-m", "podberth", "run", "--kubeconfig", self.kubeconfig, *addresses, *self.args]
        self._process = self._plane.processes.start(f"podberth-{self.metrics_port}", command, self._env)
        if wait:
            self.wait_ready()
        return self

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
