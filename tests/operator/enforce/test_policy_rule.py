"""The Policy rule and dry runs, on the real control plane."""

from podberth.sandbox.processes import free_port
from tests.harness import READY_AFTER, build, eventually, node_of
from tests.harness.proxy import FaultProxy
from tests.operator.enforce.scenes import ALWAYS, HDD, RECREATE, SSD, History, evictions, held, stay, told

NOW = {"after": "0s"}


def pools(cluster):
    cluster.add_node("a", {"pool": "a"})
    cluster.add_node("b", {"pool": "b"})


def to_pool(pool, labels=None, **spec):
    return build.policy("pool", labels, place={"nodeSelector": {"pool": pool}}, enforce=NOW, **spec)


def test_a_policy_changed_to_another_pool_moves_its_pods_one_at_a_time_with_no_loop(cluster, operator):
    pools(cluster)
    cluster.apply_policy(to_pool("a"))
    web = cluster.create(build.deployment("web", 3, spec=RECREATE, annotations={READY_AFTER: "300ms"}))
    assert [node_of(pod) for pod in cluster.wait_pods(web, 3)] == ["a"] * 3
    history = History(cluster)

    cluster.apply(to_pool("b"))
    eventually(lambda: cluster.placement(web), equals=["b"] * 3)
    stay(cluster, cluster.wait_pods(web, 3), 1)
    assert history.fewest_available("web") == 2
    assert evictions(operator) == evictions(operator, rule="Policy") == 3
    assert f"needs pool=b under policy {cluster.namespace}/pool" in told(cluster, web, "Evicted")
    assert cluster.events(reason="Paced")
    assert operator.metric("podberth_eviction_holds_total", reason="Paced") == 2
    assert not cluster.events(reason="WebhookUnavailable")


def test_a_pod_that_slipped_past_the_webhook_moves_once_that_is_back(cluster, start_operator):
    cluster.add_node("a", {"pool": "a"})
    port = free_port()
    with FaultProxy(port) as link:
        operator = start_operator("--webhook-url", link.url, "--webhook-address", f"127.0.0.1:{port}")
        cluster.apply_policy(to_pool("b"))
        link.refuse()
        web = cluster.create(build.deployment("web"))
        [slipped] = cluster.wait_pods(web)
        assert "nodeSelector" not in slipped["spec"]
        held(cluster, operator, slipped, "NowhereToGo")
        stay(cluster, [slipped], 2)  # Also lets the last successful probe of the webhook grow old.

        cluster.add_node("b", {"pool": "b"})
        assert "its replacement would not be placed" in held(cluster, operator, slipped, "WebhookUnavailable")
        stay(cluster, [slipped], 0.5)
        link.resume()
        eventually(lambda: cluster.placement(web), equals=["b"])
        assert evictions(operator) == 1


def test_a_pod_that_yielded_to_its_volume_stays_until_the_volume_no_longer_ties_it(cluster, operator):
    cluster.add_node("a", {"pool": "a", "rack": "1"})
    cluster.add_node("b", {"pool": "b"})
    cluster.add_claim("data")
    cluster.add_claim("local", reachable_from={"rack": "1"})
    holder = cluster.wait_running(cluster.create(build.pod("db", nodeName="a", claims=["data"])))
    cluster.apply_policy(to_pool("b", {"role": "backup"}))
    for name, claim in (("shared", "data"), ("racked", "local")):
        cluster.create(build.deployment(name, labels={"role": "backup"}, claims=[claim], annotations=ALWAYS))
    pods = cluster.wait_pods({"role": "backup"}, 2)
    assert [node_of(pod) for pod in pods] == ["a", "a"]
    stay(cluster, pods)
    assert operator.metric("podberth_violations") == 0

    cluster.add_node("c", {"pool": "b", "rack": "1"})
    eventually(lambda: cluster.placement("racked"), equals=["c"])
    cluster.delete(holder)
    eventually(lambda: cluster.placement("shared") in (["b"], ["c"]))
    assert evictions(operator) == 2


def test_a_dry_run_policy_reports_and_evicts_once_it_is_active(cluster, operator):
    cluster.add_node("a", {"pool": "a"})
    web = cluster.create(build.deployment("web"))
    [pod] = cluster.wait_pods(web)
    cluster.add_node("b", {"pool": "b"})
    cluster.apply_policy(to_pool("b", mode="DryRun"))
    assert "it would be evicted, but this is a dry run" in held(cluster, operator, pod, "DryRun")
    eventually(lambda: cluster.get("PlacementPolicy", "pool")["status"]["violations"], equals=1)
    stay(cluster, [pod])

    cluster.apply(to_pool("b", mode="Active"))
    eventually(lambda: cluster.placement(web), equals=["b"])


def test_a_dry_run_reports_what_a_real_run_would_do_and_evicts_nothing(cluster, start_operator):
    operator = start_operator("--dry-run")
    cluster.add_node("a", {"pool": "a"} | SSD)
    cluster.apply_policy(to_pool("b", {"app": "unplaced"}))
    cluster.apply_policy(build.policy("nowhere", {"app": "stuck"}, place={"nodeSelector": {"pool": "z"}}, enforce=NOW))
    cluster.create(build.deployment("unplaced"))
    cluster.create(build.deployment("stuck"))
    cluster.create(build.pod("rash", nodeSelector=SSD, annotations=ALWAYS))
    [unplaced], [stuck], [rash] = pods = [cluster.wait_pods(app) for app in ("unplaced", "stuck", "rash")]
    cluster.add_node("b", {"pool": "b"})
    cluster.label("a", HDD)

    assert "needs disk=ssd: it would be evicted" in held(cluster, operator, rash, "DryRun")
    eventually(lambda: any("would be evicted" in event["message"] for event in cluster.events(unplaced, "DryRun")))
    assert "although it needs pool=z" in held(cluster, operator, stuck, "NowhereToGo")
    stay(cluster, [pod for [pod] in pods])
    assert evictions(operator) == 0
    assert not cluster.events(reason="WebhookUnavailable")
