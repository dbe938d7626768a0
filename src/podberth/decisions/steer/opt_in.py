"""Which DaemonSets are steered, by what rules, and who gives way to whom."""

import hashlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.limits import (
    CROSSING_LIMIT,
    MAX_RULE_BYTES,
    MAX_STEERING_TERMS,
    RULE_BYTES_LIMIT,
    can_cross,
    json_size,
    limit_note,
    within_limits,
)
from podberth.decisions.matching import out_of_reach, peer_selector, steering_policies
from podberth.decisions.merge import cross, with_node_affinity, with_pod_rules, with_tolerations
from podberth.model import names
from podberth.model.messages import Note, Rule
from podberth.model.objects import DaemonSet, Pod
from podberth.model.policy import Place, Policy
from podberth.model.rules import Affinity, Placement, PodAffinity, PodTerm, Toleration
from podberth.model.units import parse_duration
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.pod_terms import as_stored, picks, scopes
from podberth.scheduling.selectors import SelectorIndex
from podberth.scheduling.taints import daemon_tolerations

DEFAULT_REMOVE_AFTER = 60.0
DEFAULT_MAX_STEERED = 100
_MAX_LABEL_NAME = 63


class Limits(NamedTuple):
    namespaces: frozenset[str] | None = None  # None allows all.
    most: int = DEFAULT_MAX_STEERED
    per_namespace: int = DEFAULT_MAX_STEERED // 2  # So that no namespace can take every place.


class Steering(NamedTuple):
    daemon_set: DaemonSet
    key: str
    rules: Placement  # The rules of the template and its policies, with the tolerations that every daemon gets.
    tolerations: tuple[Toleration, ...]  # These come from policies, and go into the template.
    remove_after: float
    policies: tuple[Policy, ...]


class OptIns(NamedTuple):
    """The DaemonSets that have opted in. Every mapping is by the key of the node label."""

    steered: dict[str, Steering]  # Oldest first.
    ignored: dict[str, frozenset[str]]  # The uids of the DaemonSets whose pods do not count for it, its own included.
    notes: dict[str, list[Note]]
    depends_on: Mapping[str, tuple[str, ...]] = {}  # The steered ones whose pods do count for it. These form no cycle.


class TermIndex:
    """Finds the steered DaemonSets whose required terms pick a pod, without trying them all."""

    def __init__(self, steered: Mapping[str, Steering], cluster: Cluster) -> None:
        self._namespaces = cluster.namespaces
        self._terms: SelectorIndex[tuple[str, str, PodTerm]] = SelectorIndex()
        for key, steering in steered.items():
            home = steering.daemon_set.namespace
            for term in dict.fromkeys(steering.rules.affinity_terms + steering.rules.anti_affinity_terms):
                self._terms.add((key, home, term), scopes(term, home), term.label_selector)

    def picking(self, pod: Pod) -> set[str]:
        candidates = self._terms.candidates(pod.namespace, pod.labels)
        return {key for key, home, term in candidates if picks(term, home, pod, self._namespaces)}


@lru_cache(maxsize=4096)
def steer_key(namespace: str, name: str) -> str:
    """A namespace has no dot, so no two DaemonSets share a key."""
    label = f"{namespace}.{name}"
    if len(label) > _MAX_LABEL_NAME:
        digest = hashlib.sha256(label.encode()).hexdigest()[:12]
        label = f"{label[: _MAX_LABEL_NAME - len(digest) - 1]}_{digest}"
    return names.STEER_PREFIX + label


def find_daemon_set(key: str, cluster: Cluster) -> DaemonSet | None:
    namespace, _, name = key.removeprefix(names.STEER_PREFIX).partition(".")
    if "_" not in key:
        return cluster.daemon_sets.get((namespace, name))
    return next((d for d in cluster.daemon_sets.values() if steer_key(d.namespace, d.name) == key), None)


def has_key(daemon_set: DaemonSet) -> bool:
    return steer_key(daemon_set.namespace, daemon_set.name) in daemon_set.template.shared.placement.node_selector


def steer_keys(daemon_set: DaemonSet) -> set[str]:
    """Its own key, and the one that a manifest exported from another DaemonSet carries along."""
    keys = {steer_key(daemon_set.namespace, daemon_set.name), daemon_set.annotations.key}
    return {key for key in keys if key.startswith(names.STEER_PREFIX)}


def opt_in_annotation(daemon_set: DaemonSet) -> str | None:
    return daemon_set.annotations.steer and daemon_set.annotations.steer.strip().lower()


def steered_ahead_of(daemon_set: DaemonSet, cluster: Cluster, *, was_steered: bool) -> Counter[str]:
    """Count, by namespace, the DaemonSets that rank before it under the limits: those steered already, oldest first."""
    return Counter(
        other.namespace
        for other in cluster.daemon_sets.values()
        if has_key(other) and (other.namespace, other.name) != (daemon_set.namespace, daemon_set.name)
        if not was_steered or _age(other) < _age(daemon_set)
    )


def find_opt_ins(cluster: Cluster, limits: Limits) -> OptIns:
    steered: list[Steering] = []
    notes: dict[str, list[Note]] = {}
    ahead: Counter[str] = Counter()
    # Those that are steered already keep their place under the limit.
    for daemon_set in sorted(cluster.daemon_sets.values(), key=lambda d: (not has_key(d), *_age(d))):
        steering, found = steering_of(daemon_set, cluster, limits, ahead, was_steered=has_key(daemon_set))
        if steering:
            steered.append(steering)
            ahead[daemon_set.namespace] += 1
        if found:
            notes[steer_key(daemon_set.namespace, daemon_set.name)] = found
    steered.sort(key=lambda steering: _age(steering.daemon_set))
    by_key = {steering.key: steering for steering in steered}
    ignored, depends_on = _break_cycles(by_key, cluster)
    return OptIns(by_key, ignored, notes, depends_on)


def steering_of(
    daemon_set: DaemonSet, cluster: Cluster, limits: Limits, ahead: Counter[str], *, was_steered: bool
) -> tuple[Steering | None, list[Note]]:
    """Whether and how one DaemonSet is steered, given how many others are ahead of it."""
    notes: list[Note] = []
    asked = opt_in_annotation(daemon_set)
    if asked == "false" or out_of_reach(daemon_set.template):
        return None, notes
    policies = [policy for policy in steering_policies(daemon_set, cluster) if policy.active]
    if asked not in (None, "true"):
        stays = "steered" if was_steered else "unsteered"
        message = f'stays {stays}: {names.STEER} is "{asked[:60]}", but must be "true" or "false"'
        notes.append(Note(Rule.ANNOTATION, "InvalidAnnotation", message, warning=True))
        if not was_steered:
            return None, notes
    elif not (policies or asked):
        return None, notes
    if limits.namespaces is not None and daemon_set.namespace not in limits.namespaces:
        refusal = f"--steer-namespaces does not list {daemon_set.namespace}"
    elif ahead[daemon_set.namespace] >= limits.per_namespace:
        refusal = f"--max-steered-per-namespace allows {limits.per_namespace} steered DaemonSets in a namespace"
    elif sum(min(count, limits.per_namespace) for count in ahead.values()) >= limits.most:
        refusal = f"--max-steered allows {limits.most} steered DaemonSets"
    elif excess := _excess(daemon_set.template.shared.placement):
        refusal = f"its own rules exceed {excess}"
    else:
        return with_runtime_class(steering_under(daemon_set, policies, notes), cluster), notes
    return None, [*notes, Note(Rule.STEERING, "SteeringRefused", f"is not steered: {refusal}", warning=True)]


def steering_under(daemon_set: DaemonSet, policies: Sequence[Policy], notes: list[Note]) -> Steering:
    """A policy that would take the rules past a limit is left out, with a note."""
    key, template = steer_key(daemon_set.namespace, daemon_set.name), daemon_set.template
    own, keys = template.shared.placement, steer_keys(daemon_set)
    rules = replace(own, node_selector={label: v for label, v in own.node_selector.items() if label not in keys})
    from_policies, applied = Placement(), []
    kept, left_out = within_limits(policies)
    notes += left_out
    for policy, place in ((policy, policy.spec.place) for policy in kept if policy.spec.place):
        if not can_cross(rules.node_terms, place.node_terms):
            notes.append(limit_note(policy, "the rules", CROSSING_LIMIT))
        elif excess := _excess(joined := _with_policy(rules, place, template)):
            notes.append(limit_note(policy, "the rules", f"with those before them, they exceed {excess}"))
        else:
            rules, from_policies = joined, with_tolerations(from_policies, place.tolerations)
            applied.append(policy)
    rules = replace(rules, topology_spread_constraints=())
    rules = with_tolerations(rules, (*from_policies.tolerations, *daemon_tolerations(template.shared.host_network)))
    rules = as_stored(template.with_placement(rules)).shared.placement
    return Steering(daemon_set, key, rules, from_policies.tolerations, _remove_after(daemon_set, notes), tuple(applied))


def _with_policy(rules: Placement, place: Place, template: Pod) -> Placement:
    rules = with_node_affinity(with_pod_rules(rules, place), cross(rules.node_terms, place.node_terms), ())
    if place.follow:
        term = PodTerm(place.follow.topology_key, peer_selector(place.follow, template))
        rules = with_pod_rules(rules, Placement(affinity=Affinity(pod_affinity=PodAffinity((term,)))))
    return replace(rules, node_selector=place.node_selector | rules.node_selector)


def _excess(rules: Placement) -> str:
    """The limit that these rules are past, if any."""
    if len(rules.affinity_terms) + len(rules.anti_affinity_terms) > MAX_STEERING_TERMS:
        return f"the limit of {MAX_STEERING_TERMS} required pod affinity and anti-affinity terms"
    return RULE_BYTES_LIMIT if json_size(rules) > MAX_RULE_BYTES else ""


def with_runtime_class(steering: Steering, cluster: Cluster) -> Steering:
    """Admission gives the pods their RuntimeClass's nodeSelector.

    Its tolerations do not count: the DaemonSet controller never sees them, and makes no pod for such a node.
    """
    if not (runtime_class := cluster.runtime_classes.get(("", steering.daemon_set.template.shared.runtime_class))):
        return steering
    selector = steering.rules.node_selector | runtime_class.node_selector
    return steering._replace(rules=replace(steering.rules, node_selector=selector))


def _remove_after(daemon_set: DaemonSet, notes: list[Note]) -> float:
    try:
        annotation = daemon_set.annotations.remove_after
        return DEFAULT_REMOVE_AFTER if annotation is None else parse_duration(annotation[:60])
    except ValueError as error:
        message = f"keeps the daemons that a delay would remove, as {names.REMOVE_AFTER} cannot be read: {error}"
        notes.append(Note(Rule.ANNOTATION, "InvalidAnnotation", message, warning=True))
        return math.inf


def _age(daemon_set: DaemonSet) -> tuple[float, str, str]:
    return daemon_set.created, daemon_set.namespace, daemon_set.name


def _break_cycles(
    steered: dict[str, Steering], cluster: Cluster
) -> tuple[dict[str, frozenset[str]], dict[str, tuple[str, ...]]]:
    """Break every cycle of dependence at its oldest member, which takes no notice of the younger ones in it."""
    terms = TermIndex(steered, cluster)
    watchers = {key: terms.picking(steering.daemon_set.template) for key, steering in steered.items()}
    ignored, younger = {}, set(steered)
    depends_on: dict[str, list[str]] = {key: [] for key in steered}
    for key in steered:
        younger.remove(key)
        unreached, dependants = set(younger), [key]
        for dependant in dependants:
            found = watchers[dependant] & unreached
            unreached -= found
            dependants += found
        ignored[key] = frozenset(steered[dependant].daemon_set.uid for dependant in dependants)
    for key, steering in steered.items():
        for watcher in watchers[key]:
            if steering.daemon_set.uid not in ignored[watcher]:
                depends_on[watcher].append(key)
    return ignored, {key: tuple(others) for key, others in depends_on.items()}
