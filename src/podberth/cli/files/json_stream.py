"""JSON files: one value, or several in a row. Items stay slices of the file."""

import re
from functools import partial

import msgspec

from podberth.cli.files.document import LIST_KIND_ENDING, Parsed, Place, Steps, outline_of
from podberth.cli.files.errors import InputError
from podberth.cli.files.text import line_at

# A larger file that opens like JSON is JSON: a second try as YAML would only delay the error.
_YAML_RETRY_BYTES = 4 << 20
_GAP = re.compile(rb"[\s,]*")
_KEY = re.compile(rb'("(?:[^"\\]|\\.)*")\s*:\s*')
_MALFORMED = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")


class MalformedJsonError(InputError):
    """Not JSON. It may still be YAML in flow style, or JSON documents between `---` lines."""

    def __init__(self, message: str, *, may_be_yaml: bool = False, at_yaml_marker: bool = False) -> None:
        super().__init__(message)
        self.may_be_yaml = may_be_yaml or at_yaml_marker
        self.at_yaml_marker = at_yaml_marker


def parse_json(name: str, data: bytes) -> list[Parsed]:
    try:
        return _parse(name, data)
    except msgspec.DecodeError as error:
        raise _malformed(name, data, str(error)) from None
    except RecursionError:
        raise InputError(
            f"{name}: nested too deeply, at about 1,000 levels. No Kubernetes object is: check what wrote the file."
        ) from None


def _parse(name: str, data: bytes) -> list[Parsed]:
    def parsed(value: msgspec.Raw, start: int) -> Parsed:
        outline = outline_of(value)
        list_kinds = data.count(LIST_KIND_ENDING, start, start + len(value))
        return Parsed(outline, lambda: value, partial(_find, name, data, value, start), list_kinds)

    try:
        return [parsed(msgspec.Raw(data), 0)]
    except msgspec.DecodeError as error:
        if "trailing characters" not in str(error):
            raise
    values, offset = [], 0
    for value in msgspec.json.Decoder(msgspec.Raw).decode_lines(data):
        offset = _skip_gap(data, offset)
        values.append(parsed(value, offset))
        offset += len(value)
    return values


def _malformed(name: str, data: bytes, message: str) -> MalformedJsonError:
    detail = _MALFORMED.match(message)
    if not detail or int(detail[2]) >= len(data):
        place = _label(name, data, len(data) - data.endswith(b"\n"))
        return MalformedJsonError(f"{place}: the JSON ends inside a value, so the file is cut off. Save it again.")
    cause, offset = detail[1], int(detail[2])
    place = _label(name, data, offset)
    around = data[max(offset - 1, 0) : offset + 3]
    if b"//" in around or b"/*" in around:
        # As YAML, the comment would become part of the next key.
        return MalformedJsonError(f"{place}: JSON has no comments. Remove this one.")
    if b"{{" in around:
        return MalformedJsonError(f"{place}: this is a template. Render it first, as with `helm template`.")
    return MalformedJsonError(
        f"{place}: not valid JSON: {cause}. Check the commas, quotes and brackets here and just before.",
        may_be_yaml=len(data) <= _YAML_RETRY_BYTES,
        at_yaml_marker=b"\n---" in data[max(offset - 3, 0) : offset + 4],
    )


def _skip_gap(data: bytes, offset: int) -> int:
    gap = _GAP.match(data, offset)
    return gap.end() if gap else offset


def _label(name: str, data: bytes, offset: int) -> str:
    """FILE:LINE, with the column where the line is too long to be of help alone."""
    line_start = data.rfind(b"\n", 0, offset) + 1
    label = f"{name}:{line_at(data, offset)}"
    if offset - line_start <= 200:
        return label
    before = data[line_start:offset]
    return f"{label}:{len(before if before.isascii() else before.decode(errors='ignore')) + 1}"


def _find(name: str, data: bytes, value: msgspec.Raw, offset: int, steps: Steps) -> Place:
    offset = _skip_gap(data, offset)
    for step in steps:
        child = _element(data, value, offset, step) if isinstance(step, int) else _member(data, value, offset, step)
        if child is None:
            break
        value, offset = child
    return Place(_label(name, data, offset))


def _element(data: bytes, array: msgspec.Raw, offset: int, index: int) -> tuple[msgspec.Raw, int] | None:
    if not data.startswith(b"[", offset):
        return None
    offset += 1
    for position, element in enumerate(msgspec.json.decode(array, type=list[msgspec.Raw])):
        offset = _skip_gap(data, offset)
        if position == index:
            return element, offset
        offset += len(element)
    return None


def _member(data: bytes, mapping: msgspec.Raw, offset: int, wanted: str) -> tuple[msgspec.Raw, int] | None:
    if not data.startswith(b"{", offset):
        return None
    members = msgspec.json.decode(mapping, type=dict[str, msgspec.Raw])
    offset += 1
    while spelled := _KEY.match(data, _skip_gap(data, offset)):
        key = msgspec.json.decode(spelled[1])
        if key not in members or not data.startswith(members[key], spelled.end()):
            return None  # a repeated key: the length of its earlier value is unknown
        if key == wanted:
            return members[key], spelled.end()
        offset = spelled.end() + len(members[key])
    return None
