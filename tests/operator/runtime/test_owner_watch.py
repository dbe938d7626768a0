"""A move that only waits reads its owners again only when they change."""

from podberth.model import names
from tests.harness import consistently, eventually
from tests.operator.enforce.apps import App


def reads_of_replica_sets(cluster):
    lines = cluster.request("GET", "/metrics").splitlines()
    wanted = ("apiserver_request_total{", 'resource="replicasets"', 'verb="GET"')
    return sum(float(line.split()[-1]) for line in lines if all(part in line for part in wanted))


def test_a_waiting_surge_stops_reading_and_still_sees_a_new_template(cluster, operator):
    app = App(cluster, "web").start()
    app.displace()
    app.await_surge()

    def stays_the_same():
        consistently(lambda: reads_of_replica_sets(cluster), equals=reads_of_replica_sets(cluster), seconds=3)
        return True

    eventually(stays_the_same)
    cluster.patch(app.workload, {"spec": {"template": {"metadata": {"annotations": {"release": "2"}}}}})
    assert app.await_phase("Undone")["message"] == "the template of Deployment web changed"


def test_a_slow_surge_is_woken_by_a_change_to_its_workload_or_namespace(cluster, operator):
    apps = web, api = [App(cluster, name).start() for name in ("web", "api")]
    for app in apps:
        app.displace()
    for app in apps:
        app.await_surge()
    # By then each has looked for the last time in over a minute.
    consistently(
        lambda: [move["status"]["phase"] for move in cluster.list("PodMove")], equals=["Surging"] * 2, seconds=35
    )

    cluster.annotate(web.workload, {names.ENFORCE: "Never"})
    assert web.await_phase("Undone")["message"].startswith("Deployment web has")
    cluster.annotate(cluster.get("Namespace", cluster.namespace), {names.ENFORCE: "Never"})
    assert api.await_phase("Undone")["message"].startswith("its namespace has")
