"""Who podberth is to the API server: the credentials that a kubeconfig's user stands for, in client-go's order."""

import asyncio
import math
import os
import shutil
from base64 import b64encode
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from podberth.kube.errors import ConfigError
from podberth.kube.kubeconfig import Cluster, Plugin, Target, User
from podberth.kube.oidc import OidcLogin
from podberth.kube.transport import data_or_file

_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"


class Credentials(NamedTuple):
    authorization: str = ""
    certificate: bytes = b""
    key: bytes = b""
    expires: float | None = None
    """None for what is cheap to read again, and infinity for what holds until the server refuses it."""


Source = Callable[[], Awaitable[Credentials]]


class _Status(msgspec.Struct, rename="camel"):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: datetime | None = None


class _ExecCredential(msgspec.Struct, rename="camel"):
    api_version: str
    status: _Status


def source_of(target: Target) -> Source:
    user = target.user
    has_secret = user.token or user.token_file or user.username
    if user.exec and not (has_secret or user.client_certificate or user.client_certificate_data):
        return partial(_run_plugin, user.exec, target.cluster)
    if user.auth_provider and not has_secret and target.user_entry:
        if user.auth_provider.name != "oidc":
            raise ConfigError(
                f'the auth provider "{user.auth_provider.name}" was removed from kubectl too: '
                "use your provider's exec plugin, such as gke-gcloud-auth-plugin or kubelogin"
            )
        return partial(_read, user, OidcLogin(user.auth_provider.config, target.user_entry))
    return partial(_read, user, None)


def impersonation(user: User) -> list[tuple[str, str]]:
    headers = [("User", user.as_user), ("Uid", user.as_uid), *(("Group", group) for group in user.as_groups)]
    headers += [(f"Extra-{quote(key, '')}", value) for key, values in user.as_user_extra.items() for value in values]
    return [(f"Impersonate-{name}", value) for name, value in headers if value]


async def _read(user: User, login: OidcLogin | None) -> Credentials:
    token = await login.id_token() if login else user.token
    if user.token_file:
        try:
            token = Path(user.token_file).read_text().strip() or token
        except OSError:
            if not token:
                raise
    basic = user.username and "Basic " + b64encode(f"{user.username}:{user.password}".encode()).decode()
    return Credentials(
        f"Bearer {token.strip()}" if token else basic,
        data_or_file(user.client_certificate_data, user.client_certificate),
        data_or_file(user.client_key_data, user.client_key),
        login.expires if login else None,
    )


async def _run_plugin(plugin: Plugin, cluster: Cluster) -> Credentials:
    """The plugin shares this process's standard error and, on a terminal, its input, for login codes and questions."""
    name = f"the credential plugin {plugin.command}"
    interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not interactive:
        raise ConfigError(f"{name} has interactiveMode: Always, but standard input is not a terminal")
    spec = {"interactive": interactive} | ({"cluster": _cluster_info(cluster)} if plugin.provide_cluster_info else {})
    request = msgspec.json.encode({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec})
    variables = {each.name: each.value or "" for each in plugin.env} | {"KUBERNETES_EXEC_INFO": request.decode()}
    try:
        process = await asyncio.create_subprocess_exec(
            shutil.which(plugin.command) or plugin.command,
            *plugin.args,
            env=os.environ | variables,
            stdin=None if interactive else DEVNULL,
            stdout=PIPE,
        )
    except FileNotFoundError:
        raise ConfigError(f"{name} is not installed\n{plugin.install_hint}".strip()) from None
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise ConfigError(f"{name} ended with status {process.returncode}")
    try:
        # client-go takes YAML here too.
        decode = msgspec.json.decode if output.lstrip().startswith(b"{") else msgspec.yaml.decode
        answer = decode(output, type=_ExecCredential)
    except msgspec.DecodeError as error:
        raise ConfigError(f"{name} printed no ExecCredential: {str(error).splitlines()[0]}") from None
    if answer.api_version != plugin.api_version:
        raise ConfigError(f"{name} answered in {answer.api_version}, but the kubeconfig says {plugin.api_version}")
    status = answer.status
    certificate, key = status.client_certificate_data or "", status.client_key_data or ""
    if bool(certificate) != bool(key) or not (status.token or certificate):
        raise ConfigError(f"{name} must give a token, or both a certificate and its key")
    expires = status.expiration_timestamp.timestamp() if status.expiration_timestamp else math.inf
    return Credentials(f"Bearer {status.token}" if status.token else "", certificate.encode(), key.encode(), expires)


def _cluster_info(cluster: Cluster) -> dict[str, Any]:
    fields = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": data_or_file(cluster.certificate_authority_data, cluster.certificate_authority),
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression,
    }
    config = next((each.get("extension") for each in cluster.extensions if each.get("name") == _PLUGIN_EXTENSION), None)
    return {key: value for key, value in fields.items() if value} | {"config": config}
