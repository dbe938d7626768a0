"""Which pods a policy reaches, what its static rules add, and its status, on the real control plane."""

import pytest

from podberth.model import names
from podberth.sandbox.processes import free_port
from tests.harness import ApiError, build, condition, consistently, eventually, name_of
from tests.harness.proxy import FaultProxy
from tests.operator.place.shapes import (
    ARCH,
    BACKUP,
    OS,
    POOL,
    add_pool,
    annotation,
    custom,
    lands,
    node_terms,
    original,
    owned_by,
    pod_of,
    stand_in_crd,
    told,
)


def selecting(**labels):
    return {"nodeSelector": labels}


def placed_by(cluster, **pod):
    return annotation(cluster.create(build.pod("probe", **pod), dry_run=True), names.PLACED_BY)


def reason(cluster, policy):
    ready = condition(cluster.get(policy))
    return ready["status"], ready["reason"]


def test_a_cron_jobs_pods_land_in_the_backup_pool_of_a_mixed_cluster(cluster, operator):
    cluster.add_node("plain")
    for name, labels in {"windows": {OS: "windows"}, "arm": {ARCH: "arm64"}}.items():
        cluster.add_node(name, labels)
        cluster.add_node(f"pool-{name}", labels | {"pool": "backup"}, taints=["backups:NoSchedule"])
    elder = cluster.create(build.pod("elder", labels=BACKUP, nodeSelector={build.HOSTNAME: "plain"}))
    selector = {"pool": "backup", OS: "linux", ARCH: "amd64"}
    cluster.apply_policy(build.policy("backups", BACKUP, place=POOL | {"nodeSelector": selector}))
    own = {"key": "mine", "operator": "Equal", "value": "x", "effect": "NoExecute", "tolerationSeconds": 7}
    cron_job = cluster.create(build.cron_job("dump", labels=BACKUP, tolerations=[own]))

    # The pool has no suitable node yet, and an autoscaler must see what is wanted.
    pod = pod_of(cluster, cluster.trigger(cron_job))
    assert pod["spec"]["nodeSelector"] == selector
    told(cluster, pod, "FailedScheduling")
    add_pool(cluster)
    assert [lands(cluster, each) for each in (pod, cluster.trigger(cron_job))] == ["pool-1"] * 2

    tolerations = original(pod)["tolerations"]
    assert (tolerations[0], original(pod).keys()) == (own, {"tolerations"})
    assert pod["spec"]["tolerations"] == tolerations + POOL["tolerations"]
    assert annotation(pod, names.PLACED_BY) == f"{cluster.namespace}/backups"

    updated = cluster.update(elder, lambda body: body["spec"]["containers"][0].update(image="example.invalid/app:2"))
    assert (updated["spec"]["tolerations"], annotation(updated, names.PLACED_BY)) == (
        elder["spec"]["tolerations"],
        None,
    )
    cluster.delete(elder)
    cluster.wait_gone(elder)


def test_a_or_b_under_c_or_d_fits_exactly_the_intersection(cluster, operator):
    for first in "abx":
        for second in "cdx":
            cluster.add_node(first + second, {"first": first, "second": second})
    either = build.node_affinity({"second": "c"}, {"second": "d"})
    cluster.apply_policy(build.policy("p", place={"affinity": either}))
    own = build.node_affinity({"first": "a"}, {"first": "b"}) | build.pod_anti_affinity({"app": "web"})

    web = cluster.create(build.deployment("web", 5, affinity=own))

    eventually(lambda: cluster.placement(web), equals=["ac", "ad", "bc", "bd"])
    (spare,) = eventually(lambda: [pod for pod in cluster.pods(web) if pod["status"]["phase"] == "Pending"])
    told(cluster, spare, "FailedScheduling", "5 node(s) didn't match Pod's node affinity")
    assert len(node_terms(spare)) == 4


def test_reach_and_exclude(cluster, operator):
    here, prod = cluster.namespace, cluster.add_namespace(labels={"env": "prod"})
    opted_out = cluster.add_namespace(labels={"env": "prod", "placement": "off"})
    cron_job = cluster.create(build.cron_job("skipped"))
    job = cluster.create(build.job("job", metadata=owned_by(cron_job), spec={"suspend": True}))
    exclude = [
        {"podSelector": {"matchLabels": {"skip": "me"}}},
        {"namespaceSelector": {"matchLabels": {"placement": "off"}}},
        {"owners": [{"apiGroup": "batch", "kind": "CronJob", "name": "skipped"}]},
    ]
    for policy in (
        build.cluster_policy("all", exclude=exclude),
        build.cluster_policy("prod", match={"namespaceSelector": {"matchLabels": {"env": "prod"}}}),
        build.policy("local", BACKUP),
        build.policy("system", BACKUP, namespace="kube-system"),
    ):
        policy["spec"]["place"] = selecting(**{name_of(policy): "yes"})
        cluster.apply_policy(policy)
    mirror = {"annotations": {names.MIRROR: "x"}, "nodeName": "n1"}

    for pod, expected in (
        ({}, "all"),
        ({"labels": BACKUP}, f"all,{here}/local"),
        ({"labels": BACKUP, "namespace": prod}, "all,prod"),
        ({"namespace": opted_out}, "prod"),
        ({"labels": {"skip": "me"}}, None),
        ({"metadata": owned_by(job)}, None),
        ({"namespace": "kube-system"}, None),
        ({"namespace": "kube-node-lease"}, None),
        ({"namespace": "kube-system", "labels": BACKUP}, "kube-system/system"),
        ({"labels": BACKUP | {names.APP_LABEL: names.APP_NAME}}, None),
        ({"labels": BACKUP, **mirror}, None),
    ):
        assert placed_by(cluster, **pod) == expected, pod
    cluster.label(cluster.get("Namespace", here), {"env": "prod"})
    eventually(lambda: placed_by(cluster), equals="all,prod")


def test_the_pod_wins_then_cluster_policies_then_priority_then_name(cluster, operator):
    keys = ["own", "k1", "k2", "k3", "k4"]
    policies = [
        build.cluster_policy("z", priority=-9),
        build.policy("y", priority=5),
        build.policy("a"),
        build.policy("b"),
    ]
    for rank, policy in enumerate(policies):
        policy["spec"]["place"] = POOL | selecting(**dict.fromkeys(keys[: rank + 2], name_of(policy)))
        cluster.apply_policy(policy)

    pod = cluster.create(build.pod("pod", nodeSelector={"own": "pod"}))

    assert pod["spec"]["nodeSelector"] == dict(zip(keys, ["pod", "z", "y", "a", "b"], strict=True))
    assert pod["spec"]["tolerations"][2:] == POOL["tolerations"]
    assert annotation(pod, names.PLACED_BY) == ",".join(["z", *(f"{cluster.namespace}/{name}" for name in "yab")])
    told(cluster, pod, "RuleYielded", "keeps own=pod from its own selector, not own=z")


def test_a_dry_run_policy_reports_and_changes_nothing_until_it_is_active(cluster, operator):
    cluster.add_node("plain")
    policy = cluster.apply_policy(build.policy("p", BACKUP, mode="DryRun", place=POOL))

    pod = cluster.create(build.pod("pod", labels=BACKUP))

    assert ("nodeSelector" in pod["spec"], "annotations" in pod["metadata"]) == (False, False)
    told(cluster, pod, "DryRun", "would add nodeSelector pool=backup, toleration backups")
    assert reason(cluster, policy) == ("True", "DryRun")

    def table():
        return [line.split()[:5] for line in cluster.kubectl("get", "placementpolicy").stdout.splitlines()]

    eventually(lambda: cluster.get(policy)["status"]["violations"], equals=1)
    eventually(table, equals=[["NAME", "MODE", "READY", "MATCHED", "VIOLATIONS"], ["p", "DryRun", "True", "1", "1"]])

    active = cluster.apply_policy(build.policy("p", BACKUP, mode="Active", place=POOL))
    assert placed_by(cluster, labels=BACKUP) == f"{cluster.namespace}/p"
    assert (active["status"]["observedGeneration"], reason(cluster, policy)) == (2, ("True", "Active"))
    assert condition(active)["lastTransitionTime"] == condition(policy)["lastTransitionTime"]

    cluster.delete(pod, grace=0)
    eventually(lambda: [cluster.get(policy)["status"][count] for count in ("matchedPods", "violations")], equals=[0, 0])
    version = cluster.get(policy)["metadata"]["resourceVersion"]
    consistently(lambda: cluster.get(policy)["metadata"]["resourceVersion"], equals=version, seconds=1)


def test_a_priority_class_replaces_only_none_or_the_default_and_a_missing_one_is_skipped(cluster, operator):
    policy = cluster.apply_policy(build.policy("p", place=POOL | {"priorityClassName": "low"}), ready=False)
    assert reason(cluster, policy) == ("False", "PriorityClassNotFound")
    pod = cluster.create(build.pod("pod"))
    assert ("priorityClassName" in pod["spec"], pod["spec"]["nodeSelector"]) == (False, POOL["nodeSelector"])
    told(cluster, pod, "PriorityClassNotFound", '"low"')

    cluster.create(build.priority_class("usual", 100, globalDefault=True))
    cluster.create(build.priority_class("high", 1000))
    cluster.create(build.priority_class("low", -10, preemptionPolicy="Never"))
    eventually(lambda: reason(cluster, policy), equals=("True", "Active"))

    def priority(**pod):
        spec = cluster.create(build.pod("probe", **pod), dry_run=True)["spec"]
        return spec["priorityClassName"], spec["priority"], spec["preemptionPolicy"]

    assert priority() == priority(priorityClassName="usual") == ("low", -10, "Never")
    assert priority(priorityClassName="high") == ("high", 1000, "PreemptLowerPriority")


def test_an_owner_that_cannot_be_read_is_named_in_the_status_until_access_is_granted(cluster, identity, start_operator):
    group = "tasks.example.com"
    cluster.install_crds(stand_in_crd(group, kind, "v1") for kind in ("Plan", "Run"))
    plan = custom(cluster, f"{group}/v1", "Plan", "plan")
    run = custom(cluster, f"{group}/v1", "Run", "run", plan)
    operator = start_operator()
    policy = cluster.apply_policy(
        build.policy("p", match={"owners": [{"apiGroup": group, "kind": "Plan"}]}, place=POOL)
    )

    pod = cluster.create(build.pod("pod", metadata=owned_by(run)))

    assert annotation(pod, names.PLACED_BY) is None
    eventually(lambda: reason(cluster, policy), equals=("False", "OwnerUnreadable"))
    assert f'--owner-groups lacks "{group}"' in condition(cluster.get(policy))["message"]

    operator.stop()
    start_operator("--owner-groups", f"batch,{group}")
    eventually(lambda: "forbidden" in condition(cluster.get(policy))["message"])
    assert f"Run {cluster.namespace}/run" in condition(cluster.get(policy))["message"]

    header = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "tasks"}}
    cluster.create(header | {"kind": "Role", "rules": [{"apiGroups": [group], "resources": ["*"], "verbs": ["get"]}]})
    binding = {"roleRef": {"kind": "Role", "name": "tasks"}, "subjects": [{"kind": "User", "name": identity.user}]}
    cluster.create(header | {"kind": "RoleBinding"} | binding)
    eventually(lambda: reason(cluster, policy), equals=("True", "Active"), seconds=45)
    assert placed_by(cluster, metadata=owned_by(run))

    # The grant is for this namespace alone, and a refusal elsewhere must not stop look-ups here.
    cluster.apply_policy(build.cluster_policy("all", match=policy["spec"]["match"], place=POOL))
    stray = {"ownerReferences": [build.owner_reference(run) | {"uid": "stray"}]}
    assert placed_by(cluster, namespace=cluster.add_namespace(), metadata=stray) is None
    assert placed_by(cluster, metadata=owned_by(custom(cluster, f"{group}/v1", "Run", "next", plan)))


def test_owner_look_ups_are_bounded_and_a_nameless_owner_harms_no_other_pod(cluster, operator):
    cluster.apply_policy(build.policy("p", match={"owners": [{"apiGroup": "batch", "kind": "CronJob"}]}, place=POOL))
    cron_job = cluster.create(build.cron_job("nightly"))
    job = cluster.create(build.job("job", metadata=owned_by(cron_job), spec={"suspend": True}))
    reference = build.owner_reference(job, controller=False)

    def misses():
        wanted = ("apiserver_request_total{", 'code="404"', 'resource="jobs"', 'verb="GET"')
        lines = cluster.request("GET", "/metrics").splitlines()
        return sum(float(line.split()[-1]) for line in lines if all(part in line for part in wanted))

    before, absent = misses(), [reference | {"name": f"absent-{n}", "uid": f"absent-{n}"} for n in range(200)]
    assert placed_by(cluster, metadata={"ownerReferences": absent}) is None
    assert 0 < misses() - before <= 3 * 32  # An unplaced pod is sent three times.

    with pytest.raises(ApiError, match="ownerReferences"):
        placed_by(cluster, metadata={"ownerReferences": [reference | {"name": "", "uid": "nameless"}]})
    assert placed_by(cluster, metadata=owned_by(job))


def test_a_policy_is_not_ready_until_the_api_server_can_call_the_webhook(cluster, start_operator):
    port = free_port()
    with FaultProxy(port) as link:
        link.refuse()
        start_operator("--webhook-url", link.url, "--webhook-address", f"127.0.0.1:{port}")
        policy = cluster.apply_policy(build.policy("p", place=POOL), ready=False)
        assert (reason(cluster, policy), placed_by(cluster)) == (("False", "WebhookUnavailable"), None)

        link.resume()
        eventually(lambda: reason(cluster, policy), equals=("True", "Active"))
        assert placed_by(cluster) == f"{cluster.namespace}/p"


def test_a_pod_that_inherits_from_a_daemon_minds_cordons_and_dead_nodes(cluster, operator):
    for name in ("a", "b"):
        cluster.add_node(name, {"pool": "storage"})
    rules = {"affinity": build.node_affinity({"pool": "storage"}), "tolerations": [{"operator": "Exists"}]}
    cluster.wait_pods(cluster.create(build.daemon_set("agent", **rules)), 2)
    cluster.apply_policy(
        build.policy("p", {"app": "job"}, place={"inheritFrom": {"podSelector": {"matchLabels": {"app": "agent"}}}})
    )
    cluster.cordon("a")

    spec = cluster.wait_running(cluster.create(build.pod("job")))["spec"]
    assert (spec["nodeName"], spec["affinity"]) == ("b", rules["affinity"])
    assert [each.get("tolerationSeconds") for each in spec["tolerations"]] == [300, 300]
