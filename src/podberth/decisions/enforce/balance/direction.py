"""Directing a replacement to the nodes that its move is for.

Replicas cannot be told apart at admission, so a direction is preferred node affinity: it never keeps a pod Pending.
"""

from collections.abc import Iterable
from itertools import islice

from podberth.decisions.merge import DIRECTION_MARK, own_preferences, with_node_affinity
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.policy import Policy
from podberth.model.rules import NodeTerm, Placement, Requirement, WeightedNodeTerm
from podberth.scheduling.node_index import NodeIndex, NodeSet
from podberth.scheduling.taints import CORDON

EMPTYING_KEYS = ("", CORDON.key, *names.REMOVAL_TAINTS)
"""A pod with a toleration for one of these keys can be bound to a node that is being emptied."""

_MAX_VALUES = 100
_MAX_WEIGHT = 100
_MAX_COPIES = 20


def can_be_directed(pod: Pod, policy: Policy | None) -> bool:
    """Whether the webhook is sent such a pod for its policy's sake. An annotation alone brings no pod there."""
    placement = pod.shared.placement
    may_stray = placement.topology_spread_constraints or any(t.key in EMPTYING_KEYS for t in placement.tolerations)
    is_sent = policy and (may_stray or policy.directs_every_pod or (policy.directs and placement.affinity))
    return bool(is_sent or pod.shared.annotations.pool)


def direction_to(wanted: NodeSet, rivals: NodeSet, placement: Placement, nodes: NodeIndex) -> NodeTerm:
    """A term that wanted nodes meet and their rivals do not. It names domains where it can, and else nodes."""
    requirements = []
    for key in _keys_of(placement):
        values = [value for value, members in nodes.domains(key).items() if members & wanted]
        if len(values) > _MAX_VALUES or wanted & ~nodes.by_key.get(key, 0):
            continue
        if rivals & ~(inside := nodes.widen(wanted, key)):
            requirements.append(Requirement(key, "In", tuple(sorted(values))))
            rivals &= inside
    if rivals:
        # In a large cluster the scheduler scores only a sample of the nodes, so the more that match, the better.
        exclude = rivals.bit_count() <= _MAX_VALUES < wanted.bit_count()
        named = islice(nodes.names(rivals if exclude else wanted), _MAX_VALUES)
        hosts = {nodes.by_name[name].labels.get(names.HOSTNAME, name[:63].rstrip(".-")) for name in named}
        requirements.append(Requirement(names.HOSTNAME, "NotIn" if exclude else "In", tuple(sorted(hosts))))
    return NodeTerm(tuple(requirements))


def directed(placement: Placement, direction: NodeTerm) -> Placement:
    """The scheduler scales node affinity by the best node's sum, so the term is repeated to dwarf the pod's own."""
    own = own_preferences(placement)
    copies = min(1 + 10 * sum(term.weight for term in own) // _MAX_WEIGHT, _MAX_COPIES)
    term = WeightedNodeTerm(_MAX_WEIGHT, NodeTerm((*direction.match_expressions, DIRECTION_MARK)))
    return with_node_affinity(placement, placement.node_terms, own + (term,) * copies)


def _keys_of(placement: Placement) -> Iterable[str]:
    """The labels that the pod's rules tell nodes apart by."""
    repelling = placement.affinity and placement.affinity.pod_anti_affinity
    keys = [constraint.topology_key for constraint in placement.topology_spread_constraints]
    keys += [term.pod_affinity_term.topology_key for term in (repelling.preferred if repelling else ())]
    keys += [each.key for term in own_preferences(placement) for each in term.preference.match_expressions]
    keys += [] if keys else [names.ZONE]  # Duplicates.
    return [key for key in dict.fromkeys(keys) if key != names.HOSTNAME]
