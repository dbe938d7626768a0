"""Messages for items that are valid JSON but not what podberth's types ask for."""

import json
import re

import msgspec

from podberth.cli.files.document import Document, InputError, Steps, dotted, kind_error, walk

_STRING_HOLDERS = {"labels", "annotations", "nodeSelector", "matchLabels", "values"}
_PATH = re.compile(r" - at (?:`key` in )?`\$([^`]*)`")
_NOUNS = {"str": "a string", "int": "a whole number", "float": "a number", "bool": "a boolean", "null": "null"}
_NOUNS |= {"array": "a list", "object": "a mapping"}
_TYPES = {str: "str", int: "int", float: "float", bool: "bool", list: "array", dict: "object", type(None): "null"}


def decode_error(document: Document, index: int, error: msgspec.ValidationError) -> InputError:
    """Explain an error from decoding an item, or any part of it."""
    item = document.value(index)
    kind = (item.get("kind") or document.item_kind) if isinstance(item, dict) else None
    if not kind or not isinstance(kind, str):
        return kind_error(document, index)
    message = _PATH.sub("", str(error))
    mismatch = re.fullmatch(r"Expected `([^`]+)`, got `(\w+)`", message)
    expected = [name for name in mismatch[1].split(" | ") if name != "null"] if mismatch else []
    # Parts are decoded on their own, so the path may lack its start or its end. It has `[...]` for any key.
    path = re.escape("".join(reversed(_PATH.findall(str(error))))).replace(r"\[\.\.\.\]", r"\..+")

    def likelihood(steps: Steps) -> tuple[bool, ...]:
        spelled = f".{dotted(steps)}"
        named = bool(re.search(r"[a-z]", path) and re.search(f"{path}$", spelled))
        holds_strings = bool(_STRING_HOLDERS & set(steps[-2:-1] if "str" in expected else steps[-1:]))
        held = bool(mismatch) and holds_strings and ("str" in expected or mismatch[2] != "object")  # type: ignore[index]
        return bool(re.fullmatch(path, spelled)), named, held and bool(re.search(path, spelled)), held

    suspects = [node for node in walk(item) if not mismatch or _TYPES[type(node[1])] == mismatch[2]]
    steps, value = max(suspects, key=lambda node: likelihood(node[0]), default=((), item))
    if len(suspects) > 1 and not any(likelihood(steps)):
        steps = ()
    place, spelling = document.place(index, steps)
    cause = _mismatch(value, spelling, expected) if mismatch and steps else f"is not valid: {message}. Correct it."
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    parts = (metadata.get("namespace"), metadata.get("name") or metadata.get("generateName"))
    subject = f"{kind} {'/'.join(str(part) for part in parts if part)}".rstrip() + (
        f": {dotted(steps)}" if steps else ""
    )
    return InputError(f"{place}: {subject if subject.isprintable() else repr(subject)[1:-1]} {cause}")


def _mismatch(value: object, spelling: str | None, expected: list[str]) -> str:
    wanted, found = " or ".join(_NOUNS.get(name, name) for name in expected), _NOUNS[_TYPES[type(value)]]
    if value is None and not spelling:
        return f"has no value, but must be {wanted}. Give it one, or remove it."
    if isinstance(value, dict | list):
        return f"must be {wanted}, not {found}. Check its indentation, dashes and brackets."
    # It is shown as it was typed, since quoting the value that `1.10` or `yes` was read as would change it.
    shown = (spelling or json.dumps(value))[:60]
    unquote = isinstance(value, str) and not spelling and {"int", "float", "bool"} & set(expected)
    fix = f'Quote it: "{shown}".' if "str" in expected else "Write one, without quotes." if unquote else "Correct it."
    return f"must be {wanted}, but {shown} is {found}. {fix}"
