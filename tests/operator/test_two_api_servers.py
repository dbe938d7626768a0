"""An API server that is cut off from etcd keeps its watches open and silent, while another answers the rest."""

from tests.harness import build, consistently, eventually, is_terminating, name_of
from tests.harness.proxy import Balancer, FaultProxy
from tests.operator.scene import AT_ONCE, steered_nodes, tenant, watches_lost

NEVER = {"podberth.dev/enforce": "Never"}


def test_nothing_is_done_on_what_a_cut_off_server_shows_and_due_moves_are_made(plane, cluster, start_operator):
    for node in ("mended", "broken", "unseen", "shared"):
        cluster.add_node(node, {"disk": "ssd"})
    other, beside_peer = cluster.add_namespace(), build.pod_affinity({"app": "peer"})
    peer = cluster.create(build.pod("peer", labels={"app": "peer"}, nodeName="shared"))
    staying = [
        cluster.create(tenant("its-label-returns", "mended")),
        cluster.create(tenant("it-opts-out", "broken")),
        cluster.create(tenant("its-namespace-opts-out", "broken", namespace=other)),
        cluster.create(build.pod("its-peer-returns", nodeName="shared", affinity=beside_peer, annotations=AT_ONCE)),
    ]
    due = [cluster.create(tenant(f"due-on-{node}", node)) for node in ("broken", "unseen")]
    steer = {"annotations": {"podberth.dev/steer": "true", "podberth.dev/remove-after": "0s"}}

    with (
        plane.second_api_server() as (second, to_etcd),
        FaultProxy(plane.port) as requests,
        Balancer(plane, requests.port, watch_port=second) as balancer,
    ):
        operator = start_operator(server=balancer.url)
        eventually(lambda: not watches_lost(operator))
        agent = cluster.create(build.daemon_set("agent", affinity=beside_peer, metadata=steer))
        eventually(lambda: cluster.placement(agent), equals=["shared"])
        staying += cluster.pods(agent)

        requests.stall()  # It sees the breaches, but cannot act until the scene is set.
        for node in ("mended", "broken"):
            cluster.label(node, {"disk": None})
        cluster.label(peer, {"app": "other"})
        eventually(lambda: operator.metric("podberth_violations"), equals=5)
        to_etcd.stall()
        balancer.watch_port = plane.port  # A health check turns new requests away, but ends no open one.
        cluster.label("mended", {"disk": "ssd"})
        cluster.annotate(staying[1], NEVER)
        cluster.annotate(cluster.get("Namespace", other), NEVER)
        cluster.label(peer, {"app": "peer"})
        cluster.label("unseen", {"disk": None})
        requests.resume()

        def left():
            present = {pod["metadata"]["uid"] for home in (cluster.namespace, other) for pod in pods_in(home)}
            return [name_of(pod) for pod in staying + due if pod["metadata"]["uid"] not in present]

        def pods_in(namespace):
            return [pod for pod in cluster.list("Pod", namespace=namespace) if not is_terminating(pod)]

        assert set(eventually(left)) <= set(map(name_of, due))
        eventually(left, equals=[name_of(pod) for pod in due])
        consistently(left, equals=[name_of(pod) for pod in due], seconds=0.5)
        assert steered_nodes(cluster) == ["shared"]
        assert operator.metric("podberth_node_label_writes_total", action="remove") == 0
