"""The flags that several commands share, kubectl's among them, and the checks of their values."""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import typer

from podberth.cli.errors import CommandError
from podberth.kube.flags import ConnectionFlags
from podberth.model.names import OWN_NAMESPACE


class Origin(NamedTuple):
    """Where a question's objects come from."""

    snapshots: Sequence[str]
    connection_flags: ConnectionFlags
    namespace: str | None
    owner_groups: tuple[str, ...]
    recursive: bool = False


def namespace_option(meaning: str) -> Any:
    return typer.Option("--namespace", "-n", metavar="NAME", help=meaning)


def duration_option(meaning: str, *names: str) -> Any:
    return typer.Option(*names, metavar="DURATION", help=meaning)


Texts = list[str] | None
Namespace = Annotated[str | None, namespace_option("The namespace, instead of the context's.")]
AllNamespaces = Annotated[bool, typer.Option("--all-namespaces", "-A", help="Look in every namespace.")]
Output = Annotated[Literal["text", "json", "yaml"], typer.Option("--output", "-o", help="The form of the answer.")]
OwnNamespace = Annotated[str, namespace_option("podberth's own namespace, for its Lease and Secret.")]
FoundNamespace = Annotated[
    str | None,
    namespace_option(f"podberth's own namespace, if it cannot be looked up and is not {OWN_NAMESPACE}."),
]


def listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def check_name(flag: str, name: str) -> None:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise CommandError(f'{flag}: "{name}" is not a name of up to 63 lower-case letters, digits and dashes')


def duration_of(flag: str, text: str, least: int) -> float:
    from podberth.model.units import parse_duration

    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise CommandError(f"{flag}: {error}") from error
    if seconds < least:
        raise CommandError(f"{flag} must be at least {least}s")
    return seconds


def _parse_timeout(text: str) -> float:
    from podberth.model.units import parse_duration

    try:
        return float(text) if text.isdecimal() else parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error


def _unlisted(*names: str, **settings: Any) -> Any:
    """As in kubectl's help, these would crowd out a command's own flags."""
    return typer.Option(*names, hidden=True, **settings)


_CONNECTION_OPTIONS = {
    "kubeconfig": typer.Option(metavar="FILE", help="The kubeconfig, instead of $KUBECONFIG or ~/.kube/config."),
    "context": typer.Option(
        metavar="NAME",
        help="The kubeconfig's context, instead of the current one. kubectl's other connection flags work too, "
        "such as --as, --user, --cluster, --server, --token and --request-timeout.",
    ),
    "server": _unlisted("--server", "-s"),
    "as_user": _unlisted("--as"),
    "request_timeout": _unlisted(parser=_parse_timeout),
    "insecure_skip_tls_verify": _unlisted("--insecure-skip-tls-verify"),
    "disable_compression": _unlisted("--disable-compression"),
    **{name: _unlisted(metavar="FILE") for name in ("certificate_authority", "client_certificate", "client_key")},
}


def connects(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all of kubectl's connection flags. It receives them as its parameter `connection_flags`."""
    shared = [
        field.replace(
            kind=field.KEYWORD_ONLY,
            annotation=Annotated[field.annotation, _CONNECTION_OPTIONS.get(field.name) or _unlisted()],
        )
        for field in inspect.signature(ConnectionFlags).parameters.values()
    ]
    own = [field for field in inspect.signature(command).parameters.values() if field.name != "connection_flags"]

    @functools.wraps(command)
    def with_flags(**values: Any) -> None:
        flags = ConnectionFlags(**{field.name: values.pop(field.name) for field in shared})
        command(connection_flags=flags, **values)

    # Typer builds a command's flags from these two.
    with_flags.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {field.name: field.annotation for field in own + shared}
    return with_flags
