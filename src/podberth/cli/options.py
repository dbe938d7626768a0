"""The flags that several commands share with kubectl."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from podberth.kube.flags import ConnectionFlags
from podberth.model.names import OWN_NAMESPACE

OwnNamespace = Annotated[
    str, typer.Option("--namespace", "-n", metavar="NAME", help="podberth's own namespace, for its Lease and Secret.")
]
DEFAULT_OWN_NAMESPACE = OWN_NAMESPACE
FoundNamespace = Annotated[
    str | None,
    typer.Option(
        "--namespace",
        "-n",
        metavar="NAME",
        help=f"podberth's own namespace, if it is neither the one that its webhook names nor {OWN_NAMESPACE}.",
    ),
]

_CONNECTION_OPTIONS = {
    "kubeconfig": typer.Option(metavar="FILE", help="The kubeconfig, instead of $KUBECONFIG or ~/.kube/config."),
    "context": typer.Option(metavar="NAME", help="The kubeconfig's context, instead of the current one."),
}


def connects(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all of kubectl's connection flags. It receives them as its parameter `connection_flags`."""
    shared = [
        field.replace(kind=field.KEYWORD_ONLY, annotation=Annotated[field.annotation, _CONNECTION_OPTIONS[field.name]])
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
