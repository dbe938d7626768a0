"""kubectl's small languages on the command line: TYPE/NAME, label selectors, labels and taints."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from podberth.cli.errors import CommandError
from podberth.model.rules import LabelSelector, Requirement, Taint
from podberth.model.workloads import USER_KINDS

_SPELLINGS = {
    "Pod": "pod pods po",
    **{name: f"{name.lower()} {kind.plural} {kind.short_name}" for name, kind in USER_KINDS.items()},
    "PlacementPolicy": "placementpolicy placementpolicies plp",
    "ClusterPlacementPolicy": "clusterplacementpolicy clusterplacementpolicies cplp",
    "Policy": "policy policies",
}
KIND_OF_SPELLING = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_NAME = r"[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?"
_KEY, _VALUE = rf"(?:[a-z0-9][a-z0-9.-]{{0,252}}/)?{_NAME}", rf"(?:{_NAME})?"
_LABEL = re.compile(rf"([^:]+):({_KEY})(?:=({_VALUE})|-)", re.ASCII)
_TAINT = re.compile(rf"([^:]+):({_KEY})(?:=({_VALUE}))?(?::(\w+))?(-)?", re.ASCII)
_REQUIREMENT = re.compile(
    rf"\s*(?:!\s*(?P<absent>{_KEY})|(?P<key>{_KEY})"
    rf"(?:\s*(?P<sign>==|!=|=)\s*(?P<value>{_VALUE})|\s+(?P<set>in|notin)\s*\((?P<values>[^()]*)\))?)\s*",
    re.ASCII,
)


def parse_target(words: Sequence[str]) -> tuple[str, str]:
    """A kind and a name, from TYPE/NAME, TYPE NAME or a pod's NAME. After a bare TYPE, the name is empty."""
    spelling, slash, name = "/".join(words).partition("/")
    if not slash:
        return (KIND_OF_SPELLING[spelling.lower()], "") if spelling.lower() in KIND_OF_SPELLING else ("Pod", spelling)
    if "/" in name:
        raise CommandError(f'"{" ".join(words)}" is not one TYPE/NAME; give the namespace with -n')
    kind = KIND_OF_SPELLING.get(spelling.lower().partition(".")[0])
    if kind is None:
        raise CommandError(
            f'podberth knows no type "{spelling}"{suggestion(spelling.lower(), list(KIND_OF_SPELLING))}: '
            f"the types are pod, {', '.join(USER_KINDS).lower()} and policy"
        )
    return kind, name


def suggestion(written: str, known: Sequence[str]) -> str:
    close = get_close_matches(written, sorted(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def parse_selector(text: str | None, flag: str = "-l") -> LabelSelector | None:
    if not text:
        return None
    requirements = []
    for part in re.split(r",(?![^()]*\))", text):
        if not (found := _REQUIREMENT.fullmatch(part)):
            raise CommandError(f'{flag}: "{part}" is not KEY=VALUE, KEY!=VALUE, KEY, !KEY, or KEY in (A,B)')
        if found["sign"]:
            requirements.append(
                Requirement(found["key"], "NotIn" if found["sign"] == "!=" else "In", (found["value"],))
            )
        elif found["set"]:
            values = tuple(dict.fromkeys(value.strip() for value in found["values"].split(",")))
            requirements.append(Requirement(found["key"], "In" if found["set"] == "in" else "NotIn", values))
        else:
            requirements.append(
                Requirement(found["absent"] or found["key"], "Exists" if found["key"] else "DoesNotExist")
            )
    return LabelSelector(match_expressions=tuple(requirements))


def parse_nodes(text: str, flag: str) -> str | LabelSelector:
    """A node's name or, if it cannot be one, a label selector."""
    if not text.strip():
        raise CommandError(f"{flag}: give a node's name, or a label selector such as zone=b")
    return parse_selector(text, flag) or text if set(text) & set("=!(") else text.removeprefix("node/")


def parse_label_key(text: str, flag: str) -> str:
    if not re.fullmatch(_KEY, text, re.ASCII):
        raise CommandError(f'{flag}: "{text}" is not the key of a label, such as topology.kubernetes.io/zone')
    return text


def parse_choices(texts: Sequence[str], flag: str, choices: Sequence[str]) -> set[str]:
    """Lists with commas, in any letter case."""
    by_spelling = {choice.lower(): choice for choice in choices}
    words = [word.strip() for text in texts for word in text.split(",")]
    for word in words:
        if word.lower() not in by_spelling:
            raise CommandError(f'{flag}: "{word}" is not one of {", ".join(choices)}')
    return {by_spelling[word.lower()] for word in words}


def parse_label(text: str) -> tuple[str, str, str | None]:
    if not (found := _LABEL.fullmatch(text)):
        raise CommandError(f'--label: "{text}" is not NODE:KEY=VALUE, or NODE:KEY- to remove one, with a valid label')
    return found[1], found[2], found[3]


def parse_taint(text: str) -> tuple[str, Taint, bool]:
    found = _TAINT.fullmatch(text)
    if not (found and (found[4] or found[5])):
        raise CommandError(f'--taint: "{text}" is not NODE:KEY[=VALUE]:EFFECT, or NODE:KEY[:EFFECT]- to remove one')
    if found[4] and found[4] not in _EFFECTS:
        raise CommandError(f'--taint: the effect "{found[4]}" is not one of {", ".join(_EFFECTS)}')
    return found[1], Taint(found[2], found[4] or "", found[3] or ""), not found[5]
