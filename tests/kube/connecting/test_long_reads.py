"""A command's reads over a slow or unsteady link."""

import asyncio
import json
import subprocess
import sys

import pytest
from aiohttp import web

from podberth.kube.client import Client
from podberth.kube.config import find_connection
from podberth.kube.errors import ApiError
from podberth.kube.resources import Resource

CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps", True)
EVENTS = Resource("v1", "Event", "events", True)
NAMES = ["a", "b", "c"]


@pytest.fixture
def listed(cluster, background, monkeypatch):
    """The names that a patient client lists, one on each page."""
    monkeypatch.setattr("podberth.kube.client._PAGE_ITEMS", 1)
    for name in NAMES:
        metadata = {"name": name, "labels": {"listed": "yes"}}
        cluster.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "x" * 2**18}})

    def listed(path):
        client = background.enter(Client(find_connection(path), patient=True))
        options = {"namespace": cluster.namespace, "params": {"labelSelector": "listed"}, "paged": True}
        return [item["metadata"]["name"] for item in background.run(client.list(CONFIG_MAPS, **options))]

    return listed


def failing_later_pages(status, times, headers):
    left = [None] * times

    async def fault(request):
        if "continue" not in request.query or not left:
            return None
        left.pop()
        if not status:
            request.transport.abort()
        return web.Response(status=status or 200, headers=headers)

    return fault


@pytest.mark.parametrize(
    ("status", "times", "retry_after", "succeeds"),
    [(503, 10, "0", True), (429, 10, "0", True), (503, 11, "0", False), (503, 1, "", False), (None, 2, "", True)],
)
def test_a_read_goes_on_where_kubectl_does(
    cluster, write, gateway, kubectl, listed, status, times, retry_after, succeeds
):
    relay = gateway()
    path = write({"token": "t"}, server=relay.url)
    headers = {"Retry-After": retry_after} if retry_after else {}
    relay.fault = failing_later_pages(status, times, headers)
    assert (kubectl(path, "get", "cm", "-n", cluster.namespace, "--chunk-size=1").returncode == 0) == succeeds
    relay.fault = failing_later_pages(status, times, headers)
    if succeeds:
        assert listed(path) == NAMES
    else:
        with pytest.raises(ApiError, match="503"):
            listed(path)


def test_a_list_begins_again_if_nothing_says_where_to_go_on(write, gateway, listed):
    relay = gateway()
    relay.fault = failing_later_pages(410, 1, {})
    assert listed(write({"token": "t"}, server=relay.url)) == NAMES


@pytest.mark.parametrize("patient", [True, False])
def test_only_a_command_goes_on_after_its_continue_token_expires(cluster, background, monkeypatch, patient):
    """Events are listed from etcd in every version. The operator's watch must start from one moment."""
    monkeypatch.setattr("podberth.kube.client._PAGE_ITEMS", 1)

    def add(name):
        about = {"namespace": cluster.namespace}
        cluster.create({"apiVersion": "v1", "kind": "Event", "metadata": {"name": name}, "involvedObject": about})

    def take(raw):
        taken.append(json.loads(bytes(raw))["metadata"]["name"])
        if len(taken) == 1:
            add("d")
            cluster.plane.compact_etcd()

    taken = []
    for name in NAMES:
        add(name)
    client = background.enter(Client(find_connection(cluster.kubeconfig), patient=patient))
    listing = client.list_each(EVENTS, take, namespace=cluster.namespace, paged=True)
    if patient:
        background.run(listing)
        assert taken == [*NAMES, "d"]
    else:
        with pytest.raises(ApiError, match="410"):
            background.run(listing)


@pytest.mark.parametrize("disabled", [False, True])
def test_gzip_is_asked_for_unless_it_is_disabled(cluster, write, gateway, kubectl, listed, disabled):
    relay = gateway()
    path = write({"token": "t"}, server=relay.url, **{"disable-compression": disabled})
    kubectl(path, "get", "cm", "a", "-n", cluster.namespace, "-o", "name")
    assert listed(path) == NAMES
    assert relay.encodings.count("gzip") == (0 if disabled else 1 + len(NAMES))


def test_the_commands_take_kubectls_flags_on_either_side(plane, gateway):
    relay = gateway()
    flags = ["-n", "default", "-s", relay.url, "--insecure-skip-tls-verify=true", "--token=t", "--as", "ann"]

    def snapshot(*more):
        command = [sys.executable, "-m", "podberth", *flags, "snapshot", *more]
        return subprocess.run(command, capture_output=True, text=True)

    assert json.loads(snapshot().stdout)["kind"] == "List"
    sent = {(each.headers["Impersonate-User"], each.headers["Accept-Encoding"]) for each in relay.requests}
    assert sent == {("ann", "gzip")}
    relay.fault = lambda _request: asyncio.Event().wait()
    late = snapshot("--request-timeout=200ms")
    assert (late.returncode, "timed out" in late.stderr) == (2, True)
