"""The pods that could move, as groups of replicas, and the nodes that no moves can empty."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from podberth.decisions.enforce.decision import Hold
from podberth.decisions.enforce.destination import being_emptied
from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.enforce.replacement import possible_pools, predicted
from podberth.decisions.matching import match_policies
from podberth.decisions.pools.rules import PoolChoice, nodes_of, pooling_policy
from podberth.inspection.plan.pack.answer import PENDING, Pin
from podberth.inspection.plan.pack.gates import clear_given_room
from podberth.inspection.plan.simulation.any_order import pool_of
from podberth.inspection.plan.simulation.disruptions import is_displaceable
from podberth.inspection.plan.simulation.scheduler import required_spreads
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.pod_fit import PodFit, fit_of
from podberth.model.messages import Exclusion, Rule
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.model.reasons import CORDON_RULE
from podberth.model.rules import LabelSelector
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.fit import summarise
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.room import Room
from podberth.scheduling.selectors import selects
from podberth.scheduling.taints import CORDON, tolerates
from podberth.scheduling.volumes import node_of_local_volume

_CONTROL_PLANE = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")


@dataclass(eq=False, slots=True)
class Group:
    """Replicas whose replacements the scheduler cannot tell apart."""

    workload: WorkloadKey
    submitted: Pod  # A replacement, as its controller sends it.
    placed: Pod  # The same, as the scheduler sees it.
    pool: PoolChoice | None
    suited: NodeSet  # The nodes that it could run on, whichever other pods run there.
    method: Method
    follows: bool  # Whether it must run beside other pods, or gets its pool by theirs.
    is_followed: bool
    heeds_pods: bool  # Whether more than room ties its node to those of other pods.
    heeds_domains: bool  # Whether that goes beyond keeping apart from the pods of one node.
    spread_key: str  # The label of the domains, wider than a node, over which its own rules spread it.
    ignores_cordons: bool  # If so, the nodes that are being emptied compete for it with those that stay.
    pods: list[Pod] = field(default_factory=list)


class Groups:
    """Owns the group of each pod that could move, and the pin of each node that must stay whatever the others do."""

    def __init__(self, world: World, starting: set[Pod]) -> None:
        """The `starting` pods are still Pending, so no command could name them."""
        self._world, self._cluster, nodes = world, world.cluster, world.cluster.nodes
        self.open: NodeSet = nodes.all & ~being_emptied(nodes) & ~nodes.unready
        """The nodes that a move may go to."""
        self.of: dict[Pod, Group] = {}
        self.on_node: dict[str, list[Pod]] = {name: [] for name in nodes.by_name}
        self.pins: dict[str, Pin] = {}
        self.leave_at_a_cordon = False
        """Whether a policy moves some of the pods as soon as their node is cordoned."""
        self._followed = list(self._selectors_of_followers())
        self._when_empty = Room(nodes, (), self._cluster.attachments, {})
        self._pin_nodes()
        alike: dict[Hashable, list[Pod]] = {}
        for name, node in nodes.by_name.items():
            for pod in filter(is_displaceable, self._cluster.pods.on_node(name)):
                if pod in starting:
                    self.pins.setdefault(name, Pin(name, PENDING, f"{pod} is about to start, likely here.", str(pod)))
                    continue
                is_asked = self._cluster.moves.open_request(pod) is not None
                alike.setdefault((pod.replica_key, pod.ready, node.never_enforce, is_asked), []).append(pod)
        by_pool = (each for pods in alike.values() for each in self._by_pool(pods))
        self.all = [group for pods, pool, is_sure in by_pool if (group := self._group(pods, pool, is_sure))]
        self._pin_local_volumes()

    def _pin_nodes(self) -> None:
        for name, node in self._cluster.nodes.by_name.items():
            if any(label in node.labels for label in _CONTROL_PLANE):
                self.pins[name] = Pin(name, "ControlPlane", "It runs the control plane.")
            elif node.never_enforce:
                self.pins[name] = Pin(name, "Protected", "It has podberth.dev/enforce: Never.")
            elif node.kept_by:
                self.pins[name] = Pin(name, "Protected", f"It has the annotation {node.kept_by}.")
            elif not node.ready and any(map(is_displaceable, self._cluster.pods.on_node(name))):
                self.pins[name] = Pin(name, "NodeNotReady", "It is not Ready, so no kubelet would stop its pods.")

    def _pin_local_volumes(self) -> None:
        """The data of a workload that is scaled to zero, Pending or between two runs would go with its node."""
        cluster = self._cluster
        for (namespace, name), claim in sorted(cluster.claims.items()):
            volume = None if claim.terminating else cluster.volume_of(namespace, name)
            if not (node := volume and node_of_local_volume(volume, cluster.nodes)) or node in self.pins:
                continue
            users = cluster.pods.using_claim(namespace, name)
            if not any(user.shared.belongs_to_its_node or name in user.ephemeral_claims for user in users):
                message = f"It holds the local volume of claim {namespace}/{name}."
                self.pins[node] = Pin(node, str(Rule.VOLUME_AFFINITY), message)

    def _by_pool(self, pods: list[Pod]) -> Iterator[tuple[list[Pod], PoolChoice | None, bool]]:
        """Replicas stay in their pool. Each part comes with that, and with whether a replacement could get no other."""
        cluster = self._cluster
        placing = match_policies(pods[0], cluster).placing if cluster.policies.with_pools else ()
        pools = policy.pools if (policy := pooling_policy(placing)) else ()
        members = {pool.name: nodes_of(pool, pools, cluster.nodes) for pool in pools}
        parts: dict[str, list[Pod]] = {} if pools else {"": pods}
        for pod in pods if pools else ():
            own = (name for name, nodes in members.items() if nodes & cluster.nodes.bit(pod.node))
            parts.setdefault(next(own, ""), []).append(pod)
        for name, part in parts.items():
            possible = possible_pools(part[0], placing, cluster)
            same = next((each for each in possible if each and each.pool and each.pool.name == name), None)
            yield part, same or possible[0], list(possible) == [same]

    def _group(self, pods: list[Pod], pool: PoolChoice | None, is_sure_of_pool: bool) -> Group | None:
        world, cluster, first = self._world, self._cluster, pods[0]
        submitted = replace(predicted(first, match_policies(first, cluster), cluster)[0], name=first.name)
        fit = fit_of(submitted, cluster, world.now, pool)
        reason, why, method = clear_given_room(first, fit, world)
        if submitted.node and not reason:
            reason, why = Rule.NODE_NAME, f"its template has the nodeName {submitted.node}"
        group = self._described(submitted, fit, method, is_sure_of_pool)
        for pod in pods:
            others = self.open & ~cluster.nodes.bit(pod.node)
            # No flag gets a pod away from a local volume, so that is named before what --force would lift.
            if others and not group.suited & others and reason != Hold.NOT_REPLACEABLE:
                self.pins.setdefault(pod.node, pin_by_exclusions(pod, fit.obstacles, others, "no other node suits it"))
            elif reason:
                self.pins.setdefault(pod.node, Pin.by(pod, reason, why))
            else:
                self.of[pod] = group
                self.on_node[pod.node].append(pod)
                group.pods.append(pod)
        directive = directive_for(CORDON_RULE, first, fit.matched.policies)
        self.leave_at_a_cordon |= bool(group.pods and directive and not directive.dry_run)
        return group if group.pods else None

    def _described(self, submitted: Pod, fit: PodFit, method: Method, is_sure_of_pool: bool) -> Group:
        cluster, pod = self._cluster, fit.pod
        placement, held = pod.shared.placement, [term for term, _ in cluster.pods.terms_picking(pod)]
        is_tied = bool(fit.outcome and (fit.outcome.pin or fit.outcome.tied_to or fit.waits_for)) or any(
            policy.spec.place and policy.spec.place.follow for policy in fit.matched.placing
        )
        is_tied |= not is_sure_of_pool
        follows = is_tied or bool(placement.affinity_terms)
        is_followed = any(not term.anti for term in held) or any(selects(each, pod.labels) for each in self._followed)
        keys = {term.topology_key for term in (*placement.anti_affinity_terms, *(each.term for each in held))}
        is_wide = follows or is_followed or required_spreads(pod) or not all(map(cluster.nodes.is_unique, keys))
        affinity = placement.affinity
        has_terms = affinity and (affinity.pod_affinity or affinity.pod_anti_affinity)
        heeds_pods = bool(is_wide or keys or has_terms or pod.claims or pod.shared.host_ports)
        suited = cluster.nodes.all if is_tied else pool_of(fit, cluster)
        for resource, amount in pod.shared.requests.items():
            suited &= ~self._when_empty.short_of(resource, amount, suited)
        workload = self._world.workload_of(submitted)
        spread_keys = [each.topology_key for each in placement.topology_spread_constraints]
        spread_keys += [term.topology_key for term in placement.anti_affinity_terms]
        key = next((key for key in spread_keys if not cluster.nodes.is_unique(key)), "")
        pool, ties = fit.outcome.pool if fit.outcome else None, (follows, is_followed, heeds_pods, bool(is_wide))
        return Group(
            workload, submitted, pod, pool, suited, method, *ties, key, tolerates(placement.tolerations, CORDON)
        )

    def _selectors_of_followers(self) -> Iterable[LabelSelector | None]:
        """Those that no running pod shows: of policies, and of DaemonSets that podberth steers."""
        for policy in self._cluster.policies.with_peers:
            if policy.active and policy.spec.place and policy.spec.place.follow:
                yield policy.spec.place.follow.pod_selector
        for daemon_set in self._cluster.daemon_sets.values():
            yield from (term.label_selector for term in daemon_set.template.shared.placement.affinity_terms)


def pin_by_exclusions(pod: Pod, exclusions: list[Exclusion], among: NodeSet, lead: str) -> Pin:
    """Its reason is the rule that keeps the pod off most of these nodes."""
    widest = max(exclusions, key=lambda each: (each.rule != Rule.RESOURCES, (each.nodes & among).bit_count()))
    return Pin.by(pod, widest.rule, f"{lead} ({summarise(exclusions, among)})")
