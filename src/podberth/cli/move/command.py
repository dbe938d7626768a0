"""The flags and help of `move`."""

from typing import Annotated

import typer

from podberth.cli.options import AllNamespaces, Namespace, Output, Texts, connects, duration_option
from podberth.kube.flags import ConnectionFlags


@connects
def move(
    connection_flags: ConnectionFlags,
    target: Annotated[
        Texts,
        typer.Argument(metavar="[TYPE/NAME]...", help="Pods, or workloads for all their pods.", show_default=False),
    ] = None,
    origins: Annotated[
        Texts,
        typer.Option(
            "--from", metavar="NODES", help="Only pods on this node, or on nodes with these labels. Repeatable."
        ),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="NODES", help="To this node, or to nodes with these labels.")
    ] = None,
    selector: Annotated[
        str | None, typer.Option("--selector", "-l", metavar="LABELS", help="Only pods with these labels.")
    ] = None,
    namespace: Namespace = None,
    all_namespaces: AllNamespaces = False,
    evict: Annotated[
        bool, typer.Option("--evict", help="Evict a pod first if its replacement cannot start first.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Also move pods that `protect` holds, such as those with local data.")
    ] = False,
    timeout: Annotated[
        str, duration_option("How long each move may wait to begin, and then for its replacement.")
    ] = "10m",
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Return once the moves are asked for.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Ask for nothing, and give the answer of `plan`.")] = False,
    output: Output = "text",
) -> None:
    """Move pods off their nodes now. Each replacement starts first.

    It needs the operator and the right to evict the pods, but no policy. Disruption budgets, Never and a pause hold.
    Exit status 1: a pod stayed, or got no good replacement.

    \b
    Examples:
      podberth move pod/web-x7k2p
      podberth move deploy/web --to pool=new
      podberth move --from node-3 -A --dry-run
      podberth move sts/db --from node-3 --evict
    """
    from podberth.cli.move.run import run_move
    from podberth.cli.move.selection import parse_order

    order = parse_order(target or (), origins or (), to, selector, timeout, evict=evict, force=force)
    order = order._replace(namespace=namespace, all_namespaces=all_namespaces)
    raise typer.Exit(run_move(connection_flags, order, output, waits=not no_wait, is_dry_run=dry_run))
