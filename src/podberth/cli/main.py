"""The entry point of `podberth` and `kubectl berth`. Commands import what they need late, so that help is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from podberth import __version__
from podberth.cli import operate, try_out
from podberth.cli.errors import ERROR, CommandError
from podberth.cli.uninstall import uninstall

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)
app.command()(operate.crds)
app.command()(operate.run)
app.command()(try_out.demo)
app.command()(try_out.sandbox)
app.command()(uninstall)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"podberth {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Put pods where they must run, and keep them there."""


def main() -> None:
    name = "kubectl berth" if Path(sys.argv[0]).stem == "kubectl-berth" else "podberth"
    try:
        app(prog_name=name)
    except CommandError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(ERROR)
    except Exception as error:  # Exit status 1 means findings, which a crash must not pass for.
        if os.environ.get("PODBERTH_DEBUG"):
            import traceback

            traceback.print_exc()
        print(f"error: unexpected {type(error).__name__}: {error} (PODBERTH_DEBUG=1 shows where)", file=sys.stderr)
        sys.exit(ERROR)
