"""From a path to documents."""

import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from podberth.cli.files import limits
from podberth.cli.files.document import Document, Parsed, documents_of
from podberth.cli.files.errors import EmptyInputError, InputError
from podberth.cli.files.json_stream import MalformedJsonError, parse_json
from podberth.cli.files.text import refuse_printed_output, to_utf8

_EXTENSIONS = (".yaml", ".yml", ".json")
_OPENS_WITH_BRACKET = re.compile(rb"\s*[{\[]")
_OPENS_LIKE_JSON = re.compile(rb'[\s\[]*\{\s*"')


def expand(paths: Iterable[str | os.PathLike[str]], recursive: bool = False) -> list[str]:
    """Replace each folder by its own .yaml, .yml and .json files, in name order, as `kubectl -f` does."""
    files: list[str] = []
    for path in [os.fspath(path) for path in paths]:
        if path == "-" or not os.path.isdir(path):
            files.append(path)
            continue
        try:
            entries = [str(entry) for entry in sorted(Path(path).glob("**/*" if recursive else "*"))]
        except OSError as error:
            raise _unreadable(path, error) from None
        found = [entry for entry in entries if entry.lower().endswith(_EXTENSIONS) and not os.path.isdir(entry)]
        if not found:
            raise InputError(f"{path}: the folder has no .yaml, .yml or .json file. Only -R searches its sub-folders.")
        files += found
    return list(dict.fromkeys(files))


def read_file(path: str) -> Iterator[Document]:
    """Yield the documents of a file, or of standard input for "-". InputError may come at any step."""
    name = "<stdin>" if path == "-" else path
    data = to_utf8(name, _read_bytes(path, name))
    refuse_printed_output(name, data)
    empty = True
    for parsed in _parse(name, data):
        empty = False
        yield from documents_of(parsed)
    if empty:
        state = "has only comments and empty documents" if data.strip() else "is empty"
        raise EmptyInputError(f"{name}: the input {state}. Check that the command that wrote it succeeded.")


def _parse(name: str, data: bytes) -> Iterable[Parsed]:
    if not _OPENS_WITH_BRACKET.match(data):
        return _parse_yaml(name, data)
    try:
        return parse_json(name, data)
    except MalformedJsonError as json_error:
        meant_as_json = _OPENS_LIKE_JSON.match(data)
        if meant_as_json and not json_error.may_be_yaml:
            raise
        try:
            return list(_parse_yaml(name, data))
        except InputError:
            if meant_as_json and not json_error.at_yaml_marker:
                raise json_error from None
            raise


def _parse_yaml(name: str, data: bytes) -> Iterator[Parsed]:
    # Imported late: reading JSON does not pay for the YAML libraries.
    from podberth.cli.files.yaml_stream import parse_yaml

    return parse_yaml(name, data)


def _read_bytes(path: str, name: str) -> bytes:
    try:
        if path == "-":
            if sys.stdin is None:
                raise InputError(f"{name}: standard input is closed. Pipe the objects in, or name a file.")
            return _read_stream(sys.stdin.buffer, name)
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return _read_stream(file, name)
            _check_size(name, status.st_size)
            return file.read()
    except OSError as error:
        raise _unreadable(name, error) from None


def _read_stream(stream: BinaryIO, name: str) -> bytes:
    buffer = io.BytesIO()
    while block := stream.read(1 << 20):
        buffer.write(block)
        _check_size(name, buffer.tell())
    return buffer.getvalue()


def _check_size(name: str, size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise InputError(
            f"{name}: larger than the limit of {limits.MAX_FILE_BYTES >> 30} GiB for one file. "
            "Save each kind or namespace to a file of its own."
        )


def _unreadable(name: str, error: OSError) -> InputError:
    if name.startswith(("http://", "https://")):
        return InputError(f"{name}: URLs are not fetched. Download the file, or pipe it in and give - as its name.")
    if isinstance(error, FileNotFoundError):
        return InputError(f"{name}: no such file. Check the path, or give - to read standard input.")
    if isinstance(error, IsADirectoryError):
        return InputError(f"{name}: this is a folder. Name a file in it.")
    return InputError(f"{name}: cannot be read: {error.strerror or error}. Check the path and its permissions.")
