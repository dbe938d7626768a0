"""What `plan` works out for itself about Kubernetes, held against the real API server and its controllers."""

import json

import pytest

from podberth.cli.sources.snapshot_format import HEADER
from podberth.model.workloads.fingerprints import SNAPSHOT_FIELD
from tests.cli.test_plan_drains import draining, is_unschedulable
from tests.cli.test_plan_manifests import SECURE
from tests.cli.test_plan_verdicts import apart, outcomes
from tests.harness import ApiError, build, condition, eventually

LEVEL = "pod-security.kubernetes.io/enforce"
MAIN = {
    "name": "main",
    "image": "example.invalid/app",
    "env": [
        {"name": "EMPTY", "value": ""},
        {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
        {"name": "CPUS", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
    ],
    "ports": [{"containerPort": 80}],
    "resources": {"requests": {"cpu": 0.5}, "limits": {"memory": "1024Mi"}},
    "readinessProbe": {"httpGet": {"port": 80}, "initialDelaySeconds": 0},
    "livenessProbe": {"grpc": {"port": 81}},
    "volumeMounts": [{"name": "config", "mountPath": "/config", "readOnly": False}],
    "securityContext": {"runAsUser": 0},
}
VOLUMES = [
    {"name": "config", "configMap": {"name": "config"}},
    {"name": "host", "hostPath": {"path": "/data"}},
    {"name": "cache", "emptyDir": {"sizeLimit": "0.5Gi"}},
    {"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}},
]
TEMPLATE = {
    "containers": [MAIN],
    "initContainers": [{"name": "first", "image": "example.invalid:5000/init:1"}],
    "volumes": VOLUMES,
    "serviceAccountName": "default",
    "hostNetwork": False,
}
EDITS = [
    {"containers": [MAIN | {"image": "example.invalid/app:2"}]},
    {"containers": [MAIN | {"env": MAIN["env"][1:]}]},
    {"containers": [MAIN | {"imagePullPolicy": "IfNotPresent"}]},
    {"containers": [MAIN | {"imagePullPolicy": "Always"}]},
    {"containers": [MAIN | {"securityContext": {}}]},
    {"containers": [MAIN | {"resources": {"requests": {"cpu": "500m"}, "limits": {"memory": "1Gi"}}}]},
    {"containers": [MAIN | {"readinessProbe": MAIN["readinessProbe"] | {"periodSeconds": 5}}]},
    {"terminationGracePeriodSeconds": 0},
    {"terminationGracePeriodSeconds": 30, "dnsPolicy": "ClusterFirst"},
    {"automountServiceAccountToken": False},
    {"volumes": VOLUMES[:-1]},
    {"annotations": {"checksum": "2"}},
    {},
]


@pytest.fixture
def plan(cluster, podberth, saved, tmp_path):
    """The outcomes, on which the cluster and a snapshot of it must agree."""

    def run(*flags, manifests=()):
        live, file = ("--kubeconfig", cluster.kubeconfig), tmp_path / "snapshot.json"
        file.write_text(podberth("snapshot", *live).out)
        flags = ("plan", *flags, *(["-f", saved(*manifests)] if manifests else []), "-o", "json")
        first, second = (podberth(*flags, *source).json() for source in (live, ("--snapshot", file)))
        assert (first, first["gaps"]) == (second, [])
        return outcomes(first)

    return run


def test_a_template_counts_as_changed_exactly_if_the_api_server_stores_another(cluster, plan):
    cluster.add_node("a")
    manifests, changed = [], set()
    for number, edit in enumerate(EDITS):
        before = cluster.create(build.deployment(f"app-{number}", 0, **TEMPLATE))
        manifests.append(build.deployment(f"app-{number}", 0, **TEMPLATE | edit))
        trial = build.deployment(f"trial-{number}", 0, **TEMPLATE | edit, labels={"app": f"app-{number}"})
        if cluster.create(trial, dry_run=True)["spec"]["template"] != before["spec"]["template"]:
            changed.add(f"app-{number}")
    assert (set(plan(manifests=manifests)), len(changed)) == (changed, 9)


def test_what_others_add_to_a_template_is_no_change(cluster, plan):
    cluster.add_node("a")
    applied, created = build.deployment("applied", **TEMPLATE), build.deployment("created", **TEMPLATE)
    cluster.kubectl("apply", "-f", "-", stdin=json.dumps(applied))
    cluster.create(created)
    cluster.kubectl("rollout", "restart", "deploy/applied", "deploy/created")
    cluster.kubectl("set", "env", "deploy/applied", "ADDED=1")
    for name in ("applied", "created"):
        cluster.kubectl("rollout", "status", f"deploy/{name}")
    eventually(lambda: len(cluster.list("Pod")), equals=2)
    assert plan(manifests=[applied, created]) == {}
    cluster.kubectl("set", "image", "deploy/applied", "main=example.invalid/app:hotfix")
    assert set(eventually(lambda: plan(manifests=[applied, created]))) == {"applied"}


def secure(pod=None, container=None, **spec):
    main = SECURE["containers"][0]
    main = main | {"securityContext": main["securityContext"] | (container or {})}
    return {"securityContext": SECURE["securityContext"] | (pod or {}), "containers": [main], **spec}


PODS = [
    {},
    secure(),
    secure(hostNetwork=True),
    secure(hostPID=True),
    secure(hostIPC=True),
    secure(initContainers=[{"name": "first", "image": "example.invalid/app:1"}]),
    secure(containers=[SECURE["containers"][0] | {"ports": [{"containerPort": 80, "hostPort": 80}]}]),
    secure(volumes=[{"name": "v", "hostPath": {"path": "/data"}}]),
    secure(volumes=[{"name": "v", "nfs": {"server": "nfs.invalid", "path": "/"}}]),
    secure(volumes=[{"name": "v", "emptyDir": {}}, {"name": "w", "secret": {"secretName": "s"}}]),
    secure({"runAsUser": 0}),
    secure({"runAsNonRoot": None}),
    secure({"runAsNonRoot": None}, {"runAsNonRoot": True}),
    secure({"runAsNonRoot": False}, {"runAsNonRoot": True}),
    secure({"seccompProfile": None}),
    secure({"seccompProfile": None}, {"seccompProfile": {"type": "RuntimeDefault"}}),
    secure({"sysctls": [{"name": "net.ipv4.tcp_keepalive_time", "value": "1"}]}),
    secure({"sysctls": [{"name": "net.core.somaxconn", "value": "1"}]}),
    secure({"seLinuxOptions": {"type": "spc_t"}}),
    secure({"seLinuxOptions": {"type": "container_t", "level": "s0"}}),
    secure({"appArmorProfile": {"type": "Unconfined"}}),
    secure(None, {"seccompProfile": {"type": "Unconfined"}}),
    secure(None, {"privileged": True, "allowPrivilegeEscalation": None}),
    secure(None, {"allowPrivilegeEscalation": None}),
    secure(None, {"capabilities": None}),
    secure(None, {"capabilities": {"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]}}),
    secure(None, {"capabilities": {"drop": ["ALL"], "add": ["CHOWN"]}}),
    secure(None, {"capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN"]}}),
    {"os": {"name": "windows"}, "securityContext": {"runAsNonRoot": True}},
]


@pytest.mark.parametrize("version", ["latest", "v1.21"])
@pytest.mark.parametrize("level", ["baseline", "restricted"])
def test_pod_security_refuses_the_same_pods(cluster, plan, level, version):
    for name in "ab":
        cluster.add_node(name)
    namespace = cluster.add_namespace(labels={LEVEL: level, f"{LEVEL}-version": version})
    pods = [build.pod(f"pod-{number}", namespace=namespace, **spec) for number, spec in enumerate(PODS)]

    def is_refused(pod):
        try:
            return not cluster.create(pod, dry_run=True)
        except ApiError as error:
            assert "violates PodSecurity" in str(error)
            return True

    refused = {pod["metadata"]["name"] for pod in pods if is_refused(pod)}
    assert {name for name, outcome in plan(manifests=pods).items() if outcome == "Stranded"} == refused != set()


def test_a_drain_with_something_under_way_ends_as_planned(cluster, plan):
    cluster.add_node("old", {"pool": "old"})
    strict = cluster.add_namespace()
    paused = cluster.create(build.deployment("paused", nodeSelector={"pool": "old"}))
    refused = cluster.create(build.deployment("refused", namespace=strict))
    compliant = cluster.create(build.deployment("compliant", namespace=strict, **SECURE))
    uncounted = cluster.create(build.deployment("uncounted", 2))
    for workload in (paused, refused, compliant, uncounted):
        cluster.wait_pods(workload, workload["spec"]["replicas"])
    cluster.add_node("new", {"pool": "new"})
    cluster.patch(paused, {"spec": {"paused": True, "template": {"spec": {"nodeSelector": {"pool": "new"}}}}})
    cluster.label(cluster.get("Namespace", strict), {LEVEL: "restricted"})
    budget = cluster.create(build.disruption_budget("uncounted", maxUnavailable=1))
    cluster.create(build.job("backup", labels={"app": "uncounted"}, nodeSelector={"pool": "new"}))
    eventually(lambda: condition(cluster.get(budget), "DisruptionAllowed").get("reason"), equals="SyncFailed")
    cluster.wait_pods("uncounted", 3)

    expected = {"paused": "Stranded", "refused": "Stranded", "compliant": "Down", "uncounted": "Blocked"}
    assert plan("--drain", "old") == expected
    with draining(cluster, "old") as kubectl:
        eventually(lambda: [is_unschedulable(pod) for pod in cluster.pods(paused)], equals=[True])
        eventually(lambda: "PodSecurity" in condition(cluster.get(refused), "ReplicaFailure").get("message", ""))
        eventually(lambda: cluster.placement(compliant), equals=["new"])
        assert (kubectl.poll(), cluster.placement("uncounted")) == (None, ["new", "old", "old"])


def test_kubectl_refuses_a_node_with_an_empty_dir(cluster, plan):
    cluster.add_node("old")
    volumes = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
    cluster.wait_pods(cluster.create(build.deployment("web", volumes=volumes)), 1)
    cluster.add_node("new")
    assert plan("--drain", "old") == {"web": "Blocked"}
    assert plan("--drain", "old", "--delete-emptydir-data") == {"web": "Down"}
    assert "--delete-emptydir-data" in cluster.kubectl("drain", "old", check=False).stderr


def test_old_pods_that_keep_apart_stop_a_rollout_unless_they_name_their_revision(cluster, plan):
    for name in "abc":
        cluster.add_node(name)
    by_revision = build.pod_anti_affinity({"app": "keyed"}, matchLabelKeys=["pod-template-hash"])
    stuck = cluster.create(build.deployment("stuck", 3, **apart("stuck")))
    keyed = cluster.create(build.deployment("keyed", 3, affinity=by_revision))
    for workload in (stuck, keyed):
        cluster.wait_pods(workload, 3)
    # Kubernetes 1.30 drops the field.
    has_keys = "matchLabelKeys" in json.dumps(keyed["spec"])
    new = {"containers": [{"name": "main", "image": "example.invalid/app:2"}]}
    manifests = [build.deployment("stuck", 3, **new)]
    manifests += [build.deployment("keyed", 3, affinity=by_revision, **new)] if has_keys else []
    assert plan(manifests=manifests) == {"stuck": "Stranded"} | ({"keyed": "Moves"} if has_keys else {})
    for manifest in manifests:
        cluster.kubectl("replace", "-f", "-", stdin=json.dumps(manifest))
    eventually(lambda: sum(map(is_unschedulable, cluster.pods("stuck"))), equals=1)
    cluster.kubectl("rollout", "status", "deploy/keyed")


def test_an_older_snapshot_says_what_it_cannot_show(cluster, podberth, saved, tmp_path):
    cluster.add_node("a")
    cluster.label(cluster.get("Namespace", cluster.namespace), {LEVEL: "restricted"})
    cluster.wait_pods(cluster.create(web := build.deployment("web", **SECURE)), 1)
    cluster.add_node("b")
    snapshot = podberth("snapshot", "--kubeconfig", cluster.kubeconfig).json()
    del snapshot[HEADER]["keepsSecurity"], snapshot[HEADER]["operator"]
    for item in snapshot["items"]:
        item.pop(SNAPSHOT_FIELD, None)
    (file := tmp_path / "older.json").write_text(json.dumps(snapshot).replace("securityContext", "leftOut"))
    for flags, words in ((["-f", saved(web)], "whether the template"), (["--drain", "a"], "Pod Security")):
        result = podberth("plan", *flags, "--fail-on", "Stranded", "--snapshot", file)
        assert (result.status, words in result.err) == (2, True)
