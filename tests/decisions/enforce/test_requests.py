"""What a request for a move comes to, on virtual time."""

import msgspec
import pytest
from msgspec.structs import replace

from podberth.decisions.enforce.decision import Conditions, Delay, Wake
from podberth.decisions.enforce.requests import completed, status_of_request
from podberth.model import names
from podberth.model.moves import decode_pod_move
from podberth.model.policy import Policy
from podberth.model.wire import rfc3339, timestamp
from tests.decisions.enforce.test_route import PAUSE
from tests.decisions.enforce.world import World
from tests.harness import build
from tests.harness.index import put
from tests.operator.enforce.scenes import SSD

RECREATE = {"strategy": {"type": "Recreate"}}
DO_NOT_DISRUPT = {names.DO_NOT_DISRUPT: "true"}
CLOSED = [{"days": ["Sat"], "start": "01:00", "end": "02:00"}]


class Asked(World):
    """Its pods break no rule, and it has a policy only if `enforce` is given."""

    def __init__(self, replicas=1, *, spec=None, pod=None, objects=(), request=None, written=None, enforce=None):
        super().__init__(replicas, spec=spec, **enforce or {})
        if enforce is None:
            self.cluster.remove(Policy, "default", "p")
        for body in (build.node("a", SSD), build.node("c", SSD | {"pool": "new"}), *objects):
            put(self.cluster, body)
        self.put("old0", "a", **pod or {})
        metadata = {"name": "mine", "namespace": "default", "creationTimestamp": rfc3339(self.now)}
        spec = {"pod": "old0", "requestedBy": "alice", "request": request} | (written or {})
        self.record = decode_pod_move(msgspec.json.encode({"metadata": metadata, "spec": spec}))
        self.record.spec = completed(self.record, self.cluster)
        self.cluster.put(self.record)

    def status(self, *, is_judged=True):
        self.record.status = status_of_request(
            self.record, self.verdict("old0") if is_judged else None, self.cluster, self.now
        )
        return self.record.status


MOVES = {
    "no policy": ({}, "Surge"),
    "no window is open": ({"enforce": {"windows": CLOSED}}, "Surge"),
    "--force": ({"pod": {"annotations": DO_NOT_DISRUPT}, "request": {"force": True}}, "Surge"),
    "its policy protects nothing": ({"pod": {"annotations": DO_NOT_DISRUPT}, "enforce": {"protect": []}}, "Surge"),
    "--evict where a surge will do": ({"request": {"evict": True}}, "Surge"),
    "--evict": ({"replicas": 2, "spec": RECREATE, "request": {"evict": True}}, "Evict"),
    "--evict under method: Evict": (
        {"replicas": 2, "enforce": {"method": "Evict"}, "request": {"evict": True}},
        "Evict",
    ),
    "--evict --force": ({"spec": RECREATE, "request": {"evict": True, "force": True}}, "Evict"),
}


@pytest.mark.parametrize("case", MOVES)
def test_it_moves_and_is_directed_away_from_its_node(case):
    options, method = MOVES[case]
    world = Asked(**options)
    move = world.begin()
    assert (move.record.name, move.spec.rule, move.spec.method) == ("mine", "Request", method)
    assert (move.spec.requested_by, move.spec.reason) == ("alice", "it was asked to move by alice")
    assert sorted(world.cluster.nodes.names(world.cluster.nodes.with_terms((move.spec.direction,)))) == ["b", "c"]


FORCE = {"request": {"force": True, "evict": True}}
EVICT, BOTH_FLAGS = {"request": {"evict": True}}, "; --evict --force would evict it first"
MEMBER, CLAIM = {"of": "db", "kind": "StatefulSet"}, {"claims": ["data"]}
LOCAL = [build.claim("data", volumeName="pv"), build.volume("pv", reachable_from={build.HOSTNAME: "a"})]
STAYS = {
    "Never": ({"pod": {"annotations": {names.ENFORCE: "Never"}}, **FORCE}, "Failed", "Never; no flag"),
    "a pause": ({"objects": [PAUSE], **FORCE}, "Pending", "paused"),
    "Recreate": ({"replicas": 2, "spec": RECREATE}, "Failed", "Recreate; --evict would evict it first"),
    "method: Evict": ({"replicas": 2, "enforce": {"method": "Evict"}}, "Failed", "--evict would evict it first"),
    "not Ready": ({"pod": {"ready": False}}, "Pending", "it is not Ready; --evict --force would"),
    "not Ready, beside a sibling": ({"replicas": 2, "pod": {"ready": False}}, "Pending", "not Ready; --evict would"),
    "the last replica": ({"spec": RECREATE, **EVICT}, "Failed", BOTH_FLAGS),
    "a lone member": ({"pod": MEMBER, **EVICT}, "Failed", "it is the only replica"),
    "a lone member with no room": ({"pod": MEMBER, "request": {"to": {"name": "z"}}}, "Failed", BOTH_FLAGS),
    "a lone member in a pause": ({"pod": MEMBER, "objects": [PAUSE], **EVICT}, "Failed", BOTH_FLAGS),
    "a local volume": ({"pod": MEMBER | CLAIM, "objects": LOCAL, **FORCE}, "Failed", '"data" is local to a'),
    "protected for a while": ({"pod": {"annotations": {names.DO_NOT_DISRUPT: "1h"}}}, "Pending", "--force would"),
    "protected, and Recreate": (
        {"replicas": 2, "spec": RECREATE, "pod": {"annotations": DO_NOT_DISRUPT}},
        "Failed",
        BOTH_FLAGS,
    ),
    "no such node": ({"request": {"to": {"name": "z"}}}, "Pending", "no other node that it should go to"),
    "protected": ({"pod": {"annotations": DO_NOT_DISRUPT}}, "Failed", "--force would move it"),
    "a bare pod": ({"pod": {"of": None}, **FORCE}, "Failed", "no controller"),
    "a Job": ({"pod": {"of": "job", "kind": "Job"}, **FORCE}, "Failed", "lose its work"),
    "a StatefulSet": ({"pod": MEMBER}, "Failed", BOTH_FLAGS),
}


@pytest.mark.parametrize("case", STAYS)
def test_it_waits_for_what_may_pass_and_ends_with_the_reason(case):
    options, phase, words = STAYS[case]
    world = Asked(**options)
    assert (world.status().phase, words in world.record.status.message) == (phase, True), world.record.status
    if phase == "Pending":
        world.now += 601
        assert world.verdict("old0").hold
        status = world.status()
        assert (status.phase, words in status.message, status.mended) == ("Failed", True, None)


def test_it_waits_for_a_sibling_that_can_become_ready():
    world = Asked(2, spec=RECREATE, **EVICT)
    world.put("old1", "a", ready=False)
    assert world.status().phase == "Pending"
    world.remove("old1")
    assert world.status().phase == "Pending"


def test_it_waits_for_a_sibling_whose_controller_gives_no_number_of_replicas():
    member = {"of": "kafka", "kind": "PodSet"}
    world = Asked(pod=member, enforce={}, **EVICT)
    world.cluster.owners.parents["kafka"] = ()
    world.put("other", "a", nodeSelector={"pool": "new"}, **member)
    world.begin("other", write=False)
    world.put("other", "a", state="Terminating", **member)
    assert world.status().phase == "Pending", world.record.status.message
    world.remove("other")
    assert world.status().phase == "Pending", world.record.status.message


def test_a_rule_that_is_held_too_does_not_keep_a_refused_request_waiting():
    world = Asked(pod=MEMBER, enforce={}, **EVICT)
    put(world.cluster, build.node("a"))
    assert (world.status().phase, BOTH_FLAGS in world.record.status.message) == ("Failed", True)


@pytest.mark.parametrize("stop", [{"dry_run": True}, {"rate_limit": "the limit is 0", "stopped": "the limit is 0"}])
def test_an_operator_that_moves_nothing_refuses_it(stop):
    world = Asked()
    world.conditions = Conditions(**stop)
    assert world.status().phase == "Failed"


def test_it_is_refused_only_once_its_owners_have_been_read_again():
    world = Asked(2, spec=RECREATE)
    world.conditions = Conditions(delay=Delay({"Request": world.now}, world.now))
    assert (world.status().phase, Wake.OWNERS in world.verdict("old0").wake) == ("Pending", True)
    world.now += 1
    assert world.status().phase == "Failed"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"written": {"pod": "other"}}, 'there is no pod "other"'),
        ({"written": {"pod": ""}}, "names no pod"),
        ({"written": {"startedAt": "2025-01-01T00:00:00Z"}}, "could not begin in time"),
        ({"pod": {"of": "agent", "kind": "DaemonSet"}}, "belongs to its node"),
    ],
)
def test_one_that_cannot_be_meant_ends_at_once(options, words):
    status = Asked(**options).status(is_judged=False)
    assert (status.phase, words in status.message) == ("Failed", True), status


def test_one_whose_pod_has_gone_is_cancelled():
    world = Asked()
    world.remove("old0")
    for each in (world, Asked(written={"podUid": "of-an-earlier-pod"})):
        status = each.status(is_judged=False)
        assert (status.phase, status.mended, "the pod went" in status.message) == ("Cancelled", None, True)


def test_only_what_may_be_asked_for_is_kept():
    forged = {"workload": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "x", "uid": "x"}, "failures": 9}
    spec = Asked(written=forged | {"rule": "Drain", "method": "Evict"}).record.spec
    assert (spec.workload.uid, spec.failures, spec.rule, spec.method) == ("web", 0, "Request", None)


NEW_POOL = {"selector": {"matchLabels": {"pool": "new"}}}


@pytest.mark.parametrize(
    ("request_", "node", "step"),
    [
        ({}, "b", "EVICT"),
        ({}, "a", "GIVE_BACK"),
        ({"to": NEW_POOL}, "c", "EVICT"),
        ({"to": NEW_POOL}, "b", "GIVE_BACK"),
        ({"notTo": [NEW_POOL]}, "b", "EVICT"),
        ({"notTo": [NEW_POOL]}, "c", "GIVE_BACK"),
    ],
)
def test_its_replacement_must_land_where_it_was_asked_to(request_, node, step):
    world = Asked(request=request_)
    world.begin()
    world.put("new", node)
    assert world.step() == step


def test_a_request_that_waits_keeps_no_rule_from_moving_the_pod():
    world = Asked(request={"to": {"name": "z"}}, enforce={})
    put(world.cluster, build.node("a"))
    assert world.begin().spec.rule == "NodeSelector"


def test_a_second_request_for_a_pod_names_the_first():
    world = Asked()
    world.cluster.put(replace(world.record, name="first", created=world.now - 1))
    assert world.status(is_judged=False).message == "PodMove first was asked for first; deleting that takes it back"


def test_a_status_that_a_person_made_up_does_not_end_the_request():
    world = Asked()
    world.record.status = replace(world.record.status, finished_at=timestamp(world.now), undoing=True)
    assert (world.status().phase, world.status().finished_at, world.status().undoing) == ("Pending", None, False)


@pytest.mark.parametrize(("enforce", "seconds"), [(None, 30), ({"timeout": "2m"}, 120), ({"timeout": "5s"}, 30)])
def test_its_timeout_bounds_the_surge_unless_a_policy_allows_longer(enforce, seconds):
    move = Asked(request={"timeout": "30s"}, enforce=enforce).begin()
    assert move.deadline - move.started == seconds
