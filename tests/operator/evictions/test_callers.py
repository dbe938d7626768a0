"""Only the API server can ask."""

import base64
import json
import ssl

import urllib3

from podberth.kube.key_pairs import issue_pair
from podberth.operator.webhook.secret_path import secret_prefix, without_secret
from tests.harness import eventually, name_of
from tests.operator.evictions.drains import await_policies, await_readiness_seen, drained_app, is_held


def post(cluster, operator, path, request):
    bundle = cluster.get("MutatingWebhookConfiguration", "podberth")["webhooks"][0]["clientConfig"]["caBundle"]
    tls = ssl.create_default_context(cadata=base64.b64decode(bundle).decode())
    with urllib3.PoolManager(ssl_context=tls, retries=False, timeout=30) as http:
        answer = http.request("POST", operator.webhook_url + path, json={"request": {"uid": "u"} | request})
    return answer.status, answer.data


def eviction_of(pod):
    where = {"namespace": pod["metadata"]["namespace"], "name": name_of(pod)}
    return where | {"kind": {"kind": "Eviction"}, "operation": "CREATE", "object": {"metadata": where}}


def test_a_call_at_any_other_path_moves_nothing_and_learns_nothing(cluster, operator, identity):
    app = drained_app(cluster, "web")
    await_policies(cluster)
    await_readiness_seen(cluster, app.start())
    path, [pod] = cluster.webhook_path("evict"), app.old
    secret = path.split("/")[1]
    guesses = ("/", "/evict", "/mutate", "/probe/x", f"/{secret[:-1]}/evict", f"/x{path}", "/é/evict")
    requests = (eviction_of(pod), {"kind": {"kind": "Pod"}, "operation": "CREATE", "object": pod})
    answers = {post(cluster, operator, guess, request) for guess in guesses for request in requests}
    assert answers == {(404, b"404: Not Found")}
    assert cluster.list("PodMove") == []

    probed = cluster.kubectl("patch", "plp", "web", "--subresource=status", "--type=merge", "-p={}", "--dry-run=server")
    assert "podberth answered" in probed.stderr
    told = [probed.stderr, operator.log(), operator.http_get("/metrics")[1]]
    told += [cluster.podberth("status", "-o", "json").stdout, json.dumps(cluster.events(namespace="*"))]
    assert [text for text in told if secret in text] == []

    # The right path is all that such a call lacks.
    assert json.loads(post(cluster, operator, path, eviction_of(pod))[1])["response"]["status"]["code"] == 429


def test_the_path_changes_with_the_certificate_and_the_old_one_ends(cluster, operator, identity):
    app = drained_app(cluster, "web")
    await_policies(cluster)
    await_readiness_seen(cluster, app.start())
    before, unknown = cluster.webhook_path("evict"), eviction_of(app.old[0]) | {"name": "unknown"}
    cluster.delete("Secret", "podberth-webhook-tls", namespace=identity.namespace)
    eventually(lambda: cluster.webhook_path("evict") != before)
    assert is_held(cluster, app.old[0])
    eventually(lambda: post(cluster, operator, before, unknown)[0], equals=404)


def test_an_error_that_quotes_the_address_is_told_without_the_secret():
    quoted = f'Invalid value: "https://podberth{secret_prefix(issue_pair("podberth", 60))}/evict"'
    assert without_secret(quoted) == 'Invalid value: "https://podberth/REDACTED/evict"'
