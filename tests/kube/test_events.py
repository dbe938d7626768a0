"""Events reach the API server, with repeats folded."""

from podberth.kube.errors import FencedError
from podberth.kube.events import EventRecorder, Subject
from tests.harness import build, eventually


def subject(body):
    metadata = body["metadata"]
    return Subject(body["apiVersion"], body["kind"], metadata.get("namespace", ""), metadata["name"], metadata["uid"])


def counts(cluster, about):
    return {event["message"]: event["count"] for event in cluster.events(about, "Tested")}


def test_repeats_are_folded_into_one_count_across_restarts(cluster, connect, background):
    pod = cluster.create(build.pod("web"))
    first, second = (EventRecorder(connect(), "podberth", name) for name in ("first", "second"))

    for recorder, repeats, total in [(first, 3, 3), (first, 2, 5), (second, 1, 6)]:
        for _ in range(repeats):
            recorder.record(subject(pod), "Tested", "again")
        background.run(recorder.flush(30))
        assert counts(cluster, pod) == {"again": total}


def test_a_refused_event_does_not_hold_up_the_others_and_an_urgent_one_goes_first(cluster, connect, background):
    node = cluster.add_node("a")
    recorder = EventRecorder(connect(), "podberth", "test")
    recorder.record(Subject("v1", "Pod", "no-such-namespace", "web", "1"), "Tested", "refused")
    recorder.record(subject(node), "Tested", "x" * 5000)
    recorder.record(subject(node), "Tested", "urgent", warning=True, urgent=True)

    background.spawn(recorder.run())

    def written():
        return [(event["type"], event["message"]) for event in cluster.events(node, "Tested")]

    eventually(written, equals=[("Warning", "urgent"), ("Normal", "x" * 1024)])


def test_no_repeat_is_lost_while_the_api_server_is_away(cluster, connect, background, proxy):
    pod = cluster.create(build.pod("web"))
    recorder = EventRecorder(connect(server=proxy.url), "podberth", "test")
    proxy.stall()
    recorder.record(subject(pod), "Tested", "again")
    background.spawn(recorder.run())
    eventually(lambda: proxy.connections)

    background.loop.call_soon_threadsafe(recorder.record, subject(pod), "Tested", "again")
    proxy.cut()
    proxy.resume()

    eventually(lambda: counts(cluster, pod), equals={"again": 2})


def test_a_flood_in_one_namespace_neither_drops_nor_delays_the_events_of_another(cluster, connect, background):
    noisy, quiet = (cluster.create(build.pod("web", namespace=name)) for name in (cluster.add_namespace(), ""))
    recorder = EventRecorder(connect(), "podberth", "first")
    for number in range(30_000):
        recorder.record(subject(noisy), "Tested", str(number))
    recorder.record(subject(quiet), "Tested", "heard")

    eventually(lambda: background.run(recorder.flush(0.2)) or counts(cluster, quiet), equals={"heard": 1})

    assert len(counts(cluster, noisy)) < 1000


def test_an_event_outlasts_a_late_renewal_of_the_lease(cluster, connect, background):
    pod, lapses = cluster.create(build.pod("web")), [FencedError("this replica does not hold the Lease")]

    def fence():
        if lapses:
            raise lapses.pop()

    recorder = EventRecorder(connect().fenced(fence), "podberth", "test")
    recorder.record(subject(pod), "Tested", "late")
    background.spawn(recorder.run())
    eventually(lambda: counts(cluster, pod), equals={"late": 1})
