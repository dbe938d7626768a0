"""Right and wrong policies, for the offline check and for the API server alike."""

import random

import yaml

from podberth.model.policy import PolicySpec
from podberth.model.schema import schema_of

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
LONGEST_KEY = "p" * 253 + "/" + "n" * 63


def policy(spec, kind="PlacementPolicy", name="p"):
    return {"apiVersion": "podberth.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def _at(path, kind="PlacementPolicy"):
    """Makes cases of a YAML value at this path of an otherwise minimal policy: (policy, path of the wrong field)."""

    def case(text, wrong=""):
        value = yaml.safe_load(text)
        for step in reversed(path.replace("[0]", ".0").split(".")):
            value = [value] if step == "0" else {step: value}
        return policy({"match": {}, "enforce": {}} | value, kind), f"spec.{path}{wrong}"

    return case


match, cluster_match = _at("match"), _at("match", "ClusterPlacementPolicy")
exclude, cluster_exclude = _at("exclude[0]"), _at("exclude[0]", "ClusterPlacementPolicy")
place, cluster_place = _at("place"), _at("place", "ClusterPlacementPolicy")
enforce, after = _at("enforce"), _at("enforce.after")
window = _at("enforce.windows[0]")
owner = _at("match.owners[0]")
expression = _at("match.podSelector.matchExpressions[0]")
toleration = _at("place.tolerations[0]")
node_affinity = _at("place.affinity.nodeAffinity")
node_term = _at(f"place.affinity.nodeAffinity.{REQUIRED}.nodeSelectorTerms[0]")
node_expression = _at(f"place.affinity.nodeAffinity.{REQUIRED}.nodeSelectorTerms[0].matchExpressions[0]")
node_field = _at(f"place.affinity.nodeAffinity.{REQUIRED}.nodeSelectorTerms[0].matchFields[0]")
node_preference = _at(f"place.affinity.nodeAffinity.{PREFERRED}[0]")
pod_term = _at(f"place.affinity.podAntiAffinity.{REQUIRED}[0]")
pod_preference = _at(f"place.affinity.podAffinity.{PREFERRED}[0]")
spreads, spread = _at("place.topologySpreadConstraints"), _at("place.topologySpreadConstraints[0]")
HARD = "maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule"
SOFT = "maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway"

RIGHT = [
    body
    for body, _ in [
        match("{}"),
        place("{pools: [{name: a, replicas: 2}, {name: b, replicas: 100%}, {name: c}]}"),
        place("{pools: [{name: a, replicas: 30%}, {name: b, replicas: 70%}]}"),
        enforce("{rules: [Duplicates, Load], load: {cpu: 70, by: Usage, window: 10m}}"),
        match("{podSelector: null}"),
        cluster_match("{namespaceSelector: {matchLabels: {team: shop}}}"),
        cluster_exclude("{namespaceSelector: {matchExpressions: [{key: a, operator: Exists}]}}"),
        exclude("{owners: [{apiGroup: k8up.io, kind: Restore}]}"),
        owner("{apiGroup: '', kind: ReplicationController}"),
        owner("{apiGroup: acid.zalan.do, kind: postgresql, name: db}"),
        expression("{key: a, operator: Exists, values: []}"),
        place("{}"),
        place(f"{{nodeSelector: {{{LONGEST_KEY}: '', a: null}}}}"),
        place("{follow: {podSelector: {}, matchLabelKeys: [a]}, inheritFrom: {podSelector: {}}, wait: 1h}"),
        place("{priorityClassName: systematic}"),
        cluster_place("{priorityClassName: system-node-critical}"),
        toleration("{operator: Exists}"),
        toleration("{key: '', operator: Exists, value: '', effect: ''}"),
        toleration("{key: a, effect: NoExecute, tolerationSeconds: 0}"),
        node_expression("{key: a, operator: Gt, values: ['007']}"),
        node_field("{key: metadata.name, operator: NotIn, values: [n1.example.com]}"),
        pod_term("{topologyKey: a, labelSelector: {matchLabels: {t: x}}, matchLabelKeys: [h], mismatchLabelKeys: [t]}"),
        spreads(f"[{{{HARD}, minDomains: 3}}, {{{SOFT}}}]"),
        enforce("{rules: [NodeSelector, NodeAffinity, PodAffinity, PodAntiAffinity, Policy, Taints]}"),
        enforce("{rules: [Drain, TopologySpread, Preferences], method: Surge, timeout: 1h, scaleUp: true}"),
        enforce("{protect: [], windows: []}"),
        enforce("{protect: [DoNotDisrupt, LocalData, LastReplica, Claims, Critical]}"),
        enforce("{ignoreTaints: [dedicated, example.com/a, example.com/*]}"),
        enforce("{rules: [Cordon, NodeSelector], method: Evict, timeout: 0s}"),
        enforce("{rules: [Drain, Taints], timeout: 0s}"),
        enforce("{rules: [TopologySpread], method: Evict}"),
        enforce("{rules: [Drain, Preferences], method: Evict}"),
        enforce("{method: Surge, evict: Always, timeout: 0s}"),
        enforce("{method: Surge, timeout: 0h0.5m}"),
        window("{days: [Sat, Sun], start: '22:00', end: '06:00', timeZone: Europe/Zurich}"),
        window("{start: '00:00', end: '00:00', timeZone: Etc/GMT+1}"),
        *(after(text) for text in ("'0'", "0s", "250ms", "1m30s", "1.5h")),
    ]
]

WRONG = [
    (policy(None), "spec"),
    (policy({"match": {}}), "spec"),
    (policy({"match": {}, "place": None}), "spec"),
    (policy({"place": {}}), "spec.match"),
    (policy({"match": {}, "place": {}}, name="Backups"), "metadata.name"),
    place("{pools: [{name: a, replicas: 60%}, {name: b, replicas: 41%}]}", ".pools"),
    place("{pools: [{name: a, replicas: 1}, {name: a}]}", ".pools[1]"),
    place("{pools: [{name: a}, {name: b, replicas: 1}]}", ".pools"),
    place("{pools: [{name: a, replicas: 101%}, {name: b}]}", ".pools[0].replicas"),
    place("{pools: [{name: a, replicas: -1}, {name: b}]}", ".pools[0].replicas"),
    place("{pools: [{name: a, replicas: two}, {name: b}]}", ".pools[0].replicas"),
    place("{pools: [{name: a, replicas: 1.5}, {name: b}]}", ".pools[0].replicas"),
    place("{pools: [{name: a}]}", ".pools"),
    enforce("{rules: [Load], load: {cpu: 10}}", ".load.cpu"),
    _at("mode")("dryrun"),
    _at("priority")("high"),
    _at("priority")("2147483648"),
    match("{namespaceSelector: {}}", ".namespaceSelector"),
    match("{podSelector: {app: web}}", ".podSelector.app"),
    match("{podSelector: {matchLabels: {k8upjob: true}}}", ".podSelector.matchLabels.k8upjob"),
    match("{owners: []}", ".owners"),
    exclude("{}"),
    exclude("{podSelector: {matchLabels: {}}}"),
    exclude("{namespaceSelector: {matchLabels: {a: b}}}", ".namespaceSelector"),
    cluster_exclude("{namespaceSelector: {}}"),
    owner("{kind: CronJob}", ".apiGroup"),
    owner("{apiGroup: batch/v1, kind: CronJob}", ".apiGroup"),
    owner("{apiGroup: batch, kind: ''}", ".kind"),
    owner("{apiGroup: batch, kind: Job, name: 'nightly-*'}", ".name"),
    expression("{key: a, operator: In}", ".values"),
    expression("{key: a, operator: DoesNotExist, values: [x]}", ".values"),
    expression("{key: a, operator: Gt, values: ['1']}", ".operator"),
    expression("{key: 'a b', operator: Exists}", ".key"),
    expression('{key: "a\\n", operator: Exists}', ".key"),
    expression(f"{{key: {'p' * 254}/n, operator: Exists}}", ".key"),
    expression("{key: a, operator: In, values: [x, 'y z']}", ".values[1]"),
    expression("{key: a, operator: In, values: [null]}", ".values[0]"),
    place("{nodeSelecter: {a: b}}", ".nodeSelecter"),
    place("{nodeSelector: [a]}", ".nodeSelector"),
    place("{nodeSelector: {a/b/c: d}}", ".nodeSelector"),
    place(f"{{nodeSelector: {{{'k' * 64}: d}}}}", ".nodeSelector"),
    place(f"{{nodeSelector: {{a: {'v' * 64}}}}}", ".nodeSelector.a"),
    place("{nodeSelector: {cores: 8}}", ".nodeSelector.cores"),
    place("{priorityClassName: system-node-critical}", ".priorityClassName"),
    place("{priorityClassName: Low}", ".priorityClassName"),
    place("{followVolumes: 'yes'}", ".followVolumes"),
    place("{follow: {matchLabelKeys: [a]}}", ".follow.podSelector"),
    place("{follow: {podSelector: {}, topologyKey: ''}}", ".follow.topologyKey"),
    place("{inheritFrom: {podSelector: {}, topologyKey: a}}", ".inheritFrom.topologyKey"),
    place("{onConflict: Fail}", ".onConflict"),
    place("{wait: soon}", ".wait"),
    toleration("{}", ".operator"),
    toleration("{key: a, operator: Gt, value: '1'}", ".operator"),
    toleration("{key: a, operator: Exists, value: b}", ".value"),
    toleration("{key: a, value: 'b c'}", ".value"),
    toleration("{key: a, effect: NoSchedules}", ".effect"),
    toleration("{key: a, effect: NoSchedule, tolerationSeconds: 5}", ".tolerationSeconds"),
    node_affinity(f"{{{REQUIRED}: {{}}}}", f".{REQUIRED}.nodeSelectorTerms"),
    node_affinity(f"{{{REQUIRED}: {{nodeSelectorTerms: []}}}}", f".{REQUIRED}.nodeSelectorTerms"),
    node_term("{}"),
    node_term("{matchExpressions: []}"),
    *(
        node_expression(f"{{key: a, operator: Lt, values: {values}}}", ".values")
        for values in ("[]", "['1', '2']", "[many]", "['1.5']", "['9999999999999999999']")
    ),
    node_expression("{key: a, operator: Gt, values: ['-1']}", ".values[0]"),
    node_field("{key: spec.unschedulable, operator: In, values: [a]}", ".key"),
    node_field("{key: metadata.name, operator: In, values: [a, b]}", ".values"),
    node_field("{key: metadata.name, operator: In, values: [A_]}", ".values[0]"),
    node_preference("{weight: 1, preference: {}}", ".preference"),
    *(
        pod_preference(f"{{weight: {weight}, podAffinityTerm: {{topologyKey: a}}}}", ".weight")
        for weight in ("0", "101", "1.5", "true", "null")
    ),
    pod_term("{labelSelector: {}}", ".topologyKey"),
    pod_term("{topologyKey: a, namespaces: [a.b]}", ".namespaces[0]"),
    pod_term("{topologyKey: a, matchLabelKeys: [h]}", ".matchLabelKeys"),
    pod_term("{topologyKey: a, mismatchLabelKeys: [h]}", ".mismatchLabelKeys"),
    pod_term("{topologyKey: a, labelSelector: {}, matchLabelKeys: [h, h]}", ".matchLabelKeys[1]"),
    pod_term("{topologyKey: a, labelSelector: {matchLabels: {h: x}}, matchLabelKeys: [h]}", ".matchLabelKeys"),
    pod_term("{topologyKey: a, labelSelector: {}, matchLabelKeys: [h], mismatchLabelKeys: [h]}", ".mismatchLabelKeys"),
    spread("{maxSkew: 0, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}", ".maxSkew"),
    spread("{maxSkew: 1, topologyKey: zone}", ".whenUnsatisfiable"),
    spread(f"{{{SOFT}, minDomains: 2}}", ".minDomains"),
    spread(
        f"{{{HARD}, matchLabelKeys: [h], labelSelector: {{matchExpressions: [{{key: h, operator: Exists}}]}}}}",
        ".matchLabelKeys",
    ),
    spreads(f"[{{{HARD}}}, {{{HARD}}}]", "[1]"),
    enforce("{evict: Never}", ".evict"),
    enforce("{rules: []}", ".rules"),
    enforce("{rules: [Resources]}", ".rules[0]"),
    enforce("{method: surge}", ".method"),
    enforce("{timeout: 1d}", ".timeout"),
    enforce("{rules: [Drain], method: Evict}", ".method"),
    enforce("{rules: [Cordon, Drain], method: Evict, evict: Always}", ".method"),
    enforce("{method: Surge, timeout: '0'}", ".timeout"),
    enforce("{rules: [Cordon, Preferences], timeout: 0m0.0s}", ".timeout"),
    enforce("{rules: [TopologySpread], evict: Always, timeout: 0ms}", ".timeout"),
    *(
        enforce(f"{{ignoreTaints: ['{key}']}}", ".ignoreTaints[0]")
        for key in ("", "*", "a*", "*/a", "a=b", "a:NoSchedule")
    ),
    enforce("{protect: [Databases]}", ".protect[0]"),
    window("{start: '22:00'}", ".end"),
    window("{start: '9:00', end: '17:00'}", ".start"),
    window("{start: '22:00', end: '24:00'}", ".end"),
    window("{start: '22:00', end: '06:00', days: []}", ".days"),
    window("{start: '22:00', end: '06:00', days: [Saturday]}", ".days[0]"),
    *(
        window(f"{{start: '22:00', end: '06:00', timeZone: '{zone}'}}", ".timeZone")
        for zone in ("Europe/Zürich", "Europe/Bern", "Europe", "CEST", "Local", "localtime", "+01:00", "../UTC", "")
    ),
    *(after(text) for text in ("30", "'30'", "-5s", "1d", "5us", "1m 30s", "''", ".5s", '"5s\\n"')),
]

_TEXTS = [
    *("", "a", "b", "c", "A_b", "7", "007", "-1", "a.b", "a-", "a b", "a\n", "é", "x.io/a", "X.io/a", "/a", "a/b/c"),
    *("n" * 63, "n" * 64, LONGEST_KEY, "p" * 254 + "/n", "system-x", "0", "1m30s", "1.5h", "1d", "metadata.name"),
    *("22:00", "24:00", "UTC", "Europe/Zurich"),
]
_STRAYS = [None, True, 0, -1, 101, 2**31, 1.5, "a", [], {}, {"stray": 1}]


def generated_policies(count, seed):
    """Each follows the schema's shape with values at the edges, and strays from it now and then."""
    chance = random.Random(seed)

    def value(schema):
        if chance.random() < 0.01:
            return chance.choice(_STRAYS)
        # Trying again keeps most parts valid, so that a policy often has one fault or none.
        for _ in range(20):
            made = shaped(schema)
            if chance.random() < 0.03 or _keeps_rules(schema, made):
                break
        return made

    def text(syntax):
        return chance.choice(_TEXTS if chance.random() < 0.02 else [each for each in _TEXTS if syntax.accepts(each)])

    def shaped(schema):
        match schema:
            case {"syntax": syntax}:
                return text(syntax)
            case {"enum": options}:
                return chance.choice(options)
            case {"type": "boolean"}:
                return chance.random() < 0.5
            case {"type": "int-or-string"}:
                return chance.choice([0, 2, -1, "30%", "100%", "101%", "2", "1.5%", "05%", "5%%", "0%", "%"])
            case {"type": "integer"}:
                return chance.choice([schema["minimum"], 1, schema["maximum"]])
            case {"items": items}:
                size = chance.randint(schema.get("minItems", 0), min(2, schema["maxItems"]))
                return [value(items) for _ in range(size)]
            case {"keys": keys, "additionalProperties": values}:
                return {text(keys): value(values) for _ in range(chance.randint(0, 2))}
            case {"properties": fields}:
                names = [name for name in fields if name in schema["required"] or chance.random() < 0.55]
                return {name: value(fields[name]) for name in names}

    specs = {"PlacementPolicy": schema_of(PolicySpec, True), "ClusterPlacementPolicy": schema_of(PolicySpec, False)}
    kinds = [chance.choice(list(specs)) for _ in range(count)]
    return [policy(value(specs[kind]), kind) for kind in kinds]


def _keeps_rules(schema, value):
    try:
        return all(check.holds(value) for check in schema.get("checks", ()))
    except (TypeError, AttributeError, KeyError, ValueError):  # A stray value, which should stay.
        return True
