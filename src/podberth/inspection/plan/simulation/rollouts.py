"""What controllers do with manifests: create pods, scale, and roll a changed template out."""

from itertools import islice

from msgspec.structs import replace

from podberth.inspection.plan.simulation.invalid_workloads import is_refused
from podberth.inspection.plan.simulation.next_pods import placement_action, verdict_on_next_pod
from podberth.inspection.plan.simulation.play import Pace, Play
from podberth.inspection.plan.simulation.preemption import can_preempt, placeholders_in_the_way
from podberth.inspection.plan.simulation.scheduler import Start
from podberth.inspection.plan.simulation.templates import (
    has_new_template,
    is_rolled,
    makes_new_pods,
)
from podberth.inspection.plan.verdict import Outcome
from podberth.inspection.pod_fit import describe_room, fit_of
from podberth.inspection.workloads import new_pods, next_pod, successor
from podberth.model.messages import counted
from podberth.model.objects import Pod
from podberth.model.workloads.spec import Strategy
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.quota import admission_objection

Manifest = tuple[Workload, Workload | None]
"""A workload `as_applied`, and as the cluster has it."""


def prepare(play: Play, workloads: list[Manifest]) -> None:
    """Before any pod is replaced: surplus pods go, and replacements are made from the new templates."""
    for new, old in workloads:
        _scale_down(play, new, old)
        if old and new.traits.rolls_out and has_new_template(new, old):
            template = with_admission_defaults(new.template, play.cluster)
            play.new_templates[new.key] = replace(new, template=template)
            if not new.states_strategy and new.strategy != Strategy():
                why = "Its manifest leaves out the strategy that it has now, which an apply may keep or reset"
                play.conclude(new.key, Outcome.UNKNOWN, why)


def apply_manifests(play: Play, pods: list[Pod], workloads: list[Manifest]) -> None:
    cluster = play.cluster
    workloads = [(new, old) for new, old in workloads if not is_refused(play, new, old)]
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


def _scale_down(play: Play, new: Workload, old: Workload | None) -> None:
    """A new template also ends the extra pods of an earlier rollout."""
    if not (old and new.traits.rolls_out and (new.replicas < old.replicas or has_new_template(new, old))):
        return
    pods = sorted(play.world.replicas(new.key), key=new.traits.scale_down_order)
    for pod in pods[new.replicas :]:
        play.world.remove(pod)
        play.world.count_in_quotas(pod, -1)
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
    outdated = [pod for pod in existing if pod not in play.scheduler.created] if rolls else []
    outgoing = [pod for pod in outdated if is_rolled(pod, workload)]
    first = successor(workload, (outgoing or outdated)[0]) if outdated else next_pod(workload, cluster)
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
    if obstacle := _obstacle_to_first_pod(play, workload, outgoing):
        outcome, why = obstacle
        stops = outcome == Outcome.STRANDED
        play.conclude(workload.key, outcome, f"Its rollout {'stops' if stops else 'may stop'}: a new pod {why}")
        if stops:
            message = f"A new pod of {workload.key} {why}."
            play.workload_actions[workload.key] = replace(action, node="", message=message, reason="Stuck")
            return
    starts = _replace_pods(play, workload, outgoing, added)
    problem = next((start.problem for start in starts if not start.node), "")
    if problem and action.reason in ("Placed", "Restarted"):
        started = sum(bool(start.node) for start in starts)
        counts = f"Only {started} of {len(outgoing) + missing} new pods can start"
        action = replace(action, message=f"{action.message} {counts}: the next {problem}.", reason="Stuck")
    play.workload_actions[workload.key] = action
    if not starts:
        play.verdicts.append(verdict_on_next_pod(workload.key, fit, cluster))


def _most_unavailable(workload: Workload) -> float:
    return 0 if workload.keeps_old_pods else workload.traits.most_unavailable(workload.strategy, workload.replicas)


def _obstacle_to_first_pod(play: Play, workload: Workload, outgoing: list[Pod]) -> tuple[Outcome, str] | None:
    """It starts while all the old pods still run, but for those that the strategy lets go first.

    The words complete "A new pod ...".
    """
    going_first = _most_unavailable(workload)
    if workload.traits.has_members or going_first >= len(outgoing):
        return None
    cluster, gone = play.cluster, outgoing[: int(going_first)]
    for pod in gone:
        play.world.remove(pod)
        play.world.count_in_quotas(pod, -1)
    fit = fit_of(next_pod(workload, cluster), cluster, play.world.now)
    refusal, room = admission_objection(fit.pod, cluster), describe_room(fit, cluster)
    outranks = not fit.usable and fit.pod.shared.priority > play.world.lowest_priority
    has_placeholders = outranks and bool(placeholders_in_the_way(fit, cluster))
    may_preempt = outranks and can_preempt(fit, cluster.nodes.all, fit.pod.shared.requests.items(), cluster)
    for pod in gone:
        play.world.put(pod)
        play.world.count_in_quotas(pod, 1)
    meanwhile = "while the other old pods run" if gone else "while its strategy lets no old pod go first"
    if refusal:
        return Outcome.STRANDED, f"cannot be created, as {refusal}, {meanwhile}"
    if fit.waits_for or has_placeholders or (fit.usable and fit.usable == fit.scheduler.nodes):
        return None
    return Outcome.UNKNOWN if fit.usable or may_preempt else Outcome.STRANDED, f"{room}, {meanwhile}"


def _replace_pods(play: Play, workload: Workload, outgoing: list[Pod], added: list[Start]) -> list[Start]:
    """A rollout that may take no pod down needs room for all its new pods while the last old one still runs."""
    pace = Pace("rollout", _most_unavailable(workload))
    # A Deployment counts the replicas that it lacks already against its limit.
    lacking = 0 if workload.traits.has_members else workload.replicas - play.world.ready_count(workload.key)
    ready_pace = Pace("rollout", max(pace.at_once - max(lacking, 0), 0))
    departures = [play.delete_pod(pod, ready_pace) for pod in outgoing]
    for departure in departures:
        departure.start = Start(successor(workload, departure.pod), workload.key, departure.pod)
    last = outgoing if workload.keeps_old_pods else [] if pace.at_once else outgoing[-1:]
    staying = [replace(pod, name=f"{pod.name}-(old)") for pod in last]
    for pod in staying:
        play.world.put(pod)
        play.world.count_in_quotas(pod, 1)
    starts = [departure.start for departure in departures if departure.start] + added
    play.scheduler.start(starts)
    for pod in staying:
        play.world.remove(pod)
        play.world.count_in_quotas(pod, -1)
    if staying and (stuck := next((start for start in added if not start.node), None)):
        why = f"a new pod {stuck.problem}, while its strategy lets no old pod go first"
        play.conclude(workload.key, Outcome.UNKNOWN if stuck.gated else Outcome.STRANDED, f"Its rollout stops: {why}")
    all_go_first = pace.at_once >= len(outgoing)
    for departure in departures:
        if (start := departure.start) and not start.node:
            why = "" if pace.at_once else ", while its strategy lets no old pod go first"
            if all_go_first and not any(each.node for each in starts):
                why = ". The old pods go first, so no pod is left"
            outcome = Outcome.UNKNOWN if start.gated else Outcome.STRANDED
            play.conclude(workload.key, outcome, f"Its rollout stops: a new pod {start.problem}{why}")
            if not all_go_first:
                play.put_back(departure)  # The rollout stops here, and the old pod goes on running.
    return starts
