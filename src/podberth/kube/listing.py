"""Cutting a JSON list into items while it downloads. 150,000 pods are 700 MB, too much to hold."""

import re

import msgspec

_ITEMS_START = re.compile(rb'"items":\[(\{"\w+":)')
_decode_items = msgspec.json.Decoder(list[msgspec.Raw]).decode


class ListMetadata(msgspec.Struct, rename="camel"):
    resource_version: str = ""
    next_page: str = msgspec.field(default="", name="continue")


class _List(msgspec.Struct):
    metadata: ListMetadata
    items: list[msgspec.Raw] | None = None


class _Head(msgspec.Struct):
    items: tuple[()]


def _opens_the_items(head: bytearray) -> bool:
    """Objects have fields named "items" too."""
    try:
        msgspec.json.decode(head + b"]}", type=_Head)
    except msgspec.DecodeError:
        return False
    return True


class ListSplitter:
    """Guesses where an item ends from how the first one began, and lets the JSON parser confirm the guess.

    A wrong guess does not parse, so it only delays items; it cannot change them.
    """

    def __init__(self) -> None:
        self._head = b""
        self._boundary = b""
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> list[msgspec.Raw]:
        buffer = self._buffer
        searched = max(0, len(buffer) - len(self._boundary))
        buffer += chunk
        if not self._boundary:
            start = _ITEMS_START.search(buffer)
            if not start or not _opens_the_items(buffer[: start.start(1)]):
                return []
            self._head, self._boundary = bytes(buffer[: start.start(1)]), b"," + start[1]
            buffer[: len(self._head)] = b"["
            searched = 0
        end = buffer.rfind(self._boundary, searched)
        if end < 0:
            return []
        try:
            items = _decode_items(buffer[:end] + b"]")
        except msgspec.DecodeError:
            return []
        buffer[: end + 1] = b"["
        return items

    def finish(self) -> tuple[list[msgspec.Raw], ListMetadata]:
        """The remaining items, and what the list says of itself."""
        rest = msgspec.json.decode(self._head[:-1] + self._buffer, type=_List)
        return rest.items or [], rest.metadata
