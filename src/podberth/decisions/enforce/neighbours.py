"""What a surge would do to the other controllers that watch a Deployment."""

from podberth.model.autoscalers import Autoscaler
from podberth.model.objects import OwnerRef, Pod
from podberth.model.rules import LabelSelector
from podberth.model.workloads.workload import Workload
from podberth.scheduling.cluster import Cluster

_FLAGGER = ("flagger.app", "Canary")
_ACTS_ON_AVAILABILITY = {
    ("serving.knative.dev", "Revision"): "Knative",
    _FLAGGER: "Flagger",
    ("operators.coreos.com", "ClusterServiceVersion"): "OLM",
    ("openfaas.com", "Function"): "OpenFaaS",
}
_OPENFAAS_LABEL = "faas_function"  # Without its operator, OpenFaaS gives a function's Deployment no owner.


def harm_to_controllers(pod: Pod, cluster: Cluster) -> str:
    """Why a surge of this pod would cost something, with the way out; empty if it would not, or if it cannot surge."""
    if not (workload := cluster.owners.read_surging_workload(pod)):
        return ""
    owners = cluster.owners.ancestry(pod).owners
    for autoscaler in cluster.in_namespace(Autoscaler, pod.namespace):
        if workload.replicas < autoscaler.grows_below and any(_scales(autoscaler, owner) for owner in owners):
            return _would_grow(autoscaler)
    if (watcher := _watcher(pod, workload, owners, cluster)) and _becomes_unavailable(pod, workload, cluster):
        return (
            f"a surge would make {workload} Available=False for a while, and {watcher} acts on that; "
            "give it a maxUnavailable that spares one more pod, or exclude it from the policy"
        )
    return ""


def counts_extra_pods(pod: Pod, cluster: Cluster) -> bool:
    """Whether its workload has an autoscaler that several extra pods could make scale up, where one does not."""
    counting = (each for each in cluster.in_namespace(Autoscaler, pod.namespace) if each.counts_extra_pods)
    return any(_scales(autoscaler, owner) for autoscaler in counting for owner in cluster.owners.ancestry(pod).owners)


def _scales(autoscaler: Autoscaler, owner: OwnerRef) -> bool:
    """It may also scale a custom resource that owns the Deployment."""
    target = autoscaler.target
    return (target.kind, target.name) == (owner.kind, owner.name) and target.group in ("", owner.group)


def _would_grow(autoscaler: Autoscaler) -> str:
    scales = f"HorizontalPodAutoscaler {autoscaler.name} scales on {autoscaler.metric}"
    if not autoscaler.usage_known:
        return f"{scales} and reports no usage, so a surge might add a replica for good; see that it gets its metrics"
    return (
        f"{scales}, so it would count a surge's extra pod and add a replica for good; raise its target, or scale on CPU"
    )


def _becomes_unavailable(pod: Pod, workload: Workload, cluster: Cluster) -> bool:
    """A Deployment's status leaves out the pods that are handed over, although they serve."""
    assert pod.shared.controller
    siblings = cluster.pods.controlled_by(pod.namespace, pod.shared.controller.uid)
    leaving = {pod.uid, *(new.uid for new in cluster.reserved.in_namespace(pod.namespace))}
    available = sum(other.ready and not other.terminating and other.uid not in leaving for other in siblings)
    return available < workload.replicas - workload.traits.most_unavailable(workload.strategy, workload.replicas)


def _watcher(pod: Pod, workload: Workload, owners: tuple[OwnerRef, ...], cluster: Cluster) -> str:
    for owner in owners:
        if name := _ACTS_ON_AVAILABILITY.get((owner.group, owner.kind)):
            return name
    if _OPENFAAS_LABEL in pod.labels:
        return "OpenFaaS"
    return "Flagger" if _is_canary(workload, cluster) else ""


def _is_canary(workload: Workload, cluster: Cluster) -> bool:
    """Flagger owns only its copy of a Deployment, whose name and selector label end in -primary."""
    for key, value in workload.selector.match_labels.items():
        for copy in cluster.pods.select(workload.namespace, LabelSelector({key: f"{value}-primary"})):
            if copy.shared.controller and copy.shared.controller.name.startswith(f"{workload.name}-primary-"):
                # The operator may have had no cause to read the copy's owners.
                ancestry = cluster.owners.ancestry(copy)
                return bool(ancestry.unknown) or any(owner.is_a(*_FLAGGER) for owner in ancestry.owners)
    return False
