"""Derives an OpenAPI schema from a Struct, so that a custom resource is defined once.

The Struct gives the names, types and defaults, and the docstring under a field describes it. The classes below go into
`Annotated` to narrow a field, or into `schema_checks` to narrow a whole Struct. Decoding ignores them, so a type that
policies share with pods still reads any pod.
"""

import ast
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache
from itertools import pairwise
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec

Schema = dict[str, Any]
"""OpenAPI, plus `syntax` for a string, `keys` for a map, `checks`, and `source`, from which the description is read."""


class Limits:
    """OpenAPI keywords, such as maxItems. A list may also name `unique=True`, or the fields that it is unique by."""

    def __init__(self, **keywords: object) -> None:
        self.keywords = keywords


@dataclass(frozen=True)
class Check:
    """What OpenAPI cannot say, in CEL for the API server and in Python for files. It sees only valid parts."""

    message: str
    cel: str
    holds: Callable[[Any], object]
    blames: str = ""
    namespaced_only: bool = False
    spares_stored: bool = False  # An earlier release accepted what it refuses, so that passes while it is unchanged.


@dataclass(frozen=True)
class Syntax:
    """The form of a string. The pattern must mean the same in RE2 and in Python, and hold no quote or backslash."""

    meaning: str
    pattern: str
    max_length: int
    max_prefix: int | None = None
    # The API server explains a failed CEL rule in words, but long lists of them exceed its cost budget.
    use_cel: bool = True

    def accepts(self, text: str) -> bool:
        return (
            len(text) <= self.max_length
            and re.fullmatch(self.pattern, text) is not None
            and (self.max_prefix is None or text.find("/") <= self.max_prefix)
        )

    def cel(self, variable: str) -> str:
        matches = f"{variable}.matches('^({self.pattern})$')"
        if self.max_prefix is None:
            return matches
        # On Kubernetes 1.30, indexOf fails on an empty string.
        return f"{matches} && ({variable} == '' || {variable}.indexOf('/') <= {self.max_prefix})"


def one_of(*options: str) -> Limits:
    # The API server's cost estimate for CEL needs a length even where there is an enum.
    return Limits(enum=[str(option) for option in options], maxLength=63)


def int32(minimum: int = -(2**31), maximum: int = 2**31 - 1) -> Limits:
    return Limits(format="int32", minimum=minimum, maximum=maximum)


UNSTORED = Limits(unstored=True)
"""For a default that a later release may change. The API server writes a CRD's defaults into every policy, where they
can no longer be told from the user's choice. So the CRD only describes this one."""

_SCALARS: dict[object, Schema] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    int | str: {"type": "int-or-string"},
    datetime: {"type": "string", "format": "date-time"},
}


def schema_of(hint: Any, namespaced: bool = False) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _narrowed(schema_of(arguments[0], namespaced), arguments[1:], namespaced)
    if origin in (Union, UnionType) and type(None) in arguments:  # None stands for an absent field.
        return schema_of(arguments[0], namespaced)
    if origin is tuple:
        return {"type": "array", "items": schema_of(arguments[0], namespaced)}
    if origin is dict:
        keys, values = map(schema_of, arguments)
        return {"type": "object", "keys": keys["syntax"], "additionalProperties": values}
    if hint in _SCALARS:
        return dict(_SCALARS[hint])
    if origin is Literal or issubclass(hint, StrEnum):
        return _SCALARS[str] | one_of(*(arguments or hint)).keywords
    return _narrowed(_struct_schema(hint, namespaced), getattr(hint, "schema_checks", ()), namespaced)


def _struct_schema(struct: type[msgspec.Struct], namespaced: bool) -> Schema:
    hints, fields = get_type_hints(struct, include_extras=True), msgspec.structs.fields(struct)
    properties = {}
    for field in fields:
        child = properties[field.encode_name] = schema_of(hints[field.name], namespaced)
        child["source"] = struct, field.name
        # An empty default means the same as an absent field, so the API server need not fill it in.
        if isinstance(field.default, str | int | tuple) and field.default not in ("", ()):
            child["default"] = msgspec.json.decode(msgspec.json.encode(field.default))
    required = [field.encode_name for field in fields if field.required]
    return {"type": "object", "source": (struct, ""), "required": required, "properties": properties}


def _narrowed(schema: Schema, marks: tuple[Any, ...], namespaced: bool) -> Schema:
    """A Struct among the marks lends its schema, for a type that is stricter in one place than in another."""
    for mark in marks:
        match mark:
            case Limits():
                schema |= mark.keywords
            case Syntax():
                schema |= {"syntax": mark, "maxLength": mark.max_length}
            case Check():
                if namespaced or not mark.namespaced_only:
                    schema["checks"] = [*schema.get("checks", ()), mark]
            case _:
                schema = schema_of(mark, namespaced)
    return schema


def description_of(struct: type, field: str = "") -> str:
    """The docstring under the field, or else that of the Struct itself."""
    found = (_docstrings(each).get(field) for each in struct.__mro__ if each.__module__.startswith("podberth."))
    return " ".join(next(filter(None, found), "").split())


@cache
def _docstrings(struct: type) -> dict[str, str | None]:
    definition = ast.parse(inspect.getsource(struct)).body[0]
    assert isinstance(definition, ast.ClassDef)
    docstrings = {"": ast.get_docstring(definition)}
    for statement, following in pairwise(definition.body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                docstrings[name] = text
    return docstrings
