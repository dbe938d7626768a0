"""Whether a workload's Ready pods might all be on the nodes of one batch, although the simulation kept them apart.

That can happen only once the last of the pods that it began with has its turn. The scheduler is trusted to give each
replica a node of its own, as it does by default, unless something draws it the other way.
"""

import math
from collections import Counter
from itertools import accumulate
from operator import or_
from typing import NamedTuple

from podberth.inspection.plan.simulation.any_order import pool_of
from podberth.inspection.plan.simulation.disruptions import is_displaceable
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.risks import is_kept_apart
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.inspection.pod_fit import fit_of, name_nodes
from podberth.model import names
from podberth.model.objects import Pod, one_of_each
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.node_index import NodeSet, union

_TEMPTING_SCORE = 15  # A node that is this much emptier may win although it has a replica already.


class _Unprotected(NamedTuple):
    """A workload whose evictions nothing holds back."""

    workload: WorkloadKey
    pod: Pod  # A replacement.
    ready: int
    pools: list[NodeSet]  # The nodes that suit each kind of replica.


class Crowding:
    """Owns, for each workload that has moved, how many of its first pods are left and how freely it was spread."""

    def __init__(self, world: World, batches: list[list[str]]) -> None:
        self._world, self._cluster, self._names = world, world.cluster, batches
        self._batches = [world.cluster.nodes.set_of(batch) for batch in batches]
        self._from_batch = [*reversed([*accumulate(reversed(self._batches), or_)]), 0]
        self._unmoved: dict[WorkloadKey, int] = {}
        self._made: set[Pod] = set()
        self._choice: dict[WorkloadKey, int] = {}  # The fewest nodes that a replacement was spread over.
        self._due: list[_Unprotected] = []
        self._doubts: dict[WorkloadKey, str] = {}

    def before_batch(self, play: Play, number: int) -> None:
        world, pods = self._world, self._cluster.pods
        on_nodes = (pod for name in self._names[number - 1] for pod in pods.on_node(name))
        first_pods = [pod for pod in on_nodes if pod.ready and is_displaceable(pod) and pod not in self._made]
        counts, self._due = Counter(map(world.workload_of, first_pods)), []
        for workload, pod in {world.workload_of(pod): pod for pod in first_pods}.items():
            if workload not in self._unmoved:
                self._unmoved[workload] = sum(
                    each.ready and each not in self._made for each in world.replicas(workload)
                )
            self._unmoved[workload] -= counts[workload]
            if self._unmoved[workload] <= 0 and pod.shared.controller:
                self._note_if_unprotected(play, workload, pod)

    def after_drain(self, play: Play, number: int) -> None:
        emptiness, later = self._world.emptiness, self._from_batch[number]
        self._made |= play.scheduler.created
        for batch in play.scheduler.batches:
            if batch.fit and (usable := batch.fit.usable) & later:
                chosen = min((emptiness.score(start.node) for start in batch.starts if start.node), default=math.inf)
                is_tempted = emptiness.score(emptiness.emptiest(usable & later)) > chosen + _TEMPTING_SCORE
                choice = 1 if is_tempted or not _spreads_over_nodes(batch.fit.pod) else usable.bit_count()
                self._choice[batch.workload] = min(choice, self._choice.get(batch.workload, choice))
        for each in self._due:
            if each.workload in self._choice and (nodes := self._batch_that_could_hold(each, number)):
                self._doubts[each.workload] = (
                    f"All {each.ready} of its Ready pods may have moved to {name_nodes(nodes, self._cluster)} by the "
                    "time of that drain, and no disruption budget would then keep one"
                )

    def lowered(self, verdicts: list[Verdict]) -> list[Verdict]:
        return [
            Verdict.on(each.workload, Outcome.UNKNOWN, self._doubts[each.workload])
            if each.outcome == Outcome.MOVES and each.workload in self._doubts
            else each
            for each in verdicts
        ]

    def _note_if_unprotected(self, play: Play, workload: WorkloadKey, pod: Pod) -> None:
        world = self._world
        ready = [each for each in world.replicas(workload) if each.ready]
        if len(ready) < 2 or play.pace_of_evictions(pod).at_once < len(ready):
            return
        if world.enforcement.has_drain(pod) and not world.enforcement.why_it_never_surges(pod):
            return
        kinds = one_of_each(ready) if pod.claims else [pod]
        fits = [fit_of(play.replacement(each, each.name), self._cluster, world.now) for each in kinds]
        self._due.append(_Unprotected(workload, fits[0].pod, len(ready), [pool_of(fit, self._cluster) for fit in fits]))

    def _batch_that_could_hold(self, each: _Unprotected, number: int) -> NodeSet:
        """The nodes of this batch, or of a later one, on which all the replicas could be."""
        fewest, pool = each.ready / math.ceil(each.ready / self._choice[each.workload]), union(each.pools)
        if fewest > len(self._names[0]):
            return 0
        for position in range(number - 1, len(self._batches)):
            if not pool & self._from_batch[position]:
                break
            nodes = pool & self._batches[position]
            is_possible = nodes.bit_count() >= fewest and all(own & nodes for own in each.pools)
            if is_possible and not is_kept_apart(self._world, each.pod, each.ready, nodes):
                return nodes
        return 0


def _spreads_over_nodes(pod: Pod) -> bool:
    """Constraints of its own take the place of the scheduler's defaults, and a preference can outweigh either."""
    placement = pod.shared.placement
    keys = {spread.topology_key for spread in placement.topology_spread_constraints}
    drawn = (placement.affinity.node_affinity, placement.affinity.pod_affinity) if placement.affinity else ()
    return (not keys or names.HOSTNAME in keys) and not any(rules and rules.preferred for rules in drawn)
