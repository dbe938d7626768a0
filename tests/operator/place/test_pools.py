"""The split over pools, on the real control plane."""

from collections import Counter
from pathlib import Path

import pytest
import yaml

from podberth.model import names
from tests.decisions.pools.fleet import TWO_STEADY, node, pool
from tests.harness import READY_AFTER, build, condition, eventually, is_ready, is_terminating, name_of, node_of
from tests.operator.enforce.scenes import History, told

RECIPES = Path(__file__).parents[3] / "examples" / "pools"
RULE = {"rules": ["Pools"], "after": "0s"}


def split(cluster, app):
    return dict(Counter(node_of(pod).partition("-")[0] if is_ready(pod) else "unready" for pod in cluster.pods(app)))


def settles(cluster, app, **wanted):
    __tracebackhide__ = True
    eventually(lambda: split(cluster, app), equals=wanted, seconds=60)


def moves(cluster, rule):
    return [move["status"]["phase"] for move in cluster.list("PodMove") if move["spec"]["rule"] == rule]


def costs(cluster, app):
    found = (pod["metadata"].get("annotations", {}).get(names.DELETION_COST) for pod in cluster.pods(app))
    return sorted(filter(None, found))


def unmet(cluster, policy):
    return condition(cluster.get(policy), "SplitUnmet")


def fewest_ready_on_steady(cluster, start, app):
    def counts(pod):
        return pod["metadata"]["labels"]["app"] == app and is_ready(pod) and node_of(pod).startswith("steady")

    ready = {name_of(pod) for pod in start["items"] if counts(pod)}
    fewest = len(ready)
    for change in cluster.changes_since(start, "Pod"):
        pod = change["object"]
        serves = counts(pod) and change["type"] != "DELETED" and not is_terminating(pod)
        (ready.add if serves else ready.discard)(name_of(pod))
        fewest = min(fewest, len(ready))
    return fewest


@pytest.fixture
def nodes(cluster):
    for name in ("steady-1", "spot-1", "spot-2"):
        cluster.create(node(name))


def test_the_split_is_exact_through_two_replicas_scaling_and_rollouts_with_no_move(cluster, service, nodes):
    replicas = service.add_replica(), service.add_replica()
    cluster.apply_policy(build.policy("number", {"app": "web"}, place={"pools": TWO_STEADY}, enforce=RULE))
    by_share = [pool("steady", "30%"), pool("spot")]
    share = cluster.apply_policy(build.policy("share", {"app": "api"}, place={"pools": by_share}, enforce=RULE))
    service.place_everything(cluster)
    strategy = {"strategy": {"rollingUpdate": {"maxSurge": 3, "maxUnavailable": 0}}}
    web = cluster.create(build.deployment("web", 30))
    api = cluster.create(build.deployment("api", 20, spec=strategy))
    settles(cluster, "web", steady=2, spot=28)
    settles(cluster, "api", steady=6, spot=14)
    assert costs(cluster, "web") == ["1", "1"]

    for size, wanted in ((4, {"steady": 2, "spot": 2}), (1, {"steady": 1}), (12, {"steady": 2, "spot": 10})):
        service.cut()
        cluster.scale(web, size)
        settles(cluster, "web", **wanted)
    for size, steady in ((7, 3), (3, 1), (10, 3)):
        cluster.scale(api, size)
        settles(cluster, "api", steady=steady, spot=size - steady)
    assert all(each.metric("podberth_admission_requests_total", result="changed") for each in replicas)

    start = cluster.request("GET", f"/api/v1/namespaces/{cluster.namespace}/pods")
    old = {name_of(pod) for pod in start["items"]}
    for workload in (web, api):
        cluster.patch(workload, {"spec": {"template": {"metadata": {"annotations": {READY_AFTER: "500ms"}}}}})
    eventually(lambda: old.isdisjoint(map(name_of, cluster.pods("web") + cluster.pods("api"))), seconds=60)
    settles(cluster, "web", steady=2, spot=10)
    settles(cluster, "api", steady=3, spot=7)
    assert (fewest_ready_on_steady(cluster, start, "web"), fewest_ready_on_steady(cluster, start, "api")) == (2, 3)
    assert cluster.list("PodMove") == []

    cluster.delete(share)
    eventually(lambda: costs(cluster, "api"), equals=[])


def test_replicas_fall_back_while_spot_cannot_be_had_and_return_in_the_fewest_moves(cluster, start_operator):
    start_operator("--max-evictions-per-minute=7")
    cluster.create(node("steady-1"))
    policy = cluster.apply_policy(build.policy("p", place={"pools": TWO_STEADY, "wait": "1s"}, enforce=RULE))
    cluster.create(build.deployment("web", 8))
    settles(cluster, "web", steady=8)
    eventually(lambda: moves(cluster, "Policy"), equals=["Succeeded"] * 6)
    fallen = next(pod for pod in cluster.pods("web") if names.FELL_BACK_FROM in pod["metadata"]["annotations"])
    assert "runs in pool steady, as no node of pool spot would take it" in told(cluster, fallen, "FellBack")
    eventually(lambda: unmet(cluster, policy).get("reason"), equals="NoRoom")
    history = History(cluster)

    cluster.create(node("spot-1"))
    eventually(lambda: moves(cluster, "Pools"), equals=["Succeeded"] * 6, seconds=60)
    settles(cluster, "web", steady=2, spot=6)
    assert history.fewest_available("web") == 8
    eventually(lambda: unmet(cluster, policy), equals={})


def test_a_drain_of_a_pools_last_node_falls_back_in_time_whatever_the_wait(cluster, operator, nodes):
    cluster.apply_policy(build.policy("p", place={"pools": TWO_STEADY}, enforce={"rules": ["Drain"], "timeout": "16s"}))
    cluster.create(build.deployment("web", 1))
    settles(cluster, "web", steady=1)
    history = History(cluster)
    cluster.kubectl("drain", "steady-1", "--timeout=60s")
    eventually(lambda: moves(cluster, "Drain") + moves(cluster, "Policy"), equals=["Succeeded"] * 2)
    assert (split(cluster, "web"), history.fewest_available("web")) == ({"spot": 1}, 1)


def test_pods_that_were_created_without_podberth_and_new_numbers_take_the_fewest_moves(cluster, operator):
    cluster.create(node("steady-1"))
    own = {names.DELETION_COST: "42"}
    cluster.apply_policy(policy := build.policy("p", place={"pools": TWO_STEADY}, enforce=RULE))
    operator.stop()
    cluster.create(build.deployment("web", 5))
    cluster.create(build.deployment("costly", 2, annotations=own))
    settles(cluster, "web", steady=5)
    cluster.create(node("spot-1"))
    operator.start()
    settles(cluster, "web", steady=2, spot=3)
    eventually(lambda: costs(cluster, "web"), equals=["1", "1"])

    cluster.apply_policy(policy | {"spec": policy["spec"] | {"place": {"pools": [pool("steady", 3), pool("spot")]}}})
    settles(cluster, "web", steady=3, spot=2)
    eventually(lambda: moves(cluster, "Pools"), equals=["Succeeded"] * 4)
    assert costs(cluster, "costly") == ["42", "42"]


def test_other_kinds_and_rules_that_leave_no_room_in_a_pool(cluster, operator, nodes):
    policy = cluster.apply_policy(build.policy("p", place={"pools": TWO_STEADY, "wait": "1s"}, enforce=RULE))
    cluster.create(build.stateful_set("db", 4, spec={"ordinals": {"start": 3}}))
    cluster.create(build.job("batch", spec={"parallelism": 5}))
    cluster.create(build.deployment("apart", 3, affinity=build.pod_anti_affinity({"app": "apart"})))
    settles(cluster, "db", steady=2, spot=2)
    assert sorted(name_of(pod) for pod in cluster.pods("db") if node_of(pod) == "steady-1") == ["db-3", "db-4"]
    settles(cluster, "batch", steady=2, spot=3)
    settles(cluster, "apart", steady=1, spot=2)
    eventually(lambda: unmet(cluster, policy).get("reason"), equals="RulesConflict")
    assert "apart" in unmet(cluster, policy)["message"]
    assert moves(cluster, "Pools") == []


def test_the_recipes_for_karpenter_gke_and_aks(cluster, operator):
    gke, aks = "cloud.google.com/gke-spot", "kubernetes.azure.com/scalesetpriority"
    clouds = {
        "karpenter": ({"karpenter.sh/capacity-type": "on-demand"}, {"karpenter.sh/capacity-type": "spot"}, []),
        "gke": ({}, {gke: "true"}, [f"{gke}=true:NoSchedule"]),
        "aks": ({}, {aks: "spot"}, [f"{aks}=spot:NoSchedule"]),
    }
    for cloud, (steady, spot, taints) in clouds.items():
        cluster.add_node(f"steady-{cloud}", steady | {"cloud": cloud})
        cluster.add_node(f"spot-{cloud}", spot | {"cloud": cloud}, taints=taints)
        policy = cluster.apply_policy(yaml.safe_load((RECIPES / f"{cloud}.yaml").read_text()))
        labels = policy["spec"]["match"]["podSelector"]["matchLabels"]
        cluster.create(build.deployment(cloud, 5, labels=labels, nodeSelector={"cloud": cloud}))
        settles(cluster, cloud, steady=2, spot=3)
        cluster.delete(policy)
