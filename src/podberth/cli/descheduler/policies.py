"""From plugins to policies. The plugins of a profile that have the same limits share one."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, get_args

from podberth.cli.descheduler.limits import Limits, read_filters, refuse_unknown
from podberth.cli.descheduler.profiles import Source, enabled_plugins
from podberth.cli.descheduler.rules import NO_RULE, RULES, Enforce
from podberth.cli.descheduler.sources import find_sources
from podberth.model.crds import GROUP, VERSION
from podberth.model.policy import DEFAULT_AFTER, Protection
from podberth.model.reasons import POLICY_RULES, URGENCIES
from podberth.model.units import parse_duration
from podberth.model.validation import policy_problems

_ALWAYS_PROTECTED = {"DoNotDisrupt", "LastReplica"}


class Imported(NamedTuple):
    manifest: dict[str, Any]
    withheld: list[str]
    """Why it could move pods that the descheduler leaves alone."""


@dataclass
class _Group:
    profile: str
    limits: Limits
    enforce: Enforce

    def can_take(self, profile: str, limits: Limits, enforce: Enforce) -> bool:
        is_new = set(self.enforce["rules"]).isdisjoint(enforce["rules"])
        return is_new and (self.profile, self.limits) == (profile, limits)


def translate(path: str) -> tuple[list[Imported], list[str]]:
    """The policies, and a note for each setting that has no exact match."""
    sources, policies = find_sources(path), list[Imported]()
    by_source = [_groups(source) for source in sources]
    notes = [note for source in sources for note in source.notes]
    for groups in by_source:
        for group in groups:
            taken = {policy.manifest["metadata"]["name"] for policy in policies}
            manifest = _manifest(next(name for name in _names(group, groups) if name not in taken), group)
            problems = [f"podberth would refuse {problem}" for problem in policy_problems(manifest)]
            policies.append(Imported(manifest, group.limits.unmet + problems))
    rules = {rule for groups in by_source for group in groups for rule in group.enforce["rules"]}
    if optional := [rule for rule in POLICY_RULES if rule in rules and not URGENCIES[rule].is_fault]:
        notes.append(
            f"under {', '.join(optional)} only the pods of Deployments and Rollouts move, since their replacement can "
            "start first. method: Evict moves others too"
        )
    return policies, list(dict.fromkeys(notes))


def _groups(source: Source) -> list[_Group]:
    groups: list[_Group] = []
    for name, profile, args, limits in enabled_plugins(source):
        if name not in RULES:
            for each in args:
                each.take_rest()
            source.notes.append(f"{name} has no match: {NO_RULE.get(name, 'podberth does not know this plugin')}")
            continue
        enforce = RULES[name](args[0], limits, source.notes)
        read_filters(args[1], limits, source.notes)
        refuse_unknown(args[-1], limits)
        if not enforce["rules"]:
            source.notes += limits.unmet
        elif same := next((each for each in groups if each.can_take(profile, limits, enforce)), None):
            same.enforce |= enforce | {"rules": same.enforce["rules"] + enforce["rules"]}
        else:
            groups.append(_Group(profile, limits, enforce))
    return groups


def _names(group: _Group, groups: list[_Group]) -> Iterator[str]:
    """A rule that has limits of its own is named."""
    words, rules = f"descheduler {group.profile[:40]}", group.enforce["rules"]
    if len(rules) == 1 and any(each.profile == group.profile and each.enforce["rules"] != rules for each in groups):
        words += re.sub("(?=[A-Z])", " ", rules[0])
    yield (name := "-".join(re.findall(r"[a-z0-9]+", words.lower())))
    yield from (f"{name}-{number}" for number in count(2))


def _manifest(name: str, group: _Group) -> dict[str, Any]:
    limits = group.limits
    selectors = {"namespaceSelector": limits.namespaces, "podSelector": limits.pods}
    spec: dict[str, Any] = {"mode": "DryRun", "match": {k: {"matchExpressions": v} for k, v in selectors.items() if v}}
    if limits.excluded_owners:
        spec["exclude"] = [{"owners": limits.excluded_owners}]
    spec["enforce"] = group.enforce | {
        "rules": sorted(group.enforce["rules"], key=POLICY_RULES.index),
        "protect": [each for each in get_args(Protection) if each in limits.protect | _ALWAYS_PROTECTED],
    }
    if limits.least_age > parse_duration(DEFAULT_AFTER):
        spec["enforce"]["after"] = f"{math.ceil(limits.least_age)}s"
    version = f"{GROUP}/{VERSION}"
    return {"apiVersion": version, "kind": "ClusterPlacementPolicy", "metadata": {"name": name}, "spec": spec}
