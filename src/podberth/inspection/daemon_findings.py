"""Where a DaemonSet's pods belong, steered or not, and what is wrong with one."""

from collections.abc import Iterator

from podberth.decisions.steer.choice import daemon_nodes, labelled_nodes
from podberth.decisions.steer.notes import choice_notes, keyless_notes
from podberth.decisions.steer.opt_in import Steering, has_key, steer_key
from podberth.decisions.steer.steering_pass import Decision, SteeringPass, stock_choice
from podberth.inspection.findings import Finding
from podberth.inspection.pod_fit import name_nodes
from podberth.model import names
from podberth.model.objects import DaemonSet
from podberth.model.verdicts import Rule, counted
from podberth.scheduling.cluster import Cluster

_FIXES = {
    "InvalidAnnotation": "correct the annotation",
    "SteeringRefused": "raise the operator's limit",
    "SteeringHeld": "correct its rules, so that some node meets them",
    "NoEligibleNode": "give each of those a ready node that the daemon can run on",
    "TopologyKeyMissing": "give those nodes the label, or keep the daemon off them with a nodeSelector",
    "DaemonKeptAffinity": "delete those pods while the operator runs",
    "RolloutBlocked": "set maxSurge to 0 and maxUnavailable to 1 in its update strategy",
    "DaemonDoesNotFit": "make room on that node, or give the daemon a higher priority",
}


def daemon_set_findings(daemon_set: DaemonSet, steering_pass: SteeringPass, cluster: Cluster) -> Iterator[Finding]:
    key = steer_key(daemon_set.namespace, daemon_set.name)
    notes = list(steering_pass.opt_ins.notes.get(key, ()))
    decision = steering_pass.decide(daemon_set)
    if steering := decision.steering:
        notes += (*choice_notes(steering, decision.choice, cluster), *keyless_notes(steering, decision.choice, cluster))
        problems = list(_steered_problems(steering, decision, cluster))
    else:
        problems = list(_unsteered_problems(daemon_set, cluster))
    found = [
        (note.rule, note.reason, note.message, _FIXES.get(note.reason, "correct its rules"))
        for note in notes
        if note.warning
    ]
    for rule, reason, message, fix in found + [(Rule.STEERING, *problem) for problem in problems]:
        namespace, name = daemon_set.namespace, daemon_set.name
        message = f"DaemonSet {daemon_set} {message}."
        yield Finding("DaemonSet", namespace, name, rule, reason, message, fix, f"DaemonSet/{name}")


def _steered_problems(steering: Steering, decision: Decision, cluster: Cluster) -> Iterator[tuple[str, str, str]]:
    daemon_set, check = steering.daemon_set, "check that the operator is running, and that its limits allow this"
    if not has_key(daemon_set):
        if not decision.postponed:
            yield "NotSteeredYet", "has opted in to steering, but its template lacks the key", check
    elif wrong := decision.choice.nodes ^ labelled_nodes(steering.key, cluster):
        yield "LabelsOutOfDate", f"has a steering label that is out of date on {name_nodes(wrong, cluster)}", check


def _unsteered_problems(daemon_set: DaemonSet, cluster: Cluster) -> Iterator[tuple[str, str, str]]:
    placement = daemon_set.template.traits.placement
    if has_key(daemon_set):
        message = "is not steered, but its template still has the steering key"
        yield "KeyLeftBehind", message, "start the operator, or run `podberth uninstall`"
    elif placement.affinity_terms or placement.anti_affinity_terms:
        made, wanted = stock_choice(daemon_set, cluster).nodes, stock_choice(daemon_set, cluster, with_pod_rules=True)
        if surplus := made & ~wanted.nodes:
            running = (surplus & daemon_nodes(daemon_set, cluster)).bit_count()
            message = (
                "has required pod affinity or anti-affinity, which the DaemonSet controller ignores: it makes pods for "
                f"{counted(surplus.bit_count(), 'node')} where they do not belong ({name_nodes(surplus, cluster)})"
            ) + (f", of which {running} run" if running else "")
            fix = f"kubectl annotate daemonset -n {daemon_set.namespace} {daemon_set.name} {names.STEER}=true"
            yield "NeedsSteering", message, fix + (" --overwrite" if daemon_set.marks.steer is not None else "")
