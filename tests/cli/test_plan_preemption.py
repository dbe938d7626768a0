"""A placeholder's room is there to be taken. Which other pod the scheduler would preempt stays unknown."""

import pytest

from tests.cli.dumps import deployed
from tests.cli.evictions import DRAIN
from tests.cli.test_plan_verdicts import outcomes
from tests.harness import build

NODES = [build.node(name, allocatable={"cpu": "1"}) for name in "abc"]
PRIORITIES = {"placeholder": -10, "ordinary": 0, "high": 10}
CLASSES = [build.priority_class(name, value) for name, value in PRIORITIES.items()]


def app(name, nodes, rank="ordinary", cpu="1", **options):
    return deployed(name, nodes, requests={"cpu": cpu}, priorityClassName=rank, priority=PRIORITIES[rank], **options)


SPARE = app("spare", "c", "placeholder")
CASES = {
    "a replacement takes its room": ([*app("web", "ab"), *SPARE], "--lose a", {"web": "Moves", "spare": "Stranded"}),
    "so does a surge": (
        [*app("web", "a"), *app("api", "b"), *SPARE, DRAIN],
        "--drain a",
        {"web": "Moves", "spare": "Stranded"},
    ),
    "it has room for only one": (
        [*app("web", "ab"), *SPARE],
        "--lose a --lose b",
        {"web": "Stranded", "spare": "Stranded"},
    ),
    "either of two may go": (
        [*app("web", "a"), *app("other", "b", "placeholder"), *SPARE],
        "--drain a",
        {"web": "Down", "spare": "Stranded", "other": "Unknown"},
    ),
    "a pod that never preempts": (
        [*app("web", "ab", preemptionPolicy="Never"), *SPARE],
        "--drain a",
        {"web": "Stranded"},
    ),
    "the higher priority is sure of it": (
        [*app("vip", "a", "high"), *app("web", "b"), *SPARE],
        "--lose a --lose b",
        {"vip": "Down", "web": "Stranded", "spare": "Stranded"},
    ),
    "equals compete for it": (
        [*app("api", "a"), *app("web", "b"), *SPARE],
        "--lose a --lose b",
        {"api": "Unknown", "web": "Stranded", "spare": "Stranded"},
    ),
    "the placeholder starts again when the node is back": (
        [*app("web", "ab"), *SPARE],
        "--drain a --batch 1",
        {"web": "Moves", "spare": "Down"},
    ),
    "a Pending pod would take it anyway": ([*app("web", ["b", None]), *app("api", "a"), *SPARE], "--label a:x=y", {}),
}


@pytest.mark.parametrize("name", CASES)
def test_the_outcomes_beside_a_placeholder(ask, name):
    objects, flags, expected = CASES[name]
    assert outcomes(ask([*NODES, *CLASSES, *objects], "plan", *flags.split())) == expected


def test_the_preemption_is_an_action(ask):
    actions = ask([*NODES, *CLASSES, *app("web", "ab"), *SPARE], "plan", "--drain", "a")["actions"]
    found = [(each["name"], each["reason"], each["node"], each["to"]) for each in actions]
    assert found == [("spare-0", "Preempted", "c", ""), ("web-0", "Drained", "a", "c")]


@pytest.mark.parametrize(("cpu", "expected"), [("900m", {"web": "Moves", "spare": "Down"}), ("2", {"web": "Stranded"})])
def test_a_rollout_may_count_on_a_placeholder_only_if_its_room_would_do(ask, cpu, expected):
    manifest = build.deployment("web", 2, requests={"cpu": cpu}, priorityClassName="ordinary")
    assert outcomes(ask([*NODES, *CLASSES, *app("web", "ab"), *SPARE], "plan", manifests=[manifest])) == expected
