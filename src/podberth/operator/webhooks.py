"""The webhooks that the policies call for, narrowed so that the API server asks about no other pod."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import msgspec

from podberth.decisions.matching import named_daemon_sets
from podberth.kube.client import Json
from podberth.model import names
from podberth.model.policy import Match, Policy
from podberth.model.rules import LabelSelector, Requirement
from podberth.operator.settings import Settings

PROBE_PATH = "/probe/"
SUFFIX = ".podberth.dev"

_TIMEOUT_SECONDS = 3
_MAX_EXPRESSION = 50_000  # Half of what CEL parses. Past it a webhook is narrowed by its selectors alone.
_ABSENT = '"~"'  # No label has this value.
_NOT_OURS = Requirement(names.APP_LABEL, "NotIn", (names.APP_NAME,))
_DAEMON_POD = (
    "object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'DaemonSet' && o.?controller.orValue(false))"
)
_POD_CREATION = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}


def desired_webhooks(policies: Iterable[Policy], settings: Settings) -> list[Json]:
    """Complete with the API server's defaults, so that they can be compared with what it holds. No CA bundle."""
    placing = sorted((p for p in policies if p.active and p.spec.place), key=lambda policy: policy.key)
    webhooks = [] if settings.dry_run else [*_pod_webhooks(placing), _daemon_pods(), _daemon_sets(placing)]
    for webhook in webhooks:
        webhook["clientConfig"] = client_config(settings, "/mutate")
    return [*webhooks, _probe(settings, _digest(webhooks))]


def client_config(settings: Settings, path: str) -> Json:
    if settings.webhook_url:
        return {"url": settings.webhook_url.rstrip("/") + path}
    return {"service": {"namespace": settings.namespace, "name": settings.webhook_service, "port": 443, "path": path}}


def probe_path(webhooks: list[Json]) -> str:
    """It differs for every configuration, so an answer tells which one the API server has loaded."""
    config = webhooks[-1]["clientConfig"]
    address: str = config.get("url") or config["service"]["path"]
    return PROBE_PATH + address.rpartition(PROBE_PATH)[2]


def _pod_webhooks(placing: list[Policy]) -> list[Json]:
    # Match conditions cannot see a namespace's labels, so each distinct selector needs a webhook of its own.
    groups: dict[LabelSelector, list[Policy]] = {}
    for policy in placing:
        match = policy.spec.match
        if not match.owners or len(named_daemon_sets(policy)) < len(match.owners):
            groups.setdefault(match.namespace_selector or LabelSelector(), []).append(policy)
    webhooks = []
    for selector, policies in groups.items():
        homes = tuple(sorted({policy.namespace for policy in policies}))
        if "" not in homes:
            reach = [Requirement(names.NAMESPACE_NAME, "In", homes)]
        else:
            unreached = tuple(name for name in names.SYSTEM_NAMESPACES if name not in homes)
            reach = [Requirement(names.NAMESPACE_NAME, "NotIn", unreached)] if unreached else []
        narrowed = LabelSelector(selector.match_labels, (*selector.match_expressions, *reach))
        condition = _pod_condition(policies, homes)
        condition = f"({condition}) && !{_DAEMON_POD}" if len(condition) < _MAX_EXPRESSION else f"!{_DAEMON_POD}"
        objects = LabelSelector(match_expressions=(_NOT_OURS, *_common_requirements(policies)))
        # Named after its selectors, so that an earlier version of them is never mistaken for someone's addition.
        webhooks.append(_webhook(f"pods-{_digest((narrowed, objects))}", _POD_CREATION, condition, narrowed, objects))
    return webhooks


def _requirements(selector: LabelSelector | None) -> list[Requirement]:
    selector = selector or LabelSelector()
    return [Requirement(key, "In", (value,)) for key, value in selector.match_labels.items()] + list(
        selector.match_expressions
    )


def _common_requirements(policies: list[Policy]) -> list[Requirement]:
    """The labels that every policy demands. The API server checks these far more cheaply than a condition."""
    demanded = [
        {r.key for r in _requirements(policy.spec.match.pod_selector) if r.operator in ("In", "Exists")}
        for policy in policies
    ]
    return [Requirement(key, "Exists") for key in sorted(set.intersection(*demanded))]


def _pod_condition(policies: list[Policy], homes: tuple[str, ...]) -> str:
    """Policies that differ in one label's value, or in their namespace, share a clause: CEL is slow."""
    values: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for policy in policies:
        requirements = _requirements(policy.spec.match.pod_selector)
        lead = next((r for r in requirements if r.operator == "In"), None)
        rest = [_test(r) for r in requirements if r is not lead]
        rest += ["has(object.metadata.ownerReferences)"] if policy.spec.match.owners else []
        rest += [f"!({_all(map(_test, _requirements(e.pod_selector)))})" for e in policy.spec.exclude if _by_labels(e)]
        values.setdefault((policy.namespace, lead.key if lead else "", tuple(rest)), []).extend(
            lead.values if lead else ()
        )
    namespaces: dict[tuple[str, ...], list[str]] = {}
    for (namespace, key, rest_tests), allowed in values.items():
        tests = (_test(Requirement(key, "In", tuple(sorted(set(allowed))))), *rest_tests) if key else rest_tests
        namespaces.setdefault(tests, []).append(namespace)
    clauses = [_all((*_scope(where, homes), *tests)) for tests, where in namespaces.items()]
    return "true" if "true" in clauses else " || ".join(f"({clause})" for clause in clauses)


def _scope(where: list[str], homes: tuple[str, ...]) -> list[str]:
    """What the webhook's namespace selector, which serves all of `homes`, leaves to a clause for just `where`."""
    if "" not in where:
        return [f"request.namespace in {json.dumps(where)}"] if len(where) < len(homes) else []
    unreached = [name for name in names.SYSTEM_NAMESPACES if name in homes and name not in where]
    return [f"!(request.namespace in {json.dumps(unreached)})"] if unreached else []


def _by_labels(match: Match) -> bool:
    return match.pod_selector is not None and match.namespace_selector is None and not match.owners


def _all(tests: Iterable[str]) -> str:
    return " && ".join(tests) or "true"


def _test(requirement: Requirement) -> str:
    value = f"object.metadata.?labels[?{json.dumps(requirement.key)}].orValue({_ABSENT})"
    if requirement.operator in ("Exists", "DoesNotExist"):
        return f"{value} {'!=' if requirement.operator == 'Exists' else '=='} {_ABSENT}"
    listed = f"{value} in {json.dumps(requirement.values)}"
    return listed if requirement.operator == "In" else f"!({listed})"


def _has_key(spec: str) -> str:
    return f"{spec}.?nodeSelector.orValue({{}}).exists(k, k.startsWith('{names.STEER_PREFIX}'))"


def _daemon_pods() -> Json:
    # The DaemonSet controller sets this label, and checking it spares all other pods the condition.
    daemons = LabelSelector(match_expressions=(Requirement("pod-template-generation", "Exists"),))
    return _webhook("daemon-pods", _POD_CREATION, _has_key("object.spec"), objects=daemons)


def _daemon_sets(placing: list[Policy]) -> Json:
    annotated = f"object.metadata.?annotations.orValue({{}}).exists(k, k.startsWith('{names.STEER}'))"
    tests = [
        annotated,
        _has_key("object.spec.template.spec"),
        f"(oldObject != null && {_has_key('oldObject.spec.template.spec')})",
    ]
    if named := sorted({name for policy in placing for name in named_daemon_sets(policy)}):
        tests.append(f"object.metadata.?name.orValue('') in {json.dumps(named)}")
    rule = {
        "apiGroups": ["apps"],
        "apiVersions": ["v1"],
        "resources": ["daemonsets"],
        "operations": ["CREATE", "UPDATE"],
    }
    return _webhook("daemonsets", rule, " || ".join(tests))


def _probe(settings: Settings, digest: str) -> Json:
    """Under failurePolicy Ignore a blocked webhook fails in silence, so podberth calls itself with a dry run."""
    rule = {
        "apiGroups": ["podberth.dev"],
        "apiVersions": ["v1alpha1"],
        "resources": ["placementpolicies/status", "clusterplacementpolicies/status"],
        "operations": ["UPDATE"],
    }
    webhook = _webhook("probe", rule, "request.?dryRun.orValue(false)")
    return webhook | {"reinvocationPolicy": "Never", "clientConfig": client_config(settings, PROBE_PATH + digest)}


def _webhook(
    name: str, rule: Json, condition: str, namespaces: LabelSelector | None = None, objects: LabelSelector | None = None
) -> Json:
    return {
        "name": name + SUFFIX,
        "rules": [rule | {"scope": "*"}],
        "namespaceSelector": json.loads(msgspec.json.encode(namespaces or {})),
        "objectSelector": json.loads(msgspec.json.encode(objects or {})),
        "matchConditions": [{"name": "concerns-podberth", "expression": condition}],
        "failurePolicy": "Ignore",
        "matchPolicy": "Equivalent",
        "reinvocationPolicy": "IfNeeded",
        "sideEffects": "None",
        "timeoutSeconds": _TIMEOUT_SECONDS,
        "admissionReviewVersions": ["v1"],
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:10]
