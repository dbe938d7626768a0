"""The text form of `status`: what is wrong first, then one line for each part."""

from podberth.cli.render.terminal import Screen, Style
from podberth.cli.sources.status import Status
from podberth.model.messages import counted
from podberth.model.moves import Phase

_MOST_POLICIES = _MOST_EVICTIONS = 10


def print_status(status: Status) -> None:
    screen = Screen()
    screen.line(status.summary, Style.BOLD)
    for problem in status.problems:
        screen.entry("  problem  ", Style.BAD, problem)
    for note in status.notes:
        screen.entry("  note     ", Style.WARNING, note)
    screen.line()
    for title, text in _parts(status).items():
        screen.entry(f"{title:<11}", Style.BOLD, text)
    if status.policies_not_ready:
        screen.heading("Policies that are not Ready")
    for policy in status.policies_not_ready[:_MOST_POLICIES]:
        name = "/".join(filter(None, (policy.namespace, policy.name)))
        screen.entry(f"  {name}  ", Style.BAD, f"{policy.reason}: {policy.message}")
    _more(screen, len(status.policies_not_ready) - _MOST_POLICIES, "-o json has all")
    for group in status.held:
        screen.heading(f"Held as {group.reason}: {counted(group.count, 'pod')}")
        for pod in group.examples:
            screen.entry("  ", Style.PLAIN, pod.message)
        _more(screen, group.count - len(group.examples), "`podberth audit -A -o wide` has all")
    if status.held_evictions:
        screen.heading(f"Held evictions: {len(status.held_evictions)}")
    for held in status.held_evictions[:_MOST_EVICTIONS]:
        asked = f"{held.requested_by or 'someone'} evicts it from {held.from_node}"
        text = f"{held.message} ({asked}; held until {held.deadline} at the latest)"
        screen.entry(f"  {held.requested_at}  {held.phase:<11}", Style.PLAIN, text)
    _more(screen, len(status.held_evictions) - _MOST_EVICTIONS, "-o json has all")
    if status.last_moves:
        screen.heading(f"Last moves, with {status.open_moves} open")
    for move in status.last_moves:
        route = f"from {move.from_node or 'no node'}" + (f" to {move.to}" if move.to else "")
        details = ", ".join(filter(None, (move.rule, move.method, move.requested_by and f"for {move.requested_by}")))
        text = f"{move.namespace}/{move.pod} {route}" + (f" ({details})" if details else "")
        style = Style.WARNING if move.phase in (Phase.UNDONE, Phase.FAILED) else Style.PLAIN
        screen.entry(
            f"  {move.started_at}  {move.phase:<11}", style, text + (f": {move.message}" if move.message else "")
        )


def _more(screen: Screen, count: int, where: str) -> None:
    if count > 0:
        screen.line(f"  and {count} more; {where}", Style.DIM)


def _parts(status: Status) -> dict[str, str]:
    parts = {"Leader": "none"}
    if leader := status.leader:
        version = f", version {leader.version}" if leader.version else ""
        parts["Leader"] = f"{leader.identity} in {status.namespace}{version}, since {leader.since[:19]}Z"
    if webhook := status.webhook:
        parts["Webhook"] = "available" if webhook.available else "unavailable" if webhook.message else "being checked"
        parts["Watches"] = f"{sum(watch.live for watch in status.watches)} of {len(status.watches)} live"
    if status.pause:
        parts["Moves"] = status.pause.message
    elif leader and leader.dry_run:
        parts["Moves"] = "none, since this is a dry run"
    elif leader and (cap := leader.max_evictions_per_minute) is not None:
        parts["Moves"] = f"not paused, up to {cap} a minute" if cap else "none, since the cap is 0 a minute"
    parts["Policies"] = f"{status.policies - len(status.policies_not_ready)} of {status.policies} Ready"
    if webhook:
        held = sum(group.count for group in status.held)
        parts["Pods"] = f"{held} held back from moving, {status.gated_pods} behind the scheduling gate"
    return parts
