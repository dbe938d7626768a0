"""Audit: everything that breaks a rule or is stuck, opted in or not."""

from collections.abc import Iterable
from typing import NamedTuple

from podberth.decisions.steer.steering_pass import SteeringPass
from podberth.inspection.audit.budgets import budget_findings
from podberth.inspection.audit.daemon_findings import daemon_set_findings
from podberth.inspection.audit.findings import Finding
from podberth.inspection.audit.pod_findings import PodAuditor
from podberth.inspection.audit.policies import policy_findings
from podberth.inspection.audit.waiting_moves import waiting_moves
from podberth.inspection.inventory import Inventory
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects


class Audit(NamedTuple):
    findings: list[Finding]
    pods: list[Pod]  # Those that were checked.


def audit(
    inventory: Inventory,
    cluster: Cluster,
    namespace: str = "",
    selector: LabelSelector | None = None,
    *,
    balance: bool = False,
) -> Audit:
    """The scope limits what is reported. Every verdict still takes the whole cluster into account."""
    pods: list[Pod] = []
    for name in [namespace] if namespace else cluster.pods.namespaces():
        pods += cluster.pods.select(name, selector) if selector else cluster.pods.in_namespace(name)
    found = list(PodAuditor(inventory, cluster, balance=balance).findings(pods))
    found += list(waiting_moves(pods, found, cluster, inventory.now))
    steering_pass = SteeringPass(cluster)
    for daemon_set in cluster.daemon_sets.values():
        if namespace in ("", daemon_set.namespace) and (not selector or selects(selector, daemon_set.template.labels)):
            found += daemon_set_findings(daemon_set, steering_pass, cluster)
    for budget in cluster.budgets.values():
        if namespace in ("", budget.namespace):
            found += budget_findings(budget, selector, inventory, cluster)
    for policy in () if selector else cluster.policies:
        if namespace in ("", policy.namespace):
            found += policy_findings(policy, inventory, cluster)
    return Audit(in_order(found), pods)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Without the daemon pods that their DaemonSet's need of steering accounts for."""
    findings = sorted(findings, key=lambda finding: finding.order)
    unsteered = {(finding.namespace, finding.workload) for finding in findings if finding.reason == "NeedsSteering"}
    return [
        finding
        for finding in findings
        if finding.rule not in (Rule.POD_AFFINITY, Rule.POD_ANTI_AFFINITY)
        or (finding.namespace, finding.workload) not in unsteered
    ]
