"""The webhook as the API server meets it: bad requests, other webhooks, and which pods it is asked about."""

import base64
import json
import random
import ssl
import threading
from contextlib import contextmanager
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from podberth.decisions.matching import match_policies
from podberth.model import names
from podberth.operator.webhook.server import MAX_REQUEST_BYTES
from tests.decisions.place import generated
from tests.harness import build
from tests.harness.index import decoded, index
from tests.operator.place.shapes import (
    BACKUP,
    FOLLOW_DB,
    POOL,
    PREFERRED,
    add_pool,
    annotation,
    created_until,
    gates,
    lands,
    node_terms,
    original,
    owned_by,
    told,
)

CALLS = "podberth_admission_requests_total"


def test_a_malformed_or_oversized_request_gets_a_clear_error_and_the_server_goes_on(cluster, operator):
    cluster.apply_policy(build.policy("p", place=POOL))
    bundle = cluster.get("MutatingWebhookConfiguration", "podberth")["webhooks"][0]["clientConfig"]["caBundle"]
    tls = ssl.create_default_context(cadata=base64.b64decode(bundle).decode())

    def post(body):
        with urllib3.PoolManager(ssl_context=tls, retries=False, timeout=30) as http:
            return http.request("POST", operator.webhook_url + cluster.webhook_path(), body=body)

    for body in (b"", b"{", b"\xff\xfe", b"[]", b"{}", b'{"request": {"uid": 7}}', b'{"x":' + b"[" * 100_000):
        answer = post(body)
        assert (answer.status, b"is not an AdmissionReview" in answer.data) == (400, True), body[:30]
    answer = post(b" " * (MAX_REQUEST_BYTES + 1))
    assert (answer.status, str(MAX_REQUEST_BYTES).encode() in answer.data) == (413, True)

    for pod, cause in ((None, "null"), ({"spec": {"tolerations": "all"}}, "array"), ({"spec": []}, "spec")):
        request = {"uid": "u", "kind": {"kind": "Pod"}, "operation": "CREATE", "object": pod}
        response = post(json.dumps({"request": request})).json()["response"]
        assert (response["uid"], response["allowed"], "patch" in response) == ("u", True, False)
        assert cause in response["warnings"][0]

    garbled = {names.PLACED_BY: ",,", names.ORIGINAL: '{"x":' + "[" * 50_000, names.NOTES: "{", names.PINNED_TO: "n"}
    pod = cluster.create(build.pod("pod", annotations=garbled))
    assert (pod["spec"]["nodeSelector"], annotation(pod, names.PINNED_TO)) == (POOL["nodeSelector"], None)


class _Meddler(BaseHTTPRequestHandler):
    """Another mutating webhook. It applies the patch in the pod's `meddle` annotation, and removes that."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["request"]
        response = {"uid": request["uid"], "allowed": True}
        if wanted := annotation(request["object"], "meddle"):
            patch = [*json.loads(wanted), {"op": "remove", "path": "/metadata/annotations/meddle"}]
            response |= {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
        body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def later_webhook(cluster, folder):
    authority, pem = cluster.plane.authority, folder / "pair.pem"
    pem.write_bytes(b"".join(authority.issue("meddler")))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Meddler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        bundle = base64.b64encode(authority.certificate).decode()
        webhook = {
            "name": "meddler.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{server.server_port}/", "caBundle": bundle},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
            "namespaceSelector": {"matchLabels": {names.NAMESPACE_NAME: cluster.namespace}},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        header = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
        try:
            cluster.create(header | {"metadata": {"name": "zz-meddler"}, "webhooks": [webhook]})
            created_until(cluster, meddled("probe", {}), lambda made: not annotation(made, "meddle"))
            yield
        finally:
            server.shutdown()


def meddled(name, changes, **pod):
    patch = [{"op": "add", "path": path, "value": value} for path, value in changes.items()]
    return build.pod(name, annotations={"meddle": json.dumps(patch)}, **pod)


def test_a_second_call_after_another_webhook_adds_nothing_twice_and_keeps_the_trace(cluster, operator, tmp_path):
    add_pool(cluster)
    cluster.add_node("n1", {"disk": "ssd"})
    cluster.add_claim("data")
    cluster.wait_running(cluster.create(build.pod("app", claims=["data"], nodeName="n1")))
    disks = build.node_affinity({"disk": "ssd"}, {"disk": "nvme"}) | build.pod_anti_affinity({"app": "web"})
    cluster.apply_policy(build.policy("p", BACKUP, place=POOL | {"affinity": disks}))
    cluster.apply_policy(build.policy("waits", {"app": "bound"}, place=POOL | {"follow": FOLLOW_DB}))
    theirs, preference = (
        {"key": "theirs", "operator": "Exists"},
        {"weight": 1, "preference": build.node_term({"a": "b"})},
    )
    backup = {"labels": BACKUP, "claims": ["data"]}
    alone = cluster.create(build.pod("alone", **backup), dry_run=True)

    with later_webhook(cluster, tmp_path):
        changes = {"/spec/tolerations/-": theirs, f"/spec/affinity/nodeAffinity/{PREFERRED}": [preference]}
        added = cluster.create(meddled("appended", changes, **backup))
        overwritten = cluster.create(meddled("overwritten", {"/spec/tolerations": [theirs]}, **backup))
        bound = cluster.create(meddled("bound", {"/spec/nodeName": "n1"}))

    assert added["spec"]["tolerations"] == [*original(alone)["tolerations"], theirs, *POOL["tolerations"]]
    assert original(added) == {
        "tolerations": [*original(alone)["tolerations"], theirs],
        "affinity": {"nodeAffinity": {PREFERRED: [preference]}},
    }
    assert POOL["tolerations"][0] in overwritten["spec"]["tolerations"]
    for pod in (added, overwritten):
        assert node_terms(pod) == node_terms(alone)
        assert pod["spec"]["affinity"]["podAntiAffinity"] == disks["podAntiAffinity"]
        assert (annotation(pod, names.PINNED_TO), lands(cluster, pod)) == ("n1", "n1")
        assert annotation(pod, names.NOTES) == annotation(alone, names.NOTES)
        told(cluster, pod, "RuleYielded", "/app")
    assert (gates(bound), "nodeSelector" in bound["spec"]) == ([], False)


def by_selectors_alone(policy, pod):
    """The policy without what the API server cannot check: who the owners are, and exclusions beyond pod labels."""
    spec = (relaxed := deepcopy(policy))["spec"]
    if "ownerReferences" in pod["metadata"]:
        spec["match"].pop("owners", None)
    spec["exclude"] = [entry for entry in spec["exclude"] if entry.keys() == {"podSelector"}]
    return relaxed


def test_the_api_server_sends_every_pod_that_matches_and_none_that_no_selector_could(cluster, operator):
    dice = random.Random(3)
    homes = [cluster.add_namespace(labels=labels) for labels in ({}, {"a": "1"}, {"a": "2", "b": "1"})]
    homes += ["kube-system"]
    namespaces = [cluster.get("Namespace", name) for name in homes]
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owner", "uid": "u"}}
    sent = spared = 0
    for _ in range(8):
        policies = [
            generated.selecting_policy(dice, f"p{number}", homes) for number in range(dice.choice([1, 3, 6, 9]))
        ]
        for policy in policies:
            cluster.apply(policy)
        for policy in policies:
            cluster.apply_policy(policy)
        exact, unmatchable = index(*namespaces, *policies), []
        for _ in range(50):
            metadata = {"labels": generated.labels(dice)} | (owned_by(owner) if dice.random() < 0.4 else {})
            pod = build.pod("pod", namespace=dice.choice(homes), metadata=metadata)
            if expected := ",".join(map(str, match_policies(decoded(pod), exact).placing)):
                assert annotation(cluster.create(pod, dry_run=True), names.PLACED_BY) == expected, (pod, policies)
                sent += 1
            elif not match_policies(
                decoded(pod), index(*namespaces, *(by_selectors_alone(policy, pod) for policy in policies))
            ).placing:
                unmatchable.append(pod)
        calls = operator.metric(CALLS, kind="Pod")
        for pod in unmatchable:
            cluster.create(pod, dry_run=True)
        assert operator.metric(CALLS, kind="Pod") == calls, policies
        spared += len(unmatchable)
        for policy in policies:
            cluster.delete(policy)
    assert min(sent, spared) > 50


def test_a_pod_that_is_sent_twice_or_copies_a_daemons_label_is_placed_once(cluster, operator):
    cluster.apply_policy(build.policy("a", {"a": "1"}, place=POOL))
    cluster.apply_policy(build.policy("b", {"b": "1"}, place={"tolerations": [{"key": "b", "operator": "Exists"}]}))
    both = {"a": "1", "b": "1"}

    twice = cluster.create(build.pod("twice", labels=both), dry_run=True)
    copy = cluster.create(build.pod("copy", labels=both | {"pod-template-generation": "1"}), dry_run=True)

    assert operator.metric(CALLS, kind="Pod") == 3
    assert copy["spec"]["nodeSelector"] == twice["spec"]["nodeSelector"] == POOL["nodeSelector"]
    assert copy["spec"]["tolerations"] == twice["spec"]["tolerations"]
    assert copy["metadata"]["annotations"] == twice["metadata"]["annotations"]


def test_replicas_share_a_patch_only_while_it_is_right_for_them(cluster, operator):
    def created(**annotations):
        pod = cluster.create(build.pod("web", labels={"a": "1"}, annotations=annotations), dry_run=True)
        return pod["spec"]["nodeSelector"], pod["metadata"]["annotations"].get("note")

    cluster.apply_policy(build.policy("a", {"a": "1"}, place={"nodeSelector": {"pool": "x"}}))
    assert [created(), created(), created(note="kept")] == [({"pool": "x"}, note) for note in (None, None, "kept")]
    cluster.apply_policy(build.policy("a", {"a": "1"}, place={"nodeSelector": {"pool": "y"}}))
    assert created(note="kept") == ({"pool": "y"}, "kept")


def test_a_policy_in_kube_system_does_not_bring_the_pods_there_that_only_a_cluster_policy_selects(cluster, operator):
    cluster.apply_policy(build.cluster_policy("backups", BACKUP, place=POOL))
    cluster.apply_policy(build.policy("dns", {"app": "dns"}, namespace="kube-system", place=POOL))

    cluster.create(build.pod("backup", labels=BACKUP, namespace="kube-system"), dry_run=True)
    assert operator.metric(CALLS, kind="Pod") == 0
    cluster.create(build.pod("dns", namespace="kube-system"), dry_run=True)
    assert operator.metric(CALLS, kind="Pod") > 0
