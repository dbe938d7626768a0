"""What `inheritFrom` leaves with the other pod."""

import pytest

from podberth.decisions.place.inheritance import inheritable_rules
from podberth.model import names
from podberth.model.rules import describe_terms
from tests.harness import build
from tests.harness.index import index, put

OWN = {"key": "dedicated", "operator": "Exists"}
GPU = {"key": "example.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
SANDBOX = {"key": "sandbox", "operator": "Exists", "effect": "NoSchedule"}
CORDON = {"key": names.CORDON_TAINT, "operator": "Exists", "effect": "NoSchedule"}
DEAD = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}
DAEMON = {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "d", "controller": True}]}
STEERED = {f"{names.STEER_PREFIX}default.d": "true"}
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
    build.node("leaving", taints=[f"{names.CORDON_TAINT}:NoSchedule", "karpenter.sh/disrupted:NoSchedule"]),
    build.node("starting", taints=["node.cilium.io/agent-not-ready:NoExecute"]),
]
WITH_GPU = {"requests": {"example.com/gpu": "1"}, "tolerations": [GPU]}
CASES = {
    "a daemon": ({"metadata": DAEMON, "tolerations": [OWN, CORDON, DEAD]}, {}, ["dedicated"]),
    "a daemon that tolerates everything": (
        {"metadata": DAEMON, "tolerations": [{"operator": "Exists"}, OWN]},
        {},
        [GPU["key"], "sandbox", "dedicated"],
    ),
    "a steered daemon": ({"metadata": DAEMON, "nodeSelector": STEERED | {"a": "b"}}, {"a": "b"}, []),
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


@pytest.mark.parametrize(
    ("own", "selector", "terms"),
    [({}, {}, "pool=backup"), (STEERED, {"disk": "ssd"}, "pool=backup and rack=1")],
    ids=["unsteered", "steered"],
)
def test_a_daemon_gives_the_rules_of_its_daemon_set_and_of_its_steering(own, selector, terms):
    match = {"owners": [{"apiGroup": "apps", "kind": "DaemonSet", "name": "d"}]}
    place = {"nodeSelector": {"disk": "ssd"}, "affinity": build.node_affinity({"rack": "1"})}
    daemon_set = build.daemon_set("d", nodeSelector=own, affinity=build.node_affinity({"pool": "backup"}))
    cluster = index(daemon_set, build.policy("steer", match=match, place=place))
    rules = inheritable_rules(put(cluster, build.pod("source", metadata=DAEMON, nodeSelector=own)), cluster)
    assert (rules.node_selector, describe_terms(rules.node_terms)) == (selector, terms)


def test_the_direction_of_a_move_is_not_inherited():
    def preferring(key):
        return {"weight": 100, "preference": {"matchExpressions": [{"key": key, "operator": "DoesNotExist"}]}}

    wishes = {"preferredDuringSchedulingIgnoredDuringExecution": [preferring("slow"), preferring(names.DIRECTION)]}
    cluster = index()
    rules = inheritable_rules(put(cluster, build.pod("source", affinity={"nodeAffinity": wishes})), cluster)
    assert [term.preference.match_expressions[0].key for term in rules.affinity.node_affinity.preferred] == ["slow"]
