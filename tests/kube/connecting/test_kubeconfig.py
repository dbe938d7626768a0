"""Kubeconfigs are read as kubectl reads them. The API server says who each one turned out to be."""

import os
from base64 import b64encode

import pytest

from podberth.kube import config, kubeconfig
from podberth.kube.config import connection_from, find_connection
from podberth.kube.errors import ApiError, ConfigError, TransportError
from podberth.kube.flags import ConnectionFlags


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
    assert ":first\n" in plane.run([plane.binaries.path("kubectl"), "auth", "whoami"], kubeconfig=listed).stdout


@pytest.mark.parametrize("tail", ["---\n", "---\n# Nothing more.\n", "...\n", "---\ncurrent-context: other\n"])
def test_only_the_first_document_counts(write, as_kubectl, token, tail):
    path = write({"token": token("first")})
    path.write_text(f"---\n{path.read_text()}{tail}")
    assert as_kubectl(path) == "first"


def test_any_file_in_ssl_cert_dir_is_trusted(plane, write, whoami, kubectl, token, monkeypatch, tmp_path):
    (roots := tmp_path / "roots").mkdir()
    (roots / "folder").mkdir()
    (roots / "README").write_text("No certificate.")
    path = write({"token": token("trusting")}, **{"certificate-authority": None})
    monkeypatch.setenv("SSL_CERT_DIR", os.pathsep.join(map(str, (tmp_path / "absent", roots))))
    with pytest.raises(TransportError, match="CERTIFICATE_VERIFY_FAILED"):
        whoami(find_connection(path))
    (roots / "company.crt").write_bytes(plane.authority.certificate)
    assert whoami(find_connection(path)) == "trusting"
    assert ":trusting\n" in kubectl(path, "auth", "whoami").stdout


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


@pytest.mark.parametrize(
    ("user", "flags", "expected"),
    [
        ({"token": "inline", "tokenFile": "filed"}, [], "filed"),
        ({"token": "inline", "tokenFile": "absent"}, [], "inline"),
        ({"token": "inline", "exec": {}}, [], "inline"),
        ({"tokenFile": "filed", "exec": {}}, [], "filed"),
        ({"token": "inline", "auth-provider": {}}, [], "inline"),
        ({"token": "inline"}, ["--token", "flag"], "flag"),
        ({"exec": {}}, ["--token", "flag"], "flag"),
        ({"tokenFile": "filed"}, ["--token", "flag"], "filed"),
    ],
)
def test_which_token_counts(write, as_kubectl, token, tmp_path, user, flags, expected):
    (tmp_path / "filed").write_text(token("filed") + "\n")
    values = {
        "token": token("inline"),
        "exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "false"},
        "auth-provider": {"name": "oidc", "config": {"idp-issuer-url": "https://127.0.0.1", "client-id": "c"}},
    }
    path = write({key: values.get(key, value) for key, value in user.items()})
    assert as_kubectl(path, *(token(word) if word == "flag" else word for word in flags)) == expected


def test_impersonation(plane, write, both):
    extra = {"example.com/team": ["a", "b"]}
    path = write(
        {"token": plane.token, "as": "ann", "as-uid": "7", "as-groups": ["dev", "ops"], "as-user-extra": extra}
    )
    everyone = "system:authenticated"
    assert both(path) == {"username": "ann", "uid": "7", "groups": ["dev", "ops", everyone], "extra": extra}
    changed = both(path, "--as", "bob", "--as-uid=8", "--as-group", "x", "--as-group", "y")
    assert changed == {"username": "bob", "uid": "8", "groups": ["x", "y", everyone], "extra": extra}


def test_flags_pick_and_override_the_cluster_and_the_user(plane, write, as_kubectl, token, tmp_path):
    good = write({"token": token("first")})
    other = write({"token": token("second")}, "b/config", context="other", **{"tls-server-name": "other.invalid"})
    listed = f"{other}{os.pathsep}{good}"
    assert as_kubectl(listed, "--cluster", "main") == "second"
    assert as_kubectl(listed, "--cluster", "main", "--user", "main") == "first"
    assert as_kubectl(listed, "-s", plane.server + "/") == "second"
    assert as_kubectl(listed, "--tls-server-name", "localhost", "--request-timeout", "1m") == "second"
    assert as_kubectl(listed, "--insecure-skip-tls-verify") == "second"
    for name, content in zip(("me.crt", "me.key"), plane.authority.issue("certified"), strict=True):
        (tmp_path / name).write_bytes(content)
    alone = [tmp_path / "absent", "--server", plane.server, "--certificate-authority", tmp_path / "ca.crt"]
    assert as_kubectl(*alone, "--token", token("third")) == "third"
    own = ["--client-certificate", tmp_path / "me.crt", "--client-key", tmp_path / "me.key"]
    assert as_kubectl(*alone, *own) == "certified"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"user": "nobody"}, r'no user "nobody" \(it has: main\)'),
        ({"cluster": "nowhere"}, 'no cluster "nowhere"'),
        ({"as_group": ["dev"]}, "add --as"),
        ({"as_user": "ann", "as_user_extra": ["team"]}, "KEY=VALUE"),
        ({"server": "https://127.0.0.1:port"}, "is not an address"),
    ],
)
def test_a_wrong_flag_is_named(write, flags, message):
    with pytest.raises(ConfigError, match=message):
        connection_from(ConnectionFlags(str(write({})), **flags))


def test_nulls_dates_and_json_with_tabs_are_read(plane, write, as_kubectl, token, tmp_path):
    write({})
    cluster = f'{{"server": "{plane.server}", "certificate-authority": "ca.crt", "extensions": null}}'
    (tmp_path / "json").write_text(f'{{\n\t"clusters": [{{"name": "c", "cluster": {cluster}}}],\n\t"users": null\n}}')
    (tmp_path / "yaml").write_text(
        "current-context: 2026-01-01\ncontexts:\n- {name: 2026-01-01, context: {cluster: c, user: u, namespace: }}\n"
        f"users:\n- name: u\n  user: {{token: {token('dated')}, exec: null}}\n"
    )
    assert as_kubectl(f"{tmp_path / 'json'}{os.pathsep}{tmp_path / 'yaml'}") == "dated"


def test_the_servers_name_is_verified(plane, write, whoami):
    assert whoami(find_connection(write({"token": plane.token}, **{"tls-server-name": "localhost"}))) == "admin"
    with pytest.raises(TransportError, match="certificate"):
        whoami(find_connection(write({"token": plane.token}, **{"tls-server-name": "other.invalid"})))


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
    account = kubeconfig.SERVICE_ACCOUNT
    account.mkdir()
    (account / "ca.crt").write_bytes(plane.authority.certificate)
    (account / "namespace").write_text("own")
    (account / "token").write_text(token("before"))
    connection = find_connection()
    assert (whoami(connection), connection.namespace) == ("before", "own")

    assert whoami(connection_from(ConnectionFlags(token=token("given")))) == "given"
    elsewhere = connection_from(ConnectionFlags(server=plane.server, insecure_skip_tls_verify=True))
    with pytest.raises(ApiError, match="anonymous"):  # The pod's token is for its own cluster alone.
        whoami(elsewhere)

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
        ("{current-context: a, contexts: [{name: a, context: {user: [b]}}]}", 'the context "a" .* is not valid'),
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
