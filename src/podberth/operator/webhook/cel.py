"""Writing match conditions. The API server refuses the whole configuration for one that it cannot compile."""

import json
from collections.abc import Sequence

# Past this a webhook has no condition, and its selectors alone narrow. The whole configuration must fit in etcd.
_MAX_BYTES = 20_000


def literal(value: str | Sequence[str]) -> str:
    """All of users' text goes through here. CEL reads JSON's escapes, except the surrogate pairs of its ASCII form."""
    return json.dumps(value, ensure_ascii=False)


def any_of(conditions: Sequence[str]) -> str:
    """The empty condition is always true."""
    either = " || ".join(conditions)
    return either if all(conditions) and len(either.encode()) <= _MAX_BYTES else ""
