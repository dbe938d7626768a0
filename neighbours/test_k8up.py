"""The recipes for k8up, unchanged, on the pods that the real operator makes."""

from neighbours.backup_operator import FOREIGN_PLATFORMS, ROOMY, SMALL, TAINTED
from neighbours.k8up import k8up_object
from tests.harness import build, node_of
from tests.operator.place.shapes import DATABASE, add_pool, told


def start_app(cluster, node):
    cluster.add_claim("data")
    cluster.wait_running(cluster.create(build.pod("app", claims=["data"], nodeName=node, tolerations=DATABASE)))


def nodes_by_claim(pods):
    def claim(pod):
        return next((each["name"] for each in pod["spec"]["volumes"] if "persistentVolumeClaim" in each), None)

    return {claim(pod): node_of(pod) for pod in pods}


def test_a_schedules_check_prune_and_archive_run_in_a_tainted_pool(k8up, podberth, cluster):
    add_pool(cluster)
    cluster.add_node("plain")
    podberth.apply("k8up-schedule.yaml")
    k8up.run("Backup", jobs=0)  # It makes the service account that a prune needs.

    assert [node_of(k8up.run(kind)[0]) for kind in ("Check", "Prune", "Archive")] == ["pool-1"] * 3
    assert node_of(k8up.run("Prune", schedule="weekly")[0]) == "plain"
    k8up.assert_no_fight(jobs=4)


def test_a_backup_runs_at_its_volume_and_the_rest_of_it_in_the_pool(k8up, podberth, cluster):
    add_pool(cluster)
    cluster.add_node("plain")
    cluster.add_node("db", **TAINTED)
    start_app(cluster, "db")
    cluster.add_claim("unused")
    cluster.add_claim("local", reachable_from={build.HOSTNAME: "plain"})
    dump = {"spec": {"containers": [{"name": "dump", "image": "dump"}]}}
    cluster.create(k8up_object("PreBackupPod", "dump", backupCommand="dump", pod=dump))
    podberth.apply("k8up-schedule.yaml")

    pods = k8up.run("Backup", jobs=4)

    assert nodes_by_claim(pods) == {"data": "db", "local": "plain", "unused": "pool-1", None: "pool-1"}
    assert [node_of(pod) for pod in k8up.pre_backup_pods()] == ["pool-1"]
    [at_volume] = [pod for pod in pods if node_of(pod) == "db"]
    told(cluster, at_volume, "RuleYielded", "runs on db, not in pool=backup", '"data"', "/app")
    k8up.assert_no_fight(jobs=4)


def test_a_restore_runs_beside_the_holder_of_its_claim(k8up, podberth, cluster):
    cluster.add_node("plain", **SMALL)
    cluster.add_node("windows", FOREIGN_PLATFORMS["windows"], **ROOMY)
    cluster.add_node("n1.internal", {build.HOSTNAME: "n1"}, **TAINTED)
    start_app(cluster, "n1.internal")
    cluster.add_claim("fresh")
    podberth.apply("k8up-restores.yaml")

    assert [node_of(k8up.restore(claim)) for claim in ("data", "fresh")] == ["n1.internal", "plain"]
    k8up.assert_no_fight(jobs=2)


def test_its_jobs_stay_off_windows_and_arm64(k8up, podberth, cluster):
    cluster.add_node("plain", **SMALL)
    for name, labels in FOREIGN_PLATFORMS.items():
        cluster.add_node(name, labels, **ROOMY)
    cluster.add_claim("unused")
    podberth.apply("linux-amd64.yaml")

    assert [node_of(k8up.run(kind)[0]) for kind in ("Backup", "Prune")] == ["plain"] * 2
    k8up.assert_no_fight(jobs=2)
