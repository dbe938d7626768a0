"""The commands against a real API server, with no operator."""

import json

import pytest

from tests.cli.dumps import DATA
from tests.cli.shop import SECRET, build_shop
from tests.harness import argo, build, eventually
from tests.harness.control_plane import ControlPlane
from tests.operator.enforce.apps import Rollout

COMMANDS = [
    ["audit", "-A"],
    *(["explain", target] for target in ("deploy/web", "deploy/trainer", "sts/db", "ds/db-agent", "cj/nightly")),
    *(["explain", target] for target in ("pod/backup", "pod/gated", "plp/nightly")),
    ["plan", "-f", DATA / "change.yaml"],
    ["plan", "--label", "node-2:disk-", "--label", "node-4:disk=ssd", "--remove-node", "node-3"],
]
DUMPED = "nodes,ns,pods,pvc,pv,pc,pdb,deploy,rs,sts,ds,jobs,cj,plp,cplp"
RBAC = "rbac.authorization.k8s.io"


def reader(cluster, name, everywhere, at_home=()):
    """The kubeconfig of an account that may list these resources, and do nothing else."""
    cluster.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
    subjects = [{"kind": "ServiceAccount", "name": name, "namespace": cluster.namespace}]
    for kind, resources in (("ClusterRole", everywhere), ("Role", at_home)):
        if resources:
            head = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": name}}
            cluster.create(
                head | {"kind": kind, "rules": [{"apiGroups": ["*"], "resources": resources, "verbs": ["list"]}]}
            )
            role = {"apiGroup": RBAC, "kind": kind, "name": name}
            cluster.create(head | {"kind": f"{kind}Binding", "subjects": subjects, "roleRef": role})
    return cluster.plane.write_kubeconfig(service_account=(cluster.namespace, name), namespace=cluster.namespace)


def test_live_a_snapshot_and_a_dump_give_the_same_answers(crds, cluster, podberth, tmp_path, monkeypatch):
    monkeypatch.setattr("podberth.kube.client._PAGE_ITEMS", 3)
    build_shop(cluster)
    live = ["--kubeconfig", reader(cluster, "reader", ["*"])]
    eventually(lambda: podberth("audit", *live).status, equals=1)
    files = {
        "snapshot.json": podberth("snapshot", *live).out,
        "snapshot.yaml": podberth("snapshot", "-o", "yaml", *live).out,
        "dump.yaml": cluster.kubectl("get", DUMPED, "-A", "-o", "yaml").stdout,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for command in COMMANDS:
        expected = podberth(*command, "-n", "shop", "-o", "json", *live)
        assert expected.json()["gaps"] == []
        for name in files:
            answer = podberth(*command, "-n", "shop", "-o", "json", "--snapshot", tmp_path / name)
            assert (answer.json(), answer.status) == (expected.json(), expected.status), (command, name)

    assert SECRET in files["dump.yaml"]
    for name in ("snapshot.json", "snapshot.yaml"):
        for word in (SECRET, "PASSWORD", "last-applied", "managedFields", "example.invalid"):
            assert word not in files[name]


def test_owners_of_other_operators_are_followed_and_kept_as_metadata(crds, cluster, podberth):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "inspect.example.com",
        "scope": "Namespaced",
        "names": {"kind": "Routine", "plural": "routines"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    cluster.install_crds([head | {"metadata": {"name": "routines.inspect.example.com"}, "spec": spec}])
    routine = {"apiVersion": "inspect.example.com/v1", "kind": "Routine", "spec": {"password": SECRET}}
    top = cluster.create(routine | {"metadata": {"name": "top"}})
    inner = cluster.create(routine | {"metadata": {"name": "inner", "ownerReferences": [build.owner_reference(top)]}})
    cluster.add_node("a")
    cluster.create(build.pod("p", nodeName="a", metadata={"ownerReferences": [build.owner_reference(inner)]}))
    owners = [{"apiGroup": "inspect.example.com", "kind": "Routine", "name": "top"}]
    cluster.create(build.policy("by-owner", match={"owners": owners}, enforce={}))

    flags = ["--kubeconfig", cluster.kubeconfig, "--owner-groups", "inspect.example.com"]
    snapshot = podberth("snapshot", *flags).out
    assert SECRET not in snapshot
    for source in ([], ["--snapshot", "-"]):
        answer = podberth("explain", "policy/by-owner", "-o", "json", *flags, *source, stdin=snapshot.encode()).json()
        assert answer["matches"] == [f"Routine {cluster.namespace}/top (1 pod)"]


def test_rollouts_are_read_and_kept_and_are_a_gap_where_that_is_forbidden(crds, cluster, podberth):
    cluster.install_crds([argo.CRD])
    Rollout(cluster, "web", enforce={"rules": ["Drain"]}).start()
    live = ["--kubeconfig", cluster.kubeconfig]
    snapshot = podberth("snapshot", *live).out.encode()
    for source in (live, ["--snapshot", "-"]):
        assert "its replacement would start first" in podberth("explain", "ro/web", *source, stdin=snapshot).out

    limited = ["--kubeconfig", reader(cluster, "limited", ["nodes", "pods", "replicasets", "placementpolicies"])]
    eventually(lambda: "rollouts were not read" in podberth("audit", *limited).err)
    assert "no object of that kind was read" in podberth("explain", "ro/web", *limited).err


def test_what_rbac_forbids_is_stated_and_never_clean(crds, cluster, podberth):
    cluster.add_node("a")
    cluster.wait_running(cluster.create(build.pod("p")))
    tenant = ["--kubeconfig", reader(cluster, "tenant", ["nodes"], ["*"])]
    blind = ["--kubeconfig", reader(cluster, "blind", ["pods"])]
    eventually(lambda: "(1 pod in namespace" in podberth("audit", *tenant).out)

    result = podberth("audit", *tenant)
    assert (result.status, result.out.startswith("Partial answer.")) == (2, True)
    assert f"listing pods is forbidden outside namespace {cluster.namespace}" in result.err
    assert "listing persistentvolumes is forbidden\n" in result.err
    again = podberth(
        "audit", "-n", cluster.namespace, "--snapshot", "-", stdin=podberth("snapshot", *tenant).out.encode()
    )
    assert (again.status, again.out, again.err) == (result.status, result.out, result.err)
    result = podberth("audit", *blind)
    assert (result.status, result.out, "listing nodes is forbidden" in result.err) == (2, "", True)


@pytest.fixture
def plane_without_crds():
    with ControlPlane(scheduler=False, controller_manager=False, kubelets=False) as plane:
        yield plane


def test_a_cluster_without_the_crds_is_clean_and_takes_a_planned_policy(plane_without_crds, podberth, saved):
    plane_without_crds.cluster.create(build.node("a"))
    plane_without_crds.cluster.create(build.deployment("web", namespace="default"))
    live = ["--kubeconfig", plane_without_crds.kubeconfig]
    result = podberth("audit", "-A", *live)
    assert (result.status, result.err) == (0, "")
    policy = saved(build.policy("p", place={"nodeSelector": {"pool": "x"}}))
    (action,) = json.loads(podberth("plan", "-f", policy, "-o", "json", *live).out)["actions"]
    assert (action["action"], action["name"]) == ("place", "web")
