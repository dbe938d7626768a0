"""Spread and preferences on the real control plane. Tests that need the same nodes share them."""

import base64
import ssl
from collections import Counter
from contextlib import suppress

import urllib3

from podberth.model import names
from podberth.model.rules import PREFERRED
from tests.decisions.enforce.balance.workloads import ZONE, prefers, spread
from tests.harness import READY_AFTER, ApiError, build, consistently, eventually, is_ready, node_of
from tests.operator.enforce.scenes import History, stay, told, uids

SPOT = {"spot": "yes"}
BOTH = {"rules": ["TopologySpread", "Preferences"], "after": "0s"}


def spread_out(app, count, *, hard=True, **options):
    constraints = [spread(hard=hard, labels={"app": app})]
    return build.deployment(app, count, topologySpreadConstraints=constraints, **options)


def moves(cluster, app):
    records = [move for move in cluster.list("PodMove") if move["spec"]["workload"]["name"] == app]
    return sorted(records, key=lambda move: move["spec"]["startedAt"])


def phases(cluster, app):
    return [move["status"]["phase"] for move in moves(cluster, app)]


def placed(cluster, app):
    return "".join(cluster.placement(app))


def review(cluster, replica, pod):
    """The patch that this replica would give to a pod like this one."""
    bundle = cluster.get("MutatingWebhookConfiguration", "podberth")["webhooks"][0]["clientConfig"]["caBundle"]
    tls = ssl.create_default_context(cadata=base64.b64decode(bundle).decode())
    request = {"uid": "u", "kind": {"kind": "Pod"}, "operation": "CREATE", "object": pod}
    with urllib3.PoolManager(ssl_context=tls, retries=False, timeout=30) as http:
        answer = http.request("POST", replica.webhook_url + cluster.webhook_path(), json={"request": request})
    return base64.b64decode(answer.json()["response"].get("patch", ""))


def test_workloads_return_to_a_zone_in_the_fewest_moves_with_every_replica_ready(cluster, operator):
    for zone in "ac":
        cluster.add_node(zone, {ZONE: zone})
    cluster.apply_policy(build.policy("balance", enforce=BOTH))
    # The third prefers one zone, which pulls against its spread.
    options = {"hard": {}, "soft": {"hard": False}, "torn": {"affinity": prefers((100, {ZONE: "a"}))}}
    for app, given in options.items():
        cluster.create(spread_out(app, 6, **given))
    for app in options:
        eventually(lambda app=app: cluster.placement(app), equals=list("aaaccc"))
    before = {app: uids(cluster.wait_pods(app, 6)) for app in options}
    earlier = {app: len(moves(cluster, app)) for app in options}  # The scheduler may have missed a soft constraint.
    history = History(cluster)

    cluster.add_node("b", {ZONE: "b"})
    for app in options:
        eventually(lambda app=app: phases(cluster, app)[earlier[app] :], equals=["Succeeded"] * 2)
    stay(cluster, [pod for app in options for pod in cluster.pods(app)])
    for app in options:
        assert (placed(cluster, app), len(before[app] - uids(cluster.pods(app)))) == ("aabbcc", 2)
        assert len(moves(cluster, app)) == earlier[app] + 2
        assert history.fewest_available(app) == 6
    assert operator.metric("podberth_evictions_total", rule="TopologySpread") >= 6


def test_pods_go_to_the_nodes_that_they_prefer_unless_someone_wants_those_empty(cluster, operator):
    cluster.add_node("a")
    cluster.add_node("busy", allocatable={"cpu": "10", "memory": "10Gi"}, taints=["closed"])
    cluster.create(build.pod("hog", nodeName="busy", requests={"cpu": "9", "memory": "8Gi"}))
    small = {"requests": {"cpu": "100m", "memory": "100Mi"}}
    # A lead of a tenth is too little to outweigh the free room on the other node.
    slightly = prefers((90, {"kubernetes.io/os": "linux"}), (10, {build.HOSTNAME: "busy"}))
    cluster.create(build.deployment("web", 3))
    cluster.create(build.deployment("slight", 1, affinity=slightly, **small))
    cluster.create(build.deployment("shunning", 1, affinity=prefers((100, {"pool": "old"}))))
    first = {app: cluster.wait_pods(app, count) for app, count in (("web", 3), ("slight", 1), ("shunning", 1))}
    cluster.untaint("busy", "closed")
    undirected = cluster.create(build.pod("undirected", affinity=slightly, **small))
    assert node_of(cluster.wait_running(undirected)) == "a"
    history = History(cluster)

    cluster.add_node("old", {"pool": "old"}, taints=["leaving:PreferNoSchedule"])
    cluster.add_node("spot", SPOT)
    cluster.apply_policy(build.policy("spot", {"app": "web"}, place={"affinity": prefers((100, SPOT))}))
    cluster.apply_policy(build.policy("balance", enforce=BOTH))
    eventually(lambda: phases(cluster, "web") + phases(cluster, "slight"), equals=["Succeeded"] * 4)
    stay(cluster, [*cluster.pods("web"), *cluster.pods("slight"), *first["shunning"]])
    assert (cluster.placement("web"), cluster.placement("slight")) == (["spot"] * 3, ["busy"])
    assert (history.fewest_available("web"), len(cluster.list("PodMove"))) == (3, 4)
    affinity = cluster.pods("slight")[0]["spec"]["affinity"]["nodeAffinity"]
    assert list(affinity) == [PREFERRED]
    assert names.DIRECTION in str(affinity)
    assert all(names.DIRECTION in str(pod["spec"]) for pod in cluster.pods("web"))


def test_a_replica_that_does_not_lead_directs_too(cluster, start_operator):
    leader = start_operator()
    cluster.add_node("a")
    web = cluster.create(build.deployment("web", affinity=prefers((100, SPOT)), annotations={READY_AFTER: "never"}))
    (pod,) = eventually(lambda: cluster.placement(web) and cluster.pods(web))
    cluster.set_pod_ready(pod, True)
    cluster.add_node("spot", SPOT)
    cluster.apply_policy(build.policy("balance", enforce=BOTH))
    eventually(lambda: cluster.placement(web), equals=["a", "spot"])
    follower = start_operator()
    assert (leader.metric("podberth_leader"), follower.metric("podberth_leader")) == (1, 0)
    assert names.DIRECTION in str(review(cluster, follower, pod))

    # The reason for the move goes while its replacement is not Ready.
    cluster.label("spot", {"spot": None})
    eventually(lambda: phases(cluster, "web"), equals=["Undone"])
    eventually(lambda: uids(cluster.pods(web)), equals=uids([pod]))
    eventually(lambda: names.DIRECTION not in str(review(cluster, follower, pod)))
    # The node flaps, and the back-off keeps that from starting another move.
    cluster.label("spot", SPOT)
    assert "no better than a" in told(cluster, pod, "SurgeFailed")
    consistently(lambda: phases(cluster, "web"), equals=["Undone"], seconds=0.5)


def test_a_scale_up_and_a_rollout_during_a_move_are_not_blocked_and_keep_hard_spread(cluster, operator):
    for zone in "ac":
        cluster.add_node(zone, {ZONE: zone})
    constraint = spread(matchLabelKeys=["pod-template-hash"])
    options = {"topologySpreadConstraints": [constraint], "annotations": {READY_AFTER: "never"}}
    web = cluster.create(build.deployment("web", 4, **options))

    def settled():
        """The simulated kubelets leave these pods unready, which keeps a move open until this is called."""
        pods = cluster.pods(web)
        for pod in pods:
            if pod["status"]["phase"] == "Running" and not is_ready(pod):
                with suppress(ApiError):  # An undo may have removed it.
                    cluster.set_pod_ready(pod, True)
        assert all(map(is_ready, pods))
        return sorted(Counter(map(node_of, pods)).values())

    eventually(settled, equals=[2, 2])
    cluster.apply_policy(build.policy("balance", enforce=BOTH))
    # The zone has room for two pods only, so pods that had to follow the direction would stay Pending.
    cluster.add_node("b", {ZONE: "b"}, allocatable={"pods": "2"})
    eventually(lambda: placed(cluster, "web"), equals="aabcc")
    cluster.scale(web, 7)
    eventually(lambda: len(cluster.placement(web)) >= 7)
    eventually(settled, equals=[2, 2, 3])

    cluster.add_node("d", {ZONE: "d"})
    eventually(lambda: "d" in cluster.placement(web))
    cluster.add_node("b2", {ZONE: "b"})
    cluster.patch(web, {"spec": {"template": {"metadata": {"annotations": {READY_AFTER: None}}}}})
    cluster.kubectl("rollout", "status", "deployment/web", "--timeout=60s")
    eventually(lambda: sorted(Counter(node[0] for node in cluster.placement(web)).values()), equals=[1, 2, 2, 2])
    assert not any(READY_AFTER in pod["metadata"].get("annotations", {}) for pod in cluster.pods(web))


def test_a_replacement_that_lands_wrong_is_undone_and_backed_off(cluster, operator):
    cluster.add_node("a")
    # The scheduler's pull towards the cache outweighs the direction, together with the free room beside it.
    cache = {"topologyKey": build.HOSTNAME, "labelSelector": {"matchLabels": {"app": "cache"}}}
    affinity = prefers((100, SPOT)) | {"podAffinity": {PREFERRED: [{"weight": 100, "podAffinityTerm": cache}]}}
    cluster.create(build.pod("cache", nodeName="a"))
    web = cluster.create(build.deployment("web", affinity=affinity, requests={"cpu": "100m"}))
    (pod,) = cluster.wait_pods(web, 1)
    cluster.add_node("spot", SPOT, allocatable={"cpu": "200m", "memory": "1Gi"})
    cluster.create(build.pod("hog", nodeName="spot", requests={"cpu": "100m", "memory": "1Gi"}))
    history = History(cluster)
    cluster.apply_policy(build.policy("balance", enforce=BOTH))
    assert "landed on a, which is no better than a" in told(cluster, pod, "SurgeFailed")
    eventually(lambda: (uids(cluster.pods(web)), phases(cluster, "web")), equals=(uids([pod]), ["Undone"]))
    assert history.fewest_available("web") == 1
    assert phases(cluster, "web") == ["Undone"]


def test_a_pod_that_breaks_a_required_rule_surges_within_its_zone(cluster, operator):
    for zone in "abc":
        cluster.add_node(zone, {ZONE: zone, "disk": "ssd"})
    # This constraint still counts the old pod once its node has lost the label, so the scheduler allows every zone.
    options = {"topologySpreadConstraints": [spread(nodeAffinityPolicy="Ignore")], "nodeSelector": {"disk": "ssd"}}
    web = cluster.create(build.deployment("web", 3, requests={"cpu": "100m"}, **options))
    cluster.wait_pods(web, 3)
    cluster.add_node("a2", {ZONE: "a", "disk": "ssd"}, allocatable={"cpu": "200m"})
    cluster.apply_policy(build.policy("required", enforce={"after": "0s"}))
    history = History(cluster)
    cluster.label("a", {"disk": None})
    eventually(lambda: (cluster.placement(web), phases(cluster, "web")), equals=(["a2", "b", "c"], ["Succeeded"]))
    assert history.fewest_available("web") == 3
    assert names.DIRECTION in str(cluster.pods(web))
