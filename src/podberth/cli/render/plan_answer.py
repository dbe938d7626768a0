"""The sentences that sum a plan up, and its public JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from podberth.cli.render.terminal import PARTIAL
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.planner import Plan
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.messages import counted


def outcomes_sentence(workloads: Sequence[Verdict]) -> str:
    if not workloads:
        return "No workload is affected."
    counts = Counter(verdict.outcome for verdict in workloads)
    tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    return f"{counted(len(workloads), 'workload')} {'are' if workloads[1:] else 'is'} affected: {tally}."


def actions_sentence(actions: Sequence[Action]) -> str:
    if not actions:
        return "Nothing would be placed differently or moved."
    counts = Counter(action.action for action in actions)
    tally = ", ".join(f"{counts[verb]} {verb}" for verb in Verb if counts[verb])
    return f"{counted(len(actions), 'action')}: {tally}."


def plan_summary(plan: Plan, *, partial: bool) -> str:
    opening = f"{outcomes_sentence(plan.workloads)} " if plan.workloads or plan.actions else ""
    closing = "Nothing would move today." if plan.workloads and not plan.actions else actions_sentence(plan.actions)
    return (PARTIAL if partial else "") + opening + closing


def plan_answer(plan: Plan, gaps: Sequence[str]) -> dict[str, Any]:
    domains = [
        {
            "label": row.label,
            "nodes": row.nodes,
            "summary": outcomes_sentence(row.workloads),
            "workloads": row.workloads,
        }
        for row in plan.domains
    ]
    return {
        "summary": plan_summary(plan, partial=bool(gaps)),
        "workloads": plan.workloads,
        "actions": plan.actions,
        "nodes": plan.nodes,
        "domains": domains,
        "gaps": gaps,
    }
