"""Several moves of one workload at once, on the real control plane."""

from collections import Counter

from tests.decisions.enforce.balance.workloads import ZONE
from tests.decisions.enforce.test_parallel import surges_by
from tests.harness import READY_AFTER, build, consistently, eventually
from tests.operator.enforce.apps import NO_LIMIT, App, controller_kind
from tests.operator.enforce.scenes import History, uids
from tests.operator.enforce.test_balance import moves, phases, placed, spread_out


def await_surges(app, count):
    """Returns their records, once each names a replacement that runs."""

    def starting():
        running = uids(pod for pod in app.pods() if pod["status"]["phase"] == "Running")
        records = [move for move in app.moves() if move["status"]["phase"] == "Surging"]
        assert [move["status"].get("replacementUid") in running for move in records] == [True] * count
        return records

    return eventually(starting, message=f"{app.name} has {count} surges")


def test_as_many_pods_surge_as_max_surge_and_the_quota_allow(cluster, start_operator):
    start_operator(NO_LIMIT)
    cluster.create(build.priority_class("rationed", 0))
    scope = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["rationed"]}]}
    spec = {"hard": {"pods": "8"}, "scopeSelector": scope}
    quota = cluster.create({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": spec})
    eventually(lambda: cluster.get(quota)["status"]["used"])
    web = App(cluster, "web", 12).start()
    rationed = App(cluster, "rationed", 6, spec=surges_by(6), priorityClassName="rationed").start()
    cluster.create(build.disruption_budget("web", maxUnavailable=0))
    history = History(cluster)

    for app, at_once in ((web, 3), (rationed, 2)):
        app.displace()
        await_surges(app, at_once)
        app.await_moved()
    assert history.extremes() == {"web": (12, 15), "rationed": (6, 8)}
    assert {move["status"]["phase"] for move in web.moves()} == {"Succeeded"}
    assert {move["status"]["replacementUid"] for move in web.moves()} == uids(web.pods())


def test_an_undo_takes_back_only_its_own_move(cluster, operator):
    app = App(cluster, "web", 3, spec=surges_by(3), enforce={"after": "2s"}).start()
    app.displace()
    first, deleted, last = await_surges(app, 3)
    history = History(cluster)

    cluster.delete(deleted)
    eventually(lambda: cluster.get(deleted)["status"]["phase"], equals="Undone")
    assert cluster.get(deleted)["status"]["message"] == "its PodMove was deleted"
    assert cluster.find("Pod", deleted["status"]["replacement"]) is None
    app.await_moved()
    for kept in (first, last):
        assert cluster.get(kept)["status"]["replacement"] == kept["status"]["replacement"]
    assert history.extremes() == {"web": (3, 6)}


def test_the_next_leader_finishes_or_undoes_each_open_move(cluster, operator, identity):
    app = App(cluster, "web", 4, spec=surges_by(4)).start()
    app.displace()
    ready, lost, unnamed, starting = await_surges(app, 4)
    history = History(cluster)

    operator.kill()
    cluster.set_pod_ready(cluster.get("Pod", ready["status"]["replacement"]), True)
    cluster.delete(lost)
    cluster.patch(unnamed, {"status": dict.fromkeys(("replacement", "replacementUid", "to"))})
    cluster.delete("Lease", "podberth", namespace=identity.namespace)
    operator.start()
    eventually(lambda: cluster.get(ready)["status"]["phase"], equals="Succeeded")
    waiting = [cluster.get("Pod", move["spec"]["pod"]) for move in (unnamed, starting)]
    consistently(lambda: [controller_kind(cluster.get(pod)) for pod in waiting], equals=["Deployment"] * 2, seconds=0.5)
    app.await_moved()
    assert Counter(move["status"]["phase"] for move in app.moves()) == {"Succeeded": 4, "Undone": 1}
    assert history.extremes() == {"web": (4, 8)}


def test_balance_goes_in_waves_that_double(cluster, start_operator):
    start_operator(NO_LIMIT)
    for zone in "ac":
        cluster.add_node(zone, {ZONE: zone})
    cluster.create(spread_out("web", 36, annotations={READY_AFTER: "1s"}))
    cluster.wait_pods("web", 36)
    cluster.apply_policy(build.policy("spread", enforce={"rules": ["TopologySpread"], "after": "0s"}))
    history = History(cluster)

    cluster.add_node("b", {ZONE: "b"})
    eventually(lambda: phases(cluster, "web"), equals=["Succeeded"] * 12, seconds=90)
    assert Counter(placed(cluster, "web")) == dict.fromkeys("abc", 12)
    assert Counter(move["spec"]["wave"] for move in moves(cluster, "web")) == {1: 1, 2: 2, 3: 4, 4: 5}
    fewest, most = history.extremes()["web"]
    assert (fewest, most <= 36 + 5) == (36, True)
