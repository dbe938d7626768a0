"""YAML as kubectl reads it. libyaml parses, and the values are put together here from its events.

No Python loader gives what kubectl's does: `y` and `1e3` have other types, merges another order, and an anchor may be
used twice. Events also let the limits apply before anything is expanded, and spare the tree of a whole dump.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import msgspec
import yaml
from msgspec import Raw
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from podberth.cli.files.document import Find, InputError, Steps, outline_of

MAX_DEPTH = 200
_TAG = "tag:yaml.org,2002:"
_TYPES = ("bool", "int", "float", "null")
_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_SEPARATOR = re.compile(rb"\n(?:---(?=[\s#])|\.\.\.(?=[ \t]*[\n#]))")
_ONLY_DIRECTIVES = re.compile(rb"(?:(?:%YAML .*|[ \t]*(?:#.*)?)\n)*+")
_FALSE_SPACES = set("\u00a0\u2002\u2003\u2007\u200b\u202f\u3000\ufeff")
_MEANINGS = {"y yes on true": True, "n no off false": False, "~ null": None, ".inf +.inf": math.inf, "-.inf": -math.inf}
_WORDS: dict[str, Any] = {"": None, ".nan": math.nan, ".NaN": math.nan, ".NAN": math.nan} | {
    form: value for words, value in _MEANINGS.items() for form in f"{words} {words.title()} {words.upper()}".split()
}
_NUMBER_LIKE = re.compile(r"[-+0-9][-+.0-9a-fA-FoOxX_]*|\.\d+(_\d+)*([eE][-+]?\d+(_\d+)*)?", re.ASCII)
# Lines that explain a fault at or near them better than the parser does.
_TEMPLATE_ACTION = rb"""[ \t-]*([^\s#]+: +)?([^\s"'#]*|.*"[^\s"]*(?=\{\{[^}]*"))\{\{"""
_HINTS = {
    _TEMPLATE_ACTION: "this is a template. Render it first, as with `helm template`.",
    rb"<{7} |={7}$|>{7} ": "this is a merge conflict marker. Resolve the conflict.",
    rb"```": "this is a Markdown code fence. Remove it and its partner.",
    rb" */[/*]": "neither YAML nor JSON has comments of this form. Remove it.",
    rb"[ -]*([^\s:]+:)?\xc2\xa0": "the line has a no-break space, U+00A0. Use plain spaces.",
    rb"[ -]*\t(?!\t*[\"}\]{])": "the line is indented with a tab, which YAML forbids. Use spaces.",
    rb".*\x1b": "YAML allows no control characters. Save the output without colours.",
    rb".*\0": "this is binary data. Save the objects with `kubectl get ... -o yaml`.",
}


@lru_cache(maxsize=2**16)
def resolve(text: str) -> Any:
    """The value of an unquoted scalar. Timestamps, `1:30` and numbers out of range, like `768e484764`, stay text."""
    if text in _WORDS or not _NUMBER_LIKE.fullmatch(text):
        return _WORDS.get(text, text)
    digits = text.replace("_", "")
    with suppress(ValueError):
        integer = int(digits, 8 if re.fullmatch(r"[-+]?0\d+", digits) else 0)
        if abs(integer) < 2**64:
            return integer
    with suppress(ValueError):
        return number if math.isfinite(number := float(digits)) else text
    return text


def _as_key(scalar: Any) -> str:
    if scalar is None or isinstance(scalar, dict | list):
        raise ValueError("a key must be text, not null, a list or a mapping. Put it in quotes.")
    return str(scalar).lower() if isinstance(scalar, bool) else str(scalar)


def parse_yaml(name: str, data: bytes) -> Iterator[tuple[Raw, Any, Find]]:
    """The file is cut at its `---` lines first, as kubectl cuts it."""
    alias_budget, first_line = min(max(16 << 20, 100 * len(data)), 4 << 30), 0
    lines = data.removesuffix(b"\n") + b"\n"
    # A file that was converted twice has two carriage returns before each line feed.
    lines = lines.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    *parts, last = _SEPARATOR.split(b"\n" + lines)
    for text in (*(part + b"\n" for part in parts), last):
        if not _ONLY_DIRECTIVES.fullmatch(text):
            builder = _Builder(text, alias_budget)
            try:
                value = builder.document()
            except (yaml.YAMLError, ValueError) as error:
                line, cause = _explain(error, text, builder.event)
                raise InputError(f"{name}:{first_line + line}: {cause}") from None
            alias_budget = builder.alias_budget
            if value is not None:
                raw = Raw(msgspec.json.encode(value))
                yield raw, outline_of(raw), partial(_find, name, first_line, text)
        first_line += text.count(b"\n")


class _Builder:
    """Builds one document. After a ValueError, `event` is where the fault lies."""

    def __init__(self, text: bytes, alias_budget: int) -> None:
        self.alias_budget = alias_budget
        self.event: Any = None
        self._events: Iterator[Any] = iter(_Parser(text).get_event, None)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._deepest = 0

    def document(self) -> Any:
        values = [self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        if len(values) > 1:
            raise ValueError("a second document ends here. Put `---` on a line of its own.")
        return values[0] if values else None

    def _node(self, event: Any, depth: int, is_items: bool = False) -> Any:
        self.event, kind = event, type(event)
        if kind is ScalarEvent:
            # A tag outranks quotes. Any other tag than these leaves the text as it is.
            is_typed = event.tag.removeprefix(_TAG) in _TYPES if event.tag else not event.style
            value, height = resolve(event.value) if is_typed else event.value, 0
        elif kind is AliasEvent:
            if event.anchor not in self._anchors:
                raise ValueError(f"the alias *{event.anchor} has no anchor before it. Define one, or quote the text.")
            value, height = self._anchors[event.anchor]
            self._reach(depth + height)
            self.alias_budget -= len(msgspec.json.encode(value))
            if self.alias_budget < 0:
                raise ValueError("aliases expand past the limit of 16 MiB, or 100 times the file. Use fewer of them.")
        else:
            self._anchors.pop(event.anchor, None)
            outer, self._deepest = self._deepest, 0
            self._reach(depth + 1)
            if kind is MappingStartEvent:
                value = self._mapping(depth + 1)
            else:
                value = self._sequence(depth + 1, is_items and not event.anchor)
            height, self._deepest = self._deepest - depth, max(outer, self._deepest)
        if event.anchor:
            self._anchors[event.anchor] = value, height
        if type(value) is float:
            if not math.isfinite(value):
                raise ValueError("JSON has no infinity or NaN. Put the value in quotes if it is text.")
            return int(value) if value.is_integer() and abs(value) < 2**63 else value  # So `replicas: 2.0` is accepted.
        return value

    def _reach(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise ValueError(f"nested deeper than the limit of {MAX_DEPTH} levels. Check what wrote the file.")
        self._deepest = max(self._deepest, depth)

    def _sequence(self, depth: int, is_items: bool) -> list[Any]:
        values = []
        while type(event := next(self._events)) is not SequenceEndEvent:
            value = self._node(event, depth)
            values.append(Raw(msgspec.json.encode(value)) if is_items else value)  # As JSON, an item is much smaller.
        return values

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        written: set[str] = set()
        repeated: dict[str, Any] = {}
        while type(event := next(self._events)) is not MappingEndEvent:
            key = self._node(event, depth)
            key = key if type(key) is str else _as_key(key)
            if key[:1] in _FALSE_SPACES and not getattr(event, "style", None):
                raise ValueError(f"the line is indented with U+{ord(key[0]):04X}. Replace it with plain spaces.")
            if depth == 1 and key in ("apiVersion", "kind", "items") and not event.start_mark.column:
                if key in written:
                    repeated.setdefault(key, event)
                written.add(key)
                if "items" in repeated or len(repeated) > 1:  # kubectl would drop all but the last object.
                    self.event = next(iter(repeated.values()))
                    raise ValueError("a second object begins here and would replace the first. Put `---` between them.")
            value = self._node(next(self._events), depth, is_items=depth == 1 and key == "items")
            if key == "<<" and type(event) is ScalarEvent and not event.style:
                # Unlike the YAML specification, kubectl lets a merge override the keys written before it.
                for merged in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise ValueError("`<<` merges mappings only. Give it an alias of one, or a list of them.")
                    mapping.update(merged)
            else:
                mapping[key] = value
        return mapping


def _explain(error: Exception, text: bytes, event: Any) -> tuple[int, str]:
    """The line of a fault, counted from 0, and its cause in the user's terms."""
    lines = text.split(b"\n")
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        at, opened = error.problem_mark.line, (error.context_mark or error.problem_mark).line
        cause = f"not valid JSON or YAML: {error.problem}. Check the indentation, colons, commas and quotes."
        if "nesting depth" in cause:  # libyaml looks ahead, and can meet its own limit first.
            cause = f"nested deeper than the limit of {MAX_DEPTH} levels. Check what wrote the file."
        elif at >= len(lines) - 1 or "expected ':'" in cause:
            at = min(opened, len(lines) - 2)
            cause = "what begins here is never finished: the file is cut off, or lacks a quote, bracket or colon."
    else:
        position = getattr(error, "position", None)
        at = opened = event.start_mark.line if position is None else text.count(b"\n", 0, position)
        cause = str(error).partition("\n")[0]
    near = [line for line in (at - 1, at, opened, at - 2) if 0 <= line < len(lines)]
    hints = ((line, hint) for line in near for pattern, hint in _HINTS.items() if re.match(pattern, lines[line][:500]))
    return next(hints, (at, cause))


def _find(name: str, first_line: int, text: bytes, steps: Steps) -> tuple[str, str | None]:
    events: Iterator[Any] = iter(_Parser(text).get_event, None)

    def search(event: Any, line: int, steps: Steps | None) -> tuple[int, str | None]:
        """Reads one node. `steps` is None for a node that is only passed over."""
        if not isinstance(event, yaml.CollectionStartEvent):
            is_unquoted = isinstance(event, ScalarEvent) and not event.style
            return line, event.value if is_unquoted and steps == () else None
        found: tuple[int, str | None] = line, None
        for index, child in enumerate(events):
            if isinstance(child, yaml.CollectionEndEvent):
                break
            step: str | int = index
            line = child.start_mark.line
            if isinstance(event, MappingStartEvent):
                key = getattr(child, "value", "*")
                step, child = key if getattr(child, "style", None) else _as_key(resolve(key)), next(events)
            place = search(child, line, steps[1:] if steps and step == steps[0] else None)
            found = place if steps and step == steps[0] else found  # The last of repeated keys counts.
        return found

    root: Any = next(event for event in events if isinstance(event, yaml.NodeEvent))
    line, spelling = search(root, root.start_mark.line, steps)
    return f"{name}:{first_line + line}", spelling
