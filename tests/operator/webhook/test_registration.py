"""podberth repairs its webhook configuration, and does not fight other writers over it."""

import time

from tests.harness import consistently, eventually
from tests.operator.scene import CONFIGURATION
from tests.operator.service import is_placed, place_everything

CLOUD_EXCLUSIONS = [
    {"key": "control-plane", "operator": "DoesNotExist"},
    {"key": "cloud.example/managed-by", "operator": "NotIn", "values": ["cloud"]},
]
DAMAGE = [
    {"failurePolicy": "Fail"},
    {"rules": []},
    {"clientConfig": {"url": "https://127.0.0.1:1/"}},
    {"matchConditions": [{"name": "never", "expression": "false"}]},
    {"objectSelector": {"matchLabels": {"nobody": "has-this"}}},
    {"namespaceSelector": {"matchExpressions": [{"key": "nobody", "operator": "Exists"}]}},
]


def webhooks(cluster):
    return cluster.get(CONFIGURATION).get("webhooks")


def test_damage_is_repaired(cluster, operator):
    place_everything(cluster)
    intact = webhooks(cluster)

    def damage_all(body):
        for webhook, damage in zip(body["webhooks"] * len(DAMAGE), DAMAGE, strict=False):
            webhook.update(damage)
        body["webhooks"].append(intact[0] | {"name": "stranger.example.com"})

    for damage in (
        lambda: cluster.delete(CONFIGURATION),
        lambda: cluster.patch(CONFIGURATION, {"webhooks": None}),
        lambda: cluster.update(CONFIGURATION, damage_all),
        lambda: cluster.patch(CONFIGURATION, [{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]),
    ):
        damage()
        eventually(lambda: webhooks(cluster), equals=intact)
        eventually(lambda: is_placed(cluster) and operator.ready())


def test_added_exclusions_and_metadata_are_kept_and_an_undoer_is_not_raced(cluster, operator):
    place_everything(cluster)

    def add_exclusions(body):
        body["metadata"]["annotations"] = {"cloud.example/checked": "yes"}
        for webhook in body["webhooks"]:
            selector = webhook["namespaceSelector"]
            selector["matchExpressions"] = CLOUD_EXCLUSIONS + selector.get("matchExpressions", [])

    edited = cluster.update(CONFIGURATION, add_exclusions)
    consistently(lambda: cluster.get(CONFIGURATION), equals=edited)
    assert is_placed(cluster)

    undo = [{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 9}]
    started, writes = time.monotonic(), operator.log().count("webhook configuration written")
    eventually(lambda: cluster.patch(CONFIGURATION, undo) and "another writer keeps changing" in operator.log())
    eventually(lambda: cluster.patch(CONFIGURATION, undo) and time.monotonic() > started + 3)
    # The pause doubles with each repair. On a slow machine it may also start over, at most once in two seconds.
    repairs = operator.log().count("webhook configuration written") - writes
    assert repairs <= 8 * (time.monotonic() - started) / 3

    eventually(lambda: webhooks(cluster), equals=edited["webhooks"])
    assert cluster.get(CONFIGURATION)["metadata"]["annotations"] == edited["metadata"]["annotations"]
    eventually(lambda: operator.metric("podberth_webhook_available"), equals=1)
