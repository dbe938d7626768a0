"""How a pod moves: whether its replacement can start first, and whether the scheduler must be told where."""

from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.balance.direction import can_be_directed, direction_to
from podberth.decisions.enforce.balance.landing import keeps_hard_spread, keeps_soft_spread
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.destination import Destination, being_emptied, find_room
from podberth.decisions.enforce.followers import nodes_beside_followers
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.replacement import as_submitted, template_owner
from podberth.model import names
from podberth.model.messages import Exclusion, Rule, some
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm
from podberth.model.units import parse_duration
from podberth.model.workloads import is_handed_over
from podberth.scheduling.affinity import affinity_exclusions
from podberth.scheduling.budgets import why_budget_forbids_surges
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, find_node, remaining, summarise, unchecked
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.preemption import node_of_placeholders
from podberth.scheduling.quota import admission_objection
from podberth.scheduling.selectors import selects
from podberth.scheduling.spread import is_hard, spread_exclusions

_NO_CONTROLLER = "no controller would replace it"


class Route(NamedTuple):
    destination: Destination
    method: Method | None  # None if the pod cannot move.
    no_surge: str = ""
    obstacle_passes: bool = False  # Then it is waited for, and the pod is not evicted first.
    held_by_other_moves: bool = False
    direction: NodeTerm | None = None
    right_nodes: NodeSet = 0  # Of a surge that can be directed: the nodes that would do.


def find_route(candidate: Candidate, cluster: Cluster, ledger: Ledger, conditions: Conditions) -> Route:
    pod, settings, urgency, wanted = candidate.pod, candidate.directive.settings, candidate.urgency, candidate.wanted
    if urgency.is_eviction:
        return _directed(candidate, route_for_eviction(candidate, cluster, ledger, conditions), cluster)
    if not pod.shared.controller:
        return Route(Destination(""), Method.EVICT)
    if wanted is not None and urgency.spares_others:
        wanted &= nodes_beside_followers(pod, cluster)
    room = find_room(pod, candidate.matched, cluster, wanted)
    if not candidate.needs_replacement:
        # Without room there is nothing to reserve, except the pool that a Pending pod falls back to.
        falls_back = room.unbound if room.unbound and room.unbound.shared.annotations.fell_back_from else None
        return Route(room if room.replacement else Destination("", falls_back), Method.EVICT)
    never = why_it_never_surges(candidate, cluster, conditions)
    if room.unbound is None or not (room.replacement or (settings.scale_up and urgency.scales_up and not never)):
        return Route(room, None)
    route = Route(room, None, never) if never else _surge(candidate, room, room.unbound, cluster, ledger)
    route = _directed(candidate, route, cluster)
    if not (route.method or route.obstacle_passes) and candidate.may_evict_first:
        route = _evict_first(candidate, route, room.unbound, cluster, ledger)
    if conditions.webhook_is_broken and wanted is None:
        # Required rules must go on working where the webhook cannot be called. The landing check undoes a bad surge.
        return route._replace(direction=None)
    return route


def why_it_never_surges(candidate: Candidate, cluster: Cluster, conditions: Conditions) -> str:
    """Why this pod may not run twice, or could not be handed over, wherever there is room."""
    pod = candidate.pod
    if candidate.directive.settings.method == "Evict":
        return "its policy has method: Evict"
    if not (owner := cluster.owners.read_surging_workload(pod)):
        return "only the pod of a Deployment or an Argo Rollout can have its replacement start first"
    if owner.no_surge:
        return f"{owner} {owner.no_surge}"
    if not pod.ready:
        return "it is not Ready"
    for name in pod.claims:
        claim = cluster.claims.get((pod.namespace, name))
        if not claim or claim.single_pod or not {"ReadWriteMany", "ReadOnlyMany"} & set(claim.access_modes):
            return f'two nodes cannot share claim "{name}"'
    return conditions.no_surge or why_budget_forbids_surges(pod, cluster)


def route_for_eviction(candidate: Candidate, cluster: Cluster, ledger: Ledger, conditions: Conditions) -> Route:
    """A surge must not start the replacement later than the eviction would, so no obstacle is waited for.

    It has no direction yet, which the webhook can do without.
    """
    pod = candidate.pod
    why = why_it_never_surges(candidate, cluster, conditions) if pod.shared.controller else _NO_CONTROLLER
    if not why and (unknowns := unchecked(as_submitted(pod, cluster), cluster)):
        why = f"podberth cannot tell whether its replacement fits beside it, as it does not model {some(unknowns)}"
    if not why:
        room = find_room(pod, candidate.matched, cluster)
        route = _surge(candidate, room, room.unbound, cluster, ledger) if room.unbound else Route(room, None)
        if route.method:
            return route
        why = route.no_surge or room.why
    return Route(Destination(""), Method.EVICT, why)


def _surge(candidate: Candidate, room: Destination, unbound: Pod, cluster: Cluster, ledger: Ledger) -> Route:
    """The replacement must fit twice: now, while the scheduler counts the old pod, and after that has gone."""
    pod, nodes = candidate.pod, cluster.nodes
    extra = replace(unbound, name=f"{pod.name}-(new)")  # Under another name, the old pod is in its way.
    if why := _reason_to_wait(candidate, cluster):
        return Route(room, None, why, obstacle_passes=True)
    if objection := admission_objection(extra, cluster, promised=ledger.uncreated(pod.namespace)):
        why = f"an extra pod could not be created: {objection}"
        freeing = any(other.terminating for other in cluster.pods.unsettled(pod.namespace))
        return Route(room, None, why, obstacle_passes=True, held_by_other_moves=freeing or _has_surges(pod, ledger))
    if room.replacement is None:
        return _surge_without_room(candidate, room, extra, cluster)
    afterwards = [*spread_exclusions(unbound, cluster, pod), *affinity_exclusions(unbound, cluster, pod)]
    worse = nodes.all & ~keeps_hard_spread(pod, unbound, cluster)
    afterwards.append(Exclusion(Rule.TOPOLOGY_SPREAD, "would leave the spread worse", worse))
    right = remaining(room.nodes, afterwards)
    node, exclusions = find_node(extra, cluster, right)
    if room.displaces_placeholders:
        node = node_of_placeholders(extra, cluster, right)
    if node is None:
        why = f"no node fits while the old pod still counts ({summarise(afterwards + exclusions, room.nodes)})"
        busy = _has_surges(pod, ledger) or _is_changing(right, cluster)
        return Route(room, None, why, obstacle_passes=busy, held_by_other_moves=busy)
    if candidate.urgency.is_request or can_be_directed(extra, candidate.directive.policy):
        return Route(_starting_on(node, extra, room), Method.SURGE, right_nodes=right)
    if astray := find_node(extra, cluster, nodes.all & ~remaining(nodes.all, afterwards) & ~nodes.unready)[0]:
        return Route(
            room, None, f"while the old pod still counts, the scheduler might pick {astray} and leave the spread worse"
        )
    return Route(_starting_on(node, extra, room), Method.SURGE)


def _directed(candidate: Candidate, route: Route, cluster: Cluster) -> Route:
    if not (route.right_nodes and (extra := route.destination.replacement)):
        return route
    node, direction = _direct(candidate, replace(extra, node=""), extra.node, route.right_nodes, cluster)
    return route._replace(destination=_starting_on(node, extra, route.destination), direction=direction)


def _starting_on(node: str, extra: Pod, room: Destination) -> Destination:
    return room._replace(why=f"its replacement starts first, and fits on {node}", replacement=replace(extra, node=node))


def _surge_without_room(candidate: Candidate, room: Destination, extra: Pod, cluster: Cluster) -> Route:
    """No other node that should take the replacement can."""
    pod, everywhere, is_eviction = candidate.pod, cluster.nodes.all, candidate.urgency.is_eviction
    if node := find_node(extra, cluster, everywhere)[0]:
        if not is_eviction:
            return Route(room, None)  # It would be bound there, and so wake no autoscaler.
        if room.unbound and (astray := check_fit(extra, cluster).nodes & ~check_fit(room.unbound, cluster).nodes):
            where = next(cluster.nodes.names(astray))
            return Route(
                room, None, f"while the old pod still counts, the scheduler might pick {where} against its rules"
            )
        # After an eviction it would be bound there too.
        return Route(_starting_on(node, extra, Destination("")), Method.SURGE)
    if is_eviction and room.unbound and find_node(room.unbound, cluster, everywhere)[0]:
        return Route(room, None, f"its replacement fits only in its place on {pod.node}")
    if is_eviction and any(selects(t.label_selector, extra.labels) for t in extra.shared.placement.affinity_terms):
        return Route(room, None, "its replicas must run beside each other, so none fits elsewhere until all have gone")
    if is_eviction and (key := _domain_in_the_way(extra, cluster)):
        return Route(room, None, f"while the old pod still counts, no {key} may take its replacement")
    return Route(Destination("its replacement starts first, and waits for a node with room", extra), Method.SURGE)


def _domain_in_the_way(extra: Pod, cluster: Cluster) -> str:
    """The key of a rule that a new node would not mend, since it would join one of the present domains."""
    placement = extra.shared.placement
    hard = filter(is_hard, placement.topology_spread_constraints)
    keys = [*(term.topology_key for term in placement.anti_affinity_terms), *(each.topology_key for each in hard)]
    if not (wide := [key for key in keys if key != names.HOSTNAME]):
        return ""
    ruled_out = [*spread_exclusions(extra, cluster, None), *affinity_exclusions(extra, cluster, None)]
    return "" if remaining(cluster.nodes.selected_by(placement), ruled_out) else wide[0]


def _evict_first(candidate: Candidate, route: Route, unbound: Pod, cluster: Cluster, ledger: Ledger) -> Route:
    pod, room = candidate.pod, route.destination
    if room.replacement is None:
        return route
    if objection := admission_objection(unbound, cluster, pod, ledger.uncreated(pod.namespace)):
        why = f"its replacement could not be created: {objection}"
        return Route(room, None, why, obstacle_passes=True, held_by_other_moves=True)
    if candidate.wanted is None:
        # No direction reaches such a replacement, and with the old pod gone a bad landing cannot be undone.
        closed = being_emptied(cluster.nodes) | cluster.nodes.unready
        if closed and (astray := find_node(unbound, cluster, closed)[0]):
            why = f"its replacement's tolerations might let it land on {astray}, which is not ready or being emptied"
            return Route(Destination(why), None)
        return route._replace(method=Method.EVICT)
    _, direction = _direct(candidate, unbound, room.replacement.node, room.nodes, cluster)
    return route._replace(method=Method.EVICT, direction=direction)


def _direct(candidate: Candidate, new: Pod, node: str, right: NodeSet, cluster: Cluster) -> tuple[str, NodeTerm | None]:
    """The node to count on, and a direction if the scheduler might pick one that is worse."""
    nodes, fitting = cluster.nodes, check_fit(new, cluster).nodes
    best = fitting & right
    if not candidate.urgency.spares_others:
        best = keeps_soft_spread(candidate.pod, new, best, cluster)
    if not (best and fitting & ~best):
        return node, None
    node = node if best & nodes.bit(node) else next(nodes.names(best))
    return node, direction_to(best, fitting & ~best, new.shared.placement, nodes)


def _reason_to_wait(candidate: Candidate, cluster: Cluster) -> str:
    pod, timeout = candidate.pod, candidate.directive.settings.timeout
    # Before it evicts, Cluster Autoscaler looks once more, and gives up if it finds a handed-over pod.
    marked = cluster.nodes.tainted_with((names.CLUSTER_AUTOSCALER_TAINT,)) & cluster.nodes.bit(pod.node)
    if marked and not candidate.urgency.is_eviction:
        return "an autoscaler is draining its node"
    if (owner := template_owner(pod, cluster)) and owner.min_ready_seconds >= parse_duration(timeout):
        awaited = f"the minReadySeconds of {owner} have passed" if owner.min_ready_seconds else "any pod could start"
        return f"the timeout of {timeout} would end the surge before {awaited}"
    return ""


def _has_surges(pod: Pod, ledger: Ledger) -> bool:
    """Whether its namespace has pods that count twice for a while, in quotas and in each other's rules."""
    return any(move.reserved or move.spec.method == Method.SURGE for move in ledger.open(pod.namespace))


def _is_changing(among: NodeSet, cluster: Cluster) -> bool:
    """Whether one of these nodes has room that a move holds, or that is about to be freed."""
    on_them = (pod for name in cluster.nodes.names(among) for pod in cluster.pods.on_node(name))
    reserved = any(cluster.nodes.bit(pod.node) & among for pod in cluster.reserved)
    return reserved or any(is_handed_over(pod) for pod in on_them)
