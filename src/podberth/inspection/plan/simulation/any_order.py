"""Whether a new pod finds a node in every order, and under every scoring, that the real scheduler might use.

The simulation tries one order. To be sure of the others, the rest of the new pods are taken for an adversary that
wants to shut this one out. Closing a node by filling it costs some of their requests, and each of them that repels
the pod can close one domain besides. If all of that together cannot close every node that the pod fits on, it is safe.
The bound is on the careful side: it may doubt a pod that would always fit, but never the reverse.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from podberth.inspection.plan.simulation.room_bound import Pools, Requests
from podberth.inspection.plan.simulation.scheduler import RULES_MET_BY_OTHER_PODS, Batch, required_spreads
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.pod_fit import PodFit, fit_of
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.model.rules import PodTerm, Spread
from podberth.scheduling.affinity import occupied
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import remaining
from podberth.scheduling.node_index import NodeSet, union
from podberth.scheduling.pod_index import PodIndex, Query
from podberth.scheduling.preemption import is_placeholder
from podberth.scheduling.room import ATTACHMENTS
from podberth.scheduling.selectors import narrowed
from podberth.scheduling.spread import spread_exclusions

_RULES_OF_OTHER_PODS = (
    *RULES_MET_BY_OTHER_PODS,
    Rule.POD_ANTI_AFFINITY,
    Rule.RESOURCES,
    Rule.HOST_PORTS,
    Rule.VOLUME_IN_USE,
)
_EACH_NODE = ""  # In place of a topology key whose domains are single nodes.


@dataclass(eq=False, slots=True)
class Contender:
    """A batch of new pods, as it stands before any new pod has been bound."""

    batch: Batch
    fit: PodFit
    pool: NodeSet  # The nodes that suit it, whichever pods run there.
    possible: NodeSet  # Those of them that are open now, or that another new pod could open.
    requests: Requests

    @property
    def pod(self) -> Pod:
        return self.fit.pod


class _Rivals(NamedTuple):
    contenders: set[Contender]
    by_reach: Counter[NodeSet]  # How many pods could take a domain among these nodes.
    alike: bool  # All belong to one workload, and have the same choice of nodes.


def pool_of(fit: PodFit, cluster: Cluster) -> NodeSet:
    """The nodes that suit a pod, whichever other pods run there."""
    return remaining(cluster.nodes.all, [each for each in fit.obstacles if each.rule not in _RULES_OF_OTHER_PODS])


class AnyOrder:
    """Takes the new pods out of the index again, so call it last, or in a trial."""

    def __init__(self, world: World, batches: Iterable[Batch]) -> None:
        self._world, self._cluster, self._nodes = world, world.cluster, world.cluster.nodes
        batches = [batch for batch in batches if batch.starts and not batch.starts[0].refused]
        for start in (start for batch in batches for start in batch.starts):
            if start.exists_already:
                world.put(start.pod)
            elif not start.refused:
                world.remove(start.pod)
        self.contenders = [self._contender(batch) for batch in batches]
        competing = _without_yielding([each for each in self.contenders if each.possible])
        self._pools = Pools(self._cluster, ((each.pool, each.requests, len(each.batch.starts)) for each in competing))
        # An index of one pod for each batch finds those that a term picks. Its "node" is the number of the batch.
        self._by_number = {str(number): each for number, each in enumerate(competing)}
        self._samples = PodIndex(self._nodes, self._cluster.namespaces)
        for number, each in self._by_number.items():
            self._samples.put(replace(each.pod, name=number, node=number))
        self._rivals: dict[Hashable, _Rivals] = {}
        self._sure: dict[Contender, bool] = {}
        self._sure_everywhere: dict[Hashable, bool] = {}

    def is_sure(self, contender: Contender) -> bool:
        if contender not in self._sure:
            self._sure[contender] = False  # Pods that need each other in a circle are not.
            self._sure[contender] = all(start.node for start in contender.batch.starts) and self._prove(contender)
        return self._sure[contender]

    def outranks_its_rivals(self, contender: Contender) -> bool:
        """Whether it found room, needs nothing but room, and could preempt any new pod that took that first."""
        pod, shared = contender.pod, contender.pod.shared
        rules = shared.placement.affinity_terms or shared.placement.anti_affinity_terms or required_spreads(pod)
        if rules or pod.claims or shared.host_ports or shared.never_preempts or any(self._samples.terms_picking(pod)):
            return False
        rivals = (each for each in self.contenders if each is not contender and each.pool & contender.pool)
        is_bound = all(start.node for start in contender.batch.starts)
        return is_bound and all(each.pod.shared.priority < shared.priority for each in rivals)

    def claim_sharers(self, pod: Pod, claim: str) -> int:
        """How many of the new pods use this claim. Another that ends by itself, such as a backup, does not count."""
        sharing = self._samples.using_claim(pod.namespace, claim)
        users = (user for user in sharing if pod.shared.runs_to_completion or not user.shared.runs_to_completion)
        return sum(len(self._by_number[user.node].batch.starts) for user in users)

    def _contender(self, batch: Batch) -> Contender:
        cluster = self._cluster
        fit = fit_of(batch.starts[0].pod, cluster, self._world.now, batch.starts[0].pool)
        exclusions, pool = fit.scheduler.exclusions, pool_of(fit, cluster)
        possible = remaining(pool, [each for each in exclusions if each.rule not in RULES_MET_BY_OTHER_PODS])
        attachments = Counter(ATTACHMENTS + volume.driver for volume in cluster.attachments(fit.pod).values())
        return Contender(batch, fit, pool, possible, tuple(sorted((fit.pod.shared.requests | attachments).items())))

    def _prove(self, contender: Contender) -> bool:
        pod, spreads = contender.pod, required_spreads(contender.pod)
        if terms := pod.shared.placement.affinity_terms:
            query = Query(terms, pod.namespace)
            anchors = self._picked(query)
            if anchors and not (occupied(self._cluster.pods, self._cluster, query, None) and contender.fit.usable):
                return not spreads and self._has_room_beside(contender, terms, anchors)
        if self._has_room(contender, contender.fit.usable, self._rivals_by_key(contender, spreads)):
            return True
        return bool(spreads) and not terms and self._spreads_evenly(contender, spreads)

    def _has_room_beside(self, contender: Contender, terms: tuple[PodTerm, ...], anchors: list[Contender]) -> bool:
        """The pods that it must join are new too, so it needs room wherever they might go."""
        keys = {term.topology_key for term in terms}
        if len(keys) > 1 or not all(anchor is contender or self.is_sure(anchor) for anchor in anchors):
            return False
        landing, key = union(anchor.possible for anchor in anchors), keys.pop()
        if landing & ~self._nodes.by_key.get(key, 0) and anchors != [contender]:
            return False
        return self._has_room_in_each_domain(contender, key, landing, contender.possible, [])

    def _spreads_evenly(self, contender: Contender, spreads: list[Spread]) -> bool:
        """Replicas of one workload that have room in every domain end up with the same counts in any order."""
        pod = contender.pod
        widest = min(spreads, key=lambda spread: len(self._nodes.domains(spread.topology_key)))
        others = [spread for spread in spreads if spread is not widest]
        if not self._rivals_from(widest.topology_key, tuple(_spread_queries(pod, [widest]))).alike:
            return False
        narrower = pod.with_placement(replace(pod.shared.placement, topology_spread_constraints=tuple(others)))
        open_nodes = remaining(contender.possible, list(spread_exclusions(narrower, self._cluster, None)))
        return self._has_room_in_each_domain(contender, widest.topology_key, contender.possible, open_nodes, others)

    def _has_room_in_each_domain(
        self, contender: Contender, key: str, landing: NodeSet, open_nodes: NodeSet, spreads: list[Spread]
    ) -> bool:
        question = contender.batch.workload, contender.requests, key, landing, open_nodes
        if question not in self._sure_everywhere:
            rivals = self._rivals_by_key(contender, spreads)
            self._sure_everywhere[question] = all(
                self._has_room(contender, open_nodes & domain, rivals)
                for domain in self._nodes.domains(key).values()
                if domain & landing
            )
        return self._sure_everywhere[question]

    def _has_room(self, contender: Contender, nodes: NodeSet, rivals: dict[str, _Rivals]) -> bool:
        closable = {
            key: sum(count for reach, count in each.by_reach.items() if reach & nodes) - (contender in each.contenders)
            for key, each in rivals.items()
        }
        for bound in self._pools.bounds(contender.pool, contender.requests) if nodes else ():
            cost = bound.cost_of_filling(nodes, spared=max(closable.get(_EACH_NODE, 0), 0))
            for key, count in closable.items():
                if key != _EACH_NODE and count > 0:
                    costs = (bound.cost_of_filling(nodes & domain) for domain in self._nodes.domains(key).values())
                    cost -= math.fsum(sorted(costs, reverse=True)[:count])
            if bound.is_beyond_the_others(cost):
                return True
        return False

    def _rivals_by_key(self, contender: Contender, spreads: list[Spread]) -> dict[str, _Rivals]:
        """The new pods that would close a whole domain to this one, by the topology key of that domain."""
        pod = contender.pod
        queries = [Query((term,), pod.namespace) for term in pod.shared.placement.anti_affinity_terms]
        sources: list[tuple[str, Hashable]] = [
            *((query.terms[0].topology_key, query) for query in (*queries, *_spread_queries(pod, spreads))),
            *((term.term.topology_key, term) for term, _ in self._samples.terms_picking(pod) if term.anti),
            *((_EACH_NODE, (port.protocol, port.port)) for port in pod.shared.host_ports),
        ]
        by_key: dict[str, list[Hashable]] = {}
        for key, source in sources:
            by_key.setdefault(_EACH_NODE if self._nodes.is_unique(key) else key, []).append(source)
        return {key: self._rivals_from(key, tuple(each), pod) for key, each in by_key.items()}

    def _rivals_from(self, key: str, sources: tuple[Hashable, ...], pod: Pod | None = None) -> _Rivals:
        if (key, sources) in self._rivals:
            return self._rivals[key, sources]
        holders = dict(self._samples.terms_picking(pod)) if pod else {}
        found: set[Contender] = set()
        for source in sources:
            if isinstance(source, Query):
                found.update(self._picked(source))
            else:
                samples = holders.get(source) or self._samples.using_port(*source)  # type: ignore[call-overload,misc]
                found.update(self._by_number[sample.node] for sample in samples)
        by_reach: Counter[NodeSet] = Counter()
        for rival in found:
            reach = rival.possible
            if key != _EACH_NODE:
                # While a budget holds its old pod, that one stands in a domain.
                old_nodes = self._nodes.set_of(start.replaces.node for start in rival.batch.starts if start.replaces)
                reach = self._nodes.widen(reach | old_nodes, key)
            by_reach[reach] += len(rival.batch.starts)
        alike = len({(rival.batch.workload, rival.possible) for rival in found}) == 1
        return self._rivals.setdefault((key, sources), _Rivals(found, by_reach, alike))

    def _picked(self, query: Query) -> list[Contender]:
        return [self._by_number[number] for number in self._samples.presence(query).by_node]


def _without_yielding(contenders: list[Contender]) -> list[Contender]:
    """Placeholders that are left over compete with nobody: had they come first, they would be preempted."""
    others = [each for each in contenders if not is_placeholder(each.pod)]
    if len(others) == len(contenders) or any(each.pod.shared.never_preempts for each in others):
        return contenders
    placeholders = (each for each in contenders if is_placeholder(each.pod))
    return contenders if any(start.node for each in placeholders for start in each.batch.starts) else others


def _spread_queries(pod: Pod, spreads: list[Spread]) -> Iterator[Query]:
    for spread in spreads:
        if spread.label_selector:
            selector = narrowed(spread.label_selector, spread.match_label_keys, pod.labels, "In")
            yield Query((PodTerm(spread.topology_key, selector),), pod.namespace)
