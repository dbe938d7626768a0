"""Several moves of one workload at once, on virtual time."""

import itertools
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from podberth.decisions.enforce.move import Move
from podberth.decisions.enforce.waves import Wave, next_wave
from podberth.model.moves import Method, Phase, PodMove, PodMoveSpec, PodMoveStatus
from podberth.model.wire import timestamp
from podberth.model.workloads import is_handed_over
from tests.decisions.enforce.world import World
from tests.harness import build
from tests.harness.index import put
from tests.operator.enforce.scenes import SSD


def surges_by(most, **spec):
    return {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": most}}, **spec}


def begin_all(world):
    waiting = [pod.name for pod in world.cluster.pods if pod.node == "a" and not is_handed_over(pod)]
    return [world.begin(name) for name in waiting if not world.verdict(name).hold]


def step(world, move):
    world.move = move
    return world.step()


@pytest.mark.parametrize(("replicas", "most", "at_once"), [(60, "25%", 15), (10, "25%", 3), (4, 1, 1), (3, "100%", 3)])
def test_as_many_surge_as_a_rollout_would_add(replicas, most, at_once):
    assert len(begin_all(World(replicas, spec=surges_by(most)))) == at_once


def test_pods_that_are_evicted_first_go_one_at_a_time():
    assert len(begin_all(World(8, spec=surges_by(4), method="Evict"))) == 1


def test_each_takes_its_own_room_and_quota():
    world = World(8, spec=surges_by(8))
    put(world.cluster, build.node("b", SSD, allocatable={"pods": "3"}))
    assert len(begin_all(world)) == 3

    world = World(8, spec=surges_by(8))
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "10"}}}
    put(world.cluster, quota | {"status": {"hard": {"pods": "10"}, "used": {"pods": "8"}}})
    assert len(begin_all(world)) == 2


def test_one_ready_replacement_lets_one_pod_go_and_frees_one_slot():
    world = World(6, spec=surges_by(3))
    moves = begin_all(world)
    for name in "xyz":
        world.put(name, "b", ready=name == "y")
    assert [step(world, move) for move in moves] == ["Surging", "EVICT", "Surging"]
    assert [step(world, moves[1]), len(begin_all(world))] == ["Succeeded", 1]


def test_a_broken_sibling_holds_no_move_that_began_beside_a_ready_replacement():
    world = World(4, spec=surges_by(2))
    world.put("old3", "a", ready=False)
    first = world.begin("old0")
    world.put("x", "b")
    second = world.begin("old1")
    world.put("y", "b")
    assert [step(world, first), step(world, second)] == ["EVICT", "EVICT"]


def test_min_ready_seconds_run_for_each_replacement_apart():
    world = World(4, spec=surges_by(2, minReadySeconds=20))
    first, second = begin_all(world)
    world.put("x", "b")
    world.now += 15
    world.put("y", "b")
    world.now += 5
    assert [step(world, first), step(world, second)] == ["EVICT", "Surging"]


def test_an_undo_waits_until_the_replica_set_would_remove_its_own_replacement():
    world = World(4, spec=surges_by(3))
    wrong, right = world.begin("old0"), world.begin("old1")
    world.put("x", "a", ready=False)
    world.put("y", "", ready=False)
    assert (step(world, wrong), wrong.status.undoing) == ("Surging", True)
    assert "being undone" in world.verdict("old2").why
    world.put("y", "b", ready=False)
    assert [step(world, wrong), step(world, right)] == ["GIVE_BACK", "Surging"]


def test_a_move_whose_replacement_an_undo_cost_gets_the_one_that_is_left():
    world = World(4, spec=surges_by(2))
    withdrawn, other = begin_all(world)
    world.put("x", "b", ready=False), world.put("y", "b", ready=False)
    withdrawn.is_withdrawn = True
    assert step(world, withdrawn) == "GIVE_BACK"
    world.put("x", "b")
    world.remove("y")
    assert [step(world, withdrawn), step(world, other), other.status.replacement] == ["Undone", "EVICT", "x"]


def test_a_replacement_that_is_moving_itself_does_not_become_its_own():
    world = World(4, spec=surges_by(2))
    withdrawn = world.begin("old0")
    world.put("x", "a")
    second = world.begin("x")
    withdrawn.is_withdrawn = True
    assert step(world, withdrawn) == "GIVE_BACK"
    world.put("y", "b", ready=False)
    world.remove("y")
    assert [step(world, second), second.status.replacement] == ["EVICT", ""]


def test_a_new_leader_gives_each_move_a_replacement_of_its_own():
    world = World(6, spec=surges_by(3))
    moves = begin_all(world)
    world.put("x", "b", ready=False), world.put("y", "b")
    step(world, moves[1])  # Only this record names its replacement.
    world.restart()
    assert [list(move.newcomers) for move in world.ledger] == [["x"], ["y"], []]


class Fleet(World):
    """The test also plays the ReplicaSet, the scheduler and the kubelets, one step at a time."""

    def __init__(self, replicas, most):
        super().__init__(replicas, spec=surges_by(most))
        self.replicas, self._names = replicas, (f"new{number}" for number in itertools.count())

    def own(self):
        return [pod for pod in self.cluster.pods if not is_handed_over(pod)]

    def reconcile(self, _):
        cheapest = {name for move in self.ledger.open() if move.given_back_at for name in move.newcomers}
        if len(self.own()) < self.replicas:
            self.put(next(self._names), "", ready=False)
        elif len(self.own()) > self.replicas:
            self.remove(min(self.own(), key=lambda pod: (bool(pod.node), pod.ready, pod.name not in cheapest)).name)

    def progress(self, pick):
        pod = pick([pod for pod in self.own() if not pod.ready])
        self.put(pod.name, "b", ready=bool(pod.node))

    def start(self, pick):
        name = pick([pod.name for pod in self.own() if pod.node == "a"])
        if not self.verdict(name).hold:
            self.begin(name)

    def advance(self, pick):
        step(self, pick(self.ledger.open()))

    def withdraw(self, pick):
        pick(self.ledger.open()).is_withdrawn = True

    def fail_over(self, pick):
        pick(self.ledger.open())
        self.restart()


ACTS = 4 * [Fleet.reconcile, Fleet.progress, Fleet.start, Fleet.advance]


@given(
    st.integers(2, 8),
    st.integers(1, 4),
    st.lists(st.tuples(st.sampled_from([*ACTS, Fleet.withdraw, Fleet.fail_over]), st.integers(0, 7)), min_size=30),
)
def test_in_any_order_no_pod_is_missing_or_too_many_and_all_move(replicas, most, acts):
    fleet = Fleet(replicas, most)
    for act, number in [*acts, *zip(ACTS * 6 * replicas, itertools.count())]:
        fleet.now += 1
        with suppress(ZeroDivisionError):  # There was nothing to pick.
            act(fleet, lambda things, number=number // 4: things[number % len(things)])
        assert sum(pod.ready for pod in fleet.cluster.pods) >= replicas
        assert fleet.cluster.pods.count <= replicas + most
    assert ([pod.node for pod in fleet.cluster.pods], fleet.ledger.open()) == (["b"] * replicas, [])
    assert not any(pod.shared.annotations.handed_over for pod in fleet.cluster.pods)


def waves(*sizes, last=Phase.SUCCEEDED, method=Method.SURGE):
    """The newest comes first, has the phase `last`, and began at 0."""
    numbers = [number for number, size in enumerate(sizes, 1) for _ in range(size)][::-1]
    done = PodMoveStatus(phase=Phase.SUCCEEDED, finished_at=timestamp(0))
    specs = (PodMoveSpec(wave=number, method=method, started_at=timestamp(0)) for number in numbers)
    moves = [Move(PodMove("", "", 0, spec, done)) for spec in specs]
    for move in moves[:1]:
        move.record.status = replace(done, phase=last)
    return moves


@pytest.mark.parametrize(
    ("moves", "now", "wave"),
    [
        (waves(), 0, Wave(1, 1)),
        (waves(1), 1, Wave(2, 2)),
        (waves(1, 1, last=Phase.SURGING), 20, Wave(2, 2, has_begun=True)),
        (waves(1, 1), 1, Wave(2, 2, has_begun=True)),
        (waves(1, 1), 20, Wave(3, 2)),
        (waves(1, 1, method=Method.EVICT), 1, Wave(3, 2)),
        (waves(1, 2), 1, Wave(3, 4)),
        (waves(1, 2, 4), 1, Wave(4, 5)),
        (waves(1, 2, 4, 5), 1, Wave(5, 5)),
        (waves(1, 2, 3, last=Phase.UNDONE), 1, Wave(1, 1)),
        (waves(1) + waves(1), 1, Wave(2, 2)),
        (waves(1, 2, 4), 3600, Wave(1, 1)),
    ],
)
def test_a_wave_doubles_up_to_max_surge_and_starts_again_after_a_failure_or_a_rest(moves, now, wave):
    assert next_wave(moves, most=5, after=30, now=now) == wave
