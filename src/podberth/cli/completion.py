"""`kubectl_complete-berth`, which kubectl runs to complete `kubectl berth ...`. It asks no cluster."""

import sys
from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin, get_type_hints

from podberth.cli.main import command_line

_FILES, _NO_FILES, _NO_SPACE = 0, 4, 6  # kubectl's directives, printed last.
_TYPES = ("pod/", "deployment/", "rollout/", "statefulset/", "daemonset/", "job/", "cronjob/", "policy/")


def choices(command: Any, parameter: str) -> list[str]:
    """The values that a parameter is limited to, if it is."""
    hint: Any = get_type_hints(command.callback).get(parameter)
    return list(get_args(hint)) if get_origin(hint) is Literal else []


def candidates(earlier: Sequence[str], begun: str) -> tuple[list[str], int]:
    root = command_line("kubectl berth")
    command = next((root.commands[word] for word in earlier if word in root.commands), root)
    options = {flag: option for option in command.params for flag in option.opts if flag.startswith("-")}
    option = options.get(earlier[-1]) if earlier else None
    if option and not option.is_flag:
        if option.metavar in ("FILE", "DIR"):
            return [], _FILES
        return choices(command, option.name), _NO_FILES
    if begun.startswith("-"):
        return [*options, "--help"], _NO_FILES
    if command.name in ("explain", "move"):
        return list(_TYPES), _NO_SPACE
    return list(root.commands) if command is root else [], _NO_FILES


def main() -> None:
    *earlier, begun = sys.argv[1:] or [""]
    words, directive = candidates(earlier, begun)
    print(*(word for word in words if word.startswith(begun)), f":{directive}", sep="\n")
