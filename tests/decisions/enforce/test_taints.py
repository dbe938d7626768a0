"""Which taints move a pod. The operator and `audit` must agree."""

import pytest

from podberth.decisions.enforce.candidates import candidate_for, find_breaches
from podberth.decisions.matching import match_policies
from podberth.model.reasons import FAULT_RULES
from tests.decisions.enforce.models import pod
from tests.harness import build
from tests.harness.index import index, put


def verdicts(*keys, **enforce):
    """Whether the operator would move the pod, and whether `audit` would report it."""
    node = build.node("a", taints=[f"{key}=true:NoSchedule" for key in keys])
    cluster = index(node, build.policy("p", enforce={"rules": ["Taints"]} | enforce))
    found = put(cluster, pod("p"))
    breaches = find_breaches(found, FAULT_RULES, match_policies(found, cluster), cluster)
    return candidate_for(found, cluster) is not None, bool(breaches)


@pytest.mark.parametrize(
    "key",
    [
        "node.cilium.io/agent-not-ready",
        "ignore-taint.cluster-autoscaler.kubernetes.io/cilium-agent-not-ready",
        "ebs.csi.aws.com/agent-not-ready",
        "efs.csi.aws.com/agent-not-ready",
        "fsx.openzfs.csi.aws.com/agent-not-ready",
        "disk.csi.azure.com/agent-not-ready",
        "cni.istio.io/not-ready",
        "readiness.k8s.io/network",
        "node.cloudprovider.kubernetes.io/uninitialized",
        "node.kubernetes.io/disk-pressure",
        "ToBeDeletedByClusterAutoscaler",
        "karpenter.sh/disrupted",
    ],
)
def test_the_taints_of_agents_and_autoscalers_move_nothing_and_hide_no_other(key):
    assert verdicts(key) == (False, False)
    assert verdicts(key, "dedicated") == (True, True)


@pytest.mark.parametrize(
    ("key", "ignored", "counts"),
    [
        ("nvidia.com/gpu", [], True),
        ("cloud.google.com/impending-node-termination", [], True),
        ("dedicated", ["dedicated"], False),
        ("dedicated-gpu", ["dedicated"], True),
        ("example.com/a", ["example.com/a"], False),
        ("example.com/a", ["a"], True),
        ("example.com/a", ["example.com/*"], False),
        ("team.example.com/a", ["example.com/*"], True),
        ("example.com", ["example.com/*"], True),
        ("node.cilium.io/agent-not-ready", ["dedicated"], False),
    ],
)
def test_ignore_taints_names_more(key, ignored, counts):
    assert verdicts(key, ignoreTaints=ignored) == (counts, counts)


def test_audit_obeys_ignore_taints_where_the_rule_is_not_enforced():
    assert verdicts("dedicated", rules=["NodeSelector"]) == (False, True)
    assert verdicts("dedicated", rules=["NodeSelector"], ignoreTaints=["dedicated"]) == (False, False)
