"""The forms of a policy's strings, and the checks that span several of its fields.

A webhook that makes a pod invalid gets it refused whatever its failurePolicy, so a policy may hold only what every
supported Kubernetes version accepts in a pod.
"""

import re
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from podberth.model.reasons import DEFAULT_RULES, FAULT_RULES, POLICY_RULES, URGENCIES
from podberth.model.schema import Check, Syntax

_DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = f"{_DNS_LABEL}([.]{_DNS_LABEL})*"
_LABEL_NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_LABEL_NAME_MEANING = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at both ends"

LABEL_KEY = Syntax(
    f"a label key: an optional DNS prefix and '/', then {_LABEL_NAME_MEANING}",
    f"({_SUBDOMAIN}/)?{_LABEL_NAME}",
    max_length=317,
    max_prefix=253,
)
LABEL_VALUE = Syntax(f"a label value: empty, or {_LABEL_NAME_MEANING}", f"({_LABEL_NAME})?", 63, use_cel=False)
TAINT_KEY = Syntax(f"empty or {LABEL_KEY.meaning}", f"({LABEL_KEY.pattern})?", max_length=317, max_prefix=253)
TAINT_KEYS = Syntax(
    "a taint's key without its value or effect, or a prefix such as example.com/*",
    f"({_SUBDOMAIN}/)?{_LABEL_NAME}|{_SUBDOMAIN}/[*]",
    max_length=317,
    max_prefix=253,
)
OBJECT_NAME = Syntax("a name of at most 253 lower-case letters, digits, '-' or '.'", _SUBDOMAIN, 253)
NAMESPACE = Syntax("a namespace name: at most 63 lower-case letters, digits or '-'", _DNS_LABEL, 63, use_cel=False)
API_GROUP = Syntax(
    "an API group without a version, such as apps or k8up.io, or empty for the core group", f"({_SUBDOMAIN})?", 253
)
KIND = Syntax("a kind such as CronJob", "[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?", 63)
OWNER_NAME = Syntax("an object's name, without wildcards, '/' or spaces", "[^/%* ]+", 253)
DURATION = Syntax(
    "a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0", "0|([0-9]+([.][0-9]+)?(ms|s|m|h))+", 32
)
TIME_OF_DAY = Syntax('a time of day from "00:00" to "23:59"', "([01][0-9]|2[0-3]):[0-5][0-9]", 5)
TIME_ZONE = Syntax("a time zone's name, such as Europe/Zurich", "[A-Z][-+A-Za-z0-9_/]*", 64, use_cel=False)
_WHOLE_NUMBER = Syntax("a whole number of at most 18 digits, without a sign", "[0-9]{1,18}", 18)


def _filled(field: str) -> str:
    """CEL for a field that is present and not empty."""
    return f"(has(self.{field}) && size(self.{field}) > 0)"


REQUIREMENT = (
    Check(
        "needs at least one value when the operator is In or NotIn",
        f"!(self.operator in ['In', 'NotIn']) || {_filled('values')}",
        lambda it: it["operator"] not in ("In", "NotIn") or it.get("values"),
        "values",
    ),
    Check(
        "must be empty when the operator is Exists or DoesNotExist",
        f"!(self.operator in ['Exists', 'DoesNotExist']) || !{_filled('values')}",
        lambda it: it["operator"] not in ("Exists", "DoesNotExist") or not it.get("values"),
        "values",
    ),
)
COMPARISON = Check(
    f"needs exactly one value when the operator is Gt or Lt: {_WHOLE_NUMBER.meaning}",
    "!(self.operator in ['Gt', 'Lt']) || "
    f"(has(self.values) && size(self.values) == 1 && {_WHOLE_NUMBER.cel('self.values[0]')})",
    lambda it: (
        it["operator"] not in ("Gt", "Lt")
        or (len(it.get("values", ())) == 1 and _WHOLE_NUMBER.accepts(it["values"][0]))
    ),
    "values",
)
NODE_TERM = Check(
    "needs matchExpressions or matchFields, since an empty term matches no node",
    f"{_filled('matchExpressions')} || {_filled('matchFields')}",
    lambda it: it.get("matchExpressions") or it.get("matchFields"),
)
TOLERATION = (
    Check(
        "must be Exists when the key is empty",
        f"{_filled('key')} || (has(self.operator) && self.operator == 'Exists')",
        lambda it: it.get("key") or it.get("operator") == "Exists",
        "operator",
    ),
    Check(
        "must be empty when the operator is Exists",
        f"!{_filled('value')} || !has(self.operator) || self.operator != 'Exists'",
        lambda it: not it.get("value") or it.get("operator") != "Exists",
        "value",
    ),
    Check(
        "needs the effect NoExecute",
        "!has(self.tolerationSeconds) || (has(self.effect) && self.effect == 'NoExecute')",
        lambda it: "tolerationSeconds" not in it or it.get("effect") == "NoExecute",
        "tolerationSeconds",
    ),
)


def _needs_selector(name: str) -> Check:
    cel = f"!{_filled(name)} || has(self.labelSelector)"
    return Check("needs a labelSelector beside it", cel, lambda it: not it.get(name) or "labelSelector" in it, name)


def _selector_keys(selector: dict[str, Any]) -> set[str]:
    return {*selector.get("matchLabels", ()), *(each["key"] for each in selector.get("matchExpressions", ()))}


_KEYS_NOT_IN_SELECTOR = Check(
    "must not repeat a key of the labelSelector",
    "!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, "
    "!(has(self.labelSelector.matchLabels) && k in self.labelSelector.matchLabels) && "
    "!(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e, e.key == k)))",
    lambda it: _selector_keys(it.get("labelSelector", {})).isdisjoint(it.get("matchLabelKeys", ())),
    "matchLabelKeys",
)
POD_TERM = (
    _needs_selector("matchLabelKeys"),
    _needs_selector("mismatchLabelKeys"),
    _KEYS_NOT_IN_SELECTOR,
    Check(
        "must not repeat a key of matchLabelKeys",
        "!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || "
        "self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))",
        lambda it: set(it.get("matchLabelKeys", ())).isdisjoint(it.get("mismatchLabelKeys", ())),
        "mismatchLabelKeys",
    ),
)
SPREAD = (
    Check(
        "needs whenUnsatisfiable: DoNotSchedule",
        "!has(self.minDomains) || self.whenUnsatisfiable == 'DoNotSchedule'",
        lambda it: "minDomains" not in it or it["whenUnsatisfiable"] == "DoNotSchedule",
        "minDomains",
    ),
    _needs_selector("matchLabelKeys"),
    _KEYS_NOT_IN_SELECTOR,
)

# A namespaced policy declares namespaceSelector too: were it pruned instead of refused, the policy would widen.
NO_NAMESPACE_SELECTOR = Check(
    "is only for a ClusterPlacementPolicy, since a PlacementPolicy reaches its own namespace alone",
    "!has(self.namespaceSelector)",
    lambda it: "namespaceSelector" not in it,
    "namespaceSelector",
    namespaced_only=True,
)
NO_SYSTEM_CLASS = Check(
    "may name a system-* class only in a ClusterPlacementPolicy",
    "!self.startsWith('system-')",
    lambda name: not name.startswith("system-"),
    namespaced_only=True,
)
_SELECTORS = [(of, part) for of in ("podSelector", "namespaceSelector") for part in ("matchLabels", "matchExpressions")]
NOT_EVERY_POD = Check(
    "needs owners or a selector that is not empty, or it would exclude every pod",
    " || ".join(["has(self.owners)", *(f"(has(self.{of}) && {_filled(f'{of}.{part}')})" for of, part in _SELECTORS)]),
    lambda it: "owners" in it or any(it.get(of, {}).get(part) for of, part in _SELECTORS),
)
NAME_OR_SELECTOR = Check(
    "needs either a name or a selector",
    "has(self.name) != has(self.selector)",
    lambda it: ("name" in it) != ("selector" in it),
)
PLACE_OR_ENFORCE = Check(
    "needs place or enforce", "has(self.place) || has(self.enforce)", lambda it: "place" in it or "enforce" in it
)

POOL_NAME = Syntax("a name of at most 63 lower-case letters, digits or '-'", _DNS_LABEL, 63)
_PERCENTAGE = "(100|[1-9]?[0-9])%"


def _is_percentage(text: str) -> str:
    """Kubernetes 1.30 takes an int-or-string for 3 MB long, and then its cost limit allows only a tiny pattern."""
    digits = f"{text}.matches('^[0-9]+%') && {text}.endsWith('%')"
    in_range = f"size({text}) == 2 || size({text}) == 3 && !{text}.startsWith('0') && !{text}.endsWith('%%')"
    return f"({text} == '100%' || {digits} && ({in_range}))"


SHARE = Check(
    'must be a number of replicas, or a percentage from "0%" to "100%"',
    f"type(self) == int ? self >= 0 && self < {2**31} : {_is_percentage('self')}",
    lambda it: 0 <= it < 2**31 if isinstance(it, int) else re.fullmatch(_PERCENTAGE, it),
)
_PERCENT = f"has(p.replicas) && type(p.replicas) == string && {_is_percentage('p.replicas')}"
POOLS = (
    Check(
        "has percentages that add up to more than 100%",
        f"self.map(p, {_PERCENT} ? int(p.replicas.substring(0, size(p.replicas) - 1)) : 0).sum() <= 100",
        lambda pools: sum(int(p["replicas"][:-1]) for p in pools if isinstance(p.get("replicas"), str)) <= 100,
    ),
    Check(
        "has a pool after the one that takes the rest; give replicas to every pool but the last",
        "size(self) == 0 || self.filter(p, !has(p.replicas)).all(p, p.name == self[size(self) - 1].name)",
        lambda pools: all("replicas" in pool for pool in pools[:-1]),
    ),
)

_SURGE_ONLY = [rule for rule in POLICY_RULES if "Evict" not in URGENCIES[rule].evicts_first_under]


def _can_evict_first(enforce: dict[str, Any]) -> bool:
    method, rules = enforce.get("method", "Auto"), enforce.get("rules", DEFAULT_RULES)
    # Under Evict the other check has the say.
    return method == "Evict" or (
        (method == "Auto" or enforce.get("evict") == "Always") and not FAULT_RULES.isdisjoint(rules)
    )


CAN_MOVE = (
    Check(
        f"must not be Evict when every rule moves pods only by a surge ({', '.join(_SURGE_ONLY)}), "
        "since nothing could move; use Auto",
        f"self.method != 'Evict' || !self.rules.all(r, r in {_SURGE_ONLY})",
        lambda it: it.get("method") != "Evict" or not set(it.get("rules", DEFAULT_RULES)).issubset(_SURGE_ONLY),
        "method",
        spares_stored=True,
    ),
    Check(
        "must be more than zero when pods can move only by a surge, since each would be undone at once; "
        "allow the time that a pod needs to become Ready",
        "self.timeout.matches('[1-9]') || self.method == 'Evict' || "
        f"((self.method == 'Auto' || self.evict == 'Always') && self.rules.exists(r, r in {sorted(FAULT_RULES)}))",
        lambda it: "timeout" not in it or re.search("[1-9]", it["timeout"]) or _can_evict_first(it),
        "timeout",
        spares_stored=True,
    ),
)


def _is_time_zone(name: str) -> bool:
    try:
        return bool(ZoneInfo(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False


KNOWN_TIME_ZONE = Check(
    "must be a time zone of the IANA database, such as Europe/Zurich or UTC",
    "self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",
    _is_time_zone,
)
