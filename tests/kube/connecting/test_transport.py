"""Proxies, and servers without TLS."""

import pytest

from podberth.kube.config import find_connection
from podberth.kube.errors import ConfigError, TransportError
from podberth.kube.transport import proxy_for
from tests.harness.gateway import ForwardProxy


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_no_credentials_are_sent_without_tls(write, as_kubectl, gateway, scheme):
    plain = gateway(tls=False)
    server = plain.url.removesuffix("/k8s").replace("http://", scheme)
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "false"}
    for user in ({"token": "secret"}, {"username": "a", "password": "secret"}, {"exec": plugin}):
        assert as_kubectl(write(user, server=server)) == "admin"
    assert {request.headers.get("Authorization") for request in plain.requests} == {None}


def test_a_gateway_gets_its_path_and_a_password(write, as_kubectl, gateway):
    rancher = gateway()
    assert as_kubectl(write({"username": "a", "password": "b"}, server=rancher.url + "/")) == "admin"
    assert {(each.path[:8], each.headers["Authorization"]) for each in rancher.requests} == {("/k8s/api", "Basic YTpi")}


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
@pytest.mark.parametrize("given_by", ["proxy-url", "HTTPS_PROXY"])
def test_every_kind_of_proxy(plane, write, as_kubectl, background, server_tls, monkeypatch, scheme, given_by):
    proxy = background.enter(ForwardProxy(server_tls if scheme == "https" else None, password="p@ss"))
    url = f"{scheme}://me:p%40ss@{proxy.address}"
    # Go takes only the lower-case name for loopback, which no variable sends through a proxy.
    cluster = {"server": f"https://LOCALHOST:{plane.port}"}
    if given_by == "proxy-url":
        cluster[given_by] = url
        monkeypatch.setenv("NO_PROXY", "*")
    else:
        monkeypatch.setenv(given_by, url)
    path = write({"token": plane.token}, **cluster)
    assert as_kubectl(path) == "admin"
    assert proxy.asked == [("localhost", "me:p@ss")] * 2


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_changes_no_check_and_its_password_is_not_shown(plane, write, whoami, background, scheme):
    proxy = background.enter(ForwardProxy(password="right"))

    def connection(password, name):
        cluster = {"proxy-url": f"{scheme}://me:{password}@{proxy.address}", "tls-server-name": name}
        return find_connection(write({"token": plane.token}, **cluster))

    with pytest.raises(TransportError, match=r"not valid for 'other\.invalid'"):
        whoami(connection("right", "other.invalid"))
    with pytest.raises(TransportError, match=f"through the proxy {scheme}://{proxy.address}: ") as refusal:
        whoami(connection("wrong", "localhost"))
    assert "wrong" not in str(refusal.value)


@pytest.mark.parametrize(
    ("host", "variables", "proxied"),
    [
        ("LOCALHOST", {"https_proxy": "{proxy}"}, True),
        ("LOCALHOST", {"HTTP_PROXY": "{proxy}", "ALL_PROXY": "{proxy}"}, False),
        ("LOCALHOST", {"HTTPS_PROXY": "{proxy}", "no_proxy": "a.example, localhost"}, False),
        ("LOCALHOST", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "localhost:{port}"}, False),
        ("LOCALHOST", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "localhost:1,.localhost,host", "no_proxy": "*"}, True),
        ("127.0.0.1", {"HTTPS_PROXY": "{proxy}"}, False),
        ("localhost", {"HTTPS_PROXY": "{proxy}"}, False),
    ],
)
def test_the_variables_mean_what_they_do_to_kubectl(
    plane, write, as_kubectl, background, monkeypatch, host, variables, proxied
):
    proxy = background.enter(ForwardProxy())
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(proxy=proxy.address, port=plane.port))
    assert as_kubectl(write({"token": plane.token}, server=f"https://{host}:{plane.port}")) == "admin"
    assert len(proxy.asked) == (2 if proxied else 0)


@pytest.mark.parametrize(
    ("host", "no_proxy", "direct"),
    [
        ("192.0.2.7:6443", "192.0.2.0/24", True),
        ("192.0.2.7:6443", "192.0.2.8/29,.7,192.0.2.7:443", False),
        ("192.0.2.7", "192.0.2.7:443", True),
        ("[2001:db8::1]:6443", "192.0.2.0/24,2001:db8::/32", True),
        ("[2001:db8::1]:6443", "[2001:db8::1]:6443", True),
        ("[::1]", "", True),
        ("api.corp.example", "CORP.example", True),
        ("api.corp.example", "*.corp.example", True),
        ("corp.example", ".corp.example,*.corp.example,orp.example,,", False),
    ],
)
def test_no_proxy(monkeypatch, host, no_proxy, direct):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxy_for(f"https://{host}") is None) == direct


def test_an_unknown_kind_of_proxy_is_refused():
    with pytest.raises(ConfigError, match="proxy-url is not an http://"):
        proxy_for("https://127.0.0.1", "ftp://127.0.0.1")
