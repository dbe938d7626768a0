"""Steering while podberth is down, cut off, or not the only writer."""

from concurrent.futures import ThreadPoolExecutor

from podberth.model import names
from tests.harness import build, consistently, eventually, name_of
from tests.operator.steer.daemons import (
    RACK,
    History,
    add_nodes,
    apart_from,
    beside,
    is_keyed,
    key_of,
    labelled,
    pod_spec,
    run_app,
    settles_on,
    steered,
    told,
    uids,
)


def test_no_daemon_is_removed_while_stopped_or_unsynced(cluster, start_operator, proxy):
    add_nodes(cluster, *"abc")
    on_a, _ = run_app(cluster, "shop", "a", "b")
    operator = start_operator(server=proxy.url)
    agent, doomed = (cluster.create(steered(name, beside("shop"))) for name in ("agent", "doomed"))
    before = settles_on(cluster, agent, "ab")
    settles_on(cluster, doomed, "ab")

    operator.stop()
    cluster.delete(on_a, grace=0)
    cluster.delete(doomed)
    consistently(lambda: uids(cluster, agent), equals=before)

    proxy.stall()
    operator.start(wait=False)
    eventually(lambda: "not synced" in operator.http_get("/readyz")[1])
    consistently(lambda: uids(cluster, agent), equals=before)

    proxy.resume()
    assert settles_on(cluster, agent, "b") == {"b": before["b"]}
    eventually(lambda: labelled(cluster, doomed), equals=[])


def test_a_cache_without_pods_or_policies_removes_no_daemon_key_or_toleration(cluster, operator, identity):
    cluster.add_node("a", taints=["db:NoExecute"])
    cluster.add_node("b")
    tolerations = [{"key": "db", "operator": "Exists"}]
    run_app(cluster, "shop", "a", tolerations=tolerations)
    match = {"owners": [{"apiGroup": "apps", "kind": "DaemonSet", "name": "agent"}]}
    cluster.apply_policy(build.policy("p", match=match, place={"affinity": beside("shop"), "tolerations": tolerations}))
    manifest = build.daemon_set("agent", metadata={"annotations": {names.REMOVE_AFTER: "0s"}})
    agent = cluster.create(manifest)
    before, spec = settles_on(cluster, agent, "a"), pod_spec(cluster, agent)

    operator.stop()
    role = cluster.get("ClusterRole", "podberth")
    withheld = {"pods", "placementpolicies"}
    rules = [rule | {"resources": sorted(set(rule["resources"]) - withheld) or ["none"]} for rule in role["rules"]]
    cluster.patch(role, {"rules": rules})
    try:
        operator.start(wait=False)
        eventually(lambda: operator.metric("podberth_watch_live", resource="nodes") if operator.http_get("/")[0] else 0)
        eventually(
            lambda: cluster.annotate(agent, {"probe": "1"}) and operator.metric("podberth_admission_requests_total")
        )
        assert not operator.ready()
        assert cluster.replace(manifest)["spec"]["template"]["spec"] == spec
        consistently(lambda: uids(cluster, agent), equals=before, seconds=2.5)
    finally:
        cluster.patch(role, {"rules": role["rules"]})


def test_a_stalled_watch_removes_no_daemon(cluster, start_operator, proxy):
    add_nodes(cluster, *"ab")
    on_a, _ = run_app(cluster, "shop", "a", "b")
    operator = start_operator(server=proxy.url)
    agent = cluster.create(steered("agent", beside("shop"), remove_after="3s"))
    before = settles_on(cluster, agent, "ab")

    cluster.delete(on_a, grace=0)
    cluster.add_node("c")
    run_app(cluster, "shop", "c")
    # Once it has labelled c, it has seen the earlier deletion too, and has no write under way.
    eventually(lambda: operator.metric("podberth_node_label_writes_total", action="add"), equals=3)
    proxy.stall(new=False)
    run_app(cluster, "shop", "a")
    consistently(lambda: uids(cluster, agent)["a"], equals=before["a"], seconds=4.5)
    proxy.resume()  # Delivers a removal that was sent on a stalled connection.
    consistently(lambda: uids(cluster, agent)["a"], equals=before["a"])
    assert operator.metric("podberth_node_label_writes_total", action="remove") == 0


def test_what_missed_the_webhook_is_repaired_or_reported(cluster, operator):
    add_nodes(cluster, "a1", "a2", "b1")
    run_app(cluster, "shop", "a1", "b1")
    manifest = steered("replaced", beside("shop"))
    replaced, leaving = cluster.create(manifest), cluster.create(steered("leaving"))
    cache = cluster.create(steered("cache", apart_from("cache", RACK)))
    for daemon_set, nodes in ((replaced, ["a1", "b1"]), (leaving, ["a1", "a2", "b1"]), (cache, ["a1", "b1"])):
        settles_on(cluster, daemon_set, nodes)

    operator.stop()
    history = History(cluster, leaving)
    cluster.replace(manifest)
    created = cluster.create(steered("created", beside("shop")))
    cluster.annotate(leaving, {names.STEER: "false"})
    assert [is_keyed(cluster, each) for each in (replaced, created, leaving)] == [False, False, True]
    cluster.delete(gone := cluster.pods(cache)[0], grace=0)
    cluster.wait_gone(gone)
    (missed,) = (pod for pod in cluster.wait_pods(cache, 2) if "podAntiAffinity" in pod["spec"]["affinity"])

    operator.start()
    settles_on(cluster, replaced, ["a1", "b1"])
    settles_on(cluster, created, ["a1", "b1"])
    settles_on(cluster, leaving, ["a1", "a2", "b1"], keyed=False)
    assert history.most_down(["a1", "a2", "b1"]) == 1
    told(cluster, cache, "DaemonKeptAffinity", f"delete {name_of(missed)}.")


def test_node_writes_survive_other_writers_and_stop_when_nothing_changes(cluster, operator):
    nodes = [f"a{number}" for number in range(8)]
    add_nodes(cluster, *nodes)

    def count_on(node):
        for count in range(1, 16):
            cluster.update(
                {"kind": "Node", "metadata": {"name": node}},
                lambda body, count=count: body["metadata"]["labels"].update({f"example.com/{count}": "kept"}),
            )

    with ThreadPoolExecutor(4) as pool:
        writers = pool.map(count_on, nodes)
        daemon_sets = [cluster.create(steered(name)) for name in ("one", "two")]
        list(writers)
    pods = [settles_on(cluster, daemon_set, nodes) for daemon_set in daemon_sets]
    for node in nodes:
        expected = build.node(node, {RACK: "a"})["metadata"]["labels"]
        expected |= {f"example.com/{count}": "kept" for count in range(1, 16)}
        labels = cluster.get("Node", node)["metadata"]["labels"]
        # Older versions of Kubernetes add beta labels by themselves.
        labels = {key: value for key, value in labels.items() if not key.startswith("beta.kubernetes.io/")}
        assert labels == expected | {key_of(d): "true" for d in daemon_sets}

    def versions():
        return [each["metadata"]["resourceVersion"] for each in map(cluster.get, daemon_sets)]

    before = versions()
    cluster.add_namespace()
    cluster.taint("a1", "soft:PreferNoSchedule")
    run_app(cluster, "other", "a2")
    consistently(versions, equals=before)
    assert operator.metric("podberth_node_label_writes_total") == 16
    assert [uids(cluster, daemon_set) for daemon_set in daemon_sets] == pods

    one, two = daemon_sets
    cluster.label("a3", {key_of(one): None, key_of(two): "false", "steer.podberth.dev/no.such": "true"})
    eventually(lambda: cluster.list("Node", "steer.podberth.dev/no.such"), equals=[])
    for daemon_set in daemon_sets:
        settles_on(cluster, daemon_set, nodes)


def test_a_node_that_refuses_its_label_is_reported_and_stops_no_other(cluster, operator):
    add_nodes(cluster, "a", "b", "locked")
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes"]}
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "lock"}}
    validation = {"expression": "object.metadata.name != 'locked'", "message": "this node is locked"}
    spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}
    cluster.create(head | {"kind": "ValidatingAdmissionPolicy", "spec": spec})
    spec = {"policyName": "lock", "validationActions": ["Deny"]}
    binding = cluster.create(head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": spec})
    eventually(lambda: cluster.kubectl("label", "node/locked", "a=b", "--dry-run=server", check=False).returncode)

    on_a, *_ = run_app(cluster, "shop", "a", "b", "locked")
    agent = cluster.create(steered("agent", beside("shop")))
    eventually(lambda: cluster.placement(agent), equals=["a", "b"])
    cluster.delete(on_a, grace=0)
    eventually(lambda: labelled(cluster, agent), equals=["b"])
    told(cluster, agent, "SteeringFailed", "this node is locked")

    cluster.delete(binding)
    settles_on(cluster, agent, ["b", "locked"])
