"""A plan as Markdown, for the comment on a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence

from podberth.cli.render.plan_answer import outcome_cells, plan_summary, stuck_label
from podberth.cli.render.terminal import printable
from podberth.inspection.plan.pack.answer import Pack
from podberth.inspection.plan.planner import Plan
from podberth.inspection.plan.verdict import Outcome
from podberth.model.messages import counted

# GitHub refuses a comment of more than 65,536 characters, so each table gets a share of that.
# An upgrade has no domains, so its nodes get their share. The nodes of --pack take from that of the workloads.
_DOMAINS_LENGTH, _WORKLOADS_LENGTH, _ACTIONS_LENGTH, _GAPS_LENGTH = 8_000, 34_000, 18_000, 3_000
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")
_REFERENCE = re.compile(r"[@#]")


def plan_markdown(plan: Plan, gaps: Sequence[str]) -> str:
    parts = [f"**{_literal(plan_summary(plan, partial=bool(gaps)))}**"]
    if gaps:
        parts.append(_table(["Not covered"], ([gap] for gap in gaps), len(gaps), _GAPS_LENGTH))
    if plan.domains:
        rows = ([domain.label, str(len(domain.nodes)), *outcome_cells(domain).values()] for domain in plan.domains)
        parts.append(_table(["Without", "Nodes", *Outcome], rows, len(plan.domains), _DOMAINS_LENGTH))
    if plan.upgrade and (stuck := plan.upgrade.stuck):
        rows = ([each.node, str(each.batch), stuck_label(each), each.message] for each in stuck)
        parts.append(_table(["Node", "Batch", "The upgrade", "Why"], rows, len(stuck), _DOMAINS_LENGTH))
    parts += (of_pack := list(_pack(plan.pack)) if plan.pack else [])
    taken_by_pack = sum(len(part.encode()) for part in of_pack)
    if plan.workloads:
        rows = ([verdict.outcome, str(verdict.workload), verdict.message] for verdict in plan.workloads)
        parts.append(
            _table(["Outcome", "Workload", "Why"], rows, len(plan.workloads), _WORKLOADS_LENGTH - taken_by_pack)
        )
    if actions := [action for action in plan.actions if not action.domain]:
        rows = ([action.action, action.method or action.reason, action.message] for action in actions)
        table = _table(["Action", "How", "What happens"], rows, len(actions), _ACTIONS_LENGTH)
        parts.append(f"<details><summary>{counted(len(actions), 'action')}</summary>\n\n{table}\n\n</details>")
    return "\n\n".join(parts) + "\n"


def _pack(pack: Pack) -> Iterator[str]:
    load = {each.node: each for each in pack.load}

    def requested(node: str) -> list[str]:
        before, after = load[node].before, load[node].after
        return [f"{before.cpu}% → {after.cpu}%", f"{before.memory}% → {after.memory}%"]

    if pack.nodes:
        rows = ([node, *requested(node), str(load[node].before.pods - load[node].after.pods)] for node in pack.nodes)
        yield _table(["Can be emptied", "CPU", "Memory", "Moves"], rows, len(pack.nodes), _DOMAINS_LENGTH)
    if pack.remaining:
        rows = ([pin.node, *requested(pin.node), pin.reason, pin.message] for pin in pack.remaining)
        yield _table(["Stays", "CPU", "Memory", "Reason", "Why"], rows, len(pack.remaining), _DOMAINS_LENGTH)
    script = "".join(f"    {printable(command)}\n" for command in pack.commands)
    if len(script.encode()) > _DOMAINS_LENGTH:
        yield f"`-o json` has the {len(pack.commands)} commands that empty them."
    elif script:
        summary = f"{counted(len(pack.commands), 'command')} to empty them"
        yield f"<details><summary>{summary}</summary>\n\n{script}\n</details>"


def _table(header: list[str], rows: Iterable[list[str]], count: int, length: int) -> str:
    lines = [_row(header), "|" + " --- |" * len(header)]
    for shown, row in enumerate(rows):
        line = _row(row)
        length -= len(line.encode()) + 1
        if length < 0:
            lines += ["", f"`-o json` has {counted(count - shown, 'more row')}."]
            break
        lines.append(line)
    return "\n".join(lines)


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(map(_literal, cells))} |"


def _literal(text: str) -> str:
    """Whoever writes a manifest chooses these words, so they must not format, link or mention anything."""
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text)).replace("://", "\\://")
    return _REFERENCE.sub(r"\g<0>&#8203;", escaped)
