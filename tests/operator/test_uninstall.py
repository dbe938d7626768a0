"""`podberth uninstall`, with the chart's account, and as the hook of Helm and of Argo CD."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.harness import READY_AFTER, build, consistently, eventually, node_of
from tests.harness.chart import CHART, NAMESPACE, render_chart
from tests.harness.cluster import HarnessCluster
from tests.harness.control_plane import ControlPlane
from tests.harness.launcher import Operator
from tests.operator.enforce.scenes import CAREFUL, RECREATE, SSD
from tests.operator.journal import Journal, leaving
from tests.operator.scene import CONFIGURATION, leads, names_in, ssd_daemons, steered_nodes
from tests.operator.service import is_placed, place_everything

OWN_RULES = {"nodeSelector": {"kubernetes.io/os": "linux"}, "tolerations": [{"key": "own", "operator": "Exists"}]}
SHORT_LEASE = "--lease-duration=3s"


@pytest.fixture
def uninstall(cluster, identity):
    kubeconfig = cluster.plane.write_kubeconfig(service_account=(identity.namespace, identity.service_account))
    return lambda *args, **options: cluster.podberth("uninstall", *args, kubeconfig=kubeconfig, **options)


@pytest.fixture
def argo_hook(cluster, identity):
    """Runs what the chart's PostDelete Job does, with that Job's account."""
    objects = render_chart(cluster.plane.binaries.path("helm"), "--show-only=templates/cleanup-job.yaml")
    (pod,) = (each["spec"]["template"]["spec"] for each in objects if each["kind"] == "Job")
    kubeconfig = cluster.plane.write_kubeconfig(service_account=(identity.namespace, pod["serviceAccountName"]))
    return lambda *args: cluster.podberth(*pod["containers"][0]["args"], *args, kubeconfig=kubeconfig)


def leave_traces(cluster, **daemon_options):
    for name, disk in (("a", "ssd"), ("b", "ssd"), ("c", "hdd")):
        cluster.add_node(name, {"disk": disk})
    daemons = ssd_daemons(cluster, ["a", "b"], **OWN_RULES, **daemon_options)
    follow = {"podSelector": {"matchLabels": {"app": "absent"}}}
    cluster.apply_policy(build.policy("wait", {"app": "held"}, place={"follow": follow, "wait": "1h"}))
    held = cluster.create(build.pod("held", schedulingGates=[{"name": "example.com/other"}]))
    assert len(held["spec"]["schedulingGates"]) == 2
    return daemons, held


def assert_no_trace(cluster, daemons, held):
    daemon_set = cluster.get(daemons)
    assert daemon_set["spec"]["template"]["spec"].items() >= OWN_RULES.items()
    assert "podberth" not in str(daemon_set["metadata"])
    assert cluster.get(held)["spec"]["schedulingGates"] == [{"name": "example.com/other"}]
    assert steered_nodes(cluster) == []
    assert cluster.find(CONFIGURATION) is None
    return True


def test_nothing_is_left_no_daemon_goes_and_only_a_new_process_starts_again(cluster, service, uninstall):
    leader, follower, paused = (service.add_replica(SHORT_LEASE) for _ in range(3))
    # With no rolling update, any daemon that goes is podberth's doing.
    strategy = {"spec": {"updateStrategy": {"type": "OnDelete"}}}
    daemons, held = leave_traces(cluster, **strategy)
    place_everything(cluster)
    webhooks = cluster.get(CONFIGURATION)["webhooks"]

    for answer in ("", "n\n"):
        refused = uninstall(stdin=answer)
        assert (refused.returncode, cluster.plane.server in refused.stderr) == (2, True)
    assert leader.ready()

    service.only(leader, follower)
    paused.signal(signal.SIGSTOP)
    with Journal(cluster, "Pod", leaving) as gone:
        done = uninstall(stdin="y\n")
        assert (done.returncode, done.stderr.partition("[y/N] ")[2]) == (0, "")
        assert f"released pod {cluster.namespace}/held" in done.stdout
        paused.signal(signal.SIGCONT)
        for replica in (leader, follower, paused):
            eventually(lambda each=replica: "stood down" in each.http_get("/readyz")[1])
            assert replica.http_get("/healthz")[0] == 200
        consistently(lambda: assert_no_trace(cluster, daemons, held))
        eventually(lambda: cluster.placement(daemons), equals=["a", "b", "c"])
        assert names_in(gone) == []

    changed = OWN_RULES | {"nodeSelector": {"kubernetes.io/arch": "amd64"}, "tolerations": []}
    cluster.apply(build.daemon_set("agent", **changed, **strategy), manager="owner", force=False)
    cluster.create(CONFIGURATION | {"apiVersion": "admissionregistration.k8s.io/v1", "webhooks": webhooks})
    answered = lambda: sum(r.metric("podberth_admission_requests_total", result="unchanged") for r in service.endpoints)  # noqa: E731
    before = answered()
    eventually(lambda: not is_placed(cluster) and answered() > before)
    cluster.delete(CONFIGURATION)

    again = uninstall("--yes")
    assert (again.returncode, len(again.stdout.splitlines())) == (0, 1)
    assert not cluster.get("Lease", "podberth", namespace=NAMESPACE)["spec"].get("holderIdentity")
    service.only()
    assert leads(service.add_replica())
    eventually(lambda: steered_nodes(cluster), equals=["a", "b"])


def test_labels_stay_until_the_daemon_set_controller_has_seen_the_template(cluster, start_operator, uninstall):
    operator = start_operator()
    daemons, held = leave_traces(cluster)
    operator.stop()
    controllers = cluster.plane.components["kube-controller-manager"].popen
    controllers.send_signal(signal.SIGSTOP)
    try:
        stuck = uninstall("--yes", "--timeout=1s")
    finally:
        controllers.send_signal(signal.SIGCONT)
    assert stuck.returncode == 2
    assert f"has not yet seen the template of DaemonSet {cluster.namespace}/agent" in stuck.stderr
    assert steered_nodes(cluster) == ["a", "b"]

    assert uninstall("--yes").returncode == 0
    assert_no_trace(cluster, daemons, held)


def test_argo_cds_hook_touches_nothing_until_the_deployment_is_gone(cluster, start_operator, argo_hook):
    deployment = cluster.create(build.deployment("podberth", 0, namespace=NAMESPACE))
    operator = start_operator("--own-deployment")
    daemons, held = leave_traces(cluster)
    webhooks = cluster.get(CONFIGURATION)["webhooks"]

    spared = argo_hook()
    assert (spared.returncode, spared.stdout.startswith("nothing was changed")) == (0, True)
    assert (cluster.get(daemons)["spec"], cluster.get(held)["spec"]) == (daemons["spec"], held["spec"])
    assert (cluster.get(CONFIGURATION)["webhooks"], steered_nodes(cluster)) == (webhooks, ["a", "b"])
    assert leads(operator)

    operator.stop()
    cluster.delete(deployment)
    assert argo_hook().returncode == 0
    assert_no_trace(cluster, daemons, held)
    eventually(lambda: cluster.list("Lease", namespace=NAMESPACE), equals=[])
    assert cluster.find("Secret", "podberth-webhook-tls", namespace=NAMESPACE) is None


@pytest.mark.parametrize("command", ["uninstall", "argo_hook"])
def test_a_surge_is_undone_and_no_move_stays_open(cluster, start_operator, command, request):
    def moves():
        return {move["spec"]["method"]: move["status"]["phase"] for move in cluster.list("PodMove")}

    operator = start_operator()
    cluster.add_node("a", SSD)
    stalling = {"nodeSelector": SSD, "annotations": CAREFUL | {READY_AFTER: "never"}}
    web = cluster.create(build.deployment("web", **stalling))
    cluster.create(build.deployment("db", spec=RECREATE, **stalling))
    eventually(lambda: cluster.placement(), equals=["a", "a"])
    for pod in cluster.pods():
        cluster.set_pod_ready(pod, True)
    (old,) = cluster.wait_pods(web)
    cluster.add_node("b", SSD)
    cluster.label("a", {"disk": None})
    eventually(moves, equals={"Surge": "Surging", "Evict": "Replacing"})
    eventually(lambda: cluster.placement(web), equals=["a", "b"])
    operator.stop()

    done = request.getfixturevalue(command)("--yes")
    assert (done.returncode, f"undid the surge of pod {cluster.namespace}/web-" in done.stdout) == (0, True)
    (kept,) = cluster.pods(web)
    for field in ("uid", "ownerReferences", "annotations"):
        assert kept["metadata"][field] == old["metadata"][field]
    assert moves() == {"Surge": "Undone", "Evict": "Failed"}


def test_the_wrong_namespace_is_an_error_and_changes_nothing(cluster, operator):
    daemons, held = leave_traces(cluster)
    result = cluster.podberth("uninstall", "--yes", "-n", "elsewhere")
    assert (result.returncode, "give its namespace with -n" in result.stderr) == (2, True)
    assert cluster.get(daemons)["spec"] == daemons["spec"]
    assert cluster.get(held)["spec"] == held["spec"]
    assert steered_nodes(cluster) == ["a", "b"]


def test_the_namespace_of_the_webhooks_service_is_named(cluster):
    webhook = {
        "name": "pods.podberth.dev",
        "clientConfig": {"service": {"namespace": "ops", "name": "podberth-webhook"}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    before = cluster.create(CONFIGURATION | {"apiVersion": "admissionregistration.k8s.io/v1", "webhooks": [webhook]})
    result = cluster.podberth("uninstall", "--yes")
    assert (result.returncode, "give -n ops" in result.stderr) == (2, True)
    assert cluster.get(CONFIGURATION) == before


def test_a_replica_that_starts_after_the_uninstall_stays_down_until_its_deployment_is_restarted(
    cluster, start_operator, uninstall
):
    def start_replica(wait):
        return start_operator(SHORT_LEASE, "--own-deployment", wait=wait)

    def assert_stays_down():
        replica = start_replica(wait=False)
        eventually(lambda: "stood down" in replica.http_get("/readyz")[1])
        assert cluster.find(CONFIGURATION) is None

    deployment = cluster.create(build.deployment("podberth", 0, namespace=NAMESPACE))
    assert uninstall("--yes").returncode == 0
    assert_stays_down()

    cluster.kubectl("rollout", "restart", "deployment/podberth", "-n", NAMESPACE)
    assert leads(start_replica(wait=True))

    # The manifests are deleted in any order, and the account may be the last to go.
    assert uninstall("--yes").returncode == 0
    cluster.delete(deployment)
    eventually(lambda: cluster.list("Lease", namespace=NAMESPACE), equals=[])
    assert_stays_down()
    assert cluster.find("Lease", "podberth", namespace=NAMESPACE) is None


def test_the_same_manifests_bring_back_the_replicas_that_stood_down(cluster, start_operator, uninstall):
    def install():
        cluster.kubectl("apply", "--server-side", "-f", "-", stdin=yaml.safe_dump_all(shells))

    shells = render_chart(cluster.plane.binaries.path("helm"), "--show-only=templates/shells.yaml")
    install()
    cluster.create(build.deployment("podberth", 0, namespace=NAMESPACE))
    assert "No replica leads" in cluster.podberth("status", "-n", NAMESPACE).stdout
    replica = start_operator(SHORT_LEASE, "--own-deployment")
    place_everything(cluster)
    assert uninstall("--yes").returncode == 0
    consistently(lambda: "stood down" in replica.http_get("/readyz")[1], seconds=0.6)
    assert not is_placed(cluster)

    install()
    eventually(lambda: replica.ready() and is_placed(cluster))
    # A mark that stayed would dismiss the next leader, should the annotation be lost.
    eventually(lambda: "uninstalled" not in str(cluster.get("Lease", "podberth", namespace=NAMESPACE)["metadata"]))


def assert_declared(declared, live, path):
    if isinstance(declared, dict):
        for key, value in declared.items():
            assert_declared(value, (live or {}).get(key), f"{path}.{key}")
    elif isinstance(declared, list):
        for number, (ours, theirs) in enumerate(zip(declared, live or [], strict=True)):
            assert_declared(ours, theirs, f"{path}[{number}]")
    else:
        assert declared == live or not (declared or live), path


def test_helm_installs_upgrades_and_uninstalls_around_a_running_operator():
    # A control plane of its own: on the shared one, the chart's cluster-wide names are taken.
    with ControlPlane() as plane, ThreadPoolExecutor() as background:
        cluster = HarnessCluster(plane)

        def helm(*args):
            return cluster.helm(*args, "-n", NAMESPACE).stdout

        def container(kind, name):
            spec = cluster.get(kind, name, namespace=NAMESPACE)["spec"]["template"]["spec"]
            account = plane.write_kubeconfig(service_account=(NAMESPACE, spec["serviceAccountName"]))
            return spec["containers"][0]["args"], account

        helm("install", "podberth", CHART, "--create-namespace")
        (_, *args), account = container("Deployment", "podberth")
        args = [arg for arg in args if not arg.startswith(("--webhook-", "--metrics-"))]
        with Operator(plane, [*args, SHORT_LEASE], kubeconfig=account) as operator:
            surge = {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}
            daemons, held = leave_traces(cluster, spec=surge)
            place_everything(cluster)
            for declared in filter(None, yaml.load_all(helm("get", "manifest", "podberth"), yaml.CSafeLoader)):
                assert_declared(declared, cluster.get(declared), declared["kind"])

            webhooks = cluster.get(CONFIGURATION)["webhooks"]
            helm("upgrade", "podberth", CHART, "--set", "replicas=3")
            assert cluster.get(CONFIGURATION)["webhooks"] == webhooks
            assert is_placed(cluster)
            assert operator.log().count("issued a certificate") == 1

            running = {pod["metadata"]["uid"]: node_of(pod) for pod in cluster.pods(daemons)}
            with Journal(cluster, "Pod") as journal:
                uninstalling = background.submit(helm, "uninstall", "podberth")
                hook = {"app.kubernetes.io/component": "uninstall"}
                pod = cluster.wait_pods(hook, namespace=NAMESPACE)[0]
                args, account = container("Job", "podberth-uninstall")
                plane.run([sys.executable, "-m", "podberth", *args], kubeconfig=account)
                cluster.finish_pod(pod)
                uninstalling.result()
                eventually(lambda: cluster.get(daemons)["status"].get("updatedNumberScheduled"), equals=3)
            assert operator.running
            assert_no_trace(cluster, daemons, held)
            eventually(lambda: cluster.list("Lease", namespace=NAMESPACE), equals=[])
            assert cluster.find("ClusterRole", "podberth-cleanup") is None
            assert cluster.find("PlacementPolicy", "wait")
            assert "Traceback" not in operator.log()

        for kind, pod, _ in journal.entries:
            running.pop(pod["metadata"]["uid"], None)
            if pod["status"]["phase"] == "Running" and not leaving(kind, pod):
                running[pod["metadata"]["uid"]] = node_of(pod)
            assert {"a", "b"} <= set(running.values())
        assert journal.entries
