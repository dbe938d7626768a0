"""Events and metrics for steered DaemonSets, kept off the path from a change to its node label."""

from collections.abc import Callable

from podberth.decisions.roster import Roster, find_daemon_set
from podberth.decisions.steer import Choice
from podberth.decisions.steer_notes import choice_notes, rehearsal_notes
from podberth.model.verdicts import Note
from podberth.operator import metrics
from podberth.operator.context import Context, Key

_SETTLE_SECONDS = 0.5


class SteeringReports:
    def __init__(self, context: Context, roster: Callable[[], Roster]) -> None:
        self._context, self._roster = context, roster
        self._queue = context.queue("steer-report", self._report)
        self._choices: dict[str, Choice] = {}
        self._told: dict[str, set[Note]] = {}
        self._measured: dict[str, Key] = {}

    def update(self, key: str, choice: Choice | None) -> None:
        if choice:
            self._choices[key] = choice
        else:
            self._choices.pop(key, None)
        self._queue.add_after(key, _SETTLE_SECONDS)

    async def run(self) -> None:
        try:
            await self._queue.run()
        finally:
            metrics.STEERED_NODES.clear()
            metrics.BARE_DOMAINS.clear()

    async def _report(self, key: str) -> None:
        cluster, roster = self._context.cluster, self._roster()
        steering, choice, daemon_set = roster.steered.get(key), self._choices.get(key), find_daemon_set(key, cluster)
        notes = list(roster.notes.get(key, ()))
        if steering and choice:
            notes += choice_notes(steering, choice, cluster, dry_run=self._context.settings.dry_run)
            labels = self._measured[key] = (steering.daemon_set.namespace, steering.daemon_set.name)
            metrics.STEERED_NODES.labels(*labels).set(choice.nodes.bit_count())
            metrics.BARE_DOMAINS.labels(*labels).set(len(choice.bare_domains))
        else:
            notes += rehearsal_notes(daemon_set, roster, cluster) if daemon_set else ()
            if measured := self._measured.pop(key, None):
                metrics.STEERED_NODES.remove(*measured)
                metrics.BARE_DOMAINS.remove(*measured)
        told = self._told.pop(key, set())
        if daemon_set and notes:
            self._told[key] = set(notes)
            for note in notes:
                if note not in told:
                    self._context.tell(daemon_set, note)
