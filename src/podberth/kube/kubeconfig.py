"""Choosing a cluster and a user from kubeconfigs and flags, as client-go does. There is no default address."""

import os
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
import yaml
from msgspec import Struct, field

from podberth.kube.errors import ConfigError
from podberth.kube.flags import ConnectionFlags

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_SECTIONS = ("cluster", "user", "context")
_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")

T = TypeVar("T")


class Cluster(Struct, rename="kebab"):
    server: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: list[dict[str, Any]] = []


class Variable(Struct):
    name: str
    value: str | None = None


class Plugin(Struct, rename="camel"):
    command: str
    api_version: Literal["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"]
    args: list[str] = []
    env: list[Variable] = []
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: Literal["Never", "IfAvailable", "Always"] = "IfAvailable"


class AuthProvider(Struct):
    name: str
    config: dict[str, str] = {}


class User(Struct, rename="kebab"):
    token: str = ""
    token_file: str = field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    exec: Plugin | None = None
    auth_provider: AuthProvider | None = None
    as_user: str = field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}


class _Context(Struct):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class Entry(NamedTuple):
    """One of a kubeconfig's clusters, users or contexts."""

    name: str
    file: Path
    body: dict[str, Any]


class Target(NamedTuple):
    name: str
    """What a person knows the cluster by: the name of its context."""
    cluster: Cluster
    user: User
    namespace: str
    user_entry: Entry | None


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """To kubectl a date is text."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_scalar)


class _Merged:
    """The first file to set something wins."""

    def __init__(self, paths: list[Path]) -> None:
        self.current_context = ""
        self.entries: dict[str, dict[str, Entry]] = {section: {} for section in _SECTIONS}
        self.where = ", ".join(map(str, paths))
        for path in paths:
            try:
                config = next(yaml.load_all(path.read_bytes(), _Loader), None) or {}  # kubectl reads no further.
                self.current_context = self.current_context or config.get("current-context") or ""
                for section, entries in self.entries.items():
                    for entry in config.get(f"{section}s") or ():
                        name = str(entry["name"])
                        entries.setdefault(name, Entry(name, path.absolute(), {**(entry.get(section) or {})}))
            except (OSError, yaml.YAMLError) as error:
                raise ConfigError(f"cannot read the kubeconfig {path}: {error}") from error
            except (AttributeError, KeyError, TypeError) as error:
                raise ConfigError(f"{path} is not a kubeconfig: it needs named clusters, users and contexts") from error

    def read(self, section: str, name: str, shape: type[T], *, required: bool) -> T:
        """An entry with its paths made absolute, since they are relative to its own file."""
        entry = self.entries[section].get(name)
        if entry is None:
            if required:
                known = ", ".join(self.entries[section]) or "none"
                raise ConfigError(f'the kubeconfig {self.where} has no {section} "{name}" (it has: {known})')
            return shape()
        body = _without_blanks(entry.body)
        body |= {key: str(entry.file.parent / str(body[key])) for key in _FILE_FIELDS if key in body}
        try:
            found = msgspec.convert(body, shape)
        except msgspec.ValidationError as error:
            raise ConfigError(f'the {section} "{name}" in the kubeconfig {entry.file} is not valid: {error}') from error
        if isinstance(found, User) and found.exec and os.sep in found.exec.command:
            found.exec.command = str(entry.file.parent / found.exec.command)
        return found


def choose_target(flags: ConnectionFlags) -> Target:
    """Use --kubeconfig, else $KUBECONFIG, else ~/.kube/config, else the pod's service account."""
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = [path for text in listed.split(os.pathsep) if text and (path := Path(text).expanduser()).exists()]
    if flags.kubeconfig:
        paths = [Path(flags.kubeconfig)]
        if not paths[0].exists():
            raise ConfigError(f"the kubeconfig {flags.kubeconfig} does not exist")
    in_pod = bool(os.environ.get("KUBERNETES_SERVICE_HOST")) and (SERVICE_ACCOUNT / "token").exists()
    if not (paths or flags.server or in_pod):
        raise ConfigError(f"no kubeconfig at {listed}, and not inside a cluster: pass --kubeconfig or set KUBECONFIG")

    merged = _Merged(paths)
    name = flags.context or str(merged.current_context)
    context = merged.read("context", name, _Context, required=bool(name))
    cluster_name, user_name = flags.cluster or context.cluster, flags.user or context.user
    cluster = merged.read("cluster", cluster_name, Cluster, required=bool(flags.cluster))
    user = merged.read("user", user_name, User, required=bool(flags.user))
    if not (cluster.server or flags.server):
        if name or cluster_name:
            raise ConfigError(f'the kubeconfig {merged.where} has no server address for the cluster "{cluster_name}"')
        if not in_pod:
            raise ConfigError(f"the kubeconfig {merged.where} has no current context: pass --context")
        name, cluster = "in-cluster", _own_cluster()
        user = User(token_file="" if flags.token else str(SERVICE_ACCOUNT / "token"))
    _override_cluster(cluster, flags)
    _override_user(user, flags)
    namespace = context.namespace or (_own_namespace() if in_pod else "") or "default"
    return Target(
        flags.server or flags.cluster or name, cluster, user, namespace, merged.entries["user"].get(user_name)
    )


def _own_cluster() -> Cluster:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    return Cluster(
        server=f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}",
        certificate_authority=str(SERVICE_ACCOUNT / "ca.crt"),
        disable_compression=True,  # Inside a cluster it costs both sides more time than it saves.
    )


def _own_namespace() -> str:
    file = SERVICE_ACCOUNT / "namespace"
    return os.environ.get("POD_NAMESPACE") or (file.read_text().strip() if file.exists() else "")


def _override_cluster(cluster: Cluster, flags: ConnectionFlags) -> None:
    if flags.server or flags.tls_server_name:
        cluster.server, cluster.tls_server_name = flags.server or cluster.server, flags.tls_server_name or ""
    if flags.certificate_authority or flags.insecure_skip_tls_verify:
        cluster.certificate_authority, cluster.certificate_authority_data = flags.certificate_authority or "", ""
        cluster.insecure_skip_tls_verify = flags.insecure_skip_tls_verify
    cluster.disable_compression |= flags.disable_compression


def _override_user(user: User, flags: ConnectionFlags) -> None:
    for name in ("token", "username", "password", "client_certificate", "client_key", "as_user", "as_uid"):
        setattr(user, name, getattr(flags, name) or getattr(user, name))
    if flags.client_certificate:
        user.client_certificate_data = ""
    if flags.client_key:
        user.client_key_data = ""
    user.as_groups = flags.as_group or user.as_groups
    extra: dict[str, list[str]] = {}
    for text in flags.as_user_extra or ():
        key, equals, value = text.partition("=")
        if not (key and equals):
            raise ConfigError(f'--as-user-extra: "{text}" is not KEY=VALUE')
        extra.setdefault(key, []).append(value)
    user.as_user_extra |= extra
    if (user.as_uid or user.as_groups or user.as_user_extra) and not user.as_user:
        raise ConfigError("a uid, group or extra can be impersonated only with a user: add --as")


def _without_blanks(body: dict[str, Any]) -> dict[str, Any]:
    """Go writes an unset field as null or as empty text."""
    kept = {key: value for key, value in body.items() if value not in (None, "")}
    return {key: _without_blanks(value) if isinstance(value, dict) else value for key, value in kept.items()}
