"""`audit` on disruption budgets that can never allow a disruption."""

import pytest

from tests.cli.dumps import ENFORCE, daemons, deployed, members, running, stored
from tests.cli.evictions import DRAIN, surging
from tests.harness import build

NODES = [build.node(name) for name in "abc"]
ONE, THREE = deployed("web", "a"), deployed("web", "abc")
JOB = stored(build.job("web"))


def found(ask, objects, budget, *flags):
    answer = ask([*NODES, *objects, budget], "audit", *flags)
    return [each for each in answer["findings"] if each["reason"] == "BudgetAllowsNone"]


@pytest.mark.parametrize(
    ("objects", "spec", "is_found"),
    [
        (THREE, {"maxUnavailable": 0}, True),
        (THREE, {"maxUnavailable": "0%"}, True),
        (THREE, {"maxUnavailable": "1%"}, False),
        (THREE, {"maxUnavailable": 1}, False),
        (THREE, {"minAvailable": "100%"}, True),
        (THREE, {"minAvailable": "67%"}, True),
        (THREE, {"minAvailable": "66%"}, False),
        (THREE, {"minAvailable": 4}, True),
        (THREE, {"minAvailable": 3}, True),
        (THREE, {"minAvailable": 2}, False),
        (THREE[:-1], {"minAvailable": 2}, False),
        (THREE, {}, False),
        (ONE, {"minAvailable": 1}, True),
        (ONE, {"minAvailable": 0}, False),
        (surging(ONE, "b"), {"minAvailable": 1}, True),
        ([running("p", "a", labels={"app": "web"})], {"minAvailable": 1}, True),
        (deployed("api", "a"), {"maxUnavailable": 0}, False),
        (daemons("web", "abc"), {"maxUnavailable": 0}, False),
        ([*THREE, JOB, running("p", "a", owner=JOB, labels={"app": "web"})], {"maxUnavailable": 1}, True),
        ([*THREE, JOB, running("p", "a", owner=JOB, labels={"app": "web"})], {"minAvailable": "50%"}, True),
        ([*THREE, JOB, running("p", "a", owner=JOB, labels={"app": "web"})], {"minAvailable": 1}, False),
        ([JOB, running("p", "a", owner=JOB, labels={"app": "web"})], {"minAvailable": 1}, False),
    ],
)
def test_which_budgets_are_found(ask, objects, spec, is_found):
    assert len(found(ask, objects, build.disruption_budget("web", **spec))) == is_found


def test_a_budget_with_no_limit_allows_nothing(ask):
    status = {"disruptionsAllowed": 0, "currentHealthy": 3, "desiredHealthy": 0}
    [finding] = found(ask, THREE, build.disruption_budget("web") | {"status": status})
    assert "neither minAvailable nor maxUnavailable" in finding["message"]


@pytest.mark.parametrize(
    ("objects", "words", "has_command"),
    [
        ([*ONE, DRAIN], "the rule Drain already starts", [True]),
        (ONE, "with an Active policy that has the rule Drain", [False]),
        ([*ONE, DRAIN | {"spec": DRAIN["spec"] | {"mode": "DryRun"}}], "with an Active policy", [False]),
        (THREE, "with an Active policy", [False, True]),
        ([*members("web", "a"), DRAIN], "at least two replicas", [False, True]),
        ([*members("web", "ab"), DRAIN], "StatefulSet web cannot surge", [True]),
        ([*deployed("web", "a", annotations={ENFORCE: "Never"}), DRAIN], "opt out", [False, True]),
    ],
)
def test_the_first_fix_costs_no_last_replica(ask, objects, words, has_command):
    [finding] = found(ask, objects, build.disruption_budget("web", maxUnavailable=0))
    assert words in finding["fixes"][0]["text"]
    assert [bool(fix["commands"]) for fix in finding["fixes"]] == has_command


def test_a_budget_that_cannot_count_is_not_excused_by_the_rule_drain(ask):
    status = {"disruptionsAllowed": 0, "conditions": [{"type": "DisruptionAllowed", "reason": "SyncFailed"}]}
    [finding] = found(ask, [*THREE, DRAIN], build.disruption_budget("web", maxUnavailable=1) | {"status": status})
    assert ("SyncFailed" in finding["message"], finding["fix"].startswith("narrow its selector")) == (True, True)


def test_the_scope_applies(ask):
    budget = build.disruption_budget("web", maxUnavailable=0)
    [finding] = found(ask, THREE, budget, "-l", "app=web")
    assert (finding["workload"], finding["nodes"]) == ("PodDisruptionBudget/web", ["a", "b", "c"])
    assert not found(ask, THREE, budget, "-l", "app=api")
