"""A move that only waits reads its owners again only when they change."""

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
