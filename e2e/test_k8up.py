"""The real k8up and restic, under the recipes as they are: two backups, a prune and a restore."""

import pytest

from e2e.apps import start_repository
from e2e.cluster import PATIENCE, soon
from e2e.installation import split_image
from neighbours.k8up import jobs_of, k8up_object, outcome, start_entry
from tests.harness import name_of, node_of
from tests.operator.place.shapes import recipe

NAMESPACE = "podberth-e2e-k8up"


@pytest.fixture(scope="module")
def k8up(whole_cluster, pytestconfig):
    cluster, image, chart = whole_cluster, pytestconfig.option.k8up_image, pytestconfig.option.k8up_chart
    if not (image and chart):
        pytest.skip("K8UP_IMAGE and K8UP_CHART are not both given")
    if cluster.find("CustomResourceDefinition", "schedules.k8up.io"):
        pytest.skip("k8up is in this cluster, and the test would remove it")
    name, tag, _ = split_image(image)
    registry, _, repository = name.partition("/")
    values = {
        "image.registry": registry,
        "image.repository": repository,
        "image.tag": tag,
        "k8up.envVars[0].name": "BACKUP_PROMURL",  # By default, each Job pushes its metrics to its own port 80.
        "k8up.envVars[0].value": "",
    }
    settings = [f"--set-string={key}={value}" for key, value in values.items()]
    common = [
        "-n",
        NAMESPACE,
        "--no-hooks",
        "--wait",
        f"--timeout={PATIENCE}s",
    ]  # Its hooks tidy up after old releases.
    try:
        cluster.helm("install", "k8up", chart, "--create-namespace", *settings, *common)
        yield
    finally:
        cluster.helm("uninstall", "k8up", "--ignore-not-found", *common)
        cluster.kubectl("delete", "--ignore-not-found", "-f", f"{chart}/crds")
        cluster.remove("Namespace", NAMESPACE)


@pytest.fixture
def pool(cluster, nodes):
    """The node that has the recipe's label and taint."""
    node = cluster.get("Node", nodes[1])
    cluster.label(node, {"pool": "backup"})
    cluster.taint(node, "backups:NoSchedule")
    yield nodes[1]
    cluster.untaint(node, "backups")
    cluster.label(node, {"pool": node["metadata"]["labels"].get("pool")})


# A restore writes the whole volume, so it has a folder of its own. That is in memory, and stays behind empty.
@pytest.mark.parametrize("data_file", ["/run/podberth-e2e"], indirect=True, ids=[""])
def test_restic_backs_up_at_the_volume_prunes_in_the_pool_and_restores(k8up, podberth, cluster, image, pool, data_file):
    file, _ = data_file
    (app,) = cluster.pods("app")
    for name in ("k8up-schedule.yaml", "k8up-restores.yaml"):
        cluster.apply_policy(recipe(name))
    cluster.create(
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "restic"}, "stringData": {"word": "e2e"}}
    )
    word = {"name": "restic", "key": "word"}
    rest = {"url": start_repository(cluster, image), "userSecretRef": word, "passwordSecretReg": word}
    common = {"backend": {"rest": rest, "repoPasswordSecretRef": word}, "podSecurityContext": {"runAsUser": 0}}
    schedule = cluster.create(k8up_object("Schedule", "nightly", **common))

    def ran_on(owner):
        soon(lambda: outcome(cluster, owner), equals="Succeeded")
        (job,) = jobs_of(cluster, owner)
        (pod,) = cluster.pods(job)
        print(f"{name_of(pod)} on {node_of(pod)}:\n{cluster.logs(pod)}")
        assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
        return node_of(pod)

    def snapshots():
        return len(cluster.list("Snapshot"))

    for content in ("older", "newer"):
        cluster.execute(app, "sh", "-c", f"printf {content} > {file}")
        assert ran_on(start_entry(cluster, schedule, "Backup", soon)) == node_of(app)
    assert snapshots() == 2

    assert ran_on(start_entry(cluster, schedule, "Prune", soon, retention={"keepLast": 1, "keepDaily": 1})) == pool
    assert snapshots() == 1

    cluster.execute(app, "rm", file)
    restore = k8up_object("Restore", "data", restoreMethod={"folder": {"claimName": "data"}}, **common)
    assert ran_on(cluster.create(restore)) == node_of(app)
    assert cluster.execute(app, "cat", file) == "newer"
