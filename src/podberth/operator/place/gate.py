"""The write that lifts a pod's gate. It holds only for the version of the pod that was judged."""

import structlog

from podberth.decisions.place.placement import PlacementResult
from podberth.decisions.place.traces import recorded_notes
from podberth.kube import resources
from podberth.kube.client import METADATA_ONLY, STRATEGIC_PATCH, Json
from podberth.kube.errors import ApiError, ignoring
from podberth.model import names
from podberth.model.messages import Note, Rule
from podberth.model.objects import Pod
from podberth.operator.runtime import metrics
from podberth.operator.runtime.context import Context
from podberth.operator.runtime.patches import release_patch

log = structlog.get_logger()

_NO_VERDICT = (401, 408, 429)  # These say nothing of the patch.


async def release(context: Context, pod: Pod, outcome: PlacementResult) -> bool:
    """Returns False if the pod has changed or gone in the meantime."""
    outcome = outcome._replace(notes=(*recorded_notes(pod), *outcome.notes))
    for traced in (True, False):  # The annotations may be full or forbidden, and the rules matter more.
        try:
            patch = release_patch(pod, outcome, traced=traced)
            return await _write(context, pod, patch, "pinned" if outcome.pin else "unpinned")
        except ApiError as error:
            if error.status >= 500 or error.status in _NO_VERDICT:
                raise
            rejection = error
    return await release_bare(context, pod, f"were rejected: {rejection}")


async def release_bare(context: Context, pod: Pod, why: str) -> bool:
    if written := await _write(context, pod, release_patch(pod), "rejected"):
        message = f"is released without its node rules, which {why}"
        context.tell(pod, Note(Rule.HELD, "ReleaseRejected", message, warning=True))
    return written


async def _write(context: Context, pod: Pod, patch: Json, result: str) -> bool:
    with ignoring(404, 409):
        path = resources.PODS.path(pod.namespace, pod.name)
        await context.client.request("PATCH", path, body=patch, content_type=STRATEGIC_PATCH, accept=METADATA_ONLY)
        metrics.RELEASES.labels(result).inc()
        node = patch["metadata"].get("annotations", {}).get(names.PINNED_TO) or ""
        log.info("released", pod=str(pod), result=result, node=node)
        return True
    return False
