"""The recipes for Crunchy PGO, unchanged, on the pods that the real operator makes."""

import pytest

from neighbours.backup_operator import FOREIGN_PLATFORMS, ROOMY, SMALL, TAINTED
from neighbours.pgo import CLOUD_REPO
from tests.harness import build, consistently, eventually, name_of, node_of
from tests.operator.place.shapes import DATABASE, PGO, gates, lands, pod_of, told


def in_pool(pool):
    return {"affinity": build.node_affinity({"pool": pool}), "tolerations": DATABASE}


def one_a_node(pool):
    rules = in_pool(pool)
    return rules | {"affinity": rules["affinity"] | build.pod_anti_affinity({f"{PGO}/data": "postgres"})}


def nodes_of(pods):
    return [node_of(pod) for pod in pods]


def test_backups_stay_off_windows_and_arm64(pgo, podberth):
    pgo.add_node("plain", **SMALL)
    for name, labels in FOREIGN_PLATFORMS.items():
        pgo.add_node(name, labels, **ROOMY)
    podberth.apply("linux-amd64.yaml")
    hippo = pgo.create("hippo")

    assert nodes_of([*hippo.every_backup(), *hippo.instances, hippo.repo_host()]) == ["plain"] * 5
    pgo.assert_no_fight(jobs=3)


def test_backups_run_on_infrastructure_nodes_and_nothing_else_does(pgo, podberth, cluster):
    infra, taints = {"node-role.kubernetes.io/infra": ""}, ["node-role.kubernetes.io/infra:NoSchedule"]
    pgo.add_node("plain")
    pgo.add_node("infra", infra, taints=taints, **SMALL)
    for name, labels in FOREIGN_PLATFORMS.items():
        pgo.add_node(name, infra | labels, taints=taints, **ROOMY)
    podberth.apply("pgo-infrastructure-nodes.yaml")
    hippo = pgo.create("hippo")

    assert nodes_of(hippo.every_backup()) == ["infra"] * 3
    assert nodes_of([*hippo.instances, hippo.repo_host()]) == ["plain"] * 2
    assert lands(cluster, hippo.restore_job()) == "plain"
    pgo.assert_no_fight(jobs=4)


def test_backups_are_placed_like_their_own_repo_host(pgo, podberth):
    pgo.add_node("plain", **ROOMY)
    for name in ("hippo", "rhino"):
        pgo.add_node(f"{name}-repos", {"pool": name}, **TAINTED)
    podberth.apply("pgo-like-repo-host.yaml")
    hippo, rhino = (pgo.create(name, repo_host=in_pool(name)) for name in ("hippo", "rhino"))

    assert nodes_of(hippo.every_backup()) == ["hippo-repos"] * 3
    assert nodes_of(rhino.every_backup()) == ["rhino-repos"] * 3
    pgo.assert_no_fight(jobs=6)


def test_a_backup_with_no_repo_host_waits_until_its_cluster_is_excluded(pgo, podberth, cluster):
    pgo.add_node("plain")
    policy = podberth.apply("pgo-like-repo-host.yaml")
    hippo = pgo.create("hippo", repo=CLOUD_REPO)

    told(cluster, pod_of(cluster, hippo.first_job()), "Held", "cluster=hippo", "to inherit from")
    cluster.patch(policy, {"spec": {"exclude": [{"podSelector": {"matchLabels": {f"{PGO}/cluster": "hippo"}}}]}})
    assert nodes_of(hippo.every_backup()) == ["plain"] * 3
    pgo.assert_no_fight(jobs=3)


def test_backups_run_beside_their_own_primary_through_a_failover(pgo, podberth, cluster):
    pgo.add_node("plain", **ROOMY)
    for name, pool in {"a": "hippo", "b": "hippo", "c": "rhino"}.items():
        pgo.add_node(name, {"pool": pool}, **TAINTED)
    podberth.apply("pgo-beside-primary.yaml")
    hippo = pgo.create("hippo", replicas=2, instances=one_a_node("hippo"))
    rhino = pgo.create("rhino", instances=in_pool("rhino"), repo=CLOUD_REPO)
    old, new = hippo.instances

    assert nodes_of(hippo.every_backup()) == [node_of(old)] * 3
    assert nodes_of(rhino.every_backup()) == ["c"] * 3

    hippo.elect(None)
    probe = build.pod("probe", labels={f"{PGO}/cluster": "hippo", f"{PGO}/pgbackrest-backup": "manual"})
    eventually(lambda: gates(cluster.create(probe, dry_run=True)))
    meanwhile = hippo.scheduled_job()
    told(cluster, pod_of(cluster, meanwhile), "Held", "role=master")
    hippo.elect(new)
    assert nodes_of([pgo.finish(meanwhile), hippo.manual_backup()]) == [node_of(new)] * 2
    pgo.assert_no_fight(jobs=8)


@pytest.mark.parametrize("replicas", [1, 2])
def test_a_default_policy_evicts_no_instance(pgo, podberth, cluster, replicas):
    for number in range(replicas):
        pgo.add_node(f"old-{number}", {"pool": "db"})
    hippo = pgo.create("hippo", replicas=replicas, instances=one_a_node("db"), repo_host=in_pool("db"))
    hippo.first_backup()
    pods = [*hippo.instances, hippo.repo_host()]
    policy = podberth.enforce_by_default()
    for number in range(replicas):
        pgo.add_node(f"new-{number}", {"pool": "db"})
    for number in range(replicas):
        cluster.label(f"old-{number}", {"pool": None})

    consistently(pgo.evictions, equals=set(), seconds=35)  # Longer than the default of `after`.
    for pod in pods:
        told(cluster, pod, "Protected", "LastReplica")
    pgo.assert_no_fight(jobs=1)

    # The protection is all that held them.
    cluster.patch(policy, {"spec": {"enforce": {"protect": [], "after": "0s"}}})
    eventually(lambda: pgo.evictions() & {name_of(pod) for pod in hippo.instances}, seconds=90)
