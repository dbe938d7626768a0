"""Events about how new pods were placed, could have been, or should have been."""

from podberth.decisions.matching import match_policies
from podberth.decisions.place.traces import dry_run_note, missed_note, recorded_notes
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.objects import Pod
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context, Key

_RECENT_SECONDS = 3600.0  # As long as Events are kept. Older pods are for `audit` and the policies' status.


class PlacementEvents:
    """Owns the queue of new pods that a policy may have missed."""

    def __init__(self, context: Context) -> None:
        self._context, self._cluster = context, context.cluster
        self._queue = context.queue("placement-events", self._report_new_pod, workers=2)
        context.cache.listen(Pod, self._on_pod)

    async def run(self) -> None:
        await run_together(self._queue.run(), self._catch_up())

    async def _catch_up(self) -> None:
        recent, pacer = self._context.clock() - _RECENT_SECONDS, Pacer()
        for namespace in self._cluster.pods.namespaces():
            for pod in [pod for pod in self._cluster.pods.in_namespace(namespace) if pod.created > recent]:
                self._on_pod(None, pod)
                await pacer.breathe()

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if new is None:
            return
        if old and old.uid != new.uid:
            old = None  # Another pod has taken its name.
        if new.shared.annotations.notes != (old.shared.annotations.notes if old else ""):
            told = recorded_notes(old) if old else ()
            for note in recorded_notes(new):
                if note not in told:
                    self._context.tell(new, note)
        if old is None and self._cluster.policies.candidates(new):
            self._queue.add((new.namespace, new.name))

    async def _report_new_pod(self, key: Key) -> None:
        if not (pod := self._cluster.pods.get(*key)):
            return
        if match_policies(pod, self._cluster).undecided:
            await self._context.owners.resolve(pod)
        matched, dry_run = match_policies(pod, self._cluster), self._context.settings.dry_run
        missed = None if dry_run else missed_note(pod, matched, self._cluster)
        for note in filter(None, (missed, dry_run_note(pod, matched, self._cluster, everything=dry_run))):
            self._context.tell(pod, note)
        if missed:
            metrics.MISSED.inc()
