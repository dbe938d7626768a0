"""A move costs other workloads nothing, and leaves its own no worse."""

from podberth.model import names
from tests.decisions.enforce.balance.workloads import ZONE, prefers, spread
from tests.harness import TERMINATE_AFTER, build, condition, consistently, eventually, name_of, node_of
from tests.operator.enforce.apps import NO_LIMIT, App
from tests.operator.enforce.scenes import History, held, stay, told

WHOLE_NODE = {"cpu": "10"}


def moves(cluster, *apps):
    records = (move for move in cluster.list("PodMove") if move["spec"]["workload"]["name"] in apps)
    return sorted((move["spec"]["method"], move["status"]["phase"]) for move in records)


def test_a_replacement_preempts_only_placeholders(cluster, operator):
    for name, value in (("high", 1000), ("spare", -10)):
        cluster.create(build.priority_class(name, value))
    enforce = {"rules": ["Cordon"], "scaleUp": True}
    high = App(cluster, "high", enforce=enforce, requests=WHOLE_NODE, priorityClassName="high").start()
    plain = App(cluster, "plain", enforce={"rules": ["Cordon"]}, requests=WHOLE_NODE).start()
    victim = cluster.create(build.pod("victim", nodeName=high.new_node, requests=WHOLE_NODE))
    spare = cluster.create(build.pod("spare", nodeName=plain.new_node, requests=WHOLE_NODE, priorityClassName="spare"))
    cluster.wait_running(victim), cluster.wait_running(spare)

    for app in (high, plain):
        cluster.cordon(app.old_node)
    assert "/victim" in held(cluster, operator, high.old[0], "HarmsOthers")
    plain.await_moved()
    cluster.wait_gone(spare)
    cluster.add_node("grown", high.pool)
    high.await_rest(["grown"])
    stay(cluster, [victim], 0.1)


def test_a_surge_waits_for_no_broken_sibling_and_avoids_a_node_that_is_being_emptied(cluster, operator):
    cordon = {"rules": ["Cordon"]}
    pair = App(cluster, "pair", enforce=cordon, annotations={TERMINATE_AFTER: "never"}).start()
    tolerant = App(cluster, "tolerant", enforce=cordon, tolerations=[{"operator": "Exists"}]).start()
    cluster.create(build.pod("ballast", nodeName=tolerant.new_node, requests={"cpu": "15", "memory": "50Gi"}))
    cluster.add_node("marked", tolerant.pool, taints=["ToBeDeletedByClusterAutoscaler=1:NoSchedule"])
    cluster.scale(pair.workload, 2)
    [broken] = eventually(lambda: [pod for pod in pair.pods() if node_of(pod) == pair.new_node])
    history = History(cluster)

    for app in (pair, tolerant):
        cluster.cordon(app.old_node)
    [new] = eventually(lambda: [p for p in pair.pods() if name_of(p) not in (name_of(broken), name_of(pair.old[0]))])
    cluster.set_pod_ready(cluster.wait_running(new), True)
    pair.await_phase("Succeeded")
    tolerant.await_moved()
    assert moves(cluster, "pair", "tolerant") == [("Surge", "Succeeded")] * 2
    assert [history.extremes()[name] for name in ("pair", "tolerant")] == [(1, 3), (1, 2)]


def test_a_member_that_tolerates_every_taint_stays_while_it_might_land_on_a_dead_or_cordoned_node(cluster, operator):
    members = App(cluster, "members", 2, kind=build.stateful_set, tolerations=[{"operator": "Exists"}]).start()
    cluster.create(build.pod("ballast", nodeName=members.new_node, requests={"cpu": "15", "memory": "50Gi"}))
    cluster.add_node("dead", members.pool, ready=False)
    cluster.cordon(cluster.add_node("cordoned", members.pool))

    members.displace()
    assert "not ready or being emptied" in held(cluster, operator, members.old[0], "NowhereToGo")
    stay(cluster, members.old)
    for node in ("dead", "cordoned"):
        cluster.delete("Node", node)
    members.await_moved()
    assert cluster.placement("members") == [members.new_node] * 2


def test_two_policies_combine_and_a_cordon_keeps_soft_spread(cluster, operator):
    for zone in "abc":
        cluster.add_node(zone, {ZONE: zone})
    cluster.apply_policy(build.policy("first", enforce={"rules": ["Preferences", "Taints"]}))
    second = cluster.apply_policy(build.policy("second", enforce={"rules": ["Cordon", "Taints"]}))
    constraints = [spread(hard=False)]
    cluster.create(build.deployment("web", 3, topologySpreadConstraints=constraints, requests={"cpu": "1"}))
    eventually(lambda: cluster.placement("web"), equals=list("abc"))
    cluster.wait_pods("web", 3)
    cluster.add_node("a2", {ZONE: "a"})
    cluster.create(build.pod("ballast", nodeName="a2", requests={"cpu": "14", "memory": "50Gi"}))

    cluster.cordon("a")
    eventually(lambda: moves(cluster, "web"), equals=[("Surge", "Succeeded")])
    assert cluster.placement("web") == ["a2", "b", "c"]
    supplied = f"PlacementPolicy {cluster.namespace}/first supplies Taints"
    eventually(lambda: supplied in condition(cluster.get(second), "RulesOverridden")["message"])
    for subject in ("deploy/web", "placementpolicy/second"):
        assert supplied in " ".join(cluster.podberth("explain", subject, check=False).stdout.split())


def test_optional_moves_spare_followers_and_end_at_the_first_replacement_that_fails(cluster, operator):
    cluster.add_node("a", {ZONE: "a"})
    cluster.apply_policy(
        build.policy("spread", {"team": "x"}, enforce={"rules": ["TopologySpread", "PodAffinity"], "after": "0s"})
    )
    cluster.apply_policy(build.policy("spot", {"app": "worker"}, enforce={"rules": ["Preferences"], "after": "4s"}))
    team = {"labels": {"team": "x"}}
    cluster.create(build.deployment("web", topologySpreadConstraints=[spread(labels={"team": "x"})], **team))
    cluster.create(build.deployment("cache", affinity=build.pod_affinity({"app": "web"}), **team))
    cluster.create(build.deployment("worker", 3, affinity=prefers((100, {"spot": "yes"}))))
    [web], [cache], _ = (cluster.wait_pods(app, count) for app, count in (("web", 1), ("cache", 1), ("worker", 3)))

    cluster.add_node("b", {ZONE: "b", "spot": "yes"})
    assert f"{name_of(cache)} must run beside it" in held(cluster, operator, web, "HarmsOthers")
    eventually(lambda: moves(cluster, "worker"), equals=[("Surge", "Succeeded")])
    [moved] = [pod for pod in cluster.pods("worker") if node_of(pod) == "b"]
    cluster.set_pod_ready(moved, False)
    eventually(lambda: any("an earlier move put on b" in e["message"] for e in cluster.list("Event")))
    consistently(lambda: moves(cluster, "worker", "web", "cache"), equals=[("Surge", "Succeeded")], seconds=2)


def test_no_optional_move_starts_that_an_autoscaler_on_memory_would_keep(cluster, operator):
    app = App(cluster, "web", enforce={"rules": ["Preferences"]}, affinity=prefers((100, {"spot": "yes"}))).start()
    target = {"type": "Utilization", "averageUtilization": 80}
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 5,
        "metrics": [{"type": "Resource", "resource": {"name": "memory", "target": target}}],
    }
    kind = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler"}
    autoscaler = cluster.create(kind | {"metadata": {"name": "web"}, "spec": spec})
    cluster.label(app.new_node, {"spot": "yes"})
    assert "HorizontalPodAutoscaler web scales on memory" in held(cluster, operator, app.old[0], "HarmsOthers")
    assert app.moves() == []
    cluster.delete(autoscaler)
    app.await_moved()


def test_workloads_that_share_a_spread_take_the_fewest_moves_and_members_are_evicted_first(cluster, start_operator):
    cluster.add_node("a", {ZONE: "a"})
    apps, team = [f"app{number}" for number in range(6)], {"team": "x"}
    for app in apps:
        cluster.create(build.deployment(app, labels=team, topologySpreadConstraints=[spread(hard=False, labels=team)]))
    cluster.create(build.stateful_set("db", 3, topologySpreadConstraints=[spread(hard=False, labels={"app": "db"})]))
    cluster.wait_pods(team, 6), cluster.wait_pods("db", 3)
    start_operator(NO_LIMIT)
    enforce = {"rules": ["TopologySpread"], "after": "0s"}
    cluster.apply_policy(build.cluster_policy("evict", {"app": "db"}, enforce=enforce | {"method": "Evict"}))
    history = History(cluster)

    for zone in "bc":
        cluster.add_node(zone, {ZONE: zone})
    cluster.apply_policy(build.policy("surge", team, enforce=enforce))
    eventually(lambda: moves(cluster, *apps), equals=[("Surge", "Succeeded")] * 4)
    eventually(lambda: moves(cluster, "db"), equals=[("Evict", "Succeeded")] * 2)
    stay(cluster, [*cluster.pods(team), *cluster.pods("db")])
    assert (cluster.placement(team), cluster.placement("db")) == (list("aabbcc"), list("abc"))
    assert history.fewest_available("db") == 2


def test_a_pod_is_given_back_whatever_became_of_its_annotation_and_record(cluster, operator):
    seen, unseen = apps = [App(cluster, name).start() for name in ("seen", "unseen")]
    for app in apps:
        app.displace()
        app.await_surge()
    cluster.annotate(seen.handed_over, {names.HANDED_OVER: None})
    assert "removed the annotation" in seen.await_phase("Undone")["message"]
    cluster.label(seen.old_node, seen.pool)  # Or it would surge again at once.
    seen.await_undone()

    operator.stop()
    cluster.annotate(unseen.handed_over, {names.HANDED_OVER: None})
    cluster.delete(unseen.moves()[0])
    assert "MoveOverdue" in cluster.podberth("audit", "-o", "json", check=False).stdout
    cluster.label(unseen.old_node, unseen.pool)
    operator.start()
    assert "record of its move was lost" in unseen.await_undone()
    told(cluster, unseen.workload, "MoveUndone")
