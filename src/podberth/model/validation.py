"""The API server's verdict on a policy, without a cluster: for policies read from files."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from podberth.model.schema import Boolean, Choice, Integer, List, Map, Object, Schema, Text
from podberth.model.schema_pod import NAMESPACE, OBJECT_NAME
from podberth.model.schema_policy import GROUP, SPECS, VERSION

_TOP_LEVEL = ("apiVersion", "kind", "metadata", "spec", "status")
_HEADER = Object(
    "What names a policy.",
    {
        "apiVersion": Choice("Its group and version.", (f"{GROUP}/{VERSION}",)),
        "kind": Choice("Its kind.", tuple(SPECS)),
        "metadata": Object(
            "The part of its metadata that podberth reads.",
            {"name": Text("Its name.", OBJECT_NAME), "namespace": Text("Its namespace.", NAMESPACE)},
            required=("name",),
        ),
    },
    required=("apiVersion", "kind", "metadata"),
)


def policy_problems(policy: dict[str, Any]) -> list[str]:
    """Everything wrong with a policy, each starting with the field's path. As in a cluster, a null field is absent."""
    checker = _Checker()
    metadata = policy.get("metadata")
    if isinstance(metadata, dict):
        metadata = {"name": metadata.get("name"), "namespace": metadata.get("namespace") or None}
    checker.check(_HEADER, {"apiVersion": policy.get("apiVersion"), "kind": policy.get("kind"), "metadata": metadata})
    for name in policy:
        if name not in _TOP_LEVEL:
            checker.report(str(name), "unknown field" + _suggestion(name, _TOP_LEVEL))
    if policy.get("spec") is None:
        checker.report("spec", "required")
    elif spec := SPECS.get(str(policy.get("kind"))):
        checker.check(spec, policy["spec"], "spec")
    return checker.problems


class _Checker:
    def __init__(self) -> None:
        self.problems: list[str] = []

    def report(self, path: str, message: str) -> None:
        self.problems.append(f"{path}: {message}")

    def check(self, schema: Schema, value: Any, path: str = "") -> Any:
        """Report what is wrong with the value, and return it without its null fields."""
        known = len(self.problems)
        if problem := _own_problem(schema, value):
            self.report(path, problem)
        elif isinstance(schema, Object):
            value = self._check_fields(schema, value, path)
        elif isinstance(schema, Map):
            value = self._check_entries(schema, value, path)
        elif isinstance(schema, List):
            value = self._check_items(schema, value, path)
        if len(self.problems) == known:
            for rule in schema.rules:
                if not rule.holds(value):
                    self.report(_child(path, rule.field), rule.message)
        return value

    def _check_fields(self, schema: Object, value: dict[Any, Any], path: str) -> dict[str, Any]:
        present = {}
        for name, child in value.items():
            if name not in schema.fields:
                self.report(_child(path, str(name)), "unknown field" + _suggestion(name, schema.fields))
            elif child is not None:
                present[name] = self.check(schema.fields[name], child, _child(path, name))
        for name in schema.required:
            if name not in present:
                self.report(_child(path, name), "required")
        return present

    def _check_entries(self, schema: Map, value: dict[Any, Any], path: str) -> dict[str, Any]:
        present = {str(key): child for key, child in value.items() if child is not None}
        if len(present) > schema.max_items:
            self.report(path, f"has {len(present)} entries, and may have at most {schema.max_items}")
        for key, child in present.items():
            if not schema.keys.accepts(key):
                self.report(path, f"the key {_shown(key)} must be {schema.keys.meaning}")
            self.check(schema.values, child, _child(path, key))
        return present

    def _check_items(self, schema: List, value: list[Any], path: str) -> list[Any]:
        known = len(self.problems)
        items = [self.check(schema.items, item, f"{path}[{index}]") for index, item in enumerate(value)]
        if (schema.unique or schema.unique_by) and len(self.problems) == known:
            first_at: dict[object, int] = {}
            for index, item in enumerate(items):
                identity = tuple(item[name] for name in schema.unique_by) or item
                if (first := first_at.setdefault(identity, index)) != index:
                    what = f"the {' and '.join(schema.unique_by)} of " if schema.unique_by else ""
                    self.report(f"{path}[{index}]", f"repeats {what}entry {first}")
        return items


def _own_problem(schema: Schema, value: object) -> str | None:
    """What is wrong with the value itself, leaving aside what it contains."""
    match schema:
        case Text() | Choice() if not isinstance(value, str):
            advice = "; put it in quotes" if isinstance(schema, Text) and isinstance(value, int | float) else ""
            return f"must be a string, not {_shown(value)}{advice}"
        case Text() if not schema.syntax.accepts(str(value)):
            return f"must be {schema.syntax.meaning}; got {_shown(value)}"
        case Choice() if value not in schema.options:
            options = ", ".join(option or '""' for option in schema.options)
            return f"must be one of {options}, not {_shown(value)}{_suggestion(value, schema.options)}"
        case Boolean() if not isinstance(value, bool):
            return f"must be true or false, not {_shown(value)}"
        case Integer():
            return _integer_problem(schema, value)
        case Object() | Map() if not isinstance(value, dict):
            return f"must be a mapping, not {_shown(value)}"
        case List():
            return _list_problem(schema, value)
    return None


def _integer_problem(schema: Integer, value: object) -> str | None:
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1 != 0:
        return f"must be a whole number, not {_shown(value)}"
    if not schema.minimum <= value <= schema.maximum:
        return f"must be from {schema.minimum} to {schema.maximum}, not {value}"
    return None


def _list_problem(schema: List, value: object) -> str | None:
    if not isinstance(value, list):
        return f"must be a list, not {_shown(value)}"
    if len(value) < schema.min_items:
        return f"has {len(value)} entries, and needs at least {schema.min_items}"
    if len(value) > schema.max_items:
        return f"has {len(value)} entries, and may have at most {schema.max_items}"
    return None


def _child(path: str, name: str) -> str:
    return f"{path}.{name}" if path and name else path or name


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    text = json.dumps(value, default=str)
    return text if len(text) <= 80 else f"{text[:77]}..."


def _suggestion(written: object, known: Iterable[str]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    closest = get_close_matches(str(written).lower(), by_lower_case, n=1, cutoff=0.7)
    return f"; did you mean {by_lower_case[closest[0]]}?" if closest else ""
