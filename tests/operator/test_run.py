"""`podberth run` says what is wrong when it cannot start."""

import os
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from podberth.cli.errors import CommandError
from podberth.cli.main import app
from tests.harness import eventually
from tests.harness.control_plane import ControlPlane
from tests.harness.launcher import Operator

URL = "--webhook-url=https://127.0.0.1:9443"


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ([], "either --webhook-url"),
        ([URL, "--webhook-service=webhook"], "either --webhook-url"),
        (["--webhook-url=http://127.0.0.1:9443"], "is not https://HOST:PORT"),
        (["--webhook-url=https://127.0.0.1:0"], "is not https://HOST:PORT"),
        (["--webhook-url=https://127.0.0.1:99999"], "is not https://HOST:PORT"),
        ([URL, "--metrics-address=8080"], "--metrics-address"),
        ([URL, "--lease-duration=soon"], "--lease-duration"),
        ([URL, "--certificate-lifetime=1s"], "at least 15s"),
        ([URL, "--namespace=Not/One"], "--namespace"),
        ([URL, "--steer-namespaces=a b"], "--steer-namespaces"),
        ([URL, "--max-steered=-1"], "--max-steered"),
        ([URL, "--log-level=loud"], "--log-level"),
        ([URL, "--cert-dir=absent"], "--cert-dir"),
    ],
)
def test_a_bad_flag_is_named(flags, named, tmp_path):
    result = CliRunner().invoke(app, ["run", f"--kubeconfig={tmp_path / 'absent'}", *flags])
    assert isinstance(result.exception, CommandError) or result.exit_code == 2
    assert named in f"{result.exception} {result.output}"


@pytest.mark.parametrize("command", [["run", URL], ["uninstall", "--yes"]])
def test_no_kubeconfig_is_an_error(command, tmp_path):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("KUBE")}
    environment["HOME"] = str(tmp_path)
    result = subprocess.run(
        [sys.executable, "-m", "podberth", *command], env=environment, capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 2
    assert result.stderr.startswith("error: ")
    assert "kubeconfig" in result.stderr


def test_a_port_in_use_is_named(start_operator):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        for flag in ("--webhook-address", "--metrics-address"):
            operator = start_operator(flag, address, wait=False)
            assert operator.wait() == 2
            assert operator.log().splitlines()[-1].startswith(f"error: cannot listen on {address}")


def test_it_stops_cleanly_while_the_api_server_is_silent(start_operator, proxy):
    proxy.stall()
    operator = start_operator("--log-format=text", server=proxy.url, wait=False)
    eventually(lambda: "not synced" in operator.http_get("/readyz")[1])
    assert operator.stop() == 0
    assert "stopping" in operator.log().splitlines()[-1]


def test_without_the_crds_it_says_how_to_install_them_and_waits():
    advice = "podberth crds | kubectl apply"
    with ControlPlane(scheduler=False, controller_manager=False, kubelets=False) as plane:
        operator = Operator(plane).start(wait=False)
        eventually(lambda: advice in operator.http_get("/readyz")[1] and advice in operator.log(), seconds=60)
        definitions = plane.run([sys.executable, "-m", "podberth", "crds"]).stdout
        plane.run([plane.binaries.path("kubectl"), "apply", "--server-side", "-f", "-"], stdin=definitions)
        operator.wait_ready()
        assert operator.stop() == 0
        assert "Traceback" not in operator.log()
