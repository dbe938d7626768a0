"""What is wrong with a pod: a broken rule, a missed policy, a volume elsewhere, or a wait that does not end."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from podberth.decisions.enforce.balance.workload import controller_key
from podberth.decisions.enforce.candidates import candidate_for, find_breaches, has_workload_rules, suspect_nodes
from podberth.decisions.enforce.directives import opt_in_of
from podberth.decisions.enforce.progress import is_overdue
from podberth.decisions.matching import Matched, match_policies
from podberth.decisions.place.pools import why_it_falls_back, why_its_pool_is_outdated
from podberth.decisions.place.traces import missed_note, missed_policies, recorded_notes
from podberth.inspection.audit.advice.misplaced import MisplacedPods
from podberth.inspection.audit.advice.node_changes import NodeChanges
from podberth.inspection.audit.advice.stuck import Remedy, smallest_change
from podberth.inspection.audit.balance import balance_findings
from podberth.inspection.audit.findings import Finding, Fix, kubectl, pod_finding
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.inventory import Inventory
from podberth.inspection.pod_fit import PodFit, describe_room, described_obstacles, fit_of
from podberth.inspection.workloads import WorkloadPods, workload_of
from podberth.model import names
from podberth.model.messages import Rule, some
from podberth.model.moves import hand_over_of
from podberth.model.objects import Claim, Pod
from podberth.model.reasons import FAULT_RULES, URGENCIES
from podberth.model.units import format_duration
from podberth.model.wire import seconds
from podberth.model.workloads import is_handed_over, kind_of
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.volumes import attach_exclusions, doomed_claim, volume_exclusions

_SCHEDULING_SECONDS = 60.0  # A younger pod that fits somewhere is just on its way.
_RETAIN = '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'
_GIVE_BACK = f'{{"metadata":{{"ownerReferences":null,"annotations":{{"{names.HANDED_OVER}":null}}}}}}'


class PodAuditor:
    """Make one for a whole command, since it remembers the fixes that it has played."""

    def __init__(self, inventory: Inventory, cluster: Cluster, *, balance: bool = False) -> None:
        """With `balance` it reports spread and preferences that no policy enforces, too."""
        self._cluster, self._now, self._balance = cluster, inventory.now, balance
        self._enforcement = Enforcement(cluster, inventory.now)
        self._node_changes = NodeChanges(inventory, cluster)
        self._misplaced = MisplacedPods(cluster, inventory.now, self._node_changes)
        self._workload_pods = WorkloadPods(cluster)
        self._fits: dict[object, tuple[PodFit, Remedy | None]] = {}

    def findings(self, pods: Iterable[Pod]) -> Iterator[Finding]:
        """Quickest with replicas in a row, which share all that does not depend on their node."""
        cluster, bit = self._cluster, self._cluster.nodes.bit
        last, matched, problem, suspect = None, Matched(), "", 0
        balanced: dict[WorkloadKey, list[Pod]] = {}  # The pods asked about.
        for pod in pods:
            if pod.finished or pod.terminating:
                continue
            if (key := pod.replica_key) != last:
                last, matched = key, match_policies(pod, cluster)
                directives, problem, _ = opt_in_of(pod, matched.policies)
                # What somebody has just asked for, as by a cordon, breaks no rule. `waiting_moves` reports it.
                rules = FAULT_RULES.union(rule for each in directives for rule in each.rules if URGENCIES[rule].delayed)
                suspect = suspect_nodes(pod, rules, matched, cluster) & cluster.nodes.all
                as_a_whole = pod.shared.controller and (self._balance or has_workload_rules(matched))
                asked_about = balanced.setdefault(workload_of(pod, cluster), []) if as_a_whole else []
            asked_about.append(pod)
            if problem:
                fix = "correct the annotation in the pod's template"
                yield self._finding(pod, Rule.ANNOTATION, "InvalidAnnotation", f"is never evicted: {problem}", Fix(fix))
            if is_handed_over(pod):
                yield from self._overdue_move(pod)
            if not pod.node:
                yield from self._unbound(pod)
            elif pod.claims or suspect & bit(pod.node):
                yield from self._bound(pod, rules, matched)
            if matched.policies and missed_policies(pod, matched) and (note := missed_note(pod, matched, cluster)):
                fix = "replace the pod while the operator runs: policies are applied when a pod is created"
                yield self._finding(pod, note.rule, note.reason, note.message, Fix(fix))
        for workload, its_pods in balanced.items():
            asked, asked_names = set(map(controller_key, its_pods)), {pod.name for pod in its_pods}
            controllers = asked.union(map(controller_key, self._workload_pods.of(workload)))
            found = balance_findings(controllers, asked, cluster, self._enforcement, unenforced_too=self._balance)
            yield from (finding for finding in found if finding.kind != "Pod" or finding.name in asked_names)

    def remedy(self, pod_fit: PodFit) -> Remedy | None:
        """None for a pod that fits somewhere."""
        return None if pod_fit.usable else smallest_change(pod_fit, self._cluster, self._node_changes)

    def _overdue_move(self, pod: Pod) -> Iterator[Finding]:
        if (hand_over := hand_over_of(pod)) and is_overdue(seconds(hand_over.deadline), self._now):
            holder = kind_of(pod.shared.controller).name
            message = f"was handed to its {holder} for a move that is overdue, and takes no part in rollouts"
            patch = kubectl("patch", "pod", "-n", pod.namespace, pod.name, "--type", "merge", "-p", _GIVE_BACK)
            finish = Fix("get the operator running, which finishes or undoes the move", ("podberth status",))
            undo = Fix(f"if no operator will run, let ReplicaSet {hand_over.replica_set} adopt it again", (patch,))
            yield self._finding(pod, Rule.HELD, "MoveOverdue", message, finish, undo)

    def _bound(self, pod: Pod, rules: frozenset[str], matched: Matched) -> Iterator[Finding]:
        cluster = self._cluster
        if pod.shared.belongs_to_its_node:
            return
        for breach in find_breaches(pod, rules, matched, cluster):
            message = f"{'runs' if pod.running else 'is'} on {pod.node}, but {breach.message}"
            yield self._finding(pod, breach.rule, "RuleBroken", message, *self._misplaced.fixes(pod, breach))
        here = cluster.nodes.bit(pod.node) if pod.claims else 0
        # Without its name it is not left out of the holders, so the one with the best claim is never blamed.
        for exclusion in attach_exclusions(replace(pod, name=""), cluster) if here else ():
            if exclusion.nodes & here:
                follows = any(policy.spec.place and policy.spec.place.follow_volumes for policy in matched.placing)
                fix = "" if follows else "match it with a policy that has `place.followVolumes`, then "
                fix += "replace the pod while the operator runs, which pins the new one to the volume's node"
                message = f"is on {pod.node}, which {exclusion.message}"
                yield self._finding(pod, exclusion.rule, "AwayFromVolume", message, Fix(fix))
        if claim := doomed_claim(pod, cluster):
            yield self._claim_being_deleted(pod, claim)
        for exclusion in volume_exclusions(pod, cluster) if here and not claim else ():
            if exclusion.nodes & here and exclusion.rule == Rule.VOLUME_AFFINITY:
                fix = (
                    "find out why the node or the volume changed: a new pod would start only within the volume's reach"
                )
                message = f"is on {pod.node}, which {exclusion.message}"
                yield self._finding(pod, exclusion.rule, "AwayFromVolume", message, Fix(fix))

    def _claim_being_deleted(self, pod: Pod, claim: Claim) -> Finding:
        message = f'uses claim "{claim.name}", which is being deleted: once the pod restarts, its data may be lost'
        fixes = [Fix("copy the data out before the pod goes")]
        if claim.volume:
            retain = kubectl("patch", "pv", claim.volume, "--type", "merge", "-p", _RETAIN)
            fixes.insert(0, Fix("keep the volume, and bind a new claim to it once this one has gone", (retain,)))
        return self._finding(pod, Rule.VOLUME_AFFINITY, "ClaimBeingDeleted", message, *fixes)

    def _unbound(self, pod: Pod) -> Iterator[Finding]:
        cluster = self._cluster
        pod_fit, remedy = self._fit(pod)
        if pod.gates:
            yield self._gated(pod, pod_fit)
        elif candidate := candidate_for(pod, cluster, pod_fit.matched):
            fix = f"let the operator evict it after {format_duration(candidate.directive.after)}"
            policies = pod_fit.matched.placing
            is_outdated = pod.shared.annotations.pinned_to or why_its_pool_is_outdated(pod, policies, cluster)
            if not is_outdated and why_it_falls_back(pod, policies, cluster):
                # Deleting it would not help: only the operator's own eviction sends the replacement to another pool.
                fix += ", so that its replacement tries another pool, or make room in this one"
            else:
                fix += ", or delete it now"
            yield self._finding(pod, candidate.rule, "WrongPin", f"is Pending: it {candidate}", Fix(fix))
        elif remedy:
            conflicts = "".join(f"; it {note.message}" for note in recorded_notes(pod) if note.warning)
            message = f"is Pending: it {describe_room(pod_fit, cluster)}{conflicts}"
            if not described_obstacles(pod_fit, cluster).issuperset(remedy.obstacles):
                message += f"; the nearest miss, {remedy.node}, {' and '.join(remedy.obstacles)}"
            yield self._finding(pod, remedy.rule, "Pending", message, *remedy.fixes)
        elif pod_fit.scheduler.unchecked or self._now - pod.created > _SCHEDULING_SECONDS:
            unchecked = pod_fit.scheduler.unchecked
            message = f"is Pending although it {describe_room(pod_fit, cluster)}"
            message += f"; podberth does not model {some(unchecked)}" if unchecked else ""
            ask = Fix("see what the scheduler says", (kubectl("describe", "pod", "-n", pod.namespace, pod.name),))
            yield self._finding(pod, Rule.UNSCHEDULABLE, "Pending", message, ask)

    def _fit(self, pod: Pod) -> tuple[PodFit, Remedy | None]:
        """With a remedy if it is stuck. Replicas that wait for nothing of their own have the same."""
        key = (pod.replica_key, pod.name if pod.claims or pod.gates else "")
        if key not in self._fits:
            pod_fit = fit_of(pod, self._cluster, self._now)
            self._fits[key] = pod_fit, self.remedy(pod_fit)
        return self._fits[key]

    def _gated(self, pod: Pod, pod_fit: PodFit) -> Finding:
        if pod_fit.outcome and pod_fit.waits_for:
            message = f"is held: {pod_fit.waits_for}"
            fix = "end what it waits for; otherwise podberth releases it unpinned when its policy's `wait` is over"
        elif pod.gated:
            message = f"still has the gate {names.GATE}, with nothing left to wait for"
            fix = "check that the operator is running; `podberth uninstall` releases all held pods"
        else:
            message = f"is held by the scheduling gate {some(pod.gates)}, which is not podberth's"
            fix = "see the controller that set the gate"
        return self._finding(pod, Rule.HELD, "Held", message, Fix(fix))

    def _finding(self, pod: Pod, rule: str, reason: str, message: str, *fixes: Fix) -> Finding:
        return pod_finding(pod, self._cluster, rule, reason, message, *fixes)
