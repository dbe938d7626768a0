"""Which method a pod moves by, and the replacement that is predicted for it."""

import pytest

from podberth.decisions.enforce.candidates import candidate_for
from podberth.model import names
from tests.decisions.enforce.models import deploy, pod, read
from tests.decisions.enforce.test_evaluate import verdict_on
from tests.harness import build
from tests.harness.index import index
from tests.operator.enforce.scenes import HDD, SSD

A, B = build.node("a", HDD), build.node("b", SSD)
CORDONED_C = build.node("c", SSD) | {"spec": {"unschedulable": True}}
WEB = {"labels": {"app": "web"}, "nodeSelector": SSD}
DRAIN = {"rules": ["NodeSelector", "Cordon"]}


def outcome(*objects, enforce=None, template=None, running=None, deployment=None, **conditions):
    """The hold or else the method, for the only pod of a Deployment."""
    template = WEB | (template or {})
    policy = build.policy("p", enforce=enforce or {})
    cluster = index(A, policy, *objects, pod("p", **template | (running or {})))
    deploy(cluster, **template | (deployment or {}))
    verdict = verdict_on("p", cluster, **conditions)
    return verdict.hold or verdict.method


def quota(**hard):
    body = {"spec": {"hard": hard}, "status": {"used": {"pods": "1"}}}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, **body}


def budget(healthy, desired):
    status = {"disruptionsAllowed": 0, "currentHealthy": healthy, "desiredHealthy": desired}
    return build.disruption_budget("web", minAvailable=desired) | {"status": status}


def claim(access):
    return [build.claim("data", access=access, volumeName="v"), build.volume("v", access=access)]


def strategy(**fields):
    return {"deployment": {"spec": {"strategy": fields}}}


RECREATE = strategy(type="Recreate")
CORDONED = build.node("a", SSD) | {"spec": {"unschedulable": True}}
SCALED_DOWN = build.node("a", HDD, taints=["ToBeDeletedByClusterAutoscaler"])
ZONES = [build.node("a", HDD | {"zone": "1"}), build.node("b", SSD | {"zone": "1"})]
CASES = {
    "by default": ([B], {}, "Surge"),
    "method Evict": ([B], {"enforce": {"method": "Evict"}}, "Evict"),
    "Always": ([B], {"enforce": {"evict": "Always", "method": "Surge"}}, "Evict"),
    "Recreate": ([B], RECREATE, "Evict"),
    "Recreate under method Surge": ([B], RECREATE | {"enforce": {"method": "Surge"}}, "CannotSurge"),
    "maxSurge 0": ([B], strategy(rollingUpdate={"maxSurge": 0}), "Evict"),
    "maxSurge 0%": ([B], strategy(rollingUpdate={"maxSurge": "0%"}), "Evict"),
    "maxSurge 10%": ([B], strategy(rollingUpdate={"maxSurge": "10%"}), "Surge"),
    "not Ready": ([B], {"running": {"ready": False}}, "Evict"),
    "no right to surge": ([B], {"no_surge": "forbidden"}, "Evict"),
    "a shared claim": ([B, *claim("ReadWriteMany")], {"template": {"claims": ["data"]}}, "Surge"),
    "a ReadWriteOnce claim": ([B, *claim("ReadWriteOnce")], {"template": {"claims": ["data"]}}, "Evict"),
    "a ReadWriteOncePod claim": ([B, *claim("ReadWriteOncePod")], {"template": {"claims": ["data"]}}, "Evict"),
    "an autoscaler drains the node": ([B, SCALED_DOWN], {}, "CannotSurge"),
    "the old pod repels the new": (
        ZONES,
        {"template": {"affinity": build.pod_anti_affinity({"app": "web"}, "zone")}},
        "Evict",
    ),
    "a quota with room": ([B, quota(pods="2")], {}, "Surge"),
    "a full quota": ([B, quota(pods="1")], {}, "CannotSurge"),
    "a full quota, method Evict": ([B, quota(pods="1")], {"enforce": {"method": "Evict"}}, "Evict"),
    "a timeout within minReadySeconds": ([B], {"deployment": {"spec": {"minReadySeconds": 600}}}, "CannotSurge"),
    "a quota of nothing": ([B, quota(pods="0")], {}, "NowhereToGo"),
    "a quota that demands requests": ([B, quota(cpu="9")], {}, "NowhereToGo"),
    "a budget that an extra pod satisfies": ([B, budget(1, 1)], {}, "Surge"),
    "a budget that it does not": ([B, budget(1, 2)], {}, "DisruptionBudget"),
    "a budget, evicting first": ([B, budget(1, 1)], RECREATE, "DisruptionBudget"),
    "no room": ([], {}, "NowhereToGo"),
    "no room, scaleUp": ([], {"enforce": {"scaleUp": True}}, "Surge"),
    "no room, scaleUp, Recreate": ([], RECREATE | {"enforce": {"scaleUp": True}}, "NowhereToGo"),
    "no room, scaleUp, full quota": ([quota(pods="1")], {"enforce": {"scaleUp": True}}, "NowhereToGo"),
    "Cordon": ([CORDONED, B], {"enforce": DRAIN}, "Surge"),
    "Cordon never evicts first": ([CORDONED, B], RECREATE | {"enforce": DRAIN}, "CannotSurge"),
    "Cordon under Always": ([CORDONED, B], {"enforce": DRAIN | {"evict": "Always"}}, "Surge"),
    "a rollout": ([B], {"deployment": {"status": {"replicas": 2, "updatedReplicas": 1}}}, "Paced"),
    "a missing pod": ([B], {"deployment": {"replicas": 2}}, "Paced"),
    "resized below its template": (
        [build.node("b", SSD, allocatable={"cpu": "2"})],
        {"template": {"requests": {"cpu": "4"}}, "running": {"requests": {"cpu": "1"}}},
        "NowhereToGo",
    ),
    "a sidecar that a webhook adds": (
        [build.node("b", SSD, allocatable={"cpu": "2"})],
        {"template": {"requests": {"cpu": "1"}}, "running": {"requests": {"cpu": "3"}}},
        "NowhereToGo",
    ),
    "a toleration that was added by hand": (
        [build.node("b", SSD, taints=["gpu"])],
        {"running": {"tolerations": [{"key": "gpu", "operator": "Exists"}]}},
        "NowhereToGo",
    ),
    "a template that asks for other nodes": (
        [B],
        {"template": {"nodeSelector": {"disk": "nvme"}}, "running": {"nodeSelector": SSD}},
        "NowhereToGo",
    ),
    "a template with a nodeName": ([B], {"deployment": {"nodeName": "a"}}, "NowhereToGo"),
}


@pytest.mark.parametrize(("objects", "options", "expected"), CASES.values(), ids=CASES)
def test_a_pod_surges_only_if_it_may_run_twice_and_there_is_room_for_both(objects, options, expected):
    assert outcome(*objects, **options | {"enforce": {"protect": []} | options.get("enforce", {})}) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "Surge"),
        (RECREATE, "Protected"),
        ({"no_surge": "forbidden"}, "Protected"),
        (RECREATE | {"enforce": {"method": "Evict"}}, "Evict"),
        (RECREATE | {"running": {"annotations": {names.ENFORCE: "IfReplaceable"}}}, "Evict"),
    ],
)
def test_a_last_replica_is_evicted_first_only_if_someone_asks_for_that(options, expected):
    assert outcome(B, **options) == expected


def filler(priority, node="b", **options):
    return pod(f"filler-{node}", node, of="", priority=priority, requests={"cpu": "16"}, **options)


@pytest.mark.parametrize(
    ("others", "own", "scale_up", "expected"),
    [
        ([filler(-10)], {}, False, "Surge"),
        ([filler(-10)], {"preemptionPolicy": "Never"}, False, "NowhereToGo"),
        ([filler(-10)], {"priority": -10}, False, "NowhereToGo"),
        ([filler(0)], {"priority": 9}, False, "NowhereToGo"),
        ([filler(0)], {"priority": 9}, True, "HarmsOthers"),
        ([filler(0)], {"priority": 9, "preemptionPolicy": "Never"}, True, "Surge"),
        ([filler(9)], {"priority": 9}, True, "Surge"),
        ([filler(9), filler(0, "a")], {"priority": 9}, True, "HarmsOthers"),
        ([filler(9), pod("small", "a", of="")], {"priority": 9}, True, "Surge"),
        ([filler(9), CORDONED_C, filler(0, "c")], {"priority": 9}, True, "HarmsOthers"),
        ([filler(-10), build.node("c", SSD), filler(0, "c")], {"priority": 9}, False, "Surge"),
        (
            [
                filler(-10, labels={"app": "spare"}),
                build.disruption_budget("spare"),
                build.node("c", SSD),
                filler(0, "c"),
            ],
            {"priority": 9},
            False,
            "HarmsOthers",
        ),
    ],
)
def test_only_placeholders_count_as_room(others, own, scale_up, expected):
    template = own | {"requests": {"cpu": "1"}}
    assert outcome(B, *others, template=template, enforce={"scaleUp": scale_up}) == expected


def annotated(key, value):
    return {"running": {"annotations": {key: value}}}


def volume(**source):
    return {"template": {"volumes": [{"name": "v", **source}]}}


def protect(*names):
    return {"enforce": {"protect": list(names)}}


def never(body):
    return body | {"metadata": body["metadata"] | {"annotations": {names.ENFORCE: "Never"}}}


def window(start, end):
    return {"enforce": {"windows": [{"start": start, "end": end}]}}


OWN_NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": names.OWN_NAMESPACE}}
PAUSE = OWN_NAMESPACE | {"metadata": {"name": names.OWN_NAMESPACE, "annotations": {names.PAUSED: "true"}}}
CRITICAL = {"template": {"priorityClassName": "system-node-critical"}}
PROTECTIONS = {
    "do-not-disrupt": ([], annotated(names.DO_NOT_DISRUPT, "true"), "Protected"),
    "do-not-disrupt, unquoted": ([], annotated(names.DO_NOT_DISRUPT, True), "Protected"),
    "do-not-disrupt false": ([], annotated(names.DO_NOT_DISRUPT, "false"), "Surge"),
    "do-not-disrupt for a while": ([], annotated(names.DO_NOT_DISRUPT, "1h") | {"now": 1767229100}, "Protected"),
    "do-not-disrupt has run out": ([], annotated(names.DO_NOT_DISRUPT, "1h") | {"now": 1767229300}, "Surge"),
    "not safe to evict": ([], annotated(names.SAFE_TO_EVICT, "false"), "Protected"),
    "safe to evict": ([], annotated(names.SAFE_TO_EVICT, "true"), "Surge"),
    "prefer no eviction": ([], annotated(names.PREFER_NO_EVICTION, ""), "Protected"),
    "nothing is protected": ([], annotated(names.DO_NOT_DISRUPT, "true") | protect(), "Surge"),
    "its own annotation outranks": (
        [],
        {"running": {"annotations": {names.DO_NOT_DISRUPT: "true", names.ENFORCE: "IfReplaceable"}}},
        "Surge",
    ),
    "Always outranks": ([], annotated(names.DO_NOT_DISRUPT, "true") | {"enforce": {"evict": "Always"}}, "Evict"),
    "an emptyDir by default": ([], volume(emptyDir={}), "Protected"),
    "an emptyDir": ([], volume(emptyDir={}) | protect("LocalData"), "Protected"),
    "an emptyDir in memory": ([], volume(emptyDir={"medium": "Memory"}) | protect("LocalData"), "Surge"),
    "a hostPath": ([], volume(hostPath={"path": "/x"}) | protect("LocalData"), "Protected"),
    "a claim": (claim("ReadWriteMany"), {"template": {"claims": ["data"]}} | protect("Claims"), "Protected"),
    "critical": ([build.priority_class("system-node-critical", 9)], CRITICAL | protect("Critical"), "Protected"),
    "Never on its node": ([never(A)], {"enforce": {"evict": "Always"}}, "Protected"),
    "Never on its namespace": ([never(OWN_NAMESPACE | {"metadata": {"name": "default"}})], {}, "Protected"),
    "a pause": ([PAUSE], {"enforce": {"evict": "Always"}}, "Paused"),
    "inside a window": ([], window("22:00", "06:00"), "Surge"),
    "outside a window": ([], window("06:00", "22:00"), "OutsideWindow"),
    "the ensurer outside a window": ([], window("06:00", "22:00") | annotated(names.ENSURER, "true"), "OutsideWindow"),
}


@pytest.mark.parametrize(("objects", "options", "expected"), PROTECTIONS.values(), ids=PROTECTIONS)
def test_protections_pauses_and_windows_hold_whom_they_should(objects, options, expected):
    assert outcome(B, *objects, **options) == expected


@pytest.mark.parametrize("owner", ["rs", "web"])
def test_never_counts_on_any_owner(owner):
    cluster = index(A, B, build.policy("p", enforce={}), pod("p", **WEB))
    deploy(cluster, **WEB)
    cluster.owners.never_enforce.add(owner)
    assert f" {owner} has podberth.dev/enforce: Never" in verdict_on("p", cluster).why


@pytest.mark.parametrize(("in_template", "expected"), [({}, "NotReplaceable"), ({"role": "master"}, None)])
def test_a_policy_counts_only_if_it_would_match_the_replacement(in_template, expected):
    policy = build.policy("p", {"role": "master"}, place={"nodeSelector": SSD}, enforce={"protect": []})
    cluster = index(A, B, policy, pod("db-0", of="db", kind="StatefulSet", labels={"app": "db", "role": "master"}))
    read(cluster, build.stateful_set("db", labels=in_template), "db")
    assert verdict_on("db-0", cluster).hold == expected


def test_an_excluded_owner_may_hide_behind_one_that_cannot_be_read():
    owner = {"apiVersion": "core.strimzi.io/v1", "kind": "StrimziPodSet", "name": "s", "uid": "s", "controller": True}
    broker = pod("p", nodeSelector=SSD)
    broker["metadata"]["ownerReferences"] = [owner]
    policy = build.policy("p", exclude=[{"owners": [{"apiGroup": "kafka.strimzi.io", "kind": "Kafka"}]}], enforce={})
    verdict = verdict_on("p", index(A, B, policy, broker))
    assert verdict.hold == "OwnerUnreadable"
    assert 'add "core.strimzi.io" to --owner-groups' in verdict.why


@pytest.mark.parametrize(("place", "in_breach"), [({"nodeSelector": SSD}, True), (None, False)])
def test_a_selector_that_podberth_added_is_a_rule_only_while_a_policy_asks_for_it(place, in_breach):
    placed = {names.PLACED_BY: "default/p", names.ORIGINAL: "{}"}
    policy = build.policy("p", enforce={}, **{"place": place} if place else {})
    cluster = index(A, B, policy, pod("p", nodeSelector=SSD, annotations=placed))
    assert bool(candidate_for(cluster.pods.get("default", "p"), cluster)) == in_breach
