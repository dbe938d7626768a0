"""`pause` and `resume`."""

import math
import time
from typing import Annotated

import typer

from podberth.cli.errors import FINDINGS, CommandError
from podberth.cli.options import FoundNamespace, connects, duration_of, duration_option
from podberth.cli.render.terminal import Screen, notice
from podberth.kube.flags import ConnectionFlags

_LONGEST_SECONDS = 366 * 24 * 3600


@connects
def pause(
    connection_flags: ConnectionFlags,
    namespace: FoundNamespace = None,
    duration: Annotated[str | None, duration_option("End the pause by itself after this long.", "--for")] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It shows in `status` and held pods' Events.")] = "",
) -> None:
    """Stop all moves and evictions in the cluster.

    Surges under way are undone, and placing and steering go on. The pause is the annotation podberth.dev/paused on
    podberth's namespace, so it outlasts restarts and upgrades. Your user name is recorded with it. Exit status 1: it
    is stored, but the leader has not confirmed it.

    \b
    Examples:
      podberth pause
      podberth pause --for 2h --reason "etcd upgrade"
    """
    from podberth.model.pause import Pause

    seconds = math.inf if duration is None else duration_of("--for", duration, least=1)
    if _LONGEST_SECONDS < seconds < math.inf:
        raise CommandError("--for may be at most a year; leave it out to pause until `podberth resume`")
    until = None if duration is None else math.ceil(time.time() + seconds)
    _run(connection_flags, namespace, Pause(until).annotation, reason)


@connects
def resume(connection_flags: ConnectionFlags, namespace: FoundNamespace = None) -> None:
    """End a pause, so that pods are moved again.

    \b
    Example:
      podberth resume
    """
    _run(connection_flags, namespace, None)


def _run(flags: ConnectionFlags, namespace: str | None, annotation: str | None, reason: str = "") -> None:
    from podberth.cli.sources.installation import store_pause, with_installation
    from podberth.model.pause import parse_pause

    leader = with_installation(flags, namespace, lambda client, own: store_pause(client, own, annotation, reason))
    wanted = parse_pause(annotation)
    state = wanted.describe() if wanted else "not paused"
    if leader is None:
        Screen().line(f"Moves are {state}. No replica leads now; the next leader will know.")
    elif leader.report and leader.report.pause == annotation:
        Screen().line(f"Moves are {state}. The leader, {leader.identity}, has confirmed it.")
    else:
        advice = ". To be sure that nothing is evicted, set the chart's maxEvictionsPerMinute to 0" if wanted else ""
        unconfirmed = f"{leader.identity} has not confirmed it: see `podberth status`"
        notice(f"warning: stored that moves are {state}, but {unconfirmed}{advice}")
        raise typer.Exit(FINDINGS)
