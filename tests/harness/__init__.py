"""The end-to-end test harness. Everything is synchronous, and objects are plain dicts.

    from tests.harness import build, consistently, eventually

    def test_a_pod_leaves_a_node_that_stops_matching(cluster, operator):
        cluster.add_node("a", {"disk": "ssd"})
        cluster.apply_policy(build.policy("p", enforce={"after": "0s", "evict": "Always"}))
        web = cluster.create(build.deployment("web", nodeSelector={"disk": "ssd"}))
        eventually(lambda: cluster.placement(web), equals=["a"])
        cluster.label("a", {"disk": None})
        eventually(lambda: cluster.placement(web), equals=[])

Fixtures (tests/conftest.py)
    plane            The ControlPlane, one for each pytest process: kubeconfig, write_kubeconfig(service_account=,
                     server=), binaries, etcd, stop_/start_/restart_api_server(), compact_etcd(),
                     `with second_api_server() as (port, its proxy to etcd):` for a proxy.Balancer.
    cluster          No nodes, and a fresh default namespace, `cluster.namespace`. Whatever a test creates is removed
                     after it, CRDs excepted. Changes to objects that were there before are not undone.
    crds             podberth's CRDs are installed.
    identity         The chart's CRDs, RBAC and admission policy are installed: namespace, service_account, args, user.
    operator         A ready operator, with the chart's account and arguments.
    start_operator   start_operator(*args, server=proxy.url, wait=True, env=None, allow_tracebacks=False).
                     A failed test shows the logs; a logged traceback fails the test.
    proxy            A FaultProxy before the API server: url, cut(), refuse(), stall(), stall(new=False), resume().
    throttle         `with throttle(identity.user):` the API server answers this user with 429, or only `verbs=`.

`cluster` (tests.harness.cluster). A target is an object, or a kind and a name. Refusals raise ApiError.
    create(obj, dry_run=), apply(obj), replace(obj), update(obj, edit), get(target), find(target) -> obj or None,
    list(kind, labels, namespace="*", fields=), patch(target, change, subresource=), delete(target, grace=),
    request(method, path, body), add_namespace(name=, labels=) -> name, install_crds(definitions)
    add_node(name, labels, taints=["k=v:NoSchedule"], allocatable=, ready=), label(node or obj, {key: value or None}),
    annotate(obj, {...}), taint(node, "k=v:NoExecute"), untaint(node, key), cordon, uncordon, set_node_ready(node, bool)
    pods(workload or labels or app name, terminating=False), placement(same) -> sorted nodes of the Running pods,
    wait_running(pod) -> pod, wait_pods(selector, count) -> Ready pods, wait_gone(obj), events(obj, reason),
    finish_pod(pod, succeeded=), set_pod_ready(pod, bool), set_status(obj, status), evict(pod), scale(obj, n),
    trigger(cron_job) -> Job, add_claim(name, access=, reachable_from=) -> a bound claim, apply_policy(obj, ready=True)
    webhook_path(route=) -> the secret path of podberth's webhook
    kubectl(*args, stdin=, check=), helm(...), podberth(...) -> CompletedProcess, in the test's namespace

`build` (podberth.sandbox.objects)
    pod, deployment, stateful_set, daemon_set, job, cron_job: (name, [replicas], labels=, annotations=, claims=,
    requests=, namespace=, metadata=, spec=, and any pod spec field, such as nodeSelector= or nodeName=)
    node, claim, volume, disruption_budget, priority_class, policy, cluster_policy
    node_affinity, pod_affinity, pod_anti_affinity, owner_reference

`argo` (tests.harness.argo)
    rollout, by_reference, promoted, and a minimal CRD

Pod annotations for the simulated kubelets, each a duration or "never"
    START_AFTER, READY_AFTER, RUN_FOR, TERMINATE_AFTER. A pod starts only on a node that exists, whatever its labels.

An operator (tests.harness.launcher)
    stop() -> exit status, kill(), signal(n), start(), restart(), wait(), wait_ready(), ready(), running, log(),
    metric(name, **labels), metrics(), http_get(path), webhook_url, webhook_port, metrics_url

Waiting
    eventually(probe, equals=, seconds=30) -> the value     until it is true (or equal) and raises no AssertionError
    consistently(probe, equals=, seconds=1.5)               the same, all the time
"""

from podberth.kube.errors import ApiError
from podberth.sandbox import objects as build
from podberth.sandbox.cluster import condition, is_ready, is_terminating, name_of, node_of
from podberth.sandbox.pod_status import READY_AFTER, RUN_FOR, START_AFTER, TERMINATE_AFTER
from tests.harness.waiting import consistently, eventually

__all__ = [
    "READY_AFTER",
    "RUN_FOR",
    "START_AFTER",
    "TERMINATE_AFTER",
    "ApiError",
    "build",
    "condition",
    "consistently",
    "eventually",
    "is_ready",
    "is_terminating",
    "name_of",
    "node_of",
]
