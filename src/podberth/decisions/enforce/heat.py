"""How loaded a node is under a policy's limits, by requests or by usage. Moves under way count as done."""

from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.matching import match_policies
from podberth.model.objects import Pod
from podberth.model.policy import LoadLimits
from podberth.model.reasons import LOAD_RULE
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.usage import RESOURCES, Amounts, added, percentages_of, requests_of


def limits_of(pod: Pod, cluster: Cluster) -> LoadLimits | None:
    """None unless the rule Load reaches it."""
    if not cluster.policies.load_limits:
        return None
    directive = directive_for(LOAD_RULE, pod, match_policies(pod, cluster).policies)
    return directive.policy.load_limits if directive and directive.policy else None


def size_of(pod: Pod, limits: LoadLimits, cluster: Cluster) -> Amounts:
    return cluster.usage.of_pod(pod) if limits.by == "Usage" else requests_of(pod)


def percentages(amounts: Amounts, node: str, cluster: Cluster) -> Amounts:
    return percentages_of(cluster.nodes.by_name[node], amounts)


def beyond(shares: Amounts, limits: LoadLimits, margin: int = 0) -> Amounts:
    """By how many points each is above its limit."""
    return tuple(
        max(share - limit + margin, 0) for share, limit in zip(shares, (limits.cpu, limits.memory), strict=True)
    )


def hot_load(node: str, limits: LoadLimits, cluster: Cluster, staying: Pod | None = None) -> Amounts | None:
    """In percent, without the pods that are leaving, except `staying`. None unless the node is sure to be hot."""
    if not cluster.nodes.bit(node):
        return None
    load = cluster.usage.at_least(node, limits.window_seconds) if limits.by == "Usage" else _requested(node, cluster)
    if not (load and any(beyond(percentages(load, node, cluster), limits))):
        return None
    cleared = {pod.uid for pod in cluster.reserved}
    for pod in cluster.pods.on_node(node):
        if (pod.terminating or is_handed_over(pod) or pod.uid in cleared) and pod is not staying:
            load = added(load, size_of(pod, limits, cluster), -1)
    shares = percentages(load, node, cluster)
    return shares if any(beyond(shares, limits)) else None


def load_with(node: str, size: Amounts, limits: LoadLimits, cluster: Cluster) -> Amounts | None:
    """In percent, the most that the node would have with one more pod. None if its usage is not known."""
    if limits.by == "Requests":
        return percentages(added(_requested(node, cluster), size), node, cluster)
    if (load := cluster.usage.at_most(node, limits.window_seconds)) is None:
        return None
    for expected in cluster.reserved.on_node(node):
        load = added(load, cluster.usage.of_pod(expected))
    return percentages(added(load, size), node, cluster)


def nodes_that_stay_below(pod: Pod, limits: LoadLimits, margin: int, among: NodeSet, cluster: Cluster) -> NodeSet:
    """Those that would be this many points below both limits, with a replica of this pod."""
    size = size_of(pod, limits, cluster)
    if limits.by == "Requests":
        for resource, amount, limit in zip(RESOURCES, size, (limits.cpu, limits.memory), strict=True):
            among &= ~cluster.room.short_of(resource, int(amount), among, up_to_percent=limit - margin)
        return among
    cool = 0
    for node in cluster.usage.coolest(cluster.nodes, among, (limits.cpu - margin, limits.memory - margin)):
        if (load := load_with(node, size, limits, cluster)) and not any(beyond(load, limits, margin)):
            cool |= cluster.nodes.bit(node)
    return cool


def _requested(node: str, cluster: Cluster) -> Amounts:
    allocatable, left = cluster.nodes.by_name[node].allocatable, cluster.room.left(node)
    return tuple(allocatable.get(name, 0) - left.get(name, 0) for name in RESOURCES)
