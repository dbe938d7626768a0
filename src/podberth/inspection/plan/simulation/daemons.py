"""Steering and the DaemonSet controller: the labels and daemons that come and go."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.merge import without_required_pod_rules
from podberth.decisions.steer.choice import Choice, daemon_nodes, is_daemon_of, labelled_nodes
from podberth.decisions.steer.notes import choice_notes
from podberth.decisions.steer.opt_in import steer_key
from podberth.decisions.steer.steering_pass import SteeringPass, stock_choice
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Outcome
from podberth.inspection.pod_fit import name_nodes
from podberth.model import names
from podberth.model.constraints import ResourceQuota
from podberth.model.messages import Exclusion, Rule, counted
from podberth.model.objects import DaemonSet, Pod
from podberth.model.rules import Placement
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.fit import check_fit, summarise
from podberth.scheduling.node_index import NodeSet, union
from podberth.scheduling.quota import admission_objection

Key = tuple[str, str]


class Steered(NamedTuple):
    """Where one DaemonSet has come to rest."""

    choice: Choice
    template: Placement
    postponed: str  # Why it is not steered yet, if it has opted in.


class Daemons:
    """Owns where each DaemonSet has come to rest in one run, and where its new daemons lack room."""

    def __init__(self, world: World, restarted: Mapping[Key, Workload] | None = None) -> None:
        """The `restarted` ones have a new template, so each of their daemons is replaced."""
        self._restarted, self._to_restart = restarted or {}, set(restarted or ())
        self._over_quota: dict[Key, str] = {}
        self._world, self._cluster = world, world.cluster
        self.steered: dict[Key, Steered] = {}
        self._running_before = {
            key: daemon_nodes(each, world.cluster) for key, each in world.cluster.daemon_sets.items()
        }
        self._no_room: dict[Key, list[Exclusion]] = {}

    def steer(self) -> bool:
        """Returns whether a daemon or a label came or went."""
        cluster, changed = self._cluster, False
        steering_pass = SteeringPass(cluster, skip_delays=True)
        for key, daemon_set in sorted(cluster.daemon_sets.items(), key=lambda item: (item[1].created, item[0])):
            steering, choice, template, postponed = steering_pass.decide(daemon_set)
            why = ""
            if steering and postponed:
                why = next(choice_notes(steering, choice, cluster)).message
                steering, choice = None, stock_choice(daemon_set, cluster)
            self.steered[key] = Steered(choice, template.placement, why)
            changed |= self._label(steer_key(*key), choice.nodes if steering else 0)
            if key in self._to_restart:
                self._to_restart.remove(key)
                if self._restarted[key].keeps_old_pods:
                    self._check_room(daemon_set, choice.nodes)
                self._run_daemons(daemon_set, 0)
            changed |= self._run_daemons(daemon_set, choice.nodes)
        return changed

    def actions(self, before: dict[Key, Steered]) -> Iterator[Action]:
        """How the DaemonSets differ from where they would have come to rest without the change."""
        for key in self.steered:
            workload = WorkloadKey("DaemonSet", *key)
            for verb, node, reason, message in self._differences(key, before.get(key)):
                yield Action(verb, *workload, node, f"{workload} {message}.", reason, workload.reference)

    def conclude(self, play: Play, before: dict[Key, Steered]) -> None:
        """A DaemonSet that merely loses nodes gets no verdict."""
        for key, new in self.steered.items():
            workload, old = WorkloadKey("DaemonSet", *key), before.get(key)
            had = old.choice.nodes if old else 0
            added, edited = new.choice.nodes & ~had, old is None or self._is_edited(key, old)
            started = new.choice.nodes if key in self._restarted else added
            if new.postponed and not (old and old.postponed):
                play.conclude(workload, Outcome.STRANDED, f"It {new.postponed}")
            elif edited and had and not new.choice.nodes:
                why = summarise(new.choice.exclusions, self._cluster.nodes.all)
                play.conclude(
                    workload, Outcome.STRANDED, f"It is left with no node ({why})", self._cluster.nodes.names(had)
                )
            elif (started or (edited and new.choice.nodes)) and (refusal := self._refusal(key)):
                play.conclude(workload, Outcome.STRANDED, f"Its new daemons cannot be created, as {refusal}")
            elif lacking := [each for each in self._no_room.get(key, ()) if each.nodes & started]:
                preempts = self._cluster.daemon_sets[key].template.shared.placement.priority_class_name
                message = f"Its new daemons do not all fit ({summarise(lacking, started)})"
                if preempts:
                    play.conclude(workload, Outcome.UNKNOWN, f"{message}, unless they preempt other pods")
                else:
                    full = started & union(each.nodes for each in lacking)
                    play.conclude(workload, Outcome.STRANDED, message, self._cluster.nodes.names(full))
            elif added:
                play.conclude(workload, Outcome.MOVES, f"It starts on {name_nodes(added, self._cluster)}")
            elif edited and (staying := self._running_before.get(key, 0) & new.choice.nodes):
                play.conclude(workload, Outcome.MOVES, f"It restarts {counted(staying.bit_count(), 'daemon')}")

    def _refusal(self, key: Key) -> str | None:
        daemon = self._daemon(self._cluster.daemon_sets[key])
        return admission_objection(daemon, self._cluster, with_quotas=False) or self._over_quota.get(key)

    def _is_edited(self, key: Key, old: Steered) -> bool:
        return key in self._restarted or old.template != self.steered[key].template

    def _differences(self, key: Key, old: Steered | None) -> Iterator[tuple[Verb, str, str, str]]:
        nodes, new = self._cluster.nodes, self.steered[key]
        had = old.choice.nodes if old else 0
        for node in nodes.names(new.choice.nodes & ~had):
            yield Verb.ADD_DAEMON, node, "Added", f"gets a pod on {node}"
        for node in nodes.names(had & ~new.choice.nodes):
            why = " and ".join(each.message for each in new.choice.exclusions if each.nodes & nodes.bit(node))
            yield Verb.REMOVE_DAEMON, node, "Removed", f"loses its pod on {node}, which {why or 'is removed'}"
        if new.postponed and not (old and old.postponed):
            yield Verb.HOLD, "", "SteeringHeld", new.postponed
        staying = (self._running_before.get(key, 0) & new.choice.nodes).bit_count()
        if old and staying and self._is_edited(key, old):
            had_key, has_key = (steer_key(*key) in side.template.node_selector for side in (old, new))
            change = "changes" if had_key == has_key else f"{'gets' if has_key else 'loses'} the steering key"
            message = f"restarts {counted(staying, 'pod')} by its update strategy, as its template {change}"
            yield Verb.PLACE, "", "Restarted", message

    def _label(self, key: str, chosen: NodeSet) -> bool:
        nodes = self._cluster.nodes
        wrong = chosen ^ labelled_nodes(key, self._cluster)
        for name in list(nodes.names(wrong)):
            labels = {label: value for label, value in nodes.by_name[name].labels.items() if label != key}
            labels |= {key: names.STEER_VALUE} if chosen & nodes.bit(name) else {}
            self._world.put(replace(nodes.by_name[name], labels=labels))
        return bool(wrong)

    def _run_daemons(self, daemon_set: DaemonSet, chosen: NodeSet) -> bool:
        cluster, running = self._cluster, daemon_nodes(daemon_set, self._cluster)
        for name in list(cluster.nodes.names(running & ~chosen)):
            for pod in [pod for pod in cluster.pods.on_node(name) if is_daemon_of(pod, daemon_set)]:
                self._world.remove(pod)
                self._world.count_in_quotas(pod, -1)
        return self._start_daemons(daemon_set, chosen & ~running) or bool(running & ~chosen)

    def _daemon(self, daemon_set: DaemonSet) -> Pod:
        template = with_admission_defaults(daemon_set.template, self._cluster)
        return template.with_placement(without_required_pod_rules(template.shared.placement))

    def _check_room(self, daemon_set: DaemonSet, nodes: NodeSet) -> None:
        exclusions = check_fit(self._daemon(daemon_set), self._cluster, nodes).exclusions
        lacking = (each for each in exclusions if each.rule in (Rule.RESOURCES, Rule.HOST_PORTS))
        self._no_room.setdefault((daemon_set.namespace, daemon_set.name), []).extend(lacking)

    def _start_daemons(self, daemon_set: DaemonSet, nodes: NodeSet) -> bool:
        if not nodes:
            return False
        self._check_room(daemon_set, nodes)
        cluster, daemon, started = self._cluster, self._daemon(daemon_set), False
        has_quotas = bool(cluster.in_namespace(ResourceQuota, daemon_set.namespace))
        for node in cluster.nodes.names(nodes):
            if not cluster.pods.get(daemon_set.namespace, name := f"{daemon_set.name}-({node})"):
                if has_quotas and (refusal := admission_objection(daemon, cluster)):
                    self._over_quota.setdefault((daemon_set.namespace, daemon_set.name), refusal)
                elif has_quotas:
                    self._world.count_in_quotas(daemon, 1)
                uid = f"simulated/{daemon_set.namespace}/{name}"
                self._world.put(replace(daemon, name=name, uid=uid, node=node, gates=(), running=True, ready=True))
                started = True
        return started
