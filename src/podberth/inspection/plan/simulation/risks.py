"""Why the real cluster might treat a new pod otherwise than the simulation did."""

from collections import Counter

from podberth.inspection.plan.simulation.any_order import AnyOrder, Contender
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.preemption import PREEMPTED, can_preempt, outranked
from podberth.inspection.plan.simulation.scheduler import Batch, required_spreads
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome
from podberth.inspection.pod_fit import PodFit, name_nodes
from podberth.model import names
from podberth.model.messages import some
from podberth.model.objects import Pod
from podberth.scheduling.fit import summarise
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_index import Query
from podberth.scheduling.pod_terms import all_pick, picks
from podberth.scheduling.quota import admission_objection
from podberth.scheduling.selectors import selects


class SchedulingRisks:
    """Owns the risk to each batch of new pods. Like `AnyOrder`, it takes the new pods out of the index."""

    def __init__(self, play: Play) -> None:
        self._play, self._cluster = play, play.cluster
        self._any_order = AnyOrder(play.world, play.scheduler.batches)
        refused = (each.fit.pod for each in play.scheduler.batches if each.fit and any(s.refused for s in each.starts))
        self._over_quota = {
            pod.namespace for pod in refused if not admission_objection(pod, play.cluster, with_quotas=False)
        }
        paced = Counter((each.workload, each.pace) for each in play.departures.values())
        self._going_in_turns = {workload for (workload, pace), count in paced.items() if count > pace.at_once}
        self._preemptors: dict[tuple[int, NodeSet], Batch] = {}
        self.about: dict[Batch, str] = {}
        """Each completes "The pod ..."."""
        self.preempting: set[Batch] = set()
        """These found no room, or might not, but outrank pods whose room would do."""
        for contender in self._any_order.contenders:
            if doubt := self._doubt(contender):
                self.about[contender.batch] = doubt

    def conclude_victims(self) -> None:
        """The workloads that the scheduler might preempt to make room."""
        world, cluster = self._play.world, self._cluster
        preempted = {each.workload for each in self._play.departures.values() if each.reason == PREEMPTED}
        for (priority, pool), batch in self._preemptors.items():
            pods = (pod for node in cluster.nodes.names(pool) for pod in outranked(node, priority, cluster))
            message = f"It may be preempted for {batch.workload}, which has a higher priority and may lack room"
            for workload in dict.fromkeys(map(world.workload_of, pods)):
                if priority > 0 or workload not in preempted:
                    self._play.conclude(workload, Outcome.UNKNOWN, message)

    def _doubt(self, contender: Contender) -> str:
        batch, pod, nodes = contender.batch, contender.pod, self._cluster.nodes
        sure = self._any_order.is_sure(contender)
        fit, priority = batch.fit or contender.fit, pod.shared.priority
        may_preempt = not sure and priority > self._play.world.lowest_priority
        if may_preempt and can_preempt(fit, contender.pool, contender.requests, self._cluster):
            self.preempting.add(batch)
            self._preemptors.setdefault((priority, contender.pool), batch)
        elif batch in self._play.preemptors:
            # The scheduler may prefer another placeholder.
            self._preemptors.setdefault((min(priority, 0), contender.pool), batch)
        sure = sure or (may_preempt and self._any_order.outranks_its_rivals(contender))
        if doubt := what_is_unchecked(fit, batch.starts[0].pod):
            return doubt
        if batch.starts[0].replaces and (vacated := contender.possible & self._play.vacated):
            return f"tolerates what empties {name_nodes(vacated, self._cluster)}, and may be bound there again"
        if unattachable := contender.fit.scheduler.nodes & ~contender.fit.usable:
            return f"may be bound where it cannot start ({summarise(contender.fit.unattachable, unattachable)})"
        if unready := contender.possible & nodes.unready:
            return f"may be bound to a node that is not ready ({name_nodes(unready, self._cluster)})"
        if contender.fit.waits_for or pod.shared.placement != fit.pod.shared.placement:
            return "is tied by a policy to a pod that moves too, so its room depends on where that one starts"
        if batch.workload in self._going_in_turns and self._founds_a_group(pod):
            return "must join its own kind, so an old pod that waits for its turn may draw it to where it cannot go"
        for name in pod.claims:
            claim = self._cluster.claims.get((pod.namespace, name))
            if claim and (claim.single_node or claim.single_pod) and self._any_order.claim_sharers(pod, name) > 1:
                return f'shares claim "{name}" with another new pod, and the two may be bound to different nodes'
        if pod.namespace in self._over_quota:
            return "competes for a ResourceQuota that does not suffice for all new pods"
        return "" if sure else "fits in the order that was tried, but other new pods could take its place first"

    def _founds_a_group(self, pod: Pod) -> bool:
        """Whether it has affinity to its own kind, of which no pod stays."""
        terms, cluster = pod.shared.placement.affinity_terms, self._cluster
        is_own_kind = bool(terms) and all_pick(terms, pod.namespace, pod, cluster.namespaces)
        return is_own_kind and not cluster.pods.presence(Query(terms, pod.namespace)).nodes


def what_is_unchecked(fit: PodFit, submitted: Pod) -> str:
    """Completes "The pod ...", or is empty."""
    if fit.scheduler.unchecked:
        return f"depends on {some(fit.scheduler.unchecked)}, which podberth does not check"
    if fit.matched.undecided:
        return f"has owners that were not read, so policy {some(fit.matched.undecided)} may apply"
    if gates := [gate for gate in submitted.gates if gate != names.GATE]:
        return f"starts only once another controller lifts its scheduling gate {some(gates)}"
    return ""


def conclude_shared_fate(play: Play, made: Play, failing: NodeSet) -> None:
    """The workloads whose Ready pods the first step has made, if the scheduler may put them all on failing nodes."""
    world = play.world
    fits = {batch.workload: batch.fit for batch in made.scheduler.batches if batch.fit and batch.fit.usable & failing}
    for workload, fit in fits.items():
        ready = [pod for pod in world.replicas(workload) if pod.ready]
        survivors = {pod for pod in ready if not world.cluster.nodes.bit(pod.node) & failing}
        if survivors and survivors <= made.scheduler.created and not is_kept_apart(world, fit.pod, len(ready), failing):
            message = "No required rule keeps its new pods from all starting on the nodes that then go"
            play.conclude(workload, Outcome.UNKNOWN, message)


def is_kept_apart(world: World, pod: Pod, replicas: int, failing: NodeSet) -> bool:
    """Whether a required rule sends at least one of the replicas to a domain without failing nodes."""
    nodes, terms = world.cluster.nodes, pod.shared.placement.anti_affinity_terms
    own_terms = (term for term in terms if picks(term, pod.namespace, pod, world.cluster.namespaces))
    own_spreads = (spread for spread in required_spreads(pod) if selects(spread.label_selector, pod.labels))
    limits = [(term.topology_key, 1) for term in own_terms] + [(s.topology_key, s.max_skew) for s in own_spreads]
    selected = nodes.selected_by(pod.shared.placement)
    for key, most_in_each in limits:
        hit = {nodes.by_name[name].labels.get(key) for name in nodes.names(failing)}
        if None not in hit and selected & ~nodes.widen(failing, key) and replicas > most_in_each * len(hit):
            return True
    return False
