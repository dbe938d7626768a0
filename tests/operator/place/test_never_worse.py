"""Pods that run without podberth run with it too, on the real control plane."""

import json
import signal

from podberth.model import names
from tests.harness import build, eventually
from tests.operator.place.shapes import (
    BACKUP,
    FOLLOW_DB,
    NFS,
    NFS_DRIVER,
    POOL,
    annotation,
    gates,
    lands,
    node_terms,
    pod_of,
    released,
    told,
)

UNREACHABLE = "node.kubernetes.io/unreachable"
# Its Service does not exist, so the API server answers 500 to a release that adds a nodeSelector.
FAILS_RELEASES = {
    "apiVersion": "admissionregistration.k8s.io/v1",
    "kind": "ValidatingWebhookConfiguration",
    "metadata": {"name": "broken"},
    "webhooks": [
        {
            "name": "broken.example.com",
            "clientConfig": {"service": {"namespace": "default", "name": "absent"}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["UPDATE"]}],
            "objectSelector": {"matchLabels": {"release": "fails"}},
            "matchConditions": [{"name": "selects", "expression": "has(object.spec.nodeSelector)"}],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
    ],
}


def test_a_pool_yields_to_a_zone_nfs_ties_no_replicas_and_a_toleration_beats_the_default(cluster, operator):
    cluster.create(NFS_DRIVER)
    for name, labels in {"b1": {}, "b2": {}, "c1": {"pool": "backup"}}.items():
        cluster.add_node(name, labels | {build.ZONE: name[0], "tier": "1"})
    cluster.add_claim("zonal", reachable_from={build.ZONE: "b"})
    cluster.add_claim("csi", **NFS)
    cluster.add_claim("built-in", csi=None, nfs={"server": "nfs.invalid", "path": "/"})
    hasty = {"key": UNREACHABLE, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 2}
    cluster.apply(build.policy("empty-pool", {"app": "patient"}, place={"nodeSelector": {"pool": "none-yet"}}))
    cluster.apply(build.policy("shared", {"nfs": "yes"}, place={"nodeSelector": {"tier": "1"}}))
    cluster.apply(build.policy("hasty", {"hasty": "yes"}, place={"tolerations": [hasty]}))
    cluster.apply_policy(build.policy("pool", BACKUP, place=POOL))

    backup = cluster.create(build.pod("backup", labels=BACKUP, claims=["zonal"]))
    assert lands(cluster, backup) in ("b1", "b2")
    told(cluster, backup, "RuleYielded", "pool=backup", '"zonal"')
    cluster.finish_pod(cluster.wait_running(backup))
    patient = cluster.create(build.pod("patient", claims=["zonal"]))
    assert released(cluster, patient)["spec"]["nodeSelector"] == {"pool": "none-yet"}

    for claim in ("csi", "built-in"):
        apart = build.pod_anti_affinity({"app": claim})
        replicas = cluster.create(build.deployment(claim, 2, labels={"nfs": "yes"}, claims=[claim], affinity=apart))
        assert [node_terms(pod) for pod in cluster.wait_pods(replicas, 2)] == [None, None]

    cluster.add_claim("unused")
    here = {"nodeSelector": {"pool": "backup"}}
    at_once = cluster.create(build.pod("at-once", labels={"hasty": "yes"}, **here))
    at_release = cluster.create(build.pod("at-release", labels={"hasty": "yes"}, claims=["unused"], **here))
    bystander = cluster.create(build.pod("bystander", **here))
    assert (gates(at_once), gates(at_release)) == ([], [names.GATE])
    for pod in (at_once, at_release, bystander):
        cluster.wait_running(pod)
    cluster.taint("c1", f"{UNREACHABLE}:NoExecute")
    for pod in (at_once, at_release):
        cluster.wait_gone(pod)
    cluster.wait_running(bystander)


def as_restored(pod, namespace, labels=None):
    """What Velero sends: no node, no priority, no owner and no status."""
    metadata = {key: pod["metadata"][key] for key in ("name", "labels", "annotations")}
    spec = {key: value for key, value in pod["spec"].items() if key not in ("nodeName", "priority")}
    metadata |= {"namespace": namespace, "labels": labels or metadata["labels"]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def test_a_pinned_job_is_kept_from_karpenter_and_a_restored_one_is_placed_afresh(cluster, operator):
    for name in ("old", "new"):
        cluster.add_node(name, {"disk": "ssd"}, taints=["database:NoSchedule"] if name == "old" else [])
    place = {"follow": FOLLOW_DB, "affinity": build.pod_anti_affinity({"app": "web"}, matchLabelKeys=["role"])}
    same, bare = cluster.add_namespace(), cluster.add_namespace()
    cluster.apply(build.policy("p", BACKUP, namespace=same, place=place))
    cluster.apply_policy(build.policy("p", BACKUP, place=place))
    own = {"labels": BACKUP, "affinity": build.node_affinity({"disk": "ssd"})}
    early = pod_of(cluster, cluster.create(build.job("early", **own)))
    assert gates(early) == [names.GATE]
    cluster.create(build.pod("db", namespace=same, nodeName="new"))
    cluster.create(build.pod("db", nodeName="old", tolerations=[{"key": "database", "operator": "Exists"}]))
    assert lands(cluster, early) == "old"
    late = pod_of(cluster, cluster.create(build.job("late", **own)))
    assert lands(cluster, late) == "old"
    saved = [cluster.get(pod) for pod in (early, late)]
    assert [annotation(pod, names.DO_NOT_DISRUPT) for pod in saved] == ["true", "true"]
    untouched = cluster.create(build.pod("plain", namespace=bare, restartPolicy="Never", **own), dry_run=True)
    cluster.delete("Node", "old")

    for pod in saved:
        afresh = cluster.create(as_restored(pod, same))
        assert (lands(cluster, afresh), annotation(afresh, names.PINNED_TO)) == ("new", "new")
        unplaced = cluster.create(as_restored(pod, bare))
        assert lands(cluster, unplaced) == "new"
        assert not unplaced["metadata"].get("annotations")
        assert names.PLACED_LABEL not in unplaced["metadata"]["labels"]
        for field in ("affinity", "tolerations"):
            assert unplaced["spec"][field] == untouched["spec"][field]

    # Version 0.1 wrote neither the label nor the record of its additions.
    first_version = as_restored(saved[0], bare, {"velero.io/restore-name": "r"})
    first_version["metadata"] |= {"name": "old", "annotations": {names.ORIGINAL: annotation(saved[0], names.ORIGINAL)}}
    assert cluster.create(first_version)["spec"]["affinity"] == untouched["spec"]["affinity"]


def test_a_gated_pod_is_released_whatever_happens_to_its_policy_or_the_watches(cluster, operator):
    cluster.add_node("n")
    fates = {
        "dry-run": {"mode": "DryRun"},
        "unmatched": {"match": {"podSelector": {"matchLabels": {"app": "other"}}}},
        "only-enforces": {"place": None, "enforce": {}},
        "shortened": {"place": {"wait": "0"}},
    }
    policies = [build.policy(name, {"app": name}, place={"follow": FOLLOW_DB, "wait": "9999h"}) for name in fates]
    policies += [build.policy(name, {"app": name}, place=follows(other)) for name, other in ("ab", "ba")]
    cluster.create(FAILS_RELEASES)
    brief = {"follow": FOLLOW_DB, "wait": "1s", "nodeSelector": {build.HOSTNAME: "n"}}
    policies.append(build.policy("blind", {"app": "blind"}, place=brief))
    for policy in policies:
        cluster.apply(policy)
    cluster.apply_policy(policies[-1])
    pods = [cluster.create(build.pod(name)) for name in (*fates, "a", "b")]
    assert [gates(pod) for pod in pods] == [[names.GATE]] * 6

    for policy, change in zip(policies, fates.values(), strict=False):
        cluster.patch(policy, {"spec": change})

    assert [lands(cluster, pod) for pod in pods] == ["n"] * 6
    told(cluster, pods[-2], "RuleYielded", "in turn waiting")
    assert annotation(cluster.get(pods[-1]), names.PINNED_TO) == "n"

    role = cluster.get("ClusterRole", "podberth")
    watches_less = json.loads(json.dumps(role["rules"]).replace('"clusterplacementpolicies"', '"nothing"'))
    try:
        cluster.update(role, lambda body: body.update(rules=watches_less))

        def lose_the_watch():
            operator.signal(signal.SIGUSR1)
            return "forbidden" in operator.log()

        eventually(lose_the_watch)
        blind = cluster.create(build.pod("blind"))
        failing = cluster.create(build.pod("failing", labels={"app": "blind", "release": "fails"}))
        assert (gates(blind), gates(failing)) == ([names.GATE], [names.GATE])
        assert (lands(cluster, blind), lands(cluster, failing)) == ("n", "n")
        assert ["nodeSelector" in cluster.get(pod)["spec"] for pod in (blind, failing)] == [True, False]
        told(cluster, failing, "ReleaseRejected", "could not be written")
        assert operator.metric("podberth_watch_live", resource="clusterplacementpolicies") == 0
    finally:
        cluster.update(role, lambda body: body.update(rules=role["rules"]))


def follows(app):
    return {"follow": {"podSelector": {"matchLabels": {"app": app}}}, "wait": "1h"}
