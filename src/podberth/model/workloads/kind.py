"""What differs between kinds of workload. Each kind overrides this in a file of its own."""

from typing import NamedTuple

from podberth.model.objects import Pod
from podberth.model.wire import Source, decode
from podberth.model.workloads.spec import Spec, Strategy, WorkloadObject


class Promotion(NamedTuple):
    """How far a workload that updates its pods in steps has come."""

    pod_hash: str  # The `hash_label` of the pods of the template that it promoted last.
    unfinished: str  # Completes "The workload ...". Empty once it is fully promoted, and at rest.


class TemplateSource(NamedTuple):
    """The object of the same namespace that holds a workload's template."""

    kind: str
    name: str
    labels: dict[str, str]  # What the workload adds to that template.


class WorkloadKind:
    """The defaults are those of a controller that podberth knows nothing about."""

    group = name = plural = short_name = ""
    version = "v1"
    is_custom = False
    """Whether a CRD defines it, so that a cluster may lack it. It is read whatever the owner groups are."""
    go_between = ""
    """The kind that it makes its pods through, if any."""
    is_go_between = False
    """Whether it matters to users only as the link between a workload and its pods."""
    hash_label = ""
    """The label that tells the pods of its go-betweens apart. Its value ends the name of each."""
    annotation_copier = ""
    """The field manager that copies its annotations to its go-betweens."""
    can_surge = False
    """Whether it can hold a pod for a while, so that its ReplicaSet makes a replacement first."""
    counts_twice_in_budgets = False
    """Whether a disruption budget expects its replicas on top of its ReplicaSet's, while it holds a pod."""
    keeps_replicas = False
    """Whether it replaces a pod from its template, which the operator then reads before a move."""
    rolls_out = False
    """Whether a new template or a lower number of replicas takes its pods away."""
    runs_to_completion = False
    """Whether its pods come and go by themselves, and lose their work if they are evicted."""
    is_periodic = False
    """Whether it has no pod between its runs."""
    has_members = False
    """Whether its pods are named members: a replacement takes the name, and may wait for the others to be Ready."""
    runs_daemons = False
    """Whether its pods belong to their nodes, so that they are steered, and never placed or moved."""

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}"

    def decode(self, raw: Source) -> WorkloadObject:
        return decode(raw, WorkloadObject)

    def template_source(self, raw: Source) -> TemplateSource | None:
        return None

    def promotion(self, raw: Source) -> Promotion | None:
        return None

    def keeps_old_pods(self, raw: Source) -> bool:
        """Whether a rollout of this one starts all its new pods before any old one goes."""
        return False

    def replicas(self, spec: Spec) -> int | None:
        """How many pods it starts as soon as it exists. None if it does not say."""
        return spec.replicas

    def added_labels(self, controller: str) -> dict[str, str]:
        """What Kubernetes adds to the labels of the pods of the controller with this name."""
        return {}

    def why_no_surge(self, wire: WorkloadObject) -> str:
        """For a kind that can surge: why this one allows no extra pod, or nothing."""
        return ""

    def most_extra(self, strategy: Strategy, replicas: int) -> int:
        """How many pods a rollout adds at a time."""
        return 0

    def most_unavailable(self, strategy: Strategy, replicas: int) -> float:
        """How many pods a rollout takes down at a time."""
        return 1

    def scale_down_order(self, pod: Pod) -> tuple[float | str, ...]:
        """The pods that sort last go first."""
        return not pod.node, not pod.ready, -pod.deletion_cost.value, pod.created, pod.name
