"""What a plan says of a workload's next pod: its `place` action, and the verdict where it has no pod yet."""

from podberth.decisions.place.placement import describe_additions
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.simulation.risks import what_is_unchecked
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.inspection.pod_fit import PodFit, describe_room
from podberth.model.objects import Pod
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.quota import admission_objection


def placement_action(
    workload: WorkloadKey, subject: str, pod: Pod, fit: PodFit, cluster: Cluster, dropped: list[str] | None = None
) -> Action:
    if fit.waits_for:
        return Action(Verb.HOLD, *workload, "", f"{subject} is held: {fit.waits_for}.", "Held", workload.reference)
    outcome, usable = fit.outcome, fit.usable
    added = describe_additions(pod.shared.placement, outcome.placement) if outcome else []
    parts = [f"gets {', '.join(added)}"] if added else []
    parts += [f"no longer gets {', '.join(dropped)}"] if dropped else []
    parts += [note.message for note in (outcome.notes if outcome else ())]
    node = next(cluster.nodes.names(usable)) if usable.bit_count() == 1 else ""
    message = f"{subject} {'; it '.join([*parts, describe_room(fit, cluster)])}."
    return Action(Verb.PLACE, *workload, node, message, "Placed" if usable else "Stuck", workload.reference)


def verdict_on_next_pod(workload: WorkloadKey, fit: PodFit, cluster: Cluster) -> Verdict:
    """For a workload that has no pod at present, such as a CronJob between its runs."""
    if objection := admission_objection(fit.pod, cluster):
        return Verdict.on(workload, Outcome.STRANDED, f"Its next pod cannot be created, as {objection}")
    if fit.waits_for:
        return Verdict.on(workload, Outcome.UNKNOWN, f"Its next pod is held: {fit.waits_for}")
    if fit.usable and (doubt := what_is_unchecked(fit, fit.pod)):
        return Verdict.on(workload, Outcome.UNKNOWN, f"Its next pod {doubt}")
    outcome = Outcome.MOVES if fit.usable else Outcome.STRANDED
    return Verdict.on(workload, outcome, f"Its next pod {describe_room(fit, cluster)}")
