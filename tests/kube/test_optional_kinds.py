"""An informer of a kind that podberth can do without."""

import time

from podberth.kube import resources
from podberth.kube.informer import Informer, JsonStore
from podberth.kube.resources import Resource
from tests.harness import eventually


def test_a_kind_that_is_not_served_is_synced_and_confirmed(connect, background):
    heard = []
    informer = Informer(connect(), Resource("example.com/v1", "Thing", "things"), JsonStore(), on_readable=heard.append)
    background.spawn(informer.run())
    background.run(informer.synced.wait())
    informer.relist()
    background.run(informer.confirm(time.monotonic()))
    assert (heard, informer.live) == ([False], True)


def test_a_forbidden_kind_is_empty_until_it_is_allowed(cluster, connect, background, reader, monkeypatch):
    monkeypatch.setattr("podberth.kube.informer._OPTIONAL_RETRY_SECONDS", 0.1)
    binding = cluster.get("RoleBinding", "reader")
    cluster.create({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}})
    store, client = JsonStore(), connect(service_account=reader[0])
    informer = Informer(client, resources.QUOTAS, store, namespace=cluster.namespace, on_readable=lambda _: None)
    background.spawn(informer.run())

    def state():
        background.run(informer.confirm(time.monotonic()))
        return informer.readable, len(store.objects)

    eventually(state, equals=(True, 1))
    cluster.delete(binding)
    eventually(state, equals=(False, 0))
    cluster.create(binding | {"metadata": {"name": "reader"}})
    eventually(state, equals=(True, 1))
