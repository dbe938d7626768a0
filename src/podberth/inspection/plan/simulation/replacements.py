"""Pods that stay for now, but whose next replacement would fit nowhere."""

from collections.abc import Hashable, Iterable

from podberth.inspection.plan.simulation.disruptions import is_displaceable
from podberth.inspection.plan.simulation.packing import pool_of
from podberth.inspection.plan.simulation.play import ALL_AT_ONCE, Play
from podberth.inspection.plan.simulation.risks import what_is_unchecked
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.inspection.pod_fit import PodFit, describe_room, fit_of
from podberth.model.objects import Pod
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.quota import admission_objection


def unreplaceable(world: World, pods: Iterable[Pod]) -> dict[WorkloadKey, Verdict]:
    """Replaces together those of these pods that could not start again where they are, and takes that back."""
    play, nodes = Play(world), world.cluster.nodes
    homes: dict[Hashable, NodeSet] = {}
    leaving = []
    for pod in sorted(set(pods), key=lambda pod: (pod.namespace, pod.name)):
        if pod.node and pod.shared.controller and is_displaceable(pod):
            if (key := pod.replica_key) not in homes:
                homes[key] = _nodes_to_restart_on(play, pod)
            if not homes[key] & nodes.bit(pod.node):
                leaving.append(pod)
    found: dict[WorkloadKey, Verdict] = {}
    if leaving:
        with world.trial():
            departures = [play.delete_pod(pod, ALL_AT_ONCE) for pod in leaving]
            play.start_replacements(departures)
        for departure in departures:
            if (start := departure.start) and not start.node:
                outcome = Outcome.UNKNOWN if start.gated else Outcome.STRANDED
                message = f"{departure.pod} stays on {departure.pod.node}, but its next replacement {start.problem}"
                found.setdefault(departure.workload, Verdict.on(departure.workload, outcome, message))
    return found


def verdict_on_next_pod(workload: WorkloadKey, fit: PodFit, cluster: Cluster) -> Verdict:
    """For a workload that has no pod at present, such as a CronJob between its runs."""
    if objection := admission_objection(fit.pod, cluster):
        return Verdict.on(workload, Outcome.STRANDED, f"Its next pod cannot be created, as {objection}")
    if fit.waits_for:
        return Verdict.on(workload, Outcome.UNKNOWN, f"Its next pod is held: {fit.waits_for}")
    if fit.usable and (doubt := what_is_unchecked(fit, fit.pod)):
        return Verdict.on(workload, Outcome.UNKNOWN, f"Its next pod {doubt}")
    outcome = Outcome.MOVES if fit.usable else Outcome.STRANDED
    return Verdict.on(workload, outcome, f"Its next pod {describe_room(fit, cluster)}")


def _nodes_to_restart_on(play: Play, pod: Pod) -> NodeSet:
    """The nodes on which such a pod, if it runs there, would leave the very place that its replacement needs."""
    fit = fit_of(play.replacement(pod, pod.name), play.cluster, play.world.now)
    if fit.waits_for or _pod_rules(fit.pod) != _pod_rules(pod) or admission_objection(fit.pod, play.cluster, pod):
        return 0
    return pool_of(fit, play.cluster)


def _pod_rules(pod: Pod) -> Hashable:
    """Only their number, as the API server rewrites the terms of a pod that it stores."""
    placement = pod.shared.placement
    return len(placement.affinity_terms), len(placement.anti_affinity_terms), len(placement.topology_spread_constraints)
