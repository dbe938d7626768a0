"""A Rollout surges while it is fully promoted, and is left alone while it is not."""

import time

import pytest

from neighbours.argo_rollouts import Rollout
from neighbours.web import SSD
from podberth.model import names
from podberth.model.wire import rfc3339
from tests.decisions.enforce.balance.workloads import ZONE, spread
from tests.harness import build, consistently, eventually, name_of, node_of
from tests.harness.argo import BLUE_GREEN, CANARY, HASH_LABEL
from tests.operator.enforce.scenes import History, stay, told, uids
from tests.operator.evictions.drains import add_budget, ask, is_gone, kubectl_drain

pytestmark = pytest.mark.usefixtures("argo_rollouts")

SHAPES = {
    "canary": {"strategy": CANARY},
    "blue-green": {"strategy": BLUE_GREEN},
    "workloadRef": {"strategy": CANARY, "borrows": True},
}
each_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


def start(cluster, replicas=1, **options):
    cluster.add_node("home", SSD)
    web = Rollout(cluster, replicas, **options)
    cluster.add_node("spare", SSD)
    return web


def moves(cluster):
    records = sorted(cluster.list("PodMove"), key=lambda move: move["spec"]["startedAt"])
    return [(move["spec"].get("method"), move["status"]["phase"]) for move in records]


@each_shape
@pytest.mark.parametrize("budget", [None, {"minAvailable": 1}, {"maxUnavailable": 1}], ids=str)
def test_a_drain(podberth, cluster, shape, budget):
    podberth.enforce("Drain")
    web = start(cluster, **shape)
    if budget:
        add_budget(cluster, "web", **budget)
    history = History(cluster)

    with kubectl_drain(cluster, "home"):
        web.await_surge()
        web.await_rest(["spare"])
    assert history.extremes()["web"] == (1, 2)
    eventually(lambda: moves(cluster), equals=[("Surge", "Succeeded")])


def test_under_a_budget_that_would_count_it_twice_a_drain_goes_as_without_podberth(podberth, cluster):
    podberth.enforce("Drain")
    web = start(cluster, 2)
    budget = add_budget(cluster, "web", maxUnavailable=1)
    history = History(cluster)

    with kubectl_drain(cluster, "home") as output:
        web.await_rest(["spare"] * 2)
    assert "would count the replicas of Rollout web twice" in output.read_text()
    assert (history.fewest_available("web"), moves(cluster)) == (1, [])

    # If Kubernetes stops counting like this, such Rollouts can surge too.
    podberth.stop()
    cluster.patch(web.pods()[0], {"metadata": {"ownerReferences": [build.owner_reference(web.body)]}})
    eventually(lambda: cluster.get(budget)["status"]["expectedPods"], equals=4, seconds=60)


@each_shape
def test_a_required_rule(podberth, cluster, shape):
    podberth.enforce("NodeSelector")
    web = start(cluster, **shape)
    history, revision = History(cluster), web.status()["stableRS"]

    cluster.label("home", {"disk": "hdd"})
    web.await_surge()
    web.await_rest(["spare"])
    assert (history.extremes()["web"], web.status()["stableRS"]) == ((1, 2), revision)
    podberth.assert_one_surge("NodeSelector")


def test_balance_directs_the_replacement(podberth, cluster):
    cluster.add_node("a", SSD | {ZONE: "a"})
    web = Rollout(cluster, 4, topologySpreadConstraints=[spread(hard=False, matchLabelKeys=[HASH_LABEL])])
    podberth.enforce("TopologySpread")
    history = History(cluster)

    cluster.add_node("b", SSD | {ZONE: "b"})
    web.await_rest(list("aabb"))
    assert history.extremes()["web"] == (4, 5)
    eventually(lambda: moves(cluster), equals=[("Surge", "Succeeded")] * 2)
    assert all(names.DIRECTION in str(pod["spec"]) for pod in web.pods() if node_of(pod) == "b")


@each_shape
def test_a_step_is_not_disturbed_and_the_move_follows_its_promotion(podberth, cluster, shape):
    podberth.enforce("NodeSelector", "Drain")
    cluster.add_node("home", SSD)
    web = Rollout(cluster, 2, **shape)
    web.update()
    web.await_phase("Paused")
    cluster.add_node("spare", SSD)
    before, step = web.pods(), web.step()
    assert len({pod["metadata"]["labels"][HASH_LABEL] for pod in before}) == 2

    cluster.label("home", {"disk": "hdd"})
    for pod in before:
        assert "Rollout web is not fully promoted" in told(cluster, pod, "Paced")
    stay(cluster, before, seconds=3)
    assert (web.step(), uids(web.pods()), moves(cluster)) == (step, uids(before), [])
    stable = cluster.pods({HASH_LABEL: step["stableRS"]})[0]
    assert (ask(cluster, stable), is_gone(cluster, stable), moves(cluster)) == (None, True, [])

    web.helping(lambda: len(cluster.placement("web")), equals=len(before))
    web.promote()
    web.await_rest(["spare"] * 2)
    eventually(lambda: set(moves(cluster)), equals={("Surge", "Succeeded")})


@each_shape
def test_an_update_undoes_a_surge_and_goes_on(podberth, cluster, shape):
    podberth.enforce("NodeSelector")
    web = start(cluster, **shape)
    history = History(cluster)
    cluster.label("home", {"disk": "hdd"})
    old = web.await_surge()

    web.update()
    eventually(lambda: moves(cluster), equals=[("Surge", "Undone")])
    web.await_phase("Paused")
    stable = cluster.pods({HASH_LABEL: web.status()["stableRS"]})
    assert (uids(stable), stable[0]["metadata"]["ownerReferences"]) == (
        uids([old]),
        web.first[0]["metadata"]["ownerReferences"],
    )
    web.promote()
    web.await_rest(["spare"])
    assert (history.fewest_available("web"), moves(cluster)) == (1, [("Surge", "Undone")])


def test_a_drain_ends_with_no_gap_although_an_update_is_promoted_in_its_middle(podberth, cluster):
    podberth.enforce("Drain")
    web = start(cluster, strategy={"canary": {}})
    history = History(cluster)

    with kubectl_drain(cluster, "home"):
        web.await_surge()
        web.update()
        eventually(lambda: cluster.placement({"version": "2"}), equals=["spare"])
        cluster.set_pod_ready(cluster.pods({"version": "2"})[0], True)
    web.await_rest(["spare"])
    assert history.fewest_available("web") == 1


def test_a_replacement_has_the_stable_labels_and_the_injected_anti_affinity(podberth, cluster):
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": {}}
    canary = {"stableMetadata": {"labels": {"role": "stable"}}, "antiAffinity": apart}
    web = start(cluster, strategy={"canary": canary})
    web.update()
    web.await_rest(["spare"])
    cluster.apply_policy(build.policy("stable", {"role": "stable"}, enforce={"after": "0s"}))
    history = History(cluster)

    cluster.label("spare", {"disk": "hdd"})
    web.await_surge()
    web.await_rest(["home"])
    [pod] = cluster.pods({"role": "stable"})
    assert ("podAntiAffinity" in pod["spec"]["affinity"], history.fewest_available("web")) == (True, 1)
    podberth.assert_one_surge("NodeSelector")


def test_a_restart_keeps_its_own_pace(podberth, cluster):
    podberth.enforce("Drain")
    web = start(cluster, 3)
    # This leaves the webhook with a Rollout that it has just read, and that is not restarting.
    assert "would leave when" in cluster.kubectl("drain", "home", "--dry-run=server").stderr
    history = History(cluster)

    cluster.patch(web.body, {"spec": {"restartAt": rfc3339(time.time())}})
    web.helping(lambda: uids(web.pods()) & uids(web.first), equals=set())
    web.await_phase("Healthy")
    assert history.fewest_available("web") >= 2


def test_never_holds_its_pods_only_while_the_rollout_has_it(podberth, cluster):
    podberth.enforce("NodeSelector")
    web = start(cluster, metadata={"annotations": {names.ENFORCE: "Never"}})
    cluster.label("home", {"disk": "hdd"})
    assert "Rollout web has" in told(cluster, web.first[0], "Protected")
    consistently(lambda: moves(cluster), equals=[])

    cluster.annotate(web.body, {names.ENFORCE: None})
    web.await_rest(["spare"])
    assert cluster.list("ReplicaSet")[0]["metadata"]["annotations"][names.ENFORCE] == "Never"


def test_a_handed_over_pod_is_adopted_again_or_goes_with_its_rollout(podberth, cluster):
    podberth.enforce("NodeSelector")
    web = start(cluster)
    cluster.label("home", {"disk": "hdd"})
    old = web.await_surge()
    podberth.stop()

    cluster.patch(old, {"metadata": {"ownerReferences": None, "annotations": {names.HANDED_OVER: None}}})
    eventually(web.names, equals=[name_of(old)])
    cluster.patch(old, {"metadata": {"ownerReferences": [build.owner_reference(web.body)]}})
    cluster.delete(web.body)
    eventually(web.names, equals=[], seconds=90)
