"""The flags of `plan` in words, for whoever gets a page and has not seen the command."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from podberth.cli.arguments import parse_label, parse_nodes, parse_taint

_MOST_NAMED = 4


def _file(path: str) -> str:
    """Without its folders, as a page is passed on."""
    return "standard input" if path == "-" else Path(path).name or path


def _nodes(text: str) -> str:
    return name if isinstance(name := parse_nodes(text, ""), str) else f"the nodes with {text}"


def _label(text: str) -> str:
    node, key, value = parse_label(text)
    return f"{node} to lose the label {key}" if value is None else f"{node} to have the label {key}={value}"


def _taint(text: str) -> str:
    node, _, added = parse_taint(text)
    return f"{node} to {'have' if added else 'lose'} the taint {text.partition(':')[2].removesuffix('-')}"


_PHRASES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "files": ("apply {}", _file),
    "labels": ("change {}", _label),
    "taints": ("change {}", _taint),
    "removed": ("remove {}", str),
    "drained": ("drain {}", _nodes),
    "lost": ("lose {}", _nodes),
    "lose_each": ("lose the nodes of each {} in turn", str),
    "batch": ("drain them {} at a time", str),
    "replace": ("add a node like each before its drain", str),
    "pack": ("empty the nodes that are not needed", str),
}
"""By the field of `PlanFlags`. A flag without a row is shown as it is typed, so that none is left out."""
_NO_CHANGE = ("fail_on", "selector")


def question_in_words(flags: Mapping[str, Any]) -> str:
    phrases = [_phrase(name, value) for name, value in flags.items() if value and name not in _NO_CHANGE]
    scope = "No selector leaves a workload out."
    if flags["selector"]:
        scope = f"Only workloads with {flags['selector']} are checked: the change may harm others."
    return f"The change: {'; '.join(phrases)}. {scope}"


def _phrase(name: str, value: Any) -> str:
    as_typed = f"with --{name.replace('_', '-')}{'' if value is True else ' {}'}"
    template, describe = _PHRASES.get(name, (as_typed, str))
    values = value if isinstance(value, list | tuple) else [value]
    rest = [f"{len(values) - _MOST_NAMED} more"] if values[_MOST_NAMED:] else []
    # A comma would read as part of a selector.
    return template.format(" and ".join([*map(describe, values[:_MOST_NAMED]), *rest]))
