"""When an Argo Rollout's pod surges, waits or is let go, on virtual time."""

import json

import pytest

from podberth.decisions.enforce.decision import Hold
from podberth.decisions.enforce.replacement import as_submitted
from podberth.decisions.enforce.requests import status_of_request
from podberth.model.moves import hand_over_of
from podberth.model.objects import OwnerRef
from podberth.model.workloads.workload import decode_workload
from tests.decisions.enforce.models import read
from tests.decisions.enforce.test_evictions import Drained
from tests.decisions.enforce.world import WEB, World
from tests.harness import argo, build
from tests.harness.argo import BLUE_GREEN, CANARY, HASH, HASH_LABEL
from tests.harness.index import put
from tests.operator.enforce.scenes import ALWAYS, SSD

NOON, ONE = "2026-01-01T12:00:00Z", "2026-01-01T13:00:00Z"
OF_THE_STABLE_SET = {"app": "web", HASH_LABEL: HASH}


class OfARollout:
    """Makes the workload of a world a Rollout."""

    def deploy(self, replicas, *, status=None, borrows=False, group="argoproj.io", **options):
        body = argo.rollout("web", replicas, metadata={"generation": 1}, **WEB | options)
        self.cluster.owners.parents["rs"] = (OwnerRef(f"{group}/v1alpha1", "Rollout", "web", "web", True),)
        status = argo.promoted(replicas) | (status or {})
        read(self.cluster, argo.by_reference(body) if borrows else body, "web", **status)
        replica_set = build.deployment("rs", replicas, **WEB | {"labels": OF_THE_STABLE_SET})
        read(self.cluster, replica_set | {"kind": "ReplicaSet"}, "rs")

    def put(self, name, node, **options):
        options |= {"kind": "Rollout"} if options.get("kind") == "Deployment" else {}
        return super().put(name, node, **{"labels": OF_THE_STABLE_SET} | options)

    def add_budget(self, healthy, desired, **spec):
        status = {"disruptionsAllowed": max(healthy - desired, 0), "currentHealthy": healthy, "desiredHealthy": desired}
        put(self.cluster, build.disruption_budget("web", **spec) | {"status": status})


class Misplaced(OfARollout, World):
    pass


class Evicted(OfARollout, Drained):
    pass


AT_REST = {
    "a canary": {},
    "blue-green": {"strategy": BLUE_GREEN},
    "a workloadRef": {"borrows": True},
    "a restart that has ended": {"spec": {"restartAt": NOON}, "status": {"restartedAt": NOON}},
    "an abort with no update": {"status": {"abort": True}},
    "a hash for a generation": {"status": {"observedGeneration": "6f4b"}},
}
BUSY = {
    "a canary step": ({"status": {"currentPodHash": "next"}}, "is not fully promoted"),
    "a step, by workloadRef": ({"borrows": True, "status": {"currentPodHash": "next"}}, "is not fully promoted"),
    "an aborted update": ({"status": {"currentPodHash": "next", "abort": True}}, "has an aborted update"),
    "a first update": ({"status": {"stableRS": "", "currentPodHash": ""}}, "is not fully promoted"),
    "a preview": ({"strategy": BLUE_GREEN, "status": {"currentPodHash": "next"}}, "is not fully promoted"),
    "a rollback whose Service has not switched": (
        {"strategy": BLUE_GREEN, "status": {"blueGreen": {"activeSelector": "next"}}},
        "is not fully promoted",
    ),
    "paused by hand": ({"spec": {"paused": True}}, "is paused"),
    "paused by its controller": ({"status": {"pauseConditions": [{"reason": "InconclusiveAnalysisRun"}]}}, "is paused"),
    "a restart": ({"spec": {"restartAt": ONE}, "status": {"restartedAt": NOON}}, "is restarting its pods"),
    "a pod that waits for its scale-down": (
        {"status": {"stableRS": "next", "currentPodHash": "next"}},
        "has promoted another template",
    ),
}


@pytest.mark.parametrize("state", AT_REST.values(), ids=AT_REST)
def test_a_promoted_rollout_surges_for_a_rule_and_for_an_eviction(state):
    misplaced, evicted = Misplaced(), Evicted()
    for world in (misplaced, evicted):
        world.deploy(1, **state)
    assert evicted.ask() == "held"
    for world in (misplaced, evicted):
        assert world.begin().spec.method == "Surge"
        world.put("new", "b", ready=False)
        assert world.step() == "Surging"
        world.put("new", "b")
        assert (world.step(), world.step()) == ("EVICT", "Succeeded")


@pytest.mark.parametrize(("state", "why"), BUSY.values(), ids=BUSY)
@pytest.mark.parametrize("opt_in", ["Auto", "Evict", "Always"])
def test_no_move_begins_while_it_is_busy(state, why, opt_in):
    world = Misplaced(2, method="Evict" if opt_in == "Evict" else "Auto")
    world.put("old0", "a", annotations=ALWAYS if opt_in == "Always" else {})
    assert world.verdict("old0").hold is None
    world.deploy(2, **state)
    assert world.verdict("old0")[:2] == (Hold.PACED, f"Rollout web {why}")


@pytest.mark.parametrize(("state", "why"), BUSY.values(), ids=BUSY)
def test_an_eviction_passes_while_it_is_busy_and_one_that_was_held_is_not_carried_out(state, why):
    world = Evicted(2)
    assert world.ask("old0") == "held"
    world.deploy(2, **state)
    assert world.ask("old0") == world.ask("old1") == f"Rollout web {why}"
    ended = status_of_request(world.request, world.verdict("old0"), world.cluster, world.now)
    assert (ended.phase, ended.message, ended.mended) == ("Cancelled", f"Rollout web {why}", None)


@pytest.mark.parametrize(("state", "why"), BUSY.values(), ids=BUSY)
def test_a_surge_is_undone_with_no_back_off_once_it_is_busy(state, why):
    world = Misplaced()
    world.deploy(1, borrows=state.get("borrows", False))
    move = world.begin()
    world.put("new", "b")
    world.deploy(1, **state)
    assert (world.step(), move.status.message, move.status.mended) == ("GIVE_BACK", f"Rollout web {why}", None)


def test_the_surge_of_an_eviction_goes_on_since_its_replacement_is_needed_in_any_case():
    world = Evicted()
    world.surge()
    world.deploy(1, status={"currentPodHash": "next"})
    assert (world.step(), world.ask()) == ("Surging", "held")
    world.put("new0", "b")
    assert world.step() == "EVICT"


@pytest.mark.parametrize("status", [{"replicas": 2}, {"observedGeneration": "1"}], ids=["old pods", "unobserved"])
def test_once_it_is_promoted_only_podberths_own_moves_wait_for_its_status(status):
    misplaced, evicted = Misplaced(), Evicted()
    body = argo.rollout("web", metadata={"generation": 2}, strategy=BLUE_GREEN, **WEB)
    for world in (misplaced, evicted):
        read(world.cluster, body, "web", **argo.promoted(observedGeneration="2") | status)
    assert (misplaced.verdict("old0").why, evicted.ask()) == ("Rollout web is rolling out", "held")


@pytest.mark.parametrize(
    ("strategy", "extra", "unavailable"),
    [
        (CANARY, 3, 2),
        ({"canary": {"maxSurge": 5, "maxUnavailable": 0}}, 5, 0),
        ({"canary": {"maxSurge": "50%"}}, 5, 2),
        ({"canary": {"maxSurge": "50"}}, 5, 2),
        ({"canary": {"maxSurge": "0%"}}, 0, 2),
        ({"canary": {"maxSurge": "many", "maxUnavailable": -1}}, 0, 1),
        (BLUE_GREEN, 3, 0),
    ],
    ids=str,
)
def test_its_strategy_sets_the_pace(strategy, extra, unavailable):
    workload = decode_workload(json.dumps(argo.rollout("web", 10, strategy=strategy)).encode(), "Rollout")
    assert workload.traits.most_extra(workload.strategy, 10) == extra
    assert workload.traits.most_unavailable(workload.strategy, 10) == unavailable
    assert workload.no_surge == ("" if extra else "has maxSurge 0")


@pytest.mark.parametrize(
    ("replicas", "budget", "desired", "surges"),
    [
        (1, {"minAvailable": 1}, 1, True),
        (4, {"minAvailable": 4}, 4, True),
        (1, {"maxUnavailable": 1}, 0, True),
        (4, {"maxUnavailable": "50%"}, 2, True),
        (4, {"minAvailable": "50%"}, 2, True),
        (1, {"maxUnavailable": 0}, 1, False),
        (1, {"minAvailable": "100%"}, 1, False),
        (4, {"maxUnavailable": 1}, 3, False),
        (4, {"minAvailable": "75%"}, 3, False),
    ],
    ids=str,
)
def test_it_surges_only_if_a_budget_that_counts_it_twice_would_let_the_old_pod_go(replicas, budget, desired, surges):
    world = Evicted(replicas)
    world.add_budget(replicas, desired, **budget)
    assert ("held" if surges else "would count the replicas of Rollout web twice") in world.ask()


def test_under_such_a_budget_a_required_rule_evicts_first_and_a_sibling_that_is_down_is_waited_for():
    world = Misplaced(4)
    world.add_budget(4, 3, maxUnavailable=1)
    assert (world.verdict("old0").hold, world.verdict("old0").method) == (None, "Evict")
    world.add_budget(3, 2, maxUnavailable="50%")
    why = "in a surge, disruption budget web needs 4 healthy pods, and has 3"
    assert world.verdict("old0")[:2] == (Hold.DISRUPTION_BUDGET, why)


def test_the_rollout_of_another_group_does_not_surge():
    world = Evicted()
    world.deploy(1, group="rollouts.kruise.io")
    assert world.ask().startswith("only the pod of a Deployment or an Argo Rollout")


def test_rollouts_are_followed_and_the_other_kinds_of_their_group_are_not():
    owners = Misplaced().cluster.owners
    followed = [owners.follows(OwnerRef(argo.API_VERSION, kind)) for kind in ("Rollout", "Workflow")]
    assert followed == [True, False]


@pytest.mark.parametrize("borrows", [False, True])
def test_a_handed_over_pod_has_its_replica_set_and_its_replacement_without_the_annotation(borrows):
    world, labels = Misplaced(), OF_THE_STABLE_SET | {"role": "stable"}
    world.deploy(1, borrows=borrows, strategy={"canary": {"stableMetadata": {"labels": {"role": "stable"}}}})
    pod = world.put("old0", "a", of="web", kind="Rollout", labels=labels)
    assert hand_over_of(pod).replica_set == f"web-{HASH}"
    new = as_submitted(pod, world.cluster)
    assert (new.labels, new.shared.placement.node_selector) == (labels, SSD)


def test_without_its_replica_set_a_pod_waits_for_its_own_workload_although_that_has_no_selector():
    world = Misplaced()
    world.deploy(1, borrows=True)
    world.begin()
    world.cluster.owners.gone.add("rs")
    world.put("stranger", "b", of="other", labels={"app": "other"})
    assert world.step() == "Surging"
    world.deploy(1, borrows=True, status={"currentPodHash": "next"})
    world.put("new", "b", of="rs2", labels={"app": "web", HASH_LABEL: "next"})
    assert world.step() == "EVICT"
