"""Annotation, label and gate names. Those under podberth.dev are part of the public contract."""

ENFORCE = "podberth.dev/enforce"
ENFORCE_AFTER = "podberth.dev/enforce-after"
ENSURER = "frankkkkk.nodeSelectorDuringExecution"
HANDED_OVER = "podberth.dev/handed-over"
SAVED_DELETION_COST = "podberth.dev/saved-deletion-cost"

PLACED_BY = "podberth.dev/placed-by"
ORIGINAL = "podberth.dev/original"
ADDED = "podberth.dev/added"
PINNED_TO = "podberth.dev/pinned-to"
NOTES = "podberth.dev/notes"
POOL = "podberth.dev/pool"
FELL_BACK_FROM = "podberth.dev/fell-back-from"
REPLACES = "podberth.dev/replaces"
OWN_DELETION_COST = "podberth.dev/deletion-cost"
GATE = "podberth.dev/placement"
PLACED_LABEL = "podberth.dev/placed"
DIRECTION = "podberth.dev/direction"
REQUEST_LABEL = "podberth.dev/request"
PASSED_LABEL = "podberth.dev/passed"

STEER = "podberth.dev/steer"
STEER_KEY = "podberth.dev/steer-key"
STEER_TOLERATIONS = "podberth.dev/steer-tolerations"
REMOVE_AFTER = "podberth.dev/remove-after"
STEER_PREFIX = "steer.podberth.dev/"
STEER_VALUE = "true"

PAUSED = "podberth.dev/paused"
PAUSE_NOTE = "podberth.dev/pause-note"

OWN_NAMESPACE = "podberth-system"
APP_LABEL = "app.kubernetes.io/name"
APP_NAME = "podberth"
SYSTEM_NAMESPACES = ("kube-node-lease", "kube-system")
OWNER_GROUPS = ("apps", "batch", "k8up.io", "postgres-operator.crunchydata.com")

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
NAMESPACE_NAME = "kubernetes.io/metadata.name"
PLATFORM_LABELS = ("kubernetes.io/os", "kubernetes.io/arch")
MIRROR = "kubernetes.io/config.mirror"
CORDON_TAINT = "node.kubernetes.io/unschedulable"
DEFAULT_SCHEDULER = "default-scheduler"
CRITICAL_CLASSES = ("system-cluster-critical", "system-node-critical")
DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"

DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
SCALE_DOWN_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
SAFE_TO_EVICT_VOLUMES = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
PREFER_NO_EVICTION = "descheduler.alpha.kubernetes.io/prefer-no-eviction"

TOO_LARGE = "its rules, which are too large to keep"
"""In `SharedPodSpec.unchecked`, it marks the stand-in for a pod of a namespace that is past its limit."""

KARPENTER_NODE_POOL = "karpenter.sh/nodepool"
KARPENTER_TAINTS = ("karpenter.sh/disrupted", "karpenter.sh/disruption")
CLUSTER_AUTOSCALER_TAINT = "ToBeDeletedByClusterAutoscaler"
REMOVAL_TAINTS = (CLUSTER_AUTOSCALER_TAINT, *KARPENTER_TAINTS)
"""With these an autoscaler marks a node that it is about to drain."""
