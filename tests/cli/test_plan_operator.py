"""`plan` takes the operator as it really runs: from its leader's report, or else from its Deployment."""

import pytest

from podberth.model import names
from tests.cli.dumps import deployed, stored
from tests.cli.evictions import DRAIN
from tests.cli.test_live import reader
from tests.cli.test_plan_under_way import ONE_OF_ONE, namespace, said
from tests.cli.test_plan_verdicts import DRAINS, IN_A, NODES, outcomes
from tests.harness import build, eventually
from tests.harness.chart import render_chart

WEB = deployed("web", "b")
PAUSED = {names.PAUSED: "true"}


def installed(*args, where="ops", ready=2):
    options = {"labels": {"app.kubernetes.io/name": "podberth"}, "containers": [{"name": "c", "args": ["run", *args]}]}
    deployment = stored(build.deployment("podberth", 2, namespace=where, **options))
    return deployment | {"status": {"observedGeneration": 1, "readyReplicas": ready}}


@pytest.mark.parametrize(
    ("objects", "outcome", "words"),
    [
        ([installed("--max-evictions-per-minute=10")], "Moves", ""),
        ([installed(), namespace("ops", annotations=PAUSED)], "Down", "moves are paused"),
        ([installed(), namespace(names.OWN_NAMESPACE, annotations=PAUSED)], "Moves", ""),
        ([installed("--dry-run")], "Down", "in a dry run"),
        ([installed("--max-evictions-per-minute=0")], "Down", "0 evictions a minute"),
        ([installed("--max-evictions-per-minute", "0")], "Down", "0 evictions a minute"),
        ([installed("--no-surge")], "Down", "surge.enabled"),
        ([installed(ready=0)], "Down", "no replica of podberth is Ready"),
    ],
)
def test_a_dump_shows_the_settings(ask, objects, outcome, words):
    answer = ask([*NODES, *WEB, DRAIN, *objects], "plan", "--drain", "b")
    assert (outcomes(answer), words in said(answer)) == ({"web": outcome}, True)
    [eviction] = ask([*NODES, *WEB, DRAIN, *objects], "explain", "deploy/web")["evictions"]
    assert eviction["state"] == ("WouldBeHeld" if outcome == "Moves" else "WouldPass")


@pytest.mark.parametrize("objects", [[*WEB, DRAINS], [*WEB, DRAIN]])
@pytest.mark.parametrize(
    "operator",
    [installed("--dry-run"), installed("--max-evictions-per-minute=0"), installed("--no-surge"), installed(ready=0)],
)
def test_no_surge_then_gets_past_a_budget(ask, objects, operator):
    assert outcomes(ask([*NODES, *objects, ONE_OF_ONE, operator], "plan", "--drain", "b")) == {"web": "Blocked"}


def test_a_dry_run_places_nothing(ask):
    web = deployed("web", "b", **IN_A)
    objects = [build.node("a", {build.ZONE: "a"}, taints=["k:NoSchedule"]), *NODES[1:], *web]
    objects.append(build.policy("p", place={"tolerations": [{"key": "k", "operator": "Exists"}]}))
    assert outcomes(ask([*objects, installed()], "plan", "--drain", "b")) == {"web": "Down"}
    assert outcomes(ask([*objects, installed("--dry-run")], "plan", "--drain", "b")) == {"web": "Stranded"}


def test_of_two_deployments_of_that_name_neither_is_believed(ask):
    answer = ask([*NODES, *WEB, installed(), installed(where="tenant")], "plan", "--drain", "c")
    assert (answer["status"], "(ops, tenant)" in answer["gaps"][0]) == (2, True)


@pytest.fixture
def verdict(cluster, podberth, tmp_path):
    """On the one replica of `web` in a drain of its node. The cluster and a snapshot of it must agree."""
    cluster.add_node("b")
    cluster.wait_pods(cluster.create(build.deployment("web")), 1)
    cluster.add_node("a")

    def of(kubeconfig=cluster.kubeconfig):
        live, file = ("--kubeconfig", kubeconfig), tmp_path / "snapshot.json"
        file.write_text(podberth("snapshot", *live).out)
        sources = (live, ("--snapshot", file))
        first, second = (podberth("plan", "--drain", "b", "-o", "json", *source).json() for source in sources)
        assert first == second
        return outcomes(first)["web"], said(first)

    return of


@pytest.mark.parametrize(
    ("flag", "outcome", "words"),
    [
        ("--max-evictions-per-minute=10", "Moves", "starts first"),
        ("--max-evictions-per-minute=0", "Down", "0 evictions a minute"),
        ("--dry-run", "Down", "in a dry run"),
        ("--no-surge", "Down", "surge.enabled"),
    ],
)
def test_the_leader_reports_its_settings_and_the_drain_bears_them_out(
    cluster, start_operator, verdict, flag, outcome, words
):
    start_operator(flag)
    cluster.apply_policy(DRAIN)
    eventually(lambda: (found := verdict())[0] == outcome and words in found[1])
    cluster.kubectl("drain", "b")
    methods = {move["spec"].get("method") for move in cluster.list("PodMove")}
    assert ("Surge" in methods) == (outcome == "Moves")


def test_nothing_is_held_once_the_operator_has_stopped(cluster, operator, verdict):
    cluster.apply_policy(DRAIN)
    operator.stop()
    outcome, words = verdict()
    assert (outcome, "no leader is working" in words) == ("Down", True)


@pytest.mark.parametrize(
    ("value", "annotations", "words"),
    [("dryRun=false", PAUSED, "paused"), ("surge.enabled=false", {}, "surge.enabled"), ("dryRun=true", {}, "dry run")],
)
def test_a_reader_who_may_only_list_goes_by_the_deployment_of_the_chart(
    crds, cluster, verdict, value, annotations, words
):
    own = cluster.add_namespace()
    cluster.annotate(cluster.get("Namespace", own), annotations)
    rendered = render_chart(cluster.plane.binaries.path("helm"), "--set", value, namespace=own)
    cluster.create(next(each for each in rendered if each["kind"] == "Deployment"))
    cluster.create(DRAIN)
    outcome, message = verdict(reader(cluster, "lister", ["*"]))
    assert (outcome, words in message) == ("Down", True)
