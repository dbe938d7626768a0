"""Cluster Autoscaler takes the node of a workload that has one replica."""

from neighbours.cluster_autoscaler import add_node
from neighbours.web import PATIENCE
from tests.harness import build, name_of
from tests.operator.journal import Journal


def test_a_scale_down(start_cluster_autoscaler, podberth, cluster, web):
    podberth.enforce("Drain")
    idle = add_node(cluster, "idle")
    web.start()
    add_node(cluster, "busy")
    cluster.wait_running(cluster.create(build.pod("ballast", nodeName="busy", requests={"cpu": "2500m"})))

    with Journal(cluster, "Node", lambda change, _: change == "ADDED") as launched:
        start_cluster_autoscaler()
        cluster.wait_gone(idle, PATIENCE)
        assert web.wait_moved() == "busy"
    assert (web.outages(), len(launched.entries), web.pods_created()) == ([], 0, 2)
    assert [name_of(node) for node in cluster.list("Node")] == ["busy"]
    podberth.assert_one_surge("Drain", asked_by="cluster-autoscaler")
