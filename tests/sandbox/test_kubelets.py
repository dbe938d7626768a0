"""The simulated kubelets, together with the real controllers that depend on them."""

from tests.harness import (
    READY_AFTER,
    RUN_FOR,
    START_AFTER,
    TERMINATE_AFTER,
    build,
    condition,
    consistently,
    eventually,
    is_ready,
    is_terminating,
)


def test_a_deployment_rolls_out_on_the_nodes_that_fit(cluster):
    cluster.add_node("tainted", taints=["gpu=yes:NoSchedule"])
    cluster.add_node("small", allocatable={"cpu": "1"})
    cluster.add_node("down", ready=False)
    cluster.add_node("cordoned")
    cluster.cordon("cordoned")
    cluster.add_node("good")
    web = cluster.create(build.deployment("web", 2, requests={"cpu": "2"}))
    old = cluster.wait_pods(web, 2)

    cluster.patch(web, {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}})

    for pod in old:
        cluster.wait_gone(pod)
    eventually(lambda: cluster.placement({"version": "2"}), equals=["good", "good"])


def test_jobs_finish_by_annotation_by_hand_or_by_eviction(cluster):
    cluster.add_node("a")
    timed = cluster.create(build.job("timed", annotations={RUN_FOR: "200ms"}))
    failing = cluster.create(build.job("failing", spec={"backoffLimit": 0}))
    evicted = cluster.create(build.job("evicted", spec={"backoffLimit": 0, "podReplacementPolicy": "Failed"}))

    cluster.finish_pod(cluster.wait_pods(failing)[0], succeeded=False)
    cluster.evict(cluster.wait_pods(evicted)[0])

    eventually(lambda: condition(cluster.get(timed), "Complete"))
    eventually(lambda: condition(cluster.get(failing), "Failed"))
    eventually(lambda: condition(cluster.get(evicted), "Failed"))
    eventually(lambda: cluster.pods(evicted, terminating=True), equals=[])


def test_annotations_hold_each_step_until_they_are_removed(cluster):
    cluster.add_node("a")
    holds = dict.fromkeys([START_AFTER, READY_AFTER, TERMINATE_AFTER], "never")
    pod = cluster.create(build.pod("slow", nodeName="a", annotations=holds))
    consistently(lambda: cluster.get(pod)["status"]["phase"], equals="Pending", seconds=0.3)

    cluster.annotate(pod, {START_AFTER: None})
    cluster.wait_running(pod)
    consistently(lambda: not is_ready(cluster.get(pod)), seconds=0.3)

    cluster.annotate(pod, {READY_AFTER: None})
    cluster.wait_pods("slow")

    cluster.delete(pod)
    consistently(lambda: is_terminating(cluster.get(pod)), seconds=0.3)
    cluster.annotate(pod, {TERMINATE_AFTER: "100ms"})
    cluster.wait_gone(pod)


def test_a_status_set_by_hand_stays(cluster):
    cluster.add_node("a")
    pods = [cluster.create(build.pod(name, nodeName="a")) for name in ("done", "pending", "unready")]
    done, pending, unready = map(cluster.wait_running, pods)

    cluster.finish_pod(done)
    cluster.set_status(pending, {"phase": "Pending"})
    cluster.set_pod_ready(unready, False)

    def states():
        return [pod["status"]["phase"] for pod in cluster.pods()], is_ready(cluster.get(unready))

    consistently(states, equals=(["Succeeded", "Pending", "Running"], False), seconds=0.5)


def test_a_pod_starts_once_its_node_exists(cluster):
    pod = cluster.create(build.pod("early", nodeName="late"))
    consistently(lambda: cluster.get(pod)["status"]["phase"], equals="Pending", seconds=0.3)
    cluster.add_node("late")
    assert is_ready(cluster.wait_running(pod))


def test_a_no_execute_taint_evicts_the_pods_that_do_not_tolerate_it(cluster):
    cluster.add_node("a")
    plain = cluster.create(build.pod("plain"))
    cluster.create(build.pod("tolerant", tolerations=[{"key": "drain", "operator": "Exists"}]))
    cluster.wait_pods(None, 2)

    cluster.taint("a", "drain=now:NoExecute")

    cluster.wait_gone(plain)
    assert cluster.placement("tolerant") == ["a"]
    eventually(lambda: cluster.events(plain, "TaintManagerEviction"))
