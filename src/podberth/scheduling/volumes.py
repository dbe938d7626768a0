"""Where a pod's volumes can be reached, and who has them in use."""

import re
from collections.abc import Iterator

from podberth.model.decoding import ZONE_LABELS
from podberth.model.messages import Exclusion, Rule
from podberth.model.names import HOSTNAME
from podberth.model.objects import Claim, Pod, Volume
from podberth.model.rules import NodeTerm, Requirement
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeIndex, NodeSet, union

_NODE_KEY = re.compile("(node|host)-?(name|id)?$", re.IGNORECASE)  # How the drivers of local volumes name their label.


def reach(volume: Volume, nodes: NodeIndex) -> NodeSet:
    """The nodes that pass the volume's node affinity and zone labels."""
    reachable = nodes.all if volume.node_terms is None else union(_meeting(term, nodes) for term in volume.node_terms)
    for key, value in volume.zone_labels.items():
        zones = [zone.strip() for zone in value.split("__")]
        if all(zones):  # The scheduler skips a label that it cannot parse.
            inside = union(nodes.labelled(key, zone) for zone in zones)
            if stand_in := ZONE_LABELS[key]:
                inside |= union(nodes.labelled(stand_in, zone) for zone in zones) & ~nodes.by_key.get(key, 0)
            reachable &= inside | ~union(nodes.by_key.get(label, 0) for label in ZONE_LABELS)
    return reachable


def node_of_local_volume(volume: Volume, nodes: NodeIndex) -> str:
    """Empty if it is not local. A zone or a rack that has one node today may get another."""
    if (reachable := reach(volume, nodes)).bit_count() != 1:
        return ""
    node = nodes.by_name[next(nodes.names(reachable))]
    own_names = {node.name, node.labels.get(HOSTNAME)}
    asked = (each for term in volume.node_terms or () for each in term.match_expressions if each.operator == "In")
    return node.name if any(_NODE_KEY.search(each.key) or own_names & set(each.values) for each in asked) else ""


def is_on_named_hosts(volume: Volume, nodes: NodeIndex) -> bool:
    """Whether each alternative lists its hosts, as a replicated local volume does, so that no new node can reach it."""

    def lists_hosts(each: Requirement) -> bool:
        are_hosts = (nodes.bit(value) or nodes.labelled(HOSTNAME, value) for value in each.values)
        return each.operator == "In" and bool(_NODE_KEY.search(each.key) or any(are_hosts))

    terms = volume.node_terms or ()
    return bool(terms) and all(any(map(lists_hosts, term.match_expressions)) for term in terms)


def _meeting(term: NodeTerm, nodes: NodeIndex) -> NodeSet:
    """The scheduler shows a volume's terms the node's labels only, so a requirement on its name always holds."""
    by_labels = NodeTerm(term.match_expressions)
    return nodes.all if term.match_fields and by_labels.is_empty else nodes.with_terms((by_labels,))


def other_users(pod: Pod, claim: str, cluster: Cluster) -> list[Pod]:
    """The unfinished pods that use this claim, apart from the pod itself or an earlier one of its name."""
    return [user for user in cluster.pods.using_claim(pod.namespace, claim) if user.name != pod.name]


def holders(pod: Pod, claim: str, cluster: Cluster) -> list[Pod]:
    """The other users that are bound, the one with the best claim to the volume first."""
    bound = [user for user in other_users(pod, claim, cluster) if user.node]
    return sorted(bound, key=lambda user: (user.terminating, not user.running, user.created, user.name))


def volume_exclusions(pod: Pod, cluster: Cluster) -> Iterator[Exclusion]:
    nodes = cluster.nodes
    for name in pod.claims:
        claim = cluster.claims.get((pod.namespace, name))
        if claim is None or claim.terminating:
            if name not in pod.ephemeral_claims:
                state = "is being deleted" if claim else "does not exist"
                yield Exclusion(Rule.VOLUME_AFFINITY, f'cannot mount claim "{name}", which {state}', nodes.all)
            continue
        if volume := cluster.volume_of(pod.namespace, name):
            message = f'cannot reach volume {volume.name} of claim "{name}"'
            yield Exclusion(Rule.VOLUME_AFFINITY, message, nodes.all & ~reach(volume, nodes))
            if _must_be_installed(volume, cluster) and cluster.attach_limits:
                having = (each.name for each in cluster.attach_limits.values() if volume.driver in each.installed)
                message = f'lacks the CSI driver {volume.driver} of claim "{name}"'
                yield Exclusion(Rule.VOLUME_AFFINITY, message, nodes.all & ~nodes.set_of(having))
        # The scheduler forgets a pod along with its node.
        if claim.single_pod and (bound := [user for user in holders(pod, name, cluster) if nodes.bit(user.node)]):
            message = f'cannot mount claim "{name}", which is ReadWriteOncePod and in use by {bound[0]}'
            yield Exclusion(Rule.VOLUME_IN_USE, message, nodes.all)


def doomed_claim(pod: Pod, cluster: Cluster) -> Claim | None:
    """A claim of the pod that is being deleted. It is kept only for as long as a pod uses it."""
    claims = (cluster.claims.get((pod.namespace, name)) for name in pod.claims if name not in pod.ephemeral_claims)
    return next((claim for claim in claims if claim and claim.terminating), None)


def _must_be_installed(volume: Volume, cluster: Cluster) -> bool:
    driver = cluster.csi_drivers.get(("", volume.driver))
    return driver is not None and driver.must_be_on_node


def needs_attachment(claim: Claim, cluster: Cluster) -> bool:
    """Whether Kubernetes attaches the volume to a node, which is the only step at which it enforces ReadWriteOnce."""
    volume = cluster.volume_of(claim.namespace, claim.name)
    if volume is None:
        return True
    driver = cluster.csi_drivers.get(("", volume.driver))
    return driver.attach_required if driver else not volume.mounted_only


def attach_exclusions(pod: Pod, cluster: Cluster) -> Iterator[Exclusion]:
    """Not one of the scheduler's filters: it would bind the pod there, and the volume would fail to attach."""
    for name in pod.claims:
        claim = cluster.claims.get((pod.namespace, name))
        if claim and claim.single_node and needs_attachment(claim, cluster) and (bound := holders(pod, name, cluster)):
            message = (
                f'cannot attach claim "{name}", which is ReadWriteOnce and in use on {bound[0].node} by {bound[0]}'
            )
            yield Exclusion(Rule.VOLUME_IN_USE, message, cluster.nodes.all & ~cluster.nodes.bit(bound[0].node))


def unchecked_volumes(pod: Pod, cluster: Cluster) -> Iterator[str]:
    for name in pod.claims:
        claim = cluster.claims.get((pod.namespace, name))
        awaited = name in pod.ephemeral_claims and (claim is None or claim.terminating)
        volume = cluster.volume_of(pod.namespace, name)
        if claim and claim.is_unread and not awaited:
            yield f'the volume of claim "{name}", which was not read'
        elif claim and claim.volume and not (volume or awaited):
            yield f"volume {claim.volume}, which was not read"
        elif awaited or (claim and not volume):
            yield f'provisioning a volume for claim "{name}"'
        elif volume and _must_be_installed(volume, cluster) and not cluster.attach_limits:
            yield f"which nodes have the CSI driver {volume.driver}, as no CSINode was read"
