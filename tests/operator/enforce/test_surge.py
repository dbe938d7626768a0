"""The replacement starts first, on the real control plane. Every claim is judged from a watch of the pods."""

import copy
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from podberth.model import names
from tests.harness import READY_AFTER, build, consistently, eventually, name_of, node_of
from tests.operator.enforce.apps import NO_LIMIT, App, controller_kind, deny
from tests.operator.enforce.scenes import RECREATE, History, evictions, held, stay, told

SLOWLY = {READY_AFTER: "500ms"}


def test_pods_move_with_no_gap_past_budgets_that_allow_no_disruption(cluster, operator):
    apps = [
        lone := App(cluster, "lone"),
        App(cluster, "strict", annotations=SLOWLY),
        App(cluster, "three", 3, annotations=SLOWLY),
        App(cluster, "warming", annotations=SLOWLY, spec={"minReadySeconds": 1}),
    ]
    for app in apps:
        app.start()
    for name, pods in (("strict", 1), ("three", 3)):
        budget = cluster.create(build.disruption_budget(name, maxUnavailable=0))
        eventually(lambda budget=budget: cluster.get(budget)["status"]["currentHealthy"], equals=pods)
    history = History(cluster)

    for app in apps:
        app.displace()
    old, new = lone.await_surge()
    assert "its replacement starts first, and fits on lone-new" in told(cluster, lone.workload, "Surging")
    eventually(lambda: lone.moves()[0]["status"]["to"], equals="lone-new")
    row = cluster.kubectl("get", "podmoves", name_of(lone.moves()[0])).stdout.split()
    assert row[:8] == ["NAME", "WORKLOAD", "POD", "FROM", "TO", "RULE", "PHASE", "AGE"]
    assert row[9:15] == ["lone", name_of(old), "lone-old", "lone-new", "NodeSelector", "Surging"]
    assert operator.metric("podberth_moves_open") >= 1
    stay(cluster, [old], 0.5)

    for app in apps:
        app.await_rest([app.new_node] * app.replicas, helping=app is lone)
        assert [move["status"]["phase"] for move in app.moves()] == ["Succeeded"] * app.replicas
        assert cluster.get(app.workload)["metadata"]["generation"] == 1
    assert history.extremes() == {app.name: (app.replicas, app.replicas + 1) for app in apps}
    assert told(cluster, lone.workload, "Evicted").endswith(f"its replacement {name_of(new)} is Ready on lone-new.")
    explained = " ".join(cluster.podberth("explain", "deploy/lone").stdout.split())
    assert f"of {name_of(old)} from lone-old to lone-new: it needs pool=lone" in explained
    assert evictions(operator) == operator.metric("podberth_moves_total", method="Surge", result="Succeeded") == 6


def test_a_drain_passes_a_budget_of_one_and_scale_up_waits_for_a_new_node(cluster, operator):
    drained = App(cluster, "drained", enforce={"rules": ["Cordon"], "after": "1h"}, annotations=SLOWLY).start()
    single = App(cluster, "single", enforce={"rules": ["Cordon"]}, spec=RECREATE).start()
    grown = App(cluster, "grown", enforce={"scaleUp": True}).start(new_node=False)
    budget = cluster.create(build.disruption_budget("drained", minAvailable=1))
    eventually(lambda: cluster.get(budget)["status"]["currentHealthy"], equals=1)
    history = History(cluster)

    with ThreadPoolExecutor() as threads:
        drain = threads.submit(cluster.kubectl, "drain", drained.old_node, "--timeout=60s")
        cluster.cordon(single.old_node)
        assert "has the strategy Recreate" in held(cluster, operator, single.old[0], "CannotSurge")
        grown.displace()
        [pending] = eventually(lambda: [pod for pod in grown.pods() if not node_of(pod)])
        told(cluster, pending, "FailedScheduling")  # This is what an autoscaler acts on.
        cluster.add_node(grown.new_node, grown.pool)
        grown.await_moved()
        assert "drained" in drain.result().stdout.split()[-1]
    drained.await_moved()
    assert history.extremes() == {"drained": (1, 2), "grown": (1, 2), "single": (1, 1)}


def test_what_may_not_run_twice_or_be_handed_over_is_evicted_first(cluster, operator):
    cluster.add_claim("data")
    unprotected = partial(App, cluster, enforce={"protect": []})
    apps = [
        unprotected("recreate", spec=RECREATE),
        unprotected("nosurge", spec={"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}}),
        unprotected("claim", claims=["data"]),
        unprotected("member", kind=build.stateful_set),
        App(cluster, "asked", enforce={"method": "Evict"}),
        unprotected("refused", labels={"frozen": "yes"}),
    ]
    database = App(cluster, "database", kind=build.stateful_set).start()
    insists = App(cluster, "insists", labels={"frozen": "yes"}, enforce={"method": "Surge"}).start()
    for app in apps:
        app.start()
    frozen = "!('frozen' in object.metadata.labels)"
    deny(cluster, "frozen", "UPDATE", "pods", frozen, lambda: cluster.annotate(insists.old[0], {"probe": None}))
    history = History(cluster)

    for app in (*apps, insists, database):
        app.displace()
    assert "denied request: frozen" in held(cluster, operator, insists.old[0], "CannotSurge")
    assert "protects LastReplica" in held(cluster, operator, database.old[0], "Protected")
    for app in apps:
        app.await_moved()
        assert [move["spec"]["method"] for move in app.moves()] == ["Evict"]
    assert apps[0].moves()[0]["spec"]["whyNotSurge"] == "Deployment recreate has the strategy Recreate"
    assert 'cannot start first: two nodes cannot share claim "data"' in told(cluster, apps[2].workload, "Evicted")
    assert history.extremes() == {app.name: (0, 1) for app in apps} | {"insists": (1, 1), "database": (1, 1)}


def test_without_the_podmove_crd_or_its_rights_it_holds_moves_and_says_why(cluster, start_operator, crds):
    role = cluster.get("ClusterRole", "podberth")
    fewer = [rule for rule in role["rules"] if "podmoves" not in rule["resources"]]
    [definition] = [each for each in crds if each["spec"]["names"]["kind"] == "PodMove"]
    apps = [App(cluster, name, 2, annotations=SLOWLY).start() for name in ("rights", "crd")]
    history = History(cluster)

    def is_held(app, cause):
        eventually(lambda: cause in cluster.podberth("status").stdout)
        app.displace()
        assert cause in held(cluster, operator, app.old[0], "CannotRecord")
        assert (app.pods(), cluster.podberth("status", check=False).returncode) == (app.old, 1)

    try:
        cluster.patch(role, {"rules": fewer})
        operator = start_operator()
        is_held(apps[0], "podberth may not use PodMoves")
        operator.stop()
        cluster.patch(role, {"rules": role["rules"]})
        cluster.delete(definition)
        cluster.wait_gone(definition)
        operator.start()
        is_held(apps[1], "the PodMove CRD is not installed")
    finally:
        cluster.patch(role, {"rules": role["rules"]})
        cluster.install_crds([copy.deepcopy(definition)])
    eventually(lambda: "moves are recorded again" in operator.log())
    for app in apps:
        app.await_moved()
    assert history.extremes() == {"rights": (2, 3), "crd": (2, 3)}


def test_a_dry_run_writes_no_record_and_old_records_are_deleted(cluster, start_operator):
    app = App(cluster, "web").start()
    finished = {"phase": "Succeeded", "finishedAt": "2020-01-01T00:00:00Z"}
    spec = {"pod": "gone", "workload": {"name": "web", "uid": "x"}, "startedAt": "2020-01-01T00:00:00Z"}
    body = {"apiVersion": "podberth.dev/v1alpha1", "kind": "PodMove", "metadata": {"name": "old"}}
    record = cluster.create(body | {"spec": spec, "status": finished})
    operator = start_operator("--dry-run", NO_LIMIT)
    app.displace()
    assert "its replacement would start first" in held(cluster, operator, app.old[0], "DryRun")
    consistently(lambda: list(map(name_of, app.moves())), equals=["old"], seconds=0.5)
    [pod] = app.pods()
    assert (controller_kind(pod), pod["metadata"]["annotations"].get(names.HANDED_OVER)) == ("ReplicaSet", None)
    operator.stop()

    start_operator()
    cluster.wait_gone(record)
    app.await_moved()
    assert len(app.moves()) == 1
