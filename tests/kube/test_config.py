"""Kubeconfigs are read as kubectl reads them. The API server says who each one turned out to be."""

import os
import sys
from base64 import b64encode

import pytest
import yaml

from podberth.kube import config
from podberth.kube.client import Client
from podberth.kube.config import find_connection
from podberth.kube.errors import ApiError, ConfigError, TransportError

PLUGIN = f"""#!{sys.executable}
import json, os, sys
with open(os.environ["CALLS"], "a") as calls:
    calls.write("x")
status = {{"token": sys.argv[1], "expirationTimestamp": "2999-01-01T00:00:00Z"}}
print(json.dumps({{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}}))
"""


@pytest.fixture(autouse=True)
def no_real_cluster(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setattr(config, "SERVICE_ACCOUNT", tmp_path / "account")


@pytest.fixture
def write(plane, tmp_path):
    def write(user, file="config", context="main", namespace=None, **cluster):
        path = tmp_path / file
        path.parent.mkdir(exist_ok=True)
        (path.parent / "ca.crt").write_bytes(plane.authority.certificate)
        body = {
            "current-context": context,
            "clusters": [
                {"name": "c", "cluster": {"server": plane.server, "certificate-authority": "ca.crt", **cluster}}
            ],
            "users": [{"name": context, "user": user}],
            "contexts": [{"name": context, "context": {"cluster": "c", "user": context, "namespace": namespace}}],
        }
        path.write_text(yaml.safe_dump(body))
        return path

    return write


@pytest.fixture
def whoami(background):
    def whoami(connection):
        async def ask():
            async with Client(connection) as client:
                review = await client.json("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body={})
                return review["status"]["userInfo"]["username"].rpartition(":")[2]

        return background.run(ask())

    return whoami


@pytest.fixture
def token(cluster):
    return lambda name: cluster.plane.service_account_token(cluster.namespace, name)


def test_the_first_file_to_set_something_wins_as_in_kubectl(plane, write, whoami, token, monkeypatch, tmp_path):
    files = [
        tmp_path / "absent",
        write({"token": token("first")}, "a/config", namespace="shop"),
        write({"token": token("shadowed")}, "b/config"),
        write({"token": token("other")}, "c/config", context="other"),
    ]
    listed = os.pathsep.join(map(str, files))
    monkeypatch.setenv("KUBECONFIG", listed)

    assert (whoami(find_connection()), find_connection().namespace) == ("first", "shop")
    assert (whoami(find_connection(context="other")), find_connection(context="other").namespace) == (
        "other",
        "default",
    )
    assert whoami(find_connection(files[2])) == "shadowed"
    assert ":first\n" in plane.run([plane.binaries.kubectl, "auth", "whoami"], kubeconfig=listed).stdout


def test_a_client_certificate_by_relative_path_in_the_home_folder(plane, write, whoami):
    path = write({"client-certificate": "me.crt", "client-key": "me.key"}, ".kube/config")
    for name, content in zip(("me.crt", "me.key"), plane.authority.issue("certified"), strict=True):
        (path.parent / name).write_bytes(content)
    assert whoami(find_connection()) == "certified"


def test_inline_keys_can_be_read_again_and_leave_no_file(plane, write, whoami, monkeypatch, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    certificate, key = (b64encode(pem).decode() for pem in plane.authority.issue("inline"))
    path = write({"client-certificate-data": certificate, "client-key-data": key})
    assert [whoami(find_connection(path)) for _ in range(2)] == ["inline", "inline"]
    assert list(scratch.iterdir()) == []


def test_impersonation(plane, write, whoami):
    assert whoami(find_connection(write({"token": plane.token, "as": "someone"}))) == "someone"


def test_the_servers_name_is_verified(plane, write, whoami):
    assert whoami(find_connection(write({"token": plane.token}, **{"tls-server-name": "localhost"}))) == "admin"
    with pytest.raises(TransportError, match="certificate"):
        whoami(find_connection(write({"token": plane.token}, **{"tls-server-name": "other.invalid"})))


def plugin_user(command, *args, **env):
    variables = [{"name": name, "value": str(value)} for name, value in env.items()]
    return {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": command,
            "args": list(args),
            "env": variables,
        }
    }


def test_an_exec_plugin_runs_once_for_a_token_that_lasts(write, whoami, token, tmp_path):
    (tmp_path / "plugin").write_text(PLUGIN)
    (tmp_path / "plugin").chmod(0o700)
    connection = find_connection(write(plugin_user("./plugin", token("plugged"), CALLS=tmp_path / "calls")))
    assert [whoami(connection) for _ in range(3)] == ["plugged"] * 3
    assert (tmp_path / "calls").read_text() == "x"


def test_a_failing_exec_plugin_is_quoted(write, whoami):
    with pytest.raises(ConfigError, match="log in first"):
        whoami(find_connection(write(plugin_user("sh", "-c", "echo log in first >&2; exit 1"))))


def test_a_rejected_token_is_read_again(write, whoami, token, tmp_path, monkeypatch):
    monkeypatch.setattr(config, "_MIN_REFRESH_SECONDS", 0)
    (tmp_path / "token").write_text("expired")
    connection = find_connection(write({"tokenFile": "token"}))
    with pytest.raises(ApiError, match="401"):
        whoami(connection)
    (tmp_path / "token").write_text(token("fresh") + "\n")
    assert whoami(connection) == "fresh"


def test_in_a_cluster_the_token_rotates_and_a_failed_read_keeps_the_last(plane, whoami, token, monkeypatch):
    monkeypatch.setattr(config, "_REFRESH_SECONDS", 0)
    monkeypatch.setattr(config, "_MIN_REFRESH_SECONDS", 0)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(plane.port))
    account = config.SERVICE_ACCOUNT
    account.mkdir()
    (account / "ca.crt").write_bytes(plane.authority.certificate)
    (account / "namespace").write_text("own")
    (account / "token").write_text(token("before"))
    connection = find_connection()
    assert (whoami(connection), connection.namespace) == ("before", "own")

    (account / "token").write_text(token("after"))
    assert whoami(connection) == "after"

    (account / "token").unlink()
    assert whoami(connection) == "after"


def test_without_a_kubeconfig_there_is_no_default_address(tmp_path):
    with pytest.raises(ConfigError, match=r"no kubeconfig at ~/\.kube/config.*--kubeconfig"):
        find_connection()
    with pytest.raises(ConfigError, match="absent does not exist"):
        find_connection(tmp_path / "absent")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no current context"),
        ("{", "cannot read"),
        ("[1]", "not a kubeconfig"),
        ("contexts: [{context: {}}]", "not a kubeconfig"),
        ("{current-context: a, contexts: [{name: b}]}", r'no context "a" \(it has: b\)'),
        ("{current-context: a, contexts: [{name: a, context: {cluster: gone}}]}", "gone"),
        (
            "{current-context: a, contexts: [{name: a, context: {cluster: c}}], clusters: [{name: c}]}",
            "no server address",
        ),
    ],
)
def test_a_broken_kubeconfig_is_named(text, message, tmp_path, background):
    (tmp_path / "config").write_text(text)
    with pytest.raises(ConfigError, match=message):
        background.run(find_connection(tmp_path / "config").access())
