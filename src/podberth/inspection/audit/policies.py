"""What a policy matches, and what is wrong with one."""

from collections.abc import Iterator

from podberth.decisions.matching import applies, selected_pods, steering_policies
from podberth.inspection.audit.findings import Finding, Fix, object_finding
from podberth.inspection.inventory import Inventory
from podberth.model.messages import Rule
from podberth.model.policy import Policy
from podberth.model.workloads.workload import Workload, WorkloadKey
from podberth.scheduling.cluster import Cluster


def matched_workloads(policy: Policy, inventory: Inventory, cluster: Cluster) -> Iterator[Workload]:
    """Those whose next pod it would match, which a CronJob between its runs has no pod to show."""
    for workload in inventory.workloads.values():
        if not workload.traits.runs_daemons:
            if applies(policy, workload.template, cluster):
                yield workload
        elif policy in steering_policies(cluster.daemon_sets[workload.namespace, workload.name], cluster):
            yield workload


def policy_findings(policy: Policy, inventory: Inventory, cluster: Cluster) -> Iterator[Finding]:
    def finding(reason: str, message: str, fix: str) -> Finding:
        subject = WorkloadKey(policy.kind, policy.namespace, policy.name)
        return object_finding(subject, Rule.POLICY, reason, f"{policy.kind} {policy} {message}.", [Fix(fix)])

    if policy.problems:
        yield finding("Invalid", f"does nothing, as it is invalid: {'; '.join(policy.problems)}", "correct the policy")
        return
    no_pod = all(applies(policy, pod, cluster) is False for pod in selected_pods(policy, cluster))
    if no_pod and not any(matched_workloads(policy, inventory, cluster)):
        fix = "check `match` against the pods' labels and owners, unless its pods exist only now and then"
        yield finding("MatchesNothing", "matches no pod and no workload", fix)
    for setting in policy.futile_settings:
        yield finding("CannotMove", f"can move nothing: {setting}", "correct the policy")
    wanted = policy.spec.place and policy.spec.place.priority_class_name
    if wanted and inventory.knows_all("PriorityClass") and ("", wanted) not in cluster.priority_classes:
        message = f'names PriorityClass "{wanted}", which does not exist'
        yield finding("PriorityClassNotFound", message, "create the class, or correct the name")
