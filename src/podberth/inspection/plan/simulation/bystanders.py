"""Workloads that a change can strand or place differently, although none of their pods has to go today."""

from collections.abc import Collection, Iterable
from functools import cached_property

from podberth.decisions.enforce.candidates import has_workload_rules
from podberth.decisions.matching import match_policies
from podberth.decisions.place.ties import YIELDED
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.actions import Action
from podberth.inspection.plan.changes import Changes
from podberth.inspection.plan.placements import Sample, admitted, placed_differently, sample_pods
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.replacements import unreplaceable, verdict_on_next_pod
from podberth.inspection.plan.simulation.risks import what_is_unchecked
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.inspection.pod_fit import PodFit, fit_of
from podberth.inspection.workloads import next_pod
from podberth.model.constraints import LimitRange, ResourceQuota
from podberth.model.objects import Pod, SharedPodSpec
from podberth.model.workloads import is_handed_over, kind_named
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.node_index import NodeSet


class Exposed:
    """What one step of a plan might affect, taken before the step so that it can be compared afterwards."""

    def __init__(self, world: World, pods: list[Pod], cron_jobs: list[Workload], samples: list[Sample]) -> None:
        self._world, self._cluster = world, world.cluster
        self._pods, self._samples = pods, samples
        self._cron_jobs = [each for each in cron_jobs if self._next_run(each).outcome != Outcome.STRANDED]
        self._were_unreplaceable = unreplaceable(world, pods).keys()
        self._placed_differently: dict[WorkloadKey, tuple[Action, PodFit]] = {}

    def compare_admission(self, but: Collection[WorkloadKey] = ()) -> None:
        """Leaves out these workloads, whose manifests make new pods at once."""
        samples = [sample for sample in self._samples if sample.workload not in but]
        self._cron_jobs = [each for each in self._cron_jobs if each.key not in but]
        self._placed_differently = placed_differently(samples, self._cluster, self._world.now)

    def judge(self, play: Play, also: Iterable[Pod] = ()) -> None:
        """Once nothing moves any more."""
        world, different = self._world, self._placed_differently
        pods = (*self._pods, *also, *(pod for workload in different for pod in world.replicas(workload)))
        staying = (
            pod for pod in pods if self._cluster.pods.get(pod.namespace, pod.name) is pod and not is_handed_over(pod)
        )
        for workload, verdict in unreplaceable(world, (p for p in staying if p not in play.scheduler.created)).items():
            if workload in different or workload not in self._were_unreplaceable:
                play.verdicts.add(verdict, fallback=True)
        for verdict in map(self._next_run, self._cron_jobs):
            if verdict.outcome == Outcome.STRANDED:
                play.verdicts.add(verdict, fallback=True)
        for workload, (action, fit) in different.items():
            play.workload_actions[workload] = action
            if kind_named(workload.kind).is_periodic:
                play.verdicts.add(verdict_on_next_pod(workload, fit, self._cluster), fallback=True)
            elif workload.kind != "Pod" and (pod := next(iter(world.replicas(workload)), None)):
                play.verdicts.add(self._verdict_on_placement(workload, play.replacement(pod, pod.name)), fallback=True)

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
            for note in admitted(self._world.enforcement.replacement(pod), self._cluster).notes:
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
        pods = [
            *self._counting_on(touched),
            *(pod for name in touched for pod in cluster.pods.on_node(name)),
            *(pod for namespace in limited for pod in cluster.pods.in_namespace(namespace) if not pod.finished),
        ]
        return Exposed(self._world, pods, list(self._cron_jobs.values()), samples)

    def exposed_to_failure(self, changes: Changes, touched: list[str]) -> Exposed:
        """In the cluster as these changes have left it."""
        cron_jobs = self._cron_jobs | {each.key: each for each in changes.workloads if each.traits.is_periodic}
        samples = [sample._replace(admitted=admitted(sample.pod, self._cluster)) for sample in self._tied]
        return Exposed(self._world, self._counting_on(touched), list(cron_jobs.values()), samples)

    @cached_property
    def _samples(self) -> list[Sample]:
        cluster = self._cluster
        return [Sample(key, pod, admitted(pod, cluster)) for key, pod in sample_pods(self._inventory, cluster)]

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
