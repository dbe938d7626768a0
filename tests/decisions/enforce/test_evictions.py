"""Which evictions are held, for how long, and what the leader makes of them, on virtual time."""

import pytest
from msgspec.structs import replace

from podberth.decisions.enforce.decision import Conditions, Decision, Hold
from podberth.decisions.enforce.evictions import Eviction, answer_eviction
from podberth.decisions.enforce.requests import has_not_begun, status_of_request
from podberth.model import names
from podberth.model.objects import Budget, Node
from podberth.model.pause import parse_pause
from podberth.model.policy import Policy
from podberth.model.rules import LabelSelector
from tests.decisions.enforce.world import World
from tests.harness import build
from tests.harness.index import decoded
from tests.operator.enforce.scenes import RECREATE, SSD

ZONE_A = SSD | {build.ZONE: "a"}
AWS_NOTICE = "aws-node-termination-handler/spot-itn:NoSchedule"


class Drained(World):
    def __init__(self, replicas=1, **options):
        super().__init__(replicas, rules=["Drain"], **options)
        self.node("a", SSD, taints=[f"{names.CORDON_TAINT}:NoSchedule"])

    def node(self, name, labels, **options):
        self.cluster.put(decoded(build.node(name, labels, **options)))

    def remake(self, **template):
        self.deploy(1, **template)
        self.put("old0", "a", **template)

    def budget(self, healthy, desired):
        selector, allowed = LabelSelector({"app": "web"}), max(healthy - desired, 0)
        status = allowed, healthy, desired, healthy >= desired
        self.cluster.put(Budget("default", "web", selector, desired, None, False, *status, counted=True))

    def ask(self, name="old0", grace=None):
        """As the webhook, whose watch has shown every record. Returns "held", or why the eviction passes."""
        for move in self.ledger:
            self.cluster.put(replace(move.record))
        pod = self.cluster.pods.get("default", name)
        answer = answer_eviction(
            Eviction(pod, "asker", grace), self.cluster.moves.last_eviction(pod), self.cluster, self.now
        )
        if answer.is_new:
            self.request = answer.held
            self.cluster.put(answer.held)
        return "held" if answer.held else answer.why

    def surge(self, name="old0"):
        assert self.ask(name) == "held"
        move = self.begin(name)
        self.put(name.replace("old", "new"), "b", ready=False)
        return move


def no_other_node(world):
    world.cluster.remove(Node, "", "b")


def only_its_own_place(world):
    no_other_node(world)
    world.node("a", SSD, allocatable={"cpu": "1"})
    world.remake(requests={"cpu": "1"})


def room_beside_it(world):
    no_other_node(world)
    world.node("a", SSD)


def one_for_each(key, *, other_node):
    def change(world):
        world.node("a", ZONE_A, taints=["leaving:NoSchedule"])
        world.node("b", ZONE_A) if other_node else no_other_node(world)
        world.remake(affinity=build.pod_anti_affinity({"app": "web"}, key))

    return change


def alone_in_its_zone(world):
    world.node("a", ZONE_A, taints=["leaving:NoSchedule"])
    world.node("b", SSD | {build.ZONE: "b"})
    rule = {"topologyKey": build.ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    spread = {"topologySpreadConstraints": [rule | {"labelSelector": {"matchLabels": {"app": "web"}}}]}
    world.deploy(2, **spread)
    for name, node in (("old0", "a"), ("old1", "b")):
        world.put(name, node, **spread)


def huddled(world):
    beside = {"affinity": build.pod_affinity({"app": "web"})}
    for name in "ab":
        world.node(name, SSD, taints=["leaving:NoSchedule"] if name == "a" else [])
    world.deploy(2, **beside)
    for name in ("old0", "old1"):
        world.put(name, "a", **beside)


def paused_with_a_new_template(world):
    one_for_each(build.ZONE, other_node=True)(world)
    new_template = world.cluster.owners.controllers["web"]
    world.remake()
    world.cluster.owners.controllers["web"] = new_template


def full_quota(world):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q", "namespace": "default"}}
    world.cluster.put(decoded(quota | {"spec": {"hard": {"pods": "1"}}, "status": {"used": {"pods": "1"}}}))


def pause(world):
    world.cluster.pause = parse_pause("true")


ANSWERS = {
    "a plain pod": (lambda _: None, "held"),
    "no room anywhere, so an autoscaler is woken": (no_other_node, "held"),
    "room on its own node, as for a VPA": (room_beside_it, "held"),
    "room only in its own place": (only_its_own_place, "fits only in its place on a"),
    "one for each node, which a new node mends": (one_for_each(build.HOSTNAME, other_node=False), "held"),
    "one for each zone": (one_for_each(build.ZONE, other_node=True), "while the old pod still counts"),
    "one for each zone, which no new node mends": (one_for_each(build.ZONE, other_node=False), f"no {build.ZONE} may"),
    "replicas that must share a node": (huddled, "must run beside each other"),
    "a paused rollout whose new pods could not surge": (paused_with_a_new_template, "held"),
    "a hard spread that a surge would break for good": (alone_in_its_zone, "might pick b against its rules"),
    "a full quota": (full_quota, "an extra pod could not be created"),
    "Recreate": (lambda world: world.deploy(1, spec=RECREATE), "has the strategy Recreate"),
    "another scheduler": (lambda world: world.remake(schedulerName="other"), "does not model the scheduler other"),
    "not Ready": (lambda world: world.put("old0", "a", ready=False), "it is not Ready"),
    "a budget that allows nothing": (lambda world: world.budget(1, 1), "held"),
    "a budget that one more pod would not meet": (lambda world: world.budget(1, 3), "would not help"),
    "a protection": (lambda world: world.remake(annotations={names.DO_NOT_DISRUPT: "true"}), "held"),
    "Always": (lambda world: world.remake(annotations={names.ENFORCE: "Always"}), "held"),
    "Never on its node": (lambda world: setattr(world.cluster.nodes.by_name["a"], "never_enforce", True), "Never"),
    "a pause": (pause, "paused"),
    "Cluster Autoscaler": (lambda w: w.node("a", SSD, taints=[f"{names.CLUSTER_AUTOSCALER_TAINT}:NoSchedule"]), "held"),
}


@pytest.mark.parametrize(("change", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_an_eviction_is_held_only_if_its_replacement_starts_no_later(change, expected):
    world = Drained()
    change(world)
    assert expected in world.ask()
    if expected == "held":
        verdict = world.verdict("old0")
        assert (verdict.hold, verdict.method) == (None, "Surge")


@pytest.mark.parametrize(("grace", "held_for"), [(None, 75), (100, 5), (105, 0)])
def test_a_hold_ends_in_time_for_the_grace_period_on_a_node_that_announces_its_end(grace, held_for):
    world = Drained()
    world.node("a", SSD, taints=[AWS_NOTICE])
    if held_for:
        assert world.ask(grace=grace) == "held"
        world.begin()
        world.now += held_for - 1
        assert (world.ask(), world.step()) == ("held", "Surging")
        world.now += 1
    assert world.ask(grace=grace) != "held"
    assert not held_for or world.step() == "EVICT"


def test_any_replica_ends_a_hold_by_the_record_alone():
    ignored, begun = Drained(), Drained()
    assert ignored.ask() == "held"
    ignored.now += 10
    assert ignored.ask() == "no leader has taken up its move"
    begun.ask()
    begun.now += 9
    begun.begin()
    begun.now += 590
    assert begun.ask() == "held"
    begun.now += 1
    assert begun.ask() == "its hold has run out"


def test_after_a_surge_that_failed_evictions_pass_for_a_while_and_then_get_another():
    world = Drained(timeout="1m")
    first = world.surge()
    world.now += 60
    assert world.step(budget_refuses=True) == "EVICT"
    world.now += 15
    assert world.step() == "GIVE_BACK"
    world.remove("new0")
    assert world.step() == "Undone"
    world.now += 299
    assert "1m have passed" in world.ask()
    assert world.ledger.expired(world.now, 0) == []
    world.now += 1
    assert world.ask() == "held"
    assert world.request.name != first.record.name


@pytest.mark.parametrize("stop", [pause, lambda world: world.cluster.remove(Policy, "default", "p")])
def test_podberth_evicts_nothing_once_it_is_stopped_but_leaves_the_replacement_for_the_askers_next_try(stop):
    world = Drained()
    world.surge()
    stop(world)
    assert world.ask() != "held"
    assert world.step() == "Surging"
    world.put("new0", "b")
    world.now += 14
    assert world.step() == "Surging"
    world.now += 1
    assert world.step() == "GIVE_BACK"


def test_a_rollout_or_a_bad_landing_is_no_reason_to_start_the_replacement_again():
    world = Drained()
    world.surge()
    world.deploy(1, requests={"cpu": "2"})
    world.put("new0", "a", ready=False)
    assert world.step() == "Surging"
    world.put("new0", "a")
    assert (world.step(), world.step()) == ("EVICT", "Succeeded")


@pytest.mark.parametrize("restart", [False, True])
def test_one_ready_replacement_lets_exactly_one_of_several_pods_go(restart):
    world = Drained(3)
    for name in ("old0", "old1", "old2"):
        world.surge(name)
    if restart:
        world.restart()
    world.put("new1", "b")
    steps = []
    for move in world.ledger.open():
        world.move = move
        steps.append(world.step())
    assert sorted(steps) == ["EVICT", "Surging", "Surging"]


def test_a_sibling_that_fails_meanwhile_does_not_hold_the_drain():
    world = Drained(2)
    world.surge()
    world.put("old1", "a", ready=False)
    world.put("new0", "b")
    assert (world.step(), world.step()) == ("EVICT", "Succeeded")


def stop_being_ready(world):
    world.put("old0", "a", of="web", kind="Deployment", annotations={names.HANDED_OVER: "{}"}, ready=False)
    assert world.step() == "EVICT"


def run_out(world):
    world.now += 600


def delete_workload_unseen(world):
    world.restart()
    world.cluster.owners.gone.update(("rs", "web"))


GOES_EARLY = {
    "it is deleted": (lambda world: None, "Cancelled", None),
    "it stopped being Ready": (stop_being_ready, "Cancelled", None),
    "a pause let its eviction pass": (lambda world: (pause(world), world.step()), "Cancelled", None),
    "its workload was deleted between two leaders": (delete_workload_unseen, "Cancelled", None),
    "the leader ended its hold": (lambda world: (run_out(world), world.step()), "Failed", False),
    "the webhook ended its hold first": (run_out, "Failed", None),
    "no replica may have held it": (World.restart, "Failed", None),
}


@pytest.mark.parametrize(("before", "phase", "mended"), GOES_EARLY.values(), ids=GOES_EARLY)
def test_a_pod_that_goes_before_its_replacement_is_ready_is_a_failure_only_if_its_hold_gave_way(before, phase, mended):
    world = Drained()
    world.surge()
    world.step()
    before(world)
    world.remove("old0")
    assert (world.step(), world.move.status.mended) == (phase, mended)


def test_a_back_off_after_held_evictions_that_failed_blames_no_rule():
    world = Drained(3)
    for name in ("old0", "old1"):
        world.surge(name)
        run_out(world)
        assert [world.step(), world.step()] == ["EVICT", "Failed"]
    assert "10m have passed" in world.back_off("old2").failed_hold


def test_the_record_keeps_why_a_pod_went_just_before_its_replacement_was_ready():
    world = Drained()
    move = world.surge()
    stop_being_ready(world)
    world.put("new0", "b")
    assert (world.step(), move.status.message.endswith("because the pod stopped being Ready")) == ("Succeeded", True)


@pytest.mark.parametrize("unread", [["web"], ["web", "rs"]])
def test_a_pod_whose_owners_were_not_read_in_time_is_left_to_the_leader(unread):
    world = Drained()
    for uid in unread:
        world.cluster.owners.forget(uid)
    assert world.ask() == "held"


def test_a_denial_of_the_eviction_is_left_to_the_asker_at_once():
    world = Drained()
    move = world.surge()
    world.put("new0", "b")
    assert world.step(budget_refuses=True) == "EVICT"
    move.refusal, move.denied = "a webhook denies it", True
    world.step(budget_refuses=True)
    assert world.ask() == "a webhook denies it"


def test_min_ready_seconds_are_waited_for_until_the_timeout():
    world = Drained(timeout="40s", spec={"minReadySeconds": 35})
    move = world.surge()
    world.now += 12
    world.put("new0", "b")
    assert (world.step(), move.status.message) == ("Surging", "new0 is Ready, and waits for minReadySeconds")
    world.now += 28
    assert (world.step(), world.step(), move.status.released_at) == ("EVICT", "Succeeded", None)


def test_a_pod_waits_to_surge_after_its_sibling_if_its_budget_would_have_kept_it_as_long():
    world = Drained(2)
    world.budget(2, 1)
    world.surge()
    full_quota(world)
    assert world.ask("old1") == "held"
    assert world.verdict("old1").hold == Hold.PACED
    world.put("new0", "b")
    world.budget(3, 1)
    assert world.verdict("old1").hold == Hold.PACED


@pytest.mark.parametrize(("drained", "hold"), [(["old0"], None), (["old0", "old2"], Hold.PACED)])
def test_under_a_hard_spread_replicas_take_turns_only_if_they_leave_several_zones(drained, hold):
    world, rule = Drained(), {"topologyKey": build.ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    spread = {"topologySpreadConstraints": [rule | {"labelSelector": {"matchLabels": {"app": "web"}}}]}
    for name, zone in ("ax", "bx", "cy", "dy"):
        world.node(name, SSD | {build.ZONE: zone}, taints=["leaving:NoSchedule"] * (name in "ac"))
    world.deploy(4, **spread)
    for number, node in enumerate("aacc"):
        world.put(f"old{number}", node, **spread)
    assert [world.ask(name) for name in (*drained, "old1")] == ["held"] * (len(drained) + 1)
    world.begin("old0")
    world.put("new0", "b", ready=False, **spread)

    decision = world.verdict("old1")

    assert decision.hold == hold
    assert "take turns" in decision.why if hold else decision.method == "Evict"


def test_a_request_says_what_it_waits_for_and_ends_with_any_other_hold():
    world = Drained()
    world.ask()

    def status(decision=None):
        found = status_of_request(world.request, decision, world.cluster, world.now)
        return found.phase, found.message, found.mended

    assert status() == ("Pending", "", None)
    assert status(Decision(Hold.PACED, "its turn")) == ("Pending", "its turn", None)
    assert status(Decision(Hold.REFUSED, "no")) == ("Failed", "no", False)
    world.conditions = Conditions(stopped="switched off")
    assert status(world.verdict("old0")) == ("Cancelled", "switched off", None)
    world.now += 600
    assert status() == ("Failed", "its move could not begin in time", False)


def test_a_move_that_was_recorded_but_never_touched_its_pod_is_a_request_again():
    world = Drained()
    world.ask()
    record = world.begin(write=False).record
    assert has_not_begun(record, world.cluster)
    assert status_of_request(record, None, world.cluster, world.now).phase == "Pending"
