"""The scheduling gate: what a held pod gets when, and every way out."""

import pytest

from podberth.model import names
from tests.harness import ApiError, build, consistently, eventually
from tests.operator.place.shapes import (
    BACKUP,
    FOLLOW_DB,
    POOL,
    add_pool,
    annotation,
    created_until,
    gates,
    lands,
    node_terms,
    released,
    told,
)

FOLLOWING = POOL | {"follow": FOLLOW_DB}


def test_a_held_pod_is_released_unpinned_after_wait_or_when_its_policy_goes(cluster, operator):
    add_pool(cluster)
    cluster.add_node("drained")
    cluster.add_claim("data")
    cluster.create(build.pod("app", claims=["data"], nodeName="drained"))
    cluster.cordon("drained")
    cluster.apply_policy(build.policy("hasty", BACKUP, place=POOL | {"wait": "2s"}))
    doomed = cluster.apply_policy(build.policy("doomed", {"app": "orphan"}, place=FOLLOWING))
    job = cluster.create(build.job("backup", labels=BACKUP, claims=["data"]))
    orphan = cluster.create(build.pod("orphan"))

    assert lands(cluster, job) == "pool-1"
    assert told(cluster, cluster.pods(job)[0], "WaitExpired", "2s", "/app", "cordoned")["type"] == "Warning"
    assert cluster.get(job)["status"].get("failed", 0) == 0

    assert gates(cluster.get(orphan)) == [names.GATE]
    cluster.delete(doomed)
    told(cluster, orphan, "PolicyGone", "/doomed")
    orphan = released(cluster, orphan)
    assert ("nodeSelector" in orphan["spec"], annotation(orphan, names.PLACED_BY)) == (False, None)


def test_a_held_pod_gets_pod_rules_at_once_node_rules_at_release_and_keeps_other_gates(cluster, operator):
    for name, disk in (("a", "hdd"), ("b", "ssd"), ("c", "ssd")):
        cluster.add_node(name, {"disk": disk, "tier": "1"})
    cluster.create(build.priority_class("low", -5))
    place = {
        "inheritFrom": FOLLOW_DB,
        "affinity": build.node_affinity({"disk": "hdd"}, {"disk": "ssd"}) | build.pod_anti_affinity({"app": "web"}),
        "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "disk", "whenUnsatisfiable": "ScheduleAnyway"}],
        "priorityClassName": "low",
    }
    cluster.apply_policy(build.policy("p", BACKUP, place=place))
    queue = [{"name": "example.com/queue"}]
    pod = cluster.create(
        build.pod("p", labels=BACKUP, schedulingGates=queue, affinity=build.node_affinity({"tier": "1"}))
    )
    bound = cluster.create(build.pod("bound", labels=BACKUP, nodeName="a"))
    filler = {"filler": "x" * (256 * 1024 - 20)}
    stuffed = cluster.create(build.pod("stuffed", labels=BACKUP, annotations=filler))

    assert (gates(pod), gates(bound), gates(stuffed)) == (["example.com/queue", names.GATE], [], [names.GATE])
    assert pod["spec"]["affinity"] == build.node_affinity({"tier": "1"}) | build.pod_anti_affinity({"app": "web"})
    assert (pod["spec"]["priority"], len(pod["spec"]["topologySpreadConstraints"])) == (-5, 1)
    eventually(lambda: operator.metric("podberth_held_pods"), equals=2)

    cluster.create(build.pod("db"))
    pod, stuffed = released(cluster, pod), released(cluster, stuffed)
    assert gates(pod) == ["example.com/queue"]
    assert node_terms(pod) == [build.node_term({"tier": "1", "disk": "ssd"})]
    assert (len(node_terms(stuffed)), stuffed["metadata"]["annotations"].keys()) == (2, filler.keys())


def test_a_rejected_release_removes_only_the_gate(cluster, operator):
    cluster.add_node("plain")
    cluster.apply_policy(build.policy("p", BACKUP, place=FOLLOWING))
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE", "UPDATE"]}
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "no-pins"}}
    validation = {"expression": "!has(object.spec.affinity)", "message": "no affinity here"}
    spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}
    cluster.create(header | {"kind": "ValidatingAdmissionPolicy", "spec": spec})
    here = {"namespaceSelector": {"matchLabels": {names.NAMESPACE_NAME: cluster.namespace}}}
    binding = {"policyName": "no-pins", "validationActions": ["Deny"], "matchResources": here}
    cluster.create(header | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})

    def refuses_affinity():
        try:
            cluster.create(build.pod("probe", affinity=build.node_affinity({"a": "b"})), dry_run=True)
        except ApiError as error:
            return "no affinity here" in str(error)
        return False

    eventually(refuses_affinity)
    pod = cluster.create(build.pod("backup", labels=BACKUP))
    cluster.create(build.pod("db"))

    told(cluster, pod, "ReleaseRejected", "no affinity here")
    assert lands(cluster, pod) == "plain"
    assert cluster.get(pod)["spec"]["tolerations"] == pod["spec"]["tolerations"]
    assert operator.metric("podberth_releases_total", result="rejected") == 1


def test_an_outage_refuses_no_pod_keeps_held_pods_and_is_made_up_for(cluster, operator):
    add_pool(cluster)
    cluster.add_node("plain")
    policy = cluster.apply_policy(build.policy("p", BACKUP, place=FOLLOWING))
    cluster.apply_policy(build.policy("pool", {"app": "slipped"}, place=POOL))
    held = cluster.create(build.pod("held", labels=BACKUP))
    operator.stop()

    slipped = cluster.create(build.pod("slipped"))
    cluster.wait_running(cluster.create(build.pod("db")))
    assert lands(cluster, slipped) == "plain"
    consistently(lambda: gates(cluster.get(held)), equals=[names.GATE], seconds=0.5)

    operator.start()
    assert lands(cluster, held) == "plain"
    assert annotation(cluster.get(held), names.PINNED_TO) == "plain"
    assert told(cluster, slipped, "PlacementMissed", "/pool", "pool=backup")["type"] == "Warning"
    eventually(lambda: cluster.get("PlacementPolicy", "pool")["status"]["violations"], equals=1)
    assert (cluster.events(held, "PlacementMissed"), cluster.get(policy)["status"]["violations"]) == ([], 0)


def test_a_dry_run_request_is_answered_in_full_and_leaves_nothing_behind(cluster, operator):
    cluster.add_node("n1")
    cluster.add_claim("data")
    policy = cluster.apply_policy(build.policy("p", BACKUP, place=POOL))
    pod = build.pod("ghost", labels=BACKUP, claims=["data"])
    assert gates(cluster.create(pod, dry_run=True)) == [names.GATE]

    # Had the dry run counted as the claim's first user, this one would wait for it.
    real = cluster.create(build.pod("real", labels=BACKUP, claims=["data"], nodeSelector={"pool": "late"}))
    assert released(cluster, real)["spec"]["nodeSelector"] == {"pool": "late"}
    cluster.label("n1", {"pool": "late"})
    created_until(cluster, pod, lambda made: annotation(made, names.PINNED_TO) == "n1")

    eventually(lambda: cluster.get(policy)["status"]["matchedPods"], equals=1)
    consistently(lambda: cluster.events(pod), equals=[], seconds=0.5)
    assert cluster.events(real, "Held") == []
    with pytest.raises(ApiError, match="not found"):
        cluster.get(pod)
