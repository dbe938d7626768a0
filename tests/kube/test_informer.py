"""An informer's store ends up equal to the cluster, whatever happens to its watch."""

import asyncio
import time
from collections import Counter
from contextlib import asynccontextmanager, nullcontext

import msgspec
import pytest
from structlog.testing import capture_logs

from podberth.kube import proofs as proofs_module
from podberth.kube import watch as watch_module
from podberth.kube.client import Client
from podberth.kube.errors import TransportError
from podberth.kube.informer import Informer, JsonStore
from podberth.kube.resources import Resource
from tests.harness import build, consistently, eventually

PROBES = Resource("v1", "PodTemplate", "podtemplates")  # No controller makes or changes these.


def probe(name, value="1"):
    metadata = {"name": name, "annotations": {"value": value}}
    return {"apiVersion": "v1", "kind": "PodTemplate", "metadata": metadata, "template": build.pod_template("app")}


@pytest.fixture
def impatient(monkeypatch):
    for module in (proofs_module, watch_module):
        monkeypatch.setattr(module, "GRACE_SECONDS", 2)


class Watched:
    def __init__(self, client, namespace, store=None, resource=PROBES, **options):
        self.store, self.problems = store or JsonStore(), []
        self.informer = Informer(
            client, resource, self.store, namespace=namespace, on_problem=self.problems.append, **options
        )

    def values(self):
        return {name: body["metadata"]["annotations"]["value"] for (_, name), body in self.store.objects.copy().items()}


@pytest.fixture
def watch(cluster, background):
    """Starts an informer that has seen the objects "changed" and "deleted"."""
    cluster.apply(probe("changed"))
    cluster.apply(probe("deleted"))

    def watch(client, **options):
        watched = Watched(client, cluster.namespace, **options)
        background.spawn(watched.informer.run())
        eventually(lambda: watched.informer.live and watched.values().get("changed"))
        return watched

    return watch


def change(cluster):
    cluster.apply(probe("changed", "2"))
    cluster.apply(probe("added"))
    cluster.delete(probe("deleted"))
    return {"changed": "2", "added": "1"}


def test_changes_arrive_through_the_watch(cluster, connect, watch):
    everything, one = watch(connect()), watch(connect(), name="changed")
    eventually(everything.values, equals=change(cluster))
    eventually(one.values, equals={"changed": "2"})
    assert everything.problems == one.problems == []


def test_after_a_reset_it_resumes_without_listing(cluster, connect, watch, proxy):
    watched = watch(connect(server=proxy.url))
    proxy.refuse()
    eventually(lambda: not watched.informer.live)
    assert proxy.url in watched.informer.error
    expected = change(cluster)

    proxy.resume()

    eventually(lambda: watched.informer.live)
    assert watched.values() == expected
    assert set(watched.problems) == {"failed"}
    assert (watched.informer.seconds_lost, watched.informer.error) == (0, "")


def test_asked_to_list_again_it_mends_its_store_and_goes_on_watching(cluster, connect, watch, background):
    watched = watch(connect())
    expected = watched.values()
    watched.store.objects.clear()

    background.loop.call_soon_threadsafe(watched.informer.relist)

    eventually(watched.values, equals=expected)
    eventually(watched.values, equals=change(cluster))
    assert (watched.informer.live, watched.problems) == (True, [])


def test_a_restart_of_the_api_server_expires_the_watch_with_an_event(cluster, connect, watch, proxy):
    watched = watch(connect(server=proxy.url))
    proxy.refuse()
    expected = change(cluster)
    cluster.plane.restart_api_server()

    proxy.resume()

    eventually(lambda: watched.informer.live)
    assert watched.values() == expected
    assert "expired" in watched.problems
    cluster.add_node("a")
    cluster.wait_pods(cluster.create(build.deployment("the-sandbox-still-works")))


class Redirected(Client):
    """Lists Events in place of the next watch, to draw a real answer that no plain watch can bring about.

    Events have no cache in the API server, which might remember a version that etcd has forgotten.
    """

    next_watch = None

    def apart(self):
        return nullcontext(self)

    @asynccontextmanager
    async def open(self, method, path, timeout, *, params=None, **options):
        other = None
        if "watch" in params:
            other, self.next_watch = self.next_watch, None
        path = path.replace(PROBES.plural, "events") if other else path
        try:
            async with super().open(method, path, timeout, params=other or params, **options) as response:
                yield response
        except TransportError:
            self.next_watch = self.next_watch or other  # The proxy was still refusing.
            raise


def test_a_list_that_outlasts_the_servers_time_limit_is_read_in_pages(cluster, connect, background, monkeypatch):
    class Hurried(Client):
        def open(self, *args, params, **options):
            return super().open(*args, params=params | ({} if "watch" in params else {"timeout": "1s"}), **options)

    class SlowStore(JsonStore):
        def put(self, raw):
            time.sleep(0.03)  # The list, which is larger than any socket buffer, then takes over four seconds.
            return super().put(raw)

    monkeypatch.setattr("podberth.kube.client._PAGE_ITEMS", 4)
    for number in range(150):
        cluster.create(probe(f"large-{number}", "x" * 200_000))
    watched = Watched(connect(Hurried), cluster.namespace, SlowStore())

    background.spawn(watched.informer.run())

    eventually(lambda: watched.informer.live)
    assert (len(watched.values()), "failed" in watched.problems) == (150, True)
    cluster.create(probe("later"))
    eventually(lambda: watched.values().get("later"))


def test_410_as_a_status_lists_again(cluster, connect, watch, proxy):
    client = connect(Redirected, server=proxy.url)
    watched = watch(client)
    proxy.refuse()
    expected = change(cluster)
    cluster.plane.compact_etcd()
    client.next_watch = {"resourceVersion": "2", "resourceVersionMatch": "Exact"}

    proxy.resume()

    eventually(lambda: "expired" in watched.problems and watched.informer.live)
    assert watched.values() == expected


def test_a_version_from_the_future_lists_again(cluster, connect, watch, proxy):
    watched = watch(connect(server=proxy.url))
    proxy.refuse()
    eventually(lambda: not watched.informer.live)
    watched.informer._position.version = "999999999"  # As after etcd is restored from a backup.
    expected = change(cluster)

    proxy.resume()

    eventually(lambda: watched.informer.live)
    assert watched.values() == expected


def test_it_waits_out_429(cluster, connect, watch, proxy, throttle, reader):
    account, user = reader
    watched = watch(connect(server=proxy.url, service_account=account))
    with throttle(user):
        proxy.cut()
        eventually(lambda: "HTTP 429" in watched.informer.error)
        expected = change(cluster)
        refusals = len(watched.problems)
        consistently(lambda: not watched.informer.live, seconds=0.5)
        assert len(watched.problems) <= refusals + 1
    eventually(watched.values, equals=expected)


def test_a_silent_connection_is_given_up(cluster, connect, watch, proxy, impatient):
    watched = watch(connect(server=proxy.url), watch_seconds=1)
    proxy.stall(new=False)
    eventually(watched.values, equals=change(cluster))
    assert "failed" in watched.problems


def test_confirm_does_not_trust_a_stalled_connection(cluster, connect, watch, proxy, background):
    watched = watch(connect(server=proxy.url))
    proxy.stall()
    expected = change(cluster)

    confirmed = background.spawn(watched.informer.confirm(time.monotonic()))

    consistently(lambda: not confirmed.done(), seconds=1.3)
    proxy.resume()
    confirmed.result(30)
    assert watched.values() == expected


def test_confirm_notices_a_stalled_watch_while_other_requests_are_answered(
    cluster, connect, watch, proxy, background, impatient
):
    behind_the_proxy = connect(server=proxy.url)

    class OnlyTheWatchStalls(Client):
        def apart(self):
            return behind_the_proxy.apart()

    watched = watch(connect(OnlyTheWatchStalls))
    cluster.apply(probe("changed", "seen through the watch"))
    eventually(lambda: watched.values()["changed"] != "1")
    proxy.stall(new=False)
    expected = change(cluster)

    background.run(watched.informer.confirm(time.monotonic()))

    assert watched.values() == expected
    assert "failed" in watched.problems


def test_confirm_waits_for_a_backlog_that_is_larger_than_the_buffers(cluster, connect, watch, proxy, background):
    watched = watch(connect(server=proxy.url))
    proxy.stall()
    for number in range(40):
        cluster.patch(probe("changed"), {"metadata": {"annotations": {"value": str(number), "pad": "x" * 200_000}}})

    async def confirm():
        await watched.informer.confirm(time.monotonic())
        return watched.values()["changed"]

    confirmed = background.spawn(confirm())
    proxy.resume()

    assert confirmed.result(60) == "39"


def test_confirm_shows_each_write_that_came_before_it(cluster, connect, watch, background):
    client = connect()
    watched = watch(client)

    async def write_and_confirm(value):
        await client.apply(PROBES, probe("changed") | {"metadata": metadata | {"annotations": {"value": value}}})
        await watched.informer.confirm(time.monotonic())
        return watched.values()["changed"]

    metadata = {"name": "changed", "namespace": cluster.namespace}
    assert [background.run(write_and_confirm(value)) for value in "abcde"] == list("abcde")


def test_callers_share_a_proof_of_one_request_on_the_same_watch(connect, watch, background):
    class Counting(Client):
        calls = Counter()

        def open(self, *args, **options):
            self.calls["watches" if "watch" in options["params"] else "requests"] += 1
            return super().open(*args, **options)

    watched = watch(connect(Counting))
    eventually(lambda: Counting.calls["watches"])
    Counting.calls.clear()

    async def confirm_together():
        await asyncio.gather(*(watched.informer.confirm(time.monotonic()) for _ in range(50)))

    background.run(confirm_together())

    assert Counting.calls == {"requests": 1}


def test_a_watch_that_the_server_ends_is_renewed_without_a_problem(cluster, connect, watch, proxy, background):
    watched = watch(connect(server=proxy.url), watch_seconds=1)
    before = proxy.connections

    eventually(
        lambda: not background.run(watched.informer.confirm(time.monotonic())) and proxy.connections > before + 2
    )

    eventually(watched.values, equals=change(cluster))
    assert watched.problems == []


def test_confirm_returns_in_a_cluster_that_is_never_quiet(cluster, connect, watch, background):
    watched = watch(connect())
    confirmed = background.spawn(watched.informer.confirm(time.monotonic()))

    def churn():
        cluster.apply(probe("changed", f"{time.monotonic()}{'x' * 50_000}"))
        return confirmed.done()

    eventually(churn)
    assert watched.problems == []


def test_a_very_large_event_arrives_whole(cluster, connect, watch):
    watched = watch(connect())
    large = probe("large")
    large["template"]["spec"]["containers"][0]["args"] = ["<" * 1_000_000]  # Escaped, 6 MB of JSON.
    cluster.create(large)
    seen = eventually(lambda: watched.store.objects[cluster.namespace, "large"])
    assert seen["template"]["spec"]["containers"][0]["args"] == ["<" * 1_000_000]
    assert watched.problems == []


def test_an_undecodable_object_is_reported_and_dropped_and_the_others_go_on(cluster, connect, watch):
    class Numbers(JsonStore):
        def put(self, raw):
            msgspec.json.decode(msgspec.json.decode(raw)["metadata"]["annotations"]["value"], type=int)
            return super().put(raw)

    cluster.apply(probe("bad-in-the-list", "true"))
    with capture_logs() as logs:
        watched = watch(connect(), store=Numbers())
        cluster.apply(probe("changed", "true"))
        cluster.apply(probe("added"))
        eventually(watched.values, equals={"deleted": "1", "added": "1"})
    assert [entry["name"] for entry in logs] == ["bad-in-the-list", "changed"]
    assert watched.problems == ["undecodable"] * 2

    cluster.apply(probe("changed", "3"))
    eventually(lambda: watched.values()["changed"], equals="3")
