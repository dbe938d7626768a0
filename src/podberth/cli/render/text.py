"""The text form of a plan: the conclusion first, and then the workloads, worst first."""

from itertools import groupby

from podberth.cli.render.plan_answer import outcome_cells, plan_summary, stuck_label
from podberth.cli.render.plan_pack import print_pack
from podberth.cli.render.terminal import Screen, Style
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.planner import Domain, Plan
from podberth.inspection.plan.upgrade import StuckNode
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.messages import counted
from podberth.model.workloads.workload import WorkloadKey

_MOST_THAT_MOVE = 8
_VERB_STYLES = {Verb.EVICT: Style.BAD, Verb.REMOVE_DAEMON: Style.BAD, Verb.HOLD: Style.WARNING}
_OUTCOME_STYLES = {Outcome.UNKNOWN: Style.WARNING, Outcome.MOVES: Style.GOOD}


def print_plan(plan: Plan, *, partial: bool, wide: bool) -> None:
    screen = Screen(wide=wide)
    screen.line(plan_summary(plan, partial=partial), Style.BOLD)
    if plan.domains:
        _print_domains(screen, plan.domains)
    if plan.upgrade and plan.upgrade.stuck:
        _print_stuck_nodes(screen, plan.upgrade.stuck)
    if plan.pack:
        print_pack(screen, plan.pack, wide=wide)
    actions: dict[WorkloadKey, list[Action]] = {}
    # Losing each domain in turn displaces every pod of the cluster, so those actions would drown the verdicts.
    shown = plan.actions if wide else (action for action in plan.actions if not action.domain)
    for workload, group in groupby(shown, lambda action: action.workload_key):
        actions.setdefault(workload, []).extend(group)
    moving = [verdict for verdict in plan.workloads if verdict.outcome == Outcome.MOVES]
    if plan.upgrade:
        counts = {each.workload: each.moves for each in plan.upgrade.moves}
        moving.sort(key=lambda verdict: -counts.get(verdict.workload, 0))
    left_out = [] if wide else moving[0 if plan.domains or plan.pack else _MOST_THAT_MOVE :]
    worse = (verdict for verdict in plan.workloads if verdict.outcome != Outcome.MOVES)
    for verdict in (*worse, *moving[: len(moving) - len(left_out)]):
        _print_workload(screen, verdict.workload, verdict, actions.pop(verdict.workload, []))
    for verdict in left_out:
        actions.pop(verdict.workload, None)
    for workload, its_actions in actions.items():
        _print_workload(screen, workload, None, its_actions)
    if left_out:
        screen.line()
        rest = counted(len(left_out), "workload" if plan.pack else "more workload")
        screen.line(f"-o wide lists {rest} with the outcome Moves.", Style.DIM)


def _print_domains(screen: Screen, domains: list[Domain]) -> None:
    width = max(len(domain.label) for domain in domains)
    screen.heading(f"{'Without':<{width}}  Nodes  {'  '.join(Outcome)}")
    for domain in domains:
        cells = "  ".join(cell.rjust(len(outcome)) for outcome, cell in outcome_cells(domain).items())
        screen.line(f"{domain.label:<{width}}  {len(domain.nodes):>5}  {cells}")


def _print_stuck_nodes(screen: Screen, stuck: list[StuckNode]) -> None:
    screen.heading("Where it sticks (the later batches are played all the same)")
    for each in stuck[: screen.most_groups]:
        style = Style.BAD if each.certain else Style.WARNING
        screen.entry(f"  {stuck_label(each):<15}", style, f"{each.node}, in batch {each.batch}: {each.message}")
    screen.more(17, len(stuck[screen.most_groups :]))


def _print_workload(screen: Screen, workload: WorkloadKey, verdict: Verdict | None, actions: list[Action]) -> None:
    screen.heading(str(workload))
    if verdict:
        screen.entry(f"  {verdict.outcome:<15}", _OUTCOME_STYLES.get(verdict.outcome, Style.BAD), verdict.message)
    for (verb, method), same in groupby(actions, lambda action: (action.action, action.method)):
        label, style = (
            ("evict (surge)", Style.GOOD) if method == "Surge" else (verb, _VERB_STYLES.get(verb, Style.GOOD))
        )
        messages = [f"Without {each.domain}: {each.message}" if each.domain else each.message for each in same]
        screen.alike(f"  {label:<15}", style, messages)
