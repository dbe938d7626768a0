"""Which new pods the policies could match, in the terms that the API server checks before it calls a webhook.

Selectors cost the API server next to nothing. A match condition costs it about a millisecond, however short, for every
pod that passes them. So selectors say all that they can, and a condition says the rest.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from podberth.decisions.limits import json_size
from podberth.decisions.matching import named_daemon_sets
from podberth.model import names
from podberth.model.policy import Match, Policy
from podberth.model.rules import LabelSelector, Requirement, label_requirements
from podberth.operator.webhook.cel import any_of, literal

DAEMON_LABEL = "pod-template-generation"  # The DaemonSet controller gives it to every pod.

_MAX_LEAD_KEYS = 3  # A pod is sent once for each selection that it falls in.
_MAX_SELECTOR_BYTES = 16 * 1024  # The whole configuration must fit in etcd.
_ABSENT = '"~"'  # No label has this value.
PLACEABLE = (Requirement(names.APP_LABEL, "NotIn", (names.APP_NAME,)), Requirement(DAEMON_LABEL, "DoesNotExist"))


class Selection(NamedTuple):
    namespaces: LabelSelector
    objects: LabelSelector
    condition: str
    """CEL, or empty where the selectors say it all."""


def pod_selections(placing: Iterable[Policy]) -> list[Selection]:
    # A condition cannot see a namespace's labels, so each distinct namespace selector needs selections of its own.
    by_namespaces: dict[LabelSelector, list[Policy]] = {}
    for policy in placing:
        match = policy.spec.match
        if not match.owners or len(named_daemon_sets(policy)) < len(match.owners):
            by_namespaces.setdefault(match.namespace_selector or LabelSelector(), []).append(policy)
    # A webhook is named after its selectors, so two groups that come to the same ones must share it.
    conditions: dict[tuple[LabelSelector, LabelSelector], list[str]] = {}
    for selector, policies in by_namespaces.items():
        for group in _by_lead_key(policies):
            namespaces, objects, condition = _selection(selector, group)
            conditions.setdefault((namespaces, objects), []).append(condition)
    return [Selection(*selectors, any_of(alike)) for selectors, alike in conditions.items()]


def _by_lead_key(policies: list[Policy]) -> Iterable[list[Policy]]:
    """Policies that pick by the same label can share a selector. Those of the rarer labels stay together."""
    keys = [lead.key if (lead := _lead(policy)) else "" for policy in policies]
    commonest = dict(Counter(filter(None, keys)).most_common(_MAX_LEAD_KEYS))
    groups: dict[str, list[Policy]] = {}
    for key, policy in zip(keys, policies, strict=True):
        groups.setdefault(key if key in commonest else "", []).append(policy)
    return groups.values()


def _selection(selector: LabelSelector, policies: list[Policy]) -> Selection:
    homes = tuple(sorted({policy.namespace for policy in policies}))
    if "" not in homes:
        reach = [Requirement(names.NAMESPACE_NAME, "In", homes)]
    else:
        unreached = tuple(name for name in names.SYSTEM_NAMESPACES if name not in homes)
        reach = [Requirement(names.NAMESPACE_NAME, "NotIn", unreached)] if unreached else []
    selected = _common_requirements(policies)
    return Selection(
        LabelSelector(selector.match_labels, (*selector.match_expressions, *reach)),
        LabelSelector(match_expressions=tuple(dict.fromkeys((*PLACEABLE, *selected)))),
        _condition(policies, homes, selected),
    )


def _requirements(selector: LabelSelector | None) -> list[Requirement]:
    selector = selector or LabelSelector()
    return [*label_requirements(selector.match_labels), *selector.match_expressions]


def _lead(policy: Policy) -> Requirement | None:
    return next((r for r in _requirements(policy.spec.match.pod_selector) if r.operator == "In"), None)


def _union(leads: list[Requirement]) -> Requirement:
    return Requirement(leads[0].key, "In", tuple(sorted({value for lead in leads for value in lead.values})))


def _common_requirements(policies: list[Policy]) -> list[Requirement]:
    """What is true of every pod that any of the policies matches, as far as a selector has room for it."""
    first, *others = (_requirements(policy.spec.match.pod_selector) for policy in policies)
    common = [requirement for requirement in first if all(requirement in other for other in others)]
    leads = [lead for policy in policies if (lead := _lead(policy))]
    if len(leads) == len(policies) and len({lead.key for lead in leads}) == 1:
        common.append(_union(leads))
    common.sort(key=json_size)
    totals = accumulate(map(json_size, common))
    return [requirement for requirement, total in zip(common, totals, strict=True) if total <= _MAX_SELECTOR_BYTES]


def _condition(policies: list[Policy], homes: tuple[str, ...], selected: list[Requirement]) -> str:
    """Policies that differ only in their lead label's value, or only in their namespace, share a clause."""
    leads: dict[tuple[str, str, tuple[str, ...]], list[Requirement]] = {}
    for policy in policies:
        match, lead = policy.spec.match, _lead(policy)
        rest = [_test(r) for r in _requirements(match.pod_selector) if r != lead and r not in selected]
        rest += ["has(object.metadata.ownerReferences)"] if match.owners else []
        rest += [f"!({_all(map(_test, _requirements(e.pod_selector)))})" for e in policy.spec.exclude if _by_labels(e)]
        leads.setdefault((policy.namespace, lead.key if lead else "", tuple(rest)), []).extend([lead] if lead else [])
    namespaces: dict[tuple[str, ...], list[str]] = {}
    for (namespace, key, tests), alike in leads.items():
        if key and _union(alike) not in selected:
            tests = (_test(_union(alike)), *tests)
        namespaces.setdefault(tests, []).append(namespace)
    clauses = [_all((*_scope(where, homes), *tests)) for tests, where in namespaces.items()]
    return "" if "true" in clauses else " || ".join(f"({clause})" for clause in clauses)


def _scope(where: list[str], homes: tuple[str, ...]) -> list[str]:
    """What the namespace selector, which serves all of `homes`, leaves to a clause for just `where`."""
    if "" not in where:
        return [f"request.namespace in {literal(where)}"] if set(where) != set(homes) else []
    unreached = [name for name in names.SYSTEM_NAMESPACES if name in homes and name not in where]
    return [f"!(request.namespace in {literal(unreached)})"] if unreached else []


def _by_labels(match: Match) -> bool:
    return match.pod_selector is not None and match.namespace_selector is None and not match.owners


def _all(tests: Iterable[str]) -> str:
    return " && ".join(tests) or "true"


def _test(requirement: Requirement) -> str:
    value = f"object.metadata.?labels[?{literal(requirement.key)}].orValue({_ABSENT})"
    if requirement.operator in ("Exists", "DoesNotExist"):
        return f"{value} {'!=' if requirement.operator == 'Exists' else '=='} {_ABSENT}"
    listed = f"{value} in {literal(requirement.values)}"
    return listed if requirement.operator == "In" else f"!({listed})"
