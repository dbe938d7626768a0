"""What `inheritFrom` leaves with the other pod."""

import pytest

from podberth.decisions.place.inheritance import inheritable_rules
from podberth.model import names
from tests.harness import build
from tests.harness.index import index, put

OWN = {"key": "dedicated", "operator": "Exists"}
GPU = {"key": "example.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
SANDBOX = {"key": "sandbox", "operator": "Exists", "effect": "NoSchedule"}
CORDON = {"key": names.CORDON_TAINT, "operator": "Exists", "effect": "NoSchedule"}
DEAD = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}
DAEMON = {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "d", "controller": True}]}
RUNTIME = {
    "apiVersion": "node.k8s.io/v1",
    "kind": "RuntimeClass",
    "metadata": {"name": "gvisor"},
    "scheduling": {"nodeSelector": {"runtime": "gvisor"}, "tolerations": [SANDBOX]},
}
NODES = [
    build.node("plain"),
    build.node("gpu", {"pool": "gpu"}, taints=["example.com/gpu:NoSchedule"]),
    build.node("sandboxed", {"runtime": "gvisor"}, taints=["sandbox:NoSchedule"]),
]
WITH_GPU = {"requests": {"example.com/gpu": "1"}, "tolerations": [GPU]}
CASES = {
    "a daemon": ({"metadata": DAEMON, "tolerations": [OWN, CORDON, DEAD]}, {}, ["dedicated"]),
    "a static pod": (
        {"annotations": {names.MIRROR: "1"}, "tolerations": [OWN, {"operator": "Exists", "effect": "NoExecute"}]},
        {},
        ["dedicated"],
    ),
    "an author's own wish": ({"tolerations": [DEAD]}, {}, [DEAD["key"]]),
    "a device": (WITH_GPU, {}, []),
    "a device, in a pool that needs the toleration": (
        WITH_GPU | {"nodeSelector": {"pool": "gpu"}},
        {"pool": "gpu"},
        [GPU["key"]],
    ),
    "a RuntimeClass": (
        {"runtimeClassName": "gvisor", "nodeSelector": {"runtime": "gvisor"}, "tolerations": [SANDBOX, OWN]},
        {},
        ["dedicated"],
    ),
}


@pytest.mark.parametrize(("source", "selector", "tolerated"), CASES.values(), ids=CASES)
def test_what_kubernetes_added_is_not_inherited(source, selector, tolerated):
    cluster = index(*NODES, RUNTIME)
    rules = inheritable_rules(put(cluster, build.pod("source", **source)), cluster)
    assert (rules.node_selector, [each.key for each in rules.tolerations]) == (selector, tolerated)


def test_the_direction_of_a_move_is_not_inherited():
    def preferring(key):
        return {"weight": 100, "preference": {"matchExpressions": [{"key": key, "operator": "DoesNotExist"}]}}

    wishes = {"preferredDuringSchedulingIgnoredDuringExecution": [preferring("slow"), preferring(names.DIRECTION)]}
    cluster = index()
    rules = inheritable_rules(put(cluster, build.pod("source", affinity={"nodeAffinity": wishes})), cluster)
    assert [term.preference.match_expressions[0].key for term in rules.affinity.node_affinity.preferred] == ["slow"]
