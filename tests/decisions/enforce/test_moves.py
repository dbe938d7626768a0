from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from podberth.decisions.enforce.moves import Ledger
from podberth.decisions.enforce.siblings import Siblings
from podberth.model.objects import Pod
from tests.decisions.enforce.models import own, pod
from tests.harness import build
from tests.harness.index import decoded, index


class World:
    """A ledger that hears of every change, on a virtual clock."""

    def __init__(self):
        self.cluster, self.now = index(build.node("a"), build.node("b")), 0.0
        own(self.cluster, "web", "rs", "rs2")
        self.ledger = Ledger(self.cluster, watched=True)

    def put(self, name, node="a", **options):
        new = decoded(pod(name, node, **options))
        self.ledger.observe(self.cluster.put(new), new, self.now)
        return new

    def remove(self, name):
        self.ledger.observe(self.cluster.remove(Pod, "default", name), None, self.now)

    def evict(self, victim):
        self.ledger.begin(victim, replace(victim, node="b"))
        self.ledger.confirm(victim, self.now)
        self.remove(victim.name)

    def replace(self, victim, *, breaks_after):
        self.evict(victim)
        successor = self.put(victim.name + "+")
        self.ledger.checked(successor, breaks_after == 0, self.now)
        self.now += breaks_after
        self.ledger.checked(successor, True, self.now)
        return successor

    def wait(self, seconds):
        self.now += seconds
        return self.ledger.expire(self.now)

    def pause(self, subject):
        return max(0, self.ledger.backed_off_until(subject, "web") - self.now)

    @property
    def state(self):
        """Whether the workload is moving a pod, and how many promises there are."""
        return bool(self.ledger.move_in("web")), self.cluster.promised.count


def test_room_is_promised_until_the_replacement_is_bound_and_the_turn_lasts_until_it_is_ready():
    world = World()
    world.evict(world.put("p"))
    world.put("stranger", of="other")
    world.put("q", "")
    assert world.state == (True, 1)
    world.put("q", "b", ready=False)
    assert world.state == (True, 0)
    world.put("q", "b")
    assert world.state == (False, 0)


def test_a_stateful_sets_replacement_is_the_pod_of_the_same_name():
    world = World()
    world.evict(world.put("db-0", kind="StatefulSet"))
    world.put("db-5", kind="StatefulSet")
    assert world.state == (True, 1)
    world.put("db-0", kind="StatefulSet", uid="second")
    assert world.state == (False, 0)


def test_a_workload_that_makes_no_replacement_is_not_drained():
    world = World()
    sibling, rolled = world.put("sibling"), world.put("rolled", of="rs2")
    world.evict(world.put("p"))
    assert world.ledger.move_in("web", rolled)
    assert world.wait(31)
    assert world.state == (True, 0)
    assert not world.wait(1700)
    assert world.ledger.move_in("web", sibling)
    assert not world.ledger.move_in("web", rolled)
    assert world.wait(100)
    assert world.state == (False, 0)


def test_a_replacement_that_fails_before_it_is_ready_does_not_end_the_move():
    world = World()
    world.evict(world.put("p"))
    world.put("q", "b", ready=False)
    world.put("q", "b", ready=False, state="Failed")
    assert world.state == (True, 0)
    world.put("r", "b")
    assert world.state == (False, 0)


def test_an_aborted_move_leaves_nothing_even_if_its_pod_went_meanwhile():
    world = World()
    victim = world.put("p")
    world.ledger.begin(victim, replace(victim, node="b"), tentative=True)
    world.put("scaled-up")
    world.remove("p")
    assert world.state == (True, 1)
    world.ledger.abort(victim)
    assert world.state == (False, 0)


def test_back_off_starts_at_the_second_replacement_that_arrives_in_breach_and_doubles():
    world, pauses = World(), []
    current = world.put("p")
    for _ in range(9):
        current = world.replace(current, breaks_after=0)
        pauses.append(world.pause(current))
        world.wait(pauses[-1])
    assert pauses == [0, 30, 60, 120, 240, 480, 960, 1800, 1800]
    current = world.replace(current, breaks_after=61)
    assert world.pause(current) == 0


def test_back_off_starts_after_three_short_lived_generations():
    world, pauses = World(), []
    current = world.put("p")
    for _ in range(4):
        current = world.replace(current, breaks_after=10)
        pauses.append(world.pause(current))
    assert pauses == [0, 0, 20, 50]


def test_many_pods_evicted_together_count_as_one_round():
    world = World()
    for victim in [world.put(f"p{i}") for i in range(5)]:
        world.evict(victim)
    for i in range(5):
        world.ledger.checked(successor := world.put(f"q{i}"), True, world.now)
    assert world.pause(successor) == 0


STEPS = st.tuples(
    st.sampled_from(["put", "put", "remove", "begin", "reserve", "abort", "check", "wait"]),
    st.sampled_from("pqr"),
    st.sampled_from(["", "a"]),
    st.booleans(),
    st.sampled_from(["Running", "Running", "Terminating", "Failed"]),
)


@given(st.lists(STEPS, max_size=40), st.sampled_from(["ReplicaSet", "StatefulSet"]))
def test_in_any_order_of_events_the_siblings_are_right_and_nothing_is_left_behind(steps, kind):
    world = World()
    ledger, cluster = world.ledger, world.cluster
    for serial, (action, name, node, flag, state) in enumerate(steps):
        known = cluster.pods.get("default", name)
        if action == "put":
            uid = known.uid if known else f"{name}{serial}"
            world.put(name, node, ready=flag, state=state, uid=uid, kind=kind, of="rs2" if name == "r" else "rs")
        elif action == "wait":
            world.wait(40)
        elif known and action == "remove":
            world.remove(name)
        elif known and action == "abort":
            ledger.abort(known)
        elif known and action == "check":
            ledger.checked(known, flag, world.now)
        elif known:
            ledger.begin(known, replace(known, node="b"), tentative=action == "reserve")
        afresh = Siblings(cluster, watched=False)
        assert set(ledger.siblings.unsettled("default", "web")) == set(afresh.unsettled("default", "web"))
        assert set(afresh.unsettled("default", "web")) == set(cluster.pods.unsettled("default"))
    for remaining in list(cluster.pods):
        world.remove(remaining.name)
    world.wait(4000)
    assert world.state == (False, 0)
    assert not [
        name for each in (ledger, ledger.siblings) for name, held in vars(each).items() if type(held) is dict and held
    ]
