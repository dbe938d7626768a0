"""The room that a new pod can take from pods of a lower priority.

Placeholders exist to be preempted, so that is played. Which other pod would go is the scheduler's choice, and stays a
doubt in `risks`.
"""

from collections import Counter
from collections.abc import Iterable

from podberth.inspection.pod_fit import PodFit
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import remaining
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.preemption import is_placeholder, node_of_placeholders
from podberth.scheduling.room import lacks

PREEMPTED = "Preempted"


def placeholders_in_the_way(fit: PodFit, cluster: Cluster) -> list[Pod]:
    """For a pod that fits nowhere: those of one node that must go for it. The least important go first."""
    pod = fit.pod
    if not cluster.pods.placeholders:
        return []
    if (node := node_of_placeholders(pod, cluster, remaining(cluster.nodes.all, fit.unattachable))) is None:
        return []
    placeholders = filter(is_placeholder, cluster.pods.on_node(node))
    lower = (other for other in placeholders if other.shared.priority < pod.shared.priority)
    room, victims = Counter(cluster.room.left(node)), []
    for other in sorted(lower, key=lambda each: (not each.terminating, each.shared.priority, -each.created, each.name)):
        if any(lacks(room, *request) for request in pod.shared.requests.items()):
            room.update(other.shared.requests)
            victims.append(other)
    return victims


def can_preempt(fit: PodFit, among: NodeSet, requests: Iterable[tuple[str, int]], cluster: Cluster) -> bool:
    """Whether one of these nodes would have room for it without the pods that it outranks."""
    others = [exclusion for exclusion in fit.obstacles if exclusion.rule != Rule.RESOURCES]
    for node in () if fit.pod.shared.never_preempts else cluster.nodes.names(remaining(among, others)):
        if victims := outranked(node, fit.pod.shared.priority, cluster):
            room = Counter(cluster.room.left(node))
            for victim in victims:
                room.update(victim.shared.requests)
            if not any(lacks(room, *request) for request in requests):
                return True
    return False


def outranked(node: str, priority: int, cluster: Cluster) -> list[Pod]:
    return [pod for pod in cluster.pods.on_node(node) if pod.shared.priority < priority and not pod.terminating]
