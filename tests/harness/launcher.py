"""An operator that a test can stop, signal and measure."""

import signal
import subprocess
from typing import Self

from prometheus_client.parser import text_string_to_metric_families

from podberth.sandbox import launcher
from podberth.sandbox.errors import SandboxError
from podberth.sandbox.waiting import http_get


class Operator(launcher.Operator):
    """As a context manager it starts, waits until ready, and stops."""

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
