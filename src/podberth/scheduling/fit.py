"""The scheduler's filters together: which nodes could take a pod, and why the others could not.

A pod that is in the index is judged as if it were not, and gates are ignored.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from podberth.model.messages import Exclusion, Rule, counted
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm, Placement, describe_terms
from podberth.model.units import format_quantity
from podberth.scheduling.affinity import affinity_exclusions, unchecked_terms
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeIndex, NodeSet, first_few
from podberth.scheduling.room import ATTACHMENTS, lacks
from podberth.scheduling.spread import spread_exclusions
from podberth.scheduling.taints import BLOCKING_EFFECTS, CORDON, tolerates
from podberth.scheduling.volumes import holders, unchecked_volumes, volume_exclusions

NAMED_REASONS = 4
_FIRST_BATCH = 8
_DEVICE_CLASS_RESOURCE = "deviceclass.resource.kubernetes.io/"


class Fit(NamedTuple):
    nodes: NodeSet
    exclusions: list[Exclusion]
    unchecked: tuple[str, ...]


def check_fit(pod: Pod, cluster: Cluster, among: NodeSet | None = None) -> Fit:
    """Every reason for every node. `pod.node` counts as a preset nodeName only for a pod that is not in the index."""
    among = cluster.nodes.all if among is None else among
    absent = cluster.pods.get(pod.namespace, pod.name)
    found = [*_rule_exclusions(pod, cluster, absent), *_room_exclusions(pod, cluster, absent, among)]
    exclusions = [exclusion._replace(nodes=nodes) for exclusion in found if (nodes := exclusion.nodes & among)]
    return Fit(remaining(among, exclusions), exclusions, unchecked(pod, cluster))


def find_node(pod: Pod, cluster: Cluster, among: NodeSet) -> tuple[str | None, list[Exclusion]]:
    """One of these nodes that fits, or else why none does. Adds up the pods of as few nodes as it can."""
    absent = cluster.pods.get(pod.namespace, pod.name)
    exclusions = list(_rule_exclusions(pod, cluster, absent))
    candidates = remaining(among, exclusions)
    for batch in (first_few(candidates, _FIRST_BATCH), candidates):
        lacking = list(_room_exclusions(pod, cluster, absent, batch))
        if fitting := remaining(batch, lacking):
            return next(cluster.nodes.names(fitting)), []
    return None, exclusions + lacking


def unchecked(pod: Pod, cluster: Cluster) -> tuple[str, ...]:
    """What the scheduler would consider and podberth does not model."""
    devices = _unchecked_devices(pod, cluster)
    return (*pod.shared.unchecked, *devices, *unchecked_volumes(pod, cluster), *unchecked_terms(pod))


def _unchecked_devices(pod: Pod, cluster: Cluster) -> Iterator[str]:
    """A DeviceClass can serve an extended resource on a node whose `allocatable` lacks it."""
    served = {device_class.extended_resource for device_class in cluster.device_classes.values()}
    for resource in pod.shared.requests:
        if resource in served or resource.startswith(_DEVICE_CLASS_RESOURCE):
            yield f"the devices that serve {resource}"


def remaining(nodes: NodeSet, exclusions: list[Exclusion]) -> NodeSet:
    for exclusion in exclusions:
        nodes ^= nodes & exclusion.nodes  # Python is slow with the negative number that `~` would give.
    return nodes


def commonest(exclusions: list[Exclusion], among: NodeSet) -> list[tuple[int, str]]:
    """Counts each node under its first reason. The message that most nodes have comes first."""
    groups = []
    for exclusion in exclusions:
        if nodes := exclusion.nodes & among:
            groups.append((nodes.bit_count(), exclusion.message))
            among &= ~nodes
    return sorted(groups, key=lambda group: (-group[0], group[1]))


def summarise(exclusions: list[Exclusion], among: NodeSet, most: int = NAMED_REASONS) -> str:
    """As in "3 nodes: lacks label disk=ssd; 1 node: is cordoned"."""
    groups = commonest(exclusions, among)
    parts = [f"{counted(count, 'node')}: {message}" for count, message in groups[:most]]
    if rest := sum(count for count, _ in groups[most:]):
        parts.append(f"{counted(rest, 'node')}: other reasons")
    return "; ".join(parts)


def selector_exclusions(placement: Placement, nodes: NodeIndex) -> Iterator[Exclusion]:
    for key, value in placement.node_selector.items():
        yield Exclusion(Rule.NODE_SELECTOR, f"lacks label {key}={value}", nodes.all & ~nodes.labelled(key, value))
    if (terms := placement.node_terms) is not None:
        yield Exclusion(Rule.NODE_AFFINITY, _failure_of(terms), nodes.all ^ nodes.with_terms(terms))


@lru_cache(maxsize=256)
def _failure_of(terms: tuple[NodeTerm, ...]) -> str:
    return f"fails node affinity {describe_terms(terms)}"


def taint_exclusions(placement: Placement, nodes: NodeIndex) -> Iterator[Exclusion]:
    if nodes.cordoned and not tolerates(placement.tolerations, CORDON):
        yield Exclusion(Rule.UNSCHEDULABLE, "is cordoned", nodes.cordoned)
    for taint in sorted(nodes.by_taint, key=str):
        if taint.effect in BLOCKING_EFFECTS and not tolerates(placement.tolerations, taint):
            tainted = nodes.by_taint[taint] & ~nodes.cordoned if taint == CORDON else nodes.by_taint[taint]
            yield Exclusion(Rule.TAINTS, f"has taint {taint}", tainted)


def _rule_exclusions(pod: Pod, cluster: Cluster, absent: Pod | None) -> Iterator[Exclusion]:
    nodes = cluster.nodes
    if pod.node and absent is None:
        yield Exclusion(Rule.NODE_NAME, f"is not the pod's nodeName, {pod.node}", nodes.all & ~nodes.bit(pod.node))
    yield from selector_exclusions(pod.shared.placement, nodes)
    yield from taint_exclusions(pod.shared.placement, nodes)
    yield from volume_exclusions(pod, cluster)
    yield from affinity_exclusions(pod, cluster, absent)
    yield from spread_exclusions(pod, cluster, absent)
    for wanted in pod.shared.host_ports:
        users = [
            user.node
            for pods in (cluster.pods, cluster.reserved)
            for user in pods.using_port(wanted.protocol, wanted.port)
            if user is not absent
            for used in user.shared.host_ports
            if (used.protocol, used.port) == (wanted.protocol, wanted.port)
            and (used.address == wanted.address or "0.0.0.0" in (used.address, wanted.address))
        ]
        yield Exclusion(Rule.HOST_PORTS, f"has host port {wanted.port}/{wanted.protocol} in use", nodes.set_of(users))


def _room_exclusions(pod: Pod, cluster: Cluster, absent: Pod | None, among: NodeSet) -> Iterator[Exclusion]:
    nodes = cluster.nodes
    drivers = {claim: ATTACHMENTS + volume.driver for claim, volume in cluster.attachments(pod).items()}
    # The remembered sums do not serve the pod's own node, nor one that has some of its volumes attached already.
    attached = {claim: {holder.node for holder in holders(pod, claim, cluster)} for claim in drivers}
    special = among & nodes.set_of(set().union([absent.node] if absent else [], *attached.values()))
    free = {name: cluster.room.free(name, absent) for name in nodes.names(special)}
    requests, usual = pod.shared.requests, among ^ special
    for resource, amount in (requests | Counter(drivers.values()) if drivers else requests).items():
        short = cluster.room.short_of(resource, amount, usual)
        for name in free:
            needed = amount - sum(name in attached[claim] for claim, counter in drivers.items() if counter == resource)
            if needed and lacks(free[name], resource, needed):
                short |= nodes.bit(name)
        if short:
            yield Exclusion(Rule.RESOURCES, _shortage(resource, amount), short)


def _shortage(resource: str, amount: int) -> str:
    if resource == "pods":
        return "has no room for another pod"
    if resource.startswith(ATTACHMENTS):
        return f"can attach no more volumes of {resource.removeprefix(ATTACHMENTS)}"
    return f"has less than {format_quantity(resource, amount)} {resource} free"
