"""Serving certificates change without a restart or a failed request."""

import ssl
from base64 import b64decode

import pytest

from podberth.kube.key_pairs import issue_pair, load_pair
from tests.harness import consistently, eventually
from tests.harness.certificates import Authority
from tests.operator.scene import CONFIGURATION
from tests.operator.service import is_placed, no_request_missed, place_everything

SECRET = {"kind": "Secret", "metadata": {"name": "podberth-webhook-tls", "namespace": "podberth-system"}}


def served(replica):
    return ssl.get_server_certificate(("127.0.0.1", replica.webhook_port)).encode()


def stored(cluster):
    return b64decode(cluster.get(SECRET)["data"]["tls.crt"])


def reconnecting(service):
    """An open connection would never show that a certificate is wrong."""
    return service.cut


def test_replicas_share_a_certificate_that_is_rotated_without_a_missed_request(cluster, service):
    replicas = [service.add_replica("--certificate-lifetime=15s") for _ in range(2)]
    service.place_everything(cluster)
    with no_request_missed(cluster, reconnecting(service)):
        before = stored(cluster)
        eventually(lambda: served(replicas[0]) == served(replicas[1]) == stored(cluster) != before)
    assert all(replica.metric("podberth_admission_requests_total", result="changed") for replica in replicas)
    assert "another writer" not in replicas[0].log()


def test_a_deleted_or_damaged_secret_is_replaced_without_a_missed_request(cluster, service):
    replicas = [service.add_replica() for _ in range(2)]
    service.place_everything(cluster)
    with no_request_missed(cluster, reconnecting(service)):
        for damage in (cluster.delete, lambda secret: cluster.patch(secret, {"data": {"tls.key": "YQ=="}})):
            before = stored(cluster)
            damage(SECRET)
            eventually(lambda old=before: served(replicas[0]) == served(replicas[1]) == stored(cluster) != old)


def test_mounted_files_are_served_only_when_they_are_whole_and_trusted(cluster, service, tmp_path):
    def write(**files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(content)

    def keeps_serving(certificate, complaint, **files):
        complaints = replica.log().count(complaint)
        write(**files)
        eventually(lambda: replica.log().count(complaint) > complaints)
        consistently(lambda: served(replica), equals=certificate, seconds=0.3)

    old_ca, new_ca = Authority(), Authority()
    (first, first_key), (second, second_key), (third, third_key) = (
        ca.issue("webhook") for ca in (old_ca, old_ca, new_ca)
    )
    write(tls_crt=first, tls_key=first_key, ca_crt=old_ca.certificate)
    replica = service.add_replica("--cert-dir", str(tmp_path))
    place_everything(cluster)

    with no_request_missed(cluster, reconnecting(service)):
        keeps_serving(first, "the certificate is missing, incomplete", tls_crt=second[:200])
        keeps_serving(first, "does not belong to the certificate", tls_crt=second)
        write(tls_key=second_key)
        eventually(lambda: served(replica), equals=second)

        keeps_serving(second, "does not vouch for", tls_crt=third, tls_key=third_key)
        keeps_serving(second, "has gone missing", ca_crt=b"")
        write(ca_crt=new_ca.certificate)
        eventually(lambda: served(replica), equals=third)

    assert cluster.find(SECRET) is None
    assert new_ca.certificate in b64decode(cluster.get(CONFIGURATION)["webhooks"][0]["clientConfig"]["caBundle"])


def test_readiness_names_an_empty_certificate_folder_until_it_is_filled(cluster, start_operator, tmp_path):
    operator = start_operator("--cert-dir", str(tmp_path), wait=False)
    eventually(lambda: "no certificate to serve: the certificate is missing" in operator.http_get("/readyz")[1])
    pair = issue_pair("127.0.0.1", 3600)
    for name, content in (("ca.crt", pair.authority), ("tls.crt", pair.certificate), ("tls.key", pair.key)):
        (tmp_path / name).write_bytes(content)
    place_everything(cluster)
    assert is_placed(cluster)


def test_a_pair_is_checked_against_its_authority_but_not_the_clock():
    expired = issue_pair("podberth.example", -60)
    assert load_pair(expired.certificate, expired.key, expired.authority).serves("podberth.example")
    with pytest.raises(ValueError, match="does not vouch for"):
        load_pair(expired.certificate, expired.key, Authority().certificate)
