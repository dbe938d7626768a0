"""Messages for items that are valid JSON but not what the caller's types ask for."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from podberth.cli.files.document import Document, Steps, no_kind, shorten
from podberth.cli.files.errors import InputError

_STRING_HOLDERS = {"labels", "annotations", "nodeSelector", "matchLabels", "values"}
_PATH = re.compile(r" - at (?:`key` in )?`\$([^`]*)`")
_STEP = re.compile(r"\[(\d+)\]|\[\.\.\.\]|\.([^.\[]+)")
_MISMATCH = re.compile(r"Expected `([^`]+)`, got `(\w+)`")
_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*)`")
_MISSING_FIELD = re.compile(r"Object missing required field `(.*)`")
_BAD_CHOICE = re.compile(r"Invalid enum value '(.*)'")
_TYPES = {
    "str": (str, "a string"),
    "int": (int, "a whole number"),
    "float": (float, "a number"),
    "bool": (bool, "a boolean"),
    "array": (list, "a list"),
    "object": (dict, "a mapping"),
    "null": (type(None), "null"),
}
_NOUNS = dict(_TYPES.values())

_Pattern = list[str | int | None]  # None stands for any key
_Node = tuple[Steps, Any]


def kind_error(document: Document, index: int) -> InputError:
    """For an item that is not a mapping, or that has no kind while `document.item_kind` is empty too."""
    item = document.value(index)
    if isinstance(item, dict):
        return no_kind(document.locate(index, "kind"), item)
    return InputError(
        f"{document.locate(index)}: this item is {_NOUNS[type(item)]}, not a Kubernetes object. "
        "Remove it, or check its indentation."
    )


def decode_error(document: Document, index: int, error: msgspec.ValidationError, decoded_as: Any = None) -> InputError:
    """Explain an error from decoding an item, or any part of it.

    Given the type that was being decoded, the message suggests the field or value that a mistyped one resembles.
    """
    item = document.value(index)
    kind = (item.get("kind") or document.item_kind) if isinstance(item, dict) else None
    if not kind or not isinstance(kind, str):
        return kind_error(document, index)

    def report(steps: Steps, cause: str) -> InputError:
        subject = f"{_title(kind, item)}: {_dotted(steps)}" if steps else _title(kind, item)
        return InputError(f"{document.place(index, steps).label}: {subject} {cause}")

    message = _PATH.sub("", str(error))
    # An error that passed through a nested decoder has its innermost path first.
    path = "".join(reversed(_PATH.findall(str(error))))
    pattern: _Pattern = [int(position) if position else key or None for position, key in _STEP.findall(path)]
    nodes = list(_walk(item))
    named = _named_by(pattern, nodes)

    if (mismatch := _MISMATCH.fullmatch(message)) and mismatch[2] in _TYPES:
        expected = [name for name in mismatch[1].split(" | ") if name != "null"]
        if culprit := _mistyped(_TYPES[mismatch[2]][0], "str" in expected, pattern, nodes):
            steps, value = culprit
            return report(steps, _mismatch(value, document.place(index, steps).spelling, expected))
    if unknown := _UNKNOWN_FIELD.fullmatch(message):
        for steps, value in named:
            if isinstance(value, dict) and unknown[1] in value:
                fix = _suggest(unknown[1], _choices(decoded_as, pattern)) or "Check its spelling and indentation."
                return report((*steps, unknown[1]), f"is not a known field. {fix}")
    if missing := _MISSING_FIELD.fullmatch(message):
        for steps, value in named:
            if isinstance(value, dict) and missing[1] not in value:
                return report(steps, f"lacks the field `{missing[1]}`. Add it.")
    if choice := _BAD_CHOICE.fullmatch(message):
        for steps, value in named:
            if value == choice[1]:
                fix = _suggest(value, _choices(decoded_as, pattern)) or "Check its spelling and letter case."
                return report(steps, f"cannot be {_shown(value)}. {fix}")
    steps = named[0][0] if named and None not in pattern else ()
    return report(steps, f"is not valid: {message if steps else error}. Correct the value.")


def _walk(value: Any) -> Iterator[_Node]:
    pending: list[_Node] = [((), value)]
    while pending:
        steps, value = pending.pop()
        yield steps, value
        children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        pending += reversed([((*steps, step), child) for step, child in children if step != "managedFields"])


def _ends_with(steps: Steps, pattern: _Pattern) -> bool:
    return len(steps) >= len(pattern) and all(
        isinstance(step, str) if wanted is None else step == wanted
        for step, wanted in zip(reversed(steps), reversed(pattern), strict=False)
    )


def _named_by(pattern: _Pattern, nodes: list[_Node]) -> list[_Node]:
    """What the path could mean: read from the item's root first, then from any sub-tree."""
    named = [node for node in nodes if _ends_with(node[0], pattern)]
    return sorted(named, key=lambda node: len(node[0]) != len(pattern))


def _mistyped(got: type, wants_string: bool, pattern: _Pattern, nodes: list[_Node]) -> _Node | None:
    typed = [node for node in nodes if node[0] and type(node[1]) is got]
    named = _named_by(pattern, typed)
    if named and any(isinstance(step, str) for step in pattern):
        return named[0]
    if wants_string:
        held = [node for node in typed if len(node[0]) > 1 and node[0][-2] in _STRING_HOLDERS]
        on_path = [node for node in held if any(_ends_with(node[0][:end], pattern) for end in range(len(node[0]) + 1))]
        if on_path or held:
            return (on_path or held)[0]
    if len(named) == 1:
        return named[0]
    misshapen = [node for node in named if node[0][-1] in _STRING_HOLDERS and got is not dict]
    return misshapen[0] if misshapen and not wants_string else None


def _mismatch(value: Any, spelling: str | None, expected: list[str]) -> str:
    wanted = " or ".join(_TYPES[name][1] if name in _TYPES else name for name in expected)
    if value is None and not spelling:
        fix = 'Give it one, or write "" for an empty string.' if "str" in expected else "Give it one, or remove it."
        return f"has no value, but must be {wanted}. {fix}"
    if isinstance(value, dict | list):
        return f"must be {wanted}, not {_NOUNS[type(value)]}. Check its indentation, dashes and brackets."
    # As it was typed: quoting the value that `1.10` or `yes` was read as would change it.
    shown = shorten(spelling) if spelling else _shown(value)
    if "str" in expected:
        fix = f'Quote it: "{shown}".'
    elif isinstance(value, str) and not spelling and {"int", "float", "bool"} & set(expected):
        fix = "Write one, without quotes."
    else:
        fix = "Correct the value."
    return f"must be {wanted}, but {shown} is {_NOUNS[type(value)]}. {fix}"


def _choices(decoded_as: Any, pattern: _Pattern) -> list[str]:
    """The field names or values that the type allows at this path."""
    if decoded_as is None:
        return []
    info: Any = msgspec.inspect.type_info(decoded_as)
    for step in pattern:
        info = _without_null(info)
        if isinstance(step, str):
            info = next((field.type for field in getattr(info, "fields", ()) if field.encode_name == step), None)
        else:
            info = getattr(info, "value_type" if step is None else "item_type", None)
    info = _without_null(info)
    if isinstance(info, msgspec.inspect.EnumType):
        return [str(member.value) for member in info.cls]
    return [*map(str, getattr(info, "values", ())), *(field.encode_name for field in getattr(info, "fields", ()))]


def _without_null(info: Any) -> Any:
    if isinstance(info, msgspec.inspect.UnionType):
        info = next(member for member in info.types if not isinstance(member, msgspec.inspect.NoneType))
    return info.type if isinstance(info, msgspec.inspect.Metadata) else info


def _suggest(word: str, choices: list[str]) -> str:
    by_lower = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean `{by_lower[close[0]]}`?"
    return f"Use one of: {', '.join(choices)}." if choices else ""


def _title(kind: str, item: dict[str, Any]) -> str:
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    parts = (metadata.get("namespace"), metadata.get("name") or metadata.get("generateName"))
    return _printable(f"{kind} {'/'.join(str(part) for part in parts if part)}".rstrip())


def _dotted(steps: Steps) -> str:
    return _printable("".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:])


def _shown(value: Any) -> str:
    return _printable(shorten(msgspec.json.encode(value).decode()))


def _printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]
