"""The placement fields of a pod, in Kubernetes' own shape. They are shared between pods, so never change one."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct


class Value(Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    """An immutable piece of an API object, which encodes back to the JSON that it came from."""


class Requirement(Value, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()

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


class LabelSelector(Value, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def __hash__(self) -> int:
        return hash((frozenset(self.match_labels.items()), self.match_expressions))

    def __str__(self) -> str:
        return ",".join((*label_pairs(self.match_labels), *map(str, self.match_expressions))) or "any labels"

    @property
    def is_empty(self) -> bool:
        return not (self.match_labels or self.match_expressions)


class NodeTerm(Value, frozen=True):
    """All of its requirements must hold. An empty term matches no node."""

    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()

    def __str__(self) -> str:
        return " and ".join(map(str, self.match_expressions + self.match_fields)) or "an empty term"

    @property
    def is_empty(self) -> bool:
        return not (self.match_expressions or self.match_fields)


class NodeTerms(Value, frozen=True):
    node_selector_terms: tuple[NodeTerm, ...] = ()


class WeightedNodeTerm(Value, frozen=True):
    weight: int
    preference: NodeTerm


REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_AFFINITY_NAMES = {"required": REQUIRED, "preferred": PREFERRED}


class NodeAffinity(Value, frozen=True, rename=_AFFINITY_NAMES):
    required: NodeTerms | None = None
    preferred: tuple[WeightedNodeTerm, ...] = ()


class PodTerm(Value, frozen=True, cache_hash=True):
    topology_key: str
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()

    def __str__(self) -> str:
        scopes = [f"namespace {', '.join(self.namespaces)}"] if self.namespaces else []
        if selector := self.namespace_selector:
            scopes.append("any namespace" if selector.is_empty else f"namespaces with {selector}")
        return f"{self.label_selector or 'no selector'}" + (f" in {' or '.join(scopes)}" if scopes else "")


class WeightedPodTerm(Value, frozen=True):
    weight: int
    pod_affinity_term: PodTerm


class PodAffinity(Value, frozen=True, rename=_AFFINITY_NAMES):
    required: tuple[PodTerm, ...] = ()
    preferred: tuple[WeightedPodTerm, ...] = ()


class Affinity(Value, frozen=True, gc=True, weakref=True):
    node_affinity: NodeAffinity | None = None
    pod_affinity: PodAffinity | None = None
    pod_anti_affinity: PodAffinity | None = None


class Taint(Value, frozen=True):
    key: str
    effect: str
    value: str = ""

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Toleration(Value, frozen=True):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""
    toleration_seconds: int | None = None

    def __str__(self) -> str:
        subject = f"{self.key}={self.value}" if self.value else self.key or "every taint"
        return f"{subject}:{self.effect}" if self.effect else subject


class Spread(Value, frozen=True):
    max_skew: int
    topology_key: str
    when_unsatisfiable: str
    label_selector: LabelSelector | None = None
    min_domains: int | None = None
    node_affinity_policy: str | None = None
    node_taints_policy: str | None = None
    match_label_keys: tuple[str, ...] = ()


class Placement(Value, frozen=True):
    """The fields of a pod spec that podberth may change. As JSON, this is the `podberth.dev/original` annotation."""

    node_selector: dict[str, str] = {}
    affinity: Affinity | None = None
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[Spread, ...] = ()
    priority_class_name: str = ""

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


def describe_terms(terms: Iterable[NodeTerm]) -> str:
    described = [str(term) for term in terms]
    return described[0] if len(described) == 1 else " or ".join(f"({text})" for text in described) or "no term"
