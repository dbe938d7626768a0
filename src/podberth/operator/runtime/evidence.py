"""What each kind of decision rests on, so that a large cluster need not be read whole to confirm it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from podberth.kube import resources
from podberth.kube.resources import Resource
from podberth.model.objects import Pod
from podberth.model.rules import LabelSelector, PodTerm
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.pod_terms import reaches

_FEW_NAMESPACES = 8


class Evidence(NamedTuple):
    """Some objects of a kind, and that there are no others. Only pods are narrowed by a selector."""

    resource: Resource
    namespace: str = ""
    name: str = ""
    selector: LabelSelector | None = None


def of_pod(pod: Pod) -> list[Evidence]:
    return [Evidence(resources.PODS, pod.namespace, pod.name)]


def of_policies(namespace: str) -> list[Evidence]:
    return [
        Evidence(resources.POLICIES, namespace),
        Evidence(resources.CLUSTER_POLICIES),
        Evidence(resources.NAMESPACES, name=namespace),
    ]


def of_move(namespace: str, pods: Iterable[Pod], cluster: Cluster, *, all_nodes: bool) -> Iterator[Evidence]:
    """`pods` are the one that leaves and its replacements, predicted or real, as far as there are any."""
    yield from of_policies(namespace)
    yield Evidence(resources.NAMESPACES, name=cluster.own_namespace)  # It holds the pause.
    # Siblings, replacements, what a spread counts, and whom a policy follows are all among these pods.
    for resource in (
        resources.PODS,
        resources.BUDGETS,
        resources.QUOTAS,
        resources.LIMIT_RANGES,
        resources.AUTOSCALERS,
    ):
        yield Evidence(resource, namespace)
    for pod in pods:
        if all_nodes or pod.node:
            yield Evidence(resources.NODES, name="" if all_nodes else pod.node)
        for claim in pod.claims:
            yield Evidence(resources.CLAIMS, namespace, claim)
            if (known := cluster.claims.get((namespace, claim))) and known.volume:
                yield Evidence(resources.VOLUMES, name=known.volume)
        places = (policy.spec.place for policy in cluster.policies.candidates(pod))
        for rules in (pod.shared.placement, *filter(None, places)):
            peers = _of_peers(rules.affinity_terms + rules.anti_affinity_terms, namespace, cluster)
            yield from (each for each in peers if each.namespace != namespace)


def of_steering(namespace: str, terms: Iterable[PodTerm], cluster: Cluster) -> Iterator[Evidence]:
    """A node may keep its daemon for the sake of another node of its domain, or of another DaemonSet."""
    yield from of_policies(namespace)
    yield Evidence(resources.NODES)
    yield Evidence(resources.DAEMON_SETS)
    yield Evidence(resources.PODS, namespace)
    yield from (each for each in _of_peers(terms, namespace, cluster) if each.namespace != namespace)


def _of_peers(terms: Iterable[PodTerm], home: str, cluster: Cluster) -> Iterator[Evidence]:
    for term in terms:
        if term.label_selector is None:
            continue
        namespaces = list(term.namespaces)
        if term.namespace_selector is not None:
            yield Evidence(resources.NAMESPACES)
            namespaces = [name for name in cluster.namespaces if reaches(term, home, name, cluster.namespaces)]
        for namespace in namespaces if len(namespaces) <= _FEW_NAMESPACES else [""]:
            yield Evidence(resources.PODS, namespace, selector=term.label_selector)


def label_query(selector: LabelSelector | None) -> str:
    """A selector as the API server reads it."""
    if selector is None:
        return ""
    parts = [f"{key}={value}" for key, value in selector.match_labels.items()]
    for each in selector.match_expressions:
        if each.operator in ("In", "NotIn"):
            parts.append(f"{each.key} {each.operator.lower()} ({','.join(each.values)})")
        else:
            parts.append(each.key if each.operator == "Exists" else f"!{each.key}")
    return ",".join(parts)
