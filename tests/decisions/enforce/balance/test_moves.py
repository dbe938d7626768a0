"""Moves for balance through the gates and the state machine, on a virtual clock."""

from podberth.decisions.enforce.balance.workload import ControllerKey, Replicas
from podberth.decisions.enforce.candidates import candidate_for, workload_candidates
from podberth.decisions.enforce.decision import Conditions, Delay, Hold
from podberth.decisions.enforce.evaluate import evaluate
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.progress import new_move
from podberth.model import names
from podberth.model.moves import Method, Phase
from tests.decisions.enforce.balance.workloads import ZONE, prefers, spread, zoned
from tests.decisions.enforce.models import EPOCH, deploy
from tests.decisions.enforce.world import World
from tests.harness import build
from tests.harness.index import put


class Zones(World):
    """The Deployment web in the zones a, b and c, with a pod on each of these nodes."""

    def __init__(self, nodes, rules=("TopologySpread", "Preferences"), **template):
        self.cluster = zoned("abc", build.policy("p", enforce={"rules": list(rules), "after": "5m"}))
        self.ledger, self.conditions, self.now = Ledger(self.cluster), Conditions(), EPOCH + 10
        self._template = template | {"nodeSelector": {}}
        self.deploy(len(nodes))
        for number, node in enumerate(nodes):
            self.put(f"old{number}", node)
        self.now += 10

    def deploy(self, replicas):
        deploy(self.cluster, replicas, **self._template)

    def put(self, name, node, **options):
        return super().put(name, node, **self._template | options)

    def candidate(self):
        return workload_candidates(Replicas(ControllerKey("default", "rs"), self.cluster))[0]

    def judge(self, candidate=None, **conditions):
        return evaluate(
            candidate or self.candidate(), self.cluster, self.ledger, Conditions(**conditions), self.now
        ).decision

    def surge(self):
        candidate, verdict = self.candidate(), self.judge()
        assert not verdict.hold, verdict.why
        self.move = new_move(candidate, verdict, self.cluster, self.ledger, self.now)
        self.move.begun = True
        self.ledger.add(self.move)
        old = candidate.pod
        self.put(old.name, old.node, of="web", kind="Deployment", annotations={names.HANDED_OVER: "{}"})


SPREAD = {"topologySpreadConstraints": [spread(hard=False)]}


def test_the_next_optional_move_waits_until_the_last_replacement_has_stayed_ready():
    world = Zones("aaaccc", **SPREAD)
    world.surge()
    assert str(world.move.spec.direction) == "zone=b"
    world.put("new", "b")
    assert [world.step(), world.step()] == ["EVICT", Phase.SUCCEEDED]

    def hold_after(seconds):
        world.now += seconds
        return world.judge(delay=Delay({"TopologySpread": EPOCH}, EPOCH)).hold

    world.put("new", "b", ready=False)
    assert hold_after(86400) == Hold.PACED
    assert world.ledger.expired(world.now, keep_seconds=60) == []
    world.put("new", "b").ready_since = world.now
    assert [hold_after(299), hold_after(1)] == [Hold.DELAYED, None]
    world.put("new", "b", ready=False).finished = True
    assert hold_after(86400) == Hold.PACED
    assert world.ledger.expired(world.now, keep_seconds=60) == []


def test_a_failed_optional_move_backs_off_no_required_one():
    world = Zones("aaaccc", rules=["TopologySpread", "Taints"], **SPREAD)
    world.surge()
    world.put("new", "c")
    assert world.step() == "GIVE_BACK"
    world.remove("new")
    assert (world.step(), world.judge().hold) == (Phase.UNDONE, Hold.SURGE_FAILED)
    put(world.cluster, build.node("a", {ZONE: "a"}, taints=["gpu"]))
    assert world.judge(candidate_for(world.cluster.pods.get("default", "old0"), world.cluster)).hold is None


def test_a_move_that_needs_a_direction_waits_for_the_webhook():
    assert Zones("aaaccc", **SPREAD).judge(webhook_up=False).hold == Hold.WEBHOOK_UNAVAILABLE


def test_a_replacement_that_keeps_landing_wrong_is_tried_ever_more_rarely():
    world, pauses = Zones("aaaccc", **SPREAD), []
    for _ in range(8):
        world.surge()
        world.put("new", "c")
        assert world.step() == "GIVE_BACK"
        world.remove("new")
        assert world.step() == Phase.UNDONE
        verdict = world.judge()
        assert verdict.hold == Hold.SURGE_FAILED
        pauses.append(round(verdict.retry_at - world.now))
        world.now = verdict.retry_at
    assert pauses == [30, 60, 120, 240, 480, 960, 1800, 1800]


def test_a_preference_that_flaps_between_two_nodes_is_followed_ever_more_slowly():
    world, holds = Zones("a", affinity=prefers((100, {"spot": "yes"}))), []
    for number, target in enumerate("baba"):
        for name in "ab":
            put(world.cluster, build.node(name, {ZONE: name, "spot": "yes" if name == target else None}))
        holds.append(world.judge().hold)
        if not holds[-1]:
            world.surge()
            world.put(f"new{number}", target)
            assert [world.step(), world.step()] == ["EVICT", Phase.SUCCEEDED]
    assert holds == [None, None, None, Hold.BACKED_OFF]


def test_a_move_whose_reason_goes_before_its_replacement_has_a_node_earns_no_back_off():
    world = Zones("aaaccc", **SPREAD)
    world.surge()
    world.put("new", "")
    assert world.step() == Phase.SURGING
    put(world.cluster, build.node("b", {ZONE: "b"}, ready=False))
    assert (world.step(), world.move.status.mended) == ("GIVE_BACK", None)


def test_a_scale_up_that_does_the_work_of_a_move_earns_no_back_off():
    world = Zones("aacc", **SPREAD)
    world.surge()
    world.deploy(5)
    world.put("new", "b")
    world.put("more", "b")
    assert (world.step(), world.move.status.mended) == ("GIVE_BACK", None)


def test_a_drain_does_not_surge_where_that_would_leave_hard_spread_worse():
    world = Zones("abc", rules=["Cordon"], topologySpreadConstraints=[spread()])
    put(world.cluster, build.node("a", {ZONE: "a"}) | {"spec": {"unschedulable": True}})
    candidate = candidate_for(world.cluster.pods.get("default", "old0"), world.cluster)
    assert world.judge(candidate).hold == Hold.NOWHERE_TO_GO
    put(world.cluster, build.node("a2", {ZONE: "a"}))
    verdict = world.judge(candidate)
    assert (verdict.method, str(verdict.direction)) == (Method.SURGE, "zone=a")


def test_a_required_rule_surges_undirected_while_the_webhook_is_broken():
    world = Zones("abc", rules=["Taints"], topologySpreadConstraints=[spread()])
    put(world.cluster, build.node("a", {ZONE: "a"}, taints=["gpu"]))
    put(world.cluster, build.node("a2", {ZONE: "a"}))
    candidate = candidate_for(world.cluster.pods.get("default", "old0"), world.cluster)
    assert str(world.judge(candidate).direction) == "zone=a"
    assert world.judge(candidate, webhook_up=False).hold == Hold.WEBHOOK_UNAVAILABLE
    verdict = world.judge(candidate, webhook_up=False, webhook_is_broken=True)
    assert (verdict.hold, verdict.method, verdict.direction) == (None, Method.SURGE, None)
