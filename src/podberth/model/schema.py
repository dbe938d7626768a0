"""A small schema language that both the API server and podberth can check.

crds.py renders it as OpenAPI with CEL, and validation.py walks it in Python. What OpenAPI cannot say is a `Rule`,
which holds its CEL and its Python side by side.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

INT32_MAX = 2**31 - 1


@dataclass(frozen=True)
class Rule:
    """A condition on a value whose parts are valid already. `field` is the child that gets the blame."""

    message: str
    cel: str
    holds: Callable[[Any], object]
    field: str = ""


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


@dataclass(frozen=True)
class Schema:
    description: str
    default: object = field(default=None, kw_only=True)
    rules: tuple[Rule, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class Text(Schema):
    syntax: Syntax


@dataclass(frozen=True)
class Choice(Schema):
    options: tuple[str, ...]


@dataclass(frozen=True)
class Boolean(Schema):
    pass


@dataclass(frozen=True)
class Integer(Schema):
    minimum: int = -INT32_MAX - 1
    maximum: int = INT32_MAX


@dataclass(frozen=True)
class List(Schema):
    items: Schema
    max_items: int
    min_items: int = 0
    unique: bool = False
    unique_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Map(Schema):
    keys: Syntax
    values: Schema
    max_items: int


@dataclass(frozen=True)
class Object(Schema):
    fields: Mapping[str, Schema]
    required: tuple[str, ...] = ()


def cel_filled(path: str) -> str:
    """CEL for a list or map that is present and not empty."""
    return f"(has({path}) && size({path}) > 0)"
