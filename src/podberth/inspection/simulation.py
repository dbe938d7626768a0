"""Playing a cluster forward until nothing moves, by the operator's decisions. It changes the index that it is given.

Time is left out: delays have passed, and a replacement that fits somewhere is Ready before the next pod is judged,
which is where the operator's pacing ends up too.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from podberth.decisions.enforce.directives import has_annotations
from podberth.decisions.matching import match_policies
from podberth.decisions.merge import without_required_pod_rules
from podberth.decisions.place.placement import resubmitted
from podberth.decisions.steer.choice import Choice, daemon_nodes, is_daemon_of, labelled_nodes
from podberth.decisions.steer.notes import choice_notes
from podberth.decisions.steer.opt_in import steer_key
from podberth.decisions.steer.steering_pass import SteeringPass, stock_choice
from podberth.inspection.actions import Action, Verb
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.pod_fit import PodFit, describe_room, fit_of
from podberth.inspection.workloads import workload_name
from podberth.model import names
from podberth.model.objects import DaemonSet, Pod
from podberth.model.rules import Placement, Taint
from podberth.model.units import format_duration
from podberth.scheduling.budgets import covering_budgets
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.taints import covers

_MAX_ROUNDS = 20  # Each is one more link in a chain of pods that follow one another.


class Rehearsal:
    def __init__(self, cluster: Cluster, now: float) -> None:
        self.cluster, self._now = cluster, now
        self.choices: dict[tuple[str, str], Choice] = {}
        self.templates: dict[tuple[str, str], Placement] = {}
        self.stranded: dict[tuple[str, str], str] = {}
        """Like those two by DaemonSet: why it is not steered yet."""
        self._actions: dict[tuple[str, str], Action] = {}
        self._moved: set[tuple[str, str]] = set()
        self._enforcement = Enforcement(cluster, now)

    @property
    def actions(self) -> list[Action]:
        """Those on pods. Daemons are for the caller to compare."""
        return list(self._actions.values())

    def lose(self, removed: Iterable[str], tainted: Iterable[tuple[str, Taint]]) -> None:
        """What Kubernetes itself does to the pods of nodes that are removed, or get a NoExecute taint."""
        on_node = self.cluster.pods.on_node
        lost = {pod: ("NodeRemoved", f"goes with its node {name}") for name in removed for pod in on_node(name)}
        for name, taint in tainted:
            for pod in on_node(name) if taint.effect == "NoExecute" else ():
                covering = [t.toleration_seconds for t in pod.traits.placement.tolerations if covers(t, taint)]
                limits = [seconds for seconds in covering if seconds is not None]
                if limits or not covering:
                    delay = f" after {format_duration(max(min(limits), 0))}" if limits else ""
                    lost.setdefault(
                        pod, ("NoExecute", f"is evicted from {name} by Kubernetes{delay}, for taint {taint}")
                    )
        for pod in lost:
            self._remove(pod)
        for pod, (reason, what) in sorted(lost.items(), key=lambda item: str(item[0])):
            if not (pod.traits.is_daemon or pod.terminating or pod.traits.marks.mirror is not None):
                self._record(Verb.EVICT, pod, pod.node, reason, f"{pod} {what}; {self._replace(pod)}.")

    def create(self, pod: Pod) -> PodFit:
        """Admit a pod, and bind it if it fits."""
        pod_fit = fit_of(pod, self.cluster, self._now)
        self.start(pod_fit)
        return pod_fit

    def run(self) -> None:
        cluster = self.cluster
        concerned = [
            (pod.namespace, pod.name)
            for pod in cluster.pods
            if not (pod.finished or pod.terminating or pod.traits.is_daemon)
            and (not pod.node or has_annotations(pod.traits.marks) or match_policies(pod, cluster).policies)
        ]
        for _ in range(_MAX_ROUNDS):
            moved = len(self._moved)
            for key in concerned:
                if key not in self._moved and (pod := cluster.pods.get(*key)):
                    self._actions.pop(key, None)
                    if not self._evict(pod) and not pod.node:
                        self._schedule(pod)
            if not self._steer() and moved == len(self._moved):
                return

    def _evict(self, pod: Pod) -> bool:
        """Returns whether anything called for the pod to move."""
        if not (judged := self._enforcement.judge(pod)):
            return False
        if judged.hold:
            self._record(Verb.HOLD, pod, pod.node, judged.hold, judged.message)
            return True
        self._remove(pod)
        message = judged.message
        if judged.replacement:
            self._bind(judged.replacement, judged.replacement.node)
        else:
            message = f"{message.removesuffix('.')}; {self._replace(pod)}."
        self._record(Verb.EVICT, pod, pod.node, judged.rules[0], message)
        return True

    def _replace(self, pod: Pod) -> str:
        """For a pod that has left the index: start its replacement, and say how that fares."""
        pod_fit = self.create(resubmitted(pod)) if pod.traits.controller else None
        if pod.ready and (not pod_fit or pod_fit.waits_for or not pod_fit.usable):
            for budget in covering_budgets(pod, self.cluster):
                self.cluster.put(budget._replace(allowed=budget.allowed - 1))
        if not pod_fit:
            return "no controller replaces it"
        fares = f"is held: {pod_fit.waits_for}" if pod_fit.waits_for else describe_room(pod_fit, self.cluster)
        return f"its replacement {fares}"

    def _schedule(self, pod: Pod) -> None:
        pod_fit = fit_of(pod, self.cluster, self._now)
        room = describe_room(pod_fit, self.cluster)
        if pod_fit.waits_for:
            self._record(Verb.HOLD, pod, "", "Held", f"{pod} is held: {pod_fit.waits_for}.")
        elif pod.gated or (pod_fit.usable and not pod.gates):
            node = next(self.cluster.nodes.names(pod_fit.usable)) if pod_fit.usable.bit_count() == 1 else ""
            reason, what = ("Released", "is released") if pod.gated else ("Scheduled", "is no longer stuck")
            self._record(Verb.PLACE, pod, node, reason, f"{pod} {what}: it {room}.")
            self.start(pod_fit)

    def start(self, pod_fit: PodFit) -> None:
        """Put a pod where it fits, or else leave it Pending. It takes the place of one of the same name."""
        usable = 0 if pod_fit.waits_for else pod_fit.usable
        self._bind(pod_fit.pod, min(self.cluster.nodes.names(usable), default=""))

    def _bind(self, pod: Pod, node: str) -> None:
        uid, up = f"rehearsed/{pod}", bool(node)
        new = replace(pod, uid=uid, created=self._now, node=node, gates=(), running=up, ready=up)
        self._enforcement.observe(self.cluster.pods.get(pod.namespace, pod.name), new)
        self.cluster.put(new)
        self._moved.add((pod.namespace, pod.name))

    def _remove(self, pod: Pod) -> None:
        self.cluster.remove(Pod, pod.namespace, pod.name)
        self._enforcement.observe(pod, None)
        self._moved.add((pod.namespace, pod.name))

    def _steer(self) -> bool:
        """Returns whether a daemon or a label came or went."""
        cluster, changed = self.cluster, False
        steering_pass = SteeringPass(cluster, skip_delays=True)
        for key, daemon_set in sorted(cluster.daemon_sets.items(), key=lambda item: (item[1].created, item[0])):
            steering, choice, template, postponed = steering_pass.decide(daemon_set)
            self.stranded.pop(key, None)
            if steering and postponed:
                self.stranded[key] = next(choice_notes(steering, choice, cluster)).message
                steering, choice = None, stock_choice(daemon_set, cluster)
            self.choices[key], self.templates[key] = choice, template.placement
            changed |= self._label(steer_key(*key), choice.nodes if steering else 0)
            changed |= self._run_daemons(daemon_set, choice.nodes)
        return changed

    def _label(self, key: str, chosen: int) -> bool:
        nodes = self.cluster.nodes
        wrong = chosen ^ labelled_nodes(key, self.cluster)
        for name in list(nodes.names(wrong)):
            labels = {label: value for label, value in nodes.by_name[name].labels.items() if label != key}
            labels |= {key: names.STEER_VALUE} if chosen & nodes.bit(name) else {}
            self.cluster.put(replace(nodes.by_name[name], labels=labels))
        return bool(wrong)

    def _run_daemons(self, daemon_set: DaemonSet, chosen: int) -> bool:
        cluster, template = self.cluster, daemon_set.template
        wrong = chosen ^ daemon_nodes(daemon_set, cluster)
        daemon = template.with_placement(without_required_pod_rules(template.traits.placement))
        changed = False
        for name in list(cluster.nodes.names(wrong)):
            stand_in = f"{daemon_set.name}-({name})"
            if not chosen & cluster.nodes.bit(name):
                for pod in [pod for pod in cluster.pods.on_node(name) if is_daemon_of(pod, daemon_set)]:
                    self._remove(pod)
                    changed = True
            elif not cluster.pods.get(daemon_set.namespace, stand_in):
                self._bind(replace(daemon, name=stand_in), name)
                changed = True
        return changed

    def _record(self, verb: Verb, pod: Pod, node: str, reason: str, message: str) -> None:
        workload = "/".join(workload_name(pod, self.cluster))
        action = Action(verb, "Pod", pod.namespace, pod.name, node, message, str(reason), workload)
        self._actions[pod.namespace, pod.name] = action
