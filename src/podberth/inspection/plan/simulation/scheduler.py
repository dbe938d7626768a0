"""Admitting new pods and binding them, so that they use up room together."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import takewhile

import msgspec
from msgspec.structs import replace

from podberth.decisions.matching import match_policies
from podberth.decisions.place.pools import choose_pools
from podberth.decisions.pools.rules import PoolChoice
from podberth.inspection.plan.simulation.preemption import placeholders_in_the_way
from podberth.inspection.plan.simulation.scoring import preference_tiers
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.pod_fit import PodFit, describe_room, fallback_with_room, fit_of
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.model.rules import Spread
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_terms import picks
from podberth.scheduling.quota import admission_objection
from podberth.scheduling.room import lacks

EVERYWHERE = -1
RULES_MET_BY_OTHER_PODS = (Rule.POD_AFFINITY, Rule.TOPOLOGY_SPREAD)
"""A node that one of these rules out may be open once another pod has been bound."""


@dataclass(eq=False, slots=True)
class Start:
    """A pod that needs a node, and how it fared."""

    pod: Pod  # As its controller submits it, or as it waits in the index.
    workload: WorkloadKey
    replaces: Pod | None = None
    among: NodeSet = EVERYWHERE  # The nodes to try first.
    exists_already: bool = False
    node: str = ""
    problem: str = ""  # Why it has no node. It completes "The pod ...".
    gated: bool = False
    refused: bool = False
    pool: PoolChoice | None = None
    may_fall_back: bool = True

    @property
    def batch_key(self) -> Hashable:
        pool = self.pool and (self.pool.pool and self.pool.pool.name, self.pool.fell_back_from, self.pool.is_required)
        return self.pod.replica_key, self.among, pool

    @property
    def is_created(self) -> bool:
        """For one that has no node: whether it has passed admission."""
        return self.exists_already or bool(self.problem and not self.refused)


@dataclass(eq=False, slots=True)
class Batch:
    """Replicas that the scheduler cannot tell apart, so that the filters need to run only once for them."""

    workload: WorkloadKey
    starts: list[Start] = field(default_factory=list)
    fit: PodFit | None = None  # The last that was worked out.


def required_spreads(pod: Pod) -> list[Spread]:
    spreads = pod.shared.placement.topology_spread_constraints
    return [spread for spread in spreads if spread.when_unsatisfiable == "DoNotSchedule"]


class Scheduler:
    """Owns the new pods of one run, in batches of replicas, and the queue of those that are still Pending."""

    def __init__(
        self, world: World, preempt: Callable[[Pod, Batch], None], replace_victims: Callable[[], None]
    ) -> None:
        """`preempt` takes a placeholder away for a batch. `replace_victims` is called once no pod is being bound."""
        self._world, self._cluster = world, world.cluster
        self._preempt, self._replace_victims = preempt, replace_victims
        self.created: set[Pod] = set()
        self._batches: dict[Hashable, Batch] = {}
        self._waiting: dict[Batch, deque[Start]] = {}

    @property
    def batches(self) -> Iterable[Batch]:
        return self._batches.values()

    def start(self, starts: Iterable[Start]) -> None:
        """Bind these pods, or leave them Pending. Each takes the place of a pod of the same name."""
        starts = list(starts)
        if self._cluster.policies.with_pools:
            self._choose_pools(starts)
        self._bind(starts)
        while falling_back := [start for start in starts if self._falls_back(start)]:
            self._bind(falling_back)
        self._replace_victims()

    def _choose_pools(self, starts: list[Start]) -> None:
        replicas: dict[Hashable, list[Start]] = {}
        for start in starts:
            if not start.pool and (start.pod.gated or not start.exists_already):
                replicas.setdefault(start.pod.shared.controller or start, []).append(start)
        for alike in replicas.values():
            policies = match_policies(alike[0].pod, self._cluster).placing
            for start, pool in zip(alike, choose_pools([s.pod for s in alike], policies, self._cluster), strict=False):
                start.pool = pool._replace(deletion_cost=0)

    def _falls_back(self, start: Start) -> bool:
        """If so, it is taken out of its batch and given the other pool."""
        if start.node or start.refused or start.gated or not (start.pool and start.may_fall_back):
            return False
        if not (other := fallback_with_room(start.pod, start.pool, self._cluster, self._world.now)):
            return False
        self._leave_batch(start)
        start.pool = other
        return True

    def _leave_batch(self, start: Start) -> None:
        batch = self._batches[start.batch_key]
        batch.starts.remove(start)
        if not start.node:
            self._waiting[batch].remove(start)

    def _bind(self, starts: list[Start]) -> None:
        arrived: dict[Batch, None] = {}
        for start in starts:
            batch = self._batches.get(key := start.batch_key) or self._batches.setdefault(key, Batch(start.workload))
            batch.starts.append(start)
            self._waiting.setdefault(batch, deque()).append(start)
            arrived[batch] = None
        queue = sorted(arrived, key=self._turn)
        while self._bind_some(queue):
            queue = [batch for batch in queue if batch in self._waiting and _waits_for_other_pods(batch)]

    def retry(self) -> bool:
        """Returns whether a pod that was left Pending has been bound now."""
        progress = self._bind_some(list(self._waiting))
        self._replace_victims()
        return progress

    def withdraw(self, start: Start) -> None:
        """Take back a pod, bound or not."""
        self._leave_batch(start)
        if not start.refused and (pod := self._cluster.pods.get(start.pod.namespace, start.pod.name)):
            self._world.remove(pod)
            self._world.count_in_quotas(pod, -1)

    def _turn(self, batch: Batch) -> tuple[int, bool, bool, int, int, int]:
        """By priority, as in the scheduler. Then the pods with the least choice and the largest go first, so that
        a pod is left over only where even a good order has no room for it. A pod that ends by itself goes last, since
        it keeps a volume from the others only for a while."""
        first = batch.starts[0]
        shared = (first.replaces or first.pod).shared
        choice = self._cluster.nodes.selected_by(shared.placement).bit_count()
        cpu, memory = shared.requests.get("cpu", 0), shared.requests.get("memory", 0)
        return -shared.priority, shared.runs_to_completion, not first.pod.claims, choice, -cpu, -memory

    def _bind_some(self, batches: list[Batch]) -> bool:
        progress = False
        for batch in batches:
            waiting = self._waiting[batch]
            before = len(waiting)
            while waiting and self._bind_while_fit_holds(batch, waiting):
                pass
            progress |= len(waiting) < before
            if not waiting:
                del self._waiting[batch]
        return progress

    def _bind_while_fit_holds(self, batch: Batch, waiting: deque[Start]) -> bool:
        """Run the filters once, and bind replicas as long as the result is sure to hold. False if nothing changed."""
        world, first = self._world, waiting[0]
        batch.fit = fit = _with_original_recorded(fit_of(first.pod, self._cluster, world.now, first.pool), first.pod)
        usable = 0 if fit.waits_for else fit.usable & first.among or fit.usable
        if not (usable or fit.waits_for) and self._make_room(batch, first, fit):
            return True
        if not usable:
            problem = f"is held: {fit.waits_for}" if fit.waits_for else describe_room(fit, self._cluster)
            # Those that came earlier have mostly been told the same already.
            for start in reversed(list(takewhile(lambda each: each.problem != problem, reversed(waiting)))):
                if self._admit(start, fit):
                    start.problem, start.gated = problem, bool(fit.waits_for)
                    if not start.exists_already:
                        self._put(start, fit)
            return False
        siblings, tiers = world.siblings(batch.workload, fit.pod), preference_tiers(fit.pod, usable, self._cluster)
        while waiting and usable:
            if not self._admit(waiting[0], fit):
                for start in waiting:
                    start.problem, start.refused = waiting[0].problem, True
                return False
            start = waiting.popleft()
            preferred = next(tier & usable for tier in tiers if tier & usable)
            start.node, start.problem, start.gated = world.emptiness.emptiest(siblings.furthest(preferred)), "", False
            pod = self._put(start, fit)
            usable &= ~self._closed_by(pod, fit) if waiting else 0
        return True

    def _make_room(self, batch: Batch, start: Start, fit: PodFit) -> bool:
        victims = placeholders_in_the_way(fit, self._cluster)
        if not victims or (not start.is_created and admission_objection(fit.pod, self._cluster)):
            return False
        for victim in victims:
            self._preempt(victim, batch)
        return True

    def _admit(self, start: Start, fit: PodFit) -> bool:
        """Returns whether the pod exists now, which it does unless built-in admission refuses it."""
        if start.is_created:
            return True
        if objection := admission_objection(fit.pod, self._cluster):
            start.problem, start.refused = f"cannot be created, as {objection}", True
            return False
        start.refused = False
        self._world.count_in_quotas(fit.pod, 1)
        return True

    def _put(self, start: Start, fit: PodFit) -> Pod:
        name, node, old = start.pod.name, start.node, start.replaces
        ready = bool(node) and not (old and old.running and not old.ready)
        uid, now = f"simulated/{next(self._world.serials)}", self._world.now
        pod = replace(fit.pod, name=name, uid=uid, created=now, node=node, gates=(), running=bool(node), ready=ready)
        self._world.put(pod)
        self.created.add(pod)
        return pod

    def _closed_by(self, pod: Pod, fit: PodFit) -> NodeSet:
        """The nodes that may no longer take another replica, now that this one is bound."""
        cluster, placement = self._cluster, pod.shared.placement
        follows = fit.outcome and fit.outcome.notes
        if pod.claims or follows or placement.affinity_terms or required_spreads(pod):
            return EVERYWHERE
        left, closed = cluster.room.left(pod.node), 0
        if pod.shared.host_ports or any(lacks(left, *request) for request in pod.shared.requests.items()):
            closed = cluster.nodes.bit(pod.node)
        for term in placement.anti_affinity_terms:
            if picks(term, pod.namespace, pod, cluster.namespaces):
                closed |= cluster.nodes.domain_of(pod.node, term.topology_key)
        return closed


def _with_original_recorded(fit: PodFit, submitted: Pod) -> PodFit:
    """As the webhook does, so that a later step can replace the new pod in its turn."""
    shared, original = fit.pod.shared, submitted.shared.placement
    if not (fit.outcome and fit.outcome.policies) or shared.placement == original or submitted.gated:
        return fit
    annotations = replace(shared.annotations, original=msgspec.json.encode(original).decode())
    return fit._replace(pod=replace(fit.pod, shared=replace(shared, annotations=annotations)))


def _waits_for_other_pods(batch: Batch) -> bool:
    fit = batch.fit
    return (
        fit is None or bool(fit.waits_for) or any(e.rule in RULES_MET_BY_OTHER_PODS for e in fit.obstacles if e.nodes)
    )
