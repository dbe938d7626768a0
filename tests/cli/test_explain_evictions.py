"""What `explain` and `audit` say of evictions, held or not."""

import pytest

from tests.cli.dumps import daemons, deployed, members
from tests.cli.evictions import DRAIN, PAUSE, held, surging
from tests.harness import build

NODES = [build.node(name) for name in "ab"]
WEB = deployed("web", "b")
STRICT = build.disruption_budget("web", maxUnavailable=0) | {"status": {"disruptionsAllowed": 0}}
CASES = {
    "no policy": (WEB, "WouldPass", "no policy has the rule Drain for it."),
    "only a budget": ([*WEB, STRICT], "WouldPass", "; but disruption budget web allows no disruption"),
    "a surge": ([*WEB, DRAIN], "WouldBeHeld", "its replacement starts first, and fits on a"),
    "room only where it is": ([*WEB, DRAIN, build.node("a", taints=["k:NoSchedule"])], "WouldBeHeld", "fits on b"),
    "a StatefulSet": ([*members("web", "b"), DRAIN], "WouldPass", "only the pod of a Deployment"),
    "a pause": ([*held(WEB), DRAIN, PAUSE], "WouldPass", "moves are paused"),
    "Pending": ([*held(WEB), DRAIN], "Held", "An eviction by alice is held since 2026-01-01T00:29:59Z, until"),
    "Surging": ([*surging(WEB, "a"), DRAIN], "Held", "web-0-next is starting on a"),
    "a shield": (surging(WEB, "a", asker=None), "WouldBeHeld", "its surge is under way"),
}


@pytest.mark.parametrize("case", CASES)
def test_explain_says_what_an_eviction_would_do(ask, case):
    objects, state, words = CASES[case]
    [answer] = ask([*NODES, *objects], "explain", "pod/web-0")["evictions"]
    assert (answer["state"], answer["requestedBy"]) == (state, "alice" if state == "Held" else "")
    assert words in answer["message"]


def test_replicas_with_the_same_answer_come_together(ask):
    answers = ask([*NODES, DRAIN, *held(deployed("web", "bbb"))], "explain", "deploy/web")["evictions"]
    assert [(each["state"], each["pods"]) for each in answers] == [
        ("Held", ["web-0"]),
        ("WouldBeHeld", ["web-1", "web-2"]),
    ]
    assert ask([*NODES, DRAIN, *daemons("agent", "a")], "explain", "pod/agent-a")["evictions"] == []


def test_a_held_eviction_mends_a_broken_rule(ask):
    misplaced = held(deployed("web", "b", nodeSelector={build.HOSTNAME: "a"}))
    waiting, finding = ask([*NODES, DRAIN, *misplaced], "audit")["findings"]
    assert (waiting["reason"], finding["reason"]) == ("MoveWaiting", "RuleBroken")
    assert finding["fixes"][0]["text"] == "wait for podberth: it is being evicted by alice"


def test_a_policy_is_said_to_wait_only_for_the_rules_that_do(ask):
    policy = build.policy("p", enforce={"rules": ["Taints", "Cordon", "Drain", "Load"]})
    [told] = ask([*NODES, policy, *deployed("web", "b")], "explain", "deploy/web")["policies"]
    assert told["effect"].split("; ") == [
        "evicts IfReplaceable after 30s for Taints",
        "moves at once for Cordon",
        "moves after 30s for Load",
        "holds an eviction for up to 10m, for Drain",
    ]
