"""Ask `plan`, then run the real `kubectl drain` or cut nodes off, and hold what happens against each verdict.

PLAN_ROUNDS=20 tries more random clusters.
"""

import os
import subprocess
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from tests.cli.random_sites import FATE_FLAGS, PRIORITY, Seen, is_wrongly_safe, random_site
from tests.harness import (
    READY_AFTER,
    TERMINATE_AFTER,
    build,
    condition,
    eventually,
    is_ready,
    is_terminating,
    name_of,
    node_of,
)
from tests.operator.journal import Journal

SITES_IN_A_CLUSTER = 10
SLOW_START = {READY_AFTER: "300ms"}
LEAVES_A_DEAD_NODE_AT_ONCE = [
    {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}
    for key in ("not-ready", "unreachable")
]


def app_of(pod):
    return pod["metadata"]["labels"]["app"]


def is_serving(pod):
    return is_ready(pod) and not is_terminating(pod)


def is_unschedulable(pod):
    return condition(pod, "PodScheduled").get("reason") == "Unschedulable" and "nominatedNodeName" not in pod["status"]


def create(cluster, kind, name, replicas, options, zones=()):
    options = {"annotations": SLOW_START, "tolerations": LEAVES_A_DEAD_NODE_AT_ONCE} | options
    if kind == "Pod":
        return cluster.create(build.pod(name, **options))
    if kind == "Deployment":
        return cluster.create(build.deployment(name, replicas, **options))
    for ordinal, zone in enumerate(zones):
        cluster.add_claim(f"data-{name}-{ordinal}", reachable_from={build.ZONE: zone})
    templates = [{"metadata": {"name": "data"}, "spec": build.claim("data")["spec"]}] if zones else []
    return cluster.create(build.stateful_set(name, replicas, spec={"volumeClaimTemplates": templates}, **options))


def restless(cluster):
    """Shrinks each workload to the pods that find a node. Empty once all are Ready."""
    pods = cluster.list("Pod")
    found = [name_of(pod) for pod in pods if not is_serving(pod)]
    ready, stuck = Counter(map(app_of, filter(is_serving, pods))), set(map(app_of, filter(is_unschedulable, pods)))
    for workload in (*cluster.list("Deployment"), *cluster.list("StatefulSet")):
        name = name_of(workload)
        found += [name] * (ready[name] != workload["spec"]["replicas"])
        if name in stuck:
            cluster.scale(workload, sum(app_of(pod) == name and bool(node_of(pod)) for pod in pods))
    for pod in filter(is_unschedulable, pods):
        if "ownerReferences" not in pod["metadata"]:
            cluster.delete(pod)
    return found


def add_budgets(cluster, budgets):
    for budget in [*map(cluster.create, budgets)]:
        eventually(lambda budget=budget: cluster.get(budget)["status"]["observedGeneration"])


@contextmanager
def draining(cluster, *nodes):
    command = [cluster.plane.binaries.path("kubectl"), "drain", "--force", "--ignore-daemonsets", *nodes]
    environment = cluster.plane.environment(cluster.kubeconfig)
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as kubectl:
        try:
            yield kubectl
        finally:
            kubectl.kill()


def follow(before, journal, failing):
    """For each workload, from every change to its pods."""
    serving = {pod["metadata"]["uid"]: pod for pod in before}
    first = Counter(map(app_of, before))
    now, least = first.copy(), first.copy()
    for kind, pod, _ in journal.entries:
        uid, app = pod["metadata"]["uid"], app_of(pod)
        now[app] -= bool(serving.pop(uid, None))
        if kind != "DELETED" and is_serving(pod):
            serving[uid] = pod
            now[app] += 1
        least[app] = min(least[app], now[app])
    after = Counter(app_of(pod) for pod in serving.values() if node_of(pod) not in failing)
    return {app: Seen(first[app], least[app], after[app]) for app in first}


def outcomes_of(answer):
    return {workload["name"]: workload["outcome"] for workload in answer["workloads"]}


@pytest.mark.parametrize("round_", range(int(os.environ.get("PLAN_ROUNDS", "1"))))
def test_no_verdict_on_a_random_cluster_is_wrongly_safe(cluster, start_operator, podberth, round_):
    sites = [random_site(round_ * SITES_IN_A_CLUSTER + n, priorities=True) for n in range(SITES_IN_A_CLUSTER)]
    for each in (PRIORITY, *(node for site in sites for node in site.nodes)):
        cluster.create(each)
    for app in (app for site in sites for app in site.apps):
        create(cluster, *app)
    eventually(lambda: restless(cluster), equals=[], seconds=60)
    add_budgets(cluster, [budget for site in sites for budget in site.budgets])
    start_operator("--max-evictions-per-minute=1000")
    for rule, covered in (("Cordon", sites[::4]), ("Drain", sites[1::2])):
        apps = {"key": "app", "operator": "In", "values": [app.name for site in covered for app in site.apps]}
        match = {"podSelector": {"matchExpressions": [apps]}}
        cluster.apply_policy(build.policy(rule.lower(), match=match, enforce={"rules": [rule]}))
    fates = {node: site.fate for site in sites for node in site.failing}
    flags = [flag for fate in set(fates.values()) for flag in FATE_FLAGS[fate]]
    outcomes = outcomes_of(podberth("plan", *flags, "--kubeconfig", cluster.kubeconfig, "-o", "json").json())

    before = cluster.list("Pod")
    for pod in before:
        if fates.get(node_of(pod)) == "lost":
            cluster.annotate(pod, {TERMINATE_AFTER: "never"})
    with Journal(cluster, "Pod") as journal, ExitStack() as stack:
        # All before the first drain, and with the taint that the sandbox has no node lifecycle controller to add.
        for node in (node for node, fate in fates.items() if fate == "drained"):
            cluster.cordon(node)
        must_finish = []
        for site in sites:
            if site.fate == "lost":
                # Both nodes must be closed before either loses its pods.
                for node in site.failing:
                    cluster.taint(node, "node.kubernetes.io/not-ready:NoSchedule")
                for node in site.failing:
                    cluster.set_node_ready(node, False)
            elif all(outcomes.get(app.name) in (None, "Moves", "Down", "Lost") for app in site.apps):
                must_finish.append(stack.enter_context(draining(cluster, *site.failing)))
            else:
                # One kubectl would never get past a node that is blocked.
                for node in site.failing:
                    stack.enter_context(draining(cluster, node))

        def wrongly_safe():
            seen = follow(before, journal, fates).items()
            return {app: (outcomes.get(app), each) for app, each in seen if is_wrongly_safe(outcomes.get(app), each)}

        eventually(lambda: [kubectl.poll() for kubectl in must_finish], equals=[0] * len(must_finish), seconds=90)
        eventually(wrongly_safe, equals={}, seconds=90)
        lost = [app for app, outcome in outcomes.items() if outcome == "Lost"]
        eventually(lambda: [app for app in lost if follow(before, journal, fates)[app].after], equals=[])
    assert {"Moves", "Stranded"} <= set(outcomes.values())


def test_each_outcome_comes_true(cluster, operator, podberth):
    for name in ("b1", "b2"):
        cluster.add_node(name, {build.ZONE: "b"})
    create(cluster, "StatefulSet", "db", 1, {}, zones="b")
    for name in ("guarded", "single", "surged", "held"):
        create(cluster, "Deployment", name, 1, {})
    create(cluster, "Pod", "bare", 1, {})
    cluster.wait_pods(None, 6)
    add_budgets(cluster, [build.disruption_budget(name, minAvailable=1) for name in ("guarded", "surged")])
    cluster.apply_policy(build.policy("cordon", {"app": "surged"}, enforce={"rules": ["Cordon"]}))
    cluster.apply_policy(build.policy("drain", {"app": "held"}, enforce={"rules": ["Drain"]}))
    cluster.add_node("a", {build.ZONE: "a"})
    cluster.add_node("c", {build.ZONE: "c"}, taints=["new:NoSchedule"])
    create(cluster, "Deployment", "pair", 2, {"affinity": build.pod_anti_affinity({"app": "pair"}, build.ZONE)})
    cluster.wait_pods("pair", 2)
    cluster.untaint("c", "new")

    answer = podberth("plan", "--drain", f"{build.ZONE}=b", "--kubeconfig", cluster.kubeconfig, "-o", "json").json()
    expected = {"db": "Stranded", "guarded": "Blocked", "single": "Down", "bare": "Lost", "pair": "Moves"}
    assert outcomes_of(answer) == expected | {"surged": "Moves", "held": "Moves"}
    methods = {action["workload"]: action["method"] for action in answer["actions"] if action["method"]}
    assert methods == {"Deployment/surged": "Surge", "Deployment/held": "Surge"}
    before = cluster.list("Pod")
    with Journal(cluster, "Pod") as journal, ExitStack() as stack:
        cluster.kubectl("cordon", "b1", "b2")
        first, second = (stack.enter_context(draining(cluster, node)) for node in ("b1", "b2"))
        seen = {"db": (1, 0, 0), "guarded": (1, 1, 0), "single": (1, 0, 1), "bare": (1, 0, 0), "pair": (2, 1, 2)}
        eventually(
            lambda: follow(before, journal, ("b1", "b2")), equals=seen | {"surged": (1, 1, 1), "held": (1, 1, 1)}
        )
        eventually(lambda: cluster.placement("surged") in (["a"], ["c"]))
        eventually(lambda: is_unschedulable(cluster.get("Pod", "db-0")))
        eventually(lambda: {first.poll(), second.poll()}, equals={0, None})
