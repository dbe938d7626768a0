"""The changes that a preview can be asked about, and the inventory as it would be after them."""

from collections.abc import Container
from dataclasses import dataclass, field

from msgspec.structs import replace

from podberth.decisions.steer.opt_in import has_key
from podberth.decisions.steer.template import carried_over
from podberth.inspection.inventory import Inventory, Key
from podberth.model.decoding import Object
from podberth.model.objects import Budget, Claim, DaemonSet, Namespace, Node, Pod, Volume
from podberth.model.policy import Policy
from podberth.model.rules import LabelSelector, Taint
from podberth.model.workloads.workload import Workload
from podberth.scheduling.cluster import key_of
from podberth.scheduling.node_index import NodeIndex
from podberth.scheduling.selectors import selects
from podberth.scheduling.taints import CORDON


@dataclass
class Changes:
    objects: list[tuple[str, Object]] = field(default_factory=list)
    """From manifests, each with its kind."""
    workloads: list[Workload] = field(default_factory=list)
    labels: list[tuple[str, str, str | None]] = field(default_factory=list)
    """Node, key and value; None removes the label."""
    taints: list[tuple[str, Taint, bool]] = field(default_factory=list)
    """Node, taint, and whether it is added. To remove, an empty effect stands for any."""
    uncordoned: list[str] = field(default_factory=list)
    removed_nodes: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def go_beyond_nodes(self) -> bool:
        return bool(self.workloads) or any(kind != "Node" for kind, _ in self.objects)

    @property
    def pods(self) -> list[Pod]:
        return [item for _, item in self.objects if isinstance(item, Pod)]

    @property
    def policies(self) -> list[Policy]:
        return [item for _, item in self.objects if isinstance(item, Policy)]


class UnknownNode(Exception):
    """Its argument is the name."""


class NoNodes(Exception):
    """Its argument is the selector or label key that no node matches."""


@dataclass
class NodeFailures:
    """What befalls nodes once the changes are made. Nodes are given by name, or by a selector."""

    drained: list[str | LabelSelector] = field(default_factory=list)
    lost: list[str | LabelSelector] = field(default_factory=list)
    lose_each: str = ""  # A label key.
    batch: int = 0  # How many of the drained nodes go at a time. 0 is all at once.
    replace: bool = False

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def is_upgrade(self) -> bool:
        return bool(self.batch or self.replace)

    def batches(self, nodes: NodeIndex, lost: Container[str]) -> list[list[str]]:
        """The drained nodes in the order given, and those of one selector by name. Raises UnknownNode and NoNodes."""
        given = (name for selection in self.drained for name in selected_nodes([selection], nodes))
        names = [name for name in dict.fromkeys(given) if name not in lost]
        size = self.batch or max(len(names), 1)
        return [names[start : start + size] for start in range(0, len(names), size)]

    def domains(self, nodes: NodeIndex) -> list[tuple[str, list[str]]]:
        """For `lose_each`: each label, with its nodes. Raises NoNodes."""
        domains = sorted(nodes.domains(self.lose_each).items())
        if self.lose_each and not domains:
            raise NoNodes(self.lose_each)
        return [(f"{self.lose_each}={value}", sorted(nodes.names(members))) for value, members in domains]


def selected_nodes(selections: list[str | LabelSelector], nodes: NodeIndex) -> list[str]:
    """Raises UnknownNode and NoNodes."""
    selected: set[str] = set()
    for selection in selections:
        if isinstance(selection, str):
            if selection not in nodes.by_name:
                raise UnknownNode(selection)
            selected.add(selection)
        elif matching := [name for name, node in nodes.by_name.items() if selects(selection, node.labels)]:
            selected.update(matching)
        else:
            raise NoNodes(str(selection))
    return sorted(selected)


def drop_placing_in_a_dry_run(inventory: Inventory, changes: Changes) -> None:
    """An operator in a dry run adds nothing to a new pod, whatever the policies say."""
    if not inventory.operator.dry_run:
        return

    def without_placing(item: Object) -> Object:
        return replace(item, spec=replace(item.spec, place=None)) if isinstance(item, Policy) else item

    for kind in ("PlacementPolicy", "ClusterPlacementPolicy"):
        inventory.objects[kind] = {key: without_placing(item) for key, item in inventory.objects[kind].items()}
    changes.objects = [(kind, without_placing(item)) for kind, item in changes.objects]


def changed(inventory: Inventory, changes: Changes) -> Inventory:
    """Pods of manifests are not added: they have yet to pass admission. Raises UnknownNode."""
    after = inventory.copy()
    after.arrivals = (*changes.pods, *(workload.template for workload in changes.workloads))
    after.workloads |= {workload.key: workload for workload in changes.workloads}
    for (kind, key), new in written_objects(inventory, changes).items():
        after.objects[kind][key] = new
    for name in changes.removed_nodes:
        after.objects["Node"].pop(("", name), None)
    return after


def written_objects(inventory: Inventory, changes: Changes) -> dict[tuple[str, Key], Object]:
    """The objects that the changes create or edit, by kind and key, as they would be stored. Raises UnknownNode."""
    written: dict[tuple[str, Key], Object] = {}

    def current(kind: str, key: Key) -> Object | None:
        return written.get((kind, key)) or inventory.objects[kind].get(key)

    def node(name: str) -> Node:
        if not isinstance(found := current("Node", ("", name)), Node):
            raise UnknownNode(name)
        return found

    def edit_node(name: str, **fields: object) -> None:
        written["Node", ("", name)] = replace(node(name), **fields)

    for kind, new in changes.objects:
        if not isinstance(new, Pod):
            written[kind, key_of(new)] = _applied(current(kind, key_of(new)), new)
    for name, key, value in changes.labels:
        labels = {other: kept for other, kept in node(name).labels.items() if other != key}
        edit_node(name, labels=labels if value is None else labels | {key: value})
    for name, taint, added in changes.taints:
        others = tuple(t for t in node(name).taints if t.key != taint.key or taint.effect not in ("", t.effect))
        edit_node(name, taints=(*others, taint) if added else others)
    for name in changes.uncordoned:
        edit_node(name, cordoned=False, taints=tuple(taint for taint in node(name).taints if taint != CORDON))
    for name in changes.removed_nodes:
        node(name)
    return written


def _applied(old: Object | None, new: Object) -> Object:
    """As after `kubectl apply`: what the cluster has filled in stays."""
    if isinstance(new, Budget):
        failure = old.failure if isinstance(old, Budget) and new.needs_scale and new.selector == old.selector else ""
        return new._replace(counted=False, failure=failure, is_manifest=True)
    if isinstance(old, Policy) and isinstance(new, Policy) and old.spec != new.spec:
        return replace(new, generation=old.generation + 1)  # A file that kubectl wrote has the old one.
    if isinstance(old, Claim | Volume):
        return old
    if isinstance(old, Namespace) and isinstance(new, Namespace):
        paused, never = old.paused if new.paused is None else new.paused, old.never_enforce or new.never_enforce
        return old._replace(labels=old.labels | new.labels, paused=paused, never_enforce=never)
    if isinstance(old, Node) and isinstance(new, Node):
        labels, taints = old.labels | new.labels, new.taints or old.taints
        allocatable, cordoned = new.allocatable or old.allocatable, new.cordoned or old.cordoned
        node = replace(old, labels=labels, taints=taints, allocatable=allocatable, cordoned=cordoned)
        return replace(node, never_enforce=old.never_enforce or new.never_enforce, kept_by=new.kept_by or old.kept_by)
    if isinstance(old, DaemonSet) and isinstance(new, DaemonSet) and has_key(old):
        kept = carried_over(new, old)
        annotations = replace(new.annotations, key=kept.key, tolerations=kept.tolerations)
        return replace(new, annotations=annotations, template=new.template.with_placement(kept.placement))
    return new
