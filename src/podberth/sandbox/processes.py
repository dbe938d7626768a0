"""Child processes and a temporary folder that cannot outlive their owner, however it ends."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import NamedTuple, Self

from podberth.sandbox.errors import SandboxError

# Leads the children's process group. Its input closes when the owner dies, even by SIGKILL.
_GUARDIAN = """
import os, shutil, signal, sys, time
signal.signal(signal.SIGHUP, signal.SIG_IGN)
group = os.getpid()
sys.stdin.read()
if os.fork():
    os.wait()
else:
    os.setsid()
    os.killpg(group, signal.SIGKILL)
    time.sleep(0.2)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
"""

_open_groups: set["ProcessGroup"] = set()
_ports_given: set[int] = set()


def free_port() -> int:
    """Below the range of outgoing connections, so that none takes the port while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        if port in _ports_given:
            continue
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            _ports_given.add(port)
            return port


class Process(NamedTuple):
    name: str
    popen: subprocess.Popen[bytes]
    log_file: Path

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def kill(self) -> None:
        self.popen.kill()
        self.popen.wait()

    def wait_until(self, ready: Callable[[], object], seconds: float) -> None:
        """Fails with the end of the log if the process ends or the time runs out."""
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running or time.monotonic() > deadline:
                status = self.popen.returncode
                what = f"was not ready after {seconds:g} s" if status is None else f"ended with status {status}"
                tail = "\n".join(self.log().splitlines()[-25:])
                raise SandboxError(f"{self.name} {what}. The end of its log:\n{tail}")
            time.sleep(0.05)


class ProcessGroup:
    """Owns the children, their folder, and the guardian that removes both if the owner dies.

    Its processes are outside the terminal's group, so that Ctrl-C reaches only the owner, who then cleans up.
    """

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="podberth-sandbox-"))
        self._owner = os.getpid()
        self._children: list[subprocess.Popen[bytes]] = []
        try:
            self._guardian = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _GUARDIAN, self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
        except BaseException:
            self.folder.rmdir()
            raise
        _open_groups.add(self)
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, _clean_up_and_die)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(
        self, name: str, command: Sequence[str | os.PathLike[str]], env: Mapping[str, str] | None = None
    ) -> Process:
        """Its output is added to NAME.log in the folder."""
        log_file = self.folder / f"{name}.log"
        with log_file.open("ab") as log:
            try:
                popen = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env={**os.environ, "TMPDIR": str(self.folder), **(env or {})},
                    process_group=self._guardian.pid,
                )
            except OSError as error:
                raise SandboxError(f"cannot start {name}: {error}") from error
        self._children.append(popen)
        return Process(name, popen, log_file)

    def close(self) -> None:
        if self not in _open_groups or self._owner != os.getpid():
            return
        # The guardian goes last: it finishes the job if this is interrupted.
        for child in self._children:
            child.kill()
        for child in self._children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(10)
        shutil.rmtree(self.folder, ignore_errors=True)
        _open_groups.discard(self)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guardian.pid, signal.SIGKILL)
        self._guardian.communicate()


def _clean_up_and_die(number: int, _frame: FrameType | None) -> None:
    for group in list(_open_groups):
        group.close()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
