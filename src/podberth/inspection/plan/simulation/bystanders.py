"""Workloads that a change can strand or place differently, although none of their pods has to go today."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from podberth.decisions.enforce.candidates import has_workload_rules
from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import PlacementResult, Stage, describe_additions, place, resubmitted
from podberth.decisions.place.ties import YIELDED
from podberth.decisions.pools.rules import PoolChoice, pooling_policy
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.actions import Action
from podberth.inspection.plan.changes import Changes
from podberth.inspection.plan.simulation.any_order import pool_of
from podberth.inspection.plan.simulation.disruptions import is_displaceable
from podberth.inspection.plan.simulation.next_pods import placement_action, verdict_on_next_pod
from podberth.inspection.plan.simulation.play import ALL_AT_ONCE, Play
from podberth.inspection.plan.simulation.risks import what_is_unchecked
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome, Verdict, worst_of_each
from podberth.inspection.pod_fit import PodFit, fit_of
from podberth.inspection.workloads import next_pod, workload_of
from podberth.model.constraints import LimitRange, ResourceQuota
from podberth.model.objects import Namespace, Pod, SharedPodSpec, one_of_each
from podberth.model.workloads import is_handed_over, kind_named
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.quota import admission_objection


class Sample(NamedTuple):
    """A pod that may be created, and what admission makes of it before the change."""

    workload: WorkloadKey
    pod: Pod
    admitted: PlacementResult


class Exposed:
    """What one step of a plan might affect, taken before the step so that it can be compared afterwards."""

    def __init__(self, world: World, pods: list[Pod], cron_jobs: list[Workload], samples: list[Sample]) -> None:
        self._world, self._cluster = world, world.cluster
        self._pods, self._samples = pods, samples
        self._cron_jobs = [each for each in cron_jobs if self._next_run(each).outcome != Outcome.STRANDED]
        self._were_unreplaceable = _unreplaceable(world, pods).keys()
        self._placed_differently: dict[WorkloadKey, tuple[Action, PodFit]] = {}

    def compare_admission(self, but: Collection[WorkloadKey] = ()) -> None:
        """Leaves out these workloads, whose manifests make new pods at once."""
        cluster, found = self._cluster, self._placed_differently
        self._cron_jobs = [each for each in self._cron_jobs if each.key not in but]
        for workload, pod, old in self._samples:
            if workload in found or workload in but:
                continue
            new = _admitted(pod, cluster)
            if _essence(old) != _essence(new):
                dropped, fit = describe_additions(new.placement, old.placement), fit_of(pod, cluster, self._world.now)
                subject = f"Created again, {pod}" if workload.kind == "Pod" else f"The next pod of {workload}"
                found[workload] = placement_action(workload, subject, pod, fit, cluster, dropped), fit

    def judge(self, play: Play, also: Iterable[Pod] = ()) -> Iterator[Verdict]:
        """Once nothing moves any more. The `place` actions go into the play."""
        world, different = self._world, self._placed_differently
        pods = (*self._pods, *also, *(pod for workload in different for pod in world.replicas(workload)))
        staying = (pod for pod in pods if self._cluster.pods.get(pod.namespace, pod.name) is pod)
        settled = (pod for pod in staying if not (is_handed_over(pod) or pod in play.scheduler.created))
        for workload, verdict in _unreplaceable(world, settled).items():
            if workload in different or workload not in self._were_unreplaceable:
                yield verdict
        yield from (verdict for verdict in map(self._next_run, self._cron_jobs) if verdict.outcome == Outcome.STRANDED)
        for workload, (action, fit) in different.items():
            play.workload_actions[workload] = action
            if kind_named(workload.kind).is_periodic:
                yield verdict_on_next_pod(workload, fit, self._cluster)
            elif workload.kind != "Pod" and (pod := next(iter(world.replicas(workload)), None)):
                yield self._verdict_on_placement(workload, play.replacement(pod, pod.name))

    def _next_run(self, cron_job: Workload) -> Verdict:
        pod = with_admission_defaults(next_pod(cron_job, self._cluster), self._cluster)
        return verdict_on_next_pod(cron_job.key, fit_of(pod, self._cluster, self._world.now), self._cluster)

    def _verdict_on_placement(self, workload: WorkloadKey, replacement: Pod) -> Verdict:
        fit = fit_of(replacement, self._cluster, self._world.now)
        if not (fit.usable and fit.scheduler.nodes) and not any(pod.node for pod in self._world.replicas(workload)):
            return verdict_on_next_pod(workload, fit, self._cluster)
        if doubt := what_is_unchecked(fit, replacement):
            return Verdict.on(workload, Outcome.UNKNOWN, f"Its next pod {doubt}")
        message = "Its pods are placed differently when they are next replaced"
        for pod in (pod for pod in self._world.replicas(workload) if pod.claims):
            for note in _admitted(self._world.enforcement.replacement(pod), self._cluster).notes:
                if note.reason == YIELDED:
                    return Verdict.on(workload, Outcome.MOVES, f"{message}, but {pod} {note.message}")
        return Verdict.on(workload, Outcome.MOVES, message)


class Bystanders:
    """Finds what is exposed to a change without a look at the whole cluster. Make it before any change."""

    def __init__(self, inventory: Inventory, world: World) -> None:
        self._inventory, self._world, self._cluster = inventory, world, world.cluster
        self._cron_jobs = {key: each for key, each in sorted(inventory.workloads.items()) if each.traits.is_periodic}
        self._misplaced = self._find_misplaced()
        has_placing = any(policy.spec.place for policy in self._cluster.policies)
        self._tied = [sample for sample in self._samples if self._is_tied(sample)] if has_placing else []

    def exposed_to(self, changes: Changes, touched: list[str]) -> Exposed:
        cluster, samples = self._cluster, self._tied
        if changes.go_beyond_nodes:
            samples = [sample for sample in self._samples if sample.workload.kind != "Pod" or changes.policies]
        limited = {item.namespace for _, item in changes.objects if isinstance(item, ResourceQuota | LimitRange)}
        limited.update(item.name for _, item in changes.objects if isinstance(item, Namespace))
        pods = [
            *self._counting_on(touched),
            *(pod for name in touched for pod in cluster.pods.on_node(name)),
            *(pod for namespace in limited for pod in cluster.pods.in_namespace(namespace) if not pod.finished),
        ]
        return Exposed(self._world, pods, list(self._cron_jobs.values()), samples)

    def exposed_to_failure(self, changes: Changes, touched: list[str]) -> Exposed:
        """In the cluster as these changes have left it."""
        cron_jobs = self._cron_jobs | {each.key: each for each in changes.workloads if each.traits.is_periodic}
        samples = [sample._replace(admitted=_admitted(sample.pod, self._cluster)) for sample in self._tied]
        return Exposed(self._world, self._counting_on(touched), list(cron_jobs.values()), samples)

    @cached_property
    def _samples(self) -> list[Sample]:
        """A pod of every kind that may be created: each template's, then those of existing pods."""
        cluster, workloads = self._cluster, self._inventory.workloads
        pods = [next_pod(each, cluster) for _, each in sorted(workloads.items()) if not each.traits.runs_daemons]
        unlike = one_of_each(pod for pod in cluster.pods if not pod.shared.is_daemon)
        for pod in sorted(unlike, key=lambda pod: (pod.namespace, pod.name)):
            if pod.node and (pod.claims or workload_of(pod, cluster) not in workloads):
                pods.append(resubmitted(pod))
        return [Sample(workload_of(pod, cluster), pod, _admitted(pod, cluster)) for pod in pods]

    def _is_tied(self, sample: Sample) -> bool:
        """Whether a change to nodes alone can alter what admission makes of it."""
        matched = match_policies(sample.pod, self._cluster)
        placing = (policy for policy in matched.policies if policy.spec.place)
        by_others = any(sample.pod.claims or policy.peer_selectors for policy in placing)
        is_tied = bool(sample.admitted.tied_to) or by_others or has_workload_rules(matched)
        return is_tied and sample.workload.kind != "Pod"

    def _find_misplaced(self) -> list[tuple[Pod, NodeSet]]:
        """The pods that could not start again on their own node, each with the nodes that would suit it."""
        nodes, found = self._cluster.nodes, []
        suitable: dict[SharedPodSpec, NodeSet] = {}
        for pod in self._cluster.pods:
            if pod.node and not (pod.shared.is_daemon or pod.finished):
                if pod.shared not in suitable:
                    placement = pod.shared.placement
                    suitable[pod.shared] = nodes.selected_by(placement) & ~nodes.untolerated(placement.tolerations)
                if not suitable[pod.shared] & nodes.bit(pod.node):
                    found.append((pod, suitable[pod.shared]))
        return found

    def _counting_on(self, touched: list[str]) -> list[Pod]:
        pods, nodes = self._cluster.pods, self._cluster.nodes.set_of(touched)
        exposed = (pod for pod, suitable in self._misplaced if suitable & nodes)
        return [pod for pod in exposed if pods.get(pod.namespace, pod.name) is pod]


def _admitted(pod: Pod, cluster: Cluster) -> PlacementResult:
    """With the rules for any of its pools, as each replica may get another."""
    placing = match_policies(pod, cluster).placing
    pooling = pooling_policy(placing)
    return place(pod, placing, cluster, Stage.AFRESH, pool=PoolChoice(pooling, None) if pooling else None)


def _essence(admitted: PlacementResult) -> tuple[object, ...]:
    return admitted.placement, admitted.waits_for, admitted.pool and admitted.pool.policy.pools


def _unreplaceable(world: World, pods: Iterable[Pod]) -> dict[WorkloadKey, Verdict]:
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
    found: list[Verdict] = []
    if leaving:
        with world.trial():
            departures = [play.delete_pod(pod, ALL_AT_ONCE) for pod in leaving]
            play.start_replacements(departures)
        for departure in departures:
            if (start := departure.start) and not start.node:
                outcome = Outcome.UNKNOWN if start.gated else Outcome.STRANDED
                message = f"{departure.pod} stays on {departure.pod.node}, but its next replacement {start.problem}"
                found.append(
                    Verdict.on(departure.workload, outcome, message, () if start.gated else [departure.pod.node])
                )
    return {verdict.workload: verdict for verdict in worst_of_each(found)}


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
