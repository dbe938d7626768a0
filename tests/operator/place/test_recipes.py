"""Each file in examples/backups, applied as it is, against the pods that the backup tools make."""

from pathlib import Path

import pytest

from podberth.model import names
from tests.harness import build, eventually
from tests.operator.place.shapes import (
    ARCH,
    DATABASE,
    OS,
    PGO,
    RECIPES,
    REQUIRED,
    ROOT,
    add_pool,
    annotation,
    created_until,
    custom,
    gates,
    k8up_job,
    lands,
    node_terms,
    owned_by,
    pgo_backup,
    pgo_instance,
    pgo_stateful_set,
    pod_of,
    recipe,
    told,
)


@pytest.fixture
def apply_recipe(backup_operators, cluster, operator):
    return lambda name: cluster.apply_policy(recipe(name))


def on(host):
    return {"nodeSelector": {build.HOSTNAME: host}, "tolerations": DATABASE}


def test_every_recipe_has_a_test_and_a_how_to():
    recipes = [path.name for path in RECIPES.iterdir()]
    tests, how_tos = Path(__file__).read_text(), (ROOT / "docs" / "backups.md").read_text()
    assert len(recipes) == 10
    assert [name for name in recipes if f'apply_recipe("{name}")' not in tests or name not in how_tos] == []


def test_one_policy_sends_a_schedules_backup_to_its_volume_and_the_rest_to_the_pool(cluster, apply_recipe):
    add_pool(cluster)
    cluster.add_node("plain")
    cluster.add_node("db", taints=["database:NoSchedule"])
    cluster.add_claim("data")
    cluster.wait_running(cluster.create(build.pod("app", claims=["data"], **on("db"))))
    policy = apply_recipe("k8up-schedule.yaml")
    nightly, weekly = (custom(cluster, "k8up.io/v1", "Schedule", name) for name in ("nightly", "weekly"))

    backup = k8up_job(cluster, "Backup", "backup", nightly, claims=["data"], **on("db"))
    chores = [k8up_job(cluster, kind, kind.lower(), nightly) for kind in ("Check", "Prune", "Archive")]
    loose_link = owned_by(cluster.get("Backup", "backup"), controller=False)
    pre_backup = cluster.create(build.deployment("pre-backup", metadata=loose_link))
    other = k8up_job(cluster, "Prune", "other", weekly)

    assert lands(cluster, backup) == "db"
    told(cluster, pod_of(cluster, backup), "RuleYielded", "runs on db, not in pool=backup", '"data"', "/app")
    assert [lands(cluster, workload) for workload in (*chores, pre_backup)] == ["pool-1"] * 4
    assert lands(cluster, other) == "plain"
    assert "annotations" not in pod_of(cluster, other)["metadata"]
    assert "nodeSelector" not in cluster.get(chores[0])["spec"]["template"]["spec"]
    eventually(lambda: cluster.get(policy)["status"]["matchedPods"], equals=5)
    assert cluster.get(policy)["status"]["violations"] == 0


def test_a_restore_runs_where_its_claim_is_in_use_whatever_the_hostname_label(cluster, apply_recipe):
    cluster.add_node("plain")
    cluster.add_node("n1.internal", {build.HOSTNAME: "n1"}, taints=["database:NoSchedule"])
    cluster.add_claim("data")
    cluster.add_claim("fresh")
    cluster.wait_running(cluster.create(build.pod("app", claims=["data"], **on("n1"))))
    apply_recipe("k8up-restores.yaml")

    in_place = k8up_job(cluster, "Restore", "in-place", claims=["data"])
    aside = k8up_job(cluster, "Restore", "aside", claims=["fresh"])
    check = k8up_job(cluster, "Check", "check")
    by_name = k8up_job(cluster, "Restore", "by-name", claims=["data"], **on("n1.internal"))

    assert [lands(cluster, job) for job in (in_place, aside)] == ["n1.internal", "plain"]
    pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n1.internal"]}]}
    assert node_terms(pod_of(cluster, in_place)) == [pin]
    assert annotation(pod_of(cluster, check), names.PLACED_BY) is None
    words = ("kubernetes.io/hostname=n1.internal", 'has the hostname label "n1"')
    assert told(cluster, pod_of(cluster, by_name), "PlacementConflict", *words)["type"] == "Warning"


def test_each_backup_follows_its_own_primary_through_a_failover_but_never_onto_arm64(cluster, apply_recipe):
    cluster.add_node("plain")
    for name in "abc":
        cluster.add_node(name, taints=["database:NoSchedule"])
    cluster.add_node("arm", {ARCH: "arm64"})
    hippo = custom(cluster, f"{PGO}/v1beta1", "PostgresCluster", "hippo")
    rhino, llama = (custom(cluster, f"{PGO}/v1", "PostgresCluster", name) for name in ("rhino", "llama"))
    primary = pgo_instance(cluster, hippo, "hippo-a", "master", **on("a"))
    replica = pgo_instance(cluster, hippo, "hippo-b", "replica", **on("b"))
    pgo_instance(cluster, rhino, "rhino-a", "master", **on("c"))
    pgo_instance(cluster, llama, "llama-a", "master", **on("arm"))
    apply_recipe("pgo-beside-primary.yaml")

    jobs = [pgo_backup(cluster, hippo, "hippo-1"), pgo_backup(cluster, rhino, "rhino-1", "scheduled")]
    assert [lands(cluster, job) for job in jobs] == ["a", "c"]

    on_arm = pgo_backup(cluster, llama, "llama-1", "replica-create")
    assert lands(cluster, on_arm) == "plain"
    assert pod_of(cluster, on_arm)["spec"]["nodeSelector"][ARCH] == "amd64"
    told(cluster, pod_of(cluster, on_arm), "PlacementConflict", "should run on arm", f"{ARCH}=amd64", "not pinned")

    cluster.label(primary, {f"{PGO}/role": "replica"})
    cluster.label(replica, {f"{PGO}/role": "master"})
    assert lands(cluster, pgo_backup(cluster, hippo, "hippo-2")) == "b"


def test_a_backup_waits_for_its_repo_host_and_is_placed_like_it(cluster, apply_recipe):
    cluster.add_node("plain")
    cluster.add_node("wrong-disk", {"pool": "repo", "disk": "ssd"}, taints=["database:NoSchedule"])
    cluster.add_node("repo", {"pool": "repo", "disk": "hdd"}, taints=["database:NoSchedule"])
    hippo, rhino = (custom(cluster, f"{PGO}/v1", "PostgresCluster", name) for name in ("hippo", "rhino"))
    repo_host = {"pgbackrest": "", "pgbackrest-dedicated": "", "data": "pgbackrest"}
    pgo_stateful_set(cluster, rhino, "rhino-repo-host", repo_host)
    apply_recipe("pgo-like-repo-host.yaml")

    early = pgo_backup(cluster, hippo, "early")
    told(cluster, pod_of(cluster, early), "Held", "cluster=hippo", "to inherit from")
    rules = {"nodeSelector": {"pool": "repo"}, "affinity": build.node_affinity({"disk": "hdd"})}
    pgo_stateful_set(cluster, hippo, "hippo-repo-host", repo_host, tolerations=DATABASE, **rules)

    for job in (early, pgo_backup(cluster, hippo, "late", "scheduled")):
        assert lands(cluster, job) == "repo"
        assert {key: pod_of(cluster, job)["spec"][key] for key in rules} == rules


def test_pgo_backups_run_on_infrastructure_nodes_and_the_database_does_not(cluster, apply_recipe):
    infra, taints = {"node-role.kubernetes.io/infra": ""}, ["node-role.kubernetes.io/infra:NoSchedule"]
    cluster.add_node("plain")
    for name, labels in {"infra": {}, "infra-arm": {ARCH: "arm64"}, "infra-windows": {OS: "windows"}}.items():
        cluster.add_node(name, infra | labels, taints=taints)
    apply_recipe("pgo-infrastructure-nodes.yaml")
    hippo = custom(cluster, f"{PGO}/v1", "PostgresCluster", "hippo")

    jobs = [pgo_backup(cluster, hippo, kind, kind) for kind in ("manual", "replica-create", "scheduled")]

    assert [lands(cluster, job) for job in jobs] == ["infra"] * 3
    assert lands(cluster, pgo_instance(cluster, hippo, "hippo-a", "master")) == "plain"


def test_a_cron_job_joins_the_app_that_holds_its_claim_even_an_ephemeral_one(cluster, apply_recipe):
    cluster.add_node("plain")
    cluster.add_node("db", taints=["database:NoSchedule"])
    cluster.add_claim("data")
    cluster.create(build.volume("spare"))
    scratch = [{"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": build.claim("")["spec"]}}}]
    cluster.wait_pods(cluster.create(build.stateful_set("app", claims=["data"], volumes=scratch, **on("db"))))
    apply_recipe("cronjob-shared-claim.yaml")

    for claim in ("data", "app-0-scratch"):
        job = cluster.trigger(cluster.create(build.cron_job(f"dump-{claim}", claims=[claim])))
        assert lands(cluster, job) == "db"
        told(cluster, pod_of(cluster, job), "Pinned", f'"{claim}"', "/app-0")

    template = build.job("x", volumes=scratch)["spec"]["template"]
    own_volume = cluster.create(build.pod("own", metadata=owned_by(job, controller=False)) | {"spec": template["spec"]})
    assert (gates(own_volume), node_terms(own_volume)) == ([], None)
    assert annotation(own_volume, names.PLACED_BY)


def test_a_namespace_stays_on_linux_amd64_but_its_daemons_run_everywhere(cluster, apply_recipe):
    cluster.add_node("plain")
    cluster.add_node("windows", {OS: "windows"})
    cluster.add_node("arm", {ARCH: "arm64"})
    apply_recipe("linux-amd64.yaml")

    web, agent = cluster.create(build.deployment("web", 3)), cluster.create(build.daemon_set("agent"))

    eventually(lambda: cluster.placement(web), equals=["plain"] * 3)
    eventually(lambda: cluster.placement(agent), equals=["arm", "plain", "windows"])
    assert not any("nodeSelector" in pod["spec"] or annotation(pod, names.PLACED_BY) for pod in cluster.pods(agent))
    assert lands(cluster, cluster.create(build.pod("iis", nodeSelector={OS: "windows"}))) == "windows"


def velero_mover(name, group, **pod):
    """As pkg/exposer of Velero 1.18 makes it: a bare pod with a claim of its own, kept off Windows."""
    not_windows = {"matchExpressions": [{"key": OS, "operator": "NotIn", "values": ["windows"]}]}
    affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [not_windows]}}}
    labels = {"velero.io/exposer-pod-group": group}
    return build.pod(name, labels=labels, claims=[name], affinity=affinity, restartPolicy="Never", **pod)


def volsync_mover(name, claims, **pod):
    """As VolSync 0.16 makes it. Only under copyMethod Direct does it get the holder's hostname and tolerations."""
    return build.job(f"volsync-src-{name}", labels={"app.kubernetes.io/created-by": "volsync"}, claims=claims, **pod)


def test_velero_and_volsync_movers_run_in_the_pool_unless_their_volume_is_elsewhere(cluster, apply_recipe):
    add_pool(cluster)
    cluster.add_node("plain", {build.ZONE: "b"})
    cluster.add_node("db", {build.ZONE: "b"}, taints=["database:NoSchedule"])
    for claim in ("upload", "download", "data", "clone", "cache"):
        cluster.add_claim(claim)
    for claim in ("zonal", "zonal-cache"):
        cluster.add_claim(claim, reachable_from={build.ZONE: "b"})
    cluster.wait_running(cluster.create(build.pod("app", claims=["data"], **on("db"))))
    apply_recipe("velero-movers.yaml")
    apply_recipe("volsync-movers.yaml")

    velero = [
        cluster.create(velero_mover("upload", "snapshot-exposer")),
        cluster.create(velero_mover("zonal", "snapshot-exposer")),
        cluster.create(velero_mover("download", "generic-restore-exposer", nodeSelector={build.HOSTNAME: "plain"})),
    ]
    volsync = [
        cluster.create(volsync_mover("snapshot", ["clone", "cache"])),
        cluster.create(volsync_mover("zonal", ["zonal-cache"])),
        cluster.create(volsync_mover("direct", ["data"], **on("db"))),
    ]

    assert [gates(pod) for pod in velero] == [[]] * 3
    assert [lands(cluster, pod) for pod in velero] == ["pool-1", "plain", "plain"]
    assert [lands(cluster, job) for job in volsync] == ["pool-1", "plain", "db"]


def test_a_dump_runs_in_the_zone_of_its_cloudnativepg_primary_through_a_switchover(cluster, apply_recipe):
    for zone in "ab":
        cluster.add_node(f"db-{zone}", {build.ZONE: zone}, taints=["database:NoSchedule"])
        cluster.add_node(f"plain-{zone}", {build.ZONE: zone})

    def instance(name, role, node):
        labels = {"cnpg.io/cluster": name[:-2], "cnpg.io/podRole": "instance", "cnpg.io/instanceRole": role}
        return cluster.wait_running(cluster.create(build.pod(name, labels=labels, **on(node))))

    instance("other-1", "primary", "db-b")
    primary, replica = instance("shop-1", "primary", "db-a"), instance("shop-2", "replica", "db-b")
    apply_recipe("cnpg-beside-primary.yaml")
    dump = {"task": "dump", "cnpg.io/cluster": "shop"}

    assert lands(cluster, cluster.create(build.job("before", labels=dump))) == "plain-a"
    cluster.label(primary, {"cnpg.io/instanceRole": "replica"})
    cluster.label(replica, {"cnpg.io/instanceRole": "primary"})
    created_until(
        cluster, build.pod("probe", labels=dump), lambda pod: node_terms(pod) == [build.node_term({build.ZONE: "b"})]
    )
    assert lands(cluster, cluster.create(build.job("after", labels=dump))) == "plain-b"
