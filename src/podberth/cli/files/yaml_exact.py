"""YAML as kubectl reads it, built from libyaml's events.

PyYAML's own composer recurses in C, where deep nesting kills the process, and merges keys in another order.
Events also let the limits apply before anything has been expanded.
"""

import base64
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from podberth.cli.files import limits
from podberth.cli.files.document import Steps, shorten
from podberth.cli.files.yaml_scalars import Scalar, as_key, as_value, resolve

_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"bool": (bool,), "int": (int,), "float": (int, float), "null": (type(None),)}
_TOO_DEEP = f"nested deeper than the limit of {limits.MAX_YAML_DEPTH} levels. Check what wrote the file."
_FALSE_SPACES = ("\u00a0", "\u2002", "\u2003", "\u2007", "\u200b", "\u202f", "\u3000", "\ufeff")


class YamlProblem(Exception):
    """A fault at a line, counted from 0. `opened` is where the construct around it began."""

    def __init__(self, cause: str, line: int, opened: int | None = None, *, syntax: bool = False) -> None:
        super().__init__(cause)
        self.line = line
        self.opened = line if opened is None else opened
        self.syntax = syntax


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


class ExactLoader:
    """Loads the pieces of one file. They share the alias budget and, within a document, the anchors."""

    def __init__(self, file_bytes: int) -> None:
        self._budget = limits.alias_budget(file_bytes)
        self._anchors: dict[str, _Anchored] = {}
        self._aliased = 0
        self._size = 0
        self._deepest = 0
        self._next: Callable[[], Any]

    def start_document(self) -> None:
        self._anchors.clear()

    def load(self, text: bytes) -> Any:
        try:
            self._next = _Parser(text).get_event
            self._next()
            if isinstance(self._next(), yaml.StreamEndEvent):
                return None
            value = self._value(self._next(), 0)
            self._next()
            if not isinstance(event := self._next(), yaml.StreamEndEvent):
                raise _problem(event, "a second document begins here. Put `---` on a line of its own.")
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            if "nesting depth" in str(error.problem):  # libyaml looks ahead, and can meet its own limit first
                raise YamlProblem(_TOO_DEEP, line) from None
            opened = error.context_mark.line if error.context_mark else None
            raise YamlProblem(str(error.problem), line, opened, syntax=True) from None
        except yaml.reader.ReaderError as error:
            code = error.character if isinstance(error.character, int) else ord(error.character)
            fix = "Save the output without colours." if code == 0x1B else "Remove it, or save the file again."
            cause = f"YAML does not allow the control character U+{code:04X}. {fix}"
            raise YamlProblem(cause, text.count(b"\n", 0, error.position)) from None
        return value

    def _value(self, event: Any, depth: int) -> Any:
        try:
            return as_value(self._node(event, depth))
        except ValueError as error:
            raise _problem(event, f"{error}. Put the value in quotes if it is text.") from None

    def _node(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        if event.anchor is None:
            return self._content(event, depth)
        size, deepest, self._deepest = self._size, self._deepest, depth
        self._anchors.pop(event.anchor, None)
        value = self._content(event, depth)
        self._anchors[event.anchor] = _Anchored(value, self._size - size, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return value

    def _content(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.ScalarEvent:
            self._size += len(event.value) + 4
            return _scalar(event)
        self._size += 4
        self._reach(event, depth + 1)
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(depth + 1)
        sequence = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            sequence.append(self._value(event, depth + 1))
        return sequence

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._node(event, depth)
            if isinstance(key, dict | list) or key is None:
                raise _problem(event, "a key must be text, not null, a list or a mapping. Put it in quotes.")
            value = self._value(self._next(), depth)
            if key == "<<" and type(event) is yaml.ScalarEvent and (event.implicit[0] or event.tag == _TAG + "merge"):
                # Unlike the YAML specification, go-yaml lets a merge override the keys written before it.
                for merged in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise _problem(event, "`<<` merges mappings only. Give it an alias of one, or a list of them.")
                    mapping.update(merged)
            elif not isinstance(key, str):
                mapping[as_key(key)] = value
            elif key.startswith(_FALSE_SPACES) and not getattr(event, "style", None):
                raise _problem(event, f"the line is indented with U+{ord(key[0]):04X}. Replace it with plain spaces.")
            else:
                mapping[key] = value
        return mapping

    def _alias(self, event: Any, depth: int) -> Any:
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            raise _problem(
                event,
                f"the alias *{event.anchor} has no complete anchor &{event.anchor} before it in this document. "
                "Define it first, or put the value in quotes if it is text.",
            )
        self._reach(event, depth + anchored.height)
        self._size += anchored.size
        self._aliased += anchored.size
        if self._aliased > self._budget:
            raise _problem(
                event, f"aliases expand past the limit of {self._budget >> 20} MiB for this file. Use fewer of them."
            )
        return anchored.value

    def _reach(self, event: Any, depth: int) -> None:
        if depth > self._deepest:
            if depth > limits.MAX_YAML_DEPTH:
                raise _problem(event, _TOO_DEEP)
            self._deepest = depth


def _problem(event: Any, cause: str) -> YamlProblem:
    return YamlProblem(cause, event.start_mark.line)


def _scalar(event: Any) -> Scalar:
    text: str = event.value
    if event.tag is None:
        return text if event.style else resolve(text)
    tag = event.tag.removeprefix(_TAG)
    if tag == "binary":
        return base64.b64decode("".join(text.split()), validate=True).decode(errors="replace")
    if tag not in _TAGGED_TYPES:
        return text
    if type(value := resolve(text)) not in _TAGGED_TYPES[tag]:
        raise _problem(event, f"{shorten(repr(text))} is not a valid !!{tag}. Remove the tag.")
    return value


def find(text: bytes, steps: Steps) -> tuple[int, str | None]:
    """The line (from 0) and unquoted spelling of a value in YAML that has loaded, or its nearest parent's line."""
    next_event = _Parser(text).get_event

    def skip(event: Any) -> None:
        depth = int(isinstance(event, yaml.CollectionStartEvent))
        while depth:
            event = next_event()
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)

    def search(event: Any, line: int, steps: Steps) -> tuple[int, str | None]:
        if not steps or not isinstance(event, yaml.CollectionStartEvent):
            skip(event)
            return line, event.value if not steps and isinstance(event, yaml.ScalarEvent) and not event.style else None
        found: tuple[int, str | None] = (line, None)
        index = 0
        while not isinstance(child := next_event(), yaml.CollectionEndEvent):
            line = child.start_mark.line
            step: str | int | None = index
            if isinstance(event, yaml.MappingStartEvent):
                step = as_key(_scalar(child)) if isinstance(child, yaml.ScalarEvent) else None
                child = next_event()
            if step == steps[0]:
                found = search(child, line, steps[1:])  # keep going: the last of repeated keys counts
            else:
                skip(child)
            index += 1
        return found

    next_event()
    next_event()
    root = next_event()
    return search(root, root.start_mark.line, steps)
