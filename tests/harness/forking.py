"""Starts podberth as a fork of a process that has imported it. The imports are most of what a start costs."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress

from podberth.__main__ import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "podberth.cli.main", "podberth.cli.operate", "podberth.operator.replica"])


class ForkedPodberth:
    """Has as much of `subprocess.Popen` as the tests use."""

    def __init__(self, args, log_file, process_group):
        log_file.touch()
        self._process = _CONTEXT.Process(target=_run, args=(args, log_file, process_group), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired("podberth", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(args, log_file, process_group):
    os.setpgid(0, process_group)
    with log_file.open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
            stream.reconfigure(line_buffering=True)
    sys.argv = ["podberth", *args]
    main()
