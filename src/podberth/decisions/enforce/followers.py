"""The pods that must run beside another, and so limit where an optional move may take it."""

from collections.abc import Iterator

from podberth.decisions.matching import applies, peer_selector
from podberth.model.objects import Pod, one_of_each
from podberth.model.workloads import is_handed_over
from podberth.scheduling.affinity import pods_on
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_index import Query
from podberth.scheduling.selectors import selects


def followers(pod: Pod, cluster: Cluster) -> Iterator[tuple[Pod, NodeSet]]:
    """The pods that only this one keeps rightly placed, each with the nodes on which a replacement would do so too."""
    nodes, pods = cluster.nodes, cluster.pods
    for held, _ in pods.terms_picking(pod):
        if held.anti:
            continue
        domain, holders = nodes.domain_of(pod.node, held.term.topology_key), pods.presence_of_holders(held)
        nearby = (other for name in nodes.names(holders.nodes & domain) for other in holders.by_node[name])
        for follower in one_of_each(other for other in nearby if other is not pod and not other.terminating):
            anchors = pods_on(cluster, Query(follower.shared.placement.affinity_terms, held.home), domain, pod)
            if not any(anchor is not follower and _stays(anchor, cluster) for anchor in anchors):
                yield follower, domain
    for policy in cluster.policies.with_peers:
        follow = policy.spec.place.follow if policy.spec.place and policy.active else None
        if follow and selects(follow.pod_selector, pod.labels):
            domain = nodes.domain_of(pod.node, follow.topology_key)
            for other in (other for name in nodes.names(domain) for other in pods.on_node(name)):
                is_neighbour = other.namespace == pod.namespace and other is not pod and not other.terminating
                if (
                    is_neighbour
                    and selects(peer_selector(follow, other), pod.labels)
                    and applies(policy, other, cluster)
                ):
                    yield other, domain


def nodes_beside_followers(pod: Pod, cluster: Cluster) -> NodeSet:
    allowed = cluster.nodes.all
    for _, domain in followers(pod, cluster):
        allowed &= domain
    return allowed


def follower_left_behind(old: Pod, cluster: Cluster) -> str:
    """Completes "The replacement's node ...", once that has one."""
    for follower, _ in followers(old, cluster) if is_handed_over(old) else ():
        return f"is away from {follower}, which must run beside it"
    return ""


def _stays(pod: Pod, cluster: Cluster) -> bool:
    cleared = any(new.uid == pod.uid for new in cluster.reserved.in_namespace(pod.namespace))
    return not (pod.terminating or cleared or is_handed_over(pod))
