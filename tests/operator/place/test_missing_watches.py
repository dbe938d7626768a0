"""No missing watch or right keeps a pod gated, or from its volume."""

from contextlib import contextmanager

from podberth.model import names
from tests.harness import build, eventually
from tests.operator.place.shapes import BACKUP, FOLLOW_DB, POOL, add_pool, gates, lands


def gated(cluster):
    return sorted(pod["metadata"]["labels"]["app"] for pod in cluster.list("Pod") if gates(pod) == [names.GATE])


def test_pods_go_with_the_crd_of_their_policy_and_the_others_after_their_wait(cluster, operator, crds):
    following = POOL | {"follow": FOLLOW_DB}
    cluster.apply_policy(build.policy("doomed", BACKUP, place=following | {"wait": "1h"}))
    patient = cluster.apply_policy(build.cluster_policy("patient", {"app": "other"}, place=following | {"wait": "1h"}))
    other = cluster.create(build.pod("other"))
    for number in range(40):
        cluster.create(build.pod(f"backup-{number}", labels=BACKUP))
    assert len(gated(cluster)) == 41

    [definition] = (each for each in crds if each["spec"]["names"]["kind"] == "PlacementPolicy")
    try:
        cluster.delete(definition)
        eventually(lambda: gated(cluster), equals=["other"])
        assert "TimeoutError" not in operator.log()

        # A new process cannot sync its caches, and so never leads.
        operator.kill()
        cluster.patch(patient, {"spec": {"place": {"wait": "1s"}}})
        operator.start(wait=False)
        eventually(lambda: gated(cluster), equals=[])
        assert cluster.get(other)["spec"]["nodeSelector"] == POOL["nodeSelector"]
    finally:
        cluster.wait_gone(definition)
        cluster.install_crds(crds)


@contextmanager
def without_rights(cluster, role, resource):
    rules = [rule | {"resources": [each for each in rule["resources"] if each != resource]} for rule in role["rules"]]
    cluster.patch(role, {"rules": [rule for rule in rules if rule["resources"]]})
    try:
        yield
    finally:
        cluster.patch(role, {"rules": role["rules"]})


def test_pods_are_released_while_nobody_leads_and_stay_with_a_volume_that_cannot_be_read(
    cluster, start_operator, identity
):
    operator = start_operator("--lease-duration=2s")
    add_pool(cluster)
    cluster.add_node("a")
    cluster.add_claim("data", reachable_from={build.HOSTNAME: "a"})
    cluster.apply_policy(build.policy("hasty", BACKUP, place=POOL | {"follow": FOLLOW_DB, "wait": "1s"}))
    patient = build.policy("patient", {"app": "local"}, place=POOL | {"inheritFrom": FOLLOW_DB, "wait": "1h"})
    patient = cluster.apply_policy(patient)
    local = cluster.create(build.pod("local", claims=["data"]))

    with without_rights(cluster, cluster.get("Role", "podberth", namespace=identity.namespace), "leases"):
        eventually(lambda: "lost the Lease" in operator.log())
        pod = cluster.create(build.pod("backup", labels=BACKUP))
        assert (gates(pod), lands(cluster, pod)) == ([names.GATE], "pool-1")
        assert gated(cluster) == ["local"]
        operator.kill()

    cluster.patch(patient, {"spec": {"place": {"wait": "1s"}}})
    with without_rights(cluster, cluster.get("ClusterRole", "podberth"), "persistentvolumes"):
        operator.start(wait=False)
        assert lands(cluster, local) == "a"
