"""What a pod asks of its workload's layout, in a form that is equal for replicas that ask the same."""

from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.merge import own_preferences
from podberth.model.objects import Pod
from podberth.model.rules import Spread, WeightedNodeTerm
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.pod_terms import picks
from podberth.scheduling.selectors import selects
from podberth.scheduling.spread import counted_selector


class Goals(NamedTuple):
    spread: tuple[Spread, ...]  # With `matchLabelKeys` merged into their selectors.
    nodes: tuple[WeightedNodeTerm, ...]
    apart: tuple[tuple[str, int], ...]  # The topology key and weight of each preferred anti-affinity to itself.


def goals_of(pod: Pod, cluster: Cluster) -> Goals:
    """A constraint that does not count the pod itself is left out, since no move of the pod changes it."""
    placement = pod.shared.placement
    repelling = placement.affinity and placement.affinity.pod_anti_affinity
    apart = tuple(
        (term.topology_key, weighted.weight)
        for weighted in (repelling.preferred if repelling else ())
        if picks(term := weighted.pod_affinity_term, pod.namespace, pod, cluster.namespaces)
        and not pod.labels.keys() & term.mismatch_label_keys
    )
    spread = tuple(each for each in merged_constraints(pod) if selects(each.label_selector, pod.labels))
    return Goals(spread, own_preferences(placement), apart)


def merged_constraints(pod: Pod) -> list[Spread]:
    constraints = pod.shared.placement.topology_spread_constraints
    return [replace(each, label_selector=counted_selector(each, pod), match_label_keys=()) for each in constraints]
