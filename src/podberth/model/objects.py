"""The slices of Kubernetes objects that placement depends on. They are replaced whole, never changed."""

from collections.abc import Collection, Hashable, Iterable
from typing import Annotated, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from podberth.model import names
from podberth.model.rules import HostPort, LabelSelector, NodeTerm, Placement, Taint, Value


class Labels(dict[str, str]):
    """A dict that can be held weakly, so that replicas can share one."""

    __slots__ = ("__weakref__",)


class OwnerRef(Value, frozen=True):
    api_version: str = ""
    """The API group and version of the owner."""
    kind: str = ""
    """Its kind."""
    name: str = ""
    """Its name."""
    uid: str = ""
    """Its uid."""
    controller: bool = False
    """Whether it is the controller of what it owns."""

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def is_a(self, group: str, kind: str) -> bool:
        return self.kind == kind and self.group == group


Unquoted = str | bool | float | None
"""The value of another tool's annotation. A manifest that leaves out its quotes is still read."""


class PodAnnotations(Value, frozen=True):
    """The annotations of a pod that podberth reads, unparsed."""

    enforce: str | None = field(default=None, name=names.ENFORCE)
    enforce_after: str | None = field(default=None, name=names.ENFORCE_AFTER)
    ensurer: str | None = field(default=None, name=names.ENSURER)
    placed_by: str = field(default="", name=names.PLACED_BY)
    original: str = field(default="", name=names.ORIGINAL)
    added: str | None = field(default=None, name=names.ADDED)
    pinned_to: str = field(default="", name=names.PINNED_TO)
    notes: str = field(default="", name=names.NOTES)
    pool: str = field(default="", name=names.POOL)
    fell_back_from: str = field(default="", name=names.FELL_BACK_FROM)
    replaces: str = field(default="", name=names.REPLACES)  # It is read only until the pod has a node.
    # These two differ between replicas, so a decoded pod has them as `Pod.deletion_cost` instead.
    deletion_cost: Unquoted = field(default=None, name=names.DELETION_COST)
    own_deletion_cost: Unquoted = field(default=None, name=names.OWN_DELETION_COST)
    mirror: str | None = field(default=None, name=names.MIRROR)
    handed_over: str | None = field(default=None, name=names.HANDED_OVER)
    saved_deletion_cost: str | None = field(default=None, name=names.SAVED_DELETION_COST)
    do_not_disrupt: Unquoted = field(default=None, name=names.DO_NOT_DISRUPT)
    safe_to_evict: Unquoted = field(default=None, name=names.SAFE_TO_EVICT)
    prefer_no_eviction: Unquoted = field(default=None, name=names.PREFER_NO_EVICTION)
    safe_to_evict_volumes: Unquoted = field(default=None, name=names.SAFE_TO_EVICT_VOLUMES)

    @property
    def placing_policies(self) -> list[str]:
        return [name for name in self.placed_by.split(",") if name]


class EnforceAnnotation(Value, frozen=True):
    """The annotation podberth.dev/enforce on a node, a namespace or an owner, where it can only forbid moves."""

    enforce: Unquoted = field(default=None, name=names.ENFORCE)

    @property
    def never(self) -> bool:
        """A mistyped value forbids them too."""
        return self.enforce is not None and str(self.enforce).strip().lower() not in ("ifreplaceable", "always", "true")


class LocalVolume(NamedTuple):
    """A writable hostPath, or an emptyDir on disk that is not scratch."""

    name: str
    is_host_path: bool
    path: str  # Where it is mounted. Empty if that is not known.


class SharedPodSpec(Struct, frozen=True, eq=False, weakref=True):
    """All that the replicas of a workload have in common, held once."""

    placement: Placement
    annotations: PodAnnotations
    owners: tuple[OwnerRef, ...]
    controller: OwnerRef | None
    requests: dict[str, int]
    host_ports: tuple[HostPort, ...]
    host_network: bool
    priority: int
    is_daemon: bool
    unchecked: tuple[str, ...]
    demands: bytes  # The JSON of `Demands`, which is read only to predict admission.
    runtime_class: str
    has_deadline: bool
    runs_to_completion: bool
    never_preempts: bool
    local_data: LocalVolume | None  # The first such volume.
    grace_seconds: int
    empty_dirs: tuple[str, ...]  # The names of all such volumes, scratch or not.
    has_host_path: bool
    security: bytes  # The JSON of `Security`, which is read only to predict admission.

    @property
    def belongs_to_its_node(self) -> bool:
        """As a daemon or a static pod does."""
        return self.is_daemon or self.annotations.mirror is not None


class DeletionCost(NamedTuple):
    """Of its Ready pods, a ReplicaSet removes those with the lowest first."""

    value: int = 0
    is_podberths: bool = False
    is_set: bool = False


NO_DELETION_COST = DeletionCost()


class Pod(Struct, eq=False, gc=False):
    namespace: str
    name: str
    uid: str
    version: str
    created: float
    labels: Labels
    shared: SharedPodSpec
    node: str = ""
    claims: tuple[str, ...] = ()
    ephemeral_claims: tuple[str, ...] = ()  # Those of `claims` that are made for this pod and go with it.
    gates: tuple[str, ...] = ()
    running: bool = False
    finished: bool = False
    ready: bool = False
    terminating: bool = False
    started: float = 0.0  # Kept only where a do-not-disrupt annotation may count from it.
    ready_since: float = 0.0  # 0 if it is not Ready, or if its status gives no time.
    deletion_cost: DeletionCost = NO_DELETION_COST

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def gated(self) -> bool:
        return names.GATE in self.gates

    @property
    def occupies(self) -> bool:
        """Whether the scheduler counts it on a node."""
        return bool(self.node) and not self.finished

    @property
    def replica_key(self) -> Hashable:
        """Equal for replicas, so that what does not depend on a pod's name or node is worked out once for them all."""
        return self.namespace, self.shared, id(self.labels), self.claims, self.gates

    def with_placement(self, placement: Placement) -> "Pod":
        return replace(self, shared=replace(self.shared, placement=placement))


def one_of_each(pods: Iterable[Pod]) -> Collection[Pod]:
    """One pod for each set of replicas."""
    return {pod.replica_key: pod for pod in pods}.values()


class Node(Struct, eq=False, gc=False):
    name: str
    version: str
    labels: dict[str, str]
    taints: tuple[Taint, ...]
    cordoned: bool
    ready: bool
    allocatable: dict[str, int]
    never_enforce: bool = False
    kept_by: str = ""  # The annotation that tells an autoscaler not to remove it.


class PauseNote(Value, frozen=True):
    """The value of podberth.dev/pause-note."""

    by: str = ""
    at: str = ""
    reason: str = ""

    def __str__(self) -> str:
        who = " ".join(filter(None, (self.by and f"by {self.by}", self.at and f"at {self.at}")))
        return ": ".join(filter(None, (who, self.reason)))


class Namespace(NamedTuple):
    name: str
    labels: dict[str, str]
    paused: str | None = None
    """The annotation podberth.dev/paused. It counts only on podberth's own namespace."""
    never_enforce: bool = False
    pause_note: PauseNote | None = None


class Claim(NamedTuple):
    namespace: str
    name: str
    volume: str
    access_modes: tuple[str, ...]
    terminating: bool = False

    @property
    def is_unread(self) -> bool:
        """Whether it only stands in for a claim that a file lacks. A real one has an access mode."""
        return not (self.access_modes or self.volume)

    @property
    def single_pod(self) -> bool:
        return "ReadWriteOncePod" in self.access_modes

    @property
    def single_node(self) -> bool:
        return set(self.access_modes) == {"ReadWriteOnce"}


class Volume(NamedTuple):
    name: str
    node_terms: tuple[NodeTerm, ...] | None
    zone_labels: dict[str, str]
    driver: str
    claim: tuple[str, str]  # Its namespace and name; empty if there is none.
    mounted_only: bool = False  # It is one of the built-in types that Kubernetes mounts without attaching.
    is_host_path: bool = False


class AttachLimits(NamedTuple):
    """From a CSINode: how many volumes each driver can attach to the node of this name."""

    name: str
    by_driver: dict[str, int]
    installed: tuple[str, ...] = ()  # Every driver on the node, with a limit or without.


class PriorityClass(NamedTuple):
    name: Annotated[str, "metadata.name"]
    value: Annotated[int, "value"]
    global_default: Annotated[bool, "globalDefault"]


class Budget(NamedTuple):
    namespace: str
    name: str
    selector: LabelSelector | None
    min_available: int | str | None
    max_unavailable: int | str | None
    always_allow_unready: bool
    allowed: int
    healthy: int
    desired: int
    healthy_enough: bool
    counted: bool  # Whether its controller has worked out `allowed` and `healthy_enough`.
    failure: str = ""  # Why its controller cannot do so. It then allows nothing, and its counts are stale.
    is_manifest: bool = False  # Then a limit that it lacks is not one that an old snapshot has left out.

    @property
    def needs_scale(self) -> bool:
        """Whether it goes by the number of replicas that the controllers of its pods want."""
        return self.max_unavailable is not None or isinstance(self.min_available, str)


class SteerAnnotations(Value, frozen=True):
    """The annotations of a DaemonSet that podberth reads, unparsed."""

    steer: str | None = field(default=None, name=names.STEER)
    key: str = field(default="", name=names.STEER_KEY)
    tolerations: str = field(default="", name=names.STEER_TOLERATIONS)
    remove_after: str | None = field(default=None, name=names.REMOVE_AFTER)


class DaemonSet(Struct, eq=False, gc=False):
    namespace: str
    name: str
    uid: str
    version: str
    created: float
    annotations: SteerAnnotations
    selector: LabelSelector
    template: Pod
    observed: bool  # Its controller has seen the current template.
    terminating: bool

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"
