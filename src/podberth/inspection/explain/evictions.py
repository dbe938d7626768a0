"""What an eviction of a pod would do, by the webhook's own decision. The struct is public JSON."""

from collections.abc import Iterable

from msgspec import Struct

from podberth.decisions.enforce.evictions import describe_hold
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.inventory import Inventory
from podberth.model.objects import Pod
from podberth.model.wire import rfc3339, seconds
from podberth.model.workloads import is_handed_over
from podberth.scheduling.budgets import budget_objection
from podberth.scheduling.cluster import Cluster


class EvictionAnswer(Struct, rename="camel", gc=False):
    state: str  # Held, WouldBeHeld or WouldPass.
    message: str
    requested_by: str
    pods: list[str]


def eviction_answers(pods: Iterable[Pod], cluster: Cluster, inventory: Inventory) -> list[EvictionAnswer]:
    """Each pod is asked about alone. Those with the same answer come together, and held evictions first."""
    enforcement = Enforcement(cluster, inventory.now, inventory.operator)
    alike: dict[tuple[str, str, str], list[str]] = {}
    for pod in sorted(pods, key=lambda pod: pod.name):
        if pod.node and not (pod.finished or pod.terminating or pod.shared.is_daemon or pod.shared.annotations.mirror):
            alike.setdefault(_answer(pod, enforcement, cluster), []).append(pod.name)
    return [EvictionAnswer(*answer, names) for answer, names in sorted(alike.items())]


def _answer(pod: Pod, enforcement: Enforcement, cluster: Cluster) -> tuple[str, str, str]:
    answer = enforcement.answer_eviction(pod, "someone")
    if (record := answer.held) is None:
        cause = answer.why or "no policy has the rule Drain for it"
        refusal = "" if (objection := budget_objection(pod, cluster)) in cause else f"; but {objection}"
        return "WouldPass", f"podberth would let an eviction pass: {cause}{refusal}.", ""
    if answer.is_new:
        outlook = "its surge is under way" if is_handed_over(pod) else enforcement.outlook(pod, record)
        return "WouldBeHeld", f"podberth would hold an eviction{f': {outlook}' if outlook else ''}.", ""
    asker, since, until = record.spec.requested_by, record.requested_at, seconds(record.spec.deadline)
    held = f"An eviction by {asker or 'someone'} is held since {rfc3339(since)}, until {rfc3339(until)} at the latest"
    return "Held", f"{held}: {describe_hold(record)}.", asker
