"""The pods that a workload has, and those that it would make."""

from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from podberth.model.objects import Pod
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.cluster import Cluster


def next_pod(workload: Workload, cluster: Cluster) -> Pod:
    return next(new_pods(workload, cluster))


def new_pods(workload: Workload, cluster: Cluster) -> Iterator[Pod]:
    """More pods, as its controller would submit them. None has the name of an existing pod, which it would replace."""
    pod, namespace = workload.template, workload.namespace
    for serial in count():
        if not workload.traits.has_members:
            yield replace(pod, name=f"{workload.name}-(new{f' {serial + 1}' if serial else ''})")
        elif not cluster.pods.get(namespace, name := f"{workload.name}-{serial}"):
            claims = tuple(f"{template}-{name}" for template in workload.claim_templates)
            unmade = tuple(claim for claim in claims if (namespace, claim) not in cluster.claims)
            yield replace(pod, name=name, claims=pod.claims + claims, ephemeral_claims=pod.ephemeral_claims + unmade)


def successor(workload: Workload, old: Pod) -> Pod:
    """The pod that a rollout puts in this one's place. Under the same name, the old one is not in its way."""
    pod = replace(workload.template, name=old.name)
    kept = tuple(f"{template}-{old.name}" for template in workload.claim_templates)
    return replace(pod, claims=pod.claims + kept)


class WorkloadPods:
    """Finds a workload's pods. It owns the controllers below each workload, for the namespaces asked about."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._filed: dict[str, set[str]] = {}
        self._controllers: dict[WorkloadKey, list[str]] = {}

    def of(self, workload: WorkloadKey) -> list[Pod]:
        """Those that are not finished."""
        pods, namespace = self._cluster.pods, workload.namespace
        if workload.kind == "Pod":
            return [pod for pod in [pods.get(namespace, workload.name)] if pod and not pod.finished]
        if namespace not in self._filed:
            self._filed[namespace] = set()
            for pod in pods.in_namespace(namespace):
                self.note(pod)
        return [pod for uid in self._controllers.get(workload, ()) for pod in pods.controlled_by(namespace, uid)]

    def note(self, pod: Pod) -> None:
        """For each pod that is added to the index later."""
        filed, controller = self._filed.get(pod.namespace), pod.shared.controller
        if controller and filed is not None and controller.uid not in filed:
            filed.add(controller.uid)
            for owner in self._cluster.owners.ancestry(pod).owners:
                self._controllers.setdefault(WorkloadKey(owner.kind, pod.namespace, owner.name), []).append(
                    controller.uid
                )


def workload_of(pod: Pod, cluster: Cluster) -> WorkloadKey:
    """Its topmost controller, or else the pod itself."""
    top = cluster.owners.workload(pod)
    return WorkloadKey(top.kind, pod.namespace, top.name) if top else WorkloadKey("Pod", pod.namespace, pod.name)
