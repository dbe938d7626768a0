"""The webhooks that the policies call for, narrowed so that the API server asks about no other pod."""

import hashlib
import json
from collections.abc import Collection
from itertools import product
from typing import Any

import msgspec

from podberth.decisions.enforce.balance.direction import EMPTYING_KEYS
from podberth.decisions.matching import named_daemon_sets
from podberth.kube.client import Json
from podberth.model import names
from podberth.model.crds import GROUP, VERSION
from podberth.model.policy import Policy
from podberth.model.reasons import EVICTION_RULE, URGENCIES
from podberth.model.rules import LabelSelector, Requirement
from podberth.model.workloads import HASH_LABELS
from podberth.operator.runtime.settings import Settings
from podberth.operator.webhook.cel import any_of, literal
from podberth.operator.webhook.selections import DAEMON_LABEL, PLACEABLE, Selection, pod_selections

PROBE_PATH = "/probe/"
EVICTION_PATH = "/evict"
SUFFIX = ".podberth.dev"

_TIMEOUT_SECONDS = 3
_EVICTION_TIMEOUT_SECONDS = 5  # A drain asks about a whole node at once, and each answer may take three requests.
_RETRY_TIMEOUT_SECONDS = 1  # A firewall that drops the calls makes every new pod wait for all of them.
_VELERO_LABEL = "velero.io/restore-name"
_DAEMON_POD = (
    "object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'DaemonSet' && o.?controller.orValue(false))"
)
_MAY_STRAY = (
    "has(object.spec.topologySpreadConstraints) || "
    f"object.spec.?tolerations.orValue([]).exists(t, t.?key.orValue('') in {literal(list(EMPTYING_KEYS))})"
)
_HAS_GOALS = f"{_MAY_STRAY} || has(object.spec.affinity)"
_POD_CREATION = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}


def desired_webhooks(
    policies: Collection[Policy], settings: Settings, prefix: str, requesting: Collection[str] = ()
) -> list[Json]:
    """Complete with the API server's defaults, so that they can be compared with what it holds. No CA bundle.

    `requesting` are the namespaces with an open request for a move.
    """
    active = sorted((policy for policy in policies if policy.active), key=lambda policy: policy.key)
    placing = [policy for policy in active if policy.spec.place]
    webhooks = []
    if not settings.dry_run:
        # The first two come before a new pod has its label, so they are called for restored pods alone.
        webhooks = [*_restored_pods(), *map(_pods, pod_selections(placing)), _daemon_pods(), _daemon_sets(placing)]
        webhooks += _retries(placing, settings.webhook_retries)
        webhooks += [*_replacements(active), *_requested_replacements(requesting), _requests()]
    for webhook in webhooks:
        webhook["clientConfig"] = client_config(settings, f"{prefix}/mutate")
    # A dry run has no surge to shield, but reports the evictions that it would hold.
    reports = any(EVICTION_RULE in policy.spec.enforce.rules for policy in policies if policy.spec.enforce)
    for webhook in _evictions(policies, settings.webhook_retries) if reports or not settings.dry_run else ():
        webhooks.append(webhook | {"clientConfig": client_config(settings, prefix + EVICTION_PATH)})
    return [*webhooks, _probe(client_config(settings, prefix + PROBE_PATH + _digest(webhooks)), bool(requesting))]


def client_config(settings: Settings, path: str) -> Json:
    if settings.webhook_url:
        return {"url": settings.webhook_url.rstrip("/") + path}
    return {"service": {"namespace": settings.namespace, "name": settings.webhook_service, "port": 443, "path": path}}


def probe_path(webhooks: list[Json]) -> str:
    """It differs for every configuration, so an answer tells which one the API server has loaded."""
    config = webhooks[-1]["clientConfig"]
    address: str = config.get("url") or config["service"]["path"]
    return PROBE_PATH + address.rpartition(PROBE_PATH)[2]


def _pods(selection: Selection) -> Json:
    # Named after its selectors, so that an earlier version of them is never mistaken for someone's addition.
    name = f"pods-{_digest((selection.namespaces, selection.objects))}"
    return _webhook(name, _POD_CREATION, selection.condition, selection.namespaces, selection.objects)


def _retries(placing: list[Policy], count: int) -> list[Json]:
    """Further webhooks, which select only what still lacks podberth's change.

    The API server never repeats a failed call, and a Service sends new connections to a dead replica until the kubelet
    has reported it. Each of these dials anew, so each is another chance to reach a live one.
    """
    unplaced = Requirement(names.PLACED_LABEL, "DoesNotExist")
    missed = [
        _pods(each._replace(objects=LabelSelector(match_expressions=(*each.objects.match_expressions, unplaced))))
        for each in pod_selections(placing)
    ]
    kept_affinity = " || ".join(
        f"object.spec.?affinity.?{kind}.?requiredDuringSchedulingIgnoredDuringExecution.hasValue()"
        for kind in ("podAffinity", "podAntiAffinity")
    )
    missed.append(_only_if(_daemon_pods(), kept_affinity))
    missed.append(_only_if(_daemon_sets(placing), "!" + _has_key("object.spec.template.spec")))
    return _again(missed, count)


def _again(missed: list[Json], count: int) -> list[Json]:
    once = {"reinvocationPolicy": "Never", "timeoutSeconds": _RETRY_TIMEOUT_SECONDS}
    return [each | once | {"name": f"retry-{n}-{each['name']}"} for n in range(1, count + 1) for each in missed]


def _evictions(policies: Collection[Policy], retries: int) -> list[Json]:
    """Selectors see the Eviction, and not its pod, which an annotation alone may have brought into a surge."""
    homes = {policy.namespace for policy in policies if policy.spec.enforce}
    unreached = tuple(name for name in names.SYSTEM_NAMESPACES if name not in homes)
    reach = (Requirement(names.NAMESPACE_NAME, "NotIn", unreached),) if unreached else ()
    unanswered = LabelSelector(match_expressions=(Requirement(names.PASSED_LABEL, "DoesNotExist"),))
    rule = _POD_CREATION | {"resources": ["pods/eviction"]}
    first = _webhook(f"evictions-{_digest(reach)}", rule, "", LabelSelector(match_expressions=reach), unanswered)
    first |= {"sideEffects": "NoneOnDryRun", "reinvocationPolicy": "Never", "timeoutSeconds": _EVICTION_TIMEOUT_SECONDS}
    return [first, *_again([first], retries)]


def _replacements(active: list[Policy]) -> list[Json]:
    """The pods that a move may have to direct. A placed pod has had its direction already."""
    blocks = {policy: policy.spec.enforce for policy in active if policy.spec.enforce}
    surging = [policy for policy, block in blocks.items() if block.method != "Evict"]
    evicting = [
        p for p, block in blocks.items() if p not in surging and any(URGENCIES[r].spares_others for r in block.rules)
    ]
    unplaced = Requirement(names.PLACED_LABEL, "DoesNotExist")
    # A selector has no "or", so each kind that can surge gets webhooks of its own.
    of_each_kind = [(Requirement(label, "Exists"), unplaced) for label in HASH_LABELS]
    webhooks = []
    for name, policies, kinds, condition in (
        ("every", [policy for policy in surging if policy.directs_every_pod], of_each_kind, ""),
        ("directed", [p for p in surging if p.directs and not p.directs_every_pod], of_each_kind, _HAS_GOALS),
        ("spread", [policy for policy in surging if not policy.directs], of_each_kind, _MAY_STRAY),
        ("every-evicted", [policy for policy in evicting if policy.directs_every_pod], [(unplaced,)], ""),
        ("evicted", [policy for policy in evicting if not policy.directs_every_pod], [(unplaced,)], _HAS_GOALS),
    ):
        for each, labels in product(pod_selections(policies), kinds):
            objects = LabelSelector(match_expressions=(*each.objects.match_expressions, *labels))
            webhook = _pods(each._replace(objects=objects))
            webhook = _only_if(webhook, condition) if condition else webhook
            webhooks.append(webhook | {"name": f"{name}-{webhook['name']}"})
    return webhooks


def _requested_replacements(namespaces: Collection[str]) -> list[Json]:
    """A request needs no policy, so the pods of its namespace are sent for as long as it is open."""
    reach = LabelSelector(match_expressions=(Requirement(names.NAMESPACE_NAME, "In", tuple(sorted(namespaces))),))
    unplaced = LabelSelector(match_expressions=(*PLACEABLE, Requirement(names.PLACED_LABEL, "DoesNotExist")))
    return [_webhook("requested-pods", _POD_CREATION, "", reach, unplaced)] if namespaces else []


def _requests() -> Json:
    """It names the asker in a PodMove that a person wrote without one."""
    rule = {"apiGroups": [GROUP], "apiVersions": [VERSION], "resources": ["podmoves"], "operations": ["CREATE"]}
    return _webhook(
        "requests", rule, "has(object.spec) && !has(object.spec.requestedBy) && !has(object.spec.startedAt)"
    )


def _only_if(webhook: Json, condition: str) -> Json:
    return webhook | {
        "matchConditions": [*webhook.get("matchConditions", ()), {"name": "needs-this-call", "expression": condition}]
    }


def _restored_pods() -> list[Json]:
    """What podberth added must go even where no policy matches, and Velero restores pods before policies."""
    placed = LabelSelector(match_expressions=(Requirement(names.PLACED_LABEL, "Exists"),))
    # Version 0.1 left no label, so its pods are found by the one that Velero gives them.
    by_velero = LabelSelector(match_expressions=(Requirement(_VELERO_LABEL, "Exists"),))
    traced = f"'{names.ORIGINAL}' in object.metadata.?annotations.orValue({{}})"
    return [
        _webhook("restored-pods", _POD_CREATION, "", objects=placed),
        _webhook("velero-pods", _POD_CREATION, traced, objects=by_velero),
    ]


def _has_key(spec: str) -> str:
    return f"{spec}.?nodeSelector.orValue({{}}).exists(k, k.startsWith('{names.STEER_PREFIX}'))"


def _daemon_pods() -> Json:
    """Steered daemons' pods, and any other pod that copied a daemon's label and so passes every other webhook by."""
    daemons = LabelSelector(match_expressions=(Requirement(DAEMON_LABEL, "Exists"),))
    return _webhook("daemon-pods", _POD_CREATION, f"{_has_key('object.spec')} || !{_DAEMON_POD}", objects=daemons)


def _daemon_sets(placing: list[Policy]) -> Json:
    annotated = f"object.metadata.?annotations.orValue({{}}).exists(k, k.startsWith('{names.STEER}'))"
    tests = [
        annotated,
        _has_key("object.spec.template.spec"),
        f"(oldObject != null && {_has_key('oldObject.spec.template.spec')})",
    ]
    if named := sorted({name for policy in placing for name in named_daemon_sets(policy)}):
        tests.append(f"object.metadata.?name.orValue('') in {literal(named)}")
    rule = {
        "apiGroups": ["apps"],
        "apiVersions": ["v1"],
        "resources": ["daemonsets"],
        "operations": ["CREATE", "UPDATE"],
    }
    return _webhook("daemonsets", rule, any_of(tests))


def _probe(config: Json, has_requests: bool) -> Json:
    """Under failurePolicy Ignore a blocked webhook fails in silence, so podberth calls itself with a dry run."""
    rule = {
        "apiGroups": [GROUP],
        "apiVersions": [VERSION],
        "resources": ["placementpolicies/status", "clusterplacementpolicies/status", *["podmoves"] * has_requests],
        "operations": ["UPDATE"],
    }
    webhook = _webhook("probe", rule, "request.?dryRun.orValue(false)")
    return webhook | {"reinvocationPolicy": "Never", "clientConfig": config}


def _webhook(
    name: str, rule: Json, condition: str, namespaces: LabelSelector | None = None, objects: LabelSelector | None = None
) -> Json:
    return {
        "name": name + SUFFIX,
        "rules": [rule | {"scope": "*"}],
        "namespaceSelector": json.loads(msgspec.json.encode(namespaces or {})),
        "objectSelector": json.loads(msgspec.json.encode(objects or {})),
        **({"matchConditions": [{"name": "concerns-podberth", "expression": condition}]} if condition else {}),
        "failurePolicy": "Ignore",
        "matchPolicy": "Equivalent",
        "reinvocationPolicy": "IfNeeded",
        "sideEffects": "None",
        "timeoutSeconds": _TIMEOUT_SECONDS,
        "admissionReviewVersions": ["v1"],
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:10]
