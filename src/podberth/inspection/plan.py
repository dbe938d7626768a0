"""Plan: what a change would set off, beyond what would happen without it."""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import Outcome, Stage, describe_additions, place, resubmitted
from podberth.decisions.steer.choice import daemon_nodes
from podberth.decisions.steer.opt_in import steer_key
from podberth.inspection.actions import Action, Verb
from podberth.inspection.changes import Changes, changed
from podberth.inspection.inventory import Inventory
from podberth.inspection.pod_fit import PodFit, describe_room, fit_of
from podberth.inspection.simulation import Rehearsal
from podberth.inspection.workloads import Workload, next_pod, pods_of, successor, workload_name
from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector
from podberth.model.verdicts import counted
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects

_MAX_REPLICAS = 1000  # Of one manifest, tried one by one.


def plan(inventory: Inventory, changes: Changes, selector: LabelSelector | None = None) -> list[Action]:
    """Raises UnknownNode."""
    future = changed(inventory, changes)
    before, after = Rehearsal(inventory.index(), inventory.now), Rehearsal(future.index(), inventory.now)
    wanted = _selected(selector, future, after.cluster, changes) if selector else None
    running = {
        key: set(before.cluster.nodes.names(daemon_nodes(d, before.cluster)))
        for key, d in before.cluster.daemon_sets.items()
    }
    after.lose(changes.removed_nodes, [(node, taint) for node, taint, added in changes.taints if added])
    news = [workload for workload in changes.workloads if _is_news(workload, inventory.workloads.get(workload.key))]
    actions = list(_placed_differently(inventory, changes, news, before.cluster, after.cluster))
    actions += _created(inventory, changes.pods, news, after)
    before.run()
    after.run()
    anyway = {action.identity for action in before.actions}
    actions += (action for action in after.actions if action.identity not in anyway)
    actions += _daemon_actions(before, after, running)
    chosen = (a for a in actions if wanted is None or (a.namespace, a.workload) in wanted)
    return sorted(set(chosen), key=lambda action: action.order)


def _selected(selector: LabelSelector, future: Inventory, cluster: Cluster, changes: Changes) -> set[tuple[str, str]]:
    """The workloads that have a pod, or a template, with such labels."""
    pods = (*cluster.pods, *changes.pods, *(workload.template for workload in future.workloads.values()))
    return {(pod.namespace, "/".join(workload_name(pod, cluster))) for pod in pods if selects(selector, pod.labels)}


def _placed_differently(
    inventory: Inventory, changes: Changes, news: list[Workload], before: Cluster, after: Cluster
) -> Iterator[Action]:
    """The workloads whose next pod would come out of admission changed."""
    seen = {(workload.namespace, workload.kind, workload.name) for workload in news}
    for pod in _samples(inventory, before):
        kind, name = workload_name(pod, before)
        if (pod.namespace, kind, name) in seen or (kind == "Pod" and not changes.policies):
            continue
        old, new = _admitted(pod, before), _admitted(pod, after)
        if (old.placement, old.waits_for) != (new.placement, new.waits_for):
            seen.add((pod.namespace, kind, name))
            lost = describe_additions(new.placement, old.placement)
            subject = f"Created again, {pod}" if kind == "Pod" else f"The next pod of {kind} {pod.namespace}/{name}"
            yield _placement(kind, name, subject, pod, fit_of(pod, after, inventory.now), after, lost)


def _samples(inventory: Inventory, cluster: Cluster) -> Iterator[Pod]:
    """A pod of every kind that may be created: each template's, then those of existing pods."""
    for _, workload in sorted(inventory.workloads.items()):
        if workload.kind != "DaemonSet":
            yield next_pod(workload, cluster)
    unlike = {(pod.traits, id(pod.labels), pod.claims): pod for pod in cluster.pods if not pod.traits.is_daemon}
    for pod in unlike.values():
        kind, name = workload_name(pod, cluster)
        if pod.node and (pod.claims or (kind, pod.namespace, name) not in inventory.workloads):
            yield resubmitted(pod)


def _admitted(pod: Pod, cluster: Cluster) -> Outcome:
    return place(pod, match_policies(pod, cluster).placing, cluster, Stage.AFRESH)


def _placement(
    kind: str, name: str, subject: str, pod: Pod, pod_fit: PodFit, cluster: Cluster, lost: list[str] | None = None
) -> Action:
    def action(verb: Verb, node: str, reason: str, message: str) -> Action:
        return Action(verb, kind, pod.namespace, name, node, f"{subject} {message}.", reason, f"{kind}/{name}")

    if pod_fit.waits_for:
        return action(Verb.HOLD, "", "Held", f"is held: {pod_fit.waits_for}")
    outcome, usable = pod_fit.outcome, pod_fit.usable
    added = describe_additions(pod.traits.placement, outcome.placement) if outcome else []
    parts = [f"gets {', '.join(added)}"] if added else []
    parts += [f"no longer gets {', '.join(lost)}"] if lost else []
    parts += [note.message for note in (outcome.notes if outcome else ())]
    node = next(cluster.nodes.names(usable)) if usable.bit_count() == 1 else ""
    message = "; it ".join([*parts, describe_room(pod_fit, cluster)])
    return action(Verb.PLACE, node, "Placed" if usable else "Stuck", message)


def _is_news(new: Workload, old: Workload | None) -> bool:
    return old is None or new.replicas > old.replicas or _is_retemplated(new, old)


def _is_retemplated(new: Workload, old: Workload) -> bool:
    """In a way that bears on placement. The API server adds labels to a Job's template."""

    def needs(pod: Pod) -> tuple[object, ...]:
        return pod.traits.placement, pod.traits.marks, pod.traits.requests, pod.traits.host_ports, pod.claims, pod.node

    return needs(new.template) != needs(old.template) or not new.template.labels.items() <= old.template.labels.items()


def _created(inventory: Inventory, pods: list[Pod], workloads: list[Workload], after: Rehearsal) -> Iterator[Action]:
    for pod in pods:
        if not after.cluster.pods.get(pod.namespace, pod.name):
            yield _placement("Pod", pod.name, str(pod), pod, after.create(pod), after.cluster)
    for workload in workloads:
        if workload.kind != "DaemonSet":
            yield _rolled_out(workload, inventory.workloads.get(workload.key), after, inventory.now)


def _rolled_out(workload: Workload, old: Workload | None, after: Rehearsal, now: float) -> Action:
    cluster = after.cluster
    existing = [pod for pod in pods_of(workload, cluster) if not pod.terminating]
    rolls = old and workload.kind in ("Deployment", "StatefulSet") and _is_retemplated(workload, old)
    successors = [successor(workload, pod) for pod in existing] if rolls else []
    first = successors[0] if successors else next_pod(workload, cluster)
    subject = f"A new pod of {workload}"
    action = _placement(workload.kind, workload.name, subject, first, fit_of(first, cluster, now), cluster)
    if successors and action.reason == "Placed":
        message = f"{action.message} Its controller replaces {counted(len(successors), 'pod')}."
        action = replace(action, message=message, reason="Restarted")
    added = max(min(workload.replicas - len(existing), _MAX_REPLICAS), 0)
    for started, pod in enumerate(chain(successors, (next_pod(workload, cluster, i) for i in range(added)))):
        pod_fit = fit_of(pod, cluster, now)
        if pod_fit.waits_for or not pod_fit.usable:
            why = f"is held: {pod_fit.waits_for}" if pod_fit.waits_for else describe_room(pod_fit, cluster)
            message = (
                f"{action.message} Only {started} of {len(successors) + added} new pods can start: the next {why}."
            )
            return replace(action, message=message, reason="Stuck") if started else action
        after.start(pod_fit)
    return action


def _daemon_actions(before: Rehearsal, after: Rehearsal, running: dict[tuple[str, str], set[str]]) -> Iterator[Action]:
    nodes = after.cluster.nodes
    for key, choice in after.choices.items():
        old = set(before.cluster.nodes.names(before.choices[key].nodes)) if key in before.choices else set()
        new = set(nodes.names(choice.nodes))
        found = [(Verb.ADD_DAEMON, node, "Added", f"gets a pod on {node}") for node in new - old]
        for node in old - new:
            why = " and ".join(e.message for e in choice.exclusions if e.nodes & nodes.bit(node)) or "is removed"
            found.append((Verb.REMOVE_DAEMON, node, "Removed", f"loses its pod on {node}, which {why}"))
        if key in after.stranded and key not in before.stranded:
            found.append((Verb.HOLD, "", "SteeringHeld", after.stranded[key]))
        staying = running.get(key, set()) & new
        if staying and before.templates[key] != after.templates[key]:
            was, is_now = (steer_key(*key) in side.templates[key].node_selector for side in (before, after))
            change = "changes" if was == is_now else f"{'gets' if is_now else 'loses'} the steering key"
            message = f"restarts {counted(len(staying), 'pod')} by its update strategy, as its template {change}"
            found.append((Verb.PLACE, "", "Restarted", message))
        namespace, name = key
        for verb, node, reason, message in found:
            message = f"DaemonSet {namespace}/{name} {message}."
            yield Action(verb, "DaemonSet", namespace, name, node, message, reason, f"DaemonSet/{name}")
