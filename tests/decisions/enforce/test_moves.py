"""Reserved room, turns, back-off and how long records are kept, on virtual time."""

from hypothesis import given
from hypothesis import strategies as st

from podberth.decisions.enforce.history import KEPT_PER_WORKLOAD
from podberth.decisions.enforce.siblings import Siblings
from tests.decisions.enforce.world import World
from tests.harness import build
from tests.harness.index import put
from tests.operator.enforce.scenes import HDD, SSD

DAY = 86400


def state(world):
    """Whether the workload is moving a pod, and how many replacements have room reserved."""
    world.step()
    return bool(world.ledger.open()), world.cluster.reserved.count


def pause(world, subject):
    back_off = world.ledger.history(subject).back_off(subject)
    return max(0, back_off.until - world.now) if back_off else 0


def replace(world, old, node):
    world.begin(old.name)
    new = world.put(old.name + "+", node)
    assert world.step() == ("Failed" if node == old.node else "Succeeded")
    return new


def test_room_is_reserved_until_the_replacement_is_bound_and_the_turn_lasts_until_it_is_ready():
    world = World(method="Evict")
    world.begin()
    world.put("stranger", "b", of="other")
    world.put("new", "")
    assert state(world) == (True, 1)
    world.put("new", "b", ready=False)
    assert state(world) == (True, 0)
    world.put("new", "b")
    assert state(world) == (False, 0)


def test_a_stateful_sets_replacement_is_the_pod_of_the_same_name():
    world, member = World(0, protect=[]), {"of": "db", "kind": "StatefulSet"}
    world.put("db-0", "a", **member)
    world.begin("db-0")
    world.put("db-5", "b", **member)
    assert state(world) == (True, 1)
    world.put("db-0", "b", uid="second", **member)
    assert state(world) == (False, 0)


def test_back_off_starts_at_the_second_replacement_that_arrives_in_breach_and_doubles_however_slow_the_moves():
    world, pauses = World(evict="Always"), []
    current = world.cluster.pods.get("default", "old0")
    for _ in range(9):
        current = replace(world, current, "a")
        world.restart()
        pauses.append(pause(world, current))
        world.now += pauses[-1] + 900
    assert pauses == [0, 30, 60, 120, 240, 480, 960, 1800, 1800]
    assert pause(world, replace(world, current, "b")) == 0


def test_a_pod_that_is_chased_from_node_to_node_is_backed_off_after_three_moves():
    world, pauses = World(method="Evict"), []
    current = world.cluster.pods.get("default", "old0")
    for destination in "baba":
        put(world.cluster, build.node(current.node, HDD))
        put(world.cluster, build.node(destination, SSD))
        current = replace(world, current, destination)
        pauses.append(pause(world, current))
        world.now += 3000
    assert pauses == [0, 0, 30, 60]


def test_many_pods_evicted_together_count_as_one_round():
    world = World(5, evict="Always")
    moves = [world.begin(f"old{number}") for number in range(5)]
    for number, world.move in enumerate(moves):
        successor = world.put(f"new{number}", "a")
        assert world.step() == "Failed"
    assert pause(world, successor) == 0


def test_records_are_kept_for_a_time_and_in_a_bounded_number_but_always_while_they_count():
    world = World(KEPT_PER_WORKLOAD + 2, method="Evict")
    for old in list(world.cluster.pods):
        replace(world, old, "b")
    assert world.ledger.expired(world.now + 59, 0) == []  # The rate limit counts them.
    assert len(world.ledger.expired(world.now + 61, DAY)) == 2
    assert len(world.ledger.expired(world.now + DAY + 1, DAY)) == KEPT_PER_WORKLOAD + 2

    world = World(evict="Always")
    replace(world, world.cluster.pods.get("default", "old0"), "a")
    assert world.ledger.expired(world.now + 1800, 0) == []
    still_open = world.begin("old0+")
    assert still_open not in world.ledger.expired(world.now + 9 * DAY, 0)


STEPS = st.tuples(
    st.booleans(),
    st.sampled_from("pqr"),
    st.sampled_from(["", "a"]),
    st.booleans(),
    st.sampled_from(["Running", "Running", "Terminating", "Failed"]),
)


@given(st.lists(STEPS, max_size=30))
def test_in_any_order_of_events_the_siblings_are_right_and_nothing_is_left_behind(steps):
    world = World(0)
    siblings, cluster = world.ledger.siblings, world.cluster
    for removes, name, node, ready, phase in steps:
        if removes:
            world.remove(name)
        else:
            world.put(name, node, ready=ready, state=phase)
        afresh = Siblings(cluster)
        assert set(siblings.unsettled("default", "web")) == set(cluster.pods.unsettled("default"))
        assert siblings.count("default", "rs") == afresh.count("default", "rs")
    for remaining in list(cluster.pods):
        world.remove(remaining.name)
    assert not [name for name, held in vars(siblings).items() if type(held) is dict and held]
