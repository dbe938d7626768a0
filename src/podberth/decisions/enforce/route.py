"""Where a pod's replacement could run, and whether it can start before the old pod leaves."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.balance.direction import can_be_directed, direction_to
from podberth.decisions.enforce.balance.landing import keeps_hard_spread
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.replacement import placed_afresh, predicted
from podberth.decisions.matching import Matched
from podberth.model.messages import Exclusion, Rule
from podberth.model.moves import Method
from podberth.model.objects import Pod, one_of_each
from podberth.model.rules import NodeTerm
from podberth.scheduling.affinity import affinity_exclusions, beside, pods_on
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, find_node, remaining, summarise
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_index import Query
from podberth.scheduling.quota import admission_objection
from podberth.scheduling.spread import spread_exclusions
from podberth.scheduling.volumes import attach_exclusions

_AUTOSCALER_DRAIN_TAINTS = ("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption")


class Destination(NamedTuple):
    why: str
    replacement: Pod | None = None  # On a node that it fits. None if there is no room.
    unbound: Pod | None = None  # The replacement, unless it could not even be created.
    nodes: NodeSet = 0  # The nodes that were looked at.


class Route(NamedTuple):
    destination: Destination
    method: Method | None  # None if the pod cannot move.
    no_surge: str = ""
    no_room_to_surge: bool = False
    direction: NodeTerm | None = None


def find_route(candidate: Candidate, cluster: Cluster, ledger: Ledger, conditions: Conditions) -> Route:
    pod, settings, urgency = candidate.pod, candidate.directive.settings, candidate.urgency
    if not pod.shared.controller:
        return Route(Destination(""), Method.EVICT)
    promised = ledger.uncreated(pod.namespace)
    room = find_room(pod, candidate.matched, cluster, candidate.wanted, promised)
    if not candidate.needs_replacement:
        return Route(room if room.replacement else Destination(""), Method.EVICT)
    no_surge = "its policy has method: Evict" if settings.method == "Evict" else ""
    no_surge = no_surge or _obstacle(pod, cluster) or conditions.no_surge
    may_scale_up = settings.scale_up and urgency.scales_up
    if room.unbound is None or not (room.replacement or (may_scale_up and not no_surge)):
        return Route(room, None)
    route = Route(room, None, no_surge) if no_surge else _surge(candidate, room, room.unbound, cluster, promised)
    if route.direction and conditions.webhook_is_broken and urgency.is_fault:
        # A policy that only enforces required rules must go on working in a cluster that cannot call the webhook.
        route = Route(room, None, "the webhook is unavailable, so its replacement could not be directed")
    if not route.method and room.replacement and settings.method in urgency.evicts_first_under:
        return route._replace(method=Method.EVICT)
    return route


def find_room(
    pod: Pod, matched: Matched, cluster: Cluster, wanted: NodeSet | None = None, promised: Sequence[Pod] = ()
) -> Destination:
    """Look for another node that the replacement could run on, once the old pod has gone."""
    submitted, matched = predicted(pod, matched, cluster)
    placed, nodes = placed_afresh(submitted, matched.placing, cluster), cluster.nodes
    if placed.waits_for:
        return Destination(f"its replacement would have to wait: {placed.waits_for}")
    if objection := admission_objection(placed.pod, cluster, pod, promised):
        return Destination(f"its replacement could not be created: {objection}")
    replacement = replace(placed.pod, node="")
    others = (nodes.all if wanted is None else wanted) & ~nodes.bit(pod.node)
    # The scheduler might try these nodes, but the pod would not start there, or should not.
    futile = [*attach_exclusions(replacement, cluster), Exclusion(Rule.UNSCHEDULABLE, "is not ready", nodes.unready)]
    if submitted.node:
        elsewhere = nodes.all & ~nodes.bit(submitted.node)
        futile.append(Exclusion(Rule.NODE_NAME, f"is not {submitted.node}, the nodeName of its template", elsewhere))
    node, exclusions = find_node(replacement, cluster, remaining(others, futile))
    if node and _drawn_by_terminating_pods(replacement, cluster, nodes.bit(node), pod):
        doomed = _drawn_by_terminating_pods(replacement, cluster, others, pod)
        futile.append(Exclusion(Rule.POD_AFFINITY, "has only terminating pods to run beside", doomed))
        node, exclusions = find_node(replacement, cluster, remaining(others, futile))
    if node:
        return Destination(
            f"its replacement fits on {node}", replace(replacement, node=node), replacement, remaining(others, futile)
        )
    why = f"no other node fits ({summarise(exclusions + futile, others)})" if others else "there is no other node"
    return Destination(why, unbound=None if submitted.node else replacement)


def is_contested(node: str, cluster: Cluster) -> bool:
    """Whether a pod that is waiting for the scheduler fits on this node."""
    unsettled = (pod for namespace in cluster.pods.namespaces() for pod in cluster.pods.unsettled(namespace))
    waiting = (pod for pod in unsettled if not (pod.node or pod.gates or pod.terminating))
    return any(check_fit(pod, cluster, cluster.nodes.bit(node)).nodes for pod in one_of_each(waiting))


def _obstacle(pod: Pod, cluster: Cluster) -> str:
    """Why this pod may not run twice, or could not be handed over, wherever there is room."""
    workload = cluster.owners.surging_workload(pod)
    if not (workload and (owner := cluster.owners.controllers.get(workload.uid))):
        return "only the pod of a Deployment can have its replacement start first"
    if owner.no_surge:
        return f"{owner} {owner.no_surge}"
    if not pod.ready:
        return "it is not Ready"
    for name in pod.claims:
        claim = cluster.claims.get((pod.namespace, name))
        if not claim or claim.single_pod or not {"ReadWriteMany", "ReadOnlyMany"} & set(claim.access_modes):
            return f'two nodes cannot share claim "{name}"'
    if any(taint.key in _AUTOSCALER_DRAIN_TAINTS for taint in cluster.nodes.by_name[pod.node].taints):
        return "an autoscaler is draining its node"
    return ""


def _surge(candidate: Candidate, room: Destination, unbound: Pod, cluster: Cluster, promised: Sequence[Pod]) -> Route:
    """The replacement must fit twice: now, while the scheduler counts the old pod, and after that has gone."""
    pod, nodes = candidate.pod, cluster.nodes
    extra = replace(unbound, name=f"{pod.name}-(new)")  # Under another name, the old pod is in its way.
    if objection := admission_objection(extra, cluster, promised=promised):
        return Route(room, None, f"an extra pod could not be created: {objection}", no_room_to_surge=True)
    if room.replacement is None:
        why = "its replacement starts first, and waits for an autoscaler to add a node"
        return Route(Destination(why, extra), Method.SURGE)
    afterwards = [*spread_exclusions(unbound, cluster, pod), *affinity_exclusions(unbound, cluster, pod)]
    worse = nodes.all & ~keeps_hard_spread(pod, unbound, cluster)
    afterwards.append(Exclusion(Rule.TOPOLOGY_SPREAD, "would leave the spread worse", worse))
    right = remaining(room.nodes, afterwards)
    node, exclusions = find_node(extra, cluster, right)
    if node is None:
        why = f"no node fits while the old pod still counts ({summarise(afterwards + exclusions, room.nodes)})"
        return Route(room, None, why, no_room_to_surge=True)
    acceptable = remaining(nodes.all, afterwards) if candidate.wanted is None else right
    astray = nodes.all != acceptable and find_node(extra, cluster, nodes.all & ~acceptable & ~nodes.unready)[0]
    if astray and not can_be_directed(extra, candidate.directive.policy):
        why = f"while the old pod still counts, the scheduler might pick {astray} and leave the spread worse"
        return Route(room, None, why, no_room_to_surge=True)
    found = Destination(f"its replacement starts first, and fits on {node}", replace(extra, node=node))
    if not astray:
        return Route(found, Method.SURGE)
    fitting = check_fit(extra, cluster, nodes.all & ~nodes.unready).nodes
    direction = direction_to(fitting & right, fitting & ~acceptable, extra.shared.placement, nodes)
    return Route(found, Method.SURGE, direction=direction)


def _drawn_by_terminating_pods(replacement: Pod, cluster: Cluster, among: NodeSet, absent: Pod) -> NodeSet:
    """Those of these nodes where its pod affinity is met by terminating pods alone. The scheduler counts them."""
    terms = replacement.shared.placement.affinity_terms
    if not terms:
        return 0
    query, nodes, nearby = Query(terms, replacement.namespace), cluster.nodes, 0
    for term in terms:
        nearby |= nodes.widen(among, term.topology_key)
    anchors = list(pods_on(cluster, query, nearby, absent))
    staying = nodes.set_of(anchor.node for anchor in anchors if not anchor.terminating)
    drawn = beside(cluster, terms, nodes.set_of(anchor.node for anchor in anchors))
    return among & drawn & ~beside(cluster, terms, staying)
