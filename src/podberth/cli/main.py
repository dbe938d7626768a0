"""The entry point of `podberth` and `kubectl berth`. Commands import what they need late, so that help is quick."""

import io
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from podberth import __version__
from podberth.cli import inspect, operate, try_out
from podberth.cli.descheduler.command import import_policies
from podberth.cli.errors import ERROR
from podberth.cli.move.command import move
from podberth.cli.pause import pause, resume
from podberth.cli.render.terminal import notice
from podberth.cli.status import status
from podberth.cli.uninstall import uninstall
from podberth.errors import PodberthError

_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 120}

app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings=_SETTINGS,
)
_QUESTIONS = (inspect.explain, inspect.audit, inspect.plan, inspect.snapshot)
_OPERATIONS = (move, status, pause, resume, operate.crds, operate.run, try_out.demo, try_out.sandbox, uninstall)
for _command in (*_QUESTIONS, *_OPERATIONS):
    app.command()(_command)
app.command("import")(import_policies)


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
    """Put pods where they must run, and keep them there.

    Exit status: 0 clean, 1 findings, 2 error.

    \b
    Examples:
      podberth audit -A
      podberth explain deploy/web
      podberth plan -f policy.yaml
    """


def command_line(name: str) -> Any:
    """The commands, with help that calls the program by this name."""
    root: Any = typer.main.get_command(app)
    if name != "podberth":
        for command in (root, *root.commands.values()):
            command.help = re.sub(r"(?<=[ |] )podberth(?= )", name, command.help)
        # kubectl does its plugins' completion itself, through kubectl_complete-berth.
        root.params = [parameter for parameter in root.params if not parameter.name.endswith("_completion")]
    return root


def _subcommand_first(root: Any, args: list[str]) -> list[str]:
    """As with kubectl, a subcommand's flags may also stand before it: `podberth -n shop audit`."""
    if not args or not args[0].startswith("-") or any(args[0] in flag.opts for flag in root.params):
        return args
    for position, word in enumerate(args):
        if command := root.commands.get(word):
            takes_value = {name for flag in command.params if not getattr(flag, "is_flag", True) for name in flag.opts}
            if args[position - 1] not in takes_value:
                return [word, *args[:position], *args[position + 1 :]]
    return args


def _without_switch_values(command: Any, args: list[str]) -> list[str]:
    """kubectl lets a switch have a value, as in `--insecure-skip-tls-verify=true`."""
    switches = {name for flag in command.params if getattr(flag, "is_flag", False) for name in flag.opts}
    meanings = {
        f"{name}={value}": [name] if value == "true" else [] for name in switches for value in ("true", "false")
    }
    return [meant for word in args for meant in meanings.get(word, [word])]


def _dispatch(name: str, args: list[str]) -> None:
    root = command_line(name)
    args = _subcommand_first(root, args)
    if args and args[0] in root.commands:
        # Typer loads pydantic to check the root's flags, even absent ones, which doubles the time of a command's help.
        command = root.commands[args[0]]
        command(_without_switch_values(command, args[1:]), prog_name=f"{name} {args[0]}", **_SETTINGS)
    else:
        root(args, prog_name=name)


def main() -> None:
    name = "kubectl berth" if Path(sys.argv[0]).stem == "kubectl-berth" else "podberth"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(name, sys.argv[1:])
    except PodberthError as error:
        for line in f"error: {error}".split("\n"):
            notice(line)
        sys.exit(ERROR)
    except Exception as error:  # Exit status 1 means findings, which a crash must not pass for.
        if os.environ.get("PODBERTH_DEBUG"):
            import traceback

            traceback.print_exc()
        notice(f"error: unexpected {type(error).__name__}: {error} (PODBERTH_DEBUG=1 shows where)")
        sys.exit(ERROR)
