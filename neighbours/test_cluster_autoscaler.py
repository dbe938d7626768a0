"""Cluster Autoscaler takes the node of a workload that has one replica."""

import pytest

from neighbours.cluster_autoscaler import add_node
from neighbours.web import PATIENCE
from tests.harness import build
from tests.operator.journal import Journal


# It seeks room for every pod on a node that it drains, and so also for one whose replacement has started.
@pytest.mark.parametrize(("ballast", "surplus_nodes"), [("2", 0), ("2500m", 1)], ids=["room for two", "room for one"])
def test_a_scale_down(start_cluster_autoscaler, podberth, cluster, web, ballast, surplus_nodes):
    podberth.enforce("Drain")
    idle = add_node(cluster, "idle")
    web.start()
    add_node(cluster, "busy")
    cluster.wait_running(cluster.create(build.pod("ballast", nodeName="busy", requests={"cpu": ballast})))

    with Journal(cluster, "Node", lambda change, _: change == "ADDED") as launched:
        start_cluster_autoscaler()
        cluster.wait_gone(idle, PATIENCE)
        assert web.wait_moved() == "busy"
    assert (web.outages(), len(launched.entries), web.pods_created()) == ([], surplus_nodes, 2)
    podberth.assert_one_surge("Drain", asked_by="cluster-autoscaler")
