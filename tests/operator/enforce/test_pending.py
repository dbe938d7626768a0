"""When a pod's delay starts and ends, on virtual time."""

from podberth.decisions.enforce.candidates import candidate_for
from podberth.decisions.enforce.decision import Conditions
from podberth.operator.enforce.pending import PendingMove
from tests.decisions.enforce.world import World
from tests.harness import build
from tests.harness.index import put
from tests.operator.enforce.scenes import HDD, SSD


def hold_after(seconds, world, pending, repaired_at=0.0):
    world.now += seconds
    pending.note(candidate_for(world.cluster.pods.get("default", "old0"), world.cluster), world.now)
    world.conditions = Conditions(delay=pending.delay(world.now, repaired_at))
    verdict = world.verdict("old0")
    pending.record(verdict, world.now)
    return verdict.hold


def test_the_delay_runs_from_when_the_pod_could_first_have_moved():
    world, pending = World(after="30s"), PendingMove("old0")
    put(world.cluster, build.node("b", HDD))
    assert [hold_after(seconds, world, pending) for seconds in (0, 3600)] == ["NowhereToGo"] * 2
    put(world.cluster, build.node("b", SSD))
    assert [hold_after(seconds, world, pending) for seconds in (0, 29, 1)] == ["Delayed", "Delayed", None]


def test_each_node_that_is_repaired_starts_the_delay_anew():
    world, pending = World(after="30s"), PendingMove("old0")
    put(world.cluster, build.node("b", HDD))
    hold_after(0, world, pending)
    put(world.cluster, build.node("b", SSD))
    hold_after(100, world, pending)
    repaired_at = world.now + 20
    assert [hold_after(seconds, world, pending, repaired_at) for seconds in (49, 1)] == ["Delayed", None]


def test_a_cordon_has_no_delay():
    world = World(after="1h", rules=["Cordon"])
    put(world.cluster, build.node("a", SSD) | {"spec": {"unschedulable": True}})
    assert hold_after(0, world, PendingMove("old0")) is None


def test_a_proof_of_the_watches_counts_only_from_when_the_breach_was_seen():
    world, pending = World(after="30s"), PendingMove("old0")
    assert pending.breach_age(world.now) == 0
    hold_after(100, world, pending)
    assert [pending.breach_age(world.now + seconds) for seconds in (-5, 0, 7)] == [0, 0, 7]
