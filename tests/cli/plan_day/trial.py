"""One plan, and then the deed itself, with a wait for rest after each of its steps."""

import time
from typing import NamedTuple

from tests.cli.plan_day.fates import UNAFFECTED, Fate, Fates, Mark, mark_of
from tests.operator.random_day.askers import Answer
from tests.operator.random_day.history import Incident
from tests.operator.random_day.story import tell

_QUIET_SECONDS = 1.6  # A pod takes one to become Ready, and podberth as long to act.
_LONG_QUIET_SECONDS = 12  # The scheduler waits up to 10 s before it tries a pod again.
_PATIENCE_SECONDS = 60


class Verdict(NamedTuple):
    app: str
    said: str
    message: str
    fate: Fate
    mark: Mark


def hold_against_reality(round_, deed, ask_plan):
    """Returns a verdict for every workload, listed or not, and the story of each that is wrongly safe."""
    answer = ask_plan(*deed.flags)
    said = {each["name"]: (each["outcome"], each["message"]) for each in answer["workloads"]}
    revision = round_.cluster.plane.etcd.revision()
    fates = Fates(round_.history, deed, revision)

    def verdicts():
        told = ((app, *said.get(app, (UNAFFECTED, "")), fate) for app, fate in fates.now().items())
        return [Verdict(app, outcome, message, fate, mark_of(outcome, fate)) for app, outcome, message, fate in told]

    round_.note(f"plan {' '.join(deed.flags)} was read at revision {revision}")
    last_read = next(entry for entry in reversed(round_.history.entries("Pod", "Node")) if entry.version <= revision)
    for may_wait in deed.make():
        _await_rest(round_, deed, verdicts, may_wait=may_wait)
    found = verdicts()
    wrong = [each for each in found if each.mark == Mark.WRONGLY_SAFE]
    stories = [tell(round_, Incident(each.app, last_read), describe(each)) for each in wrong]
    deed.undo()
    return found, stories


def describe(verdict):
    fate = verdict.fate
    return f"{verdict.app} was said to be {verdict.said}, and was {fate.outcome} ({fate.counts}). {verdict.message}"


def _await_rest(round_, deed, verdicts, *, may_wait):
    """A promise that is still open gets more time, so that a slow machine does not pass for a wrong verdict."""
    history, began = round_.history, time.monotonic()
    while time.monotonic() < began + _PATIENCE_SECONDS:
        round_.stand_still()
        deed.keep_up()
        last = max(life[-1].seen_at for kind in ("Pod", "PodMove") for life in history.lives(kind).values())
        quiet = time.monotonic() - max(last, began)
        if quiet < _QUIET_SECONDS or any(answer == Answer.HELD for _, answer in deed.awaited.values()):
            continue
        if quiet > _LONG_QUIET_SECONDS or not any(_may_yet_come_true(each, may_wait) for each in verdicts()):
            return


def _may_yet_come_true(verdict, may_wait):
    unfinished = ("Blocked",) if may_wait else ("Blocked", "Stranded")
    return verdict.mark == Mark.WRONGLY_SAFE and verdict.fate.outcome in unfinished
