"""What controllers do with manifests: create pods, scale, and roll a changed template out."""

from itertools import islice
from operator import attrgetter

from msgspec.structs import replace

from podberth.inspection.plan.simulation.next_pods import placement_action, verdict_on_next_pod
from podberth.inspection.plan.simulation.play import Pace, Play
from podberth.inspection.plan.simulation.scheduler import Start
from podberth.inspection.plan.verdict import Outcome
from podberth.inspection.pod_fit import fit_of
from podberth.inspection.workloads import new_pods, next_pod, successor
from podberth.model.messages import counted
from podberth.model.objects import Pod
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.admission import with_admission_defaults

Manifest = tuple[Workload, Workload | None]
"""A workload `as_applied`, and as the cluster has it."""
_NEEDS = attrgetter("shared.placement", "shared.annotations", "shared.requests", "shared.host_ports", "claims", "node")


def makes_new_pods(new: Workload, old: Workload | None) -> bool:
    return old is None or new.replicas > old.replicas or _has_new_template(new, old)


def as_applied(new: Workload, old: Workload | None) -> Workload:
    """Whether it forbids moves is taken from the cluster, and not from the manifest."""
    as_owner = new.as_owner._replace(never_enforce=bool(old and old.as_owner.never_enforce))
    replicas = old.replicas if old and not new.states_replicas else new.replicas
    return replace(new, replicas=replicas, as_owner=as_owner)


def prepare(play: Play, workloads: list[Manifest]) -> None:
    """Before any pod is replaced: surplus pods go, and replacements are made from the new templates."""
    for new, old in workloads:
        _scale_down(play, new, old)
        if old and new.traits.rolls_out and _has_new_template(new, old):
            play.new_templates[new.key] = replace(new, template=with_admission_defaults(new.template, play.cluster))


def apply_manifests(play: Play, pods: list[Pod], workloads: list[Manifest]) -> None:
    cluster = play.cluster
    waiting: list[tuple[Pod, Workload | None]] = [
        *((pod, None) for pod in pods if not cluster.pods.get(pod.namespace, pod.name)),
        *((next_pod(new, cluster), new) for new, old in workloads if makes_new_pods(new, old)),
    ]
    # What cannot start yet goes last, since it may need a pod that a later manifest makes.
    postponed = []
    for pod, manifest in waiting:
        fit = fit_of(with_admission_defaults(pod, cluster), cluster, play.world.now)
        if fit.usable and not fit.waits_for:
            _create(play, pod, manifest)
        else:
            postponed.append((pod, manifest))
    for pod, manifest in postponed:
        _create(play, pod, manifest)


def _has_new_template(new: Workload, old: Workload) -> bool:
    """In a way that bears on placement. The API server adds labels to a Job's template."""
    has_new_labels = not new.template.labels.items() <= old.template.labels.items()
    return has_new_labels or _NEEDS(new.template) != _NEEDS(old.template)


def _scale_down(play: Play, new: Workload, old: Workload | None) -> None:
    if not (old and new.traits.rolls_out and new.replicas < old.replicas):
        return
    pods = sorted(play.world.replicas(new.key), key=new.traits.scale_down_order)
    for pod in pods[new.replicas :]:
        play.world.remove(pod)
        play.scheduler.count_in_quotas(pod, -1)
    if pods and not new.replicas:
        play.conclude(new.key, Outcome.DOWN, "It is scaled to zero")


def _create(play: Play, first: Pod, manifest: Workload | None) -> None:
    if manifest:
        _roll_out(play, manifest)
        return
    workload, pod = WorkloadKey("Pod", first.namespace, first.name), with_admission_defaults(first, play.cluster)
    start, fit = Start(pod, workload), fit_of(pod, play.cluster, play.world.now)
    action = placement_action(workload, str(pod), pod, fit, play.cluster)
    play.scheduler.start([start])
    if start.refused:
        action = replace(action, node="", reason="Stuck", message=f"{pod} {start.problem}.")
    play.workload_actions[workload] = replace(action, to=start.node)


def _roll_out(play: Play, workload: Workload) -> None:
    cluster, wanted = play.cluster, workload.replicas
    workload = replace(workload, template=with_admission_defaults(workload.template, cluster))
    existing = sorted(play.world.replicas(workload.key), key=lambda pod: pod.name)
    rolls = workload.key in play.new_templates
    if existing and not rolls:
        # More replicas of the same template belong to the ReplicaSet that there is.
        template, theirs = workload.template, existing[0].shared
        shared = replace(template.shared, owners=theirs.owners, controller=theirs.controller)
        workload = replace(workload, template=replace(template, shared=shared))
    outgoing = [pod for pod in existing if pod not in play.scheduler.created] if rolls else []
    first = successor(workload, outgoing[0]) if outgoing else next_pod(workload, cluster)
    fit = fit_of(first, cluster, play.world.now)
    action = placement_action(workload.key, f"A new pod of {workload.key}", first, fit, cluster)
    if outgoing and action.reason == "Placed":
        message = f"{action.message} Its controller replaces {counted(len(outgoing), 'pod')}."
        action = replace(action, message=message, reason="Restarted")

    # No more than one pod beyond the cluster's pod slots is needed to show that the rest do not fit.
    missing = max(wanted - len(existing), 0)
    slots = (
        sum(node.allocatable.get("pods", 0) for node in cluster.nodes.by_name.values()) if missing > 1000 else missing
    )
    added = [Start(pod, workload.key) for pod in islice(new_pods(workload, cluster), min(missing, slots + 1))]
    starts = _replace_pods(play, workload, outgoing, added)
    problem = next((start.problem for start in starts if not start.node), "")
    if problem and action.reason in ("Placed", "Restarted"):
        started = sum(bool(start.node) for start in starts)
        counts = f"Only {started} of {len(outgoing) + missing} new pods can start"
        action = replace(action, message=f"{action.message} {counts}: the next {problem}.", reason="Stuck")
    play.workload_actions[workload.key] = action
    if not starts:
        play.verdicts.append(verdict_on_next_pod(workload.key, fit, cluster))


def _replace_pods(play: Play, workload: Workload, outgoing: list[Pod], added: list[Start]) -> list[Start]:
    """A rollout that may take no pod down needs room for all its new pods while the last old one still runs."""
    pace = Pace("rollout", workload.traits.most_unavailable(workload.strategy, workload.replicas))
    departures = [play.delete_pod(pod, pace) for pod in outgoing]
    for departure in departures:
        departure.start = Start(successor(workload, departure.pod), workload.key, departure.pod)
    last = outgoing[-1] if outgoing and not pace.at_once else None
    if last:
        last = replace(last, name=f"{last.name}-(old)")
        play.world.put(last)
        play.scheduler.count_in_quotas(last, 1)
    starts = [departure.start for departure in departures if departure.start] + added
    play.scheduler.start(starts)
    if last:
        play.world.remove(last)
        play.scheduler.count_in_quotas(last, -1)
    for departure in departures:
        if (start := departure.start) and not start.node:
            # The rollout stops here, and the old pod goes on running.
            why = "" if pace.at_once else ", while its strategy lets no old pod go first"
            outcome = Outcome.UNKNOWN if start.gated else Outcome.STRANDED
            play.conclude(workload.key, outcome, f"Its rollout stops: a new pod {start.problem}{why}")
            play.put_back(departure)
    return starts
