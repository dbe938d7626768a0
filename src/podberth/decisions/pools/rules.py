"""A pool's nodes, and the rules that send a pod there."""

from collections.abc import Iterable
from typing import NamedTuple

from podberth.decisions.merge import with_node_affinity
from podberth.model.policy import Policy, Pool
from podberth.model.rules import LabelSelector, NodeTerm, Placement, Requirement, WeightedNodeTerm, label_requirements
from podberth.scheduling.node_index import NodeIndex, NodeSet
from podberth.scheduling.selectors import selects


class PoolChoice(NamedTuple):
    policy: Policy
    pool: Pool | None  # None stands for any of them, while the split is not known.
    fell_back_from: str = ""
    is_required: bool = True
    deletion_cost: int = 0
    replaces: str = ""  # The uid of the pod whose move counts on this pool.

    @property
    def rules(self) -> Placement:
        if (pool := self.pool) and self.is_required:
            own = (NodeTerm(pool.match_expressions),) if pool.match_expressions else None
            return with_node_affinity(Placement(pool.node_selector, tolerations=pool.tolerations), own, ())
        terms = tuple(map(_as_term, self.policy.pools))
        tolerant = Placement(tolerations=tuple(each for pool in self.policy.pools for each in pool.tolerations))
        preferred = (WeightedNodeTerm(100, term),) if pool and not (term := _as_term(pool)).is_empty else ()
        return with_node_affinity(tolerant, None if any(term.is_empty for term in terms) else terms, preferred)


def pooling_policy(policies: Iterable[Policy]) -> Policy | None:
    return next((policy for policy in policies if policy.pools), None)


def nodes_of(pool: Pool, pools: tuple[Pool, ...], nodes: NodeIndex) -> NodeSet:
    """A taint that only another pool tolerates marks that pool's nodes, whatever their labels."""
    term = _as_term(pool)
    open_to_some = ~nodes.untolerated([each for other in pools for each in other.tolerations])
    return nodes.with_terms(None if term.is_empty else (term,)) & ~(nodes.untolerated(pool.tolerations) & open_to_some)


def rules_out(own: Placement, pool: Pool) -> bool:
    """Whether a pod's own node rules contradict the pool, so that no node of it will ever do."""
    labels = pool.node_selector | own.node_selector

    def contradict(requirements: Iterable[Requirement]) -> bool:
        known = tuple(each for each in requirements if each.key in labels and each.operator not in ("Gt", "Lt"))
        return not selects(LabelSelector(match_expressions=known), labels)

    terms = own.node_terms or (NodeTerm(),)
    return contradict(_as_term(pool).match_expressions) or all(contradict(each.match_expressions) for each in terms)


def _as_term(pool: Pool) -> NodeTerm:
    return NodeTerm((*label_requirements(pool.node_selector), *pool.match_expressions))
