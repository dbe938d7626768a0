"""All that was read of a cluster at one moment, and the index that is built from it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from podberth.inspection.operator_state import OperatorState
from podberth.model import names
from podberth.model.constraints import OPTIONAL_KINDS
from podberth.model.decoding import DECODERS, Object
from podberth.model.objects import Claim, OwnerRef, Pod
from podberth.model.owners import Owner
from podberth.model.workloads import kind_of
from podberth.model.workloads.workload import Workload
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
    other_owners: dict[str, Owner] = field(default_factory=dict)
    """By uid: the owners of which only the metadata was read."""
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
    knows_security: bool = True
    """Older snapshots leave out what Pod Security judges."""
    compared: frozenset[tuple[str, str]] = frozenset()
    """Set before reading: the kinds and names of the workloads whose templates get fingerprints."""
    operator: OperatorState = field(default_factory=OperatorState)
    installations: dict[str, OperatorState] = field(default_factory=dict)
    """By namespace: what podberth's own Deployment says of the operator."""

    def copy(self) -> "Inventory":
        objects = defaultdict(dict, {kind: dict(table) for kind, table in self.objects.items()})
        return replace(self, objects=objects, workloads=dict(self.workloads))

    def pods(self) -> Iterator[Pod]:
        return (pod for pod in self.objects["Pod"].values() if isinstance(pod, Pod))

    def owners(self) -> set[OwnerRef]:
        """Every owner that something refers to."""
        references = {id(pod.shared.owners): pod.shared.owners for pod in self.pods()}
        workloads = self.workloads.values()
        followed = (w.as_owner for w in workloads if w.traits.group in self.owner_groups or w.traits.is_custom)
        above = (owner.owners for owner in chain(self.other_owners.values(), followed))
        return {owner for owners in chain(references.values(), above) for owner in owners}

    def knows_all(self, kind: str) -> bool:
        """A dump does not say what it was asked for, so one object of a kind is taken to mean all."""
        return bool(self.objects.get(kind)) or any(listed.partition(".")[0] == kind for listed in self.listed)

    def index(self) -> Cluster:
        """Filled in name order, so that no answer depends on the order of reading."""
        cluster = Cluster(OwnerIndex(self.owner_groups), self.operator.namespace)
        cluster.checks_pod_security = self.knows_security
        cluster.unreadable.update(kind for kind in OPTIONAL_KINDS if not self.knows_all(kind))
        for kind in sorted(DECODERS, key=lambda kind: kind == "Pod"):
            table = self.objects[kind]
            put = cluster.pods.put if kind == "Pod" else cluster.put
            for key in sorted(table):
                put(table[key])  # type: ignore[arg-type]
        ends = (Owner(owner.uid) for owner in self.owners() if self._ends_a_chain_if_missing(owner))
        for owner in chain(ends, self.other_owners.values()):
            cluster.owners.put(owner.uid, owner)
        for workload in self.workloads.values():
            cluster.owners.put_workload(workload)
        for namespace, name in self.unread_claims():
            cluster.put(Claim(namespace, name, "", ()))  # Rules out no node, as one that does not exist would.
        return cluster

    def _ends_a_chain_if_missing(self, owner: OwnerRef) -> bool:
        """It is not in the list of its kind, or is a custom workload, which dumps and older snapshots leave out."""
        is_optional = kind_of(owner).is_custom and owner.group not in self.owner_groups
        return is_optional or qualified(owner.kind, owner.group) in self.listed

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
