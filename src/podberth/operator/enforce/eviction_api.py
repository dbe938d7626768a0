"""The Eviction API, and what its refusals mean."""

from podberth.decisions.enforce.decision import Decision, Hold, Wake
from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.errors import ApiError, KubeError
from podberth.model import names
from podberth.model.moves import HeldEviction
from podberth.model.objects import Pod
from podberth.operator.runtime import evidence
from podberth.operator.runtime.context import Context


async def request_eviction(client: Client, pod: Pod, held: HeldEviction | None) -> None:
    """The label keeps it from podberth's own webhook."""
    grace = held and held.grace_period_seconds
    body = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"namespace": pod.namespace, "name": pod.name, "labels": {names.PASSED_LABEL: "true"}},
        "deleteOptions": {"preconditions": {"uid": pod.uid}, "gracePeriodSeconds": grace},
    }
    await client.request("POST", resources.PODS.path(pod.namespace, pod.name, "eviction"), body=body)


async def evict(context: Context, pod: Pod, held: HeldEviction | None) -> None:
    """Raises KubeError unless the pod was evicted."""
    try:
        await request_eviction(context.client, pod, held)
    except KubeError as error:
        refused = isinstance(error, ApiError) and error.status < 500
        if refused or not await _left_anyway(context, pod):
            raise


def as_decision(error: KubeError) -> Decision:
    """With no hold if the pod has gone or changed meanwhile."""
    if not isinstance(error, ApiError):
        return Decision(Hold.REFUSED, f"the API server does not answer: {error}")
    if message := _budget_message(error):
        return Decision(Hold.DISRUPTION_BUDGET, f"a disruption budget refuses ({message})", wake=Wake.BUDGETS)
    overtaken = error.status in (404, 409) and not error.from_webhook
    return Decision() if overtaken else Decision(Hold.REFUSED, f"the API server refuses: {error}")


def is_denial(error: KubeError) -> bool:
    """Whether a drainer would give up on this answer."""
    is_final = isinstance(error, ApiError) and 400 <= error.status < 500 and error.status != 429
    return is_final and as_decision(error).hold is not None


def _budget_message(error: ApiError) -> str:
    causes = [cause.get("message", "") for cause in error.causes if cause.get("reason") == "DisruptionBudget"]
    return "; ".join(causes) or (error.message if causes else "")


async def _left_anyway(context: Context, pod: Pod) -> bool:
    """The request may have been carried out although its answer was lost."""
    await context.cache.confirm(lambda: evidence.of_pod(pod))
    now = context.cluster.pods.get(pod.namespace, pod.name)
    return now is None or now.uid != pod.uid or now.terminating
