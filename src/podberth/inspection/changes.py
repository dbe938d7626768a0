"""The changes that a preview can be asked about, and the inventory as it would be after them."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from podberth.decisions.steer.opt_in import has_key
from podberth.decisions.steer.template import carried_over
from podberth.inspection.inventory import Inventory
from podberth.inspection.workloads import Workload
from podberth.model.decoding import Object
from podberth.model.objects import Budget, Claim, DaemonSet, Namespace, Node, Pod, Volume
from podberth.model.policy import Policy
from podberth.model.rules import Taint
from podberth.scheduling.cluster import key_of


@dataclass
class Changes:
    objects: list[tuple[str, Object]] = field(default_factory=list)
    """From manifests, each with its kind."""
    workloads: list[Workload] = field(default_factory=list)
    labels: list[tuple[str, str, str | None]] = field(default_factory=list)
    """Node, key and value; None removes the label."""
    taints: list[tuple[str, Taint, bool]] = field(default_factory=list)
    """Node, taint, and whether it is added. To remove, an empty effect stands for any."""
    removed_nodes: list[str] = field(default_factory=list)

    @property
    def pods(self) -> list[Pod]:
        return [item for _, item in self.objects if isinstance(item, Pod)]

    @property
    def policies(self) -> list[Policy]:
        return [item for _, item in self.objects if isinstance(item, Policy)]


class UnknownNode(Exception):
    """Its argument is the name."""


def changed(inventory: Inventory, changes: Changes) -> Inventory:
    """Pods of manifests are not added: they have yet to pass admission. Raises UnknownNode."""
    after = inventory.copy()
    after.arrivals = (*changes.pods, *(workload.template for workload in changes.workloads))
    for workload in changes.workloads:
        after.add_workload(workload)
    for kind, new in changes.objects:
        if not isinstance(new, Pod):
            table = after.objects[kind]
            if merged := _applied(table.get(key_of(new)), new):
                table[key_of(new)] = merged
    nodes = after.objects["Node"]

    def node(name: str) -> Node:
        if not isinstance(found := nodes.get(("", name)), Node):
            raise UnknownNode(name)
        return found

    for name, key, value in changes.labels:
        labels = {other: kept for other, kept in node(name).labels.items() if other != key}
        nodes["", name] = replace(node(name), labels=labels if value is None else labels | {key: value})
    for name, taint, added in changes.taints:
        others = tuple(t for t in node(name).taints if t.key != taint.key or taint.effect not in ("", t.effect))
        nodes["", name] = replace(node(name), taints=(*others, taint) if added else others)
    for name in dict.fromkeys(changes.removed_nodes):
        del nodes["", node(name).name]
    return after


def _applied(old: Object | None, new: Object) -> Object | None:
    """As after `kubectl apply`: what the cluster has filled in stays."""
    if isinstance(new, Budget):
        return old  # What a budget allows is in its status, which only the cluster can work out.
    if isinstance(old, Claim | Volume):
        return old
    if isinstance(old, Namespace) and isinstance(new, Namespace):
        return old._replace(labels=old.labels | new.labels)
    if isinstance(old, Node) and isinstance(new, Node):
        labels, taints = old.labels | new.labels, new.taints or old.taints
        allocatable, cordoned = new.allocatable or old.allocatable, new.cordoned or old.cordoned
        return replace(old, labels=labels, taints=taints, allocatable=allocatable, cordoned=cordoned)
    if isinstance(old, DaemonSet) and isinstance(new, DaemonSet) and has_key(old):
        kept = carried_over(new, old)
        marks = replace(new.marks, key=kept.key, tolerations=kept.tolerations)
        return replace(new, marks=marks, template=new.template.with_placement(kept.placement))
    return new
