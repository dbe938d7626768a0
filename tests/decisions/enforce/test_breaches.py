import pytest
from hypothesis import given
from hypothesis import strategies as st

from podberth.decisions.enforce.candidates import candidate_for, find_breaches
from podberth.decisions.matching import match_policies
from podberth.model.reasons import FAULT_RULES
from tests.decisions.enforce.models import pod
from tests.harness import build
from tests.harness.index import index, put
from tests.operator.enforce.scenes import ALWAYS, HDD, SSD

ZONE = build.ZONE
NODES = [
    build.node("a", SSD | {ZONE: "1"}),
    build.node("b", {ZONE: "1"}),
    build.node("c", {ZONE: "2"}),
    build.node("tainted", taints=["gpu:NoSchedule"]),
    build.node("troubled", taints=["node.kubernetes.io/unschedulable", "x:PreferNoSchedule", "y:NoExecute"]),
]
NEAR_DB, FAR_FROM_DB = build.pod_affinity({"app": "db"}, ZONE), build.pod_anti_affinity({"app": "db"}, ZONE)
OWN_KIND, KIN = build.pod_affinity({"app": "p"}, ZONE), {"app": "p"}


def policy(**place):
    return build.policy("rules", {"app": "p"}, place=place)


def broken(subject, *others):
    cluster = index(*NODES, *others)
    found = put(cluster, subject)
    return [breach.rule for breach in find_breaches(found, FAULT_RULES, match_policies(found, cluster), cluster)]


CASES = {
    "selector met": (pod("p", nodeSelector=SSD), [], []),
    "selector broken": (pod("p", nodeSelector=HDD), [], ["NodeSelector"]),
    "empty value is not a missing label": (pod("p", nodeSelector={"x": ""}), [], ["NodeSelector"]),
    "terminating": (pod("p", nodeSelector=HDD, state="Terminating"), [], []),
    "finished": (pod("p", nodeSelector=HDD, state="Succeeded"), [], []),
    "unknown node": (pod("p", "gone", nodeSelector=HDD), [], []),
    "one alternative met": (pod("p", affinity=build.node_affinity(HDD, SSD)), [], []),
    "no alternative met": (pod("p", "b", affinity=build.node_affinity(HDD, SSD)), [], ["NodeAffinity"]),
    "taint": (pod("p", "tainted"), [], ["Taints"]),
    "tolerated taint": (pod("p", "tainted", tolerations=[{"key": "gpu", "operator": "Exists"}]), [], []),
    "other taints": (pod("p", "troubled"), [], []),
    "anchor in the zone": (pod("p", affinity=NEAR_DB), [pod("db", "b")], []),
    "anchor elsewhere": (pod("p", affinity=NEAR_DB), [pod("db", "c")], ["PodAffinity"]),
    "anchor in another namespace": (pod("p", affinity=NEAR_DB), [pod("db", namespace="x")], ["PodAffinity"]),
    "anchor finished": (pod("p", affinity=NEAR_DB), [pod("db", state="Failed")], ["PodAffinity"]),
    "lone of its kind": (pod("p", affinity=OWN_KIND), [], []),
    "apart from its kind": (pod("p", affinity=OWN_KIND), [pod("q", "c", labels=KIN)], ["PodAffinity"]),
    "its kind is leaving": (pod("p", affinity=OWN_KIND), [pod("q", "c", labels=KIN, state="Terminating")], []),
    "foe in the zone": (pod("p", affinity=FAR_FROM_DB), [pod("db", "b")], ["PodAntiAffinity"]),
    "foe is leaving": (pod("p", affinity=FAR_FROM_DB), [pod("db", "b", state="Terminating")], []),
    "no topology key": (pod("p", "troubled", affinity=FAR_FROM_DB), [pod("db", "troubled")], []),
    "another pod's term": (pod("db"), [pod("p", affinity=FAR_FROM_DB)], []),
    "policy met": (pod("p"), [policy(nodeSelector=SSD)], []),
    "policy selector": (pod("p"), [policy(nodeSelector=HDD)], ["Policy"]),
    "own selector beats the policy's": (pod("p", nodeSelector=SSD), [policy(nodeSelector=HDD)], []),
    "policy node affinity": (pod("p"), [policy(affinity=build.node_affinity(HDD))], ["Policy"]),
    "policy anti-affinity": (pod("p"), [policy(affinity=FAR_FROM_DB), pod("db", "b")], ["Policy"]),
    "followed pod elsewhere": (
        pod("p"),
        [policy(follow={"podSelector": {"matchLabels": {"app": "db"}}}), pod("db", "c")],
        ["Policy"],
    ),
    "nobody to follow": (pod("p"), [policy(follow={"podSelector": {"matchLabels": {"app": "db"}}})], []),
}


@pytest.mark.parametrize(("subject", "others", "expected"), CASES.values(), ids=CASES)
def test_only_a_pods_own_required_rules_and_its_policies_can_be_broken(subject, others, expected):
    assert broken(subject, *others) == expected


APPS = st.sampled_from("xyz")


@given(st.lists(st.tuples(st.sampled_from("abc"), APPS, APPS, st.booleans()), min_size=1, max_size=6))
def test_pod_rules_agree_with_a_comparison_of_every_pair(pods):
    zone, cluster = {"a": 1, "b": 1, "c": 2}, index(*NODES)
    for i, (node, app, wanted, anti) in enumerate(pods):
        affinity = (build.pod_anti_affinity if anti else build.pod_affinity)({"app": wanted}, ZONE)
        put(cluster, pod(f"p{i}", node, labels={"app": app}, affinity=affinity, annotations=ALWAYS))
    for i, (node, app, wanted, anti) in enumerate(pods):
        zones = [zone[other[0]] for j, other in enumerate(pods) if j != i and other[1] == wanted]
        expected = zone[node] in zones if anti else zone[node] not in zones and bool(zones or app != wanted)
        assert bool(candidate_for(cluster.pods.get("default", f"p{i}"), cluster)) == expected
