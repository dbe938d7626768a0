"""Evictions that would do harm, on the real control plane. Most rest on a wrong guess at the replacement."""

from podberth.model import names
from tests.harness import READY_AFTER, build, consistently, eventually, node_of
from tests.operator.enforce.apps import App, deny
from tests.operator.enforce.scenes import HDD, SSD, History, evictions, held, stay

PARALLEL = {"kind": build.stateful_set, "spec": {"podManagementPolicy": "Parallel"}}


def foreign_owner(api_version, kind):
    owner = {"apiVersion": api_version, "kind": kind, "name": "x", "uid": kind, "controller": True}
    return {"metadata": {"ownerReferences": [owner]}}


def with_cpus(count):
    return {"containers": [{"name": "main", "resources": {"requests": {"cpu": count}}}]}


def quota(cluster, **hard):
    made = cluster.create(
        {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": hard}}
    )
    cluster.set_status(made, {"hard": hard, "used": dict.fromkeys(hard, "0")})


def test_pods_stay_whose_work_would_be_lost_or_whose_owners_say_so(cluster, start_operator):
    cluster.add_node("a", SSD)
    rules = {"nodeSelector": SSD}
    step = foreign_owner("argoproj.io/v1alpha1", "Workflow")
    broker = foreign_owner("core.strimzi.io/v1beta2", "StrimziPodSet")
    cluster.create(build.pod("step", restartPolicy="Never", annotations={names.ENFORCE: "true"}, **step, **rules))
    cluster.create(build.pod("broker", **broker, **rules))
    cluster.create(build.deployment("pinned", annotations={names.DO_NOT_DISRUPT: "true"}, **rules))
    cluster.create(build.deployment("never", metadata={"annotations": {names.ENFORCE: "Never"}}, **rules))
    cluster.create(build.stateful_set("promoted"))
    reasons = {
        "step": ("NotReplaceable", "it runs to completion"),
        "broker": ("OwnerUnreadable", "excludes the owner Kafka, which may be behind StrimziPodSet"),
        "pinned": ("Protected", names.DO_NOT_DISRUPT),
        "never": ("Protected", "Deployment never has podberth.dev/enforce: Never"),
        "promoted": ("NotReplaceable", "its replacement may lack the labels"),
    }
    pods = {app: cluster.wait_pods(app)[0] for app in reasons}
    cluster.label(pods["promoted"], {"role": "master"})
    cluster.add_node("b", SSD)
    kafka = {"owners": [{"apiGroup": "kafka.strimzi.io", "kind": "Kafka"}]}
    now = {"after": "0s"}
    cluster.apply(build.policy("step", {"app": "step"}, priority=1, enforce=now))
    cluster.apply(build.policy("master", {"role": "master"}, place={"nodeSelector": SSD}, enforce=now))
    everything = {"podSelector": {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["step"]}]}}
    cluster.apply(build.policy("all", match=everything, exclude=[kafka], enforce=now))
    cluster.label("a", HDD)

    operator = start_operator()
    for app, (reason, words) in reasons.items():
        assert words in held(cluster, operator, pods[app], reason)
    stay(cluster, pods.values())


def test_the_replacement_is_predicted_from_the_template_and_the_quota(cluster, operator):
    can_resize = int(cluster.request("GET", "/version")["minor"].rstrip("+")) >= 33
    on_delete = {"kind": build.stateful_set, "spec": {"updateStrategy": {"type": "OnDelete"}}}
    resized = App(cluster, "resized", requests={"cpu": "4" if can_resize else "1"}, **on_delete).start(new_node=False)
    cluster.add_node(resized.new_node, resized.pool, allocatable={"cpu": "2"})
    if can_resize:
        # The API server allows it only if the kubelet reports the container's resources.
        [container] = resized.old[0]["status"]["containerStatuses"]
        cluster.set_status(resized.old[0], {"containerStatuses": [container | with_cpus("1")["containers"][0]]})
        cluster.patch(resized.old[0], {"spec": with_cpus("1")}, subresource="resize", strategic=True)
    else:
        cluster.patch(resized.workload, {"spec": {"template": {"spec": with_cpus("4")}}}, strategic=True)
    members, lone = App(cluster, "members", 3, **PARALLEL).start(), App(cluster, "lone", requests={"cpu": "1"}).start()
    resized.displace()
    assert "has less than 4 cpu free" in held(cluster, operator, resized.old[0], "NowhereToGo")

    quota(cluster, cpu="100")
    members.displace()
    for pod in members.old:
        assert "could not be created" in held(cluster, operator, pod, "NowhereToGo")
    cluster.patch(cluster.get("ResourceQuota", "q"), {"spec": {"hard": {"pods": "0"}}})
    lone.displace()
    assert "quota" in held(cluster, operator, lone.old[0], "NowhereToGo").lower()
    stay(cluster, resized.old + members.old + lone.old)


def test_a_member_that_never_comes_back_is_the_only_one_to_go_across_restarts(cluster, identity, operator):
    members = App(cluster, "db", 3, **PARALLEL).start()
    probe = build.pod("db")
    trial = f"request.userInfo.username == '{identity.user}'"  # So only the real replacement is refused.
    closed = deny(cluster, "closed", "CREATE", "pods", trial, lambda: cluster.create(probe, dry_run=True))
    history = History(cluster)
    members.displace()
    members.await_phase("Replacing")
    for _ in range(2):
        operator.restart()
        eventually(lambda: operator.metric("podberth_eviction_holds_total", reason="Paced"), equals=2)
    consistently(lambda: len(members.pods()), equals=2, seconds=1)

    cluster.delete(closed)
    members.await_moved()
    assert history.fewest_available("db") == 2


def test_a_rollout_and_podberth_never_take_pods_down_together(cluster, operator):
    members = App(cluster, "db", 8, annotations={READY_AFTER: "200ms"}, **PARALLEL).start(new_node=False)
    history = History(cluster)
    cluster.patch(members.workload, {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}})
    eventually(lambda: len(cluster.pods({"version": "2"})) >= 2)
    cluster.add_node(members.new_node, members.pool)
    members.displace()
    members.await_rest([members.new_node] * 8, helping=False)
    assert history.fewest_available("db") == 7
    assert evictions(operator) >= 2


def test_repairing_a_label_outage_node_by_node_moves_nothing(cluster, operator):
    nodes = "abcd"
    for name in nodes:
        cluster.add_node(name, SSD)
    cluster.apply_policy(build.policy("all", enforce={"after": "3s"}))
    cluster.create(build.deployment("web", 4, nodeSelector=SSD))
    pods = cluster.wait_pods("web", 4)
    assert sorted(map(node_of, pods)) == list(nodes)
    for name in nodes:
        cluster.label(name, HDD)
    for pod in pods:
        held(cluster, operator, pod, "NowhereToGo")
    # The whole repair takes longer than the delay, but no step of it does.
    for name in nodes:
        cluster.label(name, SSD)
        stay(cluster, pods, 1.3)
    assert (operator.metric("podberth_violations"), cluster.list("PodMove")) == (0, [])
