"""What the chart's account may and may not do, by trying it."""

import pytest

from tests.harness import build, eventually
from tests.packaging.refusals import assert_confined, refusal

GATE = {"name": "podberth.dev/placement"}
OTHER_GATE = {"name": "example.com/quota"}
TOLERATIONS = [{"operator": "Exists"}]


def metadata_changes(label):
    return [
        {"metadata": {"labels": {"pool": "gpu"}}},
        {"metadata": {"labels": {label: None}}},
        {"metadata": {"annotations": {"example.com/a": "b"}}},
        {"metadata": {"finalizers": ["example.com/a"]}},
        {"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": "gone", "uid": "1"}]}},
    ]


def test_on_a_node_it_changes_only_its_own_labels(cluster, account):
    node = cluster.add_node("a")
    changes = [
        *metadata_changes("kubernetes.io/os"),
        {"metadata": {"labels": {"steer.podberth.dev.example.com/a": "b"}}},
        {"spec": {"taints": [build.taint("a:NoExecute")]}},
        {"spec": {"unschedulable": True}},
    ]
    assert_confined(cluster, account, node, changes)
    key = "steer.podberth.dev/agent"
    assert key in account.label(node, {key: "true"})["metadata"]["labels"]
    assert key not in account.label(node, {key: None})["metadata"]["labels"]


def test_it_releases_a_held_pod_and_changes_nothing_else(cluster, account):
    pod = cluster.create(build.pod("held", labels={"app": "held"}, schedulingGates=[GATE, OTHER_GATE]))
    changes = [
        *metadata_changes("app"),
        {"spec": {"containers": [{"name": pod["spec"]["containers"][0]["name"], "image": "other"}]}},
        {"spec": {"activeDeadlineSeconds": 1}},
        {"spec": {"schedulingGates": None}},
    ]
    assert_confined(cluster, account, pod, changes)

    release = {
        "nodeSelector": {"pool": "backup"},
        "affinity": build.node_affinity({"zone": "a"}),
        "tolerations": pod["spec"]["tolerations"] + TOLERATIONS,
        "schedulingGates": [OTHER_GATE],
    }
    trace = {"podberth.dev/placed-by": "p", "karpenter.sh/do-not-disrupt": "true"}
    released = account.patch(pod, {"metadata": {"annotations": trace}, "spec": release})
    assert released["spec"] == pod["spec"] | release
    unprotect = {"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": None}}}
    assert_confined(cluster, account, pod, [{"spec": {"nodeSelector": {"disk": "ssd"}}}, unprotect])


def test_on_a_daemon_set_it_changes_only_where_the_daemon_runs(cluster, account):
    daemons = cluster.create(build.daemon_set("agent", metadata={"labels": {"app": "agent"}}))
    container = daemons["spec"]["template"]["spec"]["containers"][0]["name"]
    changes = [
        *metadata_changes("app"),
        {"spec": {"minReadySeconds": 5}},
        {"spec": {"template": {"metadata": {"labels": {"a": "b"}}}}},
        {"spec": {"template": {"spec": {"serviceAccountName": "other"}}}},
        {"spec": {"template": {"spec": {"containers": [{"name": container, "image": "other"}]}}}},
    ]
    assert_confined(cluster, account, daemons, changes)

    steering = {"nodeSelector": {"steer.podberth.dev/agent": "true"}, "tolerations": TOLERATIONS}
    change = {"metadata": {"annotations": {"podberth.dev/steer-key": "k"}}, "spec": {"template": {"spec": steering}}}
    assert account.patch(daemons, change)["spec"]["template"]["spec"].items() >= steering.items()


def test_it_can_evict_a_pod_but_not_delete_create_or_bind_one(cluster, account):
    pod = cluster.create(build.pod("p"))
    binding = {"metadata": {"name": "p"}, "target": {"kind": "Node", "name": "a"}}
    assert "cannot delete" in refusal(account.delete, pod)
    assert "cannot create" in refusal(account.create, build.pod("q"))
    assert account.create(build.pod("q"), dry_run=True) and not cluster.find("Pod", "q")
    assert "cannot create" in refusal(account.request, "POST", account.path(pod, subresource="binding"), binding)
    account.evict(pod)
    cluster.wait_gone(pod)


@pytest.mark.parametrize(
    ("api_version", "kind", "name"),
    [
        ("v1", "Secret", "podberth-webhook-tls"),
        ("coordination.k8s.io/v1", "Lease", "podberth"),
        ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "podberth"),
    ],
)
def test_it_reaches_its_own_object_of_a_kind_and_no_other(cluster, account, identity, api_version, kind, name):
    def named(name, namespace=identity.namespace):
        scope = {"namespace": namespace} if cluster.resource(kind, api_version).namespaced else {}
        return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **scope}}

    account.replace(account.apply(named(name)))
    assert len(account.list(kind, namespace=identity.namespace, fields=f"metadata.name={name}")) == 1

    assert "forbidden" in refusal(account.list, kind, namespace=identity.namespace)
    assert "forbidden" in refusal(account.create, named("new"))
    others = [named("other")] + ([named(name, cluster.namespace)] if kind != "MutatingWebhookConfiguration" else [])
    for other in map(cluster.create, others):
        for call in (account.get, account.apply, account.replace, account.delete):
            assert "forbidden" in refusal(call, other), (call.__name__, other)


def test_admins_write_policies_and_editors_and_viewers_only_read_them(identity, cluster):
    for role in ("admin", "edit", "view"):
        cluster.create(
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "ClusterRoleBinding",
                "metadata": {"name": f"some-{role}"},
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role},
                "subjects": [{"kind": "User", "name": role}],
            }
        )

    def allowed(user, resource):
        def may(verb):
            attributes = {"group": "podberth.dev", "resource": resource, "verb": verb}
            review = {"spec": {"user": user, "resourceAttributes": attributes}}
            return cluster.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]

        return [verb for verb in ("list", "create", "patch", "delete") if may(verb)["allowed"]]

    eventually(lambda: allowed("admin", "placementpolicies"), equals=["list", "create", "patch", "delete"])
    eventually(lambda: allowed("admin", "clusterplacementpolicies"), equals=["list"])
    for user in ("edit", "view", identity.user):
        eventually(lambda user=user: allowed(user, "placementpolicies"), equals=["list"])
    for user in ("admin", "edit"):
        eventually(lambda user=user: allowed(user, "podmoves"), equals=["list", "create", "delete"])
    eventually(lambda: allowed("view", "podmoves"), equals=["list"])
    assert allowed(identity.user, "podmoves") == ["list", "create", "patch", "delete"]
