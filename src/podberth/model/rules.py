"""The placement fields of a pod, in Kubernetes' own shape. They are shared between pods, so never change one.

The limits and docstrings here are those of a policy's `place`; see schema.py. A pod is read without the limits.
"""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from msgspec import Struct

from podberth.model import checks
from podberth.model.schema import Limits, int32, one_of

LabelKey = Annotated[str, checks.LABEL_KEY]
LabelValue = Annotated[str, checks.LABEL_VALUE]
LabelMap = Annotated[dict[LabelKey, LabelValue], Limits(maxProperties=64)]
LabelKeys = Annotated[tuple[LabelKey, ...], Limits(maxItems=16, unique=True)]
Weight = Annotated[int, int32(1, 100)]

_TERMS = Limits(maxItems=16)
_EXPRESSIONS = Limits(maxItems=32)
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


class Value(Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    """An immutable piece of an API object, which encodes back to the JSON that it came from."""


class Requirement(Value, frozen=True):
    """A requirement on one label."""

    key: LabelKey
    """The label's key."""
    operator: Annotated[str, one_of(*_OPERATORS)]
    """How the label is tested. NotIn and DoesNotExist hold for a missing label."""
    values: Annotated[tuple[LabelValue, ...], Limits(maxItems=1000)] = ()
    """At least one value for In and NotIn, and none for Exists and DoesNotExist."""

    schema_checks = checks.REQUIREMENT

    def __str__(self) -> str:
        values = ", ".join(self.values)
        match self.operator:
            case "In":
                return f"{self.key}={values}" if len(self.values) == 1 else f"{self.key} in ({values})"
            case "NotIn":
                return f"{self.key}!={values}" if len(self.values) == 1 else f"{self.key} notin ({values})"
            case "Exists":
                return self.key
            case "DoesNotExist":
                return f"!{self.key}"
            case _:
                sign = {"Gt": ">", "Lt": "<"}.get(self.operator, f" {self.operator} ")
                return f"{self.key}{sign}{values}"


class _OnNodeLabel(Requirement, frozen=True):
    operator: Annotated[str, one_of(*_OPERATORS, "Gt", "Lt")]
    """How the label is tested. NotIn and DoesNotExist hold for a missing label. Gt and Lt take one quoted number."""


class _OnNodeName(Value, frozen=True):
    """A requirement on the node's name."""

    key: Annotated[str, one_of("metadata.name")]
    """The field to test; Kubernetes knows only one."""
    operator: Annotated[str, one_of("In", "NotIn")]
    """In names the node to run on, and NotIn one to avoid."""
    values: Annotated[tuple[Annotated[str, checks.OBJECT_NAME], ...], Limits(minItems=1, maxItems=1)]
    """Exactly one node name."""


class LabelSelector(Value, frozen=True):
    match_labels: LabelMap = {}
    """Labels that must all be present with these values."""
    match_expressions: Annotated[tuple[Requirement, ...], _EXPRESSIONS] = ()
    """Requirements on labels, all of which must hold."""

    def __hash__(self) -> int:
        return hash((frozenset(self.match_labels.items()), self.match_expressions))

    def __str__(self) -> str:
        return ",".join((*label_pairs(self.match_labels), *map(str, self.match_expressions))) or "any labels"

    @property
    def is_empty(self) -> bool:
        return not (self.match_labels or self.match_expressions)


class NodeTerm(Value, frozen=True):
    """All of its requirements must hold. An empty term matches no node."""

    match_expressions: Annotated[tuple[Annotated[Requirement, _OnNodeLabel, checks.COMPARISON], ...], _EXPRESSIONS] = ()
    """Requirements on labels, all of which must hold."""
    match_fields: Annotated[tuple[Annotated[Requirement, _OnNodeName], ...], _EXPRESSIONS] = ()
    """Requirements on the node's name, all of which must hold."""

    schema_checks = (checks.NODE_TERM,)

    def __str__(self) -> str:
        return " and ".join(map(str, self.match_expressions + self.match_fields)) or "an empty term"

    @property
    def is_empty(self) -> bool:
        return not (self.match_expressions or self.match_fields)


class NodeTerms(Value, frozen=True):
    node_selector_terms: Annotated[tuple[NodeTerm, ...], _TERMS, Limits(minItems=1)] = ()
    """Alternatives, of which a node must meet one."""


class WeightedNodeTerm(Value, frozen=True):
    weight: Weight
    """How much the term counts in the scheduler's score."""
    preference: NodeTerm
    """The nodes that are preferred."""


REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_AFFINITY_NAMES = {"required": REQUIRED, "preferred": PREFERRED}


class NodeAffinity(Value, frozen=True, rename=_AFFINITY_NAMES):
    required: Annotated[NodeTerms | None, Limits(required=["nodeSelectorTerms"])] = None
    """The nodes that the pod may run on. Its own terms must hold too: (a or b) with (c or d) gives ac, ad, bc or bd."""
    preferred: Annotated[tuple[WeightedNodeTerm, ...], _TERMS] = ()
    """Preferences that the scheduler weighs. They are added to the pod's own."""


class PodTerm(Value, frozen=True, cache_hash=True):
    """A set of pods, and the domain within which another pod counts as beside them."""

    topology_key: LabelKey
    """The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone."""
    label_selector: LabelSelector | None = None
    """The pods meant. An empty selector means all pods, and an absent one none."""
    namespaces: Annotated[tuple[Annotated[str, checks.NAMESPACE], ...], Limits(maxItems=256)] = ()
    """Namespaces to look in, besides those of namespaceSelector. With neither, it is the pod's own."""
    namespace_selector: LabelSelector | None = None
    """Namespaces to look in, by their labels. An empty selector means all of them."""
    match_label_keys: LabelKeys = ()
    """Labels whose values the other pods must share. This needs Kubernetes 1.31."""
    mismatch_label_keys: LabelKeys = ()
    """Labels whose values the other pods must not share. This needs Kubernetes 1.31."""

    schema_checks = checks.POD_TERM

    def __str__(self) -> str:
        scopes = [f"namespace {', '.join(self.namespaces)}"] if self.namespaces else []
        if selector := self.namespace_selector:
            scopes.append("any namespace" if selector.is_empty else f"namespaces with {selector}")
        return f"{self.label_selector or 'no selector'}" + (f" in {' or '.join(scopes)}" if scopes else "")


class WeightedPodTerm(Value, frozen=True):
    weight: Weight
    """How much the term counts in the scheduler's score."""
    pod_affinity_term: PodTerm
    """The other pods, and the domain that they are looked for in."""


class PodAffinity(Value, frozen=True, rename=_AFFINITY_NAMES):
    required: Annotated[tuple[PodTerm, ...], _TERMS] = ()
    """Terms that must all hold. They are added to the pod's own."""
    preferred: Annotated[tuple[WeightedPodTerm, ...], _TERMS] = ()
    """Preferences that the scheduler weighs. They are added to the pod's own."""


class Affinity(Value, frozen=True, gc=True, weakref=True):
    node_affinity: NodeAffinity | None = None
    """Rules about the node's own labels and name."""
    pod_affinity: PodAffinity | None = None
    """Run in a domain where certain other pods run."""
    pod_anti_affinity: PodAffinity | None = None
    """Stay out of the domains where certain other pods run."""


class Taint(Value, frozen=True):
    key: str
    effect: str
    value: str = ""

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Toleration(Value, frozen=True):
    key: Annotated[str, checks.TAINT_KEY] = ""
    """The taint's key. An empty key, with the operator Exists, means every key."""
    operator: Annotated[str, one_of("Equal", "Exists")] = ""
    """Equal, the default, compares the value. Exists takes any."""
    value: LabelValue = ""
    """The taint's value, for the operator Equal."""
    effect: Annotated[str, one_of("NoSchedule", "PreferNoSchedule", "NoExecute", "")] = ""
    """The taint's effect. An empty one means every effect."""
    toleration_seconds: Annotated[int | None, int32()] = None
    """How long the pod may stay once a NoExecute taint appears. Without it, the pod stays for ever."""

    schema_checks = checks.TOLERATION

    def __str__(self) -> str:
        subject = f"{self.key}={self.value}" if self.value else self.key or "every taint"
        return f"{subject}:{self.effect}" if self.effect else subject


class Spread(Value, frozen=True):
    max_skew: Annotated[int, int32(1)]
    """How many more of the pods a domain may hold than the emptiest one."""
    topology_key: LabelKey
    """The node label whose values are the domains, such as kubernetes.io/hostname or topology.kubernetes.io/zone."""
    when_unsatisfiable: Annotated[str, one_of("DoNotSchedule", "ScheduleAnyway")]
    """DoNotSchedule makes the constraint a requirement, and ScheduleAnyway a preference."""
    label_selector: LabelSelector | None = None
    """The pods to count, in the pod's namespace. Without a selector, none is counted."""
    min_domains: Annotated[int | None, int32(1)] = None
    """With fewer domains than this, the emptiest is taken to hold no pod."""
    node_affinity_policy: Annotated[str | None, one_of("Honor", "Ignore")] = None
    """Honor, the default, counts only nodes that meet the pod's nodeSelector and node affinity."""
    node_taints_policy: Annotated[str | None, one_of("Honor", "Ignore")] = None
    """Honor counts only nodes whose taints the pod tolerates. The default is Ignore."""
    match_label_keys: LabelKeys = ()
    """Count only the pods that share this pod's values of these labels."""

    schema_checks = checks.SPREAD


Spreads = Annotated[tuple[Spread, ...], _TERMS, Limits(unique=["topologyKey", "whenUnsatisfiable"])]


class Placement(Value, frozen=True):
    """The fields of a pod spec that podberth may change. As JSON, this is the `podberth.dev/original` annotation."""

    node_selector: LabelMap = {}
    """Labels that the node must have. Where two give one key, the pod's own value wins, then the policies in order."""
    affinity: Affinity | None = None
    """Affinity in Kubernetes' own shape. The pod's own affinity must hold as well, so this never loosens it.
    Required node terms are crossed: (a or b) under (c or d) becomes ac, ad, bc or bd. The rest is appended."""
    tolerations: Annotated[tuple[Toleration, ...], Limits(maxItems=64)] = ()
    """Tolerations in Kubernetes' own shape. They are added to the pod's own. One that has tolerationSeconds, or names
    node.kubernetes.io/not-ready or node.kubernetes.io/unreachable, replaces Kubernetes' default of 300 seconds for the
    taint. Any other time that the pod gives itself wins."""
    topology_spread_constraints: Spreads = ()
    """Constraints in Kubernetes' own shape. Each is added, unless the pod has one with the same topologyKey and
    whenUnsatisfiable."""
    priority_class_name: Annotated[str, checks.OBJECT_NAME, checks.NO_SYSTEM_CLASS] = ""
    """The PriorityClass for a pod that names none, or has the global default. A class that does not exist is skipped.
    Only a ClusterPlacementPolicy may name a system-* class."""

    @property
    def node_terms(self) -> tuple[NodeTerm, ...] | None:
        """The required node affinity: any one term must hold. None if there is none."""
        node = self.affinity and self.affinity.node_affinity
        return node.required.node_selector_terms if node and node.required else None

    @property
    def affinity_terms(self) -> tuple[PodTerm, ...]:
        return self.affinity.pod_affinity.required if self.affinity and self.affinity.pod_affinity else ()

    @property
    def anti_affinity_terms(self) -> tuple[PodTerm, ...]:
        return self.affinity.pod_anti_affinity.required if self.affinity and self.affinity.pod_anti_affinity else ()


class HostPort(NamedTuple):
    address: str
    protocol: str
    port: int


def label_pairs(labels: dict[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in labels.items()]


def label_requirements(labels: dict[str, str]) -> tuple[Requirement, ...]:
    return tuple(Requirement(key, "In", (value,)) for key, value in labels.items())


def describe_terms(terms: Iterable[NodeTerm]) -> str:
    described = [str(term) for term in terms]
    return described[0] if len(described) == 1 else " or ".join(f"({text})" for text in described) or "no term"
