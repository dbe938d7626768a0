"""Finding what `explain` was asked about."""

from podberth.cli.arguments import suggestion
from podberth.cli.errors import CommandError
from podberth.inspection.audit.pod_findings import PodAuditor
from podberth.inspection.explain.explanation import Explanation, explain_pod, explain_policy, explain_workload
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.changes import Changes
from podberth.model.messages import some
from podberth.model.objects import Pod
from podberth.model.policy import Policy
from podberth.model.rules import LabelSelector
from podberth.model.workloads import kind_named
from podberth.model.workloads.workload import Workload
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects

Subject = Pod | Workload | Policy


def find_subjects(
    kind: str, name: str, selector: LabelSelector | None, namespace: str, inventory: Inventory, *, roam: bool
) -> list[Subject]:
    """An empty namespace means all. With `roam`, others are searched if this one has no such object."""
    of_kind = _all_of(kind, inventory)
    named = [each for each in of_kind if name in ("", each.name) and (not selector or _is_selected(each, selector))]
    near = [each for each in named if not namespace or each.namespace in ("", namespace)]
    homes = sorted({each.namespace for each in named})
    if found := near or (named if roam and len(homes) == 1 else []):
        return sorted(found, key=lambda each: (each.namespace, each.name))
    what = " ".join(filter(None, (kind, name and f'"{name}"', f"with {selector}" if selector else "")))
    if homes:
        raise CommandError(f"there is no {what} in namespace {namespace}, but in {some(homes)}: choose with -n")
    may_be_unread = inventory.gaps or not inventory.listed or kind_named(kind).is_custom
    if not of_kind and not inventory.knows_all(kind) and may_be_unread:
        raise CommandError(
            f"there is no {what}: no object of that kind was read" + "".join(f"; {g}" for g in inventory.gaps)
        )
    neighbours = [each.name for each in of_kind if roam or not namespace or each.namespace in ("", namespace)]
    raise CommandError(f"there is no {what}{suggestion(name, neighbours[:5000])}")


def manifest_subjects(changes: Changes, cluster: Cluster) -> list[Subject]:
    """Its pods and workloads, under its policies; or else the policies themselves."""
    pods = [_as_it_exists(pod, cluster) for pod in changes.pods]
    subjects: list[Subject] = [*pods, *changes.workloads]
    if not (subjects or changes.policies):
        raise CommandError("the manifests hold no pod, workload or policy to explain")
    return subjects or [cluster.policies.by_key[policy.key] for policy in changes.policies]


def explain_subject(
    subject: Subject, inventory: Inventory, cluster: Cluster, auditor: PodAuditor, *, edited: bool
) -> Explanation:
    if isinstance(subject, Workload):
        return explain_workload(subject, inventory, cluster, auditor, edited=edited)
    if isinstance(subject, Policy):
        return explain_policy(subject, inventory, cluster, auditor)
    return explain_pod(subject, inventory, cluster, auditor)


def _as_it_exists(pod: Pod, cluster: Cluster) -> Pod:
    """The output of `kubectl get pod -o yaml` stands for that pod, unless it was edited."""
    old = cluster.pods.get(pod.namespace, pod.name)
    same = old and (old.node, old.labels, old.shared.placement) == (pod.node, pod.labels, pod.shared.placement)
    return old if old and same and old.shared.requests == pod.shared.requests else pod


def _all_of(kind: str, inventory: Inventory) -> list[Subject]:
    kinds = ("PlacementPolicy", "ClusterPlacementPolicy") if kind == "Policy" else (kind,)
    objects = (item for each in kinds for item in inventory.objects[each].values() if isinstance(item, Pod | Policy))
    return [*objects, *(workload for workload in inventory.workloads.values() if workload.kind == kind)]


def _is_selected(subject: Subject, selector: LabelSelector) -> bool:
    if isinstance(subject, Policy):
        raise CommandError("-l selects pods and workloads, not policies")
    return selects(selector, (subject if isinstance(subject, Pod) else subject.template).labels)
