"""Budgets, pacing, promised room, back-off and the rate limit, on the real control plane."""

import json
import time

import pytest

from tests.harness import (
    READY_AFTER,
    TERMINATE_AFTER,
    ApiError,
    build,
    condition,
    eventually,
    is_ready,
    node_of,
)
from tests.operator.enforce.scenes import (
    ALWAYS,
    CAREFUL,
    ENSURER,
    HDD,
    RECREATE,
    SSD,
    History,
    evictions,
    held,
    stay,
    told,
    uids,
)


def add_budget(cluster, name, app, pods, **spec):
    budget = cluster.create(build.disruption_budget(name, {"app": app}, **spec))
    eventually(lambda: cluster.get(budget)["status"]["currentHealthy"], equals=pods)
    return budget


def test_budgets_hold_an_eviction_until_they_allow_it_with_no_further_node_event(cluster, operator):
    cluster.add_node("a", SSD)
    for app in ("one", "two"):
        cluster.create(build.deployment(app, nodeSelector=SSD, annotations=ENSURER))
    [one], [two] = cluster.wait_pods("one"), cluster.wait_pods("two")
    strict = add_budget(cluster, "strict", "one", 1, minAvailable=1)
    add_budget(cluster, "first", "two", 1, maxUnavailable=1)
    second = add_budget(cluster, "second", "two", 1, maxUnavailable=1)

    cluster.label("a", HDD)
    assert "strict needs 1 healthy pods" in held(cluster, operator, one, "DisruptionBudget")
    assert "more than one PodDisruptionBudget" in held(cluster, operator, two, "DisruptionBudget")
    stay(cluster, [one, two])
    assert operator.metric("podberth_eviction_holds_total") == 2

    cluster.patch(strict, {"spec": {"minAvailable": 0}})
    cluster.delete(second)
    cluster.wait_gone(one)
    cluster.wait_gone(two)
    assert evictions(operator) == 2


def test_of_ten_replicas_under_a_budget_of_one_never_more_than_one_is_unavailable(cluster, operator):
    cluster.add_node("a", SSD)
    for app, annotations in (("rash", ALWAYS), ("careful", CAREFUL)):
        slowly = annotations | {READY_AFTER: "100ms"}
        cluster.create(build.deployment(app, 10, spec=RECREATE, nodeSelector=SSD, annotations=slowly))
    for app in ("rash", "careful"):
        cluster.wait_pods(app, 10)
        add_budget(cluster, app, app, 10, maxUnavailable=1)
    cluster.add_node("b", SSD)
    history = History(cluster)

    cluster.label("a", HDD)
    eventually(cluster.placement, equals=["b"] * 20, seconds=90)
    assert (history.fewest_available("rash"), history.fewest_available("careful")) == (9, 9)
    assert evictions(operator) == 20


def test_a_workload_waits_for_each_replacement_to_be_ready_also_across_a_restart(cluster, operator):
    cluster.add_node("a", SSD)
    rules = {"nodeSelector": SSD, "annotations": CAREFUL | {READY_AFTER: "never"}}
    cluster.create(build.deployment("web", 2, spec=RECREATE, **rules))
    cluster.create(build.stateful_set("db", 2, spec={"podManagementPolicy": "Parallel"}, **rules))

    def make_all_ready():
        for pod in cluster.pods():
            cluster.set_pod_ready(pod, True)

    eventually(cluster.placement, equals=["a"] * 4)
    make_all_ready()
    cluster.add_node("b", SSD)
    history = History(cluster)

    cluster.label("a", HDD)
    for app in ("web", "db"):
        eventually(lambda app=app: cluster.placement(app), equals=["a", "b"])
    waiting = [pod for pod in cluster.pods() if node_of(pod) == "a"]
    for pod in waiting:
        assert "moves one pod at a time" in held(cluster, operator, pod, "Paced")

    operator.restart()
    eventually(lambda: operator.metric("podberth_eviction_holds_total", reason="Paced"), equals=2)
    stay(cluster, waiting, 1)
    make_all_ready()
    eventually(cluster.placement, equals=["b"] * 4)
    assert (history.fewest_available("web"), history.fewest_available("db")) == (1, 1)


def test_pacing_goes_by_the_topmost_controller(cluster, operator):
    cluster.add_node("a", SSD)
    top = cluster.create(build.deployment("top", 0))
    owned = {"ownerReferences": [build.owner_reference(top)]}
    annotations = CAREFUL | {READY_AFTER: "500ms"}
    for name in ("x", "y", "z"):
        cluster.create(
            build.stateful_set(name, labels={"app": "part"}, metadata=owned, nodeSelector=SSD, annotations=annotations)
        )
    cluster.wait_pods("part", 3)
    cluster.add_node("b", SSD)
    history = History(cluster)
    cluster.label("a", HDD)
    eventually(lambda: cluster.placement("part"), equals=["b"] * 3)
    assert history.fewest_available("part") == 2
    assert told(cluster, top, "Evicted")


def test_room_promised_to_one_eviction_is_not_promised_to_another(cluster, operator):
    cluster.add_node("a", SSD)
    # A StatefulSet's replacement comes only after the old pod has gone, so until then the room looks free.
    annotations = CAREFUL | {TERMINATE_AFTER: "1s"}
    for name in ("x", "y", "z"):
        cluster.create(build.stateful_set(name, nodeSelector=SSD, annotations=annotations, requests={"cpu": "1"}))
    before = cluster.wait_pods(None, 3)
    cluster.add_node("b", SSD, allocatable={"cpu": "1500m"})
    cluster.label("a", HDD)
    eventually(cluster.placement, equals=["a", "a", "b"])
    left = [pod for pod in cluster.pods() if uids([pod]) <= uids(before)]
    for pod in left:
        assert "has less than 1 cpu free" in held(cluster, operator, pod, "NowhereToGo")
    stay(cluster, left, 1)
    assert evictions(operator) == 1


def test_a_workload_whose_replacements_come_back_in_breach_is_backed_off(cluster, operator):
    cluster.add_node("a", HDD)
    cluster.add_node("b", SSD)
    rules = {"nodeName": "a", "nodeSelector": SSD}
    rash = cluster.create(build.deployment("rash", annotations=ALWAYS, **rules))
    cluster.create(build.deployment("careful", annotations=CAREFUL, **rules))
    assert "replacements in Deployment rash keep breaking the rule" in held(cluster, operator, rash, "BackedOff")
    [careful] = cluster.wait_pods("careful")
    assert "the nodeName of its template" in held(cluster, operator, careful, "NowhereToGo")
    pods = cluster.wait_pods(None, 2)
    assert (evictions(operator, mode="Always"), evictions(operator, mode="IfReplaceable")) == (2, 0)

    eventually(lambda: [move["status"]["phase"] for move in cluster.list("PodMove")], equals=["Failed"] * 2)
    operator.restart()
    eventually(lambda: operator.metric("podberth_eviction_holds_total", reason="BackedOff"))
    stay(cluster, pods, 0.5)
    assert all(map(is_ready, pods))


def test_the_rate_limit_allows_a_burst_and_then_serves_namespaces_in_turn(cluster, start_operator):
    operator = start_operator("--max-evictions-per-minute", "60", "--log-format", "json")
    crowded, small = cluster.namespace, cluster.add_namespace()
    for namespace, count in ((crowded, 85), (small, 2)):
        cluster.add_node(namespace, SSD)
        for i in range(count):
            cluster.create(
                build.pod(f"p{i}", namespace=namespace, nodeName=namespace, nodeSelector=SSD, annotations=ENSURER)
            )
    started = time.monotonic()
    cluster.label(crowded, HDD)
    eventually(lambda: evictions(operator) >= 60)
    cluster.label(small, HDD)
    eventually(lambda: cluster.pods(namespace=small), equals=[])

    assert evictions(operator) <= 60 + (time.monotonic() - started)
    assert cluster.pods(namespace=crowded)
    lines = [json.loads(line) for line in operator.log().splitlines() if '"evicted"' in line]
    order = [line["pod"].partition("/")[0] for line in lines]
    assert order[order.index(small) :][:3] == [small, crowded, small]
    assert "the limit is 60 evictions a minute" in held(cluster, operator, cluster.pods()[-1], "RateLimited")


def test_a_refusal_is_retried_and_an_owner_that_cannot_be_read_holds_its_pod(cluster, operator):
    cluster.add_node("a", SSD)
    admission = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "frozen"}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/eviction"]}
    freeze = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "!request.name.startsWith('frozen')", "message": "change freeze"}],
    }
    cluster.create(admission | {"kind": "ValidatingAdmissionPolicy", "spec": freeze})
    deny = {"policyName": "frozen", "validationActions": ["Deny"]}
    binding = cluster.create(admission | {"kind": "ValidatingAdmissionPolicyBinding", "spec": deny})

    def is_frozen():
        with pytest.raises(ApiError) as refusal:
            cluster.evict("frozen-absent")
        return "change freeze" in str(refusal.value)

    eventually(is_frozen)
    match = {"owners": [{"apiGroup": "example.com", "kind": "Top"}]}
    cluster.apply(build.policy("beyond", match=match, enforce={"after": "1h"}))
    owner = {"apiVersion": "example.com/v1", "kind": "Middle", "name": "m", "uid": "m", "controller": True}
    rules = {"nodeName": "a", "nodeSelector": SSD, "annotations": ALWAYS}
    frozen = cluster.create(build.pod("frozen", **rules))
    owned = cluster.create(build.pod("owned", metadata={"ownerReferences": [owner]}, **rules))
    eventually(lambda: condition(cluster.get("PlacementPolicy", "beyond")).get("reason"), equals="OwnerUnreadable")

    cluster.label("a", HDD)
    assert "change freeze" in held(cluster, operator, frozen, "Refused")
    assert "its owners cannot be read" in held(cluster, operator, owned, "OwnerUnreadable")
    cluster.delete(binding)
    cluster.wait_gone(frozen)
    stay(cluster, [owned], 0)
