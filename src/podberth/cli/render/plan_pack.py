"""The part of a plan's text that is about `--pack`."""

from podberth.cli.render.terminal import Screen, Style
from podberth.inspection.plan.pack.answer import NO_ROOM, Pack
from podberth.model.messages import some

_MOST_NAMED, _MOST_COMMANDS = 20, 12


def print_pack(screen: Screen, pack: Pack, *, wide: bool) -> None:
    most = len(pack.load) if wide else _MOST_NAMED
    if pack.nodes:
        screen.heading("Nodes that can be emptied")
        screen.entry("  ", Style.PLAIN, some(pack.nodes, most), Style.GOOD)
    if pack.remaining:
        screen.heading("Why the others stay" if pack.nodes else "Why they stay")
        _print_pins(screen, pack, most)
    if pack.commands:
        screen.heading("To empty them, run these one after another")
        # A part of the commands would leave the cluster half packed.
        if wide or len(pack.commands) <= _MOST_COMMANDS:
            for command in pack.commands:
                screen.command(2, command)
        else:
            screen.entry("  ", Style.PLAIN, f"-o wide lists the {len(pack.commands)} commands.", Style.DIM)


def _print_pins(screen: Screen, pack: Pack, most: int) -> None:
    by_reason: dict[str, list[str]] = {}
    for pin in pack.remaining:
        by_reason.setdefault(pin.reason, []).append(pin.node if pin.reason == NO_ROOM else f"{pin.node}: {pin.message}")
    width = max(14, *map(len, by_reason)) + 1
    for reason, lines in by_reason.items():
        if reason == NO_ROOM:
            needed = f"{some(lines, most)}: the pods need {'their' if lines[1:] else 'its'} room."
            screen.entry(f"  {reason:<{width}}", Style.PLAIN, needed)
        else:
            screen.alike(f"  {reason:<{width}}", Style.WARNING, lines)
