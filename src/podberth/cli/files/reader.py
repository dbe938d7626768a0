"""From a path to documents."""

import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NoReturn

import msgspec
from msgspec import Raw

from podberth.cli.files.document import (
    Document,
    EmptyInputError,
    Find,
    InputError,
    Steps,
    documents_of,
    is_meant_as_object,
    outline_of,
)

MAX_FILE_BYTES = 4 << 30
_BLOCK = 1 << 16
_PRINTED_FOR_PEOPLE = re.compile(
    rb"\s*(Name:[ \t]+\S+\s*\n(Namespace|Roles|Labels|Selector):|(NAMESPACE|NAME)[ \t]+[A-Z]"
    rb"|No resources found|Error from server|error: )"
)
_START_OF_LOGS = b"==== START logs for container "
_LOGS = re.compile(rb"(?ms)^%s([^\n]*? ====)[ \r]*\n.*?(==== END logs for container \1|\Z)" % _START_OF_LOGS)
_UNDECODED_BYTE = re.compile(rb"\xed[\xb2\xb3]")
_NOT_TEXT = (
    "this is not UTF-8, UTF-16 or UTF-32 text, or it is cut off. "
    "Save it as UTF-8, or unpack it if it is compressed, as with `gunzip -c`."
)
_MENTIONS_OBJECTS = re.compile(rb'(?m)^"?(kind|apiVersion)"?:|"apiVersion"\s*:')
_values_in_a_row = msgspec.json.Decoder(Raw).decode_lines


def refuse_unreadable(error: OSError) -> NoReturn:
    fix = "URLs are not fetched: pipe it in" if "://" in str(error.filename) else "Check the path, or pipe it in"
    raise InputError(f"{error.filename}: {str(error.strerror).lower()}. {fix} and give - as its name.") from None


def read_file(path: str, skip: Callable[[str], None] | None = None) -> Iterator[Document]:
    """Yield the documents of a file, or of standard input for "-". InputError may come at any step.

    With `skip`, what is plainly no Kubernetes object is reported to it instead of being refused.
    """
    name = "<stdin>" if path == "-" else path
    data = _without_logs(name, _read_as_utf8(path, name))
    if _PRINTED_FOR_PEOPLE.match(data):
        raise InputError(
            f"{name}:1: this is a table, a message from kubectl or the output of `kubectl describe`, not objects. "
            "Save them with `kubectl get ... -o yaml` or `-o json`."
        )
    parsed = None
    try:
        for parsed in _parse(name, data):
            if skip and not is_meant_as_object(parsed[1]):
                skip(name)
            else:
                yield from documents_of(*parsed)
    except RecursionError:
        raise InputError(f"{name}: nested too deeply, at about 1,000 levels. Check what wrote the file.") from None
    except InputError:
        # Passing over a manifest with a mistake in it would hide its findings.
        if not skip or _MENTIONS_OBJECTS.search(data):
            raise
        skip(name)
        return
    if parsed is None:
        state = "has only comments and empty documents" if data.strip() else "is empty"
        raise EmptyInputError(f"{name}: the input {state}. Check that the command that wrote it succeeded.")


def read_values(path: str) -> Iterator[Any]:
    """Yield a file's documents as plain values, for files that need not hold Kubernetes objects."""
    name = "<stdin>" if path == "-" else path
    return parse_values(name, _read_as_utf8(path, name))


def parse_values(name: str, data: bytes) -> Iterator[Any]:
    return (json.loads(bytes(raw)) for raw, _, _ in _parse(name, data))


def _read_as_utf8(path: str, name: str) -> bytes:
    """This goes block by block, because as one string a dump with a single emoji takes four times its size.

    Bytes that are not text are kept as surrogates, since they do no harm in a container's log.
    """
    data, stdin = io.BytesIO(), sys.stdin.buffer if sys.stdin else io.BytesIO()
    try:
        with io.BufferedReader(stdin if path == "-" else io.FileIO(path)) as file:  # type: ignore[type-var]
            text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "surrogateescape", newline="\n")
            size = 0 if path == "-" else os.path.getsize(path)
            while max(size, data.tell()) <= MAX_FILE_BYTES and (block := text.read(_BLOCK)):
                data.write(block.encode(errors="surrogatepass"))
    except UnicodeError:
        raise InputError(f"{name}: {_NOT_TEXT}") from None
    except OSError as error:
        refuse_unreadable(error)
    if max(size, data.tell()) > MAX_FILE_BYTES:
        raise InputError(f"{name}: larger than the limit of 4 GiB for one file. Save each kind or namespace apart.")
    return data.getvalue()


def _without_logs(name: str, data: bytes) -> bytes:
    """`kubectl cluster-info dump` prints logs between its lists. They become empty lines, to keep the line numbers."""

    def blank(logs: re.Match[bytes]) -> bytes:
        if not logs[2]:
            raise InputError(f"{_label(name, data, logs.start())}: the dump is cut off in this log. Save it again.")
        return b"\n" * logs[0].count(b"\n")

    return _LOGS.sub(blank, data) if _START_OF_LOGS in data else data


def _parse(name: str, data: bytes) -> Iterable[tuple[Raw, Any, Find]]:
    if not data.isascii():
        if b"\xed" in data and (undecoded := _UNDECODED_BYTE.search(data)):
            raise InputError(f"{_label(name, data, undecoded.start())}: {_NOT_TEXT}")
        data = data.replace("\n\ufeff".encode(), b"\n")  # Files joined with `cat` bring a byte-order mark each.
    if re.match(rb"\s*[{\[]", data):
        try:
            return _parse_json(name, data)
        except msgspec.DecodeError as error:
            byte = re.search(r"\(byte (\d+)\)", str(error))
            offset = min(int(byte[1]) if byte else len(data), len(data) - 1)
            place, near = _label(name, data, offset), data[max(offset - 3, 0) : offset + 4]
            # YAML opens with a bracket too: in flow style, or as JSON between `---` lines.
            if re.match(rb'[\s\[]*\{\s*"', data) and b"\n---" not in near:
                if not byte or int(byte[1]) >= len(data):
                    raise InputError(
                        f"{place}: the JSON ends inside a value, so the file is cut off. Save it again."
                    ) from None
                if re.search(rb"/[/*]", near[2:6]):  # As YAML, the comment would become part of the next key.
                    raise InputError(f"{place}: JSON has no comments. Remove this one.") from None
                if len(data) > 4 << 20:
                    raise InputError(f"{place}: {error}. Check the commas, quotes and brackets here.") from None
    from podberth.cli.files.yaml_values import parse_yaml  # Reading JSON does not pay for this import.

    return parse_yaml(name, data)


def _parse_json(name: str, data: bytes) -> list[tuple[Raw, Any, Find]]:
    try:
        return [(Raw(data), outline_of(Raw(data)), partial(_find_in_json, name, data, 0))]
    except msgspec.DecodeError:
        values = _values_in_a_row(data)  # A fault other than a second value is raised here again.
    return [(raw, outline_of(raw), partial(_find_in_json, name, data, index)) for index, raw in enumerate(values)]


def _find_in_json(name: str, data: bytes, index: int, steps: Steps) -> tuple[str, None]:
    """Children are slices of the file, so each is found by searching on from the end of the one before."""
    children: Any = _values_in_a_row(data)
    offset = -1
    for step in (index, *steps):
        members = dict(enumerate(children)) if isinstance(children, list) else children
        if step not in members:
            break
        offset += 1
        for key, child in members.items():
            offset = max(data.find(child, offset), offset)
            if key == step:
                break
            offset += len(child)
        children = msgspec.json.decode(child, type=list[Raw] | dict[str, Raw]) if data[offset] in b"[{" else {}
    return _label(name, data, offset), None


def _label(name: str, data: bytes, offset: int) -> str:
    """FILE:LINE, with the column where the line is too long to be of help alone."""
    line, before = data.count(b"\n", 0, offset) + 1, data[data.rfind(b"\n", 0, offset) + 1 : offset]
    return f"{name}:{line}" + (f":{len(before.decode(errors='ignore')) + 1}" if len(before) > 200 else "")
