"""From the bytes of a file to UTF-8, refusing what is plainly not YAML or JSON."""

import codecs
import re

from podberth.cli.files.errors import InputError

_SNIFFED_BYTES = 8192
_BLOCK_BYTES = 1 << 20
_SAVE_AGAIN = "Save the objects with `kubectl get ... -o yaml` or `-o json`."

_PACKED = (
    (b"\x1f\x8b", "gzip", "gunzip -c"),
    (b"\x28\xb5\x2f\xfd", "zstd", "zstd -dc"),
    (b"\xfd7zXZ\x00", "xz", "xz -dc"),
    (b"BZh91AY", "bzip2", "bzip2 -dc"),
    (b"PK\x03\x04", "zip", "unzip -p"),
)
# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_WIDE_ENCODINGS = (
    ("UTF-32-LE", re.compile(rb"\xff\xfe\0\0|[\t-~]\0\0\0[\t-~]\0\0\0")),
    ("UTF-32-BE", re.compile(rb"\0\0\xfe\xff|\0\0\0[\t-~]\0\0\0[\t-~]")),
    ("UTF-16-LE", re.compile(rb"\xff\xfe|[\t-~]\0[\t-~]\0")),
    ("UTF-16-BE", re.compile(rb"\xfe\xff|\0[\t-~]\0[\t-~]")),
)
_PRINTED_OUTPUT = (
    (re.compile(rb"\s*Name:[ \t]+\S+\s*\n(?:Namespace|Roles|Labels|Selector):"), "the output of `kubectl describe`"),
    (re.compile(rb"\s*(?:NAMESPACE|NAME)[ \t]+[A-Z]"), "a table printed by `kubectl get`"),
    (re.compile(rb"\s*(?:No resources found|Error from server|error: )"), "a message from kubectl"),
)


def line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def to_utf8(name: str, data: bytes) -> bytes:
    """Return valid UTF-8 without byte-order marks. Plain ASCII is not copied."""
    for magic, packing, command in _PACKED:
        if data.startswith(magic):
            raise InputError(f"{name}: this is {packing} data. Unpack it with `{command}`, or pipe that in as -.")
    for encoding, opening in _WIDE_ENCODINGS:
        if opening.match(data):
            data = _transcode(name, data, encoding)
            break
    if b"\0" in data[:_SNIFFED_BYTES]:
        raise InputError(f"{name}: this is binary data, not YAML or JSON. {_SAVE_AGAIN}")
    if data.isascii():
        return data
    _check_utf8(name, data)
    # Files joined with `cat` or `>>` bring a mark each.
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


def refuse_printed_output(name: str, data: bytes) -> None:
    """Refuse what kubectl prints for people. Some of it would pass as YAML."""
    for opening, description in _PRINTED_OUTPUT:
        if opening.match(data, 0, _SNIFFED_BYTES):
            raise InputError(f"{name}:1: this is {description}, not YAML or JSON objects. {_SAVE_AGAIN}")


def _transcode(name: str, data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{name}:{line}: the file starts as {encoding} but is cut off or damaged here. Save it again as UTF-8."
        ) from None


def _check_utf8(name: str, data: bytes) -> None:
    # In blocks: as one str, a dump with a single emoji would take four times its size.
    offset = 0
    while offset < len(data):
        end = offset + _BLOCK_BYTES
        try:
            offset += codecs.utf_8_decode(data[offset:end], "strict", end >= len(data))[1]
        except UnicodeDecodeError as error:
            offset += error.start
            place = f"{name}:{line_at(data, offset)}"
            if error.reason == "unexpected end of data":
                raise InputError(f"{place}: the file is cut off inside a character. Save it again.") from None
            raise InputError(
                f"{place}: byte 0x{data[offset]:02x} is not valid UTF-8, so the file has another encoding, "
                "such as Windows-1252. Save it as UTF-8."
            ) from None
