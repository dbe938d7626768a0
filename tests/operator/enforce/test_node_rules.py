"""Who is evicted for a node rule, and who never is, on the real control plane."""

import signal
from pathlib import Path

from tests.harness import build, eventually, node_of
from tests.operator.enforce.scenes import (
    AFTER,
    ALWAYS,
    CAREFUL,
    ENFORCE,
    ENSURER,
    HDD,
    SSD,
    evictions,
    held,
    stay,
    told,
    uids,
)

ROOT = Path(__file__).parents[3]


def test_the_ensurers_annotation_works_as_it_did(cluster, operator):
    cluster.add_node("a")
    web = cluster.create(build.deployment("web", nodeSelector={"foo": "bar"}, annotations=ENSURER))
    cluster.create(build.deployment("plain", nodeSelector={"foo": "bar"}))
    told(cluster, eventually(lambda: cluster.pods(web))[0], "FailedScheduling")
    cluster.label("a", {"foo": "bar"})
    [first], plain = cluster.wait_pods(web), cluster.wait_pods("plain")

    cluster.label("a", {"foo": "baz"})
    cluster.wait_gone(first)
    [second] = eventually(lambda: cluster.pods(web))
    assert (second["status"]["phase"], node_of(second)) == ("Pending", None)
    assert told(cluster, web, "Evicted").endswith("is evicted from a: it needs foo=bar.")
    assert told(cluster, first, "Evicted")
    assert evictions(operator) == evictions(operator, rule="NodeSelector", mode="Always") == 1
    stay(cluster, plain, 0.5)


def test_a_label_that_comes_back_in_time_evicts_nothing_and_preferences_never_do(cluster, operator):
    cluster.add_node("a", SSD)
    cluster.add_node("b", SSD)
    slow = {ENFORCE: "Always", AFTER: "4s"}
    preference = [{"weight": 100, "preference": build.node_term(SSD)}]
    company = [{"weight": 100, "podAffinityTerm": {"labelSelector": {}, "topologyKey": "kubernetes.io/os"}}]
    preferring = {
        "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preference},
        "podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": company},
    }
    spared = cluster.create(build.pod("spared", nodeName="a", nodeSelector=SSD, annotations=slow))
    doomed = cluster.create(build.pod("doomed", nodeName="b", affinity=build.node_affinity(SSD), annotations=slow))
    easy = cluster.create(build.pod("easy", nodeName="b", affinity=preferring, annotations=ALWAYS))

    cluster.label("a", HDD)
    cluster.label("b", HDD)
    eventually(lambda: operator.metric("podberth_violations"), equals=2)
    cluster.label("a", SSD)
    stay(cluster, [doomed], 0.5)
    cluster.wait_gone(doomed)
    stay(cluster, [spared, easy], 1)
    assert evictions(operator) == evictions(operator, rule="NodeAffinity") == 1


def test_a_stalled_watch_that_hides_the_labels_return_evicts_nothing(cluster, start_operator, proxy):
    operator = start_operator(server=proxy.url)
    cluster.add_node("a", HDD)
    slow = {ENFORCE: "Always", AFTER: "3s"}
    pod = cluster.create(build.pod("web", nodeName="a", nodeSelector=SSD, annotations=slow))
    eventually(lambda: operator.metric("podberth_violations"), equals=1)
    proxy.stall(new=False)
    cluster.label("a", SSD)
    stay(cluster, [pod], 4)
    proxy.resume()
    eventually(lambda: operator.metric("podberth_violations"), equals=0)
    stay(cluster, [pod], 0)


def test_at_start_it_evicts_whom_annotations_and_policies_name_and_nobody_else(cluster, start_operator):
    cluster.add_node("a", SSD)
    cluster.apply(build.policy("all", {"policy": "on"}, enforce={"after": "0s", "evict": "Always"}))
    cluster.apply(build.policy("later", {"policy": "on"}, priority=-1, enforce={"after": "1h"}))

    def pod(name, annotations=None, policy="off"):
        body = build.pod(name, nodeName="a", nodeSelector=SSD, annotations=annotations, labels={"policy": policy})
        return cluster.create(body)

    going = [pod("by-policy", policy="on"), pod("upper", {ENFORCE: "ALWAYS", AFTER: "0S"}), pod("ensured", ENSURER)]
    staying = [
        careful := pod("careful", {ENFORCE: "True"}, "on"),
        typo := pod("typo", {ENFORCE: "Allways"}, "on"),
        soon := pod("soon", {ENFORCE: "Always", AFTER: "soon"}, "on"),
        pod("never", {ENFORCE: "never"} | ENSURER, "on"),
        pod("false", {ENFORCE: "false"}, "on"),
        pod("patient", {AFTER: "1h"}, "on"),
        pod("mirror", {"kubernetes.io/config.mirror": "x"} | ALWAYS, "on"),
        pod("unasked"),
    ]
    cluster.label("a", HDD)

    operator = start_operator()
    for gone in going:
        cluster.wait_gone(gone)
    assert "no controller would replace it" in held(cluster, operator, careful, "NotReplaceable")
    assert '"Allways", but must be IfReplaceable, Always or Never' in told(cluster, typo, "InvalidAnnotation")
    assert '"soon" is not a duration' in told(cluster, soon, "InvalidAnnotation")
    stay(cluster, staying)
    assert evictions(operator) == 3


def test_taints_evict_only_under_their_rule_and_never_a_daemon_or_for_a_cordon(cluster, operator):
    cluster.add_node("a")
    cluster.add_node("b")
    enforce = {"after": "0s", "evict": "Always", "rules": ["Taints"]}
    cluster.apply_policy(build.policy("taints", {"taints": "on"}, enforce=enforce))
    on = {"taints": "on"}
    cluster.create(build.daemon_set("agent", labels=on, annotations=ALWAYS))
    going = cluster.create(build.pod("going", nodeName="a", labels=on))
    staying = [
        cluster.create(build.pod("tolerant", nodeName="a", labels=on, tolerations=[{"operator": "Exists"}])),
        cluster.create(build.pod("default-rules", nodeName="a", annotations=ALWAYS)),
        cluster.create(build.pod("cordoned", nodeName="b", labels=on)),
        *cluster.wait_pods("agent", 2),
    ]
    cluster.cordon("b")
    cluster.taint("b", "busy:PreferNoSchedule")
    cluster.taint("a", "gpu=only:NoSchedule")
    assert "does not tolerate taint gpu=only:NoSchedule" in told(cluster, going, "Evicted")
    stay(cluster, staying)
    assert evictions(operator) == evictions(operator, rule="Taints") == 1


def test_a_pod_with_nowhere_to_go_says_why_and_moves_when_a_node_appears_or_room_is_freed(cluster, operator):
    cluster.add_node("a", SSD)
    cluster.add_node("spinning", HDD)
    web = cluster.create(build.deployment("web", nodeSelector=SSD, annotations=CAREFUL, requests={"cpu": "1"}))
    [first] = cluster.wait_pods(web)
    cluster.label("a", HDD)
    message = held(cluster, operator, first, "NowhereToGo")
    assert "stays on a although it needs disk=ssd: no other node fits (1 node: lacks label disk=ssd)" in message
    stay(cluster, [first], 0.5)

    cluster.add_node("b", SSD)
    eventually(lambda: cluster.placement(web), equals=["b"])

    [second] = cluster.wait_pods(web)
    cluster.add_node("c", SSD, allocatable={"cpu": "1"})
    hog = cluster.wait_running(cluster.create(build.pod("hog", nodeName="c", requests={"cpu": "500m"})))
    cluster.label("b", HDD)
    assert "has less than 1 cpu free" in held(cluster, operator, second, "NowhereToGo")
    rival = cluster.create(build.pod("rival", nodeSelector=SSD, requests={"cpu": "1"}))
    told(cluster, rival, "FailedScheduling")
    scheduler = cluster.plane.components["kube-scheduler"].popen
    scheduler.send_signal(signal.SIGSTOP)  # As when it has backed off from the rival.
    try:
        cluster.delete(hog, grace=0)
        stay(cluster, [second], 3)
    finally:
        scheduler.send_signal(signal.SIGCONT)
    cluster.finish_pod(cluster.wait_running(rival))
    eventually(lambda: cluster.placement(web), equals=["c"])
    assert evictions(operator, mode="IfReplaceable") == 2


def test_a_label_typo_across_a_pool_evicts_no_replaceable_pod(cluster, operator):
    for name in "abc":
        cluster.add_node(name, {"pool": "web"})
    cluster.add_node("other", {"pool": "batch"})
    cluster.apply_policy(build.policy("all", enforce={"after": "1s"}))
    cluster.create(build.deployment("web", 4, nodeSelector={"pool": "web"}))
    cluster.create(build.stateful_set("db", 2, nodeSelector={"pool": "web"}))
    pods = cluster.wait_pods("web", 4) + cluster.wait_pods("db", 2)
    for name in "abc":
        cluster.label(name, {"pool": "wbe"})
    for pod in pods:
        held(cluster, operator, pod, "NowhereToGo")
    stay(cluster, pods, 1)
    assert operator.metric("podberth_eviction_holds_total", reason="NowhereToGo") == 6
    eventually(lambda: cluster.get("PlacementPolicy", "all")["status"]["violations"], equals=6)


def test_bare_pods_job_pods_and_unmodelled_pods_stay_unless_always(cluster, operator):
    cluster.add_node("a", SSD)
    rules = {"nodeSelector": SSD, "annotations": CAREFUL}
    cluster.create(build.pod("bare", **rules))
    cluster.create(build.job("job", **rules))
    cluster.create(build.deployment("foreign", schedulerName="other", **rules))
    [foreign] = eventually(lambda: cluster.pods("foreign"))
    binding = {"apiVersion": "v1", "kind": "Binding", "metadata": foreign["metadata"], "target": {"name": "a"}}
    cluster.request(
        "POST",
        cluster.path(foreign, subresource="binding"),
        binding | {"metadata": {"name": foreign["metadata"]["name"]}},
    )
    reasons = {"bare": "no controller would replace it", "job": "its Job would lose", "foreign": "does not model"}
    pods = {app: cluster.wait_pods(app)[0] for app in reasons}
    cluster.add_node("b", SSD)
    cluster.label("a", HDD)
    for app, pod in pods.items():
        assert reasons[app] in held(cluster, operator, pod, "NotReplaceable")
    stay(cluster, pods.values(), 0.5)

    for pod in pods.values():
        cluster.annotate(pod, ALWAYS)
    eventually(lambda: uids(cluster.pods()) & uids(pods.values()), equals=set())
    eventually(lambda: evictions(operator, mode="Always"), equals=3)


def test_the_example_moves_its_pods_off_a_node_that_loses_its_label(cluster, operator):
    cluster.add_node("a", SSD)
    cluster.kubectl("apply", "-f", str(ROOT / "examples" / "enforce"))
    cluster.wait_pods("cache", 2)
    cluster.add_node("b", SSD)
    cluster.label("a", {"disk": None})
    eventually(lambda: cluster.placement("cache"), equals=["b", "b"], seconds=60)
    assert evictions(operator, rule="NodeSelector", mode="IfReplaceable") == 2
