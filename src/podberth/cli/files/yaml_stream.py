"""YAML files: cut into documents as kubectl cuts them, and a List into its items, so no large tree is ever built."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import msgspec

from podberth.cli.files import yaml_exact
from podberth.cli.files.document import LIST_KIND_ENDING, Parsed, Place, Steps, cut_off_list, with_raw_items
from podberth.cli.files.errors import InputError
from podberth.cli.files.text import line_at
from podberth.cli.files.yaml_exact import ExactLoader, YamlProblem
from podberth.cli.files.yaml_fast import DECLINED, FastLoader

_SEPARATOR = re.compile(rb"\n(?:---(?=[\s#])|\.\.\.(?=[ \t]*[\n#]))")
_ONLY_DIRECTIVES = re.compile(rb"(?:(?:%YAML .*|[ \t]*(?:#.*)?)\n)*+")
_ITEMS = re.compile(rb"\n(items: *\n)(?: *(?:#.*)?\n)*+(?=( *)-[ \n])")
_ITEMS_KEY = b"items:\n"
_IDENTITY = re.compile(rb"^(apiVersion|kind|items):(?=\s)", re.MULTILINE)
_TAB_INDENT = re.compile(rb"[ -]*\t")
# Lines that explain a fault at or near them better than the parser does.
_FOREIGN_LINES = (
    (
        re.compile(rb"""[ \t-]*(?:[^\s"'#]+: +)?(?:[^\s"'#]*|.*"[^\s"]*(?=\{\{[^}]*"))\{\{"""),
        "`{{` begins a template action. Render the file first, as with `helm template`.",
    ),
    (re.compile(rb"<{7} |={7}$|>{7} "), "this is a merge conflict marker. Resolve the conflict."),
    (re.compile(rb"```"), "this is a Markdown code fence. Remove it and its partner."),
    (re.compile(rb" *(?://|/\*)"), "neither YAML nor JSON has comments of this form. Remove it."),
    (re.compile(rb"[ -]*(?:[^\s:]+:)?\xc2\xa0"), "the line has a no-break space, U+00A0. Use plain spaces."),
)


def parse_yaml(name: str, data: bytes) -> Iterator[Parsed]:
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # With a break at both ends, every line can be found by searching for one.
    return _Stream(name, b"".join((b"\n", data, b"" if data.endswith(b"\n") else b"\n"))).documents()


class _Stream:
    def __init__(self, name: str, data: bytes) -> None:
        self._name = name
        self._data = data
        self._fast = FastLoader()
        self._exact = ExactLoader(len(data))

    def documents(self) -> Iterator[Parsed]:
        start = 0
        for separator in _SEPARATOR.finditer(self._data):
            yield from self._document(start, separator.start() + 1)
            start = separator.end()
        yield from self._document(start, len(self._data))

    def _document(self, start: int, end: int) -> Iterator[Parsed]:
        if _ONLY_DIRECTIVES.fullmatch(self._data, start, end):
            return
        self._exact.start_document()
        items = _ITEMS.search(self._data, start, end)
        if items and (parsed := self._item_by_item(start, items, end)):
            yield parsed
            return
        try:
            value = self._load(self._data[start:end])
        except YamlProblem as problem:
            raise self._error(problem, start, end) from None
        if value is not None:
            self._refuse_joined_objects((start, end))
            json = msgspec.json.encode(value)
            find = partial(self._find, start, end)
            yield Parsed(with_raw_items(value), lambda: msgspec.Raw(json), find, json.count(LIST_KIND_ENDING))

    def _item_by_item(self, start: int, items_key: re.Match[bytes], end: int) -> Parsed | None:
        data = self._data
        try:
            head = self._load(data[start : items_key.end(1)])
        except YamlProblem:
            return None
        if not isinstance(head, dict):
            return None
        starts, tail = self._item_starts(items_key.end(), items_key[2], end)
        if "kind" not in head and tail == end:
            raise cut_off_list(self._label(end - 1))
        self._refuse_joined_objects((start, items_key.end(1)), (tail, end))

        items: list[bytes] = []
        for item_start, item_end in pairwise(starts):
            try:
                value = self._load(data[item_start:item_end])
            except YamlProblem:
                break  # a real fault, or a cut through a quoted scalar: reading on from here tells which
            if not isinstance(value, list) or len(value) != 1:
                break
            items.append(msgspec.json.encode(value[0]))
        alone = len(items)
        try:
            rest = self._load(_ITEMS_KEY + data[starts[alone] : end])
        except YamlProblem as problem:
            raise self._error(problem, starts[alone], end, shift=-1) from None
        if not isinstance(rest["items"], list):
            return None
        items += map(msgspec.json.encode, rest.pop("items"))
        fields = head | rest | {"items": None}
        list_kinds = sum(json.count(LIST_KIND_ENDING) for json in (msgspec.json.encode(fields), *items))
        fields["items"] = list(map(msgspec.Raw, items))

        def find(steps: Steps) -> Place:
            index = steps[1] if len(steps) > 1 and steps[0] == "items" else None
            if isinstance(index, int) and index < alone:
                return self._find(starts[index], starts[index + 1], (0, *steps[2:]))
            if isinstance(index, int):
                return self._find(starts[alone], end, ("items", index - alone, *steps[2:]), _ITEMS_KEY)
            if steps and steps[0] in rest:
                return self._find(starts[alone], end, steps, _ITEMS_KEY)
            return self._find(start, items_key.end(1), steps)

        return Parsed(fields, lambda: msgspec.Raw(msgspec.json.encode(fields)), find, list_kinds)

    def _item_starts(self, first: int, indent: bytes, end: int) -> tuple[list[int], int]:
        """Where each item begins, and where the last one ends."""
        starts: list[int] = []
        dashes = (indent + b"- ", indent + b"-\n")
        outdented = re.compile(rb"\n {0,%d}[^ \n#]" % len(indent) if indent else rb"\n[^ \n#]")
        for line in outdented.finditer(self._data, first - 1, end):
            if not self._data.startswith(dashes, line.start() + 1):
                return starts, line.start() + 1
            starts.append(line.start() + 1)
        return starts, end

    def _load(self, text: bytes) -> Any:
        value = self._fast.load(text)
        return self._exact.load(text) if value is DECLINED else value

    def _refuse_joined_objects(self, *spans: tuple[int, int]) -> None:
        """kubectl keeps the last of repeated keys, and so drops all but one of several dumps appended to a file."""
        seen: set[bytes] = set()
        repeated: dict[bytes, int] = {}
        for span in spans:
            for key in _IDENTITY.finditer(self._data, *span):
                if key[1] in seen:
                    repeated.setdefault(key[1], key.start())
                seen.add(key[1])
        if b"items" in repeated or len(repeated) > 1:
            raise InputError(
                f"{self._label(min(repeated.values()))}: a second object begins here and would replace the first. "
                "Put a line with `---` between them."
            )

    def _line(self, offset: int) -> int:
        return line_at(self._data, offset) - 1

    def _label(self, offset: int) -> str:
        return f"{self._name}:{self._line(offset)}"

    def _find(self, start: int, end: int, steps: Steps, prefix: bytes = b"") -> Place:
        line, spelling = yaml_exact.find(prefix + self._data[start:end], steps)
        return Place(f"{self._name}:{self._line(start) + line - bool(prefix)}", spelling)

    def _error(self, problem: YamlProblem, start: int, end: int, shift: int = 0) -> InputError:
        """Name the cause in the user's terms where the lines around the fault show it."""
        lines = self._data[start : end - 1].split(b"\n", max(problem.line + shift, 0) + 1)
        at, opened = (min(max(line + shift, 0), len(lines) - 1) for line in (problem.line, problem.opened))

        def error(line: int, cause: str) -> InputError:
            return InputError(f"{self._name}:{self._line(start) + line}: {cause}")

        for line in (max(at - 1, 0), at, opened, max(at - 2, 0)):
            for pattern, cause in _FOREIGN_LINES:
                if pattern.match(lines[line][:500]):
                    return error(line, cause)
        if not problem.syntax:
            return error(at, str(problem))
        if _TAB_INDENT.match(lines[at]):
            return error(at, "the line is indented with a tab, which YAML forbids. Use spaces.")
        if problem.line + shift > at:
            return error(
                opened, "what begins here is never finished: the file is cut off, or lacks a quote, bracket or colon."
            )
        if "expected ':'" in str(problem):
            return error(opened, "expected `key: value`. Add the colon and a space after it, or fix the indentation.")
        return error(
            at, f"not valid YAML: {problem}. Check the indentation, and quote values that hold `: ` or other symbols."
        )
