"""A Service goes on sending new connections to a replica for a moment after it has died."""

from types import SimpleNamespace

from podberth.model import names
from tests.harness import build, eventually
from tests.operator.service import is_placed, place_everything

CALLS = "podberth_admission_requests_total"
DEAD = SimpleNamespace(webhook_port=0)


def test_what_reaches_a_dead_replica_is_sent_again_and_nothing_else_is(cluster, service):
    replica = service.add_replica()
    cluster.add_node("a")
    place_everything(cluster)
    apart = build.pod_anti_affinity({"app": "agent"})
    manifest = build.daemon_set("agent", affinity=apart, metadata={"annotations": {names.STEER: "true"}})
    agent = cluster.create(manifest)
    cluster.wait_pods(agent)
    selector = cluster.get(agent)["spec"]["template"]["spec"]["nodeSelector"]
    owned = {"ownerReferences": [build.owner_reference(agent)]}
    daemon = build.pod(
        "daemon", labels={"pod-template-generation": "1"}, metadata=owned, nodeSelector=selector, affinity=apart
    )

    def pod_is_placed():
        return is_placed(cluster)

    def daemon_loses_its_affinity():
        return not cluster.create(daemon, dry_run=True)["spec"].get("affinity", {}).get("podAntiAffinity")

    def daemon_set_keeps_its_key():
        written = cluster.request("PUT", cluster.path(agent), manifest, {"dryRun": "All"})
        return written["spec"]["template"]["spec"].get("nodeSelector") == selector

    for admitted in (pod_is_placed, daemon_loses_its_affinity, daemon_set_keeps_its_key):
        service.only(replica)
        eventually(admitted)
        calls = replica.metric(CALLS)
        assert admitted()
        assert replica.metric(CALLS) == calls + 1, admitted.__name__

        # Connections go to the endpoints in turn, so in three rounds the live one is tried first, second and last.
        for _ in range(3):
            service.only(DEAD, DEAD, replica)
            assert admitted(), admitted.__name__

    service.only(DEAD)
    assert names.PLACED_LABEL not in cluster.create(build.pod("probe"))["metadata"]["labels"]
