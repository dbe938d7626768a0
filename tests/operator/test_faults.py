"""Trouble between podberth and the API server causes no wrong eviction or label removal, and it catches up."""

from tests.harness import build, consistently, eventually
from tests.operator.scene import leads, ssd_daemons, steered_nodes, tenant, watches_lost
from tests.operator.service import is_placed, place_everything


class Scene:
    """Three nodes, each with a daemon and a pod that need disk=ssd."""

    def __init__(self, cluster, operator):
        self.cluster, self.operator = cluster, operator
        for name in "abc":
            cluster.add_node(name, {"disk": "ssd"})
            cluster.create(tenant(f"on-{name}", name))
        ssd_daemons(cluster, ["a", "b", "c"])
        place_everything(cluster)
        self._pods = self.pods()

    def pods(self):
        return {pod["metadata"]["uid"]: pod["spec"].get("nodeName") for pod in self.cluster.pods()}

    def holds(self, nodes):
        """These nodes, and no others, have their label and the very pods that they began with."""
        kept = {uid: node for uid, node in self._pods.items() if node in nodes}
        assert (steered_nodes(self.cluster), self.pods()) == (list(nodes), kept)
        return True

    def catches_up(self, nodes="bc"):
        eventually(lambda: self.holds(nodes), seconds=90)
        eventually(lambda: is_placed(self.cluster) and self.operator.ready() and leads(self.operator))
        consistently(lambda: self.holds(nodes))


def test_a_restart_of_the_api_server_with_a_compaction(cluster, start_operator, proxy):
    scene = Scene(cluster, start_operator(server=proxy.url))
    cluster.plane.stop_api_server()
    proxy.refuse()
    cluster.plane.start_api_server()
    cluster.label("a", {"disk": None})
    cluster.plane.compact_etcd()
    proxy.resume()

    scene.catches_up()
    assert scene.operator.metric("podberth_watch_problems_total", kind="expired")


def test_cut_connections_fail_liveness_only_while_they_last(cluster, start_operator, proxy):
    scene = Scene(cluster, operator := start_operator("--watch-failure-limit=2s", server=proxy.url))
    proxy.refuse()
    cluster.label("a", {"disk": None})
    eventually(lambda: operator.http_get("/healthz")[0], equals=503)
    eventually(lambda: "the watch on nodes is down" in operator.http_get("/healthz")[1])
    assert scene.holds("abc")
    assert operator.ready()
    assert is_placed(cluster)
    proxy.resume()

    scene.catches_up()
    eventually(lambda: operator.http_get("/healthz")[0], equals=200)
    watches = sum(name == "podberth_watch_live" for name, *_ in operator.metrics())
    assert operator.log().count("watch failed") <= watches, "one line for each watch"


def test_a_storm_of_429s(cluster, start_operator, proxy, throttle, identity):
    scene = Scene(cluster, operator := start_operator("--lease-duration=3s", server=proxy.url))
    with throttle(identity.user):
        cluster.label("a", {"disk": None})
        cluster.label("b", {"disk": None})
        eventually(lambda: "HTTP 429" in operator.log())
        proxy.cut()
        eventually(lambda: "nodes" in watches_lost(operator) and not leads(operator))
        cluster.label("b", {"disk": "ssd"})
        assert scene.holds("abc")

    scene.catches_up()


def test_a_label_that_comes_back_behind_a_stalled_watch_evicts_and_unlabels_nothing(cluster, start_operator, proxy):
    operator = start_operator(server=proxy.url)
    for name in "ab":
        cluster.add_node(name, {"disk": "ssd"})
        cluster.create(tenant(f"on-{name}", name, annotations={"podberth.dev/enforce-after": "3s"}))
        cluster.create(build.pod(f"app-{name}", labels={"app": "app"}, nodeName=name))
    annotations = {"podberth.dev/steer": "true", "podberth.dev/remove-after": "3s"}
    beside = build.daemon_set(
        "agent", affinity=build.pod_affinity({"app": "app"}), metadata={"annotations": annotations}
    )
    daemons = cluster.wait_pods(cluster.create(beside), 2)

    for name in "ab":
        cluster.label(cluster.get("Pod", f"app-{name}"), {"app": "other"})
        cluster.label(name, {"disk": None})
    eventually(lambda: operator.metric("podberth_violations"), equals=2)
    # The watches fall silent, while new connections, which a write would use, work.
    proxy.stall(new=False)
    cluster.label("b", {"disk": "ssd"})
    cluster.label(cluster.get("Pod", "app-b"), {"app": "app"})

    eventually(lambda: (steered_nodes(cluster), cluster.pods("on-a")), equals=(["b"], []), seconds=90)
    consistently(lambda: cluster.placement("on-b") == cluster.placement("agent") == ["b"])
    assert cluster.pods("agent")[0] in daemons
    assert operator.metric("podberth_node_label_writes_total", action="remove") == 1
