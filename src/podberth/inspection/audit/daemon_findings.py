"""What is wrong with a DaemonSet, steered or not, and on which nodes."""

from collections.abc import Iterator
from typing import NamedTuple

from podberth.decisions.steer.choice import Choice, daemon_nodes, exclusive_keys, is_daemon_of, labelled_nodes
from podberth.decisions.steer.notes import choice_notes, keyless_notes
from podberth.decisions.steer.opt_in import Steering, has_key, steer_key
from podberth.decisions.steer.steering_pass import Decision, SteeringPass, stock_choice
from podberth.inspection.audit.findings import Finding, Fix, kubectl, object_finding
from podberth.inspection.pod_fit import name_nodes
from podberth.model import names
from podberth.model.messages import Note, Rule, counted
from podberth.model.objects import DaemonSet, Pod
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import union

_FIXES_BY_REASON = {
    "InvalidAnnotation": "correct the annotation",
    "SteeringRefused": "raise the operator's limit",
    "SteeringHeld": "correct its rules, so that some node meets them",
    "NoEligibleNode": "give each of those a ready node that the daemon can run on",
    "TopologyKeyMissing": "keep the daemon off those nodes, with a node affinity that requires the label",
    "DaemonKeptAffinity": "delete those pods while the operator runs",
    "RolloutBlocked": "set maxSurge to 0 and maxUnavailable to 1 in its update strategy",
    "DaemonDoesNotFit": "make room on that node, or lower what the daemon asks for",
}


class _Problem(NamedTuple):
    reason: str
    message: str  # Completes "The DaemonSet ...".
    fixes: list[Fix]
    nodes: int = 0
    rule: str = Rule.STEERING


def daemon_set_findings(daemon_set: DaemonSet, steering_pass: SteeringPass, cluster: Cluster) -> Iterator[Finding]:
    subject = WorkloadKey("DaemonSet", daemon_set.namespace, daemon_set.name)
    notes = steering_pass.opt_ins.notes.get(steer_key(subject.namespace, subject.name), ())
    problems = [_from_note(note) for note in notes if note.warning]
    decision = steering_pass.decide(daemon_set)
    if decision.steering:
        problems += _steered_problems(decision.steering, decision, cluster)
    else:
        problems += _unsteered_problems(daemon_set, cluster)
    for reason, message, fixes, nodes, rule in problems:
        yield object_finding(subject, rule, reason, f"{subject} {message}.", fixes, cluster.nodes.names(nodes))


def _from_note(note: Note, nodes: int = 0) -> _Problem:
    fix = Fix(_FIXES_BY_REASON.get(note.reason, "correct its rules"))
    return _Problem(note.reason, note.message, [fix], nodes, note.rule)


def _steered_problems(steering: Steering, decision: Decision, cluster: Cluster) -> Iterator[_Problem]:
    daemon_set, choice = steering.daemon_set, decision.choice
    for note in (*choice_notes(steering, choice, cluster), *keyless_notes(steering, choice, cluster)):
        if note.warning:
            yield _from_note(note, _nodes_of_note(note, steering, choice, cluster))
    check = [Fix("check that the operator is running, and that its limits allow this")]
    if not has_key(daemon_set):
        if not decision.postponed:
            misplaced = daemon_nodes(daemon_set, cluster) & ~choice.nodes
            message = "has opted in to steering, but its template lacks the key"
            yield _Problem("NotSteeredYet", message, check, misplaced)
    elif wrong := choice.nodes ^ labelled_nodes(steering.key, cluster):
        message = f"has a steering label that is out of date on {name_nodes(wrong, cluster)}"
        yield _Problem("LabelsOutOfDate", message, check, wrong)


def _nodes_of_note(note: Note, steering: Steering, choice: Choice, cluster: Cluster) -> int:
    """A note is written for an Event, so it names only the first few of its nodes."""
    daemon_set, nodes = steering.daemon_set, cluster.nodes
    match note.reason:
        case "SteeringHeld":
            return daemon_nodes(daemon_set, cluster)
        case "TopologyKeyMissing":
            return union(choice.nodes & ~nodes.by_key.get(key, 0) for key in exclusive_keys(steering, cluster))
        case "DaemonKeptAffinity":
            placed = ((pod.node, pod.shared.placement) for pod in _daemons(daemon_set, cluster))
            with_terms = ((node, each) for node, each in placed if each.affinity_terms or each.anti_affinity_terms)
            return nodes.set_of(node for node, each in with_terms if steering.key in each.node_selector)
        case "DaemonDoesNotFit" | "RolloutBlocked":
            pins = (pod.shared.placement.node_terms for pod in _daemons(daemon_set, cluster) if not pod.node)
            return union(map(nodes.with_terms, pins)) & labelled_nodes(steering.key, cluster)
    return 0


def _daemons(daemon_set: DaemonSet, cluster: Cluster) -> Iterator[Pod]:
    selected = cluster.pods.select(daemon_set.namespace, daemon_set.selector)
    return (pod for pod in selected if is_daemon_of(pod, daemon_set) and not (pod.terminating or pod.finished))


def _unsteered_problems(daemon_set: DaemonSet, cluster: Cluster) -> Iterator[_Problem]:
    placement = daemon_set.template.shared.placement
    if has_key(daemon_set):
        message = "is not steered, but its template still has the steering key"
        fixes = [
            Fix("start the operator"),
            Fix("if podberth is gone for good, clean up after it with `podberth uninstall`"),
        ]
        yield _Problem("KeyLeftBehind", message, fixes)
    elif placement.affinity_terms or placement.anti_affinity_terms:
        made, wanted = stock_choice(daemon_set, cluster).nodes, stock_choice(daemon_set, cluster, with_pod_rules=True)
        if surplus := made & ~wanted.nodes:
            running = (surplus & daemon_nodes(daemon_set, cluster)).bit_count()
            message = (
                "has required pod affinity or anti-affinity, which the DaemonSet controller ignores: it makes pods for "
                f"{counted(surplus.bit_count(), 'node')} where they do not belong ({name_nodes(surplus, cluster)})"
            ) + (f", of which {running} run" if running else "")
            yield _Problem("NeedsSteering", message, [_opt_in(daemon_set)], surplus)


def _opt_in(daemon_set: DaemonSet) -> Fix:
    overwrite = ["--overwrite"] if daemon_set.annotations.steer is not None else []
    target = ("daemonset", "-n", daemon_set.namespace, daemon_set.name)
    return Fix("let the operator steer it", (kubectl("annotate", *target, f"{names.STEER}=true", *overwrite),))
