"""`status`."""

import sys

import typer

from podberth.cli.options import FoundNamespace, Output, connects
from podberth.cli.render.terminal import conclude
from podberth.kube.flags import ConnectionFlags


@connects
def status(
    connection_flags: ConnectionFlags,
    namespace: FoundNamespace = None,
    output: Output = "text",
) -> None:
    """Show whether podberth works, and what it is doing.

    It shows the leader, the webhook, the watches, a pause, policies that are not Ready, held pods and evictions, and
    the last moves. Exit status 1: something is wrong. A pause and holds are not wrong.

    \b
    Examples:
      podberth status
      podberth status -o json
    """
    from podberth.cli.render.data import DATA_FORMATS
    from podberth.cli.render.status import print_status
    from podberth.cli.sources.installation import with_installation
    from podberth.cli.sources.status import read_status

    found = with_installation(connection_flags, namespace, read_status)
    if output == "text":
        print_status(found)
    else:
        sys.stdout.write(DATA_FORMATS[output](found))
    raise typer.Exit(conclude(found.problems, found.gaps))
