"""Each case runs through podberth's connection and through the real kubectl, against the real API server."""

import json
import os
import ssl

import pytest
import typer
import yaml

from podberth.cli.options import connects
from podberth.kube import kubeconfig
from podberth.kube.client import Client
from podberth.kube.config import connection_from
from tests.harness.gateway import Gateway


@pytest.fixture(autouse=True)
def no_real_cluster(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST", "POD_NAMESPACE"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path / "account")


@pytest.fixture
def write(plane, tmp_path):
    def write(user, file="config", context="main", namespace=None, **cluster):
        path = tmp_path / file
        path.parent.mkdir(exist_ok=True)
        (path.parent / "ca.crt").write_bytes(plane.authority.certificate)
        cluster = {"server": plane.server, "certificate-authority": "ca.crt", **cluster}
        body = {
            "current-context": context,
            "clusters": [{"name": context, "cluster": cluster}],
            "users": [{"name": context, "user": user}],
            "contexts": [{"name": context, "context": {"cluster": context, "user": context, "namespace": namespace}}],
        }
        path.write_text(yaml.safe_dump(body))
        return path

    return write


@pytest.fixture
def token(plane):
    return lambda name: plane.service_account_token("kube-system", name)


@pytest.fixture
def user_info(background):
    async def ask(connection):
        async with Client(connection, patient=True) as client:
            review = await client.json("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body={})
            return review["status"]["userInfo"]

    return lambda connection: background.run(ask(connection))


@pytest.fixture
def whoami(user_info):
    return lambda connection: user_info(connection)["username"].rpartition(":")[2]


@pytest.fixture
def kubectl(plane):
    return lambda path, *args: plane.run(
        [plane.binaries.path("kubectl"), *map(str, args)], kubeconfig=path, check=False
    )


@pytest.fixture
def both(kubectl, user_info, monkeypatch):
    """Who the server takes podberth for with this $KUBECONFIG and these flags. kubectl must be taken for the same."""

    def both(path, *flags):
        theirs = kubectl(path, "auth", "whoami", "-o", "json", *flags)
        assert theirs.returncode == 0, theirs.stderr
        monkeypatch.setenv("KUBECONFIG", str(path))
        app, ours = typer.Typer(), {}
        app.command()(connects(lambda connection_flags: ours.update(user_info(connection_from(connection_flags)))))
        app([*map(str, flags)], standalone_mode=False)
        assert ours == json.loads(theirs.stdout)["status"]["userInfo"]
        return ours

    return both


@pytest.fixture
def as_kubectl(both):
    return lambda *args: both(*args)["username"].rpartition(":")[2]


@pytest.fixture
def server_tls(plane):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(plane.folder / "server.crt", plane.folder / "server.key")
    return tls


@pytest.fixture
def gateway(plane, background, server_tls):
    return lambda tls=True: background.enter(Gateway(plane, server_tls if tls else None))
