"""The sentences that sum a plan up, and its public JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from podberth.cli.render.terminal import PARTIAL
from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.pack.answer import Pack
from podberth.inspection.plan.planner import Domain, Plan
from podberth.inspection.plan.upgrade import StuckNode, Upgrade
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.messages import counted


def outcomes_sentence(workloads: Sequence[Verdict]) -> str:
    if not workloads:
        return "No workload is affected."
    counts = Counter(verdict.outcome for verdict in workloads)
    tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    return f"{counted(len(workloads), 'workload')} {'are' if workloads[1:] else 'is'} affected: {tally}."


def outcome_cells(domain: Domain) -> dict[Outcome, str]:
    counts = Counter(verdict.outcome for verdict in domain.workloads)
    return {outcome: str(counts[outcome] or "-") for outcome in Outcome}


def plan_summary(plan: Plan, *, partial: bool) -> str:
    if plan.pack:
        summary = _pack_sentence(plan.pack)
        if any(verdict.outcome != Outcome.MOVES for verdict in plan.workloads):
            summary += f" {outcomes_sentence(plan.workloads)}"
    elif plan.actions:
        counts = Counter(action.action for action in plan.actions)
        tally = ", ".join(f"{counts[verb]} {verb}" for verb in Verb if counts[verb])
        summary = f"{outcomes_sentence(plan.workloads)} {counted(len(plan.actions), 'action')}: {tally}."
    elif plan.workloads:
        summary = f"{outcomes_sentence(plan.workloads)} Nothing would move today."
    else:
        summary = "Nothing would be placed differently or moved."
    if plan.upgrade:
        summary = f"{_upgrade_sentence(plan.upgrade)} {summary}"
    return (PARTIAL if partial else "") + summary


def _pack_sentence(pack: Pack) -> str:
    total, staying = counted(len(pack.load), "node"), len(pack.remaining)
    bound = "no fewer can do" if staying == pack.lower_bound else f"the pods need at least {pack.lower_bound}"
    if not pack.nodes:
        return f"No node can be emptied. The cluster has {total}, and {bound}."
    moves = f"in {counted(pack.moves, 'move')}" if pack.moves else "with no move"
    return f"{len(pack.nodes)} of {total} can be emptied {moves}. That leaves {staying}, and {bound}."


def _upgrade_sentence(upgrade: Upgrade) -> str:
    batches, first = upgrade.batches, next(iter(upgrade.stuck), None)
    nodes, how = counted(sum(map(len, batches)), "node"), "replaces" if upgrade.replace else "drains"
    pace = f", {len(batches[0])} at a time" if batches[1:] else " at once" if batches[0][1:] else ""
    if first is None:
        return f"The upgrade {how} {nodes}{pace}, and does not stick."
    certain = next((each for each in upgrade.stuck if each.certain), None)
    places = [] if first.certain else [f"may stick at {first.node}"]
    places += [f"sticks at {certain.node}"] if certain else []
    when = f", in batch {(certain or first).batch} of {len(batches)}" if batches[1:] else ""
    return f"The upgrade {how} {nodes}{pace}. It {', and '.join(places)}{when}."


def stuck_label(stuck: StuckNode) -> str:
    return "sticks" if stuck.certain else "may stick"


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
        "upgrade": plan.upgrade,
        "pack": plan.pack,
        "gaps": gaps,
    }
