"""The placement fields of a pod, as strict as the strictest supported Kubernetes version.

A webhook that makes a pod invalid gets it refused whatever its failurePolicy, so a policy may hold only what every
version accepts in a pod.
"""

from typing import Any

from podberth.model.schema import Choice, Integer, List, Map, Object, Rule, Syntax, Text, cel_filled

_DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_LABEL_NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_LABEL_NAME_MEANING = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at both ends"
SUBDOMAIN = f"{_DNS_LABEL}([.]{_DNS_LABEL})*"

LABEL_KEY = Syntax(
    f"a label key: an optional DNS prefix and '/', then {_LABEL_NAME_MEANING}",
    f"({SUBDOMAIN}/)?{_LABEL_NAME}",
    max_length=317,
    max_prefix=253,
)
OBJECT_NAME = Syntax("a name of at most 253 lower-case letters, digits, '-' or '.'", SUBDOMAIN, 253)
NAMESPACE = Syntax("a namespace name: at most 63 lower-case letters, digits or '-'", _DNS_LABEL, 63, use_cel=False)
_LABEL_VALUE = Syntax(f"a label value: empty, or {_LABEL_NAME_MEANING}", f"({_LABEL_NAME})?", 63, use_cel=False)
_TAINT_KEY = Syntax(f"empty or {LABEL_KEY.meaning}", f"({LABEL_KEY.pattern})?", max_length=317, max_prefix=253)

_MAX_TERMS = 16
_MAX_EXPRESSIONS = 32
_WHOLE_NUMBER = Syntax("a whole number of at most 18 digits, without a sign", "[0-9]{1,18}", 18)

_VALUES_RULES = (
    Rule(
        "needs at least one value when the operator is In or NotIn",
        f"!(self.operator in ['In', 'NotIn']) || {cel_filled('self.values')}",
        lambda it: it["operator"] not in ("In", "NotIn") or it.get("values"),
        "values",
    ),
    Rule(
        "must be empty when the operator is Exists or DoesNotExist",
        f"!(self.operator in ['Exists', 'DoesNotExist']) || !{cel_filled('self.values')}",
        lambda it: it["operator"] not in ("Exists", "DoesNotExist") or not it.get("values"),
        "values",
    ),
)
_COMPARISON_RULE = Rule(
    f"needs exactly one value when the operator is Gt or Lt: {_WHOLE_NUMBER.meaning}",
    "!(self.operator in ['Gt', 'Lt']) || "
    f"(has(self.values) && size(self.values) == 1 && {_WHOLE_NUMBER.cel('self.values[0]')})",
    lambda it: (
        it["operator"] not in ("Gt", "Lt")
        or (len(it.get("values", ())) == 1 and _WHOLE_NUMBER.accepts(it["values"][0]))
    ),
    "values",
)


def labels(description: str) -> Map:
    return Map(description, LABEL_KEY, Text("The label's value.", _LABEL_VALUE), max_items=64)


def label_keys(description: str) -> List:
    return List(description, Text("A label key.", LABEL_KEY), max_items=16, unique=True)


def _expressions(*, comparisons: bool) -> List:
    operators = ("In", "NotIn", "Exists", "DoesNotExist", *(("Gt", "Lt") if comparisons else ()))
    values = "At least one value for In and NotIn, none for Exists and DoesNotExist."
    expression = Object(
        "A requirement on one label.",
        {
            "key": Text("The label's key.", LABEL_KEY),
            "operator": Choice("How the label is tested. NotIn and DoesNotExist hold for a missing label.", operators),
            "values": List(
                values + (" One whole number, in quotes, for Gt and Lt." if comparisons else ""),
                Text("A label value.", _LABEL_VALUE),
                max_items=1000,
            ),
        },
        required=("key", "operator"),
        rules=(*_VALUES_RULES, _COMPARISON_RULE) if comparisons else _VALUES_RULES,
    )
    return List("Requirements on labels, all of which must hold.", expression, _MAX_EXPRESSIONS)


def label_selector(description: str) -> Object:
    return Object(
        description,
        {
            "matchLabels": labels("Labels that must all be present with these values."),
            "matchExpressions": _expressions(comparisons=False),
        },
    )


TOLERATION = Object(
    "Lets the pod onto nodes with a matching taint.",
    {
        "key": Text("The taint's key. Empty, with the operator Exists, means every key.", _TAINT_KEY),
        "operator": Choice("Equal, the default, compares the value; Exists takes any.", ("Equal", "Exists")),
        "value": Text("The taint's value, for the operator Equal.", _LABEL_VALUE),
        "effect": Choice(
            "The taint's effect. Empty means every effect.", ("NoSchedule", "PreferNoSchedule", "NoExecute", "")
        ),
        "tolerationSeconds": Integer("How long the pod may stay once a NoExecute taint appears. Unset means for ever."),
    },
    rules=(
        Rule(
            "must be Exists when the key is empty",
            f"{cel_filled('self.key')} || (has(self.operator) && self.operator == 'Exists')",
            lambda it: it.get("key") or it.get("operator") == "Exists",
            "operator",
        ),
        Rule(
            "must be empty when the operator is Exists",
            f"!{cel_filled('self.value')} || !has(self.operator) || self.operator != 'Exists'",
            lambda it: not it.get("value") or it.get("operator") != "Exists",
            "value",
        ),
        Rule(
            "needs the effect NoExecute",
            "!has(self.tolerationSeconds) || (has(self.effect) && self.effect == 'NoExecute')",
            lambda it: "tolerationSeconds" not in it or it.get("effect") == "NoExecute",
            "tolerationSeconds",
        ),
    ),
)

_NODE_NAME_REQUIREMENT = Object(
    "A requirement on the node's name.",
    {
        "key": Choice("The field to test; Kubernetes knows only one.", ("metadata.name",)),
        "operator": Choice("In names the node to run on, NotIn one to avoid.", ("In", "NotIn")),
        "values": List("Exactly one node name.", Text("A node's name.", OBJECT_NAME), max_items=1, min_items=1),
    },
    required=("key", "operator", "values"),
)
_NODE_TERM = Object(
    "A set of nodes: those that meet all of its requirements.",
    {
        "matchExpressions": _expressions(comparisons=True),
        "matchFields": List(
            "Requirements on the node's name, all of which must hold.", _NODE_NAME_REQUIREMENT, _MAX_EXPRESSIONS
        ),
    },
    rules=(
        Rule(
            "needs matchExpressions or matchFields, since an empty term matches no node",
            f"{cel_filled('self.matchExpressions')} || {cel_filled('self.matchFields')}",
            lambda it: it.get("matchExpressions") or it.get("matchFields"),
        ),
    ),
)
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def _preferences(name: str, term: Object) -> List:
    weight = Integer("How much the term counts in the scheduler's score, from 1 to 100.", minimum=1, maximum=100)
    return List(
        "Wishes that the scheduler weighs. They are added to the pod's own, and never cause an eviction.",
        Object("A term and its weight.", {"weight": weight, name: term}, required=("weight", name)),
        _MAX_TERMS,
    )


_NODE_AFFINITY = Object(
    "Rules about the node's own labels and name.",
    {
        _REQUIRED: Object(
            "Nodes that the pod may run on. The pod's own required node affinity must hold as well.",
            {"nodeSelectorTerms": List("Alternatives: a node must meet one.", _NODE_TERM, _MAX_TERMS, min_items=1)},
            required=("nodeSelectorTerms",),
        ),
        _PREFERRED: _preferences("preference", _NODE_TERM),
    },
)


def _needs_selector(name: str) -> Rule:
    return Rule(
        "needs a labelSelector beside it",
        f"!{cel_filled(f'self.{name}')} || has(self.labelSelector)",
        lambda it: not it.get(name) or "labelSelector" in it,
        name,
    )


def _selector_keys(selector: dict[str, Any]) -> set[str]:
    return {*selector.get("matchLabels", ()), *(each["key"] for each in selector.get("matchExpressions", ()))}


_KEYS_NOT_IN_SELECTOR = Rule(
    "must not repeat a key of the labelSelector",
    "!has(self.matchLabelKeys) || !has(self.labelSelector) || self.matchLabelKeys.all(k, "
    "!(has(self.labelSelector.matchLabels) && k in self.labelSelector.matchLabels) && "
    "!(has(self.labelSelector.matchExpressions) && self.labelSelector.matchExpressions.exists(e, e.key == k)))",
    lambda it: _selector_keys(it.get("labelSelector", {})).isdisjoint(it.get("matchLabelKeys", ())),
    "matchLabelKeys",
)
_TOPOLOGY_KEY = Text(
    "The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone.",
    LABEL_KEY,
)
_POD_TERM = Object(
    "A set of pods, and the domain within which another pod counts as beside them.",
    {
        "labelSelector": label_selector("The pods meant. Empty means all pods; left out, it means none."),
        "namespaces": List(
            "Namespaces to look in, besides those of namespaceSelector. With neither, the pod's own.",
            Text("A namespace's name.", NAMESPACE),
            max_items=256,
        ),
        "namespaceSelector": label_selector("Namespaces to look in, by their labels. Empty means all of them."),
        "topologyKey": _TOPOLOGY_KEY,
        "matchLabelKeys": label_keys("Labels whose values the other pods must share. Needs Kubernetes 1.31."),
        "mismatchLabelKeys": label_keys("Labels whose values the other pods must not share. Needs Kubernetes 1.31."),
    },
    required=("topologyKey",),
    rules=(
        _needs_selector("matchLabelKeys"),
        _needs_selector("mismatchLabelKeys"),
        _KEYS_NOT_IN_SELECTOR,
        Rule(
            "must not repeat a key of matchLabelKeys",
            "!has(self.matchLabelKeys) || !has(self.mismatchLabelKeys) || "
            "self.mismatchLabelKeys.all(k, !(k in self.matchLabelKeys))",
            lambda it: set(it.get("matchLabelKeys", ())).isdisjoint(it.get("mismatchLabelKeys", ())),
            "mismatchLabelKeys",
        ),
    ),
)


def _pod_affinity(description: str) -> Object:
    required = List("Terms that must all hold. They are added to the pod's own.", _POD_TERM, _MAX_TERMS)
    return Object(description, {_REQUIRED: required, _PREFERRED: _preferences("podAffinityTerm", _POD_TERM)})


AFFINITY = Object(
    "Affinity in Kubernetes' own shape. It narrows the pod's own affinity and never loosens it.",
    {
        "nodeAffinity": _NODE_AFFINITY,
        "podAffinity": _pod_affinity("Run in a domain where certain other pods run."),
        "podAntiAffinity": _pod_affinity("Stay out of the domains where certain other pods run."),
    },
)

_SPREAD_CONSTRAINT = Object(
    "Keeps a group of pods even across the domains of one topology key.",
    {
        "maxSkew": Integer("How many more of the pods a domain may hold than the emptiest one.", minimum=1),
        "topologyKey": _TOPOLOGY_KEY,
        "whenUnsatisfiable": Choice(
            "DoNotSchedule makes the constraint a requirement, ScheduleAnyway a wish.",
            ("DoNotSchedule", "ScheduleAnyway"),
        ),
        "labelSelector": label_selector("The pods to count, in the pod's namespace. Without one, none is counted."),
        "matchLabelKeys": label_keys("Count only the pods that share this pod's values of these labels."),
        "minDomains": Integer("With fewer domains than this, the emptiest is taken to hold no pod.", minimum=1),
        "nodeAffinityPolicy": Choice(
            "Honor, the default, counts only nodes that meet the pod's nodeSelector and node affinity.",
            ("Honor", "Ignore"),
        ),
        "nodeTaintsPolicy": Choice(
            "Honor counts only nodes whose taints the pod tolerates. The default is Ignore.", ("Honor", "Ignore")
        ),
    },
    required=("maxSkew", "topologyKey", "whenUnsatisfiable"),
    rules=(
        Rule(
            "needs whenUnsatisfiable: DoNotSchedule",
            "!has(self.minDomains) || self.whenUnsatisfiable == 'DoNotSchedule'",
            lambda it: "minDomains" not in it or it["whenUnsatisfiable"] == "DoNotSchedule",
            "minDomains",
        ),
        _needs_selector("matchLabelKeys"),
        _KEYS_NOT_IN_SELECTOR,
    ),
)
SPREAD = List(
    "Topology spread constraints to add: at most one for each pair of topologyKey and whenUnsatisfiable.",
    _SPREAD_CONSTRAINT,
    _MAX_TERMS,
    unique_by=("topologyKey", "whenUnsatisfiable"),
)
