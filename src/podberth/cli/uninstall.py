"""`uninstall`."""

import sys
from functools import partial
from typing import Annotated

import typer

from podberth.cli.errors import CommandError
from podberth.cli.options import OwnNamespace, check_name, connects, duration_of, duration_option
from podberth.kube.flags import ConnectionFlags
from podberth.model.names import OWN_NAMESPACE

_QUESTION = """\
This stops podberth on {server}, undoes its open surges, releases the pods that it holds, and
removes its DaemonSet template keys, node labels and webhooks. Steered DaemonSets then roll, and spread
to every node that their own templates allow.
Go on? [y/N] """


@connects
def uninstall(
    connection_flags: ConnectionFlags,
    namespace: OwnNamespace = OWN_NAMESPACE,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    timeout: Annotated[str, duration_option("Give up after this long without progress.")] = "1m",
    if_deleted: Annotated[
        bool, typer.Option("--if-deleted", help="Do nothing while podberth's Deployment exists. For post-delete hooks.")
    ] = False,
) -> None:
    """Undo podberth's changes to the cluster.

    The replicas stand down until the next sync, `helm upgrade`, `helm rollback` or `kubectl rollout restart`. Open
    surges are undone, held pods are released, and DaemonSet template keys, node labels and the webhooks are removed.
    Policies and CRDs stay. It is safe to repeat.

    \b
    Example:
      podberth uninstall -n podberth-system
    """
    import asyncio

    from podberth.kube.client import Client
    from podberth.kube.config import connection_from
    from podberth.operator.runtime.logs import configure_logging
    from podberth.operator.uninstall import Uninstaller

    check_name("--namespace", namespace)
    patience = duration_of("--timeout", timeout, least=1)
    configure_logging("warning", as_json=False)
    connection, say = connection_from(connection_flags), partial(print, flush=True)
    if not yes:
        print(_QUESTION.format(server=connection.server), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CommandError("nothing was changed: answer y, or give --yes")

    async def undo() -> str:
        async with Client(connection, patient=True) as client:
            uninstaller = Uninstaller(client, namespace, patience, say)
            if not if_deleted:
                await uninstaller.run()
            elif not await uninstaller.run_if_deleted():
                return f"nothing was changed: podberth's Deployment is still in namespace {namespace}"
        return "no surge, gate, template key, node label or webhook of podberth's is left"

    say(asyncio.run(undo()))
