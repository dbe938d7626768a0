"""The `place` actions of a plan: how admission would treat a workload's next pod, and where that differs from today."""

from collections.abc import Iterator
from typing import NamedTuple

from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import PlacementResult, Stage, describe_additions, place, resubmitted
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.pod_fit import PodFit, describe_room, fit_of
from podberth.inspection.workloads import next_pod, workload_of
from podberth.model.objects import Pod, one_of_each
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster


class Sample(NamedTuple):
    """A pod that may be created, and what admission makes of it before the change."""

    workload: WorkloadKey
    pod: Pod
    admitted: PlacementResult


def sample_pods(inventory: Inventory, cluster: Cluster) -> Iterator[tuple[WorkloadKey, Pod]]:
    """A pod of every kind that may be created: each template's, then those of existing pods."""
    for _, workload in sorted(inventory.workloads.items()):
        if not workload.traits.runs_daemons:
            yield workload_of(pod := next_pod(workload, cluster), cluster), pod
    unlike = one_of_each(pod for pod in cluster.pods if not pod.shared.is_daemon)
    for pod in sorted(unlike, key=lambda pod: (pod.namespace, pod.name)):
        key = workload_of(pod, cluster)
        if pod.node and (pod.claims or key not in inventory.workloads):
            yield key, resubmitted(pod)


def admitted(pod: Pod, cluster: Cluster) -> PlacementResult:
    return place(pod, match_policies(pod, cluster).placing, cluster, Stage.AFRESH)


def placed_differently(samples: list[Sample], cluster: Cluster, now: float) -> dict[WorkloadKey, tuple[Action, PodFit]]:
    """The workloads whose next pod would now come out of admission changed."""
    found = {}
    for workload, pod, old in samples:
        if workload in found:
            continue
        new = admitted(pod, cluster)
        if (old.placement, old.waits_for) != (new.placement, new.waits_for):
            dropped, fit = describe_additions(new.placement, old.placement), fit_of(pod, cluster, now)
            subject = f"Created again, {pod}" if workload.kind == "Pod" else f"The next pod of {workload}"
            found[workload] = placement_action(workload, subject, pod, fit, cluster, dropped), fit
    return found


def placement_action(
    workload: WorkloadKey, subject: str, pod: Pod, fit: PodFit, cluster: Cluster, dropped: list[str] | None = None
) -> Action:
    def action(verb: Verb, node: str, reason: str, message: str) -> Action:
        return Action(verb, *workload, node, f"{subject} {message}.", reason, workload.reference)

    if fit.waits_for:
        return action(Verb.HOLD, "", "Held", f"is held: {fit.waits_for}")
    outcome, usable = fit.outcome, fit.usable
    added = describe_additions(pod.shared.placement, outcome.placement) if outcome else []
    parts = [f"gets {', '.join(added)}"] if added else []
    parts += [f"no longer gets {', '.join(dropped)}"] if dropped else []
    parts += [note.message for note in (outcome.notes if outcome else ())]
    node = next(cluster.nodes.names(usable)) if usable.bit_count() == 1 else ""
    message = "; it ".join([*parts, describe_room(fit, cluster)])
    return action(Verb.PLACE, node, "Placed" if usable else "Stuck", message)
