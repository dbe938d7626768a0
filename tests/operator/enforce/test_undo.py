"""Every cause of an undo, and others who interfere with a surge, on the real control plane."""

import json
import shlex
from pathlib import Path

import pytest

from podberth.model import names
from tests.harness import build, eventually, name_of
from tests.operator.enforce.apps import NO_LIMIT, App, controller_kind, deny
from tests.operator.enforce.scenes import History, evictions, held, told

NEVER = {names.ENFORCE: "Never"}
PHASES = ("Surging", "Evicting")


def in_each_phase(cluster, cases, replicas=lambda _case: 1, **options):
    """For each case, one app whose replacement is starting and one whose replacement is Ready."""
    apps = {
        (case, phase): App(cluster, f"{case}-{phase.lower()}", replicas(case), **options)
        for case in cases
        for phase in PHASES
    }
    for app in apps.values():
        app.start()
    history = History(cluster)
    for app in apps.values():
        app.displace()
    for (_, phase), app in apps.items():
        app.await_surge()
        if phase == "Evicting":
            app.block_eviction()
    for (_, phase), app in apps.items():
        app.await_phase(phase)
    return apps, history


def replica_set(app):
    return app.cluster.get("ReplicaSet", app.old[0]["metadata"]["ownerReferences"][0]["name"])


STOPS = {
    "mended": ("nothing calls for", lambda app: app.cluster.label(app.old_node, app.pool)),
    "deleted": ("nothing calls for", lambda app: app.cluster.delete(app.policy)),
    "dry": ("is a dry run", lambda app: app.cluster.patch(app.policy, {"spec": {"mode": "DryRun"}})),
    "pod": ("nothing calls for", lambda app: app.cluster.annotate(app.handed_over, NEVER)),
    "deployment": ("Deployment deployment-", lambda app: app.cluster.annotate(app.workload, NEVER)),
    "replicaset": ("ReplicaSet replicaset-", lambda app: app.cluster.annotate(replica_set(app), NEVER)),
    "node": ("its node has", lambda app: app.cluster.annotate(build.node(app.old_node), NEVER)),
    "wrong": ("landed on wrong-", lambda app: app.cluster.label(app.new_node, {"pool": None})),
}


def test_each_way_to_stop_one_move_gives_the_pod_back_and_removes_the_replacement(cluster, start_operator):
    operator = start_operator(NO_LIMIT)
    apps, history = in_each_phase(cluster, STOPS)
    for (case, _), app in apps.items():
        STOPS[case][1](app)
    for (case, _), app in apps.items():
        assert STOPS[case][0] in app.await_undone()
        assert names.DELETION_COST not in app.pods()[0]["metadata"]["annotations"]
    assert history.extremes() == {app.name: (1, 2) for app in apps.values()}
    assert evictions(operator) == 0

    # Kubernetes has copied Never to the ReplicaSet, and leaves it there.
    app = apps["deployment", "Surging"]
    cluster.annotate(app.workload, {names.ENFORCE: None})
    app.await_moved()


@pytest.mark.parametrize("stop", ["pause", "namespace", "--max-evictions-per-minute=0", "--dry-run"])
def test_each_way_to_stop_all_moves_undoes_those_under_way(cluster, start_operator, stop):
    operator = start_operator()
    apps, history = in_each_phase(cluster, ["web"])
    if stop == "pause":
        assert cluster.podberth("pause").returncode == 0
    elif stop == "namespace":
        cluster.annotate(cluster.get("Namespace", cluster.namespace), NEVER)
    else:
        operator.stop()
        start_operator(stop)
    words = {"pause": "paused", "namespace": "its namespace has", "--dry-run": "dry run"}.get(stop, "the limit is 0")
    for app in apps.values():
        assert words in app.await_undone()
    assert history.extremes() == {app.name: (1, 2) for app in apps.values()}


def test_a_surge_that_fails_is_undone_and_backed_off(cluster, operator):
    slow = App(cluster, "slow", enforce={"timeout": "2s"}).start()
    blocked = App(cluster, "blocked", enforce={"timeout": "8s"}).start()
    refused = App(cluster, "refused").start()
    probe = build.pod("refused")
    allowed = "object.metadata.labels.app != 'refused'"
    deny(cluster, "closed", "CREATE", "pods", allowed, lambda: cluster.create(probe, dry_run=True))
    history = History(cluster)
    for app in (blocked, slow, refused):
        app.displace()
    blocked.await_surge()
    blocked.block_eviction()

    causes = {slow: "was not Ready within 2s", refused: "denied request: closed", blocked: "disruption budget refuses"}
    for app, cause in causes.items():
        app.await_phase("Undone")
        assert cause in app.await_undone()
        assert cause in told(cluster, app.workload, "MoveUndone")
        assert "method: Evict would evict first" in held(cluster, operator, app.old[0], "SurgeFailed")
    assert history.extremes() == {"slow": (1, 2), "blocked": (1, 2), "refused": (1, 1)}
    assert operator.metric("podberth_moves_total", result="Undone") == 3

    cluster.patch(slow.policy, {"spec": {"enforce": {"method": "Evict"}}})
    slow.await_moved()


def scale(replicas):
    def change(app):
        app.replicas = replicas
        app.cluster.scale(app.workload, replicas)

    return change


def roll_out(app):
    app.cluster.patch(app.workload, {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}})


def roll_back(app):
    roll_out(app)
    eventually(lambda: app.cluster.pods({"app": app.name, "version": "2"}))
    app.cluster.patch(app.workload, {"spec": {"template": {"metadata": {"labels": {"version": None}}}}})


def delete_deployment(app):
    app.replicas = 0
    app.cluster.delete(app.workload)


def drain(app):
    app.cluster.cordon(app.old_node)
    app.cluster.delete(app.handed_over)


INTERFERENCES = {
    "up": scale(3),
    "down": scale(1),
    "zero": scale(0),
    "rollout": roll_out,
    "rollback": roll_back,
    "deployment": delete_deployment,
    "replicaset": lambda app: app.cluster.delete(replica_set(app)),
    "drainer": drain,
    "autoscaler": lambda app: app.cluster.taint(app.old_node, "ToBeDeletedByClusterAutoscaler=1:NoSchedule"),
    "record": lambda app: app.cluster.delete(app.moves()[0]),
}


def test_others_interfere_in_each_phase_and_it_ends_well(cluster, start_operator):
    start_operator(NO_LIMIT)
    apps, history = in_each_phase(cluster, INTERFERENCES, lambda case: 2 if case == "down" else 1)
    for (case, _), app in apps.items():
        INTERFERENCES[case](app)
    for (_, phase), app in apps.items():
        if phase == "Evicting":
            cluster.delete(app.budget)
    eventually(lambda: sum(app.make_ready() != app.replicas for app in apps.values()), equals=0, seconds=60)
    for app in apps.values():
        app.await_moved()

    extremes = history.extremes()
    for (case, phase), app in apps.items():
        removed_by_others = app.replicas == 0 or (case, phase) == ("drainer", "Surging")
        assert extremes[app.name].fewest_ready == (0 if removed_by_others else 1), app.name
        assert case != "rollout" or app.pods()[0]["metadata"]["labels"]["version"] == "2"
        assert case != "record" or app.moves(), app.name
    assert not cluster.events(reason="SurgeFailed")


def test_a_pod_whose_record_was_lost_while_no_operator_ran_is_reported_and_given_back(cluster, operator):
    app = App(cluster, "web", annotations={names.DELETION_COST: "7"}).start()
    app.displace()
    old, _ = app.await_surge()
    operator.stop()
    cluster.delete(app.moves()[0])
    app.make_ready()
    cluster.annotate(app.workload, NEVER)
    note = old["metadata"]["annotations"][names.HANDED_OVER]
    cluster.annotate(old, {names.HANDED_OVER: note.replace('"deadline":"2', '"deadline":"1')})
    findings = json.loads(cluster.podberth("audit", "-o", "json").stdout)["findings"]
    assert [finding["name"] for finding in findings if finding["reason"] == "MoveOverdue"] == [name_of(old)]

    operator.start()
    assert "record of its move was lost" in app.await_undone()
    [pod] = app.pods()
    assert (controller_kind(pod), pod["metadata"]["annotations"][names.DELETION_COST]) == ("ReplicaSet", "7")


def test_the_recovery_with_kubectl_alone_works_as_the_manual_says(cluster, operator):
    app = App(cluster, "web").start()
    app.displace()
    old, _ = app.await_surge()
    operator.kill()
    page = (Path(__file__).parents[3] / "docs" / "moves.md").read_text().partition("## Recover with kubectl")[2]
    find, give_back = (shlex.split(line)[1:] for line in page.splitlines() if line.startswith("kubectl "))
    assert cluster.kubectl(*find).stdout.split() == [cluster.namespace, name_of(old)]
    cluster.kubectl(*(name_of(old) if word == "POD" else word for word in give_back))
    eventually(lambda: [(name_of(p), controller_kind(p)) for p in app.pods()], equals=[(name_of(old), "ReplicaSet")])
    assert cluster.kubectl(*find).stdout == ""
