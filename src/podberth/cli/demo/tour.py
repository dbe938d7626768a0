"""Plays the scenes, one after the other, on one control plane."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from podberth.cli.demo.picture import print_wrapped
from podberth.cli.demo.scenes import SCENES
from podberth.cli.demo.session import new_console, open_session
from podberth.cli.demo.stage import Stage

_MAX_WIDTH = 100


def run_tour(scene_names: Sequence[str], version: str | None, binaries: Path | None) -> None:
    console = new_console()
    console.width = min(console.width, _MAX_WIDTH)
    with open_session(version, binaries) as (plane, running):
        opening = (
            f"podberth is running on Kubernetes {running}: a real API server, scheduler and controller "
            "manager, with simulated nodes. In the tables, + marks a new pod and - one that is gone."
        )
        print_wrapped(console, Text(opening, "dim"))
        for name in scene_names:
            scene = SCENES[name]
            console.line()
            console.rule(Text.assemble((f"{name}: ", "bold cyan"), (scene.title, "bold")), align="left", style="cyan")
            stage = Stage(plane, console, scene.namespace, scene.label_keys)
            scene.play(stage)
            stage.clear()
    console.line()
    print_wrapped(console, Text("The cluster is gone again. `podberth sandbox` leaves one up to try things on.", "dim"))
