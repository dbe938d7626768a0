"""Whatever happens to podberth or the API server in whichever phase, the real `kubectl drain` ends."""

import signal
from contextlib import contextmanager

from tests.harness import READY_AFTER, eventually, name_of
from tests.operator.enforce.apps import controller_kind
from tests.operator.enforce.scenes import History
from tests.operator.enforce.trap import trap_for
from tests.operator.evictions.drains import (
    ask,
    await_policies,
    await_readiness_seen,
    drained_app,
    is_gone,
    is_held,
    kubectl_drain,
)

QUICK_TAKEOVER = "--lease-duration=6s"
WRITES = ("begin", "handover", "evict", "finish")


def name_of_write(request):
    new, old = request["object"], request["oldObject"]
    if new["kind"] == "PodMove" and old:
        return "begin" if old["status"]["phase"] == "Pending" else "finish" * ("finishedAt" in new["status"])
    return {"Eviction": "evict", "Pod": "handover"}.get(new["kind"], "")


@contextmanager
def drains_caught_in_each_phase(cluster, identity, **options):
    """One drain for each write of the leader's, which a webhook holds until `frozen` is set, and then allows or not."""
    moments = [(write, moment) for write in WRITES for moment in ("before", "after")]
    apps = [drained_app(cluster, f"drain-{w}-{m}", annotations={READY_AFTER: "300ms"}) for w, m in moments]
    await_policies(cluster)
    for app in apps:
        cluster.cordon(app.start().old_node)
    await_readiness_seen(cluster, apps[-1])
    nodes = (app.old_node for app in apps)
    with trap_for(cluster, identity.user, name_of_write) as trap, kubectl_drain(cluster, *nodes, **options):
        eventually(lambda: trap.caught, equals={app.name for app in apps})
        yield apps, trap.frozen


def kill_in_mid_write(frozen, *replicas):
    """A frozen process keeps its connections, so the API server carries out what it has begun."""
    for replica in replicas:
        replica.signal(signal.SIGSTOP)
    frozen.set()
    for replica in replicas:
        replica.kill()


def await_end(apps):
    for app in apps:
        app.await_rest([app.new_node], helping=False)


def test_the_leader_is_killed_and_no_surge_that_has_begun_loses_its_pod(cluster, identity, service):
    leader, follower = service.add_replica(QUICK_TAKEOVER), service.add_replica(QUICK_TAKEOVER)
    with drains_caught_in_each_phase(cluster, identity) as (apps, frozen):
        history = History(cluster)
        service.only(follower)
        kill_in_mid_write(frozen, leader)
    await_end(apps)
    surging = [app.name for app in apps if app.name.split("-")[1] in ("evict", "finish")]
    assert [history.fewest_available(name) for name in surging] == [1] * 4


def test_every_replica_is_killed(cluster, identity, operator):
    with drains_caught_in_each_phase(cluster, identity) as (apps, frozen):
        kill_in_mid_write(frozen, operator)
    for app in apps:
        eventually(lambda app=app: cluster.placement(app.name), equals=[app.new_node])
    cluster.delete("Lease", "podberth", namespace=identity.namespace)
    operator.start()
    await_end(apps)


def test_the_api_server_is_killed(cluster, identity, start_operator, plane):
    start_operator(QUICK_TAKEOVER)
    with drains_caught_in_each_phase(cluster, identity, again=True) as (apps, frozen):
        plane.stop_api_server()
        frozen.set()
        plane.start_api_server()
    await_end(apps)


def test_the_leader_leaves_as_in_an_upgrade_or_the_drain_of_its_own_node(cluster, service):
    leader, follower = service.add_replica(), service.add_replica()
    before, after = drained_app(cluster, "before"), drained_app(cluster, "after")
    await_policies(cluster)
    for app in (before, after):
        cluster.cordon(app.start().old_node)
    service.only(follower)
    await_readiness_seen(cluster, before, after)
    history = History(cluster)
    with kubectl_drain(cluster, before.old_node):
        before.await_surge()
        leader.signal(signal.SIGTERM)
        assert is_held(cluster, after.old[0])
        after.await_moved()
        before.await_moved()
    assert history.extremes() == {"before": (1, 2), "after": (1, 2)}


def test_with_no_leader_an_eviction_passes_at_once(cluster, service):
    leader, follower = service.add_replica(), service.add_replica()
    app = drained_app(cluster, "web")
    await_policies(cluster)
    cluster.cordon(app.start().old_node)
    probe = drained_app(cluster, "probe").start()
    service.only(follower)
    await_readiness_seen(cluster, app, probe)
    leader.signal(signal.SIGSTOP)
    assert is_held(cluster, probe.old[0])
    eventually(lambda: ask(cluster, probe.old[0]), equals=None, seconds=12)
    assert ask(cluster, app.old[0]) is None
    assert app.moves() == []
    assert follower.metric("podberth_drain_requests_total", result="unavailable") >= 2
    leader.kill()


def test_an_uninstall_lets_the_drain_through_and_leaves_nothing_open(cluster, start_operator, identity):
    start_operator("--lease-duration=4s")
    drained, dropped = drained_app(cluster, "drained"), drained_app(cluster, "dropped")
    await_policies(cluster)
    for app in (drained, dropped):
        cluster.cordon(app.start().old_node)
    await_readiness_seen(cluster, drained, dropped)
    assert is_held(cluster, dropped.old[0])
    dropped.await_surge()
    with kubectl_drain(cluster, drained.old_node):
        _, new = drained.await_surge()
        done = cluster.podberth("uninstall", "-n", identity.namespace, "--yes")
        assert done.returncode == 0, done.stderr
    assert is_gone(cluster, drained.old[0])
    assert [(name_of(pod), controller_kind(pod)) for pod in drained.pods()] == [(name_of(new), "ReplicaSet")]
    assert "uninstalled" in dropped.await_undone()
    drained.await_moved()
