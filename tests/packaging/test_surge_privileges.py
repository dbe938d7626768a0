"""The right to hand a pod from its ReplicaSet to its Deployment, and the chart values that change it."""

from contextlib import closing

from podberth.sandbox.cluster import Cluster
from tests.harness import build, eventually
from tests.harness.chart import CHART, NAMESPACE
from tests.harness.control_plane import ControlPlane
from tests.packaging.refusals import assert_confined, refusal

COST = "controller.kubernetes.io/pod-deletion-cost"
MARK = "podberth.dev/a-note"


def owners(*references, **annotations):
    return {"metadata": {"ownerReferences": list(references), "annotations": annotations}}


def only_owners(*references):
    """For a strategic merge patch, which would otherwise add to the references that are there."""
    return {"metadata": {"ownerReferences": [*references, {"$patch": "replace"}]}}


def blocking(reference):
    return reference | {"blockOwnerDeletion": True}


def test_it_moves_a_pod_between_replica_set_and_deployment_and_to_no_other_owner(cluster, account):
    node = build.owner_reference(cluster.add_node("a"), controller=False)
    web = cluster.create(build.deployment("web"))
    (pod,) = cluster.wait_pods(web)
    (replica_set,) = pod["metadata"]["ownerReferences"]
    deployment = build.owner_reference(web)
    cluster.patch(pod, owners(node, replica_set))
    for kind, name in (("Deployment", "web"), ("ReplicaSet", replica_set["name"])):
        assert "template" in account.get(kind, name)["spec"]
    assert account.find("StatefulSet", "absent") is None

    def forbidden(now, other):
        return [
            {"metadata": {"ownerReferences": None}},
            only_owners(node),
            only_owners(other),
            only_owners(node, now | {"uid": "another"}),
            only_owners(node, other | {"controller": False}),
            only_owners(node, other, now | {"controller": False}),
            only_owners(node | {"name": "b"}, other),
            only_owners(node, other | {"apiVersion": "example.com/v1"}),
            *(only_owners(node, other | {"kind": kind}) for kind in ("StatefulSet", "DaemonSet")),
            only_owners(node, other | {"apiVersion": "batch/v1", "kind": "Job"}),
            only_owners(node, other | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow"}),
            only_owners(node, other | {"apiVersion": "rollouts.kruise.io/v1alpha1", "kind": "Rollout"}),
        ]

    assert_confined(cluster, account, pod, forbidden(replica_set, deployment))
    account.patch(pod, owners(node, deployment, **{MARK: "a", COST: "1000"}))
    (replacement,) = [each for each in cluster.wait_pods(web, 2) if each["metadata"]["uid"] != pod["metadata"]["uid"]]
    assert_confined(cluster, account, pod, forbidden(deployment, replica_set))

    account.annotate(replacement, {COST: "-1000"})
    account.patch(pod, owners(node, blocking(replica_set), **{MARK: None, COST: None}))
    cluster.wait_gone(replacement)
    assert cluster.get(pod)["metadata"]["ownerReferences"] == [node, replica_set]


def test_it_cannot_take_or_cheapen_the_pod_of_another_controller(cluster, account):
    cluster.add_node("a")
    deployment = build.owner_reference(cluster.create(build.deployment("web", 0)))
    (member,) = cluster.wait_pods(cluster.create(build.stateful_set("db", annotations={COST: "5"})))
    bare = cluster.create(build.pod("bare"))
    assert_confined(cluster, account, member, [only_owners(deployment), {"metadata": {"annotations": {COST: "1"}}}])
    assert_confined(cluster, account, bare, [only_owners(deployment), only_owners(deployment | {"kind": "ReplicaSet"})])
    assert account.annotate(member, {MARK: "a"})["metadata"]["annotations"] == {COST: "5", MARK: "a"}


def test_one_value_satisfies_the_owner_check_of_openshift_and_another_withholds_the_surge():
    plugin = ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"]
    with ControlPlane(scheduler=False, controller_manager=False, kubelets=False, api_server_flags=plugin) as plane:
        cluster = plane.cluster

        def install(*settings):
            flags = [f"--set={setting}" for setting in ("crds.install=false", *settings)]
            plane.run([plane.binaries.path("helm"), "upgrade", "-i", "podberth", CHART, "-n", NAMESPACE, *flags])

        cluster.add_namespace(NAMESPACE)
        install()
        web = cluster.create(build.deployment("web"))
        deployment = build.owner_reference(web)
        replica_set = blocking(build.owner_reference(cluster.create(build.deployment("web") | {"kind": "ReplicaSet"})))
        pod = cluster.create(build.pod("web", metadata={"ownerReferences": [replica_set]}))
        token = plane.service_account_token(NAMESPACE, "podberth")
        with closing(Cluster(plane.server, plane.authority.certificate, token)) as account:

            def dry_run(method, body):
                media = "application/merge-patch+json" if method == "PATCH" else "application/json"
                return refusal(account.request, method, account.path(pod), body, {"dryRun": "All"}, media)

            eventually(lambda: "on a resource you can't delete" in dry_run("PATCH", owners(deployment)))

            install("surge.ownerReferencesPermissionEnforcement=true")
            eventually(lambda: "only through the Eviction API" in dry_run("DELETE", None))
            account.patch(pod, owners(deployment))

            install("surge.ownerReferencesPermissionEnforcement=true,surge.enabled=false,admissionPolicy.pods=false")
            eventually(lambda: dry_run("PATCH", {"metadata": {"labels": {"a": "b"}}}), equals="")
            account.patch(pod, owners(replica_set))
            assert "surge.enabled is false" in dry_run("PATCH", owners(deployment))
            assert "only through the Eviction API" in refusal(account.delete, pod)
            account.evict(pod)
            assert cluster.find(pod) is None
