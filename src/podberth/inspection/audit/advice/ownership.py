"""Which labels and taints of a node are not the user's to change."""

import re

from podberth.model.rules import Taint

# The few keys without a prefix that clouds, autoscalers and installers set.
_UNPREFIXED_PLATFORM_KEYS = frozenset(
    {
        "metadata.name",  # No label at all, but the field by which a node affinity names a node.
        "agentpool",
        "storageprofile",
        "storagetier",
        "CriticalAddonsOnly",
        "DeletionCandidateOfClusterAutoscaler",
        "ToBeDeletedByClusterAutoscaler",
    }
)
_FACT = re.compile(r"\b(zone|az|region|rack|site|dc|datacent(er|re)|host(name)?|arch|os|spot|lifecycle|instance)\b")
_DEVICE = re.compile(r"gpu|nvidia|accelerator|fpga|\btpu|neuron")
_STATE_TAINT = re.compile(
    r"^node\.(cloudprovider\.|cluster\.x-)?k(ubernete|8)s\.io/|ClusterAutoscaler$|^karpenter\.sh/"
    r"|not-ready|termination|^aws-node-termination-handler/"
)
_SYSTEM_TAINT = re.compile(r"^node-role\.kubernetes\.io/(control-plane|master|etcd)$|^CriticalAddonsOnly$")


def is_platform_key(key: str) -> bool:
    """By Kubernetes' convention, automation must give its keys a prefix, and a key without one is the user's."""
    return "/" in key or key in _UNPREFIXED_PLATFORM_KEYS


def states_a_fact(key: str) -> bool:
    """Whether a label says where or what a machine is, so that setting it would only make it a lie."""
    return bool(_FACT.search(re.sub(r"_|(?<=[a-z])(?=[A-Z])", "-", key).lower()))


def names_a_device(*texts: str) -> bool:
    """For a label's or a taint's key and value, and for the name of a resource."""
    return any(_DEVICE.search(text.lower()) for text in texts)


def marks_a_state(taint: Taint) -> bool:
    """The node is starting, failing or on its way out. A pod that tolerated this could not work there."""
    return bool(_STATE_TAINT.search(taint.key))


def reserves_for_the_system(taint: Taint) -> bool:
    return bool(_SYSTEM_TAINT.search(taint.key))
