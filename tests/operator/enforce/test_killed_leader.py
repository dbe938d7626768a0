"""The leader is killed before and after each write of a move, and the next one finishes or undoes it."""

import signal

from podberth.model import names
from tests.harness import READY_AFTER, eventually
from tests.operator.enforce.apps import NO_LIMIT, App, controller_kind
from tests.operator.enforce.scenes import History
from tests.operator.enforce.trap import trap_for

WRITES = {
    "surge": ("record", "handover", "evict", "finish"),
    "undo": ("mark", "cost", "giveback"),
    "evict": ("record", "evict"),
}


def name_of_write(request):
    new, old = request["object"], request["oldObject"]
    if new["kind"] == "Eviction":
        return "evict"
    if new["kind"] == "PodMove":
        status = new["status"]
        return "record" if not old else "mark" if status.get("undoing") else "finish" * ("finishedAt" in status)
    kinds = controller_kind(old), controller_kind(new)
    return {("ReplicaSet", "Deployment"): "handover", ("Deployment", "ReplicaSet"): "giveback"}.get(kinds, "cost")


def has_happened(app):
    """Whether the write that the trap let through is in the cluster."""
    write, moves, pods = app.name.split("-")[1], app.moves(), app.pods()
    return {
        "record": lambda: moves,
        "handover": lambda: "Deployment" in map(controller_kind, pods),
        "evict": lambda: sum(pod["spec"].get("nodeName") == app.old_node for pod in pods) < app.replicas,
        "finish": lambda: "finishedAt" in moves[0]["status"],
        "mark": lambda: moves[0]["status"].get("undoing"),
        "cost": lambda: any(names.SAVED_DELETION_COST in pod["metadata"]["annotations"] for pod in pods),
        "giveback": lambda: "Deployment" not in map(controller_kind, pods),
    }[write]()


def test_a_leader_is_killed_before_and_after_each_write(cluster, start_operator, identity):
    slowly = {"annotations": {READY_AFTER: "300ms"}}
    options = {"surge": slowly, "undo": {}, "evict": slowly | {"replicas": 2, "enforce": {"method": "Evict"}}}
    apps = [
        App(cluster, f"{kind}-{write}-{moment}", **options[kind])
        for kind, writes in WRITES.items()
        for write in writes
        for moment in ("before", "after")
    ]
    undone = [app for app in apps if app.name.startswith("undo")]
    operator = start_operator(NO_LIMIT, "--lease-duration=4s")
    for app in apps:
        app.start()
    history = History(cluster)

    with trap_for(cluster, identity.user, name_of_write) as trap:
        for app in undone:
            app.displace()
        for app in undone:
            app.await_surge()
        for app in apps:
            cluster.label(app.old_node, app.pool) if app in undone else app.displace()
        eventually(lambda: trap.caught, equals={app.name for app in apps})
        # A frozen process keeps its connections, so the API server carries out what it has begun.
        operator.signal(signal.SIGSTOP)
        trap.frozen.set()
        for app in apps:
            eventually(lambda app=app: bool(has_happened(app)), equals=app.name.endswith("after"), message=app.name)
        operator.kill()

        operator.start()
        for app in apps:
            app.await_undone() if app in undone else app.await_rest([app.new_node] * app.replicas, helping=False)
    assert history.extremes() == {app.name: (1, 2) for app in apps}
