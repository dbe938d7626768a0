"""What an answer cannot cover, because objects that it depends on were not read."""

from collections.abc import Iterator

from podberth.decisions.enforce.directives import opt_in_of
from podberth.decisions.matching import match_policies
from podberth.inspection.inventory import Inventory
from podberth.model.messages import some
from podberth.model.objects import one_of_each
from podberth.model.workloads import kind_of
from podberth.scheduling.cluster import Cluster


def find_gaps(inventory: Inventory, cluster: Cluster) -> list[str]:
    """A kind that is absent counts only where the objects at hand show that it matters."""
    unread = *_unread_owners(cluster), *_unread_custom_workloads(inventory, cluster), *_unread_templates(inventory)
    return [*sorted(set(inventory.gaps)), *_absent_kinds(inventory, cluster), *unread]


def _absent_kinds(inventory: Inventory, cluster: Cluster) -> Iterator[str]:
    if not inventory.knows_all("Pod"):
        yield "no pods were read, so every node counts as empty"
    if "Node" not in inventory.listed:
        hosts = {pod.node for pod in cluster.pods if not pod.finished} - {"", *cluster.nodes.by_name}
        if hosts:
            yield f"pods on nodes that were not read ({some(sorted(hosts))}) are not checked"
    if claims := sorted(inventory.unread_claims()):
        listed = some("/".join(key) for key in claims)
        yield f"persistentvolumeclaims are missing ({listed}), so their pods' volumes are not checked"
    if "PersistentVolume" not in inventory.listed:
        volumes = {claim.volume for claim in cluster.claims.values()} - {"", *(name for _, name in cluster.volumes)}
        if volumes:
            yield f"persistentvolumes are missing ({some(sorted(volumes))}), so their reach is not checked"
    knows_policies = inventory.knows_all("PlacementPolicy") or inventory.knows_all("ClusterPlacementPolicy")
    if knows_policies and inventory.knows_all("DaemonSet") and inventory.knows_all("Namespace"):
        return
    shared = {pod.shared for pod in cluster.pods}
    if not inventory.knows_all("DaemonSet") and any(each.is_daemon for each in shared):
        yield "there are daemon pods but no daemonsets, so steering is not checked"
    if not knows_policies and any(each.annotations.placed_by for each in shared):
        yield "pods name policies, but no placementpolicies or clusterplacementpolicies were read"
    if not inventory.knows_all("Namespace") and _selects_namespaces(cluster):
        yield "no namespaces were read, so namespace selectors see only their names"


def _selects_namespaces(cluster: Cluster) -> bool:
    placements = [daemon_set.template.shared.placement for daemon_set in cluster.daemon_sets.values()]
    placements += [pod.shared.placement for pod in cluster.pods if pod.shared.placement.affinity]
    selectors = [term.namespace_selector for p in placements for term in p.affinity_terms + p.anti_affinity_terms]
    selectors += [
        m.namespace_selector for policy in cluster.policies for m in (policy.spec.match, *policy.spec.exclude)
    ]
    return any(selector and not selector.is_empty for selector in selectors)


def _unread_custom_workloads(inventory: Inventory, cluster: Cluster) -> Iterator[str]:
    """They matter only for pods that podberth may move."""
    owners = cluster.owners
    unread = {owner.uid for owner in inventory.owners() if kind_of(owner).is_custom} - owners.controllers.keys()
    names: dict[str, set[str]] = {}
    for pod in one_of_each(pod for pod in cluster.pods if not pod.finished) if unread else ():
        owner = owners.surging_workload(pod)
        if owner and owner.uid in unread and opt_in_of(pod, match_policies(pod, cluster).policies).directives:
            names.setdefault(kind_of(owner).plural, set()).add(f"{pod.namespace}/{owner.name}")
    for plural, missing in sorted(names.items()):
        yield f"{plural} were not read ({some(sorted(missing))}), so it is open whether their pods can surge"


def _unread_templates(inventory: Inventory) -> Iterator[str]:
    for key, workload in sorted(inventory.workloads.items()):
        if not workload.has_template:
            yield f"{key} takes its template from {workload.source_key}, which was not read"


def _unread_owners(cluster: Cluster) -> Iterator[str]:
    if not any(policy.uses_owners for policy in cluster.policies):
        return
    policies: set[str] = set()
    kinds: set[str] = set()
    for pod in one_of_each(pod for pod in cluster.pods if not pod.finished):
        if undecided := match_policies(pod, cluster).undecided:
            policies.update(map(str, undecided))
            ancestry = cluster.owners.ancestry(pod)
            kinds.update(owner.kind for owner in ancestry.unknown or ancestry.owners[-1:])
    if policies:
        yield (
            f"owners of kind {some(sorted(kinds))} were not read, so it is open whether policy "
            f"{some(sorted(policies))} applies to their pods"
        )
