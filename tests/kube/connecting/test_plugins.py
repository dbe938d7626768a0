"""Exec plugins."""

import json
import os
import pty
import subprocess
import sys

import pytest

from podberth.kube import config
from podberth.kube.config import find_connection
from podberth.kube.errors import ConfigError

V1 = "client.authentication.k8s.io/v1"


@pytest.fixture
def plugin(tmp_path):
    """A user whose plugin logs its request to `calls`, runs `script`, and prints `status`."""

    def plugin(status, script="", **settings):
        (tmp_path / "plugin").write_text(
            f'#!/bin/sh\nprintf "%s\\n" "$KUBERNETES_EXEC_INFO" | grep . >>"$CALLS"\n{script}\nprintf %s "$1"\n'
        )
        (tmp_path / "plugin").chmod(0o700)
        answer = json.dumps({"apiVersion": V1, "kind": "ExecCredential", "status": status})
        own = {"command": "./plugin", "args": [answer], "env": [{"name": "CALLS", "value": str(tmp_path / "calls")}]}
        return {"exec": {"apiVersion": V1, "interactiveMode": "IfAvailable", **own, **settings}}

    return plugin


@pytest.fixture
def calls(tmp_path):
    return lambda: [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]


@pytest.mark.parametrize(("expiry", "runs"), [("2999-01-01T00:00:00Z", 1), (None, 1), ("2001-01-01T00:00:00Z", 3)])
def test_a_plugin_runs_again_only_when_its_token_expires(
    write, whoami, token, plugin, calls, monkeypatch, expiry, runs
):
    monkeypatch.setattr(config, "_REFRESH_SECONDS", 0)
    monkeypatch.setattr(config, "_MIN_REFRESH_SECONDS", 0)
    connection = find_connection(write(plugin({"token": token("plugged"), "expirationTimestamp": expiry})))
    assert [whoami(connection) for _ in range(3)] == ["plugged"] * 3
    assert len(calls()) == runs


@pytest.mark.parametrize("provided", [True, False])
def test_a_plugin_is_told_what_kubectl_tells_it_and_may_give_a_certificate(
    plane, write, as_kubectl, plugin, calls, provided
):
    certificate, key = (pem.decode() for pem in plane.authority.issue("certified"))
    user = plugin({"clientCertificateData": certificate, "clientKeyData": key}, provideClusterInfo=provided)
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "prod", "tries": 1}}]
    assert as_kubectl(write(user, extensions=extensions, **{"tls-server-name": "localhost"})) == "certified"
    theirs, ours = calls()
    assert ours == theirs
    assert ("cluster" in ours["spec"]) == provided


@pytest.mark.parametrize(("mode", "heard"), [("Always", "1234"), ("IfAvailable", "1234"), ("Never", "")])
def test_a_plugin_can_show_a_code_and_ask_a_question(plane, write, plugin, calls, mode, heard):
    script = 'echo "Your code?" >&2; read code; echo "Heard [$code]" >&2'
    path = write(plugin({"token": plane.token}, script, interactiveMode=mode))
    for command in (
        [plane.binaries.path("kubectl"), "get", "--raw=/version"],
        [sys.executable, "-m", "podberth", "snapshot"],
    ):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, b"1234\n")
        run = subprocess.run(command, stdin=terminal, capture_output=True, text=True, env=plane.environment(path))
        os.close(keyboard)
        os.close(terminal)
        assert (run.returncode, run.stderr) == (0, f"Your code?\nHeard [{heard}]\n")
        assert json.loads(run.stdout)
    assert [call["spec"]["interactive"] for call in calls()] == [bool(heard)] * 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": "podberth-absent-plugin", "installHint": "Ask the platform team."}, "Ask the platform team."),
        ({"interactiveMode": "Always"}, "standard input is not a terminal"),
        ({"script": "exit 3"}, "ended with status 3"),
        ({"script": "echo Welcome"}, "printed no ExecCredential"),
        ({"apiVersion": f"{V1}beta1"}, "but the kubeconfig says"),
        ({"status": {"clientKeyData": "key"}}, "both a certificate and its key"),
    ],
)
def test_what_fails_with_kubectl_fails_with_its_cause(plane, write, whoami, kubectl, plugin, settings, message):
    path = write(plugin(**{"status": {"token": plane.token}} | settings))
    assert kubectl(path, "get", "--raw=/version").returncode == 1
    with pytest.raises(ConfigError, match=message):
        whoami(find_connection(path))
