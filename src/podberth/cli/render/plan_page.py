"""What the page of `plan` holds beside the JSON answer: the nodes as planned, and where each outcome comes from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from podberth.cli.arguments import parse_selector
from podberth.cli.render.page import node_on_page, page
from podberth.cli.render.plan_question import question_in_words
from podberth.decisions.enforce.decision import Hold
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.changes import Changes, changed
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.inspection.workloads import workload_of
from podberth.model.objects import Node
from podberth.model.rules import LabelSelector
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects

_CAUSED_BY_ONE_POD = (Outcome.STRANDED, Outcome.LOST, Outcome.BLOCKED)


def plan_page(
    answer: Mapping[str, Any],
    notes: Sequence[str],
    flags: Mapping[str, Any],
    changes: Changes,
    inventory: Inventory,
    cluster: Cluster,
) -> str:
    """`cluster` is as it was before the change."""
    actions: defaultdict[tuple[str, WorkloadKey], list[Action]] = defaultdict(list)
    for action in answer["actions"]:
        actions[action.domain, action.workload_key].append(action)

    def with_nodes(verdict: Verdict, domain: str) -> dict[str, Any]:
        own = [action for label in {"", domain} for action in actions[label, verdict.workload]]
        return {**msgspec.to_builtins(verdict), "outcomeOn": _outcome_on_nodes(verdict, own)}

    domains = [
        row | {"workloads": [with_nodes(verdict, row["label"]) for verdict in row["workloads"]]}
        for row in answer["domains"]
    ]
    data = {
        **answer,
        "workloads": [] if domains else [with_nodes(verdict, "") for verdict in answer["workloads"]],
        "domains": domains,
        # Losing each domain in turn displaces every pod of the cluster, so those actions are left out.
        "actions": [action for action in answer["actions"] if not action.domain],
        "notes": notes,
        "question": question_in_words(flags),
        "hasSelector": bool(flags["selector"]),
        "clusterNodes": [*_nodes(answer, parse_selector(flags["selector"]), changed(inventory, changes), cluster)],
    }
    return page(("pack", "plan"), data, inventory)


def _outcome_on_nodes(verdict: Verdict, actions: Sequence[Action]) -> dict[str, str]:
    """What the workload's pods on each node have to do with its outcome. Empty where they are not at fault."""
    nodes = {action.node for action in actions} - {""}
    at_fault: dict[str, str] = {
        action.node: Outcome.BLOCKED for action in actions if action.reason == Hold.DISRUPTION_BUDGET
    }
    for action in actions:
        is_unreplaced = action.action == Verb.EVICT and not action.to
        if is_unreplaced and verdict.outcome == Outcome.BLOCKED:
            at_fault.setdefault(action.node, Outcome.UNKNOWN)  # Anything worse would be the workload's outcome.
        elif is_unreplaced or (action.action == Verb.HOLD and verdict.outcome in (Outcome.LOST, Outcome.BLOCKED)):
            at_fault[action.node] = verdict.outcome
    at_fault |= dict.fromkeys(verdict.nodes, verdict.outcome)
    at_fault.pop("", None)
    # A pod on no node can strand a workload, and then none of its nodes is at fault.
    if verdict.outcome in _CAUSED_BY_ONE_POD and (at_fault or verdict.outcome == Outcome.STRANDED):
        return dict(sorted((dict.fromkeys(nodes, "") | at_fault).items()))
    return dict.fromkeys(sorted(nodes), verdict.outcome)


def _nodes(
    answer: Mapping[str, Any], selector: LabelSelector | None, planned: Inventory, cluster: Cluster
) -> Iterator[dict[str, Any]]:
    """As the change leaves their labels and taints. A node that it removes stays on the map."""
    before = cluster.nodes.by_name
    after = before | {node.name: node for node in planned.objects["Node"].values() if isinstance(node, Node)}
    checked = _checked_pods(answer["workloads"], selector, cluster) if selector else None
    for name, node in after.items():
        pods = len(cluster.pods.on_node(name))
        edits = [*_edits(before[name], node)] if before.get(name, node) is not node else []
        yield node_on_page(node, pods) | {"edits": edits, "checked": pods if checked is None else checked[name]}
    for name in sorted({node.name for node in answer["nodes"]} - after.keys()):
        yield node_on_page(Node(name, "", {}, (), False, True, {}), 0) | {"edits": [], "checked": 0}


def _checked_pods(verdicts: Sequence[Verdict], selector: LabelSelector, cluster: Cluster) -> Counter[str]:
    """By node. A selector keeps a whole workload if it picks one of its pods."""
    kept = {workload_of(pod, cluster) for pod in cluster.pods if selects(selector, pod.labels)}
    kept.update(verdict.workload for verdict in verdicts)
    pods = (pod for name in cluster.nodes.by_name for pod in cluster.pods.on_node(name))
    return Counter(pod.node for pod in pods if workload_of(pod, cluster) in kept)


def _edits(old: Node, new: Node) -> Iterator[str]:
    for key in sorted(old.labels | new.labels):
        if key not in new.labels:
            yield f"loses {key}={old.labels[key]}"
        elif key not in old.labels:
            yield f"gets {key}={new.labels[key]}"
        elif old.labels[key] != new.labels[key]:
            yield f"gets {key}={new.labels[key]} (was {old.labels[key] or 'empty'})"
    yield from (f"loses taint {taint}" for taint in old.taints if taint not in new.taints)
    yield from (f"gets taint {taint}" for taint in new.taints if taint not in old.taints)
    if new.cordoned and not old.cordoned:
        yield "gets a cordon"
    if new.allocatable != old.allocatable:
        yield "gets other allocatable resources"
