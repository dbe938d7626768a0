"""A random day: everything at once, on the real control plane, with podberth as a black box.

PODBERTH_DAY_SECONDS sets the length and PODBERTH_DAY_SEED the seed. Run with -s to see the counts.
"""

import os
import random
import socket
import time

import pytest

from tests.harness import build
from tests.operator.enforce.apps import NO_LIMIT
from tests.operator.random_day import admission
from tests.operator.random_day.oracle import RULES
from tests.operator.random_day.round import Round
from tests.operator.random_day.tally import Tally
from tests.operator.random_day.workloads import OPTIONAL_AFTER_SECONDS, PRIORITIES

SECONDS = float(os.environ.get("PODBERTH_DAY_SECONDS", "0"))
SEED = int(os.environ.get("PODBERTH_DAY_SEED", "1"))
CHANGE_SECONDS = 24  # One pass through the deck of changes.
QUIET_SECONDS = OPTIONAL_AFTER_SECONDS + 2
LONG_QUIET_SECONDS = 40  # A loop that only its back-off slows down shows in this time.
SPARE_ROUNDS = 3  # A busy machine gets less done in a round, so the day goes on until it has seen enough.

# Another rule often moves their pods first, so only a long day can count on these.
RARE_RULES = ("PodAffinity", "Taints", "Pools", "Duplicates", "Load")
ENOUGH = {
    ("moves by outcome", "Surge Succeeded"): 10,
    ("moves by outcome", "Surge Undone"): 2,
    ("moves by outcome", "Evict Succeeded"): 1,
    ("moves by rule", "Request"): 1,
    ("surges at once", 2): 1,
    ("changes", "kill the leader"): 1,
    ("holds", "Protected"): 1,
    ("held evictions", "drain Surge Succeeded"): 1,
    ("checks", "a dry run starts nothing"): 1,
    ("checks", "no optional move strands a follower"): 1,
} | {("moves by rule", rule): 1 for rule in RULES if SECONDS or rule not in RARE_RULES}


@pytest.fixture
def closed_port():
    """It is bound so that nobody else gets it, and never listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.timeout(SECONDS + 1200)
def test_a_random_day_leaves_nothing_worse(cluster, start_operator, closed_port):
    admission.install(cluster)
    for name, value in PRIORITIES.items():
        cluster.create(build.priority_class(name, value))
    operator = start_operator(NO_LIMIT)
    tally, seed, spare, ends = Tally(), SEED, SPARE_ROUNDS, time.monotonic() + SECONDS
    print(f"\nA day with seed {SEED}")
    while True:
        dice, round_ = random.Random(f"after {seed}"), Round(cluster, operator, seed, closed_port)
        with round_.history:
            round_.populate()
            round_.make_changes(CHANGE_SECONDS)
            round_.await_rest(LONG_QUIET_SECONDS if dice.random() < 0.2 and SECONDS else QUIET_SECONDS)
            tally.add(round_)
        took = time.monotonic() - round_.started
        print(f"The round with seed {seed} made {len(round_.history.moves())} moves in {took:.0f} s", flush=True)
        if time.monotonic() > ends:
            if tally.failed_rounds or not tally.lacks(ENOUGH) or not spare:
                break
            print(f"Too few so far of {tally.lacks(ENOUGH)}")
            spare -= 1
        round_.clear()
        seed = dice.randrange(10**9)
    print(tally)
    assert tally.failed_rounds == []
    assert tally.lacks(ENOUGH) == []
