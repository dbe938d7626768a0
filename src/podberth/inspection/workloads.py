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


def pods_of(workload: Workload, cluster: Cluster) -> list[Pod]:
    """Those that are not finished."""
    return [
        pod
        for pod in cluster.pods.in_namespace(workload.namespace)
        if not pod.finished and any(owner.uid == workload.uid for owner in cluster.owners.ancestry(pod).owners)
    ]


def workload_of(pod: Pod, cluster: Cluster) -> WorkloadKey:
    """Its topmost controller, or else the pod itself."""
    top = cluster.owners.workload(pod)
    return WorkloadKey(top.kind, pod.namespace, top.name) if top else WorkloadKey("Pod", pod.namespace, pod.name)
