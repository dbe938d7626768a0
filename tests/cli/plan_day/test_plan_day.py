"""Stop the random day at a random moment, ask `plan` about a change, make that change, and compare.

PODBERTH_PLAN_VERDICTS sets how many verdicts to judge at least, and PODBERTH_DAY_SEED the seed. A verdict is one
workload's outcome in one plan, and a workload that the plan does not list is said to be unaffected.
"""

import itertools
import os
import random
import time
from collections import Counter

import pytest

from tests.cli.plan_day.deeds import DEEDS
from tests.cli.plan_day.fates import Mark
from tests.cli.plan_day.moments import StoppableRound
from tests.cli.plan_day.trial import describe, hold_against_reality
from tests.harness import build
from tests.operator.enforce.apps import NO_LIMIT
from tests.operator.random_day import admission
from tests.operator.random_day.test_random_day import closed_port  # noqa: F401
from tests.operator.random_day.workloads import PRIORITIES, WORKLOADS

VERDICTS = int(os.environ.get("PODBERTH_PLAN_VERDICTS", "0"))
SEED = int(os.environ.get("PODBERTH_DAY_SEED", "1"))
PLANS = -(-VERDICTS // len(WORKLOADS))
PLANS_IN_A_ROUND = 7
CHANGE_SECONDS = (1, 6)
MOST_IN_VAIN = 0.05
ENOUGH_FOR_A_SHARE = 1000


def table(verdicts):
    groups = {flag: [each for its, each in verdicts if its == flag] for flag in DEEDS}
    groups["all"] = [each for _, each in verdicts]
    groups["touched"] = [each for each in groups["all"] if each.fate.touched]
    rows = [["", "verdicts", "touched", *(mark.value for mark in Mark)]]
    for name, group in groups.items():
        marks = Counter(each.mark for each in group)
        rows.append([name, len(group), sum(each.fate.touched for each in group), *(marks[mark] for mark in Mark)])
    pairs = Counter(f"said {each.said}, was {each.fate.outcome}" for each in groups["all"])
    lines = ["  ".join(f"{cell:>{max(len(head), 8)}}" for cell, head in zip(row, rows[0], strict=True)) for row in rows]
    return "\n".join([*lines, *(f"{count:8}  {pair}" for pair, count in sorted(pairs.items()))])


@pytest.mark.skipif(not VERDICTS, reason="a run that says something takes ten minutes: set PODBERTH_PLAN_VERDICTS")
@pytest.mark.timeout(600 + 120 * PLANS)
def test_no_verdict_is_wrongly_safe(cluster, start_operator, closed_port, podberth, capsys, tmp_path):  # noqa: F811
    def say(words):
        with capsys.disabled():
            print(words, flush=True)

    admission.install(cluster)
    for name, value in PRIORITIES.items():
        cluster.create(build.priority_class(name, value))
    operator, dice, started = start_operator(NO_LIMIT), random.Random(SEED), time.monotonic()
    flags = (flag for _ in itertools.count() for flag in dice.sample(list(DEEDS), len(DEEDS)))
    verdicts, stories = [], []

    def try_one(round_, folder):
        def ask_plan(*args):
            return podberth("plan", *args, "--kubeconfig", cluster.kubeconfig, "-o", "json").json()

        folder.mkdir()
        round_.run_for(dice.uniform(*CHANGE_SECONDS), dice.randrange(10**9))
        deed = DEEDS[flag := next(flags)](round_, random.Random(dice.random()), folder)
        # To ask again about a moment whose verdict was wrong.
        (folder / "snapshot.json").write_text(podberth("snapshot", "--kubeconfig", cluster.kubeconfig).out)
        found, told = hold_against_reality(round_, deed, ask_plan)
        (folder / "stories.txt").write_text("\n\n".join(told))
        verdicts.extend((flag, each) for each in found)
        stories.extend(f"plan {' '.join(deed.flags)} --snapshot {folder}/snapshot.json\n{story}" for story in told)
        say(f"{time.monotonic() - started:4.0f} s: {folder.name} {' '.join(deed.flags)}")
        for each in (each for each in found if each.mark != Mark.RIGHT):
            say(f"        {each.mark.value}: {describe(each)}")

    for first in range(0, PLANS, PLANS_IN_A_ROUND):
        round_ = StoppableRound(cluster, operator, SEED, closed_port)
        with round_.history:
            round_.populate()
            for number in range(first, min(first + PLANS_IN_A_ROUND, PLANS)):
                try_one(round_, tmp_path / f"plan-{number}")
        if first + PLANS_IN_A_ROUND < PLANS:
            round_.clear()
    say(table(verdicts))

    assert not stories, "\n\n".join(stories)
    assert any(each.fate.touched for _, each in verdicts)
    in_vain = [each for _, each in verdicts if each.mark in (Mark.UNKNOWN, Mark.NEEDLESSLY_BAD)]
    assert len(verdicts) < ENOUGH_FOR_A_SHARE or len(in_vain) <= MOST_IN_VAIN * len(verdicts), table(verdicts)
