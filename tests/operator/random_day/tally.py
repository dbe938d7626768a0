"""Judges each round by all the invariants, and keeps the day's counts, which are all that outlives a round."""

from collections import Counter, defaultdict
from contextlib import suppress

from tests.harness import eventually
from tests.operator.random_day import drains, excuses, harm, parallel, records, rest, story
from tests.operator.random_day.verdicts import Allowed

INVARIANTS = harm.INVARIANTS | rest.INVARIANTS | records.INVARIANTS | drains.INVARIANTS | parallel.INVARIANTS
_AT_REST = "the round comes to rest"
_STORIES = 2  # For each invariant in a round.


def _verdicts(round_):
    round_.history.catch_up()
    found = [(_AT_REST, incident, incident.about) for incident in round_.unrest] or [(_AT_REST, None, None)]
    for name, invariant in INVARIANTS.items():
        incidents = [each for each in invariant.incidents(round_.history) if each.entry.version <= round_.end]
        found += [(name, incident, invariant.judge(round_, incident)) for incident in incidents]
    return found


class Tally:
    def __init__(self):
        self.counts = defaultdict(Counter)
        self.failed_rounds = []

    def add(self, round_):
        """Prints each violation at once, so that a long day can go on."""
        verdicts = []

        def is_clean():
            verdicts[:] = _verdicts(round_)
            return not any(isinstance(verdict, str) for *_, verdict in verdicts)

        with suppress(AssertionError):  # The last Events may be on their way.
            eventually(is_clean, seconds=5)
        verdicts = verdicts or _verdicts(round_)  # `eventually` has hidden an error, which this raises.
        self._count(round_)
        faults = Counter()
        for name, incident, verdict in verdicts:
            self.counts["checks"][name] += 1
            if isinstance(verdict, Allowed):
                self.counts["allowances"][verdict.race] += 1
            elif verdict:
                faults[name] += 1
                print(f"\nVIOLATION in the round with seed {round_.seed}: {name}: {verdict}")
                if faults[name] <= _STORIES:
                    print(story.tell(round_, incident, verdict), flush=True)
        self.counts["violations"].update(faults)
        if faults:
            self.failed_rounds.append(f"seed {round_.seed}: {', '.join(faults)}")

    def lacks(self, enough):
        return [f"{group}: {key}" for (group, key), least in enough.items() if self.counts[group][key] < least]

    def __str__(self):
        return "\n".join(
            f"{group} ({counts.total()}): " + ", ".join(f"{key} {count}" for key, count in sorted(counts.items()))
            for group, counts in self.counts.items()
        )

    def _count(self, round_):
        self.counts["changes"].update(round_.changes)
        for move in round_.history.moves():
            self.counts["moves by rule"][move.rule or "none"] += 1
            self.counts["moves by outcome"][f"{move.method} {move.phase}"] += 1
            if move.method == "Surge" and move.rule != "Drain" and move.first_write:
                self.counts["surges at once"][len(parallel.surging_beside(round_.history, move))] += 1
        self.counts["evictions asked for"].update(ask.answer.value for ask in round_.history.asks if not ask.is_dry_run)
        for move in round_.history.moves():
            if move.eviction and move.method:
                kind = "drain" if move.rule == "Drain" else "shield"
                self.counts["held evictions"][f"{kind} {move.method} {move.phase}"] += 1
                if excuse := excuses.excuse_in(move.spec.get("whyNotSurge") or move.status.get("message", "")):
                    self.counts["holds cut short"][excuse] += 1
        reasons = [event.body["reason"] for event in round_.history.events()]
        self.counts["holds"].update(reason for reason in reasons if reason not in records.MOVE_EVENTS)
