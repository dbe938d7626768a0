"""Requests, their errors and the fence."""

import asyncio
from functools import partial

import pytest

from podberth.kube.client import Client
from podberth.kube.errors import ApiError, FencedError, TransportError
from podberth.kube.resources import PODS
from tests.harness import build, consistently, eventually, name_of


def test_a_refusal_carries_its_reason_and_causes(cluster, connect, background):
    client = connect()
    assert background.run(client.get(PODS, cluster.namespace, "absent")) is None
    with pytest.raises(ApiError, match=r"spec\.containers.*HTTP 422") as refusal:
        background.run(client.create(PODS, cluster.namespace, build.pod("empty", containers=[])))
    assert (refusal.value.reason, refusal.value.causes[0]["field"]) == ("Invalid", "spec.containers")


@pytest.mark.parametrize("body", [b"", b"<html>", b"[1]", b'{"details": "down"}', b'{"message": "\xff"}'])
def test_any_error_page_becomes_an_api_error(body):
    error = ApiError(502, body, "Fri, 25 Dec 2026 10:00:00 GMT")
    assert (error.status, error.causes, error.retry_after) == (502, [], None)


def test_a_list_is_tried_again_after_429(cluster, connect, background, throttle, reader):
    account, user = reader
    client = connect(service_account=account)
    cluster.create(build.pod("web"))
    with throttle(user):
        with pytest.raises(ApiError, match="Too many requests") as refusal:
            background.run(client.json("GET", PODS.path(cluster.namespace)))
        assert refusal.value.retry_after >= 1
        listed = background.spawn(client.list(PODS, namespace=cluster.namespace))
        consistently(lambda: not listed.done(), seconds=0.3)
    assert [pod["metadata"]["name"] for pod in listed.result(60)] == ["web"]


def test_a_command_does_not_repeat_a_write_that_a_budget_refuses(cluster, connect, background):
    cluster.add_node("a")
    cluster.wait_pods(cluster.create(build.deployment("web")))
    budget = cluster.create(build.disruption_budget("web", {"app": "web"}, minAvailable=1))
    eventually(lambda: cluster.get(budget)["status"].get("observedGeneration"))
    name, sent = name_of(cluster.pods("web")[0]), []
    client = connect(partial(Client, patient=True)).fenced(lambda: sent.append(name))
    background.run(client.json("GET", "/version"))  # A new connection would pass the fence once more.
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    with pytest.raises(ApiError, match="HTTP 429"):
        background.run(client.json("POST", PODS.path(cluster.namespace, name, "eviction"), body=eviction))
    assert sent == [name]


def test_one_time_out_retires_every_idle_connection(connect, background, proxy):
    client = connect(server=proxy.url)

    async def fill_the_pool():
        await asyncio.gather(*(client.json("GET", "/version") for _ in range(5)))

    background.run(fill_the_pool())
    proxy.stall(new=False)

    with pytest.raises(TransportError, match="timed out"):
        background.run(client.json("GET", "/version", seconds=0.2))
    assert background.run(client.json("GET", "/version"))["major"] == "1"


def test_the_fence_stops_a_write_whose_connection_outlasted_the_lease(cluster, connect, background, proxy):
    leading = True

    def fence():
        if not leading:
            raise FencedError("lost")

    client = connect(server=proxy.url).fenced(fence)

    async def write():
        with pytest.raises(FencedError):
            await client.create(PODS, cluster.namespace, build.pod("late"))

    proxy.stall()
    written = background.spawn(write())
    eventually(lambda: proxy.connections)
    leading = False
    proxy.resume()

    written.result(30)
    assert background.run(client.list(PODS, namespace=cluster.namespace)) == []
    background.run(write())  # And on a connection that is already open.
