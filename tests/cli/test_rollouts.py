"""What the commands say about Argo Rollouts, from dumps, snapshots and manifests."""

import json

import pytest

from podberth.cli.sources.snapshot_format import HEADER, cut_down
from tests.cli.dumps import running, stored
from tests.cli.evictions import DRAIN
from tests.harness import argo, build
from tests.harness.argo import BLUE_GREEN, HASH, HASH_LABEL
from tests.operator.enforce.scenes import HDD, SSD

NODES = [build.node("a", SSD), build.node("b", SSD), build.node("c", HDD)]
SOURCE = stored(build.deployment("web", 0, nodeSelector=SSD))


def rolled_out(*, borrows_from="", status=None, **options):
    """The Rollout web, its ReplicaSet, and its pod on node b."""
    body = argo.rollout("web", nodeSelector=SSD, **options)
    rollout = stored(argo.by_reference(body, borrows_from) if borrows_from else body)
    metadata = {"name": f"web-{HASH}", "ownerReferences": [build.owner_reference(rollout)]}
    replica_set = stored({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata})
    pod = running("web-0", "b", owner=replica_set, labels={"app": "web", HASH_LABEL: HASH}, nodeSelector=SSD)
    return [rollout | {"status": argo.promoted() | (status or {})}, replica_set, pod]


def outcomes(answer):
    return {(each["kind"], each["name"]): each["outcome"] for each in answer["workloads"]}


PROMOTED = {
    "a canary": rolled_out(),
    "blue-green": rolled_out(strategy=BLUE_GREEN),
    "a workloadRef": [*rolled_out(borrows_from="Deployment"), SOURCE],
    "a workloadRef to a kind that is not read": rolled_out(borrows_from="PodTemplate"),
}


@pytest.mark.parametrize("objects", PROMOTED.values(), ids=PROMOTED)
def test_a_promoted_rollout_is_explained_and_survives_a_drain(ask, objects):
    cluster = [*NODES, DRAIN, *objects]
    plan = ask(cluster, "plan", "--drain", "b")
    assert (outcomes(plan), plan["gaps"]) == ({("Rollout", "web"): "Moves"}, [])
    told = ask(cluster, "explain", "rollout/web")
    assert told["summary"].startswith("Rollout default/web has 1 pod on b; one more fits on 2 of 3 nodes")
    assert [each["state"] for each in told["evictions"]] == ["WouldBeHeld"]
    assert ask(cluster, "audit")["status"] == 0


def test_in_a_step_an_eviction_passes_and_a_rule_waits(ask):
    cluster = [*NODES, *rolled_out(status={"currentPodHash": "next"})]
    assert outcomes(ask([*cluster, DRAIN], "plan", "--drain", "b")) == {("Rollout", "web"): "Down"}
    [action] = ask([*cluster, build.policy("p", enforce={})], "plan", "--label", "b:disk-")["actions"]
    assert (action["action"], action["reason"]) == ("hold", "Paced")
    assert "Rollout web is not fully promoted" in action["message"]


NOWHERE = {"nodeSelector": {"disk": "tape"}}
MANIFESTS = {
    "its own template": (rolled_out(), [argo.rollout("web", **NOWHERE)]),
    "a new workloadRef": (
        rolled_out(),
        [argo.by_reference(argo.rollout("web")), build.deployment("web", 0, **NOWHERE)],
    ),
    "only the source": (PROMOTED["a workloadRef"], [build.deployment("web", 0, **NOWHERE)]),
}


@pytest.mark.parametrize(("objects", "manifests"), MANIFESTS.values(), ids=MANIFESTS)
def test_a_manifest_that_changes_its_template_is_judged(ask, objects, manifests):
    assert outcomes(ask([*NODES, *objects], "plan", manifests=manifests))["Rollout", "web"] == "Stranded"


def test_manifests_that_cannot_be_judged_are_passed_over_with_a_note(podberth, saved):
    kruise = {"apiVersion": "rollouts.kruise.io/v1beta1", "kind": "Rollout", "metadata": {"name": "other"}}
    manifests = saved(kruise, argo.by_reference(argo.rollout("web")), build.pod("p"))
    result = podberth("plan", "-f", manifests, "--snapshot", saved(*NODES, running("q", "a")))
    assert "passing over kinds that podberth does not judge: Rollout" in result.err
    assert "partial answer: Rollout default/web is not judged: its template is in Deployment default/web" in result.err
    assert ("default/p" in result.out, "web" in result.out) == (True, False)


@pytest.mark.parametrize("as_metadata", [False, True])
def test_an_older_snapshot_opens_and_has_a_gap_only_if_the_pods_may_move(podberth, tmp_path, as_metadata):
    rollout, *rest = rolled_out()
    kept = [{key: rollout[key] for key in ("apiVersion", "kind", "metadata")}] if as_metadata else []

    def gaps(policy):
        path = tmp_path / "old.json"
        path.write_text(json.dumps({HEADER: {"version": 1}, "items": [*NODES, *kept, *rest, policy], "kind": "List"}))
        return podberth("audit", "-o", "json", "--snapshot", path).json()["gaps"]

    jobs = [{"owners": [{"apiGroup": "batch", "kind": "Job"}]}]
    assert gaps(build.policy("p", exclude=jobs, place={"nodeSelector": SSD})) == []
    assert gaps(DRAIN) == ["rollouts were not read (default/web), so it is open whether their pods can surge"]


def test_a_snapshot_keeps_no_argument_of_a_step():
    steps = [{"analysis": {"args": [{"name": "token", "value": "hunter2"}]}}]
    strategy = {"canary": {"steps": steps, "stableMetadata": {"annotations": {"note": "hunter2"}}, "maxSurge": 2}}
    raw = json.dumps(argo.rollout("web", strategy=strategy)).encode()
    kept = json.loads(cut_down(argo.API_VERSION, "Rollout", raw, owner_only=False))
    assert kept["spec"]["strategy"] == {"canary": {"maxSurge": 2, "stableMetadata": {"annotations": {}}}}


NEW_IMAGE = {"nodeSelector": SSD, "containers": [{"name": "main", "image": "example.invalid/app:2"}]}
MISTYPED = {"selector": {"matchLabels": {"app": "wbe"}}}


@pytest.mark.parametrize(
    ("objects", "manifest", "outcome"),
    [
        (rolled_out(), argo.rollout("web", nodeSelector=SSD), None),
        (rolled_out(), argo.rollout("web", **NEW_IMAGE), "Moves"),
        (rolled_out(), argo.rollout("web", nodeSelector=SSD, spec=MISTYPED), "Stranded"),
        ([], argo.rollout("web", nodeSelector={"disk": "sdd"}), "Stranded"),
        (PROMOTED["a workloadRef"], build.deployment("web", 0, nodeSelector=SSD), None),
        (PROMOTED["a workloadRef"], build.deployment("web", 0, **NEW_IMAGE), "Moves"),
    ],
)
def test_a_changed_template_rolls_and_a_mistyped_selector_is_caught(ask, objects, manifest, outcome):
    answer = ask([*NODES, *objects], "plan", manifests=[manifest])
    assert (outcomes(answer).get(("Rollout", "web")), answer["status"]) == (outcome, 1 if outcome else 0)


@pytest.mark.parametrize(
    ("strategy", "outcome"),
    [
        ({"canary": {}}, "Moves"),
        (BLUE_GREEN, "Stranded"),
        ({"canary": {"trafficRouting": {"nginx": {}}}}, "Stranded"),
        ({"canary": {"trafficRouting": {"nginx": {}}, "dynamicStableScale": True}}, "Moves"),
    ],
)
def test_some_strategies_need_room_for_both_sets_of_pods(ask, strategy, outcome):
    rollout, replica_set, _ = rolled_out(strategy=strategy)
    large = {"requests": {"cpu": "9"}}
    pods = [running(f"web-{node}", node, owner=replica_set, labels={"app": "web"}, **large) for node in "ab"]
    manifest = argo.rollout("web", 2, strategy=strategy, **large)
    answer = ask([*NODES, rollout, replica_set, *pods], "plan", manifests=[manifest])
    assert outcomes(answer) == {("Rollout", "web"): outcome}
