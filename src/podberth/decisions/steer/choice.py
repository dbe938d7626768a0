"""Steer: the nodes that a DaemonSet's label belongs on."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from podberth.decisions.merge import without_required_pod_rules
from podberth.decisions.steer.opt_in import OptIns, Steering, has_key
from podberth.model import names
from podberth.model.messages import Exclusion, Rule
from podberth.model.objects import DaemonSet, Pod
from podberth.model.rules import PodTerm
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.affinity import beside, describe_affinity
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, remaining, selector_exclusions, taint_exclusions
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_index import Query
from podberth.scheduling.pod_terms import picks

Timers = dict[tuple[str, str], float]
"""When each labelled node entered a state that starts `remove-after`, by the state and the node's name."""


class Choice(NamedTuple):
    nodes: NodeSet
    exclusions: list[Exclusion]  # Why the other nodes were not chosen.
    uncovered_domains: list[str]  # As key=value: the daemon belongs there, but no node is eligible.
    timers: Timers
    recheck_at: float | None
    waiting: NodeSet = 0  # Nodes that could be chosen, once the daemon elsewhere in their domain is gone.


def choose(
    steering: Steering,
    opt_ins: OptIns,
    cluster: Cluster,
    timers: Timers,
    now: float,
    claimed: Mapping[str, NodeSet] | None = None,
) -> Choice:
    """`timers` come from the last Choice. `claimed` has other DaemonSets' choices, whose labels may be on their way."""
    nodes, rules = cluster.nodes, steering.rules
    labelled, running = labelled_nodes(steering.key, cluster), daemon_nodes(steering.daemon_set, cluster)
    ticking: Timers = {}

    def still_within_delay(state: str, in_state: NodeSet) -> NodeSet:
        """Of the nodes that are in this state now, those that have not been for the whole of `remove-after`."""
        entered = {(state, name): timers.get((state, name), now) for name in nodes.names(in_state)}
        ticking.update(entered)
        return nodes.set_of(name for (_, name), since in entered.items() if since + steering.remove_after > now)

    # As for the DaemonSet controller, a NoSchedule taint keeps a new daemon out, but not one that is there.
    settled = running & ~nodes.untolerated(rules.tolerations, ("NoExecute",))
    unfit = [*selector_exclusions(rules, nodes)]
    unfit += [exclusion._replace(nodes=exclusion.nodes & ~settled) for exclusion in taint_exclusions(rules, nodes)]
    if preset := steering.daemon_set.template.node:
        unfit.append(Exclusion(Rule.NODE_NAME, f"is not the template's nodeName, {preset}", ~nodes.bit(preset)))
    eligible = remaining(nodes.all, unfit)
    unwanted = [*_anti_affinity_exclusions(steering, opt_ins, cluster, claimed or {})]
    wanted = remaining(nodes.all, unwanted)
    lingering = 0
    if terms := rules.affinity_terms:
        query = Query(terms, steering.daemon_set.namespace, opt_ins.ignored[steering.key])
        near = beside(cluster, terms, cluster.pods.presence(query).nodes)
        lingering = still_within_delay("alone", labelled & eligible & wanted & ~near)
        unwanted.append(Exclusion(Rule.POD_AFFINITY, f"has no {describe_affinity(terms)}", ~near & ~lingering))
        wanted &= near

    chosen = covering = eligible & wanted | lingering
    waiting = 0
    # Many charts keep their pods apart by hostname, which a DaemonSet does anyway.
    keys = [key for key in exclusive_keys(steering, cluster) if key != names.HOSTNAME or not nodes.is_unique(key)]
    if keys:
        overdue = labelled & nodes.unready & ~still_within_delay("unready", labelled & nodes.unready)
        covering &= ~nodes.unready | labelled & ~overdue
        candidates = chosen
        chosen, waiting = _one_per_domain(steering, keys, candidates, labelled, overdue, running, cluster)
        domain, passed_over = " and ".join(keys), candidates & ~chosen & ~waiting
        unwanted += [
            Exclusion(Rule.POD_ANTI_AFFINITY, f"waits for the daemon in its {domain} to be gone", waiting),
            Exclusion(Rule.STEERING, "is not ready", passed_over & nodes.unready),
            Exclusion(Rule.POD_ANTI_AFFINITY, f"is not the one chosen in its {domain}", passed_over & ~nodes.unready),
        ]
    exclusions = [e._replace(nodes=out) for e in unfit + unwanted if (out := e.nodes & nodes.all)]
    bare = _uncovered_domains(keys or [term.topology_key for term in terms], wanted, covering, cluster)
    deadlines = (deadline for since in ticking.values() if (deadline := since + steering.remove_after) > now)
    return Choice(chosen, exclusions, bare, ticking, min(deadlines, default=None), waiting)


def labelled_nodes(key: str, cluster: Cluster) -> NodeSet:
    return cluster.nodes.labelled(key, names.STEER_VALUE)


def daemon_nodes(daemon_set: DaemonSet, cluster: Cluster) -> NodeSet:
    """The nodes that its pods are bound to. Terminating pods count."""
    term = PodTerm(names.HOSTNAME, daemon_set.selector)
    return cluster.pods.presence(Query((term,), daemon_set.namespace, controlled_by=daemon_set.uid)).nodes


def exclusive_keys(steering: Steering, cluster: Cluster) -> list[str]:
    """The topology keys of its anti-affinity against its own pods: it runs once in each of their domains."""
    home, pod = steering.daemon_set.namespace, steering.daemon_set.template
    own = (term for term in steering.rules.anti_affinity_terms if picks(term, home, pod, cluster.namespaces))
    return list(dict.fromkeys(term.topology_key for term in own))


def would_strand(daemon_set: DaemonSet, choice: Choice, cluster: Cluster) -> bool:
    """Whether opting in would take every one of its running daemons away, which is nearly always a mistake."""
    return not (choice.nodes or choice.waiting) and not has_key(daemon_set) and bool(daemon_nodes(daemon_set, cluster))


def is_daemon_of(pod: Pod, daemon_set: DaemonSet) -> bool:
    return pod.shared.controller is not None and pod.shared.controller.uid == daemon_set.uid


def _anti_affinity_exclusions(
    steering: Steering, opt_ins: OptIns, cluster: Cluster, claimed: Mapping[str, NodeSet]
) -> Iterator[Exclusion]:
    home, ignored = steering.daemon_set.namespace, opt_ins.ignored[steering.key]
    for term in steering.rules.anti_affinity_terms:
        taken = cluster.pods.presence(Query((term,), home, ignored)).nodes
        for key in opt_ins.depends_on.get(steering.key, opt_ins.steered):
            other = opt_ins.steered[key].daemon_set
            if other.uid not in ignored and picks(term, home, other.template, cluster.namespaces):
                taken |= labelled_nodes(key, cluster) | claimed.get(key, 0)
        message = f"has a {describe_affinity((term,))}"
        yield Exclusion(Rule.POD_ANTI_AFFINITY, message, cluster.nodes.widen(taken, term.topology_key))


def _one_per_domain(
    steering: Steering,
    keys: list[str],
    candidates: NodeSet,
    labelled: NodeSet,
    overdue: NodeSet,
    running: NodeSet,
    cluster: Cluster,
) -> tuple[NodeSet, NodeSet]:
    """The chosen nodes, and those that wait for a daemon to go."""
    nodes = cluster.nodes
    keyed = 0
    for key in keys:
        keyed |= nodes.by_key.get(key, 0)
    # The scheduler would let every node without the key have one.
    chosen, vacant = candidates & ~keyed, candidates & keyed

    def fill(tier: NodeSet) -> None:
        nonlocal chosen, vacant
        for name in sorted(nodes.names(tier & vacant)):
            if (bit := nodes.bit(name)) & vacant:
                chosen |= bit
                for key in keys:
                    vacant &= ~nodes.domain_of(name, key)

    ready = ~nodes.unready
    for tier in (labelled & running & ~overdue, labelled & ~overdue, running & ready):
        fill(tier)
    # A daemon that is still on a healthy node, or may yet start there, must be gone before the next one starts.
    busy = 0
    for key in keys if vacant else ():
        busy |= nodes.widen((running | labelled) & ready & ~chosen, key)
    if starters := vacant & ready & ~busy:
        daemon = steering.daemon_set.template.with_placement(without_required_pod_rules(steering.rules))
        fitting = check_fit(with_admission_defaults(daemon, cluster), cluster, starters).nodes
        for tier in (fitting & ~nodes.cordoned, fitting, starters & ~nodes.cordoned, starters):
            fill(tier)
    fill(overdue)  # An unready node is better than none, because it may come back.
    return chosen, vacant & ready


def _uncovered_domains(keys: list[str], wanted: NodeSet, covering: NodeSet, cluster: Cluster) -> list[str]:
    nodes = cluster.nodes
    bare = []
    for key in dict.fromkeys(keys):
        if nodes.is_unique(key):
            uncovered = nodes.names(wanted & nodes.by_key.get(key, 0) & ~covering)
            bare += [f"{key}={nodes.by_name[name].labels[key]}" for name in uncovered]
        else:
            domains = nodes.domains(key).items()
            bare += [f"{key}={value}" for value, domain in domains if not domain & covering and domain & wanted]
    return sorted(bare)
