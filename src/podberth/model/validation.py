"""The API server's verdict on a policy, without a cluster: for policies read from files."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any

from podberth.model import checks
from podberth.model.crds import GROUP, VERSION
from podberth.model.policy import PolicySpec
from podberth.model.rules import Value
from podberth.model.schema import Schema, one_of, schema_of

_TOP_LEVEL = ("apiVersion", "kind", "metadata", "spec", "status")
_KINDS = ("PlacementPolicy", "ClusterPlacementPolicy")
_schema = cache(schema_of)


class _Names(Value, frozen=True):
    name: Annotated[str, checks.OBJECT_NAME]
    namespace: Annotated[str, checks.NAMESPACE] = ""


class _Header(Value, frozen=True):
    api_version: Annotated[str, one_of(f"{GROUP}/{VERSION}")]
    kind: Annotated[str, one_of(*_KINDS)]
    metadata: _Names


def policy_problems(policy: dict[str, Any], *, stored: bool = False) -> list[str]:
    """Everything wrong with a policy, each starting with the field's path. As in a cluster, a null field is absent."""
    checker = _Checker(stored)
    metadata = policy.get("metadata")
    if isinstance(metadata, dict):
        metadata = {"name": metadata.get("name"), "namespace": metadata.get("namespace") or None}
    kind = policy.get("kind")
    checker.check(_schema(_Header), {"apiVersion": policy.get("apiVersion"), "kind": kind, "metadata": metadata})
    for name in policy:
        if name not in _TOP_LEVEL:
            checker.report(str(name), "unknown field" + _suggestion(name, _TOP_LEVEL))
    if policy.get("spec") is None:
        checker.report("spec", "required")
    elif kind in _KINDS:
        checker.check(_schema(PolicySpec, namespaced=kind == "PlacementPolicy"), policy["spec"], "spec")
    return checker.problems


class _Checker:
    """Owns the problems found so far in one policy."""

    def __init__(self, stored: bool) -> None:
        self._stored = stored
        self.problems: list[str] = []

    def report(self, path: str, message: str) -> None:
        self.problems.append(f"{path}: {message}")

    def check(self, schema: Schema, value: Any, path: str = "") -> Any:
        """Report what is wrong with the value, and return it without its null fields."""
        known = len(self.problems)
        if problem := _own_problem(schema, value):
            self.report(path, problem)
        elif "properties" in schema:
            value = self._check_fields(schema, value, path)
        elif "keys" in schema:
            value = self._check_entries(schema, value, path)
        elif "items" in schema:
            value = self._check_items(schema, value, path)
        if len(self.problems) == known:
            for check in schema.get("checks", ()):
                if not ((self._stored and check.spares_stored) or check.holds(value)):
                    self.report(_child(path, check.blames), check.message)
        return value

    def _check_fields(self, schema: Schema, value: dict[Any, Any], path: str) -> dict[str, Any]:
        present, fields = {}, schema["properties"]
        for name, child in value.items():
            if name not in fields:
                self.report(_child(path, str(name)), "unknown field" + _suggestion(name, fields))
            elif child is not None:
                present[name] = self.check(fields[name], child, _child(path, name))
        for name in schema["required"]:
            if name not in present:
                self.report(_child(path, name), "required")
        return present

    def _check_entries(self, schema: Schema, value: dict[Any, Any], path: str) -> dict[str, Any]:
        present = {str(key): child for key, child in value.items() if child is not None}
        if len(present) > schema["maxProperties"]:
            self.report(path, f"has {len(present)} entries, and may have at most {schema['maxProperties']}")
        for key, child in present.items():
            if not schema["keys"].accepts(key):
                self.report(path, f"the key {_shown(key)} must be {schema['keys'].meaning}")
            self.check(schema["additionalProperties"], child, _child(path, key))
        return present

    def _check_items(self, schema: Schema, value: list[Any], path: str) -> list[Any]:
        known = len(self.problems)
        items = [self.check(schema["items"], item, f"{path}[{index}]") for index, item in enumerate(value)]
        if (unique := schema.get("unique")) and len(self.problems) == known:
            keys = () if unique is True else unique
            first_at: dict[object, int] = {}
            for index, item in enumerate(items):
                identity = tuple(item[name] for name in keys) or item
                if (first := first_at.setdefault(identity, index)) != index:
                    what = f"the {' and '.join(keys)} of " if keys else ""
                    self.report(f"{path}[{index}]", f"repeats {what}entry {first}")
        return items


def _own_problem(schema: Schema, value: Any) -> str | None:
    """What is wrong with the value itself, leaving aside what it contains."""
    match schema["type"]:
        case "string":
            return _string_problem(schema, value)
        case "int-or-string" if isinstance(value, bool) or not isinstance(value, int | str):
            return f"must be a whole number or a string, not {_shown(value)}"
        case "boolean" if not isinstance(value, bool):
            return f"must be true or false, not {_shown(value)}"
        case "integer" if isinstance(value, bool) or not isinstance(value, int | float) or value % 1 != 0:
            return f"must be a whole number, not {_shown(value)}"
        case "integer" if not schema["minimum"] <= value <= schema["maximum"]:
            return f"must be from {schema['minimum']} to {schema['maximum']}, not {value}"
        case "object" if not isinstance(value, dict):
            return f"must be a mapping, not {_shown(value)}"
        case "array" if not isinstance(value, list):
            return f"must be a list, not {_shown(value)}"
        case "array" if len(value) < schema.get("minItems", 0):
            return f"has {len(value)} entries, and needs at least {schema['minItems']}"
        case "array" if len(value) > schema["maxItems"]:
            return f"has {len(value)} entries, and may have at most {schema['maxItems']}"
    return None


def _string_problem(schema: Schema, value: object) -> str | None:
    syntax, options = schema.get("syntax"), schema.get("enum")
    if not isinstance(value, str):
        advice = "; put it in quotes" if syntax and isinstance(value, int | float) else ""
        return f"must be a string, not {_shown(value)}{advice}"
    if syntax and not syntax.accepts(value):
        return f"must be {syntax.meaning}; got {_shown(value)}"
    if options and value not in options:
        listed = ", ".join(option or '""' for option in options)
        return f"must be one of {listed}, not {_shown(value)}{_suggestion(value, options)}"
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
