"""The chart and the manifests rendered from it."""

import json
import subprocess
import sys

import pytest
import yaml

from podberth import __version__
from podberth.sandbox.binaries import find_binaries
from tests.harness import ApiError, build, eventually
from tests.harness.chart import CHART, NAMESPACE, render_chart
from tests.harness.control_plane import ControlPlane

ROOT = CHART.parents[1]
EVERYTHING_ON = "certManager.enabled=true,serviceMonitor.enabled=true,prometheusRule.enabled=true"


@pytest.fixture(scope="module")
def helm():
    return find_binaries().path("helm")


def render(helm, *settings, **options):
    flags = [f"--set={setting}" for setting in ("crds.install=false", *settings)]
    return {(each["kind"], each["metadata"]["name"]): each for each in render_chart(helm, *flags, **options)}


def pod_spec(objects):
    return objects["Deployment", "podberth"]["spec"]["template"]["spec"]


def test_the_generated_manifests_are_current(helm):
    command = [sys.executable, ROOT / "scripts" / "generate_manifests.py", "--check", "--helm", helm]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


def test_the_chart_has_the_version_of_the_package():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == __version__


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("replica=3", "replica"),
        ("dryRun=yes", "dryRun"),
        ("log.level=loud", "level"),
        ("grafanaDashboard.label=x", "label"),
        ("keepMoves=a week", "keepMoves"),
        ("ownerGroups.apps={*}", "apps"),
        ("ownerGroups.*={jobs}", r"\*"),
        (r"podLabels.app\.kubernetes\.io/name=other", "app.kubernetes.io/name"),
    ],
)
def test_wrong_values_are_refused_by_name(helm, setting, named):
    with pytest.raises(RuntimeError, match=f"(?s)specifications of the schema.*{named}"):
        render(helm, setting)


def test_values_reach_the_arguments_and_the_role(helm):
    objects = render(
        helm,
        "keepMoves=168h,dryRun=true,maxEvictionsPerMinute=1000000,steer.namespaces={a,b},steer.max=0,network.listenHost=::",
        r"ownerGroups.k8up\.io=null,ownerGroups.argoproj\.io={rollouts},extraArgs={--lease-duration=30s}",
        f"image.repository=registry.example/podberth,image.digest=sha256:{'0' * 64}",
        namespace="ops",
    )
    container = pod_spec(objects)["containers"][0]
    assert container["image"] == f"registry.example/podberth@sha256:{'0' * 64}"
    assert set(container["args"]) >= {
        "--namespace=ops",
        "--dry-run",
        "--keep-moves=168h",
        "--max-evictions-per-minute=1000000",
        "--steer-namespaces=a,b",
        "--max-steered=0",
        "--webhook-address=[::]:9443",
        "--owner-groups=apps,argoproj.io,batch,postgres-operator.crunchydata.com",
        "--lease-duration=30s",
    }
    rules = objects["ClusterRole", "podberth"]["rules"]
    assert {"apiGroups": ["argoproj.io"], "resources": ["rollouts"], "verbs": ["get"]} in rules
    rules += objects["ClusterRole", "podberth-reader"]["rules"]
    assert {"apiGroups": [""], "resources": ["namespaces"], "resourceNames": ["ops"], "verbs": ["get"]} in rules
    assert not any("k8up.io" in rule["apiGroups"] for rule in rules)
    assert not any("*" in str(each.get("rules")) for each in objects.values())
    assert NAMESPACE not in str(objects)


def test_with_cert_manager_the_certificate_is_mounted_and_no_secret_can_be_read(helm):
    objects = render(helm, EVERYTHING_ON)
    spec, certificate = pod_spec(objects), objects["Certificate", "podberth-webhook"]["spec"]
    volume = next(each for each in spec["volumes"] if "secret" in each)
    mount = next(each for each in spec["containers"][0]["volumeMounts"] if each["name"] == volume["name"])
    assert volume["secret"]["secretName"] == certificate["secretName"]
    assert f"--cert-dir={mount['mountPath']}" in spec["containers"][0]["args"]
    assert certificate["dnsNames"] == [f"podberth-webhook.{NAMESPACE}.svc"]
    assert ("Issuer", certificate["issuerRef"]["name"]) in objects
    assert not any("secrets" in str(each.get("rules")) for each in objects.values())


def test_selectors_find_the_replicas_and_not_the_uninstall_pod(helm):
    objects = render(helm, EVERYTHING_ON)
    replica = objects["Deployment", "podberth"]["spec"]["template"]["metadata"]["labels"]
    uninstall = objects["Job", "podberth-uninstall"]["spec"]["template"]["metadata"]["labels"]
    assert replica["app.kubernetes.io/name"] == uninstall["app.kubernetes.io/name"] == "podberth"
    for selector in (
        objects["Service", "podberth-webhook"]["spec"]["selector"],
        objects["Service", "podberth-metrics"]["spec"]["selector"],
        objects["PodDisruptionBudget", "podberth"]["spec"]["selector"]["matchLabels"],
    ):
        assert selector.items() <= replica.items()
        assert not selector.items() <= uninstall.items()
    scraped = objects["ServiceMonitor", "podberth"]["spec"]["selector"]["matchLabels"]
    assert scraped.items() <= objects["Service", "podberth-metrics"]["metadata"]["labels"].items()
    assert objects["PrometheusRule", "podberth"]["spec"] == yaml.safe_load((CHART / "alerts.yaml").read_text())


def test_argo_cd_finds_no_lease_and_no_hook_that_runs_before_a_delete(helm):
    objects = render(helm, EVERYTHING_ON)
    assert not any(kind == "Lease" for kind, _ in objects)
    annotations = {key: each["metadata"].get("annotations", {}) for key, each in objects.items()}
    hooks = {
        key: (each["helm.sh/hook"], each.get("argocd.argoproj.io/hook"))
        for key, each in annotations.items()
        if "helm.sh/hook" in each or "argocd.argoproj.io/hook" in each
    }
    after = [(kind, "podberth-cleanup") for kind in ("ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Job")]
    # Argo CD compares the event's name with its case, and Helm without.
    assert hooks == {("Job", "podberth-uninstall"): ("Pre-Delete", None)} | dict.fromkeys(after, ("test", "PostDelete"))
    assert not hooks.keys() & render(helm, "uninstallHook.enabled=false").keys()


def test_the_dashboard_is_opt_in_and_goes_where_the_sidecar_looks(helm, cluster):
    key = ("ConfigMap", "podberth-dashboard")
    assert key not in render(helm)
    config_map = cluster.create(render(helm, "grafanaDashboard.enabled=true", namespace=cluster.namespace)[key])
    assert config_map["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert json.loads(config_map["data"]["podberth.json"]) == json.loads((CHART / "dashboard.json").read_text())
    own = ("enabled=true", "namespace=watch", "labels.grafana_dashboard=null", "labels.a=b", "annotations.folder=ops")
    metadata = render(helm, *(f"grafanaDashboard.{setting}" for setting in own))[key]["metadata"]
    assert (metadata["namespace"], metadata["labels"]["a"], metadata["annotations"]) == (
        "watch",
        "b",
        {"folder": "ops"},
    )
    assert "grafana_dashboard" not in metadata["labels"]


def test_its_pods_pass_the_restricted_profile_spread_over_linux_nodes_and_can_be_drained(helm, cluster):
    cluster.label(cluster.get("Namespace", cluster.namespace), {"pod-security.kubernetes.io/enforce": "restricted"})
    with pytest.raises(ApiError, match="violates PodSecurity"):
        eventually(lambda: not cluster.create(build.pod("plain"), dry_run=True))
    cluster.add_node("windows", {"kubernetes.io/os": "windows"})
    cluster.add_node("a")
    cluster.add_node("b")
    objects = render(helm, "certManager.enabled=true", namespace=cluster.namespace)
    cluster.create(objects["ServiceAccount", "podberth"])
    replicas = cluster.create(objects["Deployment", "podberth"])
    eventually(lambda: cluster.placement(replicas), equals=["a", "b"])
    job = cluster.create(objects["Job", "podberth-uninstall"])
    assert eventually(lambda: cluster.placement(job)) in (["a"], ["b"])
    for node in ("a", "b"):
        cluster.kubectl("drain", node, "--dry-run=server")


def test_helm_installs_upgrades_and_uninstalls_it_and_so_does_kubectl():
    # A control plane of its own: on the shared one, the chart's cluster-wide names are taken.
    with ControlPlane(scheduler=False, controller_manager=False, kubelets=False) as plane:
        cluster = plane.cluster

        def helm(*args):
            return plane.run([plane.binaries.path("helm"), *args, "-n", NAMESPACE])

        helm("install", "podberth", CHART, "--create-namespace")
        eventually(lambda: cluster.create(build.cluster_policy("kept", place={})))
        webhook = {
            "name": "pods.podberth.dev",
            "clientConfig": {"service": {"namespace": NAMESPACE, "name": "podberth-webhook"}},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        filled_in = [
            cluster.replace(cluster.get(kind, name, namespace=NAMESPACE) | content)
            for kind, name, content in [
                ("MutatingWebhookConfiguration", "podberth", {"webhooks": [webhook]}),
                ("Secret", "podberth-webhook-tls", {"data": {"tls.crt": "YQ=="}}),
            ]
        ]

        helm("upgrade", "podberth", CHART, "--set", "replicas=3")
        assert cluster.get("Deployment", "podberth", namespace=NAMESPACE)["spec"]["replicas"] == 3
        for before in filled_in:
            assert cluster.get(before) | {"metadata": None} == before | {"metadata": None}

        declared = [
            each for each in yaml.load_all(helm("get", "manifest", "podberth").stdout, yaml.CSafeLoader) if each
        ]
        helm("uninstall", "podberth", "--no-hooks")
        assert [each["kind"] for each in declared if cluster.find(each)] == ["CustomResourceDefinition"] * 3
        assert cluster.find("ClusterPlacementPolicy", "kept")

        applied = plane.run([plane.binaries.path("kubectl"), "apply", "--server-side", "-k", ROOT / "deploy"])
        assert applied.stderr == ""
        assert all(cluster.find(each) for each in declared)
        assert cluster.list("Job", namespace=NAMESPACE) == []

        cluster.patch(cluster.get("MutatingWebhookConfiguration", "podberth"), {"webhooks": [webhook]})
        plane.run([sys.executable, "-m", "podberth", "uninstall", "--yes"])
        assert "webhooks" not in cluster.get("MutatingWebhookConfiguration", "podberth")
        # No controller runs here that would finish off the namespace.
        plane.run([plane.binaries.path("kubectl"), "delete", "--wait=false", "-f", ROOT / "deploy" / "install.yaml"])
        assert cluster.find("MutatingWebhookConfiguration", "podberth") is None
