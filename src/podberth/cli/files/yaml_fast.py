"""ryaml, for the YAML that it is certain to read as kubectl does.

It is many times faster than the exact loader, but types some scalars differently (`y`, `1e3`, `1:30`, dates) and has
no limits. So it gets only block-style text whose every line has been vetted: no anchors, tags, merges or flow
collections, and only scalars on which the two agree. A line inside a multi-line scalar is vetted as if it stood
alone, which errs on the safe side. Dumps repeat their lines, so most are vetted by a set look-up.
"""

import re
from typing import Any

import ryaml

from podberth.cli.files.yaml_scalars import resolve

DECLINED: Any = object()

_REMEMBERED_LINES = 200_000
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')"""
# The bounds on the indent keep nesting below the limit.
_LINE = re.compile(
    rf"(?P<indent> {{0,80}}+(?:- |-$){{0,8}}+)(?! )"
    rf"""(?:(?P<key>{_QUOTED}|[^"'].*?) *+:(?: ++|$))?(?P<value>.*)"""
)
_CLOSED_QUOTE = re.compile(_QUOTED)
_BLOCK_HEADER = re.compile(r"[|>][-+]?")
# A date may go on to be a timestamp on the next line.
_PLAIN = re.compile(r"(?!\d{4}-|---|\.\.\.)(?:[A-Za-z0-9/._$(+~^\\]|-[^ ])")


class FastLoader:
    def __init__(self) -> None:
        self._vetted: set[str] = set()

    def load(self, data: bytes) -> Any:
        """The value, or DECLINED. Faults are declined too: the exact loader describes them."""
        text = data.decode()
        lines = text.split("\n")
        if not self._vetted.issuperset(lines) and not self._vet(lines):
            return DECLINED
        try:
            return ryaml.loads(text)
        except Exception:  # its errors share no narrower base
            return DECLINED

    def _vet(self, lines: list[str]) -> bool:
        if len(self._vetted) > _REMEMBERED_LINES:
            self._vetted.clear()
        doubtful = set()
        for line in set(lines) - self._vetted:
            if _is_safe(line):
                self._vetted.add(line)
            else:
                doubtful.add(line)
        return not doubtful or _only_in_block_scalars(lines, doubtful)


def _is_safe(line: str) -> bool:
    parts = _LINE.fullmatch(line)
    if not parts or not line.isprintable():
        return False
    key, value = parts["key"], parts["value"].rstrip(" ")
    if key and key[0] not in "\"'" and not (_agrees(key) and isinstance(resolve(key), str)):
        return False
    return not value or value[0] in "\"'" or value in ("{}", "[]") or _agrees(value) or _opens_block(value)


def _opens_block(value: str) -> bool:
    return _BLOCK_HEADER.fullmatch(value) is not None


def _agrees(plain: str) -> bool:
    if not _PLAIN.match(plain) or " #" in plain:
        return False
    if len(plain) > len("false") and plain[0].isalpha():
        return True
    try:
        theirs = ryaml.loads(plain)
    except Exception:
        return False
    ours = resolve(plain)
    return type(ours) is type(theirs) and ours == theirs and not isinstance(ours, float)


def _only_in_block_scalars(lines: list[str], doubtful: set[str]) -> bool:
    """Whether the doubtful lines are mere text, such as the JSON or script in an annotation."""
    block_indent = None
    for number, line in enumerate(lines):
        if block_indent is not None and (line.startswith(block_indent) or not line.strip(" ")):
            if line in doubtful and not line.isprintable():
                return False
            continue
        block_indent = None
        if line in doubtful:
            return False
        if not line.endswith(("|", "|-", "|+", ">", ">-", ">+")) and "'" not in line and '"' not in line:
            continue
        parts = _LINE.fullmatch(line)
        assert parts, "vetted lines match"
        value = parts["value"]
        if value.startswith(("'", '"')) and not _CLOSED_QUOTE.match(value):
            return doubtful.isdisjoint(lines[number:])  # inside quotes, what looks like a block scalar is none
        if _opens_block(value) and (parts["key"] or "-" in parts["indent"]):
            block_indent = " " * (len(parts["indent"]) + bool(parts["key"]))
    return True
