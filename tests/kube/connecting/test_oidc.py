"""The `oidc` auth provider. The issuer hands out service account tokens, which the API server takes as they are."""

import json
from base64 import b64encode
from types import SimpleNamespace

import pytest
import yaml
from aiohttp import web

from podberth.kube.config import find_connection
from podberth.kube.errors import ConfigError
from tests.harness.gateway import serving

EXPIRED = "e30." + b64encode(b'{"exp":1000}').decode() + ".x"


@pytest.fixture
def issuer(background, server_tls, token):
    """It takes each refresh token once."""
    issuer = SimpleNamespace(renewals=0, client_in_form=False, id_token=token("renewed"))

    async def answer(request):
        if request.path == "/.well-known/openid-configuration":
            return web.json_response({"token_endpoint": f"{issuer.url}/token"})
        form = await request.post()
        in_header = request.headers.get("Authorization") == "Basic " + b64encode(b"cli:s%26cret").decode()
        if not (form.get("client_secret") == "s&cret" if issuer.client_in_form else in_header):
            return web.json_response({"error": "invalid_client"}, status=401)
        if form["refresh_token"] != f"refresh-{issuer.renewals}":
            return web.json_response({"error": "invalid_grant"}, status=400)
        issuer.renewals += 1
        tokens = {"access_token": "a", "id_token": issuer.id_token, "refresh_token": f"refresh-{issuer.renewals}"}
        return web.json_response(tokens)

    issuer.url = background.enter(serving(answer, server_tls))
    return issuer


@pytest.fixture
def login(plane, write, issuer):
    def login(file="config", **changes):
        config = {"idp-issuer-url": issuer.url, "client-id": "cli", "client-secret": "s&cret"}
        config |= {"idp-certificate-authority-data": b64encode(plane.authority.certificate).decode()}
        config |= {"id-token": EXPIRED, "refresh-token": f"refresh-{issuer.renewals}"} | changes
        return write({"auth-provider": {"name": "oidc", "config": config}}, file)

    return login


def saved_user(path):
    return yaml.safe_load(path.read_text())["users"][0]["user"]["auth-provider"]["config"]


@pytest.mark.parametrize("client_in_form", [False, True])
def test_a_token_is_renewed_and_saved_as_kubectl_does_it(login, issuer, whoami, kubectl, as_kubectl, client_in_form):
    issuer.client_in_form = client_in_form
    theirs = login("theirs")
    assert ":renewed" in kubectl(theirs, "auth", "whoami").stdout
    ours = login("ours")
    assert whoami(find_connection(ours)) == "renewed"
    assert saved_user(ours) == saved_user(theirs) | {"refresh-token": "refresh-2"}
    assert (as_kubectl(ours), issuer.renewals) == ("renewed", 2)


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_saving_changes_nothing_else(login, whoami, as_kubectl, tmp_path, monkeypatch, form):
    path = login(**{"id-token": "", "note": "QUOTED"})
    text = json.dumps(yaml.safe_load(path.read_text()), indent="\t") if form == "json" else path.read_text()
    path.write_text(text.replace('"QUOTED"', "QUOTED").replace("QUOTED", '"1e3"'))
    path.chmod(0o640)
    (tmp_path / "link").symlink_to(path)
    (tmp_path / "first").write_text("current-context: main\n")
    listed = f"{tmp_path / 'first'}:{tmp_path / 'link'}"
    monkeypatch.setenv("KUBECONFIG", listed)
    assert whoami(find_connection()) == "renewed"
    assert '"1e3"' in path.read_text()
    assert (saved_user(path)["refresh-token"], path.stat().st_mode & 0o777) == ("refresh-1", 0o640)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["ca.crt", "config", "first", "link"]
    assert as_kubectl(listed) == "renewed"


def test_an_issuer_is_verified_with_the_systems_roots(login, issuer, whoami, kubectl, monkeypatch, tmp_path):
    path = login(**{"idp-certificate-authority-data": ""})
    assert "certificate" in kubectl(path, "auth", "whoami").stderr
    with pytest.raises(ConfigError, match="certificate verify failed"):
        whoami(find_connection(path))
    assert issuer.renewals == 0
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
    assert whoami(find_connection(path)) == "renewed"


@pytest.mark.parametrize(("refresh_token", "cause"), [("used", "invalid_grant"), ("", "no refresh-token")])
def test_a_login_that_has_ended_says_so(login, whoami, refresh_token, cause):
    with pytest.raises(ConfigError, match=f"{cause}.*log in again"):
        whoami(find_connection(login(**{"refresh-token": refresh_token})))


def test_a_refresh_token_is_not_used_up_if_its_successor_cannot_be_saved(login, issuer, whoami, tmp_path):
    (tmp_path / "config.lock").touch()
    with pytest.raises(ConfigError, match=r"cannot save.*config\.lock"):
        whoami(find_connection(login()))
    assert (issuer.renewals, (tmp_path / "config.lock").exists()) == (0, True)
