"""`podberth move` against a real operator, with no policy."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.decisions.enforce.test_parallel import surges_by
from tests.harness import READY_AFTER, build, eventually, name_of, node_of
from tests.harness.interrupts import INTERRUPTIBLE_MAIN
from tests.operator.enforce.apps import NO_LIMIT, App
from tests.operator.enforce.scenes import History, uids

QUICK = {READY_AFTER: "300ms"}


def deploy(cluster, name, replicas, kind=build.deployment, **options):
    options["annotations"] = QUICK | options.get("annotations", {})
    cluster.create(kind(name, replicas, **options))
    return cluster.wait_pods(name, replicas)


def move(cluster, *args):
    result = cluster.podberth("move", *args, "-o", "json")
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)


def outcomes(answer):
    return sorted((each["pod"].split("-")[0], each["outcome"]) for each in answer["moves"])


def test_a_pod_and_then_its_workload_move_with_every_replica_ready(cluster, start_operator):
    start_operator(NO_LIMIT)
    cluster.add_node("old")
    suspect, *_ = deploy(cluster, "web", 6, spec=surges_by(3))
    canary = deploy(cluster, "canary", 1)
    cluster.add_node("other"), cluster.add_node("new", {"pool": "new"})
    history = History(cluster)

    result = cluster.podberth("move", name_of(suspect), "--to", "new")
    assert result.returncode == 0, result.stdout + result.stderr
    labels = [line.split()[0] for line in result.stdout.splitlines() if line]
    assert (labels[0], labels[-2], result.stdout.splitlines()[-1]) == ("Pending", "Moved", "1 pod moved.")
    [record] = cluster.list("PodMove")
    assert (record["spec"]["rule"], record["spec"]["requestedBy"]) == ("Request", "admin")

    status, answer = move(cluster, "deploy/web", "--to", "pool=new")
    assert (status, answer["summary"]) == (0, "5 pods moved; 1 pod on the right node already.")
    assert {(each["from"], each["to"], each["method"]) for each in answer["moves"]} == {("old", "new", "Surge")}
    assert (cluster.placement("web"), uids(cluster.pods("canary"))) == (["new"] * 6, uids(canary))
    fewest, most = history.extremes()["web"]
    assert (fewest, most <= 9) == (6, True)

    def sends_pods():
        webhooks = cluster.get("MutatingWebhookConfiguration", "podberth")["webhooks"]
        return any(each["name"].startswith("requested-pods") for each in webhooks)

    eventually(sends_pods, equals=False)


def test_a_node_is_emptied_as_the_dry_run_says_and_what_stays_is_named(cluster, start_operator):
    start_operator(NO_LIMIT)
    cluster.add_node("a", {"pool": "old"})
    deploy(cluster, "web", 2)
    deploy(cluster, "db", 2, build.stateful_set)
    deploy(cluster, "pinned", 1, annotations={"karpenter.sh/do-not-disrupt": "true"})
    deploy(cluster, "never", 1, annotations={"podberth.dev/enforce": "Never"})
    cluster.create(build.daemon_set("agent"))
    cluster.wait_pods("agent", 1)
    cluster.add_node("a2", {"pool": "old"}), cluster.add_node("b")
    before = uids(cluster.wait_pods(None, 9))

    status, plan = move(cluster, "--from", "pool=old", "--dry-run")
    actions = sorted((each["name"].split("-")[0], each["action"], each["to"]) for each in plan["actions"])
    held = [(name, "hold", "") for name in ("db", "db", "never", "pinned")]
    assert (status, actions) == (1, [*held, ("web", "evict", "b"), ("web", "evict", "b")])
    assert (cluster.list("PodMove"), uids(cluster.pods())) == ([], before)

    result = cluster.podberth("move", "--from", "pool=old")
    summary, *stayed = result.stdout.split("\n\n")[-1].splitlines()
    assert (result.returncode, summary) == (1, "2 pods moved; 4 pods stayed.")
    for line, words in zip(stayed, ("--evict would", "--evict would", "enforce: Never", "--force would"), strict=True):
        assert words in line

    status, answer = move(cluster, "--from", "pool=old", "-l", "app!=never", "--evict", "--force")
    assert (status, outcomes(answer)) == (0, [("db", "Moved"), ("db", "Moved"), ("pinned", "Moved")])
    assert {node_of(pod) for app in ("web", "db", "pinned") for pod in cluster.pods(app)} == {"b"}


def test_ctrl_c_says_how_to_take_the_moves_back_and_that_works(cluster, operator):
    app = App(cluster, "web", 2).start()
    cluster.delete(app.policy)
    command = [sys.executable, "-c", INTERRUPTIBLE_MAIN, "move", "deploy/web", "-n", cluster.namespace]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, f"--kubeconfig={cluster.kubeconfig}"], **pipes) as running:
        try:
            app.await_surge()
            running.send_signal(signal.SIGINT)
            out, err = running.communicate(timeout=30)
        finally:
            running.kill()
    assert (running.returncode, out.splitlines()[-1]) == (130, "2 pods asked to move, and not yet moved.")

    cluster.kubectl(*err.splitlines()[-1].partition("kubectl ")[2].split())
    assert app.await_undone() == "its PodMove was deleted"


def test_a_pod_that_someone_else_deletes_during_its_move_is_no_failure(cluster, operator):
    app = App(cluster, "web").start()
    cluster.delete(app.policy)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(move, cluster, "deploy/web")
        cluster.delete(app.await_surge()[0])
        status, answer = running.result()
    assert (status, outcomes(answer), answer["moves"][0]["phase"]) == (0, [("web", "Gone")], "Cancelled")
    assert [event["type"] for event in eventually(lambda: cluster.events(app.workload, "MoveCancelled"))] == ["Normal"]
    assert [operator.metric("podberth_moves_total", result=each) for each in ("Cancelled", "Failed")] == [1, 0]


def test_with_no_wait_it_returns_and_a_later_leader_does_the_move(cluster, identity, start_operator):
    cluster.add_node("a")
    deploy(cluster, "web", 1)
    cluster.add_node("b")
    status, answer = move(cluster, "-l", "app=web", "--no-wait")
    assert (status, outcomes(answer)) == (0, [("web", "Open")])
    start_operator()
    eventually(lambda: cluster.placement("web"), equals=["b"])

    for args, words in (
        (["--from", "aa"], 'no node "aa" (did you mean a?)'),
        (["deploy/web", "--to", "pool=none"], "no node has the labels pool"),
        (["deploy/wbe"], 'no Deployment "wbe"'),
        (["deploy/web", "-A"], "give -n instead of -A"),
    ):
        result = cluster.podberth("move", *args)
        assert (result.returncode, words in result.stderr) == (2, True), result.stderr
