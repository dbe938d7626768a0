"""PlacementPolicy and ClusterPlacementPolicy. Their CRDs, validation and reference all come from these Structs."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Struct, to_builtins

from podberth.model import checks, names
from podberth.model.reasons import DEFAULT_RULES, LOAD_RULE, POLICY_RULES, URGENCIES
from podberth.model.rules import LabelKey, LabelKeys, LabelMap, LabelSelector, Placement, Requirement, Toleration, Value
from podberth.model.schema import UNSTORED, Limits, int32, one_of
from podberth.model.units import parse_duration
from podberth.model.wire import Timestamp

Count = Annotated[int, Limits(format="int64", minimum=0)]
Duration = Annotated[str, checks.DURATION]
Day = Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
Protection = Literal["DoNotDisrupt", "LocalData", "LastReplica", "Claims", "Critical", "LocalStorage"]

DAYS: tuple[Day, ...] = get_args(Day)
DEFAULT_AFTER = "30s"
DEFAULT_WAIT = "2m"
DEFAULT_PROTECT: tuple[Protection, ...] = ("DoNotDisrupt", "LocalData", "LastReplica")


class OwnerMatch(Value, frozen=True):
    api_group: Annotated[str, checks.API_GROUP]
    """The owner's API group, such as apps, batch or k8up.io; any version of it counts. The core group is ""."""
    kind: Annotated[str, checks.KIND]
    """The owner's kind, such as CronJob."""
    name: Annotated[str, checks.OWNER_NAME] = ""
    """The owner's exact name. Without it, any owner of this kind will do."""


class Match(Value, frozen=True):
    pod_selector: LabelSelector | None = None
    """Labels that the pod must have."""
    namespace_selector: LabelSelector | None = None
    """Labels that the pod's namespace must have. Only a ClusterPlacementPolicy may give this, and it never reaches
    kube-system or kube-node-lease."""
    owners: Annotated[tuple[OwnerMatch, ...], Limits(minItems=1, maxItems=32)] = ()
    """The pod needs one of these owners, up to five steps along its ownerReferences. podberth reads owners in the
    groups of the chart's ownerGroups. Where the outcome depends on an owner that it cannot read, the policy is not
    applied to that pod, and its status says so. A DaemonSet is reached only by an entry with its kind and name."""

    schema_checks = (checks.NO_NAMESPACE_SELECTOR,)


class Peer(Value, frozen=True):
    """Picks another pod of the same namespace, for `follow` and `inheritFrom`."""

    pod_selector: LabelSelector
    """Labels that the other pod must have. Among several, a Ready one comes first, then the oldest, then the name."""
    match_label_keys: LabelKeys = ()
    """Labels whose values both pods must share. A pod that lacks one of them matches nothing."""


class Follow(Peer, frozen=True):
    topology_key: LabelKey = names.HOSTNAME
    """The node label whose value both pods' nodes must share. The default pins the pod to the other pod's node.
    Another key, such as the zone, adds node affinity for that value beside the policy's other rules."""


class Pool(Value, frozen=True):
    name: Annotated[str, checks.POOL_NAME]
    """The name by which messages and the pod's annotation podberth.dev/pool call it."""
    replicas: Annotated[int | str, Limits(maxLength=8), checks.SHARE] | None = None
    """How many of a workload's replicas run here: a number, or a percentage that is rounded up. The last pool takes
    the rest, whatever this says."""
    node_selector: LabelMap = {}
    """Labels that its nodes have."""
    match_expressions: Annotated[tuple[Requirement, ...], Limits(maxItems=8)] = ()
    """Further requirements on its nodes' labels, such as that the label of spot nodes does not exist."""
    tolerations: Annotated[tuple[Toleration, ...], Limits(maxItems=16)] = ()
    """Tolerations that only the pods of this pool get."""
    fallback: bool = True
    """Whether a replica runs in another pool once its pod has been Pending here for `wait`."""


class Place(Placement, frozen=True):
    follow_volumes: bool = True
    """Run on the node where the pod's ReadWriteOnce claims are in use. A claim is in use by a bound pod that has not
    finished, a Running one before a terminating one, and that pod's generic ephemeral volumes count too. ReadWriteMany
    and ReadOnlyMany claims tie a pod to nothing."""
    follow: Follow | None = None
    """Run beside another pod of the same namespace. Of several policies with follow, the first counts."""
    inherit_from: Peer | None = None
    """Take the nodeSelector, node affinity and tolerations of another pod of the same namespace. Its pin is left out,
    and so is what Kubernetes added: a daemon's tolerations, and those for a RuntimeClass or a device. A daemon gives
    the node rules of its DaemonSet and of the policies that steer it. If it tolerates every taint, the pod tolerates
    those that nodes have now, except for cordons, drains and node conditions."""
    wait: Duration = DEFAULT_WAIT
    """The longest that a scheduling gate holds a new pod while its volume or the other pod settles, counted from its
    creation. More than 24h counts as 24h. The pod is then released with the policy's rules, and with no pin to what it
    waited for. A pod with a nodeName is never held, and other gates are left alone. With pools, this is also how long a
    pod stays Pending in its pool before its replica falls back to another."""
    pools: Annotated[tuple[Pool, ...], Limits(minItems=2, maxItems=8, unique=["name"]), *checks.POOLS] = ()
    """Split each workload over these pools of nodes, which are filled in order. Of several policies with pools, the
    first counts."""
    on_conflict: Literal["Yield", "Keep"] = "Yield"
    """What happens to a pod that is tied to a node which fails this policy's node rules. Yield leaves those rules
    out, except for kubernetes.io/os and kubernetes.io/arch. Keep applies them: a pod that a volume ties then stays
    Pending, and one that follows another loses its pin. Node rules that contradict the pod's own or an earlier
    policy's yield or stay in the same way, but of two values for one nodeSelector key the first always counts."""


class Window(Value, frozen=True, kw_only=True):
    days: Annotated[tuple[Day, ...], Limits(minItems=1, maxItems=7, unique=True)] = ()
    """The days on which the window opens. Without them, it opens every day."""
    start: Annotated[str, checks.TIME_OF_DAY]
    """When the window opens. Put it in quotes, since YAML may read 22:00 as a number."""
    end: Annotated[str, checks.TIME_OF_DAY]
    """When the window closes. If this is not later than start, it closes on the next day."""
    time_zone: Annotated[str, checks.TIME_ZONE, checks.KNOWN_TIME_ZONE] = "UTC"
    """The IANA time zone of days, start and end, such as Europe/Zurich. The wall clock counts, so an hour that
    daylight saving skips is skipped, and one that it repeats is open twice."""


_Enforceable = Annotated[str, one_of(*POLICY_RULES)]


class LoadLimits(Value, frozen=True):
    cpu: Annotated[int, int32(11, 100)] = 80
    """A node is hot above this percentage of its allocatable CPU. A pod moves only to one that stays 10 below."""
    memory: Annotated[int, int32(11, 100)] = 80
    """The same for memory."""
    by: Literal["Requests", "Usage"] = "Requests"
    """Requests adds up what the node's pods ask for. Usage reads the metrics API, and without it nothing moves."""
    window: Duration = "3m"
    """By Usage, a node is hot once it has been so for three quarters of this time. More than 1h counts as 1h."""

    @property
    def window_seconds(self) -> float:
        return min(parse_duration(self.window), 3600)


class Enforce(Value, frozen=True):
    after: Duration = DEFAULT_AFTER
    """How long a pod waits before it moves, counted from when it first could. Keep it longer than relabelling a pool
    takes. The pod's podberth.dev/enforce-after annotation overrides it, and Cordon and Drain do not wait."""
    evict: Literal["IfReplaceable", "Always"] = "IfReplaceable"
    """IfReplaceable moves only a pod that a controller will replace and that fits another node. Always evicts a pod
    that breaks a required rule even with nowhere to go, whatever method and protect say: a bare pod is lost, and a
    Job loses a retry. The pod's podberth.dev/enforce annotation overrides it."""
    rules: Annotated[tuple[_Enforceable, ...], Limits(minItems=1, maxItems=len(POLICY_RULES), unique=True)] = (
        DEFAULT_RULES
    )
    """The rules to enforce. The first four are the pod's own required rules. Policy is what the policies would
    require of the pod today, and Taints is an untolerated NoSchedule taint (see ignoreTaints). Drain holds
    anyone's eviction of the pod until its replacement is Ready. Cordon (a cordoned node) moves a pod only by a surge.
    So do these, unless method is Evict: Pools (the split of place.pools), TopologySpread (beyond maxSkew), Preferences
    (preferred affinity), Duplicates (replicas that share a zone or node for no reason) and Load (a hot node)."""
    load: LoadLimits | None = None
    """When a node is hot, for the rule Load."""
    method: Literal["Auto", "Surge", "Evict"] = "Auto"
    """Surge starts the replacement first, which only a Deployment or an Argo Rollout allows, and holds any other pod.
    Evict removes the pod first. Auto surges where it can, and otherwise evicts for a required rule. Evict is refused if
    the only rules are Cordon and Drain."""
    timeout: Duration = "10m"
    """How long a surge waits for its replacement to be Ready. The surge is then undone, and the old pod stays;
    a held eviction is carried out instead. Zero is refused if pods can move only by a surge."""
    scale_up: bool = False
    """For a required rule, Cordon or Pools, surge although no node has room, so that an autoscaler adds one. Drain
    always does."""
    protect: Annotated[tuple[Protection, ...], Limits(maxItems=6, unique=True), UNSTORED] = DEFAULT_PROTECT
    """Pods that stay, unless their own podberth.dev/enforce annotation says otherwise. A list replaces the default.
    DoNotDisrupt holds a pod with karpenter.sh/do-not-disrupt, cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    or descheduler.alpha.kubernetes.io/prefer-no-eviction. LocalData holds one with a writable hostPath, also behind a
    claim, or with an emptyDir on disk that is not scratch space. LastReplica holds one with no Ready sibling that
    method Auto would evict first, Claims one with a PersistentVolumeClaim, and Critical one with a system-*-critical
    priority class. LocalStorage holds one with any emptyDir or hostPath, as the descheduler does."""
    ignore_taints: Annotated[tuple[Annotated[str, checks.TAINT_KEYS], ...], Limits(maxItems=32, unique=True)] = ()
    """Keys of taints that the rule Taints passes over; example.com/* stands for every key with that prefix. They add to
    the built-in ones: those of Kubernetes, of autoscalers, and of network and storage agents that are starting."""
    windows: Annotated[tuple[Window, ...], Limits(maxItems=16)] = ()
    """Moves start only inside one of these maintenance windows. Without any, they start at any time."""

    schema_checks = checks.CAN_MOVE


class PolicySpec(Value, frozen=True):
    match: Match = Match()
    """The pods that the policy is about. Every field given must hold, and {} is every pod in reach. No policy reaches
    mirror pods or podberth's own."""
    exclude: Annotated[tuple[Annotated[Match, checks.NOT_EVERY_POD], ...], Limits(maxItems=16)] = ()
    """A pod that meets one of these entries is left alone. Every field of the entry must hold."""
    priority: Annotated[int, int32()] = 0
    """The order among the policies that match a pod. Cluster policies come before namespaced ones; within each, the
    higher priority comes first, and then the name decides."""
    mode: Literal["Active", "DryRun"] = "Active"
    """DryRun changes nothing, and reports in Events what the policy would do."""
    place: Place | None = None
    """Rules that are added to a pod when it is created, by every policy that matches. They are added even if no node
    meets them today, so a pool can scale up from zero. Running pods are not changed."""
    enforce: Enforce | None = None
    """Move a running pod whose node no longer meets its rules, within its disruption budgets. Each rule comes from
    the first Active policy that matches and lists it, with that policy's settings."""

    schema_checks = (Limits(required=["match"]), checks.PLACE_OR_ENFORCE)


class PolicyCondition(Value, frozen=True):
    type: str
    """The aspect. Ready says whether the policy works as written."""
    status: Literal["True", "False", "Unknown"]
    """Whether the condition holds."""
    reason: str = ""
    """The cause, as one CamelCase word. A policy that is Ready is Active or DryRun. One that is not has
    WebhookUnavailable (the API server cannot call the webhook), OwnerUnreadable (add the owner's group and resource to
    the chart's ownerGroups), PriorityClassNotFound (the rest applies), CannotMove (no move can succeed under its
    enforce, and the rest applies), MetricsUnavailable (Load by Usage moves nothing, and the rest applies) or Invalid
    (it does nothing)."""
    message: str = ""
    """The cause and the way out, in a sentence."""
    observed_generation: Count | None = None
    """The metadata.generation that the condition describes."""
    last_transition_time: Timestamp = None
    """When the status last flipped."""


class PolicyStatus(Value, frozen=True):
    observed_generation: Count | None = None
    """The metadata.generation that this status describes."""
    matched_pods: Count | None = None
    """How many existing pods the policy matches, finished ones included."""
    violations: Count | None = None
    """How many bound pods the policy would place elsewhere, or break a rule that it enforces."""
    conditions: Annotated[tuple[PolicyCondition, ...], Limits(unique=["type"])] = ()
    """For an Active policy with place, Ready means that the API server was seen to call the webhook with the current
    configuration. Pods created after `kubectl wait --for=condition=Ready` are therefore placed. LimitExceeded is
    present while a limit keeps some of the rules from a pod or DaemonSet, and names one of them. RulesOverridden
    is present while another policy supplies one of its rules for some pod. SplitUnmet is present while a workload
    cannot fill one of its pools, with the reason RulesConflict or NoRoom."""


class PlacementPolicy(Value, frozen=True):
    """Puts pods of its own namespace where they must run, and keeps them there."""

    spec: PolicySpec
    """Which pods the policy is about, and what it does to them. It needs match, and place or enforce."""
    status: PolicyStatus | None = None
    """What podberth last saw. Only the operator writes it."""


class ClusterPlacementPolicy(PlacementPolicy, frozen=True):
    """Puts pods where they must run, and keeps them there, in every namespace but kube-system and kube-node-lease."""


class Policy(Struct, eq=False, gc=False):
    """A cluster policy has the namespace "". One with problems has an empty spec, and so does nothing."""

    namespace: str
    name: str
    uid: str
    generation: int
    created: float
    spec: PolicySpec
    problems: tuple[str, ...]
    status: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def key(self) -> tuple[str, str]:
        return self.namespace, self.name

    @property
    def kind(self) -> str:
        return "PlacementPolicy" if self.namespace else "ClusterPlacementPolicy"

    @property
    def active(self) -> bool:
        return self.spec.mode == "Active"

    @property
    def directs(self) -> bool:
        """Whether it has a rule that only surges, and so relies on the webhook to direct replacements."""
        return self.spec.enforce is not None and not all(URGENCIES[r].is_fault for r in self.spec.enforce.rules)

    @property
    def directs_every_pod(self) -> bool:
        return any(URGENCIES[rule].directs_every_pod for rule in (self.spec.enforce or Enforce()).rules)

    @property
    def pools(self) -> tuple[Pool, ...]:
        return self.spec.place.pools if self.spec.place else ()

    @property
    def load_limits(self) -> LoadLimits | None:
        """None unless it has the rule Load."""
        enforce = self.spec.enforce
        return (enforce.load or LoadLimits()) if enforce and LOAD_RULE in enforce.rules else None

    @property
    def futile_settings(self) -> tuple[str, ...]:
        """Why none of its moves could succeed. Only a policy that an earlier release stored can be in effect so."""
        enforce = to_builtins(self.spec.enforce or Enforce())
        return tuple(
            f"spec.enforce.{each.blames}: {each.message}" for each in checks.CAN_MOVE if not each.holds(enforce)
        )

    @property
    def uses_owners(self) -> bool:
        return any(match.owners for match in (self.spec.match, *self.spec.exclude))

    @property
    def peer_selectors(self) -> list[LabelSelector]:
        """They pick the other pods that its placement depends on."""
        place = self.spec.place or Place()
        peers = [peer.pod_selector for peer in (place.follow, place.inherit_from) if peer]
        return peers + [t.label_selector for t in place.affinity_terms + place.anti_affinity_terms if t.label_selector]

    @property
    def looks_across_namespaces(self) -> bool:
        place = self.spec.place or Place()
        return any(
            term.namespaces or term.namespace_selector for term in place.affinity_terms + place.anti_affinity_terms
        )

    @property
    def order(self) -> tuple[bool, int, str]:
        return bool(self.namespace), -self.spec.priority, self.name
