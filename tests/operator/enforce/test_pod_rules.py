"""Pod affinity and anti-affinity, on the real control plane."""

from tests.harness import build, eventually, node_of
from tests.operator.enforce.scenes import ALWAYS, CAREFUL, evictions, held, stay, told

ZONE = build.ZONE


def test_a_pod_follows_its_anchor_and_a_lone_pod_drawn_to_its_own_kind_stays(cluster, operator):
    cluster.add_node("a")
    cluster.add_node("b")
    anchor = cluster.create(build.pod("db", nodeName="a"))
    web = cluster.create(build.deployment("web", affinity=build.pod_affinity({"app": "db"}), annotations=CAREFUL))
    cluster.create(build.deployment("lone", affinity=build.pod_affinity({"app": "lone"}), annotations=ALWAYS))
    [follower], lone = cluster.wait_pods(web), cluster.wait_pods("lone")
    assert node_of(follower) == "a"

    cluster.delete(anchor)
    assert "needs a pod with app=db" in held(cluster, operator, follower, "NowhereToGo")
    cluster.create(build.pod("db", nodeName="b"))
    eventually(lambda: cluster.placement(web), equals=["b"])
    stay(cluster, lone, 0.5)
    assert evictions(operator) == evictions(operator, rule="PodAffinity") == 1


def test_when_two_zones_merge_exactly_one_pod_of_each_anti_affine_pair_moves(cluster, operator):
    cluster.add_node("a", {ZONE: "1"})
    cluster.add_node("b", {ZONE: "2"})
    cluster.create(build.priority_class("important", 1000))

    def apart(name, pair, annotations, replicas=1, **spec):
        affinity = build.pod_anti_affinity({"pair": pair}, ZONE)
        options = {"labels": {"pair": pair}, "affinity": affinity, "annotations": annotations}
        return cluster.wait_pods(cluster.create(build.deployment(name, replicas, **options, **spec)), replicas)

    apart("twins", "twins", CAREFUL, 2)
    apart("rash", "rash", ALWAYS, 2)
    [humble], [important] = apart("humble", "x", CAREFUL), apart("vip", "x", CAREFUL, priorityClassName="important")
    cluster.add_node("c", {ZONE: "3"})

    cluster.label("b", {ZONE: "1"})
    for pair in ("twins", "rash", "x"):
        eventually(lambda pair=pair: cluster.placement({"pair": pair}) in (["a", "c"], ["b", "c"]))
    assert humble["metadata"]["name"] in held(cluster, operator, important, "PeerGoes")
    stay(cluster, [important, *cluster.pods()])
    assert evictions(operator) == evictions(operator, rule="PodAntiAffinity") == 3


def test_only_a_pods_own_anti_affinity_evicts_it_and_its_namespace_selector_counts(cluster, operator):
    cluster.add_node("a")
    other = cluster.add_namespace()

    def pod(name, **options):
        return cluster.create(build.pod(name, nodeName="a", **options))

    def shuns(app, **term):
        return build.pod_anti_affinity({"app": app}, **term)

    victim = pod("victim", annotations=ALWAYS)
    hostile = pod("hostile", namespace=other, affinity=shuns("victim", namespaceSelector={}))
    local = pod("local", affinity=shuns("hostile"), annotations=ALWAYS)
    noisy = {"matchLabels": {"noisy": "true"}}
    picky = pod("picky", affinity=shuns("hostile", namespaceSelector=noisy), annotations=ALWAYS)
    everywhere = pod("everywhere", affinity=shuns("hostile", namespaceSelector={}), annotations=ALWAYS)
    cluster.wait_gone(everywhere)
    stay(cluster, [victim, hostile, local, picky], 0.5)

    cluster.label(cluster.get("Namespace", other), {"noisy": "true"})
    assert f"must not share a kubernetes.io/hostname with {other}/hostile" in told(cluster, picky, "Evicted")
    stay(cluster, [victim, hostile, local], 0.5)
    assert evictions(operator) == 2
