"""The objects of a file, with the way back to their lines. Lists are unpacked here, for both formats."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple, TypedDict

import msgspec
from msgspec import Raw

from podberth.cli.errors import CommandError

MAX_LIST_DEPTH = 10
IMPORT_FIRST = "holds the descheduler's settings. `podberth import FILE` prints the policies that match them"
ONLY_IN_VALUES = {"deschedulerPolicy", "deschedulerPolicyAPIVersion", "deschedulingInterval", "cmdOptions"}
_NAMES_DESCHEDULER = re.compile(rb'[dD]eschedulerPolicy|"(chart|repo)":\s*"([^"]*/)?descheduler/?"|"descheduler":\s*\{')
# An item's kind nearly always leads, which spares a search through the rest of it.
_IS_NO_LIST = re.compile(rb'\{\s*("apiVersion":\s*"[\w./-]*",\s*)?"kind":\s*"\w*(?<!List)"').match

Steps = tuple[str | int, ...]
Find = Callable[[Steps], tuple[str, str | None]]
"""Gives FILE:LINE of the value at these steps or of its nearest parent, and its spelling if it is unquoted YAML."""


class InputError(CommandError):
    """A file cannot be used. The text names the file, the place, the cause and the way out."""


class EmptyInputError(InputError):
    """A file holds no document at all, which a caller that reads a whole folder may choose to pass over."""


class _Outline(TypedDict, total=False):
    kind: Any
    apiVersion: Any
    metadata: Raw
    podberthSnapshot: Raw
    items: list[Raw] | dict[str, Raw] | str | float | bool | None


# One pass checks a value's syntax and finds a List's items, which stay undecoded slices of the file.
outline_of: Callable[[Raw], Any] = msgspec.json.Decoder(_Outline | list[Raw] | str | float | bool | None).decode


class Document(NamedTuple):
    """Objects as JSON. The items of a List are valid JSON, and nothing more is checked: see `decode_error`."""

    items: list[Raw]
    item_kind: str
    """The kind of items that name none: "Pod" in a PodList, a single object's own, and "" in a plain List."""
    item_api_version: str
    header: dict[str, Any]
    """The outermost List's `metadata` and `podberthSnapshot`."""
    place: Callable[[int, Steps], tuple[str, str | None]]

    def value(self, index: int) -> Any:
        """An item as plain Python values, for error messages. Unlike msgspec, this accepts numbers of any size."""
        return json.loads(bytes(self.items[index]), parse_int=lambda text: (int if len(text) < 99 else float)(text))

    def locate(self, index: int, field_path: str = "") -> str:
        """FILE:LINE of an item, or of a field such as `spec.tolerations[0].key`, or of its nearest parent. Slow."""
        parents = set(accumulate(field_path.replace("[", "\0[").replace(".", "\0.").split("\0")))
        found = (steps for steps, _ in walk(self.value(index)) if not steps or dotted(steps) in parents)
        return self.place(index, max(found, key=lambda steps: len(dotted(steps))))[0]


def walk(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    yield steps, value
    for step, child in value.items() if type(value) is dict else enumerate(value) if type(value) is list else ():
        if step != "managedFields":
            yield from walk(child, (*steps, step))


def dotted(steps: Steps) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".")


def is_meant_as_object(outline: Any) -> bool:
    """True also for an object with a mistake, but not for a Chart.yaml, Helm's values or a JSON patch."""
    if isinstance(outline, list):
        return not outline or any(is_meant_as_object(outline_of(item)) for item in outline)
    if not isinstance(outline, dict):
        return False
    has_content = "metadata" in outline or "items" in outline
    return isinstance(outline.get("kind"), str) or ("apiVersion" in outline and has_content)


def documents_of(raw: Raw, outline: Any, find: Find, at: Steps = (), header: Any = None) -> Iterator[Document]:
    """The objects in one value of a file. A nested List has its own item kind, so it parts the outer one."""
    if isinstance(outline, list):  # This is what `jq .items` prints.
        kind, version, items, header = "List", "", outline, {}
    else:
        fields = outline if isinstance(outline, dict) else {}
        kind, version, items = fields.get("kind") or "", fields.get("apiVersion", ""), fields.get("items") or []
        version = version if isinstance(version, str) else ""
        if kind in ("", "L", "Li", "Lis") if "items" in fields else kind == "List":
            raise InputError(
                f"{find((*at, 'items'))[0]}: a list needs both `items` and `kind: List`, which kubectl writes last, "
                "so the file is probably cut off. Save it again, or add the line if the list is complete."
            )
        if not (isinstance(kind, str) and kind.endswith("List") and "items" in fields):
            single = Document([raw], kind, version, {}, lambda _, steps: find(steps))
            if not (kind and isinstance(kind, str)):
                raise kind_error(single, 0)
            yield single
            return
        if header is None:
            header = {key: json.loads(bytes(field)) for key, field in fields.items() if type(field) is Raw}
        at += ("items",)
    if not isinstance(items, list):
        raise InputError(f"{find(at)[0]}: `items` must be a list. Begin each object with `- `.")
    if len(at) > 2 * MAX_LIST_DEPTH:
        raise InputError(f"{find(at)[0]}: Lists are nested past the limit of {MAX_LIST_DEPTH}. Put the objects in one.")

    def part(first: int, end: int) -> Document:
        item_type = (kind.removesuffix("List"), version if kind != "List" else "")
        return Document(items[first:end], *item_type, header, lambda i, steps: find((*at, first + i, *steps)))

    start = 0
    for index, item in enumerate(items):
        inner: Any = outline_of(item) if not _IS_NO_LIST(item) and b'List"' in bytes(item) else None
        inner_kind = str(inner.get("kind")) if isinstance(inner, dict) else ""
        if inner_kind == "List" or (inner_kind.endswith("List") and "items" in inner):
            yield from [part(start, index)] if start < index else ()
            yield from documents_of(item, inner, find, (*at, index), header)
            start = index + 1
    if start < len(items) or not items:
        yield part(start, len(items))


def kind_error(document: Document, index: int) -> InputError:
    """For an item that is not a mapping, or that has no kind while `document.item_kind` is empty too."""
    item, place = document.value(index), document.locate(index, "kind")
    if not isinstance(item, dict):
        return InputError(
            f"{place}: this item is {repr(item)[:60]}, where podberth expected a Kubernetes object. "
            "Remove it, check its indentation, or save the objects with `kubectl get ... -o yaml`."
        )
    if is_deschedulers(document, index):
        return InputError(f"{place}: this {IMPORT_FIRST}.")
    if item.get("kind") not in (None, ""):
        return InputError(f"{place}: `kind` must be a name, such as `kind: Pod`.")
    lookalike = next((key for key in item if key != "kind" and key.strip().lower() == "kind"), None)
    fix = f"Spell {lookalike!r} as `kind`." if lookalike else "Add it, or leave this out if it is not a manifest."
    return InputError(f"{place}: the object has no `kind`. {fix}")


def bare_chart_values(document: Any) -> dict[str, Any] | None:
    """The descheduler's values that leave the policy to its chart. A chart that wraps it has them under its name."""
    if not isinstance(document, dict) or "apiVersion" in document:
        return None
    if isinstance(wrapped := document.get("descheduler"), dict):
        return wrapped
    has_schedule = "schedule" in document and document.get("kind", "CronJob") == "CronJob"
    return document if has_schedule or ONLY_IN_VALUES & document.keys() else None


def is_deschedulers(document: Document, index: int) -> bool:
    return bool(_NAMES_DESCHEDULER.search(document.items[index]) or bare_chart_values(document.value(index)))
