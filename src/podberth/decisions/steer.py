"""Steer: the nodes that a DaemonSet's label belongs on."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from podberth.decisions.merge import without_required_pod_rules
from podberth.decisions.roster import Roster, Steering, has_key
from podberth.model import names
from podberth.model.objects import DaemonSet, Pod
from podberth.model.rules import PodTerm
from podberth.model.verdicts import Exclusion, Rule
from podberth.scheduling.affinity import beside, describe_affinity
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, remaining, selector_exclusions, taint_exclusions
from podberth.scheduling.pod_index import Query
from podberth.scheduling.pod_terms import picks

Timers = dict[tuple[str, str], float]
"""Since when something has been true of a labelled node, by what it is and the node's name."""


class Choice(NamedTuple):
    nodes: int
    exclusions: list[Exclusion]  # Why not the others. A node that keeps its label for now is in none.
    bare_domains: list[str]  # As key=value: the daemon belongs there, but no node is eligible.
    timers: Timers
    recheck_at: float | None


def choose(
    steering: Steering,
    roster: Roster,
    cluster: Cluster,
    timers: Timers,
    now: float,
    claimed: Mapping[str, int] | None = None,
) -> Choice:
    """`timers` come from the last Choice. `claimed` has other DaemonSets' choices, whose labels may be on their way."""
    nodes, rules = cluster.nodes, steering.rules
    labelled, running = labelled_nodes(steering.key, cluster), daemon_nodes(steering.daemon_set, cluster)
    clock = _Clock(timers, now, steering.remove_after, cluster)

    # As for the DaemonSet controller, a NoSchedule taint keeps a new daemon out, but not one that is there.
    settled = running & ~nodes.untolerated(rules.tolerations, ("NoExecute",))
    unfit = [*selector_exclusions(rules, nodes)]
    unfit += [exclusion._replace(nodes=exclusion.nodes & ~settled) for exclusion in taint_exclusions(rules, nodes)]
    eligible = remaining(nodes.all, unfit)
    unwanted = [*_repelled(steering, roster, cluster, claimed or {})]
    wanted = remaining(nodes.all, unwanted)
    lingering = 0
    if terms := rules.affinity_terms:
        query = Query(terms, steering.daemon_set.namespace, roster.ignored[steering.key])
        near = beside(cluster, terms, cluster.pods.presence(query).nodes)
        lingering = clock.still_within_delay("alone", labelled & eligible & wanted & ~near)
        unwanted.append(Exclusion(Rule.POD_AFFINITY, f"has no {describe_affinity(terms)}", ~near & ~lingering))
        wanted &= near

    chosen = covering = eligible & wanted | lingering
    keys = [key for key in exclusive_keys(steering, cluster) if not nodes.is_unique(key)]
    if keys:
        overdue = labelled & nodes.unready & ~clock.still_within_delay("unready", labelled & nodes.unready)
        covering &= ~nodes.unready | labelled & ~overdue
        candidates, chosen = chosen, _one_per_domain(steering, keys, chosen, labelled, overdue, running, cluster)
        message = f"is not the one that was chosen in its {' and '.join(keys)}"
        unwanted.append(Exclusion(Rule.POD_ANTI_AFFINITY, message, candidates & ~chosen))
    exclusions = [e._replace(nodes=out) for e in unfit + unwanted if (out := e.nodes & nodes.all)]
    bare = _bare_domains(keys or [term.topology_key for term in terms], wanted, covering, cluster)
    return Choice(chosen, exclusions, bare, clock.timers, clock.next_deadline)


def labelled_nodes(key: str, cluster: Cluster) -> int:
    return cluster.nodes.labelled(key, names.STEER_VALUE)


def daemon_nodes(daemon_set: DaemonSet, cluster: Cluster) -> int:
    """Where its pods are bound, terminating ones included."""
    term = PodTerm(names.HOSTNAME, daemon_set.selector)
    return cluster.pods.presence(Query((term,), daemon_set.namespace, controlled_by=daemon_set.uid)).nodes


def exclusive_keys(steering: Steering, cluster: Cluster) -> list[str]:
    """The topology keys of its anti-affinity against its own pods: it runs once in each of their domains."""
    home, pod = steering.daemon_set.namespace, steering.daemon_set.template
    own = (term for term in steering.rules.anti_affinity_terms if picks(term, home, pod, cluster.namespaces))
    return list(dict.fromkeys(term.topology_key for term in own))


def would_strand(daemon_set: DaemonSet, choice: Choice, cluster: Cluster) -> bool:
    """Whether opting in would take every one of its running daemons away, which is nearly always a mistake."""
    return not choice.nodes and not has_key(daemon_set) and bool(daemon_nodes(daemon_set, cluster))


def is_daemon_of(pod: Pod, daemon_set: DaemonSet) -> bool:
    return pod.traits.controller is not None and pod.traits.controller.uid == daemon_set.uid


class _Clock:
    def __init__(self, timers: Timers, now: float, delay: float, cluster: Cluster) -> None:
        self.timers: Timers = {}
        self.next_deadline: float | None = None
        self._earlier, self._now, self._delay, self._nodes = timers, now, delay, cluster.nodes

    def still_within_delay(self, state: str, nodes: int) -> int:
        """Of the nodes that are in this state now, those that have not been for the whole delay."""
        within = 0
        for name in self._nodes.names(nodes):
            since = self.timers[state, name] = self._earlier.get((state, name), self._now)
            if (deadline := since + self._delay) > self._now:
                within |= self._nodes.bit(name)
                self.next_deadline = min(deadline, self.next_deadline or deadline)
        return within


def _repelled(steering: Steering, roster: Roster, cluster: Cluster, claimed: Mapping[str, int]) -> Iterator[Exclusion]:
    home, ignored = steering.daemon_set.namespace, roster.ignored[steering.key]
    for term in steering.rules.anti_affinity_terms:
        taken = cluster.pods.presence(Query((term,), home, ignored)).nodes
        for key, other in roster.steered.items():
            if other.daemon_set.uid not in ignored and picks(term, home, other.daemon_set.template, cluster.namespaces):
                taken |= labelled_nodes(key, cluster) | claimed.get(key, 0)
        message = f"has a {describe_affinity((term,))}"
        yield Exclusion(Rule.POD_ANTI_AFFINITY, message, cluster.nodes.widen(taken, term.topology_key))


def _one_per_domain(
    steering: Steering, keys: list[str], candidates: int, labelled: int, overdue: int, running: int, cluster: Cluster
) -> int:
    nodes = cluster.nodes
    chosen, vacant = 0, candidates

    def rivals(some: int) -> int:
        for_each_key = 0
        for key in keys:
            for_each_key |= nodes.widen(some, key)
        return for_each_key

    def fill(tier: int) -> None:
        nonlocal chosen, vacant
        for name in sorted(nodes.names(tier & vacant)):
            if (bit := nodes.bit(name)) & vacant:
                chosen |= bit
                vacant &= ~bit
                for key in keys:
                    vacant &= ~nodes.domain_of(name, key)

    keyless = candidates & ~rivals(nodes.all)  # The scheduler would let each of these have one.
    chosen, vacant = keyless, vacant & ~keyless
    ready = ~nodes.unready
    for tier in (labelled & running & ~overdue, labelled & ~overdue, running & ready):
        fill(tier)
    # A daemon that is still on a healthy node, or may yet start there, must be gone before the next one starts.
    busy = rivals((running | labelled) & ready & ~chosen)
    if starters := vacant & ready & ~busy:
        fitting = check_fit(_daemon_pod(steering), cluster, starters).nodes
        for tier in (fitting & ~nodes.cordoned, fitting, starters & ~nodes.cordoned, starters):
            fill(tier)
    fill(overdue)  # Better than nothing: the node may come back.
    return chosen


def _daemon_pod(steering: Steering) -> Pod:
    return steering.daemon_set.template.with_placement(without_required_pod_rules(steering.rules))


def _bare_domains(keys: list[str], wanted: int, covering: int, cluster: Cluster) -> list[str]:
    nodes = cluster.nodes
    bare = {
        f"{key}={nodes.by_name[name].labels[key]}"
        for key in keys
        for name in nodes.names(wanted & nodes.by_key.get(key, 0) & ~nodes.widen(covering, key))
    }
    return sorted(bare)
