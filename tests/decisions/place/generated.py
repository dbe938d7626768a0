"""Valid pods and policies from a seeded `random.Random`, over a vocabulary small enough for rules to collide."""

from tests.harness import build
from tests.operator.place.shapes import ARCH, PREFERRED, REQUIRED

NODES = {
    "n0": {"a": "1", "b": "1", build.ZONE: "east"},
    "n1": {"a": "1", "b": "2", build.ZONE: "west", build.HOSTNAME: "other-name"},
    "n2": {"a": "2", build.ZONE: "east", ARCH: "arm64"},
    "n3": {"b": "3"},
}
_VALUES = {"a": ["1", "2"], "b": ["1", "2", "3"], ARCH: ["amd64", "arm64"], build.HOSTNAME: ["n0", "n1", "n2"]}
_POD_KEYS, _POD_VALUES = ["a", "b", "example.com/c"], ["1", "2", ""]


def _several(dice, make, most=2):
    return [make(dice) for _ in range(dice.randint(1, most))]


def _some(dice, fields, chance=0.5):
    return {key: value for key, value in fields.items() if dice.random() < chance}


def _requirement(dice, key, values, operators=("In", "In", "NotIn", "Exists", "DoesNotExist")):
    operator = dice.choice(operators)
    count = {"In": dice.randint(1, 2), "NotIn": dice.randint(1, 2), "Gt": 1, "Lt": 1}.get(operator)
    return {"key": key, "operator": operator} | ({"values": dice.sample(values, count)} if count else {})


def _node_requirement(dice):
    if dice.random() < 0.15:
        return _requirement(dice, "b", _VALUES["b"], ("Gt", "Lt"))
    key = dice.choice(list(_VALUES))
    return _requirement(dice, key, _VALUES[key])


def _node_term(dice):
    field = {"key": "metadata.name", "operator": dice.choice(["In", "NotIn"]), "values": [dice.choice(list(NODES))]}
    expressions, fields = {"matchExpressions": _several(dice, _node_requirement)}, {"matchFields": [field]}
    return dice.choices([expressions, fields, expressions | fields], [8, 1, 1])[0]


def labels(dice):
    return _some(dice, {key: dice.choice(_POD_VALUES) for key in _POD_KEYS}, 0.65)


def _label_selector(dice):
    expressions = _several(dice, lambda d: _requirement(d, d.choice(_POD_KEYS), _POD_VALUES))
    exact, loose = (
        {"matchLabels": {dice.choice(_POD_KEYS): dice.choice(_POD_VALUES)}},
        {"matchExpressions": expressions},
    )
    return dice.choice([exact, exact, loose, loose, exact | loose])


def _pod_term(dice):
    extras = {"matchLabelKeys": ["app"], "mismatchLabelKeys": ["tenant"], "namespaceSelector": {}, "namespaces": ["x"]}
    selector = dice.choice([{}, {"matchLabels": {"a": "1"}}, _label_selector(dice)])
    return {"topologyKey": dice.choice([build.ZONE, build.HOSTNAME]), "labelSelector": selector} | _some(
        dice, extras, 0.3
    )


def _pod_rules(dice):
    preferred = [{"weight": dice.choice([1, 100]), "podAffinityTerm": _pod_term(dice)}]
    return _some(dice, {REQUIRED: _several(dice, _pod_term), PREFERRED: preferred})


def _toleration(dice):
    return dice.choice(
        [
            {"operator": "Exists"},
            {"key": "t", "value": "1"},
            {"key": "t", "operator": "Equal", "value": "1"},
            {"key": "t", "operator": "Exists", "effect": "NoSchedule"},
            {"key": "u", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": dice.choice([0, 60])},
            {
                "key": "node.kubernetes.io/not-ready",
                "operator": "Exists",
                "effect": "NoExecute",
                "tolerationSeconds": 5,
            },
        ]
    )


def _spread(dice):
    constraint = {
        "maxSkew": dice.randint(1, 2),
        "topologyKey": dice.choice([build.ZONE, "a"]),
        "whenUnsatisfiable": dice.choice(["DoNotSchedule", "ScheduleAnyway"]),
        "labelSelector": {"matchLabels": {"a": "1"}},
    }
    return constraint | _some(dice, {"matchLabelKeys": ["app"], "nodeTaintsPolicy": "Honor"}, 0.3)


def placement(dice, *, of_pod=False):
    """Only a pod may have empty or repeated node terms."""
    terms = _several(dice, _node_term, 3)
    if of_pod and dice.random() < 0.25:
        terms.insert(dice.randint(0, len(terms)), dice.choice([{}, terms[0]]))
    preferred = [{"weight": dice.choice([1, 100]), "preference": _node_term(dice)}]
    affinity = {
        "nodeAffinity": _some(dice, {REQUIRED: {"nodeSelectorTerms": terms}, PREFERRED: preferred}, 0.8),
        **_some(dice, {"podAffinity": _pod_rules(dice), "podAntiAffinity": _pod_rules(dice)}, 0.4),
    }
    fields = {
        "nodeSelector": _some(dice, {key: dice.choice(values) for key, values in _VALUES.items()}, 0.2),
        "affinity": _some(dice, affinity, 0.9),
        "tolerations": _several(dice, _toleration, 3),
        "topologySpreadConstraints": [_spread(dice)],
    }
    return _some(dice, fields, 0.7)


def placing_policy(dice, name):
    """For the pods that have its name as a label. It may depend on pods labelled `app: db` or `app: late`."""
    peers = [{"podSelector": {"matchLabels": {"app": dice.choice(["db", "late"])}}} for _ in range(2)]
    extras = {
        "follow": peers[0] | {"topologyKey": dice.choice([build.HOSTNAME, build.ZONE])},
        "inheritFrom": peers[1],
        "onConflict": "Keep",
        "followVolumes": False,
        "priorityClassName": dice.choice(["low", "high"]),
    }
    return build.policy(name, {name: "yes"}, place=placement(dice) | _some(dice, extras, 0.25))


def selecting_policy(dice, name, namespaces):
    owners = [{"apiGroup": "", "kind": dice.choice(["ConfigMap", "ConfigMap", "Secret"])}]
    match = _some(dice, {"podSelector": _label_selector(dice)}, 0.85) | _some(dice, {"owners": owners}, 0.25)
    exclude = [{"podSelector": _label_selector(dice)}, {"owners": owners}]
    spec = {"match": match, "place": {"nodeSelector": {name: "yes"}}, "mode": dice.choice(["Active"] * 7 + ["DryRun"])}
    if dice.random() < 0.5:
        return build.policy(name, namespace=dice.choice(namespaces), exclude=_picks(dice, exclude), **spec)
    match |= _some(dice, {"namespaceSelector": _label_selector(dice)}, 0.4)
    exclude.append({"namespaceSelector": _label_selector(dice)})
    return build.cluster_policy(name, exclude=_picks(dice, exclude), **spec)


def _picks(dice, entries):
    return [entry for entry in entries if dice.random() < 0.25]
