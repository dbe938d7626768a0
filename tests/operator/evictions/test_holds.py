"""Someone else's eviction starts the replacement first."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from podberth.model import names
from tests.harness import READY_AFTER, TERMINATE_AFTER, ApiError, build, consistently, eventually, name_of, node_of
from tests.harness.throttle import throttled
from tests.operator.enforce.apps import App, controller_kind
from tests.operator.enforce.scenes import History, told
from tests.operator.evictions.drains import (
    DRAIN,
    add_budget,
    ask,
    await_policies,
    await_readiness_seen,
    drained_app,
    is_held,
    kubectl_drain,
)
from tests.operator.service import Service


def handed_over(app):
    return [pod for pod in app.pods() if controller_kind(pod) == "Deployment"]


def test_kubectl_drain_takes_no_ready_pod_and_a_cordon_alone_moves_nothing(cluster, start_operator):
    operator = start_operator("--max-evictions-per-minute=1")
    slowly = {READY_AFTER: "1s"}
    protected = slowly | {names.SAFE_TO_EVICT: "false"}
    apps = [
        drained_app(cluster, "single", annotations=slowly),
        drained_app(cluster, "three", 3, annotations=slowly),
        drained_app(cluster, "budgeted", annotations=slowly),
        drained_app(cluster, "protected", annotations=protected, enforce={"after": "1h"}),
    ]
    add_budget(cluster, "budgeted", minAvailable=1)
    await_policies(cluster)
    for app in apps:
        cluster.cordon(app.start().old_node)
    await_readiness_seen(cluster, *apps)
    consistently(lambda: cluster.list("PodMove"), equals=[], seconds=0.5)
    history = History(cluster)

    with kubectl_drain(cluster, *(app.old_node for app in apps)) as output:
        for app in apps:
            app.await_rest([app.new_node] * app.replicas, helping=False)

    assert history.extremes() == {app.name: (app.replicas, 2 * app.replicas) for app in apps}
    old = f"{cluster.namespace}/{name_of(apps[0].old[0])}"
    assert f"podberth: {old} leaves when its replacement is Ready" in output.read_text()
    moves = cluster.list("PodMove")
    user = cluster.kubectl("auth", "whoami", "-o=jsonpath={.status.userInfo.username}").stdout
    said = {(move["spec"]["rule"], move["spec"]["requestedBy"], move["status"]["phase"]) for move in moves}
    assert (len(moves), said) == (6, {("Drain", user, "Succeeded")})
    assert f"it is being evicted by {user}" in told(cluster, apps[0].workload, "Surging")
    assert operator.metric("podberth_evictions_total", rule="Drain") == 6
    assert operator.metric("podberth_drain_requests_total", result="held") >= 6
    assert operator.metric("podberth_drain_held_pods") == operator.metric("podberth_drain_failures_total") == 0


def test_a_held_eviction_is_carried_out_with_its_options_although_nobody_asks_again(cluster, operator):
    app = drained_app(cluster, "web", annotations={TERMINATE_AFTER: "never"}, terminationGracePeriodSeconds=30)
    await_policies(cluster)
    await_readiness_seen(cluster, app.start())
    [old] = app.old
    assert ask(cluster, old, dryRun=["All"]) is ask(cluster, old, query="?dryRun=All") is None
    with pytest.raises(ApiError, match="UID in"):
        ask(cluster, old, preconditions={"uid": "another"})
    with pytest.raises(ApiError, match="propagationPolicy"):
        ask(cluster, old, propagationPolicy="Bogus")
    assert cluster.list("PodMove") == []

    cluster.cordon(app.old_node)
    assert is_held(cluster, old, gracePeriodSeconds=77, preconditions={"uid": old["metadata"]["uid"]})
    _, new = app.await_surge()
    eventually(lambda: ask(cluster, old).endswith(f"; {name_of(new)} is starting on {app.new_node}"))
    assert operator.metric("podberth_drain_held_pods") == 1
    cluster.uncordon(app.old_node)
    app.await_moved()
    assert cluster.get(old)["metadata"]["deletionGracePeriodSeconds"] == 77
    assert len(app.moves()) == 1


def test_kube_system_is_covered_only_by_a_policy_of_its_own(cluster, operator):
    cluster.add_node("a")
    cluster.add_service_account("default", "kube-system")
    cluster.apply_policy(build.cluster_policy("drains", enforce=DRAIN))
    cluster.create(build.deployment("dns", namespace="kube-system"))
    cluster.wait_pods("dns", namespace="kube-system")

    def would_be_held():
        return "would leave when" in cluster.kubectl("drain", "a", "--dry-run=server").stderr

    assert not would_be_held()
    cluster.apply_policy(build.policy("drains", namespace="kube-system", enforce=DRAIN))
    eventually(would_be_held)


def test_with_no_room_the_replacement_is_pending_for_an_autoscaler(cluster, operator):
    app = drained_app(cluster, "web")
    await_policies(cluster)
    cluster.cordon(app.start(new_node=False).old_node)
    await_readiness_seen(cluster, app)
    history = History(cluster)
    assert is_held(cluster, app.old[0])
    eventually(lambda: ask(cluster, app.old[0]).endswith("has no node"))
    cluster.add_node(app.new_node, app.pool)
    app.await_moved()
    assert history.fewest_available("web") == 1


def test_a_budget_and_max_surge_say_how_many_pods_of_a_workload_surge_at_once(cluster, operator):
    wide = {"strategy": {"rollingUpdate": {"maxSurge": 3}}}
    apps = {
        drained_app(cluster, "by-budget", 4): ({"maxUnavailable": 2}, 2),
        drained_app(cluster, "by-surge", 4, spec=wide): ({"maxUnavailable": 0}, 3),
    }
    await_policies(cluster)
    for app, (budget, _) in apps.items():
        cluster.cordon(app.start().old_node)
        budget = add_budget(cluster, app.name, **budget)
        eventually(lambda budget=budget: cluster.get(budget)["status"]["currentHealthy"], equals=4)
    await_readiness_seen(cluster, *apps)
    history = History(cluster)
    for app, (_, at_once) in apps.items():
        assert all(is_held(cluster, pod) for pod in app.old)
        eventually(lambda app=app: len(handed_over(app)), equals=at_once)
        waiting = next(pod for pod in app.pods() if node_of(pod) == app.old_node and pod not in handed_over(app))
        eventually(lambda waiting=waiting, n=at_once: f"moves {n} pods at a time" in ask(cluster, waiting))
        assert len(handed_over(app)) == at_once

        # One replacement that is slow holds up no other move.
        cluster.set_pod_ready(app.await_surge()[1], True)
        eventually(lambda app=app: cluster.placement(app.name).count(app.old_node), equals=3)
    for app in apps:
        app.await_moved()
        assert [move["status"]["phase"] for move in app.moves()] == ["Succeeded"] * 4
    assert [history.fewest_available(app.name) for app in apps] == [4, 4]


def test_a_hard_zone_spread_ends_as_it_would_have_without_podberth(cluster, operator):
    for zone in "ab":
        cluster.add_node(zone, {build.ZONE: zone})
    cluster.apply_policy(build.policy("drains", enforce=DRAIN))
    for name in ("free", "budgeted"):
        spread = {"topologyKey": build.ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        spread["labelSelector"] = {"matchLabels": {"app": name}}
        cluster.create(build.deployment(name, 6, annotations={READY_AFTER: "1s"}, topologySpreadConstraints=[spread]))
    cluster.wait_pods(None, 12)
    budget = add_budget(cluster, "budgeted", maxUnavailable=1)
    eventually(lambda: cluster.get(budget)["status"]["currentHealthy"], equals=6)
    for zone in "ab":
        cluster.add_node(f"{zone}2", {build.ZONE: zone}, allocatable={"cpu": "1" if zone == "a" else "64"})
    history = History(cluster)
    with kubectl_drain(cluster, "a"):
        pass
    for name in ("free", "budgeted"):
        assert Counter(map(node_of, cluster.wait_pods(name, 6))) == {"a2": 3, "b": 3}
    assert history.fewest_available("budgeted") == 6


def test_a_drain_of_every_zone_at_once_keeps_a_soft_spread(cluster, operator):
    spread = {"topologyKey": build.ZONE, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    spread["labelSelector"] = {"matchLabels": {"app": "web"}}
    for zone in "abc":
        cluster.add_node(zone, {build.ZONE: zone}, allocatable={"pods": "4"})
    cluster.create(build.deployment("web", 12, topologySpreadConstraints=[spread]))
    pods = cluster.wait_pods("web", 12)
    for zone in "abc":
        cluster.add_node(f"{zone}2", {build.ZONE: zone})
        cluster.cordon(zone)
    cluster.apply_policy(build.policy("drains", enforce=DRAIN))
    trial = ("drain", *"abc", "--dry-run=server")
    eventually(lambda: cluster.kubectl(*trial, check=False).stderr.count("would leave when"), equals=len(pods))

    with ThreadPoolExecutor(len(pods)) as pool:
        assert all(pool.map(lambda pod: is_held(cluster, pod), pods))

    eventually(lambda: Counter(map(node_of, cluster.list("Pod"))), equals={"a2": 4, "b2": 4, "c2": 4})


def test_a_pod_in_a_surge_is_shielded_and_then_goes_even_if_its_rule_is_mended(cluster, operator):
    app, undone = App(cluster, "web"), App(cluster, "undone")
    for each in (app, undone):
        cluster.label(each.start().old_node, {names.KARPENTER_NODE_POOL: "default"})
    await_policies(cluster)
    history = History(cluster)
    for each in (app, undone):
        each.displace()
        assert each.await_surge()[0]["metadata"]["annotations"][names.DO_NOT_DISRUPT].endswith("s")

    assert is_held(cluster, app.handed_over)
    eventually(
        lambda: [(m["spec"]["rule"], "requestedBy" in m["spec"]) for m in app.moves()] == [("NodeSelector", True)]
    )
    for each in (app, undone):
        cluster.label(each.old_node, each.pool)
    assert undone.await_undone() == "nothing calls for the move any more"
    assert names.DO_NOT_DISRUPT not in undone.pods()[0]["metadata"]["annotations"]
    assert is_held(cluster, app.handed_over)
    app.await_moved()
    assert [name_of(pod) for pod in app.pods()] == [name_of(app.replacement)]
    assert history.fewest_available("web") == 1


def test_an_asker_in_a_tight_loop_on_two_replicas_costs_one_pod_move(cluster, start_operator):
    with Service(start_operator) as service:
        replicas = service.add_replica(), service.add_replica()
        app = drained_app(cluster, "web")
        await_policies(cluster)
        cluster.cordon(app.start().old_node)
        for replica in replicas:
            service.only(replica)
            await_readiness_seen(cluster, app)
        for replica in reversed(replicas):
            service.only(replica)
            assert all(is_held(cluster, app.old[0]) for _ in range(100))
            assert replica.metric("podberth_drain_requests_total", result="held") >= 100
        app.await_moved()
        assert len(app.moves()) == 1


def test_a_hold_needs_no_seat_in_the_priority_level_that_its_asker_may_fill(cluster, identity, operator):
    app = drained_app(cluster, "web")
    await_policies(cluster)
    cluster.cordon(app.start().old_node)
    await_readiness_seen(cluster, app)
    # This is the precedence of the flow schema that Kubernetes has for the service accounts of kube-system.
    with throttled(cluster, identity.user, precedence=900):
        assert is_held(cluster, app.old[0])
        assert [move["spec"]["pod"] for move in app.moves()] == [name_of(app.old[0])]
