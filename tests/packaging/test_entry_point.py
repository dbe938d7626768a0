"""SIGTERM in the first moments of the container, with the image's own entry point."""

import json
import re
import signal
import subprocess
import sys

import pytest

from tests.harness.chart import CHART

DOCKERFILE = (CHART.parents[1] / "Dockerfile").read_text()
*BEFORE, PROGRAM = json.loads(re.search(r"^ENTRYPOINT (.*)$", DOCKERFILE, re.MULTILINE)[1])
AS_PROCESS_1 = ["unshare", "--user", "--pid", "--fork", "--kill-child"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the image runs on Linux")


def test_as_process_1_it_exits_for_a_sigterm_that_came_before_python_started():
    if subprocess.run([*AS_PROCESS_1, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no user namespace")
    signal_itself = "import os, sys; os.kill(1, 15); os.execv(sys.argv[1], sys.argv[1:])"
    command = [*AS_PROCESS_1, *BEFORE, sys.executable, "-c", signal_itself, sys.executable, "-m", PROGRAM, "--version"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout, result.stderr) == (128 + signal.SIGTERM, "", "")
