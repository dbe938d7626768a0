"""Documents: the objects of a file, with the way back to their lines. Lists are unpacked here, for both formats."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from podberth.cli.files import limits
from podberth.cli.files.errors import InputError

Steps = tuple[str | int, ...]

_INDEX = re.compile(r"\[(\d+)\]")
# Objects stay undecoded, so one pass gives both a List's items and its other fields.
_Field = list[msgspec.Raw] | dict[str, msgspec.Raw] | str | int | float | bool | None
_SHALLOW: msgspec.json.Decoder[Any] = msgspec.json.Decoder(dict[str, _Field] | list[msgspec.Raw] | str | float | None)
LIST_KIND_ENDING = b'List"'


class Place(NamedTuple):
    """Where a value is, and how it was spelled if it is an unquoted YAML scalar."""

    label: str
    spelling: str | None = None


class Parsed(NamedTuple):
    """A top-level value, as a parser hands it over."""

    outline: Any
    """The value with at least its first level decoded, and a List's items as Raw."""
    whole: Callable[[], msgspec.Raw]
    find: Callable[[Steps], Place]
    """The place of the value at these steps, or of the nearest one around it."""
    list_kinds: int
    """How often LIST_KIND_ENDING occurs in its JSON, or more. It spares the search for nested Lists."""


@dataclass(frozen=True, slots=True)
class Document:
    """Objects as JSON. The items of a List are valid JSON, and nothing more is checked: see `decode_error`."""

    items: list[msgspec.Raw]
    item_kind: str
    """The kind of items that name none: "Pod" in a PodList, a single object's own, and "" in a plain List."""
    item_api_version: str
    header: dict[str, Any]
    """The outermost List's fields other than `items`; empty for a single object."""
    _find: Callable[[int, Steps], Place] = field(repr=False)

    def locate(self, index: int, field_path: str = "") -> str:
        """FILE:LINE of an item, or of a field such as `spec.tolerations[0].key`, or of the nearest parent. Slow."""
        steps = _steps_in(self.value(index), field_path.removeprefix("$")) if field_path else ()
        return self.place(index, steps).label

    def place(self, index: int, steps: Steps) -> Place:
        return self._find(index, steps)

    def value(self, index: int) -> Any:
        """An item as plain Python values, for error messages."""
        return _plain(self.items[index])


def outline_of(encoded: bytes | msgspec.Raw) -> Any:
    try:
        return _SHALLOW.decode(encoded)
    except msgspec.ValidationError:  # a bare boolean, or a number out of range
        checked = msgspec.json.decode(encoded, type=msgspec.Raw)  # the first pass stopped short of the end
        return with_raw_items(_plain(checked))


def documents_of(parsed: Parsed) -> Iterator[Document]:
    outline, find = parsed.outline, parsed.find
    if isinstance(outline, list):  # what `jq .items` prints
        yield from _unpack(outline, {}, {}, (), find, parsed.list_kinds > 0)
    elif not isinstance(outline, dict):
        raise InputError(
            f"{find(()).label}: expected a Kubernetes object, but found {shorten(repr(outline))}. "
            "Remove it, or save the objects with `kubectl get ... -o yaml`."
        )
    elif (items := _list_items(outline, (), find)) is None:
        version = outline.get("apiVersion")
        version = version if isinstance(version, str) else ""
        yield Document([parsed.whole()], outline["kind"], version, {}, lambda _, steps: find(steps))
    else:
        header = msgspec.json.encode({key: value for key, value in outline.items() if key != "items"})
        may_nest = parsed.list_kinds > header.count(LIST_KIND_ENDING)
        yield from _unpack(items, outline, _plain(header), ("items",), find, may_nest)


def shorten(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


def cut_off_list(place: str) -> InputError:
    return InputError(
        f"{place}: the list has `items` but no `kind: List`. kubectl writes that after the items, "
        "so the file is probably cut off. Save it again, or add the line if the list is complete."
    )


def no_kind(place: str, fields: dict[str, Any]) -> InputError:
    if fields.get("kind") not in (None, ""):
        return InputError(f"{place}: `kind` must be a name, such as `kind: Pod`.")
    lookalike = next((key for key in fields if key != "kind" and key.strip().lower() == "kind"), None)
    fix = f"Spell {lookalike!r} as `kind`." if lookalike else "Add it, or leave this out if it is not a manifest."
    return InputError(f"{place}: the object has no `kind`. {fix}")


def _list_items(fields: dict[str, Any], at: Steps, find: Callable[[Steps], Place]) -> list[msgspec.Raw] | None:
    """The items of a List, or None for any other object."""
    kind = fields.get("kind") or ""
    if "items" in fields and isinstance(kind, str) and kind != "List" and "List".startswith(kind):
        raise cut_off_list(find((*at, "items")).label)
    if not kind or not isinstance(kind, str):
        raise no_kind(find((*at, "kind")).label, fields)
    if kind == "List" and "items" not in fields:
        raise InputError(f"{find(at).label}: the List has no `items`, so it may be cut off. Save it again.")
    if not kind.endswith("List") or "items" not in fields:
        return None
    items = fields["items"]
    if items is not None and not isinstance(items, list):
        raise InputError(f"{find((*at, 'items')).label}: `items` must be a list. Begin each object with `- `.")
    return items or []


def _unpack(
    items: list[msgspec.Raw],
    fields: dict[str, Any],
    header: dict[str, Any],
    at: Steps,
    find: Callable[[Steps], Place],
    may_nest: bool,
) -> Iterator[Document]:
    """Yield the items in order. A nested List has its own item kind, so it parts the outer one."""
    if len(at) > 2 * limits.MAX_LIST_DEPTH:
        raise InputError(
            f"{find(at).label}: Lists are nested past the limit of {limits.MAX_LIST_DEPTH}. Put the objects in one."
        )
    kind = fields.get("kind", "").removesuffix("List")
    version = fields.get("apiVersion")
    version = version if kind and isinstance(version, str) else ""

    def run(first: int, end: int) -> Document:
        return Document(items[first:end], kind, version, header, lambda i, steps: find((*at, first + i, *steps)))

    start = 0
    for index, item in enumerate(items if may_nest else ()):
        inner = outline_of(item) if LIST_KIND_ENDING in bytes(item) else None
        if not isinstance(inner, dict) or not str(inner.get("kind")).endswith("List"):
            continue
        if (inner_items := _list_items(inner, (*at, index), find)) is not None:
            if start < index:
                yield run(start, index)
            yield from _unpack(inner_items, inner, header, (*at, index, "items"), find, may_nest)
            start = index + 1
    if start < len(items) or not items:
        yield run(start, len(items))


def _plain(encoded: bytes | msgspec.Raw) -> Any:
    """Decode valid JSON without failing, as msgspec does on numbers out of range."""
    return json.loads(bytes(encoded), parse_int=lambda digits: int(digits) if len(digits) < 100 else float(digits))


def with_raw_items(value: Any) -> Any:
    """The outline of a fully decoded value."""
    if isinstance(value, list):
        return [msgspec.Raw(msgspec.json.encode(item)) for item in value]
    if isinstance(value, dict) and isinstance(value.get("items"), list):
        return {**value, "items": with_raw_items(value["items"])}
    return value


def _steps_in(value: Any, path: str) -> Steps:
    """Follow a dotted path as far as it exists. The value settles which dots are part of a key."""
    steps: list[str | int] = []
    while path := path.removeprefix("."):
        step: str | int
        if isinstance(value, list) and (index := _INDEX.match(path)) and int(index[1]) < len(value):
            step, path = int(index[1]), path[index.end() :]
        elif isinstance(value, dict) and (
            keys := [key for key in value if key and (path == key or path.startswith((f"{key}.", f"{key}[")))]
        ):
            step = max(keys, key=len)
            path = path[len(str(step)) :]
        else:
            break
        steps.append(step)
        value = value[step]
    return tuple(steps)
