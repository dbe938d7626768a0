"""No missing watch keeps a pod gated."""

from podberth.model import names
from tests.harness import build, eventually
from tests.operator.place.shapes import BACKUP, FOLLOW_DB, POOL, gates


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
