"""A Service goes on sending new connections to a replica for a moment after it has died."""

import json
import ssl
from types import SimpleNamespace

import urllib3

from podberth.kube.key_pairs import issue_pair
from podberth.model import names
from podberth.operator.webhook.secret_path import secret_prefix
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


def test_a_replica_that_has_not_synced_keeps_no_connection(start_operator, proxy, tmp_path):
    """One that was restarted can be reached before the Service has dropped it, and would place no pod."""
    pair = issue_pair("127.0.0.1", 3600)
    for name, content in (("ca.crt", pair.authority), ("tls.crt", pair.certificate), ("tls.key", pair.key)):
        (tmp_path / name).write_bytes(content)
    proxy.stall()
    replica = start_operator("--cert-dir", str(tmp_path), server=proxy.url, wait=False)
    eventually(lambda: "serving a certificate" in replica.log() and "not synced" in replica.http_get("/readyz")[1])
    review = json.dumps({"request": {"uid": "1", "kind": {"kind": "Pod"}, "operation": "CREATE", "object": {}}})
    with urllib3.PoolManager(ssl_context=ssl.create_default_context(cadata=pair.authority.decode())) as http:

        def connection():
            return http.request("POST", f"{replica.webhook_url}{secret_prefix(pair)}/mutate", body=review).headers.get(
                "Connection"
            )

        assert connection() == "close"
        proxy.resume()
        eventually(connection, equals=None)
