"""All that was read of a cluster at one moment, and the index that is built from it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from podberth.inspection.workloads import WORKLOAD_GROUPS, Workload
from podberth.model import names
from podberth.model.constraints import OPTIONAL_KINDS
from podberth.model.decoding import DECODERS, Object
from podberth.model.objects import Claim, OwnerRef, Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.owner_index import OwnerIndex

Key = tuple[str, str]


@dataclass
class Inventory:
    objects: defaultdict[str, dict[Key, Object]] = field(default_factory=lambda: defaultdict(dict))
    """By kind, then by namespace and name."""
    workloads: dict[tuple[str, str, str], Workload] = field(default_factory=dict)
    """By kind, namespace and name."""
    arrivals: tuple[Pod, ...] = ()
    """The pods and templates of manifests, which are in no index."""
    parents: dict[str, tuple[OwnerRef, ...]] = field(default_factory=dict)
    never_enforce: set[str] = field(default_factory=set)
    """The uids of the owners, other than workloads, that forbid moves."""
    listed: set[str] = field(default_factory=set)
    """The kinds that were read whole, as `Kind.group` or `Kind`: what is not there does not exist."""
    gaps: list[str] = field(default_factory=list)
    """What could not be read, in words."""
    owner_groups: tuple[str, ...] = names.OWNER_GROUPS
    now: float = 0.0
    source: str = ""
    """The name of the cluster's context or, where that is not known, of the files."""
    read_at: float = 0.0
    """Zero for a dump, which has no date."""

    def copy(self) -> "Inventory":
        objects = defaultdict(dict, {kind: dict(table) for kind, table in self.objects.items()})
        return replace(self, objects=objects, workloads=dict(self.workloads), parents=dict(self.parents))

    def add_workload(self, workload: Workload) -> None:
        self.workloads[workload.key] = workload
        if WORKLOAD_GROUPS[workload.kind] in self.owner_groups:
            self.parents |= workload.parents

    def pods(self) -> Iterator[Pod]:
        return (pod for pod in self.objects["Pod"].values() if isinstance(pod, Pod))

    def owners(self) -> set[OwnerRef]:
        """Every owner that something refers to."""
        references = {id(pod.shared.owners): pod.shared.owners for pod in self.pods()}
        return {owner for owners in (*references.values(), *self.parents.values()) for owner in owners}

    def knows_all(self, kind: str) -> bool:
        """A dump does not say what it was asked for, so one object of a kind is taken to mean all."""
        return bool(self.objects.get(kind)) or any(listed.partition(".")[0] == kind for listed in self.listed)

    def index(self) -> Cluster:
        """Filled in name order, so that no answer depends on the order of reading."""
        cluster = Cluster(OwnerIndex(self.owner_groups))
        cluster.unreadable.update(kind for kind in OPTIONAL_KINDS if not self.knows_all(kind))
        for kind in sorted(DECODERS, key=lambda kind: kind == "Pod"):
            table = self.objects[kind]
            put = cluster.pods.put if kind == "Pod" else cluster.put
            for key in sorted(table):
                put(table[key])  # type: ignore[arg-type]
        gone = (owner.uid for owner in self.owners() if qualified(owner.kind, owner.group) in self.listed)
        cluster.owners.parents.update(dict.fromkeys(gone, ()) | self.parents)
        cluster.owners.never_enforce.update(self.never_enforce)
        for workload in self.workloads.values():
            if workload.controller:
                cluster.owners.controllers[workload.uid] = workload.controller
            if workload.never_enforce:
                cluster.owners.never_enforce.add(workload.uid)
        for namespace, name in self.unread_claims():
            cluster.put(Claim(namespace, name, "", ()))  # Rules out no node, as one that does not exist would.
        return cluster

    def unread_claims(self) -> set[Key]:
        """Claims that pods use and that may exist, although they were not read."""
        if "PersistentVolumeClaim" in self.listed:
            return set()
        known = self.objects["PersistentVolumeClaim"]
        users = (
            pod
            for pod in chain(self.pods(), self.arrivals)
            if pod.claims and not pod.finished and (pod.node or not known)
        )
        return {(pod.namespace, claim) for pod in users for claim in pod.claims} - known.keys()


def qualified(kind: str, group: str) -> str:
    return f"{kind}.{group}" if group else kind
