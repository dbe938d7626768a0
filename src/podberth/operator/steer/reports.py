"""Events and metrics for steered DaemonSets, kept off the path from a change to its node label."""

import time
from collections.abc import Callable

from podberth.decisions.steer.choice import Choice
from podberth.decisions.steer.notes import choice_notes, dry_run_notes, keyless_notes
from podberth.decisions.steer.opt_in import OptIns, find_daemon_set
from podberth.kube.errors import KubeError
from podberth.model.messages import Note, Rule
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, Key

_SETTLE_SECONDS = 0.5
_REVIEW_SECONDS = 30.0  # Warnings and dry runs also depend on things that no steering choice does, such as free room.
_REPEAT_SECONDS = 1800.0  # The API server drops an Event after an hour.
_FAILING_SECONDS = 2.0  # A failure that the next attempt mends is not worth an Event.


class SteeringReports:
    """Owns each DaemonSet's last choice, its failing write, and the notes that it was already told."""

    def __init__(self, context: Context, opt_ins: Callable[[], OptIns]) -> None:
        self._context, self._opt_ins = context, opt_ins
        self._queue = context.queue("steer-report", self._report)
        self._choices: dict[str, Choice] = {}
        self._announced: dict[str, dict[Note, float]] = {}
        self._failures: dict[str, tuple[Note, float]] = {}
        self._measured: dict[str, Key] = {}

    def update(self, key: str, choice: Choice | None) -> None:
        last = self._choices.pop(key, None)
        if choice:
            self._choices[key] = choice
        if not (last and choice) or _reported(last) != _reported(choice):
            self.refresh(key)

    def refresh(self, key: str) -> None:
        self._queue.add_after(key, _SETTLE_SECONDS)

    def failed(self, key: str, error: KubeError) -> None:
        note = Note(Rule.STEERING, "SteeringFailed", f"waits for a write that keeps failing: {error}", warning=True)
        _, since = self._failures.get(key, (note, time.monotonic()))
        self._failures[key] = note, since
        self.refresh(key)

    def succeeded(self, key: str) -> None:
        self._failures.pop(key, None)

    async def run(self) -> None:
        try:
            await self._queue.run()
        finally:
            metrics.STEERED_NODES.clear()
            metrics.BARE_DOMAINS.clear()

    async def _report(self, key: str) -> None:
        cluster, opt_ins = self._context.cluster, self._opt_ins()
        steering, choice, daemon_set = opt_ins.steered.get(key), self._choices.get(key), find_daemon_set(key, cluster)
        notes = list(opt_ins.notes.get(key, ()))
        if steering and choice:
            notes += choice_notes(steering, choice, cluster, dry_run=self._context.settings.dry_run)
            notes += keyless_notes(steering, choice, cluster)
            labels = self._measured[key] = (steering.daemon_set.namespace, steering.daemon_set.name)
            metrics.STEERED_NODES.labels(*labels).set(choice.nodes.bit_count())
            metrics.BARE_DOMAINS.labels(*labels).set(len(choice.uncovered_domains))
        else:
            notes += dry_run_notes(daemon_set, opt_ins, cluster) if daemon_set else ()
            if measured := self._measured.pop(key, None):
                metrics.STEERED_NODES.remove(*measured)
                metrics.BARE_DOMAINS.remove(*measured)
        now, told = time.monotonic(), self._announced.pop(key, {})
        if (failure := self._failures.get(key)) and now - failure[1] > _FAILING_SECONDS:
            notes.append(failure[0])
        if not (daemon_set and notes):
            return
        for note in notes:
            if note not in told or (note.warning and now - told[note] > _REPEAT_SECONDS):
                told[note] = now
                self._context.tell(daemon_set, note)
        self._announced[key] = {note: told[note] for note in notes}
        if any(note.warning or note.reason == "DryRun" for note in notes):
            self._queue.add_after(key, _REVIEW_SECONDS)


def _reported(choice: Choice) -> tuple[int, int, list[str]]:
    return choice.nodes, choice.waiting, choice.uncovered_domains
