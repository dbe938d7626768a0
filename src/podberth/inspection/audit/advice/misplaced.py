"""The fixes for a pod that breaks a rule where it runs: move it, or mend its node."""

from collections.abc import Hashable, Iterator

from podberth.inspection.audit.advice.node_changes import NodeChange, NodeChanges
from podberth.inspection.audit.advice.ownership import marks_a_state, reserves_for_the_system
from podberth.inspection.audit.advice.steps import unmet_requirements
from podberth.inspection.audit.advice.stuck import smallest_change
from podberth.inspection.audit.findings import Fix, kubectl
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.pod_fit import fit_of
from podberth.model.messages import Breach
from podberth.model.objects import Pod
from podberth.model.workloads import kind_of
from podberth.scheduling.budgets import budget_objection
from podberth.scheduling.cluster import Cluster


class MisplacedPods:
    """Owns the ways to make room that have been worked out, which replicas share."""

    def __init__(self, cluster: Cluster, now: float, changes: NodeChanges) -> None:
        self._cluster, self._now, self._changes = cluster, now, changes
        self._enforcement = Enforcement(cluster, now)
        self._room: dict[Hashable, list[Fix]] = {}

    def fixes(self, pod: Pod, breach: Breach) -> list[Fix]:
        staying = [fix for fix in self._ways_to_stay(pod, breach) if fix]
        judged = self._enforcement.judge(pod)
        if judged and (breach.rule in judged.candidate.rules or judged.candidate.urgency.is_eviction):
            return [Fix(judged.advice), *staying]
        fits, why = self._enforcement.other_node(pod)
        if fits:
            return [self._replace(pod, why), *staying]
        return [*staying, *(self._make_room(pod) or [Fix(f"make room before you replace the pod: {why}")])]

    def _replace(self, pod: Pod, why: str) -> Fix:
        """A deletion asks nobody, so it is given as a command only where it costs no other pod and no work."""
        controller, cluster = pod.shared.controller, self._cluster
        if not controller:
            return Fix("create the pod again, as no controller would")
        if kind_of(controller).runs_to_completion:
            return Fix("let the pod finish, as its work would be lost")
        if objection := budget_objection(pod, cluster):
            return Fix(f"replace the pod later: {objection}")
        if follower := self._follower(pod):
            return Fix(f"replace the pod together with {follower}, whose pod affinity needs it")
        delete = (kubectl("delete", "pod", "-n", pod.namespace, pod.name),)
        if any(other.ready and other is not pod for other in cluster.pods.controlled_by(pod.namespace, controller.uid)):
            return Fix(f"delete one pod at a time ({why})", delete)
        return Fix(f"delete the pod, if its workload may be down until the next one is Ready ({why})", delete)

    def _follower(self, pod: Pod) -> Pod | None:
        pods, nodes = self._cluster.pods, self._cluster.nodes
        for held, _ in pods.terms_picking(pod):
            if not held.anti:
                presence = pods.presence_of_holders(held)
                beside = presence.nodes & nodes.domain_of(pod.node, held.term.topology_key)
                for name in nodes.names(beside & -beside):
                    if (holder := presence.by_node[name][0]).shared.controller != pod.shared.controller:
                        return holder
        return None

    def _make_room(self, pod: Pod) -> list[Fix]:
        """Worked out once for replicas that have no claims of their own."""
        key = (pod.replica_key, pod.name if pod.claims else "")
        if key not in self._room:
            pod_fit = fit_of(self._enforcement.replacement(pod), self._cluster, self._now)
            fixes = [] if pod_fit.usable else smallest_change(pod_fit, self._cluster, self._changes).fixes
            # What can be done to the pod's own node is among its ways to stay, and needs no new pod.
            self._room[key] = [Fix(f"{fix.text}; then replace the pod") for fix in fixes if not fix.commands]
        return self._room[key]

    def _ways_to_stay(self, pod: Pod, breach: Breach) -> Iterator[Fix | None]:
        changes, nodes = self._changes, self._cluster.nodes
        node = nodes.by_name[pod.node]
        if breach.of_node_labels:
            # The scheduler put the pod here, so the node had these labels once.
            unmet = unmet_requirements(pod, node, nodes)
            labels = tuple((each.key, each.values[0]) for each in unmet if each.operator == "In" and each.values)
            may_label = all(changes.may_get_label(*label) & nodes.bit(node.name) for label in labels)
            if labels and len(labels) == len(unmet) and may_label:
                yield changes.fix("if the node lost its label by mistake, put it back", NodeChange(node.name, labels))
        elif (taint := breach.taint) and not (marks_a_state(taint) or reserves_for_the_system(taint)):
            yield Fix(f"if the pod belongs there, let it tolerate {taint}")
            if changes.may_lift(taint, node):
                change = NodeChange(node.name, lifted_taints=(taint,))
                yield changes.fix("if the node no longer needs the taint, remove it", change)
