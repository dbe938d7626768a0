"""The state machine of a move, on virtual time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podberth.decisions.enforce.decision import Conditions
from podberth.model import names
from podberth.model.moves import Phase, PodMoveStatus, hand_over_of
from podberth.model.policy import Policy
from tests.decisions.enforce.test_route import PAUSE
from tests.decisions.enforce.world import World
from tests.harness import build
from tests.harness.index import put
from tests.operator.enforce.scenes import SSD


def surging(replicas=1, **options):
    world = World(replicas, **options)
    world.begin()
    world.put("new", "b", ready=False)
    assert world.step() == "Surging"
    return world


def test_the_old_pod_goes_once_its_replacement_has_been_ready_for_min_ready_seconds():
    world = surging(spec={"minReadySeconds": 20})
    world.put("new", "b")
    world.now += 19
    assert world.step() == "Surging"
    world.put("new", "b", ready=False)
    world.put("new", "b")
    world.now += 19
    assert world.step() == "Surging"
    world.now += 1
    assert [world.step(), world.step()] == ["EVICT", "Succeeded"]
    assert (world.move.status.to, world.move.status.replacement) == ("b", "new")


def test_a_sibling_that_fails_meanwhile_keeps_the_old_pod_serving():
    world = surging(2)
    world.put("old1", "a", ready=False)
    world.put("new", "b")
    assert world.step() == "Surging"
    assert world.move.status.message == "waiting for another pod of its workload to be Ready again, although new is"
    world.put("old1", "a")
    assert world.step() == "EVICT"


def test_a_surge_that_a_failed_sibling_outlasts_does_not_blame_its_replacement():
    world = surging(2)
    world.put("old1", "a", ready=False)
    world.put("new", "b")
    world.now += 600
    assert (world.step(), "still waiting for another pod" in world.move.status.message) == ("GIVE_BACK", True)


def test_scaling_up_does_not_hold_a_surge_and_scaling_down_completes_it():
    world = surging(2)
    world.deploy(5)
    world.put("extra", "", ready=False)
    world.put("new", "b")
    assert world.step() == "EVICT"

    world = surging(2)
    world.deploy(1)
    world.remove("new")
    assert [world.step(), world.step()] == ["EVICT", "Succeeded"]


def wait(seconds):
    return lambda world: setattr(world, "now", world.now + seconds)


def operator(**conditions):
    return lambda world: setattr(world, "conditions", Conditions(**conditions))


def apply(body):
    return lambda world: put(world.cluster, body)


def refuse(world):
    world.remove("new")
    world.deploy(1, replica_set_status={"conditions": [{"type": "ReplicaFailure", "status": "True", "message": "no"}]})


def annotate(annotations):
    return lambda world: world.put(
        "old0", "a", of="web", kind="Deployment", annotations={names.HANDED_OVER: "{}", **annotations}
    )


FAILURES = {
    "was not Ready within 10m": wait(600),
    "was refused: no": refuse,
    "landed on a, where it needs disk=ssd": lambda world: world.put("new", "a"),
}
STOPS = {
    "label is back": ("nothing calls for", apply(build.node("a", SSD))),
    "policy deleted": ("nothing calls for", lambda world: world.cluster.remove(Policy, "default", "p")),
    "Never on the pod": ("nothing calls for", annotate({names.ENFORCE: "Never"})),
    "Never on the ReplicaSet": ("Never", lambda world: world.cluster.owners.never_enforce.add("rs")),
    "protected": ("protects DoNotDisrupt", annotate({names.DO_NOT_DISRUPT: "true"})),
    "dry run policy": ("is a dry run", apply(build.policy("p", mode="DryRun", enforce={}))),
    "dry run": ("in a dry run", operator(stopped="the operator is in a dry run")),
    "cap of 0": ("the limit is 0", operator(stopped="the limit is 0")),
    "pause": ("moves are paused", apply(PAUSE)),
    "new template": ("template of Deployment web changed", lambda world: world.deploy(1, requests={"cpu": "1"})),
    "scaled to zero": ("scaled to zero", lambda world: world.deploy(0)),
}


def undone(cause, *, restart):
    world = surging()
    cause(world)
    assert world.step() == "GIVE_BACK"
    if restart:
        world.restart()
    if world.cluster.pods.get("default", "new"):
        assert world.step() == "Surging"  # The ReplicaSet has yet to remove the surplus pod.
        world.remove("new")
    world.now += 30
    assert world.step() == "Undone"
    return world


@pytest.mark.parametrize(("words", "cause"), FAILURES.items(), ids=FAILURES)
def test_a_failed_surge_is_undone_and_backed_off(words, cause):
    world = undone(cause, restart=False)
    world.restart()
    verdict = world.verdict("old0")
    assert verdict.hold == "SurgeFailed"
    assert words in verdict.why
    assert "method: Evict" in verdict.why
    world.now = verdict.retry_at
    assert not world.verdict("old0").hold


@pytest.mark.parametrize(("words", "cause"), STOPS.values(), ids=STOPS)
def test_every_stop_undoes_a_surge_at_once_and_causes_no_back_off(words, cause):
    world = undone(cause, restart=False)
    assert words in world.move.status.message
    assert not world.back_off("old0")


def test_a_window_that_closes_lets_a_surge_finish():
    world = surging(windows=[{"start": "00:00", "end": "00:01"}])
    world.now += 120
    world.put("new", "b")
    assert world.step() == "EVICT"


def test_a_budget_that_still_refuses_at_the_timeout_undoes_the_surge():
    world = surging(timeout="1m")
    world.put("new", "b")
    world.now += 59
    assert world.step(budget_refuses=True) == "EVICT"
    world.now += 1
    assert world.step() == "GIVE_BACK"
    assert "a budget refuses" in world.move.status.message


@pytest.mark.parametrize(
    ("interfere", "phase"),
    [(lambda world: world.remove("old0"), "Cancelled"), (lambda world: world.put("old0", "a"), "Undone")],
)
def test_if_someone_else_removes_or_re_owns_the_old_pod_the_move_ends_with_no_back_off(interfere, phase):
    world = surging()
    interfere(world)
    assert world.step() == phase
    assert not world.back_off("new")


def test_with_its_replica_set_gone_the_old_pod_is_evicted_but_not_while_it_is_needed():
    world = surging()
    world.cluster.owners.gone.add("rs")
    world.remove("new")
    world.put("other", "b", of="rs2", ready=False)
    assert world.step() == "Surging"
    world.put("other", "b", of="rs2")
    assert world.step() == "EVICT"


@pytest.mark.parametrize("method", ["Surge", "Evict"])
def test_a_leader_that_died_before_its_first_write_has_changed_nothing(method):
    world = World(method=method)
    world.begin(write=False)
    world.restart()
    assert world.step() == "Undone"
    assert not world.verdict("old0").hold


def test_after_evicting_first_the_workload_waits_for_the_replacement_however_long_and_across_restarts():
    world = World(3, method="Evict")
    world.begin()
    for _ in range(3):
        world.now += 86400
        world.restart()
        assert (world.step(), world.verdict("old1").hold) == ("Replacing", "Paced")
    world.put("new", "b", ready=False, state="Failed")
    assert world.step() == "Replacing"
    world.put("newer", "b")
    assert (world.step(), world.verdict("old1").hold) == ("Succeeded", None)


EVENTS = {
    "create": lambda world: world.put("new", "", ready=False),
    "bind": lambda world: world.put("new", "b", ready=False),
    "ready": lambda world: world.put("new", "b"),
    "bind wrongly": lambda world: world.put("new", "a"),
    "lose": lambda world: world.remove("new"),
    "sibling fails": lambda world: world.put("old1", "a", ready=False),
    "sibling recovers": lambda world: world.put("old1", "a"),
    "scale up": lambda world: world.deploy(4),
    "restart": World.restart,
    "wait": wait(200),
    "pause": apply(PAUSE),
}


@given(st.lists(st.tuples(st.sampled_from(sorted(EVENTS)), st.booleans(), st.booleans()), max_size=12))
def test_in_any_order_of_events_a_surge_costs_no_ready_pod_and_leaves_none_handed_over(events):
    world = World(2)
    world.begin()
    for name, steps, budget_refuses in [*events, *[("wait", True, False)] * 6]:
        EVENTS[name](world)
        if steps and world.move.record.is_open and world.step(budget_refuses=budget_refuses) == "EVICT":
            replacement = world.cluster.pods.get("default", "new")
            assert (replacement.ready, replacement.node) == (True, "b")
            assert world.ledger.siblings.count("default", "rs").ready == 2
    assert not world.ledger.open()
    assert not any(map(hand_over_of, world.cluster.pods))
    assert world.cluster.reserved.count == 0


def test_a_record_names_no_replacement_that_has_gone():
    world = World(2)
    world.begin()
    world.put("new", "b", ready=False)
    assert (world.step(), world.move.status.replacement) == ("Surging", "new")
    world.deploy(1)
    world.remove("new")
    assert [world.step(), world.step()] == ["EVICT", "Succeeded"]
    assert (world.move.status.replacement, world.move.status.to) == ("", "")


def test_a_new_leader_blames_nobody_for_an_eviction_that_may_have_been_its_predecessors():
    world = World()
    world.begin()
    world.put("new", "b", ready=False)
    world.remove("old0")
    world.restart()
    assert world.step() == "Cancelled"
    assert "someone else" not in world.move.status.message


def test_a_new_leader_claims_no_success_for_a_surge_that_may_never_have_begun():
    world = World()
    world.begin()
    world.move.record.status = PodMoveStatus(phase=Phase.SURGING)
    world.deploy(0)
    world.remove("old0")
    world.restart()
    assert world.step() == "Cancelled"
