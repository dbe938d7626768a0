"""Advice that changes a node. Each change is played through `plan` first, and given only if it harms no other pod."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from shlex import join
from typing import NamedTuple

from podberth.decisions.enforce.candidates import find_breaches
from podberth.decisions.matching import match_policies
from podberth.inspection.audit.advice.ownership import is_platform_key, marks_a_state, names_a_device, states_a_fact
from podberth.inspection.audit.findings import Fix, kubectl
from podberth.inspection.gaps import find_gaps
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.changes import Changes, written_objects
from podberth.inspection.plan.planner import Planner
from podberth.inspection.plan.verdict import Outcome
from podberth.model.messages import Breach
from podberth.model.objects import Node, Pod
from podberth.model.reasons import FAULT_RULES
from podberth.model.rules import Taint
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.taints import covers

# A play can cost as much as a look at the whole cluster, so only a fixed number keeps `audit` linear.
MOST_PLAYS = 20
_MOST_PODS_REPLAYED = 500  # Where many pods are on the move already, each play costs more, so there are fewer.


class NodeChange(NamedTuple):
    node: str
    labels: tuple[tuple[str, str], ...] = ()
    lifted_taints: tuple[Taint, ...] = ()
    uncordon: bool = False

    def joined(self, other: "NodeChange") -> "NodeChange":
        labels, taints = self.labels + other.labels, self.lifted_taints + other.lifted_taints
        return NodeChange(self.node, labels, taints, self.uncordon or other.uncordon)

    @property
    def for_plan(self) -> Changes:
        return Changes(
            labels=[(self.node, key, value) for key, value in self.labels],
            taints=[(self.node, taint, False) for taint in self.lifted_taints],
            uncordoned=[self.node] if self.uncordon else [],
        )


class NodeChanges:
    """Owns the planner that tries changes to nodes, and its answer to each."""

    def __init__(self, inventory: Inventory, cluster: Cluster) -> None:
        self._inventory, self._cluster = inventory, cluster
        self._harmless: dict[NodeChange, bool] = {}

    def may_get_label(self, key: str, value: str) -> NodeSet:
        """The nodes on which the user may set this label, and of which it could be true."""
        if is_platform_key(key) or states_a_fact(key) or key in self._topology_keys:
            return 0
        return self._with_devices if names_a_device(key, value) else self._cluster.nodes.all

    def may_lift(self, taint: Taint, node: Node) -> bool:
        """Not if it keeps the node for its devices, or for pods that run there."""
        if is_platform_key(taint.key) or marks_a_state(taint) or states_a_fact(taint.key):
            return False
        tenants = (pod for pod in self._cluster.pods.on_node(node.name) if not pod.shared.is_daemon)
        tolerations = (each for pod in tenants for each in pod.shared.placement.tolerations)
        is_reserved = any(each.key and covers(each, taint) for each in tolerations)
        return not (is_reserved or names_a_device(taint.key, taint.value))

    @contextmanager
    def tried(self, change: NodeChange) -> Iterator[None]:
        """The index has the changed node meanwhile."""
        unchanged = self._cluster.nodes.by_name[change.node]
        (node,) = written_objects(self._inventory, change.for_plan).values()
        self._cluster.put(node)
        yield
        self._cluster.put(unchanged)

    def fix(self, text: str, change: NodeChange) -> Fix | None:
        """None if the change would do harm. One that cannot be played here comes with the way to play it instead."""
        if change not in self._harmless:
            if self._is_partial or not self._may_play_again:
                return _unplayed(text, change)
            self._harmless[change] = not self._does_harm(change)
        return Fix(text, self._commands(change)) if self._harmless[change] else None

    def _commands(self, change: NodeChange) -> tuple[str, ...]:
        node, commands = self._cluster.nodes.by_name[change.node], []
        if change.labels:
            pairs = [f"{key}={value}" for key, value in change.labels]
            overwrite = ["--overwrite"] if any(key in node.labels for key, _ in change.labels) else []
            commands.append(kubectl("label", "node", node.name, *pairs, *overwrite))
        if change.lifted_taints:
            commands.append(kubectl("taint", "node", node.name, *(f"{taint}-" for taint in change.lifted_taints)))
        if change.uncordon:
            commands.append(kubectl("uncordon", node.name))
        return tuple(commands)

    def _does_harm(self, change: NodeChange) -> bool:
        """A pod that is stuck or in breach already is not harmed by being started or moved."""
        cluster = self._cluster
        if self._breaks_a_rule_on_the_node(change):
            return True
        plan, helped = self._planner.play(change.for_plan), set()
        for action in plan.actions:
            pod = cluster.pods.get(action.namespace, action.name) if action.kind == "Pod" else None
            if pod and (not pod.node or self._breaches(pod)):
                helped.add(action.workload_key)
            elif action.action not in (Verb.PLACE, Verb.ADD_DAEMON):
                return True
        return any(each.outcome != Outcome.MOVES and each.workload not in helped for each in plan.workloads)

    def _breaks_a_rule_on_the_node(self, change: NodeChange) -> bool:
        """A plan does not show this for a pod that nothing would move."""
        before = {pod: self._breaches(pod) for pod in self._cluster.pods.on_node(change.node)}
        with self.tried(change):
            return any(self._breaches(pod) - breaches for pod, breaches in before.items())

    def _breaches(self, pod: Pod) -> set[Breach]:
        return set(find_breaches(pod, FAULT_RULES, match_policies(pod, self._cluster), self._cluster))

    @property
    def _may_play_again(self) -> bool:
        plays = len(self._harmless)
        return plays < MOST_PLAYS and plays * self._planner.pods_to_recheck < _MOST_PODS_REPLAYED

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self._inventory, self._cluster)

    @cached_property
    def _is_partial(self) -> bool:
        return bool(find_gaps(self._inventory, self._cluster))

    @cached_property
    def _with_devices(self) -> NodeSet:
        nodes = self._cluster.nodes
        return nodes.set_of(
            name
            for name, node in nodes.by_name.items()
            if any(amount and names_a_device(resource) for resource, amount in node.allocatable.items())
        )

    @cached_property
    def _topology_keys(self) -> set[str]:
        """Whatever pods or volumes take for a failure domain says where a node is."""
        keys: set[str] = set()
        for shared in {pod.shared for pod in self._cluster.pods}:
            placement = shared.placement
            keys.update(term.topology_key for term in placement.affinity_terms + placement.anti_affinity_terms)
            keys.update(constraint.topology_key for constraint in placement.topology_spread_constraints)
        for volume in self._cluster.volumes.values():
            keys.update(each.key for term in volume.node_terms or () for each in term.match_expressions)
        return keys


def _unplayed(text: str, change: NodeChange) -> Fix:
    flags = [word for key, value in change.labels for word in ("--label", f"{change.node}:{key}={value}")]
    flags += [word for taint in change.lifted_taints for word in ("--taint", f"{change.node}:{taint.key}-")]
    commands = (join(("podberth", "plan", *flags)),) if flags else ()
    return Fix(f"{text}, but first see what that does to other pods", commands)
