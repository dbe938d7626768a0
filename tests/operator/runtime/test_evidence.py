"""In a large cluster only the evidence is read. Each piece of it holds a proof up until the watch has brought it."""

import asyncio

from podberth.kube import proofs as proofs_module
from podberth.kube.client import Client
from podberth.kube.config import find_connection
from podberth.model.rules import LabelSelector, Requirement
from podberth.operator.runtime import cache as cache_module
from podberth.operator.runtime import evidence
from podberth.scheduling.cluster import Cluster
from tests.harness import build


def test_a_proof_waits_for_each_change_to_the_evidence_and_for_no_other(cluster, crds, proxy, monkeypatch):
    monkeypatch.setattr(cache_module, "FEW", -1)
    monkeypatch.setattr(proofs_module, "FEW", 0)
    home, own, elsewhere = cluster.namespace, cluster.add_namespace(), cluster.add_namespace()
    for node in ("own", "other"):
        cluster.add_node(node)
    affinity = build.pod_affinity({"app": "peer"})
    affinity["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"][0]["namespaces"] = [elsewhere]
    pod = cluster.wait_running(cluster.create(build.pod("pod", nodeName="own", affinity=affinity)))
    sibling, peer, stranger = (
        cluster.wait_running(cluster.create(build.pod(app, labels={"app": app}, nodeName="other", namespace=namespace)))
        for app, namespace in (("sibling", home), ("peer", elsewhere), ("stranger", elsewhere))
    )
    changes = {
        "the node": lambda: cluster.label("own", {"disk": "ssd"}),
        "the pod": lambda: cluster.annotate(pod, {"podberth.dev/enforce": "Never"}),
        "a sibling goes": lambda: cluster.delete(sibling, grace=0),
        "a peer stops being one": lambda: cluster.label(peer, {"app": "other"}),
        "a peer comes": lambda: cluster.label(peer, {"app": "peer"}),
        "a policy": lambda: cluster.create(build.policy("p", enforce={"after": "0s"})),
        "a cluster policy": lambda: cluster.create(build.cluster_policy("p", enforce={"after": "0s"})),
        "a budget": lambda: cluster.create(build.disruption_budget("b", {"app": "none"}, minAvailable=1)),
        "the namespace": lambda: cluster.annotate(cluster.get("Namespace", home), {"podberth.dev/enforce": "Never"}),
        "the pause": lambda: cluster.annotate(cluster.get("Namespace", own), {"podberth.dev/paused": "true"}),
    }

    class WatchesThroughTheProxy(Client):
        def apart(self):
            return Client(find_connection(cluster.plane.write_kubeconfig(server=proxy.url)))

    async def run():
        async with WatchesThroughTheProxy(find_connection(cluster.plane.kubeconfig)) as client:
            cache = cache_module.Cache(client, index := Cluster(own_namespace=own))
            watches = [asyncio.create_task(informer.run()) for informer in cache.informers]

            def confirm():
                return cache.confirm(
                    lambda: evidence.of_move(home, filter(None, [index.pods.get(home, "pod")]), index, all_nodes=False)
                )

            await cache.until_live()
            await confirm()
            for what, change in changes.items():
                proxy.stall()
                change()
                done, [*waiting] = await asyncio.wait([asyncio.create_task(confirm())], timeout=0.2)
                assert not done, what
                proxy.resume()
                await waiting[0]

            proxy.stall()
            cluster.label("other", {"disk": "ssd"})
            cluster.label(stranger, {"app": "other"})
            await confirm()
            assert "disk" not in index.nodes.by_name["other"].labels
            for watch in watches:
                watch.cancel()
            await asyncio.wait(watches)

    asyncio.run(asyncio.wait_for(run(), 60))


def test_the_api_server_reads_a_selector_as_the_index_does(cluster):
    for name, labels in {
        "fits": {"c": "1"},
        "lacks": {},
        "has": {"c": "1", "d": ""},
        "not": {"c": "1", "e": "x"},
    }.items():
        cluster.create(build.pod(name, labels={"a": "1", "b": "2"} | labels))
    requirements = [("b", "In", ("1", "2")), ("c", "Exists"), ("d", "DoesNotExist"), ("e", "NotIn", ("x", "y"))]
    query = evidence.label_query(LabelSelector({"a": "1"}, tuple(Requirement(*each) for each in requirements)))
    assert cluster.kubectl("get", "pods", "-o", "name", "-l", query).stdout.split() == ["pod/fits"]
