"""Everything that decisions read. The operator fills it from watches, the command line from lists or files."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeVar

from podberth.model.autoscalers import Autoscaler
from podberth.model.constraints import CsiDriver, DeviceClass, LimitRange, ResourceQuota, RuntimeClass
from podberth.model.decoding import Object
from podberth.model.moves import PodMove
from podberth.model.names import OWN_NAMESPACE
from podberth.model.objects import AttachLimits, Budget, Claim, DaemonSet, Namespace, Node, Pod, PriorityClass, Volume
from podberth.model.pause import Pause, parse_pause
from podberth.model.policy import Policy
from podberth.scheduling.move_index import MoveIndex
from podberth.scheduling.node_index import NodeIndex, NodeSet
from podberth.scheduling.owner_index import OwnerIndex
from podberth.scheduling.pod_index import PodIndex
from podberth.scheduling.pod_terms import NamespaceLabels
from podberth.scheduling.policy_index import PolicyIndex
from podberth.scheduling.room import Room
from podberth.scheduling.selectors import SelectorIndex
from podberth.scheduling.usage import Usage

Limits = TypeVar("Limits", LimitRange, ResourceQuota, Autoscaler)


class Cluster:
    def __init__(self, owners: OwnerIndex | None = None, own_namespace: str = OWN_NAMESPACE) -> None:
        self.own_namespace = own_namespace
        self.pause: Pause | None = None
        """From podberth's own namespace. It may have run out, so ask `holds`."""
        self.checks_pod_security = False
        """The commands do. The operator asks the API server, which also knows the exemptions."""
        self.nodes = NodeIndex()
        self.namespaces = NamespaceLabels()
        self.never_enforce_namespaces: set[str] = set()
        self.pods = PodIndex(self.nodes, self.namespaces)
        self.reserved = PodIndex(self.nodes, self.namespaces)
        """Replacements that are not bound yet, on the nodes that they count on, with the uid of the pod that leaves."""
        self.policies = PolicyIndex()
        self.owners = owners or OwnerIndex()
        self._tables: dict[type, dict[tuple[str, str], Any]] = defaultdict(dict)
        self.claims: dict[tuple[str, str], Claim] = self._tables[Claim]
        self.volumes: dict[tuple[str, str], Volume] = self._tables[Volume]
        self.attach_limits: dict[tuple[str, str], AttachLimits] = self._tables[AttachLimits]
        self.priority_classes: dict[tuple[str, str], PriorityClass] = self._tables[PriorityClass]
        self.budgets: dict[tuple[str, str], Budget] = self._tables[Budget]
        self.budget_selectors: SelectorIndex[tuple[str, str]] = SelectorIndex()
        self.daemon_sets: dict[tuple[str, str], DaemonSet] = self._tables[DaemonSet]
        self.csi_drivers: dict[tuple[str, str], CsiDriver] = self._tables[CsiDriver]
        self.device_classes: dict[tuple[str, str], DeviceClass] = self._tables[DeviceClass]
        self.runtime_classes: dict[tuple[str, str], RuntimeClass] = self._tables[RuntimeClass]
        self.quotas: dict[tuple[str, str], ResourceQuota] = self._tables[ResourceQuota]
        self.moves = MoveIndex()
        self._tables[PodMove] = self.moves.by_key
        self._names: dict[tuple[type, str], set[str]] = {}  # Of the kinds of `in_namespace`, by namespace.
        self.unreadable: set[str] = set()
        """The optional kinds that could not be read. Their tables are empty, which does not show that none exist."""
        self.usage = Usage()
        self.room = Room(self.nodes, (self.pods, self.reserved), self.attachments, self.attach_limits)

    def put(self, new: Object) -> Object | None:
        """Add or replace an object; returns what was replaced."""
        old: Object | None
        if isinstance(new, Pod):
            old = self.pods.put(new)
        elif isinstance(new, Node):
            old = self.nodes.put(new)
            if old is None:
                self._node_came_or_went(new.name, self.nodes.bit(new.name))
        elif isinstance(new, Namespace):
            old = self._put_namespace(new.name, new)
            if new.name == self.own_namespace:
                self.pause = parse_pause(new.paused, new.pause_note)
        elif isinstance(new, Policy):
            old = self.policies.put(new)
        elif isinstance(new, PodMove):
            old = self.moves.put(new)
        else:
            table, key = self._tables[type(new)], key_of(new)
            old, table[key] = table.get(key), new
            if isinstance(new, Budget):
                self.budget_selectors.remove(key)
                self.budget_selectors.add(key, (new.namespace,), new.selector)
            elif isinstance(new, LimitRange | ResourceQuota | Autoscaler):
                self._names.setdefault((type(new), new.namespace), set()).add(new.name)
        if self.room.in_use:
            self._recount(old, new)
        return old

    def remove(self, kind: type[Object], namespace: str, name: str) -> Object | None:
        old: Object | None
        if kind is Pod:
            old = self.pods.remove(namespace, name)
        elif kind is Node:
            self._node_came_or_went(name, self.nodes.bit(name))
            self.room.forget(name)
            old = self.nodes.remove(name)
        elif kind is Namespace:
            old = self._put_namespace(name, None)
        elif kind is Policy:
            old = self.policies.remove(namespace, name)
        elif kind is PodMove:
            old = self.moves.remove(namespace, name)
        else:
            old = self._tables[kind].pop((namespace, name), None)
            if kind is Budget:
                self.budget_selectors.remove((namespace, name))
            elif others := self._names.pop((kind, namespace), set()) - {name}:
                self._names[kind, namespace] = others
        self._recount(old, None)
        return old

    def keys(self, kind: type[Object]) -> Iterator[tuple[str, str]]:
        """Safe to iterate while the cluster changes."""
        if kind is Pod:
            return ((ns, pod.name) for ns in self.pods.namespaces() for pod in list(self.pods.in_namespace(ns)))
        if kind is Node or kind is Namespace:
            return (("", name) for name in list(self.nodes.by_name if kind is Node else self.namespaces))
        return iter(list(self.policies.by_key if kind is Policy else self._tables[kind]))

    def count(self, kind: type[Object]) -> int:
        if kind is Pod:
            return self.pods.count
        if kind is Node or kind is Namespace:
            return len(self.nodes if kind is Node else self.namespaces)
        return len(self.policies.by_key if kind is Policy else self._tables[kind])

    def in_namespace(self, kind: type[Limits], namespace: str) -> list[Limits]:
        """In name order."""
        return [self._tables[kind][namespace, name] for name in sorted(self._names.get((kind, namespace), ()))]

    def reserve(self, replacement: Pod) -> None:
        self._recount(self.reserved.put(replacement), replacement)

    def unreserve(self, replacement: Pod) -> None:
        self._recount(self.reserved.remove(replacement.namespace, replacement.name), None)

    def volume_of(self, namespace: str, claim_name: str) -> Volume | None:
        claim = self.claims.get((namespace, claim_name))
        return self.volumes.get(("", claim.volume)) if claim else None

    def attachments(self, pod: Pod) -> dict[str, Volume]:
        """Its volumes that count towards a CSI driver's limit on a node, by claim."""
        volumes = ((claim, self.volume_of(pod.namespace, claim)) for claim in pod.claims)
        return {claim: volume for claim, volume in volumes if volume and volume.driver}

    def _put_namespace(self, name: str, new: Namespace | None) -> Namespace | None:
        labels, never = self.namespaces.pop(name, None), name in self.never_enforce_namespaces
        self.never_enforce_namespaces.discard(name)
        if new:
            self.namespaces[name] = new.labels
            if new.never_enforce:
                self.never_enforce_namespaces.add(name)
        if labels != self.namespaces.get(name):
            self.pods.namespace_relabelled()
            self.reserved.namespace_relabelled()
        return None if labels is None else Namespace(name, labels, never_enforce=never)

    def _node_came_or_went(self, name: str, bit: NodeSet) -> None:
        self.pods.node_came_or_went(name, bit)
        self.reserved.node_came_or_went(name, bit)

    def _recount(self, old: Object | None, new: Object | None) -> None:
        for changed, sign in ((old, -1), (new, 1)):
            if isinstance(changed, Pod):
                self.room.count(changed, sign)
            elif isinstance(changed, Node | AttachLimits):
                self.room.forget(changed.name)
            elif isinstance(changed, Claim):
                for pods in (self.pods, self.reserved):
                    for user in pods.using_claim(changed.namespace, changed.name):
                        self.room.forget(user.node)
            elif isinstance(changed, Volume) and changed.driver and old != new:
                self.room.forget_all()


def key_of(item: Object) -> tuple[str, str]:
    return getattr(item, "namespace", ""), item.name
